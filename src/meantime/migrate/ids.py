"""Model ids in text."""

import re
from collections.abc import Iterator

from meantime.migrate.rules import NEW_MODEL

_ID = re.compile(r"(?<![A-Za-z0-9])gemini(?:-(?:\d+\.\d+|[a-z0-9]+))+")
_OLD = re.compile(
    r"gemini-(?=.*2\.[05]-flash)(?!.*(?:tts|transcribe|translate))(?=.*(?:live|native-audio)).*"
)
_LINK = re.compile(r"https?://(?![\w.-]*googleapis\.com)[^\s\"']*$")

_FIRST_LIVE_MODEL = "gemini-2.0-flash-exp"

SAMPLE_IDS = (
    "models/gemini-2.5-flash-native-audio-preview-12-2025",
    "models/gemini-2.5-flash-native-audio-preview-09-2025",
    "models/gemini-2.5-flash-native-audio-latest",
    "models/gemini-2.5-flash-preview-native-audio-dialog",
    "models/gemini-2.5-flash-exp-native-audio-thinking-dialog",
    "models/gemini-live-2.5-flash-native-audio",
    "models/gemini-live-2.5-flash-preview-native-audio-09-2025",
)


def ids_in(text: str) -> list[str]:
    return _ID.findall(text)


def is_old(model: str) -> bool:
    return bool(_OLD.fullmatch(model))


def is_new(model: str) -> bool:
    return model in (NEW_MODEL, f"{NEW_MODEL}-preview")


def is_live(model: str) -> bool:
    return "live" in model or "native-audio" in model or model == _FIRST_LIVE_MODEL


def is_shared(model: str) -> bool:
    """An old id that text requests use too, so that only its use can tell."""
    return model == _FIRST_LIVE_MODEL


def is_other(model: str) -> bool:
    """A Live model besides the old ones and 3.8."""
    return is_live(model) and not (is_old(model) or is_shared(model) or is_new(model))


def old_ids(text: str) -> Iterator[re.Match[str]]:
    if "gemini-" not in text:
        return
    for match in _ID.finditer(text):
        before = text[max(0, match.start() - 200) : match.start()]
        if len(match[0]) < 100 and is_old(match[0]) and not _LINK.search(before):
            yield match


def is_whole(match: re.Match[str]) -> bool:
    """False if the id goes on in a placeholder, a pattern or a file name."""
    after = match.string[match.end() : match.end() + 2]
    return not re.match(r"[-_*{]|\.[\w*+]|\$[{(\w]|%[s(]", after)
