import asyncio

import pytest

from meantime import Agent, Gemini, events
from meantime.emulator import Emulator
from tests.harness import CUSTOMER, V2_5, call, content, speech
from tests.support.played_model import ACKNOWLEDGEMENT

pytestmark = pytest.mark.looptime


async def test_audio_is_paced_just_ahead_of_playback_with_no_gaps():
    async with call() as line:
        await line.model.say("A long answer.", seconds=8)
        await line.until(events.Idle)
        chunks = line.of(events.Audio)
        sent, leads = 0.0, []
        for chunk in chunks:
            elapsed = chunk.at - chunks[0].at
            assert sent >= elapsed - 0.03, "the player ran dry"
            sent += len(chunk.pcm) / 48_000
            leads.append(sent - elapsed)
        assert sent == pytest.approx(8, abs=0.01)
        assert max(leads) <= 0.252


async def test_chunks_that_split_a_sample_are_joined_unchanged():
    async with call() as line:
        for data in ("AQ==", "AgME", "BQY="):
            part = {"inlineData": {"mimeType": "audio/pcm", "data": data}}
            await line.model.send(content(modelTurn={"parts": [part]}))
        await asyncio.sleep(1)
        chunks = [event.pcm for event in line.of(events.Audio)]
        assert b"".join(chunks) == bytes([1, 2, 3, 4, 5, 6])
        assert all(len(chunk) % 2 == 0 for chunk in chunks)


@pytest.mark.parametrize("how", ["speech", "speech on 2.5", "typing"])
async def test_barge_in_clears_playback_and_the_transcript_keeps_only_what_was_played(how):
    words = " ".join(f"word{n}" for n in range(40))
    async with call(**({"model": V2_5} if "2.5" in how else {}), silent=True) as line:
        await line.model.say(words, seconds=10)
        await asyncio.sleep(1)
        if how == "typing":
            line.conversation.send_text("Stop.")
        else:
            await line.model.caller_starts()
        await asyncio.sleep(15)
        (cleared,) = line.of(events.ClearPlayback)
        assert all(chunk.at <= cleared.at for chunk in line.of(events.Audio) if chunk.speech)
        assert line.seconds_heard() < 4
        (heard,) = [e for e in line.of(events.Transcript) if e.final and e.speaker == "agent"]
        assert heard.interrupted and "word0" in heard.text and "word39" not in heard.text


async def test_speech_clears_playback_even_when_the_server_thinks_the_turn_is_over():
    async with call() as line:
        await line.model.send(speech(8))
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(2)
        await line.model.send({"voiceActivity": {"type": "ACTIVITY_START"}})
        await asyncio.sleep(10)
        assert len(line.of(events.ClearPlayback)) == 1
        assert line.seconds_heard() < 2.5


async def test_speech_does_not_interrupt_when_the_setup_says_so():
    setup = {"realtime_input_config": {"activity_handling": "NO_INTERRUPTION"}}
    async with call(gemini={"setup": setup}, silent=True) as line:
        await line.model.say("A disclosure.", seconds=4)
        await line.model.caller_says("Hello?")
        await asyncio.sleep(10)
        assert line.seconds_heard() == pytest.approx(4, abs=0.01)


async def test_a_slow_players_marks_hold_the_audio_back_and_cleared_marks_do_not_count():
    async with call() as line:
        await line.model.send(speech(8))
        await asyncio.sleep(1.55)
        first = line.of(events.Audio)[0]
        line.conversation.played(first.mark)
        sent = line.seconds_heard()
        await asyncio.sleep(0.5)
        assert line.seconds_heard() == sent

        await line.model.send(content(interrupted=True))
        await line.model.send(speech(1))
        await asyncio.sleep(0.01)
        line.conversation.played(first.mark + 1)
        await asyncio.sleep(1)
        assert line.seconds_heard() == pytest.approx(sent + 1)


async def test_a_turn_longer_than_the_buffer_loses_its_end_and_has_no_holes():
    async with call() as line:
        for n in range(13):
            await line.model.send(speech(10, f" part{n}"))
        await asyncio.sleep(30)
        await line.model.send(speech(1, " tail"))
        await line.model.send(content(turnComplete=True))
        await line.until(events.Idle)
        # The model is told what was cut off, and answers that for one second.
        assert line.seconds_heard() == pytest.approx(121)
        assert line.said("agent") == [" ".join(f"part{n}" for n in range(12)), ACKNOWLEDGEMENT]


async def test_audio_waits_for_an_application_that_reads_late():
    agent = Agent("Help.")
    async with Emulator() as emulator, agent:
        model = Gemini(api_key="dummy", base_url=emulator.base_url)
        async with agent.converse(CUSTOMER, model=model) as conversation:
            await (await emulator.session()).say("Hello there.", seconds=3)
            await asyncio.sleep(3)
            heard = 0
            async for event in conversation:
                heard += len(event.pcm) if isinstance(event, events.Audio) else 0
                if isinstance(event, events.Idle) and heard:
                    break
            assert heard / 48_000 == pytest.approx(3, abs=0.01)


async def test_speech_still_on_its_way_at_a_barge_in_is_not_played_over_the_caller():
    async with call() as line:
        await line.model.send(speech(1))
        await line.model.send({"voiceActivity": {"type": "ACTIVITY_START"}})
        await line.model.send(speech(1))
        await asyncio.sleep(0.3)
        assert line.seconds_heard() <= 0.25
        await line.model.send(content(interrupted=True))
        await line.model.send(speech(1))
        await asyncio.sleep(2)
        assert 1 <= line.seconds_heard() <= 1.25
