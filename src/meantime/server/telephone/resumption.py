"""Opens a leg's conversation where the leg before it stopped, and saves it for the next."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from pydantic_core import to_jsonable_python

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.writes import transitions
from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.operation import Operation, Reason
from meantime.dialogue import notices
from meantime.dialogue.history import History
from meantime.engine.writes import write_outcomes
from meantime.ledger.telephone import calls
from meantime.runtime.conversation import Conversation
from meantime.server.call_log.open_question import OpenQuestion
from meantime.server.service import Service
from meantime.server.telephone import openings
from meantime.server.telephone.carrier import Incoming
from meantime.server.telephone.legs import BROKE, Leg
from meantime.server.telephone.saved_calls import (
    KEPT_SECONDS,
    PATIENCE_SECONDS,
    SavedCall,
    SavedCalls,
    carried,
)

log = logging.getLogger("meantime")

_BETWEEN_SAVES_SECONDS = 1.0
# This is also how soon a node learns that its call has gone to another.
_HEARTBEAT_SECONDS = 10.0
_MOST_STANDINGS = 20


class CallSaver:
    """Follows one leg's conversation, and keeps the ledger's copy of the call up to date."""

    def __init__(self, service: Service, saved_calls: SavedCalls, call: Incoming, leg: Leg) -> None:
        self._service, self._saved_calls, self._call, self._leg = service, saved_calls, call, leg
        self._before = SavedCall(claims={"call_sid": call.id, "from": call.from_, "to": call.to})
        self._history = History()
        self._conversation: Conversation | None = None
        self.question = OpenQuestion(())
        self._changed = asyncio.Event()
        self._audited: set[tuple[str, str | None, str | None]] = set()
        self.is_superseded = False

    @asynccontextmanager
    async def conversation(self, key: Hashable | None) -> AsyncIterator[Conversation]:
        service, leg = self._service, self._leg
        found = await self._saved_calls.read(self._call.id) if leg.number else None
        if found:
            _, saved = found
            # Anyone can forge these, so they are not added to a caller whom a tool has verified.
            hints = {} if saved.caller_id else self._before.claims
            self._before = replace(saved, claims=hints | saved.claims)
        before = self._before
        writes = await self._writes_left()
        opening = openings.notice(leg, before if found else None)
        self._history.continue_from(before.turns)
        history = [*before.turns, *_standing(writes)]
        # Calls back all come from our own number, and a broken leg may still hold its place.
        key = None if before.rung or leg.why == BROKE else key
        async with service.call(
            before.caller,
            key,
            history=history,
            greet=not opening,
            language=before.language,
            stage=before.stage,
        ) as conversation:
            self._conversation, coordinator = conversation, conversation._coordinator
            self.question = service.records.by_telephone(conversation.id)
            coordinator.add_observer(self)
            if before.conversations:
                told = [op for op in writes if not op.is_owed]
                coordinator.handover.go_on_from(before.conversations[0], before.state, told)
            unanswered = before.unanswered if leg.why == BROKE else None
            self.question.take_over(unanswered, (op.id for op in writes if op.status == "pending"))
            if opening and not unanswered:
                coordinator.tell(opening)
            coordinator.handover.take_over([op for op in writes if op.is_owed], unanswered)
            yield conversation

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Audio() | events.Transcript(final=False):
                return
        self._history.observe(event)
        self._changed.set()

    def rung_in(self, conversation_id: str) -> Caller | None:
        is_ours = self._conversation and self._conversation.id == conversation_id
        return self._before.rung_caller if is_ours else None

    def supersede(self) -> None:
        self.is_superseded = True
        self._changed.set()

    async def keep_saving(self) -> None:
        """Returns once another leg has the call."""
        clock = asyncio.get_running_loop().time
        saved, saved_at = None, -math.inf
        while not self.is_superseded:
            self._changed.clear()
            call = self._as_it_stands()
            pause = _pause_before(call, saved)
            if clock() >= saved_at + pause:
                saved_at = clock()
                saved = call if await self._save(call, KEPT_SECONDS) else None
                continue
            # The caller may yet hear an answer out, which no event marks.
            wait = _BETWEEN_SAVES_SECONDS if call.unanswered else saved_at + pause - clock()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._changed.wait()

    async def save_last(self, seconds: float, summary: str | None = None) -> None:
        if self._conversation:
            await self._save(replace(self._as_it_stands(), summary=summary), seconds)

    async def _save(self, call: SavedCall, seconds: float) -> bool:
        is_ours = await self._saved_calls.save(self._call.id, self._leg.number, call, seconds)
        if is_ours is False:
            self.supersede()
        elif is_ours:
            await self._link(call)
        return bool(is_ours)

    async def _link(self, call: SavedCall) -> None:
        """Ties a call's conversations together, and to whoever's erasure must take them."""
        before, this = self._before, call.conversations[-1]
        if rung := call.rung_caller:
            await self._audit_once("rung", rung, [this])
        if before.conversations:
            last = before.conversations[-1]
            await self._audit_once("went_on", before.caller, [last, this], earlier=last, later=this)
            if call.caller_id and before.caller_id is None:
                await self._audit_once("identified", call.caller, before.conversations)

    async def _audit_once(
        self, event: str, caller: Caller, conversations: list[str], **details: str
    ) -> None:
        if (entry := (event, caller.id, caller.tenant)) not in self._audited:
            with suppress(LedgerDown):
                ledger = self._service.records.reader
                await ledger.call(calls.record, event, caller, conversations, **details)
                self._audited.add(entry)

    def _as_it_stands(self) -> SavedCall:
        assert self._conversation
        caller, now = self._conversation.caller, self._conversation._coordinator
        keeps_words = self._service.records.is_resumable
        return replace(
            self._before,
            caller_id=caller.id,
            tenant=caller.tenant,
            roles=sorted(caller.roles),
            claims=carried(to_jsonable_python(caller.claims, fallback=str, inf_nan_mode="null")),
            conversations=[*self._before.conversations, self._conversation.id],
            turns=list(self._history.turns(without_last_words=None)) if keeps_words else [],
            unanswered=self.question.words if keeps_words else None,
            state=carried(now.status.state),
            stage=now.status.stage,
            language=now.language,
            summary=None,
        )

    async def _writes_left(self) -> list[Operation]:
        """Without them the call still goes on, since the ledger keeps a write from repeating."""
        executor, earlier = self._service.agent._engine._executor, self._before.conversations
        if not (executor and earlier):
            return []
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                ledger = self._service.records.reader
                writes = await ledger.call(calls.writes_left, earlier, self._before.caller)
                for index, op in enumerate(writes):
                    if op.awaits_confirmation and op.conversation_id in earlier:
                        # Its read-back went with the stream, and must be heard again.
                        abandon = partial(
                            transitions.abandon,
                            reason=Reason.HUNG_UP,
                            conversation_id=op.conversation_id,
                        )
                        writes[index], _ = await executor.apply(op.id, abandon)
        except (LedgerDown, TimeoutError):
            log.warning("Call %s goes on without its earlier writes.", self._call.id)
            return []
        return [op for op in writes if not op.awaits_confirmation]


def _pause_before(call: SavedCall, saved: SavedCall | None) -> float:
    if saved and (call.caller, call.stage) != (saved.caller, saved.stage):
        return 0.0
    return _HEARTBEAT_SECONDS if call == saved else _BETWEEN_SAVES_SECONDS


def _standing(writes: Sequence[Operation]) -> list[tuple[str, str]]:
    requests = [write_outcomes.standing(op) for op in writes[-_MOST_STANDINGS:]]
    return [("user", notices.standing(requests))] if requests else []
