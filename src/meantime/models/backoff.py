"""How long to wait before dialling again, and when to stop."""

import random

from meantime.core.errors import ModelError

MOST_FAILURES = 8
MOST_FIRST_DIALS = 3
_LONGEST_PAUSE = 5.0
# A connection that lasted this long wipes the slate. One on which the model spoke needs less.
HEALTHY_SECONDS = 30.0
_HEALTHY_SPEAKING_SECONDS = 5.0


class Backoff:
    def __init__(self) -> None:
        self._failures = 0

    def connection_ended(self, seconds: float, *, spoke: bool) -> bool:
        """Returns whether it was healthy."""
        is_healthy = seconds >= (_HEALTHY_SPEAKING_SECONDS if spoke else HEALTHY_SECONDS)
        if is_healthy:
            self._failures = 0
        return is_healthy

    def pause_after(self, error: ModelError, *, first_dial: bool) -> float:
        """Raises the final error once there have been too many."""
        self._failures += 1
        if first_dial and self._failures >= MOST_FIRST_DIALS:
            raise error
        if self._failures > MOST_FAILURES:
            raise ModelError(f"Gave up after {MOST_FAILURES} attempts to reconnect. {error}")
        return min(0.125 * 2.0 ** (self._failures - 1), _LONGEST_PAUSE) * random.uniform(0.5, 1.0)
