"""When the caller's words were spoken, which is not when their transcript came.

A stretch of speech is known from activity signals, or else from the caller's audio. Words go to
the stretch that the model names, or else to the oldest recent one that has none. With neither
source, their arrival has to stand in.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

from meantime.core.text import shortened

QUIET_SECONDS = 0.3
# A shorter pause does not end a turn for the service either.
_PAUSE_SECONDS = 0.7
# How late a transcript usually can be, and how late if nothing newer could have caused it.
_LATE_SECONDS, _LATEST_SECONDS = 4.0, 10.0
_LEAST_WAIT_SECONDS = 2.5
# How long a transcript that has been promised is waited for, from the end of its speech.
PROMISED_SECONDS = 5.0
# A sound shorter than this, which no words follow, was a click or a knock.
_SHORTEST_WORD_SECONDS = 0.15
_LONGEST_CHUNK_SECONDS = 0.5
_MOST_STRETCHES = 32
_MOST_CHARACTERS = 2_000


@dataclass(eq=False, slots=True)
class Stretch:
    source: Literal["signal", "audio", "transcript", "typed"]
    began: float
    # Infinite while it goes on.
    ended: float
    words: str = ""
    first_words_at: float = math.inf
    last_words_at: float = -math.inf
    # The proposal that was on the screen as this was typed.
    shown: str | None = None
    # Some of its words were too many to keep, and they could have been "no".
    is_shortened: bool = False
    # The model's name for it, if its transcript will bear that name.
    id: str | None = None
    transcript: Literal["promised", "given", "lost"] | None = None

    @property
    def lacks_words(self) -> bool:
        return self.is_shortened or self.transcript in ("promised", "lost")

    def could_end_with_words_from(self, at: float) -> bool:
        return at > (self.ended - _PAUSE_SECONDS if self.source == "audio" else self.began)

    @property
    def is_transcribed(self) -> bool:
        is_cut_short = self.source == "audio" and self.last_words_at <= self.ended - _PAUSE_SECONDS
        return bool(self.words.strip()) and not is_cut_short


class SpeechTimes:
    def __init__(self) -> None:
        self._stretches: deque[Stretch] = deque(maxlen=_MOST_STRETCHES)
        # Until then, the words of speech that has ended are on their way.
        self.promised_by: float | None = None

    def started(self, *, now: float, speech_id: str | None = None) -> None:
        last = self._last
        if not (last and last.ended == math.inf):
            self._stretches.append(last := Stretch("signal", now, math.inf))
        last.source, last.id = "signal", speech_id
        last.transcript = "promised" if speech_id else None

    @property
    def is_named(self) -> bool:
        """Whether the model names stretches of speech."""
        return any(stretch.id for stretch in self._stretches)

    def transcribed(self, speech_id: str, words: str | None, *, now: float) -> None:
        for stretch in self._stretches:
            if stretch.id == speech_id:
                stretch.transcript = "lost" if words is None else "given"
                self._add_words(stretch, words or "", now)
        self._note_promises()

    def tick(self, *, now: float) -> None:
        if self.promised_by is not None and now >= self.promised_by:
            for stretch in self._promised():
                stretch.transcript = "lost"
            self.promised_by = None

    def lose_transcripts(self) -> None:
        """Their connection has gone."""
        for stretch in self._stretches:
            if stretch.transcript == "promised":
                stretch.transcript = "lost"
        self.promised_by = None

    def lose_last_words(self) -> None:
        """The session that heard the last speech has gone, perhaps before it gave any words."""
        last = self._last
        if last and last.source == "signal" and not (last.transcript or last.words.strip()):
            last.transcript = "lost"

    @property
    def last_transcript(self) -> str | None:
        return self._last.transcript if self._last else None

    def _promised(self) -> list[Stretch]:
        return [s for s in self._stretches if s.transcript == "promised" and s.ended < math.inf]

    def _note_promises(self) -> None:
        self.promised_by = max((s.ended + PROMISED_SECONDS for s in self._promised()), default=None)

    def stopped(self, *, now: float) -> None:
        for stretch in self._stretches:
            if stretch.ended == math.inf:
                stretch.ended = now
        self._note_promises()

    def voice(self, seconds: float, *, now: float) -> None:
        """A chunk of the caller's audio holds their voice."""
        last, until = self._last, now + min(seconds, _LONGEST_CHUNK_SECONDS)
        if last and last.source == "audio" and now < last.ended + _PAUSE_SECONDS:
            last.ended = max(last.ended, until)
        elif not (last and last.ended == math.inf):
            self._stretches.append(Stretch("audio", now, until))

    def presumed(self, *, now: float) -> None:
        """The service has shown that there is speech, without saying when."""
        if self._owner(now) is None:
            self._stretches.append(Stretch("transcript", now, math.inf))

    def heard(self, words: str, *, now: float) -> None:
        stretch = self._owner(now)
        if stretch is None:
            self._stretches.append(stretch := Stretch("transcript", now, now))
        self._add_words(stretch, words, now)

    def _add_words(self, stretch: Stretch, words: str, now: float) -> None:
        stretch.is_shortened |= len(stretch.words + words) > _MOST_CHARACTERS
        stretch.words = shortened(stretch.words + words, _MOST_CHARACTERS)
        if words.strip():
            stretch.first_words_at, stretch.last_words_at = min(stretch.first_words_at, now), now

    def typed(self, words: str, *, shown: str | None, now: float) -> None:
        kept = shortened(words, _MOST_CHARACTERS)
        self._stretches.append(Stretch("typed", now, now, kept, now, now, shown, kept != words))

    @property
    def complete_at(self) -> float:
        """When all the words of the speech so far will have come, if they are coming."""
        last, before = self._last, self._before_last
        if last is None:
            return -math.inf
        ended = max(stretch.ended for stretch in self._stretches)
        if last.id or self.promised_by is not None:
            return max(ended + QUIET_SECONDS, self.promised_by or ended)
        # The words of the speech before show how late transcripts are just now.
        lag = max(0.0, before.last_words_at - before.ended) if before else 0.0
        if not last.is_transcribed:
            return ended + max(_LEAST_WAIT_SECONDS, min(lag, _LATE_SECONDS) + _PAUSE_SECONDS)
        if last.source != "audio" or not before or before.last_words_at < last.began - 1.0:
            lag = 0.0
        return max(ended + min(lag, _LATE_SECONDS), last.last_words_at) + QUIET_SECONDS

    def since(self, at: float, *, now: float) -> list[Stretch]:
        """The stretches that began then or later."""
        last, before = self._last, self._before_last
        if last and not (last.id or last.words.strip()) and now >= self.complete_at:
            if before and before.words and last.could_end_with_words_from(before.first_words_at):
                # Only one of the two had words, and they came late enough to be the second's.
                self._stretches.remove(before)
                last.words, last.last_words_at = before.words, before.last_words_at
                last.first_words_at, last.is_shortened = before.first_words_at, before.is_shortened
            elif last.source == "audio" and last.ended - last.began < _SHORTEST_WORD_SECONDS:
                self._stretches.pop()
        return [stretch for stretch in self._stretches if stretch.began >= at]

    def reaches_back_to(self, at: float) -> bool:
        return len(self._stretches) < _MOST_STRETCHES or self._stretches[0].began < at

    @property
    def _last(self) -> Stretch | None:
        return self._stretches[-1] if self._stretches else None

    @property
    def _before_last(self) -> Stretch | None:
        """The latest speech with words, before the last stretch."""
        earlier = list(self._stretches)[-2::-1]
        return next((s for s in earlier if s.words.strip() and s.source != "typed"), None)

    def _owner(self, now: float) -> Stretch | None:
        """The stretch that words arriving now belong to."""
        spoken = [stretch for stretch in self._stretches if stretch.source != "typed"]
        spoken = [stretch for stretch in spoken if not stretch.id]
        worded = max((n for n, stretch in enumerate(spoken) if stretch.words.strip()), default=-1)
        words_at = spoken[worded].last_words_at if worded >= 0 else -math.inf
        # One transcript can cover several stretches, and then no more words follow it.
        covered_until = words_at if now > words_at + _LEAST_WAIT_SECONDS else -math.inf
        wordless = [stretch for stretch in spoken[worded + 1 :] if stretch.ended > covered_until]
        if recent := [stretch for stretch in wordless if now < stretch.ended + _LATE_SECONDS]:
            return recent[0]
        if wordless and now < wordless[-1].ended + _LATEST_SECONDS:
            return wordless[-1]
        if not spoken:
            return None
        last = spoken[-1]
        patience = 0.0 if last.source == "transcript" else _LATE_SECONDS
        return last if now < last.ended + patience else None
