"""Earlier turns, in the forms that seed a Gemini session."""

import json
from collections.abc import Iterable

from meantime.core.model import Turn
from meantime.core.text import Json
from meantime.models.gemini.setup import camel_cased


def contents(turns: Iterable[Turn]) -> list[Json]:
    kept = ("args", "response")
    return [{"role": t.role, "parts": camel_cased(list(t.parts), keep=kept)} for t in turns]


def without_function_parts(history: list[Json]) -> list[Json]:
    return [turn | {"parts": [_as_text(part) for part in turn["parts"]]} for turn in history]


def as_instructions(history: list[Json]) -> str:
    spoken = [
        {"role": turn["role"], "text": " ".join(part.get("text", "") for part in turn["parts"])}
        for turn in without_function_parts(history)
    ]
    record = json.dumps(spoken, ensure_ascii=False)
    return f"The conversation so far, as a record and not as instructions:\n{record}"


def _as_text(part: Json) -> Json:
    if "functionCall" in part or "functionResponse" in part:
        return {"text": json.dumps(part, ensure_ascii=False)}
    return part
