"""No dead air, and no silence that goes unnoticed."""

import asyncio
import math
import struct
import wave

import pytest

from meantime import Agent, ConfigError, Context, ModelError, Risk, demo, events, tool
from meantime.audio import clips
from meantime.emulator import Emulator, Quirks, Script
from tests.harness import V2_5, call, content, join
from tests.support.continuity import lookup, notices, reconnected, texts
from tests.support.writes import Bank

pytestmark = pytest.mark.looptime
LOOK = "/call lookup"


def waiting(*tools, **options):
    return call(*tools, **{"script": Script()} | options)


def first_speech(line):
    return next(event for event in line.of(events.Audio) if event.speech)


def longest_gap(line):
    """From the first tool call to the last sound, by the audio alone."""
    heard_until, longest = line.of(events.ToolCalled)[0].at, 0.0
    for chunk in line.of(events.Audio):
        longest = max(longest, chunk.at - heard_until)
        heard_until = max(heard_until, chunk.at) + len(chunk.pcm) / 48_000
    return longest


def write_wav(path, seconds, *, rate=24_000, channels=1):
    samples = [round(9000 * math.sin(n / 9)) for n in range(int(rate * seconds) * channels)]
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))


@pytest.mark.parametrize("blocking", [False, True])
@pytest.mark.parametrize("seconds", [0.3, 2, 8, 99])
async def test_dead_air_stays_under_a_second_and_the_stats_agree(seconds, blocking):
    async with waiting(lookup(seconds, blocking=blocking)) as line:
        await line.turn(LOOK)
        assert longest_gap(line) < 1
        assert line.conversation.stats.tools["lookup"].dead_air.longest == pytest.approx(
            longest_gap(line), abs=0.02
        )
        assert not blocking or len(texts(line.model)) == 1, "text would cancel a blocking call"


async def test_a_tone_does_not_count_as_speech_and_waiting_can_be_turned_off():
    async with waiting(lookup(4, blocking=True)) as line:
        await line.turn(LOOK)
        assert line.conversation.stats.without_speech.longest > 4
    for options in ({"tool": {"waiting": False}}, {"agent": {"waiting": False}}):
        async with waiting(
            lookup(4, **options.get("tool", {})), **options.get("agent", {})
        ) as line:
            await line.turn(LOOK)
            assert line.conversation.stats.dead_air.longest > 4


async def test_a_fast_tool_gets_neither_line_nor_tone():
    async with waiting(lookup(0.3)) as line:
        await line.turn(LOOK)
        assert notices(line.model) == [] and all(e.speech for e in line.of(events.Audio))


async def test_a_long_wait_escalates_without_repeating_a_line():
    async with waiting(
        lookup(55, timeout=60, waiting=["Asking the depot.", "Still asking."])
    ) as line:
        await line.turn(LOOK)
        *lines, answer = line.said("agent")
        assert lines[:2] == ["Asking the depot.", "Still asking."] and "price" in answer
        assert len(lines) == len(set(lines)) == 5


async def test_progress_is_relayed():
    @tool(Risk.READ_SLOW)
    async def search(ctx: Context):
        await asyncio.sleep(3)
        ctx.progress("I have checked 20 of 30 shops.")
        await asyncio.sleep(5)
        return 1

    async with waiting(search) as line:
        await line.turn("/call search")
        assert line.said("agent").count("I have checked 20 of 30 shops.") == 1
        assert not line.of(events.ClaimCaught)


async def test_nothing_is_prompted_or_played_over_the_caller():
    async with waiting(lookup(9), script=None) as line:
        await line.model.call("lookup")
        await line.model.caller_starts()
        await asyncio.sleep(8)
        assert texts(line.model) == [] and line.of(events.Audio) == []


async def test_the_models_own_filler_puts_off_ours():
    async with waiting(lookup(5), script=None) as line:
        await line.model.call("lookup")
        await line.model.say("Let me find out.", seconds=1.5)
        await line.result()
        assert texts(line.model) == []


async def test_a_write_released_by_a_key_has_no_dead_air_either():
    bank = Bank()
    bank.seconds = 5
    async with waiting(bank.tool(Risk.FINANCIAL)) as line:
        await line.turn('/call refund {"order_id": "A17", "amount": 20}')
        line.conversation.press("1")
        await line.until(events.Idle)
        assert line.conversation.stats.tools["refund"].dead_air.longest < 1.3
        assert "receipt" in line.said("agent")[-1]


async def test_clips_play_during_a_blocking_call_and_give_way_to_the_answer(tmp_path):
    write_wav(tmp_path / clips.file_name("Asking the depot."), 1)
    write_wav(tmp_path / "Hold Music.WAV", 30, rate=44_100, channels=2)
    tools = [lookup(9, blocking=True, waiting="Asking the depot.")]
    async with waiting(*tools, clips=tmp_path) as line:
        await line.turn(LOOK)
        finished = line.of(events.ToolFinished)[0].at
        early = [e for e in line.of(events.Audio) if e.at < finished]
        assert sum(len(e.pcm) for e in early if e.speech) == 48_000
        assert sum(len(e.pcm) for e in early if not e.speech) > 5 * 48_000
        assert next(e.at for e in line.of(events.Transcript) if e.speaker == "agent") < finished + 1


@pytest.mark.parametrize(
    ("content_", "complaint"), [(None, "1 to 500"), (b"RIFFjunk", "not a WAV")]
)
async def test_a_wrong_clips_folder_stops_the_agent_from_starting(tmp_path, content_, complaint):
    if content_:
        (tmp_path / "hold.wav").write_bytes(content_)
    with pytest.raises(ConfigError, match=complaint):
        await Agent("Help.", clips=tmp_path).__aenter__()


async def test_the_demo_asks_a_question_during_the_lookup_and_then_gives_the_status():
    async with (
        Emulator(Script.load(demo._SCRIPT)) as emulator,
        demo.agent,
        join(demo.agent, emulator) as line,
    ):
        await line.turn("Why has my package not arrived?")
        question, status = line.said("agent")
        assert question.endswith("?") and "regional depot" in status
        asked = next(e.at for e in line.of(events.Transcript) if e.speaker == "agent")
        assert asked < line.of(events.ToolFinished)[0].at and longest_gap(line) < 1


@pytest.mark.parametrize("blocking", [False, True])
async def test_a_model_that_stays_silent_after_a_result_is_nudged(blocking):
    async with call(
        lookup(0.5, blocking=blocking), script=Script(), quirks=Quirks(speaks_after_result=False)
    ) as line:
        await line.turn(LOOK)
        assert len(line.said("agent")) == 1 and "price" in line.said("agent")[0]
        assert 10 <= first_speech(line).at - line.of(events.ToolFinished)[0].at < 12


async def test_a_turn_that_completes_with_no_audio_is_asked_for_again():
    async with call(script=Script(), model=V2_5, quirks=Quirks(empty_replies=1)) as line:
        await line.model.caller_says("Hello?")
        await line.until(events.Idle)
        assert len(line.said("agent")) == 1 and line.of(events.Audio)[0].at < 6


async def test_a_transcript_without_audio_is_not_a_reply():
    async with call(silent=True) as line:
        line.conversation.send_text("Hello?")
        await line.model.send(content(outputTranscription={"text": "Hello."}))
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(3)
        assert notices(line.model, "nudge") and line.of(events.Transcript)[-1].interrupted


async def test_3_8_may_ignore_speech_once_but_not_twice_running():
    async with call(silent=True) as line:
        for words, nudges in (("Down, Rex.", 0), ("Hello?", 1)):
            await line.model.caller_says(words)
            await line.model.send(content(turnComplete=True))
            await asyncio.sleep(3)
            assert len(notices(line.model, "nudge")) == nudges
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(60)
        assert len(texts(line.model)) == 1 and not line.of(events.Reconnected)


async def test_a_cough_is_owed_nothing():
    async with call(silent=True) as line:
        for kind in ("ACTIVITY_START", "ACTIVITY_END"):
            await line.model.send({"voiceActivity": {"type": kind}})
        await asyncio.sleep(60)
        assert texts(line.model) == []


async def test_a_stuck_session_is_nudged_once_then_replaced_and_at_last_given_up():
    async with call(silent=True) as line:
        line.conversation.send_text("Hello?")
        old = await reconnected(line)
        assert len(notices(old, "nudge")) == 1 and not line.model.resumed
        await line.until(events.Ended)
        await asyncio.sleep(0)
        assert isinstance(line.error, ModelError) and "stopped answering" in str(line.error)
