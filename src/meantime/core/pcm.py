"""The two audio formats, and how loud a chunk is.

Both are 16-bit little-endian mono, at 16 kHz in and 24 kHz out.
"""

from array import array

INPUT_RATE = 16_000
OUTPUT_RATE = 24_000
INPUT_BYTES_PER_SECOND = 2 * INPUT_RATE
OUTPUT_BYTES_PER_SECOND = 2 * OUTPUT_RATE

# About -30 dBFS: above a quiet line, and below the peaks of soft speech.
VOICE_PEAK = 1000
_ABOVE_NOISE = 3.0
# How fast the estimate of the noise may rise, in a second. It falls at once.
_NOISE_GROWTH, _NOISE_STEP = 1.5, 100.0


def is_audible(pcm: bytes) -> bool:
    """Whether any of a spread of samples is above -42 dBFS, going by their high bytes."""
    return bool(pcm[1::14].strip(b"\x00\xff"))


def peak(pcm: bytes) -> int:
    return max(map(abs, array("h", pcm)[::3]), default=0)


class VoiceDetector:
    """Finds the caller's voice above whatever steady noise their line has."""

    def __init__(self) -> None:
        self._noise = 0.0

    def hears(self, pcm: bytes) -> bool:
        level, seconds = peak(pcm), min(len(pcm) / INPUT_BYTES_PER_SECOND, 1.0)
        is_voice = level > max(VOICE_PEAK, _ABOVE_NOISE * self._noise)
        self._noise = min(level, self._noise * _NOISE_GROWTH**seconds + _NOISE_STEP * seconds)
        return is_voice
