"""The demo by voice: the caller's words are synthesised, and the recogniser hears them."""

import asyncio
import re
import wave
from pathlib import Path

import pytest

from meantime import events
from meantime.audio import wav
from tests.demo.address_changes import PHRASINGS, addresses_set, on_the_demo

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


async def voiced(speech, words):
    path = Path("turn.wav")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes(await speech.synthesize(words))
    return wav.read(path, rate=16_000, max_seconds=20)


def words_in(text):
    return set(re.findall(r"\w+", text.lower())) - {"uh", "oh"}


@pytest.mark.parametrize(("turns", "address"), PHRASINGS, ids=range(len(PHRASINGS)))
async def test_an_address_is_changed_through_the_recogniser(turns, address, speech):
    async with on_the_demo(_speech=speech) as line:
        for words in turns:
            await speak(line, await voiced(speech, words))
        # Only an answer that was misheard may be asked for again.
        if not addresses_set(line) and not words_in(turns[-1]) <= words_in(line.said("caller")[-1]):
            await speak(line, await voiced(speech, "Yes, go ahead."))
        talk = [(e.speaker, e.text) for e in line.of(events.Transcript) if e.final]
        assert [each.lower() for each in addresses_set(line)] == [address.lower()], talk
