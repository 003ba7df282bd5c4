"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from meantime.core.errors import ConfigError
from meantime.core.writes.identity import digest
from meantime.core.writes.ledger import DEFAULT_FILE, LedgerDown
from meantime.ledger import deadline, migrations

DEFAULT_URL = f"sqlite:///{DEFAULT_FILE}"
PATIENCE_SECONDS = 5
_POSTGRES_CONNECTIONS = 4


class Database:
    """Synchronous. Building one checks the URL and does no I/O."""

    def __init__(self, url: str | None) -> None:
        self._url = _parsed(url or os.environ.get("MEANTIME_LEDGER") or DEFAULT_URL)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self.is_in_memory = self.is_sqlite and self._url.database in (None, "", ":memory:")
        self.connections = 1 if self.is_sqlite else _POSTGRES_CONNECTIONS
        self._engine = _sqlite(self._url) if self.is_sqlite else _postgres(self._url)
        self._is_open = False

    def __str__(self) -> str:
        return self._url.set(query={}).render_as_string(hide_password=True)

    def open(self, *, create: bool = True) -> None:
        """Bring the tables up to date. Raises ConfigError or LedgerDown."""
        if self._is_open:
            return
        found = self.revision(must_exist=not create)
        if found != migrations.REVISIONS[-1]:
            with self.writing(patient=True) as connection:
                self.lock(connection, "migrations")
                if migrations.revision(connection) != migrations.REVISIONS[-1]:
                    migrations.upgrade(connection)
        if self.is_sqlite:
            self._use_write_ahead_log()
        self._is_open = True

    def revision(self, *, must_exist: bool) -> str | None:
        """The ledger's format, which this leaves as it is. Raises ConfigError or LedgerDown."""
        missing = ConfigError(f"There is no ledger at {self}. Pass --ledger or MEANTIME_LEDGER.")
        if must_exist and self.is_sqlite and not Path(self._url.database or "").is_file():
            raise missing
        with self.reading() as connection:
            found = migrations.revision(connection)
        if found is None and must_exist:
            raise missing
        return found

    def purge(self) -> None:
        """After an erasure, empty SQLite's log, which still holds the old pages."""
        if self.is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def outside_transaction(self, statement: str) -> None:
        """For PostgreSQL's upkeep, which may take as long as it needs."""
        with self._connection() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            # So that the pool never gets back a connection without its timeout.
            connection.detach()
            connection.exec_driver_sql("SET statement_timeout = 0")
            connection.exec_driver_sql(statement)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self, *, snapshot: bool = False) -> Iterator[sa.Connection]:
        """With `snapshot`, every query sees one moment, and may take as long as it needs."""
        with self._connection() as connection:
            if snapshot and self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            elif snapshot:
                connection.execution_options(isolation_level="REPEATABLE READ")
                _lift_timeouts(connection)
            yield connection

    @contextmanager
    def writing(self, *, patient: bool = False) -> Iterator[sa.Connection]:
        with self._connection() as connection:
            if self.is_sqlite:
                # Taken at once: a reader that turns writer fails instead of waiting its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif patient:
                _lift_timeouts(connection)
            yield connection
            if limit := deadline.CURRENT.get():
                limit.begin_commit()
            try:
                connection.commit()
            except sa.exc.SQLAlchemyError as error:
                raise self._down(error, uncertain=not _was_refused(error)) from None

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Keep out others who lock `name`, until the transaction ends."""
        if not self.is_sqlite:
            key = sa.literal(int(digest("meantime", name)[:15], 16), sa.BigInteger)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))

    def upsert(self, table: sa.Table, *replaced: str) -> sa.Insert:
        """An insert that, where the row exists, changes only these columns."""
        insert = sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)
        if not replaced:
            return insert.on_conflict_do_nothing()
        changes = {name: insert.excluded[name] for name in replaced}
        return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)

    def now(self, connection: sa.Connection) -> float:
        """One clock for every node. SQLite's is this machine's."""
        if self.is_sqlite:
            return time.time()
        return float(
            connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").one()[0]
        )

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            raise self._down(error) from None

    def _down(self, error: Exception, *, uncertain: bool = False) -> LedgerDown:
        # Later lines quote the statement's values.
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        return LedgerDown(f"The ledger at {self} is unavailable: {cause}", uncertain=uncertain)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for a busy database here, and others may be starting too.
        until = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                return
            except LedgerDown:
                if time.monotonic() > until:
                    raise
                time.sleep(0.02)


def _was_refused(error: Exception) -> bool:
    """Whether a commit that failed is known to have changed nothing, as on a full disk."""
    cause = getattr(error, "orig", None)
    if isinstance(cause, sqlite3.Error):
        # After a failed sync, by contrast, the commit may be on the disk.
        return getattr(cause, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
    # PostgreSQL answered, and rolled back. FATAL, PANIC and a lost connection leave it open.
    return getattr(getattr(cause, "diag", None), "severity_nonlocalized", None) == "ERROR"


def _parsed(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "sqlite":
        return url.set(drivername="sqlite")
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    # The text is not quoted, since it may hold a password.
    raise ConfigError("The ledger is a URL: sqlite:///path.db or postgresql://user@host/database.")


def _sqlite(url: sa.URL) -> sa.Engine:
    if url.host or url.username:
        raise ConfigError("A SQLite URL has three slashes before its path: sqlite:///meantime.db.")
    arguments = {"timeout": PATIENCE_SECONDS, "isolation_level": None, "check_same_thread": False}
    engine = sa.create_engine(
        url, connect_args=arguments, poolclass=sa.StaticPool, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous=FULL")
        # Erased personal data is overwritten, not left in free pages.
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def _postgres(url: sa.URL) -> sa.Engine:
    timeouts = {"connect_timeout": PATIENCE_SECONDS, "tcp_user_timeout": 2000 * PATIENCE_SECONDS}
    try:
        engine = sa.create_engine(
            url,
            connect_args={name: value for name, value in timeouts.items() if name not in url.query},
            pool_size=_POSTGRES_CONNECTIONS,
            pool_pre_ping=True,
            # The locks are reasoned for this level, whatever the server's default.
            isolation_level="READ COMMITTED",
            hide_parameters=True,
        )
    except ImportError:
        raise ConfigError(
            "A PostgreSQL ledger needs psycopg: install meantime[postgres]."
        ) from None

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
        # A frozen node must not keep its locks.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{2 * PATIENCE_SECONDS}s'")
        connection.commit()

    return engine


def _lift_timeouts(connection: sa.Connection) -> None:
    connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
