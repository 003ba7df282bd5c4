"""Runs one conversation: passes what happens to the parts that decide, on one timer."""

import json
import math
import uuid
from collections.abc import Callable

from meantime.audio.clips import Clips
from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.calls import Answer
from meantime.core.errors import ModelError
from meantime.core.observers import Observers
from meantime.core.usage import Usage
from meantime.dialogue import notices
from meantime.dialogue.history import History
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.output.waiting import Wait
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.models.gemini import history as histories
from meantime.models.gemini import incoming
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.setup import Json
from meantime.runtime.ending import Ending
from meantime.runtime.engine import Engine
from meantime.runtime.event_stream import EventStream
from meantime.runtime.gap_filler import GapFiller
from meantime.runtime.notice_sender import NoticeSender
from meantime.runtime.reconnection import Link
from meantime.runtime.send_queue import Text
from meantime.runtime.tally import tally
from meantime.runtime.timer import Timer, earliest
from meantime.runtime.upkeep import Upkeep
from meantime.telemetry.spending import Spending
from meantime.telemetry.stats import Meter, Stats

# An ordinary reply can take this long to begin, and needs no tone.
_ORDINARY_DELAY = 2.0
_BURST_SECONDS = 0.004


class Director:
    """`clips` is None where waiting is turned off."""

    def __init__(
        self, engine: Engine, dialler: Dialler, caller: Caller, clips: Clips | None
    ) -> None:
        self._timer = Timer(self._on_timer_due)
        self.clock = self._timer.clock
        self.id = uuid.uuid4().hex
        self.dialler = dialler
        self.ended = False
        self.stream = EventStream()
        self.spending = Spending(dialler.model)
        self.link = Link(dialler, self, self.clock)
        blocking = dialler.profile.blocking
        self.tools = engine._dispatcher(
            self.id,
            caller,
            blocking,
            language=dialler.language,
            clock=self.clock,
            emit=self._emit,
            wake=self._wake,
        )
        self.tools.scope.on_leave = self._begin_closing
        self._declarations = engine._toolbox.declarations(blocking)
        self._facts = KnownFacts(engine._toolbox, self.tools)
        self._turns = TurnTracker(dialler, self.tools, self._facts, self._emit)
        self._fills_gaps = clips is not None
        self._filler = GapFiller(self._turns.playback, clips or Clips())
        self._notice_sender = NoticeSender(
            dialler, self.link, self._turns, self.tools, self._facts, self._filler
        )
        self._upkeep = Upkeep(self.link, trailing_silence=not dialler.manual_activity)
        self._ending = Ending(self._turns, self.tools, self.stream, self.spending, self._end)
        self._meter = Meter(self._declarations)
        self._history = History()
        self._earlier_history: list[Json] = []
        self._advance_due = math.inf
        # Until then the agent's speech needs pacing and nothing else.
        self._only_pacing = False
        self._started = self._idle = self._cut_off = False
        self._down_since: float | None = None
        self._ended_at = math.inf
        self._observers = Observers(engine._observers, self)

    @property
    def caller(self) -> Caller:
        return self.tools.scope.caller

    async def start(self, instructions: str, history: list[Json], greeting: str) -> None:
        self._earlier_history = history
        self._facts.learn(f"{instructions} {greeting}", lasting=True)
        if history:
            self._facts.looked_up(json.dumps(history, ensure_ascii=False)[-40_000:])
        connection = await self.link.open(instructions, list(self._declarations.values()))
        if self.ended:
            self.link.stop()
            return
        self._started, now = True, self.clock()
        self._emit(events.Connected(at=now, model=self.dialler.model, scripted=connection.scripted))
        if greeting:
            self._notice_sender.greet(greeting, now)
        self.advance()

    async def close(self, reason: str) -> None:
        self._end(reason)
        await self.link.closed()

    def stats(self) -> Stats:
        seconds = min(self.clock(), self._ended_at)
        return self._meter.stats(seconds, self.spending.usage, self.spending.dollars)

    # What the application does.

    def heard(self, pcm: bytes) -> None:
        if self._turns.listens_for_voice:
            self._turns.caller_audio(pcm, self.clock())
        if self.dialler.manual_activity or not self.link.send_queue.hold(pcm):
            self.link.send_audio(pcm, now=self.clock())
            self._timer.by(self._upkeep.silence_due)

    def typed(self, text: str, shown: str | None) -> None:
        self.link.send(Text(notices.from_caller(text)))
        self._act(lambda now: self._turns.typed(text, now, shown=shown))

    def caller_activity(self, *, speaking: bool, draws_reply: bool) -> None:
        self._act(
            lambda now: self._turns.caller_activity(now, speaking=speaking, draws_reply=draws_reply)
        )

    def played(self, mark: int) -> None:
        now = self.clock()
        self._turns.playback.played(mark, now=now)
        self._pace_or_advance(now)

    def _act(self, action: Callable[[float], None]) -> None:
        action(self.clock())
        self.advance()

    # What the link does.

    def on_signals(self, signals: list[incoming.Signal]) -> None:
        now = self.clock()
        if self._only_pacing and len(signals) == 1 and isinstance(signals[0], incoming.Speech):
            self._go_on_speaking(signals[0], now)
            return
        for signal in signals:
            if self.ended:
                return
            if isinstance(signal, incoming.GoAway):
                self._upkeep.go_away(signal.seconds, now=now)
            self._report(tally(self.spending, signal))
            self._turns.on_signal(signal, now)
        if any(isinstance(signal, incoming.Speech) for signal in signals):
            self.advance()
        else:
            # These come in bursts, and a quick tool's answer should not wait behind them.
            self._wake(after=_BURST_SECONDS)

    def take_answers(self) -> list[Answer]:
        answers = self.tools.take_answers()
        if answers:
            if self._ending.closing:
                self._ending.closing.last_prompted = self.clock()
            self._turns.answered(answers, self.clock())
            self._wake()
        return answers

    def on_audio_dropped(self) -> None:
        # What was lost may have been "no, wait".
        if self.tools.writes:
            self.tools.writes.confirmations.void()

    def on_disconnecting(self) -> None:
        if self.ended:
            return
        now = self.clock()
        if self._down_since is None:
            turns = self._turns
            self._down_since = now
            self._cut_off = turns.model.generating and turns.agent_is_speaking(now)
        self._report(self.spending.end_turn())
        self.tools.task_table.lose_connection(
            last_answers_in_doubt=self._turns.owed_replies.has_untold
        )
        self._turns.connection_ended(now)
        self.advance()

    def history(self) -> list[Json]:
        turns = self._history.turns(without_last_words=self._turns.owed_replies.caller_said)
        if words := self._turns.playback.unfinished_words():
            turns.append(("model", words))
        if standing := self._facts.standing() if self._started else None:
            turns.append(("user", notices.standing(standing)))
        return self._earlier_history + histories.turns(turns)

    def on_reconnected(self, *, resumed: bool, replayed: bool, reason: str) -> None:
        now = self.clock()
        gap, self._down_since = now - (self._down_since or now), None
        if not resumed:
            self.tools.task_table.forget_lost_calls()
        self._upkeep.reconnected(now=now)
        # The service has yet to hear this audio, and so to say that the caller is speaking.
        if replayed or self.link.send_queue.may_hold_speech:
            self._turns.model.expect_perhaps(now=now)
        self.on_audio_dropped()
        self._notice_sender.after_reconnect(cut_off=self._cut_off)
        self._emit(events.Reconnected(at=now, resumed=resumed, seconds=gap, reason=reason))
        self.advance()

    def on_link_lost(self, error: Exception) -> None:
        self._ending.lost = error
        self.advance()

    # What time does.

    def advance(self) -> None:
        """Do whatever is due, and set the timer for the next thing."""
        self._advance_due = math.inf
        if self.ended or not self._started:
            return
        now, turns, tools = self.clock(), self._turns, self.tools
        turns.tick(now, excused=tools.task_table.model_is_blocked or not self.link.is_up)
        if tools.writes:
            tools.writes.tick(now)
        self._play(now)
        waits = tools.waits()
        filled = [wait for wait in waits if self._fills_gaps and wait.filled]
        try:
            due = [self._notice_sender.advance(now, filled, self._ending.closing)]
        except ModelError as error:
            self._ending.lost, due = error, []
        due += [self._fill(now, filled), self._mind_the_link(now), self._ending.advance(now)]
        if self.ended:
            return
        self._play(now)
        awaited = self._take_stock(now, waits)
        writes_due = tools.writes.deadline if tools.writes else None
        parts = (turns.guard, turns.caller, turns.model)
        # Something above may have asked for another pass.
        others_due = earliest(self._advance_due, *due, writes_due, *(p.deadline for p in parts))
        self._only_pacing = turns.agent_only_speaks and not (awaited or self._ending.is_near)
        playback_due = turns.playback.deadline(now=now) if self._may_play else None
        self._advance_due = others_due if self._only_pacing else earliest(others_due, playback_due)
        if self._only_pacing and not turns.playback.has_queued_speech:
            playback_due = None
        self._timer.set(others_due, playback_due, self._upkeep.send_silence(now))

    def _go_on_speaking(self, speech: incoming.Speech, now: float) -> None:
        """Most of a call's work is passing speech on, which leaves all else as it was."""
        turns = self._turns
        if not speech.words and self.stream.wants_audio and turns.pass_on(speech.pcm, now):
            return
        in_same_turn = turns.model.generating
        turns.on_signal(speech, now)
        self._only_pacing &= in_same_turn
        self._pace_or_advance(now)

    def _pace_or_advance(self, now: float) -> None:
        turns = self._turns
        if self._only_pacing and now < self._advance_due:
            self._play(now)
            if turns.agent_only_speaks and self.stream.wants_audio:
                if turns.playback.is_speaking(now=now):
                    turns.model.excuse(now=now)
                self._timer.by(self._advance_due)
                if turns.playback.has_queued_speech:
                    self._timer.set(turns.playback.deadline(now=now))
                return
        self.advance()

    @property
    def _may_play(self) -> bool:
        return self.stream.wants_audio and not self._turns.reply_must_wait

    def _play(self, now: float) -> None:
        if self._may_play:
            self._turns.emit_all(self._turns.playback.release(now=now))

    def _fill(self, now: float, waits: list[Wait]) -> float:
        turns = self._turns
        if not self._fills_gaps or self._ending.is_saying_goodbye:
            return self._filler.advance(now=now, needed=False, model_may_speak=True)
        slow_at = turns.caller_spoke_until + _ORDINARY_DELAY
        slow = turns.owed_replies.owed == "surely" and turns.caller.turn > 0
        held_up = turns.guard.is_holding or turns.guard.unheard is not None
        after_tool = turns.result_awaited or self.tools.task_table.has_undelivered
        needed = bool(waits) or held_up or after_tool or (slow and now >= slow_at)
        blocked = self.tools.task_table.model_is_blocked or not all(wait.spoken for wait in waits)
        due = self._filler.advance(
            now=now,
            needed=needed and not turns.caller.speaking and self.stream.wants_audio,
            model_may_speak=self.link.is_up and not blocked,
        )
        return min(due, slow_at) if slow and now < slow_at else due

    def _mind_the_link(self, now: float) -> float:
        writes = self.tools.writes
        # A move voids a spoken consent, and turns open calls into notices.
        busy = self.tools.task_table.has_work or (writes and writes.confirmations.current)
        return self._upkeep.advance(now, good_moment=not busy and self._notice_sender.is_quiet(now))

    def _take_stock(self, now: float, waits: list[Wait]) -> bool:
        """Returns whether the caller is waiting for something."""
        turns = self._turns
        at_rest = self.link.is_up and turns.model.is_done and not self._ending.closing
        owed = self.tools.task_table.has_work or self._notice_sender.has_news
        speaking = turns.agent_is_speaking(now) or turns.caller_is_speaking
        idle = at_rest and not (owed or speaking)
        if idle and not self._idle:
            turns.owed_replies.at_rest()
            turns.result_awaited = False
            self._emit(events.Idle(at=now))
        self._idle = idle
        reply_due = turns.owed_replies.owed or turns.guard.is_holding or turns.result_awaited
        awaited = bool(waits or reply_due or self.tools.task_table.has_undelivered)
        playback = turns.playback
        heard_until = now if playback.is_inaudible else math.inf
        self._meter.sample(
            now,
            owed=awaited and not turns.caller.speaking,
            tools=(wait.tool for wait in waits),
            sound_until=min(heard_until, playback.dry_at),
            speech_until=min(heard_until, playback.speech_until - playback.round_trip),
        )
        return awaited

    def _on_timer_due(self) -> None:
        now = self.clock()
        if now >= self._advance_due or self._turns.playback.has_queued_speech:
            self._pace_or_advance(now)
        self._timer.set(self._advance_due, self._upkeep.send_silence(now))

    def _wake(self, after: float = 0.0) -> None:
        due = self.clock() + after
        self._only_pacing, self._advance_due = False, min(self._advance_due, due)
        self._timer.by(due)

    def _emit(self, event: events.Event) -> None:
        self.stream.put(event)
        self._meter.observe(event)
        self._observers.observe(event)
        if isinstance(event, events.Audio):
            return
        for part in (self._facts, self._history, self._notice_sender, self.tools):
            part.observe(event)
        if isinstance(event, events.ToolFinished):
            self.link.wake()
            self._note_result(event)
        if isinstance(event, _FROM_TOOLS):
            self._wake()

    def _report(self, usage: Usage | None) -> None:
        if usage:
            self._emit(events.UsageReported(at=self.clock(), usage=usage))

    def _note_result(self, event: events.ToolFinished) -> None:
        # Writes are told from the ledger's record instead, as they then stand.
        if event.outcome and not event.operation_id and event.outcome.status != "superseded":
            self._history.note(notices.earlier_result(event.tool, event.outcome))

    def _begin_closing(self, call_id: str, transfer: tuple[str, str | None] | None) -> None:
        self._ending.leave(call_id, transfer, now=self.clock())
        self._wake()

    def _end(self, reason: str, error: Exception | None = None) -> None:
        if self.ended:
            return
        now = self._ended_at = self.clock()
        self._meter.sample(now, owed=False, tools=(), sound_until=now, speech_until=now)
        self._turns.stop_speaking(now)
        # The caller is handed over even if the model was lost on the way.
        closing = self._ending.closing
        if closing and closing.transfer and reason in ("transferred", "error"):
            (to, summary), reason, error = closing.transfer, "transferred", None
            facts = tuple(self.tools.task_table.facts())
            self._emit(events.Transferred(at=now, to=to, summary=summary, facts=facts))
        self.ended = True
        self.tools.close()
        self.link.stop()
        self._only_pacing = False
        self._timer.stop()
        last = events.Ended(at=now, reason=reason)
        self._observers.observe(last)
        self.stream.end(last, error)


_FROM_TOOLS = (
    events.ToolFinished,
    events.ToolProgress,
    events.WriteChanged,
    events.ConfirmationRequested,
)
