"""The two tracks keep to the conversation's clock, however the audio arrives."""

import asyncio
import io
import random
import wave
from array import array
from pathlib import Path

import pytest

from meantime import events
from meantime.runtime.recording.export import export
from meantime.runtime.recording.tracks import CallerTrack
from tests.harness import call, content, speech
from tests.runtime.recording.support import level, recording, sounds

MARK = 9000


def placed(arrivals):
    track = CallerTrack(io.BytesIO())
    for at, pcm in arrivals:
        track.arrived(pcm, at=at)
    track.finish()
    return array("h", track.file.getvalue())


def microphone(seconds, *, rate, noise, seed=0):
    """Chunks of 100 ms by a clock of its own, over a network with jitter and stalls.

    Yields when each arrives, its audio, and when it began if it is a marker.
    """
    chance, at = random.Random(seed), 0.0
    quiet, marker = level(noise, 1600), level(MARK, 1600)
    for number in range(round(10 * seconds)):
        began, is_marker = number / 10 / rate, number % 300 == 150
        stall = chance.uniform(0.3, 3) if chance.random() < 0.005 else 0
        at = max(at, began + 0.1 + chance.expovariate(50) + stall)
        yield at, marker if is_marker else quiet, began if is_marker else None


@pytest.mark.parametrize("seconds", [100, pytest.param(3600, marks=pytest.mark.slow)])
@pytest.mark.parametrize("noise", [0, 600], ids=["quiet line", "noisy line"])
@pytest.mark.parametrize("rate", [0.998, 1.002])
def test_the_callers_track_does_not_drift(seconds, noise, rate):
    chunks = list(microphone(seconds, rate=rate, noise=noise))
    track = placed((at, pcm) for at, pcm, _ in chunks)
    for spoken in (began for *_, began in chunks if began is not None):
        near = round((spoken - 1) * 16_000)
        window = track[near : near + 32_000]
        assert (near + window.index(MARK)) / 16_000 == pytest.approx(spoken, abs=0.06)
        assert window.count(MARK) >= 1590


def test_a_stall_in_the_network_leaves_no_hole_and_a_pause_does():
    stalled = [(max(n / 10, 3.0) if n > 10 else n / 10, level(MARK, 1600)) for n in range(1, 51)]
    assert placed(stalled) == array("h", level(MARK, 80_000))
    muted = [(n / 10, level(MARK, 1600)) for n in (*range(1, 11), *range(31, 41))]
    assert sounds(placed(muted), 16_000) == [(MARK, 0.0, 1.0), (MARK, 3.0, 4.0)]


@pytest.mark.parametrize("size", [320, 80_000])
def test_a_file_sent_in_one_burst_goes_where_it_was_sent(size):
    burst = [(20.0, level(MARK, size))] * (80_000 // size)
    ((_, began, ended),) = sounds(placed(burst), 16_000)
    assert (began, ended) == pytest.approx((20, 25), abs=0.11)


@pytest.mark.slow
@pytest.mark.looptime
async def test_after_an_hour_both_channels_are_still_in_step():
    """Each minute the agent speaks, and the caller murmurs over its first half second."""
    loop = asyncio.get_running_loop()
    async with call(silent=True, record="calls", record_audio=True) as line:
        began = loop.time() - line.of(events.Connected)[0].at
        for minute in range(1, 61):
            await asyncio.sleep(began + 60 * minute - loop.time())
            await line.model.send(speech(2.777, "Still here.", sample=5000))
            await line.model.send(content(generationComplete=True, turnComplete=True))
            for _ in range(5):
                await asyncio.sleep(0.1)
                line.conversation.send_audio(level(200, 1600))
        await asyncio.sleep(10)
    export(recording(), Path("out.wav"))
    with wave.open("out.wav") as file:
        for minute in (1, 30, 60):
            file.setpos((60 * minute - 1) * 24_000)
            frames = array("h", file.readframes(10 * 24_000))
            assert sounds(frames[0::2]) == [(200, 1.0, 1.5)]
            assert sounds(frames[1::2]) == [(5000, 1.0, 3.8)]
