"""A browser caller who is cut off goes on, here through a second app on the same ledger."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from meantime import Approval, Caller, Context, Risk, tool
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.runtime.test_languages import speak
from tests.server.support import eventually, served, start, talk, token

# Two servers each, in real time.
pytestmark = pytest.mark.slow

GREETING = "Welcome to the shop."


@asynccontextmanager
async def nodes(**options):
    bank = SimpleNamespace(paid=[], is_open=asyncio.Event())

    @tool(
        Risk.FINANCIAL,
        confirm="Refund {amount} dollars?",
        approval=Approval(1, when=lambda ctx, args: args.amount > 100),
        blocking=False,
    )
    async def refund(ctx: Context, amount: int) -> None:
        """Refund the caller."""
        await bank.is_open.wait()
        bank.paid.append((amount, ctx.conversation_id, ctx.state.get("here")))

    @tool(Risk.READ_SLOW)
    async def parcel() -> str:
        """Find the caller's parcel."""
        await asyncio.Event().wait()

    options |= {"agent": {"greeting": GREETING}}
    tools = refund, parcel, speak
    async with served(*tools, **options) as one, served(*tools, **options) as other:
        yield one, other, bank
        bank.is_open.set()


async def say(browser, words):
    await browser.model.say(words, seconds=0.05)
    await browser.until("transcript", text=words, final=True)


async def greeted(site, *args, **options):
    browser = await talk(site, *args, **options)
    assert GREETING in await browser.model.next_text()
    await say(browser, GREETING)
    return browser


async def chat(site, *, answered=True):
    browser = await greeted(site)
    await browser.send("text", text="My bicycle is green.")
    await browser.model.next_text()
    if answered:
        await say(browser, "A fine colour.")
    await site.app._service.records.flush()
    return browser


async def propose(browser, amount):
    await browser.model.call("refund", {"amount": amount})
    await browser.model.next_result()
    return (await browser.until("confirmation_requested"))["operation_id"]


def after(browser, *pending):
    return {"fields": {"resume": browser.of("ready")[0]["conversation_id"], "pending": pending}}


def told(browser):
    return json.dumps(browser.model.received, default=str)


async def notice(browser):
    return json.loads((await browser.model.next_text()).partition("] ")[2])


async def test_the_history_follows_the_caller_from_node_to_node_with_no_second_greeting():
    async with nodes() as (one, other, _):
        browser = await chat(one)
        for site in (other, one):
            browser = await talk(site, **after(browser))
            assert browser.of("ready", resumed=True)
            await browser.send("text", text="What colour is it?")
            assert await browser.model.next_text() == "What colour is it?"
            assert told(browser).count("My bicycle is green.") == 1
            assert "Greet them" not in told(browser)


async def test_the_language_follows_the_caller_from_node_to_node():
    async with nodes() as (one, other, _):
        browser = await chat(one)
        await browser.model.call("speak", {"language": "es"})
        await browser.model.next_result()
        for before, site in ((one, other), (other, one)):
            await before.app._service.records.flush()
            browser = await talk(site, **after(browser))
            await browser.model.call("refund", {"amount": 5})
            assert (await browser.model.next_result())["response"]["language"] == "es"
            assert "was in the language" not in told(browser)


async def test_an_unanswered_question_is_answered():
    async with nodes() as (one, other, _):
        browser = await talk(other, **after(await chat(one, answered=False)))
        assert (await notice(browser))["caller_said"] == "My bicycle is green."


async def test_a_waiting_line_is_no_answer_however_often_the_line_drops():
    async with nodes() as (one, other, _):
        browser = await greeted(one)
        await browser.send("text", text="Where is my parcel?")
        await browser.model.next_text()
        await browser.model.call("parcel", {})
        await say(browser, "Bear with me.")
        for old, new in ((one, other), (other, other), (other, one)):
            await old.app._service.records.flush()
            browser = await talk(new, **after(browser))
            assert (await notice(browser))["caller_said"] == "Where is my parcel?"
            assert "unanswered" not in told(browser)


@pytest.mark.parametrize("played_all", [True, False])
async def test_an_answer_counts_once_the_client_has_played_it(played_all):
    async with nodes() as (one, other, _):
        first = await chat(one)
        await eventually(lambda: len(first.of("idle")) == 2)
        await first.send("played", mark=first.of("audio")[-1 if played_all else 0]["mark"])
        question = one.app._service.records.question(first.of("ready")[0]["conversation_id"])
        await eventually(lambda: question.played_mark)
        await one.app._service.records.flush()
        second = await talk(other, **after(first))
        await second.send("text", text="Hello.")
        assert ("bicycle" in await second.model.next_text()) != played_all


async def test_a_question_asked_while_a_write_runs_is_answered_and_so_is_the_write():
    async with nodes() as (one, other, bank):
        first = await chat(one)
        await first.send("confirm", operation_id=await propose(first, 20), accept=True)
        await first.until("write_changed", status="pending")
        await first.send("text", text="When do you close?")
        await first.until("transcript", text="When do you close?")
        await one.app._service.records.flush()
        second = await talk(other, **after(first))
        assert (await notice(second))["caller_said"].endswith("When do you close?")
        await say(second, "At six.")
        bank.is_open.set()
        assert (await notice(second))["outcome"]["status"] == "ok"
        await second.model.call("refund", {"amount": 20})
        await second.until("tool_finished", status="already_done")
        assert len(bank.paid) == 1


@pytest.mark.parametrize("claims", [{"sub": "customer-8"}, {"tenant": "another shop"}])
async def test_nobody_else_can_take_the_conversation_over(claims):
    async with nodes() as (one, other, bank):
        bank.is_open.set()
        owner = await chat(one)
        write = await propose(owner, 20)
        for site in (one, other):
            stranger = await greeted(site, token(**claims), **after(owner, write))
            assert stranger.of("ready", resumed=False) and not stranger.of("write_changed")
            assert "green" not in told(stranger)
        await owner.send("confirm", operation_id=write, accept=True)
        await owner.until("write_changed", status="ok")


@pytest.mark.parametrize(
    "options", [{"resume": False}, {"authenticate": lambda connection, token: Caller(None)}]
)
async def test_some_calls_cannot_be_resumed(options):
    async with nodes(**options) as (one, _, _):
        first = await chat(one)
        assert first.of("ready", resumable=False)
        assert "green" not in told(await greeted(one, **after(first)))


async def test_a_call_that_was_hung_up_is_over():
    async with nodes() as (one, other, _):
        first = await chat(one)
        await first.send("hang_up")
        await first.closed()
        await one.app._service.records.flush()
        assert (await greeted(other, **after(first))).of("ready", resumed=False)


async def test_an_outcome_is_told_though_the_old_conversation_still_holds_it():
    async with nodes() as (one, other, bank):
        first = await chat(one)
        write = await propose(first, 20)
        await first.send("confirm", operation_id=write, accept=True)
        await first.until("write_changed", status="pending")
        second = await talk(other, **after(first))
        await second.until("write_changed", operation_id=write, status="pending")
        bank.is_open.set()
        assert (await notice(second))["outcome"]["status"] == "ok"
        assert len(bank.paid) == 1


@pytest.mark.slow
async def test_an_outcome_that_was_played_to_a_dead_line_is_told_again():
    async with nodes() as (one, other, bank):
        bank.is_open.set()
        first = await chat(one)
        write = await propose(first, 20)
        await first.send("confirm", operation_id=write, accept=True)
        await first.model.next_text()
        await say(first, "All done.")
        admin = Admin(Database(None))
        await eventually(lambda: admin.get(write).delivery == "played")
        admin._database.close()
        second = await talk(other, **after(first, write))
        assert (await notice(second))["outcome"]["status"] == "ok"


async def test_an_open_proposal_lapses_and_a_late_tap_on_the_old_line_does_nothing():
    async with nodes() as (one, other, bank):
        bank.is_open.set()
        first = await chat(one)
        write = await propose(first, 20)
        second = await talk(other, **after(first, write))
        await second.until("write_changed", operation_id=write, status="declined")
        await first.send("confirm", operation_id=write, accept=True)
        await first.until("write_changed", status="declined")
        assert not bank.paid


async def test_an_approved_write_runs_where_its_caller_is():
    async with nodes() as (one, other, bank):
        bank.is_open.set()
        admin = Admin(Database(None))
        for amount, site in enumerate((one, other), 200):
            browser = await greeted(site)
            next(iter(site.agent._live)).coordinator._tools.scope.state["here"] = True
            write = await propose(browser, amount)
            await browser.send("confirm", operation_id=write, accept=True)
            await browser.until("write_changed", status="pending_approval")
            admin.approve(write, "supervisor", [])
            await browser.until("write_changed", status="ok")
        admin._database.close()
        assert [here for *_, here in bank.paid] == [True, True]


async def test_the_old_line_on_the_same_node_gives_up_its_place():
    async with nodes(max_calls_per_caller=2) as (one, _, _):
        first = await chat(one)
        second = await talk(one, **after(first))
        assert second.of("ready", resumed=True)
        await first.until("ended", reason="closed")


async def test_a_call_that_outlasts_a_drain_goes_on_elsewhere_with_its_last_words():
    async with nodes(drain_seconds=0) as (one, other, _):
        first = await chat(one)
        await first.send("text", text="It has a bell.")
        await first.model.next_text()
        await one.app.drain()
        await first.until("ended", reason="shutdown")
        assert (await notice(await talk(other, **after(first))))["caller_said"] == "It has a bell."


async def test_while_the_ledger_is_down_the_caller_is_asked_to_try_again():
    async with served(agent={"ledger": "sqlite:///no/such/folder.db"}) as site:
        refused = await start(site, fields={"resume": "a" * 32})
        assert await refused.refusal() == ("unavailable", 1013)


async def test_a_malformed_request_to_resume_is_refused():
    async with served() as site:
        for fields in ({"resume": "a\0"}, {"resume": "a" * 65}, {"pending": ["a"] * 65}):
            assert await (await start(site, fields=fields)).refusal() == ("bad_message", 1007)
