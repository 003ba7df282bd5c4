"""Well-formed messages that a model or a back end still refuses.

The close codes, and the phrases by which clients tell them apart, follow recordings and reports.
The rest of each reason is ours, and says what to change.
"""

import re
from collections.abc import Mapping
from urllib.parse import parse_qs

from meantime.emulator.live.hearing import sample_rate
from meantime.emulator.live.profiles import Endpoint, Profile, thinking_level
from meantime.emulator.live.wire import POLICY, Message, Refusal, unknown_name
from meantime.emulator.quirks import Quirks

VOICES = re.compile(
    "Achernar|Achird|Algenib|Algieba|Alnilam|Aoede|Autonoe|Callirrhoe|Charon|Despina|Enceladus|"
    "Erinome|Fenrir|Gacrux|Iapetus|Kore|Laomedeia|Leda|Orus|Puck|Pulcherrima|Rasalgethi|Sadachbia|"
    "Sadaltager|Schedar|Sulafat|Umbriel|Vindemiatrix|Zephyr|Zubenelgenubi"
)
MAX_VOCABULARY = 1000
AUDIO_REFUSED = (
    "The audio content type (CONTENT_TYPE_AUDIO) is not supported for this model configuration."
)

_NOT_ON_VERTEX = (
    "responseSchema",
    "responseMimeType",
    "responseLogprobs",
    "logprobs",
    "stopSequences",
    "routingConfig",
    "audioTimestamp",
)
_FUNCTION_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}")
_PARAMETER_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def invalid_argument(detail: str) -> Refusal:
    return Refusal(f"Request contains an invalid argument: {detail}.")


def check_credential(key: str, path: str, headers: Mapping[str, str], endpoint: Endpoint) -> None:
    offered = (
        headers.get("x-goog-api-key"),
        headers.get("authorization", "").partition(" ")[2],
        *parse_qs(path.partition("?")[2]).get("key", ()),
    )
    if key in offered:
        return
    if endpoint.vertex:
        raise Refusal("Request had invalid authentication credentials.", POLICY)
    raise Refusal("API key not valid. Please pass a valid API key.")


def check_setup(setup: Message, profile: Profile, endpoint: Endpoint, quirks: Quirks) -> None:
    if field := quirks.setup_field_refused:
        for section in (setup, *setup.values()):
            if isinstance(section, dict) and field in section:
                raise unknown_name(field, "setup")
    _check_back_end(setup, endpoint)
    _check_generation(setup, profile, endpoint)
    check_tools(setup.get("tools", []), profile, endpoint)
    if profile.always_proactive and setup.get("proactivity", {}).get("proactiveAudio") is False:
        raise Refusal("Turning proactive audio off is not supported for this model.")
    for side in ("inputAudioTranscription", "outputAudioTranscription"):
        if len(setup.get(side, {}).get("customVocabulary", ())) > MAX_VOCABULARY:
            raise invalid_argument(f"customVocabulary holds more than {MAX_VOCABULARY} terms")


def _check_back_end(setup: Message, endpoint: Endpoint) -> None:
    if endpoint.vertex:
        for name in _NOT_ON_VERTEX:
            if setup.get("generationConfig", {}).get(name):
                raise Refusal(f"{name} is not supported in generationConfig.", POLICY)
        return
    if "explicitVadSignal" in setup:
        raise unknown_name("explicitVadSignal", "setup")
    if "transparent" in setup.get("sessionResumption", {}):
        raise unknown_name("transparent", "setup.sessionResumption")
    if "proactivity" in setup and endpoint.version != "v1alpha":
        raise unknown_name("proactivity", "setup")


def _check_generation(setup: Message, profile: Profile, endpoint: Endpoint) -> None:
    config = setup.get("generationConfig", {})
    modalities = config.get("responseModalities", [])
    if set(modalities) - {"AUDIO"}:
        listed = ", ".join(modalities)
        raise Refusal(f"The response modalities ({listed}) are not supported by this model.")

    level = thinking_level(setup)
    if "thinkingBudget" in config.get("thinkingConfig", {}) and not profile.thinking_budget:
        raise Refusal("Thinking budget is not supported for this model.")
    if level not in profile.thinking_levels:
        if level is None:
            raise Refusal("Thinking level must be specified for this model.")
        raise Refusal(f"Thinking level {level} is not supported for this model.")

    if config.get("enableAffectiveDialog") and profile.affective_dialog == "refused":
        raise Refusal("enableAffectiveDialog is not supported for this model.")

    voice_config = config.get("speechConfig", {}).get("voiceConfig", {})
    voice = voice_config.get("prebuiltVoiceConfig", {}).get("voiceName")
    if voice and not VOICES.fullmatch(voice):
        reason = f"Requested voice api_name '{voice}' is not available for model {setup['model']}"
        raise Refusal(reason, POLICY) if endpoint.vertex else Refusal(reason)


def declarations(tools: list[Message]) -> list[Message]:
    return [function for tool in tools for function in tool.get("functionDeclarations", ())]


def check_tools(tools: list[Message], profile: Profile, endpoint: Endpoint) -> None:
    kinds = {kind for tool in tools for kind in tool}
    if "codeExecution" in kinds and not profile.code_execution:
        raise Refusal("Code execution is not supported for this model.")
    if endpoint.vertex and {"googleSearch", "functionDeclarations"} <= kinds:
        raise Refusal("googleSearch is not supported alongside function declarations.", POLICY)
    for function in declarations(tools):
        name = function.get("name", "")
        if not _FUNCTION_NAME.fullmatch(name):
            raise invalid_argument(f"invalid function name {name!r}")
        for parameter in function.get("parameters", {}).get("properties", ()):
            if not _PARAMETER_NAME.fullmatch(parameter):
                raise invalid_argument(f"invalid parameter name {parameter!r} in {name}")
        _check_schema(function.get("parameters", {}), f"{name}.parameters")
        if function.get("behavior") == "BLOCKING" and profile.blocks == "never":
            raise Refusal("BLOCKING function calls are not supported for this model.")


def _check_schema(schema: Message, path: str) -> None:
    if "anyOf" in schema and len(schema) > 1:
        raise Refusal(f"Schema specified other fields alongside any_of, at {path}.")
    if "" in schema.get("enum", ()):
        raise Refusal(f"enum[{schema['enum'].index('')}]: cannot be empty, at {path}.")
    for name, member in schema.get("properties", {}).items():
        _check_schema(member, f"{path}.{name}")
    for member in filter(None, [schema.get("items"), *schema.get("anyOf", ())]):
        _check_schema(member, path)


def check_text(text: str) -> None:
    if _CONTROL.search(text):
        raise invalid_argument("text holds a control character")


def check_turns(turns: list[Message], profile: Profile) -> None:
    for turn in turns:
        if turn.get("role") not in ("user", "model"):
            raise invalid_argument("the role of a turn must be user or model")
        for part in turn.get("parts", ()):
            check_text(part.get("text", ""))
            mime_type = part.get("inlineData", {}).get("mimeType", "")
            audio = mime_type.startswith("audio/")
            function = "functionCall" in part or "functionResponse" in part
            if (audio or function) and not profile.rich_history:
                raise invalid_argument("this model takes no audio or function parts in history")
            if audio and sample_rate(mime_type) != 16_000:
                raise Refusal("Audio in history is not supported unless it is 16 kHz.", POLICY)


def check_result(result: Message, profile: Profile, endpoint: Endpoint, quirks: Quirks) -> None:
    if "scheduling" in result and (profile.thinks_in_background or quirks.scheduling_refused):
        raise Refusal("Function response scheduling is not supported for this model.")
    if "willContinue" in result and endpoint.vertex:
        raise unknown_name("willContinue", "toolResponse.functionResponses")
    for part in result.get("parts", ()):
        pdf = part.get("inlineData", {}).get("mimeType") == "application/pdf"
        if pdf and profile.reads_result_media:
            raise Refusal("application/pdf is not supported in a function response.")
