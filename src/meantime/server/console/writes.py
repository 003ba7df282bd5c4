"""A write as operators see it, in the API and in the terminal."""

from dataclasses import dataclass
from typing import Any, Self

from meantime.core.text import iso_time
from meantime.core.writes.operation import Delivery, Operation, Reason, State
from meantime.engine.writes import write_outcomes


@dataclass(frozen=True, slots=True, kw_only=True)
class Write:
    """The id is the idempotency key. `additional` means that it repeats an earlier write."""

    id: str
    tool: str
    arguments: dict[str, Any]
    prepared: dict[str, Any] | None
    caller: str | None
    tenant: str | None
    conversation_id: str
    read_back: str
    preface: str
    question: str
    additional: bool
    state: State
    reason: Reason | None
    attempts: int
    approvals_needed: int
    approver_role: str | None
    approval_reason: str | None
    approvers: list[str]
    outcome: dict[str, Any]
    delivery: Delivery | None
    created_at: str
    expires_at: str | None
    settled_at: str | None

    @classmethod
    def of(cls, op: Operation) -> Self:
        return cls(
            id=op.id,
            tool=op.tool,
            arguments=op.arguments,
            prepared=op.prepared,
            caller=op.caller.id,
            tenant=op.caller.tenant,
            conversation_id=op.conversation_id,
            read_back=op.read_back,
            preface=op.preface,
            question=op.question,
            additional=op.additional,
            state=op.state,
            reason=op.reason,
            attempts=op.attempt,
            approvals_needed=op.approvals_needed,
            approver_role=op.approver_role,
            approval_reason=op.approval_reason,
            approvers=op.approvers,
            outcome=write_outcomes.of(op).to_dict(),
            delivery=op.delivery,
            created_at=iso_time(op.created_at),
            expires_at=iso_time(op.expires_at) if op.state is State.PROPOSED else None,
            settled_at=iso_time(op.settled_at) if op.settled_at else None,
        )
