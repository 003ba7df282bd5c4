"""Recognises the payloads in which Google's migration guide has a tool say that it got nowhere."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

Reported = Literal["no_results", "no_results_in_range", "invalid_argument"]

_NOTHING_FOUND = ("no_results", "no_results_in_range")
# A room or a voucher can have these statuses too, so they count only beside `retryable`.
_ALSO_DATA = ("no_availability", "exhausted")


def reported_status(value: Any) -> Reported | None:
    """None for any other value, such as an order whose status is `shipped`."""
    status, retryable = _field(value, "status"), _field(value, "retryable")
    status = status.value if isinstance(status, enum.Enum) else status
    if not isinstance(status, str):
        return None
    status = status.lower()
    if status == "invalid_argument":
        return "invalid_argument"
    if not isinstance(retryable, bool):
        if status not in _NOTHING_FOUND:
            return None
        retryable = status == "no_results_in_range"
    if status in _NOTHING_FOUND + _ALSO_DATA:
        return "no_results_in_range" if retryable else "no_results"
    return None


def _field(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        # Indexing would add the key to a defaultdict.
        return value.get(name)
    is_record = isinstance(value, BaseModel | tuple) or dataclasses.is_dataclass(value)
    return getattr(value, name, None) if is_record else None
