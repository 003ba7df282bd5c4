import pytest


@pytest.fixture
def migrations_replayed():
    """Here Alembic makes every ledger."""
