"""A stream that breaks while the caller is still there. `tests/system/` kills the node itself."""

from decimal import Decimal

import pytest
import sqlalchemy as sa
from pydantic import SecretStr

from meantime import Caller, Context, Risk, Stage, tool
from meantime.core.writes.operation import Reason
from meantime.ledger import schema
from meantime.ledger.telephone import calls
from meantime.server.telephone.saved_calls import carried
from tests.server.support import eventually
from tests.server.telephone.support import (
    ask,
    confirm_refund,
    cut,
    given,
    notice,
    saved,
    says,
    shop_line,
    sign_in,
    transfers,
)
from tests.support.twilio import DESK, Party
from tests.support.writes import stored

slow = pytest.mark.slow


def rows(admin, table):
    with admin._database.reading() as db:
        return db.execute(sa.select(table)).all()


@slow
async def test_the_call_goes_on_with_its_caller_its_question_and_its_waiting_write(admin):
    async with shop_line(max_calls_per_caller=1) as twilio:
        call = twilio.ring()
        phone = await call.agent()
        await sign_in(phone)
        assert await confirm_refund(phone, "1002", 950) == "pending_approval"
        await says(phone, "That needs approval.")
        await phone.model.caller_says("And where is my saddle?", seconds=0)
        await saved(phone.site, call, lambda it: "saddle" in (it.unanswered or ""))
        assert "saddle" not in str([rows(admin, t) for t in schema.metadata.tables.values()])
        await cut(phone)

        phone = await call.agent()
        assert "saddle" in (await notice(phone, "resume"))["caller_said"]
        assert "pending_approval" in given(phone)
        await says(phone, "Your saddle is in Leipzig.")
        (op,) = stored(admin)
        admin.approve(op.id, "operator-1", [])
        assert (await notice(phone, "outcome"))["outcome"]["status"] == "ok"
        await says(phone, "Your refund of 950 dollars is done.")
        await eventually(lambda: admin.get(op.id).delivery == "played")
        await call.hang_up()
        await call.ended()
        assert rows(admin, schema.telephone_calls) == []
    assert twilio.shop.refunds == [("1002", 950)]


@slow
async def test_a_read_back_that_was_open_must_be_heard_again(admin):
    async with shop_line() as twilio:
        call = twilio.ring()
        phone = await call.agent()
        await sign_in(phone)
        await says(phone, (await ask(phone, "refund", order_id="1001", amount=20))["read_back"])
        await saved(phone.site, call, lambda it: it.caller_id)
        await cut(phone)

        phone = await call.agent()
        await notice(phone, "resume")
        await phone.press("1")
        await phone.model.caller_says("Yes.", seconds=0)
        again = await ask(phone, "refund", order_id="1001", amount=20)
        assert (again["status"], twilio.shop.refunds) == ("needs_confirmation", [])
        assert stored(admin)[0].reason is Reason.HUNG_UP


@slow
async def test_a_strangers_write_is_not_repeated_and_is_erased_with_whoever_they_prove_to_be(admin):
    async with shop_line(transcript_days=1) as twilio:
        call = twilio.ring()
        phone = await call.agent()
        await phone.model.caller_says("Come on Friday.", seconds=0)
        assert (await ask(phone, "book_visit", day="Friday"))["status"] == "ok"
        await says(phone, "Your visit on Friday is booked.")
        assert (await ask(phone, "sign_in", pin="0000"))["status"] == "no_results"
        await saved(phone.site, call, lambda it: it.state)
        await cut(phone)

        phone = await call.agent()
        await notice(phone, "resume")
        assert (await ask(phone, "book_visit", day="Friday"))["status"] == "already_done"
        await says(phone, "That is booked already.")
        await ask(phone, "book_visit", day="Monday")
        await says(phone, "Your visit on Monday is booked.")
        assert len({op.subject for op in stored(admin)}) == 1
        await sign_in(phone)
        await ask(phone, "look")
        assert twilio.shop.seen[-1].state == {"tries": 2}

        async def erase(call):
            for site in twilio.sites:
                await site.app._service.records.flush()
            assert rows(admin, schema.telephone_calls)
            admin.erase(Caller("customer-7"), "operator-1")

        twilio.parties[DESK] = Party(while_ringing=erase, keys=["1", "1"])
        await transfers(phone, "About Friday.", brief=True)
        await call.ended()
    assert twilio.shop.visits == ["Friday", "Monday"]
    assert "Friday" not in twilio.parties[DESK].words
    assert "Friday" not in str([rows(admin, table) for table in schema.metadata.tables.values()])
    assert rows(admin, schema.conversations) == []


@slow
async def test_the_stage_and_the_language_last_through_a_break_and_a_failed_transfer():
    @tool(Risk.READ_FAST, anonymous=True)
    async def to_orders(ctx: Context) -> str:
        """Go on in Spanish."""
        ctx.enter_stage("orders")
        ctx.set_language("es")
        return "Done."

    @tool(Risk.READ_FAST, anonymous=True)
    async def where(ctx: Context) -> str:
        """Only for orders."""
        return f"{ctx.stage} in {ctx.language}"

    stages = [
        Stage("welcome", "Greet.", tools=[to_orders]),
        Stage("orders", "Sell.", tools=[where]),
    ]
    async with shop_line(agent={"stages": stages}) as twilio:
        twilio.parties[DESK] = Party("busy")
        call = twilio.ring()
        phone = await call.agent()
        await ask(phone, "to_orders")
        await saved(phone.site, call, lambda it: it.stage == "orders")
        for leave, kind in ((cut, "resume"), (transfers, "transfer_failed")):
            await leave(phone)
            phone = await call.agent()
            await notice(phone, kind)
            assert "Sell." in given(phone)
            assert (await ask(phone, "where"))["result"] == "orders in es"
            await says(phone, "Sigo aquí.")


@slow
async def test_a_call_that_outlasts_a_drain_moves_to_another_node():
    async with shop_line(drain_seconds=0, line={"fallback": "desk"}) as twilio:
        call = twilio.ring()
        first = await call.agent()
        await sign_in(first)
        await first.site.app.drain()
        second = await call.agent()
        await notice(second, "resume")
        await ask(second, "look")
        assert (second.site is first.site, twilio.shop.seen[-1].caller.id) == (False, "customer-7")

        desk = twilio.parties[DESK] = Party()
        await second.site.app.drain()
        await call.ended()
    assert desk.bridged == 1


@slow
@pytest.mark.parametrize("nodes", [1, 2])
async def test_a_node_that_has_not_noticed_the_break_gives_the_call_up(nodes, monkeypatch):
    monkeypatch.setattr("meantime.server.telephone.resumption._HEARTBEAT_SECONDS", 0.2)
    async with shop_line(nodes=nodes) as twilio:
        call = twilio.ring()
        old = await call.agent()
        await sign_in(old)
        await saved(old.site, call, lambda it: it.caller_id)
        # Twilio goes on, while the old socket stays open at our end.
        call.task.cancel()
        twilio._start(call, call.run(old.then_url))
        new = await call.agent()
        assert (new.site is old.site) == (nodes == 1)
        await old.closed()
        await sign_in(new, "1357")
        await saved(new.site, call, lambda it: it.caller_id == "customer-8")


@slow
async def test_without_resume_no_words_are_kept_and_a_broken_call_goes_to_the_fallback():
    async with shop_line(resume=False, line={"fallback": "desk"}) as twilio:
        twilio.parties[DESK] = Party("busy")
        call = twilio.ring()
        phone = await call.agent()
        await phone.model.caller_says("It is about my saddle.", seconds=0)
        await sign_in(phone)
        await saved(phone.site, call, lambda it: it.caller_id)
        await cut(phone)
        phone = await call.agent()
        await notice(phone, "transfer_failed")
        await ask(phone, "look")
        assert "saddle" not in given(phone)
        assert twilio.shop.seen[-1].caller.id == "customer-7"


def test_an_earlier_leg_can_neither_overwrite_nor_delete_a_later_one(admin):
    database = admin._database
    assert calls.save(database, "CA1", calls.Row(1, "new"), "subject", 60)
    assert not calls.save(database, "CA1", calls.Row(0, "old"), "subject", 60)
    calls.forget(database, "CA1", 0)
    assert calls.read(database, "CA1") == (1, "new")
    assert calls.save(database, "CA1", calls.Row(1, "expired"), "subject", -1)
    assert calls.read(database, "CA1") is None


def test_state_is_carried_only_where_it_comes_back_unchanged():
    plain = {"tries": 2, "basket": [{"id": "é", "price": 1.5, "gift": None}]}
    loop = []
    loop.append(loop)
    others = {"pin": SecretStr("1"), "sum": Decimal(1), "pair": (1, 2), "by_id": {1: 2}, 7: 1}
    assert carried({"big": "x" * 70_000, "loop": loop, **others, **plain}) == plain
