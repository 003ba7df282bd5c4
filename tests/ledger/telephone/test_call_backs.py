from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import sqlalchemy as sa

from meantime import Caller
from meantime.core.writes.operation import Delivery, State
from meantime.ledger import schema
from meantime.ledger.database import Database
from meantime.ledger.telephone import call_backs, calls
from tests.server.telephone.support import attempts, owe

HOUR = 3600
RULES = call_backs.Rules(attempts=3, spacing=HOUR, delay=120, within=72 * HOUR)
CUSTOMER = Caller("customer-7")


def due(admin):
    return [op.id for op in call_backs.due(admin._database, RULES, ["refund"])[0]]


def begin(admin, op, result=None, agreed_at=None):
    key = call_backs.begin(admin._database, RULES, ["refund"], op.subject, agreed_at)
    if key and result:
        call_backs.report(admin._database, key, result)
    return key


async def test_only_a_settled_unheard_outcome_of_a_known_and_absent_caller_is_due(admin, clock):
    database = admin._database
    owed = [
        owe(database, "a", ago=300),
        owe(database, "b", ago=200, delivery=Delivery.SENT, state=State.FAILED),
        owe(database, "c", ago=130, delivery=Delivery.HANDED_OVER, state=State.CANCELLED),
    ]
    owe(database, "a", ago=250)
    owe(database, "just now", ago=100)
    owe(database, "long ago", ago=73 * HOUR)
    owe(database, "heard", ago=300, delivery=Delivery.PLAYED)
    owe(database, "unknown", ago=300, state=State.UNKNOWN, settled_at=None)
    owe(database, "another agent's", ago=300, tool="close_account")
    owe(database, "in a conversation", ago=300, held_until=owed[0].settled_at + 305)
    owe(database, None, ago=300)
    on_hold = owe(database, "with a colleague", ago=300)
    calls.save(database, "CA1", calls.Row(0, ""), on_hold.subject, 60)
    assert due(admin) == [op.id for op in owed]


async def test_attempts_are_spaced_and_capped_and_one_serves_all_of_a_callers_outcomes(
    admin, clock
):
    first = owe(admin._database, ago=300)
    assert begin(admin, first, "busy")
    clock.skip(HOUR / 2)
    second = owe(admin._database, order_id="1002", ago=300)
    assert (begin(admin, second), due(admin)) == (None, [])
    for _ in range(6):
        clock.skip(HOUR / 2 + 1)
        begin(admin, first, "no_answer")
    assert attempts(admin, first) == [1, "busy", 2, "no_answer", 3, "no_answer"]
    assert attempts(admin, second) == [1, "no_answer", 2, "no_answer", 3, "no_answer"]
    clock.skip(2 * HOUR)
    assert (due(admin), admin.verify().problems) == ([], [])


async def test_an_attempt_that_nobody_reports_blocks_the_next_until_it_is_closed(admin, clock):
    op = owe(admin._database, ago=300)
    key = begin(admin, op)
    call_backs.close_unreported(admin._database)
    clock.skip(2 * HOUR)
    assert (begin(admin, op), attempts(admin, op)) == (None, [1])
    call_backs.close_unreported(admin._database)
    for late in ("unknown", "answered", "no_key"):
        call_backs.report(admin._database, key, late)
    assert begin(admin, op) not in (None, key)
    assert attempts(admin, op) == [1, "unknown", "answered", 2]


async def test_only_so_many_attempts_are_open_at_once_whichever_nodes_dial(
    admin, clock, monkeypatch
):
    monkeypatch.setattr(call_backs, "MOST_OPEN", 2)
    first, _, second, third = (owe(admin._database, name, ago=300) for name in "aabc")
    key = begin(admin, first)
    assert begin(admin, second)
    assert (due(admin), begin(admin, third)) == ([], None)
    call_backs.report(admin._database, key, "busy")
    assert due(admin) == [third.id]


async def test_an_outcome_that_is_told_after_it_was_found_due_is_not_dialled(admin, clock):
    op = owe(admin._database, ago=300)
    assert due(admin) == [op.id]
    admin.mark_told(op.id, "operator-1", None)
    assert (begin(admin, op), attempts(admin, op)) == (None, [])


async def test_a_refusal_stands_until_a_later_agreement(admin, clock):
    agreed = owe(admin._database, ago=300, delivery=None).settled_at
    call_backs.refuse(admin._database, CUSTOMER, "a call")
    clock.skip(10)
    for agreed_at in (None, agreed, agreed + HOUR):
        op = owe(admin._database, ago=300)
        assert (begin(admin, op, agreed_at=agreed_at), attempts(admin, op)) == (None, ["refused"])
    assert begin(admin, owe(admin._database, ago=300), agreed_at=agreed + 305)


async def test_erasure_takes_everything_and_pruning_leaves_a_refusal(admin, clock):
    tables = schema.call_backs, schema.call_back_refusals, schema.telephone_calls

    def left():
        with admin._database.reading() as db:
            return [db.scalar(sa.select(sa.func.count()).select_from(each)) for each in tables]

    for name in ("customer-7", "customer-8"):
        op = owe(admin._database, name, ago=300)
        begin(admin, op, "refused")
        call_backs.refuse(admin._database, op.caller, "a call")
        calls.save(admin._database, name, calls.Row(0, ""), op.subject, 60)
    admin.erase(CUSTOMER, "operator-1")
    assert left() == [1, 1, 1]
    admin.mark_told(op.id, "operator-1", None)
    clock.skip(72 * HOUR)
    admin.prune(1, "operator-1")
    assert left()[:2] == [0, 1]
    assert admin.verify().problems == []


@pytest.mark.slow
def test_of_nodes_that_race_one_gets_the_attempt(ledger, admin):
    with ExitStack() as stack:
        nodes = [stack.enter_context(closing(Database(ledger))) for _ in range(4)]
        pool = stack.enter_context(ThreadPoolExecutor(4))
        for number in range(10):
            op = owe(admin._database, f"customer-{number}", ago=300)
            about = RULES, ["refund"], op.subject, None
            keys = [pool.submit(call_backs.begin, node, *about) for node in nodes]
            assert sum(key.result() is not None for key in keys) == 1
            assert attempts(admin, op) == [1]
