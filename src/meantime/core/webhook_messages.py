"""Which audit entries a webhook sends, and as what. Receivers depend on all of this."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from meantime.core.text import iso_time
from meantime.core.writes.identity import digest
from meantime.core.writes.operation import Operation, Reason

Type = Literal[
    "call.ended",
    "approval.requested",
    "write.succeeded",
    "write.failed",
    "write.unknown",
    "write.declined",
]
TYPES: tuple[str, ...] = get_args(Type)
CALL_ENDED = "call.ended"
APPROVAL_REQUESTED = "approval.requested"
WRITE_TYPES = {
    "ok": "write.succeeded",
    "failed": "write.failed",
    "unknown": "write.unknown",
    "declined": "write.declined",
}

# Names of audit entries.
ENDED, LOST = "call_ended", "call_lost"
_UNKNOWN = ("unknown", "overran")
_SETTLED = ("succeeded", "failed", "resolved", *Reason)
SOURCES = (ENDED, LOST, "requested", "confirmed", *_UNKNOWN, *_SETTLED)


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """One attempt's worth: the audit entry, and the write that it is about."""

    id: str
    type: str
    attempt: int
    at: str
    conversation_id: str
    caller: str | None
    tenant: str | None
    operator: str | None
    details: Mapping[str, Any]
    op: Operation | None


def type_of(event: str, op: Operation | None) -> str | None:
    """`op` is as it stands now, so only what can no longer change is read from it."""
    if event in (ENDED, LOST):
        return CALL_ENDED
    if op is None or not is_agreed(op):
        return None
    if event == ("confirmed" if op.needs_confirmation else "requested"):
        return APPROVAL_REQUESTED if op.approvals_needed else None
    if event in _UNKNOWN:
        return WRITE_TYPES["unknown"]
    return WRITE_TYPES[op.status] if event in _SETTLED and op.is_settled else None


def is_agreed(op: Operation) -> bool:
    """A proposal that the caller never agreed to is no news to the business."""
    return op.confirmed or not op.needs_confirmation


def id_of(message_type: str, event: str, about: str) -> str:
    """A call that was given up for lost may yet end, and a receiver must not drop that."""
    return f"msg_{digest(message_type, about, event == LOST)[:32]}"


def payload(message: Message) -> dict[str, Any]:
    data = {
        "conversation_id": message.conversation_id,
        "caller": {"id": message.caller, "tenant": message.tenant},
        **(_about_write(message, message.op) if message.op else message.details),
    }
    return {"type": message.type, "timestamp": message.at, "data": data}


def _about_write(message: Message, op: Operation) -> dict[str, Any]:
    outcome = op.outcome or {}
    asked_at = datetime.fromisoformat(message.at).timestamp()
    by_type: dict[str, dict[str, Any]] = {
        APPROVAL_REQUESTED: {
            "approvals_needed": op.approvals_needed,
            "approver_role": op.approver_role,
            "expires_at": iso_time(asked_at + op.approval_seconds),
        },
        "write.succeeded": {"result": outcome.get("result"), "operator": message.operator},
        "write.failed": {"message": outcome.get("message"), "operator": message.operator},
        "write.unknown": {},
        "write.declined": {"reason": op.reason, "operator": message.operator},
    }
    return {
        "operation_id": op.id,
        "tool": op.tool,
        "arguments": op.arguments,
        "prepared": op.prepared,
        "read_back": op.read_back if op.needs_confirmation else None,
        **by_type[message.type],
    }
