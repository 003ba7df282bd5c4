"""A caller's socket, with the bounds that hold whatever is spoken over it."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from meantime.server.admission import RateLimit
from meantime.server.refusals import Refusal

log = logging.getLogger("meantime")

OPENING_SECONDS = 5.0
# Under the runtime's own five seconds, so that the cause is named here.
STALL_SECONDS = 4.0
_CLOSING_SECONDS = 10.0
_MESSAGES_BETWEEN_PAUSES = 64


class Disconnected(Exception):
    """The other end has closed the socket."""


class ClientSocket:
    def __init__(self, socket: WebSocket, *, max_message: int) -> None:
        self.socket = socket
        self.clock = asyncio.get_running_loop().time
        self._max_message = max_message
        self._messages = RateLimit("Messages", rate=500, burst=2000)
        self._received = 0
        self._sending_since = math.inf

    @property
    def address(self) -> str | None:
        return self.socket.client.host if self.socket.client else None

    async def receive(self) -> str | bytes:
        self._received += 1
        if not self._received % _MESSAGES_BETWEEN_PAUSES:
            # Messages already buffered arrive without a pause, which would starve other calls.
            await asyncio.sleep(0)
        message = await self.socket.receive()
        if message["type"] != "websocket.receive":
            raise Disconnected
        text: str | None = message.get("text")
        data = (message.get("bytes") or b"") if text is None else text
        if len(data) > self._max_message:
            raise Refusal("too_large", f"A message may hold at most {self._max_message:,} bytes.")
        self._messages.spend(1, self.clock())
        return data

    async def send(self, data: str | bytes) -> None:
        self._sending_since = self.clock()
        kind = "text" if isinstance(data, str) else "bytes"
        try:
            await self.socket.send({"type": "websocket.send", kind: data})
        except (WebSocketDisconnect, RuntimeError):
            # uvicorn raises the second once it has closed the socket itself.
            raise Disconnected from None
        self._sending_since = math.inf

    @asynccontextmanager
    async def opening(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(OPENING_SECONDS):
                yield
        except TimeoutError:
            raise Refusal("timeout", "The start message did not come in time.") from None

    @asynccontextmanager
    async def held(self, explain: Callable[[Refusal], str] | None = None) -> AsyncIterator[None]:
        """Accepts the socket and closes it, with the reason for whatever went wrong between."""
        # Even one that will be refused, since a page is told nothing of a failed handshake.
        await self.socket.accept()
        refusal = None
        try:
            yield
        except Disconnected:
            return
        except Refusal as error:
            # That one may quote what was sent, such as a token in the wrong field.
            why = "" if error.code == "bad_message" else f" {error.message}"
            log.info("Closed a call, %s.%s", error.code, why)
            refusal = error
        except Exception:
            log.exception("A call failed.")
            refusal = Refusal("internal_error", "Something went wrong on the server.")
        with suppress(TimeoutError, Disconnected, WebSocketDisconnect, RuntimeError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                if refusal and explain:
                    await self.send(explain(refusal))
                await self.socket.close(*((refusal.close_code, refusal.code) if refusal else ()))

    async def carry(self, *directions: Coroutine[Any, Any, None]) -> None:
        """Runs each until the first one ends, or until the other end has stopped reading."""
        tasks = [asyncio.create_task(work, name="meantime line") for work in directions]
        try:
            while True:
                patience = STALL_SECONDS - max(0.0, self.clock() - self._sending_since)
                if patience <= 0:
                    raise Refusal("too_slow", "The connection could not keep up with the audio.")
                done, _ = await asyncio.wait(
                    tasks, timeout=patience, return_when=asyncio.FIRST_COMPLETED
                )
                if done:
                    return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
