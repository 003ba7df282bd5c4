"""Follows Pipecat's connection to the model. Pipecat reports neither its loss nor its return.

It drops whatever is sent in between. Gemini takes tools only when a connection opens, so a fresh
reading of their schemas shows a loss. Only the model's own output shows a return.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema

from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.core.calls import Answer, Declaration, Scheduling
from meantime.dialogue import notices
from meantime.models.gemini.parameters import respelled

# About how long a new connection takes to open.
RECONNECT_SECONDS = 1.0
# The waits between prompts. Each gives the model time to reply, since the next would cut it off.
_PATIENCE = (3.0, 3.0, 5.0, 10.0, 10.0, 30.0)
_LOOK_SECONDS = 0.25


class Schema(FunctionSchema):
    def __init__(self, declared: Declaration, on_read: Callable[[], None]) -> None:
        properties = respelled(declared.parameters).get("properties", {})
        required = declared.parameters.get("required", [])
        super().__init__(declared.name, declared.description, properties, required)
        self.on_read = on_read

    def to_default_dict(self) -> dict[str, Any]:
        self.on_read()
        declaration: dict[str, Any] = super().to_default_dict()
        return declaration


class Link:
    def __init__(self, driver: FrameworkDriver) -> None:
        # Pipecat also drops text until its first context has reconnected it.
        self.is_up = False
        self._driver = driver
        self._unanswered: deque[Answer] = deque(maxlen=64)
        self._has_retold = False

    def sent(self, answer: Answer) -> None:
        # The ledger knows which writes' outcomes are unheard, but not which read-backs.
        in_ledger = answer.operation_id and answer.outcome.status != "needs_confirmation"
        if not (in_ledger or answer.closes_lost_call or answer.scheduling is Scheduling.SILENT):
            self._unanswered.append(answer)
        if not self.is_up:
            self._retell()

    def model_replied(self) -> None:
        self._unanswered.clear()
        self.proven()

    def proven(self) -> None:
        if not self.is_up:
            self.is_up, self._has_retold = True, False
            self._driver.coordinator.advance()

    def lost(self) -> None:
        self.is_up = False
        self._driver.coordinator.disconnected()
        self._retell()

    async def rouse(self, send: Callable[[str], Awaitable[object]]) -> None:
        """While there is news for a caller who may be waiting in silence, make the model speak."""
        await asyncio.sleep(RECONNECT_SECONDS + _LOOK_SECONDS)
        for seconds in _PATIENCE:
            while not self._is_owed():
                await asyncio.sleep(_LOOK_SECONDS)
                if self.is_up:
                    return
            if self.is_up:
                return
            await send(notices.resume(None))
            await asyncio.sleep(seconds)

    def _retell(self) -> None:
        while self._unanswered:
            self._has_retold = True
            self._driver.coordinator.tell(notices.result(self._unanswered.popleft()))

    def _is_owed(self) -> bool:
        status = self._driver.coordinator.status
        return (self._has_retold or status.has_news) and not status.caller_is_speaking
