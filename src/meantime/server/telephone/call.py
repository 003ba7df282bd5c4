"""Carries one conversation over a carrier's audio stream."""

import asyncio
from contextlib import suppress

from meantime.audio.telephone import RATE, AgentAudioEncoder, CallerAudioDecoder
from meantime.core import events
from meantime.core.errors import ModelError
from meantime.runtime.conversation import Conversation
from meantime.server.admission import RateLimit
from meantime.server.call_log.open_question import OpenQuestion
from meantime.server.client_socket import ClientSocket
from meantime.server.refusals import Refusal
from meantime.server.telephone.carrier import Carrier, Key, Played, Stopped

# The runtime numbers its marks from one.
_LAST_MARK = 0
_LAST_MARK_SECONDS = 2.0


class PhoneCall:
    def __init__(
        self,
        line: ClientSocket,
        carrier: Carrier,
        stream: str,
        conversation: Conversation,
        question: OpenQuestion,
    ) -> None:
        self._line, self._carrier, self._stream = line, carrier, stream
        self._conversation, self._question = conversation, question
        self._decoder, self._encoder = CallerAudioDecoder(), AgentAudioEncoder()
        self._audio = RateLimit("Audio", rate=2 * RATE, burst=30 * RATE)
        self._all_heard = asyncio.Event()
        conversation._coordinator.use_telephone()
        self.caller_left = False
        self.transfer: events.Transferred | None = None
        self.end_reason: str | None = None

    async def listen(self) -> None:
        while not self.caller_left:
            match self._carrier.decode(await self._line.receive()):
                case bytes(mulaw):
                    self._hear(mulaw)
                case Played(mark) if mark == _LAST_MARK:
                    self._all_heard.set()
                case Played(mark):
                    self._conversation.played(mark)
                    self._question.played_mark = mark
                case Key(digit):
                    with suppress(ValueError):
                        self._conversation.press(digit)
                case Stopped():
                    self.caller_left = True

    async def speak(self) -> None:
        while True:
            try:
                async with asyncio.timeout_at(self._encoder.deadline):
                    event = await anext(self._conversation, None)
            except TimeoutError:
                pass
            except ModelError:
                if self._conversation._coordinator.status.has_apologized:
                    await self._finish()
                raise
            else:
                if event is None:
                    return await self._finish()
                await self._follow(event)
            await self._send(*self._encoder.release(now=self._line.clock()))

    def _hear(self, mulaw: bytes) -> None:
        if len(mulaw) > 2 * RATE:
            raise Refusal("too_large", "Send at most two seconds of audio in a message.")
        self._audio.spend(len(mulaw), self._line.clock())
        self._conversation.send_audio(self._decoder.convert(mulaw))

    async def _follow(self, event: events.Event) -> None:
        match event:
            case events.Audio(pcm=pcm, mark=mark):
                self._encoder.add(pcm, mark, now=self._line.clock())
            case events.ClearPlayback():
                await self._line.send(self._carrier.clear(self._stream))
                self._encoder = AgentAudioEncoder()
            case events.Transferred():
                self.transfer = event
            case events.Ended(reason=reason):
                self.end_reason = reason

    async def _finish(self) -> None:
        """Closing the stream would cut off what the carrier has yet to play of the goodbye."""
        await self._send(self._encoder.rest(), _LAST_MARK)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_MARK_SECONDS):
                await self._all_heard.wait()

    async def _send(self, frames: list[bytes], mark: int | None) -> None:
        for frame in frames:
            await self._line.send(self._carrier.media(self._stream, frame))
        if mark is not None:
            await self._line.send(self._carrier.mark(self._stream, mark))
