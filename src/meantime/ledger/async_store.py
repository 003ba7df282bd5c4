"""The database and the store, awaitable. Cancelling a transaction does not stop it."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from meantime.core.errors import ConfigError
from meantime.core.threads import DAEMON_THREADS
from meantime.core.writes.ledger import Applied, Change, Entry, LedgerDown, Precedents, Transition
from meantime.core.writes.operation import Operation
from meantime.ledger import deadline
from meantime.ledger.database import PATIENCE_SECONDS, Database
from meantime.ledger.store import Store

P = ParamSpec("P")
T = TypeVar("T")
log = logging.getLogger("meantime")

_MOST_WAITING = 2_000
# Past the database's own timeouts, which a frozen server cannot enforce.
DEADLINE_SECONDS = PATIENCE_SECONDS + 2.0


class ThreadedDatabase:
    """`while_down` says, for the log, what follows from an outage."""

    def __init__(self, url: str | None, *, while_down: str) -> None:
        self.database = Database(url)
        self._while_down = while_down
        self._threads = asyncio.Semaphore(self.database.connections)
        self._waiting = 0
        self._down = False

    async def open(self, *, create: bool = True) -> None:
        """Raises ConfigError. A ledger that is merely down is tried again at each use."""
        with suppress(LedgerDown):
            await self._on_thread(lambda: self.database.open(create=create))

    async def close(self) -> None:
        # Closing SQLite's connection under a transaction that is still running would crash.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                for _ in range(self.database.connections):
                    await self._threads.acquire()
                await asyncio.get_running_loop().run_in_executor(
                    DAEMON_THREADS, self.database.close
                )

    async def run(self, work: Callable[[], T]) -> T:
        """Past the deadline this raises LedgerDown, and the work can no longer commit."""
        limit = deadline.Deadline()

        def opened_first() -> T:
            try:
                # A migration goes on past the deadline.
                self.database.open()
            except ConfigError as error:
                raise LedgerDown(str(error)) from None
            deadline.CURRENT.set(limit)
            return work()

        return await self._on_thread(opened_first, limit)

    async def _on_thread(self, work: Callable[[], T], limit: deadline.Deadline | None = None) -> T:
        loop = asyncio.get_running_loop()
        until = loop.time() + DEADLINE_SECONDS
        try:
            await self._take_thread()
            thread = loop.run_in_executor(DAEMON_THREADS, contextvars.Context().run, work)
            thread.add_done_callback(self._give_back_thread)
            await asyncio.wait([thread], timeout=until - loop.time())
            if not thread.done():
                late = f"The ledger at {self.database} gave no answer in {DEADLINE_SECONDS:g} s."
                raise LedgerDown(late, uncertain=limit is not None and limit.expire())
            result = thread.result()
        except LedgerDown as error:
            if not self._down:
                log.error("%s. %s until it is back.", str(error).rstrip("."), self._while_down)
            self._down = True
            raise
        self._down = False
        return result

    async def call(
        self, work: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.run(lambda: work(self.database, *args, **kwargs))

    async def _take_thread(self) -> None:
        behind = LedgerDown(f"The ledger at {self.database} is not keeping up.")
        if self._waiting >= _MOST_WAITING:
            raise behind
        self._waiting += 1
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._threads.acquire()
        except TimeoutError:
            raise behind from None
        finally:
            self._waiting -= 1

    def _give_back_thread(self, thread: asyncio.Future[Any]) -> None:
        self._threads.release()
        thread.exception()  # Its waiter may have been cancelled, and asyncio would print it.


class AsyncStore(ThreadedDatabase):
    def __init__(self, url: str | None) -> None:
        super().__init__(url, while_down="Writes are refused")
        self._store = Store(self.database)

    async def request(
        self,
        draft: Operation,
        fingerprints: Collection[str],
        decide: Callable[[Precedents, float], Change],
        is_same: Callable[[Operation], bool],
    ) -> Operation:
        return await self.run(lambda: self._store.request(draft, fingerprints, decide, is_same))

    async def apply(self, operation_id: str, transition: Transition) -> Applied:
        return await self.run(lambda: self._store.apply(operation_id, transition))

    async def claim(self, operation_id: str, transition: Transition) -> Applied:
        return await self.run(lambda: self._store.apply(operation_id, transition, in_order=True))

    async def get(self, operation_ids: Collection[str]) -> list[Operation]:
        return await self.run(lambda: self._store.get(operation_ids))

    async def due(
        self, tools: Collection[str], *, undelivered: bool, skip: Collection[str], limit: int
    ) -> list[Operation]:
        return await self.run(
            lambda: self._store.due(tools, undelivered=undelivered, skip=skip, limit=limit)
        )

    async def outstanding(self, subject: str) -> list[Operation]:
        return await self.run(lambda: self._store.outstanding(subject))

    async def unfinished(self) -> list[Operation]:
        return await self.run(self._store.unfinished)

    async def renew(self, running: Mapping[str, int], held: Collection[str], lease: float) -> None:
        await self.run(lambda: self._store.renew(running, held, lease))

    async def record(self, entry: Entry) -> None:
        await self.run(lambda: self._store.record(entry))
