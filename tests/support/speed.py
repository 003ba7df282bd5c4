"""A pytest plugin that spares each test the work that is the same for all of them."""

import gc
import re
from functools import cache

import pytest
import sqlalchemy as sa

from meantime.ledger import migrations
from tests.support.sqlite_dump import statements_of

# Turns that an idle loop takes before virtual time jumps. Loopback needs none of looptime's 42.
IDLE_TURNS = 2
_ALL_SLOW = re.compile(r"^pytestmark = \[?pytest\.mark\.slow\b", re.MULTILINE)
_upgrade = migrations.upgrade


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so the collector need never walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_ignore_collect(collection_path, config):
    """A file of slow tests alone may import a browser driver or a workflow engine."""
    is_test = collection_path.name.startswith("test_") and collection_path.suffix == ".py"
    if is_test and config.getoption("markexpr") == "not slow":
        return bool(_ALL_SLOW.search(collection_path.read_text(encoding="utf-8"))) or None
    return None


def pytest_itemcollected(item):
    # Each runs the command in a process of its own.
    if "warm_command" in getattr(item, "fixturenames", ()):
        item.add_marker(pytest.mark.slow)
    if item.get_closest_marker("looptime"):
        item.add_marker(pytest.mark.looptime(noop_cycles=IDLE_TURNS))


@cache
def _statements_of_a_new_ledger():
    with sa.create_engine("sqlite://").connect() as connection:
        _upgrade(connection)
        return statements_of(connection.connection)


@pytest.fixture(autouse=True)
def migrations_replayed(monkeypatch):
    """Alembic makes one SQLite ledger, and each later one is given the same statements."""

    def upgrade(connection):
        if connection.dialect.name != "sqlite" or sa.inspect(connection).get_table_names():
            _upgrade(connection)
            return
        for statement in _statements_of_a_new_ledger():
            connection.exec_driver_sql(statement)

    monkeypatch.setattr(migrations, "upgrade", upgrade)
