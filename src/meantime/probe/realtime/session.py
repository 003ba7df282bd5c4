"""One Realtime session, driven an event at a time, without the runtime's remedies."""

import asyncio
import copy
import itertools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from meantime.core.calls import Declaration
from meantime.core.errors import ModelError
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols.model import REPLY_SECONDS, Turn
from meantime.core.text import Json
from meantime.models.openai import errors, incoming, outgoing
from meantime.models.openai.dialler import Dialler, RealtimeSocket
from meantime.models.openai.incoming import Event, Problem, Response
from meantime.models.openai.model import OpenAIRealtime
from meantime.probe.budget import REALTIME_OUTPUT_TOKENS, Budget, ResponseCost
from meantime.probe.session import INSTRUCTIONS, Unclear
from meantime.probe.trials import Fails

TOOL = Declaration(
    "find_parcel",
    "Find where the caller's parcel is.",
    {"type": "OBJECT", "properties": {"note": {"type": "STRING", "nullable": True}}},
    blocking=False,
)
_QUESTION = "Hello, are you still there? Can you hear me?"
_VOICE_SECONDS = 1, 10
_LONGEST_RESPONSE_SECONDS = 30.0
_MOST_EVENTS = 20_000


@dataclass(frozen=True, slots=True)
class Reply:
    response: Response
    words: str
    pcm: bytes
    item_id: str | None


class RealtimeState:
    """What the checks share."""

    def __init__(self, model: OpenAIRealtime, budget: Budget) -> None:
        # In English, and with short replies.
        self.model = copy.copy(model)
        settings = self.model._session = copy.deepcopy(model._session)
        settings["max_output_tokens"] = REALTIME_OUTPUT_TOKENS
        for name in ("language", "languages"):
            settings["audio"]["input"]["transcription"].pop(name, None)
        self.dialler = Dialler(self.model)
        self.has_connected = self.scripted = False
        self._budget = budget
        self._voice: bytes | None = None

    @asynccontextmanager
    async def session(self, history: Sequence[Turn] = ()) -> AsyncIterator["ProbeSession"]:
        cost = self._budget.new_response_cost()
        cost.check()
        opened = await self.dialler.dial(INSTRUCTIONS, [TOOL], history)
        self.has_connected, self.scripted = True, opened.socket.scripted
        try:
            yield ProbeSession(opened.socket, cost)
        finally:
            await opened.socket.close()

    async def voice(self) -> bytes:
        """A question to speak as the caller, and the silence that ends it. The model records it."""
        if self._voice is None:
            async with self.session() as session:
                pcm = (await session.repeat(_QUESTION)).pcm
            least, most = _VOICE_SECONDS
            if not least <= len(pcm) / OUTPUT_BYTES_PER_SECOND <= most:
                raise Unclear("The model did not record a usable question for the caller to ask.")
            self._voice = pcm + bytes(2 * OUTPUT_BYTES_PER_SECOND)
        return self._voice


class ProbeSession:
    """Waiting raises Fails for an `error` event, unless that is what is awaited."""

    def __init__(self, socket: RealtimeSocket, cost: ResponseCost) -> None:
        self.seen: list[Event] = []
        self._socket, self._cost = socket, cost
        self._ids = (f"probe_{number}" for number in itertools.count(1))

    async def send(self, frame: bytes) -> None:
        await self._socket.send(frame)

    async def add(self, item: Json) -> str:
        await self.send(outgoing.add(item, item_id := next(self._ids)))
        return item_id

    async def respond(self) -> str:
        self._cost.check()
        await self.send(outgoing.respond(request_id := next(self._ids)))
        return request_id

    async def write(self, text: str) -> str:
        await self.add(outgoing.text(text))
        return await self.respond()

    async def speak(self, pcm: bytes) -> None:
        self._cost.check()
        for start in range(0, len(pcm), OUTPUT_BYTES_PER_SECOND):
            await self.send(outgoing.audio(pcm[start : start + OUTPUT_BYTES_PER_SECOND]))

    async def next(self, *kinds: str, within: float = REPLY_SECONDS) -> Event | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                while True:
                    for event in await self._socket.receive():
                        self._note(event)
                        if event.type in kinds:
                            return event
                        if event.type == "error":
                            raise self._failure(event.error or Problem())
        return None

    async def reply(self) -> Reply:
        """The response under way, or the next."""
        first = len(self.seen)
        done = await self.next("response.done", within=_LONGEST_RESPONSE_SECONDS)
        if not (done and done.response):
            raise Unclear("No response came to an end.")
        if done.response.status == "failed" and done.response.problem:
            raise errors.refused(done.response.problem, self._socket.secrets)
        sounds = [event for event in self.seen[first:] if event.type == incoming.AUDIO]
        words = (event.delta or "" for event in self.seen[first:] if event.type == incoming.WORDS)
        item_id = sounds[0].item_id if sounds else None
        return Reply(done.response, "".join(words), b"".join(map(incoming.sound, sounds)), item_id)

    async def repeat(self, words: str) -> Reply:
        await self.write(f'Please repeat these words and nothing else: "{words}"')
        if not (reply := await self.reply()).pcm:
            raise Unclear("The model did not answer a typed turn with speech.")
        return reply

    async def open_call(self) -> str:
        await self.write("Please look up my parcel.")
        if not (calls := (await self.reply()).response.calls):
            raise Unclear("The model did not call the tool when asked.")
        return calls[0].call_id or ""

    def _failure(self, problem: Problem) -> Fails | ModelError:
        error = errors.refused(problem, self._socket.secrets)
        return error if errors.is_final(problem) or errors.may_pass(error) else Fails(str(error))

    def _note(self, event: Event) -> None:
        if len(self.seen) >= _MOST_EVENTS:
            raise Unclear(f"The service sent more than {_MOST_EVENTS:,} messages.")
        self.seen.append(event)
        if event.type == "response.created":
            self._cost.began()
        elif event.type == "response.done" and event.response and event.response.usage:
            self._cost.ended(incoming.usage(event.response))
