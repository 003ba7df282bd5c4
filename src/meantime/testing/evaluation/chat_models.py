"""The chat models of an evaluation. They are reached from a thread that keeps real time."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, contextmanager
from typing import Any, TypeVar

from meantime.core.errors import ConfigError
from meantime.emulator.acts import Reply
from meantime.emulator.chat import BadReply, ChatError
from meantime.emulator.chat.client import Chat, key_variable
from meantime.emulator.settings import THINKING_SECONDS
from meantime.testing.evaluation.options import Role, Server
from meantime.testing.evaluation.real_model import RealLoop
from meantime.testing.simulation import network
from meantime.testing.simulation.trace import Json
from meantime.testing.simulation.virtual_time import VirtualLoop

T = TypeVar("T")


class ChatModel:
    """`outage` is its server's last failure, which is nobody's fault on the call."""

    def __init__(self, chat: Chat, loop: asyncio.AbstractEventLoop) -> None:
        self.name = chat.model
        self.outage: str | None = None
        self._chat, self._loop = chat, loop

    @property
    def tokens(self) -> int:
        return self._chat.input_tokens + self._chat.output_tokens

    @property
    def dollars(self) -> float | None:
        """So far, at its list price. None if it has none."""
        import genai_prices

        chat = self._chat
        usage = genai_prices.Usage(input_tokens=chat.input_tokens, output_tokens=chat.output_tokens)
        try:
            return float(genai_prices.calc_price(usage, self.name).total_price)
        except (LookupError, ValueError):
            return None

    async def complete(self, messages: list[Json], tools: list[Json]) -> Reply:
        """On virtual time it takes as long as Gemini does, however long it really takes."""
        is_virtual = isinstance(asyncio.get_running_loop(), VirtualLoop)
        if is_virtual:
            await asyncio.sleep(THINKING_SECONDS)
        with self._asking(messages, tools) as job:
            # Blocking the loop is what stops the call's clock.
            return job.result() if is_virtual else await asyncio.wrap_future(job)

    async def text(self, messages: list[Json]) -> str:
        try:
            return (await self.complete(messages, [])).say
        except BadReply:
            return ""

    def text_now(self, messages: list[Json]) -> str:
        """For use outside a call."""
        with self._asking(messages, []) as job:
            return job.result().say

    @contextmanager
    def _asking(self, messages: list[Json], tools: list[Json]) -> Iterator[Future[Reply]]:
        job = _submit(self._chat.complete(messages, tools), self._loop)
        try:
            yield job
        except ChatError as error:
            if not isinstance(error, BadReply):
                self.outage = str(error)
            raise
        finally:
            job.cancel()


@contextmanager
def connected(servers: dict[Role, Server]) -> Iterator[dict[Role, ChatModel]]:
    """Raises ConfigError if a server is not there."""
    loop, stack = RealLoop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, name="chat models", daemon=True)
    thread.start()
    try:
        models = {}
        for role, server in servers.items():
            try:
                key = os.environ.get(key_variable(role))
                chat = Chat(server.url, model=server.model, key=key, role=role)
                _submit(stack.enter_async_context(chat), loop).result()
            except ChatError as error:
                raise ConfigError(str(error)) from None
            models[role] = ChatModel(chat, loop)
        yield models
    finally:
        _submit(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _submit(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> Future[T]:
    with network.exempt():
        return asyncio.run_coroutine_threadsafe(work, loop)
