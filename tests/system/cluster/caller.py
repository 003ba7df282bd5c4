"""A customer in a browser, who redials as meantime.js does."""

import asyncio
import json
import re
import time
from contextlib import suppress
from functools import partial

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.server.support import token

PATIENCE = 90
# Few and long, since this process also plays the model for every call.
_FRAME_SECONDS = 1.0
_SILENCE = bytes(int(32_000 * _FRAME_SECONDS))


class Customer:
    def __init__(self, site, number, amount):
        self.id, self.amount = f"customer-{number}", amount
        self.remark = f"My bicycle is number {number}."
        self.messages, self.dropped_at = [], None
        self._url, self._socket = f"ws://{site.address}/ws", None
        self._start = {"type": "start", "token": token(sub=self.id, exp=time.time() + 3600)}
        self._pending = set()
        self._changed = asyncio.Event()

    async def stay_on_the_line(self):
        while not self.of("ended"):
            with suppress(WebSocketException, OSError):
                async with connect(self._url, proxy=None, compression=None) as socket:
                    await socket.send(json.dumps(self._start | {"pending": list(self._pending)}))
                    async for data in socket:
                        if isinstance(data, str):
                            self._take(json.loads(data), socket)
            if self._socket and not self.of("ended"):
                self.dropped_at = time.perf_counter()
            self._socket = None
            await asyncio.sleep(0.25)

    async def keep_the_microphone_open(self):
        while True:
            with suppress(WebSocketException):
                if self._socket:
                    await self._socket.send(_SILENCE)
            await asyncio.sleep(_FRAME_SECONDS)

    def _take(self, message, socket):
        self.messages.append(message | {"came": time.perf_counter()})
        if message["type"] == "ready":
            self._socket, self._start["resume"] = socket, message["conversation_id"]
        elif message.get("certainty") == "pending" and message["operation_id"]:
            self._pending.add(message["operation_id"])
        elif "certainty" in message:
            self._pending.discard(message["operation_id"])
        self._changed.set()

    async def send(self, type, **fields):
        """As on the page, what is sent to a dead line is lost."""
        with suppress(WebSocketException):
            if self._socket:
                await self._socket.send(json.dumps({"type": type, **fields}))

    def of(self, type, since=0, **fields):
        wanted = (fields | {"type": type}).items()
        return [message for message in self.messages[since:] if wanted <= message.items()]

    def heard(self, pattern, since=0):
        said = self.of("transcript", since, speaker="agent", final=True, interrupted=False)
        return [each for each in said if re.search(pattern, each["text"])]

    async def until(self, check):
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while not (found := check()):
                    self._changed.clear()
                    await self._changed.wait()
                return found
        raise AssertionError(f"{self.id} waited in vain, after:\n{self._story()}")

    def _story(self):
        return "\n".join(str(each) for each in self.messages if each.get("final", True))

    async def is_answered(self):
        await self.until(lambda: self._socket)

    async def hears(self, pattern, since=0):
        return await self.until(lambda: self.heard(pattern, since))

    async def says(self, text):
        """Returns where the messages that follow begin."""
        await self.is_answered()
        since = len(self.messages)
        await self.send("text", text=text)
        return since

    async def asks_for_a_refund(self):
        """And again, if told that changes cannot be made just now."""
        for _ in range(5):
            since = await self.says(f"Refund {self.amount} dollars.")
            await self.until(partial(self._has_an_answer, since))
            # It may be open already: a node that died before it saved its reply is asked again.
            if self.of("tool_finished", since, status="needs_confirmation"):
                return
        raise AssertionError(f"{self.id} could not ask for a refund, after:\n{self._story()}")

    def _has_an_answer(self, since):
        answers = self.of("tool_finished", since)
        return answers and self.of("idle", self.messages.index(answers[0]))

    @property
    def write(self):
        return self.of("confirmation_requested")[-1]["operation_id"]

    async def taps(self):
        await self.send("confirm", operation_id=self.write, accept=True)
