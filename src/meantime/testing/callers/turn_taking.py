"""Gives a simulated caller its turns on a call, and does what it decides."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from meantime.core import events
from meantime.engine.background.recovery import POLL_SECONDS
from meantime.testing.callers import progress
from meantime.testing.callers.goal import Goal
from meantime.testing.callers.moves import HangUp, Move, Press, Say, SimulatedCaller, Tap, Wait
from meantime.testing.simulation.sandbox import ScratchLedger
from meantime.testing.simulation.simulated_call import BEAT, SimulatedCall
from meantime.testing.simulation.step_runner import decide, recovered
from meantime.testing.simulation.trace import Meaning, Trace

# A model that calls tools this many times in a row would go on for as long as it is paid.
MOST_PASSES = 10
_SILENCE_SECONDS = 5.0
_MEANINGS: dict[str | None, Meaning] = {"yes": "yes", "no": "dissent", None: "words"}


class TurnTaking:
    """`patience` is how long the caller waits for a turn. `on_say` sees words before the model."""

    def __init__(
        self,
        goal: Goal,
        call: SimulatedCall,
        trace: Trace,
        ledger: ScratchLedger,
        *,
        patience: float,
        on_say: Callable[[Say], None] = lambda _: None,
    ) -> None:
        self.moves: list[tuple[float, Move]] = []
        self._goal, self._call, self._trace, self._ledger = goal, call, trace, ledger
        self._patience, self._on_say = patience, on_say
        self._moved_at = trace.clock()
        self._decisions = 0

    async def run(self, caller: SimulatedCaller) -> str | None:
        """Until the caller is ready to hang up. Returns what else ended it, if anything did."""
        may_interrupt = self._goal.interrupts_after is not None
        while True:
            try:
                async with asyncio.timeout(self._patience):
                    unfinished = await self._turn(may_interrupt=may_interrupt)
            except TimeoutError:
                return f"The caller's turn did not come in {self._patience:g} seconds."
            if self._is_looping():
                return f"The model called tools {MOST_PASSES} times in one turn."
            if len(self.moves) >= self._goal.max_turns and not unfinished:
                self._trace.note("caller", f"gives up after {len(self.moves)} turns")
                return None
            move = await caller.reply([*self._trace.events, *filter(None, [unfinished])])
            if isinstance(move, HangUp):
                return None
            may_interrupt = self._goal.interrupts_after is not None and not unfinished
            if not (unfinished and isinstance(move, Wait)):
                await self._make(move)

    async def _turn(self, *, may_interrupt: bool) -> events.Transcript | None:
        """Returns the agent's words so far, if the caller's chance comes in the middle of them."""
        call = self._call
        await asyncio.sleep(BEAT)
        while may_interrupt:
            await call.quiet(unless=lambda: call.unfinished or self._cannot_rest())
            if not call.unfinished:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(self._goal.interrupts_after):
                    await call.until(lambda: not call.unfinished)
            if call.unfinished:
                return call.unfinished
        while True:
            await call.quiet(unless=self._cannot_rest)
            if self._cannot_rest():
                return None
            # The caller hears how a write ended before they go on, or hang up.
            if not (await self._staff_decide() or await recovered(self._ledger)):
                return None

    def _cannot_rest(self) -> bool:
        return self._call.awaits_digits or self._is_looping()

    def _is_looping(self) -> bool:
        passes = {e.at for e in self._trace.of(events.ToolCalled) if e.at > self._moved_at}
        return len({math.floor(at / BEAT) for at in passes}) >= MOST_PASSES

    async def _make(self, move: Move) -> None:
        call = self._call
        self._moved_at = self._trace.clock()
        self.moves.append((self._moved_at, move))
        match move:
            case Say(words, means):
                self._on_say(move)
                await call.say(words, _MEANINGS[means])
            case Press(keys) if progress.open_digits(self._trace.events):
                await call.key_in(keys)
            case Press(keys):
                await call.press(keys)
            case Tap(accept):
                call.tap(accept=accept)
            case Wait():
                await asyncio.sleep(_SILENCE_SECONDS)

    async def _staff_decide(self) -> bool:
        name, approves = f"operator-{self._decisions + 1}", self._goal.staff == "approve"
        if not (self._goal.staff and decide(self._ledger, self._trace, name, approves=approves)):
            return False
        self._decisions += 1
        await asyncio.sleep(POLL_SECONDS + BEAT)
        return True
