"""Reading the records of conversations. A tenant of None is every tenant."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa

from meantime.core.caller import Caller
from meantime.core.text import iso_time
from meantime.core.writes.identity import subject_of
from meantime.core.writes.operation import Operation
from meantime.ledger import audit, call_log
from meantime.ledger.database import Database
from meantime.ledger.full_text import matching
from meantime.ledger.full_text.terms import terms_of
from meantime.ledger.schema import conversations, events, summaries, tenant_key
from meantime.ledger.stored_text import loads, storable

# For common words alone, one request tests no more conversations than this.
SEARCHED_AT_ONCE = 20_000

# Where a list left off: a time and an id.
Place = tuple[float, str]

_TRANSCRIPT = '{"type":"transcript"'

_c = conversations.c
_place = sa.tuple_(_c.started_at, _c.id)
_NEWEST_FIRST = (_c.started_at.desc(), _c.id.desc())
_SHOWN = sa.select(
    _c.id, _c.tenant, _c.caller, _c.started_at, _c.seen_at, _c.reason, _c.words_until
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """Durations are seconds. `reason` is null while it is live, and `lost` if its node died.

    `scripted` means that the emulator answered, whose tokens are made up.
    """

    id: str
    caller: str | None
    tenant: str | None
    started_at: str
    ended_at: str | None
    reason: str | None
    has_transcript: bool
    model: str | None
    scripted: bool
    seconds: float
    calls: int
    tools: list[str]
    first_audio_p50: float | None
    dead_air: float
    longest_dead_air: float
    without_speech: float
    claims_caught: int
    reconnects: int
    tokens: int
    estimated_dollars: float | None
    business_results: dict[str, int]


def find(
    database: Database,
    *,
    tenant: str | None,
    text: str,
    caller: str | None,
    live: bool,
    after: Place | None,
    limit: int,
) -> tuple[list[Conversation], Place | None]:
    """Newest first, and where to go on from, which a short page may have too."""
    with database.reading() as db:
        now = database.now(db)
        among = [_of_caller(tenant, caller)] if caller else _of_tenant(tenant)
        among += [call_log.is_live(now)] if live else []
        among += [_place < after] if after else []
        terms = terms_of(text)
        if text.strip() and not terms:
            return [], None
        calls, last = {term: matching.calls_with(database, db, term, now) for term in terms}, None
        if rare := [ids for ids in calls.values() if ids is not None]:
            if not (candidates := set.intersection(*rare)):
                return [], None
            among.append(_c.id.in_(candidates))
        elif terms:
            places = sa.select(_c.started_at, _c.id).where(*among).order_by(*_NEWEST_FIRST)
            if edge := db.execute(places.offset(SEARCHED_AT_ONCE - 1).limit(1)).first():
                last = edge.started_at, edge.id
                among.append(_place >= last)
        among += [matching.has(database, term, now) for term, ids in calls.items() if ids is None]
        rows = db.execute(_SHOWN.where(*among).order_by(*_NEWEST_FIRST).limit(limit + 1)).all()
        if len(rows) > limit:
            last = rows[limit - 1].started_at, rows[limit - 1].id
        return _described(db, rows[:limit], now), last


def one(database: Database, conversation_id: str, *, tenant: str | None) -> Conversation | None:
    with database.reading() as db:
        rows = db.execute(_SHOWN.where(_c.id == conversation_id, *_of_tenant(tenant))).all()
        return next(iter(_described(db, rows, database.now(db))), None)


def events_of(
    database: Database, conversation: Conversation, *, after: int, limit: int
) -> list[dict[str, Any]]:
    query = sa.select(events).where(events.c.conversation_id == conversation.id)
    query = query.where(events.c.position > after).order_by(events.c.position).limit(limit)
    with database.reading() as db:
        rows = db.execute(query).all()
    return [
        {"position": row.position}
        | loads(row.event)
        | (loads(row.words) if row.words and conversation.has_transcript else {})
        for row in rows
    ]


def writes_in(database: Database, conversation_id: str) -> list[str]:
    """The ids of the writes that it dealt with, whichever conversation asked for them first."""
    query = sa.select(events.c.event).where(events.c.conversation_id == conversation_id)
    with database.reading() as db:
        found = db.scalars(query.where(events.c.event.contains('"operation_id":"')))
        return list({loads(event)["operation_id"] for event in found})


def end_of_transfer(database: Database, conversation: Conversation) -> audit.Step | None:
    """A carrier reports it after the conversation has ended."""
    if conversation.reason != "transferred":
        return None
    return next(iter(_audited(database, conversation.id, "transfer_ended")), None)


def neighbours(database: Database, conversation_id: str) -> tuple[str | None, str | None]:
    """The conversations before and after this one in the same telephone call."""
    earlier = later = None
    for step in _audited(database, conversation_id, "went_on"):
        if step.details["later"] == conversation_id:
            earlier = step.details["earlier"]
        else:
            later = step.details["later"]
    return earlier, later


def _audited(database: Database, conversation_id: str, event: str) -> list[audit.Step]:
    whose = sa.select(_c.subject, _c.first_subject).where(_c.id == conversation_id)
    with database.reading() as db:
        subjects = list(db.execute(whose).first() or ())
        return audit.of_conversation(db, event, subjects=subjects, conversation_id=conversation_id)


def turns_before_approval(
    database: Database, writes: Sequence[Operation], *, tenant: str | None, limit: int
) -> dict[str, list[dict[str, Any]]]:
    """For each write, what was last said in its conversation before it began to wait."""
    e, calls = events.c, {op.conversation_id for op in writes}
    is_turn = e.event.startswith(_TRANSCRIPT) & e.words.is_not(None)
    query = sa.select(e.conversation_id, e.event, e.words).order_by(e.position)
    query = query.where(is_turn | e.event.contains('"pending_approval"'))
    logs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    with database.reading() as db:
        kept = sa.select(_c.id).where(_c.id.in_(calls), _c.words_until > database.now(db))
        readable = db.scalars(kept.where(*_of_tenant(tenant))).all()
        for call, event, words in db.execute(query.where(e.conversation_id.in_(readable))):
            logs[call].append((event, words))
    found = {}
    for op in writes:
        said = []
        for event, words in logs[op.conversation_id]:
            if event.startswith(_TRANSCRIPT):
                said.append((event, words))
            elif op.id in event:
                break
        found[op.id] = [loads(event) | loads(words) for event, words in said[-limit:]]
    return found


def _of_tenant(tenant: str | None) -> list[sa.ColumnElement[bool]]:
    return [] if tenant is None else [_c.tenant == tenant_key(tenant)]


def _of_caller(tenant: str | None, caller: str) -> sa.ColumnElement[bool]:
    if tenant is None:
        return _c.caller == storable(caller)
    # A subject is a digest of both.
    return _c.subject == subject_of(Caller(caller, tenant=tenant or None), "")


def _described(db: sa.Connection, rows: Sequence[Any], now: float) -> list[Conversation]:
    query = sa.select(summaries).where(summaries.c.conversation_id.in_([row.id for row in rows]))
    stored = {key: loads(summary) for key, summary in db.execute(query)}
    found = []
    # One may have been erased between the two queries.
    for row in (row for row in rows if row.id in stored):
        summary, is_lost = stored[row.id], row.seen_at <= now - call_log.LOST_AFTER_SECONDS
        if row.reason is None:
            summary["seconds"] = (row.seen_at if is_lost else now) - row.started_at
        ended_at = row.started_at + summary["seconds"] if row.reason or is_lost else None
        found.append(
            Conversation(
                id=row.id,
                caller=row.caller,
                tenant=row.tenant or None,
                started_at=iso_time(row.started_at),
                ended_at=audit.timestamp(ended_at) if ended_at else None,
                reason=row.reason or ("lost" if is_lost else None),
                has_transcript=(row.words_until or 0) > now,
                # During an upgrade, a newer node may have written more.
                **{f.name: summary[f.name] for f in fields(Conversation) if f.name in summary},
            )
        )
    return found
