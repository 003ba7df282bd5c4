"""What becomes of each kind of background work while the ledger is too far behind."""

import asyncio
import contextlib

import pytest

from meantime import Risk, tool
from meantime.core.writes import transitions
from meantime.engine.background import executor
from tests.harness import call
from tests.support.writes import TWENTY, notice, notices, propose, say, statuses, stored, trail

pytestmark = pytest.mark.looptime


@pytest.fixture
def fall_behind(monkeypatch):
    """Returns a function that sets the bound on chores, by default to one that is reached."""
    return lambda most=0: monkeypatch.setattr(executor, "_MOST_CHORES", most)


async def test_a_new_write_is_refused_and_can_be_asked_for_again(bank, admin, fall_behind):
    async with call(bank.tool(confirm=False)) as line:
        fall_behind()
        assert (await line.ask("refund", **TWENTY))["status"] == "busy"
        assert not stored(admin)
        fall_behind(2_000)
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


@pytest.mark.parametrize("way", ["key", "tap"])
async def test_consent_runs_the_write_and_its_delivery_is_recorded(bank, admin, fall_behind, way):
    async with call(bank.tool()) as line:
        await propose(line)
        fall_behind()
        conversation = line.conversation
        assert (
            conversation.press("1") if way == "key" else conversation.confirm(stored(admin)[0].id)
        )
        assert (await notice(line))["outcome"]["status"] == "ok"
        await say(line, "Your refund of 20 dollars went through.")
    assert len(bank.refunds) == 1 and stored(admin)[0].delivery == "played"


async def test_consent_that_cannot_be_recorded_is_reported(bank, monkeypatch):
    monkeypatch.setattr(transitions, "confirm", lambda *args, **evidence: 1 / 0)
    async with call(bank.tool()) as line:
        await propose(line)
        assert line.conversation.press("1")
        assert (await notice(line))["outcome"]["status"] == "unknown"
        assert statuses(line)[-1] == "unknown" and not bank.refunds


async def test_a_hang_up_drops_the_proposal_and_lets_go_of_it(bank, admin, fall_behind):
    async with call(bank.tool()) as line:
        await propose(line)
        fall_behind()
    assert stored(admin)[0].status == "declined"


async def test_a_hang_up_hands_over_the_outcome_without_waiting_for_a_lease(bank, fall_behind):
    handed = []
    async with call(
        bank.tool(confirm=False), on_undelivered=lambda ctx, outcome: handed.append(outcome.status)
    ) as line:
        await line.ask("refund", **TWENTY)
        fall_behind()
    assert handed == ["ok"]


async def test_an_overrun_is_recorded(bank, fall_behind):
    @tool(Risk.WRITE_HIGH_RISK, confirm=False, timeout=1)
    async def stubborn():
        fall_behind()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(5)
        await asyncio.sleep(5)

    async with call(stubborn) as line:
        assert (await line.ask("stubborn"))["status"] == "unknown"


async def test_the_search_for_earlier_outcomes_is_put_off(bank, fall_behind):
    refund = bank.tool(confirm=False)
    async with call(refund) as line:
        await line.ask("refund", **TWENTY)
    fall_behind()
    async with call(refund) as line:
        await asyncio.sleep(60)
        assert not notices(line)
        fall_behind(2_000)
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_the_audit_of_a_refusal_is_dropped_with_an_error(bank, admin, fall_behind, caplog):
    async with call(bank.tool(roles="manager")) as line:
        fall_behind()
        assert (await line.ask("refund", **TWENTY))["status"] == "denied"
    assert not trail(admin) and "dropped the audit entry denied" in caplog.text
