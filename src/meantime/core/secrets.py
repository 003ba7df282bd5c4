"""How a secret argument appears everywhere but in the tool."""

from typing import Any

# As pydantic writes a secret, and so as stored operations have it.
MASK = "**********"


def holds_mask(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_mask, value.values() if isinstance(value, dict) else value))
    return bool(value == MASK)
