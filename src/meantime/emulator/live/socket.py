"""One socket, with an outbox so that the rules can send without waiting."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import Close
from websockets.protocol import State

MAX_UNSENT_BYTES = 16 * 1024 * 1024
_MAX_REASON_BYTES = 123


class Link:
    def __init__(self, socket: ServerConnection) -> None:
        self.closing = False
        self._socket = socket
        self._outbox: deque[bytes | str | Close] = deque()
        self._unsent = 0
        self._has_work = asyncio.Event()
        self._flushed = asyncio.Event()
        self._flushed.set()

    def is_open(self) -> bool:
        return not self.closing and self._socket.state is State.OPEN

    async def incoming(self) -> AsyncIterator[str | bytes]:
        with suppress(ConnectionClosed):
            async for frame in self._socket:
                yield frame

    async def write(self) -> None:
        """Send what is queued, until cancelled or closed."""
        try:
            with suppress(ConnectionClosed):
                while await self._has_work.wait():
                    while self._outbox:
                        frame = self._outbox.popleft()
                        if isinstance(frame, Close):
                            await self._socket.close(frame.code, frame.reason)
                            return
                        await self._socket.send(frame)
                        self._unsent -= len(frame)
                    self._has_work.clear()
                    self._flushed.set()
        finally:
            self.closing = True
            self._flushed.set()

    def send(self, frame: bytes | str) -> None:
        self._unsent += len(frame)
        if self._unsent > MAX_UNSENT_BYTES:
            # A client that is not reading would not read a close frame either.
            self.abort()
        self._queue(frame)

    def close(self, code: int, reason: str) -> None:
        """Close once the frames already queued have gone."""
        close = Close(code, reason.encode()[:_MAX_REASON_BYTES].decode(errors="ignore"))
        close.check()
        self._queue(close)
        self.closing = True

    def abort(self) -> None:
        self.closing = True
        self._socket.transport.abort()

    async def flush(self) -> None:
        await self._flushed.wait()

    def outcome(self) -> tuple[int, str]:
        """The code and reason of whichever side closed first."""
        closed = self._socket.protocol.close_exc
        first = closed.rcvd if closed.rcvd_then_sent else closed.sent or closed.rcvd
        return (int(first.code), first.reason) if first else (1006, "")

    def _queue(self, frame: bytes | str | Close) -> None:
        if not self.closing:
            self._outbox.append(frame)
            self._flushed.clear()
            self._has_work.set()
