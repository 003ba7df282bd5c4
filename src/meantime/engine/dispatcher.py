"""The way in for one conversation's tool calls. No method here waits."""

import logging
from dataclasses import replace
from typing import Any

from meantime.core import events
from meantime.core.calls import Answer, Blocking, Scheduling, ToolCall
from meantime.core.errors import InvalidArgument, ToolError
from meantime.core.outcome import Outcome
from meantime.core.writes.operation import Operation, State
from meantime.dialogue import notices
from meantime.dialogue.notices import Notice
from meantime.dialogue.output.waiting import Wait
from meantime.dialogue.turns.telling import OwedOutcome
from meantime.engine import outcomes
from meantime.engine.language_news import LanguageNews
from meantime.engine.reads.running import Reads
from meantime.engine.reads.sweep_guard import Round, SweepGuard
from meantime.engine.scope import Scope, role_denial
from meantime.engine.task_table import Task
from meantime.engine.writes import write_outcomes
from meantime.engine.writes.admission import PENDING_AFTER_SECONDS, Writes
from meantime.tools.decorator import CANCEL_LOOKUP, REPLACES_PREVIOUS, Tool
from meantime.tools.toolbox import Toolbox

log = logging.getLogger("meantime")

_MOST_STANDINGS = 20


class Dispatcher:
    def __init__(
        self, toolbox: Toolbox, scope: Scope, blocking: Blocking, writes: Writes | None
    ) -> None:
        self.writes = writes
        self.scope = scope
        self.task_table = scope.task_table
        self._toolbox = toolbox
        self.declare(blocking)
        self._guard = SweepGuard()
        self._reads = Reads(scope, self._guard)
        self._language = LanguageNews(scope, writes)
        scope.task_table.masked = self._masked
        if writes:
            scope.on_new_caller = writes.caller_changed
            scope.stages.on_change = writes.stage_changed
            scope.digits.on_owner_change = writes.confirmations.keypad_changed_hands
            scope.task_table.on_answer = self._audit_refusal

    def declare(self, blocking: Blocking) -> None:
        """Take calls from now on as a model that blocks in this way makes them."""
        self.declared = self._toolbox.declarations(blocking)
        self._always_blocks = blocking == "always"

    def receive(self, calls: list[ToolCall]) -> None:
        """Take one message's calls. Each will get one answer from `take_answers`."""
        round_ = self._guard.round_of_new_calls()
        now = self.scope.clock()
        for task in self.task_table.open(calls, self.declared, blocks=self._always_blocks, now=now):
            try:
                refusal = self._route(task, round_)
            except Exception:
                # The application's validators run here, and may raise anything.
                log.exception("The call to %s could not be checked.", task.call.name)
                refusal = outcomes.FAILED
            if refusal:
                if refusal.status not in ("call_limit", "busy"):
                    self._guard.record_refusal(round_)
                self.task_table.answer(task, refusal, now=now)

    def withdraw(self, call_ids: list[str]) -> None:
        """The server cancelled these calls. Finished and unknown ids are fine."""
        self._withdraw(self.task_table.cancelled_by_server(call_ids))
        self.scope.stages.calls_cancelled(call_ids)

    def _withdraw(self, tasks: list[Task]) -> None:
        for task in tasks:
            if self.task_table.withdraw(task, now=self.scope.clock()):
                self._reads.detach(task)
                if self.writes:
                    self.writes.detach(task)

    def take_notice(self) -> Notice | None:
        """The next thing that the model must be told and no open call can carry."""
        return self.scope.stages.with_notice(self._take_outcome_notice())

    def _take_outcome_notice(self) -> Notice | None:
        if late := self.task_table.take_late_answer():
            (answer,) = self._language.added_to([late])
            if self.writes:
                self.writes.outbox.sent([answer])
            return replace(self.notice_for(answer), call_id=None)
        return self.writes.take_notice() if self.writes else None

    def notice_for(self, answer: Answer) -> Notice:
        """What would say an answer again, once it has been sent."""
        owed = self.writes.outbox.owed(answer.operation_id) if self.writes else None
        return Notice(notices.result(answer), outcome=owed, call_id=answer.call.id)

    def heard(self, outcome: OwedOutcome) -> None:
        assert self.writes
        self.writes.outbox.heard(outcome)

    def tell_again(self, outcome: OwedOutcome, *, was_passed_over: bool) -> None:
        assert self.writes
        self.writes.outbox.tell_again(outcome, was_passed_over=was_passed_over)

    def owes(self, call_id: str | None) -> bool:
        """Whether this call, or the write that it asked for, has an outcome still to send."""
        is_writing = self.writes is not None and self.writes.outbox.is_about_to_tell(call_id)
        return is_writing or self.task_table.find(call_id or "") is not None

    @property
    def has_writes(self) -> bool:
        return self.writes is not None

    @property
    def has_news(self) -> bool:
        from_writes = self.writes is not None and self.writes.expects_news
        return self.task_table.has_work or from_writes or self.scope.stages.has_news

    @property
    def proposed(self) -> Operation | None:
        proposal = self.writes.confirmations.current if self.writes else None
        return proposal.write.op if proposal else None

    @property
    def is_all_done(self) -> bool:
        """No call is open, and every recent write has succeeded."""
        if self.writes:
            for write in self.writes.outbox.writes.values():
                if write.op.state is not State.SUCCEEDED:
                    return False
        return not self.task_table.has_open

    def open_tools(self) -> list[str]:
        return [task.call.name for task in self.task_table.open_tasks()]

    def recent_writes(self) -> list[Operation]:
        writes = self.writes.outbox.writes.values() if self.writes else ()
        # By when each last changed: an approval can make an old request the latest news.
        return [write.op for write in sorted(writes, key=lambda write: write.changed_at)]

    def undone_writes(self) -> list[Operation]:
        """Those that are open, or came to nothing too lately for the talk to have moved on."""
        writes = self.writes.outbox.writes.values() if self.writes else ()
        turn, done = self.scope.turns.turn, State.SUCCEEDED
        return [
            w.op
            for w in writes
            if w.op.state is not done and (turn - w.changed_in_turn <= 1 or not w.op.is_settled)
        ]

    def standing(self) -> list[dict[str, Any]]:
        """Where the recent writes and the open lookups stand, for the model."""
        writes = [write_outcomes.standing(op) for op in self.recent_writes()[-_MOST_STANDINGS:]]
        return writes + [
            {"tool": task.call.name, "arguments": task.arguments, "status": "pending"}
            for task in self.task_table.open_tasks()
            if not task.operation_id
        ]

    def waits(self) -> list[Wait]:
        """The work that the caller is waiting on."""
        now, digits = self.scope.clock(), self.scope.digits
        if digits.is_open:
            return []
        running = self.writes.outbox.running() if self.writes else []
        calls = [
            (task.call_id, task.call.name, task.started_at)
            for task in self.task_table.open_tasks()
            if task.scheduling is not Scheduling.SILENT and not task.operation_id
        ]
        unrecorded = {call_id for call_id, _, _ in calls}
        calls += [(write.op.call_id, write.op.tool, write.changed_at) for write in running]
        calls = [(call_id, name, max(since, digits.ended_at)) for call_id, name, since in calls]
        return [
            self._wait(tool, call_id, since, now, is_unrecorded=call_id in unrecorded)
            for call_id, name, since in calls
            if (tool := self._toolbox.get(name))
        ]

    def _wait(
        self, tool: Tool, call_id: str, since: float, now: float, *, is_unrecorded: bool
    ) -> Wait:
        # A write's own lines speak of doing it, which is untrue while it is prepared.
        own = None if tool.policy.prepare and is_unrecorded else tool.policy.waiting
        language = own.language_for(self.scope.language) if own else self.scope.language
        return Wait(
            call_id=call_id,
            tool=tool.name,
            since=since,
            lines=own.pick(language) if own else None,
            language=language,
            spoken=not tool.policy.blocking or now >= since + PENDING_AFTER_SECONDS,
            filled=tool.options.get("waiting") is not False,
        )

    def press(self, key: str) -> bool:
        """The keypad has one owner: digit entry, or else the open proposal."""
        if self.scope.digits.press(key, is_for_proposal=self.proposed is not None):
            return True
        return self.writes is not None and self.writes.confirmations.press(key)

    def observe(self, event: events.Event) -> None:
        self.scope.stages.observe(event)
        self.scope.digits.observe(event)
        speech = events.Transcript | events.SpeechStarted | events.SpeechEnded
        if self.writes and isinstance(event, speech):
            self.writes.confirmations.observe(event)
        elif isinstance(event, events.Reconnected):
            self.task_table.reconnected()

    def take_answers(self) -> list[Answer]:
        """Everything ready, scheduled for this instant. The taker must send it."""
        answers = self.task_table.take_answers()
        if answers and self.writes:
            self.writes.outbox.sent(answers)
        return self.scope.stages.with_answers(self._language.added_to(answers))

    def cancel(self, call_id: str) -> bool:
        task = self.task_table.find(call_id)
        return task is not None and self._reads.supersede(task)

    def someone_spoke(self) -> None:
        self._guard.someone_spoke()

    def close(self) -> None:
        if self.writes:
            self.writes.close()
        self.scope.digits.close()
        self._withdraw(self.task_table.open_tasks())
        self.scope.interpreting.close()
        self.scope.stages.close()

    def _masked(self, name: str, given: dict[str, Any]) -> dict[str, Any]:
        if name == CANCEL_LOOKUP:
            return given
        # A misspelt name may be meant for any tool.
        tools = [tool] if (tool := self._toolbox.get(name)) else self._toolbox
        for each in tools:
            given = each.signature.secrets.masked(given)
        return given

    def _audit_refusal(self, task: Task) -> None:
        """Denials, and whatever else stopped a write before the ledger had it."""
        tool, outcome = self._toolbox.get(task.call.name), task.outcome
        if not (self.writes and tool and outcome) or task.operation_id:
            return
        if outcome.status == "denied":
            self.writes.audit("denied", task)
        elif tool.policy.is_write and outcome.status != "pending":
            self.writes.audit("not_accepted", task, status=outcome.status)

    def _route(self, task: Task, round_: Round) -> Outcome | None:
        name, caller = task.call.name, self.scope.caller
        if name == CANCEL_LOOKUP and name in self.declared:
            self._cancel_lookup(task)
            return None
        tool = self._toolbox.get(name)
        task.is_write = tool is not None and tool.policy.is_write
        budget = self.scope.limits.max_tool_calls
        if budget is not None and self.task_table.calls_made > budget:
            return outcomes.OVER_BUDGET
        if tool is None:
            return outcomes.unknown_tool(name, self._offered())
        if not tool.is_in(self.scope.stage):
            self.scope.stages.tell_again()
            return outcomes.not_in_stage(name, self.scope.stage, self._offered())
        if denial := role_denial(tool, caller):
            return denial
        task.arguments.pop(REPLACES_PREVIOUS, None)
        replaces = task.given.pop(REPLACES_PREVIOUS, None) in (True, "true")
        try:
            if not isinstance(task.call.arguments, dict | None):
                raise InvalidArgument("The arguments must be an object.")
            args = tool.signature.validate(task.given)
        except ToolError as error:
            return outcomes.from_error(error, name, task.arguments)
        if tool.policy.is_write:
            assert self.writes is not None
            return self.writes.submit(task, tool, args)
        return self._reads.submit(task, tool, args, round_, replaces=replaces)

    def _offered(self) -> list[str]:
        here = (tool for tool in self._toolbox if tool.is_in(self.scope.stage))
        return [tool.name for tool in here if not role_denial(tool, self.scope.caller)]

    def _cancel_lookup(self, task: Task) -> None:
        dropped = self._reads.supersede_latest(task.arguments.get("tool") or None, before=task)
        message = "The lookup was dropped." if dropped else "No such lookup was running."
        outcome = Outcome("ok", message, result={"dropped": dropped})
        self.task_table.answer(task, outcome, now=self.scope.clock(), quietly=True)
