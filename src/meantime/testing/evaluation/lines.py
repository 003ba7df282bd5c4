"""How the caller's words reach a model that must really read or hear them."""

import asyncio
import itertools
from contextlib import suppress
from typing import TYPE_CHECKING

from meantime.core import events
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, INPUT_RATE
from meantime.emulator import voice
from meantime.emulator.speech.words import sentences
from meantime.testing.simulation.simulated_call import SimulatedCall
from meantime.testing.simulation.trace import Act, Meaning

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

_FRAME_SECONDS = 0.04
_FRAME_BYTES = round(INPUT_BYTES_PER_SECOND * _FRAME_SECONDS)
# A model shows that it heard only when the silence after the words has been long enough.
_HEARING_SECONDS = 8.0


class TypedCall(SimulatedCall):
    async def say(self, text: str, way: Meaning) -> None:
        self.type(text, way)


class SpokenCall(SimulatedCall):
    speech: "Speech"
    _unsent = b""

    async def run_microphone(self) -> None:
        """Silence is sent too, as a telephone sends it."""
        loop = asyncio.get_running_loop()
        began = loop.time()
        for frame in itertools.count():
            await asyncio.sleep(began + frame * _FRAME_SECONDS - loop.time())
            pcm, self._unsent = self._unsent[:_FRAME_BYTES], self._unsent[_FRAME_BYTES:]
            self.conversation.send_audio(pcm.ljust(_FRAME_BYTES, b"\0"))

    async def say(self, text: str, way: Meaning) -> None:
        trace, is_marked = self._trace, self._coordinator.capabilities.is_marked_manually
        pcm = b"".join([await self.speech.synthesize(each) for each in sentences(text)])
        trace.note("speech", text)
        seen = len(trace.events)
        if is_marked:
            self.conversation.start_speech()
        self._unsent = _for_microphone(pcm)
        while self._unsent:
            await asyncio.sleep(_FRAME_SECONDS)
        trace.acts.append(Act(trace.clock(), way, text))
        if is_marked:
            self.conversation.end_speech()
        with suppress(TimeoutError):
            async with asyncio.timeout(_HEARING_SECONDS):
                await self.until(lambda: any(map(_is_callers, trace.events[seen:])))


def _is_callers(event: events.Event) -> bool:
    return isinstance(event, events.Transcript) and event.speaker == "caller"


def _for_microphone(pcm: bytes) -> bytes:
    import numpy as np
    import soxr

    return bytes(soxr.resample(np.frombuffer(pcm, "<i2"), voice.RATE, INPUT_RATE).tobytes())
