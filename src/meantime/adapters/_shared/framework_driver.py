"""Drives a conversation whose socket and audio another framework holds."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from meantime.adapters._shared import compatibility
from meantime.adapters._shared.call_futures import CallFutures
from meantime.adapters._shared.compatibility import Framework
from meantime.adapters._shared.inferred_cancellations import InferredCancellations
from meantime.adapters._shared.session_warnings import SessionWarnings
from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Answer, ToolCall
from meantime.core.errors import ConfigError
from meantime.core.protocols import model_events
from meantime.core.protocols.model import Text
from meantime.models.gemini.profiles import Profile
from meantime.runtime.coordinator import Coordinator
from meantime.runtime.driver import Driver
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.event_callback import EventCallback, OnEvent

log = logging.getLogger("meantime")

_LAST_EVENTS_SECONDS = 2.0
_CALLER_BEGAN = model_events.CallerActivity(True)


class FrameworkDriver(Driver):
    """Building one checks the fit. `start` begins the conversation, and `close` ends it.

    An adapter reports what it sees through `on_model_events`, and to the coordinator. Its
    framework hands over calls one by one, to `call`, unless `start` is given `send_answers` and
    the calls come as events.
    """

    def __init__(
        self,
        engine: Engine,
        caller: Caller,
        framework: Framework,
        model: str,
        profile: Profile,
        *,
        confirm_by: str | Iterable[str] = (),
        hears: bool = True,
        on_event: OnEvent | None = None,
    ) -> None:
        if not isinstance(caller, Caller):
            raise ConfigError("caller takes a Caller. For a stranger, pass Caller(None).")
        checks.function("on_event", on_event)
        self.declarations = compatibility.declarations(engine, framework, model, profile)
        ways = compatibility.check_consent(engine, framework, confirm_by, hears=hears)
        no_digits = compatibility.check_digits(engine, framework, ways)
        if engine._runner is None:
            raise RuntimeError("Start the engine first: async with Engine(tools) as engine.")
        compatibility.warn_of_gaps(engine, framework)
        self.profile = profile
        self._engine, self._framework = engine, framework
        capabilities = compatibility.capabilities(framework, profile)
        self.coordinator = Coordinator(engine, caller, self, model, capabilities, ways=ways)
        self.coordinator.digits.unavailable = no_digits
        self._futures = CallFutures(self.coordinator)
        self._inferred = InferredCancellations(self.coordinator)
        self._warnings = SessionWarnings(self.coordinator, self.warn_once)
        self._callback = EventCallback(on_event, self.warn_once) if on_event else None
        self._closers: list[Answer] = []
        self._notices: deque[str] = deque(maxlen=64)
        self._stirred = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._on_end: Callable[[str], object] | None = None
        self._busy: Callable[[], bool] = bool

    def start(
        self,
        send_notice: Callable[[str], Awaitable[object]],
        *,
        send_answers: Callable[[list[Answer]], Awaitable[object]] | None = None,
        on_end: Callable[[str], object] | None = None,
        busy: Callable[[], bool] = bool,
    ) -> None:
        """`on_end(reason)` should end the call: a tool has asked to, or the engine is stopping.

        No notice is sent while `busy()`. Advance the coordinator when that changes.
        """
        if self._tasks or self.coordinator.ended:
            raise RuntimeError("An adapter serves one conversation. Make another for the next.")
        self._on_end, self._busy = on_end, busy
        spawn = self._engine._running.spawn
        self._tasks = [spawn(self._write(send_notice, send_answers), "the adapter's writer")]
        if self._callback:
            self._tasks.append(spawn(self._callback.run(), "on_event"))
        self._engine._on_stop.add(self._engine_stops)
        self.coordinator.open()
        self.coordinator.connected(scripted=False)

    def stop(self, *, lost: bool = False) -> None:
        """The framework has ended the call, and so need not be told to."""
        self._on_end = None
        self.coordinator.end("error" if lost else "closed")

    async def close(self) -> None:
        """`stop`, and give `on_event` a moment for the last events."""
        self.stop()
        try:
            if self._tasks and asyncio.current_task() not in self._tasks:
                await asyncio.wait(self._tasks, timeout=_LAST_EVENTS_SECONDS)
        finally:
            self._engine._on_stop.discard(self._engine_stops)
            for task in self._tasks:
                if task is not asyncio.current_task():
                    task.cancel()

    def warn_once(self, message: str) -> None:
        compatibility.warn_once(self._engine, message)

    # What the framework reports.

    async def call(self, call_id: str | None, name: str, arguments: Any) -> Answer:
        """Run one call. If this is cancelled, a write goes on and its outcome becomes a notice."""
        return await self._futures.ask(ToolCall(call_id, name, arguments))

    def on_model_events(
        self, happened: Iterable[model_events.ModelEvent], *, player_is_behind: bool = False
    ) -> None:
        """`player_is_behind` means that the application has yet to take some earlier speech."""
        coordinator = self.coordinator
        for event in happened:
            self._warnings.on_model_event(event)
            turn = coordinator.status.caller_turn
            coordinator.on_model_events([event])
            began = coordinator.status.caller_turn != turn
            if began and player_is_behind:
                # Whatever the estimate says, the caller has not heard all of it.
                coordinator.handover.void_consent()
            barge_in = isinstance(event, model_events.Interrupted) or event == _CALLER_BEGAN
            if barge_in or began:
                self.doubt_calls(interrupted=barge_in)

    def doubt_calls(self, *, interrupted: bool) -> None:
        """New input may have made the server cancel calls, and the framework will not say."""
        if not (self._framework.sees_cancellations or self.coordinator.ended):
            self._closers += self._inferred.caller_broke_in(interrupted=interrupted)
            self._stirred.set()

    def typed(self, text: str) -> None:
        if text and not self.coordinator.ended:
            self.coordinator.typed(text)
            self.doubt_calls(interrupted=True)

    # What the coordinator asks.

    @property
    def is_busy(self) -> bool:
        return self._futures.deadline is not None or bool(self._closers) or self._busy()

    def send_text(self, text: Text) -> None:
        self._inferred.notice_sent()
        self._notices.append(text.text)
        self._stirred.set()

    def answers_are_ready(self) -> None:
        self._stirred.set()

    def emit(self, event: events.Event) -> None:
        if isinstance(event, events.Audio | events.ClearPlayback):
            return
        self._warnings.observe(event)
        if self._callback:
            self._callback.put(event)
        elif isinstance(event, events.Transferred):
            log.error("A tool called ctx.transfer, and there is no on_event to connect the caller.")

    def end(self, last: events.Ended, error: Exception | None) -> None:
        self._futures.close()
        self.emit(last)
        self._stirred.set()
        if self._on_end:
            self._on_end(last.reason)

    def advance(self, now: float) -> float:
        if calls := self._futures.take_calls():
            self.coordinator.on_model_events([model_events.Calls(calls)])
        return self._futures.deadline or math.inf

    async def _engine_stops(self) -> None:
        if not self.coordinator.ended:
            log.error(
                "The engine stopped during a conversation in %s, which ends with it. Stay inside "
                "`async with Engine(...)` until every conversation is over.",
                self._framework.name,
            )
            self.coordinator.end("error")
        await self.close()

    async def _write(
        self,
        send_notice: Callable[[str], Awaitable[object]],
        send_answers: Callable[[list[Answer]], Awaitable[object]] | None,
    ) -> None:
        while not self.coordinator.ended:
            self._stirred.clear()
            closers, self._closers = self._closers, []
            try:
                if self._notices and not closers:
                    await send_notice(self._notices.popleft())
                elif answers := closers + self.coordinator.take_answers(self._inferred.sending):
                    self._futures.resolve(answers)
                    self.coordinator.wake()
                    if send_answers:
                        await send_answers(answers)
                else:
                    await self._stirred.wait()
            except Exception as error:
                # A write's outcome counts as delivered only once it is played, so none is lost.
                log.warning("%s did not send to the model: %r", self._framework.name, error)
