"""One run of a scenario, from the reset to the verdict."""

import asyncio
import logging
import random
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.emulator import Emulator
from meantime.emulator.conversations import Conversation
from meantime.emulator.settings import Settings
from meantime.runtime.agent import Agent, _enter
from meantime.testing.checks import accounting, expectations, invariants
from meantime.testing.faults import completion
from meantime.testing.faults.fault_injector import FaultInjector
from meantime.testing.faults.hook_wrappers import HookWrappers
from meantime.testing.faults.kinds import OF_CALLER, Fault
from meantime.testing.faults.outages import Outages
from meantime.testing.faults.synthetic_speech import stand_in_tts
from meantime.testing.faults.tool_wrappers import ToolWrappers
from meantime.testing.scenarios.scenario_imports import ScenarioImports, call_with
from meantime.testing.simulation import network
from meantime.testing.simulation.sandbox import ScratchLedger, sandboxed
from meantime.testing.simulation.scripted_model import ScriptedModel
from meantime.testing.simulation.simulated_call import BEAT, SimulatedCall
from meantime.testing.simulation.step_runner import StepRunner, recovered
from meantime.testing.simulation.trace import Problem, Trace
from meantime.testing.simulation.virtual_time import VirtualLoop
from meantime.tools.results.output import plain

# Runs share the scratch ledger, the random seed and the user's state.
_ONE_AT_A_TIME = threading.Lock()
_CLOSING_SECONDS = 30
_OUR_OWN_ERRORS = ("Could not finish", "The sweep of the ledger", "The emulator failed")


@dataclass(frozen=True)
class Conditions:
    seed: int = 0
    allow_hosts: Collection[str] = ()
    # Whether the caller asks again for what a fault cost them.
    pursues_goal: bool = False


def run_once(
    imports: ScenarioImports,
    conditions: Conditions,
    faults: tuple[Fault, ...],
    cues: dict[int, Any] | None,
) -> Trace:
    trace = Trace(faults)
    is_virtual = imports.source.scenario.time == "virtual"
    new_loop = VirtualLoop if is_virtual else asyncio.new_event_loop
    run_isolated(
        _ScenarioRun(imports, trace, cues, conditions).perform, trace, conditions, new_loop
    )
    return trace


def run_isolated(
    work: Callable[[], Coroutine[Any, Any, None]],
    trace: Trace,
    conditions: Conditions,
    new_loop: Callable[[], asyncio.AbstractEventLoop],
) -> None:
    """On a loop of its own, seeded, and kept from other machines."""
    with (
        _ONE_AT_A_TIME,
        _seeded(conditions.seed),
        _logging_to(trace),
        network.restricted(conditions.allow_hosts) as refused,
    ):
        loop = new_loop()
        loop.set_exception_handler(lambda _, context: trace.note("log", context["message"]))
        try:
            loop.run_until_complete(work())
        except ConfigError:
            raise
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            trace.fail("error", f"{error!r} at {where.filename}, line {where.lineno}.")
        finally:
            _close(loop)
    # Whatever else went wrong follows from these.
    if refused:
        host = refused[0]
        advice = f"Use a fake, or if it is not production, pass --allow-host {host}."
        trace.problems = [Problem("network", f"The run tried to reach {host}. {advice}")]
    elif isinstance(loop, VirtualLoop) and loop.real_io:
        advice = "Use a fake, or put 'time: real' in the scenario."
        trace.problems = [Problem("time", f"Virtual time cannot wait for {loop.real_io}. {advice}")]


class Run(ABC):
    """The setting of one call: the user's fakes, and a sandboxed agent on an emulator."""

    def __init__(self, imports: ScenarioImports, trace: Trace) -> None:
        self._imports, self._trace = imports, trace

    @abstractmethod
    def _new_emulator(self) -> Emulator: ...

    @abstractmethod
    async def _converse(
        self, agent: Agent, outages: Outages, wrappers: ToolWrappers, ledger: ScratchLedger
    ) -> None: ...

    @abstractmethod
    def _judge(self) -> None:
        """Add to the trace's problems."""

    async def perform(self) -> None:
        imports, trace = self._imports, self._trace
        async with AsyncExitStack() as stack:
            deps = await _enter(stack, imports.lifespan)
            if imports.reset:
                await call_with(imports.reset, deps)
            await self._with_agent(deps)
            if imports.state:
                trace.state = plain(await call_with(imports.state, deps))
            self._judge()
            if imports.state and imports.reset:
                trace.problems += await accounting.unaccounted(imports, trace, deps)

    async def _with_agent(self, deps: Any) -> None:
        imports, trace = self._imports, self._trace
        ledger = ScratchLedger()
        wrappers, engine = ToolWrappers(trace, ledger), imports.agent._engine
        hooks = HookWrappers(trace, wrappers)
        async with self._new_emulator() as emulator, AsyncExitStack() as spares:
            outages = Outages(emulator, trace)
            sandbox = sandboxed(
                imports.agent,
                tools=wrappers.around(imports.tools),
                ledger=ledger,
                base_url=emulator.base_url,
                spare_urls=await outages.start_spares(spares),
                deps=deps,
                tts=stand_in_tts(trace),
                hooks=hooks.around(engine._hooks),
                language=imports.source.scenario.language,
                on_undelivered=engine._on_undelivered
                and wrappers.around_on_undelivered(engine._on_undelivered),
            )
            async with sandbox as twin:
                await self._converse(twin, outages, wrappers, ledger)
                await asyncio.sleep(BEAT)
                await recovered(ledger)
                await hooks.end_outage(ledger)
                await wrappers.runner.close()
        trace.operations = ledger.operations()
        for task in asyncio.all_tasks():
            if task.get_name().startswith("meantime"):
                trace.fail("cleanup", f"The task '{task.get_name()}' outlived the agent.")


class _ScenarioRun(Run):
    def __init__(
        self,
        imports: ScenarioImports,
        trace: Trace,
        cues: dict[int, Any] | None,
        conditions: Conditions,
    ) -> None:
        super().__init__(imports, trace)
        self._cues, self._changed = cues, asyncio.Event()
        self._scripted_model = ScriptedModel(trace, self._changed.set)
        self._is_measured = conditions.pursues_goal and completion.is_measured(trace.faults)

    def _new_emulator(self) -> Emulator:
        return _emulator_playing(self._scripted_model)

    def _judge(self) -> None:
        imports, trace = self._imports, self._trace
        trace.problems += invariants.broken(imports, trace)
        trace.problems += expectations.unmet(imports, trace)
        if self._is_measured or not trace.faults:
            trace.goal_reached = completion.is_reached(imports, trace)

    async def _play(self, steps: StepRunner, call: SimulatedCall, ledger: ScratchLedger) -> None:
        await steps.play()
        if self._is_measured:
            await completion.pursue(self._imports, self._trace, call, self._scripted_model, ledger)

    async def _converse(
        self, agent: Agent, outages: Outages, wrappers: ToolWrappers, ledger: ScratchLedger
    ) -> None:
        imports, trace, scripted_model = self._imports, self._trace, self._scripted_model
        async with AsyncExitStack() as call:
            conversation = await call.enter_async_context(agent.converse(self._caller()))
            simulated = SimulatedCall(conversation, outages.emulators[0], trace, self._changed)
            injector = FaultInjector(imports, trace, simulated, scripted_model, wrappers, outages)
            steps = StepRunner(
                imports, trace, simulated, scripted_model, injector, ledger, self._cues
            )
            work = (
                simulated.listen(),
                simulated.follow_sessions(),
                self._play(steps, simulated, ledger),
                simulated.over.wait(),
            )
            tasks = [asyncio.create_task(each, name="scenario") for each in work]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in (*tasks, *injector.tasks):
                    task.cancel()
                await asyncio.wait([*tasks, *injector.tasks])
            for task in done:
                task.result()
            simulated.take_stock()
            try:
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await call.aclose()
            except TimeoutError:
                trace.fail("cleanup", "The conversation ended, and its connection did not close.")
                conversation._driver.abort()

    def _caller(self) -> Caller:
        caller = self._imports.caller
        for fault in self._trace.faults:
            if fault.kind in OF_CALLER and caller.id is not None:
                self._trace.land(fault)
                who = {"stranger": invariants.STRANGER, "no_roles": caller.id}.get(fault.kind)
                roles = caller.roles if fault.kind == "stranger" else ()
                caller = Caller(who, roles=roles, tenant=caller.tenant)
        return caller


def _emulator_playing(scripted_model: ScriptedModel) -> Emulator:
    class Played(Settings):
        def new_conversation(self) -> Conversation:
            return Conversation(brain=scripted_model, memory=scripted_model)

    emulator = Emulator()
    settings = emulator._settings
    emulator._settings = Played(*(getattr(settings, name) for name in Settings.__slots__))
    return emulator


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """The runtime's pauses are jittered."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)


class _LogCollector(logging.Handler):
    def __init__(self, trace: Trace) -> None:
        super().__init__(logging.WARNING)
        self._trace = trace

    def emit(self, record: logging.LogRecord) -> None:
        cause = f" {record.exc_info[1]!r}" if record.exc_info else ""
        self._trace.note("log", text := record.getMessage() + cause)
        if text.startswith(_OUR_OWN_ERRORS):
            self._trace.fail("error", text)


@contextmanager
def _logging_to(trace: Trace) -> Iterator[None]:
    """Injected faults are logged as real ones are, and belong in the timeline alone."""
    log = logging.getLogger("meantime")
    before = log.handlers, log.propagate
    log.handlers, log.propagate = [_LogCollector(trace)], False
    try:
        yield
    finally:
        log.handlers, log.propagate = before


def _close(loop: asyncio.AbstractEventLoop) -> None:
    with suppress(OSError):
        if left := asyncio.all_tasks(loop):
            for task in left:
                task.cancel()
            loop.run_until_complete(asyncio.wait(left, timeout=1))
        loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
