"""Encodes the client's events."""

import base64
from collections.abc import Iterable

from msgspec.json import encode

from meantime.core.calls import Declaration
from meantime.core.protocols.model import Turn
from meantime.core.text import Json, sendable

CANCEL = encode({"type": "response.cancel"})
# The key in a response's metadata that says which of our requests it answers.
REQUEST = "meantime_request"


def session(settings: Json, instructions: str, tools: Iterable[Declaration]) -> bytes:
    declared = [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": json_schema(tool.parameters),
        }
        for tool in tools
    ]
    ours = {"type": "realtime", "instructions": sendable(instructions), "tools": declared}
    return encode({"type": "session.update", "session": settings | ours})


def json_schema(compiled: Json) -> Json:
    """Tools are compiled to OpenAPI's spelling, to which stored writes are bound."""
    schema = {key: value for key, value in compiled.items() if key != "nullable"}
    if "type" in schema:
        schema["type"] = schema["type"].lower()
    if "properties" in schema:
        schema["properties"] = {name: json_schema(s) for name, s in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = json_schema(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [json_schema(member) for member in schema["anyOf"]]
    if not compiled.get("nullable"):
        return schema
    about: Json = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    members = schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]
    return {"anyOf": [*members, {"type": "null"}], **about}


def audio(pcm: bytes) -> bytes:
    return encode({"type": "input_audio_buffer.append", "audio": pcm})


def add(item: Json, item_id: str | None = None) -> bytes:
    """With an id, both the server's receipt and its refusal can be recognised."""
    if item_id is None:
        return encode({"type": "conversation.item.create", "item": item})
    named = {"id": item_id, **item}
    return encode({"type": "conversation.item.create", "event_id": item_id, "item": named})


def text(words: str) -> Json:
    return _message("user", {"type": "input_text", "text": words})


def image(data: bytes, mime_type: str) -> Json:
    url = f"data:{mime_type};base64,{base64.b64encode(data).decode()}"
    return _message("user", {"type": "input_image", "image_url": url})


def output(call_id: str, outcome: Json) -> Json:
    return {"type": "function_call_output", "call_id": call_id, "output": encode(outcome).decode()}


def earlier(turn: Turn) -> Json | None:
    """Calls that an application kept from Gemini are given as text. Its media are left out."""
    lines = (
        part["text"] if "text" in part else encode(part).decode()
        for part in turn.parts
        if part.keys().isdisjoint(("inlineData", "inline_data", "fileData", "file_data"))
    )
    if not (words := "\n".join(lines).strip()):
        return None
    if turn.role == "user":
        return text(words)
    return _message("assistant", {"type": "output_text", "text": words})


def respond(request_id: str) -> bytes:
    tagged = {"metadata": {REQUEST: request_id}}
    return encode({"type": "response.create", "event_id": request_id, "response": tagged})


def truncate(item_id: str, milliseconds: int) -> bytes:
    where = {"item_id": item_id, "content_index": 0, "audio_end_ms": milliseconds}
    return encode({"type": "conversation.item.truncate", **where})


def delete(item_id: str) -> bytes:
    return encode({"type": "conversation.item.delete", "item_id": item_id})


def _message(role: str, part: Json) -> Json:
    return {"type": "message", "role": role, "content": [part]}
