"""How many calls a process takes, and how fast each may send."""

import asyncio
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from meantime.core import checks
from meantime.runtime.lag import LagMonitor
from meantime.server.refusals import Refusal

MAX_UNAUTHENTICATED = 1000
_UNAUTHENTICATED_PER_ADDRESS = 20
# Calls begin no faster than the load that they add can be seen. A few are taken on trust.
_SECONDS_BETWEEN_CALLS = 0.04
# A call's load comes seconds after it, so the pace eases as the loop fills, down to this share.
_SLOWEST_PACE = 0.25
_FEW_CALLS = 10
_WAIT_SECONDS = 5.0
_MAX_WAITING = 200
BUSY = "All lines are busy. Try again shortly."


class Admission:
    def __init__(self, max_calls: int, max_calls_per_caller: int) -> None:
        self._max_calls = checks.count("max_calls", max_calls, least=1)
        self._max_each = checks.count("max_calls_per_caller", max_calls_per_caller, least=1)
        self.draining = False
        self.calls = 0
        self._by_caller: Counter[Hashable] = Counter()
        self._by_address: Counter[str | None] = Counter()
        self._unauthenticated = self._delaying_drain = self._waiting = 0
        self._turn = asyncio.Lock()
        self._next_turn = -math.inf
        self._empty = asyncio.Event()

    def check(self, caller: Hashable | None = None) -> None:
        """Raises the refusal that a call would get now. None is a caller we cannot tell apart."""
        if self.draining:
            raise Refusal("draining", "The server is restarting. Call again in a moment.")
        if self.calls >= self._max_calls:
            raise Refusal("busy", BUSY)
        if caller is not None and self._by_caller[caller] >= self._max_each:
            raise Refusal("too_many_calls", "You have too many calls open. End one first.")

    async def wait_turn(self, caller: Hashable | None, lag: LagMonitor | None) -> None:
        """Lets a crowd in one by one while the loop has room, and refuses whoever is left."""
        self.check(caller)
        if self._waiting >= _MAX_WAITING:
            raise Refusal("busy", BUSY)
        clock = asyncio.get_running_loop().time
        self._waiting += 1
        try:
            async with asyncio.timeout(_WAIT_SECONDS), self._turn:
                while True:
                    # So that a call which would be refused uses up nobody's turn.
                    self.check(caller)
                    room = 1.0 if self.calls < _FEW_CALLS or lag is None else lag.room
                    if room and clock() >= self._next_turn:
                        break
                    await asyncio.sleep(_SECONDS_BETWEEN_CALLS)
                # Only a server with few calls can afford to start several at once.
                saved_up = clock() - max(1, _FEW_CALLS - self.calls) * _SECONDS_BETWEEN_CALLS
                pause = _SECONDS_BETWEEN_CALLS / max(room, _SLOWEST_PACE)
                self._next_turn = max(self._next_turn, saved_up) + pause
        except TimeoutError:
            raise Refusal("busy", BUSY) from None
        finally:
            self._waiting -= 1

    @contextmanager
    def unauthenticated(self, address: str | None) -> Iterator[None]:
        """A socket that has yet to say who it is takes no call's place."""
        # One address may be a proxy, so it can have half the room. The rest is kept for others.
        many = self._by_address[address] >= _UNAUTHENTICATED_PER_ADDRESS
        if self._unauthenticated >= (MAX_UNAUTHENTICATED // 2 if many else MAX_UNAUTHENTICATED):
            raise Refusal("busy", BUSY)
        self._unauthenticated += 1
        self._by_address[address] += 1
        try:
            yield
        finally:
            self._unauthenticated -= 1
            self._by_address -= Counter([address])

    @contextmanager
    def place(self, caller: Hashable | None) -> Iterator[None]:
        self.check(caller)
        self.calls += 1
        self._by_caller[caller] += 1
        try:
            with self.delaying_drain():
                yield
        finally:
            self.calls -= 1
            self._by_caller -= Counter([caller])

    @contextmanager
    def delaying_drain(self) -> Iterator[None]:
        """Anything that a drain should wait for."""
        self._delaying_drain += 1
        try:
            yield
        finally:
            self._delaying_drain -= 1
            if not self._delaying_drain:
                self._empty.set()

    async def emptied(self) -> None:
        while self._delaying_drain:
            self._empty.clear()
            await self._empty.wait()


class RateLimit:
    """A token bucket: `rate` a second, of which `burst` may be saved up."""

    __slots__ = ("_burst", "_left", "_rate", "_spent_at", "_what")

    def __init__(self, what: str, *, rate: float, burst: float) -> None:
        self._what, self._rate, self._burst = what, rate, burst
        self._left, self._spent_at = burst, 0.0

    def spend(self, amount: float, now: float) -> None:
        self._left = min(self._burst, self._left + (now - self._spent_at) * self._rate) - amount
        self._spent_at = now
        if self._left < 0:
            raise Refusal("too_fast", f"{self._what} arrived too fast.")
