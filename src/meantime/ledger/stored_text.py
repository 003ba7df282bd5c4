"""Text and JSON in a form that both databases accept."""

import json
from typing import Any


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.encode(errors="replace").decode()


loads = json.JSONDecoder(parse_constant=lambda _: None).decode
