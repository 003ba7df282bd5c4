"""Groups key presses into entries, so that the 1 of a zip code is never taken for an answer."""

import math
from dataclasses import dataclass

YES_KEY, NO_KEY = "1", "2"
# A key is alone if none came this long before it, and none follows within the pause.
_APART_SECONDS = 3.0
PAUSE_SECONDS = 1.0
# No finger or telephone is this quick, so it is one press delivered twice.
_BOUNCE_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Entry:
    """Keys pressed together. Only the last is kept, since they may spell a PIN."""

    last_key: str
    at: float
    is_alone: bool
    has_answer_key: bool


class Keypad:
    def __init__(self) -> None:
        self._entry = Entry("", -math.inf, is_alone=False, has_answer_key=False)

    def press(self, key: str, *, now: float) -> Entry | None:
        """The entry as it now stands, or None for a bounce."""
        before = self._entry
        if key == before.last_key and now < before.at + _BOUNCE_SECONDS:
            return None
        is_alone = now >= before.at + _APART_SECONDS
        has_answer_key = key in (YES_KEY, NO_KEY) or (before.has_answer_key and not is_alone)
        self._entry = Entry(key, now, is_alone, has_answer_key)
        return self._entry

    def start_afresh(self) -> None:
        """The agent has put a question, so the next key does not continue the last entry."""
        self._entry = Entry("", -math.inf, is_alone=False, has_answer_key=False)
