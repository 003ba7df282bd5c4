"""Stands between the model's speech and playback, and stops claims that are not yet true.

Text cannot be matched to a stretch of audio. So a turn is either played and cut at the first
claim, which the caller may have heard, or held whole until its transcript has been checked.
"""

from collections import deque
from dataclasses import dataclass
from typing import Protocol

from meantime.core import events
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.dialogue.output.playback import MAX_BUFFERED_SECONDS, MAX_UTTERANCE, Playback
from meantime.language.values.text import last_sentences

_TRAILING_TEXT_SECONDS = 0.2
_TRANSCRIPT_SECONDS = 6.0
# A claim fits in this much text, and checking no more keeps a long turn's cost linear.
_WINDOW = 600
_MOST_PASSAGES = 64
# After a barge-in, the speech already on its way is dropped until the server has stopped too.
_IN_FLIGHT_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Catch:
    text: str
    tool: str | None


class Undecided:
    """The interpreter has yet to reply."""


@dataclass(slots=True)
class _Passage:
    """Words to judge, with their sound if it is held."""

    words: str
    complete: bool
    held: list[tuple[bytes, str]]
    # Its words came after its sound had gone to playback.
    is_late: bool = False
    # Its utterance has ended, and ends in playback when it is released.
    is_last: bool = False
    is_over: bool = False


class Judge(Protocol):
    def holds(self) -> bool: ...

    def false_claim(self, words: str, *, complete: bool) -> Catch | Undecided | None: ...


class Guard:
    def __init__(self, playback: Playback, judge: Judge) -> None:
        # The words of the turn last stopped, until the model has been told.
        self.unheard: str | None = None
        self._playback = playback
        self._judge = judge
        self._words = ""
        self._held: list[tuple[bytes, str]] = []
        self._held_bytes = 0
        self._to_judge: deque[_Passage] = deque()
        self._last_words_at = 0.0
        self._generated = False
        # The last words of a turn whose audio has all gone to playback. More text may trail it.
        self._released: str | None = None
        self._stopped = False
        self._mute_until = 0.0

    @property
    def is_holding(self) -> bool:
        return bool(self._held) or any(passage.held for passage in self._to_judge)

    @property
    def is_gathering(self) -> bool:
        """It holds a turn whose end has yet to come, so more speech brings no deadline nearer."""
        return bool(self._held) and not self._generated

    @property
    def kept_bytes(self) -> int:
        """A running count of the model's speech that has been played, or still may be."""
        held = (self._held, *(passage.held for passage in self._to_judge))
        return self._playback.kept_bytes + sum(len(pcm) for each in held for pcm, _ in each)

    @property
    def is_judging(self) -> bool:
        return bool(self._to_judge)

    @property
    def deadline(self) -> float | None:
        if not self._held:
            return None
        checkable = self._generated and self._words.strip()
        return self._last_words_at + (_TRAILING_TEXT_SECONDS if checkable else _TRANSCRIPT_SECONDS)

    def is_open(self, *, now: float) -> bool:
        """Whether sound without words would go straight to playback."""
        shut = self._stopped or self._held or self._to_judge or now < self._mute_until
        return not (shut or self._judge.holds())

    def speech(self, pcm: bytes, words: str, *, now: float) -> list[events.Event]:
        if self._stopped or now < self._mute_until:
            return []
        is_late = self._released is not None and not (pcm or self._held)
        if self._released is not None and is_late:
            recent = self._released = last_sentences(self._released + words, _WINDOW + len(words))
        else:
            self._words = (self._words + words)[-MAX_UTTERANCE:]
            recent = last_sentences(self._words, _WINDOW + len(words)) if words else ""
        if not is_late and (self.is_holding or self._judge.holds()):
            return self._hold(pcm, words, now)
        # Late words wait with their sound, if that is still being judged.
        waits = self.is_holding
        if words:
            self._submit(
                _Passage(recent, self._generated, [(pcm, words)] if waits else [], is_late)
            )
        due = self._decide(now)
        if not (self._stopped or waits):
            self._playback.add(pcm, words)
            if self._playback.overflowed:
                self._stopped, self.unheard = True, ""
        return due

    def generation_complete(self, *, now: float) -> list[events.Event]:
        self._generated, self._mute_until = True, 0.0
        if not self._held:
            return self._check(now)
        if self._words.strip():
            self._last_words_at = now
        return []

    def pause(self, *, now: float) -> list[events.Event]:
        """The model has called a tool, and may say no more until that is answered."""
        due = self._check(now) if self._words.strip() else []
        if not self._held:
            self._words = ""
        return due

    def end_utterance(self, *, now: float) -> list[events.Event]:
        due = self._check(now)
        for passage in self._to_judge:
            passage.is_over = True
        if self.is_holding:
            self._to_judge[-1].is_last = True
        else:
            self._playback.end_utterance()
        self._words, self._generated, self._stopped, self._mute_until = "", False, False, 0.0
        self._released = None
        return due

    def barge_in(self, *, now: float, mid_generation: bool) -> list[events.Event]:
        self.forget()
        if mid_generation:
            self._mute_until = now + _IN_FLIGHT_SECONDS
        return self._playback.clear(now=now, mid_generation=mid_generation)

    def forget(self) -> None:
        """Drop what is held. What has gone to playback plays on."""
        self._words, self._held, self._held_bytes = "", [], 0
        self._to_judge = deque(passage for passage in self._to_judge if not passage.held)

    def tick(self, *, now: float) -> list[events.Event]:
        is_due = self.deadline is not None and now >= self.deadline
        return self._check(now) if is_due else self._decide(now)

    def _hold(self, pcm: bytes, words: str, now: float) -> list[events.Event]:
        if words or not self._held:
            self._last_words_at = now
        self._held.append((pcm, words))
        self._held_bytes += len(pcm) + len(words)
        too_long = self._held_bytes > MAX_BUFFERED_SECONDS * OUTPUT_BYTES_PER_SECOND
        return self._stop(None, _Passage(self._words, True, self._held), now) if too_long else []

    def _check(self, now: float) -> list[events.Event]:
        """Judge the turn as it stands."""
        if self._stopped:
            return []
        words = self._words if self._held else last_sentences(self._words, _WINDOW)
        passage = _Passage(words, True, self._held)
        if self._held and not words.strip():
            return self._stop(None, passage, now)
        if words:
            self._submit(passage)
        if self._generated and (words or self._released is None):
            self._released = last_sentences(words, _WINDOW)
        if self._held or self._generated:
            self._words, self._held = "", []
        return self._decide(now)

    def _submit(self, passage: _Passage) -> None:
        last = self._to_judge[-1] if self._to_judge else None
        # The first is with the interpreter. Of those behind it, the newest revision will do.
        if last and len(self._to_judge) > 1 and not (last.held or last.complete):
            self._to_judge.pop()
        self._to_judge.append(passage)

    def _decide(self, now: float) -> list[events.Event]:
        """Let go of what is held, or drop it, as far as the interpreter has replied."""
        while self._to_judge:
            passage = self._to_judge[0]
            catch = self._judge.false_claim(passage.words, complete=passage.complete)
            if isinstance(catch, Catch):
                return self._stop(catch, passage, now)
            if catch is not None:
                too_far_behind = len(self._to_judge) > _MOST_PASSAGES
                return self._stop(None, passage, now) if too_far_behind else []
            self._to_judge.popleft()
            for pcm, text in passage.held:
                self._playback.add(pcm, text)
                self._held_bytes -= len(pcm) + len(text)
            if passage.is_last:
                self._playback.end_utterance()
        return []

    def _stop(self, catch: Catch | None, passage: _Passage, now: float) -> list[events.Event]:
        held = bool(passage.held)
        # Words reach the player just ahead of their sound.
        late = not held and (passage.is_over or passage.is_late)
        heard = catch is not None and (late or catch.text[:12] in self._playback.spoken)
        due = self._playback.clear(now=now, mid_generation=True) if heard or not held else []
        if catch:
            mode = "hold" if held else "cut"
            due.append(
                events.ClaimCaught(at=now, text=catch.text, tool=catch.tool, mode=mode, heard=heard)
            )
        self.unheard = passage.words.strip()[-_WINDOW:]
        # The rest of the turn goes too, unless that turn is over and no other has begun.
        self._stopped = not passage.is_over or bool(self._words or self._held)
        self._to_judge.clear()
        self.forget()
        return due
