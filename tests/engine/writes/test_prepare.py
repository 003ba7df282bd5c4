"""A write whose read-back and amount come from the business's data."""

import asyncio
import json
from dataclasses import replace
from decimal import Decimal

import pytest
from pydantic import BaseModel

from meantime import Agent, Approval, Caller, Context, InvalidArgument, Risk, events, tool
from meantime.core.writes import transitions
from meantime.core.writes.ledger import Change
from meantime.engine.background import stranded
from meantime.ledger.store import Store
from meantime.tools.toolbox import Toolbox
from tests.harness import CUSTOMER, call
from tests.support.writes import agreed, confirmed, notice, propose, say, stored, trail

pytestmark = pytest.mark.looptime

RETURN = {"order_id": "A17", "item_ids": ["1151", "4983"]}
QUESTION = "Return the desk lamp and the kettle for 45 dollars and 50 cents?"


class Shop:
    def __init__(self):
        self.prices = {"1151": Decimal("30.00"), "4983": Decimal("15.50")}
        self.names = {"1151": "the desk lamp", "4983": "the kettle"}
        self.quotes, self.paid, self.seconds = 0, [], 0

    async def quote(self, ctx, args):
        self.quotes += 1
        await asyncio.sleep(self.seconds)
        if unknown := [each for each in args.item_ids if each not in self.prices]:
            raise InvalidArgument(f"{unknown[0]} cannot be returned.", valid_options=self.prices)
        return {
            "items": [self.names[each] for each in args.item_ids],
            "total": sum(self.prices[each] for each in args.item_ids),
            "card": "tok_hidden",
        }

    def tool(self, **options):
        options = {"prepare": self.quote, "confirm": "Return {items} for {total:USD}?"} | options

        @tool(Risk.WRITE_HIGH_RISK, **options)
        async def return_items(ctx: Context, order_id: str, item_ids: list[str]) -> None:
            self.paid.append(ctx.prepared["total"])
            for each in item_ids:
                del self.prices[each]

        return return_items


@pytest.fixture
def shop(clock):
    return Shop()


async def test_the_write_gets_what_was_read_back_though_the_price_has_moved(shop, admin):
    async with call(shop.tool()) as line:
        assert (await propose(line, "return_items", **RETURN))["read_back"] == QUESTION
        shop.prices["1151"] = Decimal(99)
        await line.model.caller_says("Yes.")
        assert (await line.ask("return_items", **RETURN))["status"] == "ok"
        await say(line, "I have returned the items and refunded 45 dollars and 50 cents.")
        assert line.of(events.ClaimCaught) == []
        assert "tok_hidden" not in json.dumps(line.model.received) + repr(line.events)
    assert (repr(shop.paid), shop.quotes) == ("[Decimal('45.50')]", 1)
    assert stored(admin)[0].prepared["total"] == "45.50"
    assert next(admin.export(None))["details"]["prepared"]["card"] == "tok_hidden"
    admin.erase(CUSTOMER, "operator-1")
    assert "tok_hidden" not in str([*admin.export(None), *stored(admin)])


async def test_a_read_back_with_another_amount_or_item_is_no_consent(shop):
    async with call(shop.tool()) as line:
        await line.ask("return_items", **RETURN)
        for words in (QUESTION.replace("45", "54"), QUESTION.replace(" and the kettle", "")):
            await say(line, words)
            await line.model.caller_says("Yes.")
            assert (await line.ask("return_items", **RETURN))["status"] == "needs_confirmation"
    assert shop.paid == []


async def test_what_cannot_succeed_is_refused_before_the_caller_is_asked(shop, admin):
    async with call(shop.tool()) as line:
        outcome = await line.ask("return_items", order_id="A17", item_ids=["7"])
        assert line.of(events.ConfirmationRequested) == []
    assert (outcome["status"], outcome["valid_options"]) == ("invalid_argument", ["1151", "4983"])
    assert (stored(admin), trail(admin)) == ([], ["not_accepted"])


async def test_nothing_is_prepared_for_a_caller_who_is_not_allowed(shop):
    async with call(shop.tool(allow=lambda ctx, args: False)) as line:
        assert (await line.ask("return_items", **RETURN))["status"] == "denied"
    assert shop.quotes == 0


async def test_a_repeat_is_already_done_though_prepare_would_now_refuse_it(shop):
    async with call(shop.tool()) as line:
        await confirmed(line, "return_items", **RETURN)
    async with call(shop.tool()) as line:
        assert (await line.ask("return_items", **RETURN))["status"] == "already_done"
        await say(line, "Those were already returned.")
        await line.model.caller_says("Do it once more.")
        assert (await line.ask("return_items", **RETURN))["status"] == "invalid_argument"
    assert len(shop.paid) == 1


async def test_an_approval_is_asked_and_run_elsewhere_on_the_prepared_values(shop, admin):
    large = Approval(when=lambda ctx, args: ctx.prepared["total"] > 20)
    async with call(shop.tool(approval=large)) as line:
        assert (await confirmed(line, "return_items", **RETURN))["status"] == "pending_approval"
    shop.prices["1151"] = Decimal(1)
    async with call(shop.tool(approval=large)) as line:
        assert (await line.ask("return_items", **RETURN))["status"] == "pending_approval"
    admin.approve(stored(admin)[0].id, "operator-1", [])
    unheard = []
    tell = lambda ctx, outcome: unheard.append(ctx.prepared["items"])  # noqa: E731
    async with Agent("Help.", tools=[shop.tool(approval=large)], on_undelivered=tell):
        await asyncio.sleep(15)
    assert (shop.paid, unheard) == ([Decimal("45.50")], [["the desk lamp", "the kettle"]])


async def test_a_small_total_needs_no_approval(shop):
    large = Approval(when=lambda ctx, args: ctx.prepared["total"] > 50)
    async with call(shop.tool(approval=large)) as line:
        assert (await confirmed(line, "return_items", **RETURN))["status"] == "ok"


@pytest.mark.parametrize(
    "change", [{"prepare": None, "confirm": True}, {"confirm": "Return it for {refund}?"}, None]
)
async def test_a_write_does_not_start_once_its_prepared_values_no_longer_fit(shop, admin, change):
    async with call(shop.tool(approval=Approval())) as line:
        await confirmed(line, "return_items", **RETURN)
    store, (op,) = Store(admin._database), stored(admin)
    assert stranded.describe(Toolbox.of([shop.tool()]), store.unfinished()) == []
    if change is None:
        altered = op.prepared | {"total": "4550"}
        store.apply(op.id, lambda op, now: Change(replace(op, prepared=altered), None))
    later = shop.tool(**change or {})
    assert len(stranded.describe(Toolbox.of([later]), store.unfinished())) == 1
    admin.approve(op.id, "operator-1", [])
    async with Agent("Help.", tools=[later]):
        await asyncio.sleep(5)
    assert (shop.paid, stored(admin)[0].reason) == ([], "changed")


async def test_other_items_under_the_same_identity_are_prepared_and_asked_anew(shop):
    kettle = {"order_id": "A17", "item_ids": ["4983"]}
    async with call(shop.tool(identity=["order_id"])) as line:
        await propose(line, "return_items", **RETURN)
        await line.model.caller_says("Yes, but leave out the lamp.")
        assert (await confirmed(line, "return_items", **kettle))["status"] == "ok"
    assert shop.paid == [Decimal("15.50")]


async def test_a_no_stands_when_only_the_price_has_moved(shop):
    async with call(shop.tool()) as line:
        await propose(line, "return_items", **RETURN)
        await line.model.caller_says("No.")
        await asyncio.sleep(1)
        shop.prices["1151"] = Decimal(99)
        assert (await line.ask("return_items", **RETURN))["status"] == "declined"


async def test_an_earlier_return_is_mentioned_without_its_ids(shop):
    async with call(shop.tool(resource="order_id")) as line:
        await confirmed(line, "return_items", order_id="A17", item_ids=["1151"])
        second = await line.ask("return_items", order_id="A17", item_ids=["4983"])
    assert "earlier" in second["read_back"] and "1151" not in second["read_back"]


async def test_a_slow_prepare_brings_its_read_back_by_notice_or_times_out(shop):
    async with call(shop.tool()) as line:
        shop.seconds = 11
        assert (await line.ask("return_items", **RETURN))["status"] == "pending"
        failed = (await notice(line))["outcome"]
        assert (failed["status"], failed["retryable"]) == ("failed", True)
        await say(line, "Sorry, that failed.")
        shop.seconds = 9
        assert (await line.ask("return_items", **RETURN))["status"] == "pending"
        assert (await notice(line))["outcome"]["read_back"] == QUESTION
    assert shop.paid == []


async def test_a_call_that_is_cancelled_while_it_is_prepared_leaves_nothing(shop, admin):
    shop.seconds = 3
    async with call(shop.tool(confirm=False)) as line:
        call_id = await line.model.call("return_items", RETURN)
        await asyncio.sleep(1)
        await line.model.send({"toolCallCancellation": {"ids": [call_id]}})
        await asyncio.sleep(10)
    assert (shop.quotes, shop.paid, stored(admin)) == (1, [], [])


@pytest.mark.parametrize(
    ("prepare", "logged"),
    [
        (lambda ctx, args: {"items": "tok_hidden"}, "returned no total, which confirm uses"),
        (lambda ctx, args: ["tok_hidden"], "returned a list"),
        (lambda ctx, args: {"items": 1, "total": 1, "order_id": 1}, "also a parameter"),
        (lambda ctx, args: {}["tok_hidden"], "prepare of return_items failed"),
    ],
)
async def test_a_mistake_in_prepare_is_logged_and_the_model_gets_none_of_it(
    shop, caplog, prepare, logged
):
    async with call(shop.tool(prepare=prepare)) as line:
        outcome = await line.ask("return_items", **RETURN)
    assert outcome["status"] == "failed" and "tok_hidden" not in str(outcome)
    assert logged in caplog.text


async def test_each_attempt_and_reconcile_get_a_models_fields_afresh(clock):
    class Quote(BaseModel):
        items: list[str]

    seen = []

    def quote(ctx, args) -> Quote:
        args.order_id = "another"
        return Quote(items=["a lamp"])

    async def find(ctx, args):
        seen.append(ctx.prepared.items.pop())
        return "found"

    @tool(Risk.WRITE_LOW_RISK, prepare=quote, idempotent=True, retries=1, reconcile=find)
    async def ship(ctx: Context, order_id: str):
        seen.append(ctx.prepared["items"].pop())
        raise ConnectionResetError

    async with call(ship) as line:
        await agreed(line, "ship", order_id="17")
        assert line.said("agent")[-1] == "Shall I ship order 17, with items a lamp?"
        await line.ask("ship", order_id="17")
        await asyncio.sleep(10)
    assert seen == ["a lamp"] * 3


async def test_the_writes_own_waiting_line_is_not_said_before_consent(shop):
    shop.seconds = 6
    async with call(shop.tool(blocking=False, waiting=["Sending the money now."])) as line:
        await line.ask("return_items", **RETURN)
        assert line.said("agent") and "money" not in str(line.said("agent"))


@pytest.mark.parametrize("answer", ["Just the kettle.", "Yes the lamp"])
async def test_an_answer_that_picks_from_the_list_is_no_yes(shop, answer):
    async with call(shop.tool()) as line:
        await propose(line, "return_items", **RETURN)
        await line.model.caller_says(answer)
        assert (await line.ask("return_items", **RETURN))["status"] == "needs_confirmation"
        await say(line, QUESTION)
        await line.model.caller_says("Yes, the lamp and the kettle.")
        assert (await line.ask("return_items", **RETURN))["status"] == "ok"


async def test_one_callers_read_back_is_not_put_to_another_who_signed_in_meanwhile(shop):
    @tool(Risk.READ_FAST)
    async def sign_in(ctx: Context) -> None:
        ctx.identify(Caller("customer-8"))

    shop.seconds = 3
    async with call(shop.tool(blocking=False), sign_in) as line:
        await line.model.call("return_items", RETURN)
        await asyncio.sleep(1)
        await line.ask("sign_in")
        assert (await line.result())["response"]["status"] == "declined"
        assert line.of(events.ConfirmationRequested) == []


BILINGUAL = {"en": "Return {items} for {total:USD}?", "es": "¿Devolver {items} por {total:USD}?"}
IN_SPANISH = "¿Devolver the desk lamp y the kettle por 45 dólares con 50 centavos?"


@tool(Risk.READ_FAST)
async def speak_spanish(ctx: Context) -> None:
    ctx.set_language("es")


async def test_a_change_of_language_while_it_is_prepared_has_it_prepared_again(shop):
    shop.seconds = 2
    async with call(shop.tool(confirm=BILINGUAL, blocking=False), speak_spanish) as line:
        await line.model.call("return_items", RETURN)
        await asyncio.sleep(1)
        await line.ask("speak_spanish")
        assert (await line.result())["response"]["read_back"] == IN_SPANISH
        await say(line, IN_SPANISH)
        await line.model.caller_says("Sí, los dos.")
        assert (await line.ask("return_items", **RETURN))["status"] == "ok"
    async with call(shop.tool(confirm=BILINGUAL), language="en") as line:
        assert (await line.ask("return_items", **RETURN))["status"] == "already_done"
    assert (shop.quotes, len(shop.paid)) == (2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("changed_after", [8.5, 10], ids=["being prepared", "in line"])
async def test_a_late_read_back_is_not_put_in_the_language_that_was_left(shop, changed_after):
    shop.seconds = 9
    async with call(shop.tool(confirm=BILINGUAL, blocking=False), speak_spanish) as line:
        assert (await line.ask("return_items", **RETURN))["status"] == "pending"
        speaking = asyncio.create_task(line.model.say("Let me tell you a story.", seconds=4))
        await asyncio.sleep(changed_after - 8)
        await line.model.call("speak_spanish", {})
        await speaking
        await asyncio.sleep(20)
        assert line.of(events.ConfirmationRequested) == []
        assert "dropped" in str(line.model.received) or "declined" in str(line.model.received)


@pytest.mark.parametrize(
    ("later", "language", "question"),
    [(BILINGUAL, "es", IN_SPANISH), ("Return it to {place}?", "en", "Return it to Leeds?")],
)
async def test_a_proposal_that_a_crash_left_is_worded_anew_if_it_no_longer_suits(
    shop, monkeypatch, later, language, question
):
    async def quote(ctx, args):
        return await shop.quote(ctx, args) | {"place": "Leeds"}

    with monkeypatch.context() as crash:
        crash.setattr(transitions, "abandon", lambda *_, **__: None)
        async with call(shop.tool(confirm=BILINGUAL)) as line:
            await propose(line, "return_items", **RETURN)
    async with call(shop.tool(prepare=quote, confirm=later), language=language) as line:
        assert (await line.ask("return_items", **RETURN))["read_back"] == question
