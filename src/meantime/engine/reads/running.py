"""Runs one conversation's reads: joins repeats, queues, retries, and drops stale ones."""

import asyncio
import logging
import traceback
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

from meantime.core.context import Context
from meantime.core.countdown import Countdown
from meantime.core.errors import ConfigError, ToolError
from meantime.core.outcome import Outcome
from meantime.engine import outcomes
from meantime.engine.concurrency import Busy, enter
from meantime.engine.digits import masked
from meantime.engine.reads.sweep_guard import Round, SweepGuard
from meantime.engine.runner import backoff, result_within
from meantime.engine.scope import Scope, is_allowed
from meantime.engine.task_table import Task, live_first
from meantime.tools.decorator import Tool
from meantime.tools.results.lazy import PartlyProduced

log = logging.getLogger("meantime")

# Repeats of one pending read. More than this is a model in a loop.
_MOST_JOINED = 16
_TEXT_LEFT_OUT = "its text is left out, because it may hold keyed digits."


@dataclass(eq=False, slots=True)
class _Read:
    """One run of a tool, and the open calls that wait for it."""

    tool: Tool
    args: SimpleNamespace
    ctx: Context
    round: Round
    tasks: list[Task]
    running: bool = False
    attempts: int = 0
    driver: asyncio.Task[None] = field(init=False)


class Reads:
    def __init__(self, scope: Scope, guard: SweepGuard) -> None:
        self._scope = scope
        self._task_table = scope.task_table
        self._guard = guard
        self._pending: list[_Read] = []

    def submit(
        self, task: Task, tool: Tool, args: SimpleNamespace, round_: Round, *, replaces: bool
    ) -> Outcome | None:
        """Take the call on, or return why not."""
        same_tool = [read for read in self._pending if read.tool is tool]
        for read in same_tool:
            if read.args == args and read.ctx.caller == self._scope.caller:
                self._replace(task, [other for other in same_tool if other is not read], replaces)
                return self._join(read, task)
        if not self._guard.admit(tool.name, round_):
            return outcomes.SWEEPING
        self._replace(task, same_tool, replaces)
        limits = self._scope.limits
        if len(self._pending) >= limits.max_parallel_tools + limits.max_queued_tools:
            return outcomes.BUSY
        read = _Read(tool, args, self._scope.context(task.call_id), round_, [task])
        self._pending.append(read)
        runner = self._scope.runner
        with runner.monitor.serving(read.ctx):
            read.driver = runner.spawn(self._drive(read), f"call to {tool.name}")
        return None

    def detach(self, task: Task) -> None:
        """The task is over. Its read stops unless another call waits for it."""
        if read := self._read_of(task):
            read.tasks.remove(task)
            if read.tasks:
                read.ctx.call_id = read.tasks[0].call_id
            else:
                self._stop(read)

    def supersede(self, task: Task) -> bool:
        if read := self._read_of(task):
            self._supersede(read, "cancelled")
        return read is not None

    def supersede_latest(self, tool: str | None, *, before: Task) -> int:
        """Drop the reads of the latest earlier batch, and say how many there were."""
        reads = [
            read
            for read in self._pending
            if tool in (None, read.tool.name) and read.tasks[-1].batch < before.batch
        ]
        latest = max((read.tasks[-1].batch for read in reads), default=None)
        dropped = [read for read in reads if read.tasks[-1].batch == latest]
        for read in dropped:
            self._supersede(read, "cancelled")
        return len(dropped)

    def _read_of(self, task: Task) -> _Read | None:
        return next((read for read in self._pending if task in read.tasks), None)

    def _join(self, read: _Read, task: Task) -> Outcome | None:
        if len(read.tasks) > _MOST_JOINED:
            return outcomes.BUSY
        read.tasks.append(task)
        if read.running:
            self._task_table.start(task, now=self._scope.clock())
        return None

    def _replace(self, task: Task, others: list[_Read], replaces: bool) -> None:
        # "A, no, B" and "A and B" look alike, so only these two signs drop A.
        earlier = [read for read in others if read.tasks[-1].batch < task.batch]
        for read in earlier:
            outdated = read.tool.policy.latest_wins and read.tasks[-1].turn < task.turn
            if outdated or (replaces and read is earlier[-1]):
                self._supersede(read, "replaced")

    def _supersede(self, read: _Read, reason: str) -> None:
        self._stop(read)
        outcome = replace(outcomes.SUPERSEDED, reason_code=reason)
        for task in read.tasks:
            self._task_table.answer(task, outcome, now=self._scope.clock(), quietly=True)

    def _stop(self, read: _Read) -> None:
        self._pending.remove(read)
        read.ctx.cancelled = True
        read.driver.cancel()
        self._scope.digits.release(read.ctx)

    async def _drive(self, read: _Read) -> None:
        try:
            outcome = await self._outcome(read)
        except Exception as error:
            _log_failure(read, error)
            outcome, read.ctx._next_stage = outcomes.FAILED, None
        self._scope.digits.release(read.ctx)
        stages = self._scope.stages
        if read.ctx._next_stage and not read.ctx.cancelled:
            stages.enter(read.ctx._next_stage, asked_by=read.tool.name)
        # The answer carries the instructions for the new stage, or for the new caller.
        await stages.written()
        self._pending.remove(read)
        # Once the caller has spoken again, the model's next call is a reply and not a sweep.
        if read.tasks[-1].turn == self._scope.turns.turn:
            outcome = self._guard.record(read.tool.name, read.round, outcome)
        for index, task in enumerate(live_first(read.tasks)):
            task.attempts = read.attempts
            self._task_table.answer(task, outcome, now=self._scope.clock(), quietly=index > 0)

    async def _outcome(self, read: _Read) -> Outcome:
        scope, tool = self._scope, read.tool
        arguments = read.tasks[0].arguments
        if not await is_allowed(scope.runner, tool, read.ctx, read.args):
            return outcomes.DENIED
        slots = scope.runner.slots(tool)
        try:
            waited = await enter([scope.parallel, slots], patience=scope.limits.max_queue_seconds)
        except Busy:
            return outcomes.BUSY
        work = None
        try:
            if waited and not await is_allowed(scope.runner, tool, read.ctx, read.args):
                return outcomes.DENIED
            timeout = self._mark_running(read)
            work = scope.runner.start(self._attempts(read), tool.name, slots=slots, timeout=timeout)
            value = await result_within(work, timeout)
        except ToolError as error:
            return outcomes.from_error(error, tool.name, arguments)
        except TimeoutError:
            read.ctx.cancelled = True
            return outcomes.timed_out(outcomes.subject(tool.name, arguments))
        finally:
            scope.parallel.leave()
            if work is None:
                slots.leave()
        if read.ctx._leaving and value is None:
            return outcomes.LEAVING
        if read.ctx._has_steered and value is None:
            # Not "done", which the claim guard would stop if the model said it too.
            return Outcome("ok", "Go on with the call.")
        return outcomes.from_read(tool, arguments, value, scope.limits.max_result_bytes)

    def _mark_running(self, read: _Read) -> Countdown:
        clock = self._scope.clock
        countdown = read.ctx._countdown = Countdown(read.tool.policy.timeout, clock)
        read.ctx._time_left = countdown.left
        read.running = True
        for task in read.tasks:
            self._task_table.start(task, now=clock())
        return countdown

    async def _attempts(self, read: _Read) -> Any:
        tool = read.tool
        while True:
            keywords = tool.signature.keywords(read.ctx, read.args)
            read.attempts += 1
            read.ctx._next_stage = None
            read.ctx._keyed_before, read.ctx._keyed = read.ctx._keyed + read.ctx._keyed_before, []
            try:
                return await self._scope.runner.invoke(tool.function, **keywords)
            except ToolError:
                raise
            except PartlyProduced as error:
                raise error.__cause__ or error from None
            except Exception as error:
                pause = backoff(read.attempts)
                spent = read.attempts > tool.policy.retries or pause >= read.ctx.time_left
                if spent or read.ctx.cancelled:
                    raise
                log.info("Tool %s raised %s; retrying.", tool.name, type(error).__name__)
            await asyncio.sleep(pause)


def _log_failure(read: _Read, error: Exception) -> None:
    if not (read.ctx._keyed or read.ctx._keyed_before):
        log.error("Tool %s failed.", read.tool.name, exc_info=error)
        return
    log.error(
        "Tool %s raised %s: %s\n%s",
        read.tool.name,
        type(error).__name__,
        masked(str(error)) if isinstance(error, ConfigError) else _TEXT_LEFT_OUT,
        "".join(traceback.format_tb(error.__traceback__)).rstrip(),
    )
