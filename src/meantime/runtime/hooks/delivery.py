"""The life of an engine's webhooks. Importing this loads SQLAlchemy and httpx."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass

from meantime.core.protocols.observers import Watcher
from meantime.core.webhook_messages import CALL_ENDED
from meantime.core.writes.ledger import LedgerDown
from meantime.engine.runner import Runner
from meantime.ledger.async_store import ThreadedDatabase
from meantime.runtime.hooks.open_calls import OpenCalls
from meantime.runtime.hooks.posting import Post, over_http
from meantime.runtime.hooks.sender import Sender
from meantime.runtime.hooks.webhook import Webhook

_LAST_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Transport:
    """A scenario has its own, which reaches no network."""

    connect: Callable[[], AbstractAsyncContextManager[Post]] = over_http
    poll_seconds: float = 0.5


@asynccontextmanager
async def delivering(
    webhooks: Sequence[Webhook], ledger: ThreadedDatabase, runner: Runner, transport: Transport
) -> AsyncIterator[list[Watcher]]:
    """Yields what must watch each call. What is unsent at the end is left in the ledger."""
    async with transport.connect() as post:
        senders = [Sender(webhook, ledger, runner, post) for webhook in webhooks]
        with suppress(LedgerDown):
            for sender in senders:
                await sender.register()
        loops = [runner.spawn(each.run(transport.poll_seconds), "a webhook") for each in senders]
        calls = OpenCalls(ledger)
        wants_calls = any(CALL_ENDED in webhook._types for webhook in webhooks)
        vouching = [runner.spawn(calls.run(), "open calls")] if wants_calls else []
        try:
            yield [calls.watch] if wants_calls else []
        finally:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_SECONDS):
                    calls.stop()
                    await asyncio.gather(*vouching)
                    for sender in senders:
                        sender.stop()
                    await asyncio.wait(loops)
            for loop in loops:
                loop.cancel()
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await asyncio.gather(*(s.let_go() for s in senders), return_exceptions=True)
