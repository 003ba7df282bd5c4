"""Watches how late the event loop runs. Every call's audio is as late as that."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from statistics import fmean, median

log = logging.getLogger("meantime")

_INTERVAL = 0.25
_TOO_LATE = 0.05
_LATE_SAMPLES = 8
# A loop this busy or this late still keeps its calls' audio, but has no room for more.
_FULL_SHARE = 0.85
_FULL_LAG = 0.025
# The load rises and falls as calls take turns, so one sample shows little.
_RECENT_SAMPLES = 3
_STALL = 0.5
_SECONDS_BETWEEN_WARNINGS = 10.0


class LagMonitor:
    """`blockers` names the tools that have held the loop since it was last called."""

    def __init__(self, blockers: Callable[[], set[str]]) -> None:
        self._loop = asyncio.get_running_loop()
        self._blockers = blockers
        self._late_samples = 0
        self._lags = deque([0.0], maxlen=_RECENT_SAMPLES)
        self._shares = deque([0.0], maxlen=_RECENT_SAMPLES)
        self._cpu = time.thread_time()
        self._next_warning = self._loop.time()
        self._timer = self._loop.call_later(_INTERVAL, self._sample)

    @property
    def is_overloaded(self) -> bool:
        return self._late_samples >= _LATE_SAMPLES

    @property
    def room(self) -> float:
        """From 1 for an idle loop to 0 for a full one."""
        if median(self._lags) > _FULL_LAG:
            return 0.0
        return max(0.0, 1 - fmean(self._shares) / _FULL_SHARE)

    def close(self) -> None:
        self._timer.cancel()

    def _sample(self) -> None:
        now = self._loop.time()
        lag = now - self._timer.when()
        self._late_samples = self._late_samples + 1 if lag > _TOO_LATE else 0
        cpu, self._cpu = self._cpu, time.thread_time()
        self._shares.append((self._cpu - cpu) / (_INTERVAL + lag))
        self._lags.append(lag)
        blockers = self._blockers()
        if lag > _STALL and blockers and now >= self._next_warning:
            self._next_warning = now + _SECONDS_BETWEEN_WARNINGS
            log.warning(
                "The event loop stalled for %.1f s while %s held it. A tool that blocks should "
                "be a plain def.",
                lag,
                ", ".join(sorted(blockers)),
            )
        self._timer = self._loop.call_later(_INTERVAL, self._sample)
