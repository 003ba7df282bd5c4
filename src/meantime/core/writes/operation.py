"""A write as the ledger keeps it. It outlives its tool call, the connection and the process."""

import enum
from dataclasses import dataclass, field
from typing import Any, TypedDict

from meantime.core.caller import Caller
from meantime.core.outcome import Status
from meantime.core.protocols.interpreter import UNDETERMINED
from meantime.core.secrets import holds_mask


class State(enum.StrEnum):
    PROPOSED = "proposed"
    READY = "ready"
    RUNNING = "running"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


# RUNNING cannot become CANCELLED: the request may already be on the network.
NEXT: dict[State, set[State]] = {
    State.PROPOSED: {State.READY, State.CANCELLED},
    # The last three are for a retry, whose earlier attempt may yet turn out either way.
    State.READY: {State.RUNNING, State.PROPOSED, State.CANCELLED}
    | {State.UNKNOWN, State.SUCCEEDED, State.FAILED},
    State.RUNNING: {State.SUCCEEDED, State.FAILED, State.UNKNOWN},
    State.UNKNOWN: {State.SUCCEEDED, State.FAILED, State.READY},
}


class Delivery(enum.StrEnum):
    """How far an outcome has got towards the caller."""

    OWED = "owed"
    SENT = "sent"
    HANDED_OVER = "handed_over"
    PLAYED = "played"
    DROPPED = "dropped"


UNHEARD = (Delivery.OWED, Delivery.SENT, Delivery.HANDED_OVER)


class Reason(enum.StrEnum):
    """Why an operation was cancelled."""

    DECLINED = "declined"
    REJECTED = "rejected"
    DENIED = "denied"
    EXPIRED = "expired"
    REPLACED = "replaced"
    WITHDRAWN = "withdrawn"
    HUNG_UP = "hung_up"
    CHANGED = "changed"


class Terms(TypedDict):
    """What a tool declares that bears on trying a write again."""

    idempotent: bool
    reconciles: bool
    durable: bool
    timeout: float


class RanUnder(Terms):
    """The weakest terms of the attempts that may have taken effect, up to this one."""

    attempt: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Operation:
    """Times are seconds since the epoch, by the database's clock."""

    # Also the idempotency key.
    id: str
    fingerprint: str
    occurrence: int = 1
    # A digest of the tenant and the caller, or of the conversation if the caller is anonymous.
    subject: str
    caller: Caller
    conversation_id: str
    call_id: str
    tool: str
    # The tool's earlier names, and the arguments that the fingerprint covers. These and
    # `ran_under` are None where the first release wrote the record.
    formerly: list[str] | None = None
    identity: list[str] | None = None
    # As the model gave them, to be validated again; and as the tool receives them, for people.
    given: dict[str, Any]
    arguments: dict[str, Any]
    # What the tool's `prepare` returned, as JSON for people, and the types that JSON loses.
    # Both are None for a tool without one.
    prepared: dict[str, Any] | None = None
    prepared_types: dict[str, Any] | None = None
    # A digest of these and of the tool's schema: what consent and approval were given to.
    binding: str
    resource: str | None
    # All that the caller is to hear. It starts with the preface, which recalls an earlier write.
    read_back: str
    preface: str = ""
    additional: bool = False
    # The call's language when the write was asked for.
    language: str = UNDETERMINED

    state: State = State.PROPOSED
    reason: Reason | None = None
    needs_confirmation: bool
    confirmed: bool = False
    approvals_needed: int
    approver_role: str | None
    approval_reason: str | None = None
    approval_seconds: float
    approvers: list[str] = field(default_factory=list)

    attempt: int = 0
    attempted_at: float | None = None
    ran_under: RanUnder | None = None
    # Whether an attempt that is over may have taken effect.
    in_doubt: bool = False
    # The filtered result, or the tool's own account of its failure.
    outcome: dict[str, Any] | None = None

    delivery: Delivery | None = None
    created_at: float = 0.0
    ready_at: float | None = None
    settled_at: float | None = None
    expires_at: float = 0.0
    # When a worker should next look: at an expiry, a lapsed lease or a recovery step.
    due_at: float | None = None
    # Until then a live conversation answers for the outcome, and after `hand_at` a callback may.
    held_until: float = 0.0
    hand_at: float | None = None
    version: int = 0

    @property
    def question(self) -> str:
        return self.read_back.removeprefix(f"{self.preface} ") if self.preface else self.read_back

    @property
    def masked_given(self) -> dict[str, Any]:
        """`given`, but for the arguments that hold a secret. The tool need not exist any more."""
        masked = {name: value for name, value in self.arguments.items() if holds_mask(value)}
        return {name: masked.get(name, value) for name, value in self.given.items()}

    @property
    def may_run(self) -> bool:
        """Whether its tool, or `reconcile`, could yet be called for it."""
        return not (self.is_settled or (self.state is State.UNKNOWN and self.due_at is None))

    @property
    def is_settled(self) -> bool:
        return self.state not in NEXT

    @property
    def is_owed(self) -> bool:
        """Whether the caller has anything still to hear about it."""
        return not self.is_settled or self.delivery in UNHEARD

    @property
    def awaits_confirmation(self) -> bool:
        return self.state is State.PROPOSED and self.needs_confirmation and not self.confirmed

    @property
    def awaits_approval(self) -> bool:
        return self.state is State.PROPOSED and not self.awaits_confirmation

    @property
    def status(self) -> Status:
        match self.state:
            case State.PROPOSED:
                return "needs_confirmation" if self.awaits_confirmation else "pending_approval"
            case State.READY | State.RUNNING:
                # Once reported as unknown, it stays so through its retries.
                return "unknown" if self.delivery else "pending"
        return _STATUS[self.state]


_STATUS: dict[State, Status] = {
    State.UNKNOWN: "unknown",
    State.SUCCEEDED: "ok",
    State.FAILED: "failed",
    State.CANCELLED: "declined",
}
