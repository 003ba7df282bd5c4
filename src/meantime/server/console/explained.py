"""A write with what one operator needs to decide on it, and to explain it to the caller."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from meantime.core.writes import transitions
from meantime.core.writes.ledger import Refused, Transition
from meantime.core.writes.operation import Operation, State
from meantime.ledger import audit, search
from meantime.ledger.database import Database
from meantime.server.console.auth import Operator, role_for
from meantime.server.console.writes import Write

_LAST_TURNS = 6


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ExplainedWrite(Write):
    """The id is the idempotency key. `history` is its entries in the audit, oldest first.

    `failure` is the tool's own account of why it failed, and `cause` is why it is unknown.
    `cannot_approve` and `cannot_reject` say why you may not, and are null if you may. `turns`
    were the last before it began to await approval, and need the right to view.
    """

    history: list[audit.Step]
    failure: str | None
    cause: str | None
    cannot_approve: str | None
    cannot_reject: str | None
    turns: list[Turn]


def explained(
    database: Database, ops: Sequence[Operation], operator: Operator, tenant: str | None
) -> list[ExplainedWrite]:
    with database.reading() as db:
        now, histories = database.now(db), audit.histories(db, [op.id for op in ops])
    who: dict[str, Any] = {"approver": operator.id, "roles": operator.roles}
    approve = partial(transitions.approve, **who)
    reject = partial(transitions.reject, **who, note=None)
    lacks = (
        None if "approve" in operator.rights else f"Deciding needs the role {role_for('approve')}."
    )
    waiting = [op for op in ops if op.awaits_approval and "view" in operator.rights]
    said = (
        search.turns_before_approval(database, waiting, tenant=tenant, limit=_LAST_TURNS)
        if waiting
        else {}
    )
    found = []
    for op in ops:
        write = Write.of(op)
        found.append(
            ExplainedWrite(
                **{field.name: getattr(write, field.name) for field in fields(Write)},
                history=histories[op.id],
                failure=op.outcome["message"] if op.state is State.FAILED and op.outcome else None,
                cause=_cause(histories[op.id]) if op.status == "unknown" else None,
                cannot_approve=lacks or _refusal(approve, op, now),
                cannot_reject=lacks or _refusal(reject, op, now),
                turns=[Turn(each["speaker"], each["text"]) for each in said.get(op.id, ())],
            )
        )
    return found


def _refusal(decision: Transition, op: Operation, now: float) -> str | None:
    """Transitions are pure, so trying one asks the rules themselves."""
    try:
        decision(op, now)
    except Refused as refusal:
        return str(refusal)
    return None


def _cause(history: Sequence[audit.Step]) -> str:
    causes = ("timeout" if s.event == "overran" else s.details.get("cause") for s in history[::-1])
    # With none on record, its lease has lapsed and no worker is up to say so.
    return next(filter(None, causes), transitions.WORKER_LOST)
