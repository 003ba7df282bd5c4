"""Tells the ledger which calls this node holds, and how each ended."""

import asyncio
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.protocols.observers import Watched
from meantime.core.writes.ledger import LedgerDown
from meantime.ledger.async_store import ThreadedDatabase
from meantime.ledger.webhooks import calls

log = logging.getLogger("meantime")

_RENEW_SECONDS = 10.0
_RETRY_SECONDS = 1.0
_MOST_UNSAVED = 10_000


@dataclass(eq=False, slots=True)
class _Call:
    owner: "OpenCalls"
    id: str
    caller: Caller
    began: float
    watched: Watched | None
    transferred_to: str | None = None
    ending: dict[str, Any] | None = None

    def observe(self, event: events.Event) -> None:
        if self.watched is None or isinstance(event, events.Audio):
            return
        if self.watched.caller is not self.caller:
            self.caller = self.watched.caller
            self.owner.changed(self)
        if isinstance(event, events.Transferred):
            self.transferred_to = event.to
        elif isinstance(event, events.Ended):
            stats, self.watched = self.watched.stats(), None
            self.ending = {
                "reason": event.reason,
                "seconds": round(event.at, 3),
                "transferred_to": self.transferred_to,
                "stats": {
                    "tool_calls": stats.calls,
                    "business_results": stats.business_results,
                    "claims_caught": stats.claims_caught,
                    "reconnects": stats.reconnects,
                    "dead_air_seconds": round(stats.dead_air.total, 3),
                    "estimated_dollars": stats.estimated_dollars,
                },
            }
            self.owner.changed(self)


class OpenCalls:
    def __init__(self, ledger: ThreadedDatabase) -> None:
        self._ledger = ledger
        self._clock = asyncio.get_running_loop().time
        self._open: set[_Call] = set()
        # In the order of their changes.
        self._unsaved: dict[_Call, None] = {}
        self._stirred = asyncio.Event()
        self._is_stopping = False

    def watch(self, watched: Watched) -> _Call:
        call = _Call(self, watched.id, watched.caller, self._clock(), watched)
        self._open.add(call)
        self.changed(call)
        return call

    def changed(self, call: _Call) -> None:
        if call.ending:
            self._open.discard(call)
        if len(self._unsaved) < _MOST_UNSAVED or call in self._unsaved:
            self._unsaved[call] = None
            self._stirred.set()
        elif call.ending:
            log.error("The ledger is too far behind to record the end of call %s.", call.id)

    def stop(self) -> None:
        self._is_stopping = True
        self._stirred.set()

    async def run(self) -> None:
        """Until `stop`, and then until every end is saved."""
        renewed_at, working_since = -math.inf, self._clock()
        while self._unsaved or not self._is_stopping:
            self._stirred.clear()
            now = self._clock()
            is_due = now >= renewed_at + _RENEW_SECONDS
            self._unsaved |= dict.fromkeys(self._open if is_due else ())
            try:
                await self._save()
                # After an outage, the other nodes first need time to vouch for their calls.
                if is_due and now >= working_since + 3 * _RENEW_SECONDS:
                    await self._ledger.call(calls.close_lost)
            except Exception as error:
                if not isinstance(error, LedgerDown):
                    log.exception("The open calls could not be recorded.")
                await asyncio.sleep(_RETRY_SECONDS)
                working_since = self._clock()
                continue
            renewed_at = now if is_due else renewed_at
            if self._is_stopping:
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout_at(renewed_at + _RENEW_SECONDS + 0.001):
                    await self._stirred.wait()

    async def _save(self) -> None:
        while batch := list(self._unsaved)[: calls.AT_ONCE]:
            now = self._clock()
            saved = [calls.Call(c.id, c.caller, now - c.began, c.ending) for c in batch]
            await self._ledger.call(calls.save, saved)
            for call, was in zip(batch, saved, strict=True):
                if call.caller is was.caller and call.ending is was.ending:
                    del self._unsaved[call]
