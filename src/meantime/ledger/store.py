"""The engine's transactions. They lock, read and write; what to change is decided elsewhere."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import Applied, Change, Entry, Precedents, Transition
from meantime.core.writes.operation import NEXT, UNHEARD, Operation, State
from meantime.core.writes.transitions import OWNERS_FIRST_SECONDS
from meantime.ledger import audit
from meantime.ledger.database import Database
from meantime.ledger.rows import differences, from_row, to_row
from meantime.ledger.schema import operations

# What a caller's next conversation is told about.
_RECENT_SECONDS = 7 * 86_400
_MOST_OUTSTANDING = 5
# How many of a caller's successes are searched for a request under another fingerprint.
_MOST_COMPARED = 100
_MOST_CHECKED = 10_000

_c = operations.c
_ALL = sa.select(operations)
_LOCKED = _ALL.where(_c.id == sa.bindparam("key")).with_for_update()
_UPDATE = operations.update().where(_c.id == sa.bindparam("key"))
_RENEW = _UPDATE.where(_c.state == State.RUNNING, _c.attempt == sa.bindparam("mine"))
_INSERT = operations.insert()
_MATCHES = _ALL.where(_c.fingerprint == sa.bindparam("key")).order_by(_c.occurrence.desc()).limit(1)
_LATEST = _MATCHES.with_for_update()
# Written so that the planner walks the fingerprint's few rows, not every success in the table.
_LATEST_SUCCESS = _MATCHES.where(_c.state.not_in([s for s in State if s is not State.SUCCEEDED]))
_OF_SUBJECT = (
    _ALL.where(_c.subject == sa.bindparam("key"), _c.state == State.SUCCEEDED)
    .order_by(_c.settled_at.desc())
    .limit(1)
)
_SUCCESSES = _OF_SUBJECT.limit(_MOST_COMPARED)
_UNFINISHED = _ALL.where(_c.subject.in_(sa.bindparam("keys", expanding=True)), _c.state.in_(NEXT))
_ON_RESOURCE = _OF_SUBJECT.where(_c.resource == sa.bindparam("resource"))
_UNFINISHED_ON_RESOURCE = _ALL.where(
    _c.resource == sa.bindparam("key"), _c.state.in_([State.READY, State.RUNNING, State.UNKNOWN])
)
_BY_IDS = _ALL.where(_c.id.in_(sa.bindparam("keys", expanding=True)))

_NOW = sa.bindparam("now", type_=sa.Double)
_OUR_TOOLS = _c.tool.in_(sa.bindparam("tools", expanding=True))
_UNHELD = _c.held_until <= _NOW
_SWEPT = _ALL.where(_c.id.not_in(sa.bindparam("skip", expanding=True))).limit(
    sa.bindparam("most", type_=sa.Integer)
)
_LONG_AGO = _NOW - OWNERS_FIRST_SECONDS
_later = operations.alias().c
_HOLDS_UP_ANOTHER = sa.exists().where(
    _later.resource == _c.resource,
    _later.state == State.READY,
    _later.tool.in_(sa.bindparam("tools", expanding=True)),
)
# One that never started, and is in nobody's way, may wait for its tool until it expires.
_STRANDED = (_c.due_at <= _LONG_AGO) & (
    (_c.expires_at <= _NOW) | (_c.attempt > 0) | _HOLDS_UP_ANOTHER
)
_DUE = _SWEPT.where(_c.due_at <= _NOW, _OUR_TOOLS | _STRANDED).order_by(_c.due_at)
_TO_HAND_OVER = _SWEPT.where(
    _c.hand_at <= _NOW,
    _UNHELD,
    _OUR_TOOLS | ((_c.hand_at <= _LONG_AGO) & (_c.held_until <= _LONG_AGO)),
).order_by(_c.hand_at)
_ALL_UNFINISHED = _ALL.where(_c.state.in_(NEXT)).order_by(_c.created_at).limit(_MOST_CHECKED)


def _outstanding() -> sa.Select[Any]:
    # A short walk of an index for each kind. Joined by OR, they read all that the caller ever did.
    theirs = sa.select(_c.id).where(_c.subject == sa.bindparam("key"), _UNHELD)
    under_way = theirs.where(_c.state.in_(NEXT), _c.confirmed | ~_c.needs_confirmation)
    recent = theirs.where(_c.settled_at > _NOW - _RECENT_SECONDS).order_by(_c.settled_at.desc())
    unheard = (recent.where(_c.delivery == stage).limit(_MOST_OUTSTANDING) for stage in UNHEARD)
    found = sa.union_all(under_way, *(sa.select(query.subquery()) for query in unheard))
    ids = sa.select(found.subquery())
    return _ALL.where(_c.id.in_(ids)).order_by(_c.created_at.desc()).limit(_MOST_OUTSTANDING)


_OUTSTANDING = _outstanding()


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def request(
        self,
        draft: Operation,
        fingerprints: Collection[str],
        decide: Callable[[Precedents, float], Change],
        is_same: Callable[[Operation], bool],
    ) -> Operation:
        with self.database.writing() as db:
            # Two versions of a tool give one request two fingerprints, but only one subject.
            self.database.lock(db, draft.subject)
            # A node of the first release takes only this lock.
            self.database.lock(db, draft.fingerprint)
            precedents = _precedents(db, draft, fingerprints, is_same)
            now = self.database.now(db)
            change = decide(precedents, now)
            if change.operation.id == draft.id:
                db.execute(_INSERT, to_row(change.operation))
                return _audited(db, change, now)
            known = (precedents.latest, precedents.latest_success)
            before = next(op for op in known if op and op.id == change.operation.id)
            return _save(db, before, change, now)

    def apply(
        self, operation_id: str, transition: Transition, *, in_order: bool = False
    ) -> Applied:
        """Raises KeyError if there is no such operation."""
        with self.database.writing() as db:
            if (op := _one(db, _LOCKED, operation_id)) is None:
                raise KeyError(operation_id)
            if in_order and op.resource:
                self.database.lock(db, op.resource)
                if _must_wait(db, op):
                    return Applied(op, False)
            now = self.database.now(db)
            change = transition(op, now)
            return Applied(_save(db, op, change, now), True) if change else Applied(op, False)

    def get(self, operation_ids: Collection[str]) -> list[Operation]:
        with self.database.reading() as db:
            return _many(db, _BY_IDS, keys=list(operation_ids))

    def due(
        self, tools: Collection[str], *, undelivered: bool, skip: Collection[str], limit: int
    ) -> list[Operation]:
        with self.database.reading() as db:
            now = self.database.now(db)
            values = {"tools": list(tools), "skip": list(skip), "most": limit, "now": now}
            found = _many(db, _DUE, **values)
            return found + _many(db, _TO_HAND_OVER, **values) if undelivered else found

    def outstanding(self, subject: str) -> list[Operation]:
        with self.database.reading() as db:
            now = self.database.now(db)
            return _many(db, _OUTSTANDING, key=subject, now=now)[::-1]

    def unfinished(self) -> list[Operation]:
        with self.database.reading() as db:
            # A ledger is checked before it is migrated, so it may lack the newer columns.
            names = {each["name"] for each in sa.inspect(db).get_columns(operations.name)}
            present = (column for column in _c if column.name in names)
            return _many(db, _ALL_UNFINISHED.with_only_columns(*present))

    def renew(self, running: Mapping[str, int], held: Collection[str], lease: float) -> None:
        with self.database.writing() as db:
            until = self.database.now(db) + lease
            # In one order, so that two nodes cannot deadlock.
            for key in sorted({*running, *held}):
                if key in running:
                    db.execute(_RENEW, {"key": key, "mine": running[key], "due_at": until})
                if key in held:
                    db.execute(_UPDATE, {"key": key, "held_until": until})

    def record(self, entry: Entry) -> None:
        with self.database.writing() as db:
            audit.append(db, entry, self.database.now(db))


def _one(db: sa.Connection, query: sa.Select[Any], key: str, **values: str) -> Operation | None:
    row = db.execute(query, {"key": key, **values}).first()
    return from_row(row) if row else None


def _many(db: sa.Connection, query: sa.Select[Any], **values: object) -> list[Operation]:
    return [from_row(row) for row in db.execute(query, values)]


def _precedents(
    db: sa.Connection,
    draft: Operation,
    fingerprints: Collection[str],
    is_same: Callable[[Operation], bool],
) -> Precedents:
    exact = {key: op for key in sorted(fingerprints) if (op := _one(db, _LATEST, key))}
    same = list(exact.values())
    for key, op in exact.items():
        if op.state is not State.SUCCEEDED and (earlier := _one(db, _LATEST_SUCCESS, key)):
            same.append(earlier)
    subjects = {draft.subject, subject_of(Caller(None), draft.conversation_id)}
    # Unfinished ones first, so that one that succeeds between the two queries is still seen.
    theirs = _many(db, _UNFINISHED, keys=list(subjects))
    theirs += [op for key in subjects for op in _many(db, _SUCCESSES, key=key)]
    others = {op.id for op in theirs if op.fingerprint not in fingerprints and is_same(op)}
    same += filter(None, (_one(db, _LOCKED, key) for key in sorted(others)))
    latest = max(same, key=_precedence, default=None)
    successes = (op for op in same if op.state is State.SUCCEEDED)
    success = max(successes, key=_precedence, default=None)
    resource = draft.resource
    return Precedents(
        latest=latest,
        latest_success=success,
        latest_of_subject=success and _one(db, _OF_SUBJECT, draft.subject),
        latest_on_resource=(
            _one(db, _ON_RESOURCE, draft.subject, resource=resource) if resource else None
        ),
        has_unfinished_on_resource=any(
            op.resource == resource and not (op.is_settled or op.awaits_confirmation)
            for op in theirs
        ),
        occurrences=exact[draft.fingerprint].occurrence if draft.fingerprint in exact else 0,
    )


def _precedence(op: Operation) -> tuple[bool, bool, float, int]:
    under_way = not (op.is_settled or op.awaits_confirmation)
    return under_way, not op.is_settled, op.created_at, op.occurrence


def _must_wait(db: sa.Connection, op: Operation) -> bool:
    def place(other: Operation) -> tuple[float, str]:
        return other.ready_at or 0.0, other.id

    # An unknown write that may be retried could otherwise land on top of a later one.
    return op.state is State.READY and any(
        other.state is State.RUNNING or (other.due_at is not None and place(other) < place(op))
        for other in _many(db, _UNFINISHED_ON_RESOURCE, key=op.resource)
    )


def _save(db: sa.Connection, before: Operation, change: Change, now: float) -> Operation:
    if not (op := change.operation).may_run:
        change = replace(change, operation=replace(op, given=op.masked_given))
    if changed := differences(before, change.operation):
        version = before.version + 1
        db.execute(_UPDATE, {"key": before.id, **changed, "version": version})
        change = replace(change, operation=replace(change.operation, version=version))
    return _audited(db, change, now)


def _audited(db: sa.Connection, change: Change, now: float) -> Operation:
    op = change.operation
    if change.event:
        entry = Entry(
            event=change.event,
            subject=op.subject,
            caller=op.caller,
            conversation_id=op.conversation_id,
            tool=op.tool,
            operation_id=op.id,
            operator=change.operator,
            details=change.details,
        )
        audit.append(db, entry, now)
    return op
