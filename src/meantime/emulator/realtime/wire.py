"""Reads a client's event, or refuses it. A refusal is an event too, and leaves the socket open."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

Message = dict[str, Any]

RATE = 24_000
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_FIELDS = {
    "session.update": ("session",),
    "input_audio_buffer.append": ("audio",),
    "input_audio_buffer.commit": (),
    "input_audio_buffer.clear": (),
    "conversation.item.create": ("item", "previous_item_id?"),
    "conversation.item.truncate": ("item_id", "content_index", "audio_end_ms"),
    "conversation.item.delete": ("item_id",),
    "response.create": ("response?",),
    "response.cancel": ("response_id?",),
}
_KINDS = {
    "session": dict,
    "item": dict,
    "response": dict,
    "content_index": int,
    "audio_end_ms": int,
}
_SESSION = (
    *("type", "audio", "include", "instructions", "max_output_tokens", "model", "prompt"),
    *("output_modalities", "parallel_tool_calls", "reasoning", "tool_choice", "tools"),
    *("tracing", "truncation"),
)
_VOICES = ("alloy", "ash", "ballad", "coral", "echo", "sage", "shimmer", "verse", "marin", "cedar")
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_PARTS = {
    "user": ("input_text", "input_audio", "input_image"),
    "system": ("input_text",),
    "assistant": ("output_text",),
}


class Rejection(Exception):
    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.param = code, message, param

    def event(self, cause: object) -> Message:
        error = {
            "type": "invalid_request_error",
            "code": self.code,
            "message": self.message,
            "param": self.param,
            "event_id": cause if isinstance(cause, str) else None,
        }
        return {"type": "error", "error": error}


def invalid(param: str, why: str) -> Rejection:
    return Rejection("invalid_value", f"Invalid '{param}': {why}.", param)


def parse(frame: str | bytes) -> Message:
    if isinstance(frame, bytes):
        raise Rejection("invalid_event", "Events are sent as text frames.")
    try:
        return msgspec.json.decode(frame, type=dict)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Rejection("invalid_json", "The event is not a JSON object.") from None


def check_event(event: Message) -> None:
    kind = event.get("type")
    if not (isinstance(kind, str) and kind in _FIELDS):
        raise invalid("type", f"the emulator takes {', '.join(_FIELDS)}")
    names = [name.rstrip("?") for name in _FIELDS[kind]]
    _only(event, ("type", "event_id", *names), "")
    for name in names:
        if event.get(name) is not None:
            _typed(event[name], _KINDS.get(name, str), name)
        elif name in _FIELDS[kind]:
            raise Rejection("missing_required_parameter", f"Missing '{name}'.", name)


def check_session(session: Message) -> None:
    """Of the settings as they would stand after an update."""
    _only(session, (*_SESSION, "object", "id", "expires_at"), "session.")
    _typed(session["instructions"], str, "session.instructions")
    audio = _typed(session["audio"], dict, "session.audio")
    _only(audio, ("input", "output"), "session.audio.")
    for way, settings in audio.items():
        given = _typed(settings, dict, f"session.audio.{way}").get("format")
        if given != {"type": "audio/pcm", "rate": RATE}:
            raise invalid(f"session.audio.{way}.format", f"the emulator takes PCM at {RATE} Hz")
    for name in ("transcription", "turn_detection"):
        _typed(audio["input"][name] or {}, dict, f"session.audio.input.{name}")
    if not (isinstance(voice := audio["output"]["voice"], dict) or voice in _VOICES):
        raise invalid("session.audio.output.voice", f"choose from {', '.join(_VOICES)}")
    if session["output_modalities"] not in (["audio"], ["text"]):
        raise invalid("session.output_modalities", "choose audio or text")
    for index, tool in enumerate(_typed(session["tools"], list, "session.tools")):
        where = f"session.tools[{index}]"
        _only(_typed(tool, dict, where), ("type", "name", "description", "parameters"), f"{where}.")
        if not _TOOL_NAME.fullmatch(str(tool.get("name", ""))):
            raise invalid(f"{where}.name", f"it must match {_TOOL_NAME.pattern}")
        _check_schema(tool.get("parameters", {}), f"{where}.parameters")


def check_item(item: Message) -> None:
    if len(_typed(item.get("id", ""), str, "item.id")) > 32:
        raise Rejection("string_above_max_length", "An item's id is too long.", "item.id")
    match item.get("type"):
        case "message" if (role := str(item.get("role"))) in _PARTS:
            for part in _typed(item.get("content"), list, "item.content"):
                if _typed(part, dict, "item.content").get("type") not in _PARTS[role]:
                    raise invalid("item.content", f"{role} takes {', '.join(_PARTS[role])}")
                _typed(part.get("text", ""), str, "item.content.text")
        case "function_call":
            for name in ("call_id", "name", "arguments"):
                _typed(item.get(name), str, f"item.{name}")
        case "function_call_output":
            for name in ("call_id", "output"):
                _typed(item.get(name), str, f"item.{name}")
        case _:
            raise invalid("item.type", "give a message with a role, a call or its output")


def _check_schema(schema: Any, where: str) -> None:
    kinds = _typed(schema, dict, where).get("type", "object")
    if any(kind not in _TYPES for kind in (kinds if isinstance(kinds, list) else [kinds])):
        raise Rejection("invalid_function_parameters", f"{kinds!r} is no JSON Schema type.", where)
    properties = _typed(schema.get("properties", {}), dict, where)
    members = _typed(schema.get("anyOf", []), list, where)
    for member in (*properties.values(), *members, *filter(None, [schema.get("items")])):
        _check_schema(member, where)


def _only(fields: Message, known: Collection[str], prefix: str) -> None:
    for name in fields:
        if name not in known:
            param = f"{prefix}{name}"
            raise Rejection("unknown_parameter", f"Unknown parameter: '{param}'.", param)


def _typed(value: Any, kind: type, param: str) -> Any:
    if not isinstance(value, kind):
        raise Rejection("invalid_type", f"Invalid type for '{param}'.", param)
    return value
