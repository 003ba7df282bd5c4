import asyncio
from dataclasses import replace

import pytest

from meantime import Agent, Approval, Risk, tool
from meantime.core.writes.ledger import Change, Refused
from tests.harness import call, now
from tests.support.writes import TWENTY, confirmed, notice, propose, say, statuses, stored

pytestmark = pytest.mark.looptime


async def waiting(line, admin):
    assert (await confirmed(line))["status"] == "pending_approval"
    await say(line, "That needs approval.")
    return admin.awaiting_approval(tenant=None, limit=9)[0].id


async def test_two_distinct_approvers_release_a_write_while_the_call_goes_on(bank, admin):
    @tool(Risk.READ_FAST)
    async def hours():
        return "nine to five"

    async with call(bank.tool(Risk.PRODUCTION), hours) as line:
        key = await waiting(line, admin)
        assert (await line.ask("hours"))["status"] == "ok"
        assert (await line.ask("refund", **TWENTY))["status"] == "pending_approval"
        await say(line, "Still waiting.")
        admin.approve(key[:8], "operator-1", [])
        for name, why in [(" Operator-1", "already approved"), ("CUSTOMER-7", "Whoever asked")]:
            with pytest.raises(Refused, match=why):
                admin.approve(key, name, [])
        await asyncio.sleep(3)
        assert bank.refunds == []
        admin.approve(key, "operator-2", [])
        approved = now()
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert now() - approved < bank.seconds + 1


async def test_an_approver_needs_the_role_and_the_callers_confirmation_first(bank, admin):
    async with call(bank.tool(approval=Approval(role="supervisor"))) as line:
        await propose(line)
        assert admin.awaiting_approval(tenant=None, limit=9) == []
        with pytest.raises(Refused, match="not confirmed"):
            admin.approve(stored(admin)[0].id, "operator-1", ["supervisor"])
        line.conversation.confirm()
        assert (await notice(line))["outcome"]["status"] == "pending_approval"
        with pytest.raises(Refused, match="the role supervisor"):
            admin.approve(stored(admin)[0].id, "operator-1", ["clerk"])


@pytest.mark.parametrize(
    ("amount", "status"), [(20, "ok"), (500, "pending_approval"), (0, "pending_approval")]
)
async def test_when_decides_and_a_rule_that_raises_means_needed(bank, amount, status):
    approval = Approval(when=lambda ctx, args: 100 / args.amount < 1)
    async with call(bank.tool(confirm=False, approval=approval)) as line:
        assert (await line.ask("refund", order_id="A17", amount=amount))["status"] == status


async def test_a_rejection_is_told_without_the_operators_note(bank, admin):
    async with call(bank.tool(approval=Approval())) as line:
        key = await waiting(line, admin)
        admin.reject(key, "operator-1", [], "Looks like fraud.")
        assert (await notice(line))["outcome"]["status"] == "declined"
        assert "fraud" not in repr(line.model.received)
        with pytest.raises(Refused, match="rejected"):
            admin.approve(key, "operator-2", [])


async def test_an_approval_expires(bank, admin):
    async with call(bank.tool(approval=Approval(expires=20))) as line:
        key = await waiting(line, admin)
        assert "in time" in (await notice(line))["outcome"]["message"]
        with pytest.raises(Refused, match="expired"):
            admin.approve(key, "operator-1", [])


async def approved_after_a_restart(bank, admin, restarted_tool, meddle=None):
    async with call(bank.tool(approval=Approval())) as line:
        key = await waiting(line, admin)
    admin.approve(key, "operator-1", [])
    if meddle:
        admin._store.apply(key, lambda op, now: Change(meddle(op), None))
    handed = []
    async with Agent("Help.", tools=[restarted_tool], on_undelivered=lambda c, o: handed.append(o)):
        await asyncio.sleep(5)
    return [outcome.status for outcome in handed]


async def test_an_approval_outlives_the_call_and_the_process(bank, admin):
    assert await approved_after_a_restart(bank, admin, bank.tool()) == ["ok"]
    assert bank.refunds == [("A17", 20)]


async def test_permission_is_checked_again_when_it_runs(bank, admin):
    revoked = bank.tool(allow=lambda ctx, args: False)
    assert await approved_after_a_restart(bank, admin, revoked) == ["declined"]
    assert bank.refunds == []


async def test_an_approval_is_bound_to_the_arguments(bank, admin):
    def meddle(op):
        return replace(op, given=op.given | {"amount": 2000})

    assert await approved_after_a_restart(bank, admin, bank.tool(), meddle) == ["declined"]
    assert bank.refunds == []


async def test_an_approval_is_bound_to_the_schema(bank, admin):
    @tool(Risk.WRITE_HIGH_RISK)
    async def refund(order_id: str, amount: int, currency: str = "EUR"):
        bank.refunds.append(currency)

    assert await approved_after_a_restart(bank, admin, refund) == ["declined"]
    assert bank.refunds == []


async def test_a_caller_who_rings_back_hears_the_outcome_of_an_approval(bank, admin):
    async with call(bank.tool(approval=Approval())) as line:
        key = await waiting(line, admin)
    async with call(bank.tool()) as line:
        await asyncio.sleep(2)
        admin.approve(key, "operator-1", [])
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert statuses(line)[-1] == "ok"
