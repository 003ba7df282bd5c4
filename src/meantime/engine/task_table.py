"""One conversation's tool calls. The only place that answers one, so none is answered twice."""

import itertools
import pickle
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from meantime.core import events
from meantime.core.calls import Answer, Declaration, Fact, Scheduling, TaskState, ToolCall
from meantime.core.outcome import Certainty, Outcome, certainty_of
from meantime.dialogue.turns.caller import CallerTurns
from meantime.engine.outcomes import STILL_RUNNING

# How many finished calls are remembered, as facts and as ids already seen.
_REMEMBERED = 64
_MOST_LATE = 256
# Older results are seldom read again, and as objects they would be half of a long call's memory.
_UNPACKED = 8

_ENDS = {TaskState.COMPLETED, TaskState.TIMEOUT, TaskState.FAILED}
_DROPS = {TaskState.CANCELLED, TaskState.STALE}
NEXT = {TaskState.PENDING: {TaskState.RUNNING} | _ENDS | _DROPS, TaskState.RUNNING: _ENDS | _DROPS}

_STATE_OF = {
    "timeout": TaskState.TIMEOUT,
    "unknown": TaskState.TIMEOUT,
    "superseded": TaskState.STALE,
    **dict.fromkeys(
        ("invalid_argument", "denied", "failed", "busy", "call_limit"), TaskState.FAILED
    ),
}


@dataclass(eq=False, slots=True, kw_only=True)
class Task:
    call: ToolCall
    call_id: str
    # Secrets are masked here and in `call`. Only `given` has them, to be validated and stored.
    arguments: dict[str, Any]
    given: dict[str, Any] = field(repr=False)
    # None when the model waits for the answer.
    scheduling: Scheduling | None
    started_at: float
    turn: int
    batch: int
    state: TaskState = TaskState.PENDING
    outcome: Outcome | None = None
    attempts: int = 0
    is_write: bool = False
    operation_id: str | None = None
    # Its connection has gone, so its outcome must travel as a notice.
    orphaned: bool = False
    # A write's outcome, where it has moved on since the answer.
    later_outcome: Outcome | None = None
    # What an orphaned call is answered with meanwhile, if the model must speak about that.
    interim: Outcome | None = None
    # The result that was taken out of `outcome`.
    packed: bytes | None = field(default=None, repr=False)

    def pack_result(self) -> None:
        if self.outcome and isinstance(self.outcome.result, dict | list):
            self.packed = zlib.compress(pickle.dumps(self.outcome.result))
            self.outcome = replace(self.outcome, result=None)

    def whole_outcome(self) -> Outcome | None:
        if self.outcome and self.packed:
            return replace(self.outcome, result=pickle.loads(zlib.decompress(self.packed)))
        return self.outcome

    @property
    def is_open(self) -> bool:
        return self.state in NEXT

    def move(self, state: TaskState) -> None:
        if state not in NEXT.get(self.state, ()):
            raise ValueError(f"A task cannot go from {self.state} to {state}.")
        self.state = state

    @property
    def certainty(self) -> Certainty:
        if self.is_open:
            return "pending"
        outcome = self.later_outcome or self.outcome
        return certainty_of(outcome.status if outcome else None, is_write=self.is_write)


def live_first(tasks: list[Task]) -> list[Task]:
    """The open ones of several calls for one outcome. The first is the one to speak about."""
    return sorted((task for task in tasks if task.is_open), key=lambda task: task.orphaned)


class TaskTable:
    def __init__(
        self, conversation_id: str, caller: CallerTurns, emit: Callable[[events.Event], None]
    ) -> None:
        self.on_answer: Callable[[Task], None] = lambda task: None
        self.masked: Callable[[str, dict[str, Any]], dict[str, Any]] = lambda tool, given: given
        self.conversation_id = conversation_id
        self._caller = caller
        self.calls_made = 0
        self._emit = emit
        self._open: dict[str, Task] = {}
        self._finished: deque[Task] = deque(maxlen=_REMEMBERED)
        self._unsent: dict[str, Task] = {}
        # Call ids mean something only on the connection that gave them.
        self._on_this_connection: dict[str, Task] = {}
        self._lost: list[Task] = []
        self._last_sent: list[Task] = []
        self._in_doubt: list[Task] = []
        self._late: deque[Task] = deque(maxlen=_MOST_LATE)
        self.last_batch = -1

    @property
    def has_open(self) -> bool:
        return bool(self._open)

    @property
    def has_work(self) -> bool:
        return bool(self._open) or self.has_undelivered

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent or self._lost or self._in_doubt)

    @property
    def has_undelivered(self) -> bool:
        return bool(self._unsent or self._late)

    @property
    def model_is_blocked(self) -> bool:
        return any(task.scheduling is None and not task.orphaned for task in self._owed())

    def find(self, call_id: str) -> Task | None:
        return self._open.get(call_id)

    def recall(self, call_id: str) -> Task | None:
        finished = (task for task in reversed(self._finished) if task.call_id == call_id)
        return self._open.get(call_id) or next(finished, None)

    def open_tasks(self) -> list[Task]:
        return list(self._open.values())

    def open(
        self, calls: list[ToolCall], declared: dict[str, Declaration], *, blocks: bool, now: float
    ) -> Iterator[Task]:
        """A task for each call not seen before. `blocks` applies to undeclared tools."""
        batch = self.last_batch = self.last_batch + 1
        for call in calls:
            # The same call can arrive both as a part of a turn and as a message of its own.
            if call.id in self._on_this_connection:
                continue
            self.calls_made += 1
            if declaration := declared.get(call.name):
                scheduling = None if declaration.blocking else declaration.scheduling
            else:
                scheduling = None if blocks else Scheduling.WHEN_IDLE
            given = dict(call.arguments) if isinstance(call.arguments, dict) else {}
            arguments = dict(self.masked(call.name, given))
            task = Task(
                call=call if arguments == given else replace(call, arguments=dict(arguments)),
                call_id=self._unique_id(call.id),
                arguments=dict(arguments),
                given=given,
                scheduling=scheduling,
                started_at=now,
                turn=self._caller.turn,
                batch=batch,
            )
            self._open[task.call_id] = task
            if call.id:
                self._remember_id(call.id, task)
            self._emit(
                events.ToolCalled(at=now, call_id=task.call_id, tool=call.name, arguments=arguments)
            )
            yield task

    def start(self, task: Task, *, now: float) -> None:
        task.move(TaskState.RUNNING)
        self._emit(
            events.ToolStarted(
                at=now, call_id=task.call_id, tool=task.call.name, operation_id=task.operation_id
            )
        )

    def answer(self, task: Task, outcome: Outcome, *, now: float, quietly: bool = False) -> None:
        """Queue the task's answer. Does nothing to a task that is already over."""
        if not task.is_open:
            return
        if quietly and (task.scheduling or task.orphaned):
            task.scheduling = Scheduling.SILENT
        task.outcome, task.later_outcome = outcome, None
        self._queue_answer(task)
        self._close(task, _STATE_OF.get(outcome.status, TaskState.COMPLETED), now)
        self.on_answer(task)

    def cancelled_by_server(self, wire_ids: list[str]) -> list[Task]:
        return [task for key in wire_ids if (task := self._on_this_connection.get(key))]

    def withdraw(self, task: Task, *, now: float) -> bool:
        """The call must get no answer. Returns whether it was still open."""
        self._unsent.pop(task.call_id, None)
        self._lost = [other for other in self._lost if other is not task]
        was_open = task.is_open
        if was_open:
            self._close(task, TaskState.CANCELLED, now)
        return was_open

    def lose_connection(self, *, last_answers_in_doubt: bool = False) -> None:
        """The tasks run on. Their calls are owed a `pending`, and their outcomes a notice."""
        lost = [task for task in self._owed() if not task.orphaned]
        self._lost += lost
        self._in_doubt += self._last_sent if last_answers_in_doubt else []
        self._last_sent = []
        self._unsent.clear()
        self._on_this_connection.clear()
        for task in lost:
            task.orphaned = True
            if not task.is_open:
                self._queue_answer(task)

    def unblock(self, call_id: str, interim: Outcome) -> bool:
        """Answer the reads that the model waits for, and leave their outcomes to notices.

        Returns whether `call_id` is among them, and so is answered with `interim`.
        """
        reads = (task for task in self._open.values() if not (task.is_write or task.orphaned))
        blocking = [task for task in reads if task.scheduling is None]
        for task in blocking:
            task.orphaned, task.interim = True, interim if task.call_id == call_id else None
        self._lost += blocking
        return any(task.interim for task in blocking)

    def forget_lost_calls(self) -> None:
        """A new session never made them."""
        self._lost.clear()
        self._in_doubt.clear()

    def reconnected(self) -> None:
        """An answer that was written and never arrived leaves its call open too.

        Closing it on the connection that carried the answer would answer it twice.
        """
        self._lost += self._in_doubt
        self._in_doubt = []

    def restate(self, operation_id: str, outcome: Outcome) -> None:
        for task in self._finished:
            if task.operation_id == operation_id:
                task.later_outcome = outcome

    def take_answers(self) -> list[Answer]:
        """Everything ready, scheduled for this instant. The taker must send it."""
        lost, self._lost = self._lost, []
        tasks, self._unsent = self._unsent.values(), {}
        self._last_sent = list(tasks) or self._last_sent
        # Left open, a lost call makes a resumed session swallow the caller's next turn.
        closers = [
            Answer(task.call, task.interim, None, None)
            if task.interim
            else Answer(task.call, STILL_RUNNING, task.scheduling and Scheduling.SILENT, None, True)
            for task in lost
        ]
        return closers + [self._answer_of(task) for task in tasks]

    def take_late_answer(self) -> Answer | None:
        """An outcome whose call is gone. The taker must send it as a notice."""
        return self._answer_of(self._late.popleft()) if self._late else None

    def facts(self) -> list[Fact]:
        tasks = sorted([*self._finished, *self._open.values()], key=lambda task: task.batch)
        return [
            Fact(
                certainty=task.certainty,
                state=task.state,
                conversation_id=self.conversation_id,
                call_id=task.call_id,
                tool=task.call.name,
                arguments=dict(task.arguments),
                started_at=task.started_at,
                turn=task.turn,
                outcome=task.later_outcome or task.whole_outcome(),
                operation_id=task.operation_id,
            )
            for task in tasks
        ]

    def _owed(self) -> Iterator[Task]:
        return itertools.chain(self._open.values(), self._unsent.values())

    def _unique_id(self, wire_id: str | None) -> str:
        if wire_id and not self.recall(wire_id):
            return wire_id
        return f"{wire_id or 'unnamed'}-{self.calls_made}"

    def _remember_id(self, wire_id: str, task: Task) -> None:
        known = self._on_this_connection
        known[wire_id] = task
        if len(known) > _REMEMBERED:
            over = (
                key
                for key, old in known.items()
                if not old.is_open and old.call_id not in self._unsent
            )
            known.pop(next(over, ""), None)

    def _queue_answer(self, task: Task) -> None:
        if not task.orphaned:
            self._unsent[task.call_id] = task
        elif (
            task.scheduling is not Scheduling.SILENT
            and task.outcome
            and task.outcome.status != "pending"
        ):
            self._late.append(task)

    def _answer_of(self, task: Task) -> Answer:
        outcome = task.whole_outcome()
        assert outcome is not None
        return Answer(task.call, outcome, self._scheduling(task), task.operation_id)

    def _scheduling(self, task: Task) -> Scheduling | None:
        # 2.5 would talk over the caller, and on any model the subject may have moved on.
        caller_has_spoken = self._caller.speaking or task.turn != self._caller.turn
        if task.scheduling is Scheduling.INTERRUPT and caller_has_spoken:
            return Scheduling.WHEN_IDLE
        return task.scheduling

    def _close(self, task: Task, state: TaskState, now: float) -> None:
        task.move(state)
        del self._open[task.call_id]
        self._finished.append(task)
        if len(self._finished) > _UNPACKED:
            self._finished[-_UNPACKED - 1].pack_result()
        self._emit(
            events.ToolFinished(
                at=now,
                call_id=task.call_id,
                tool=task.call.name,
                state=state,
                outcome=task.outcome,
                seconds=now - task.started_at,
                attempts=task.attempts,
                is_write=task.is_write,
                operation_id=task.operation_id,
            )
        )
