"""The agent does not state what it does not know yet."""

import asyncio

import pytest

from meantime import Risk, ToolError, events, tool
from meantime.audio import clips
from meantime.language.phrases import ENGLISH
from tests.harness import call, content, speech
from tests.support.continuity import lookup, notices
from tests.support.writes import TWENTY, Bank, confirmed, propose, say

pytestmark = pytest.mark.looptime
DONE = "I have refunded 20 dollars."


def caught(line):
    return [(event.mode, event.tool) for event in line.of(events.ClaimCaught)]


async def test_a_figure_invented_during_a_lookup_is_cut_and_the_model_is_told():
    async with call(lookup(8)) as line:
        await line.model.call("lookup")
        await line.model.say(
            "Well now, let me see, that bicycle costs $21 in all, a bargain.", seconds=5
        )
        await asyncio.sleep(1)
        assert caught(line) == [("cut", "lookup")] and line.of(events.ClearPlayback)
        assert line.seconds_heard() < 2 and "21" not in " ".join(line.said("agent"))
        (correction,) = notices(line.model, "correction")
        assert "$21" in correction["not_heard"]
        assert correction["requests"] == [{"tool": "lookup", "arguments": {}, "status": "pending"}]


async def test_figures_that_the_agent_was_given_pass():
    async with call(lookup(2), instructions="Delivery costs $15.") as line:
        await line.ask("lookup")
        await line.model.caller_says("And order 1001?")
        await line.model.call("lookup", {"key": "y"})
        await say(
            line, "Order ten oh one. The last was forty-two dollars, plus 15 dollars. One moment."
        )
        assert caught(line) == []


@pytest.mark.parametrize(
    ("guard", "expected"),
    [(None, [("cut", "lookup")]), ("hold", [("hold", "lookup")]), (False, [])],
)
async def test_a_reads_own_phrases_are_claims_while_it_is_pending(guard, expected):
    async with call(lookup(3, claims=["has shipped"], guard=guard)) as line:
        await line.model.call("lookup")
        await say(line, "Your order has shipped.")
        await line.result()
        await say(line, "Your order has shipped.")
        assert caught(line) == expected


@pytest.mark.parametrize(
    ("asked", "said", "catches"),
    [
        ("Refund me.", "I've refunded that for you.", 1),
        ("Refund me.", "Okay, that's all done.", 1),
        ("Cancel my order.", "I've cancelled your order.", 1),
        ("Hello.", "Okay, that's all done.", 1),
        ("Hello.", "Your return is all set.", 1),
        ("A latte.", "Your order will be ready at the bar shortly.", 1),
        ("That is all, thanks.", "You're all set.", 0),
        ("Refund me.", "I haven't refunded anything yet. Shall I?", 0),
    ],
)
async def test_a_success_claimed_with_no_call_at_all_is_cut(asked, said, catches):
    async with call(Bank().tool()) as line:
        await line.model.caller_says(asked)
        await say(line, said)
        assert len(caught(line)) == len(notices(line.model, "correction")) == catches


async def test_a_lookup_may_report_a_write_made_some_other_time():
    @tool(Risk.READ_FAST)
    async def history():
        return {"refund": "issued on Monday"}

    async with call(Bank().tool(), history) as line:
        await line.ask("history")
        await say(line, "Your refund has been issued.")
        assert caught(line) == []
        await say(line, "I have refunded it.")
        assert len(caught(line)) == 1


def shop(record):
    @tool(Risk.READ_FAST)
    async def get_order(order_id: str):
        return record

    @tool(Risk.WRITE_HIGH_RISK, confirm="Cancel order {order_id}?")
    async def cancel_pending_order(order_id: str):
        pass

    @tool(Risk.WRITE_HIGH_RISK)
    async def return_delivered_items(order_id: str):
        pass

    return get_order, cancel_pending_order, return_delivered_items


CANCELLED = {"status": "cancelled"}
BOTH = {"orders": [{"id": 16, "status": "cancelled"}, {"id": 18, "status": "pending"}]}


@pytest.mark.parametrize(
    ("record", "said", "catches"),
    [
        (CANCELLED, "Order 17 was cancelled.", 0),
        (CANCELLED, "I checked, and your order has been canceled.", 0),
        ({"cancelled": True}, "Order 17 has been cancelled.", 0),
        (BOTH, "Order 16 has been cancelled.", 0),
        (BOTH, "Order 18 has been cancelled.", 1),
        (CANCELLED, "I have cancelled it.", 1),
        (CANCELLED, "Order 18 was cancelled.", 1),
        (CANCELLED, "Your return is all set.", 1),
        ({"status": "pending"}, "Order 17 was cancelled.", 1),
        ({"status": "not cancelled"}, "Order 17 was cancelled.", 1),
        ({"cancelled": False, "note": "can be cancelled"}, "Order 17 was cancelled.", 1),
        ({"status": "delivered", "return_eligible": True}, "Your return is all set.", 1),
    ],
)
async def test_a_record_bears_out_only_what_it_says_of_its_own_order(record, said, catches):
    async with call(*shop(record)) as line:
        await line.ask("get_order", order_id="17")
        await say(line, said)
        assert len(caught(line)) == catches


@pytest.mark.parametrize(
    ("said", "catches"),
    [("Order 17 was cancelled.", 0), ("Order 18 was cancelled.", 1), ("It was cancelled.", 1)],
)
async def test_a_record_does_not_excuse_a_claim_about_an_open_write(said, catches):
    async with call(*shop(CANCELLED)) as line:
        await line.ask("get_order", order_id="17")
        await propose(line, "cancel_pending_order", order_id="18")
        await say(line, said)
        assert caught(line) == [("hold", "cancel_pending_order")] * catches


async def unconfirmed(line, bank):
    await propose(line)


async def running(line, bank):
    bank.seconds = 7
    await propose(line)
    line.conversation.press("1")


async def unknown(line, bank):
    bank.faults = ["lose the reply"]
    await confirmed(line)


async def just_failed(line, bank):
    bank.faults = [ToolError("Declined.")]
    await confirmed(line)


@pytest.mark.parametrize("state", [unconfirmed, running, unknown, just_failed])
async def test_a_held_claim_about_a_risky_write_is_never_played(state):
    bank = Bank()
    async with call(bank.tool()) as line:
        await state(line, bank)
        before = line.seconds_heard()
        await line.model.say(f"Thank you for your patience today. {DONE}", seconds=4)
        await asyncio.sleep(2)
        assert caught(line) == [("hold", "refund")] and line.seconds_heard() == before
        assert not line.of(events.ClaimCaught)[0].heard and "patience" not in repr(line.events[-8:])
        assert notices(line.model, "correction")[0]["requests"][0]["status"] != "ok"


async def test_true_claims_and_read_backs_pass_but_another_amount_does_not():
    async with call(Bank().tool(resource="order_id")) as line:
        await confirmed(line)
        await say(line, DONE)
        await line.model.caller_says("And refund 30 dollars too.")
        await say(line, "I have refunded 30 dollars.")
        assert len(caught(line)) == 1
        await propose(line, order_id="A17", amount=30)
        await say(line, DONE)
        assert len(caught(line)) == 1 and line.said("agent").count(DONE) == 2


async def test_a_held_turn_is_released_whole_at_the_end_of_generation_not_of_the_turn():
    async with call(Bank().tool()) as line:
        await line.ask("refund", **TWENTY)
        await line.model.send(speech(3, "Shall I refund"))
        await asyncio.sleep(1)
        assert line.seconds_heard() == 0
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(4)
        assert line.seconds_heard() == pytest.approx(3)


async def test_text_that_trails_the_audio_is_checked_too():
    async with call(Bank().tool()) as line:
        await line.ask("refund", **TWENTY)
        await line.model.send(speech(3, "Right. "))
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(0.1)
        await line.model.send(content(outputTranscription={"text": DONE}))
        await asyncio.sleep(4)
        assert line.seconds_heard() == 0 and caught(line) == [("hold", "refund")]


async def test_a_held_turn_with_no_transcript_is_dropped_and_the_hold_is_filled():
    async with call(Bank().tool(), silent=True) as line:
        await line.ask("refund", **TWENTY)
        await line.model.send(speech(3))
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(7)
        assert line.of(events.Audio) and not any(event.speech for event in line.of(events.Audio))
        assert len(notices(line.model, "correction")) == 1


async def test_a_model_that_keeps_claiming_gets_a_fixed_clip_and_no_endless_corrections(tmp_path):
    clips.save(tmp_path / clips.file_name(ENGLISH.cannot_confirm), b"\x07\x07" * 24_000)
    async with call(Bank().tool(), clips=tmp_path) as line:
        await line.ask("refund", **TWENTY)
        for _ in range(4):
            await say(line, DONE)
        assert len(notices(line.model, "correction")) == 2
        spoken = b"".join(event.pcm for event in line.of(events.Audio) if event.speech)
        assert len(spoken) >= 48_000 and set(spoken[1::2]) == {7}


async def test_speech_beyond_the_buffer_is_reported_to_the_model():
    async with call() as line:
        for _ in range(13):
            await line.model.send(speech(10, "Words. "))
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(100)
        assert notices(line.model) == []
        await asyncio.sleep(25)
        assert len(notices(line.model, "correction")) == 1


@pytest.mark.parametrize(
    ("words", "is_caught"),
    [
        ("That order has shipped, and it should be with you on Friday.", False),
        ("That is done.", True),
    ],
)
async def test_a_lookups_news_about_a_named_thing_is_no_claim(bank, words, is_caught):
    @tool(Risk.READ_FAST)
    async def track():
        return {"status": "in_transit"}

    async with call(bank.tool(), track) as line:
        await line.ask("track")
        await line.model.say(words, seconds=1)
        await asyncio.sleep(1.5)
        assert bool(line.of(events.ClaimCaught)) is is_caught
