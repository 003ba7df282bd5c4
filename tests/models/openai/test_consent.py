"""The caller's transcript comes late, out of order or never, and calls come from cut responses."""

import asyncio
import json

import pytest

from meantime import events
from tests.harness import now
from tests.support.realtime import call, items
from tests.support.writes import TWENTY, agreed, confirmed, propose

pytestmark = [pytest.mark.looptime, pytest.mark.parametrize("ledger", ["sqlite"], indirect=True)]
TRANSCRIPT = "conversation.item.input_audio_transcription"
BY_HAND = {"transcript_seconds": 3000}


async def speech(line):
    """The caller says something. Returns the id under which its transcript is due."""
    await line.model.caller_says("")
    return [e for e in line.model.sent if e["type"].endswith("speech_started")][-1]["item_id"]


async def transcribe(line, item_id, words):
    kind = "failed" if words is None else "completed"
    await line.model.send({"type": f"{TRANSCRIPT}.{kind}", "item_id": item_id, "transcript": words})


@pytest.mark.parametrize(
    ("words", "status"), [("Yes, please.", "ok"), ("No, do not do that.", "declined")]
)
async def test_a_confirming_call_waits_for_the_transcript_that_follows_it(bank, words, status):
    async with call(bank.tool(), quirks={"transcript_seconds": 4}) as line:
        await propose(line)
        await line.model.caller_says(words)
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(3.5)
        assert not bank.keys and not line.said("caller")
        results = [await line.result()]
        if results[0]["response"]["status"] == "pending":
            await asyncio.sleep(5)
        assert line.of(events.WriteChanged)[-1].outcome.status == status
        assert len(bank.refunds) == (status == "ok")


@pytest.mark.parametrize(
    ("quirks", "longest"), [(BY_HAND, 5.2), ({"transcripts_fail": True}, 1.7)], ids=str
)
async def test_without_a_transcript_the_caller_is_asked_again_in_time(bank, quirks, longest):
    async with call(bank.tool(), quirks=quirks) as line:
        await agreed(line)
        began = now()
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert now() - began < longest and not bank.keys


async def test_a_late_yes_from_before_the_read_back_is_not_its_answer(bank):
    async with call(bank.tool(), quirks=BY_HAND) as line:
        before = await speech(line)
        await propose(line)
        after = await speech(line)
        await transcribe(line, after, "")
        await transcribe(line, before, "Yes, please.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert not bank.keys


async def test_a_yes_that_overtakes_an_earlier_transcript_counts(bank):
    async with call(bank.tool(), quirks=BY_HAND) as line:
        before = await speech(line)
        await line.ask("refund", **TWENTY)
        await line.model.say("Refund 20 dollars on order A17?", seconds=0.5)
        await asyncio.sleep(0.6)
        await transcribe(line, await speech(line), "Yes.")
        await transcribe(line, before, "No, I want a refund.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
        assert len(line.of(events.SpeechStarted)) == 2


@pytest.mark.parametrize("fate", ["fails", "never comes"])
async def test_a_yes_does_not_count_beside_speech_whose_words_are_unknown(bank, fate):
    async with call(bank.tool(), quirks=BY_HAND) as line:
        await propose(line)
        unknown, known = await speech(line), await speech(line)
        if fate == "fails":
            await transcribe(line, unknown, None)
        await transcribe(line, known, "Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert not bank.keys


async def test_a_fragment_of_transcript_is_no_consent(bank):
    async with call(bank.tool(), quirks=BY_HAND) as line:
        await propose(line)
        item_id = await speech(line)
        await line.model.send({"type": f"{TRANSCRIPT}.delta", "item_id": item_id, "delta": "Yes"})
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(2)
        await transcribe(line, item_id, "Yes, but not on that order.")
        assert (await line.result())["response"]["status"] != "ok"
        assert not bank.keys


@pytest.mark.parametrize(("after", "confirms"), [(1.8, False), (3.6, True)])
async def test_a_key_counts_once_the_read_back_is_played_not_once_its_words_have_come(
    bank, after, confirms
):
    async with call(bank.tool()) as line:
        await line.ask("refund", **TWENTY)
        began, words = now(), "Refund 20 dollars on order A17? Press 1 to confirm or 2 to cancel."
        await line.model.say(f"Right then. {words}", seconds=6)
        await asyncio.sleep(began + after - now())
        line.conversation.press("1")
        await asyncio.sleep(3)
        assert bool(bank.refunds) == confirms


@pytest.mark.parametrize("status", ["incomplete", "completed"])
async def test_a_call_in_a_cancelled_response_is_not_run_and_the_model_is_told(bank, status):
    async with call(bank.tool(confirm=False), quirks={"cut_call_status": status}) as line:
        calling = asyncio.create_task(line.model.call("refund", TWENTY))
        await asyncio.sleep(0.02)
        await line.model.caller_says("Wait, no.")
        call_id = await calling
        await asyncio.sleep(3)
        assert any(e["type"] == "response.function_call_arguments.done" for e in line.model.sent)
        assert not bank.keys and not line.of(events.ToolCalled)
        [output] = items(line.model, "function_call_output")
        assert (output["call_id"], json.loads(output["output"])["status"]) == (call_id, "cancelled")


async def test_a_write_that_outlives_its_session_is_told_in_the_next_and_not_repeated(bank):
    bank.seconds = 3
    async with call(bank.tool()) as line:
        first = asyncio.create_task(confirmed(line))
        await line.until(events.ToolStarted)
        line.model.drop()
        await asyncio.gather(first, return_exceptions=True)
        line.model = await line.emulator.session()
        assert '"status": "ok"' in await line.model.next_text()
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        assert len(bank.refunds) == 1
