"""Turns a client's frame into a message with camelCase keys, or refuses it."""

import base64
import re
from typing import Any

import msgspec

Message = dict[str, Any]

INVALID = 1007
POLICY = 1008
INTERNAL = 1011


class Refusal(Exception):
    """The service reports every error by closing the socket."""

    def __init__(self, reason: str, code: int = INVALID) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason


# Each field is `name:kind`. A kind is a scalar, an enum, another shape, `[list]` or `{map}`.
# With no kind, the value is passed on unread.
_FIELDS = {
    "ClientMessage": """setup:Setup clientContent:ClientContent realtimeInput:RealtimeInput
        toolResponse:ToolResponse contextUpdate:ContextUpdate""",
    "Setup": """model:str generationConfig:GenerationConfig systemInstruction:Content tools:[Tool]
        realtimeInputConfig:RealtimeInputConfig inputAudioTranscription:AudioTranscriptionConfig
        outputAudioTranscription:AudioTranscriptionConfig sessionResumption:SessionResumptionConfig
        contextWindowCompression:ContextWindowCompressionConfig historyConfig:HistoryConfig
        proactivity:ProactivityConfig explicitVadSignal:bool safetySettings:[SafetySetting]
        avatarConfig:object labels:{str}""",
    "GenerationConfig": """responseModalities:[Modality] speechConfig:SpeechConfig
        thinkingConfig:ThinkingConfig mediaResolution:MediaResolution enableAffectiveDialog:bool
        temperature:number topK:number topP:number seed:int maxOutputTokens:int candidateCount:int
        frequencyPenalty:number presencePenalty:number logprobs:int responseLogprobs:bool
        stopSequences:[str] audioTimestamp:bool responseMimeType:str responseSchema
        responseJsonSchema responseFormat routingConfig modelSelectionConfig translationConfig
        enableEnhancedCivicAnswers:bool audioTranscriptionConfig:AudioTranscriptionConfig""",
    "SpeechConfig": """voiceConfig:VoiceConfig languageCode:str multiSpeakerVoiceConfig
        textNormalization""",
    "VoiceConfig": "prebuiltVoiceConfig:PrebuiltVoiceConfig replicatedVoiceConfig voice",
    "PrebuiltVoiceConfig": "voiceName:str",
    "ThinkingConfig": "includeThoughts:bool thinkingBudget:int thinkingLevel:ThinkingLevel",
    "RealtimeInputConfig": """automaticActivityDetection:AutomaticActivityDetection
        activityHandling:ActivityHandling turnCoverage:TurnCoverage
        interimTranscriptTimestampEnabled:bool""",
    "AutomaticActivityDetection": """disabled:bool startOfSpeechSensitivity:StartSensitivity
        endOfSpeechSensitivity:EndSensitivity prefixPaddingMs:int silenceDurationMs:int""",
    "AudioTranscriptionConfig": """languageCodes:[str] customVocabulary:[str] mode:str
        languageAuto languageHints adaptationPhrases wordTimestamp diarization sourceText""",
    "SessionResumptionConfig": "handle:str transparent:bool",
    "ContextWindowCompressionConfig": "triggerTokens:int slidingWindow:SlidingWindow",
    "SlidingWindow": "targetTokens:int",
    "HistoryConfig": "initialHistoryInClientContent:bool",
    "ProactivityConfig": "proactiveAudio:bool proactiveVideo:bool",
    "SafetySetting": "category:str method:str threshold:str",
    "Tool": """functionDeclarations:[FunctionDeclaration] googleSearch codeExecution urlContext
        retrieval computerUse fileSearch googleMaps enterpriseWebSearch googleSearchRetrieval
        parallelAiSearch mcpServers exaAiSearch""",
    "FunctionDeclaration": """name:str description:str parameters:Schema response:Schema
        behavior:Behavior parametersJsonSchema responseJsonSchema""",
    # The SDK's type also has additionalProperties, defs and ref, which Live does not take.
    "Schema": """type:Type description:str properties:{Schema} required:[str] items:Schema
        enum:[str] nullable:bool anyOf:[Schema] format:str default title:str example pattern:str
        propertyOrdering:[str] minimum:number maximum:number minLength:int maxLength:int
        minItems:int maxItems:int minProperties:int maxProperties:int""",
    "ClientContent": "turns:[Content] turnComplete:bool",
    "Content": "role:str parts:[Part]",
    "Part": """text:str inlineData:Blob functionCall:FunctionCall functionResponse:FunctionResponse
        thought:bool thoughtSignature fileData executableCode codeExecutionResult toolCall
        toolResponse mediaResolution mediaProcessing audioTranscription partMetadata videoMetadata
        speechMetadata documentMetadata spreadsheetMetadata audioMetadata imageMetadata""",
    "Blob": "mimeType:str data:bytes displayName:str",
    "FunctionCall": "id:str name:str args:object partialArgs willContinue:bool",
    "RealtimeInput": """audio:Blob video:Blob text:str mediaChunks:[Blob] audioStreamEnd:bool
        activityStart:ActivityStart activityEnd:ActivityEnd""",
    "ActivityStart": "",
    "ActivityEnd": "",
    "ToolResponse": "functionResponses:[FunctionResponse]",
    "FunctionResponse": """id:str name:str response:object scheduling:FunctionResponseScheduling
        willContinue:bool parts:[FunctionResponsePart]""",
    "FunctionResponsePart": """inlineData:Blob fileData mediaProcessing mediaResolution
        videoMetadata documentMetadata spreadsheetMetadata audioMetadata""",
    "ContextUpdate": "systemInstruction:Content tools:ContextUpdateTools",
    "ContextUpdateTools": "tools:[Tool]",
}
SHAPES = {
    shape: {name: kind for name, _, kind in (field.partition(":") for field in fields.split())}
    for shape, fields in _FIELDS.items()
}

_VALUES = {
    "Modality": "MODALITY_UNSPECIFIED TEXT IMAGE AUDIO VIDEO",
    "MediaResolution": """MEDIA_RESOLUTION_UNSPECIFIED MEDIA_RESOLUTION_LOW MEDIA_RESOLUTION_MEDIUM
        MEDIA_RESOLUTION_HIGH""",
    "ThinkingLevel": "THINKING_LEVEL_UNSPECIFIED MINIMAL LOW MEDIUM HIGH XHIGH",
    "ActivityHandling": """ACTIVITY_HANDLING_UNSPECIFIED START_OF_ACTIVITY_INTERRUPTS
        NO_INTERRUPTION""",
    "TurnCoverage": """TURN_COVERAGE_UNSPECIFIED TURN_INCLUDES_ONLY_ACTIVITY TURN_INCLUDES_ALL_INPUT
        TURN_INCLUDES_AUDIO_ACTIVITY_AND_ALL_VIDEO""",
    "StartSensitivity": """START_SENSITIVITY_UNSPECIFIED START_SENSITIVITY_HIGH
        START_SENSITIVITY_LOW""",
    "EndSensitivity": "END_SENSITIVITY_UNSPECIFIED END_SENSITIVITY_HIGH END_SENSITIVITY_LOW",
    "Behavior": "UNSPECIFIED BLOCKING NON_BLOCKING",
    "Type": "TYPE_UNSPECIFIED STRING NUMBER INTEGER BOOLEAN ARRAY OBJECT NULL",
    "FunctionResponseScheduling": "SCHEDULING_UNSPECIFIED SILENT WHEN_IDLE INTERRUPT",
}
ENUMS = {name: frozenset(values.split()) for name, values in _VALUES.items()}

MAX_DEPTH = 100

_PLAIN: dict[str, type] = {"str": str, "bool": bool, "object": dict}
_NUMBERS: dict[str, type] = {"int": int, "number": float}
_UNDERSCORED = re.compile(r"_([a-z])")


def parse(frame: str | bytes) -> Message:
    """Read one client message. Keys that belong to the application are left as they came."""
    try:
        decoded = msgspec.json.decode(frame)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Refusal(f"Invalid JSON payload received. {error}") from None
    _check_depth(decoded)
    message: Message = _read(decoded, "ClientMessage", "")
    if len(message) != 1:
        raise Refusal("Request contains an invalid argument: send one kind of message per frame.")
    return message


def decode_bytes(data: str) -> bytes:
    """Decode either base64 alphabet, padded or not."""
    return base64.b64decode(data + "=" * (-len(data) % 4), altchars=b"-_", validate=True)


def unknown_name(name: str, where: str) -> Refusal:
    at = f" at '{where}'" if where else ""
    return Refusal(f'Invalid JSON payload received. Unknown name "{name}"{at}: Cannot find field.')


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return
    raise Refusal("Invalid JSON payload received. Message too deep.")


def _read(value: Any, kind: str, where: str) -> Any:
    if not kind or (kind in _PLAIN and isinstance(value, _PLAIN[kind])):
        return value
    if kind in SHAPES and isinstance(value, dict):
        return _read_fields(value, SHAPES[kind], where)
    if kind[0] == "[" and isinstance(value, list):
        return [_read(item, kind[1:-1], f"{where}[{i}]") for i, item in enumerate(value)]
    if kind[0] == "{" and isinstance(value, dict):
        return {key: _read(item, kind[1:-1], f"{where}.{key}") for key, item in value.items()}
    if kind in ENUMS and isinstance(value, str) and value.upper() in ENUMS[kind]:
        return value.upper()
    try:
        if kind in _NUMBERS:
            # Protobuf's JSON allows a number to be written as a string.
            number: float = msgspec.convert(value, _NUMBERS[kind], strict=False)
            if abs(number) < 2**63 or kind == "number":
                return value if isinstance(value, int) else number
        if kind == "bytes" and isinstance(value, str):
            decode_bytes(value)
            return value
    except (msgspec.ValidationError, ValueError):
        pass
    raise Refusal(f"Invalid value at '{where}' ({kind}), {value!r:.60}")


def _read_fields(value: Message, fields: dict[str, str], where: str) -> Message:
    message = {}
    for key, item in value.items():
        name = _UNDERSCORED.sub(lambda match: match[1].upper(), key)
        if name not in fields:
            raise unknown_name(key, where)
        if item is not None or not fields[name]:
            message[name] = _read(item, fields[name], f"{where}.{name}" if where else name)
    return message
