"""Wraps the product from outside, so that a worker names each step and can die at any one."""

import asyncio
import os
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

from meantime.core.writes.operation import State
from meantime.ledger.async_store import AsyncStore
from meantime.ledger.database import Database
from meantime.ledger.store import Store


class Steps:
    def __init__(self, report, kill_at, pause_at):
        self._report, self._kill_at, self._pause_at = report, kill_at, pause_at
        self._seen = Counter()
        # Held over a commit, so that no other thread dies between it and its report.
        self._lock = threading.RLock()
        self._transaction = threading.local()

    def reach(self, name):
        with self._lock:
            self._seen[name] += 1
            step = name if self._seen[name] == 1 else f"{name} #{self._seen[name]}"
            self._report(step)
            if step == self._kill_at:
                os.kill(os.getpid(), signal.SIGKILL)
            if step == self._pause_at:
                os.kill(os.getpid(), signal.SIGSTOP)

    def watch_the_ledger(self):
        """Each commit that changes an operation has a step before it and a step after it."""
        request, apply, due, writing = Store.request, Store.apply, Store.due, Database.writing

        def watched_due(store, *args, **options):
            found = due(store, *args, **options)
            if any(op.state is State.READY and op.approvers for op in found):
                self.reach("picking up the approval")
            return found

        @contextmanager
        def watched_writing(database, **options):
            self._transaction.name = None
            with ExitStack() as held:
                with writing(database, **options) as connection:
                    yield connection
                    if name := self._transaction.name:
                        held.enter_context(self._lock)
                        self.reach(f"before {name}")
                if name:
                    self.reach(f"after {name}")

        Store.request = lambda store, draft, prints, decide, is_same: request(
            store, draft, prints, self._naming(decide), is_same
        )
        Store.apply = lambda store, key, transition, **options: apply(
            store, key, self._naming(transition), **options
        )
        Store.due, Database.writing = watched_due, watched_writing

    def _naming(self, transition):
        def named(*args):
            if change := transition(*args):
                self._transaction.name = change.event or transition.func.__name__
            return change

        return named


def skip_ahead(seconds):
    """Stands in for the wait until a lease lapses, or until a request can no longer land."""
    now = Database.now
    Database.now = lambda database, connection: now(database, connection) + seconds


def race(barrier):
    """Holds the first request and the first claim until every rival has got as far."""
    now = Database.now

    def dawdling(database, connection):
        # Transactions ask the time between their read and their write: a missing lock shows.
        if connection.info.pop("is_writing", False):
            time.sleep(0.02)
        return now(database, connection)

    writing = Database.writing

    @contextmanager
    def marked(database, **options):
        with writing(database, **options) as connection:
            connection.info["is_writing"] = True
            yield connection

    def together(name):
        method = getattr(AsyncStore, name)

        async def held(*args):
            setattr(AsyncStore, name, method)
            await asyncio.to_thread(barrier.wait)
            return await method(*args)

        setattr(AsyncStore, name, held)

    Database.now, Database.writing = dawdling, marked
    together("request")
    together("claim")
