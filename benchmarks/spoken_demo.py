"""How many of a dozen address changes the demo completes through its speech recogniser.

Run it as `python -m benchmarks.spoken_demo`. The synthesised caller sounds a little different
each time, so this is a measurement and not a test.
"""

import asyncio
import contextlib
import tempfile
import wave
from pathlib import Path

from meantime import events
from meantime.audio import wav
from meantime.emulator.speech import files
from tests.demo.address_changes import PHRASINGS, addresses_set, on_the_demo

CHUNK_BYTES, CHUNK_SECONDS = 3_200, 0.1


async def speak(line, pcm):
    """As a microphone does: in real time, and then silence until the agent has finished."""
    answered = len(line.said("agent"))
    async with asyncio.timeout(90):
        while (
            pcm
            or len(line.said("agent")) == answered
            or line.events[-1] not in line.of(events.Idle)
        ):
            line.conversation.send_audio(pcm[:CHUNK_BYTES].ljust(CHUNK_BYTES, b"\0"))
            pcm = pcm[CHUNK_BYTES:]
            await asyncio.sleep(CHUNK_SECONDS)


async def voiced(speech, words):
    path = Path("turn.wav")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes(await speech.synthesize(words))
    return wav.read(path, rate=16_000, max_seconds=20)


async def main():
    speech, completed = files.load(), 0
    for turns, address in PHRASINGS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            async with on_the_demo(_speech=speech) as line:
                for words in turns:
                    await speak(line, await voiced(speech, words))
                is_done = [each.lower() for each in addresses_set(line)] == [address.lower()]
        completed += is_done
        print("done  " if is_done else "missed", "said", turns, "heard", line.said("caller"))
    print(f"{completed} of {len(PHRASINGS)} were completed at the first attempt.")


if __name__ == "__main__":
    asyncio.run(main())
