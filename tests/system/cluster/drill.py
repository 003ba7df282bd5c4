"""Calls with refunds and approvals, through the death of a node and a crash of the database.

From the repository's root: python -m tests.system.cluster.drill 100
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.server.support import eventually, token
from tests.system.cluster.caller import PATIENCE, Customer
from tests.system.cluster.machines import MISSING, cluster

# Where each customer's refund stands when the node is killed.
PLIGHTS = ("done", "awaiting_approval", "not_yet_paid", "paid_unanswered", "unconfirmed")
FEWEST_CALLS = 3 * len(PLIGHTS)
OUTAGE_SECONDS = 2
# In a later conversation the emulator reads an outcome's own message out.
REFUNDED = r"It is refunded|refund\(amount=\d+\) is done"
NOT_DONE = "That lapsed|That failed|was not done"


async def drill(site, calls):
    """Raises AssertionError for a broken promise, and otherwise returns what it measured."""
    groups = SimpleNamespace(**{plight: [] for plight in PLIGHTS})
    customers, openings = [], []
    async with asyncio.TaskGroup() as tasks:
        endless = [tasks.create_task(_note_openings(site.emulator, openings))]
        for number in range(calls):
            # nginx deals calls out in turn, so each node gets every plight.
            plight = PLIGHTS[number // 3 % len(PLIGHTS)]
            customer = Customer(site, number, 500 if plight in PLIGHTS[:2] else 20)
            customers.append(customer)
            getattr(groups, plight).append(customer)
            tasks.create_task(customer.stay_on_the_line())
            endless.append(tasks.create_task(customer.keep_the_microphone_open()))
            if number % 3 == 2:
                await _all(Customer.is_answered, customers[-3:])
        approved_at = await _before(site, customers, groups)
        killed_at = await _disaster(site, groups)
        await _afterwards(site, customers, groups)
        for task in endless:
            task.cancel()
    _check_money(site, customers)
    moved = _check_conversations(customers, groups, openings)
    recovered = [c for c in groups.not_yet_paid + groups.paid_unanswered if c in moved]
    return {
        "calls": calls,
        "payments": len(site.bank.payments),
        "callers who moved": len(moved),
        "audit": await _verify_audit(site),
        "from an approval to its news at the caller": _spread(_delays(approved_at, "pending")),
        "from an approval to the refund being done": _spread(_delays(approved_at, "ok")),
        "from the kill to going on": _spread(c.of("ready")[-1]["came"] - killed_at for c in moved),
        "from the kill to a dead node's write being done": _spread(
            c.of("write_changed", status="ok")[0]["came"] - killed_at for c in recovered
        ),
    }


async def _before(site, customers, groups):
    async def opens(customer):
        await customer.hears("Welcome.")
        await customer.hears("Noted.", await customer.says(customer.remark))

    async def is_referred(customer):
        await customer.asks_for_a_refund()
        await customer.taps()
        await customer.hears("A supervisor must approve.")

    await _all(opens, customers)
    await _all(is_referred, groups.done + groups.awaiting_approval)
    approved_at = {customer: await _approve(site, customer) for customer in groups.done}
    await _all(lambda customer: customer.hears(REFUNDED), groups.done)
    return approved_at


async def _disaster(site, groups):
    bank = site.bank
    bank.stall_before |= {customer.id for customer in groups.not_yet_paid}
    bank.stall_after |= {customer.id for customer in groups.paid_unanswered}
    paying = groups.not_yet_paid + groups.paid_unanswered
    # Only now, since a proposal lapses after a minute.
    await _all(Customer.asks_for_a_refund, paying + groups.unconfirmed)
    await _all(Customer.taps, paying)
    await eventually(lambda: bank.stalled == bank.stall_before | bank.stall_after, PATIENCE)
    site.nodes[0].kill()
    killed_at = time.perf_counter()
    await asyncio.to_thread(site.postgres._run, "pg_ctl", "-D", "data", "-m", "immediate", "stop")
    try:
        # The nodes that are left now finish writes which they cannot record.
        bank.go_on.set()
        await _all(Customer.taps, groups.unconfirmed)
        await asyncio.sleep(OUTAGE_SECONDS)
    finally:
        await asyncio.to_thread(site.postgres.start)
    return killed_at


async def _afterwards(site, customers, groups):
    async def tries_again(customer):
        await customer.hears(NOT_DONE)
        await customer.asks_for_a_refund()
        await customer.taps()

    async def makes_sure(customer):
        await customer.hears(REFUNDED)
        since = await customer.says(f"Did you refund {customer.amount} dollars?")
        await customer.hears("That was already refunded.", since)

    async def leaves(customer):
        await customer.send("hang_up")
        await customer.until(lambda: customer.of("ended", reason="closed"))

    await _all(lambda customer: _approve(site, customer), groups.awaiting_approval)
    await _all(tries_again, groups.unconfirmed)
    await _all(makes_sure, customers)
    await _all(leaves, customers)


def _check_money(site, customers):
    bank = site.bank
    paid = Counter((payment["customer"], payment["amount"]) for payment in bank.payments)
    assert paid == Counter((c.id, c.amount) for c in customers), f"The bank paid {paid}."
    with closing(Database(site.ledger)) as database:
        writes = Admin(database).writes(state=None, undelivered=False, tenant=None, limit=10_000)
    confirmed = {write.id: write.state for write in writes if write.confirmed}
    assert confirmed == {payment["key"]: "succeeded" for payment in bank.payments}, confirmed


def _check_conversations(customers, groups, openings):
    moved = [customer for customer in customers if customer.dropped_at]
    for plight, group in vars(groups).items():
        assert set(group) & set(moved), f"Nobody on the dead node was {plight}."
    for customer in customers:
        assert len(customer.heard("Welcome.")) == 1, f"{customer.id} was greeted again."
        resumed = [ready["resumed"] for ready in customer.of("ready")]
        assert resumed == ([False, True] if customer in moved else [False]), (customer.id, resumed)
    for customer in moved:
        told = [opening for opening in openings if customer.remark in opening]
        assert told and all(f"<{customer.id}>" in opening for opening in told), customer.id
    return moved


async def _note_openings(emulator, openings):
    """The first that each of the model's sessions is told: its setup, then any history."""

    async def note(session):
        await eventually(lambda: len(session.received) > 1)
        openings.append(str(session.received[:2]))

    async with asyncio.TaskGroup() as tasks:
        while True:
            tasks.create_task(note(await emulator.session()))


async def _verify_audit(site):
    command = (sys.executable, "-m", "meantime", "audit", "verify", "--ledger", site.ledger)
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    verdict = (await process.communicate())[0].decode().strip()
    assert process.returncode == 0, verdict
    return verdict


async def _approve(site, customer):
    """Through nginx, so on any node. Returns when it was asked for."""
    operator = token(sub="supervisor-1", roles=["meantime:approve", "supervisor"])
    headers, asked_at = {"Authorization": f"Bearer {operator}"}, time.perf_counter()
    url = f"/api/writes/{customer.write}/approve"
    (await site.http.post(url, headers=headers, timeout=PATIENCE)).raise_for_status()
    return asked_at


async def _all(act, customers):
    await asyncio.gather(*map(act, customers))


def _delays(approved_at, status):
    for customer, approved in approved_at.items():
        news = customer.of("write_changed", status=status) + customer.of(
            "write_changed", status="ok"
        )
        yield min(each["came"] for each in news) - approved


def _spread(seconds):
    seconds = list(seconds)
    return (
        f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s of {len(seconds)}"
    )


async def main(calls):
    folder = Path(tempfile.mkdtemp(prefix="meantime-drill-"))
    print(f"The logs are in {folder}.")
    async with cluster(folder) as site:
        for name, figure in (await drill(site, calls)).items():
            print(f"{name}: {figure}")


if __name__ == "__main__":
    given = sys.argv[1:] or ["100"]
    if MISSING or not given[0].isdecimal() or not FEWEST_CALLS <= int(given[0]) <= 200:
        sys.exit(MISSING or f"Give a number of calls from {FEWEST_CALLS} to 200.")
    asyncio.run(main(int(given[0])))
