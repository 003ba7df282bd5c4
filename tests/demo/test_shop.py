import asyncio

import pytest

from meantime import events
from tests.demo.address_changes import PHRASINGS, addresses_set, on_the_demo

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize(
    ("question", "status", "answer"),
    [
        ("Where is order 1001?", "ok", "has shipped"),
        ("where is my order", "ok", "has shipped"),
        ("Where is order one thousand and two?", "ok", "helmet"),
        ("Did my refund go through?", "no_results", "no refund"),
        ("Where is order 2001?", "denied", "cannot find"),
        ("Where is order 9999?", "denied", "cannot find"),
        ("When will the package arrive?", "ok", "regional depot"),
        ("Track the parcel for 1002", "no_results", "does not have"),
        ("My name is Sam Sample, number ending 0107", "ok", "1 Example Street"),
        ("My name is Pat Placeholder, 0108", "no_results", "no account"),
        ("An appointment with Morgan, please", "no_results", "fully booked"),
        ("An appointment with Robin, please", "no_results_in_range", "that soon"),
        ("An appointment with Robin in the next 14 days", "ok", "10:00"),
        ("An appointment with Robert", "invalid_argument", "Robin"),
    ],
)
async def test_the_demo_answers(question, status, answer):
    async with on_the_demo() as line:
        await line.turn(question)
        assert [event.outcome.status for event in line.of(events.ToolFinished)] == [status]
        assert answer in line.said("agent")[-1]
        assert not any(secret in str(line.model.results) for secret in ("4111 1111", "INTERNAL"))


@pytest.mark.parametrize(
    ("request_", "answer", "then"),
    [
        ("Open a ticket about a bent wheel.", "yes", "opened ticket 1"),
        ("Change my address to 12 Elm Street", "Yeah, go ahead", "address has been changed"),
        ("I want a refund of 20.50 on order 1002", "1", "refunded 20.5"),
        ("For order 1002, refund 80 dollars", "1", "cannot refund that much"),
        ("Refund 150 dollars", "1", "supervisor"),
        ("Close my account", "yes", "Two members of staff"),
    ],
)
async def test_the_demo_writes_once_confirmed(request_, answer, then):
    async with on_the_demo() as line:
        await line.turn(request_)
        if answer == "1":
            assert line.conversation.press("1")
            await line.until(events.Idle)
        else:
            await line.turn(answer)
        assert then in line.said("agent")[-1]


async def test_a_question_about_a_refund_is_answered_and_proposes_nothing():
    async with on_the_demo() as line:
        await line.turn("Refund 20 dollars on order 1002")
        line.conversation.press("1")
        await line.until(events.Idle)
        for question in (
            "Did my refund go through?",
            "has the 20 dollar refund for order 1002 been paid",
            "Where's my refund?",
            "Have I been refunded yet?",
        ):
            await line.turn(question)
            assert line.said("agent")[-1] == "Your latest refund is 20.00 dollars, on order 1002."
        assert len(line.of(events.ConfirmationRequested)) == 1
        assert not line.of(events.ClaimCaught)


@pytest.mark.parametrize(
    "spoken",
    [pytest.param(False, marks=pytest.mark.slow, id="typed"), pytest.param(True, id="spoken")],
)
@pytest.mark.parametrize(("turns", "address"), PHRASINGS, ids=lambda turns: str(turns)[:40])
async def test_the_demo_changes_an_address_in_ordinary_words(turns, address, spoken):
    async with on_the_demo() as line:
        for words in turns:
            assert addresses_set(line) == []
            if spoken:
                await line.model.caller_says(words)
                await line.until(events.Idle)
            else:
                await line.turn(words)
        assert addresses_set(line) == [address]
        assert line.said("agent")[len(turns) - 1 :] == ["Your address has been changed."]


@pytest.mark.parametrize("after", [0, 0.2, 1.0])
@pytest.mark.parametrize("is_shown", [True, False])
async def test_a_typed_yes_need_not_wait_for_a_read_back_that_is_shown(is_shown, after):
    async with on_the_demo() as line:
        line.conversation.send_text("Change my address to 12 Elm Street")
        card = await line.until(events.ConfirmationRequested)
        await asyncio.sleep(after)
        line.conversation.send_text("yes", shown=card.operation_id if is_shown else None)
        await asyncio.sleep(15)
        assert addresses_set(line) == ["12 Elm Street"] * is_shown
