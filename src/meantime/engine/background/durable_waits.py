"""Waits for the end of durable writes, which may take days.

Such a write stays `running` under its lease, but holds no slot. When the lease lapses, the next
process to look takes up the wait, where any other write would become unknown.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from meantime.core.errors import ToolError
from meantime.core.writes import transitions
from meantime.core.writes.durable import Durable, NeverStarted
from meantime.core.writes.ledger import Change, LedgerDown, Transition
from meantime.core.writes.operation import Operation, State
from meantime.engine import outcomes
from meantime.tools.decorator import Tool

if TYPE_CHECKING:
    from meantime.engine.background.executor import Executor

log = logging.getLogger("meantime")

Job = Callable[[Operation], Coroutine[Any, Any, None]]

# Each costs a long poll and a renewed lease. Past this many, a write gets a glance now and then.
MOST_FOLLOWED = 200
GLANCE_SECONDS = 2.0
BETWEEN_GLANCES_SECONDS = 60.0
_RELEASE_SECONDS = 2.0


def durable_of(tool: Tool | None) -> Durable | None:
    system = tool and getattr(tool.policy.reconcile, "__self__", None)
    return system if isinstance(system, Durable) else None


def is_handed_off(tool: Tool | None, op: Operation) -> bool:
    """Whether the tool's own run is over, and the work is known to be going on."""
    running = op.state is State.RUNNING and op.status == "pending"
    return running and op.in_doubt and durable_of(tool) is not None


class DurableWaits:
    def __init__(self, executor: "Executor") -> None:
        self._executor = executor
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._stopping = False

    def before(self, job: Job, op: Operation) -> Job:
        """`job`, after a step that takes up the wait for this write if nobody has it."""
        system = durable_of(self._executor.tools.get(op.tool))
        in_flight = op.state in (State.RUNNING, State.UNKNOWN)
        return partial(self._take_up, system, job) if system and in_flight else job

    def follow(self, op: Operation) -> None:
        """For a write whose lease this process has just taken."""
        executor = self._executor
        system = durable_of(executor.tools[op.tool])
        if system is None or op.id in self._tasks:
            return
        if self._stopping:
            executor.chore(self._let_go(op.id, op.attempt), "the release of a write")
            return
        executor.running[op.id] = op.attempt
        self._tasks[op.id] = executor.runner.spawn(self._follow(system, op), f"wait for {op.tool}")

    async def stop(self) -> None:
        """Leave every wait to another process, or to the next start."""
        self._stopping = True
        running = self._executor.running
        held = {key: running.pop(key) for key in self._tasks if key in running}
        for task in self._tasks.values():
            task.cancel()
        # Should this fail, their leases lapse and do the same.
        with suppress(TimeoutError, LedgerDown, KeyError):
            async with asyncio.timeout(_RELEASE_SECONDS):
                for key, attempt in held.items():
                    await self._let_go(key, attempt)

    async def _take_up(self, system: Durable, job: Job, op: Operation) -> None:
        if self._stopping:
            # The job would call it unknown. An unknown one may still need handing over.
            if op.state is State.UNKNOWN:
                await job(op)
            return
        found = op.state is State.RUNNING or await self._exists(system, op)
        op, changed = await self._executor.apply(op.id, partial(_adopt, found=found))
        if changed and op.state is State.RUNNING:
            self.follow(op)
        await job(op)

    async def _exists(self, system: Durable, op: Operation) -> bool:
        executor = self._executor
        if op.due_at is not None:
            # Recovery asks next, and logs why there was no answer.
            with suppress(Exception):
                async with asyncio.timeout(executor.tools[op.tool].policy.timeout):
                    return await system.exists(executor.context(op))
        return False

    async def _follow(self, system: Durable, op: Operation) -> None:
        executor = self._executor
        try:
            ending = await self._ending(system, op)
            executor.running.pop(op.id, None)
            after, changed = await executor.settle(op, ending)
            # A job that is under way has counted the change.
            if changed and after.status != op.status and op.id not in executor.jobs:
                executor.runner.monitor.write_changed(after)
        finally:
            executor.running.pop(op.id, None)
            del self._tasks[op.id]

    async def _ending(self, system: Durable, op: Operation) -> Transition:
        executor = self._executor
        patience = asyncio.timeout(GLANCE_SECONDS if len(self._tasks) > MOST_FOLLOWED else None)
        try:
            async with patience:
                value = await system.outcome(executor.context(op))
        except ToolError as error:
            outcome = outcomes.from_error(error, op.tool, op.arguments).to_dict()
            return partial(_refuse, attempt=op.attempt, outcome=outcome)
        except NeverStarted:
            return partial(transitions.lose, attempt=op.attempt, cause="not found")
        except Exception as error:
            if patience.expired():
                return partial(_lease, attempt=op.attempt, seconds=BETWEEN_GLANCES_SECONDS)
            log.exception("Write %s to %s ended badly, and needs an operator.", op.id, op.tool)
            return partial(_leave_to_operator, attempt=op.attempt, cause=type(error).__name__)
        if outcomes.leaves_in_doubt(executor.toolbox[op.tool], value):
            return partial(_leave_to_operator, attempt=op.attempt, cause="reported_failure")
        return executor.success(executor.tools[op.tool], op, value)

    async def _let_go(self, key: str, attempt: int) -> None:
        await self._executor.apply(key, partial(_lease, attempt=attempt, seconds=0.0))


def hand_off(op: Operation, now: float, *, attempt: int) -> Change | None:
    if op.state is not State.RUNNING or op.attempt != attempt:
        return None
    going_on = replace(op, in_doubt=True, due_at=now + transitions.LEASE_SECONDS)
    return Change(going_on, "handed_off", {"attempt": attempt})


def _leave_to_operator(op: Operation, now: float, *, attempt: int, cause: str) -> Change | None:
    """The work is over and may have done anything, so asking again would teach nothing."""
    if lost := transitions.lose(op, now, attempt=attempt, cause=cause):
        return replace(lost, operation=replace(lost.operation, due_at=None))
    return None


def _adopt(op: Operation, now: float, *, found: bool) -> Change | None:
    if op.state not in (State.RUNNING, State.UNKNOWN) or op.due_at is None or now < op.due_at:
        return None
    if found or op.state is State.RUNNING:
        due_at = now + transitions.LEASE_SECONDS
        adopted = replace(op, state=State.RUNNING, in_doubt=True, due_at=due_at)
        return Change(adopted, "found" if op.state is State.UNKNOWN else None)
    return None


def _lease(op: Operation, now: float, *, attempt: int, seconds: float) -> Change | None:
    if op.state is not State.RUNNING or op.attempt != attempt:
        return None
    return Change(replace(op, due_at=now + seconds), None)


def _refuse(op: Operation, now: float, *, attempt: int, outcome: dict[str, Any]) -> Change:
    """Every attempt led to the same work, so its word that nothing happened covers them all."""
    if op.is_settled or op.attempt != attempt:
        return transitions.fail(op, now, attempt=attempt, outcome=outcome)
    return transitions.fail(replace(op, in_doubt=False), now, attempt=attempt, outcome=outcome)
