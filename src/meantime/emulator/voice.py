"""Cuts speech up the way the service does, and stands in for it with a soft tone."""

import functools
import itertools
import math
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

RATE = 24_000
SECONDS_PER_WORD = 0.25
MAX_SECONDS = 120.0

_CHUNK_SAMPLES = (960, 3840, 1920, 5760, 2880, 4800)
_PHRASE = re.compile(r"\s*(?:\S+\s*){1,3}")


@dataclass(frozen=True, slots=True)
class Chunk:
    pcm: bytes
    text: str
    starts: float
    ends: float


def duration(text: str) -> float:
    # The second estimate is for languages that are written without spaces.
    words = max(len(text.split()), len(text) // 12)
    return min(words * SECONDS_PER_WORD, MAX_SECONDS)


def phrases(text: str) -> list[str]:
    """Cut text into transcript deltas that join up again with nothing added."""
    return _PHRASE.findall(text.rstrip())


def speak(text: str, seconds: float) -> Iterator[Chunk]:
    """Yield uneven chunks. Each phrase rides on the chunk in which its sound begins."""
    return _chunks(text, max(1, round(seconds * RATE)), _hum)


async def hummed(text: str, language: str) -> bytes:
    """The tone for as long as the text would take, in place of a service that makes speech."""
    return b"".join(chunk.pcm for chunk in speak(text, duration(text)))


def cut(text: str, pcm: bytes) -> Iterator[Chunk]:
    """The same for real speech, in which the phrases are taken to be evenly spread."""
    return _chunks(text, len(pcm) // 2, lambda start, end: pcm[2 * start : 2 * end])


def _chunks(text: str, total: int, sound: Callable[[int, int], bytes]) -> Iterator[Chunk]:
    deltas = phrases(text)
    position = told = 0
    # The service's first chunk can be a single sample.
    for size in itertools.chain([1], itertools.cycle(_CHUNK_SAMPLES)):
        end = min(position + size, total)
        due = math.ceil(len(deltas) * end / total)
        yield Chunk(sound(position, end), "".join(deltas[told:due]), position / RATE, end / RATE)
        position, told = end, due
        if position == total:
            return


def _hum(start: int, end: int) -> bytes:
    return _tone()[2 * (start % RATE) : 2 * (start % RATE + end - start)]


@functools.cache
def _tone() -> bytes:
    """Two seconds of a hum that swells once a word, so any chunk is one slice of it."""
    samples = round(RATE * SECONDS_PER_WORD)
    word = (
        round(2500 * math.sin(math.pi * i / samples) * math.sin(math.tau * 220 * i / RATE))
        for i in range(samples)
    )
    return struct.pack(f"<{samples}h", *word) * round(2 / SECONDS_PER_WORD)
