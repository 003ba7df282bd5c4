"""Puts each call's end in the audit, even if the node that held the call has died."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from meantime.core import webhook_messages
from meantime.core.caller import Caller
from meantime.core.text import iso_time
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Entry
from meantime.ledger import audit
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import open_calls, operations

# A call whose node has not vouched for it in this long is lost.
LOST_AFTER_SECONDS = 60.0
AT_ONCE = 100
_MOST_WRITES = 100

_c = open_calls.c


class Call(NamedTuple):
    id: str
    caller: Caller
    seconds_ago: float
    # For one that is over: its `reason`, `seconds`, `transferred_to` and `stats`.
    ending: dict[str, Any] | None = None


def save(database: Database, calls: Sequence[Call]) -> None:
    """Vouch for those that are open, and record the end of the rest."""
    with database.writing() as db:
        now = database.now(db)
        rows = [
            {
                "conversation_id": call.id,
                "subject": subject_of(call.caller, call.id),
                "tenant": call.caller.tenant,
                "caller": call.caller.id,
                "started_at": now - call.seconds_ago,
                "seen_at": now,
            }
            for call in calls
            if call.ending is None
        ]
        if rows:
            db.execute(database.upsert(open_calls, "subject", "tenant", "caller", "seen_at"), rows)
        _close(db, [call for call in calls if call.ending], webhook_messages.ENDED, now)


def close_lost(database: Database) -> None:
    with database.reading() as db:
        lost = sa.select(open_calls).where(_c.seen_at < database.now(db) - LOST_AFTER_SECONDS)
        if db.execute(lost.limit(1)).first() is None:
            return
    with database.writing() as db:
        now = database.now(db)
        calls = [
            Call(
                row.conversation_id,
                Caller(row.caller, tenant=row.tenant),
                now - row.started_at,
                {
                    "reason": "lost",
                    "seconds": round(row.seen_at - row.started_at, 3),
                    "transferred_to": None,
                    "stats": None,
                },
            )
            for row in db.execute(lost.limit(AT_ONCE).with_for_update(skip_locked=True)).all()
        ]
        _close(db, calls, webhook_messages.LOST, now)


def holds(db: sa.Connection, subject: str, now: float) -> bool:
    """Whether a node may yet record the end of a call of theirs."""
    live = sa.exists().where(_c.subject == subject, _c.seen_at >= now - LOST_AFTER_SECONDS)
    return bool(db.scalar(sa.select(live)))


def _close(db: sa.Connection, calls: Sequence[Call], event: str, now: float) -> None:
    if calls:
        db.execute(open_calls.delete().where(_c.conversation_id.in_([call.id for call in calls])))
    for call in calls:
        asked = sa.select(operations).where(operations.c.conversation_id == call.id)
        ops = map(from_row, db.execute(asked.order_by(operations.c.created_at)))
        writes = [
            {"operation_id": op.id, "tool": op.tool, "status": op.status}
            for op in ops
            if webhook_messages.is_agreed(op)
        ]
        entry = Entry(
            event=event,
            subject=subject_of(call.caller, call.id),
            caller=call.caller,
            conversation_id=call.id,
            tool="",
            details={
                "started_at": iso_time(now - call.seconds_ago),
                **(call.ending or {}),
                "writes": writes[-_MOST_WRITES:],
            },
        )
        audit.append(db, entry, now)
