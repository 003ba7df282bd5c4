"""The remote system, which counts effects, and each release of the tool that calls it."""

import asyncio
import functools
from dataclasses import dataclass

from meantime import Approval, Context, NoResults, Risk, ToolError, tool
from meantime.tools.toolbox import Toolbox

_TRIP_SECONDS = 0.02
# Longer than a lease, and than the outages.
_STALL_SECONDS = 18.0


@dataclass(eq=False)
class Request:
    """One run of the tool. The bank files it under `reference`, and honours only a `key`."""

    node: object
    order: str
    reference: str
    key: str | None
    reply: str
    timeout: float
    began: float
    is_preparing: bool = True
    is_travelling: bool = False
    paid_at: float | None = None


class Bank:
    def __init__(self, world, replies):
        self.requests = []
        self._world, self._replies = world, list(replies)

    @property
    def payments(self):
        return [request for request in self.requests if request.paid_at is not None]

    def has_paid(self, reference):
        return any(payment.reference == reference for payment in self.payments)

    def may_yet_pay(self, reference=None):
        return any(
            request.is_travelling or (request.is_preparing and request.node.process.is_alive)
            for request in self.requests
            if reference in (None, request.reference)
        )

    def serve(self, node, release, order, reference):
        """The tool's body. It yields each time that it must wait, on a thread or in a task."""
        reply = self._replies.pop(0) if self._replies else "ok"
        key = reference if release.idempotent else None
        request = Request(node, order, reference, key, reply, release.timeout, self._world.now)
        self.requests.append(request)
        self._world.note("tool_began", node, reference, reply)
        try:
            yield _STALL_SECONDS if reply == "stalls" else _TRIP_SECONDS
        finally:
            request.is_preparing = False
        if reply == "refused":
            raise ToolError("The bank refused.")
        # Late, but well within the three timeouts that `reconcile` relies on.
        trip = 1.8 * release.timeout if reply == "slow" else _TRIP_SECONDS
        if reply != "request_lost":
            request.is_travelling = True
            self._world.later(trip, self._land, request)
        self._world.note("sent", node, reference)
        yield trip + (_STALL_SECONDS if reply == "hangs" else _TRIP_SECONDS)
        if reply.endswith("_lost"):
            raise ConnectionResetError

    def _land(self, request):
        request.is_travelling = False
        if not (request.key and any(paid.key == request.key for paid in self.payments)):
            request.paid_at = self._world.now
            self._world.note("paid", request.node, request.reference, request.order)


async def _reconcile(ctx, args):
    world = ctx.deps.world
    await asyncio.sleep(_TRIP_SECONDS)
    found = world.bank.has_paid(ctx.idempotency_key)
    world.note("looked_up", ctx.deps, ctx.idempotency_key, found)
    await asyncio.sleep(_TRIP_SECONDS)
    if not found:
        raise NoResults
    return "paid"


@tool(Risk.WRITE_LOW_RISK)
async def leave_message(text: str):
    """Keeps the ledger open in a release that has no refunds."""


def name_in(release):
    return "pay_back" if release.rename else "refund"


@functools.cache
def tools_of(release):
    def waits(ctx, order_id):
        return ctx.deps.world.bank.serve(ctx.deps, release, order_id, ctx.idempotency_key)

    def on_thread(ctx, order_id):
        for seconds in waits(ctx, order_id):
            ctx.deps.process.block(seconds)
        return "paid"

    async def in_task(ctx, order_id):
        for seconds in waits(ctx, order_id):
            await asyncio.sleep(seconds)
        return "paid"

    def blocking(ctx: Context, order_id: str, reason: str):
        return on_thread(ctx, order_id)

    def blocking_with_note(ctx: Context, order_id: str, reason: str, note: str | None = None):
        return on_thread(ctx, order_id)

    async def waiting(ctx: Context, order_id: str, reason: str):
        return await in_task(ctx, order_id)

    async def waiting_with_note(ctx: Context, order_id: str, reason: str, note: str | None = None):
        return await in_task(ctx, order_id)

    if release.removal:
        return Toolbox.of([leave_message])
    forms = (blocking, blocking_with_note) if release.threaded else (waiting, waiting_with_note)
    declare = tool(
        Risk.WRITE_HIGH_RISK,
        name=name_in(release),
        **({"formerly": ["refund"]} if release.rename else {}),
        timeout=release.timeout,
        confirm="Refund order {order_id}?" if release.confirm else False,
        approval=Approval(expires=1800) if release.approval else False,
        identity=["order_id"] if release.identity else None,
        resource=_account if release.resource else None,
        idempotent=release.idempotent,
        reconcile=_reconcile if release.reconcile else None,
    )
    return Toolbox.of([declare(forms[release.parameter]), leave_message])


async def _account(ctx, args):
    return ctx.caller.id
