"""A reply that the service blocks or cannot complete is not the model's choice of silence."""

import asyncio
import json

import pytest
from google.genai import types

from meantime import ModelError, events
from meantime.emulator import Quirks, Script
from meantime.models.gemini.incoming import decode
from tests.harness import call, content, speech
from tests.support.continuity import notices, reconnected

pytestmark = pytest.mark.looptime
HARMLESS = ("TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT", "SOMETHING_NEW", 7, None)


def ending(reason):
    return content(turnComplete=True, turnCompleteReason=reason)


def test_every_reason_in_the_sdk_is_a_failure_but_for_the_harmless_ones():
    for reason in (*(each.value for each in types.TurnCompleteReason), *HARMLESS):
        (end,) = decode(json.dumps(ending(reason)))
        assert end.failure == (None if reason in HARMLESS else reason.lower())


@pytest.mark.parametrize(("reason", "failures"), [("BLOCKLIST", 1), ("NEED_MORE_INPUT", 0)])
async def test_blocked_speech_is_logged_and_nudged_without_its_words(reason, failures, caplog):
    async with call(silent=True) as line:
        await line.model.caller_says("A rude word.")
        await line.model.send(ending(reason))
        await asyncio.sleep(3)
        nudges = notices(line.model, "nudge")
        assert len(nudges) == failures and "rude" not in str(nudges)
    assert [event.reason for event in line.of(events.ReplyFailed)] == ["blocklist"] * failures
    assert caplog.text.count("reply failed: blocklist") == failures


async def test_one_failed_reply_is_made_good():
    quirks = Quirks(empty_replies=1, empty_reply_reason="MALFORMED_FUNCTION_CALL")
    async with call(script=Script(), quirks=quirks) as line:
        await line.turn("Hello.")
        assert len(line.said("agent")) == len(line.of(events.ReplyFailed)) == 1
        assert not line.of(events.Reconnected)


async def test_repeated_refusals_lead_to_a_new_session_and_then_an_error():
    quirks = Quirks(empty_replies=99, empty_reply_reason="RESPONSE_REJECTED")
    async with call(script=Script(), quirks=quirks) as line:
        await line.model.caller_says("Hello.")
        await asyncio.sleep(20)
        assert [event.resumed for event in line.of(events.Reconnected)] == [False]
        assert isinstance(line.error, ModelError) and "response_rejected" in str(line.error)


async def speak_and_end(line, reason):
    await line.model.send(speech(0.2, "Let me see."))
    await line.model.send(ending(reason))
    await asyncio.sleep(3)


async def test_words_before_each_failure_do_not_put_off_the_end():
    async with call(silent=True) as line:
        for _ in range(2):
            await speak_and_end(line, "MALFORMED_FUNCTION_CALL")
        await reconnected(line)
        assert notices(line.model, "nudge") and not line.error
        await speak_and_end(line, "MALFORMED_FUNCTION_CALL")
        assert "malformed_function_call" in str(line.error)


async def test_a_whole_reply_between_failures_wipes_the_slate():
    async with call(silent=True) as line:
        for reason in ["GENERATED_AUDIO_SAFETY", None] * 4:
            await speak_and_end(line, reason)
        assert len(notices(line.model, "nudge")) == 4
        assert not (line.error or line.of(events.Reconnected))
