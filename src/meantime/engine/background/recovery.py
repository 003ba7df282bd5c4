"""The one loop that looks after writes with nobody waiting on them, on whichever node is up."""

import asyncio
import logging
import math
from contextlib import suppress
from functools import partial

from meantime.core.errors import NoResults
from meantime.core.writes import transitions
from meantime.core.writes.ledger import Change, LedgerDown
from meantime.core.writes.operation import Delivery, Operation, State
from meantime.engine.background.durable_waits import durable_of
from meantime.engine.background.executor import Executor, terms_of, with_results
from meantime.engine.background.leases import Leases
from meantime.engine.writes import proposals, write_outcomes
from meantime.tools.policy import Callback
from meantime.tools.results.reported_status import reported_status

log = logging.getLogger("meantime")

POLL_SECONDS = 0.5
_MOST_JOBS = 64
_CALLBACK_SECONDS = 30.0
_FIRST_SECONDS = 2 * POLL_SECONDS


class Recovery:
    def __init__(self, executor: Executor, on_undelivered: Callback | None) -> None:
        self._executor = executor
        self._on_undelivered = on_undelivered
        self._leases = Leases(executor)
        self._loops = [
            executor.runner.spawn(self._sweep_for_ever(), "ledger sweep"),
            executor.runner.spawn(self._leases.renew_for_ever(), "lease renewal"),
        ]
        self._draining = False
        self._left_since: dict[str, float] = {}

    async def drain(self, seconds: float) -> None:
        """Let started writes finish and hand over their outcomes, within the deadline."""
        executor = self._executor
        self._loops[0].cancel()
        self._draining = True
        with suppress(TimeoutError, LedgerDown):
            async with asyncio.timeout(seconds):
                await self._wait_for_work()
                await self._sweep()
                await self._wait_for_work()
        cut_off = dict(executor.running)
        for job in executor.jobs.values():
            job.cancel()
        # Should this fail too, their leases lapse and say the same.
        with suppress(TimeoutError, LedgerDown):
            async with asyncio.timeout(1):
                for key, attempt in cut_off.items():
                    await executor.apply(
                        key, partial(transitions.lose, attempt=attempt, cause="shutdown")
                    )

    async def _wait_for_work(self) -> None:
        while tasks := [*self._executor.jobs.values(), *self._executor.chores]:
            await asyncio.wait(tasks)

    async def _sweep_for_ever(self) -> None:
        while True:
            try:
                await self._sweep()
            except LedgerDown:
                pass
            except Exception:
                log.exception("The sweep of the ledger failed.")
            await asyncio.sleep(POLL_SECONDS)

    async def _sweep(self) -> None:
        executor = self._executor
        # Approvals and resolutions come from other processes.
        if watched := [key for key in executor.watchers if key not in executor.running]:
            for op in await executor.ledger.get(watched):
                executor.publish(op)
        due = await executor.ledger.due(
            executor.tools.keys(),
            undelivered=self._on_undelivered is not None,
            skip=list(executor.jobs),
            limit=_MOST_JOBS,
        )
        for op in self._not_for_others(due)[: max(_MOST_JOBS - len(executor.jobs), 1)]:
            executor.take_on(op, self._attend)

    def _not_for_others(self, due: list[Operation]) -> list[Operation]:
        """An approved write is first left to the process that has its caller on the line.

        There it has `ctx.state`, and its outcome need not wait for another look at the ledger.
        """
        now = asyncio.get_running_loop().time()
        self._left_since = {
            op.id: self._left_since.get(op.id, now)
            for op in due
            if _was_approved_during_a_call(op) and op.id not in self._executor.watchers
        }
        return [op for op in due if now >= self._left_since.get(op.id, -math.inf) + _FIRST_SECONDS]

    async def _attend(self, op: Operation) -> None:
        executor = self._executor
        if not op.is_settled:
            try:
                op, _ = await executor.apply(op.id, self._lapse)
            except LedgerDown:
                # A full disk fails only the transactions that change something.
                self._leases.note_outage()
                raise
        if op.tool not in executor.tools and not op.is_settled:
            op, _ = await executor.apply(op.id, transitions.give_up)
        may_recover = op.tool in executor.tools and not self._draining
        if op.state is State.UNKNOWN and op.due_at is not None and may_recover:
            op = await self._recover(op)
        if op.hand_at is not None and self._on_undelivered:
            await self._hand_over(op, self._on_undelivered)
        if not self._draining:
            executor.execute(op)

    def _lapse(self, op: Operation, now: float) -> Change | None:
        # Asked under the operation's lock, since the wait for that may have been the outage.
        may_lapse = self._leases.could_be_renewed()
        return transitions.lapse(op, now) if may_lapse else transitions.expire(op, now)

    async def _recover(self, op: Operation) -> Operation:
        executor, tool = self._executor, self._executor.tools[op.tool]
        policy = tool.policy
        patience = 2 * policy.timeout + transitions.LEASE_SECONDS
        take = partial(transitions.take_for_recovery, seconds=patience)
        op, taken = await executor.apply(op.id, take)
        if not taken:
            return op
        args = proposals.stored_arguments(tool, op)
        absent_since = None
        if policy.reconcile and args is not None:
            try:
                ctx = executor.context(op)
                value = await executor.runner.call(
                    policy.reconcile, ctx, args, timeout=policy.timeout
                )
            except NoResults:
                asked_at = (op.due_at or 0.0) - patience
                # So long after the start, a durable system may have done it and forgotten.
                may_be_forgotten = durable_of(tool) is not None and asked_at >= op.expires_at
                absent_since = None if may_be_forgotten else asked_at
            except Exception:
                log.warning("Could not reconcile write %s.", op.id, exc_info=True)
            else:
                # None is what a lookup returns when it finds nothing, so it proves neither.
                if value is not None and not reported_status(value):
                    success = with_results(executor.success(tool, op, value), ctx)
                    return (await executor.apply(op.id, success)).operation
                log.warning("reconcile of %s found nothing, but did not raise NoResults.", op.tool)
        today = terms_of(tool)
        if args is None:
            today |= {"idempotent": False, "reconciles": False}
        step = partial(
            transitions.recover,
            attempt=op.attempt,
            retries=policy.retries,
            today=today,
            absent_since=absent_since,
        )
        return (await executor.apply(op.id, step)).operation

    async def _hand_over(self, op: Operation, callback: Callback) -> None:
        executor = self._executor
        take = partial(transitions.take_for_handover, seconds=transitions.LEASE_SECONDS)
        op, taken = await executor.apply(op.id, take)
        if not taken:
            return
        try:
            outcome = write_outcomes.of(op)
            await executor.runner.call(
                callback, executor.context(op), outcome, timeout=_CALLBACK_SECONDS
            )
        except Exception:
            log.warning("on_undelivered failed for write %s; will try again.", op.id, exc_info=True)
            return
        handed = partial(transitions.deliver, status=op.status, stage=Delivery.HANDED_OVER)
        await executor.apply(op.id, handed)


def _was_approved_during_a_call(op: Operation) -> bool:
    is_new = op.state is State.READY and bool(op.approvers) and not op.attempt
    return is_new and op.held_until > (op.ready_at or 0.0)
