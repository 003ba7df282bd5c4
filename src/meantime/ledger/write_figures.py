"""How writes ended, for the figures.

A write can end after its conversation, on any node, or while a later conversation follows it. So
it is counted from the ledger, once, and never from what a conversation saw.
"""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from meantime.core.writes.operation import NEXT, Operation, State
from meantime.ledger import audit, figures
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import operations, uncounted_writes
from meantime.ledger.stored_text import storable

_AT_ONCE = 200
_RATES = {State.SUCCEEDED: "success", State.CANCELLED: "cancellation"}

_c, _op = uncounted_writes.c, operations.c
_LEFT_TO_OPERATOR = (_op.state == State.UNKNOWN) & _op.due_at.is_(None)
_ENDED = (
    sa.select(_c.operation_id)
    .outerjoin(operations, _op.id == _c.operation_id)
    .where(_op.id.is_(None) | _op.state.not_in(NEXT) | _LEFT_TO_OPERATOR)
    .limit(_AT_ONCE)
)


def expect(
    database: Database, db: sa.Connection, ended: dict[str, tuple[str, float, figures.Counts]]
) -> None:
    """Note the writes of conversations, which are given by id as `figures.add` takes them."""
    theirs = sa.select(_op.id, _op.conversation_id).where(_op.conversation_id.in_(ended))
    if rows := [
        {"operation_id": key, "tenant": ended[call][0], "began_at": ended[call][1]}
        for key, call in db.execute(theirs)
    ]:
        db.execute(database.upsert(uncounted_writes), rows)


def count_ended(database: Database) -> None:
    with database.reading() as db:
        ids = db.scalars(_ENDED).all()
    if not ids:
        return
    with database.writing() as db:
        database.lock(db, "figures")
        # Another node may have counted some since.
        take = uncounted_writes.delete().where(_c.operation_id.in_(ids)).returning(*_c)
        taken = {row.operation_id: row for row in db.execute(take)}
        histories = audit.histories(db, taken)
        if counts := [
            (taken[op.id].tenant, taken[op.id].began_at, _counts(op, histories[op.id]))
            for op in map(from_row, db.execute(sa.select(operations).where(_op.id.in_(taken))))
        ]:
            figures.add(database, db, counts)


def _counts(op: Operation, history: Sequence[audit.Step]) -> figures.Counts:
    """One that was ever unknown is a timeout, as that is what its caller was told."""
    lost_at = next((step.seconds for step in history if step.event in ("unknown", "overran")), None)
    rate = "timeout" if lost_at else _RATES.get(op.state)
    # Every attempt may have reported the same.
    reported = [step.details.get("business_results") for step in history]
    results: list[str] = next(filter(None, reversed(reported)), [])
    ended_at = lost_at or op.settled_at
    seconds = [ended_at - op.ready_at] if op.attempt and ended_at and op.ready_at else []
    groups = {
        "sums": {"finished": 1, "retries": max(op.attempt - 1, 0)} | ({rate: 1} if rate else {}),
        "results": dict(Counter(map(storable, results))),
        "latency": figures.buckets(seconds),
    }
    return {figures.WHOLE: groups, op.tool: groups}
