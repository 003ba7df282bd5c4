"""Two things at once: what is said around a drop, a catch or an ending."""

import asyncio
from functools import partial

import pytest

from meantime import Context, Limits, Risk, events, tool
from meantime.emulator import Script
from tests import harness
from tests.harness import content, speech
from tests.support.continuity import lookup, notices, reconnected
from tests.support.writes import TWENTY, Bank, propose, say

pytestmark = pytest.mark.looptime
# What the model leaves unsaid is the subject here.
call = partial(harness.call, silent=True)
LOOK = "/call lookup"
LOUD = b"\x00\x40\x00\xc0" * 800


def outcomes(session):
    return [notice["outcome"]["result"] for notice in notices(session, "outcome")]


async def test_a_waiting_line_is_not_taken_for_the_result_that_overtook_it():
    async with call(lookup(1)) as line:
        await line.model.call("lookup")
        await line.result()
        assert notices(line.model, "waiting")
        await line.model.send(speech(1, "One moment, please."))
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(0.5)
        line.model.drop()
        await reconnected(line)
        await asyncio.sleep(2)
        assert len(outcomes(line.model)) == 1


@pytest.mark.parametrize(("replies", "repeated"), [(1, [1.2]), (2, [])])
async def test_the_reply_to_one_result_is_not_taken_for_the_next(replies, repeated):
    # A waiting line would be a third thing to reply to.
    @tool(Risk.READ_SLOW, waiting=False)
    async def find(seconds: float):
        await asyncio.sleep(seconds)
        return seconds

    async with call(find) as line:
        await line.model.call_many([("find", {"seconds": s}) for s in (1, 1.2)])
        await line.result()
        await line.result()
        for _ in range(replies):
            await line.model.send(speech(1, "Here it is."))
            await line.model.send(content(generationComplete=True))
        await asyncio.sleep(0.5)
        line.model.drop()
        await reconnected(line)
        await asyncio.sleep(3)
        assert outcomes(line.model) == repeated


@pytest.mark.parametrize("vertexai", [False, True])
@pytest.mark.parametrize("refusals", [0, 7])
async def test_a_drop_before_the_greeting_leaves_one_greeting(vertexai, refusals):
    async with call(script=Script(), greeting="Welcome.", gemini={"vertexai": vertexai}) as line:
        await asyncio.sleep(0.1)
        line.emulator.refuse_next(*[503] * refusals)
        line.model.drop()
        await reconnected(line)
        await asyncio.sleep(15)
        assert line.said("agent") == ["Welcome."] and len(notices(line.model, "greeting")) == 1


async def test_vertex_does_not_replay_an_answer_that_a_notice_will_carry():
    async with call(lookup(0.1), script=Script(), gemini={"vertexai": True}) as line:
        line.conversation.send_text(LOOK)
        await line.result()
        line.model.drop()
        await reconnected(line)
        await line.until(events.Idle)
        assert [answer["status"] for answer in line.answers().values()] == ["pending"]
        assert len(line.said("agent")) == 1


async def test_a_late_result_waits_for_a_caller_who_began_to_speak_in_the_gap():
    async with call(lookup(0.3)) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.1)
        line.emulator.refuse_next(503, 503, 503)
        line.model.drop()
        for _ in range(40):
            await asyncio.sleep(0.1)
            line.conversation.send_audio(LOUD)
        await reconnected(line)
        assert notices(line.model) == []
        await asyncio.sleep(15)
        assert outcomes(line.model)


@pytest.mark.parametrize("notice", [0, 60])
async def test_a_go_away_on_every_new_connection_is_no_storm(notice):
    async def warn():
        for _ in range(30):
            await line.model.go_away(notice)
            line.model = await line.emulator.session()

    async with call() as line:
        warning = asyncio.create_task(warn())
        await asyncio.sleep(10)
        warning.cancel()
        assert 1 <= len(line.of(events.Reconnected)) <= 10


async def test_failures_do_not_add_up_across_healthy_connections():
    async with call() as line:
        for _ in range(10):
            await asyncio.sleep(40)
            line.emulator.refuse_next(503)
            await line.model.go_away(60)
            await reconnected(line)
        assert line.error is None


async def test_a_claim_whose_transcript_comes_after_its_release_is_still_cut():
    async with call(Bank().tool()) as line:
        await line.ask("refund", **TWENTY)
        await line.model.send(speech(6, "Right. I have "))
        await line.model.send(content(generationComplete=True))
        await asyncio.sleep(0.5)
        await line.model.send(content(outputTranscription={"text": "refunded 20 dollars."}))
        await asyncio.sleep(7)
        (catch,) = line.of(events.ClaimCaught)
        assert line.seconds_heard() < 1 and line.of(events.ClearPlayback) and catch.heard


async def test_a_drop_during_a_held_turn_leaves_the_turn_before_it_whole():
    async with call(Bank().tool()) as line:
        await line.model.send(speech(3, "Let me set that up."))
        await line.ask("refund", **TWENTY)
        await line.model.send(speech(2, "Shall I"))
        await asyncio.sleep(0.1)
        line.model.drop()
        await asyncio.sleep(6)
        assert line.said("agent") == ["Let me set that up."]
        assert line.seconds_heard() == pytest.approx(3)


async def test_a_correction_does_not_cost_the_result_that_it_cuts_off():
    async with call(lookup(0.7), script=Script()) as line:
        await line.model.call("lookup")
        await asyncio.sleep(0.6)
        await line.model.send(speech(1, "That costs $21 in all. "))
        await line.result()
        await line.model.send(content(generationComplete=True))
        await line.until(events.Idle)
        assert line.of(events.ClaimCaught)
        assert sum("price" in words for words in line.said("agent")) == 1


async def test_the_applications_own_lines_are_not_claims():
    greeting, status = "Hello. Your refund has been issued.", "I have sent the refund to the bank."
    bank = Bank()
    bank.seconds = 7
    tools = [bank.tool(Risk.WRITE_LOW_RISK, confirm=False, waiting=status)]
    async with call(*tools, script=Script(), greeting=greeting) as line:
        await line.until(events.Idle)
        await line.turn('/call refund {"order_id": "A17", "amount": 20}')
        assert not line.of(events.ClaimCaught) and {greeting, status} < set(line.said("agent"))


@pytest.mark.parametrize(("said", "catches"), [("You're all set.", 0), ("I have refunded it.", 1)])
async def test_a_write_declined_long_ago_does_not_make_a_farewell_a_claim(said, catches):
    async with call(Bank().tool()) as line:
        await propose(line)
        line.conversation.press("2")
        for words in ("What are your hours?", "And on Sunday?", "That is all, thanks."):
            await say(line, "I see.")
            await line.model.caller_says(words)
        await say(line, said)
        assert len(line.of(events.ClaimCaught)) == catches


async def test_a_model_that_keeps_saying_goodbye_cannot_put_off_the_end():
    @tool(Risk.READ_FAST)
    async def end_call(ctx: Context, attempt: int):
        ctx.hang_up()

    async with call(end_call) as line:
        for attempt in range(20):
            if not line.of(events.Ended):
                await line.model.send(speech(4, "Goodbye."))
                await line.model.call("end_call", {"attempt": attempt})
                await asyncio.sleep(3.5)
        assert line.of(events.Ended)[0].at < 31


@pytest.mark.parametrize("blocking", [False, True])
async def test_a_budget_that_runs_out_during_a_lookup_leaves_no_dead_air(blocking):
    options = {"script": Script(), "limits": Limits(max_seconds=2)}
    async with call(lookup(9, blocking=blocking), **options) as line:
        line.conversation.send_text(LOOK)
        await line.until(events.Ended)
        assert line.conversation.stats.tools["lookup"].dead_air.longest < 1
        assert "price" in line.said("agent")[-2]


async def test_a_claim_caught_in_the_goodbye_is_corrected_before_the_call_ends():
    @tool(Risk.READ_FAST)
    async def end_call(ctx: Context):
        ctx.hang_up()

    async with call(end_call, Bank().tool()) as line:
        await line.model.send(speech(3, "I have refunded it. Goodbye."))
        await line.ask("end_call")
        await line.model.send(content(turnComplete=True))
        await line.until(events.Ended)
        assert len(notices(line.model, "correction")) == 1


@pytest.mark.parametrize(
    ("status", "said"),
    [
        ("I am asking whether your order has shipped.", ["Your order has shipped."]),
        ("Your order has shipped before now.", ["One moment.", "Your order has shipped."]),
    ],
)
async def test_a_waiting_line_excuses_only_its_own_sentences_and_only_once(status, said):
    async with call(lookup(9, claims=["has shipped"], waiting=status)) as line:
        await line.model.call("lookup")
        await line.model.next_text()
        for words in said:
            await say(line, words)
        assert len(line.of(events.ClaimCaught)) == 1
