"""The real store on SQLite in memory, behind a network that loses, delays and freezes it."""

import bisect
import functools
from contextlib import contextmanager

from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.transitions import OWNERS_FIRST_SECONDS
from meantime.ledger.async_store import AsyncStore
from meantime.ledger.database import Database
from meantime.ledger.schema import operations
from meantime.ledger.store import Store
from tests.system.simulation.shortcut import Shortcut

_EPOCH = 1_800_000_000.0
_SLOW_SECONDS = 0.9
_KEYS = f"SELECT id FROM {operations.name}"
_TIMES = f"SELECT due_at, expires_at, max(hand_at, held_until) FROM {operations.name}"


@functools.cache
def _tables():
    """One database serves every run, since its migrations cost more than a run does."""
    database = Database("sqlite://")
    database.open()
    connection = database._engine.connect()
    return connection, Shortcut(connection)


class Server(Database):
    """The database itself. Operators and the checks reach it with no network in between."""

    is_sqlite = is_in_memory = _is_open = True

    def __init__(self, world):
        connection, shortcut = _tables()
        self.connection = shortcut if world.takes_shortcuts else connection
        self._raw = connection.connection.driver_connection
        self._raw.execute(f"DELETE FROM {operations.name}")
        self._world = world
        self.clock_error = 0.0
        self.down_until = self.frozen_until = self.slow_until = 0.0
        self._read_at = self._due_times = None
        self._operations = None, []

    def __str__(self):
        return "the simulation"

    @property
    def changes(self):
        return self._raw.total_changes

    def now(self, connection=None):
        return _EPOCH + self._world.now + self.clock_error

    def operations(self):
        if self._operations[0] != self.changes:
            keys = [key for (key,) in self._raw.execute(_KEYS)]
            self._operations = self.changes, Store(self).get(keys)
        return self._operations[1]

    def due_times(self):
        """Every moment at which a sweep's answer can change though no row has."""
        if self._read_at != self.changes:
            times = []
            for due, expires, hand in self._raw.execute(_TIMES):
                starts = filter(None, [due, self._world.schedule.on_undelivered and hand])
                times += [at + wait for at in starts for wait in (0, OWNERS_FIRST_SECONDS)]
                times += [max(due, expires)] if due else []
            self._read_at, self._due_times = self.changes, sorted(times)
        return self._due_times

    def count_due(self):
        return bisect.bisect(self.due_times(), self.now())

    @contextmanager
    def _connection(self):
        try:
            yield self.connection
        finally:
            self.connection.rollback()


class Link(Database):
    """One node's way to the database. A transaction takes one instant, between two trips."""

    is_sqlite = is_in_memory = _is_open = True
    connections = 4

    def __init__(self, node):
        self.cut_until = 0.0
        self._trip = node.world.rng.uniform(0.0005, 0.004)
        self._node, self._world, self._server = node, node.world, node.world.server

    def __str__(self):
        return str(self._server)

    @property
    def is_healthy(self):
        server = self._server
        faults = (self.cut_until, server.down_until, server.frozen_until, server.slow_until)
        return self._world.now >= max(faults)

    def now(self, connection):
        return self._server.now()

    @contextmanager
    def reading(self, **options):
        yield self._server.connection
        self._travel()

    @contextmanager
    def writing(self, **options):
        self._travel()
        with self._server.writing() as connection:
            yield connection
        self._travel(uncertain=True)

    def _travel(self, *, uncertain=False):
        world, server = self._world, self._server
        self._node.process.block(_SLOW_SECONDS if world.now < server.slow_until else self._trip)
        while world.now < server.frozen_until:
            self._node.process.block(server.frozen_until - world.now + self._trip)
        if world.now < max(self.cut_until, server.down_until):
            raise LedgerDown("The ledger is unavailable", uncertain=uncertain)


class Ledger(AsyncStore):
    """The engine's own ledger. It runs no query whose answer is certain, as most are.

    Such a query takes no time, with or without shortcuts, so that both give one history.
    """

    def __init__(self, link):
        super().__init__(link)
        self._server, self._takes_shortcuts = link._server, link._world.takes_shortcuts
        self._last_get = None, []
        self._found_nothing = None

    def has_nothing_new(self, watched, jobs):
        """Whether a sweep would be answered at once, and with what it already knows."""
        is_known = not watched or (self._server.changes, watched) == self._last_get[0]
        return is_known and self._would_find_nothing(jobs)

    def _would_find_nothing(self, jobs):
        question = self._question(jobs)
        return self.database.is_healthy and (not question[1] or question == self._found_nothing)

    def _question(self, jobs):
        return self._server.changes, self._server.count_due(), list(jobs)

    async def due(self, *args, skip, **options):
        if self._would_find_nothing(skip):
            query = Store(self._server).due
            return [] if self._takes_shortcuts else query(*args, skip=skip, **options)
        question = self._question(skip)
        found = await super().due(*args, skip=skip, **options)
        self._found_nothing = None if found else question
        return found

    async def get(self, operation_ids):
        question = self._server.changes, list(operation_ids)
        if not (self.database.is_healthy and question == self._last_get[0]):
            self._last_get = question, await super().get(operation_ids)
        return self._last_get[1]

    async def renew(self, running, held, *args):
        if running or held or not self.database.is_healthy:
            await super().renew(running, held, *args)
