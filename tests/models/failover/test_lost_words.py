"""The caller has spoken, and the model fails before it has said what they said."""

import asyncio
import json

import pytest

from meantime import events
from meantime.emulator import Quirks, Script
from tests.support.two_models import gemini, listed, longest_silence, realtime

pytestmark = [pytest.mark.slow, pytest.mark.looptime]


def is_asked_again(line):
    return "say it again" in json.dumps(line.model.received)


@pytest.mark.parametrize("first", [gemini(), realtime()], ids=["Gemini", "OpenAI"])
async def test_a_caller_whose_speech_went_with_the_model_is_asked_for_it_again(first):
    async with listed(models=(first, gemini()), script=Script()) as models, models.call() as line:
        await line.model.caller_starts()
        await asyncio.sleep(2)
        await models.lose(line)
        await asyncio.sleep(5)
        assert is_asked_again(line) and line.seconds_heard() > 0


@pytest.mark.parametrize("first", [gemini(), realtime()], ids=["Gemini", "OpenAI"])
async def test_a_caller_who_talks_on_through_the_move_is_just_answered(first):
    async with listed(models=(first, gemini()), script=Script()) as models, models.call() as line:
        await line.model.caller_starts()
        asyncio.get_running_loop().call_later(2, line.conversation.send_audio, b"\1\x10" * 16_000)
        await models.lose(line)
        await asyncio.sleep(15)
        assert len(line.said("agent")) == 1 and not is_asked_again(line)


async def test_there_is_no_second_of_silence_when_the_transcript_goes_with_the_model():
    pair = realtime(), gemini()
    async with listed(models=pair, silent=True) as models, models.call() as line:
        await line.model.caller_says("Where is my order?")
        await asyncio.sleep(0.6)
        await models.lose(line)
        asked, back = line.of(events.SpeechEnded)[0].at, line.of(events.Reconnected)[0].at
        assert longest_silence(line, asked, back) < 1


@pytest.mark.parametrize(
    "quirks", [{}, {"transcripts_fail": True}, {"transcript_seconds": 3000}], ids=str
)
async def test_a_mute_model_is_left_even_if_its_transcriber_is_down_too(quirks):
    options = {"models": (realtime(), gemini()), "quirks": [Quirks(**quirks)], "silent": True}
    async with listed(**options) as models, models.call() as line:
        await line.model.caller_says("Where is my order?")
        await asyncio.sleep(30)
        (moved,) = line.of(events.FailedOver)
        asked = line.of(events.SpeechEnded)[0].at
        assert moved.at - asked < 26 and longest_silence(line, asked, moved.at) < 3


@pytest.mark.parametrize(
    ("reason", "is_skipped"),
    [("rate_limit_exceeded", True), ("server_error", True), ("content_filter", False)],
)
async def test_new_calls_skip_a_model_whose_replies_fail_for_its_own_reasons(reason, is_skipped):
    quirks = [Quirks(empty_replies=100, empty_reply_reason=reason)]
    options = {"models": (realtime(), gemini()), "quirks": quirks, "script": Script()}
    async with listed(**options) as models:
        async with models.call() as line:
            line.conversation.send_text("Hello?")
            await models.follow(line)
            assert reason in line.of(events.FailedOver)[0].reason
        async with models.call() as line:
            assert line.position == 1 + is_skipped
