"""Renews this process's leases, and so learns whether other processes could renew theirs."""

import asyncio
import math

from meantime.core.writes import transitions
from meantime.core.writes.ledger import LedgerDown
from meantime.engine.background.executor import Executor

_RETRY_SECONDS = 0.5


class Leases:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._clock = asyncio.get_running_loop().time
        # The latest renewal, and the first of the unbroken run that it belongs to.
        self._renewed_at = self._unbroken_since = self._clock()

    def could_be_renewed(self) -> bool:
        """Whether the ledger has taken renewals for a whole lease, up to this moment.

        Only then does a lapsed lease show that its holder is gone.
        """
        long_enough = self._clock() - self._unbroken_since >= transitions.LEASE_SECONDS
        return long_enough and not self._is_interrupted()

    def note_outage(self) -> None:
        self._renewed_at = -math.inf

    async def renew_for_ever(self) -> None:
        executor, pause = self._executor, transitions.LEASE_SECONDS / 3
        while True:
            await asyncio.sleep(pause)
            try:
                # Even with nothing to renew, this shows that the ledger takes writes.
                running, held = dict(executor.running), set(executor.watchers)
                await executor.ledger.renew(running, held, transitions.LEASE_SECONDS)
            except LedgerDown:
                self.note_outage()
                pause = _RETRY_SECONDS
                continue
            if self._is_interrupted():
                self._unbroken_since = self._clock()
            self._renewed_at, pause = self._clock(), transitions.LEASE_SECONDS / 3

    def _is_interrupted(self) -> bool:
        return self._clock() - self._renewed_at > transitions.LEASE_SECONDS / 2
