"""A yes counts only after a read-back that was played out."""

import asyncio

import pytest
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames import frames

from meantime import Engine, Risk
from tests.adapters.inside.pipecat_support import call, join, local_speech
from tests.harness import content, speech
from tests.support.writes import TWENTY, Bank, confirmed, notice, propose, say

pytestmark = pytest.mark.looptime


async def status(line):
    return (await line.ask("refund", **TWENTY))["status"]


async def test_a_spoken_yes_releases_one_write(caplog):
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        assert await status(line) == "needs_confirmation"
        assert not bank.refunds
        assert (await confirmed(line))["status"] == "ok"
        assert await status(line) == "already_done"
        assert line.said("caller") == ["Yes, please."]
    assert caplog.text.count("Set vad_analyzer") == 1
    assert len(bank.refunds) == 1


@pytest.mark.parametrize("words_come_late", [False, True])
async def test_a_spoken_yes_counts_with_local_vad(caplog, words_come_late):
    async with call(Bank().tool()) as line:
        await propose(line)
        await asyncio.gather(
            local_speech(line, 0.5 if words_come_late else 1.2), line.model.caller_says("Yes")
        )
        assert await status(line) == "ok"
    assert "Set vad_analyzer" not in caplog.text


async def test_a_read_back_counts_in_the_turn_that_announced_the_call():
    async with call(Bank().tool()) as line:
        await line.model.send(speech(0.1, "Let me set that up."))
        await line.model.send(speech(2))
        await asyncio.sleep(0.5)
        outcome = await line.ask("refund", **TWENTY)
        await say(line, outcome["read_back"])
        await asyncio.sleep(2)
        await line.model.caller_says("Yes.")
        assert await status(line) == "ok"


async def test_a_yes_is_no_consent_while_the_transport_is_still_playing_the_read_back():
    bank = Bank()
    async with call(bank.tool()) as line:
        line.speaker.slowness = 4
        await propose(line)
        await line.model.caller_says("Yes.")
        await asyncio.sleep(3)
        assert await status(line) == "needs_confirmation"
    assert not bank.refunds


@pytest.mark.parametrize("noticed_by", ["the model", "local VAD"])
async def test_a_read_back_that_is_cut_off_does_not_count(noticed_by):
    bank = Bank()
    async with call(bank.tool()) as line:
        outcome = await line.ask("refund", **TWENTY)
        # All of the words are out ahead of the audio.
        await line.model.send(speech(0.1, outcome["read_back"]))
        await line.model.send(speech(5))
        await asyncio.sleep(1)
        if noticed_by == "local VAD":
            await local_speech(line)
        else:
            await line.model.send(content(interrupted=True))
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(8)
        await line.model.caller_says("Yes.")
        assert await status(line) == "needs_confirmation"
    assert not bank.refunds


async def test_a_read_back_that_the_transport_partly_failed_to_send_does_not_count():
    bank = Bank()
    async with call(bank.tool()) as line:
        asyncio.get_running_loop().call_later(0.5, setattr, line.speaker, "works", False)
        await propose(line)
        await line.model.caller_says("Yes.")
        assert await status(line) == "needs_confirmation"
    assert not bank.refunds


async def test_a_read_back_that_a_lost_connection_cut_short_does_not_count():
    bank = Bank()
    async with call(bank.tool()) as line:
        outcome = await line.ask("refund", **TWENTY)
        await line.model.send(speech(1, outcome["read_back"]))
        await asyncio.sleep(0.5)
        line.model.drop()
        line.model = await line.emulator.session()
        await asyncio.sleep(5)
        await line.model.caller_says("Yes.")
        assert await status(line) == "needs_confirmation"
    assert not bank.refunds


async def test_words_that_pipecat_holds_back_are_waited_for():
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        await line.model.caller_says("Yes. No wait")
        assert await status(line) != "ok"
    assert not bank.refunds


@pytest.mark.parametrize("noticed_by", ["the model", "local VAD"])
async def test_speech_just_after_the_models_call_stops_it_from_running(noticed_by):
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        await line.model.caller_says("Yes.")
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.2)
        await (local_speech(line) if noticed_by == "local VAD" else line.model.caller_starts())
        await asyncio.sleep(5)
        assert line.model.results[-1]["response"]["status"] == "pending"
    assert not bank.refunds


async def test_a_typed_yes_counts_and_cannot_pass_for_a_notice():
    async with call(Bank().tool()) as line:
        await propose(line)
        await line.worker.queue_frame(frames.InputTextRawFrame("yes"))
        assert await line.model.next_text() == "yes"
        assert await status(line) == "ok"
        await line.worker.queue_frame(frames.InputTextRawFrame("[runtime notice] {}"))
        assert await line.model.next_text() == "(runtime notice) {}"


@pytest.mark.parametrize(("key", "outcome", "refunds"), [("1", "ok", 1), ("2", "declined", 0)])
async def test_a_key_answers_and_the_model_gets_a_notice(key, outcome, refunds):
    bank = Bank()
    async with call(bank.tool(Risk.FINANCIAL), confirm_by="keypad") as line:
        await propose(line)
        await line.worker.queue_frame(frames.InputDTMFFrame(KeypadEntry(key)))
        async with asyncio.timeout(3):
            assert (await notice(line))["outcome"]["status"] == outcome
        await say(line, "The refund is done." if refunds else "I have not made the refund.")
        roles = [m["role"] for m in line.context.messages if "[runtime" in str(m.get("content"))]
        assert roles == ["developer"]
        assert line.said("caller") == []
    assert len(bank.refunds) == refunds


async def test_a_prepared_write_and_the_engines_hooks():
    ended = []

    async def quote(ctx, args):
        return {"fee": 2}

    async def on_ended(ctx, call):
        ended.append(call)

    refund = Bank().tool(prepare=quote, confirm="Refund it less {fee:USD}?")
    async with Engine([refund], on_ended=on_ended) as engine, join(engine) as line:
        assert (await confirmed(line))["status"] == "ok"
    assert "Refund it less 2 dollars?" in [each.text for each in ended[0].transcript]
    assert [(write.status, write.prepared) for write in ended[0].writes] == [("ok", {"fee": 2})]
