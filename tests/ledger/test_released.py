"""Ledgers as earlier releases left them. `released/make.py` made each."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from meantime import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.operation import State
from meantime.ledger import between_nodes, call_log, figures, migrations, schema, search
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from meantime.ledger.webhooks import messages
from meantime.server.console.writes import Write
from tests.harness import call
from tests.ledger.released.make import HERE, tools
from tests.support.writes import stored, trail

DUMPS = sorted(HERE.glob("*.sql"))
CUSTOMER = Caller("customer-7", roles={"customer"}, tenant="north")


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.stem)
def database(request):
    """The default ledger, restored from a dump."""
    with closing(sqlite3.connect("meantime.db")) as db:
        db.executescript(request.param.read_text(encoding="utf-8"))
    with closing(Database(None)) as database:
        database.open(create=False)
        yield database


def go_back_to_the_dump(database, clock):
    with database.reading() as db:
        dumped_at = db.scalar(sa.select(sa.func.max(schema.conversations.c.seen_at)))
        clock.skip(dumped_at - database.now(db))


def refunds(admin):
    return {op.arguments["order_id"]: op for op in stored(admin) if op.tool == "refund"}


def test_the_first_format_and_the_latest_have_dumps():
    assert (DUMPS[0].stem, DUMPS[-1].stem) == (migrations.REVISIONS[0], migrations.REVISIONS[-1])


async def test_every_write_is_read_and_the_audit_verifies(database, clock):
    go_back_to_the_dump(database, clock)
    admin = Admin(database)
    with database.reading() as db:
        rows = {t.name: db.execute(sa.select(t)).all() for t in schema.metadata.tables.values()}

    assert len([Write.of(op) for op in stored(admin)]) == len(rows["meantime_operations"]) == 8
    assert {name: op.state for name, op in refunds(admin).items()} == {s.value: s for s in State}
    assert refunds(admin)["proposed"].approvers == ["operator-1"]
    assert admin.verify().problems == []
    assert admin.verify().entries == len(trail(admin)) == len(rows["meantime_audit"])
    assert {"requested", "approved", "rejected", "unknown"} <= set(trail(admin))


async def test_every_record_is_read(database, clock):
    go_back_to_the_dump(database, clock)

    def find(tenant=None, text="", caller=None):
        query = {"tenant": tenant, "text": text, "caller": caller}
        return search.find(database, **query, live=False, after=None, limit=9)[0]

    call_log.sweep(database)
    live, ended = find()
    assert (live.reason, ended.tools, ended.tenant) == (None, ["refund"], "north")
    assert find("north", "CAFÉ") == find("north", caller="customer-7") == [ended]
    assert find(text='"my cafe order"') == find(text=refunds(Admin(database))["failed"].id)
    assert find(text='"my cafe order"') == [ended] and find(text='"cafe my"') == []
    events = [search.events_of(database, each, after=0, limit=999) for each in (live, ended)]
    with database.reading() as db:
        assert sum(map(len, events)) == len(db.execute(sa.select(schema.events)).all())
    assert "Refund my café order." in [event.get("text") for event in events[1]]
    assert figures.report(database, tenant="north", days=2).tools["refund"].calls == 5
    turns = call_log.earlier_turns(database, live.id, subject_of(Caller("customer-8"), ""))
    assert turns[0] == ("user", "Close my account.")
    assert "Hangup" in between_nodes.read_note(database, "ending CA1")


@pytest.mark.parametrize("database", [HERE / "0006.sql"], indirect=True, ids=["0006"])
def test_prepared_values_languages_and_unsent_webhooks_are_read(database):
    [closing_] = [op for op in stored(Admin(database)) if op.tool == "close_account"]
    assert (closing_.prepared, closing_.language) == ({"balance": "4.50"}, "es")
    assert "503" in messages.failing(database, tenant=None, limit=9)[0].error


def test_a_node_of_the_first_release_can_still_insert_after_the_migration(database):
    added = schema.ADDED_SINCE_FIRST_FORMAT
    with closing(sqlite3.connect(":memory:")) as first:
        first.executescript(DUMPS[0].read_text(encoding="utf-8"))
        known = [row[1] for row in first.execute("PRAGMA table_info(meantime_operations)")]
        rows = first.execute("SELECT * FROM meantime_operations").fetchall()
    assert {*known, *added} == set(schema.operations.c.keys())
    insert = f"INSERT INTO meantime_operations ({', '.join(known)}) VALUES "
    with database.writing() as db:
        db.execute(schema.operations.delete())
        db.exec_driver_sql(f"{insert}({', '.join('?' * len(known))})", rows)
    assert len(stored(Admin(database))) == len(rows)


@pytest.mark.slow
async def test_check_names_the_writes_that_an_agent_cannot_run_and_migrates_nothing(run, tmp_path):
    with closing(sqlite3.connect("old.db")) as db:
        db.executescript(DUMPS[0].read_text(encoding="utf-8"))
    before = (tmp_path / "old.db").read_bytes()
    (tmp_path / "app.py").write_text("from meantime import Agent\nagent = Agent('Help.')\n")
    checked = await run("check", "app.py", "--ledger", "sqlite:///old.db")
    named = re.findall(r"Write \w{32} to (\w+) is (\w+), and this release cannot", checked.out)
    unfinished = [("refund", state) for state in ("proposed", "ready", "running", "unknown")]
    assert sorted(named) == [("close_account", "proposed"), *unfinished]
    assert (tmp_path / "old.db").read_bytes() == before


@pytest.mark.looptime
async def test_its_writes_go_on_and_are_not_repeated(database, clock):
    go_back_to_the_dump(database, clock)
    admin = Admin(database)
    admin.approve(refunds(admin)["proposed"].id, "operator-2", ["supervisor"])

    async def reconcile(ctx, args):
        return {"receipt": args.order_id}

    async with call(*tools(reconcile), caller=CUSTOMER) as line:
        again = await line.ask("refund", order_id="succeeded", amount=5)
        await asyncio.sleep(15)

    assert again["status"] == "already_done"
    done = {
        name: op.outcome["result"]["receipt"]
        for name, op in refunds(admin).items()
        if op.state is State.SUCCEEDED
    }
    assert done == {
        "succeeded": 1,
        "proposed": 1,
        "ready": 1,
        "unknown": "unknown",
        "running": "running",
    }
    assert admin.verify().problems == []
