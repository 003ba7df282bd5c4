"""What must be true of a world that has come to rest. Each problem starts with its kind."""

from collections import Counter

from meantime.core.writes.operation import Reason, State
from meantime.core.writes.transitions import LEASE_SECONDS

# The caller was there, and needs no telling.
_KNOWN_TO_CALLER = (Reason.DECLINED, Reason.REPLACED, Reason.WITHDRAWN, Reason.HUNG_UP)


def problems(world):
    payments = [payment for payment in world.bank.payments if not is_in_window(world, payment)]
    for order, count in Counter(payment.order for payment in payments).items():
        if count > 1:
            yield f"doubled: order {order} was paid {count} times"
    for op in world.server.operations():
        if not op.is_settled:
            yield f"stranded: {op.id} is {op.state}, and no operator can act on it"
            continue
        if op.state is State.SUCCEEDED and not world.bank.has_paid(op.id):
            yield f"untrue: {op.id} succeeded, and was never paid"
        if op.state is not State.SUCCEEDED and any(paid.reference == op.id for paid in payments):
            yield f"untrue: {op.id} is {op.state}, and was paid"
        was_agreed = op.confirmed or not op.needs_confirmation
        if (
            was_agreed
            and op.reason not in _KNOWN_TO_CALLER
            and (op.id, op.status) not in world.told
        ):
            yield f"untold: nobody was told that {op.id} is {op.state}"


def is_in_window(world, payment):
    """The one case that the guarantees leave open.

    The tool had begun, its request landed late, and in between either its node was stopped or
    alone in losing the ledger for long enough to look dead, or the ledger's clock was set.
    """
    began, landed = payment.began, payment.paid_at
    spans = [
        (start, end) for start, end in payment.node.absences if start <= landed and began <= end
    ]
    was_absent = sum(end - start for start, end in spans) > LEASE_SECONDS / 2
    is_late = landed - began > 2 * payment.timeout
    return (is_late and was_absent) or any(began - 1 <= at <= landed for at in world.clock_steps)
