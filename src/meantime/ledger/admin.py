"""What operators do with the ledger: look, decide, and erase."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.writes import transitions
from meantime.core.writes.ledger import Change, Refused, Transition
from meantime.core.writes.operation import Operation, State
from meantime.ledger import audit, erasure
from meantime.ledger.database import Database
from meantime.ledger.erasure import UNDELIVERED, Erasure
from meantime.ledger.rows import from_row
from meantime.ledger.schema import operations
from meantime.ledger.search import Place, writes_in
from meantime.ledger.store import Store

SHORTEST_ID = 6
_c = operations.c
_ORDER = (_c.created_at, _c.id)
# As `Operation.status` has it: an attempt overran, or is being made again.
_STILL_UNKNOWN = _c.state.in_([State.READY, State.RUNNING]) & _c.delivery.is_not(None)


class Admin:
    """In its lists, a tenant of None is every tenant, and an empty one is callers with none."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._store = Store(database)

    def awaiting_approval(
        self, *, tenant: str | None, limit: int, after: Place | None = None
    ) -> list[Operation]:
        confirmed = _c.confirmed | ~_c.needs_confirmation
        query = sa.select(operations).where(_c.state == State.PROPOSED, confirmed)
        with self._database.reading() as db:
            query = query.where(_c.expires_at > self._database.now(db)).order_by(*_ORDER)
            query = query.where(sa.tuple_(*_ORDER) > after) if after else query
            return _listed(db, query, tenant, limit)

    def writes(
        self,
        *,
        state: State | None,
        undelivered: bool,
        tenant: str | None,
        limit: int,
        after: Place | None = None,
    ) -> list[Operation]:
        """Newest first, each as time has left it even if no worker is up to record that."""
        query = sa.select(operations).order_by(*map(sa.desc, _ORDER))
        query = query.where(sa.tuple_(*_ORDER) < after) if after else query
        with self._database.reading() as db:
            now = self._database.now(db)
            lapsed = (_c.state == State.RUNNING) & (_c.due_at <= now)
            if state is State.UNKNOWN:
                query = query.where((_c.state == state) | lapsed | _STILL_UNKNOWN)
            elif state:
                query = query.where(_c.state == state, ~lapsed)
            if undelivered:
                query = query.where((UNDELIVERED | lapsed) & (_c.held_until <= now))
            found = _listed(db, query, tenant, limit)
        return [change.operation if (change := transitions.lapse(op, now)) else op for op in found]

    def get(self, operation_id: str) -> Operation | None:
        return next(iter(self._store.get([operation_id])), None)

    def of_conversation(
        self, conversation_id: str, *, tenant: str | None, limit: int
    ) -> list[Operation]:
        """Those that it asked for, and earlier ones that it dealt with too."""
        joined = writes_in(self._database, conversation_id)
        with self._database.reading() as db:
            own = db.scalars(sa.select(_c.id).where(_c.conversation_id == conversation_id))
            query = sa.select(operations).where(_c.id.in_({*own, *joined}))
            return _listed(db, query.order_by(_c.created_at), tenant, limit)

    def approve(self, key: str, approver: str, roles: Collection[str]) -> Operation:
        return self._act(
            key, approver, partial(transitions.approve, approver=approver, roles=roles)
        )

    def reject(
        self, key: str, approver: str, roles: Collection[str], note: str | None
    ) -> Operation:
        rejection = partial(transitions.reject, approver=approver, roles=roles, note=note)
        return self._act(key, approver, rejection)

    def resolve(self, key: str, operator: str, *, happened: bool, note: str | None) -> Operation:
        resolution = partial(transitions.resolve, happened=happened, operator=operator, note=note)
        return self._act(key, operator, resolution)

    def cancel(self, key: str, operator: str, note: str | None) -> Operation:
        return self._act(key, operator, partial(transitions.cancel, operator=operator, note=note))

    def mark_told(self, key: str, operator: str, note: str | None) -> Operation:
        return self._act(key, operator, partial(transitions.tell, operator=operator, note=note))

    def verify(self) -> audit.Verification:
        with self._database.reading(snapshot=True) as db:
            return audit.verify(db)

    def export(self, since: float | None) -> Iterator[dict[str, Any]]:
        with self._database.reading(snapshot=True) as db:
            yield from audit.export(db, since=since)

    def erase(self, caller: Caller, operator: str) -> Erasure:
        """Forget one caller."""
        return erasure.erase(self._database, caller, operator)

    def prune(self, days: int, operator: str) -> Erasure:
        """Forget what was settled over `days` ago and is owed to nobody."""
        return erasure.prune(self._database, days, operator)

    def _act(self, key: str, operator: str, transition: Transition) -> Operation:
        if not (operator.strip() and operator.isprintable()):
            raise Refused("Say who you are, in printable characters.")
        operation_id = self._whole_id(key.strip().lower())
        try:
            return self._store.apply(operation_id, transition).operation
        except Refused as refusal:
            why = {"why": str(refusal)}
            self._store.apply(operation_id, lambda op, _: Change(op, "refused", why, operator))
            raise

    def _whole_id(self, start: str) -> str:
        if len(start) < SHORTEST_ID or not (start.isascii() and start.isalnum()):
            raise Refused(f"Give a write's id, or at least its first {SHORTEST_ID} characters.")
        with self._database.reading() as db:
            query = sa.select(_c.id).where(_c.id.between(start, start.ljust(32, "f"))).limit(2)
            found: list[str] = list(db.scalars(query))
        if len(found) != 1:
            raise Refused(f"{'Several writes have' if found else 'No write has'} the id {start}.")
        return found[0]


def _listed(
    db: sa.Connection, query: sa.Select[tuple[object, ...]], tenant: str | None, limit: int
) -> list[Operation]:
    query = query if tenant is None else query.where(_c.tenant == (tenant or None))
    return [from_row(row) for row in db.execute(query.limit(limit))]
