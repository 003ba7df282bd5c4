"""Calls back. An attempt is committed before it is dialled, and is never dialled again.

One attempt serves all of a caller's unheard outcomes, and counts against each of them.
"""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Entry
from meantime.core.writes.operation import UNHEARD, Operation
from meantime.ledger import audit
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import call_back_refusals, call_backs, operations, telephone_calls

Result = Literal[
    "answered", "no_key", "refused", "busy", "no_answer", "failed", "not_needed", "unknown"
]

# An attempt of which nothing has been heard for this long is over.
OPEN_SECONDS = 300.0
# Of all nodes together. A carrier queues what comes faster than it dials, and would ring it late.
MOST_OPEN = 30
_MOST_AT_ONCE = 50

_c, _op = call_backs.c, operations.c
_SAME_WRITE = _c.operation_id == _op.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    attempts: int
    spacing: float
    delay: float
    within: float


def due(database: Database, rules: Rules, tools: Collection[str]) -> tuple[list[Operation], float]:
    """One write for each caller who could be rung now, oldest first, and the time."""
    with database.reading() as db:
        now = database.now(db)
        rows = db.execute(_due(rules, tools, now).order_by(_op.settled_at).limit(_MOST_AT_ONCE))
        first = {row.subject: from_row(row) for row in reversed(rows.all())}
    return sorted(first.values(), key=lambda op: op.settled_at or 0), now


def begin(
    database: Database, rules: Rules, tools: Collection[str], subject: str, agreed_at: float | None
) -> str | None:
    """Returns the key of a new attempt, to one node only, which may then dial once."""
    with _deciding(database, rules, tools, subject) as (db, writes, now):
        if not writes:
            return None
        refusals = call_back_refusals.c
        refused_at = db.scalar(sa.select(refusals.refused_at).where(refusals.subject == subject))
        # A date in the future is a mistake, and must not undo every refusal to come.
        if refused_at is not None and not (agreed_at and refused_at < agreed_at <= now):
            _skip(database, db, writes, "refused", now)
            return None
        last = db.scalar(sa.select(sa.func.max(_c.dialled_at)).where(_c.subject == subject))
        if last is not None and now < last + rules.spacing:
            _set_due(database, db, writes, last + rules.spacing)
            return None
        key = uuid.uuid4().hex
        _set_due(database, db, writes, now + rules.spacing)
        started = (
            call_backs.update()
            .where(_c.operation_id.in_([op.id for op in writes]))
            .values(attempts=_c.attempts + 1, key=key, dialled_at=now, result=None)
            .returning(_c.operation_id, _c.attempts)
        )
        numbers = {row.operation_id: row.attempts for row in db.execute(started)}
        for op in writes:
            _audit(db, op, "call_back_started", now, attempt=numbers[op.id], of=rules.attempts)
        return key


def postpone(
    database: Database, rules: Rules, tools: Collection[str], subject: str, until: float
) -> None:
    with _deciding(database, rules, tools, subject) as (db, writes, _):
        _set_due(database, db, writes, until)


def skip(database: Database, rules: Rules, tools: Collection[str], subject: str) -> None:
    """The application has no permission to ring this caller."""
    with _deciding(database, rules, tools, subject) as (db, writes, now):
        _skip(database, db, writes, "no_permission", now)


def writes_of(database: Database, key: str) -> list[Operation]:
    """What an attempt is about, as it stands now."""
    query = sa.select(operations).join(call_backs, _SAME_WRITE).where(_c.key == key)
    with database.reading() as db:
        return [from_row(row) for row in db.execute(query.order_by(_op.settled_at))]


def report(database: Database, key: str, result: Result) -> None:
    """The first result stands, unless it was `unknown`."""
    is_open: sa.ColumnElement[bool] = _c.result.is_(None)
    if result != "unknown":
        is_open |= _c.result == "unknown"
    ended = call_backs.update().where(_c.key == key, is_open).values(result=result)
    with database.writing() as db:
        now = database.now(db)
        returned = db.execute(ended.returning(_c.operation_id, _c.attempts))
        numbers = {row.operation_id: row.attempts for row in returned}
        for row in db.execute(sa.select(operations).where(_op.id.in_(numbers))).all():
            op = from_row(row)
            _audit(db, op, "call_back_result", now, attempt=numbers[op.id], result=result)


def close_unreported(database: Database) -> None:
    """The node died before it dialled, or the carrier's report was lost."""
    with database.reading() as db:
        overdue = _c.result.is_(None) & (_c.dialled_at <= database.now(db) - OPEN_SECONDS)
        keys = db.scalars(sa.select(_c.key).where(overdue).distinct().limit(_MOST_AT_ONCE)).all()
    for key in keys:
        report(database, key, "unknown")


def refuse(database: Database, caller: Caller, conversation_id: str) -> None:
    subject = subject_of(caller, "")
    with database.writing() as db:
        database.lock(db, _lock_name(subject))
        now = database.now(db)
        refusal = {"subject": subject, "refused_at": now}
        db.execute(database.upsert(call_back_refusals, "refused_at"), refusal)
        entry = Entry(
            event="call_backs_refused",
            subject=subject,
            caller=caller,
            conversation_id=conversation_id,
            tool="",
        )
        audit.append(db, entry, now)


def _due(rules: Rules, tools: Collection[str], now: float) -> sa.Select[Any]:
    calls, others = telephone_calls.c, call_backs.alias().c
    is_on_a_call = sa.exists().where(calls.subject == _op.subject, calls.expires_at > now)
    is_open = others.result.is_(None) & others.dialled_at.is_not(None)
    is_being_rung = sa.exists().where(others.subject == _op.subject, is_open)
    open_attempts = sa.select(sa.func.count(others.key.distinct())).where(is_open)
    may_be_tried = (_c.due_at <= now) & (_c.attempts < rules.attempts)
    return (
        sa.select(operations)
        .outerjoin(call_backs, _SAME_WRITE)
        .where(
            _op.delivery.in_(UNHEARD),
            _op.settled_at.between(now - rules.within, now - rules.delay),
            _op.held_until <= now - rules.delay,
            _op.tool.in_(tools),
            # Nothing could show that whoever answers is a caller who was never identified.
            _op.caller["id"].as_string().is_not(None),
            _c.operation_id.is_(None) | may_be_tried,
            ~is_on_a_call,
            ~is_being_rung,
            open_attempts.scalar_subquery() < MOST_OPEN,
        )
    )


@contextmanager
def _deciding(
    database: Database, rules: Rules, tools: Collection[str], subject: str
) -> Iterator[tuple[sa.Connection, list[Operation], float]]:
    """A transaction that has this caller to itself, their writes that are due, and the time."""
    with database.writing() as db:
        database.lock(db, _lock_name(subject))
        now = database.now(db)
        theirs = _due(rules, tools, now).where(_op.subject == subject).order_by(_op.id)
        # An outcome that is being told at this moment is waited for, and then left out.
        rows = db.execute(theirs.limit(_MOST_AT_ONCE).with_for_update(of=operations))
        yield db, [from_row(row) for row in rows], now


def _lock_name(subject: str) -> str:
    return f"call back {subject}"


def _set_due(
    database: Database, db: sa.Connection, writes: Sequence[Operation], at: float | None
) -> None:
    for op in writes:
        row = {"operation_id": op.id, "subject": op.subject, "attempts": 0, "due_at": at}
        db.execute(database.upsert(call_backs, "due_at"), row)


def _skip(
    database: Database, db: sa.Connection, writes: Sequence[Operation], why: str, now: float
) -> None:
    _set_due(database, db, writes, None)
    for op in writes:
        _audit(db, op, "call_back_skipped", now, why=why)


def _audit(db: sa.Connection, op: Operation, event: str, now: float, **details: object) -> None:
    entry = Entry(
        event=event,
        subject=op.subject,
        caller=op.caller,
        conversation_id=op.conversation_id,
        tool=op.tool,
        operation_id=op.id,
        details=details,
    )
    audit.append(db, entry, now)
