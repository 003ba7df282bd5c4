import os
import sys
import uuid

import psycopg
import pytest

from tests.system.crashes.node import PROCESSES


@pytest.fixture(autouse=True)
def warm_parent(monkeypatch, no_real_credentials):
    """The parent starts with the first worker, and keeps the environment that it had then."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    # Each child imports the main module again, and so pytest.
    PROCESSES.set_forkserver_preload(["pytest", "tests.system.crashes.worker"])


@pytest.fixture
def new_ledger(ledger, tmp_path):
    """Makes more empty ledgers of the same kind as `ledger`."""

    def new_ledger():
        name = f"case_{uuid.uuid4().hex}"
        if ledger.startswith("sqlite"):
            return f"sqlite:///{tmp_path / name}.db"
        # A database for each of these would fill gigabytes.
        with psycopg.connect(ledger) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{ledger}?options=-csearch_path%3D{name}"

    return new_ledger
