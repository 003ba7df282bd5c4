"""SQLite's FTS5 and PostgreSQL's text search: asking them, and making them forget."""

import time

import sqlalchemy as sa

from meantime.ledger.database import Database
from meantime.ledger.full_text.terms import Term
from meantime.ledger.schema import passages

_PAGES_AT_ONCE = 250
_MERGE = sa.text("INSERT INTO meantime_search (meantime_search, rank) VALUES ('merge', :pages)")
_CHANGES = sa.select(sa.func.total_changes())
_FTS5 = sa.table("meantime_search", sa.column("rowid"), sa.column("terms"))


def holds(database: Database, term: Term, *, leads: bool = True) -> sa.ColumnElement[bool]:
    """Whether a passage has the term. Its words are letters or digits, and need no escaping.

    Unless it `leads`, it only tests the passages that another condition has chosen.
    """
    if database.is_sqlite:
        query = f'"{" ".join(term.words)}"{"*" * term.is_prefix}'
        # SQLite looks nothing up by a sum.
        number = passages.c.number if leads else passages.c.number + 0
        return number.in_(sa.select(_FTS5.c.rowid).where(_FTS5.c.terms.match(query)))
    query = " <-> ".join(term.words) + ":*" * term.is_prefix
    vector: sa.ColumnClause[str] = sa.column("meantime_search_vector")
    return vector.bool_op("@@")(sa.func.to_tsquery(sa.literal_column("'simple'"), query))


def tidy(database: Database, db: sa.Connection) -> None:
    """Rewrite a little of SQLite's index, which keeps a deleted word until it is rewritten."""
    if database.is_sqlite and not _merge(db, restart=False):
        _merge(db, restart=True)


def rewrite(database: Database, *, pause: float) -> None:
    """Leave no deleted word in the index. Others can write meanwhile."""
    if not database.is_sqlite:
        for left_by_an_interruption in ("meantime_search_ccnew", "meantime_search_ccold"):
            database.outside_transaction(
                f"DROP INDEX CONCURRENTLY IF EXISTS {left_by_an_interruption}"
            )
        # A vacuum takes a row out of a GIN index, and never its words.
        database.outside_transaction("REINDEX INDEX CONCURRENTLY meantime_search")
        return
    with database.writing() as db:
        _merge(db, restart=True)
    while True:
        with database.writing() as db:
            if not _merge(db, restart=False):
                return
        time.sleep(pause)


def _merge(db: sa.Connection, *, restart: bool) -> bool:
    """One step towards a single b-tree. Returns whether there was anything to do."""
    before: int = db.execute(_CHANGES).scalar_one()
    db.execute(_MERGE, {"pages": -_PAGES_AT_ONCE if restart else _PAGES_AT_ONCE})
    after: int = db.execute(_CHANGES).scalar_one()
    # The command itself counts as one change.
    return after - before > 1
