"""One session with the model, driven a step at a time, without the runtime's remedies."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from meantime.core.calls import Answer, Declaration, Scheduling, ToolCall
from meantime.core.outcome import Outcome
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols import model_events
from meantime.core.protocols.model import REPLY_SECONDS
from meantime.core.text import Json
from meantime.core.usage import Usage
from meantime.engine.instructions import policy_text
from meantime.models.gemini import incoming, outgoing
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.socket import LiveSocket
from meantime.probe.budget import SessionCost
from meantime.tools.toolbox import Toolbox

T = TypeVar("T")

INSTRUCTIONS = f"""\
You answer the telephone for a parcel service, in English. Always reply to the caller, in one \
short sentence unless they ask for more. When asked to repeat words, say exactly those words. When \
asked to look up a parcel, call find_parcel at once: it needs no details. When its result arrives, \
tell the caller where the parcel is.

{policy_text(Toolbox(()))}"""
_CHUNK_SECONDS = 0.04
_CHUNK_BYTES = round(_CHUNK_SECONDS * INPUT_BYTES_PER_SECOND)
_TRAILING_SILENCE = bytes(2 * INPUT_BYTES_PER_SECOND)
_LONGEST_TURN_SECONDS = 30.0
_CALL_TURN_SECONDS = 3.0
_MOST_SIGNALS = 20_000


class Unclear(Exception):
    """The model did not do what the check needs before it can begin."""


@dataclass(frozen=True, slots=True)
class Heard:
    at: float
    signal: incoming.Signal


@dataclass(frozen=True, slots=True)
class Reply:
    words: str
    pcm: bytes

    def has(self, word: str) -> bool:
        return word in self.words.casefold()


class ProbeSession:
    """Waiting raises what ended the connection: Closed, or OverBudget."""

    def __init__(
        self, dialler: Dialler, cost: SessionCost, *, blocking: bool, parameters: Json
    ) -> None:
        self.dialler = dialler
        self.heard: list[Heard] = []
        self.handle: str | None = None
        self.scripted = False
        self._cost = cost
        description = "Find where the caller's parcel is."
        schema = {"type": "OBJECT", "properties": parameters}
        self._tools = [Declaration("find_parcel", description, schema, blocking)]
        self._blocking = blocking
        self._taken = 0
        self._arrived = asyncio.Event()
        self._error: Exception | None = None
        self._connection: LiveSocket | None = None
        self._reader: asyncio.Task[None] | None = None

    async def dial(self, history: list[Json], *, handle: str | None = None) -> None:
        self._cost.add_context(size=len(INSTRUCTIONS) + len(str(history)))
        connection = await self.dialler.dial(INSTRUCTIONS, self._tools, history, handle=handle)
        self._connection, self._error, self.scripted = connection, None, connection.scripted
        self._taken = len(self.heard)
        self._reader = asyncio.create_task(self._read(connection), name="meantime probe")

    async def hang_up(self) -> None:
        if self._reader:
            self._reader.cancel()
            await asyncio.wait([self._reader])
        if self._connection:
            await self._connection.close()

    async def write(self, text: str) -> None:
        await self._prompt(outgoing.text(text, realtime=self.dialler.realtime_text))

    async def answer(
        self, call: ToolCall, outcome: Outcome, scheduling: Scheduling = Scheduling.WHEN_IDLE
    ) -> None:
        ready = Answer(call, outcome, None if self._blocking else scheduling, None)
        await self._prompt(outgoing.answers([ready], self.dialler.profile))

    async def speak(self, pcm: bytes) -> None:
        self._cost.prompt(seconds=len(pcm + _TRAILING_SILENCE) / INPUT_BYTES_PER_SECOND)
        self._taken = len(self.heard)
        if self.dialler.manual_activity:
            await self._send(outgoing.SPEECH_START)
            await self.stream(pcm)
            await self._send(outgoing.SPEECH_END)
        else:
            await self.stream(pcm + _TRAILING_SILENCE)

    async def stream(self, pcm: bytes) -> None:
        """At the pace of a microphone."""
        for start in range(0, len(pcm), _CHUNK_BYTES):
            await self._send(outgoing.audio(pcm[start : start + _CHUNK_BYTES]))
            await asyncio.sleep(_CHUNK_SECONDS)

    async def next(self, *kinds: type[T], within: float = REPLY_SECONDS) -> T | None:
        """The next signal of these kinds, since the last one taken or the last prompt."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                while True:
                    while self._taken < len(self.heard):
                        self._taken += 1
                        if isinstance(signal := self.heard[self._taken - 1].signal, kinds):
                            return signal
                    if self._error:
                        raise self._error
                    self._arrived.clear()
                    await self._arrived.wait()
        return None

    async def pause(self, seconds: float) -> None:
        await self.next(within=seconds)

    async def reply(self, *, within: float = REPLY_SECONDS) -> Reply | None:
        """The next turn that has speech, once it is over."""
        if not await self.next(model_events.Speech, within=within):
            return None
        first = self._taken - 1
        await self.next(model_events.TurnComplete, within=_LONGEST_TURN_SECONDS)
        turn = (heard.signal for heard in self.heard[first : self._taken])
        speech = [signal for signal in turn if isinstance(signal, model_events.Speech)]
        return Reply("".join(part.words for part in speech), b"".join(part.pcm for part in speech))

    async def says(self, word: str) -> bool:
        """Whether the word comes in the next two replies. The first may be a filler."""
        first = await self.reply()
        found = first if first is None or first.has(word) else await self.reply()
        return found is not None and found.has(word)

    async def repeat(self, words: str) -> Reply:
        await self.write(f'Please repeat these words and nothing else: "{words}"')
        if reply := await self.reply():
            return reply
        raise Unclear("The model did not answer a typed turn.")

    async def open_call(self) -> ToolCall:
        await self.write("Please look up my parcel.")
        calls = await self.next(model_events.Calls, within=2 * REPLY_SECONDS)
        if calls is None:
            raise Unclear("The model did not call the tool when asked.")
        if not self._blocking:
            generated = await self.next(model_events.GenerationComplete, within=_CALL_TURN_SECONDS)
            await self.next(model_events.TurnComplete, within=REPLY_SECONDS if generated else 0)
        return calls.calls[0]

    def first(self, *kinds: type[object], since: int) -> Heard | None:
        return next((each for each in self.heard[since:] if isinstance(each.signal, kinds)), None)

    async def _prompt(self, message: bytes) -> None:
        self._cost.prompt(size=len(message))
        self._taken = len(self.heard)
        await self._send(message)

    async def _send(self, message: bytes) -> None:
        assert self._connection
        if self._error:
            raise self._error
        await self._connection.send(message)

    async def _read(self, connection: LiveSocket) -> None:
        try:
            while True:
                for signal in await connection.receive():
                    self._note(signal)
                    self._arrived.set()
        except Exception as error:
            self._error = error
            self._arrived.set()
            # At once, since this is what stops a model that is running up the bill.
            await connection.close()

    def _note(self, signal: incoming.Signal) -> None:
        if len(self.heard) >= _MOST_SIGNALS:
            raise Unclear(f"The service sent more than {_MOST_SIGNALS:,} messages.")
        self.heard.append(Heard(asyncio.get_running_loop().time(), signal))
        for event in incoming.events_in([signal]):
            self._cost.reported.observe(event)
        match signal:
            case incoming.Handle(handle):
                self.handle = handle
            case model_events.Speech(pcm, words):
                self._cost.output(size=len(words), seconds=len(pcm) / OUTPUT_BYTES_PER_SECOND)
            case model_events.Calls(calls):
                self._cost.output(size=len(str(calls)))
                self._cost.pass_ended()
            case (
                model_events.GenerationComplete()
                | model_events.Interrupted()
                | model_events.TurnComplete()
            ):
                self._cost.pass_ended()
            case Usage():
                self._cost.report(signal)
