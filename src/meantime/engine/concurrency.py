"""Counting locks that are taken several at once.

A tool needs a place in its conversation and a place among its own runs. Taking one and then
waiting for the other would let a popular tool hold up its siblings, or other conversations.
"""

import asyncio
import math
from collections.abc import Sequence


class Busy(Exception):
    """No place came free in time."""


class Slots:
    def __init__(self, capacity: int | None) -> None:
        self._capacity = capacity or math.inf
        self._used = 0
        self._stuck = 0
        self._waiters: dict[asyncio.Future[bool], Sequence[Slots]] = {}

    @property
    def stuck(self) -> int:
        return self._stuck

    def leave(self, *, stuck: bool = False) -> None:
        self._used -= 1
        self._stuck -= stuck
        for waiter, pools in list(self._waiters.items()):
            if self._used >= self._capacity:
                break
            if not waiter.done() and _take(pools):
                waiter.set_result(True)

    def mark_stuck(self) -> None:
        """Note that one holder has overrun and cannot be stopped."""
        self._stuck += 1
        if self._stuck >= self._capacity:
            for waiter in self._waiters:
                if not waiter.done():
                    waiter.set_result(False)


async def enter(pools: Sequence[Slots], *, patience: float) -> bool:
    """Take a place in every pool, and say whether that took waiting. Raises Busy."""
    if _take(pools):
        return False
    if any(slots._stuck >= slots._capacity for slots in pools):
        raise Busy
    waiter = asyncio.get_running_loop().create_future()
    for slots in pools:
        slots._waiters[waiter] = pools
    try:
        await asyncio.wait([waiter], timeout=patience)
    except asyncio.CancelledError:
        # The places may have been handed over in the same instant.
        if waiter.done() and waiter.result():
            for slots in pools:
                slots.leave()
        raise
    finally:
        for slots in pools:
            del slots._waiters[waiter]
    if not (waiter.done() and waiter.result()):
        raise Busy
    return True


def _take(pools: Sequence[Slots]) -> bool:
    if any(slots._used >= slots._capacity for slots in pools):
        return False
    for slots in pools:
        slots._used += 1
    return True
