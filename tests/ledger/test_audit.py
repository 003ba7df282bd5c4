from pathlib import Path

import pytest
import sqlalchemy as sa

from meantime import Approval, Caller, Context, Risk, tool
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Entry, LedgerDown, Refused
from meantime.ledger import audit
from meantime.ledger.database import Database
from tests.harness import CUSTOMER, call
from tests.support.writes import TWENTY, confirmed, notice, say, stored, trail

pytestmark = pytest.mark.looptime


async def refunded(bank, caller=CUSTOMER, order_id="A17"):
    async with call(bank.tool(), caller=caller) as line:
        await confirmed(line, order_id=order_id, amount=20)
        await say(line, "That is through.")


def sqlite_files():
    return b"".join(file.read_bytes() for file in Path().glob("ledger.db*"))


def run_sql(admin, *statements):
    with admin._database.writing() as connection:
        for statement in statements:
            connection.execute(sa.text(statement))


async def test_the_trail_shows_who_asked_who_agreed_what_ran_and_what_was_heard(bank, admin):
    async with call(bank.tool(approval=Approval(role="supervisor"))) as line:
        await confirmed(line)
        await say(line, "That needs approval.")
        key = stored(admin)[0].id
        with pytest.raises(Refused):
            admin.approve(key, "operator-1", [])
        admin.approve(key, "operator-2", ["supervisor"])
        await notice(line)
        await say(line, "That is through.")
    entries = {entry["event"]: entry for entry in admin.export(None)}
    assert list(entries) == [
        *("requested", "confirmed", "refused", "approved", "started", "succeeded"),
        *("outcome_sent", "outcome_played"),
    ]
    assert entries["requested"]["caller"] == "customer-7"
    assert entries["requested"]["details"]["arguments"]["amount"] == "20"
    evidence = entries["confirmed"]["details"]
    assert (evidence["answer"], evidence["agent_said"]) == ("Yes, please.", evidence["read_back"])
    assert evidence["read_back_ended_seconds_ago"] > evidence["answered_seconds_ago"] >= 0.3
    assert entries["approved"]["operator"] == "operator-2"
    assert "4111" not in repr([entries, stored(admin)])
    assert admin.verify().problems == []


async def test_denials_and_invalid_requests_are_on_record(bank, admin):
    @tool(Risk.READ_FAST, roles="staff")
    async def ledger_totals(): ...

    async with call(bank.tool(allow=lambda ctx, args: False), ledger_totals) as line:
        await line.ask("refund", **TWENTY)
        await line.ask("refund", order_id="A17", amount="lots")
        await line.ask("ledger_totals")
    assert sorted(trail(admin)) == ["denied", "denied", "not_accepted"]


@pytest.mark.parametrize(
    "statement", ["UPDATE meantime_audit SET tool = 'x'", "DELETE FROM meantime_audit"]
)
async def test_the_database_refuses_to_change_an_entry(bank, admin, statement):
    await refunded(bank)
    with pytest.raises(LedgerDown, match="append-only"):
        run_sql(admin, statement)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE meantime_audit SET operator = 'x' WHERE event = 'confirmed'", "was altered"),
        ("DELETE FROM meantime_audit WHERE event = 'started'", "missing"),
        ("DELETE FROM meantime_audit WHERE event = 'outcome_played'", "missing"),
        ("DELETE FROM meantime_audit", "missing"),
        (
            "UPDATE meantime_audit_details SET body = replace(body, '20', '2')",
            "details were altered",
        ),
        ("DELETE FROM meantime_audit_details WHERE position = 2", "erasures account for 0"),
    ],
)
async def test_verify_finds_what_was_changed_past_the_triggers(bank, admin, statement, problem):
    await refunded(bank)
    if admin._database.is_sqlite:
        run_sql(admin, *(f"DROP TRIGGER meantime_audit_no_{verb}" for verb in ("update", "delete")))
    else:
        run_sql(admin, "DROP TRIGGER meantime_audit_append_only ON meantime_audit")
    run_sql(admin, statement)
    assert problem in " ".join(admin.verify().problems)


async def test_erasing_a_caller_leaves_nothing_of_them_and_a_chain_that_verifies(
    bank, admin, ledger
):
    @tool(Risk.READ_FAST, anonymous=True)
    async def verify(ctx: Context):
        ctx.identify(Caller("forget-me"))

    async with call(bank.tool(confirm=False, anonymous=True), verify, caller=Caller(None)) as line:
        await line.ask("refund", order_id="PRIVATE-1", amount=1)
        await line.ask("verify")
    await refunded(bank)
    assert admin.erase(Caller("forget-me"), "operator-1")[0] == 1

    everything = repr([list(admin.export(None)), stored(admin)]).encode()
    everything += sqlite_files()
    assert b"PRIVATE" not in everything and b"forget-me" not in everything
    assert b"customer-7" in everything
    found = admin.verify()
    assert found.problems == [] and found.erased > 0


async def test_a_caller_with_an_unfinished_write_is_not_erased(bank, admin):
    async with call(bank.tool(confirm=False, approval=Approval())) as line:
        await line.ask("refund", **TWENTY)
    with pytest.raises(Refused, match="not finished"):
        admin.erase(CUSTOMER, "operator-1")


async def test_retention_keeps_what_is_recent_unknown_or_owed(bank, admin, clock):
    await refunded(bank, order_id="OLD")
    bank.faults = ["lose the reply"]
    async with call(bank.tool(confirm=False), caller=Caller("b")) as line:
        await line.ask("refund", order_id="UNKNOWN", amount=1)
        await line.ask("refund", order_id="OWED", amount=1)
    clock.skip(40 * 86_400)
    await refunded(bank, order_id="NEW")
    admin.prune(30, "operator-1")
    assert [op.arguments["order_id"] for op in stored(admin)] == ["UNKNOWN", "OWED", "NEW"]
    exported = repr(list(admin.export(None)))
    assert "OLD" not in exported and "UNKNOWN" in exported
    assert admin.verify().problems == []


@pytest.mark.slow
def test_on_postgresql_a_writer_does_not_wait_for_another_to_commit(postgres):
    database = Database(postgres.new_database())
    database.open()
    entry = Entry(
        event="denied",
        subject=subject_of(CUSTOMER, ""),
        caller=CUSTOMER,
        conversation_id="c",
        tool="t",
    )
    with database.writing() as first:
        audit.append(first, entry, 0)
        with database.writing() as second:
            audit.append(second, entry, 0)
    with database.reading(snapshot=True) as connection:
        assert (audit.verify(connection).entries, audit.verify(connection).problems) == (2, [])
    database.close()
