"""Outcomes from an earlier conversation that cannot be had at the start of the next."""

import asyncio
from functools import partial

import pytest

from meantime.core.writes import transitions
from meantime.core.writes.ledger import LedgerDown
from meantime.ledger.store import Store
from tests.harness import call, now
from tests.support.writes import TWENTY, notice, notices, say, stored

pytestmark = pytest.mark.looptime


async def hang_up_before_the_outcome(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)


async def test_an_outcome_that_a_dead_node_holds_is_told_once_the_hold_lapses(bank, admin):
    await hang_up_before_the_outcome(bank)
    hold = partial(transitions.hold, seconds=transitions.LEASE_SECONDS)
    admin._store.apply(stored(admin)[0].id, hold)
    began = now()

    async with call(bank.tool()) as line:
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert transitions.LEASE_SECONDS <= now() - began < 15
        await say(line, "Your earlier request went through.")
        await asyncio.sleep(15)
        assert len(notices(line)) == 1


async def test_a_call_that_begins_in_an_outage_is_told_when_it_is_over(bank, monkeypatch):
    await hang_up_before_the_outcome(bank)
    back_at, looks, outstanding = now() + 15, [], Store.outstanding
    clock = asyncio.get_running_loop().time

    def unless_down(*arguments):
        looks.append(clock())
        if looks[-1] < back_at:
            raise LedgerDown("The ledger is unavailable.")
        return outstanding(*arguments)

    monkeypatch.setattr(Store, "outstanding", unless_down)
    async with call(bank.tool()) as line:
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert back_at <= now() < back_at + 5
        await asyncio.sleep(15)
    assert sum(at >= back_at for at in looks) == 1
