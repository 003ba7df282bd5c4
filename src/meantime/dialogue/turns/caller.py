"""Follows the caller's turns from activity signals, transcripts and typed text.

3.8 signals when speech starts and ends. 2.5 sends only fragments of transcript, so there the
caller counts as speaking from the first fragment until the model replies or the fragments stop.
"""

from meantime.core import events
from meantime.core.text import shortened
from meantime.dialogue.output.playback import MAX_UTTERANCE
from meantime.dialogue.turns.speech_times import SpeechTimes

_QUIET_SECONDS = 1.0


class CallerTurns:
    def __init__(self) -> None:
        self.times = SpeechTimes()
        self.turn = 0
        self.speaking = False
        self.is_voice = False
        self.deadline: float | None = None
        self._signalled = False
        self._words = ""
        # No order is promised, so a turn's transcript may come after its end, or after the reply.
        self._words_are_late = False

    def started(self, *, now: float, speech_id: str | None = None) -> list[events.Event]:
        """A signal that speech began."""
        inferred_already = self.speaking
        due = [] if inferred_already else self._begin(now)
        self._signalled, self.deadline = True, None
        self.times.started(now=now, speech_id=speech_id)
        return due

    def presumed_started(self, *, now: float) -> list[events.Event]:
        """A sign of speech, from a model that will not signal its end."""
        due = [] if self.speaking else self._begin(now)
        if not self._signalled:
            self.deadline = now + _QUIET_SECONDS
            self.times.presumed(now=now)
        return due

    def stopped(self, *, now: float) -> list[events.Event]:
        if not self.speaking:
            return []
        self._words_are_late = self._signalled and not self._words
        self.speaking = self._signalled = False
        self.times.stopped(now=now)
        return [*self._finish(now), events.SpeechEnded(at=now)]

    def heard(self, text: str, *, now: float) -> list[events.Event]:
        if self._words_are_late:
            due, self.deadline = [], now + _QUIET_SECONDS
        else:
            due = self.presumed_started(now=now)
        self.times.heard(text, now=now)
        self._words = shortened(self._words + text, MAX_UTTERANCE)
        return [*due, _transcript(self._words, now, final=False)]

    def transcribed(self, speech_id: str, text: str | None, *, now: float) -> list[events.Event]:
        """All the words of one stretch of speech, or None if they will never be known."""
        if not self.times.is_named:
            return self.heard(text, now=now) if text else []
        self.times.transcribed(speech_id, text, now=now)
        words = shortened(text or "", MAX_UTTERANCE)
        return [_transcript(words, now, final=True)] if words.strip() else []

    def typed(self, text: str, *, shown: str | None, now: float) -> list[events.Event]:
        due = self.settle(now=now)
        self.turn += 1
        self.is_voice = False
        self.times.typed(text, shown=shown, now=now)
        return [*due, _transcript(text, now, final=True)]

    def lose_signals(self, *, now: float) -> None:
        """The connection that would have signalled the end of this speech has gone."""
        if self._signalled:
            self._signalled, self.deadline = False, now + _QUIET_SECONDS

    def settle(self, *, now: float) -> list[events.Event]:
        """Close what no signal will close: the model has replied, or the deadline has come."""
        if self.deadline is None:
            return []
        if self.speaking:
            return self.stopped(now=now)
        self._words_are_late = False
        return self._finish(now)

    def _begin(self, now: float) -> list[events.Event]:
        due = self._finish(now)
        self.turn += 1
        self.speaking, self.is_voice, self._words_are_late = True, True, False
        return [*due, events.SpeechStarted(at=now)]

    def _finish(self, now: float) -> list[events.Event]:
        words, self._words, self.deadline = self._words, "", None
        return [_transcript(words, now, final=True)] if words.strip() else []


def _transcript(text: str, now: float, *, final: bool) -> events.Event:
    return events.Transcript(at=now, speaker="caller", text=text.strip(), final=final)
