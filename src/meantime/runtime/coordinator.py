"""Runs one conversation, whoever holds its sockets and audio.

It passes what happens to the parts that decide, on one timer. Nothing outside reaches those parts.
"""

import math
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from typing import Any

from meantime.audio.clips import Clips
from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Answer, Fact, TransferRequest
from meantime.core.context import Context
from meantime.core.errors import ModelError
from meantime.core.protocols import model_events
from meantime.core.protocols.model import Capabilities, Connection, Move, Turn
from meantime.core.protocols.observers import Observer, Observers
from meantime.core.usage import Usage
from meantime.core.writes.operation import Operation
from meantime.dialogue import notices
from meantime.dialogue.history import History
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.output.waiting import Wait
from meantime.dialogue.turns.closing import Closing
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.task_table import Task
from meantime.language.phrases import name_of
from meantime.runtime.driver import Driver
from meantime.runtime.ending import Ending
from meantime.runtime.engine import Engine
from meantime.runtime.notice_sender import NoticeSender
from meantime.runtime.output.gap_filler import GapFiller
from meantime.runtime.output.pacing import Pacing
from meantime.runtime.output.verbatim import VerbatimReadBacks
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
        self.ended = self.is_idle = False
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
        self._history = History()
        self._observers = Observers((), self)
        self._started = self._cut_off = False
        self._down_since: float | None = None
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
        self._spending.use(name, capabilities.prices)
        self.declarations = self._tools.declared
        self.listens_for_voice = self._turns.listens_for_voice

    def connected(self, *, scripted: bool, greeting: str = "", move: Move | None = None) -> None:
        self._started, now = True, self.clock()
        self._emit(events.Connected(at=now, model=self.model, scripted=scripted))
        self._report_move(move)
        self.stages.announce()
        if self.language != self._tools.scope.first_language:
            self._emit(events.LanguageChanged(at=now, language=self.language))
        if greeting:
            self._notices.greet(greeting, now)
        self.advance()

    def go_on_from(self, first_id: str, state: dict[str, Any], told: Sequence[Operation]) -> None:
        """This is a later part of a call, whose caller has heard how the `told` writes ended."""
        self._tools.scope.first_conversation_id = first_id
        self.state.update(state)
        for op in told:
            assert self._tools.writes
            self._tools.writes.outbox.track(op, changed_in_turn=-1)

    def take_over(self, owed: Sequence[Operation], unanswered: str | None) -> None:
        """Go on from a conversation that was cut off, with its writes and its open question."""
        for op in owed:
            assert self._tools.writes
            self._tools.writes.outbox.take_over(op)
        if unanswered:
            # As a notice, not a turn: a repeat counts as new once the caller has spoken.
            self._turns.replies.caller_spoke(unanswered, may_be_ignored=False, now=self.clock())
            self._notices.after_reconnect(cut_off=False, queued=())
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
            self._emit(events.Transferred(at=now, facts=tuple(self.facts), **asked))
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
    def state(self) -> dict[str, Any]:
        return self._tools.scope.state

    @property
    def has_apologized(self) -> bool:
        return self._ending.has_apologized

    @property
    def facts(self) -> list[Fact]:
        return self._tools.task_table.facts()

    @property
    def usage(self) -> Usage:
        return self._spending.usage

    @property
    def open_calls(self) -> list[Task]:
        return self._tools.task_table.open_tasks()

    @property
    def tool_awaiting_spoken_yes(self) -> str | None:
        proposal = self._tools.writes and self._tools.writes.confirmations.current
        return proposal.write.op.tool if proposal and "speech" in proposal.by else None

    @property
    def awaiting_typed_answer(self) -> str | None:
        return self._tools.writes.confirmations.open_to_typing if self._tools.writes else None

    @property
    def stage(self) -> str | None:
        return self.stages.name

    @property
    def awaits_digits(self) -> bool:
        """The prompt has been said, and it is the caller's turn at the keypad."""
        return self._notices.digit_prompts.is_callers_turn

    @property
    def caller_turn(self) -> int:
        return self._turns.caller.turn

    @property
    def caller_is_speaking(self) -> bool:
        return self._turns.caller.speaking

    @property
    def has_news(self) -> bool:
        return self._tools.has_news

    @property
    def sound_ends_at(self) -> float:
        """When the player, by the playback clock, will have played all that it has been given."""
        return self._turns.playback.dry_at

    def agent_is_speaking(self, now: float) -> bool:
        return self._turns.agent_is_speaking(now)

    def agent_is_audible(self, now: float) -> bool:
        return self._turns.playback.is_speaking(now=now)

    def can_move(self, now: float) -> bool:
        """A new connection voids a spoken consent, and turns open calls into notices."""
        busy = self._tools.task_table.has_work or self._tools.proposed
        return not busy and self._notices.is_quiet(now)

    def stats(self) -> Stats:
        seconds = min(self.clock(), self._ended_at)
        return self.meter.stats(seconds, self._spending.usage, self._spending.dollars)

    def context(self) -> Context:
        return self._tools.scope.context("")

    def operation(self, operation_id: str) -> Operation | None:
        return next((op for op in self._tools.recent_writes() if op.id == operation_id), None)

    def history(self) -> list[Turn]:
        """What a new session must be told."""
        turns = self._history.turns(without_last_words=self._turns.replies.caller_said)
        if words := self._turns.playback.unfinished_words():
            turns.append(("model", words))
        if standing := self._tools.standing() if self._started else None:
            turns.append(("user", notices.standing(standing)))
        if self._started and self.language != self._tools.scope.first_language:
            turns.append(("user", notices.language(name_of(self.language))))
        return [Turn(role, [{"text": text}]) for role, text in turns if text.strip()]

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

    def void_consent(self) -> None:
        """Some of the caller's speech went unheard, and it may have been "no, wait"."""
        if self._tools.writes:
            self._tools.writes.confirmations.void()

    # What the model does, and what is sent to it.

    def on_model_events(self, happened: Sequence[model_events.ModelEvent]) -> None:
        now = self.clock()
        only = happened[0] if len(happened) == 1 and not self.ended else None
        if isinstance(only, model_events.Speech) and self._pacing.is_all_that_happens:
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
        now, turns, will_be_told = self.clock(), self._turns, self._driver.is_in_control
        if self._down_since is None:
            self._down_since = now
            self._cut_off = turns.model.generating and turns.agent_is_speaking(now)
        self._report(self._spending.end_turn())
        in_doubt = will_be_told and (turns.replies.has_untold or turns.hush.is_on)
        self._tools.task_table.lose_connection(last_answers_in_doubt=in_doubt)
        turns.connection_ended(now)
        if not will_be_told:
            # A framework does not say when it is back, nor what reached either side.
            self.void_consent()
            turns.take_untold()
        self.advance()

    def forget_lost_calls(self) -> None:
        """The new session never made them."""
        self._tools.task_table.forget_lost_calls()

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
        gap, self._down_since = now - (self._down_since or now), None
        self._report_move(move)
        if not to.resumed:
            self.forget_lost_calls()
        self._turns.replies.excuse(now=now)
        # The service has yet to hear this audio, and so to say that the caller is speaking.
        if has_unheard_speech:
            self._turns.model.expect_perhaps(now=now)
        self.void_consent()
        self._notices.after_reconnect(cut_off=self._cut_off, queued=queued)
        self._emit(events.Reconnected(at=now, resumed=to.resumed, seconds=gap, reason=reason))
        self.advance()

    # What time does.

    def wake(self, after: float = 0.0) -> None:
        self._pacing.need_full_pass(self.clock() + after)

    def advance(self) -> None:
        """Do whatever is due, and set the timer for the next thing."""
        self._pacing.begin_full_pass()
        if self.ended or not self._started:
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
        due.append(self._verbatim.advance(now))
        due.append(self._filler.advance(now, filled, is_wanted=not ending.is_saying_goodbye))
        due += [self._driver.advance(now), ending.advance(now)]
        if self.ended:
            return
        self._pacing.play(now)
        if turns.unheard.has_news:
            self._driver.answers_are_ready()
        awaited = self._take_stock(now, waits)
        next_due = earliest(*due, turns.deadline, tools.writes.deadline if tools.writes else None)
        is_undisturbed = not (awaited or ending.closing or ending.lost)
        self._pacing.end_full_pass(now, next_due, is_undisturbed=is_undisturbed)

    def _on_timer(self) -> None:
        if not self._pacing.on_timer(self.clock()):
            self.advance()

    def _take_stock(self, now: float, waits: list[Wait]) -> bool:
        """Returns whether the caller is waiting for something."""
        turns, playback, driver = self._turns, self._turns.playback, self._driver
        at_rest = driver.is_connected and turns.model.is_done and not self._ending.closing
        speaking = turns.agent_is_speaking(now) or turns.caller_is_speaking
        idle = at_rest and not (speaking or self._tools.has_news or self._notices.has_news)
        if idle and not self.is_idle:
            turns.replies.at_rest()
        was_idle, self.is_idle = self.is_idle, idle
        reply_due = turns.replies.owed or turns.guard.is_holding or turns.replies.result_awaited
        awaited = bool(waits or reply_due or self._tools.task_table.has_undelivered)
        # Only a driver that is in control knows what the caller hears.
        if driver.is_in_control:
            if idle and not was_idle:
                self._emit(events.Idle(at=now))
            heard_until = now if playback.is_inaudible else math.inf
            self.meter.sample(
                now,
                owed=awaited and not turns.caller.speaking,
                tools=(wait.tool for wait in waits),
                sound_until=min(heard_until, playback.dry_at),
                speech_until=min(heard_until, playback.speech_until - playback.round_trip),
            )
        return awaited

    def _emit(self, event: events.Event) -> None:
        self._observers.observe(event)
        if isinstance(event, events.Noted):
            return
        self._driver.emit(event)
        self.meter.observe(event)
        if isinstance(event, events.Audio):
            return
        for part in (self._facts, self._history, self._turns, self._notices, self._tools):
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
