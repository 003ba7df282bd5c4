"""Writes whose fate is unknown, outcomes with nobody to hear them, and a ledger that is down."""

import asyncio
import contextlib
import threading

import pytest

from meantime import Agent, Caller, Limits, Risk, ToolError, events, tool
from meantime.core.writes.ledger import LedgerDown, Refused
from meantime.ledger.async_store import AsyncStore
from meantime.ledger.database import Database
from tests.harness import CUSTOMER, call, join, now
from tests.support.writes import TWENTY, notice, notices, propose, say, statuses, stored, trail

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize("fault", ["hang", "lose the reply"])
async def test_without_a_declaration_an_unknown_write_is_never_run_again(bank, admin, clock, fault):
    bank.faults = [fault]
    async with call(bank.tool(confirm=False, timeout=2)) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "unknown"
        assert line.conversation.facts[0].certainty == "unknown"
        await say(line, "I am not sure that worked.")
        clock.skip(30 * 86_400)
        await line.model.caller_says("Try again.")
        assert (await line.ask("refund", **TWENTY))["status"] == "unknown"
        await say(line, "We are checking.")
        assert len(bank.keys) == 1 and "4111" not in repr(line.model.received)

        admin.resolve(stored(admin)[0].id, "operator-1", happened=True, note="Seen at the bank.")
        assert (await notice(line))["outcome"]["status"] == "ok"
        with pytest.raises(Refused, match="Only an unknown one"):
            admin.resolve(stored(admin)[0].id, "operator-1", happened=False, note=None)


async def test_an_idempotent_write_is_retried_under_the_same_key(bank):
    bank.faults = ["lose the reply", "hang"]
    async with call(bank.tool(confirm=False, idempotent=True, timeout=2)) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "unknown"
        await say(line, "The refund is being checked.")
        assert (await notice(line))["outcome"]["result"] == {"receipt": 1}
        assert (len(bank.refunds), len(bank.keys), len(set(bank.keys))) == (1, 3, 1)
        assert statuses(line) == ["pending", "unknown", "ok"]


async def test_retries_within_the_call_are_each_on_record(bank, admin):
    bank.faults = [ConnectionError()]
    async with call(bank.tool(confirm=False, idempotent=True, retries=1)) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
    assert trail(admin)[:4] == ["requested", "started", "started", "succeeded"]


async def test_a_remote_that_ignores_the_key_gets_no_retry_within_the_call(bank):
    bank.faults = ["lose the reply"]
    async with call(bank.tool(confirm=False, reconcile=bank.find, retries=1)) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(90)
    assert len(bank.refunds) == 1


async def test_retries_end_with_an_operator(bank, admin):
    bank.faults = [ConnectionError()] * 50
    async with call(bank.tool(confirm=False, idempotent=True)) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(90)
    assert len(bank.keys) == 6
    assert (stored(admin)[0].state, trail(admin)[-1]) == ("unknown", "left_to_operator")


@pytest.mark.parametrize("second", ["refuses", "is denied"])
async def test_a_retry_that_is_refused_does_not_make_the_first_attempt_a_failure(
    bank, admin, second
):
    async def allow(ctx, args):
        return not (bank.refunds and second == "is denied")

    bank.faults = ["lose the reply"] + [ToolError("The bank is closed.")] * 50
    async with call(bank.tool(confirm=False, idempotent=True, allow=allow)) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(90)
        assert statuses(line) == ["pending", "unknown"]
    assert (len(bank.refunds), stored(admin)[0].state) == (1, "unknown")


async def test_reconcile_settles_a_write_that_happened(bank):
    bank.faults = ["lose the reply"]
    async with call(bank.tool(confirm=False, reconcile=bank.find)) as line:
        await line.ask("refund", **TWENTY)
        await say(line, "Checking.")
        assert (await notice(line))["outcome"]["result"] == {"receipt": 1}
        assert len(bank.keys) == 1 and "4111" not in repr(line.model.received)


async def test_an_absent_write_is_retried_only_once_the_old_request_cannot_land(bank):
    bank.faults = [ConnectionError()]
    async with call(bank.tool(confirm=False, reconcile=bank.find, timeout=5)) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(14)
        assert len(bank.keys) == 1
        await asyncio.sleep(5)
        assert (len(bank.refunds), len(set(bank.keys)), statuses(line)[-1]) == (1, 1, "ok")


@pytest.mark.parametrize("answer", [None, RuntimeError()])
async def test_a_reconcile_that_cannot_tell_leaves_the_write_unknown(bank, admin, answer):
    async def unsure(ctx, args):
        if answer:
            raise answer

    bank.faults = [ConnectionError()]
    async with call(bank.tool(confirm=False, reconcile=unsure, timeout=1)) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(30)
    assert (len(bank.keys), stored(admin)[0].state) == (1, "unknown")


async def test_a_thread_that_overruns_is_unknown_is_not_retried_and_settles_when_it_returns(
    bank, admin
):
    released, runs = threading.Event(), []

    @tool(Risk.WRITE_LOW_RISK, confirm=False, idempotent=True, timeout=0.3)
    def legacy():
        runs.append(1)
        released.wait(30)
        return "done"

    async with call(legacy) as line:
        assert (await line.ask("legacy"))["status"] == "unknown"
        await asyncio.sleep(0.6)
        assert stored(admin)[0].state == "running"
        released.set()
        assert (await line.until(events.WriteChanged)).outcome.result == "done"
        assert runs == [1]


async def test_a_lease_is_renewed_so_that_another_node_leaves_a_slow_write_alone(bank):
    bank.seconds = 25
    refund = bank.tool(confirm=False, idempotent=True, timeout=30)
    async with Agent("Another node.", tools=[refund]), call(refund) as line:
        await line.ask("refund", **TWENTY)
        await asyncio.sleep(20)
        assert (len(bank.keys), statuses(line)) == (1, ["pending", "ok"])


async def test_after_hang_up_the_write_finishes_and_goes_to_the_callback_until_it_works(
    bank, admin
):
    handed = []

    async def on_undelivered(ctx, outcome):
        handed.append((ctx.caller, ctx.deps, ctx.idempotency_key, outcome.tool, outcome.result))
        if len(handed) == 1:
            raise ConnectionError

    options = {"on_undelivered": on_undelivered, "lifespan": lambda: contextlib.nullcontext("sms")}
    async with call(bank.tool(Risk.FINANCIAL), caller=Caller("other"), **options) as first:
        async with join(first.agent, first.emulator) as line:
            await propose(line)
            line.conversation.press("1")
        await asyncio.sleep(40)
    assert handed == [(CUSTOMER, "sms", bank.keys[0], "refund", {"receipt": 1})] * 2
    assert stored(admin)[0].delivery == "handed_over"


@pytest.mark.parametrize("heard", [True, False])
async def test_only_an_outcome_that_was_not_heard_out_goes_to_the_callback(bank, heard):
    handed = []
    options = {"on_undelivered": lambda ctx, outcome: handed.append(outcome.status)}
    async with call(bank.tool(confirm=False), **options) as line:
        await line.ask("refund", **TWENTY)
        await line.model.say("That has all gone through now.", seconds=4)
        await asyncio.sleep(5 if heard else 3)
        await line.model.caller_says("Bye.")
        await asyncio.sleep(15)
        assert handed == []
    assert handed == ([] if heard else ["ok"])


async def test_an_owed_outcome_is_listed_and_is_told_in_that_callers_next_conversation(bank, admin):
    def owed():
        return admin.writes(state=None, undelivered=True, tenant=None, limit=9)

    async with call(bank.tool(confirm=False)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)
    assert len(owed()) == 1
    async with call(bank.tool(), caller=Caller("stranger")) as line:
        await asyncio.sleep(5)
        assert notices(line) == []
    async with call(bank.tool()) as line:
        assert "earlier conversation" in (await notice(line))["outcome"]["message"]
        await say(line, "Your earlier request went through.")
    assert owed() == []


@pytest.mark.parametrize(("seconds", "state"), [(3, "succeeded"), (9, "unknown")])
async def test_shutdown_drains_within_its_deadline(bank, admin, seconds, state):
    bank.seconds = seconds
    async with call(bank.tool(confirm=False), limits=Limits(max_drain_seconds=5)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)
        began = now()
    assert now() - began < 7
    assert stored(admin)[0].state == state


@pytest.fixture
def outage(monkeypatch):
    """While `outage` holds anything, every transaction fails as on a lost connection."""
    down, connect = [], Database._connection

    def unless_down(self):
        if down:
            raise LedgerDown("The ledger is unavailable.")
        return connect(self)

    monkeypatch.setattr(Database, "_connection", unless_down)
    return down


async def test_if_only_the_last_commit_fails_the_result_is_told_and_recorded_later(
    bank, admin, outage
):
    async with call(bank.tool(confirm=False)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)
        outage.append(True)
        assert (await line.result())["response"]["status"] == "ok"
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        await asyncio.sleep(20)
        outage.clear()
        await asyncio.sleep(5)
        assert (stored(admin)[0].state, len(bank.keys)) == ("succeeded", 1)


async def test_a_lease_does_not_lapse_while_nobody_could_renew_it(bank, admin, outage):
    bank.seconds = 15
    refund = bank.tool(confirm=False, idempotent=True, timeout=30)
    async with call(refund) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)
        outage.append(True)
        await asyncio.sleep(10.5)
        outage.clear()
        # Its first sweep comes before the next renewal.
        async with Agent("Another node.", tools=[refund]):
            await asyncio.sleep(5)
    assert (len(bank.keys), stored(admin)[0].state) == (1, "succeeded")


@pytest.mark.parametrize(
    ("timeout", "pause"), [(1, 2), pytest.param(30, 11, marks=pytest.mark.slow)]
)
async def test_a_write_is_not_started_past_its_timeout_or_its_lease(
    bank, monkeypatch, timeout, pause
):
    claim = AsyncStore.claim

    async def paused(*arguments):
        claimed = await claim(*arguments)
        await asyncio.sleep(pause)
        return claimed

    monkeypatch.setattr(AsyncStore, "claim", paused)
    async with call(bank.tool(confirm=False, timeout=timeout)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(pause + 1)
        assert (statuses(line)[-1], bank.keys) == ("failed", [])


async def test_consent_that_cannot_be_recorded_runs_nothing_and_says_so(bank, outage):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await propose(line)
        outage.append(True)
        line.conversation.press("1")
        assert "not started" in (await notice(line))["outcome"]["message"]
        outage.clear()
        await say(line, "Sorry.")
        await asyncio.sleep(10)
        assert bank.refunds == []
        await propose(line)
        assert line.conversation.press("1")
        assert (await notice(line))["outcome"]["status"] == "ok"
