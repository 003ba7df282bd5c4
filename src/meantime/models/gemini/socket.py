"""One open socket to the model."""

import asyncio
from collections.abc import Callable

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.server import broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.protocol import Event, State

from meantime.core.protocols.model import WireLog
from meantime.models.gemini import incoming
from meantime.models.gemini.closes import Closed

_MESSAGES = (Opcode.TEXT, Opcode.BINARY)


class Socket(ClientConnection):
    """Waking a task for each message costs more than decoding it, so a callback may take them."""

    on_message: Callable[[bytes], None] | None = None

    def process_event(self, event: Event) -> None:
        if self.on_message and isinstance(event, Frame):
            if event.fin and event.opcode in _MESSAGES:
                self.on_message(bytes(event.data))
                return
            if not event.fin:
                # It goes to `recv`, and what follows must not overtake it.
                self.on_message = None
        super().process_event(event)


class LiveSocket:
    def __init__(self, socket: Socket, secrets: list[str], wire_log: WireLog | None = None) -> None:
        self._socket = socket
        self._secrets = secrets
        self._wire_log = wire_log
        if wire_log:
            wire_log.connected(secrets)
        self.sent = 0
        self.scripted = bool(socket.response and "x-meantime-emulator" in socket.response.headers)

    async def send(self, message: bytes) -> None:
        """Raises Closed."""
        self.sent += 1
        try:
            await self._socket.send(message, text=True)
        except ConnectionClosed as error:
            raise Closed.of(error, self._secrets) from None
        if self._wire_log:
            self._wire_log.sent(message)

    @property
    def is_clear(self) -> bool:
        """Whether a message can be sent without waiting."""
        socket = self._socket
        return socket.state is State.OPEN and not socket.transport.get_write_buffer_size()

    def send_now(self, message: bytes) -> None:
        self.sent += 1
        broadcast([self._socket], message.decode())
        if self._wire_log:
            self._wire_log.sent(message)

    async def listen(self, on_signals: Callable[[list[incoming.Signal]], None]) -> None:
        """Pass on every message until `stop_listening`. Raises Closed."""
        while True:
            self._socket.on_message = lambda frame: on_signals(self._decode(frame))
            try:
                signals = await self.receive()
            finally:
                self.stop_listening()
            on_signals(signals)

    def stop_listening(self) -> None:
        self._socket.on_message = None

    async def receive(self) -> list[incoming.Signal]:
        """Raises Closed."""
        try:
            frame = await self._socket.recv(decode=False)
        except ConnectionClosed as error:
            closed = Closed.of(error, self._secrets)
            self._stop_logging("dropped", code=closed.code, reason=closed.reason)
            raise closed from None
        return self._decode(frame)

    def _decode(self, frame: bytes) -> list[incoming.Signal]:
        if self._wire_log:
            self._wire_log.received(frame)
        return incoming.decode(frame)

    async def close(self) -> None:
        self._stop_logging("disconnected")
        try:
            # A peer that has stopped reading would hold up the closing handshake for ever.
            async with asyncio.timeout(1):
                await self._socket.close()
        except TimeoutError:
            pass
        finally:
            self._socket.transport.abort()

    def _stop_logging(self, kind: str, **fields: object) -> None:
        wire_log, self._wire_log = self._wire_log, None
        if wire_log:
            wire_log.note(kind, **fields)
