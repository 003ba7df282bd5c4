"""Counting locks that are taken several at once.

A tool needs a place in its conversation and a place among its own runs. Taking one and then
waiting for the other would let a popular tool hold up its siblings, or other conversations.
"""

import asyncio
import math
from collections.abc import Sequence


class Busy(Exception):
    """No place came free in time."""


class Gate:
    def __init__(self, capacity: int | None) -> None:
        self._capacity = capacity or math.inf
        self._used = 0
        self._stuck = 0
        self._waiters: dict[asyncio.Future[bool], Sequence[Gate]] = {}

    @property
    def stuck(self) -> int:
        return self._stuck

    def leave(self, *, stuck: bool = False) -> None:
        self._used -= 1
        self._stuck -= stuck
        for waiter, gates in list(self._waiters.items()):
            if self._used >= self._capacity:
                break
            if not waiter.done() and _take(gates):
                waiter.set_result(True)

    def stick(self) -> None:
        """Note that one holder has overrun and cannot be stopped."""
        self._stuck += 1
        if self._stuck >= self._capacity:
            for waiter in self._waiters:
                if not waiter.done():
                    waiter.set_result(False)


async def enter(gates: Sequence[Gate], *, patience: float) -> bool:
    """Take a place at every gate, and say whether that took waiting. Raises Busy."""
    if _take(gates):
        return False
    if any(gate._stuck >= gate._capacity for gate in gates):
        raise Busy
    waiter = asyncio.get_running_loop().create_future()
    for gate in gates:
        gate._waiters[waiter] = gates
    try:
        await asyncio.wait([waiter], timeout=patience)
    except asyncio.CancelledError:
        # The places may have been handed over in the same instant.
        if waiter.done() and waiter.result():
            for gate in gates:
                gate.leave()
        raise
    finally:
        for gate in gates:
            del gate._waiters[waiter]
    if not (waiter.done() and waiter.result()):
        raise Busy
    return True


def _take(gates: Sequence[Gate]) -> bool:
    if any(gate._used >= gate._capacity for gate in gates):
        return False
    for gate in gates:
        gate._used += 1
    return True
