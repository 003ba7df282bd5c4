"""Lends the keypad to one tool at a time. What is keyed goes to that tool, and nowhere else."""

import asyncio
import math
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from meantime.audio.keypad_tones import ToneRemover
from meantime.core import events
from meantime.core.context import Context
from meantime.core.errors import ConfigError, ToolError
from meantime.core.pcm import INPUT_RATE
from meantime.dialogue.consent.digit_entry import (
    RUN_SECONDS,
    START_OVER,
    DigitEntry,
    DigitRequest,
    Ending,
    KeysAhead,
)

_MOST_WAITING = 16
# A key is reported while its tone may still be on its way.
_TONE_SECONDS = 0.5
_ONLY_KEYS = re.compile(r"[\s.,-]*[\d*#][\d*#\s.,-]*")
_TRY_AGAIN = "Ask whether they want to try again, and never ask them to say the digits."
_WHY_NOT: dict[Ending, str] = {
    "timeout": f"The caller did not finish on the keypad in time. {_TRY_AGAIN}",
    "too_short": f"The caller ended the entry with too few digits. {_TRY_AGAIN}",
    "too_long": f"The caller pressed too many keys. {_TRY_AGAIN}",
    "cancelled": "The keypad entry was cancelled.",
}


def masked(text: str) -> str:
    return re.sub(r"\d", "*", text)


@dataclass(eq=False, slots=True)
class Collection:
    """One `collect_digits`. It has an entry from when its turn comes."""

    ctx: Context
    tool: str
    request: DigitRequest
    result: asyncio.Future[str]
    entry: DigitEntry | None = None
    # The entry before it was another tool's, whose keys may still be coming.
    follows_another: bool = False


class Digits:
    def __init__(
        self,
        clock: Callable[[], float],
        emit: Callable[[events.Event], None],
        wake: Callable[[], None],
        *,
        expected: bool,
    ) -> None:
        """`expected` means that some tool of the agent is known to collect digits."""
        # False where the audio comes from no telephone.
        self.may_hear_tones = True
        self._is_expected = expected
        self._tones: ToneRemover | None = None
        # Called as the keypad is taken, and as it is given back.
        self.on_owner_change: Callable[[], None] = lambda: None
        # Why digits cannot be collected in this conversation, if so.
        self.unavailable: str | None = None
        self.ended_at = -math.inf
        self._clock, self._emit, self._wake = clock, emit, wake
        self._line: deque[Collection] = deque()
        self._ahead = KeysAhead()
        # When the last key came that was part of an entry, or ran on from one.
        self._last_key_at = -math.inf
        self._last_asker: Context | None = None
        self._may_follow_with_end = False
        self._agent_has_spoken_since_entry = False

    @property
    def current(self) -> Collection | None:
        return self._line[0] if self._line else None

    @property
    def is_open(self) -> bool:
        return bool(self._line)

    @property
    def _runs_on(self) -> bool:
        """Whether a key that came now would still be meant for the last entry."""
        return self._clock() < max(self._last_key_at, self.ended_at) + RUN_SECONDS

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Transcript(speaker="agent", final=True, interrupted=False):
                self._agent_has_spoken_since_entry = True

    def audible(self, pcm: bytes, rate: int = INPUT_RATE) -> bytes:
        """What the model and any recording get of the caller's audio."""
        if self._is_expected and self.may_hear_tones:
            if self._tones is None or self._tones.rate != rate:
                self._tones = ToneRemover(rate)
            pcm = self._tones.filter(pcm)
        # People say their digits aloud as they key them.
        is_muted = self._line or (
            self._last_key_at >= 0 and self._clock() < self._last_key_at + _TONE_SECONDS
        )
        return bytes(len(pcm)) if is_muted else pcm

    async def collect(self, ctx: Context, tool: str, request: DigitRequest) -> str:
        if self.unavailable:
            raise ConfigError(self.unavailable)
        if len(self._line) >= _MOST_WAITING:
            raise ToolError("The keypad is busy.", retryable=True)
        result: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        collection = Collection(ctx, tool, request, result)
        self._line.append(collection)
        self._go_on()
        try:
            return await collection.result
        finally:
            self._cancel([collection])

    def press(self, key: str, *, is_for_proposal: bool) -> bool:
        """Returns whether the key is digit entry's, and so must not answer a proposal."""
        now, runs_on = self._clock(), self._runs_on
        # Many people end every entry with #, whatever its length.
        is_habit = runs_on and self._may_follow_with_end and key == "#"
        self._may_follow_with_end = False
        if is_habit:
            self._last_key_at = now
        elif (current := self.current) and current.entry:
            current.follows_another &= runs_on
            self._key(current, current.entry, START_OVER if current.follows_another else key)
            self._go_on()
        else:
            self._ahead.press(key, now=now)
            if not runs_on:
                if is_for_proposal:
                    self._ahead.spend()
                return False
            self._last_key_at = now
        return True

    def typed(self, text: str) -> str:
        """What is left of typed text for the model. People type a PIN where they type the rest."""
        current = self.current
        if not _ONLY_KEYS.fullmatch(text):
            return masked(text) if current else text
        if not current and (self._agent_has_spoken_since_entry or not self._runs_on):
            return text
        self.start_over()
        for key in re.findall(r"[\d*#]", text):
            self.press(key if key in "*#" else str(int(key)), is_for_proposal=False)
        if current and current is self.current and current.entry and current.entry.digits:
            current.entry.ending = "too_short" if current.request.length else "entered"
            self._go_on()
        return ""

    def start_over(self) -> None:
        """What comes next is the open entry from its beginning, whatever stray key came before."""
        if (current := self.current) and current.entry:
            current.follows_another = False
            if current.entry.digits:
                current.entry.digits = ""
                self._report_count(current, 0)

    def tick(self, now: float) -> float:
        """End an entry whose time is up, and return when to look again."""
        if (current := self.current) and current.entry:
            current.entry.tick(now)
            self._go_on()
        current = self.current
        return current.entry.deadline if current and current.entry else math.inf

    def release(self, ctx: Context) -> None:
        """The tool is over. A digit too many for it must not begin another tool's entry."""
        self._cancel([each for each in self._line if each.ctx is ctx])
        ctx._keyed, ctx._keyed_before = [], []
        if ctx is self._last_asker:
            self._last_asker = None
            self._ahead.spend()

    def close(self) -> None:
        self._cancel(list(self._line))

    def _cancel(self, collections: list[Collection]) -> None:
        for collection in collections:
            if collection.entry:
                collection.entry.ending = collection.entry.ending or "cancelled"
            elif collection in self._line:
                self._line.remove(collection)
                collection.result.cancel()
        self._go_on()

    def _go_on(self) -> None:
        while current := self.current:
            entry = current.entry or self._open(current)
            if entry.ending is None:
                return
            self._finish(current, entry, entry.ending)

    def _open(self, collection: Collection) -> DigitEntry:
        now, request = self._clock(), collection.request
        entry = collection.entry = DigitEntry(request, now=now)
        collection.follows_another = self._last_asker not in (None, collection.ctx)
        self._last_asker, self._is_expected = collection.ctx, True
        self.on_owner_change()
        self._emit(
            events.DigitsRequested(
                at=now,
                call_id=collection.ctx.call_id,
                tool=collection.tool,
                prompt=request.prompt,
                length=request.length,
                end=request.end,
            )
        )
        self._take_keys_ahead(collection, entry, now)
        self._wake()
        return entry

    def _take_keys_ahead(self, collection: Collection, entry: DigitEntry, now: float) -> None:
        if collection.follows_another:
            self._ahead.spend()
        while entry.ending is None and (key := self._ahead.take(now=now)):
            if entry.digits or key != "#":
                self._key(collection, entry, key)
        if entry.ending is None and now >= self._ahead.last_at + RUN_SECONDS:
            # The caller had stopped short, and needs the prompt.
            entry.last_key_at = -math.inf
            self.start_over()

    def _key(self, collection: Collection, entry: DigitEntry, key: str) -> None:
        now = self._last_key_at = self._clock()
        before = len(entry.digits)
        entry.press(key, now=now)
        if (count := len(entry.digits)) != before:
            self._report_count(collection, count)

    def _report_count(self, collection: Collection, count: int) -> None:
        call_id = collection.ctx.call_id
        self._emit(events.DigitsChanged(at=self._clock(), call_id=call_id, count=count))

    def _finish(self, collection: Collection, entry: DigitEntry, ending: Ending) -> None:
        now = self.ended_at = self._clock()
        self._line.popleft()
        self._agent_has_spoken_since_entry = False
        self._ahead.follow_entry(last_key_at=entry.last_key_at)
        self._may_follow_with_end = len(entry.digits) == entry.request.length
        digits, entry.digits = entry.digits, ""
        if ending == "cancelled":
            collection.result.cancel()
        elif collection.result.done():
            pass  # Its task was cancelled in this same instant.
        elif ending == "entered":
            collection.result.set_result(digits)
        else:
            collection.result.set_exception(ToolError(_WHY_NOT[ending], retryable=True))
        self.on_owner_change()
        self._emit(
            events.DigitsFinished(
                at=now, call_id=collection.ctx.call_id, tool=collection.tool, reason=ending
            )
        )
        self._wake()
