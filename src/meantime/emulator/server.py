"""Listens for connections and gives each one a session."""

import asyncio
import logging
import math
import ssl
from collections import deque
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Self

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from meantime.emulator.buffers import Inbox
from meantime.emulator.chat.brain import ChatBrain
from meantime.emulator.conversations import Conversations
from meantime.emulator.live.pongs import SlowPongs
from meantime.emulator.live.profiles import endpoint_at
from meantime.emulator.live.session import LiveSession
from meantime.emulator.live.socket import Link
from meantime.emulator.quirks import Quirks
from meantime.emulator.realtime.session import RealtimeSession, is_realtime
from meantime.emulator.scripted.script import Script
from meantime.emulator.session import Session
from meantime.emulator.settings import Settings

if TYPE_CHECKING:
    from meantime.emulator.chat.client import Chat
    from meantime.emulator.speech.models import Speech

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
MAX_CONNECTIONS = 1000
MAX_CONNECTIONS_WITH_SPEECH = 32
MAX_REFUSALS = 1024
_CLOSE_SECONDS = 2

# At debug level websockets logs request headers, and with them the client's key.
_socket_logger = logging.getLogger("meantime.emulator.socket")
_socket_logger.setLevel(logging.WARNING)


class Emulator:
    """A Gemini Live and OpenAI Realtime server. The path that a client dials chooses which.

    With a script it answers by itself; without, a test drives each session.
    """

    def __init__(
        self,
        script: Script | None = None,
        *,
        quirks: Quirks | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        tls: ssl.SSLContext | None = None,
        api_key: str | None = None,
        speed: float = 1.0,
        _speech: "Speech | None" = None,
        _chat: "Chat | None" = None,
    ) -> None:
        if not 0 < speed < math.inf:
            raise ValueError(f"speed must be a number above zero, not {speed}")
        quirks = quirks or (script.quirks if script else Quirks())
        new_chat = partial(ChatBrain, _chat) if _chat else None
        self._settings = Settings(
            script, quirks, api_key, speed, Conversations(), _speech, new_chat
        )
        self._refusals: deque[HTTPStatus] = deque()
        self._host = host
        self._port = port
        self._tls = tls
        self._server: Server | None = None
        self._links: set[Link] = set()
        # With a script, nobody need ever collect the sessions, so keep few of them alive.
        self._backlog: Inbox[Session] = Inbox(MAX_CONNECTIONS if script is None else 16)

    @property
    def base_url(self) -> str:
        if self._server is None:
            raise RuntimeError("The emulator is not running; use `async with Emulator()`.")
        port = next(iter(self._server.sockets)).getsockname()[1]
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"{'https' if self._tls else 'http'}://{host}:{port}"

    @property
    def quirks(self) -> Quirks:
        """Assigning to this affects only the connections made afterwards."""
        return self._settings.quirks

    @quirks.setter
    def quirks(self, quirks: Quirks) -> None:
        self._settings = replace(self._settings, quirks=quirks)

    def refuse_next(self, *statuses: int) -> None:
        """Answer the next handshakes with these HTTP statuses, one each."""
        if len(self._refusals) + len(statuses) > MAX_REFUSALS:
            raise ValueError(f"at most {MAX_REFUSALS} refusals can be waiting")
        if any(status < 300 for status in statuses):
            raise ValueError(f"a refusal needs a status of 300 or more, not {min(statuses)}")
        self._refusals.extend([HTTPStatus(status) for status in statuses])

    async def session(self) -> Session:
        """The next connection whose setup was accepted."""
        return await self._backlog.take()

    async def __aenter__(self) -> Self:
        self._server = await serve(
            self._serve,
            self._host,
            self._port,
            ssl=self._tls,
            process_request=self._admit,
            process_response=self._mark,
            compression=None,
            ping_interval=None,
            close_timeout=_CLOSE_SECONDS,
            max_size=MAX_MESSAGE_BYTES,
            logger=_socket_logger,
        )
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        server, self._server = self._server, None
        if server is not None:
            server.close()
            try:
                await asyncio.wait_for(server.wait_closed(), _CLOSE_SECONDS)
            except TimeoutError:
                # A client that has stopped reading would hold up its close frame for ever.
                for link in self._links:
                    link.abort()
                await server.wait_closed()
        self._backlog.close("The emulator has stopped.")

    def _admit(self, socket: ServerConnection, request: Request) -> Response | None:
        if endpoint_at(request.path) is None and not is_realtime(request.path):
            return socket.respond(HTTPStatus.NOT_FOUND, "This is not a Live or Realtime path.\n")
        most = MAX_CONNECTIONS_WITH_SPEECH if self._settings.speech else MAX_CONNECTIONS
        if self._refusals:
            status = self._refusals.popleft()
        elif len(self._links) >= most:
            status = HTTPStatus.TOO_MANY_REQUESTS
        else:
            return None
        exhausted = status is HTTPStatus.TOO_MANY_REQUESTS
        return socket.respond(status, "RESOURCE_EXHAUSTED\n" if exhausted else f"{status.phrase}\n")

    def _mark(self, socket: ServerConnection, request: Request, response: Response) -> None:
        response.headers["x-meantime-emulator"] = "chat" if self._settings.new_chat else "scripted"
        if self._settings.is_typed_only:
            response.headers["x-meantime-typed-only"] = "true"

    async def _serve(self, socket: ServerConnection) -> None:
        request = socket.request
        assert request
        # Looking up a repeated header would raise, so the last one wins.
        headers = Headers({name.lower(): value for name, value in request.headers.raw_items()})
        link = Link(socket)
        kind = RealtimeSession if is_realtime(request.path) else LiveSession
        session = kind(link, request.path, headers, self._settings, self._backlog.add)
        pongs = SlowPongs(socket, self.quirks.pong_delay)
        self._links.add(link)
        try:
            await session._run()
        finally:
            pongs.stop()
            self._links.remove(link)
