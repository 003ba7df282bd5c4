"""One connection's ear: takes audio as it comes, and reports when speech starts and what it was."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from meantime.emulator.jobs import Jobs
from meantime.emulator.live.wire import INTERNAL, Refusal
from meantime.emulator.speech.utterances import FRAME_SECONDS, RATE, Utterances

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

MAX_UNHEARD_SECONDS = 120
MAX_UNHEARD_MESSAGES = 20_000
MAX_TRANSCRIPT = 20_000
RATES = range(8_000, 192_001)
# Small pieces, so that one connection's long message does not hold up another's barge-in.
_PIECE_SECONDS = 0.25

_Mark = Literal["start", "end"]


@dataclass(eq=False, repr=False)
class Listener:
    """Audio and marks are heard in the order in which they came, a little later."""

    speech: "Speech"
    jobs: Jobs
    utterances: Utterances
    manual: bool
    on_start: Callable[[float], None]
    on_stop: Callable[[float, str], None]

    def __post_init__(self) -> None:
        self._detector = self.speech.new_detector()
        self._queue: deque[tuple[bytes, int] | _Mark] = deque()
        self._unheard = 0.0
        self._task: asyncio.Task[None] | None = None
        self._offset = 0.0
        self._words = ""

    def feed(self, pcm: bytes, rate: int) -> None:
        if rate not in RATES:
            raise Refusal(f"Audio at {rate} Hz is not supported. Send it at {RATE} Hz.")
        self._unheard += len(pcm) / 2 / rate
        size = 2 * int(rate * _PIECE_SECONDS)
        for start in range(0, len(pcm), size):
            self._add((pcm[start : start + size], rate))

    def mark(self, mark: _Mark) -> None:
        """The client says that speech starts or ends here."""
        self._add(mark)

    def _add(self, item: tuple[bytes, int] | _Mark) -> None:
        if self._unheard > MAX_UNHEARD_SECONDS or len(self._queue) >= MAX_UNHEARD_MESSAGES:
            raise Refusal("Audio is arriving much faster than it can be heard.", INTERNAL)
        self._queue.append(item)
        if self._task is None or self._task.done():
            self._task = self.jobs.start(self._listen())

    async def _listen(self) -> None:
        while self._queue:
            item = self._queue.popleft()
            if isinstance(item, tuple):
                self._unheard -= len(item[0]) / 2 / item[1]
                await self._hear(*item)
            elif self.utterances.speaking == (item == "end"):
                await self._change()

    async def _hear(self, pcm: bytes, rate: int) -> None:
        for frame, probability in await self._detector.frames(pcm, rate):
            self._offset += FRAME_SECONDS
            if self.utterances.add(frame, None if self.manual else probability):
                await self._change()
            elif self.utterances.is_full:
                await self._transcribe()

    async def _change(self) -> None:
        if not self.utterances.speaking:
            self.utterances.start()
            self.jobs.step(partial(self.on_start, self._offset))
            return
        await self._transcribe()
        self.utterances.stop()
        words, self._words = self._words, ""
        self.jobs.step(partial(self.on_stop, self._offset, words))

    async def _transcribe(self) -> None:
        if pcm := self.utterances.take():
            words = await self.speech.transcribe(pcm)
            self._words = f"{self._words} {words}".strip()[:MAX_TRANSCRIPT]
