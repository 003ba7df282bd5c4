"""Finds the writes of a caller's earlier conversations whose outcomes they have not heard."""

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.transitions import LEASE_SECONDS
from meantime.engine.background.executor import Executor
from meantime.engine.scope import Scope
from meantime.engine.writes.delivery import Outbox

# News from an earlier conversation leaves the caller this long to open the new one.
_OPENING_SECONDS = 1.5
_RETRY_SECONDS = 2.0
# The database's clock ends a hold, and ours only says when to look.
_MARGIN_SECONDS = 0.5
_NEVER = -1


class UnheardOutcomes:
    """Looks at once, again when a dead node's holds have lapsed, and until the ledger answers."""

    def __init__(self, scope: Scope, executor: Executor, outbox: Outbox) -> None:
        self._scope, self._executor, self._outbox = scope, executor, outbox
        self._holds_lapse_at = 0.0
        self._next_look: float | None = None
        self._closed = False

    @property
    def deadline(self) -> float | None:
        return _OPENING_SECONDS if self._scope.clock() < _OPENING_SECONDS else self._next_look

    def begin(self) -> None:
        """For each new caller."""
        self._holds_lapse_at = self._scope.clock() + LEASE_SECONDS + _MARGIN_SECONDS
        self._start_looking()

    def tick(self, now: float) -> None:
        if self._next_look is not None and now >= self._next_look:
            self._start_looking()

    def close(self) -> None:
        self._closed, self._next_look = True, None

    def _start_looking(self) -> None:
        self._next_look = None
        if self._scope.caller.id is None:
            return
        if self._executor.is_behind:
            self._next_look = self._scope.clock() + _RETRY_SECONDS
        else:
            self._executor.chore(self._look(self._scope.caller), "the search for earlier outcomes")

    async def _look(self, caller: Caller) -> None:
        scope, executor, subject = self._scope, self._executor, subject_of(caller, "")
        again = self._holds_lapse_at if scope.clock() < self._holds_lapse_at else None
        try:
            found = await executor.ledger.outstanding(subject)
        except LedgerDown:
            found, again = [], scope.clock() + _RETRY_SECONDS
        if self._closed or subject != subject_of(scope.caller, ""):
            return
        for op in found:
            if op.id not in self._outbox.writes:
                write = self._outbox.track(op, changed_in_turn=_NEVER)
                # That it awaits approval is nothing new to them.
                write.told = op.status if op.awaits_approval else None
                write.no_notice_before = _OPENING_SECONDS
        self._next_look = again
        scope.wake()
