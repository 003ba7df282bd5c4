"""A write happens once, whatever the model repeats."""

import asyncio
from datetime import datetime

import pytest
from pydantic import BaseModel, Field

from meantime import Caller, ConfigError, Context, Risk, ToolError, tool
from tests.harness import call, join
from tests.support.writes import TWENTY, agreed, confirmed, notice, notices, propose, say, stored

pytestmark = pytest.mark.looptime


async def test_a_write_that_barge_in_erased_is_answered_from_its_record(bank):
    async with call(bank.tool()) as line:
        await agreed(line)
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.8)
        await line.model.caller_says("Mm-hm, thanks.", seconds=2)
        outcome = await line.ask("refund", **TWENTY)
        await say(line, "That is through.")
        await asyncio.sleep(20)
        assert (outcome["status"], outcome["result"]) == ("already_done", {"receipt": 1})
        assert outcome["done_at"]
        assert bank.refunds == [("A17", 20)]
        assert notices(line) == []


async def test_an_impatient_second_call_joins_the_running_write_and_is_spoken_once(bank):
    bank.seconds = 5
    async with call(bank.tool(Risk.WRITE_LOW_RISK, confirm=False)) as line:
        await line.model.call("refund", TWENTY)
        await line.model.caller_says("Hello? Did you get that?")
        await line.model.call("refund", TWENTY)
        results = [await line.result(), await line.result()]
        assert [r["response"]["status"] for r in results] == ["ok", "ok"]
        assert [r["scheduling"] for r in results] == ["WHEN_IDLE", "SILENT"]
        assert len(bank.refunds) == 1


async def test_identical_calls_in_one_batch_are_one_write(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.model.call_many([("refund", TWENTY)] * 2)
        await line.result()
        assert "one request" in (await line.result())["response"]["message"]
        assert len(bank.refunds) == 1


@pytest.mark.parametrize(
    "again",
    [
        {"amount": 20.0},
        {"amount": "20.00"},
        {"amount": "2e1", "reason": ""},
        {"order_id": " \uff2117"},
    ],
)
async def test_other_spellings_of_the_same_request_are_repeats(bank, again):
    async with call(bank.tool(confirm=False)) as line:
        await line.ask("refund", **TWENTY)
        assert (await line.ask("refund", **TWENTY | again))["status"] == "already_done"


async def test_times_and_sets_are_normalised_but_long_numbers_are_not_rounded(bank):
    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def book(at: datetime, seats: set[str], account: int): ...

    async with call(book) as line:
        first = {"at": "2027-01-02T10:00:00Z", "seats": ["a", "b"], "account": 10**30 + 1}
        same = first | {"at": "2027-01-02T11:00:00+01:00", "seats": ["b", "a"]}
        answers = [
            await line.ask("book", **a) for a in (first, same, first | {"account": 10**30 + 2})
        ]
        assert [answer["status"] for answer in answers] == ["ok", "already_done", "ok"]


@pytest.mark.parametrize(("identity", "count"), [(None, 2), (["order_id", "amount"], 1)])
async def test_identity_leaves_out_what_the_model_may_reword(bank, identity, count):
    async with call(bank.tool(confirm=False, identity=identity)) as line:
        for reason in ("It was bent.", "Arrived damaged."):
            await line.ask("refund", **TWENTY, reason=reason)
        assert len(bank.refunds) == count


async def test_the_record_spans_conversations_and_restarts_for_a_day(bank, clock):
    async def status():
        async with call(bank.tool(confirm=False)) as line:
            return (await line.ask("refund", **TWENTY))["status"]

    assert await status() == "ok"
    clock.skip(23 * 3600)
    assert await status() == "already_done"
    clock.skip(2 * 3600)
    assert await status() == "ok"
    assert len(set(bank.keys)) == 2


@pytest.mark.parametrize(
    "callers",
    [
        (Caller("a"), Caller("b")),
        (Caller("a", tenant="x"), Caller("a", tenant="y")),
        [Caller(None)] * 2,
    ],
)
async def test_callers_do_not_share_records(bank, callers):
    for caller in callers:
        async with call(bank.tool(confirm=False, anonymous=True), caller=caller) as line:
            assert (await line.ask("refund", **TWENTY))["status"] == "ok"


async def test_what_a_caller_did_before_being_identified_is_still_a_repeat(bank):
    @tool(Risk.READ_FAST, anonymous=True)
    async def verify(ctx: Context):
        ctx.identify(Caller("customer-7"))
        return True

    async with call(bank.tool(confirm=False, anonymous=True), verify, caller=Caller(None)) as line:
        await line.ask("refund", **TWENTY)
        await line.ask("verify")
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"


async def test_a_stored_result_is_given_only_to_a_caller_who_is_still_allowed(bank):
    async def rule(ctx, args):
        return not bank.refunds

    async with call(bank.tool(confirm=False, allow=rule)) as line:
        await line.ask("refund", **TWENTY)
        assert (await line.ask("refund", **TWENTY))["status"] == "denied"


async def test_the_model_alone_can_never_get_a_second_copy(bank):
    async with call(bank.tool(confirm=False, repeat="allow")) as line:
        await line.model.caller_says("Refund me.")
        await line.ask("refund", **TWENTY)
        for _ in range(3):
            await say(line, "Once more.")
            assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        await line.model.caller_says("Another, please.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
        assert len(bank.refunds) == 2


async def test_a_caller_who_wants_two_confirms_the_second_even_where_the_first_needed_none(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.ask("refund", **TWENTY)
        await line.model.caller_says("Thanks.")
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        await line.model.caller_says("I know, I want another one.")
        proposal = await propose(line)
        assert "additional" in proposal["read_back"] and len(bank.refunds) == 1
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
        assert len(set(bank.keys)) == 2


async def test_a_second_copy_is_not_confirmed_by_a_read_back_that_hides_it(bank):
    async with call(bank.tool(confirm=False)) as line:
        for _ in range(3):
            await line.ask("refund", **TWENTY)
            await line.model.caller_says("Again.")
        await say(line, "Refund 20 dollars on order A17?")
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert len(bank.refunds) == 1


async def test_declining_a_second_copy_does_not_erase_the_first(bank):
    async with call(bank.tool(confirm=False)) as line:
        for _ in range(2):
            await line.ask("refund", **TWENTY)
            await line.model.caller_says("Again.")
        await propose(line)
        await line.model.caller_says("No.")
        await line.model.caller_says("Goodbye.")
        await line.ask("refund", **TWENTY)
        assert len(bank.refunds) == 1


async def test_repeat_never_means_never(bank):
    async with call(bank.tool(confirm=False, repeat="never")) as line:
        await line.ask("refund", **TWENTY)
        for _ in range(3):
            await line.model.caller_says("Again.")
            assert (await line.ask("refund", **TWENTY))["status"] == "already_done"


async def test_x_then_y_then_x_again_ends_at_x(bank):
    addresses = []

    @tool(Risk.WRITE_HIGH_RISK)
    async def ship_to(place: str):
        addresses.append(place)

    async with call(ship_to) as line:
        for place in ("the office", "home", "the office"):
            await line.model.caller_says(f"Ship it to {place}.")
            assert (await confirmed(line, "ship_to", place=place))["status"] == "ok"
        assert addresses == ["the office", "home", "the office"]


async def test_a_failed_write_is_tried_again_only_after_the_caller_has_spoken(bank):
    bank.faults = [ToolError("The card has expired.")]
    async with call(bank.tool(confirm=False)) as line:
        first, second = [await line.ask("refund", **TWENTY) for _ in range(2)]
        assert first["status"] == second["status"] == "failed" and len(bank.keys) == 1
        assert "The card has expired." in first["message"]
        await line.model.caller_says("Try again.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


async def test_writes_on_one_resource_run_in_order_across_conversations(bank):
    steps = []

    @tool(Risk.WRITE_LOW_RISK, confirm=False, resource="order_id")
    async def edit(order_id: str, n: int):
        steps.append((order_id, n))
        await asyncio.sleep(4 - n)
        steps.append((order_id, n))

    async with call(edit) as first, join(first.agent, first.emulator, caller=Caller("b")) as second:
        await first.model.call_many([("edit", {"order_id": "A", "n": n}) for n in (1, 2)])
        await asyncio.sleep(0.5)
        await second.model.call_many([("edit", {"order_id": o, "n": 3}) for o in "AB"])
        await asyncio.sleep(10)
    assert [n for order, n in steps if order == "A"] == [1, 1, 2, 2, 3, 3]
    assert steps[1] == ("B", 3)


async def test_the_read_back_mentions_a_recent_write_on_the_same_resource(bank):
    async with call(bank.tool(resource="order_id")) as line:
        await confirmed(line)
        near = await line.ask("refund", order_id="A17", amount=21)
        other = await line.ask("refund", order_id="B2", amount=21)
        assert "amount 20" in near["read_back"]
        assert other["read_back"] == "Refund 21 dollars on order B2?"


async def test_a_started_write_survives_cancellation_and_comes_back_as_a_notice(bank, admin):
    bank.seconds = 3
    async with call(bank.tool()) as line:
        await agreed(line)
        call_id = await line.model.call("refund", TWENTY)
        await asyncio.sleep(1)
        await line.model.cancel(call_id)
        news = await notice(line)
        assert (news["tool"], news["outcome"]["result"]) == ("refund", {"receipt": 1})
        assert call_id not in line.answers() and "4111" not in repr(line.model.received)
        assert [fact.certainty for fact in line.conversation.facts] == ["known", "known"]
        await say(line, "That went through.")
        assert stored(admin)[0].delivery == "played"


async def test_a_notice_waits_until_both_sides_are_quiet(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)
        await line.model.caller_starts()
        await asyncio.sleep(4)
        await line.model.caller_stops("One more thing.")
        await line.model.say("Go on.", seconds=4)
        await asyncio.sleep(3)
        assert notices(line) == []
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_a_slow_write_answers_pending_and_finishes_by_notice(bank):
    bank.seconds = 20
    async with call(bank.tool(confirm=False, timeout=30)) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "pending"
        assert line.conversation.facts[0].certainty == "pending"
        await say(line, "I am still working on it.")
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_cancellation_before_the_commit_point_stops_the_write(bank, admin):
    bank.seconds = 5
    async with call(bank.tool(Risk.WRITE_LOW_RISK, confirm=False, concurrency=1)) as line:
        await line.model.call("refund", TWENTY)
        queued = await line.model.call("refund", {"order_id": "B2", "amount": 1})
        await asyncio.sleep(1)
        await line.model.cancel(queued)
        await asyncio.sleep(20)
        assert bank.refunds == [("A17", 20)]
        assert [op.state for op in stored(admin)] == ["succeeded", "cancelled"]
        assert (await line.result())["id"] != queued
        assert (await line.ask("refund", order_id="B2", amount=1))["status"] == "ok"


async def test_a_result_that_cannot_be_sent_is_still_a_success(bank):
    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def odd():
        return object()

    async with call(odd) as line:
        assert (await line.ask("odd"))["status"] == "ok"


async def test_x_again_while_y_is_still_running_is_not_already_done(bank):
    async with call(bank.tool(Risk.WRITE_LOW_RISK, confirm=False, resource="order_id")) as line:
        await line.ask("refund", **TWENTY)
        bank.seconds = 6
        await line.model.call("refund", TWENTY | {"amount": 5})
        await asyncio.sleep(1)
        await line.model.caller_says("No, the first after all.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"


async def test_an_answer_that_crossed_its_cancellation_is_told_again(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.ask("refund", **TWENTY)
        await line.model.cancel(*line.answers())
        await say(line, "Sorry, go on.")
        assert (await notice(line))["outcome"]["status"] == "ok"


def test_a_default_that_varies_is_refused_on_a_write():
    class Note(BaseModel):
        tags: list[str] = Field(default_factory=list)
        at: datetime = Field(default_factory=datetime.now)

    async def add(note: Note): ...

    tool(Risk.READ_FAST)(add)
    with pytest.raises(ConfigError, match="Tool add: a default_factory"):
        tool(Risk.WRITE_LOW_RISK)(add)
