"""Writes that another system carries on, over spans of time too long for a real one."""

import asyncio

import pytest

from meantime import Context, Engine, Limits, Risk, events, tool
from meantime.core.writes import transitions
from meantime.core.writes.durable import Durable, NeverStarted, StillRunning
from meantime.engine.background import durable_waits, recovery
from tests.harness import call, now
from tests.support.writes import notice, notices, say, statuses, stored, trail

pytestmark = pytest.mark.looptime
# Each virtual second is a few queries, which are slow on a server.
sqlite_only = pytest.mark.parametrize("ledger", ["sqlite"], indirect=True)


class System(Durable):
    def __init__(self):
        self.started = {}
        self.finished = asyncio.Event()
        self.waiting = 0

    async def exists(self, ctx):
        return ctx.idempotency_key in self.started

    async def outcome(self, ctx):
        if not await self.exists(ctx):
            raise NeverStarted
        self.waiting += 1
        try:
            await self.finished.wait()
        finally:
            self.waiting -= 1
        return {"order": self.started[ctx.idempotency_key]}

    def tool(self, timeout=3, confirm=False):
        @tool(Risk.WRITE_LOW_RISK, timeout=timeout, confirm=confirm, reconcile=self.reconcile)
        async def refund(ctx: Context, order_id: str):
            self.started[ctx.idempotency_key] = order_id
            try:
                return await self.outcome(ctx)
            except asyncio.CancelledError:
                raise StillRunning from None

        return refund


@pytest.fixture
def system(ledger, clock):
    return System()


@pytest.mark.parametrize("timeout", [3, 10])
@sqlite_only
async def test_the_model_hears_pending_once_and_the_line_goes_quiet(system, timeout):
    async with call(system.tool(timeout)) as line:
        began = now()
        assert (await line.ask("refund", order_id="A"))["status"] == "pending"
        assert now() - began == pytest.approx(min(timeout, 8), abs=0.3)
        await line.model.say("I am still working on it.", seconds=1)
        await line.until(events.Idle)
        await asyncio.sleep(30)
        assert notices(line) == [] and line.conversation.stats.dead_air.total < timeout + 1
        system.finished.set()
        assert (await notice(line))["outcome"]["result"] == {"order": "A"}


@sqlite_only
async def test_after_a_tap_pending_comes_as_a_notice_and_the_tone_stops(system):
    async with call(system.tool(confirm="Refund {order_id}?")) as line:
        await say(line, (await line.ask("refund", order_id="A"))["read_back"])
        assert line.conversation.confirm()
        assert (await notice(line))["outcome"]["status"] == "pending"
        await say(line, "I am still working on it.")
        heard, sent = len(line.of(events.Audio)), len(line.sent("clientContent"))
        await asyncio.sleep(30)
        assert (len(line.of(events.Audio)), len(line.sent("clientContent"))) == (heard, sent)


@sqlite_only
async def test_it_holds_no_slot_and_never_looks_unknown_to_an_operator(system, admin):
    async with call(system.tool(), limits=Limits(max_parallel_tools=1)) as line:
        for order_id in "AB":
            assert (await line.ask("refund", order_id=order_id))["status"] == "pending"
        assert sorted(system.started.values()) == ["A", "B"]
        for _ in range(100):
            await asyncio.sleep(0.3)
            assert [op.status for op in stored(admin)] == ["pending", "pending"]
    assert statuses(line) == ["pending", "pending"]


async def test_it_is_taken_up_days_later_and_shutdown_does_not_wait(system, admin, clock):
    handed = []
    async with call(system.tool()) as line:
        await line.ask("refund", order_id="A")
        began = now()
    assert now() - began < 1
    clock.skip(3 * 86_400)
    async with Engine([system.tool()], on_undelivered=lambda ctx, outcome: handed.append(outcome)):
        await asyncio.sleep(30)
        assert (system.waiting, handed) == (1, [])
        system.finished.set()
        await asyncio.sleep(2)
    assert [outcome.status for outcome in handed] == ["ok"] and "unknown" not in trail(admin)


@pytest.mark.parametrize(("hours", "state", "runs"), [(0, "succeeded", 2), (48, "unknown", 1)])
async def test_missing_work_is_started_again_unless_it_may_have_been_forgotten(
    system, admin, clock, hours, state, runs
):
    async with call(system.tool()) as line:
        await line.ask("refund", order_id="A")
    system.started.clear()
    system.finished.set()
    clock.skip(hours * 3600)
    async with Engine([system.tool()]):
        await asyncio.sleep(transitions.LANDING_TIMEOUTS * 3 + transitions.LEASE_SECONDS)
    assert [(op.state, op.attempt, op.due_at) for op in stored(admin)] == [(state, runs, None)]


@sqlite_only
async def test_forgotten_work_is_not_called_failed_when_recovery_looks_last(
    system, admin, clock, monkeypatch
):
    attend = recovery.Recovery._attend

    async def after_the_follower(self, op):
        await asyncio.sleep(1)
        await attend(self, op)

    async with call(system.tool()) as line:
        await line.ask("refund", order_id="A")
    system.started.clear()
    clock.skip(48 * 3600)
    monkeypatch.setattr(recovery.Recovery, "_attend", after_the_follower)
    async with Engine([system.tool()]):
        await asyncio.sleep(5)
    assert [(op.state, op.due_at) for op in stored(admin)] == [("unknown", None)]


@sqlite_only
async def test_past_the_bound_writes_are_looked_at_in_turns(system, admin, monkeypatch):
    monkeypatch.setattr(durable_waits, "MOST_FOLLOWED", 1)
    async with call(system.tool()) as line:
        for order_id in "ABC":
            await line.ask("refund", order_id=order_id)
        await asyncio.sleep(durable_waits.GLANCE_SECONDS + 1)
        assert system.waiting == 1
        system.finished.set()
        await asyncio.sleep(durable_waits.BETWEEN_GLANCES_SECONDS + 1)
    assert [op.status for op in stored(admin)] == ["ok"] * 3 and "unknown" not in trail(admin)


@pytest.mark.slow
@sqlite_only
async def test_work_that_returns_a_failure_payload_is_left_to_an_operator(ledger, clock, admin):
    class Full(System):
        async def outcome(self, ctx):
            await super().outcome(ctx)
            return {"status": "no_availability", "retryable": False}

    system = Full()
    async with call(system.tool()) as line:
        assert (await line.ask("refund", order_id="A"))["status"] == "pending"
        system.finished.set()
        await asyncio.sleep(10)
    [op] = stored(admin)
    assert (op.status, op.due_at) == ("unknown", None)
