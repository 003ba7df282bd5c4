"""Who is speaking, and who owes a reply: applies each side's events to the cores."""

import logging
import math
from collections.abc import Callable
from typing import Protocol

from meantime.core import events
from meantime.core.calls import Answer, Scheduling, ToolCall
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, VoiceDetector, is_audible
from meantime.core.protocols import model_events
from meantime.core.protocols.model import Capabilities
from meantime.core.text import MarkerFilter, without_markers
from meantime.dialogue.notices import Notice
from meantime.dialogue.output.guard import Guard
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.output.playback import Playback
from meantime.dialogue.output.unheard_speech import UnheardSpeech
from meantime.dialogue.turns.caller import CallerTurns
from meantime.dialogue.turns.hush import Hush
from meantime.dialogue.turns.model import ModelTurns
from meantime.dialogue.turns.owed_replies import OwedReplies
from meantime.dialogue.turns.retelling import Retelling, Teller

log = logging.getLogger("meantime")

# Stands for the caller's words when they were never transcribed.
_WORDS_LOST = "(What they said was lost. Ask them to say it again.)"


class Tools(Teller, Protocol):
    @property
    def has_writes(self) -> bool: ...

    def receive(self, calls: list[ToolCall]) -> None: ...

    def withdraw(self, call_ids: list[str]) -> None: ...

    def someone_spoke(self) -> None: ...

    def notice_for(self, answer: Answer) -> Notice: ...


class TurnTracker:
    def __init__(
        self,
        capabilities: Capabilities,
        caller: CallerTurns,
        tools: Tools,
        facts: KnownFacts,
        emit: Callable[[events.Event], None],
    ) -> None:
        self.playback = Playback()
        facts.awaits_callers_words = lambda: caller.times.promised_by is not None
        self.guard = Guard(self.playback, facts)
        self.unheard = UnheardSpeech(self.guard)
        self.caller = caller
        self.model = ModelTurns(capabilities.reply_seconds)
        self.replies = OwedReplies()
        self.outcomes = Retelling(self.replies, tools, facts)
        self.hush = Hush()
        self.caller_spoke_until = 0.0
        self._own_speech_is_last = False
        self._tools, self._emit = tools, emit
        self._we_interrupted = False
        self._crossed_turn: int | None = None
        self._answered_turn = self._followed_turn = self._lost_turn = 0
        self._turn_had_substance = self._spoke_last = self._turn_had_words = False
        # The utterance that a framework is playing, if it plays them.
        self._reported: str | None = None
        self._agent_markers, self._caller_markers = MarkerFilter(), MarkerFilter()
        self._voice: VoiceDetector | None = None
        self.use(capabilities)

    def use(self, capabilities: Capabilities) -> None:
        self.capabilities, self.model.reply_seconds = capabilities, capabilities.reply_seconds
        self.playback.words_come_early = capabilities.words_come_early
        # Only consent needs to know when the caller spoke, and only if nothing else says.
        is_signalled = capabilities.signals_speech or capabilities.is_marked_manually
        is_needed = self._tools.has_writes and not is_signalled
        self._voice = (self._voice or VoiceDetector()) if is_needed else None

    @property
    def deadline(self) -> float:
        words_due = self.caller.times.promised_by
        times = (self.guard.deadline, self.caller.deadline, self.model.deadline, words_due)
        return min((at for at in times if at is not None), default=math.inf)

    def agent_is_speaking(self, now: float) -> bool:
        is_reported = self._reported is not None
        return is_reported or self.guard.is_holding or self.playback.is_speaking(now=now)

    def agent_is_mid_sentence(self, now: float) -> bool:
        """Playback can run dry while the rest of the speech is still on its way."""
        return self.agent_is_speaking(now) or (self.model.generating and self._spoke_last)

    def speaks_itself(self, now: float) -> bool:
        """What is playing is the runtime's utterance, with none of the model's behind it."""
        playing = self.playback.is_speaking(now=now) and not self.playback.only_fills
        return playing and self._own_speech_is_last

    def speak(self, pieces: list[tuple[bytes, str]], now: float) -> None:
        """An utterance of the runtime's own, which needs no guard."""
        self.emit_all(self.guard.end_utterance(now=now))
        size = sum(len(pcm) for pcm, _ in pieces)
        self.unheard.runtime_speaks(size)
        for pcm, words in pieces:
            self.playback.add(pcm, words, is_in_step=True)
        self.playback.end_utterance()
        self._own_speech_is_last, self._spoke_last = True, False
        # A result that led straight to another call is not going to be spoken about.
        self.replies.result_awaited &= self.replies.owed is not None
        self._tools.someone_spoke()

    def stop_own_speech(self, now: float) -> None:
        if self.speaks_itself(now):
            self.emit_all(self.playback.clear(now=now, mid_generation=False))

    def _hush_unless_owed(self) -> None:
        if not self.replies.owed:
            self.hush.begin()

    @property
    def agent_only_speaks(self) -> bool:
        """More speech is coming or queued, and neither the guard nor the caller is in its way."""
        more = (self.model.generating and self._spoke_last) or self.playback.has_queued_speech
        guarded = self.guard.unheard is not None or self.guard.is_holding or self.guard.is_judging
        return more and not (guarded or self.caller_is_speaking or self.playback.has_filler)

    @property
    def _model_is_mid_speech(self) -> bool:
        return self._spoke_last and self.model.generating and self._turn_had_substance

    @property
    def is_gathering_speech(self) -> bool:
        """More of the sentence under way would only join what the guard holds."""
        return self._model_is_mid_speech and self.guard.is_gathering and not self.caller_is_speaking

    @property
    def caller_is_speaking(self) -> bool:
        return self.caller.speaking or self.caller.deadline is not None

    @property
    def caller_awaits_reply(self) -> bool:
        is_coming = self.caller.times.last_transcript == "promised" and not self.model.is_done
        is_unanswered = is_coming and self._answered_turn != self.caller.turn
        return is_unanswered or (self.replies.owed == "surely" and self.caller.turn > 0)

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
        self.replies.caller_spoke(text, may_be_ignored=False, now=now)
        self.prompted(now)

    def prompted(self, now: float) -> None:
        """Text went to the model, which cuts off whatever it was saying."""
        self.model.expect_turn(now=now)
        self.hush.lift()
        self._we_interrupted = True

    def told_of_read_back(self, now: float) -> None:
        self.model.expect_perhaps(now=now)
        self._we_interrupted = True
        self._hush_unless_owed()

    def caller_activity(
        self, now: float, *, speaking: bool, draws_reply: bool = True, speech_id: str | None = None
    ) -> None:
        if speaking:
            # Our playback runs behind the server's estimate, so its signal may never come.
            if self.capabilities.speech_interrupts:
                self.stop_speaking(now)
            self._follow_caller(self.caller.started(now=now, speech_id=speech_id), now)
            prompted = self._we_interrupted or self.replies.waiting_line_is_due
            is_detected = not self.capabilities.is_marked_manually
            if prompted and is_detected and self.capabilities.speech_interrupts:
                self._crossed_turn = self.caller.turn
        elif self.caller.speaking:
            self._follow_caller(self.caller.stopped(now=now), now)
            if draws_reply:
                self.model.expect_turn(now=now)

    def answered(self, answers: list[Answer], now: float) -> None:
        honoured = self.capabilities.schedules_results
        spoken = [a for a in answers if a.scheduling is not Scheduling.SILENT or not honoured]
        final = [a for a in spoken if not (a.closes_lost_call or a.outcome.said_to_caller)]
        if any(answer.scheduling is None and not answer.closes_lost_call for answer in spoken):
            self.emit_all(self.guard.end_utterance(now=now))
            self.replies.reply_ended()
        if any(answer.scheduling is None for answer in final):
            self.model.expect_continuation(now=now)
        elif final:
            self.model.expect_turn(now=now)
        elif spoken:
            self.model.expect_perhaps(now=now)
        if owed := [answer for answer in final if answer.scheduling is not Scheduling.SILENT]:
            self.replies.sent(
                [self._tools.notice_for(answer) for answer in owed],
                now=now,
                wait_turn=all(answer.scheduling is Scheduling.WHEN_IDLE for answer in owed),
            )
            self.replies.result_awaited = True
            self.hush.lift()
        elif any(answer.outcome.said_to_caller for answer in answers):
            self._hush_unless_owed()
        self._we_interrupted |= any(answer.scheduling is Scheduling.INTERRUPT for answer in final)

    def on_model_event(self, event: model_events.ModelEvent, now: float) -> None:
        match event:
            case model_events.Speech(pcm, words):
                self.unheard.arriving(event)
                mid_utterance = self.model.in_turn and self._spoke_last
                self._model_replied(now)
                if self.hush.drops(mid_utterance=mid_utterance):
                    self._spoke_last = False
                    return
                self._own_speech_is_last = False
                words = self._agent_markers.feed(words)
                self.emit_all(self.guard.speech(pcm, words, now=now))
                self._spoke_last = True
                self._turn_had_words |= bool(words.strip())
                if is_audible(pcm):
                    self._turn_had_substance = True
                    self.replies.model_spoke()
                    self._tools.someone_spoke()
            case model_events.Calls(calls):
                self._model_replied(now)
                self.emit_all(self.guard.pause(now=now))
                self._turn_had_substance, self._spoke_last = True, False
                self.hush.next_utterance()
                self.replies.model_called()
                self._tools.receive(calls)
            case model_events.Cancellation(ids):
                self._tools.withdraw(ids)
                self.outcomes.calls_cancelled(ids)
            case model_events.CallerWords(text):
                if text := self._caller_markers.feed(text):
                    self._follow_caller(self.caller.heard(text, now=now), now)
            case model_events.Transcribed(speech_id, said):
                spoke_until = self.caller_spoke_until
                self._follow_caller(self.caller.transcribed(speech_id, said, now=now), now)
                # Their wait runs from the end of their speech, however late its words are.
                self.caller_spoke_until = spoke_until if self.caller.times.is_named else now
            case model_events.CallerActivity(speaking) if not self.capabilities.is_marked_manually:
                self.caller_activity(now, speaking=speaking, speech_id=event.speech_id)
            case model_events.Interrupted():
                self._interrupted(now)
            case model_events.GenerationComplete():
                self.model.generation_complete()
                self.emit_all(self.guard.generation_complete(now=now))
                self.replies.reply_ended()
            case model_events.TurnComplete(in_progress, failure):
                self._turn_complete(now, in_progress, failure)
            case model_events.Grounding(queries, sources, html):
                self._emit(
                    events.Grounded(at=now, queries=queries, sources=sources, suggestions_html=html)
                )

    def reported(self, words: str, now: float, *, final: bool, interrupted: bool) -> None:
        """A framework is playing these words, or with `final` has finished them."""
        if not final:
            self.on_model_event(model_events.Speech(b"", ""), now)
            self.replies.model_spoke()
            self._tools.someone_spoke()
        words = without_markers(words).strip() or self._reported or ""
        self._reported = None if final else words
        if words:
            self._emit(
                events.Transcript(
                    at=now, speaker="agent", text=words, final=final, interrupted=interrupted
                )
            )
        if final and self.model.in_turn:
            self._turn_complete(now, None)

    def pass_on(self, speech: model_events.Speech, now: float) -> bool:
        """Play or queue more sound of the sentence under way, if nothing need hold it up."""
        if not (self._model_is_mid_speech and self.guard.is_open(now=now)):
            return False
        if self.playback.has_queued_speech and self.playback.has_room_for(speech.pcm):
            self.unheard.arriving(speech)
            self.playback.add(speech.pcm, "")
        elif audio := self.playback.send_at_once(speech.pcm, now=now):
            self.unheard.arriving(speech, is_passed_on=True)
            self._emit(audio)
        else:
            return False
        self.model.excuse(now=now)
        return True

    def connection_ended(self, now: float) -> None:
        """No more of the turn in flight will come, and no signal that the caller has stopped."""
        if self.guard.is_holding and self.model.generating:
            self.guard.forget()
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.give_up()
        self.unheard.forget()
        self.caller.times.lose_transcripts()
        if not self.capabilities.is_marked_manually:
            self.caller.lose_signals(now=now)

    def owe_lost_words(self, now: float) -> None:
        """Speech is owed a reply even if nobody will ever know what was said."""
        is_new = self.caller.turn not in (self._answered_turn, self._lost_turn)
        if is_new and self.caller.times.last_transcript == "lost":
            self._lost_turn = self.caller.turn
            self.replies.caller_spoke(_WORDS_LOST, may_be_ignored=False, now=now)

    def stop_speaking(self, now: float) -> None:
        self.emit_all(self.guard.barge_in(now=now, mid_generation=self.model.generating))

    def tick(self, now: float, *, excused: bool) -> None:
        self.caller.times.tick(now=now)
        self.owe_lost_words(now)
        self.emit_all(self.guard.tick(now=now))
        if excused:
            self.replies.excuse(now=now)
        # Waiting lines could otherwise excuse a mute model for ever.
        in_the_way = self.guard.is_holding or not self.playback.only_fills
        if excused or (in_the_way and self.agent_is_speaking(now)) or self.caller.speaking:
            self.model.excuse(now=now)
        if self.caller.deadline is not None and now >= self.caller.deadline:
            was_speaking = self.caller.speaking
            self._follow_caller(self.caller.settle(now=now), now)
            was_heard = self.caller.times.last_transcript != "lost"
            if was_speaking and was_heard and not self.model.in_turn:
                self.model.expect_turn(now=now)
        if self.model.deadline is not None and now >= self.model.deadline:
            self.model.give_up()
            self.replies.waiting_line_is_due = False
            self.emit_all(self.guard.end_utterance(now=now))

    def emit_all(self, happened: list[events.Event]) -> None:
        for event in happened:
            self._emit(event)

    def _interrupted(self, now: float) -> None:
        # After a catch there is nothing left of that turn to stop, and our own clip may be playing.
        is_clip = self.playback.has_filler and not self.model.generating
        if not (self._we_interrupted and (is_clip or self.speaks_itself(now))):
            self.stop_speaking(now)
        self.guard.forget()
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.interrupted(now=now)
        self.replies.reply_ended()
        self._turn_had_substance = True
        if not (self.capabilities.signals_speech or self._we_interrupted):
            self._follow_caller(self.caller.presumed_started(now=now), now)
        self._we_interrupted = False

    def _turn_complete(
        self, now: float, in_progress: bool | None, failure: str | None = None
    ) -> None:
        self.emit_all(self.guard.end_utterance(now=now))
        self.model.turn_complete(now=now, in_progress=in_progress)
        self.replies.reply_ended()
        if in_progress:
            self.replies.excuse(now=now)
        if failure:
            log.warning("The model's reply failed: %s.", failure)
            self._follow_caller(self.caller.settle(now=now), now)
            self._emit(events.ReplyFailed(at=now, reason=failure))
            self.replies.reply_failed(failure, now=now)
            self.model.expect_perhaps(now=now)
        elif self._turn_had_substance and self._spoke_last:
            self.replies.reply_succeeded()
        elif not (self._turn_had_substance or in_progress):
            self._follow_caller(self.caller.settle(now=now), now)
            if self._turn_had_words:
                # It meant to speak, and the caller heard nothing.
                self.replies.sent((), now=now)
            else:
                self.replies.chose_silence()
            if self.replies.owed:
                # Some models end an empty turn and then begin the real one.
                self.model.expect_perhaps(now=now)
        self._turn_had_substance = self._turn_had_words = False

    def _model_replied(self, now: float) -> None:
        if self.caller.deadline is not None:
            self._follow_caller(self.caller.settle(now=now), now)
        self._answered_turn = self.caller.turn if not self.caller.speaking else self._answered_turn
        if not self.model.in_turn:
            self._we_interrupted = self._turn_had_substance = self._turn_had_words = False
            self.hush.next_utterance()
        self.model.output(now=now)
        self.replies.model_replied(now=now)

    def _follow_caller(self, happened: list[events.Event], now: float) -> None:
        if self.caller.turn != self._followed_turn:
            self._followed_turn = self.caller.turn
            self._tools.someone_spoke()
            self.replies.caller_began()
            self.hush.lift()
            # The service does not know that it is playing, and so will not interrupt it.
            if self.capabilities.speech_interrupts:
                self.stop_own_speech(now)
        for event in happened:
            self.caller_spoke_until = now
            spoken = isinstance(event, events.Transcript) and event.final and self.caller.is_voice
            # A transcript can come after the reply to it has begun.
            if spoken and self._answered_turn != self.caller.turn:
                assert isinstance(event, events.Transcript)
                proactive = self.capabilities.may_stay_silent
                self.replies.caller_spoke(event.text, may_be_ignored=proactive, now=now)
            self._emit(event)
