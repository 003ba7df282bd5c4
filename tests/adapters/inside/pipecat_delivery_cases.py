"""Outcomes reach the model across interruptions and reconnects."""

import asyncio
import json

import pytest

from meantime import Approval, Engine, Risk
from meantime.emulator import Quirks
from tests.adapters.inside.common_cases import check_a_write_spoken_over_before_it_starts
from tests.adapters.inside.pipecat_support import call, find, join, local_speech, texts
from tests.support.writes import TWENTY, Bank, agreed, confirmed, notice, propose, say

pytestmark = pytest.mark.looptime


async def begin_refund(line, bank):
    await agreed(line)
    await line.model.call("refund", TWENTY)
    async with asyncio.timeout(5):
        while not bank.refunds:
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("noticed_by", [{"model"}, {"local VAD"}, {"model", "local VAD"}])
async def test_a_write_outlives_an_interruption_and_comes_as_a_notice(noticed_by):
    bank = Bank()
    bank.seconds = 2
    async with call(bank.tool()) as line:
        await begin_refund(line, bank)
        if "local VAD" in noticed_by:
            await local_speech(line, 0.2)
        if "model" in noticed_by:
            await line.model.caller_says("Hello?")
        await say(line, "I am here.")
        async with asyncio.timeout(5):
            assert (await notice(line))["outcome"]["result"] == {"receipt": 1}
        await say(line, "It is refunded.")
        await asyncio.sleep(30)
        assert len(texts(line)) == 1
        assert [r["response"]["status"] for r in line.model.results][1:] == ["pending"]
        assert "CANCELLED" not in json.dumps(line.context.messages)
    assert len(bank.refunds) == 1


async def test_an_outcome_that_crossed_a_barge_in_comes_as_a_notice():
    async with call(Bank().tool()) as line:
        assert (await confirmed(line))["status"] == "ok"
        await local_speech(line, 0.2)
        await line.model.caller_says("Hello?")
        await say(line, "I am here.")
        assert (await notice(line))["outcome"]["status"] == "ok"


@pytest.mark.parametrize("cancels", [True, False])
async def test_a_write_spoken_over_before_it_starts_is_told_once(cancels):
    await check_a_write_spoken_over_before_it_starts(call, cancels)


async def test_a_conversation_ends_with_its_engine():
    engine = await Engine([find]).__aenter__()
    async with join(engine) as line:
        await engine.__aexit__()
        async with asyncio.timeout(10):
            await asyncio.shield(line.running)
        assert line.events[-1].reason == "error"


async def test_a_lookup_goes_on_while_the_caller_speaks():
    async with call(find) as line:
        await line.model.call("find", {"query": "bell", "seconds": 3})
        await asyncio.sleep(1)
        await local_speech(line)
        assert (await line.result())["response"]["result"] == {"found": "bell"}


async def test_a_notice_waits_for_speech_that_local_vad_hears():
    bank = Bank()
    async with call(bank.tool(Risk.FINANCIAL), confirm_by="keypad") as line:
        await propose(line)
        assert line.tools.press("1")
        await local_speech(line, 4)
        assert bank.refunds and not texts(line)
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_an_approval_given_later_comes_as_a_notice(admin):
    bank = Bank()
    async with call(bank.tool(approval=Approval(role="supervisor"))) as line:
        assert (await confirmed(line))["status"] == "pending_approval"
        await say(line, "That needs approval.")
        admin.approve(line.tools.facts[-1].operation_id, "operator-1", ["supervisor"])
        assert (await notice(line))["outcome"]["status"] == "ok"
    assert len(bank.refunds) == 1


async def news_after_reconnect(line):
    """The model answers each prompt as a real one would."""
    line.model = await line.emulator.session()
    async with asyncio.timeout(30):
        while (told := await notice(line))["kind"] == "resume":
            await say(line, "One moment.")
    await say(line, "Here it is: that is done.")
    await asyncio.sleep(30)
    assert [each for each in texts(line) if each["kind"] == "outcome"] == [told]
    return told["outcome"]


@pytest.mark.parametrize(
    "quirks", [Quirks(), Quirks(call_ids_survive_resume=True), Quirks(handles="never")]
)
@pytest.mark.parametrize("setup_seconds", [0.08, 5])
async def test_a_write_that_ends_during_a_reconnect_is_told(monkeypatch, quirks, setup_seconds):
    bank = Bank()
    async with call(bank.tool(), quirks=quirks) as line:
        await begin_refund(line, bank)
        monkeypatch.setattr("meantime.emulator.live.protocol.SETUP_SECONDS", setup_seconds)
        await line.model.close(1011, "Internal error encountered.")
        assert (await news_after_reconnect(line))["result"] == {"receipt": 1}
    assert len(bank.refunds) == 1


async def test_a_lookup_that_ends_during_a_reconnect_is_told(monkeypatch):
    async with call(find) as line:
        await line.model.call("find", {"query": "bell", "seconds": 2})
        await asyncio.sleep(1)
        monkeypatch.setattr("meantime.emulator.live.protocol.SETUP_SECONDS", 3)
        line.model.drop()
        assert (await news_after_reconnect(line))["result"] == {"found": "bell"}


@pytest.mark.parametrize(
    ("name", "arguments", "confirm", "status"),
    [
        ("find", {"query": "bell"}, False, "ok"),
        ("refund", TWENTY, False, "ok"),
        ("refund", TWENTY, "Refund {amount}?", "needs_confirmation"),
    ],
)
async def test_a_result_that_drew_no_reply_before_a_loss_is_told_again(
    name, arguments, confirm, status
):
    async with call(find, Bank().tool(confirm=confirm)) as line:
        await line.ask(name, **arguments)
        line.model.drop()
        assert (await news_after_reconnect(line))["status"] == status


async def test_a_reconnect_with_nothing_owed_passes_in_silence():
    async with call(find) as line:
        await line.ask("find", query="bell")
        await say(line, "I found one.")
        line.model.drop()
        line.model = await line.emulator.session()
        await asyncio.sleep(30)
        assert not texts(line)
        assert (await line.ask("find", query="pump"))["result"] == {"found": "pump"}


async def test_a_yes_does_not_carry_across_a_reconnect():
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        line.model.drop()
        line.model = await line.emulator.session()
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
    assert not bank.refunds


async def test_an_unheard_outcome_reaches_the_callers_next_call():
    bank = Bank()
    async with Engine([bank.tool()]) as engine:
        async with join(engine) as line:
            await begin_refund(line, bank)
        async with join(engine, greet=False) as line:
            await asyncio.sleep(3)
            assert not texts(line)
            await say(line, "Hello.")
            assert (await notice(line))["outcome"]["status"] == "ok"
    assert len(bank.refunds) == 1
