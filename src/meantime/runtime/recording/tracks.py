"""Lays each side's audio on the conversation's clock, in a file, so that any length fits.

Every position is worked out from that clock and never from the lengths before it, so no error
adds up.
"""

from collections import deque
from dataclasses import dataclass
from typing import BinaryIO

from meantime.core.pcm import INPUT_RATE, OUTPUT_RATE, is_audible

# Times are stored rounded. Sounds this close were played as one.
_JOIN_SAMPLES = 48
# A stall in the network is told from a pause by what arrives in this long after it.
_LOOKAHEAD_SECONDS = 5.0
# Jitter that is left alone, since each correction can be heard.
_TOLERANCE_SECONDS = 0.04
_PAUSE_SECONDS = 0.5
_LONGEST_CHUNK_SECONDS = 0.1
# Of a track that is ahead of the clock: one sample in this many is dropped.
_TRIM_SILENCE, _TRIM_SOUND = 2, 200


class AgentTrack:
    """What was played, at 24 kHz."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        # When each stretch of speech began.
        self.speech_starts: list[float] = []
        self._end = 0
        self._speech_end = -OUTPUT_RATE

    @property
    def seconds(self) -> float:
        return self._end / OUTPUT_RATE

    def play(self, pcm: bytes, *, starts: float, is_speech: bool) -> None:
        start = round(starts * OUTPUT_RATE)
        start = self._end if abs(start - self._end) <= _JOIN_SAMPLES else start
        self.file.seek(2 * start)
        self.file.write(pcm)
        self._end = start + len(pcm) // 2
        if is_speech:
            if start - self._speech_end > _PAUSE_SECONDS * OUTPUT_RATE:
                self.speech_starts.append(start / OUTPUT_RATE)
            self._speech_end = self._end

    def clear(self, *, at: float) -> None:
        """What was booked for later than this was never heard."""
        self._end = min(self._end, round(at * OUTPUT_RATE))
        self._speech_end = min(self._speech_end, self._end)
        self.file.truncate(2 * self._end)


@dataclass(frozen=True, slots=True)
class _Chunk:
    pcm: bytes
    at: float
    # Its arrival, less the length of all the audio up to its end.
    lag: float


class CallerTrack:
    """What the microphone sent, at 16 kHz.

    It arrives with jitter, in bursts after a stall, with pauses, and by a clock of its own. The
    chunk that was least delayed shows where those around it belong.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self._waiting: deque[_Chunk] = deque()
        # Those that no later one undercuts, so the first has the least lag.
        self._least: deque[_Chunk] = deque()
        self._received = self._placed = self._end = 0

    @property
    def seconds(self) -> float:
        return self._end / INPUT_RATE

    def arrived(self, pcm: bytes, *, at: float) -> None:
        while self._waiting and self._waiting[0].at < at - _LOOKAHEAD_SECONDS:
            self._place()
        self._received += len(pcm) // 2
        chunk = _Chunk(pcm, at, at - self._received / INPUT_RATE)
        while self._least and self._least[-1].lag >= chunk.lag:
            self._least.pop()
        self._waiting.append(chunk)
        self._least.append(chunk)

    def finish(self) -> None:
        while self._waiting:
            self._place()

    def _place(self) -> None:
        chunk, least = self._waiting.popleft(), self._least[0]
        if least is chunk:
            self._least.popleft()
        pcm, samples = chunk.pcm, len(chunk.pcm) // 2
        early_by = least.lag + self._placed / INPUT_RATE - self.seconds
        began = chunk.at - min(samples / INPUT_RATE, _LONGEST_CHUNK_SECONDS)
        is_stall = abs(early_by) < _PAUSE_SECONDS / 2
        if began - self.seconds > _PAUSE_SECONDS and not is_stall:
            # A file that is sent in one burst goes where it was sent, and not before.
            self._end = round(began * INPUT_RATE)
        elif early_by > _TOLERANCE_SECONDS:
            self._end += round(early_by * INPUT_RATE)
        elif early_by < -_TOLERANCE_SECONDS:
            spare = samples // (_TRIM_SOUND if is_audible(pcm) else _TRIM_SILENCE)
            pcm = pcm[: 2 * (samples - min(spare, round(-early_by * INPUT_RATE)))]
        self.file.seek(2 * self._end)
        self.file.write(pcm)
        self._placed += samples
        self._end += len(pcm) // 2
