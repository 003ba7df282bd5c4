"""Every way that an operation can change. Each is pure, and does nothing where it does not apply.

The ledger runs them under the operation's lock, so of two that race, one finds nothing to do.
"""

import unicodedata
from collections.abc import Collection
from dataclasses import replace
from typing import Any, cast

from meantime.core.outcome import Status
from meantime.core.writes.ledger import Change, Refused
from meantime.core.writes.operation import (
    NEXT,
    UNHEARD,
    Delivery,
    Operation,
    RanUnder,
    Reason,
    State,
    Terms,
)

LEASE_SECONDS = 10.0
# How long a write may wait to be confirmed, and then to be started.
WAIT_SECONDS = 600.0
# Retries stop this long after the first attempt, well inside the day that remotes keep a key.
RECOVERY_SECONDS = 6 * 3600.0
MOST_RECOVERY_ATTEMPTS = 5
# A request is taken to be unable to land once this many of its timeouts have passed.
LANDING_TIMEOUTS = 3
# How long a process leaves a write whose tool it lacks to one that has it, as during a deploy.
OWNERS_FIRST_SECONDS = 60.0
# A ready write is left to the process that has the call, before any may take it.
_HEAD_START_SECONDS = 2.0
WORKER_LOST = "the worker was lost"
# The caller was there, and knows that these did not happen.
_NO_NEWS = (Reason.DECLINED, Reason.REPLACED, Reason.WITHDRAWN, Reason.HUNG_UP)


def create(draft: Operation, now: float) -> Change:
    op = replace(draft, created_at=now, held_until=now + LEASE_SECONDS)
    op = _waiting(op, now + WAIT_SECONDS) if op.needs_confirmation else _onward(op, now)
    prepared = {} if op.prepared is None else {"prepared": op.prepared}
    return Change(op, "requested", {"arguments": op.arguments, **prepared, "status": op.status})


def confirm(op: Operation, now: float, *, evidence: dict[str, Any]) -> Change | None:
    if not op.awaits_confirmation or now >= op.expires_at:
        return expire(op, now)
    confirmed = _onward(replace(op, confirmed=True), now)
    asked = {"read_back": op.read_back, "preface": op.preface, "question": op.question}
    return Change(confirmed, "confirmed", asked | evidence)


def abandon(
    op: Operation, now: float, *, reason: Reason, conversation_id: str, **evidence: Any
) -> Change | None:
    """Cancel an unconfirmed proposal, unless another conversation has taken it up."""
    if not op.awaits_confirmation or op.conversation_id != conversation_id:
        return None
    return _cancel(op, now, reason, **evidence)


def withdraw(op: Operation, now: float) -> Change | None:
    """The server cancelled the call. Past the commit point, that changes nothing."""
    if op.state is not State.READY or op.attempt or op.approvals_needed:
        return None
    if not op.needs_confirmation:
        return _cancel(op, now, Reason.WITHDRAWN)
    proposed = _move(op, State.PROPOSED, now, confirmed=False)
    return Change(_waiting(proposed, now + WAIT_SECONDS), "unconfirmed")


def approve(op: Operation, now: float, *, approver: str, roles: Collection[str]) -> Change:
    _check_awaits_approval(op, now)
    _check_approver(op, approver, roles)
    if _person(approver) in map(_person, op.approvers):
        raise Refused(f"{approver} has already approved this. It needs someone else.")
    approved = replace(op, approvers=[*op.approvers, approver])
    if len(approved.approvers) >= op.approvals_needed:
        approved = _ready(approved, now, due_at=now)
    return Change(approved, "approved", {"binding": op.binding}, approver)


def reject(
    op: Operation, now: float, *, approver: str, roles: Collection[str], note: str | None
) -> Change:
    if not (op.state is State.READY and op.approvers and not op.attempt):
        _check_awaits_approval(op, now)
    _check_approver(op, approver, roles)
    return cancel(op, now, operator=approver, note=note)


def cancel(op: Operation, now: float, *, operator: str, note: str | None) -> Change:
    if op.is_settled or op.attempt:
        raise Refused(f"This write is {op.state}. Only one that has not started can be cancelled.")
    return replace(_cancel(op, now, Reason.REJECTED, note=note), operator=operator)


def start(op: Operation, now: float, *, terms: Terms) -> Change | None:
    """The commit point."""
    if op.state is not State.READY or now >= op.expires_at:
        return expire(op, now)
    if op.in_doubt:
        terms = judged_by(op, terms)
        if not terms["idempotent"]:
            # The retry was decided by a release that honours the key, and this one may not.
            return _stop(op, now, Reason.CHANGED)
    expires_at = op.expires_at if op.attempt else now + RECOVERY_SECONDS
    return _attempt(_move(op, State.RUNNING, now, expires_at=expires_at), now, terms)


def judged_by(op: Operation, today: Terms) -> Terms:
    """What both the attempts so far and today's tool declare. A release may have come between."""
    then = op.ran_under
    if then is None or then["attempt"] != op.attempt or then["durable"] != today["durable"]:
        return today | {"idempotent": False, "reconciles": False}
    return today | {
        "idempotent": then["idempotent"] and today["idempotent"],
        "reconciles": then["reconciles"] and today["reconciles"],
        "timeout": max(then["timeout"], today["timeout"]),
    }


def try_again(op: Operation, now: float, *, attempt: int, error: str) -> Change | None:
    """A further attempt within the same call, for a remote that honours the key."""
    if op.state is not State.RUNNING or op.attempt != attempt:
        return None
    return _attempt(replace(op, in_doubt=True), now, op.ran_under, after=error)


def refuse_start(op: Operation, now: float, *, reason: Reason) -> Change | None:
    return _stop(op, now, reason) if op.state is State.READY else None


def succeed(op: Operation, now: float, *, attempt: int, outcome: dict[str, Any]) -> Change:
    details = {"attempt": attempt, **outcome}
    if op.is_settled or op.attempt != attempt:
        return Change(op, "late_success", details)
    return Change(_move(op, State.SUCCEEDED, now, outcome=outcome), "succeeded", details)


def fail(op: Operation, now: float, *, attempt: int, outcome: dict[str, Any]) -> Change:
    """The tool says that this attempt did nothing."""
    details = {"attempt": attempt, **outcome}
    if op.is_settled or op.attempt != attempt:
        return Change(op, "late_failure", details)
    if op.in_doubt and attempt > 1:
        # That says nothing about the attempt before it.
        return Change(_unknown(op, now), "unknown", details)
    return Change(_move(op, State.FAILED, now, outcome=outcome), "failed", details)


def lose(op: Operation, now: float, *, attempt: int, cause: str) -> Change | None:
    if op.state is not State.RUNNING or op.attempt != attempt:
        return None
    if op.ran_under and op.attempted_at is not None:
        # An attempt that ends late, as after a pause, may have sent its request just now.
        op = replace(op, attempted_at=max(op.attempted_at, now - op.ran_under["timeout"]))
    return Change(_unknown(op, now), "unknown", {"attempt": attempt, "cause": cause})


def overrun(op: Operation, now: float, *, attempt: int) -> Change | None:
    """Past its timeout, an attempt that cannot be stopped is reported, and runs on."""
    if op.state is not State.RUNNING or op.attempt != attempt or op.delivery:
        return None
    return Change(_owed(op, now), "overran", {"attempt": attempt})


def expire(op: Operation, now: float) -> Change | None:
    """A wait that ran out."""
    if op.state in (State.PROPOSED, State.READY) and now >= op.expires_at:
        return _stop(op, now, Reason.EXPIRED)
    return None


def lapse(op: Operation, now: float) -> Change | None:
    """What time alone does: a wait that ran out, or a lease that nobody renewed."""
    if op.state is State.RUNNING and op.due_at is not None and now >= op.due_at:
        details = {"attempt": op.attempt, "cause": WORKER_LOST}
        return Change(_unknown(op, now), "unknown", details)
    return expire(op, now)


def give_up(op: Operation, now: float) -> Change | None:
    """For a process that lacks the tool, once no other has come for the write."""
    overdue = op.due_at is not None and now >= op.due_at + OWNERS_FIRST_SECONDS
    if overdue and op.state in (State.READY, State.UNKNOWN):
        return _stop(op, now, Reason.CHANGED)
    return None


def take_for_recovery(op: Operation, now: float, *, seconds: float) -> Change | None:
    """Keep other workers off an unknown write while this one asks what became of it."""
    if op.state is not State.UNKNOWN or op.due_at is None or now < op.due_at:
        return None
    return Change(replace(op, due_at=now + seconds), None)


def recover(
    op: Operation,
    now: float,
    *,
    attempt: int,
    retries: int,
    today: Terms,
    absent_since: float | None,
) -> Change | None:
    """The next step for an unknown write that has not been found to have happened.

    `absent_since` is when a lookup that found nothing began.
    """
    if op.state is not State.UNKNOWN or op.attempt != attempt:
        return None
    terms = judged_by(op, today)
    last_landing = (op.attempted_at or now) + LANDING_TIMEOUTS * terms["timeout"]
    # A lookup that the attempt knew nothing of may be unable to find it.
    absent_since = absent_since if terms["reconciles"] else None
    never_landed = absent_since is not None and absent_since >= last_landing
    may_retry = now < op.expires_at and attempt <= retries + MOST_RECOVERY_ATTEMPTS
    if may_retry and (terms["idempotent"] or never_landed):
        ready = _move(op, State.READY, now, due_at=now, in_doubt=not never_landed)
        return Change(ready, "retrying", {"basis": "absent" if never_landed else "idempotent"})
    if never_landed:
        return Change(_move(op, State.FAILED, now), "failed", {"basis": "absent"})
    if today["reconciles"] and now < op.expires_at:
        # Ask again after as long as it has been unknown, but not past the last possible landing.
        again = now + min(max(now - (op.attempted_at or now), 1.0), 600.0)
        return Change(
            replace(op, due_at=min(again, last_landing) if now < last_landing else again), None
        )
    return Change(replace(op, due_at=None), "left_to_operator")


def resolve(
    op: Operation, now: float, *, happened: bool, operator: str, note: str | None
) -> Change:
    op = lapsed.operation if (lapsed := lapse(op, now)) else op
    if op.status != "unknown":
        hint = "" if op.is_settled or op.attempt else " It has not started, and can be cancelled."
        raise Refused(f"This write is {op.state}. Only an unknown one can be resolved.{hint}")
    if not happened and _is_being_retried(op, now):
        raise Refused("A retry of this write is under way. Check again once it has ended.")
    state = State.SUCCEEDED if happened else State.FAILED
    return Change(_move(op, state, now), "resolved", {"as": state, "note": note}, operator)


def _is_being_retried(op: Operation, now: float) -> bool:
    """Its request may not have reached the remote system when the operator looked there."""
    timeout = op.ran_under["timeout"] if op.ran_under else 0.0
    return op.state is State.RUNNING and op.attempt > 1 and now < (op.attempted_at or 0) + timeout


def deliver(op: Operation, now: float, *, status: Status, stage: Delivery) -> Change | None:
    """Note how far the outcome got, if it is still the outcome."""
    stages = list(Delivery)
    if op.status != status or op.delivery not in UNHEARD:
        return None
    if stages.index(stage) <= stages.index(op.delivery):
        return None
    hand_at = op.hand_at if stage is Delivery.SENT else None
    return Change(
        replace(op, delivery=stage, hand_at=hand_at), f"outcome_{stage}", {"status": status}
    )


def tell(op: Operation, now: float, *, operator: str, note: str | None) -> Change:
    """An operator has told the caller."""
    if not (change := deliver(op, now, status=op.status, stage=Delivery.DROPPED)):
        raise Refused("Nothing about this write is owed to the caller.")
    return Change(change.operation, "outcome_told", change.details | {"note": note}, operator)


def take_for_handover(op: Operation, now: float, *, seconds: float) -> Change | None:
    if op.hand_at is None or now < max(op.hand_at, op.held_until):
        return None
    # Should the callback fail, it is called again after as long as the outcome has waited.
    waited = now - (op.settled_at or op.attempted_at or now)
    return Change(replace(op, hand_at=now + min(max(waited, seconds), 3600.0)), None)


def hold(op: Operation, now: float, *, seconds: float) -> Change:
    return Change(replace(op, held_until=now + seconds), None)


def _move(op: Operation, state: State, now: float, **fields: Any) -> Operation:
    if state is not op.state and state not in NEXT.get(op.state, ()):
        raise ValueError(f"A write cannot go from {op.state} to {state}.")
    moved = replace(op, state=state, **fields)
    if moved.is_settled:
        moved = replace(moved, settled_at=now, due_at=None)
    is_news = moved.status in ("ok", "failed", "unknown") and moved.status != op.status
    return _owed(moved, now) if is_news else moved


def _owed(op: Operation, now: float) -> Operation:
    return replace(op, delivery=Delivery.OWED, hand_at=now)


def _waiting(op: Operation, until: float) -> Operation:
    return replace(op, expires_at=until, due_at=until)


def _onward(op: Operation, now: float) -> Operation:
    if op.approvals_needed:
        return _waiting(op, now + op.approval_seconds)
    return _ready(op, now, due_at=now + _HEAD_START_SECONDS)


def _ready(op: Operation, now: float, *, due_at: float) -> Operation:
    # An approval may come while no worker is up, and holds for as long as it was asked for.
    expires_at = max(now + WAIT_SECONDS, op.expires_at if op.approvals_needed else 0.0)
    return _move(op, State.READY, now, ready_at=now, due_at=due_at, expires_at=expires_at)


def _attempt(op: Operation, now: float, terms: Terms | None, **details: Any) -> Change:
    op = replace(op, attempt=op.attempt + 1, attempted_at=now, due_at=now + LEASE_SECONDS)
    op = replace(op, ran_under=terms and cast(RanUnder, {**terms, "attempt": op.attempt}))
    return Change(op, "started", {"attempt": op.attempt, **details})


def _unknown(op: Operation, now: float) -> Operation:
    pause = 2.0 ** min(op.attempt - 1, 6) - 1
    return _move(op, State.UNKNOWN, now, in_doubt=True, due_at=now + pause)


def _stop(op: Operation, now: float, reason: Reason) -> Change:
    if not op.attempt:
        return _cancel(op, now, reason)
    if not op.in_doubt:
        return Change(_move(op, State.FAILED, now), "failed", {"reason": reason})
    # Cancelling would say that nothing happened, which an earlier attempt leaves unknown.
    unknown = replace(_unknown(op, now), due_at=None)
    return Change(unknown, "left_to_operator", {"reason": reason})


def _cancel(op: Operation, now: float, reason: Reason, **details: Any) -> Change:
    cancelled = _move(op, State.CANCELLED, now, reason=reason)
    is_news = not op.awaits_confirmation and reason not in _NO_NEWS
    return Change(_owed(cancelled, now) if is_news else cancelled, reason, details)


def _check_awaits_approval(op: Operation, now: float) -> None:
    if op.awaits_confirmation:
        raise Refused("The caller has not confirmed this write yet.")
    if not op.awaits_approval:
        raise Refused(f"This write is {op.reason or op.state}, and awaits no approval.")
    if now >= op.expires_at:
        raise Refused("The time to approve this write has expired.")


def _check_approver(op: Operation, approver: str, roles: Collection[str]) -> None:
    if op.caller.id is not None and _person(approver) == _person(op.caller.id):
        raise Refused("Whoever asked for a write cannot decide on it.")
    if op.approver_role and op.approver_role not in roles:
        raise Refused(f"This write needs an approver with the role {op.approver_role}.")


def _person(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
