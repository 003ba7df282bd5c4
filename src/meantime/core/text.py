"""Small helpers for text, and for JSON data."""

import re
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

# Control characters and lone surrogates make the service close the socket.
_UNSENDABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
# A speech model's own tokens, such as <ctrl46> and <noise>, which leak into its transcripts.
_MARKER = re.compile(r"<[a-z_]{2,16}\d{0,4}>")
_MARKER_BEGUN = re.compile(r"<(?:[a-z_]{1,16}\d{0,4})?\Z")


class MarkerFilter:
    """Takes the markers out of a transcript, whose fragments may split one."""

    def __init__(self) -> None:
        self._begun = ""

    def feed(self, fragment: str) -> str:
        text, self._begun = self._begun + fragment, ""
        if "<" in text and (begun := _MARKER_BEGUN.search(text)):
            text, self._begun = text[: begun.start()], begun[0]
        return without_markers(text)


def without_markers(text: str) -> str:
    return re.sub("  +", " ", _MARKER.sub(" ", text)) if "<" in text else text


def sendable(text: str) -> str:
    return _UNSENDABLE.sub(" ", text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def lookup(fields: Any, path: str) -> Any:
    for key in path.split("."):
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def merged(base: Json, over: Json) -> Json:
    both = [key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict)]
    return base | over | {key: merged(base[key], over[key]) for key in both}


def name_words(name: str) -> list[str]:
    """The words of a tool's name, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
