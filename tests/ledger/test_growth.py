"""A caller's history must not slow their next call. Counted in SQLite's instructions, not time."""

import time
import uuid
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from meantime.core.writes import transitions
from meantime.core.writes.operation import Delivery, Operation, State
from meantime.engine.writes.repeats import Memory, decide
from meantime.ledger.database import Database
from meantime.ledger.rows import to_row
from meantime.ledger.schema import operations
from meantime.ledger.store import Store
from tests.harness import CUSTOMER

NOTHING_SAID = Memory(
    not_spoken_since=frozenset(),
    heard_already_done=frozenset(),
    caller_has_spoken=False,
    under_way=(),
)


def draft(**fields):
    key = uuid.uuid4().hex
    plain = Operation(
        id=key,
        fingerprint=key,
        subject="this caller",
        caller=CUSTOMER,
        conversation_id="",
        call_id="",
        tool="refund",
        given={},
        arguments={},
        binding="",
        resource="this order",
        read_back="",
        needs_confirmation=False,
        approvals_needed=0,
        approver_role=None,
        approval_seconds=0,
    )
    return replace(plain, **fields)


def write(store):
    new = draft()
    decision = partial(decide, new, "confirm", NOTHING_SAID)
    store.request(new, [new.fingerprint], decision, lambda op: False)
    assert store.apply(new.id, partial(transitions.start, terms=None), in_order=True).changed


def start_of_call(store):
    assert len(store.outstanding("this caller")) == 5


def sweep(store):
    store.due(["refund"], undelivered=True, skip=[], limit=64)


def instructions(work, history):
    done = {"state": State.SUCCEEDED, "settled_at": time.time()}
    kinds = [
        {"resource": "another order", "delivery": Delivery.PLAYED},
        {"resource": "another order", "delivery": Delivery.HANDED_OVER},
        {"subject": "another caller", "delivery": Delivery.PLAYED},
    ]
    with closing(Database(f"sqlite:///{history}.db")) as database:
        database.open()
        counted = []
        with database.writing() as db:
            db.execute(operations.insert(), [to_row(draft(**done, **k)) for k in kinds * history])
        with database.reading() as db:
            db.connection.set_progress_handler(lambda: counted.append(1), 1)
        work(Store(database))
        return len(counted)


@pytest.mark.parametrize("work", [write, start_of_call, sweep])
def test_the_work_does_not_grow_with_the_ledger(work):
    assert 0 < instructions(work, 300) < 1.2 * instructions(work, 60)
