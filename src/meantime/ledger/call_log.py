"""Writing and erasing the records of conversations. Any write may be repeated safely."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from meantime.ledger import figures, schema, write_figures
from meantime.ledger.database import Database
from meantime.ledger.full_text import index, passages
from meantime.ledger.schema import conversations, events, notes, summaries, tenant_key, turns
from meantime.ledger.stored_text import dumps, loads, storable

# A node writes each of its conversations at least this often.
HEARTBEAT_SECONDS = 10.0
LOST_AFTER_SECONDS = 3 * HEARTBEAT_SECONDS
TURNS_KEPT_SECONDS = 300.0
_SWEPT_AT_ONCE = 200

_c = conversations.c
_CHANGING = ("tenant", "words_until", "seen_at", "reason", "caller", "subject")


@dataclass(frozen=True, slots=True, kw_only=True)
class Update:
    """What is new in one conversation, which began `age` seconds ago."""

    id: str
    age: float
    tenant: str | None
    caller: str | None
    subject: str
    first_subject: str
    reason: str | None
    # Zero where transcripts are not stored.
    words_seconds: float
    # Each is its position, what happened and its words.
    events: Sequence[tuple[int, str, str | None]]
    # None if it has not changed.
    summary: dict[str, Any] | None
    # None if they have not changed, and empty to delete them.
    turns: Sequence[tuple[str, str]] | None
    # Only once it has ended.
    counts: figures.Counts | None


def save(database: Database, updates: Sequence[Update]) -> None:
    with database.writing() as db:
        now = database.now(db)
        uncounted = _uncounted(db, updates, now)
        db.execute(database.upsert(conversations, *_CHANGING), [_row(u, now) for u in updates])
        if rows := [
            {"conversation_id": u.id, "summary": dumps(u.summary)} for u in updates if u.summary
        ]:
            db.execute(database.upsert(summaries, "summary"), rows)
        if new := [
            {"conversation_id": u.id, "position": position, "event": event, "words": words}
            for u in updates
            for position, event, words in u.events
        ]:
            db.execute(database.upsert(events), new)
        _save_turns(database, db, updates, now)
        if changed := [call for update in updates if (call := _to_index(update, now))]:
            passages.refresh(db, changed)
        if uncounted:
            figures.add(database, db, uncounted.values())
            write_figures.expect(database, db, uncounted)


def earlier_turns(
    database: Database, conversation_id: str, subject: str
) -> list[tuple[str, str]] | None:
    theirs = (turns.c.conversation_id == storable(conversation_id)) & (turns.c.subject == subject)
    with database.reading() as db:
        recent = turns.c.expires_at > database.now(db)
        found = db.scalar(sa.select(turns.c.turns).where(theirs, recent))
    return None if found is None else [(role, text) for role, text in loads(found)]


def sweep(database: Database) -> bool:
    """Delete what has outlived its time, and index what is not. Returns whether there is more."""
    with database.writing() as db:
        database.lock(db, "sweep")
        now = database.now(db)
        for table in (turns, notes, schema.telephone_calls):
            db.execute(table.delete().where(table.c.expires_at <= now))
        figures.sweep(db, now)
        due = db.scalars(sa.select(_c.id).where(_c.words_until <= now).limit(_SWEPT_AT_ONCE)).all()
        if due:
            spoken = events.c.conversation_id.in_(due) & events.c.words.is_not(None)
            db.execute(events.update().where(spoken).values(words=None))
            expired = conversations.update().where(_c.id.in_(due))
            db.execute(expired.values(words="", words_until=None))
        p = schema.passages.c
        old = sa.select(p.number).where(p.until <= now).limit(_SWEPT_AT_ONCE)
        gone = db.execute(schema.passages.delete().where(p.number.in_(old))).rowcount
        if _SWEPT_AT_ONCE in (len(due), gone, _index_older_records(db)):
            return True
        index.tidy(database, db)
    return False


def is_live(now: float) -> sa.ColumnElement[bool]:
    return _c.reason.is_(None) & (_c.seen_at > now - LOST_AFTER_SECONDS)


def delete(db: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    # Locked first, or a sweep that is indexing one would leave its passages behind.
    ids = db.scalars(sa.select(_c.id).where(which).with_for_update()).all()
    for table in (events, summaries, turns, schema.passages):
        db.execute(table.delete().where(table.c.conversation_id.in_(ids)))
    return db.execute(conversations.delete().where(_c.id.in_(ids))).rowcount


def _row(update: Update, now: float) -> dict[str, Any]:
    return {
        "id": update.id,
        "tenant": tenant_key(update.tenant),
        "started_at": now - update.age,
        "labels": "",
        "words": "",
        "words_until": _words_until(update, now),
        "seen_at": now,
        "reason": update.reason,
        "caller": update.caller and storable(update.caller),
        "subject": update.subject,
        "first_subject": update.first_subject,
    }


def _uncounted(
    db: sa.Connection, updates: Sequence[Update], now: float
) -> dict[str, tuple[str, float, figures.Counts]]:
    """A commit may have gone through though it seemed to fail, and then it comes again."""
    ended = {u.id: (tenant_key(u.tenant), now - u.age, u.counts) for u in updates if u.counts}
    if ended:
        for key, reason in db.execute(sa.select(_c.id, _c.reason).where(_c.id.in_(ended))):
            if reason is not None:
                del ended[key]
    return ended


def _words_until(update: Update, now: float) -> float | None:
    return now + update.words_seconds if update.words_seconds else None


def _to_index(update: Update, now: float) -> passages.Call | None:
    adding = (at for at, event, words in update.events if passages.adds_to_passages(event, words))
    if (position := next(adding, None)) is None and not update.summary:
        return None
    return passages.Call(
        id=update.id,
        caller=update.caller,
        reason=update.reason,
        words_until=_words_until(update, now),
        position=position,
    )


def _index_older_records(db: sa.Connection) -> int:
    """Those that a release without the index wrote, newest first. Returns how many."""
    query = sa.select(_c.id, _c.caller, _c.reason, _c.words_until).where(schema.UNINDEXED)
    query = query.order_by(_c.started_at.desc()).limit(_SWEPT_AT_ONCE)
    rows = db.execute(query.with_for_update(skip_locked=True))
    if calls := [passages.Call(**row._asdict(), position=0) for row in rows]:
        passages.refresh(db, calls)
        indexed = conversations.update().where(_c.id.in_([call.id for call in calls]))
        db.execute(indexed.values(labels="", words=""))
    return len(calls)


def _save_turns(
    database: Database, db: sa.Connection, updates: Sequence[Update], now: float
) -> None:
    until = now + TURNS_KEPT_SECONDS
    if changed := [
        {
            "conversation_id": u.id,
            "subject": u.subject,
            "expires_at": until,
            "turns": dumps(u.turns),
        }
        for u in updates
        if u.turns
    ]:
        db.execute(database.upsert(turns, "expires_at", "turns"), changed)
    if same := [u.id for u in updates if u.turns is None]:
        db.execute(turns.update().where(turns.c.conversation_id.in_(same)).values(expires_at=until))
    if gone := [u.id for u in updates if u.turns is not None and not u.turns]:
        db.execute(turns.delete().where(turns.c.conversation_id.in_(gone)))
