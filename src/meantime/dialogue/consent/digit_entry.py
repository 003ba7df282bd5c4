"""Puts keys together into the digits that a tool asked for."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import UNDETERMINED

Ending = Literal["entered", "timeout", "too_short", "too_long", "cancelled"]

START_OVER = "*"
MAX_DIGITS = 64
# Enough to start the longest entry over three times. More is a stuck key or a program.
MAX_KEYS = 256
# Keys that are closer together than this are one run.
RUN_SECONDS = 3.0
# How long keys wait for a tool that has yet to ask for them.
_AHEAD_SECONDS = 10.0
# The most that a prompt which is slow to come, or a lost model, adds to the caller's time.
_LONGEST_HOLD_SECONDS = 30.0
_MAX_PROMPT = 1_000


@dataclass(frozen=True, slots=True)
class DigitRequest:
    prompt: str
    length: int | None
    end: str | None
    timeout: float
    # What the prompt is written in.
    language: str = UNDETERMINED

    @classmethod
    def checked(
        cls, prompt: str, length: int | None, end: str | None, timeout: object
    ) -> "DigitRequest":
        if not (isinstance(prompt, str) and 0 < len(prompt.strip()) <= _MAX_PROMPT):
            raise ConfigError(
                f"collect_digits needs a prompt for the caller, of 1 to {_MAX_PROMPT:,} characters."
            )
        if length is not None and checks.count("length", length, least=1) > MAX_DIGITS:
            raise ConfigError(f"length may be at most {MAX_DIGITS}, not {length}.")
        if end not in ("#", None):
            raise ConfigError(f'end is "#" or None, not {end!r}. The * key starts over.')
        return cls(prompt.strip(), length, end, checks.seconds("timeout", timeout))


class DigitEntry:
    def __init__(self, request: DigitRequest, *, now: float) -> None:
        self.request = request
        self.digits = ""
        self.ending: Ending | None = None
        self.last_key_at = -math.inf
        self.opened_at = self._waiting_since = now
        self._keys = 0

    @property
    def deadline(self) -> float:
        return max(self._waiting_since, self.last_key_at) + self.request.timeout

    def press(self, key: str, *, now: float) -> None:
        self._keys += 1
        self.last_key_at = now
        if key == START_OVER:
            self.digits = ""
        elif key.isdecimal():
            self.digits += key
        if len(self.digits) > MAX_DIGITS or self._keys > MAX_KEYS:
            self.ending = "too_long"
        elif len(self.digits) == self.request.length:
            self.ending = "entered"
        elif key == self.request.end:
            self.ending = "entered" if self._may_end_here else "too_short"

    def hold(self, *, now: float) -> None:
        """The caller has yet to hear the prompt out, so their time has not begun."""
        self._waiting_since = min(now, self.opened_at + _LONGEST_HOLD_SECONDS)

    def tick(self, now: float) -> None:
        if self.ending is None and now >= self.deadline:
            self.ending = "entered" if self._may_end_here else "timeout"

    @property
    def _may_end_here(self) -> bool:
        return bool(self.digits) and self.request.length is None


@dataclass(slots=True)
class KeysAhead:
    """The latest run of keys that nobody had asked for."""

    last_at: float = -math.inf
    _keys: deque[str] = field(default_factory=deque, repr=False)
    # The run was meant for something else, and so is the rest of it.
    _is_spent: bool = False

    def press(self, key: str, *, now: float) -> None:
        if now >= self.last_at + RUN_SECONDS:
            self._keys.clear()
            self._is_spent = False
        self.last_at = now
        if not self._is_spent and len(self._keys) < MAX_KEYS:
            self._keys.append(key)

    def spend(self) -> None:
        self._keys.clear()
        self._is_spent = True

    def follow_entry(self, *, last_key_at: float) -> None:
        """What comes next may be for the tool's next question."""
        self.last_at, self._is_spent = last_key_at, False

    def take(self, *, now: float) -> str | None:
        if now >= self.last_at + _AHEAD_SECONDS:
            self._keys.clear()
        return self._keys.popleft() if self._keys else None
