"""Lets the event loop give up on a transaction that a thread is stuck in."""

import threading
from contextvars import ContextVar

from meantime.core.writes.ledger import LedgerDown


class Deadline:
    """Either the commit begins before this passes, or it never begins."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._has_passed = self._commit_began = False

    def begin_commit(self) -> None:
        with self._lock:
            if self._has_passed:
                raise LedgerDown("Nobody is waiting for this transaction any more.")
            self._commit_began = True

    def expire(self) -> bool:
        """Returns whether the change may have been made all the same."""
        with self._lock:
            self._has_passed = True
            return self._commit_began


# That of the work on this thread, if it has one.
CURRENT: ContextVar[Deadline | None] = ContextVar("deadline", default=None)
