"""Takes the place of the agent's `tts`, which a scenario never calls."""

import asyncio

from meantime.core.protocols.tts import TTS, SynthesisError
from meantime.emulator.voice import hummed
from meantime.testing.simulation.trace import Trace

_SECONDS, _SLOW_SECONDS = 0.2, 4.0


def stand_in_tts(trace: Trace) -> TTS:
    """A fault lasts from its step on. At the first step it meets the fixed lines too."""

    async def tts(text: str, language: str) -> bytes:
        fault = next(
            (
                fault
                for fault in trace.faults
                if "tts" in fault.kind and (fault.step == 1 or fault.step in trace.began)
            ),
            None,
        )
        if fault:
            trace.land(fault)
            if fault.kind == "tts_error":
                raise SynthesisError("this fault was injected")
            await (asyncio.Future() if fault.kind == "tts_hang" else asyncio.sleep(_SLOW_SECONDS))
        await asyncio.sleep(_SECONDS)
        return await hummed(text, language)

    return tts
