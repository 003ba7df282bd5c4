"""Alembic migrations, applied when a ledger is opened."""

import threading
from pathlib import Path

import sqlalchemy as sa

from meantime.core.errors import ConfigError

VERSION_TABLE = "meantime_version"
# Oldest first. Listed so that an up-to-date ledger opens without importing Alembic.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")

# Alembic keeps the running migration in module globals.
_ALEMBIC = threading.Lock()


def revision(connection: sa.Connection) -> str | None:
    """The ledger's format. Raises ConfigError if a newer release wrote it."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if found is not None and found not in REVISIONS:
        raise ConfigError(
            f"The ledger has format {found}, from a newer release of meantime; this one knows up "
            f"to {REVISIONS[-1]}. It was left untouched. Upgrade meantime."
        )
    return found


def upgrade(connection: sa.Connection) -> None:
    """The connection must be in a transaction that keeps other processes out."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, "head")
