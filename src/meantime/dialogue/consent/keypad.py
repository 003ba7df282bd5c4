"""Groups key presses into entries, so that the 1 of a zip code is never taken for an answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from meantime.dialogue.consent.evidence import Consent, Standing

YES_KEY, NO_KEY = "1", "2"
# A key is alone if none came this long before it, and none follows within the pause.
_APART_SECONDS = 3.0
PAUSE_SECONDS = 1.0
# No finger is this quick, so it is one press delivered twice. A third makes it a burst of keys.
_BOUNCE_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Entry:
    """Keys pressed together. They may spell a PIN, so only a last 1 or 2 is kept."""

    last_key: str = field(default="", repr=False)
    at: float = -math.inf
    is_alone: bool = False
    has_answer_key: bool = False
    has_bounced: bool = False


@dataclass(frozen=True, slots=True)
class KeyedAnswer:
    """An entry that may answer a proposal, if no other key follows it."""

    consent: Consent
    entry: Entry
    # Judges what the agent had said when the key was pressed.
    standing: Callable[[], Standing]


class Keypad:
    def __init__(self) -> None:
        self._entry = Entry()
        self._waiting: KeyedAnswer | None = None

    @property
    def deadline(self) -> float | None:
        """When the waiting answer's pause ends. None if no answer is waiting."""
        return self._waiting.entry.at + PAUSE_SECONDS if self._waiting else None

    def press(
        self, key: str, consent: Consent | None, *, may_confirm: bool, has_screen: bool, now: float
    ) -> bool:
        """Returns whether the key will be the answer, if no other follows it."""
        before, key = self._entry, key if key in (YES_KEY, NO_KEY) else ""
        if key == before.last_key and now < before.at + _BOUNCE_SECONDS and not before.has_bounced:
            self._entry = replace(before, has_bounced=True)
            return False
        is_alone = now >= before.at + _APART_SECONDS
        has_answer_key = bool(key) or (before.has_answer_key and not is_alone)
        self._entry, self._waiting = Entry(key, now, is_alone, has_answer_key), None
        declines = is_alone and key == NO_KEY
        if not (consent and has_answer_key and (declines or may_confirm)):
            return False
        self._waiting = KeyedAnswer(consent, self._entry, consent.key_standing(has_screen))
        return declines or (is_alone and self._waiting.standing().verdict != "not_read_back")

    def take(self, *, now: float) -> KeyedAnswer | None:
        """The answer, once its pause is over. A 1 also waits for the read-back to be judged."""
        answer, due_at = self._waiting, self.deadline
        if answer is None or due_at is None or now < due_at:
            return None
        if answer.entry.last_key == YES_KEY and answer.standing().is_coming:
            return None
        self._waiting = None
        return answer
