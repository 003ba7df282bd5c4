"""What a tool's `prepare` returns, kept so that any process gets the same values and types."""

import dataclasses
import enum
import json
import math
import typing
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from meantime.core.errors import ConfigError
from meantime.core.text import sendable
from meantime.tools.canonical import COLLECTIONS

MAX_BYTES = 16_000
_MAX_DEPTH = 16
# Stored writes hold these names, and the keys `kind`, `fields`, `items` and `zone`.
_READERS: dict[str, Callable[[Any], Any]] = {
    "decimal": Decimal,
    "uuid": UUID,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
}


class Record(SimpleNamespace):
    """A model's or a dataclass's fields. Its class may have changed by the time of the write."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


class Stored(NamedTuple):
    values: dict[str, Any]
    types: dict[str, Any]


def stored(returned: Any, parameters: Collection[str]) -> Stored:
    """Raises ConfigError, whose text names no value."""
    if returned is not None and _fields(returned) is None:
        raise ConfigError(
            f"prepare returned a {type(returned).__name__}. Return a mapping or a pydantic model."
        )
    values, types = _encoded({} if returned is None else returned, "", 0)
    check_names(values, parameters)
    if len(json.dumps(values, ensure_ascii=False).encode()) > MAX_BYTES:
        raise ConfigError(f"prepare returned more than {MAX_BYTES:,} bytes.")
    return Stored(values, types)


def restored(value: Any, types: Mapping[str, Any] | None) -> Any:
    """A new copy each time, so that one reader's changes reach no other."""
    if not types:
        return value
    if "fields" in types:
        fields = {name: restored(each, types["fields"].get(name)) for name, each in value.items()}
        return Record(**fields) if types["kind"] == "record" else fields
    if "items" in types:
        return [restored(each, kind) for each, kind in zip(value, types["items"], strict=True)]
    typed = _READERS[types["kind"]](value)
    return typed.astimezone(ZoneInfo(types["zone"])) if "zone" in types else typed


def declared_names(prepare: Callable[..., Any]) -> frozenset[str] | None:
    """The names that its return type promises, or None if only a call can tell."""
    try:
        returns = typing.get_type_hints(prepare).get("return")
    except (NameError, TypeError):
        return None
    if typing.get_origin(returns) or not isinstance(returns, type):
        return None
    if issubclass(returns, BaseModel):
        return frozenset({*returns.model_fields, *returns.model_computed_fields})
    if dataclasses.is_dataclass(returns):
        return frozenset(field.name for field in dataclasses.fields(returns))
    if typing.is_typeddict(returns):
        return frozenset(returns.__annotations__)
    return frozenset() if returns is type(None) else None


def check_names(names: Collection[str], parameters: Collection[str]) -> None:
    """With two values under one name, the caller could hear one while the write used the other."""
    if shared := sorted(set(names).intersection(parameters)):
        raise ConfigError(
            f"prepare returns {shared[0]}, which is also a parameter. Give it another name."
        )


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value) | {n: getattr(value, n) for n in type(value).model_computed_fields}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value if isinstance(value, Mapping) else None


def _encoded(value: Any, path: str, depth: int) -> tuple[Any, Any]:
    """The value as JSON, and what `restored` needs to undo that."""
    if depth > _MAX_DEPTH:
        raise ConfigError(f"prepare returned values nested more than {_MAX_DEPTH} deep.")
    if (named := _fields(value)) is not None:
        if not all(isinstance(name, str) for name in named):
            raise ConfigError(f"prepare returned a key that is not a string in {path or 'it'}.")
        fields = {n: _encoded(v, f"{path}.{n}".lstrip("."), depth + 1) for n, v in named.items()}
        return {name: plain for name, (plain, _) in fields.items()}, {
            "kind": "mapping" if isinstance(value, Mapping) else "record",
            "fields": {name: types for name, (_, types) in fields.items() if types},
        }
    if isinstance(value, COLLECTIONS):
        ordered = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        items = [_encoded(each, path, depth + 1) for each in ordered]
        return [plain for plain, _ in items], {"items": [types for _, types in items]}
    return _scalar(value, path)


def _scalar(value: Any, path: str) -> tuple[Any, Any]:
    match value:
        case enum.Enum():
            return _scalar(value.value, path)
        case str():
            return sendable(value), None
        case None | bool() | int():
            return value, None
        case float() if math.isfinite(value):
            return value, None
        case Decimal() if value.is_finite():
            return str(value), {"kind": "decimal"}
        case UUID():
            return str(value), {"kind": "uuid"}
        case datetime(tzinfo=ZoneInfo(key=str(zone))):
            return value.isoformat(), {"kind": "datetime", "zone": zone}
        case datetime():
            return value.isoformat(), {"kind": "datetime"}
        case date():
            return value.isoformat(), {"kind": "date"}
        case time():
            return value.isoformat(), {"kind": "time"}
        case timedelta():
            return value.total_seconds(), {"kind": "timedelta"}
    raise ConfigError(
        f"prepare returned a {type(value).__name__} in {path}, which cannot be stored. Return "
        "text, finite numbers, dates and times, and lists or records of those."
    )
