"""Takes one conversation's calls to write tools through the checks and into the ledger."""

import asyncio
import logging
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from meantime.core.caller import Caller
from meantime.core.calls import TaskState
from meantime.core.errors import ToolError
from meantime.core.outcome import Outcome
from meantime.core.writes import transitions
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Change, Entry, LedgerDown, Precedents
from meantime.core.writes.operation import Operation, Reason, State
from meantime.dialogue import notices
from meantime.dialogue.consent.answers import AnswerRules
from meantime.dialogue.notices import Notice
from meantime.engine import outcomes
from meantime.engine.background.executor import Executor
from meantime.engine.scope import Scope, is_allowed
from meantime.engine.task_table import Task
from meantime.engine.writes import matching, preparing, proposals, repeats, write_outcomes
from meantime.engine.writes.confirmations import Confirmations
from meantime.engine.writes.delivery import Outbox, Write
from meantime.engine.writes.question import Proposal
from meantime.engine.writes.unheard_outcomes import UnheardOutcomes
from meantime.language.translations import base_of
from meantime.tools.consent import CHANNELS
from meantime.tools.decorator import Tool
from meantime.tools.results.output import plain
from meantime.tools.results.trim import fit

log = logging.getLogger("meantime")

PENDING_AFTER_SECONDS = 8.0
_MOST_UNSETTLED = 64


@dataclass(eq=False, slots=True)
class _Request:
    task: Task
    tool: Tool
    args: SimpleNamespace
    caller: Caller
    # From here on the write may exist, so the call can no longer be told that it was not run.
    reached_ledger: bool = False
    has_consent: bool = False
    start_again: bool = True
    # It has yet to be taken through the checks.
    is_early: bool = True


class Writes:
    def __init__(self, scope: Scope, executor: Executor, rules: AnswerRules) -> None:
        self.outbox = Outbox(scope, executor, lambda write: self.confirmations.on_change(write))
        self.confirmations = Confirmations(scope, executor, self.outbox, rules)
        self._scope, self._task_table, self._executor = scope, scope.task_table, executor
        self._unheard = UnheardOutcomes(scope, executor, self.outbox)
        self._requests: list[_Request] = []
        self._admitting = 0
        self._closed = False
        # The last batch of calls from before the stage changed.
        self._left_batch = -1

    @property
    def expects_news(self) -> bool:
        return bool(self._admitting) or self.outbox.expects_news or self.confirmations.expects_news

    @property
    def deadline(self) -> float | None:
        times = [
            r.task.started_at + PENDING_AFTER_SECONDS for r in self._requests if r.task.is_open
        ]
        others = [self.confirmations.deadline, self._unheard.deadline]
        return min(filter(None, [*times, *others]), default=None)

    def begin(self) -> None:
        """Take on the caller's unheard outcomes, which only `close` lets go of."""
        self._unheard.begin()

    def submit(self, task: Task, tool: Tool, args: SimpleNamespace) -> Outcome | None:
        """Take the call on, or return why not."""
        limits = self._scope.limits
        self._requests = [request for request in self._requests if request.task.is_open]
        crowded = max(len(self._requests), self._admitting)
        is_full = crowded >= limits.max_parallel_tools + limits.max_queued_tools
        if is_full or self._executor.is_behind:
            return outcomes.BUSY
        request = _Request(task, tool, args, self._scope.caller)
        self._requests.append(request)
        self._admitting += 1
        self._executor.chore(self._admit_in_turn(request), f"a call to {tool.name}")
        return None

    def detach(self, task: Task) -> None:
        """The server cancelled the call. A write that has started finishes all the same."""
        self.confirmations.stir()
        write = self.outbox.detach(task)
        if write and write.released_by is task:
            write.released_by = write.waiting[0] if write.waiting else task
            if not write.waiting and write.op.state is State.READY:
                self.outbox.apply_in_turn(write, transitions.withdraw)

    def caller_changed(self, before: Caller) -> None:
        if before.id is not None:
            self.confirmations.drop_all(Reason.REPLACED)
        # This ties what was asked anonymously to the caller, should they later be erased.
        self._record("identified", "", None, {})
        self._unheard.begin()

    def stage_changed(self) -> None:
        self._left_batch = self._task_table.last_batch
        self.confirmations.close()
        self._drop_what_was_left()

    def _drop_what_was_left(self) -> None:
        """A call that came before the change may bring the caller's yes, so it is judged first."""
        left, asked = self._left_batch, self.confirmations.current
        early = (
            r for r in self._requests if r.is_early and r.task.is_open and r.task.batch <= left
        )
        if not (asked and any(r.tool.name == asked.write.op.tool for r in early)):
            self.confirmations.drop_up_to(left)

    def tick(self, now: float) -> None:
        self._drop_what_was_left()
        self.confirmations.tick(now)
        self._unheard.tick(now)
        for request in self._requests:
            task = request.task
            if task.is_open and now >= task.started_at + PENDING_AFTER_SECONDS:
                if write := self.outbox.detach(task):
                    write.promised, write.released_by = True, None
                interim = (
                    write_outcomes.PENDING if write or request.reached_ledger else outcomes.BUSY
                )
                self._task_table.answer(task, interim, now=now)

    def take_notice(self) -> Notice | None:
        # A call that is being admitted may be a repeat, and would carry the same outcome.
        if self._admitting:
            return None
        if news := self.outbox.take_news():
            return news
        text = self.confirmations.take_notice()
        return Notice(text, repeatable=not notices.is_reminder(text)) if text else None

    def close(self) -> None:
        """Confirmed writes go on, and approvals wait."""
        self._closed = True
        self.confirmations.close()
        self._unheard.close()
        for write in self.outbox.writes.values():
            write.released_by = None
        self.confirmations.drop_all(Reason.HUNG_UP)
        self._executor.chore(self._release(), "the end of a conversation")

    def audit(
        self, event: str, task: Task, operation_id: str | None = None, **details: str
    ) -> None:
        arguments = fit(plain(task.arguments), proposals.MAX_ARGUMENT_BYTES)[0]
        self._record(event, task.call.name, operation_id, {"arguments": arguments, **details})

    def _record(
        self, event: str, tool: str, operation_id: str | None, details: dict[str, Any]
    ) -> None:
        """Best effort. A write's own steps are audited in their transactions, and not here."""
        if self._executor.is_behind:
            log.error("The ledger is too far behind: dropped the audit entry %s.", event)
            return
        caller, conversation_id = self._scope.caller, self._task_table.conversation_id
        entry = Entry(
            event=event,
            subject=subject_of(caller, conversation_id),
            caller=caller,
            conversation_id=conversation_id,
            tool=tool,
            operation_id=operation_id,
            details=details,
        )
        self._executor.chore(self._executor.ledger.record(entry), f"the audit entry {event}")

    async def _release(self) -> None:
        async with self.outbox.ledger_turn:
            self.confirmations.drop_all(Reason.HUNG_UP)
            self.outbox.release()

    async def _admit_in_turn(self, request: _Request) -> None:
        task, refusal = request.task, None
        try:
            while request.start_again and task.is_open:
                request.start_again = False
                # Giving up the turn lets the ledger hear first of a proposal that was dropped.
                await asyncio.sleep(0)
                async with self.outbox.ledger_turn:
                    refusal = await self._admit(request) if task.is_open else None
        except ToolError as error:
            refusal = outcomes.from_error(error, request.tool.name, task.arguments)
        except LedgerDown as error:
            # Even if it was recorded, a proposal goes nowhere without the caller's consent.
            is_proposal = request.tool.policy.confirm_by and not request.has_consent
            may_run = error.uncertain and not is_proposal
            refusal = write_outcomes.UNRECORDED if may_run else write_outcomes.LEDGER_DOWN
        except Exception:
            log.exception("The call to %s could not be checked.", request.tool.name)
            refusal = outcomes.FAILED
        finally:
            self._admitting -= 1
            request.is_early = False
        if refusal and task.outcome is write_outcomes.PENDING:
            named = replace(refusal, tool=request.tool.name, arguments=task.arguments)
            self.confirmations.mishaps.append(named)
        elif refusal:
            self._task_table.answer(task, refusal, now=self._scope.clock())
        self._scope.wake()

    async def _admit(self, request: _Request) -> Outcome | None:
        task, tool, args, runner = request.task, request.tool, request.args, self._scope.runner
        ctx = self._scope.context(task.call_id)
        ctx.caller = request.caller
        if not await is_allowed(runner, tool, ctx, args):
            return outcomes.DENIED
        language = self._scope.first_language
        complete = partial(proposals.draft, runner, tool, ctx, task.given, args, language)
        # A repeat is never prepared: its price may have moved, or its items be returned already.
        if tool.policy.prepare:
            draft = proposals.outline(tool, ctx, task.given, args)
        else:
            draft = await complete()
        stranger = subject_of(Caller(None), self._scope.first_conversation_id)
        fingerprints = proposals.fingerprints(tool, draft, args, stranger)
        is_same = partial(matching.is_same_request, tool, draft, args)
        subjects = draft.subject, stranger
        known = self.outbox.latest(
            lambda op: op.fingerprint in fingerprints or (op.subject in subjects and is_same(op))
        )
        asked = self.confirmations.current
        if known and asked and asked.write is known:
            await self._judge(request, asked, draft)
            return None
        if not task.is_open:
            return None
        if known and not known.op.is_settled and not known.op.awaits_confirmation:
            self.audit("repeated", task, known.op.id, status=known.op.status)
            self.outbox.attach(task, known)
            return None
        if self.outbox.unsettled >= _MOST_UNSETTLED:
            return outcomes.BUSY
        request.reached_ledger = True
        ledger, memory = self._executor.ledger, self.outbox.memory()

        def decide(found: Precedents, now: float) -> Change:
            change = repeats.decide(draft, tool.policy.repeat, memory, found, now)
            if change.operation.id == draft.id and tool.policy.prepare and draft.prepared is None:
                raise preparing.NeedsPreparing
            return change

        try:
            op = await ledger.request(draft, fingerprints, decide, is_same)
        except preparing.NeedsPreparing:
            draft = await complete()
            if task.state is TaskState.CANCELLED:
                return None
            on_the_line = subject_of(self._scope.caller, "")
            if request.caller.id is not None and draft.subject != on_the_line:
                return write_outcomes.CALLER_CHANGED
            op = await ledger.request(draft, fingerprints, decide, is_same)
        except LedgerDown:
            if not (known and known.op.state is State.SUCCEEDED):
                raise
            op = known.op
        await self._follow(request, op, is_new=op.id == draft.id)
        return None

    async def _judge(self, request: _Request, asked: Proposal, draft: Operation) -> None:
        """The model has called again for the open proposal."""
        task, write, consent = request.task, asked.write, asked.consent
        assert consent is not None
        standing = await self.confirmations.spoken_answer(task, asked, consent)
        if not task.is_open:
            return
        # The caller may have changed something that `identity` leaves out.
        reworded = proposals.differs(draft, write.op)
        if reworded and standing.verdict == "unclear" and not asked.answered:
            self.confirmations.drop(asked, Reason.REPLACED)
        self.confirmations.tick(self._scope.clock())
        if reworded and write.op.state is State.CANCELLED:
            request.start_again = True
        elif asked.answered or asked is not self.confirmations.current:
            self.outbox.attach(task, write)
        elif standing.verdict == "yes" and "speech" in asked.by:
            request.reached_ledger, write.released_by = True, task
            request.has_consent = True
            self.outbox.attach(task, write)
            evidence = consent.evidence("speech", standing, now=self._scope.clock())
            await self.confirmations.release(asked, evidence)
        else:
            self.confirmations.ask_again(task, asked, consent, standing)

    async def _follow(self, request: _Request, op: Operation, *, is_new: bool) -> None:
        task = request.task
        write = self.outbox.track(op, changed_in_turn=self._scope.turns.turn)
        cancelled = task.state is TaskState.CANCELLED
        task.operation_id = op.id
        if write.op.awaits_confirmation:
            self._propose(request, write)
            return
        if is_new:
            self.outbox.announce(write)
        if task.is_open:
            write.released_by = task if is_new else write.released_by
            self.outbox.attach(task, write)
        write.promised |= task.outcome is write_outcomes.PENDING
        if is_new and cancelled and not self._closed:
            op, _ = await self._executor.apply(op.id, transitions.withdraw)
        if is_new:
            self._executor.execute(op)

    def _propose(self, request: _Request, write: Write) -> None:
        task, tool = request.task, request.tool
        args = proposals.stored_arguments(tool, write.op)
        proposal = Proposal(
            write,
            proposals.read_back(tool, write.op, args or request.args),
            tool.policy.confirm_by or frozenset(CHANNELS),
            task.batch,
            proposals.verbatim_in(tool, write.op),
        )
        # The language may have changed meanwhile, or another call or release have worded it.
        is_stale = base_of(write.op.language) != base_of(self._scope.language)
        is_stale |= not preparing.fits(tool, write.op)
        if task.state is TaskState.CANCELLED:
            self.confirmations.drop(proposal, Reason.WITHDRAWN)
        elif task.batch <= self._left_batch or (is_stale and not task.is_open):
            write.promised = True
            self.confirmations.drop(proposal, Reason.REPLACED)
            self.outbox.attach(task, write)
        elif is_stale:
            self.confirmations.drop(proposal, Reason.REPLACED)
            request.start_again, task.operation_id = True, None
        else:
            self.confirmations.propose(task, proposal)
