"""Who is speaking, and who owes a reply: applies each side's signals to the cores."""

from collections.abc import Callable
from typing import Protocol

from meantime.core import events
from meantime.core.calls import Answer, Scheduling
from meantime.core.loudness import VoiceDetector, is_audible
from meantime.core.pcm import INPUT_BYTES_PER_SECOND
from meantime.core.text import MarkerFilter
from meantime.dialogue import notices
from meantime.dialogue.output.guard import Guard, Judge
from meantime.dialogue.output.playback import Playback
from meantime.dialogue.turns.model import ModelTurns
from meantime.dialogue.turns.owed_replies import OwedReplies
from meantime.engine.dispatcher import Dispatcher
from meantime.models.gemini import incoming
from meantime.models.gemini.profiles import Profile


class Hearing(Protocol):
    """How the session's model follows the caller."""

    profile: Profile
    speech_interrupts: bool
    manual_activity: bool


class TurnTracker:
    def __init__(
        self,
        hearing: Hearing,
        tools: Dispatcher,
        judge: Judge,
        emit: Callable[[events.Event], None],
    ) -> None:
        self.playback = Playback()
        self.guard = Guard(self.playback, judge)
        self.caller = tools.scope.turns
        self.model = ModelTurns()
        self.owed_replies = OwedReplies()
        self.caller_spoke_until = 0.0
        # A result has gone to the model, which has yet to speak.
        self.result_awaited = False
        self._hearing, self._tools, self._emit = hearing, tools, emit
        self._we_interrupted = False
        self._crossed_turn: int | None = None
        self._answered_turn = 0
        self._turn_had_substance = self._spoke_last = self._turn_had_words = False
        self._agent_markers, self._caller_markers = MarkerFilter(), MarkerFilter()
        # Only consent needs to know when the caller spoke, and only if nothing else says.
        is_signalled = hearing.profile.signals_activity or hearing.manual_activity
        self._voice = VoiceDetector() if tools.writes and not is_signalled else None

    def agent_is_speaking(self, now: float) -> bool:
        return self.guard.is_holding or self.playback.is_speaking(now=now)

    def agent_is_mid_sentence(self, now: float) -> bool:
        """Playback can run dry while the rest of the speech is still on its way."""
        return self.agent_is_speaking(now) or (self.model.generating and self._spoke_last)

    @property
    def agent_only_speaks(self) -> bool:
        """More speech is coming or queued, and neither the guard nor the caller is in its way."""
        more = (self.model.generating and self._spoke_last) or self.playback.has_queued_speech
        checked = self.guard.unheard is None and not (
            self.guard.is_holding or self.guard.is_judging
        )
        return more and checked and not (self.caller_is_speaking or self.playback.has_filler)

    @property
    def caller_is_speaking(self) -> bool:
        return self.caller.speaking or self.caller.deadline is not None

    @property
    def reply_must_wait(self) -> bool:
        """Our text crossed the news that the caller had begun, so nothing cuts off its reply."""
        return self.caller.speaking and self._crossed_turn == self.caller.turn

    @property
    def listens_for_voice(self) -> bool:
        return self._voice is not None

    def caller_audio(self, pcm: bytes, now: float) -> None:
        if self._voice and self._voice.hears(pcm):
            self.caller.times.voice(len(pcm) / INPUT_BYTES_PER_SECOND, now=now)

    def typed(self, text: str, now: float, *, shown: str | None = None) -> None:
        self.stop_speaking(now)
        self._follow_caller(self.caller.typed(text, shown=shown, now=now), now)
        self.owed_replies.caller_spoke(text, may_be_ignored=False)
        self.prompted(now)

    def prompted(self, now: float) -> None:
        """Text went to the model, which cuts off whatever it was saying."""
        self.model.expect_turn(now=now)
        self._we_interrupted = True

    def caller_activity(self, now: float, *, speaking: bool, draws_reply: bool = True) -> None:
        if speaking:
            # Our playback runs behind the server's estimate, so its signal may never come.
            if self._hearing.speech_interrupts:
                self.stop_speaking(now)
            self._follow_caller(self.caller.started(now=now), now)
            prompted = self._we_interrupted or self.owed_replies.waiting_line_is_due
            if prompted and self._hearing.speech_interrupts and not self._hearing.manual_activity:
                self._crossed_turn = self.caller.turn
        elif self.caller.speaking:
            self._follow_caller(self.caller.stopped(now=now), now)
            if draws_reply:
                self.model.expect_turn(now=now)

    def answered(self, answers: list[Answer], now: float) -> None:
        honoured = self._hearing.profile.scheduling == "honoured"
        spoken = [a for a in answers if a.scheduling is not Scheduling.SILENT or not honoured]
        final = [answer for answer in spoken if not answer.closes_lost_call]
        if any(answer.scheduling is None for answer in final):
            self.emit_all(self.guard.end_utterance(now=now))
            self.owed_replies.reply_ended()
            self.model.expect_continuation(now=now)
        elif final:
            self.model.expect_turn(now=now)
        elif spoken:
            self.model.expect_perhaps(now=now)
        if owed := [answer for answer in final if answer.scheduling is not Scheduling.SILENT]:
            self.owed_replies.sent_results(
                [notices.result(answer) for answer in owed],
                take_their_turn=all(answer.scheduling is Scheduling.WHEN_IDLE for answer in owed),
            )
            self.result_awaited = True
        self._we_interrupted |= any(answer.scheduling is Scheduling.INTERRUPT for answer in final)

    def on_signal(self, signal: incoming.Signal, now: float) -> None:
        match signal:
            case incoming.Speech(pcm, words):
                self._model_replied(now)
                words = self._agent_markers.feed(words)
                self.emit_all(self.guard.speech(pcm, words, now=now))
                self._spoke_last = True
                self._turn_had_words |= bool(words.strip())
                if is_audible(pcm):
                    self._turn_had_substance, self.result_awaited = True, False
                    self.owed_replies.model_spoke()
                    self._tools.agent_spoke()
            case incoming.Calls(calls):
                self._model_replied(now)
                self.emit_all(self.guard.pause(now=now))
                self._turn_had_substance, self._spoke_last = True, False
                self.owed_replies.model_called()
                self._tools.receive(calls)
            case incoming.Cancellation(ids):
                self._tools.withdraw(ids)
            case incoming.CallerWords(text):
                if text := self._caller_markers.feed(text):
                    self._follow_caller(self.caller.heard(text, now=now), now)
            case incoming.CallerActivity(speaking) if not self._hearing.manual_activity:
                self.caller_activity(now, speaking=speaking)
            case incoming.Interrupted():
                self._interrupted(now)
            case incoming.GenerationComplete():
                self.model.generation_complete()
                self.emit_all(self.guard.generation_complete(now=now))
                self.owed_replies.reply_ended()
            case incoming.TurnComplete(in_progress):
                self._turn_complete(now, in_progress)

    def pass_on(self, pcm: bytes, now: float) -> bool:
        """Play more sound of the sentence under way, if nothing need hold it up."""
        mid_sentence = self._spoke_last and self.model.generating and self._turn_had_substance
        if not (mid_sentence and self.guard.is_open(now=now)):
            return False
        audio = self.playback.send_at_once(pcm, now=now)
        if audio:
            self.model.excuse(now=now)
            self._emit(audio)
        return audio is not None

    def connection_ended(self, now: float) -> None:
        """No more of the turn in flight will come, and no signal that the caller has stopped."""
        if self.guard.is_holding and self.model.generating:
            self.guard.forget()
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.give_up()
        if not self._hearing.manual_activity:
            self.caller.lose_signals(now=now)

    def stop_speaking(self, now: float) -> None:
        self.emit_all(self.guard.barge_in(now=now, mid_generation=self.model.generating))

    def tick(self, now: float, *, excused: bool) -> None:
        self.emit_all(self.guard.tick(now=now))
        if excused or self.agent_is_speaking(now) or self.caller.speaking:
            self.model.excuse(now=now)
        if self.caller.deadline is not None and now >= self.caller.deadline:
            was_speaking = self.caller.speaking
            self._follow_caller(self.caller.settle(now=now), now)
            if was_speaking and not self.model.in_turn:
                self.model.expect_turn(now=now)
        if self.model.deadline is not None and now >= self.model.deadline:
            self.model.give_up()
            self.owed_replies.waiting_line_is_due = False
            self.emit_all(self.guard.end_utterance(now=now))

    def emit_all(self, happened: list[events.Event]) -> None:
        for event in happened:
            self._emit(event)

    def _interrupted(self, now: float) -> None:
        # After a catch there is nothing left of that turn to stop, and our own clip may be playing.
        if not (self._we_interrupted and not self.model.generating and self.playback.has_filler):
            self.stop_speaking(now)
        self.guard.forget()
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.interrupted(now=now)
        self.owed_replies.reply_ended()
        self._turn_had_substance = True
        if not (self._hearing.profile.signals_activity or self._we_interrupted):
            self._follow_caller(self.caller.presumed_started(now=now), now)
        self._we_interrupted = False

    def _turn_complete(self, now: float, in_progress: bool | None) -> None:
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.turn_complete(now=now, in_progress=in_progress)
        self.owed_replies.reply_ended()
        if not (self._turn_had_substance or in_progress):
            self._follow_caller(self.caller.settle(now=now), now)
            if self._turn_had_words:
                # It meant to speak, and the caller heard nothing.
                self.owed_replies.sent(None)
            else:
                self.owed_replies.chose_silence()
            if self.owed_replies.owed:
                # Some models end an empty turn and then begin the real one.
                self.model.expect_perhaps(now=now)
        self._turn_had_substance = self._turn_had_words = False

    def _model_replied(self, now: float) -> None:
        if self.caller.deadline is not None:
            self._follow_caller(self.caller.settle(now=now), now)
        self._answered_turn = self.caller.turn if not self.caller.speaking else self._answered_turn
        if not self.model.in_turn:
            self._we_interrupted = self._turn_had_substance = self._turn_had_words = False
        self.model.output(now=now)

    def _follow_caller(self, happened: list[events.Event], now: float) -> None:
        if self.caller.turn != self._tools.task_table.turn:
            self._tools.caller_began_turn()
        self._tools.task_table.caller_speaking = self.caller.speaking
        for event in happened:
            self.caller_spoke_until = now
            spoken = isinstance(event, events.Transcript) and event.final and self.caller.is_voice
            # A transcript can come after the reply to it has begun.
            if spoken and self._answered_turn != self.caller.turn:
                assert isinstance(event, events.Transcript)
                proactive = self._hearing.profile.chooses_silence
                self.owed_replies.caller_spoke(event.text, may_be_ignored=proactive)
            self._emit(event)
