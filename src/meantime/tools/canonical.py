"""Values in a written form that must not change: stored resource keys depend on it."""

import enum
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from datetime import datetime, time
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel

COLLECTIONS = (list, tuple, set, frozenset)
_MOST_DIGITS = 30


def text(value: Any) -> str:
    if (named := members(value)) is not None:
        return joined([f"{words(name)} {text(v)}" for name, v in named.items() if v is not None])
    if isinstance(value, COLLECTIONS):
        return ", ".join(map(text, value)) or "none"
    return _word(value)


def joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def words(name: str) -> str:
    return " ".join(name.replace("_", " ").replace("-", " ").replace(".", " ").split())


def members(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value if isinstance(value, Mapping) else None


def _word(value: Any) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case enum.Enum():
            return _word(value.value)
        case Decimal() | float():
            return _number(Decimal(str(value)))
        case datetime():
            return f"{value.date()} at {_word(value.time())} {value.tzname() or ''}".strip()
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
    return str(value)


def _number(number: Decimal) -> str:
    """20.0 is "20", and 20.5 is "20.50", as money is said."""
    if not number.is_finite() or abs(number.adjusted()) > _MOST_DIGITS:
        return str(number)
    whole, _, fraction = f"{number:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}" if fraction.strip("0") else whole
