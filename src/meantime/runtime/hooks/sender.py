"""Sends one webhook's messages, on whichever nodes are up."""

import asyncio
import logging
import time
from contextlib import suppress

from meantime.core import webhook_messages
from meantime.core.webhook_messages import Message
from meantime.core.writes.identity import digest
from meantime.core.writes.ledger import LedgerDown
from meantime.engine.runner import Runner
from meantime.ledger.async_store import ThreadedDatabase
from meantime.ledger.webhooks import messages
from meantime.ledger.webhooks.messages import Endpoint, Result
from meantime.runtime.hooks.posting import Failure, Post
from meantime.runtime.hooks.webhook import Webhook

log = logging.getLogger("meantime")

_AT_ONCE = 8


class Sender:
    def __init__(
        self, webhook: Webhook, ledger: ThreadedDatabase, runner: Runner, post: Post
    ) -> None:
        self._webhook, self._ledger, self._runner, self._post = webhook, ledger, runner, post
        self._endpoint = Endpoint(digest("webhook", webhook._url), webhook._address, webhook._types)
        self._clock = asyncio.get_running_loop().time
        self._began = self._clock()
        self._is_registered = self._is_failing = self._is_stopping = False
        self._attempts: dict[asyncio.Task[None], Message] = {}
        self._results: list[Result] = []
        self._stirred = asyncio.Event()

    async def register(self) -> None:
        if not self._is_registered:
            seconds_ago = self._clock() - self._began
            await self._ledger.call(messages.register, self._endpoint, seconds_ago=seconds_ago)
            self._is_registered = True

    async def run(self, poll_seconds: float) -> None:
        """Until `stop`, and then until nothing is due."""
        while True:
            self._stirred.clear()
            is_last, is_behind = self._is_stopping, False
            try:
                is_behind = await self._exchange(_AT_ONCE - len(self._attempts))
            except LedgerDown:
                if is_last:
                    return
            except Exception:
                log.exception("The webhook at %s could not be served.", self._endpoint.address)
            if is_last and not (is_behind or self._attempts or self._results):
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if is_behind else poll_seconds):
                    await self._stirred.wait()

    def stop(self) -> None:
        self._is_stopping = True
        self._stirred.set()

    async def let_go(self) -> None:
        """Give back what is unanswered, so that another node need not wait out the lease."""
        for attempt, message in self._attempts.items():
            if attempt.cancel():
                self._results.append(Result(message, "Its node stopped before the answer", 0.0))
        if self._results:
            await self._exchange(0)

    async def _exchange(self, wanted: int) -> bool:
        await self.register()
        results = list(self._results)
        taken, is_behind = await self._ledger.call(
            messages.exchange, self._endpoint, results, wanted
        )
        del self._results[: len(results)]
        for message in taken:
            self._attempts[self._runner.spawn(self._attempt(message), "a webhook")] = message
        return is_behind

    async def _attempt(self, message: Message) -> None:
        webhook = self._webhook
        try:
            payload = webhook_messages.payload(message)
            headers, body = webhook._request(message.id, payload, now=time.time())
            failure = await self._post(webhook._url, headers, body)
        except Exception as error:
            # Its text could hold the URL.
            failure = Failure(f"Could not be sent ({type(error).__name__})")
        self._attempts = {task: m for task, m in self._attempts.items() if m is not message}
        pause = failure.pause_after(message.attempt) if failure else None
        self._results.append(Result(message, failure.error if failure else None, pause))
        self._stirred.set()
        if failure and (pause is None or not self._is_failing):
            log.log(
                logging.ERROR if pause is None else logging.WARNING,
                "The webhook at %s did not take %s: %s. It will %s. See `meantime webhooks list`.",
                *(self._endpoint.address, message.id, failure.error),
                "not be tried again" if pause is None else "be tried again",
            )
        self._is_failing = failure is not None
