"""Tells sound from silence in the caller's audio. It recognises no words."""

import re
import struct
from collections.abc import Iterator

_RATE = re.compile(r"rate=([1-9]\d{3,5})\b")
_WINDOW = 0.02
_LOUD = 300  # Mean amplitude, about -40 dBFS: above room noise, below quiet speech.


def sample_rate(mime_type: str) -> int:
    match = _RATE.search(mime_type)
    return int(match[1]) if match else 16_000


class Detector:
    """Counts time in audio received, so a burst is heard just as a live stream is."""

    def __init__(self, *, start_after: float, stop_after: float) -> None:
        self.speaking = False
        self._start_after = start_after
        self._stop_after = stop_after
        self._contrary = 0.0
        self._rest = b""

    def feed(self, pcm: bytes, rate: int) -> Iterator[float]:
        """Yield how far into `pcm`, in seconds, each change of `speaking` happens."""
        samples = int(rate * _WINDOW)
        window = struct.Struct(f"<{samples}h")
        carried = len(self._rest)
        pcm = self._rest + pcm
        whole = len(pcm) - len(pcm) % window.size
        self._rest = pcm[whole:]
        for start in range(0, whole, window.size):
            loud = sum(map(abs, window.unpack_from(pcm, start))) > _LOUD * samples
            self._contrary = 0.0 if loud == self.speaking else self._contrary + _WINDOW
            needed = self._stop_after if self.speaking else self._start_after
            if loud != self.speaking and self._contrary >= needed - _WINDOW / 2:
                self.speaking, self._contrary = loud, 0.0
                yield (start + window.size - carried) / 2 / rate

    def reset(self) -> None:
        self.speaking, self._contrary, self._rest = False, 0.0, b""
