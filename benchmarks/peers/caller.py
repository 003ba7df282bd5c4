"""One caller's microphone and player, the same for every contestant."""

import asyncio
import time
from collections.abc import AsyncIterator

from benchmarks.peers import audio

_VOICE, _ROOM = audio.noise(audio.UP_BYTES, 6_000), audio.noise(audio.UP_BYTES, 100)
_MARKS = {0: audio.BEGINS, audio.CALLER_CHUNKS: audio.ENDS}
_JITTER_BUFFER = 0.08
_GRACE = 2.0


class Caller:
    def __init__(self, *, is_resampled: bool = False, least_turns: int = 1) -> None:
        self._is_resampled, self._least_turns = is_resampled, least_turns
        self.speaking = asyncio.Event()
        # The call ends with the first turn that ends after this.
        self.leaves_at = float("inf")
        self.turns = 0
        self.bytes_heard = 0
        # Each is (when, seconds).
        self.delays: list[tuple[float, float]] = []
        self.stalls: list[tuple[float, float]] = []
        self.plays_until = 0.0

    async def microphone(self) -> AsyncIterator[bytes]:
        """Keeps to the clock, so that a late reader finds chunks waiting, as on a socket."""
        self.speaking.set()
        due = time.monotonic()
        while self.turns < self._least_turns or due < self.leaves_at:
            self.turns += 1
            for index in range(audio.TURN_CHUNKS):
                due += audio.UP_SECONDS
                if (wait := due - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                is_speech = index < audio.CALLER_CHUNKS
                pcm, kind = (_VOICE, audio.SPEECH) if is_speech else (_ROOM, audio.QUIET)
                kind, at = _MARKS.get(index, kind), min(due, time.monotonic())
                yield audio.stamped(pcm, kind, at, spaced=self._is_resampled)
        # Unstamped, so not counted. It pushes out what a contestant is holding back.
        for index in range(round(_GRACE / audio.UP_SECONDS)):
            if index > 10 and self.bytes_heard >= self.turns * audio.REPLY_BYTES:
                return
            await asyncio.sleep(audio.UP_SECONDS)
            yield _ROOM

    def play(self, pcm: bytes) -> None:
        now = time.monotonic()
        if first := next(audio.stamps(pcm), None):
            self.delays.append((now, now - first[1]))
            self.plays_until = max(self.plays_until, now + _JITTER_BUFFER)
        elif now > self.plays_until:
            self.stalls.append((now, now - self.plays_until))
            self.plays_until = now
        self.plays_until += len(pcm) / (2 * audio.DOWN_RATE)
        self.bytes_heard += len(pcm)
