"""Keeps the connection from lapsing: moves when the service asks, and sends silence when idle."""

import math

from meantime.runtime.reconnection import Link

# The service has been seen to close earlier than its goAway promised.
_GO_AWAY_MARGIN = 5.0
# A service that is being drained may ask every new connection to go away.
_SHORTEST_LIFE = 2.0


class Upkeep:
    def __init__(self, link: Link, *, trailing_silence: bool) -> None:
        self._link = link
        self._trailing = trailing_silence
        self._move_by = math.inf
        self._stay_until = 0.0

    @property
    def silence_due(self) -> float:
        return self._link.send_queue.silence_due(trailing=self._trailing)

    def go_away(self, seconds: float, *, now: float) -> None:
        left = seconds - min(_GO_AWAY_MARGIN, seconds / 2)
        self._move_by = min(self._move_by, now + left)

    def reconnected(self, *, now: float) -> None:
        self._move_by, self._stay_until = math.inf, now + _SHORTEST_LIFE

    def advance(self, now: float, *, good_moment: bool) -> float:
        """Move if it is time, and return when to look again."""
        link = self._link
        if not link.is_up:
            return math.inf
        move_at = self._move_by
        if move_at < math.inf:
            move_at = max(now if good_moment else move_at, self._stay_until)
        if now >= move_at:
            link.move("The service asked for a new connection.")
            return math.inf
        return move_at

    def send_silence(self, now: float) -> float:
        """Send any that is due, and return when to look again."""
        link = self._link
        if not link.is_up:
            return math.inf
        if now >= self.silence_due:
            link.send_queue.add_silence(now=now)
            link.wake()
        return self.silence_due
