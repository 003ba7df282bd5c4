"""The events that wait for the application to read them."""

import asyncio
import math
from collections import deque

from meantime.core import events

MAX_UNREAD = 10_000
# Chunks are about 100 ms, so this is the player's lead and a little over.
_MAX_UNREAD_CHUNKS = 3


class EventStream:
    def __init__(self) -> None:
        self._unread: deque[events.Event] = deque()
        self._unread_chunks = 0
        self._has_reader = False
        self._last_chunk_at = 0.0
        self._new_future = asyncio.get_running_loop().create_future
        self._readers: list[asyncio.Future[None]] = []
        self._ended = False
        self._error: BaseException | None = None

    @property
    def is_full(self) -> bool:
        return len(self._unread) >= MAX_UNREAD

    @property
    def wants_audio(self) -> bool:
        return self._unread_chunks < _MAX_UNREAD_CHUNKS

    @property
    def stalled_since(self) -> float:
        """Since when a reader has left audio untaken. One that has yet to begin is not stalled."""
        return self._last_chunk_at if self._has_reader and not self.wants_audio else math.inf

    def put(self, event: events.Event) -> None:
        if self._ended:
            return
        if isinstance(event, events.Audio):
            self._unread_chunks += 1
            self._last_chunk_at = event.at
        elif isinstance(event, events.ClearPlayback) and self._unread_chunks:
            self._unread = deque(e for e in self._unread if not isinstance(e, events.Audio))
            self._unread_chunks = 0
        self._unread.append(event)
        while self._readers:
            if not (reader := self._readers.pop()).done():
                reader.set_result(None)

    def end(self, event: events.Ended, error: BaseException | None) -> None:
        self.put(event)
        self._ended, self._error = True, error

    async def get(self) -> events.Event:
        """After the last event, raises what ended the conversation, or StopAsyncIteration."""
        while not self._unread:
            if self._ended:
                error, self._error = self._error, None
                raise error or StopAsyncIteration
            # An asyncio.Event would cost several times as much, for each chunk of audio.
            self._readers.append(arrived := self._new_future())
            try:
                await arrived
            except asyncio.CancelledError:
                self._readers = [reader for reader in self._readers if reader is not arrived]
                raise
        event = self._unread.popleft()
        if isinstance(event, events.Audio):
            self._unread_chunks -= 1
            self._has_reader = True
        return event
