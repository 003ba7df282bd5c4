"""An engine's hooks and webhooks: checked when it is built, and started with it."""

from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from meantime.core import checks
from meantime.core.protocols.observers import Watcher
from meantime.core.writes.ledger import Ledger
from meantime.engine.runner import Runner
from meantime.runtime.hooks import webhook
from meantime.runtime.hooks.callbacks import Callbacks, OnEnded, OnEvent
from meantime.runtime.hooks.webhook import Webhook

if TYPE_CHECKING:
    from meantime.runtime.hooks.delivery import Transport

_LAST_SECONDS = 10.0


class Hooks:
    def __init__(
        self, on_event: OnEvent | None, on_ended: OnEnded | None, webhooks: Iterable[Webhook]
    ) -> None:
        checks.callback("on_event", on_event, "ctx", "event")
        checks.callback("on_ended", on_ended, "ctx", "call")
        self.on_event, self.on_ended = on_event, on_ended
        self.webhooks = webhook.checked(webhooks)
        self.transport: Transport | None = None

    async def start(
        self, stack: AsyncExitStack, runner: Runner, ledger: Ledger | None
    ) -> list[Watcher]:
        """Returns what must watch each call."""
        watchers: list[Watcher] = []
        if self.webhooks:
            # SQLAlchemy and httpx are slow to import.
            from meantime.ledger.async_store import ThreadedDatabase
            from meantime.runtime.hooks import delivery

            assert isinstance(ledger, ThreadedDatabase)
            transport = self.transport or delivery.Transport()
            running = delivery.delivering(self.webhooks, ledger, runner, transport)
            watchers += await stack.enter_async_context(running)
        if self.on_event or self.on_ended:
            callbacks = Callbacks(runner, self.on_event, self.on_ended)
            stack.push_async_callback(callbacks.finish, _LAST_SECONDS)
            watchers.append(callbacks.watch)
        return watchers
