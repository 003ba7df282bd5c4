"""Dials the service, and sets a session up."""

import asyncio
import inspect
import time
from collections.abc import Sequence
from dataclasses import dataclass

from websockets.exceptions import InvalidStatus

from meantime.core.calls import Declaration
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Turn, WireLog
from meantime.models.addresses import checked_key
from meantime.models.closes import Unreachable
from meantime.models.openai import errors, incoming, outgoing
from meantime.models.openai.model import OpenAIRealtime
from meantime.models.socket import SETUP_SECONDS, ModelSocket, open_socket

SESSION_SECONDS = 3600.0
# An `expires_at` that is nearer than this is likelier a wrong clock than a short session.
_SHORTEST_SESSION_SECONDS = 60.0


class RealtimeSocket(ModelSocket[incoming.Event]):
    closed = errors.Closed
    decode = staticmethod(incoming.decode)


@dataclass(frozen=True, slots=True)
class Opened:
    socket: RealtimeSocket
    # Until the service ends the session.
    seconds: float


class Dialler:
    def __init__(self, settings: OpenAIRealtime) -> None:
        self.endpoint, self.model = settings._given.resolve(), settings.model
        self._settings = settings

    async def dial(
        self,
        instructions: str,
        tools: Sequence[Declaration],
        history: Sequence[Turn],
        wire_log: WireLog | None = None,
    ) -> Opened:
        """A session that is set up and seeded. Raises ModelError."""
        try:
            async with asyncio.timeout(SETUP_SECONDS):
                socket = await self._open(wire_log)
                try:
                    created = await _expect(socket, "session.created")
                    await socket.send(
                        outgoing.session(self._settings._session, instructions, tools)
                    )
                    await _expect(socket, "session.updated")
                    for item in filter(None, map(outgoing.earlier, history)):
                        await socket.send(outgoing.add(item))
                except BaseException:
                    await socket.close()
                    raise
        except TimeoutError:
            raise Unreachable(
                f"{self.endpoint.host} did not complete the setup in {SETUP_SECONDS:g} seconds."
            ) from None
        left = ((created.session and created.session.expires_at) or 0) - time.time()
        is_believable = _SHORTEST_SESSION_SECONDS <= left <= SESSION_SECONDS
        return Opened(socket, left if is_believable else SESSION_SECONDS)

    async def _open(self, wire_log: WireLog | None) -> RealtimeSocket:
        endpoint, key = self.endpoint, await self._key()
        try:
            socket = await open_socket(endpoint.url(self.model), endpoint.headers(key))
        except InvalidStatus as error:
            status, body = error.response.status_code, bytes(error.response.body or b"")
            raise errors.refused_handshake(endpoint.host, status, body) from None
        return RealtimeSocket(socket, [key], wire_log)

    async def _key(self) -> str:
        key: object = self.endpoint.api_key
        if callable(key):
            try:
                # Azure's plain token provider waits on the network.
                key = await asyncio.to_thread(key)
                key = await key if inspect.isawaitable(key) else key
            except Exception as error:
                # Its text may quote a secret, so it stays out of tracebacks too.
                raise Unreachable(f"The api_key function raised {type(error).__name__}.") from None
        if not (isinstance(key, str) and (key := checked_key(key))):
            raise ConfigError(f"No credentials. {self._settings._key_advice}")
        return key


async def _expect(socket: RealtimeSocket, kind: str) -> incoming.Event:
    while True:
        for event in await socket.receive():
            if event.type == kind:
                return event
            if event.type == "error":
                raise errors.refused(event.error or incoming.Problem(), socket.secrets)
