"""Runs the engine's side of a conversation whose socket and audio another framework holds."""

import asyncio
import logging
import math
import uuid
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from meantime.adapters._shared import compatibility
from meantime.adapters._shared.call_futures import CallFutures
from meantime.adapters._shared.compatibility import Framework
from meantime.adapters._shared.event_callback import EventCallback, OnEvent
from meantime.adapters._shared.inferred_cancellations import InferredCancellations
from meantime.adapters._shared.session_warnings import SessionWarnings
from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Answer, ToolCall
from meantime.core.errors import ConfigError
from meantime.core.observers import Observers
from meantime.core.text import without_markers
from meantime.dialogue.turns.closing import Closing
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.models.gemini import incoming
from meantime.models.gemini.profiles import Profile
from meantime.runtime.engine import Engine
from meantime.runtime.tally import tally
from meantime.runtime.timer import Timer
from meantime.telemetry.spending import Spending
from meantime.telemetry.stats import Meter, Stats

log = logging.getLogger("meantime")

_LAST_EVENTS_SECONDS = 2.0


@dataclass(slots=True)
class _Hearing:
    profile: Profile
    speech_interrupts: bool = True
    manual_activity: bool = False


class _NoGuard:
    """The framework plays the audio, so nothing can be held back or cut."""

    def holds(self) -> bool:
        return False

    def false_claim(self, words: str, *, complete: bool) -> None:
        return None


class Host:
    """Building one checks the fit. `start` begins the conversation, and `close` ends it.

    An adapter reports what it sees through `on_signals` and, where it is not on the wire,
    `agent_says`. Its framework hands over calls one by one, to `call`, unless `start` is given
    `send_answers` and the calls come as signals.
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
        if engine._runner is None:
            raise RuntimeError("Start the engine first: async with Engine(tools) as engine.")
        compatibility.warn_of_gaps(engine, framework)
        self.id = uuid.uuid4().hex
        self.profile = profile
        self.ended = False
        self._engine, self._framework, self._model = engine, framework, model
        self._timer = Timer(self.advance)
        self.clock = self._timer.clock
        blocking = compatibility.blocking_of(framework, profile)
        self.tools = engine._dispatcher(
            self.id,
            caller,
            blocking,
            clock=self.clock,
            emit=self._emit,
            wake=self._timer.soon,
            begin=False,
        )
        self.tools.scope.on_leave = self._leave
        self.tools.scope.ways = ways
        self._turns = TurnTracker(_Hearing(profile), self.tools, _NoGuard(), self._emit)
        self._futures = CallFutures(self.tools, self._timer.soon)
        self._inferred = None if framework.sees_cancellations else InferredCancellations(self.tools)
        self._closers: list[Answer] = []
        self._spending = Spending(model)
        self._meter = Meter([declared.name for declared in self.declarations])
        self._observers = Observers((), self)
        self._callback = EventCallback(on_event, self.warn_once) if on_event else None
        self._stirred = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._on_end: Callable[[str], object] = lambda reason: None
        self._busy: Callable[[], bool] = bool
        self._to_tell: deque[str] = deque(maxlen=64)
        self._closing: Closing | None = None
        self._reported_speech = False
        self._reported_words = ""
        self._warnings = SessionWarnings(profile, self.tools, self.warn_once)

    @property
    def caller(self) -> Caller:
        return self.tools.scope.caller

    def stats(self) -> Stats:
        return self._meter.stats(self.clock(), self._spending.usage, self._spending.dollars)

    def start(
        self,
        send_notice: Callable[[str], Awaitable[object]],
        *,
        send_answers: Callable[[list[Answer]], Awaitable[object]] | None = None,
        on_end: Callable[[str], object] | None = None,
        busy: Callable[[], bool] = bool,
    ) -> None:
        """`on_end(reason)` should end the call: a tool has asked to, or the engine is stopping.

        No notice is sent while `busy()`. Call `advance` when that changes.
        """
        if self._tasks or self.ended:
            raise RuntimeError("An adapter serves one conversation. Make another for the next.")
        self._on_end, self._busy = on_end or self._on_end, busy
        self._observers = Observers(self._engine._observers, self)
        spawn = self._engine._running.spawn
        self._tasks = [spawn(self._write(send_notice, send_answers), "the adapter's writer")]
        if self._callback:
            self._tasks.append(spawn(self._callback.run(), "on_event"))
        self._engine._on_stop.add(self._engine_stops)
        if self.tools.writes:
            self.tools.writes.begin()
        self._emit(events.Connected(at=self.clock(), model=self._model, scripted=False))
        self.advance()

    def end(self, *, lost: bool = False) -> None:
        """Confirmed writes go on, and what the caller has not heard falls to `on_undelivered`."""
        # The caller is handed over even if the model was lost on the way.
        handed_over = self._closing and self._closing.transfer
        self._end(("transferred" if handed_over else "error") if lost else "closed")

    async def close(self) -> None:
        """`end`, and give `on_event` a moment for the last events."""
        self.end()
        try:
            if self._tasks and asyncio.current_task() not in self._tasks:
                await asyncio.wait(self._tasks, timeout=_LAST_EVENTS_SECONDS)
        finally:
            self._engine._on_stop.discard(self._engine_stops)
            for task in self._tasks:
                if task is not asyncio.current_task():
                    task.cancel()

    async def _engine_stops(self) -> None:
        if not self.ended:
            log.error(
                "The engine stopped during a conversation in %s, which ends with it. Stay inside "
                "`async with Engine(...)` until every conversation is over.",
                self._framework.name,
            )
            self.end(lost=True)
            self._on_end("error")
        await self.close()

    def warn_once(self, message: str) -> None:
        compatibility.warn_once(self._engine, message)

    # What the framework reports.

    async def call(self, call_id: str | None, name: str, arguments: Any) -> Answer:
        """Run one call. If this is cancelled, a write goes on and its outcome becomes a notice."""
        return await self._futures.ask(ToolCall(call_id, name, arguments))

    def on_signals(
        self, signals: Iterable[incoming.Signal], *, player_is_behind: bool = False
    ) -> None:
        """`player_is_behind` means that the application has yet to take some earlier speech."""
        now = self.clock()
        for signal in signals:
            if self.ended:
                return
            if usage := tally(self._spending, signal):
                self._emit(events.UsageReported(at=now, usage=usage))
            self._warnings.on_signal(signal)
            turn = self._turns.caller.turn
            self._turns.on_signal(signal, now)
            began = self._turns.caller.turn != turn
            if began and player_is_behind and self.tools.writes:
                # Whatever the estimate says, the caller has not heard all of it.
                self.tools.writes.confirmations.void()
            barge_in = isinstance(signal, incoming.Interrupted) or signal == _CALLER_BEGAN
            if barge_in or began:
                self.doubt_calls(interrupted=barge_in)
        self.advance()

    def doubt_calls(self, *, interrupted: bool) -> None:
        """New input may have made the server cancel calls, and the framework will not say."""
        if self._inferred and not self.ended:
            self._closers += self._inferred.caller_broke_in(interrupted=interrupted)
            self._stirred.set()

    def agent_says(self, words: str, *, final: bool, interrupted: bool = False) -> None:
        """The whole utterance so far, as it is played. It is `final` once playback has ended."""
        if self.ended:
            return
        now, self._reported_speech = self.clock(), not final
        if not final:
            self._turns.on_signal(incoming.Speech(b"", ""), now)
            self._turns.owed_replies.model_spoke()
            self.tools.agent_spoke()
        words = without_markers(words).strip() or self._reported_words
        self._reported_words = "" if final else words
        if words:
            self._emit(
                events.Transcript(
                    at=now, speaker="agent", text=words, final=final, interrupted=interrupted
                )
            )
        if final and self._turns.model.in_turn:
            self._turns.on_signal(incoming.TurnComplete(None), now)
        self.advance()

    def typed(self, text: str) -> None:
        if text and not self.ended:
            self._turns.typed(text, self.clock())
            self.doubt_calls(interrupted=True)
            self.advance()

    def expect_reply(self) -> None:
        """The framework has sent the model something of its own, whose reply must not be cut."""
        self._turns.model.expect_turn(now=self.clock())
        self.advance()

    def tell(self, notice: str) -> None:
        """Send a notice in the next pause."""
        self._to_tell.append(notice)
        self.advance()

    def connection_lost(self) -> None:
        """The framework is reconnecting, so the open calls' outcomes must travel as notices."""
        if not self.ended:
            self.tools.task_table.lose_connection()
            self._turns.connection_ended(self.clock())
            if self.tools.writes:
                self.tools.writes.connection_lost()
            self.advance()

    # What time does.

    def advance(self) -> None:
        if self.ended or not self._tasks:
            return
        now, turns, writes = self.clock(), self._turns, self.tools.writes
        if calls := self._futures.take_calls():
            turns.on_signal(incoming.Calls(calls), now)
        turns.tick(now, excused=self.tools.task_table.model_is_blocked or self._reported_speech)
        if writes:
            writes.tick(now)
        turns.emit_all(turns.playback.release(now=now))
        ends_at = self._ends_at(self._closing, now) if self._closing else math.inf
        if self._closing and now >= ends_at:
            self._end(self._closing.reason)
            self._on_end(self._closing.reason)
            return
        if self.tools.task_table.has_unsent or self._closers or self._is_quiet(now):
            self._stirred.set()
        self._timer.set(
            ends_at,
            self._futures.deadline,
            turns.playback.deadline(now=now),
            writes.deadline if writes else None,
            turns.caller.deadline,
            turns.model.deadline,
        )

    def _agent_is_speaking(self, now: float) -> bool:
        return self._reported_speech or self._turns.agent_is_speaking(now)

    def _is_quiet(self, now: float) -> bool:
        """Text would cancel a blocking call, and cut off a reply."""
        turns, task_table = self._turns, self.tools.task_table
        owed = (
            task_table.model_is_blocked
            or task_table.has_unsent
            or self._futures.deadline is not None
        )
        speaking = turns.caller_is_speaking or self._agent_is_speaking(now)
        return turns.model.is_done and not (owed or speaking or self._closing or self._busy())

    async def _write(
        self,
        send_notice: Callable[[str], Awaitable[object]],
        send_answers: Callable[[list[Answer]], Awaitable[object]] | None,
    ) -> None:
        while not self.ended:
            await self._stirred.wait()
            self._stirred.clear()
            now, sending = self.clock(), None
            if self.ended:
                return
            if answers := self._take_answers(now):
                self._futures.resolve(answers)
                sending = send_answers(answers) if send_answers else None
            elif self._is_quiet(now) and (notice := self._next_notice()):
                self._turns.prompted(now)
                if self._inferred:
                    self._inferred.notice_sent()
                sending = send_notice(notice)
            else:
                continue
            self.advance()
            try:
                if sending:
                    await sending
            except Exception as error:
                # A write's outcome counts as delivered only once it is played, so none is lost.
                log.warning("%s did not send to the model: %r", self._framework.name, error)

    def _take_answers(self, now: float) -> list[Answer]:
        closers, self._closers = self._closers, []
        if answers := self.tools.take_answers():
            if self._inferred:
                answers = self._inferred.sending(answers)
            self._turns.answered(answers, now)
            if self._closing:
                self._closing.last_prompted = now
        return closers + answers

    def _next_notice(self) -> str | None:
        return self._to_tell.popleft() if self._to_tell else self.tools.take_notice()

    def _emit(self, event: events.Event) -> None:
        if isinstance(event, events.Audio | events.ClearPlayback):
            return
        self._warnings.observe(event)
        self._meter.observe(event)
        self._observers.observe(event)
        self.tools.observe(event)
        if self._callback:
            self._callback.put(event)
        if isinstance(event, _FROM_TOOLS):
            self._timer.soon()

    def _leave(self, call_id: str, transfer: tuple[str, str | None] | None) -> None:
        self._closing = Closing.asked(self._closing, call_id, transfer, now=self.clock())
        if transfer and not self._callback:
            log.error("A tool called ctx.transfer, and there is no on_event to connect the caller.")
        self._timer.soon()

    def _ends_at(self, closing: Closing, now: float) -> float:
        task_table = self.tools.task_table
        return closing.ends_at(
            speaking=self._reported_speech or self._turns.agent_is_mid_sentence(now),
            answer_owed=task_table.has_unsent or bool(task_table.find(closing.call_id or "")),
            reply_expected=not self._turns.model.is_done,
        )

    def _end(self, reason: str) -> None:
        if self.ended:
            return
        now = self.clock()
        self._turns.stop_speaking(now)
        if self._closing and self._closing.transfer and reason == "transferred":
            (to, summary), facts = self._closing.transfer, tuple(self.tools.task_table.facts())
            self._emit(events.Transferred(at=now, to=to, summary=summary, facts=facts))
        self.ended = True
        self._timer.stop()
        self._futures.close()
        self.tools.close()
        self._emit(events.Ended(at=now, reason=reason))
        self._stirred.set()


_CALLER_BEGAN = incoming.CallerActivity(True)
_FROM_TOOLS = (events.ToolFinished, events.WriteChanged, events.ConfirmationRequested)
