"""Paces the agent's speech to the player with its words in step, and fills the gaps in it."""

from collections import deque
from typing import ClassVar

from meantime.core import events
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND, is_audible
from meantime.core.text import shortened
from meantime.dialogue.output.early_words import EarlyWords

# The player is topped up to LEAD seconds whenever it is down to _REFILL.
LEAD = 0.25
_REFILL = 0.15
_REFILL_BYTES = round((LEAD - _REFILL) * OUTPUT_BYTES_PER_SECOND)
# An acknowledgement that is later than this means that the player itself is behind.
_LONGEST_ROUND_TRIP = 0.5
MAX_BUFFERED_SECONDS = 120
MAX_PROCESS_BYTES = 2**30
_MAX_ITEMS = 50_000
MAX_UTTERANCE = 20_000
_MAX_MARKS = 64
# A spoken clip this near its end is let finish when the model's speech arrives.
_CLIP_GRACE_BYTES = 2 * OUTPUT_BYTES_PER_SECOND
# Ordinary speech has pauses, but not as many as this leaves room for.
LEAST_AUDIBLE_SHARE = 0.4
# A timer may fire a hair early.
_SLACK = 0.001


class Playback:
    _process_bytes: ClassVar[int] = 0

    def __init__(self) -> None:
        # The playback clock: when all that was sent will have been heard, and the speech in it.
        self.sound_until = 0.0
        self.speech_until = 0.0
        # How far acknowledgements have put that clock back. New audio needs as long to get there.
        self.round_trip = 0.0
        self.spoken = ""
        self.overflowed = False
        # A running count of the model's speech, less what was cleared before it was heard.
        self.kept_bytes = 0
        self.words_come_early = False
        self._early = EarlyWords()
        # Audio, words, and None for the end of an utterance.
        self._queue: deque[memoryview | str | None] = deque()
        self._buffered = 0
        self._filler = memoryview(b"")
        self._filler_is_speech = self._last_speech_was_filler = False
        self._half_sample = b""
        self._utterance_open = False
        # Of the utterance that is playing.
        self._played_bytes = self._audible_bytes = 0
        self._mark = 0
        self._chunks: deque[tuple[int, float, bool]] = deque(maxlen=_MAX_MARKS)

    @property
    def has_filler(self) -> bool:
        return bool(self._filler)

    @property
    def has_queued_speech(self) -> bool:
        return bool(self._queue)

    @property
    def is_inaudible(self) -> bool:
        return self._audible_bytes < LEAST_AUDIBLE_SHARE * self._played_bytes

    @property
    def dry_at(self) -> float:
        """Audio sent after this reaches a player that has run out."""
        return self.sound_until - self.round_trip

    def is_speaking(self, *, now: float) -> bool:
        clip = self.has_filler and self._filler_is_speech
        return bool(self._queue) or clip or self.speech_until > now + _SLACK

    @property
    def only_fills(self) -> bool:
        """Any speech that is playing is a clip, and no part of the conversation."""
        return not self._queue and (self.has_filler or self._last_speech_was_filler)

    def unfinished_words(self) -> str:
        queued = "".join(item for item in self._queue if isinstance(item, str))
        return f"{self.spoken}{queued}{self._early}".strip()

    def deadline(self, *, now: float) -> float | None:
        if self._filler or (self._queue and self._queue[0] is not None):
            return self.dry_at - _REFILL
        return self.speech_until if self.is_speaking(now=now) else None

    def has_room_for(self, pcm: bytes) -> bool:
        room = MAX_BUFFERED_SECONDS * OUTPUT_BYTES_PER_SECOND - self._buffered
        room = min(room, MAX_PROCESS_BYTES - Playback._process_bytes)
        return len(pcm) <= room and len(self._queue) < _MAX_ITEMS

    def add(self, pcm: bytes, words: str, *, is_in_step: bool = False) -> None:
        self._utterance_open = True
        self.stop_filler(unless_nearly_said=True)
        # Once anything is dropped the rest of the utterance goes too, so that it has no holes.
        self.overflowed |= not self.has_room_for(pcm)
        if self.overflowed:
            return
        if self.words_come_early and not is_in_step:
            words = self._early.due(words, len(pcm))
        if words:
            self._queue.append(words)
        self.kept_bytes += len(pcm)
        pcm = self._half_sample + pcm
        whole = len(pcm) & ~1
        self._half_sample = pcm[whole:]
        if whole:
            self._queue.append(memoryview(pcm)[:whole])
            self._count(whole)

    def send_at_once(self, pcm: bytes, *, now: float) -> events.Audio | None:
        """What `add` and `release` come to for speech that arrives no faster than it plays."""
        waiting = self._queue or self._filler or self._half_sample or self.overflowed
        fits = 0 < len(pcm) <= _REFILL_BYTES and self.dry_at - now <= _REFILL
        if waiting or self._early or not fits or len(pcm) % 2:
            return None
        if self.words_come_early:
            self._early.due("", len(pcm))
        self._utterance_open = True
        self.kept_bytes += len(pcm)
        return self._speak(pcm, now)

    def end_utterance(self) -> None:
        if self._early:
            self._queue.append(str(self._early))
        if self._utterance_open:
            self._queue.append(None)
        self._start_afresh()

    def fill(self, pcm: bytes, *, is_speech: bool) -> None:
        """Play local audio until it ends or the model speaks."""
        self._filler, self._filler_is_speech = memoryview(pcm), is_speech

    def stop_filler(self, *, unless_nearly_said: bool = False) -> None:
        nearly_said = self._filler_is_speech and len(self._filler) <= _CLIP_GRACE_BYTES
        if not (unless_nearly_said and nearly_said):
            self._filler = memoryview(b"")

    def release(self, *, now: float) -> list[events.Event]:
        """The audio and words that are due."""
        unheard = max(0.0, self.dry_at - now)
        room = 0 if unheard > _REFILL + _SLACK else _bytes_in(LEAD - unheard)
        if self._filler:
            taken, self._filler = self._filler[:room], self._filler[room:]
            self._last_speech_was_filler |= self._filler_is_speech
            return [self._send(bytes(taken), now, speech=self._filler_is_speech)] if taken else []
        due: list[events.Event] = []
        pcm = bytearray()
        while self._queue:
            item = self._queue[0]
            if item is None:
                if pcm or self.speech_until > now + _SLACK:
                    break
                due += self._finish(now, interrupted=False)
            elif len(pcm) == room:
                break
            elif isinstance(item, str):
                self.spoken = shortened(self.spoken + item, MAX_UTTERANCE)
                due.append(self._transcript(now, final=False))
            else:
                taken = item[: room - len(pcm)]
                pcm += taken
                if len(taken) < len(item):
                    self._queue[0] = item[len(taken) :]
                    break
            self._queue.popleft()
        if pcm:
            self._count(-len(pcm))
            due.append(self._speak(bytes(pcm), now))
        return due

    def played(self, mark: int, *, now: float) -> None:
        """The player says that it has finished chunk `mark`, so the later ones are unheard."""
        # Marks of cleared audio were forgotten, and so do not count.
        if any(sent == mark for sent, _, _ in self._chunks):
            while self._chunks and self._chunks[0][0] <= mark:
                self._chunks.popleft()
            dry_at = self.dry_at
            self.sound_until, self.speech_until = now, min(self.speech_until, now)
            for _, seconds, speech in self._chunks:
                self._book(seconds, now, speech=speech)
            self.round_trip = min(max(self.sound_until - dry_at, 0.0), _LONGEST_ROUND_TRIP)

    def clear(self, *, now: float, mid_generation: bool) -> list[events.Event]:
        """Stop all sound."""
        missed = bool(self._buffered) or self.speech_until > now + _SLACK
        sounding = missed or self.sound_until > now + _SLACK
        due: list[events.Event] = [events.ClearPlayback(at=now)] if sounding else []
        at_player = _bytes_in(max(0.0, self.speech_until - self.round_trip - now))
        self.kept_bytes -= self._buffered + min(at_player, self._played_bytes)
        due += self._finish(now, interrupted=missed or mid_generation)
        self._queue.clear()
        self._chunks.clear()
        self.round_trip = 0.0
        self._count(-self._buffered)
        self.stop_filler()
        self.sound_until, self.speech_until = (
            min(self.sound_until, now),
            min(self.speech_until, now),
        )
        self._start_afresh()
        return due

    def _count(self, change: int) -> None:
        self._buffered += change
        Playback._process_bytes += change

    def _start_afresh(self) -> None:
        self._half_sample, self._early = b"", EarlyWords()
        self._utterance_open = self.overflowed = False

    def _book(self, seconds: float, now: float, *, speech: bool) -> None:
        # After an underrun the player starts from now, not from where it ran dry.
        self.sound_until = max(self.sound_until, now) + seconds
        if speech:
            self.speech_until = self.sound_until

    def _speak(self, pcm: bytes, now: float) -> events.Audio:
        self._last_speech_was_filler = False
        self._played_bytes += len(pcm)
        self._audible_bytes += len(pcm) * is_audible(pcm)
        return self._send(pcm, now, speech=True)

    def _send(self, pcm: bytes, now: float, *, speech: bool) -> events.Audio:
        seconds = len(pcm) / OUTPUT_BYTES_PER_SECOND
        # After a pause the clock starts from now again, until the next acknowledgement.
        self.round_trip = min(self.round_trip, max(0.0, self.sound_until - now))
        self._book(seconds, now, speech=speech)
        self._mark += 1
        self._chunks.append((self._mark, seconds, speech))
        return events.Audio(at=now, pcm=pcm, mark=self._mark, speech=speech)

    def _finish(self, now: float, *, interrupted: bool) -> list[events.Event]:
        # A turn can have a transcript and no audio, and then nobody heard it.
        last = self._transcript(now, final=True, interrupted=interrupted or not self._played_bytes)
        self.spoken, self._played_bytes, self._audible_bytes = "", 0, 0
        return [last] if last.text else []

    def _transcript(
        self, now: float, *, final: bool, interrupted: bool = False
    ) -> events.Transcript:
        return events.Transcript(
            at=now,
            speaker="agent",
            text=self.spoken.strip(),
            final=final,
            interrupted=interrupted,
            inaudible=self.is_inaudible,
        )


def _bytes_in(seconds: float) -> int:
    return round(seconds * OUTPUT_BYTES_PER_SECOND) & ~1
