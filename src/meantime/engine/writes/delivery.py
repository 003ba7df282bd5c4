"""Gets each write's outcome to the caller by one route: an open call, or else a notice."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from meantime.core import events
from meantime.core.calls import Answer, Scheduling, TaskState
from meantime.core.outcome import Outcome, Status
from meantime.core.writes import transitions
from meantime.core.writes.ledger import Transition
from meantime.core.writes.operation import UNHEARD, Delivery, Operation, State
from meantime.dialogue import notices
from meantime.dialogue.notices import Notice
from meantime.dialogue.turns.telling import OwedOutcome
from meantime.engine.background.durable_waits import is_handed_off
from meantime.engine.background.executor import Executor
from meantime.engine.scope import Scope
from meantime.engine.task_table import Task, live_first
from meantime.engine.writes import write_outcomes
from meantime.engine.writes.repeats import Memory

_MOST_TELLINGS = 3
_INTERIM = ("needs_confirmation", "pending")
# Writes that are over and were heard. The ledger still knows the older ones.
_REMEMBERED = 20


@dataclass(eq=False, slots=True)
class Write:
    """An operation, and what this conversation has done about it."""

    op: Operation
    # The caller's turn when its status last changed, and when it was first `already_done`.
    changed_in_turn: int
    changed_at: float
    repeated_in_turn: int | None = None
    waiting: list[Task] = field(default_factory=list)
    # The call whose cancellation takes the write back, until it starts.
    released_by: Task | None = None
    # Its status when a call was last answered with it, and when that was last sent.
    answered_as: Status | None = None
    told: Status | None = None
    # The model was promised a notice, whatever the ledger says is owed.
    promised: bool = False
    no_notice_before: float = 0.0
    # How often the agent has been given this status, and has spoken of something else.
    times_passed_over: int = 0


class Outbox:
    def __init__(
        self, scope: Scope, executor: Executor, on_change: Callable[[Write], None]
    ) -> None:
        self.scope = scope
        # Held by whatever is taking one of this conversation's requests through the ledger.
        self.ledger_turn = asyncio.Lock()
        self.writes: dict[str, Write] = {}
        self._task_table = scope.task_table
        self._executor = executor
        self._on_change = on_change
        self._released = False

    @property
    def unsettled(self) -> int:
        return sum(not write.op.is_settled for write in self.writes.values())

    @property
    def expects_news(self) -> bool:
        """Whether an outcome is about to come, or has come and has not been told."""
        return any(self._is_awaited(w) or self._is_news(w) for w in self.writes.values())

    def running(self) -> list[Write]:
        return [write for write in self.writes.values() if self._is_awaited(write)]

    def track(self, op: Operation, *, changed_in_turn: int) -> Write:
        write = self.writes.get(op.id)
        # One that was cancelled here, but not in the ledger, is followed afresh.
        if write and (write.op.state is not State.CANCELLED or op.state is State.CANCELLED):
            self.update(op)
            return write
        write = self.writes[op.id] = Write(op, changed_in_turn, self.scope.clock())
        self._watch(write)
        over = [key for key in self.writes if key not in self._executor.watchers]
        for key in over[:-_REMEMBERED]:
            del self.writes[key]
        return write

    def latest(self, is_same: Callable[[Operation], bool]) -> Write | None:
        matches = (w for w in reversed(self.writes.values()) if is_same(w.op))
        return max(matches, key=lambda write: write.op.created_at, default=None)

    def memory(self) -> Memory:
        turn, writes = self.scope.turns.turn, self.writes.items()
        return Memory(
            not_spoken_since=frozenset(key for key, w in writes if w.changed_in_turn == turn),
            heard_already_done=frozenset(
                key for key, w in writes if w.repeated_in_turn not in (None, turn)
            ),
            caller_has_spoken=turn > 0,
            under_way=tuple(w.op for _, w in writes if w.op.status in ("pending", "unknown")),
        )

    def update(self, op: Operation) -> None:
        write = self.writes.get(op.id)
        if (
            not write
            or op.version <= write.op.version
            or (write.op.is_settled and not op.is_settled)
        ):
            return
        was_handed_off = self._is_handed_off(write)
        status_changed, write.op = op.status != write.op.status, op
        self._watch(write)
        if op.state is State.RUNNING:
            for task in write.waiting:
                if task.state is TaskState.PENDING:
                    self._task_table.start(task, now=self.scope.clock())
        if status_changed:
            write.changed_in_turn, write.times_passed_over = self.scope.turns.turn, 0
            write.changed_at = self.scope.clock()
            self.announce(write)
            self._on_change(write)
            self._answer_waiting(write)
        elif self._is_handed_off(write) and not was_handed_off:
            # Its status is the same, so no event says that the wait is over.
            self._answer_waiting(write)
            self.scope.wake()

    def announce(self, write: Write, outcome: Outcome | None = None) -> None:
        op, outcome = write.op, outcome or write_outcomes.of(write.op)
        self._task_table.restate(op.id, outcome)
        self.scope.emit(
            events.WriteChanged(
                at=self.scope.clock(),
                operation_id=op.id,
                tool=op.tool,
                outcome=outcome,
                attempts=op.attempt,
            )
        )

    def attach(self, task: Task, write: Write) -> None:
        """Answer the call with the write's outcome: now if there is one, or when it comes."""
        task.operation_id = write.op.id
        if write.op.state is State.SUCCEEDED:
            write.changed_at = self.scope.clock()
            if write.repeated_in_turn is None:
                write.repeated_in_turn = self.scope.turns.turn
            self.answer(task, write, write_outcomes.already_done(write.op))
            return
        write.waiting.append(task)
        self._answer_waiting(write)

    def detach(self, task: Task) -> Write | None:
        write = self.writes.get(task.operation_id or "")
        if write and task in write.waiting:
            write.waiting.remove(task)
            task.later_outcome = write_outcomes.of(write.op)
            return write
        return None

    def answer(self, task: Task, write: Write, outcome: Outcome, *, quietly: bool = False) -> None:
        task.operation_id, task.attempts = write.op.id, write.op.attempt
        write.answered_as = write.op.status
        if task.scheduling is Scheduling.SILENT and outcome.status != "ok":
            # Only success may pass without a word.
            task.scheduling = Scheduling.WHEN_IDLE
        self._task_table.answer(task, outcome, now=self.scope.clock(), quietly=quietly)

    def sent(self, answers: list[Answer]) -> None:
        """Only now is an outcome told: until this, the server could still cancel its call."""
        spoken = {a.operation_id for a in answers if a.scheduling is not Scheduling.SILENT}
        for answer in answers:
            write = self.writes.get(answer.operation_id or "")
            if write and write.answered_as == write.op.status:
                self._told(write, spoken=write.op.id in spoken)
            elif (
                write and answer.outcome is write_outcomes.PENDING and write.op.status == "pending"
            ):
                # The call waited too long, and was answered without `answer`.
                write.told = "pending"

    def leave_to_notice(self, answer: Answer) -> bool:
        """For an answer that may reach nobody. Returns whether a notice will carry its outcome."""
        write = self.writes.get(answer.operation_id or "")
        if write is None or write.op.status in _INTERIM:
            return False
        if write.op.delivery in UNHEARD:
            write.told = None
        return self._is_news(write)

    def take_news(self) -> Notice | None:
        """The next outcome that no call carried. The taker must send it."""
        now = self.scope.clock()
        news = (w for w in self.writes.values() if self._is_news(w) and now >= w.no_notice_before)
        write = next(news, None)
        if write is None:
            return None
        self._told(write, spoken=True)
        outcome = self._outcome_of(write)
        if write.op.conversation_id != self._task_table.conversation_id:
            message = f"From the caller's earlier conversation: {outcome.message}"
            outcome = replace(outcome, message=message)
        text = notices.outcome(self.scope.with_language(outcome), again=write.times_passed_over > 0)
        return Notice(text, outcome=self.owed(write.op.id))

    def owed(self, operation_id: str | None) -> OwedOutcome | None:
        """The outcome that the model has just been given, if the caller has yet to hear it."""
        write = self.writes.get(operation_id or "")
        if not (write and write.told == write.op.status and write.op.delivery in UNHEARD):
            return None
        return write_outcomes.owed(write.op, self._executor.toolbox)

    def heard(self, outcome: OwedOutcome) -> None:
        self._record(outcome.operation_id, outcome.status, Delivery.PLAYED)

    def tell_again(self, outcome: OwedOutcome, *, was_passed_over: bool) -> None:
        """If the model keeps passing it over, the outcome is left owed."""
        write = self.writes.get(outcome.operation_id)
        if write and write.told == outcome.status == write.op.status:
            write.times_passed_over += was_passed_over
            if write.times_passed_over < _MOST_TELLINGS:
                write.told = None
                self.scope.wake()

    def is_about_to_tell(self, call_id: str | None) -> bool:
        """Whether the write that this call asked for is running, or has news."""
        own = (write for write in self.writes.values() if write.op.call_id == call_id)
        return any(self._is_awaited(write) or self._is_news(write) for write in own)

    def take_over(self, op: Operation) -> None:
        write = self.track(op, changed_in_turn=-1)
        # The old conversation may yet play the outcome to nobody, and record it as heard.
        write.promised = True
        if not op.is_settled and op.delivery not in UNHEARD:
            write.told = op.status

    def apply_in_turn(self, write: Write, transition: Transition) -> None:
        """Change the ledger before any later call of this conversation reads it."""

        async def apply() -> None:
            async with self.ledger_turn:
                await self._executor.apply(write.op.id, transition)

        self._executor.chore(apply(), f"a change to write {write.op.id}")

    def release(self) -> None:
        """The conversation is over, so what it has not played falls to `on_undelivered`."""
        self._released = True
        for key, write in self.writes.items():
            if not write.op.is_settled:
                self._executor.keep_state(key, self.scope.state)
            if self._unwatch(key) and key not in self._executor.watchers:
                let_go = partial(transitions.hold, seconds=0.0)
                self._executor.chore(self._executor.apply(key, let_go), "the release of an outcome")

    def _is_handed_off(self, write: Write) -> bool:
        """The model is told `pending` once, and the call goes on with no waiting lines or tone."""
        return is_handed_off(self._executor.tools.get(write.op.tool), write.op)

    def _is_awaited(self, write: Write) -> bool:
        return write.op.status == "pending" and not self._is_handed_off(write)

    def _is_news(self, write: Write) -> bool:
        op = write.op
        if self._is_handed_off(write):
            return "pending" not in (write.told, write.answered_as) and not write.waiting
        if write.waiting or op.status in (write.told, *_INTERIM):
            return False
        return write.promised or op.awaits_approval or op.delivery in UNHEARD

    def _answer_waiting(self, write: Write) -> None:
        is_final = write.op.status not in _INTERIM
        if is_final or self._is_handed_off(write):
            outcome = self._outcome_of(write)
            waiting, write.waiting = write.waiting, []
            for index, task in enumerate(live_first(waiting)):
                told = write_outcomes.once(outcome) if index and is_final else outcome
                self.answer(task, write, told, quietly=index > 0)

    def _told(self, write: Write, *, spoken: bool) -> None:
        already, write.told = write.told == write.op.status, write.op.status
        write.promised |= write.told in ("pending", "pending_approval", "unknown")
        if write.op.delivery in UNHEARD and not already:
            stage = Delivery.SENT if spoken else Delivery.DROPPED
            self._record(write.op.id, write.op.status, stage)

    def _outcome_of(self, write: Write) -> Outcome:
        outcome = write_outcomes.of(write.op)
        is_ours = write.op.conversation_id == self._task_table.conversation_id
        if is_ours and write.op.call_id == self.scope.leaving_call:
            return replace(outcome, message=f"{outcome.message} {write_outcomes.LEAVING}")
        return outcome

    def _record(self, operation_id: str, status: Status, stage: Delivery) -> None:
        mark = partial(transitions.deliver, status=status, stage=stage)
        self._executor.chore(self._executor.apply(operation_id, mark), "the record of a delivery")

    def _watch(self, write: Write) -> None:
        if self._released or (write.op.is_settled and write.op.delivery not in UNHEARD):
            self._unwatch(write.op.id)
        else:
            self._executor.watchers.setdefault(write.op.id, set()).add(self)

    def _unwatch(self, operation_id: str) -> bool:
        watchers = self._executor.watchers.get(operation_id, set())
        was_watching = self in watchers
        watchers.discard(self)
        if not watchers:
            self._executor.watchers.pop(operation_id, None)
        return was_watching
