"""Runs writes for the whole process, so that a started one outlives its call."""

import asyncio
import itertools
import logging
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, Protocol

from meantime.core.context import Context
from meantime.core.errors import ToolError
from meantime.core.limits import Limits
from meantime.core.outcome import Status
from meantime.core.protocols.observers import Verdict
from meantime.core.writes import transitions
from meantime.core.writes.durable import StillRunning
from meantime.core.writes.ledger import Applied, Change, Ledger, LedgerDown, Transition
from meantime.core.writes.operation import Operation, Reason, State, Terms
from meantime.engine import outcomes
from meantime.engine.background.durable_waits import DurableWaits, Job, durable_of, hand_off
from meantime.engine.concurrency import Busy, Slots, enter
from meantime.engine.runner import Runner, backoff
from meantime.engine.scope import Scope, is_allowed, role_denial
from meantime.engine.writes import preparing, proposals, write_outcomes
from meantime.tools.decorator import Tool
from meantime.tools.toolbox import Toolbox

log = logging.getLogger("meantime")

_MOST_STATES = 1_000
_MOST_CHORES = 2_000
# An async tool gets this long to accept its cancellation before it counts as running on.
_CANCEL_SECONDS = 0.05


class Watcher(Protocol):
    """A live conversation that answers for an operation's outcome."""

    scope: Scope

    def update(self, op: Operation) -> None: ...


class Executor:
    def __init__(
        self, ledger: Ledger, toolbox: Toolbox, runner: Runner, limits: Limits, deps: Any
    ) -> None:
        self.ledger = ledger
        self.toolbox = toolbox
        self.runner = runner
        self.tools = toolbox.writes
        self.watchers: dict[str, set[Watcher]] = {}
        # The attempt that this process is running, by operation.
        self.running: dict[str, int] = {}
        self.jobs: dict[str, asyncio.Task[None]] = {}
        self.chores: set[asyncio.Task[None]] = set()
        self.durable_waits = DurableWaits(self)
        self._limits = limits
        self._deps = deps
        self._states: dict[str, dict[str, Any]] = {}
        self._wanted_again: dict[str, Operation] = {}
        # The last status seen of each operation that has a job.
        self._statuses: dict[str, Status] = {}

    def keep_state(self, operation_id: str, state: dict[str, Any]) -> None:
        """A write that outlives its call still sees that call's `ctx.state`, on this process."""
        self._states[operation_id] = state
        if len(self._states) > _MOST_STATES:
            del self._states[next(iter(self._states))]

    def publish(self, op: Operation) -> None:
        if op.is_settled:
            self._states.pop(op.id, None)
        for watcher in list(self.watchers.get(op.id, ())):
            watcher.update(op)

    async def apply(self, operation_id: str, transition: Transition) -> Applied:
        applied = await self.ledger.apply(operation_id, transition)
        op, before = applied.operation, self._statuses.get(operation_id)
        if before and before != op.status:
            self._statuses[op.id] = op.status
            if applied.changed:
                self.runner.monitor.write_changed(op)
        self.publish(op)
        return applied

    @property
    def is_behind(self) -> bool:
        """While it is, whatever could add chores without limit is refused or put off."""
        return len(self.chores) >= _MOST_CHORES

    def chore(self, work: Coroutine[Any, Any, object], name: str) -> None:
        """Ledger work that nobody waits for. It is never dropped, and shutdown lets it finish.

        So each must be one of the few steps of a conversation or of a write that was admitted,
        or else be asked for only while the ledger is not behind.
        """
        task = self.runner.spawn(_logged(work, name), name)
        self.chores.add(task)
        task.add_done_callback(self.chores.discard)

    def take_on(self, op: Operation, job: Job) -> None:
        """Start a job for the operation, unless it has one."""
        if op.id not in self.jobs:
            job = self.durable_waits.before(job, op)
            with self.runner.monitor.attending(op):
                task = self.runner.spawn(_logged(job(op), f"write {op.id}"), f"write to {op.tool}")
            self.jobs[op.id], self._statuses[op.id] = task, op.status
            task.add_done_callback(partial(self._job_ended, op.id))

    def execute(self, op: Operation) -> None:
        if op.state is State.READY and op.tool in self.tools:
            if op.id in self.jobs:
                self._wanted_again[op.id] = op
            self.take_on(op, self._execute)

    def context(self, op: Operation) -> Context:
        """The live conversation's if it is here, and otherwise rebuilt from the record."""
        if scope := self._scope_of(op):
            ctx = scope.context(op.call_id)
            if (ctx.caller.id, ctx.caller.tenant) != (op.caller.id, op.caller.tenant):
                ctx.caller = op.caller
        else:
            ctx = Context(
                op.caller,
                deps=self._deps,
                state=self._states.get(op.id),
                conversation_id=op.conversation_id,
                call_id=op.call_id,
                language=op.language,
            )
        ctx.idempotency_key, ctx.prepared = op.id, preparing.values_of(op)
        return ctx

    def success(self, tool: Tool, op: Operation, value: Any) -> partial[Change]:
        result = None
        # The write happened, whatever is wrong with its result.
        with suppress(outcomes.Unsendable):
            result = outcomes.filtered(tool, value, self._limits.max_result_bytes)
        outcome = outcomes.success(write_outcomes.done(op), result, self._limits.max_result_bytes)
        return partial(transitions.succeed, attempt=op.attempt, outcome=outcome.to_dict())

    async def settle(self, op: Operation, transition: Transition) -> Applied:
        failures = 0
        while True:
            try:
                return await self.apply(op.id, transition)
            except LedgerDown:
                failures += 1
                # What happened is known, so the caller hears it while the record catches up.
                if failures == 1 and (change := transition(op, op.attempted_at or 0.0)):
                    self.publish(replace(change.operation, version=op.version + 1))
            await asyncio.sleep(backoff(failures))

    def _job_ended(self, operation_id: str, _: object) -> None:
        del self.jobs[operation_id], self._statuses[operation_id]
        if op := self._wanted_again.pop(operation_id, None):
            self.execute(op)

    def _scope_of(self, op: Operation) -> Scope | None:
        scopes = (watcher.scope for watcher in self.watchers.get(op.id, ()))
        return next((s for s in scopes if s.task_table.conversation_id == op.conversation_id), None)

    async def _execute(self, op: Operation) -> None:
        tool = self.tools[op.tool]
        args = proposals.stored_arguments(tool, op)
        if args is None:
            await self.apply(op.id, partial(transitions.refuse_start, reason=Reason.CHANGED))
            return
        slots = self.runner.slots(tool)
        # It stays ready while it waits for a place, or for an earlier write on its resource.
        for waits in itertools.count(1):
            scope = self._scope_of(op)
            shared = [scope.parallel] if scope else []
            with suppress(Busy):
                await enter([*shared, slots], patience=self._limits.max_queue_seconds)
                try:
                    if await self._dispatch(tool, op, args, slots):
                        return
                finally:
                    for place in shared:
                        place.leave()
            if waits > 20:
                return  # The sweep brings it back, and lets it expire.
            await asyncio.sleep(min(0.02 * waits, 0.25))

    async def _dispatch(
        self, tool: Tool, op: Operation, args: SimpleNamespace, slots: Slots
    ) -> bool:
        """Uses up the place taken in `slots`. Returns False if the write must wait its turn."""
        ctx, started = self.context(op), False
        try:
            if role_denial(tool, ctx.caller) or not await is_allowed(self.runner, tool, ctx, args):
                await self.apply(op.id, partial(transitions.refuse_start, reason=Reason.DENIED))
                return True
            before_claim = asyncio.get_running_loop().time()
            start = partial(transitions.start, terms=terms_of(tool))
            op, changed = await self.ledger.claim(op.id, start)
            self.publish(op)
            if not (changed and op.state is State.RUNNING):
                return op.state is not State.READY
            run = _Run(self, tool, op, ctx, args, before_claim)
            started = True
        finally:
            if not started:
                slots.leave()
        try:
            with self.runner.monitor.running(op) as verdict:
                work = self.runner.start(
                    run.attempts(), tool.name, slots=slots, timeout=ctx.time_left
                )
                ending = await run.ending(work, verdict)
            op, _ = await self.settle(run.op, with_results(ending, ctx))
        finally:
            self.running.pop(op.id, None)
        if verdict.status == "pending" and op.state is State.RUNNING:
            self.durable_waits.follow(op)
        return True


def with_results(ending: Transition, ctx: Context) -> Transition:
    """Puts business results in the audit, since the write's conversation may be over."""
    if not (names := list(ctx._business_results)):
        return ending

    def audited(op: Operation, now: float) -> Change | None:
        change = ending(op, now)
        return change and replace(change, details=change.details | {"business_results": names})

    return audited


def terms_of(tool: Tool) -> Terms:
    policy = tool.policy
    return Terms(
        idempotent=policy.idempotent,
        reconciles=policy.reconcile is not None,
        durable=durable_of(tool) is not None,
        timeout=policy.timeout,
    )


def deadlines(before_claim: float, timeout: float) -> tuple[float, float]:
    """When an attempt must have started, and ended.

    Other processes count from the claim's commit, and this one may have been paused since.
    """
    return before_claim + min(timeout, transitions.LEASE_SECONDS), before_claim + timeout


class _TooLate(Exception):
    """The tool was not called."""


class _Run:
    """One dispatch of a write: its attempts, and the transition that their end calls for."""

    def __init__(
        self,
        executor: Executor,
        tool: Tool,
        op: Operation,
        ctx: Context,
        args: SimpleNamespace,
        before_claim: float,
    ) -> None:
        self.op = op
        self._executor, self._tool, self._ctx, self._args = executor, tool, ctx, args
        self._clock = clock = asyncio.get_running_loop().time
        self._start_by, deadline = deadlines(before_claim, tool.policy.timeout)
        ctx._time_left = lambda: deadline - clock()
        executor.running[op.id] = op.attempt

    async def attempts(self) -> Any:
        tool, ctx = self._tool, self._ctx
        attempt = 0
        while True:
            attempt += 1
            if self._clock() >= self._start_by:
                raise _TooLate
            try:
                ctx.prepared = preparing.values_of(self.op)
                keywords = tool.signature.keywords(ctx, self._args)
                return await self._executor.runner.invoke(tool.function, **keywords)
            except (ToolError, StillRunning):
                raise
            except Exception as error:
                # The request may still land, so only a remote that honours the key gets another.
                pause = backoff(attempt)
                may_retry = tool.policy.idempotent and attempt <= tool.policy.retries
                if not may_retry or pause >= ctx.time_left:
                    raise
                await asyncio.sleep(pause)
                again = partial(
                    transitions.try_again, attempt=self.op.attempt, error=type(error).__name__
                )
                self._start_by, _ = deadlines(self._clock(), ctx.time_left)
                op, changed = await self._executor.apply(self.op.id, again)
                if not changed:
                    raise
                self.op = op
                self._executor.running[op.id] = op.attempt

    async def ending(self, work: asyncio.Task[Any], verdict: Verdict) -> Transition:
        first_attempt = self.op.attempt
        await asyncio.wait([work], timeout=self._ctx.time_left)
        if work.cancel():
            self._ctx.cancelled = True
            await asyncio.wait([work], timeout=_CANCEL_SECONDS)
        if not work.done():
            overran = partial(transitions.overrun, attempt=self.op.attempt)
            self._executor.chore(self._executor.settle(self.op, overran), "an overrun")
            await asyncio.wait([work])
        op = self.op
        verdict.retries = op.attempt - first_attempt
        if work.cancelled():
            verdict.error = "timeout"
            return partial(transitions.lose, attempt=op.attempt, cause="timeout")
        error = work.exception()
        if error is None and outcomes.leaves_in_doubt(self._tool, work.result()):
            verdict.error = "reported_failure"
            return partial(transitions.lose, attempt=op.attempt, cause=verdict.error)
        if error is None:
            success = self._executor.success(self._tool, op, work.result())
            verdict.status, verdict.error, verdict.outcome = "ok", None, success.keywords["outcome"]
            return success
        if isinstance(error, StillRunning):
            verdict.status, verdict.error = "pending", None
            return partial(hand_off, attempt=op.attempt)
        if isinstance(error, _TooLate):
            log.warning("Write %s to %s was claimed too long ago to start.", op.id, op.tool)
            outcome = write_outcomes.LEDGER_DOWN.to_dict()
            verdict.status, verdict.error, verdict.outcome = "failed", "timeout", outcome
            return partial(transitions.fail, attempt=op.attempt, outcome=outcome)
        verdict.error = type(error).__name__
        if isinstance(error, ToolError):
            with suppress(Exception):
                outcome = outcomes.from_error(error, op.tool, op.arguments).to_dict()
                verdict.status, verdict.outcome = "failed", outcome
                return partial(transitions.fail, attempt=op.attempt, outcome=outcome)
        log.error("Write %s to %s may or may not have happened.", op.id, op.tool, exc_info=error)
        return partial(transitions.lose, attempt=op.attempt, cause=type(error).__name__)


async def _logged(work: Coroutine[Any, Any, object], name: str) -> None:
    try:
        await work
    except LedgerDown:
        log.info("The ledger was down for %s.", name)
    except KeyError:
        log.info("The record was erased before %s.", name)
    except Exception:
        log.exception("Could not finish %s.", name)
