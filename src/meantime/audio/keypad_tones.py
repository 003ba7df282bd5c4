"""Takes the tones of a telephone's keys out of the caller's audio.

A carrier reports a key only after its tone has begun, and people key before they are asked, so
muting the caller during digit entry is not enough.
"""

import functools

import numpy as np
from numpy.typing import NDArray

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


class ToneRemover:
    """For mono PCM16. What comes out is as long as what goes in, and 30 ms behind it."""

    def __init__(self, rate: int) -> None:
        self.rate, self._step = rate, round(rate * _STEP_SECONDS)
        self._delay = _DELAY_STEPS * self._step
        self._held = np.zeros(self._delay, np.int16)
        # Counted in samples from the start of `_held`.
        self._next_window = self._delay - self._step
        self._silent_until = 0

    def filter(self, pcm: bytes) -> bytes:
        step, size = self._step, len(pcm) // 2
        heard = np.concatenate((self._held, np.frombuffer(pcm, np.int16, size)))
        kept = heard[:size].copy()
        kept[: self._silent_until] = 0
        while (start := self._next_window) + 2 * step <= len(heard):
            if self._is_tone(heard[start : start + 2 * step]):
                # The tone's edges lie in windows that it does not fill.
                self._silent_until = start + 4 * step
                kept[max(start - step, 0) : self._silent_until] = 0
            self._next_window += step
        self._held, self._next_window = heard[size:], self._next_window - size
        self._silent_until = max(self._silent_until - size, 0)
        return kept.tobytes()

    def _is_tone(self, window: NDArray[np.int16]) -> bool:
        samples = window.astype(np.float32)
        energy = float(samples @ samples)
        if energy < len(samples) * _LEAST_RMS**2:
            return False
        in_phase, quadrature = (_waves(self.rate, len(samples)) @ samples).reshape(2, 2, -1)
        low, high = (in_phase**2 + quadrature**2).max(axis=1) * 2 / (len(samples) * energy)
        return bool(low + high >= _LEAST_SHARE and min(low, high) >= _LEAST_WEAKER_SHARE)


@functools.lru_cache(8)
def _waves(rate: int, size: int) -> NDArray[np.float32]:
    hertz = np.outer(_LOW + _HIGH, _TUNINGS).ravel()
    phases = 2 * np.pi * np.outer(hertz, np.arange(size)) / rate
    return np.concatenate((np.cos(phases), np.sin(phases))).astype(np.float32)
