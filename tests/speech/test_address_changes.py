"""The demo by voice: the caller's words are synthesised, and the recogniser hears them."""

import asyncio
import wave

import pytest

from meantime import events
from meantime.audio import wav
from tests.address_changes import PHRASINGS, addresses_set, on_the_demo

pytestmark = pytest.mark.slow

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


@pytest.mark.parametrize(("turns", "address"), PHRASINGS, ids=range(len(PHRASINGS)))
async def test_an_address_is_changed_through_the_recogniser(turns, address, speech, tmp_path):
    recordings = []
    for words in turns:
        path = tmp_path / "turn.wav"
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 24_000, 0, "NONE", ""))
            file.writeframes(await speech.synthesize(words))
        recordings.append(wav.read(path, rate=16_000, max_seconds=20))
    async with on_the_demo(_speech=speech) as line:
        for pcm in recordings:
            await speak(line, pcm)
        talk = [(e.speaker, e.text) for e in line.of(events.Transcript) if e.final]
        print(talk)
        # What is stored is what was heard, and the recogniser may mistake the street's name.
        assert [each.split()[0] for each in addresses_set(line)] == [address.split()[0]], talk
