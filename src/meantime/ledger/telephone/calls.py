"""Telephone calls in progress, each saved so that any node can go on with it."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Entry
from meantime.core.writes.operation import NEXT, UNHEARD, Operation
from meantime.ledger import audit
from meantime.ledger.between_nodes import MOST_WRITES
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import operations, telephone_calls

_c, _op = telephone_calls.c, operations.c
_UPDATE = telephone_calls.update().where(
    _c.id == sa.bindparam("key"), _c.leg <= sa.bindparam("mine")
)


class Row(NamedTuple):
    leg: int
    sealed: str


def save(database: Database, call_id: str, row: Row, subject: str, seconds: float) -> bool:
    """Returns False, and changes nothing, if a later leg has taken the call."""
    with database.writing() as db:
        values = {**row._asdict(), "subject": subject, "expires_at": database.now(db) + seconds}
        ours = {"key": call_id, "mine": row.leg, **values}
        if db.execute(_UPDATE, ours).rowcount:
            return True
        db.execute(database.upsert(telephone_calls), {"id": call_id, **values})
        return bool(db.execute(_UPDATE, ours).rowcount)


def read(database: Database, call_id: str) -> Row | None:
    with database.reading() as db:
        fresh = _c.expires_at > database.now(db)
        found = db.execute(sa.select(_c.leg, _c.sealed).where(_c.id == call_id, fresh)).first()
    return Row(*found) if found else None


def forget(database: Database, call_id: str, leg: int) -> None:
    with database.writing() as db:
        db.execute(telephone_calls.delete().where(_c.id == call_id, _c.leg <= leg))


def record(
    database: Database,
    /,
    event: str,
    caller: Caller,
    conversation_ids: Collection[str],
    **details: str,
) -> None:
    """An audit entry for each conversation. Erasing the caller will then erase those too."""
    with database.writing() as db:
        now = database.now(db)
        for key in conversation_ids:
            entry = Entry(
                event=event,
                subject=subject_of(caller, key),
                caller=caller,
                conversation_id=key,
                tool="",
                details=details,
            )
            audit.append(db, entry, now)


def writes(
    database: Database, conversation_ids: Collection[str], caller: Caller
) -> list[Operation]:
    """The call's writes, and the caller's others which are unfinished or unheard."""
    with database.reading() as db:
        return _writes(db, conversation_ids, caller, _op.state.in_(NEXT), _op.delivery.in_(UNHEARD))


def writes_left(
    database: Database, conversation_ids: Collection[str], caller: Caller
) -> list[Operation]:
    """The call's writes, and the caller's others that a dead node may have been about to tell."""
    with database.reading() as db:
        return _writes(db, conversation_ids, caller, _op.held_until > database.now(db))


def _writes(
    db: sa.Connection,
    conversation_ids: Collection[str],
    caller: Caller,
    *others: sa.ColumnElement[bool],
) -> list[Operation]:
    """Oldest first."""
    kinds: list[sa.ColumnElement[bool]] = [_op.conversation_id.in_(conversation_ids)]
    if caller.id is not None:
        kinds += [(_op.subject == subject_of(caller, "")) & kind for kind in others]
    newest = sa.select(operations).order_by(_op.created_at.desc()).limit(MOST_WRITES)
    found = {row.id: from_row(row) for kind in kinds for row in db.execute(newest.where(kind))}
    return sorted(found.values(), key=lambda op: op.created_at)
