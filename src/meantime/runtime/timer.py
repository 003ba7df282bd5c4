"""A conversation's clock, and a timer on it."""

import asyncio
import math
from collections.abc import Callable


def earliest(*deadlines: float | None) -> float:
    return min([deadline for deadline in deadlines if deadline is not None], default=math.inf)


class Timer:
    def __init__(self, ring: Callable[[], None], *, began: float | None = None) -> None:
        self._loop = asyncio.get_running_loop()
        self.began = self._loop.time() if began is None else began
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None
        self._due = math.inf

    def clock(self) -> float:
        return self._loop.time() - self.began

    def set(self, *deadlines: float | None) -> None:
        self.by(earliest(*deadlines))

    def by(self, due: float) -> None:
        # A timer that is too early does no harm, so one is replaced only by an earlier one.
        if due >= self._due:
            return
        if self._timer:
            self._timer.cancel()
        self._due = due
        self._timer = self._loop.call_later(max(due - self.clock(), 0.001), self._on_timer)

    def stop(self) -> None:
        self._due = -math.inf
        if self._timer:
            self._timer.cancel()

    def _on_timer(self) -> None:
        self._timer, self._due = None, math.inf
        self._ring()
