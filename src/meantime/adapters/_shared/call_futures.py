"""For frameworks that run each tool call as a coroutine of its own, and await its result."""

import asyncio
import uuid
from collections import deque
from dataclasses import replace

from meantime.adapters._shared.inferred_cancellations import CUT_SHORT
from meantime.core.calls import Answer, Scheduling, ToolCall
from meantime.core.outcome import Outcome
from meantime.engine import outcomes
from meantime.runtime.coordinator import Coordinator

# One message's calls arrive one by one. They are one batch to the sweep guard and to consent.
_GATHER_SECONDS = 0.005


class CallFutures:
    def __init__(self, coordinator: Coordinator) -> None:
        self.deadline: float | None = None
        self._coordinator = coordinator
        self._gathered: list[ToolCall] = []
        self._awaited: dict[str | None, tuple[ToolCall, asyncio.Future[Answer]]] = {}
        self._seen: deque[str | None] = deque(maxlen=256)
        self._closed = False

    async def ask(self, call: ToolCall) -> Answer:
        if self._closed:
            return _unspoken(call, outcomes.OVER_BUDGET)
        # The framework awaits a result for a repeated id too, which the task table would pass over.
        if not call.id or call.id in self._seen:
            call = replace(call, id=uuid.uuid4().hex)
        self._seen.append(call.id)
        future = asyncio.get_running_loop().create_future()
        self._awaited[call.id] = call, future
        self._gathered.append(call)
        self.deadline = self.deadline or self._coordinator.clock() + _GATHER_SECONDS
        self._coordinator.wake()
        try:
            answer: Answer = await future
        except asyncio.CancelledError:
            self._withdraw(call)
            raise
        return answer

    def take_calls(self) -> list[ToolCall]:
        if self.deadline is None or self._coordinator.clock() < self.deadline:
            return []
        calls, self._gathered, self.deadline = self._gathered, [], None
        return calls

    def resolve(self, answers: list[Answer]) -> None:
        for answer in answers:
            _, future = self._awaited.pop(answer.call.id, (None, None))
            if future and not future.done():
                future.set_result(answer)

    def close(self) -> None:
        self._closed, self._gathered, self.deadline = True, [], None
        self.resolve([_unspoken(call, CUT_SHORT) for call, _ in self._awaited.values()])

    def _withdraw(self, call: ToolCall) -> None:
        self._awaited.pop(call.id, None)
        self._gathered = [other for other in self._gathered if other is not call]
        if call.id and not self._closed:
            self._coordinator.withdraw([call.id])


def _unspoken(call: ToolCall, outcome: Outcome) -> Answer:
    return Answer(call, outcome, Scheduling.SILENT, None)
