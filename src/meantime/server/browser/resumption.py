"""Lets a browser caller who was cut off go on, whichever node they reach."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.writes import transitions
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.operation import Operation, Reason
from meantime.engine.writes import write_outcomes
from meantime.ledger import between_nodes
from meantime.runtime.conversation import Conversation
from meantime.server.browser.messages import Start
from meantime.server.call_log import open_question
from meantime.server.refusals import Refusal
from meantime.server.service import Service

_LEDGER_SECONDS = 5.0
_SAVING_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class OpenedCall:
    conversation: Conversation
    resumable: bool
    resumed: bool = False
    # Where the writes stand that the client was waiting for.
    news: tuple[events.WriteChanged, ...] = ()


@asynccontextmanager
async def call(
    service: Service, caller: Caller, key: Hashable | None, start: Start
) -> AsyncIterator[OpenedCall]:
    """All that is looked up is the verified caller's own, whatever ids `start` names."""
    resumable = caller.id is not None and service.records.is_resumable
    if not (resumable and start.resume):
        async with service.call(caller, key) as conversation:
            yield OpenedCall(conversation, resumable)
        return
    turns = await service.records.history(start.resume, caller)
    writes = await _writes_left(service, caller, start.resume, start.pending)
    # The ledger has just answered, and may not have the first time.
    turns = turns or await service.records.history(start.resume, caller)
    said, was_in = open_question.settings_of(turns or ())
    history, unanswered = open_question.restored(said)
    await _end_if_here(service, caller, start.resume)
    async with service.call(
        caller, key, history=history, stage=was_in.get("stage"), language=was_in.get("language")
    ) as conversation:
        owed = [op for op in writes if op.is_owed or op.id in start.pending]
        if question := service.records.question(conversation.id):
            question.take_over(unanswered, (op.id for op in owed if op.status == "pending"))
        conversation._coordinator.handover.take_over(owed, unanswered)
        # The client is about to forget the old id, and this node could be the next to die.
        await save(service)
        yield OpenedCall(conversation, resumable, bool(history), tuple(map(_as_event, owed)))


async def save(service: Service) -> None:
    with suppress(LedgerDown, TimeoutError):
        async with asyncio.timeout(_SAVING_SECONDS):
            await service.records.flush()


async def _writes_left(
    service: Service, caller: Caller, conversation_id: str, pending: list[str]
) -> list[Operation]:
    """A new conversation finds owed outcomes by itself, but not while a dead one holds them."""
    executor = service.agent._engine._executor
    subject = subject_of(caller, "")
    abandon = partial(transitions.abandon, reason=Reason.HUNG_UP, conversation_id=conversation_id)
    try:
        async with asyncio.timeout(_LEDGER_SECONDS):
            find = between_nodes.writes_left
            writes = await service.records.reader.call(find, subject, pending)
            for index, op in enumerate(writes):
                if executor and op.awaits_confirmation:
                    # Its consent went with the line, and a late tap on the old one must not land.
                    writes[index], _ = await executor.apply(op.id, abandon)
    except (LedgerDown, TimeoutError):
        raise Refusal("unavailable", "The call cannot go on just now. Try again shortly.") from None
    return [op for op in writes if not op.awaits_confirmation]


async def _end_if_here(service: Service, caller: Caller, conversation_id: str) -> None:
    """A server is slow to notice that a network has gone, and the call counts against a limit."""
    for old in list(service.agent._live):
        key, was = old.coordinator.id, old.coordinator.caller
        if key == conversation_id and subject_of(was, key) == subject_of(caller, ""):
            service.records.cut_off(key)
            await old.close("closed")


def _as_event(op: Operation) -> events.WriteChanged:
    outcome = write_outcomes.of(op)
    return events.WriteChanged(
        at=0.0, operation_id=op.id, tool=op.tool, outcome=outcome, attempts=op.attempt
    )
