import asyncio
import time

import pytest

from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.writes.support import Bank


@pytest.fixture
async def clock(monkeypatch):
    """Makes the database's time follow the loop's virtual time. `clock.skip` jumps it ahead."""
    loop = asyncio.get_running_loop()

    class Clock:
        start = time.time() - loop.time()

        def skip(self, seconds):
            self.start += seconds

    clock = Clock()
    monkeypatch.setattr(Database, "now", lambda self, connection: clock.start + loop.time())
    return clock


@pytest.fixture
def bank(ledger, clock):
    return Bank()


@pytest.fixture
def admin(ledger):
    """An operator's own connection to the ledger."""
    database = Database(ledger)
    database.open()
    yield Admin(database)
    database.close()
