"""Writing and erasing the records of conversations. Any write may be repeated safely."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from meantime.ledger import figures
from meantime.ledger.database import Database
from meantime.ledger.schema import conversations, events, notes, summaries, tenant_key, turns

# A node writes each of its conversations at least this often.
HEARTBEAT_SECONDS = 10.0
LOST_AFTER_SECONDS = 3 * HEARTBEAT_SECONDS
TURNS_KEPT_SECONDS = 300.0
_SWEPT_AT_ONCE = 200

_c = conversations.c
_CHANGING = ("tenant", "labels", "words", "words_until", "seen_at", "reason", "caller", "subject")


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
    labels: str
    words: str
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


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def folded(text: str) -> str:
    """The form in which text is searched."""
    return unicodedata.normalize("NFKC", storable(text)).casefold().replace("\u2019", "'")


def dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.encode(errors="replace").decode()


loads = json.JSONDecoder(parse_constant=lambda _: None).decode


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
        if uncounted:
            figures.add(database, db, uncounted)


def earlier_turns(
    database: Database, conversation_id: str, subject: str
) -> list[tuple[str, str]] | None:
    theirs = (turns.c.conversation_id == storable(conversation_id)) & (turns.c.subject == subject)
    with database.reading() as db:
        recent = turns.c.expires_at > database.now(db)
        found = db.scalar(sa.select(turns.c.turns).where(theirs, recent))
    return None if found is None else [(role, text) for role, text in loads(found)]


def sweep(database: Database) -> bool:
    """Delete what has outlived its time. Returns whether there is more."""
    with database.writing() as db:
        database.lock(db, "sweep")
        now = database.now(db)
        db.execute(turns.delete().where(turns.c.expires_at <= now))
        db.execute(notes.delete().where(notes.c.expires_at <= now))
        figures.sweep(db, now)
        due = db.scalars(sa.select(_c.id).where(_c.words_until <= now).limit(_SWEPT_AT_ONCE)).all()
        if due:
            spoken = events.c.conversation_id.in_(due) & events.c.words.is_not(None)
            db.execute(events.update().where(spoken).values(words=None))
            expired = conversations.update().where(_c.id.in_(due))
            db.execute(expired.values(words="", words_until=None))
    return len(due) == _SWEPT_AT_ONCE


def is_live(now: float) -> sa.ColumnElement[bool]:
    return _c.reason.is_(None) & (_c.seen_at > now - LOST_AFTER_SECONDS)


def delete(db: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    for table in (events, summaries, turns):
        db.execute(table.delete().where(table.c.conversation_id.in_(sa.select(_c.id).where(which))))
    return db.execute(conversations.delete().where(which)).rowcount


def _row(update: Update, now: float) -> dict[str, Any]:
    return {
        "id": update.id,
        "tenant": tenant_key(update.tenant),
        "started_at": now - update.age,
        "labels": folded(update.labels),
        "words": folded(update.words),
        "words_until": now + update.words_seconds if update.words_seconds else None,
        "seen_at": now,
        "reason": update.reason,
        "caller": update.caller and storable(update.caller),
        "subject": update.subject,
        "first_subject": update.first_subject,
    }


def _uncounted(
    db: sa.Connection, updates: Sequence[Update], now: float
) -> list[tuple[str, float, figures.Counts]]:
    """A commit may have gone through though it seemed to fail, and then it comes again."""
    ended = {u.id: (tenant_key(u.tenant), now - u.age, u.counts) for u in updates if u.counts}
    if ended:
        for key, reason in db.execute(sa.select(_c.id, _c.reason).where(_c.id.in_(ended))):
            if reason is not None:
                del ended[key]
    return list(ended.values())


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
