"""Erasing and pruning, in transactions short enough that live writes get in between them.

One that is cut short leaves the audit whole, and can be run again.
"""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import eq
from typing import Any, NamedTuple

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Refused
from meantime.core.writes.operation import Delivery
from meantime.ledger import audit, call_log, schema
from meantime.ledger.database import Database
from meantime.ledger.full_text import index
from meantime.ledger.schema import audit as entries
from meantime.ledger.schema import conversations, details, open_calls, operations, passages
from meantime.ledger.webhooks import calls as held_calls
from meantime.ledger.webhooks import messages

BATCH = 500
# A conversation takes hundreds of events with it.
_CONVERSATIONS_AT_ONCE = 25
# SQLite has no queue for its lock. Whoever waits for it looks again every 0.1 s.
_PAUSE_SECONDS = 0.12

_c = operations.c
UNDELIVERED = _c.delivery.in_([Delivery.OWED, Delivery.SENT])
Condition = sa.ColumnElement[bool]


class Erasure(NamedTuple):
    operations: int
    entries: int
    conversations: int


def conversations_of(database: Database, caller: Caller) -> set[str]:
    """Their ids, from the call log and from the audit."""
    subject = subject_of(caller, "")
    logged = sa.select(conversations.c.id).where(_talks_of(subject))
    with database.reading(snapshot=True) as db:
        return {*db.scalars(logged), *db.scalars(_audited_calls_of(subject))}


def erase(database: Database, caller: Caller, operator: str) -> Erasure:
    subject = subject_of(caller, "")
    talks = _talks_of(subject)
    with database.reading(snapshot=True) as db:
        # What they asked for before they were identified is theirs too.
        calls = db.scalars(_audited_calls_of(subject))
        anonymous = [subject_of(Caller(None), call) for call in calls]
        writes = _c.subject.in_([subject, *anonymous])
        talks |= conversations.c.subject.in_(anonymous)
        if key := db.scalar(sa.select(_c.id).where(writes, _c.settled_at.is_(None)).limit(1)):
            raise Refused(
                f"Write {key} of this caller is not finished. Settle or cancel it first, with "
                "`meantime writes resolve`."
            )
        live = sa.select(conversations.c.id).where(talks, call_log.is_live(database.now(db)))
        if db.scalar(live.limit(1)) or held_calls.holds(db, subject, database.now(db)):
            # Its node would write it again.
            raise Refused("This caller is in a call. Try again when it has ended.")
    _forget_lost_calls(database, open_calls.c.subject == subject)
    with database.writing() as db:
        for table in (schema.telephone_calls, schema.call_back_refusals):
            db.execute(table.delete().where(table.c.subject == subject))
    # Their own entries go last, since a second run needs them to find the rest.
    personal = [details.c.subject.in_(anonymous), details.c.subject == subject]
    settled = writes & _c.settled_at.is_not(None)
    return _forget(database, settled, talks, personal, "erased", operator)


def prune(database: Database, days: int, operator: str) -> Erasure:
    with database.reading() as db:
        before = max(0.0, database.now(db) - days * 86_400)
    _forget_lost_calls(database, open_calls.c.seen_at < before)
    done = (_c.settled_at < before) & (_c.delivery.is_(None) | ~UNDELIVERED)
    kept = sa.select(_c.id).where(_c.id == entries.c.operation_id).correlate(entries)
    old = (entries.c.at < audit.timestamp(before)) & ~kept.exists()
    aged = sa.select(entries.c.chain).where(audit.SAME_ENTRY, old).correlate(details).exists()
    return _forget(database, done, conversations.c.seen_at < before, [aged], "pruned", operator)


def _talks_of(subject: str) -> Condition:
    return (conversations.c.subject == subject) | (conversations.c.first_subject == subject)


def _audited_calls_of(subject: str) -> sa.Select[Any]:
    calls = sa.select(entries.c.conversation_id).distinct().join(details, audit.SAME_ENTRY)
    return calls.where(details.c.subject == subject)


def _forget_lost_calls(database: Database, which: Condition) -> None:
    with database.writing() as db:
        db.execute(open_calls.delete().where(which))


def _forget(
    database: Database,
    writes: Condition,
    talks: Condition,
    personal: Sequence[Condition],
    event: str,
    operator: str,
) -> Erasure:
    def delete_writes(db: sa.Connection, which: Condition) -> int:
        for write_id in (passages.c.source, schema.call_backs.c.operation_id):
            db.execute(write_id.table.delete().where(write_id.in_(sa.select(_c.id).where(which))))
        return db.execute(operations.delete().where(which)).rowcount

    def delete_details(db: sa.Connection, which: Condition) -> int:
        messages.forget(db, which)
        return audit.erase(db, which, database.now(db), event, operator)

    gone = _in_batches(database, operations, writes, delete_writes, BATCH)
    forgotten = _in_batches(database, conversations, talks, call_log.delete, _CONVERSATIONS_AT_ONCE)
    erased = sum(_in_batches(database, details, each, delete_details, BATCH) for each in personal)
    if not erased:
        # The audit says who asked, even so.
        with database.writing() as db:
            delete_details(db, sa.false())
    index.rewrite(database, pause=_PAUSE_SECONDS)
    database.purge()
    return Erasure(gone, erased, forgotten)


def _in_batches(
    database: Database,
    table: sa.Table,
    which: Condition,
    delete: Callable[[sa.Connection, Condition], int],
    size: int,
) -> int:
    """The search for each batch holds no lock, and the deletion goes by primary key."""
    columns = list(table.primary_key)
    query = sa.select(*columns).where(which).order_by(*columns).limit(size)
    deleted, rest = 0, query
    while True:
        with database.reading(snapshot=True) as db:
            keys = db.execute(rest).all()
        began = time.monotonic()
        if keys:
            with database.writing(patient=True) as db:
                deleted += delete(db, _among(columns, keys) & which)
        if len(keys) < size:
            return deleted
        rest = query.where(sa.tuple_(*columns) > tuple(keys[-1]))
        if database.is_sqlite:
            # However slow the machine, the lock is free for at least half of the time.
            time.sleep(max(_PAUSE_SECONDS, time.monotonic() - began))


def _among(columns: Sequence[sa.Column[Any]], keys: Sequence[sa.Row[Any]]) -> Condition:
    # SQLite would scan the whole table for `(a, b) IN (...)`.
    *leading, last = columns
    return sa.or_(
        *(
            sa.and_(*map(eq, leading, start), last.in_([key[-1] for key in group]))
            for start, group in groupby(keys, lambda key: key[:-1])
        )
    )
