"""A timeout that can stand still."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Countdown:
    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self.has_paused = False
        self._clock, self._deadline = clock, clock() + seconds
        self._pauses = 0
        self._paused_at = 0.0

    def left(self) -> float:
        """Negative once it has run out."""
        return self._deadline - (self._paused_at if self._pauses else self._clock())

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._pauses:
            self._paused_at = self._clock()
        self._pauses, self.has_paused = self._pauses + 1, True
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._deadline += self._clock() - self._paused_at
