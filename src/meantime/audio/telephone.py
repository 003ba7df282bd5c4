"""Between the model's PCM16 and a telephone line's 8 kHz mu-law."""

import math
import warnings

import numpy as np
import soxr

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    # From Python 3.13 the audioop-lts package provides it.
    import audioop

RATE = 8000
FRAME_BYTES = 160
_SILENCE = b"\xff"
# Gathered before a sound begins, so that uneven chunks do not leave holes in its first word.
_GATHER_SECONDS = 0.12
# With this little left to play and nothing new, the sound is over and its tail must go out.
_TAIL_SECONDS = 0.03
# A windowed sinc that gives the value halfway between two samples, from 2 ms on either side.
_REACH = 16
_HALFWAY = np.sinc(np.arange(-_REACH, _REACH) + 0.5) * np.kaiser(2 * _REACH, 7)


class CallerAudioDecoder:
    """The caller's mu-law as 16 kHz PCM16, 2 ms behind. soxr would hold back up to 80 ms."""

    def __init__(self) -> None:
        self._recent = bytes(2 * (len(_HALFWAY) - 1))

    def convert(self, mulaw: bytes) -> bytes:
        if not mulaw:
            return b""
        pcm = self._recent + audioop.ulaw2lin(mulaw, 2)
        self._recent = pcm[-len(self._recent) :]
        samples = np.frombuffer(pcm, np.int16)
        halfway = np.correlate(samples, _HALFWAY)
        doubled = np.empty(2 * len(mulaw), np.int16)
        doubled[0::2] = samples[_REACH - 1 : -_REACH]
        doubled[1::2] = np.minimum(np.maximum(halfway, -32768), 32767)
        return doubled.tobytes()


class AgentAudioEncoder:
    """The agent's 24 kHz PCM16 as whole 20 ms frames of mu-law."""

    def __init__(self) -> None:
        # Higher qualities hold back more audio, and filter no better for a telephone's band.
        self._resampler = soxr.ResampleStream(24_000, RATE, 1, dtype="int16", quality="LQ")
        self._unsent = bytearray()
        self._mark: int | None = None
        self._gather_until = 0.0
        self._plays_until = 0.0
        self._sounding = False

    @property
    def deadline(self) -> float | None:
        """When to call `release` if no more audio comes."""
        return self._gather_until or self._tail_due if self._sounding else None

    @property
    def _tail_due(self) -> float:
        return self._plays_until - _TAIL_SECONDS

    def add(self, pcm: bytes, mark: int, *, now: float) -> None:
        if not self._sounding:
            self._sounding, self._gather_until = True, now + _GATHER_SECONDS
        self._encode(pcm)
        self._mark = mark

    def release(self, *, now: float) -> tuple[list[bytes], int | None]:
        """The frames that are due, and the mark to send after them.

        The mark goes ahead of the few milliseconds that are still held here. Were it to wait for
        them, the runtime would count them as buffered at the carrier, and refill too late.
        """
        gathering = now < self._gather_until and len(self._unsent) < _GATHER_SECONDS * RATE
        if gathering or not self._sounding:
            return [], None
        self._gather_until = 0.0
        frames = self._whole_frames(now)
        if now >= self._tail_due:
            self._encode(b"", last=True)
            self._resampler.clear()
            self._unsent += _SILENCE * (-len(self._unsent) % FRAME_BYTES)
            frames += self._whole_frames(now)
            self._sounding = False
        mark, self._mark = self._mark, None
        return frames, mark

    def rest(self) -> list[bytes]:
        """All that is still held, at the end of a call."""
        return self.release(now=math.inf)[0]

    def _encode(self, pcm: bytes, *, last: bool = False) -> None:
        samples = self._resampler.resample_chunk(np.frombuffer(pcm, np.int16), last=last)
        self._unsent += audioop.lin2ulaw(samples.tobytes(), 2)

    def _whole_frames(self, now: float) -> list[bytes]:
        size = len(self._unsent) // FRAME_BYTES * FRAME_BYTES
        sound, self._unsent[:size] = bytes(self._unsent[:size]), b""
        self._plays_until = max(self._plays_until, now) + size / RATE
        return [sound[start : start + FRAME_BYTES] for start in range(0, size, FRAME_BYTES)]
