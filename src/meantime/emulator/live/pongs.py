"""Holds back a socket's answers to pings."""

import asyncio
from collections import deque

from websockets.asyncio.server import ServerConnection
from websockets.frames import Frame, Opcode
from websockets.protocol import State

MAX_WAITING = 256


class SlowPongs:
    """websockets answers a ping as it parses it and has no hook, so this wraps `send_frame`."""

    def __init__(self, socket: ServerConnection, seconds: float) -> None:
        self._socket = socket
        self._seconds = seconds
        self._timers: deque[asyncio.TimerHandle] = deque()
        self._send_frame = socket.protocol.send_frame
        if seconds:
            socket.protocol.send_frame = self._hold  # type: ignore[method-assign]

    def stop(self) -> None:
        while self._timers:
            self._timers.pop().cancel()

    def _hold(self, frame: Frame) -> None:
        if frame.opcode is not Opcode.PONG:
            self._send_frame(frame)
        elif len(self._timers) < MAX_WAITING:
            self._timers.append(self._socket.loop.call_later(self._seconds, self._release, frame))

    def _release(self, frame: Frame) -> None:
        self._timers.popleft()
        if self._socket.state is State.OPEN:
            self._socket.transport.write(frame.serialize(mask=False))
