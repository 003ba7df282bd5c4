"""Ends a connection that is idle or has lasted too long."""

import math

from meantime.emulator.live.frames import Frames
from meantime.emulator.live.wire import POLICY, Refusal
from meantime.emulator.quirks import Quirks


class Lifetime:
    """These are limits of the service, not delays of the model, so `speed` does not scale them."""

    def __init__(self, frames: Frames, quirks: Quirks, now: float) -> None:
        self._frames = frames
        self._idle_seconds = quirks.idle_close_seconds or math.inf
        self._idle_at = now + self._idle_seconds
        self._ends_at = now + (quirks.connection_seconds or math.inf)
        self._warns_at = self._ends_at - quirks.go_away_seconds

    @property
    def deadline(self) -> float | None:
        due = min(self._idle_at, self._warns_at, self._ends_at)
        return None if due == math.inf else due

    def heard_client(self, now: float) -> None:
        self._idle_at = now + self._idle_seconds

    def go_away(self, seconds: float, now: float) -> None:
        self._ends_at = now + seconds
        self._warns_at = now

    def advance(self, now: float) -> None:
        if now >= self._warns_at:
            self._warns_at = math.inf
            self._frames.go_away(max(0.0, self._ends_at - now))
        if now >= self._ends_at:
            raise Refusal("The client did not close the connection after a GoAway.", POLICY)
        if now >= self._idle_at:
            raise Refusal("The connection was closed because of client inactivity.", POLICY)
