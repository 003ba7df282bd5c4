"""What must wait, what is bounded, and what still happens when the model has gone."""

import asyncio

import pytest

from meantime import Context, ModelError, Risk, ToolError, events, tool
from meantime.dialogue.history import MAX_CHARACTERS
from meantime.emulator import Quirks, Script
from meantime.models.closes import Unreachable
from meantime.models.gemini.redial import Life, Redial
from meantime.models.gemini.socket import LiveSocket
from tests.harness import call, content, speech
from tests.support.continuity import lookup, notices, reconnected, texts
from tests.support.writes import Bank, confirmed, propose, say

pytestmark = pytest.mark.looptime


async def test_a_late_result_waits_for_a_blocking_call():
    @tool(Risk.READ_SLOW, blocking=True)
    async def verify():
        await asyncio.sleep(9)

    async with call(lookup(3), verify) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await line.model.call("verify")
        await asyncio.sleep(8)
        assert texts(line.model) == []


async def test_a_correction_waits_for_a_blocking_call():
    async with call(lookup(5, blocking=True), Bank().tool()) as line:
        await line.model.send(speech(1, "I have refunded it. "))
        await line.model.call("lookup")
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(4)
        assert line.of(events.ClaimCaught) and texts(line.model) == []


async def test_a_late_result_waits_for_the_caller():
    async with call(lookup(3)) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await line.model.caller_starts()
        await asyncio.sleep(8)
        assert texts(line.model) == []


async def test_neither_a_waiting_line_nor_a_move_comes_between_a_read_back_and_its_answer():
    async with call(lookup(9), Bank().tool()) as line:
        await propose(line)
        await line.model.call("lookup")
        await line.model.go_away(60)
        await line.result()
        await say(line, "I found it.")
        await asyncio.sleep(10)
        assert notices(line.model, "waiting") == [] and not line.of(events.Reconnected)


async def test_a_new_session_gets_only_the_end_of_a_long_call():
    async with call(quirks=Quirks(handles="never")) as line:
        for letter in "abcdef":
            line.conversation.send_text(letter * 15_000)
            await asyncio.sleep(0.1)
            await say(line, "I see.")
        line.model.drop()
        await reconnected(line)
        seeded = repr(line.model.history)
        assert "fff" in seeded and len(seeded) < MAX_CHARACTERS + 1000


def test_callers_who_were_dropped_together_do_not_dial_together():
    assert len({Redial().pause_after(Unreachable("Down."), Life()) for _ in range(5)}) > 1


async def test_what_the_model_said_before_a_fatal_close_is_played():
    async with call() as line:
        await line.model.send(speech(3, "Your parcel is at the depot."))
        await line.model.close(1011, "You exceeded your current quota")
        await asyncio.sleep(5)
        assert line.seconds_heard() == pytest.approx(3) and isinstance(line.error, ModelError)


async def test_the_caller_is_transferred_even_if_the_model_is_lost_on_the_way():
    @tool(Risk.READ_FAST)
    async def hand_over(ctx: Context):
        ctx.transfer("billing")

    async with call(hand_over) as line:
        await line.ask("hand_over")
        await line.model.close(1011, "You exceeded your current quota")
        await asyncio.sleep(5)
        assert line.of(events.Transferred) and line.error is None


async def test_speech_is_no_longer_held_once_a_failed_write_is_in_the_past():
    bank = Bank()
    bank.faults = [ToolError("Declined.")]
    async with call(bank.tool()) as line:
        await confirmed(line)
        for words in ("Oh well.", "What are your hours?"):
            await say(line, "I see.")
            await line.model.caller_says(words)
        before = line.seconds_heard()
        await line.model.send(speech(3, "We open at"))
        await asyncio.sleep(1)
        assert line.seconds_heard() > before


async def test_a_silent_result_is_neither_spoken_nor_chased(tmp_path):
    (tmp_path / "script.yaml").write_text("rules: [{when: note, say: Noted., call: lookup}]")
    script = Script.load(tmp_path / "script.yaml")
    async with call(lookup(3, scheduling="silent"), script=script) as line:
        await line.turn("Take a note.")
        await asyncio.sleep(30)
        assert line.said("agent") == ["Noted."] and notices(line.model) == []
        assert len(line.model.results) == 1 and all(e.speech for e in line.of(events.Audio))


async def test_no_task_outlives_a_call_that_ends_in_the_middle_of_a_reconnect():
    before = asyncio.all_tasks()
    async with call(lookup(9)) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.1)
        line.emulator.refuse_next(*[503] * 7)
        line.model.drop()
        await asyncio.sleep(1)
    assert asyncio.all_tasks() == before


async def test_a_waiting_line_that_a_slow_socket_held_up_does_not_follow_the_result(monkeypatch):
    send = LiveSocket.send

    async def slowly(connection, message):
        await asyncio.sleep(0.6)
        await send(connection, message)

    async with call(lookup(1)) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.6)
        monkeypatch.setattr(LiveSocket, "send", slowly)
        monkeypatch.setattr(LiveSocket, "is_clear", False)
        line.conversation.send_audio(bytes(640))
        await line.result()
        await asyncio.sleep(3)
        assert texts(line.model) == []
