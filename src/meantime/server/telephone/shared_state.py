"""What one node tells the others about a telephone call. No call waits long for the ledger."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from meantime.core.writes.ledger import LedgerDown
from meantime.ledger.between_nodes import read_note, write_note
from meantime.ledger.database import Database
from meantime.server.call_log.writer import CallLogWriter

T = TypeVar("T")

_PATIENCE_SECONDS = 1.0


class SharedState:
    def __init__(self, records: CallLogWriter) -> None:
        self._records = records

    async def is_first(self, key: str) -> bool:
        """True for one node only, or for any while the ledger is down."""
        return await self.ask(lambda db: write_note(db, key, "", replace=False)) is not False

    async def write(self, key: str, text: str) -> None:
        await self.ask(lambda db: write_note(db, key, text, replace=True))

    async def read(self, key: str) -> str | None:
        return await self.ask(lambda db: read_note(db, key))

    async def ask(
        self, work: Callable[[Database], T], *, patience: float = _PATIENCE_SECONDS
    ) -> T | None:
        """None also if the ledger gives no answer in time."""
        try:
            async with asyncio.timeout(patience):
                return await self._records.reader.call(work)
        except (LedgerDown, TimeoutError):
            return None
