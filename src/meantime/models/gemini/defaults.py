"""Setup fields that Google advises, added where the application has not set them."""

import re

import msgspec

from meantime.core.errors import ModelError
from meantime.core.text import Json, lookup
from meantime.models.gemini.closes import Closed
from meantime.models.gemini.profiles import Profile
from meantime.models.gemini.setup import merged

_TRIGGER_TOKENS, _TARGET_TOKENS = 24_000, 12_000
# From here on the service's own trigger is as early.
_LATEST_TRIGGER = 100_000
_BYTES_PER_TOKEN = 4
_STEP_TOKENS = 4_000
_COMPRESSION = "contextWindowCompression"
_REFUSAL = re.compile(
    r"turn_?coverage|language_?codes|(trigger|target)_?tokens|invalid argument\.?$", re.IGNORECASE
)


def opening_tokens(*given: object) -> int:
    """Roughly what a session holds before anyone speaks, rounded down to a step."""
    return len(msgspec.json.encode(given)) // _BYTES_PER_TOKEN // _STEP_TOKENS * _STEP_TOKENS


def added_to(fields: Json, profile: Profile, *, opening: int) -> Json:
    ours: Json = {}
    if profile.turn_coverage:
        ours["realtimeInputConfig"] = {"turnCoverage": profile.turn_coverage}
    language = lookup(fields, "generationConfig.speechConfig.languageCode")
    if language and not _has(fields, "inputAudioTranscription", "languageHints", "languageAuto"):
        ours["inputAudioTranscription"] = {"languageCodes": [language]}
    # Half of our pair beside half of the application's could put the target above the trigger.
    is_sized = _has(fields, _COMPRESSION, "triggerTokens", "slidingWindow.targetTokens")
    if _COMPRESSION in fields and not is_sized and opening + _TRIGGER_TOKENS < _LATEST_TRIGGER:
        ours[_COMPRESSION] = {
            "triggerTokens": opening + _TRIGGER_TOKENS,
            "slidingWindow": {"targetTokens": opening + _TARGET_TOKENS},
        }
    return merged(ours, fields)


def may_have_caused(error: ModelError) -> bool:
    """Whether a refused setup names one of these fields, or names nothing."""
    refused = isinstance(error, Closed) and error.code in (1007, 1008) and error.reason
    return bool(refused and _REFUSAL.search(refused))


def _has(fields: Json, section: str, *paths: str) -> bool:
    return any(lookup(fields, f"{section}.{path}") is not None for path in paths)
