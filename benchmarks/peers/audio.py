"""The shape of a turn, and sound that carries the time at which it was made.

Every process reads the machine's one monotonic clock.
"""

import random
import re
from array import array
from collections.abc import Iterator

from benchmarks.peers import shop

UP_SECONDS, UP_RATE, UP_BYTES = 0.02, 16_000, 640
DOWN_SECONDS, DOWN_RATE, DOWN_BYTES = 0.04, 24_000, 1920
TURN_CHUNKS, CALLER_CHUNKS = 250, 60
# A read-back that is held until its words are checked must still end before the caller answers.
MODEL_CHUNKS, MODEL_SPEED = (60, 4) if shop.IS_REALISTIC else (75, 1)
TURN_SECONDS = TURN_CHUNKS * UP_SECONDS
REPLY_BYTES = MODEL_CHUNKS * DOWN_BYTES

BEGINS, SPEECH, ENDS, QUIET = "B", "S", "E", "Q"
# Text in UTF-16 is a run of very quiet samples, which nothing takes for a voice.
_STAMP = re.compile(rb"<\0<\0([BSEQ])\0((?:[\d.]\0){16})")


def noise(size: int, peak: int) -> bytes:
    numbers = random.Random(0)
    return array("h", (numbers.randint(-peak, peak) for _ in range(size // 2))).tobytes()


def stamped(pcm: bytes, kind: str, at: float, *, spaced: bool = False) -> bytes:
    """A spaced stamp is in every other sample, and those survive resampling to 24 kHz."""
    stamp = f"<<{kind}{at:016.6f}".encode("utf-32-le" if spaced else "utf-16-le")
    return stamp + pcm[len(stamp) :]


def stamps(pcm: bytes) -> Iterator[tuple[str, float]]:
    for kind, at in _STAMP.findall(pcm):
        yield kind.decode(), float(at[::2])
