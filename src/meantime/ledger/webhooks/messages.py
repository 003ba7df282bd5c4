"""Each webhook reads the audit from its own cursors, and keeps a row until its message is taken.

An entry is committed with the change that it records, so no crash can come between the two.
Each type of message has its own cursors, since agents that share a URL may want different types.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from meantime.core import webhook_messages
from meantime.core.webhook_messages import Message
from meantime.core.writes.operation import Operation
from meantime.ledger import audit
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import audit as entries
from meantime.ledger.schema import chains, details, operations
from meantime.ledger.schema import webhook_cursors as cursors
from meantime.ledger.schema import webhook_messages as messages

# Longer than any attempt. After it, another node sends what a dead one had taken.
LEASE_SECONDS = 30.0
_ENTRIES_AT_ONCE = 500

_m, _e = messages.c, entries.c
_ENDPOINT = sa.bindparam("key", type_=sa.Text)
_BEHIND = (
    sa.select(cursors, chains.c.length)
    .join(chains, chains.c.chain == cursors.c.chain)
    .where(cursors.c.endpoint.in_(sa.bindparam("cursors", expanding=True)))
    .where(cursors.c.position < chains.c.length)
)
_IS_DUE = (_m.endpoint == _ENDPOINT) & (_m.due_at <= sa.bindparam("now", type_=sa.Double))
_HAS_WORK = sa.select(_BEHIND.exists() | sa.exists().where(_IS_DUE))
_ITS_ENTRY = (_m.chain == _e.chain) & (_m.position == _e.position)
_DUE = (
    sa.select(_m.id, _m.type, _m.attempts, entries, details.c.body)
    .select_from(messages.join(entries, _ITS_ENTRY).outerjoin(details, audit.SAME_ENTRY))
    .where(_IS_DUE)
    .order_by(_m.due_at, _e.at)
    .with_for_update(of=messages, skip_locked=True)
)
# Those that have failed, as opposed to those that only await their first attempt.
_FAILING = _m.error.is_not(None)


class Endpoint(NamedTuple):
    key: str
    address: str
    types: Collection[str]

    def cursor_for(self, message_type: str) -> str:
        return f"{self.key} {message_type}"

    @property
    def cursors(self) -> list[str]:
        return [self.cursor_for(each) for each in self.types]


class Result(NamedTuple):
    """How an attempt ended. With an error and no `again_in`, it is left to an operator."""

    message: Message
    error: str | None = None
    again_in: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Failing:
    """A message that has not been accepted. With no `next_attempt_at`, it awaits an operator."""

    id: str
    address: str
    type: str
    at: str
    tenant: str | None
    conversation_id: str
    operation_id: str | None
    attempts: int
    error: str
    next_attempt_at: str | None


def register(database: Database, endpoint: Endpoint, *, seconds_ago: float) -> None:
    """A webhook or a type that is new to this ledger starts from when its process did."""
    with database.writing() as db:
        since = audit.timestamp(database.now(db) - seconds_ago)
        # The tips first, so that an entry that comes between the two queries is still sent.
        places = {tip.chain: tip.length for tip in db.execute(sa.select(chains))}
        for chain, position in db.execute(sa.select(_e.chain, _e.position).where(_e.at > since)):
            places[chain] = min(places[chain], position - 1)
        rows = [
            {"endpoint": cursor, "chain": chain, "position": position}
            for cursor in sorted(endpoint.cursors)
            for chain, position in sorted(places.items())
        ]
        db.execute(database.upsert(cursors), rows)


def exchange(
    database: Database, endpoint: Endpoint, results: Sequence[Result], wanted: int
) -> tuple[list[Message], bool]:
    """Record these results, and take the next messages. Also says whether to ask again at once."""
    if not results:
        with database.reading() as db:
            ours = {"key": endpoint.key, "cursors": endpoint.cursors, "now": database.now(db)}
            if not db.scalar(_HAS_WORK, ours):
                return [], False
    with database.writing() as db:
        database.lock(db, f"webhook {endpoint.key}")
        now = database.now(db)
        for result in results:
            _record(db, endpoint, result, now)
        is_behind = _read_audit(database, db, endpoint, now)
        return _take(db, endpoint, now, wanted), is_behind


def failing(database: Database, *, tenant: str | None, limit: int) -> list[Failing]:
    """Oldest first. A tenant of None is every tenant, and an empty one is callers with none."""
    query = sa.select(messages, _e.at, _e.tenant, _e.conversation_id, _e.operation_id)
    query = query.join(entries, _ITS_ENTRY).where(_FAILING).order_by(_e.at, _m.id).limit(limit)
    query = query if tenant is None else query.where(_e.tenant == (tenant or None))
    with database.reading() as db:
        return [
            Failing(
                id=row.id,
                address=row.address,
                type=row.type,
                at=row.at,
                tenant=row.tenant,
                conversation_id=row.conversation_id,
                operation_id=row.operation_id,
                attempts=row.attempts,
                error=row.error,
                next_attempt_at=row.due_at and audit.timestamp(row.due_at),
            )
            for row in db.execute(query)
        ]


def retry(
    database: Database,
    message_id: str | None,
    *,
    address: str | None = None,
    tenant: str | None = None,
) -> int:
    """Start the attempts afresh, for one failing message or all. Returns how many there were."""
    with database.writing(patient=True) as db:
        afresh = messages.update().values(attempts=0, due_at=database.now(db))
        return db.execute(afresh.where(*_chosen(message_id, address, tenant))).rowcount


def drop(
    database: Database,
    message_id: str | None,
    *,
    address: str | None = None,
    tenant: str | None = None,
) -> int:
    with database.writing(patient=True) as db:
        return db.execute(messages.delete().where(*_chosen(message_id, address, tenant))).rowcount


def forget(db: sa.Connection, erased: sa.ColumnElement[bool]) -> None:
    """Delete the messages about the audit details that match."""
    its = sa.exists().where(details.c.chain == _m.chain, details.c.position == _m.position, erased)
    db.execute(messages.delete().where(its))


def _chosen(
    message_id: str | None, address: str | None, tenant: str | None
) -> list[sa.ColumnElement[bool]]:
    given = ((_m.id, message_id), (_m.address, address))
    chosen = [column == value for column, value in given if value is not None]
    theirs = sa.exists().where(_ITS_ENTRY, _e.tenant == (tenant or None))
    return [_FAILING, *chosen, *([] if tenant is None else [theirs])]


def _record(db: sa.Connection, endpoint: Endpoint, result: Result, now: float) -> None:
    row = (_m.endpoint == endpoint.key) & (_m.id == result.message.id)
    if result.error is None:
        db.execute(messages.delete().where(row))
        return
    due_at = None if result.again_in is None else now + result.again_in
    # After this node's lease, another may have taken the message.
    still_ours = row & (_m.attempts == result.message.attempt)
    db.execute(messages.update().where(still_ours).values(error=result.error, due_at=due_at))


def _read_audit(database: Database, db: sa.Connection, endpoint: Endpoint, now: float) -> bool:
    """A chain is locked until its entry commits, so nothing can turn up behind a cursor."""
    room = _ENTRIES_AT_ONCE
    rows: list[sa.Row[Any]] = []
    behind = db.execute(_BEHIND, {"cursors": endpoint.cursors}).all()
    read_to = {(each.endpoint, each.chain): each.position for each in behind}
    for chain, length in {each.chain: each.length for each in behind}.items():
        if not room:
            break
        position = min(each.position for each in behind if each.chain == chain)
        last = min(length, position + room)
        room -= last - position
        unread = (_e.chain == chain) & _e.position.between(position + 1, last)
        query = sa.select(entries).join(details, audit.SAME_ENTRY).where(unread)
        query = query.where(_e.event.in_(webhook_messages.SOURCES)).order_by(_e.position)
        rows += db.execute(query).all()
        ours = cursors.c.endpoint.in_(endpoint.cursors) & (cursors.c.chain == chain)
        db.execute(cursors.update().where(ours, cursors.c.position < last).values(position=last))
    ops = _operations(db, rows)
    new = [
        {
            "endpoint": endpoint.key,
            "id": webhook_messages.id_of(kind, row.event, row.operation_id or row.conversation_id),
            "address": endpoint.address,
            "type": kind,
            "chain": row.chain,
            "position": row.position,
            "attempts": 0,
            "due_at": now,
        }
        for row in rows
        if (kind := webhook_messages.type_of(row.event, ops.get(row.operation_id)))
        and row.position > read_to.get((endpoint.cursor_for(kind), row.chain), row.position)
    ]
    if new:
        db.execute(database.upsert(messages), new)
    return not room


def _take(db: sa.Connection, endpoint: Endpoint, now: float, wanted: int) -> list[Message]:
    rows = db.execute(_DUE.limit(wanted), {"key": endpoint.key, "now": now}).all()
    ops, taken = _operations(db, rows), []
    for row in rows:
        this = (_m.endpoint == endpoint.key) & (_m.id == row.id)
        if row.body is None or (row.operation_id and row.operation_id not in ops):
            # Its caller is being erased.
            db.execute(messages.delete().where(this))
            continue
        lease = {"attempts": row.attempts + 1, "due_at": now + LEASE_SECONDS}
        db.execute(messages.update().where(this).values(lease))
        personal = json.loads(row.body)
        taken.append(
            Message(
                id=row.id,
                type=row.type,
                attempt=row.attempts + 1,
                at=row.at,
                conversation_id=row.conversation_id,
                caller=personal["caller"],
                tenant=row.tenant,
                operator=row.operator,
                details=personal["details"],
                op=ops.get(row.operation_id),
            )
        )
    return taken


def _operations(db: sa.Connection, rows: Sequence[sa.Row[Any]]) -> dict[str, Operation]:
    keys = {row.operation_id for row in rows if row.operation_id}
    found = db.execute(sa.select(operations).where(operations.c.id.in_(keys))) if keys else ()
    return {row.id: from_row(row) for row in found}
