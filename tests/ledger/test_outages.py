"""A database that is down, frozen, full or being pruned, on real time."""

import asyncio
import resource
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

from meantime import Agent, Caller, Risk, tool
from meantime.core.writes.ledger import Entry, LedgerDown
from meantime.core.writes.operation import State
from meantime.ledger import audit, erasure
from meantime.ledger.database import Database
from meantime.ledger.rows import to_row
from meantime.ledger.schema import operations
from tests.harness import call
from tests.ledger.test_growth import draft
from tests.support.postgres import Postgres, programs
from tests.support.writes import TWENTY, Bank, statuses, stored, trail


@pytest.fixture
def server():
    if not programs():
        pytest.skip("Install PostgreSQL, for example Debian's postgresql package.")
    server = Postgres()
    server.start()
    yield server
    server.remove()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.mark.slow
async def test_a_thread_is_not_retried_when_postgresql_returns_after_a_lease(server):
    released, runs, url = threading.Event(), [], server.new_database()

    @tool(Risk.WRITE_LOW_RISK, confirm=False, idempotent=True, timeout=2)
    def legacy():
        runs.append(1)
        released.wait(90)

    async def still_down(*arguments):
        raise LedgerDown("This node has yet to reconnect.")

    async with Agent("Another node.", tools=[legacy], ledger=url), call(legacy, ledger=url) as line:
        assert (await line.ask("legacy"))["status"] == "unknown"
        ledger = line.agent._engine._executor.ledger
        ledger.renew = still_down
        await asyncio.to_thread(server.stop)
        await asyncio.sleep(10.5)
        await asyncio.to_thread(server.start)
        await asyncio.sleep(1.5)
        del ledger.renew
        released.set()
        await until(lambda: statuses(line)[-1] == "ok")
    assert runs == [1]


@pytest.mark.slow
async def test_with_postgresql_frozen_a_paid_write_is_told_and_a_new_one_never_runs(server):
    paid, answered, url = [], asyncio.Event(), server.new_database()

    @tool(Risk.WRITE_LOW_RISK, confirm=False, timeout=60)
    async def pay(order_id: str):
        paid.append(order_id)
        await answered.wait()

    async with call(pay, ledger=url) as line:
        await line.model.call("pay", {"order_id": "A"})
        await until(lambda: paid)
        with server.frozen():
            answered.set()
            second = await line.model.call("pay", {"order_id": "B"})
            await until(lambda: "ok" in statuses(line) and second in line.answers())
            assert line.answers()[second]["status"] == "failed"
        await asyncio.sleep(3)
        database = line.agent._engine._executor.ledger.database
        with database.reading() as db:
            assert db.scalars(sa.select(operations.c.state)).all() == ["succeeded"]
    assert paid == ["A"]


@contextmanager
def full_disk():
    """No file of this process can grow past the size that SQLite's log has now."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path("meantime.db-wal").stat().st_size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.slow
@pytest.mark.parametrize("confirm", [False, True])
async def test_on_a_full_disk_a_write_fails_and_can_be_asked_for_later(confirm):
    bank = Bank()
    bank.seconds = 0
    async with call(bank.tool(confirm=confirm)) as line:
        await line.ask("refund", order_id="B2", amount=1)
        with full_disk():
            assert (await line.ask("refund", **TWENTY))["status"] == "failed"
        assert (await line.ask("refund", **TWENTY))["status"] in ("ok", "needs_confirmation")


@pytest.mark.parametrize("action", ["pruned", "erased"])
def test_maintenance_goes_in_batches_that_each_leave_the_audit_whole(admin, monkeypatch, action):
    caller, database, old = Caller("customer-7"), admin._database, time.time() - 3 * 86_400
    subject = erasure.subject_of(caller, "")
    entry = Entry(event="requested", subject=subject, caller=caller, conversation_id="", tool="")
    done = {"state": State.SUCCEEDED, "settled_at": old, "subject": subject}
    with database.writing() as db:
        db.execute(operations.insert(), [to_row(draft(**done)) for _ in range(25)])
        db.execute(operations.insert(), to_row(draft()))
        for _ in range(25):
            audit.append(db, entry, old)
    writing, left = Database.writing, [51]

    @contextmanager
    def watched(self, **options):
        with writing(self, **options) as connection:
            yield connection
        found = admin.verify()
        assert found.problems == []
        left.append(len(stored(admin)) + 25 - found.erased)

    monkeypatch.setattr(Database, "writing", watched)
    monkeypatch.setattr(erasure, "BATCH", 10)
    monkeypatch.setattr(erasure, "_PAUSE_SECONDS", 0)
    gone = admin.prune(1, "operator-1") if action == "pruned" else admin.erase(caller, "operator-1")
    # Other tables have transactions of their own, which leave the count as it was.
    assert (gone, list(dict.fromkeys(left))) == ((25, 25, 0), [51, 41, 31, 26, 16, 6, 1])
    assert trail(admin).count(action) == 3
