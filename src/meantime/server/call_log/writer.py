"""Writes the records of this process's conversations in batches, away from their audio."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import islice

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.core.protocols.observers import Watched
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import LedgerDown
from meantime.language.phrases import BUILT_IN
from meantime.ledger import call_log, write_figures
from meantime.ledger.async_store import ThreadedDatabase
from meantime.ledger.figures import DAY
from meantime.runtime.agent import Agent
from meantime.server.call_log.builder import CallLogBuilder
from meantime.server.call_log.open_question import OpenQuestion

log = logging.getLogger("meantime")

FLUSH_SECONDS = 1.0
_SWEEP_SECONDS = 30.0
_LAST_FLUSH_SECONDS = 5.0
_LOOKUP_SECONDS = 3.0
# Conversations that have ended and wait for the database. Past it the oldest are dropped.
_MOST_WAITING = 1_000
_BATCH = 50
_MOST_DAYS = 36_500


class CallLogWriter:
    def __init__(self, agent: Agent, *, transcript_days: int, resume: bool) -> None:
        self.transcript_days = checks.count("transcript_days", transcript_days, least=0)
        if transcript_days > _MOST_DAYS:
            raise ConfigError(f"transcript_days may be at most {_MOST_DAYS:,}.")
        self.is_resumable = checks.flag("resume", resume)
        self._agent = agent
        self._unsaved: dict[str, CallLogBuilder] = {}
        self._writer: ThreadedDatabase | None = None
        self._reader: ThreadedDatabase | None = None
        self._flushing = asyncio.Lock()

    @property
    def is_running(self) -> bool:
        return self._writer is not None

    @property
    def reader(self) -> ThreadedDatabase:
        """Has connections of its own, so that a search holds up neither records nor writes."""
        if self._reader is None:
            raise LedgerDown("The server has not started.")
        return self._reader

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        engine = self._agent._engine
        async with AsyncExitStack() as stack:
            writer = ThreadedDatabase(engine._ledger_url, while_down="Records wait in memory")
            reader = ThreadedDatabase(engine._ledger_url, while_down="Records cannot be read")
            stack.push_async_callback(writer.close)
            stack.push_async_callback(reader.close)
            if writer.database.is_in_memory:
                # Each connection would have a database of its own.
                ledger = engine._executor and engine._executor.ledger
                writer = reader = ledger if isinstance(ledger, ThreadedDatabase) else writer
            await writer.open()
            await stack.enter_async_context(self._recording(writer, reader))
            yield

    @asynccontextmanager
    async def _recording(
        self, writer: ThreadedDatabase, reader: ThreadedDatabase
    ) -> AsyncIterator[None]:
        engine = self._agent._engine
        self._writer, self._reader = writer, reader
        task = asyncio.create_task(self._keep_writing(writer), name="meantime records")
        engine._observers.append(self._begin)
        try:
            yield
        finally:
            engine._observers.remove(self._begin)
            with suppress(LedgerDown, TimeoutError):
                async with asyncio.timeout(_LAST_FLUSH_SECONDS):
                    await self.flush()
            task.cancel()
            await asyncio.wait([task])
            if self._unsaved:
                log.error("The records of %d conversations are incomplete.", len(self._unsaved))
            self._unsaved.clear()
            self._writer = self._reader = None

    async def history(self, conversation_id: str, caller: Caller) -> list[tuple[str, str]] | None:
        """The turns of this caller's conversation, if it is live or was cut off minutes ago.

        They are in the form that `open_question.restored` reads. None also where nothing had
        been said, or the database does not answer.
        """
        if caller.id is None or not self.is_resumable:
            return None
        subject = subject_of(caller, conversation_id)
        if record := self._unsaved.get(conversation_id):
            return record.turns(subject) or None
        with suppress(LedgerDown, TimeoutError):
            async with asyncio.timeout(_LOOKUP_SECONDS):
                return await self.reader.call(call_log.earlier_turns, conversation_id, subject)
        return None

    def continue_from(self, conversation_id: str, history: Iterable[tuple[str, str]]) -> None:
        if record := self._unsaved.get(conversation_id):
            record.continue_from(history)

    def question(self, conversation_id: str) -> OpenQuestion | None:
        record = self._unsaved.get(conversation_id)
        return record.question if record else None

    def by_telephone(self, conversation_id: str) -> OpenQuestion:
        record = self._unsaved[conversation_id]
        record.use_telephone()
        return record.question

    def cut_off(self, conversation_id: str) -> None:
        """The line is gone. Unless the conversation had ended, its turns are kept a while."""
        if (record := self._unsaved.get(conversation_id)) and not record.reason:
            record.was_cut_off = True

    async def flush(self) -> None:
        """Raises LedgerDown, and then the next flush carries the same."""
        async with self._flushing:
            waiting = iter(list(self._unsaved.values()))
            while self._writer and (batch := list(islice(waiting, _BATCH))):
                await self._save(self._writer, batch)
            if self._writer:
                await self._writer.call(write_figures.count_ended)

    def _begin(self, watched: Watched) -> CallLogBuilder:
        tools = self._agent._engine._toolbox
        languages = {*BUILT_IN, *tools.languages}
        self._unsaved[watched.id] = record = CallLogBuilder(
            watched,
            waiting_lines={line for each in languages for line in tools.waiting_lines(each)},
            words_seconds=self.transcript_days * DAY,
            resumable=self.is_resumable,
            now=asyncio.get_running_loop().time(),
        )
        return record

    async def _save(self, writer: ThreadedDatabase, batch: list[CallLogBuilder]) -> None:
        now = asyncio.get_running_loop().time()
        due = [(record, update) for record in batch if (update := record.update(now))]
        if not due:
            return
        try:
            await writer.call(call_log.save, [update for _, update in due])
        except BaseException:
            for record, _ in due:
                record.not_saved()
            raise
        for record, update in due:
            record.saved(update)
            if update.reason:
                self._unsaved.pop(record.id, None)

    async def _keep_writing(self, writer: ThreadedDatabase) -> None:
        clock, sweep_at = asyncio.get_running_loop().time, 0.0
        while True:
            try:
                await self.flush()
                if clock() >= sweep_at and not await writer.call(call_log.sweep):
                    sweep_at = clock() + _SWEEP_SECONDS
            except LedgerDown:
                pass
            except Exception:
                log.exception("Records could not be written.")
            self._drop_overflow()
            await asyncio.sleep(FLUSH_SECONDS)

    def _drop_overflow(self) -> None:
        ended = [record.id for record in self._unsaved.values() if record.reason]
        if overflow := ended[:-_MOST_WAITING]:
            log.error("Dropped the records of %d conversations, unwritten.", len(overflow))
        for conversation_id in overflow:
            del self._unsaved[conversation_id]
