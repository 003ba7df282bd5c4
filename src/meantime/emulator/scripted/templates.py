"""Fills `{placeholders}` from plain data, and words that data for speech."""

import re
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\{([^\W\d]\w*(?:\.\w+)*)\}")


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Raises LookupError for a path that leads nowhere. Other braces are ordinary text."""
    return PLACEHOLDER.sub(lambda match: readable(_follow(match[1], values)), template)


def readable(value: Any) -> str:
    match value:
        case None | {} | [] if not value:
            return "none"
        case bool():
            return "yes" if value else "no"
        case dict():
            return ", ".join(f"{k.replace('_', ' ')}: {readable(v)}" for k, v in value.items())
        case list():
            nested = any(isinstance(item, dict | list) for item in value)
            return ("; " if nested else ", ").join(map(readable, value))
    return str(value)


def _follow(path: str, value: Any) -> Any:
    for step in path.split("."):
        if isinstance(value, Mapping):
            value = value[step]
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)]
        else:
            raise LookupError(path)
    return value
