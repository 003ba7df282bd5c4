"""For frameworks that do not say when the server cancels a call.

An answer to a cancelled call reaches nobody. So a call that may have been cancelled gets an answer
that is true either way, and a write's outcome goes as a notice, at the risk of being told twice.
"""

from collections import deque
from dataclasses import replace

from meantime.core.calls import Answer, Scheduling, TaskState
from meantime.core.outcome import Outcome
from meantime.engine.outcomes import STILL_RUNNING
from meantime.runtime.coordinator import Coordinator

CUT_SHORT = Outcome(
    "pending",
    "The caller interrupted this call, so its outcome is not known. Call it again if they still "
    "want it: nothing is done twice.",
)


class InferredCancellations:
    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        # The caller is noticed late, so these may have been cancelled before they were answered.
        self._answered: deque[Answer] = deque(maxlen=64)
        # Spoken over before they ran. Withdrawing one would take back a write that was agreed to.
        self._spoken_over: deque[str] = deque(maxlen=256)

    def sending(self, answers: list[Answer]) -> list[Answer]:
        """The answers as they should go."""
        answers = [self._hushed_if_in_doubt(answer) for answer in answers]
        # An answer that interrupts would be taken for a barge-in.
        self._answered += (
            a for a in answers if a.operation_id and a.scheduling is not Scheduling.INTERRUPT
        )
        return answers

    def notice_sent(self) -> None:
        """From here on, an outcome that awaits its reply did not go as an answer."""
        self._answered.clear()

    def caller_broke_in(self, *, interrupted: bool) -> list[Answer]:
        """Withdraws the calls in doubt, and returns the answers that close the open ones.

        An interruption cancels blocking calls. Some report that any speech cancels the others.
        """
        closers = []
        # The transcript of a yes can trail the call that it led to.
        may_be_late_yes = not interrupted and self._coordinator.status.tool_awaiting_spoken_yes
        for task in self._coordinator.status.open_calls:
            if not task.call.id or task.orphaned:
                continue
            running = task.operation_id and task.state is TaskState.RUNNING
            in_doubt = interrupted if task.scheduling is None else running
            if in_doubt:
                outcome = STILL_RUNNING if running else CUT_SHORT
                scheduling = task.scheduling and Scheduling.SILENT
                closers.append(Answer(task.call, outcome, scheduling, None))
            elif task.scheduling and not may_be_late_yes and task.call.id not in self._spoken_over:
                self._spoken_over.append(task.call.id)
        crossed = [a for a in self._answered if interrupted or a.scheduling]
        for answer in crossed:
            self._answered.remove(answer)
        self._coordinator.withdraw([a.call.id for a in (*closers, *crossed) if a.call.id])
        return closers

    def _hushed_if_in_doubt(self, answer: Answer) -> Answer:
        if answer.call.id in self._spoken_over and self._coordinator.leave_to_notice(answer):
            return replace(answer, scheduling=Scheduling.SILENT)
        return answer
