"""Takes the tones of a telephone's keys out of the caller's audio.

A carrier reports a key only after its tone has begun, and people key before they are asked, so
muting the caller during digit entry is not enough.
"""

import functools
import math
import warnings
from array import array

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    # From Python 3.13 the audioop-lts package provides it.
    import audioop

# Each key is one tone from each group, and a telephone may be 1.5% out.
_LOW, _HIGH = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
_TUNINGS = (0.988, 1.0, 1.012)
# A window is two steps long. The shortest tone, of 40 ms, holds two whole windows.
_STEP_SECONDS = 0.01
# By then a window lies wholly within a tone, and its start has not been let out.
_DELAY_STEPS = 3
# Shares of a window's energy: in the two tones together, and in the weaker.
_LEAST_SHARE, _LEAST_WEAKER_SHARE = 0.8, 0.08
# About -50 dBFS.
_LEAST_RMS = 100
_AMPLITUDE = 30_000


class ToneRemover:
    """For mono PCM16. What comes out is as long as what goes in, and 30 ms behind it."""

    def __init__(self, rate: int) -> None:
        self.rate, self._step = rate, 2 * round(rate * _STEP_SECONDS)
        self._held = bytes(_DELAY_STEPS * self._step)
        # Counted in bytes from the start of `_held`.
        self._next_window = len(self._held) - self._step
        self._silent_until = 0

    def filter(self, pcm: bytes) -> bytes:
        step, size, heard = self._step, len(pcm), self._held + pcm
        kept = bytearray(heard[:size])
        _silence(kept, 0, self._silent_until)
        while (start := self._next_window) + 2 * step <= len(heard):
            if self._is_tone(heard[start : start + 2 * step]):
                # The tone's edges lie in windows that it does not fill.
                self._silent_until = start + 4 * step
                _silence(kept, max(start - step, 0), self._silent_until)
            self._next_window += step
        self._held, self._next_window = heard[size:], self._next_window - size
        self._silent_until = max(self._silent_until - size, 0)
        return bytes(kept)

    def _is_tone(self, window: bytes) -> bool:
        rms = audioop.rms(window, 2)
        if rms < _LEAST_RMS or (high := self._share(window, rms, _HIGH)) < _LEAST_WEAKER_SHARE:
            return False
        low = self._share(window, rms, _LOW)
        return low >= _LEAST_WEAKER_SHARE and low + high >= _LEAST_SHARE

    def _share(self, window: bytes, rms: int, group: tuple[int, ...]) -> float:
        """Of the window's energy, in the strongest tone of the group."""
        fit = audioop.findfactor
        waves = _waves(group, self.rate, len(window) // 2)
        strongest = max(fit(window, sine) ** 2 + fit(window, cosine) ** 2 for sine, cosine in waves)
        return float(strongest * _AMPLITUDE**2 / (2 * rms**2))


def _silence(pcm: bytearray, start: int, end: int) -> None:
    pcm[start:end] = bytes(len(pcm[start:end]))


@functools.lru_cache(16)
def _waves(group: tuple[int, ...], rate: int, samples: int) -> list[tuple[bytes, bytes]]:
    def wave(hertz: float, phase: float) -> bytes:
        angles = (math.tau * hertz * n / rate + phase for n in range(samples))
        return array("h", (round(_AMPLITUDE * math.sin(angle)) for angle in angles)).tobytes()

    tones = (hertz * tuning for hertz in group for tuning in _TUNINGS)
    return [(wave(hertz, 0), wave(hertz, math.pi / 2)) for hertz in tones]
