"""Which conversations have a search's terms, and their excerpts."""

from collections import defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from meantime.ledger.database import Database
from meantime.ledger.full_text import index
from meantime.ledger.full_text.excerpts import Excerpt, best_of
from meantime.ledger.full_text.passages import Line
from meantime.ledger.full_text.terms import Term, terms_of
from meantime.ledger.schema import conversations, passages
from meantime.ledger.stored_text import loads

# A term in more passages is common. Fetching them all would take longer as the ledger grows.
MOST_FOR_A_RARE_TERM = 1_000
_MOST_LINES_READ = 200

_p = passages.c


def calls_with(database: Database, db: sa.Connection, term: Term, now: float) -> set[str] | None:
    """The ids of the conversations that have a rare term. None for a common one."""
    ways = [index.holds(database, term)]
    if start := term.start_of_id:
        ways += [_starts(_p.source, start), _starts(_p.conversation_id, start)]
    query = sa.select(_p.conversation_id).where(_is_kept(now)).limit(MOST_FOR_A_RARE_TERM + 1)
    found = [db.scalars(query.where(way)).all() for way in ways]
    return None if len(found[0]) > MOST_FOR_A_RARE_TERM else set().union(*found)


def has(database: Database, term: Term, now: float) -> sa.ColumnElement[bool]:
    """For a common term: a test of one conversation after another."""
    theirs = _p.conversation_id == conversations.c.id
    return sa.exists().where(theirs, index.holds(database, term, leads=False), _is_kept(now))


def excerpts(database: Database, ids: Collection[str], text: str) -> dict[str, Excerpt | None]:
    """For conversations that were found by this text."""
    if not (terms := terms_of(text)):
        return {}
    phrases = (_p.terms.contains(" ".join(term.words)) for term in terms)
    keys = (_starts(_p.source, term.start_of_id) for term in terms if term.start_of_id)
    query = sa.select(_p.conversation_id, _p.text).where(_p.conversation_id.in_(ids))
    query = query.where(sa.or_(*phrases, *keys)).order_by(_p.number)
    lines: defaultdict[str, list[Line]] = defaultdict(list)
    with database.reading() as db:
        for key, stored in db.execute(query.where(_is_kept(database.now(db)))):
            if len(lines[key]) < _MOST_LINES_READ:
                lines[key] += loads(stored)
    return {key: best_of(each, terms) for key, each in lines.items()}


def _starts(column: sa.ColumnElement[str], start: str) -> sa.ColumnElement[bool]:
    return column.between(start, start.ljust(32, "f"))


def _is_kept(now: float) -> sa.ColumnElement[bool]:
    # Not `until IS NULL OR`, for which a planner may prefer the index of expiries.
    return sa.func.coalesce(_p.until, now + 1) > now
