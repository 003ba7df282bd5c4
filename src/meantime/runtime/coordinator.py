"""Runs one conversation, whoever holds its sockets and audio.

It passes what happens to the parts that decide, on one timer. Outside code may ask `status` and
`handover`, and reaches none of the parts that are private.
"""

import math
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict

from meantime.audio.clips import Clips
from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Answer, TransferRequest
from meantime.core.context import Context
from meantime.core.errors import ModelError
from meantime.core.protocols import model_events
from meantime.core.protocols.model import Capabilities, Connection, Move
from meantime.core.protocols.observers import Observer, Observers
from meantime.core.usage import Usage
from meantime.core.writes.operation import Operation
from meantime.dialogue import notices
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.turns.closing import Closing
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.runtime.driver import Driver
from meantime.runtime.ending import Ending
from meantime.runtime.engine import Engine
from meantime.runtime.handover import Handover
from meantime.runtime.notice_sender import NoticeSender
from meantime.runtime.output.gap_filler import GapFiller
from meantime.runtime.output.pacing import Pacing
from meantime.runtime.output.verbatim import VerbatimReadBacks
from meantime.runtime.status import Status
from meantime.runtime.timer import Timer, earliest
from meantime.telemetry.spending import Spending
from meantime.telemetry.stats import Meter, Stats

_BURST_SECONDS = 0.004


class Coordinator:
    """No method waits. `clips` is None where waiting is turned off."""

    def __init__(
        self,
        engine: Engine,
        caller: Caller,
        driver: Driver,
        model: str,
        capabilities: Capabilities,
        *,
        clips: Clips | None = None,
        ways: frozenset[str] | None = None,
    ) -> None:
        self._timer = Timer(self._on_timer)
        self.clock, self.began = self._timer.clock, self._timer.began
        self.id = uuid.uuid4().hex
        self.model, self.capabilities = model, capabilities
        self.ended = False
        self._engine, self._driver = engine, driver
        self._tools = tools = engine._dispatcher(
            self.id, caller, capabilities, clock=self.clock, emit=self._emit, wake=self.wake
        )
        tools.scope.on_leave, tools.scope.ways = self._begin_closing, ways or tools.scope.ways
        self.declarations = tools.declared
        # A framework plays the audio itself, so nothing can be held back or cut.
        guards = engine._toolbox.guards if driver.is_in_control else {}
        self._facts = KnownFacts(engine._toolbox.actions, guards, tools, tools.scope.interpreting)
        self._turns = TurnTracker(capabilities, tools.scope.turns, tools, self._facts, self._emit)
        tools.scope.agent_is_mid_utterance = lambda: self._turns.replies.is_mid_utterance
        self.listens_for_voice = self._turns.listens_for_voice
        self.take_truncation = self._turns.unheard.take
        self._pacing = Pacing(self._turns, driver, self._timer)
        self._filler = GapFiller(self._turns, tools, driver, clips)
        self._notices = NoticeSender(driver, self._turns, tools, self._facts, self._filler)
        self.stages, self.digits = tools.scope.stages, tools.scope.digits
        self.stages.on_new_instructions = self._learn_instructions
        self._verbatim = VerbatimReadBacks(driver, self._turns, tools, self._filler.voice)
        self._spending = Spending(model, capabilities.prices)
        self._ending = Ending(
            self._turns, tools, driver, self._spending, self._filler.voice, self.end
        )
        self.meter = Meter(self.declarations)
        self.status = Status(driver, self._turns, tools, self._notices, self._ending, self.meter)
        self.handover = Handover(self._turns, tools, self._notices, self.advance)
        self._observers = Observers((), self)
        self._ended_at = math.inf

    # Beginning and ending.

    def open(self) -> None:
        """From here on the conversation must be ended, since it holds the caller's outcomes."""
        self._observers = Observers(self._engine._observers, self)
        if self._tools.writes:
            self._tools.writes.begin()

    def begin_in(self, language: str, *, now_in: str | None = None) -> None:
        """`now_in` is where an earlier part of the same call had got to."""
        self._tools.scope.begin_in(language)
        self._tools.scope.interpreting.language = now_in or language

    def add_observer(self, observer: Observer) -> None:
        self._observers.add(observer)

    def learn(self, instructions: str, *, earlier: str) -> None:
        """What the model is given at the start, and so may repeat."""
        self._facts.learn(instructions, lasting=True)
        if earlier:
            self._facts.looked_up(earlier[-40_000:])

    def use_model(self, name: str, capabilities: Capabilities) -> None:
        """What a model can do and what it costs belong to each connection."""
        self.model, self.capabilities = name, capabilities
        self._turns.use(capabilities)
        self._tools.declare(capabilities.blocking)
        self.stages.changes_setup = capabilities.changes_setup
        self._spending.use(name, capabilities.prices, capabilities.transcriber)
        self.declarations = self._tools.declared
        self.listens_for_voice = self._turns.listens_for_voice

    def connected(self, *, scripted: bool, greeting: str = "", move: Move | None = None) -> None:
        self.handover.has_started, now = True, self.clock()
        self._emit(events.Connected(at=now, model=self.model, scripted=scripted))
        self._report_move(move)
        self.stages.announce()
        if self.language != self._tools.scope.first_language:
            self._emit(events.LanguageChanged(at=now, language=self.language))
        if greeting:
            self._notices.greet(greeting, now)
        self.advance()

    def lose(self, error: Exception) -> None:
        """The model has gone for good. The conversation ends when its last words have played."""
        self._ending.lost = error
        self.advance()

    def end(self, reason: str, error: Exception | None = None) -> None:
        """Confirmed writes go on, and what the caller has not heard falls to `on_undelivered`."""
        if self.ended:
            return
        now = self._ended_at = self.clock()
        self.meter.sample(now, owed=False, tools=(), sound_until=now, speech_until=now)
        self._turns.stop_speaking(now)
        # The caller is handed over even if the model was lost on the way.
        closing = self._ending.closing
        if closing and closing.transfer and reason in ("transferred", "error"):
            asked, reason, error = asdict(closing.transfer), "transferred", None
            self._emit(events.Transferred(at=now, facts=tuple(self.status.facts), **asked))
        self.ended = True
        self._tools.close()
        self._timer.stop()
        last = events.Ended(at=now, reason=reason)
        self._observers.observe(last)
        self._driver.end(last, error)

    # How things stand.

    @property
    def caller(self) -> Caller:
        return self._tools.scope.caller

    @property
    def language(self) -> str:
        return self._tools.scope.language

    @property
    def usage(self) -> Usage:
        return self._spending.usage

    def stats(self) -> Stats:
        seconds = min(self.clock(), self._ended_at)
        return self.meter.stats(seconds, self._spending.usage, self._spending.dollars)

    def context(self) -> Context:
        return self._tools.scope.context("")

    def operation(self, operation_id: str) -> Operation | None:
        return next((op for op in self._tools.recent_writes() if op.id == operation_id), None)

    # What the caller and the application do.

    def caller_audio(self, pcm: bytes) -> None:
        self._turns.caller_audio(pcm, self.clock())

    def caller_activity(self, *, speaking: bool, draws_reply: bool) -> None:
        self._turns.caller_activity(self.clock(), speaking=speaking, draws_reply=draws_reply)
        self.advance()

    def typed(self, text: str, *, shown: str | None = None) -> None:
        self._emit(events.Noted(at=self.clock(), kind="typing", details={"text": text}))
        self._turns.typed(text, self.clock(), shown=shown)
        self.advance()

    def played(self, mark: int) -> None:
        now = self.clock()
        self._turns.playback.played(mark, now=now)
        if not self._pacing.go_on(now):
            self.advance()

    def press(self, key: str) -> bool:
        checks.key(key)
        self._emit(events.Noted(at=self.clock(), kind="keyed", details={}))
        if self.digits.is_open:
            self._notices.digit_prompts.key_pressed(self.clock())
        taken = self._tools.press(key)
        self.advance()
        return taken

    def confirm(self, operation_id: str | None, *, accept: bool) -> bool:
        checks.flag("accept", accept)
        writes, shown = self._tools.writes, self._tools.proposed
        if shown and operation_id in (None, shown.id):
            self._emit(events.Noted(at=self.clock(), kind="tapped", details={"accept": accept}))
        taken = writes is not None and writes.confirmations.tap(operation_id, accept=accept)
        self.advance()
        return taken

    def cancel(self, call_id: str) -> bool:
        if found := self._tools.cancel(call_id):
            self._emit(
                events.Noted(at=self.clock(), kind="cancelled", details={"call_id": call_id})
            )
        return found

    def use_telephone(self) -> None:
        """The caller has a keypad and no screen."""
        self._tools.scope.ways -= {"tap"}
        self._tools.scope.has_screen = False

    # What the model does, and what is sent to it.

    def on_model_events(self, happened: Sequence[model_events.ModelEvent]) -> None:
        now = self.clock()
        only = happened[0] if len(happened) == 1 and not self.ended else None
        if isinstance(only, model_events.Speech):
            self._spending.model_replied()
            if not self._pacing.take(only, now):
                self.advance()
            return
        for event in happened:
            if self.ended:
                return
            self._report(self._spending.observe(event))
            self._turns.on_model_event(event, now)
        if self._driver.is_in_control and not any(
            isinstance(event, model_events.Speech) for event in happened
        ):
            # These come in bursts, and a quick tool's answer should not wait behind them.
            self.wake(after=_BURST_SECONDS)
        else:
            self.advance()

    def agent_says(self, words: str, *, final: bool, interrupted: bool = False) -> None:
        """For a framework that plays the audio: the utterance so far, `final` once it has ended."""
        if not self.ended:
            self._turns.reported(words, self.clock(), final=final, interrupted=interrupted)
            self.advance()

    def take_answers(self, adjust: Callable[[list[Answer]], list[Answer]] = list) -> list[Answer]:
        """Everything that is ready. The taker must send it, as `adjust` has left it."""
        answers = self._tools.take_answers()
        if answers:
            answers = adjust(answers)
            if self._ending.closing:
                self._ending.closing.last_prompted = self.clock()
            self._turns.answered(answers, self.clock())
            self.wake()
        return answers

    def withdraw(self, call_ids: list[str]) -> None:
        """These calls may have been cancelled, so their answers may reach nobody."""
        self._turns.on_model_event(model_events.Cancellation(call_ids), self.clock())
        self.wake()

    def leave_to_notice(self, answer: Answer) -> bool:
        """For an answer that may reach nobody. Returns whether a notice will carry its outcome."""
        return self._tools.writes is not None and self._tools.writes.outbox.leave_to_notice(answer)

    def tell(self, notice: str) -> None:
        """Send a notice in the next pause."""
        self._notices.add(notices.Notice(notice))
        self.advance()

    def expect_reply(self) -> None:
        """The framework has sent the model something of its own, whose reply must not be cut."""
        self._turns.model.expect_turn(now=self.clock())
        self.advance()

    # What happens to the connection.

    def disconnected(self) -> None:
        """Open calls' outcomes must now travel as notices. It may come twice for a connection."""
        if self.ended:
            return
        self._report(self._spending.end_turn())
        self.handover.lose_connection(self.clock(), will_be_told=self._driver.is_in_control)
        self.advance()

    def reconnected(
        self,
        to: Connection,
        *,
        move: Move | None,
        reason: str,
        has_unheard_speech: bool,
        queued: Collection[str],
    ) -> None:
        now = self.clock()
        self._report_move(move)
        gap = self.handover.regain_connection(
            now, resumed=to.resumed, has_unheard_speech=has_unheard_speech, queued=queued
        )
        self._emit(events.Reconnected(at=now, resumed=to.resumed, seconds=gap, reason=reason))
        self.advance()

    # What time does.

    def wake(self, after: float = 0.0) -> None:
        self._pacing.need_full_pass(self.clock() + after)

    def advance(self) -> None:
        """Do whatever is due, and set the timer for the next thing."""
        self._pacing.begin_full_pass()
        if self.ended or not self.handover.has_started:
            return
        now, turns, tools, ending = self.clock(), self._turns, self._tools, self._ending
        turns.tick(now, excused=tools.task_table.model_is_blocked or not self._driver.is_connected)
        if tools.writes:
            tools.writes.tick(now)
        self._pacing.play(now)
        waits = tools.waits()
        filled = [wait for wait in waits if self._filler.is_on and wait.filled]
        try:
            due = [self._notices.advance(now, filled, ending.closing)]
        except ModelError as error:
            ending.lost, due = error, []
        due.append(self._verbatim.advance(now, is_wanted=not (ending.closing or ending.lost)))
        due.append(self._filler.advance(now, filled, is_wanted=not ending.is_saying_goodbye))
        due += [self._driver.advance(now), ending.advance(now)]
        if self.ended:
            return
        self._pacing.play(now)
        if turns.unheard.has_news:
            self._driver.answers_are_ready()
        awaited = self.status.take_stock(now, waits)
        next_due = earliest(*due, turns.deadline, tools.writes.deadline if tools.writes else None)
        is_undisturbed = not (awaited or ending.closing or ending.lost)
        self._pacing.end_full_pass(now, next_due, is_undisturbed=is_undisturbed)

    def _on_timer(self) -> None:
        if not self._pacing.on_timer(self.clock()):
            self.advance()

    def _emit(self, event: events.Event) -> None:
        self._observers.observe(event)
        if isinstance(event, events.Noted):
            return
        self._driver.emit(event)
        self.meter.observe(event)
        if isinstance(event, events.Audio):
            return
        for part in (self._facts, self.handover, self._turns.outcomes, self._notices, self._tools):
            part.observe(event)
        if isinstance(event, events.ToolFinished):
            self._driver.answers_are_ready()
        if isinstance(event, _FROM_TOOLS):
            self.wake()

    def _learn_instructions(self, words: str) -> None:
        self._facts.learn(words, lasting=True)
        self._driver.answers_are_ready()

    def _report(self, usage: Usage | None) -> None:
        if usage:
            self._emit(events.UsageReported(at=self.clock(), usage=usage))

    def _report_move(self, move: Move | None) -> None:
        if move:
            # The silences were the old model's.
            self._turns.replies.forget_strikes()
            self._emit(events.FailedOver(at=self.clock(), model=self.model, **asdict(move)))

    def _begin_closing(self, call_id: str, transfer: TransferRequest | None) -> None:
        ending = self._ending
        ending.closing = Closing.asked(ending.closing, call_id, transfer, now=self.clock())
        self.wake()


_FROM_TOOLS = (
    events.ToolFinished,
    events.ToolProgress,
    events.WriteChanged,
    events.ConfirmationRequested,
)
