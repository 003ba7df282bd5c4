"""Faults of meantime's own that a storm brought out."""

import asyncio
from dataclasses import replace

import pytest

from meantime import Context, Risk, events, tool
from tests.harness import call, speech
from tests.support.continuity import lookup, reconnected
from tests.support.writes import TWENTY, Bank, agreed, notices, say

pytestmark = pytest.mark.looptime


async def test_a_move_does_not_answer_a_call_twice_on_the_old_connection():
    async with call(lookup(seconds=0.1)) as line:
        await line.ask("lookup")
        await line.model.go_away(1)
        old = await reconnected(line)
        assert [result["response"]["status"] for result in old.results] == ["ok"]
        # The resumed session may date from before that answer.
        assert (await line.result())["id"] == old.results[0]["id"]


async def test_a_yes_that_a_reconnect_voided_brings_no_reminder_once_asked_again():
    async with call(Bank().tool()) as line:
        await agreed(line)
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await say(line, (await line.ask("refund", **TWENTY))["read_back"])
        await asyncio.sleep(20)
        assert "reminder" not in [notice["kind"] for notice in notices(line)]


async def test_a_call_that_ends_as_it_reconnects_closes_its_new_connection():
    @tool(Risk.READ_FAST)
    async def end_call(ctx: Context):
        ctx.hang_up()

    async with asyncio.timeout(120), call(end_call) as line:
        await line.ask("end_call")
        line.emulator.quirks = replace(line.emulator.quirks, resume="not_found")
        line.model.drop()
        await (await line.emulator.session()).closed()
        assert line.of(events.Ended)[0].reason == "hung_up"


async def test_a_reply_that_crosses_the_callers_first_word_waits_for_their_last():
    async with call() as line:
        line.conversation.send_text("Hello?")
        await line.model.next_text()
        await line.model.caller_starts()
        await line.model.send(speech(1, "One moment, please."))
        await asyncio.sleep(2)
        assert line.seconds_heard() == 0
        await line.model.caller_stops("Never mind.")
        await asyncio.sleep(2)
        assert line.seconds_heard() == 1
