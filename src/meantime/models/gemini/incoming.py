"""Decodes the server's messages. What is unknown, empty or malformed is passed over."""

import base64
import json
import logging
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from meantime.core.calls import ToolCall
from meantime.core.events import Source
from meantime.core.protocols import model_events
from meantime.core.text import sendable
from meantime.core.usage import Usage

log = logging.getLogger("meantime")


@dataclass(frozen=True, slots=True)
class SetupComplete:
    pass


@dataclass(frozen=True, slots=True)
class Handle:
    # None while the session cannot be resumed.
    handle: str | None = field(repr=False)
    # On Vertex, the index of the last client message that the handle covers.
    consumed: int | None


Signal = model_events.ModelEvent | SetupComplete | Handle


class _Wire(msgspec.Struct, rename="camel", gc=False):
    pass


class _Blob(_Wire):
    mime_type: str = "audio/pcm"
    data: bytes = b""


class _FunctionCall(_Wire):
    id: str | None = None
    name: str = ""
    args: Any = None


class _Part(_Wire):
    inline_data: _Blob | None = None
    function_call: _FunctionCall | None = None


class _Content(_Wire):
    parts: list[_Part] = []


class _Transcription(_Wire):
    text: str = ""


class _Page(_Wire):
    uri: str = ""
    title: str = ""


class _Chunk(_Wire):
    # Not `retrievedContext`: an application's own documents are not for its callers.
    web: _Page | None = None
    maps: _Page | None = None


class _EntryPoint(_Wire):
    rendered_content: str = ""


class _Grounding(_Wire):
    web_search_queries: list[str] = []
    grounding_chunks: list[_Chunk] = []
    search_entry_point: _EntryPoint | None = None


class _ServerContent(_Wire):
    model_turn: _Content | None = None
    input_transcription: _Transcription | None = None
    output_transcription: _Transcription | None = None
    interrupted: bool = False
    generation_complete: bool = False
    turn_complete: bool = False
    turn_complete_reason: Any = None
    interaction_status: Any = None
    grounding_metadata: _Grounding | None = None


class _ToolCall(_Wire):
    function_calls: list[_FunctionCall] = []


class _Cancellation(_Wire):
    ids: list[str] = []


class _VoiceActivity(_Wire):
    type: Any = None
    voice_activity_type: Any = None


class _Count(_Wire):
    modality: Any = "unspecified"
    token_count: int = 0


class _Usage(_Wire):
    prompt_token_count: int = 0
    response_token_count: int = 0
    candidates_token_count: int = 0
    cached_content_token_count: int = 0
    tool_use_prompt_token_count: int = 0
    thoughts_token_count: int = 0
    prompt_tokens_details: list[_Count] = []
    response_tokens_details: list[_Count] = []
    candidates_tokens_details: list[_Count] = []
    cache_tokens_details: list[_Count] = []
    tool_use_prompt_tokens_details: list[_Count] = []


class _GoAway(_Wire):
    time_left: str = "0s"


class _Resumption(_Wire):
    new_handle: str = ""
    resumable: bool = False
    last_consumed_client_message_index: int | None = None


class _Message(_Wire):
    setup_complete: dict[str, Any] | None = None
    server_content: _ServerContent | None = None
    tool_call: _ToolCall | None = None
    tool_call_cancellation: _Cancellation | None = None
    voice_activity: _VoiceActivity | None = None
    usage_metadata: _Usage | None = None
    go_away: _GoAway | None = None
    session_resumption_update: _Resumption | None = None


# Not strict, because 64-bit integers may arrive as strings.
_DECODER = msgspec.json.Decoder(_Message, strict=False)
_ACTIVITY = {"ACTIVITY_START": True, "ACTIVITY_END": False}
_IN_PROGRESS = {"IN_PROGRESS": True, "IDLE": False, "REQUIRES_ACTION": False}
# A reason that is new to us may be harmless, and must not end calls.
_FAILURE = re.compile(
    "^(INPUT|GENERATED|MAX_REGENERATION)_|MALFORMED|REJECTED|PROHIBITED|BLOCKLIST|SAFETY|UNSAFE"
)


class _Only(_Wire, forbid_unknown_fields=True):
    pass


class _OnlyBlob(_Only):
    inline_data: _Blob


class _OnlyPart(_Only):
    parts: tuple[_OnlyBlob]
    role: str = ""


class _OnlyTurn(_Only):
    model_turn: _OnlyPart
    output_transcription: _Transcription | None = None


class _OnlySound(_Only):
    """Nine messages in ten: one part of audio, perhaps with its words, and nothing else."""

    server_content: _OnlyTurn


_SOUND_DECODER = msgspec.json.Decoder(_OnlySound)


def decode(frame: bytes | str) -> list[Signal]:
    try:
        content = _SOUND_DECODER.decode(frame).server_content
    except (msgspec.DecodeError, ValueError, RecursionError):
        return _decode_any(frame)
    blob = content.model_turn.parts[0].inline_data
    pcm = blob.data if blob.mime_type.startswith("audio/") else b""
    words = content.output_transcription.text if content.output_transcription else ""
    return [model_events.Speech(pcm, words)] if pcm or words else []


def events_in(signals: list[Signal]) -> list[model_events.ModelEvent]:
    return [signal for signal in signals if not isinstance(signal, (SetupComplete, Handle))]


def _decode_any(frame: bytes | str) -> list[Signal]:
    try:
        try:
            message = _DECODER.decode(frame)
        except msgspec.DecodeError:
            message = _salvage(json.loads(frame), msgspec.inspect.type_info(_Message))
    except (ValueError, RecursionError):
        if frame.strip():
            log.warning("Ignored a message of %d bytes that is not a JSON object.", len(frame))
        return []
    return _signals(message)


def _signals(message: _Message) -> list[Signal]:
    signals: list[Signal] = []
    content = message.server_content or _ServerContent()
    parts = content.model_turn.parts if content.model_turn else []
    activity = message.voice_activity
    speaking = activity and _ACTIVITY.get(str(activity.type or activity.voice_activity_type))
    if message.setup_complete is not None:
        signals.append(SetupComplete())
    if speaking is True:
        signals.append(model_events.CallerActivity(True))
    if message.tool_call_cancellation:
        signals.append(model_events.Cancellation(message.tool_call_cancellation.ids))
    if content.input_transcription and content.input_transcription.text:
        signals.append(model_events.CallerWords(content.input_transcription.text))
    if speaking is False:
        signals.append(model_events.CallerActivity(False))
    # Text parts are the model's reasoning. What it says comes as a transcript.
    blobs = (part.inline_data for part in parts if part.inline_data)
    pcm = b"".join(blob.data for blob in blobs if blob.mime_type.startswith("audio/"))
    words = content.output_transcription.text if content.output_transcription else ""
    if pcm or words:
        signals.append(model_events.Speech(pcm, words))
    calls = [part.function_call for part in parts if part.function_call]
    calls += message.tool_call.function_calls if message.tool_call else []
    if calls:
        signals.append(
            model_events.Calls([ToolCall(call.id or None, call.name, call.args) for call in calls])
        )
    if content.grounding_metadata:
        signals += _grounding(content.grounding_metadata)
    if content.interrupted:
        signals.append(model_events.Interrupted())
    if content.generation_complete:
        signals.append(model_events.GenerationComplete())
    if message.usage_metadata:
        signals.append(_usage(message.usage_metadata))
    if content.turn_complete:
        in_progress = _IN_PROGRESS.get(str(content.interaction_status))
        signals.append(model_events.TurnComplete(in_progress, _failure(content)))
    if update := message.session_resumption_update:
        handle = update.new_handle if update.resumable else ""
        signals.append(Handle(handle or None, update.last_consumed_client_message_index))
    if message.go_away:
        left = re.fullmatch(r"(\d{1,6}(\.\d+)?)s", message.go_away.time_left)
        signals.append(model_events.Expiring(float(left[1]) if left else 0.0))
    return signals


def _failure(content: _ServerContent) -> str | None:
    reason = str(content.turn_complete_reason)
    return reason.lower() if re.fullmatch(r"\w{1,80}", reason) and _FAILURE.search(reason) else None


def _grounding(found: _Grounding) -> list[Signal]:
    pages = filter(None, (chunk.web or chunk.maps for chunk in found.grounding_chunks))
    # Applications will make links of these.
    sources = tuple(
        Source(title=page.title, url=page.uri) for page in pages if re.match("https?://", page.uri)
    )
    queries = tuple(found.web_search_queries)
    html = found.search_entry_point.rendered_content if found.search_entry_point else ""
    # Vertex sends an empty object with turns that made no search.
    return [model_events.Grounding(queries, sources, html)] if queries or sources or html else []


def _usage(usage: _Usage) -> Usage:
    def by_modality(counts: list[_Count]) -> dict[str, int]:
        return {str(c.modality).lower(): c.token_count for c in counts if c.token_count}

    # Vertex says "candidates" where the Developer API says "response".
    return Usage(
        input_tokens=usage.prompt_token_count,
        output_tokens=usage.response_token_count or usage.candidates_token_count,
        cached_tokens=usage.cached_content_token_count,
        tool_use_tokens=usage.tool_use_prompt_token_count,
        thought_tokens=usage.thoughts_token_count,
        input_by_modality=by_modality(usage.prompt_tokens_details),
        output_by_modality=by_modality(
            usage.response_tokens_details or usage.candidates_tokens_details
        ),
        cached_by_modality=by_modality(usage.cache_tokens_details),
        tool_use_by_modality=by_modality(usage.tool_use_prompt_tokens_details),
    )


def _salvage(value: Any, kind: msgspec.inspect.Type) -> Any:
    """The slow path: keep each field that fits, so that one odd value cannot lose a tool call."""
    match kind, value:
        case msgspec.inspect.UnionType(types=types), _:
            return _salvage(value, types[0])
        case msgspec.inspect.StructType(), dict():
            return kind.cls(**_salvaged_fields(value, kind))
        case msgspec.inspect.ListType(item_type=item_type), list():
            return [_salvage(item, item_type) for item in value if item is not None]
        case msgspec.inspect.BytesType(), str():
            # Protobuf's JSON allows the URL-safe alphabet, and no padding.
            return base64.urlsafe_b64decode(value + "==")
        case msgspec.inspect.IntType(), int() | float() | str():
            return int(value)
        case msgspec.inspect.StrType(), str() | int():
            return sendable(str(value))
        case (
            (msgspec.inspect.AnyType(), _)
            | (msgspec.inspect.BoolType(), bool())
            | (msgspec.inspect.DictType(), dict())
        ):
            return value
    raise ValueError


def _salvaged_fields(value: dict[str, Any], kind: msgspec.inspect.StructType) -> dict[str, Any]:
    fields = {}
    for member in kind.fields:
        try:
            fields[member.name] = _salvage(value[member.encode_name], member.type)
        except (KeyError, ValueError, OverflowError):
            continue
    return fields
