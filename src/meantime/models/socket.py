"""One open socket to a model."""

import asyncio
import functools
import logging
import os
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar
from urllib.parse import urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.protocol import State

from meantime.core.errors import ConfigError, ModelError
from meantime.core.protocols.model import WireLog
from meantime.models.closes import Closed, Unreachable
from meantime.models.websocket import Socket

Signal = TypeVar("Signal")

SETUP_SECONDS = 10.0
MAX_MESSAGE_BYTES = 16 * 2**20
# The library's default would hide most of a second of caller audio.
_WRITE_BUFFER_BYTES = 8 * 2**10
_OPEN = State.OPEN

# At debug level the library logs request headers and frames: the key, and all that is said.
_WIRE_LOG = logging.Logger("meantime.wire", logging.CRITICAL)


class ModelSocket(ABC, Generic[Signal]):
    closed: ClassVar[type[Closed]]

    def __init__(self, socket: Socket, secrets: list[str], wire_log: WireLog | None = None) -> None:
        self._socket = socket
        self.secrets = secrets
        self._wire_log = wire_log
        if wire_log:
            wire_log.connected(secrets)
        self.sent = 0
        headers = socket.response.headers if socket.response else ()
        self.scripted = "x-meantime-emulator" in headers
        self.hears_words = "x-meantime-typed-only" not in headers

    @staticmethod
    @abstractmethod
    def decode(frame: bytes) -> list[Signal]: ...

    async def send(self, message: bytes) -> None:
        """Raises Closed."""
        self.sent += 1
        try:
            await self._socket.send(message, text=True)
        except ConnectionClosed as error:
            raise self.closed.of(error, self.secrets) from None
        if self._wire_log:
            self._wire_log.sent(message)

    @property
    def is_clear(self) -> bool:
        """Whether a message can be sent without waiting."""
        return self._socket.protocol.state is _OPEN and not self._socket.paused

    def send_now(self, message: bytes) -> None:
        self.sent += 1
        self._socket.send_now(message)
        if self._wire_log:
            self._wire_log.sent(message)

    async def listen(self, on_signals: Callable[[list[Signal]], None]) -> None:
        """Pass on every message until `stop_listening`. Raises Closed."""
        decode = self._decode if self._wire_log else self.decode
        while True:
            self._socket.on_message = lambda frame: on_signals(decode(frame))
            try:
                signals = await self.receive()
            finally:
                self.stop_listening()
            on_signals(signals)

    def stop_listening(self) -> None:
        self._socket.on_message = None

    async def receive(self) -> list[Signal]:
        """Raises Closed."""
        try:
            frame = await self._socket.recv(decode=False)
        except ConnectionClosed as error:
            closed = self.closed.of(error, self.secrets)
            self._stop_logging("dropped", code=closed.code, reason=closed.reason)
            raise closed from None
        return self._decode(frame)

    def _decode(self, frame: bytes) -> list[Signal]:
        if self._wire_log:
            self._wire_log.received(frame)
        return self.decode(frame)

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


async def open_socket(url: str, headers: dict[str, str]) -> Socket:
    """Raises InvalidStatus if the handshake is refused, and otherwise ModelError."""
    host = urlsplit(url).netloc
    try:
        socket = await _Direct(
            url,
            additional_headers=headers,
            ssl=await _tls() if url.startswith("wss") else None,
            proxy=None if host.startswith(("127.", "localhost", "[::1]")) else True,
            compression=None,
            open_timeout=None,
            # Gemini's pongs have been seen to take 30 seconds.
            ping_timeout=60,
            max_size=MAX_MESSAGE_BYTES,
            write_limit=_WRITE_BUFFER_BYTES,
            user_agent_header="meantime",
            logger=_WIRE_LOG,
            create_connection=Socket,
        )
    except InvalidStatus:
        raise
    except (OSError, WebSocketException) as error:
        kind = ModelError if isinstance(error, ssl.SSLCertVerificationError) else Unreachable
        raise kind(f"Cannot reach {host}: {error}") from None
    assert isinstance(socket, Socket)
    return socket


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        # Following one would hand the key to another host.
        return exc


async def _tls() -> ssl.SSLContext:
    paths = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    try:
        return await asyncio.to_thread(_tls_context, *paths)
    except OSError as error:
        raise ConfigError(f"Cannot load SSL_CERT_FILE {paths[0]}: {error.strerror}.") from None


@functools.lru_cache(maxsize=4)
def _tls_context(file: str | None, folder: str | None) -> ssl.SSLContext:
    # Loading the trust store takes tens of milliseconds, too long to repeat or to do on the loop.
    return ssl.create_default_context(cafile=file, capath=folder)
