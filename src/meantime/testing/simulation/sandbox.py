"""An agent like the user's, without its ledger, model, recordings, webhooks or telemetry."""

import asyncio
import functools
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, nullcontext
from itertools import cycle
from typing import Any, TypeVar, cast

import sqlalchemy as sa

from meantime.core.protocols.observers import Monitor
from meantime.core.protocols.tts import TTS
from meantime.core.writes.operation import Operation
from meantime.emulator.voice import hummed
from meantime.ledger import schema
from meantime.ledger.admin import Admin
from meantime.ledger.async_store import AsyncStore
from meantime.ledger.database import Database
from meantime.ledger.store import Store
from meantime.runtime.agent import Agent
from meantime.runtime.hooks.settings import Hooks
from meantime.tools.policy import Callback
from meantime.tools.toolbox import Toolbox

T = TypeVar("T")

# Fixed, because times that were rounded differently could change the order of events.
_EPOCH = 1_800_000_000.0
_TRANSACTION_SECONDS = 0.001
_KEYS = f"SELECT id FROM {schema.operations.name} ORDER BY rowid"


class _Scratch(Database):
    """In memory, on the event loop's clock."""

    def __init__(self) -> None:
        super().__init__("sqlite://")
        self.clock: Callable[[], float] = lambda: 0.0
        self.open()
        self._blank = sqlite3.connect(":memory:", check_same_thread=False)
        self.raw().backup(self._blank)

    def now(self, connection: sa.Connection) -> float:
        return _EPOCH + self.clock()

    def wipe(self) -> None:
        self._blank.backup(self.raw())

    def raw(self) -> Any:
        with self.reading() as connection:
            return connection.connection.driver_connection


# One serves every run: its migration and its compiled queries would cost more than the run.
_scratch = functools.cache(_Scratch)


class ScratchLedger(AsyncStore):
    """The real store, emptied for one run. It needs no thread, whose timing would vary."""

    database: _Scratch

    def __init__(self) -> None:
        database, clock = _scratch(), asyncio.get_running_loop().time
        began = clock()
        database.clock = lambda: clock() - began
        database.wipe()
        self._store = Store(database)
        self.admin = Admin(database)
        self.database, self._connection = database, database.raw()
        self._rows: list[Operation] = []
        self._read_at = self._connection.total_changes

    # The engine polls with these, and their queries would be a sixth of a storm's work.
    async def get(self, operation_ids: Collection[str]) -> list[Operation]:
        return await self.run(lambda: [op for op in self.operations() if op.id in operation_ids])

    async def due(self, tools: Collection[str], *, undelivered: bool, **options: Any) -> Any:
        times = [op.due_at for op in self.operations()]
        times += [op.hand_at for op in self.operations() if undelivered]
        if any(at is not None and at <= _EPOCH + self.database.clock() for at in times):
            return await super().due(tools, undelivered=undelivered, **options)
        return await self.run(list)

    async def outstanding(self, subject: str) -> list[Operation]:
        return await (super().outstanding(subject) if self.operations() else self.run(list))

    def operations(self) -> list[Operation]:
        """Oldest first. They are read again only after a change."""
        if self._read_at != self._connection.total_changes:
            self._read_at = self._connection.total_changes
            keys = [key for (key,) in self._connection.execute(_KEYS)]
            found = {op.id: op for op in self._store.get(keys)}
            self._rows = [found[key] for key in keys]
        return list(self._rows)

    def operation(self, key: str) -> Operation | None:
        return next((op for op in self.operations() if op.id == key), None)

    async def run(self, work: Callable[[], T]) -> T:
        result = work()
        await asyncio.sleep(_TRANSACTION_SECONDS)
        return result


@asynccontextmanager
async def sandboxed(
    agent: Agent,
    *,
    tools: Toolbox,
    ledger: ScratchLedger,
    base_url: str,
    deps: Any,
    on_undelivered: Callback | None,
    language: str | None,
    tts: TTS = hummed,
    hooks: Hooks | None = None,
    spare_urls: Sequence[str] = (),
) -> AsyncIterator[Agent]:
    """A new, running agent that behaves as `agent` does, which may itself be running.

    It has the first of the agent's models, and the next in turn for each of `spare_urls`.
    """
    places = zip(cycle(agent._models), [base_url, *spare_urls], strict=False)
    twin = Agent(
        agent._instructions,
        tools=cast(Any, tools),
        stages=agent._engine._stages.values(),
        model=[model._redirected(url) for model, url in places],
        ledger="sqlite://",
        limits=agent._engine._limits,
        greeting=agent._greeting,
        lifespan=nullcontext(deps),
        on_undelivered=on_undelivered,
        consent_words=agent._consent_words,
        waiting=agent._waiting,
        clips=agent._clips_folder,
        interpreter=agent._engine._interpreter,
        language=language or agent._language,
        tts=agent._tts and tts,
    )
    twin._engine._hooks = hooks or twin._engine._hooks
    await twin._start(ledger, Monitor())
    try:
        yield twin
    finally:
        await twin.__aexit__()
