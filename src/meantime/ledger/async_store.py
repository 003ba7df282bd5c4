"""The store, awaitable."""

from collections.abc import Callable, Collection, Mapping

from meantime.core.writes.ledger import Applied, Change, Entry, Precedents, Transition
from meantime.core.writes.operation import Operation
from meantime.ledger.async_database import ThreadedDatabase
from meantime.ledger.store import Store


class AsyncStore(ThreadedDatabase):
    def __init__(self, url: str | None) -> None:
        super().__init__(url, while_down="Writes are refused")
        self._store = Store(self.database)

    async def request(
        self,
        draft: Operation,
        fingerprints: Collection[str],
        decide: Callable[[Precedents, float], Change],
    ) -> Operation:
        return await self.run(lambda: self._store.request(draft, fingerprints, decide))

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

    async def outstanding(self, subject: str, tools: Collection[str]) -> list[Operation]:
        return await self.run(lambda: self._store.outstanding(subject, tools))

    async def renew(self, running: Mapping[str, int], held: Collection[str], lease: float) -> None:
        await self.run(lambda: self._store.renew(running, held, lease))

    async def record(self, entry: Entry) -> None:
        await self.run(lambda: self._store.record(entry))
