"""The audit: appending to its hash chains, checking them, and reading them out."""

import json
import secrets
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from meantime.core.writes.identity import digest
from meantime.core.writes.ledger import Entry
from meantime.ledger.schema import audit, chains, details

# What an entry's hash covers, after the hash before it. Stored chains depend on this list.
_HASHED = (
    "chain",
    "position",
    "at",
    "event",
    "tenant",
    "conversation_id",
    "operation_id",
    "tool",
    "operator",
    "erased",
    "details_digest",
)
COLUMNS = (
    "at",
    "event",
    "tenant",
    "caller",
    "conversation_id",
    "operation_id",
    "tool",
    "operator",
    "details",
    "erased",
    "chain",
    "position",
    "details_digest",
    "hash",
)
_MOST_PROBLEMS = 20
# Of a write's history, from each end. Repeats and refusals can make it any length.
MOST_STEPS = 50

_FIRST_CHAIN = sa.select(chains).order_by(chains.c.chain).limit(1)
_FREE_CHAIN = _FIRST_CHAIN.with_for_update(skip_locked=True)
_EXTEND = chains.update().where(chains.c.chain == sa.bindparam("which"))
_INSERT_ENTRY, _INSERT_DETAILS = audit.insert(), details.insert()
SAME_ENTRY = (audit.c.chain == details.c.chain) & (audit.c.position == details.c.position)
_ENTRIES = (
    sa.select(audit, details.c.subject, details.c.salt, details.c.body)
    .outerjoin(details, SAME_ENTRY)
    .execution_options(yield_per=1000)
)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def append(connection: sa.Connection, entry: Entry, now: float) -> None:
    """Call this last in a transaction: it holds a chain until the commit."""
    salt = secrets.token_hex(16)
    body = json.dumps({"caller": entry.caller.id, "details": entry.details})
    place = _link(
        connection,
        at=timestamp(now),
        event=str(entry.event),
        tenant=entry.caller.tenant,
        conversation_id=entry.conversation_id,
        operation_id=entry.operation_id,
        tool=entry.tool,
        operator=entry.operator,
        details_digest=digest(salt, entry.subject, body),
    )
    connection.execute(
        _INSERT_DETAILS, {**place, "subject": entry.subject, "salt": salt, "body": body}
    )


def erase(
    connection: sa.Connection, which: sa.ColumnElement[bool], now: float, event: str, operator: str
) -> int:
    """Remove the details that match, and put on record how many there were."""
    erased = connection.execute(details.delete().where(which)).rowcount
    _link(connection, at=timestamp(now), event=event, operator=operator, erased=erased)
    return erased


def _link(connection: sa.Connection, **fields: Any) -> dict[str, int]:
    # Any chain that nobody holds will do. On SQLite that is always the first.
    tip = connection.execute(_FREE_CHAIN).first()
    tip = tip or connection.execute(_FIRST_CHAIN.with_for_update()).one()
    place = {"chain": tip.chain, "position": tip.length + 1}
    row = dict.fromkeys(_HASHED) | fields | place
    row["hash"] = _hash(tip.hash, row)
    connection.execute(_INSERT_ENTRY, row)
    connection.execute(_EXTEND, {"which": tip.chain, "length": tip.length + 1, "hash": row["hash"]})
    return place


def _hash(previous: str, row: Mapping[Any, Any]) -> str:
    return digest(previous, [row[name] for name in _HASHED])


@dataclass(slots=True)
class Verification:
    entries: int = 0
    erased: int = 0
    problems: list[str] = field(default_factory=list)

    def report(self, problem: str) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(problem)


def verify(connection: sa.Connection) -> Verification:
    found = Verification()
    tips: dict[int, tuple[int, str]] = {}
    erasures_on_record = 0
    for row in connection.execute(_ENTRIES.order_by(audit.c.chain, audit.c.position)):
        length, previous = tips.get(row.chain, (0, ""))
        where = f"Chain {row.chain}, entry {row.position}"
        if row.position != length + 1:
            found.report(f"{where}: the entries before it, from {length + 1}, are missing.")
        elif row.hash != _hash(previous, row._mapping):
            found.report(f"{where} was altered.")
        if row.body is None:
            found.erased += row.details_digest is not None
        elif row.details_digest != digest(row.salt, row.subject, row.body):
            found.report(f"{where}: its details were altered.")
        tips[row.chain] = row.position, row.hash
        erasures_on_record += row.erased or 0
        found.entries += 1
    recorded = {tip.chain: (tip.length, tip.hash) for tip in connection.execute(sa.select(chains))}
    for chain in sorted(recorded.keys() | tips.keys()):
        if tips.get(chain, (0, "")) != recorded.get(chain):
            found.report(f"Chain {chain} does not end where it should: entries are missing.")
    if found.erased != erasures_on_record:
        found.report(
            f"{found.erased} entries have no details, but erasures account for "
            f"{erasures_on_record}."
        )
    return found


@dataclass(frozen=True, slots=True)
class Step:
    """An entry, for an operator. Its details are empty once they are erased."""

    at: str
    event: str
    operator: str | None
    details: dict[str, Any]

    @property
    def seconds(self) -> float:
        return datetime.fromisoformat(self.at).timestamp()


def histories(connection: sa.Connection, operation_ids: Collection[str]) -> dict[str, list[Step]]:
    """Each write's entries, oldest first."""
    order = (audit.c.at, audit.c.chain, audit.c.position)
    number = sa.func.row_number().over(partition_by=audit.c.operation_id, order_by=order)
    total = sa.func.count().over(partition_by=audit.c.operation_id)
    theirs = sa.select(audit, details.c.body, number.label("number"), total.label("total"))
    c = theirs.outerjoin(details, SAME_ENTRY).where(audit.c.operation_id.in_(operation_ids)).cte().c
    query = sa.select(c.operation_id, c.at, c.event, c.operator, c.body).order_by(c.number)
    at_an_end = (c.number <= MOST_STEPS) | (c.number > c.total - MOST_STEPS)
    found: dict[str, list[Step]] = {key: [] for key in operation_ids}
    for row in connection.execute(query.where(at_an_end)):
        found[row.operation_id].append(_step(row))
    return found


def of_conversation(
    connection: sa.Connection, event: str, *, subjects: Collection[str], conversation_id: str
) -> list[Step]:
    """Newest first. It is the subjects that have an index."""
    theirs = details.c.subject.in_(subjects) & (audit.c.conversation_id == conversation_id)
    query = sa.select(audit, details.c.body).join(details, SAME_ENTRY)
    query = query.where(theirs, audit.c.event == event).order_by(audit.c.at.desc())
    return [_step(row) for row in connection.execute(query.limit(MOST_STEPS))]


def _step(row: Any) -> Step:
    return Step(row.at, row.event, row.operator, json.loads(row.body or "{}").get("details", {}))


def export(connection: sa.Connection, *, since: float | None = None) -> Iterator[dict[str, Any]]:
    query = _ENTRIES.order_by(audit.c.at, audit.c.chain, audit.c.position)
    if since is not None:
        query = query.where(audit.c.at >= timestamp(since))
    for row in connection.execute(query):
        fields = {**row._mapping, **json.loads(row.body or "{}")}
        yield {name: fields.get(name) for name in COLUMNS}
