"""What one node leaves for another: a caller's held writes, and notes that last a minute or two."""

from collections.abc import Collection

import sqlalchemy as sa

from meantime.core.writes.operation import Operation
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import notes, operations
from meantime.ledger.stored_text import storable

MOST_WRITES = 64
NOTE_SECONDS = 120.0


def writes_left(database: Database, subject: str, also: Collection[str]) -> list[Operation]:
    """This subject's writes that a conversation still holds, and those of theirs in `also`."""
    c = operations.c
    with database.reading() as db:
        wanted = (c.held_until > database.now(db)) | c.id.in_([storable(key) for key in also])
        query = sa.select(operations).where(c.subject == subject, wanted)
        rows = db.execute(query.order_by(c.created_at.desc()).limit(MOST_WRITES))
        return [from_row(row) for row in rows][::-1]


def write_note(database: Database, key: str, text: str, *, replace: bool) -> bool:
    """Returns whether it was written."""
    insert = database.upsert(notes, *(("text", "expires_at") if replace else ()))
    with database.writing() as db:
        now = database.now(db)
        db.execute(notes.delete().where(notes.c.key == key, notes.c.expires_at <= now))
        note = {"key": key, "text": text, "expires_at": now + NOTE_SECONDS}
        written = db.scalar(insert.values(note).returning(notes.c.key))
    return written is not None


def read_note(database: Database, key: str) -> str | None:
    with database.reading() as db:
        fresh = notes.c.expires_at > database.now(db)
        text: str | None = db.scalar(sa.select(notes.c.text).where(notes.c.key == key, fresh))
    return text
