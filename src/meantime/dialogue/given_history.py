"""Reads earlier turns from the forms that applications keep them in."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel

from meantime.core import events
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Turn
from meantime.core.text import sendable

MAX_HISTORY_BYTES = 2_000_000
_ROLES: dict[str, Literal["user", "model"]] = {
    **dict.fromkeys(("user", "caller"), "user"),
    **dict.fromkeys(("model", "agent", "assistant"), "model"),
}


def turns(history: Iterable[Any] | None) -> list[Turn]:
    if isinstance(history, str | Mapping):
        raise ConfigError("history is a list of turns, such as [('user', 'Hello')].")
    found = [turn for index, item in enumerate(history or ()) if (turn := _turn(index, item))]
    if len(json.dumps([turn.parts for turn in found], default=_not_json)) > MAX_HISTORY_BYTES:
        raise ConfigError(f"history may hold at most {MAX_HISTORY_BYTES:,} bytes. Summarise it.")
    return found


def _turn(index: int, item: Any) -> Turn | None:
    if isinstance(item, BaseModel):
        item = item.model_dump(mode="json", exclude_none=True)
    parts: list[dict[str, Any]]
    match item:
        case events.Transcript(final=False):
            return None
        case (
            events.Transcript(speaker=role, text=text)
            | (role, str() as text)
            | {"role": role, "text": str() as text}
            | {"role": role, "content": str() as text}
        ):
            parts = [{"text": text}] if text.strip() else []
        case {"role": role, "parts": [*given]} if all(isinstance(p, Mapping) for p in given):
            parts = [dict(part) for part in given]
        case _:
            raise ConfigError(
                f"history[{index}] must be (role, text), or a mapping with role and text or parts."
            )
    if str(role).lower() not in _ROLES:
        raise ConfigError(
            f"history[{index}] has the role {role!r}. Use user or model; a system message "
            "belongs in the agent's instructions."
        )
    parts = [part | {"text": sendable(part["text"])} if "text" in part else part for part in parts]
    return Turn(_ROLES[str(role).lower()], parts) if parts else None


def _not_json(value: object) -> None:
    raise ConfigError(f"history holds a {type(value).__name__}, which cannot be sent as JSON.")
