"""An outcome is heard only through an utterance that it prompted, and that is about it."""

import asyncio

import pytest

from meantime import Approval, Context, Risk, ToolError, events, tool
from meantime.dialogue.turns.telling import OwedOutcome, tells
from tests.demo.address_changes import on_the_demo
from tests.harness import V2_5, V3_1, V3_8, call
from tests.support.continuity import notices
from tests.support.writes import notice, propose, say, stored

virtual = pytest.mark.looptime


async def tapped(line):
    """Returns the notice that brings the outcome."""
    await propose(line)
    line.conversation.confirm()
    return await notice(line)


@virtual
@pytest.mark.parametrize("fails", [False, True])
async def test_an_outcome_that_the_callers_question_pushed_aside_is_given_again(bank, admin, fails):
    bank.faults = [ToolError("The card has expired.")] * fails
    async with call(bank.tool(guard="off"), silent=True) as line:
        first = await tapped(line)
        line.conversation.send_text("Where is order 1002?")
        await asyncio.sleep(0.1)
        await say(line, "Order 1002 has not left yet, but it is all set for Friday.")
        assert stored(admin)[0].delivery == "sent"
        again = await notice(line)
        assert again["outcome"]["status"] == first["outcome"]["status"]
        await say(line, "The refund failed." if fails else "Your refund went through.")
        assert stored(admin)[0].delivery == "played"


@virtual
async def test_an_outcome_is_not_given_again_between_a_read_back_and_its_answer(bank):
    async with call(bank.tool(), silent=True) as line:
        await tapped(line)
        await propose(line, order_id="B2", amount=5)
        await asyncio.sleep(4)
        assert len(notices(line.model, "outcome")) == 1
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", order_id="B2", amount=5))["status"] == "ok"
        await say(line, "The refund on order B2 is done.")
        assert (await notice(line))["arguments"]["order_id"] == "A17"


@virtual
async def test_one_reply_may_tell_the_outcome_and_answer_the_question(bank, admin):
    async with call(bank.tool(), silent=True) as line:
        await tapped(line)
        line.conversation.send_text("Where is order 1002?")
        await asyncio.sleep(0.1)
        await say(line, "Your refund of 20 dollars went through. Order 1002 comes on Friday.")
        await asyncio.sleep(5)
        assert (stored(admin)[0].delivery, len(notices(line.model, "outcome"))) == ("played", 1)


@virtual
async def test_a_waiting_line_gets_no_credit_for_a_failure_that_crossed_it(ledger, clock):
    handed, fail = [], asyncio.Event()

    @tool(Risk.WRITE_LOW_RISK, confirm=False, blocking=False, waiting="Working on your refund.")
    async def refund(order_id: str):
        await fail.wait()
        raise ToolError("The card has expired.")

    async with call(refund, on_undelivered=lambda ctx, o: handed.append(o), silent=True) as line:
        await line.model.call("refund", {"order_id": "A17"})
        assert '"waiting"' in await line.model.next_text()
        fail.set()
        await line.result()
        await line.model.say("Working on your refund.", seconds=1)
        await asyncio.sleep(1.1)
    assert [outcome.status for outcome in handed] == ["failed"]


@virtual
async def test_a_model_that_never_tells_it_is_asked_three_times_and_it_stays_owed(bank, admin):
    async with call(bank.tool(), silent=True) as line:
        await tapped(line)
        for _ in range(3):
            await say(line, "Is there anything else that I can help you with?")
            await asyncio.sleep(3)
        assert len(notices(line.model, "outcome")) == 3
    assert len(admin.writes(state=None, undelivered=True, tenant=None, limit=9)) == 1


@pytest.mark.parametrize(
    ("status", "words", "alone", "contested"),
    [
        ("ok", "Done!", True, False),
        ("ok", "Your refund went through.", True, True),
        ("ok", "Twenty dollars are on their way back to you.", True, False),
        ("ok", "Il rimborso è stato effettuato.", True, False),
        ("ok", "Your refund is done, and takes 14 days.", True, True),
        ("ok", "One moment, please.", False, False),
        ("ok", "We open at nine.", False, False),
        ("ok", "Order 1002 is all set.", False, False),
        ("ok", "The refund on order 1002 went through.", False, False),
        ("ok", "Would you like to hear about your refund?", False, False),
        ("failed", "I'm sorry, that didn't work.", True, False),
        ("failed", "I couldn't refund order A17.", True, True),
        ("failed", "That is done.", False, False),
        ("failed", "Your refund went through.", False, False),
        ("ok", "Your refund did not go through.", False, False),
        ("ok", "The refund was unsuccessful.", False, False),
        ("failed", "The refund failed, shall I try again?", True, True),
        ("ok", "Before we get to your refund, is there anything else?", False, False),
        ("unknown", "The refund may have gone through, and is being checked.", True, True),
    ],
)
def test_what_tells_an_outcome(status, words, alone, contested):
    outcome = OwedOutcome(
        operation_id="1",
        status=status,
        action=("refund",),
        wording="Rimborsare 20 dollari per l'ordine A17?",
        values=("A17", "20"),
    )
    told = [tells(outcome, words, claims_done=lambda _: False, contested=c) for c in (False, True)]
    assert told == [alone, contested]


@virtual
@pytest.mark.parametrize("way", ["speech", "tap"])
@pytest.mark.parametrize("reason", ["hung_up", "transferred"])
async def test_a_write_that_ends_the_call_is_told_first(ledger, clock, admin, way, reason):
    @tool(Risk.WRITE_HIGH_RISK, confirm="Close your account?")
    async def close_account(ctx: Context):
        ctx.hang_up() if reason == "hung_up" else ctx.transfer("retention")
        await asyncio.sleep(0.5)

    async with call(close_account, silent=True) as line:
        await say(line, (await line.ask("close_account"))["read_back"])
        if way == "speech":
            await line.model.caller_says("Yes.")
            outcome = await line.ask("close_account")
        else:
            line.conversation.confirm()
            outcome = (await notice(line))["outcome"]
        assert outcome["status"] == "ok" and "goodbye" in outcome["message"]
        await line.model.say("Your account is closed. Goodbye.", seconds=2)
        assert (await line.until(events.Ended)).reason == reason
        assert line.said("agent")[-1] == "Your account is closed. Goodbye."
        for transfer in line.of(events.Transferred):
            assert {fact.outcome.status for fact in transfer.facts} == {"ok"}
    assert stored(admin)[0].delivery == "played"


@virtual
@pytest.mark.parametrize("model", [V3_8, V3_1, V2_5])
@pytest.mark.parametrize("every", [2, 7])
async def test_a_mute_model_is_replaced_although_the_caller_keeps_talking(every, model):
    async with call(silent=True, model=model) as line:
        first = line.model
        for _ in range(33 // every + 1):
            if line.of(events.Reconnected):
                break
            for message in (
                {"voiceActivity": {"type": "ACTIVITY_START"}},
                {"serverContent": {"inputTranscription": {"text": "Hello?"}}},
                {"voiceActivity": {"type": "ACTIVITY_END"}},
            ):
                await first.send(message)
            await asyncio.sleep(every - 0.01)
        assert len(notices(first, "nudge")) == 1
        assert [event.resumed for event in line.of(events.Reconnected)] == [False]


@virtual
@pytest.mark.parametrize("model", [V3_8, V3_1, V2_5])
async def test_a_model_that_answers_a_talkative_caller_is_left_alone(model):
    async with call(silent=True, model=model) as line:
        for _ in range(6):
            await line.model.caller_says("And another thing.")
            await asyncio.sleep(3)
            await line.model.say("I see.", seconds=1)
            await asyncio.sleep(0.5)
        assert not (notices(line.model, "nudge") or line.of(events.Reconnected))


@virtual
@pytest.mark.parametrize(
    ("approved", "after", "words", "is_heard"),
    [
        (True, 0.5, "refunded 130", True),
        (False, 0.5, "not go ahead", True),
        # The question cuts the telling short.
        (False, 2.2, "not go ahead", False),
    ],
)
async def test_the_demo_tells_a_decision_that_a_question_crossed(
    ledger, clock, admin, approved, after, words, is_heard
):
    async with on_the_demo() as line:
        await line.turn("Refund 130 dollars")
        line.conversation.confirm()
        await line.until(events.Idle)
        key = stored(admin)[0].id
        if approved:
            admin.approve(key, "operator-1", ["supervisor"])
        else:
            admin.reject(key, "operator-1", ["supervisor"], None)
        await asyncio.sleep(after)
        line.conversation.send_text("Where is order 1002?")
        await asyncio.sleep(18)
        said = [e for e in line.of(events.Transcript) if e.final and not e.interrupted]
        assert any("Order 1002" in e.text for e in said)
        assert any(words in e.text for e in said) == is_heard
        assert stored(admin)[0].delivery == ("played" if is_heard else "sent")


@virtual
async def test_telling_one_refund_gives_no_credit_for_another(bank, admin):
    async with call(
        bank.tool(Risk.WRITE_LOW_RISK, confirm=False, blocking=False), silent=True
    ) as line:
        for order, amount in [("A17", 20), ("B18", 30)]:
            await line.model.call("refund", {"order_id": order, "amount": amount})
        await line.result(), await line.result()
        await say(line, "Your refund of 20 dollars went through.")
        assert {op.arguments["order_id"]: op.delivery for op in stored(admin)} == {
            "A17": "played",
            "B18": "sent",
        }
        assert (await notice(line))["arguments"]["order_id"] == "B18"


@virtual
@pytest.mark.parametrize(("fails", "seconds"), [(False, 0.5), (True, 0.5), (False, 20)])
async def test_a_write_that_hangs_up_is_told_by_a_slow_model(ledger, clock, admin, fails, seconds):
    @tool(Risk.WRITE_LOW_RISK, confirm=False, timeout=28)
    async def close_account(ctx: Context):
        ctx.hang_up()
        await asyncio.sleep(seconds)
        if fails:
            raise ToolError("The account is in debt.")

    async with call(close_account) as line:
        await line.model.call("close_account", {})
        assert (await line.until(events.Ended)).reason == "hung_up"
    assert stored(admin)[0].delivery == "played"


@virtual
async def test_a_bare_goodbye_does_not_end_the_call_on_an_untold_failure(ledger, clock, admin):
    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def close_account(ctx: Context):
        ctx.hang_up()
        raise ToolError("The account is in debt.")

    async with call(close_account, silent=True) as line:
        await line.ask("close_account")
        await say(line, "Goodbye.")
        assert (await notice(line))["outcome"]["status"] == "failed"
        await line.model.say("I could not close your account. Goodbye.", seconds=1)
        await line.until(events.Ended)
    assert stored(admin)[0].delivery == "played"


@virtual
async def test_a_write_that_transfers_the_call_once_approved_is_told_first(ledger, clock, admin):
    @tool(Risk.WRITE_LOW_RISK, confirm=False, approval=Approval())
    async def close_account(ctx: Context):
        ctx.transfer("retention")

    async with call(close_account) as line:
        assert (await line.ask("close_account"))["status"] == "pending_approval"
        await line.until(events.Idle)
        admin.approve(stored(admin)[0].id, "operator-1", [])
        assert (await line.until(events.Ended)).reason == "transferred"
    assert stored(admin)[0].delivery == "played"
