"""A node that runs the real engine, and the calls that it holds."""

import uuid

from meantime import Caller, Engine, Limits
from meantime.core.calls import ToolCall
from meantime.core.protocols.model import Capabilities
from meantime.core.protocols.observers import Monitor
from tests.system.simulation import bank
from tests.system.simulation.database import Ledger, Link
from tests.system.simulation.processes import Process

CALLER = Caller("customer-7")
_MODEL = Capabilities(
    blocking="per_tool", schedules_results=True, signals_speech=True, may_stay_silent=False
)
_LIMITS = Limits(max_drain_seconds=2)
_SPEAKING_SECONDS = 0.2


class Node:
    """One life of a process. It is also what its tools receive as `ctx.deps`."""

    def __init__(self, world, name, release):
        self.world, self.name, self.release = world, name, release
        offset, rate = world.rng.uniform(0, 1e5), world.rng.uniform(0.98, 1.02)
        self.process = Process(world.scheduler, offset=offset, rate=rate)
        self.link = Link(self)
        self.calls = []
        # The spans of time in which it could not show that it was alive, while others could.
        self.absences = []
        self.is_serving = True
        handler = _on_undelivered if world.schedule.on_undelivered else None
        self.engine = Engine(bank.tools_of(release), limits=_LIMITS, on_undelivered=handler)
        self._ledger = Ledger(self.link)
        self._starting = self.process.create_task(self.engine._start(self, self._ledger, Monitor()))
        if world.takes_shortcuts:
            self.process.sweep_is_idle = self.sweep_is_idle

    def sweep_is_idle(self):
        if executor := self.engine._executor:
            watched = [key for key in executor.watchers if key not in executor.running]
            return self._ledger.has_nothing_new(watched, executor.jobs)
        return False

    @property
    def is_busy(self):
        executor = self.engine._executor
        has_work = not executor or executor.jobs or executor.chores or self.calls
        return self.process.is_alive and bool(
            has_work or self.process.pauses or not self.sweep_is_idle()
        )

    def ask(self, order, reason, *, seconds, anew):
        if not self._starting.done():
            self.process.call_later(
                0.01, lambda: self.ask(order, reason, seconds=seconds, anew=anew)
            )
        elif self.is_serving:
            self._starting.result()
            if anew or not self.calls:
                self.calls.append(Call(self, seconds))
            self.calls[-1].ask(order, reason)

    def barge_in(self):
        for call in self.calls:
            call.barge_in()

    def kill(self):
        if self.process.is_alive:
            self.is_serving = False
            self.absences.append((self.world.now, float("inf")))
            self.process.kill()

    def stop(self):
        self.is_serving = False
        self.process.create_task(self._drain())

    async def _drain(self):
        await self._starting
        for call in list(self.calls):
            call.hang_up()
        await self.engine.__aexit__()
        self.world.later(0, self.kill)


async def _on_undelivered(ctx, outcome):
    ctx.deps.world.tell(ctx.deps, ctx.idempotency_key, outcome.status)


class Call:
    """Stands for the model and the caller, who wants each order refunded once."""

    def __init__(self, node, seconds):
        self._node, self._process = node, node.process
        began = self._process.time()
        self._clock = lambda: self._process.time() - began
        self._timer = None
        self._call_ids = []
        self._tools = node.engine._dispatcher(
            uuid.uuid4().hex, CALLER, _MODEL, clock=self._clock, emit=self._wake, wake=self._wake
        )
        self._tools.writes.begin()
        self._process.call_later(seconds, self.hang_up)

    def ask(self, order, reason):
        self._tools.scope.turns.typed("Refund it, please.", shown=None, now=self._clock())
        self._tools.someone_spoke()
        self._call_ids.append(call_id := f"call-{len(self._call_ids)}")
        name = bank.name_in(self._node.release)
        self._node.world.note("asked", self._node, name, order)
        self._tools.receive([ToolCall(call_id, name, {"order_id": order, "reason": reason})])
        self._wake()

    def barge_in(self):
        self._tools.withdraw(self._call_ids)

    def hang_up(self):
        if self in self._node.calls:
            self._node.calls.remove(self)
            self._node.world.note("hung_up", self._node)
            self._tools.close()

    def _wake(self, event=None, *, after=0.0):
        if self._timer:
            self._timer.cancel()
        self._timer = self._process.call_later(after, self._advance)

    def _advance(self):
        if self not in self._node.calls:
            return
        tools, timer = self._tools, self._timer
        tools.writes.tick(self._clock())
        notices = []
        for answer in tools.take_answers():
            self._node.world.note(
                "answered", self._node, answer.operation_id, answer.outcome.status
            )
            notices.append(tools.notice_for(answer))
        for notice in [*notices, *iter(tools.take_notice, None)]:
            if notice.outcome:
                self._process.call_later(_SPEAKING_SECONDS, self._hear, notice.outcome)
        if op := tools.proposed:
            tools.writes.confirmations.tap(op.id, accept=not op.additional)
        if timer is self._timer and (deadline := tools.writes.deadline):
            self._wake(after=max(deadline - self._clock(), 0.01))

    def _hear(self, outcome):
        if self in self._node.calls:
            self._node.world.tell(self._node, outcome.operation_id, outcome.status)
            self._tools.heard(outcome)
