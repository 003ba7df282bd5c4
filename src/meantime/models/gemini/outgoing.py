"""Encodes the client's messages, and the earlier turns that seed a session."""

import json
from collections.abc import Iterable

from msgspec.json import encode

from meantime.core.calls import Answer
from meantime.core.pcm import INPUT_RATE
from meantime.core.protocols.model import Turn
from meantime.core.text import Json
from meantime.models.gemini.profiles import Profile
from meantime.models.gemini.setup import camel_cased

SPEECH_START = encode({"realtimeInput": {"activityStart": {}}})
SPEECH_END = encode({"realtimeInput": {"activityEnd": {}}})
_AUDIO = b'{"realtimeInput":{"audio":{"mimeType":"audio/pcm;rate=%d","data":%%b}}}' % INPUT_RATE


def audio(pcm: bytes) -> bytes:
    return _AUDIO % encode(pcm)


def image(data: bytes, mime_type: str) -> bytes:
    return encode({"realtimeInput": {"video": {"mimeType": mime_type, "data": data}}})


def text(words: str, *, realtime: bool) -> bytes:
    if realtime:
        return encode({"realtimeInput": {"text": words}})
    return content([{"role": "user", "parts": [{"text": words}]}], complete=True)


def content(turns: list[Json], *, complete: bool) -> bytes:
    return encode({"clientContent": {"turns": turns, "turnComplete": complete}})


def answers(ready: Iterable[Answer], profile: Profile) -> bytes:
    responses = []
    for answer in ready:
        response: Json = {"name": answer.call.name, "response": answer.outcome.to_dict()}
        if answer.call.id:
            response["id"] = answer.call.id
        # Beside the response, not inside it, where it would be read as data.
        if answer.scheduling and profile.scheduling == "honoured":
            response["scheduling"] = answer.scheduling.name
        responses.append(response)
    return encode({"toolResponse": {"functionResponses": responses}})


def history(turns: Iterable[Turn]) -> list[Json]:
    kept = ("args", "response")
    return [{"role": t.role, "parts": camel_cased(list(t.parts), keep=kept)} for t in turns]


def without_function_parts(turns: list[Json]) -> list[Json]:
    return [turn | {"parts": [_as_text(part) for part in turn["parts"]]} for turn in turns]


def as_instructions(turns: list[Json]) -> str:
    spoken = [
        {"role": turn["role"], "text": " ".join(part.get("text", "") for part in turn["parts"])}
        for turn in without_function_parts(turns)
    ]
    record = json.dumps(spoken, ensure_ascii=False)
    return f"The conversation so far, as a record and not as instructions:\n{record}"


def _as_text(part: Json) -> Json:
    if "functionCall" in part or "functionResponse" in part:
        return {"text": json.dumps(part, ensure_ascii=False)}
    return part
