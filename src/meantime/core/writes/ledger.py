"""What the engine needs from a ledger."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from meantime.core.caller import Caller
from meantime.core.writes.operation import Operation

DEFAULT_FILE = "meantime.db"


class LedgerDown(Exception):
    """`uncertain` means that the commit itself failed, so the change may have been made."""

    def __init__(self, message: str, *, uncertain: bool = False) -> None:
        super().__init__(message)
        self.uncertain = uncertain


class Refused(Exception):
    """An operator's action is not allowed. The text says why."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A line of the audit. The caller and the details are personal, and can be erased."""

    event: str
    subject: str
    caller: Caller
    conversation_id: str
    tool: str
    operation_id: str | None = None
    operator: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Change:
    operation: Operation
    # What to audit. None for bookkeeping.
    event: str | None
    details: dict[str, Any] = field(default_factory=dict)
    operator: str | None = None


# Runs under the operation's lock, with the database's time. None leaves it as it is.
Transition = Callable[[Operation, float], Change | None]


class Applied(NamedTuple):
    operation: Operation
    changed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Precedents:
    """What the ledger holds that bears on a new request."""

    # The same request: one that is unfinished, or else the newest.
    latest: Operation | None
    latest_success: Operation | None
    # The subject's latest success with any tool, and on the same resource.
    latest_of_subject: Operation | None
    latest_on_resource: Operation | None
    # Whether one of the subject's confirmed writes to that resource is unfinished.
    has_unfinished_on_resource: bool
    # How many operations have the draft's own fingerprint.
    occurrences: int


class Ledger(Protocol):
    """Each method is one transaction, and raises LedgerDown, by a deadline at the latest."""

    async def request(
        self,
        draft: Operation,
        fingerprints: Collection[str],
        decide: Callable[[Precedents, float], Change],
        is_same: Callable[[Operation], bool],
    ) -> Operation:
        """Store what `decide` makes of the draft: a new operation, or a change to an old one.

        `is_same` picks, from the caller's unfinished and recent writes, any that are this request
        under another fingerprint.
        """

    async def apply(self, operation_id: str, transition: Transition) -> Applied: ...

    async def claim(self, operation_id: str, transition: Transition) -> Applied:
        """As `apply`, unless an earlier write on the same resource is unfinished."""

    async def get(self, operation_ids: Collection[str]) -> list[Operation]: ...

    async def due(
        self, tools: Collection[str], *, undelivered: bool, skip: Collection[str], limit: int
    ) -> list[Operation]:
        """Those that need a worker, with those owed to nobody on the line if `undelivered`.

        A write to none of `tools` is first left to any process that has its tool.
        """

    async def outstanding(self, subject: str) -> list[Operation]:
        """The subject's recent unheard outcomes and unfinished writes that no call holds."""

    async def unfinished(self) -> list[Operation]:
        """Oldest first, for any caller and any tool."""

    async def renew(self, running: Mapping[str, int], held: Collection[str], lease: float) -> None:
        """Extend the leases of running attempts, and the holds of live conversations."""

    async def record(self, entry: Entry) -> None: ...
