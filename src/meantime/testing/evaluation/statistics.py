"""Pass rates, and how far they can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# For intervals of 95%.
_Z = 1.959964


class Rate(NamedTuple):
    passed: float
    calls: float

    @property
    def share(self) -> float:
        return self.passed / self.calls

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest with few calls and at 0% and 100%."""
        share, spread = self.share, _Z**2 / self.calls
        middle = (share + spread / 2) / (1 + spread)
        half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        return max(0.0, middle - half), min(1.0, middle + half)


def pass_k(tasks: Sequence[Rate], k: int) -> float | None:
    """The chance that k calls for one task all pass, averaged over tasks. None if none has k.

    A task with fewer must pass all that it has. Leaving it out could raise the figure with k.
    """
    if all(task.calls < k for task in tasks):
        return None
    drawn = [(task, min(k, round(task.calls))) for task in tasks if task.calls]
    return sum(_ways(task.passed, n) / _ways(task.calls, n) for task, n in drawn) / len(drawn)


def difference(now: Rate, before: Rate) -> tuple[float, float, float]:
    """The change in the pass rate, and Newcombe's interval around it."""
    change = now.share - before.share
    (now_low, now_high), (before_low, before_high) = now.interval, before.interval
    down = math.hypot(now.share - now_low, before_high - before.share)
    up = math.hypot(now_high - now.share, before.share - before_low)
    return change, change - down, change + up


def _ways(count: float, k: int) -> int:
    return math.comb(round(count), k)
