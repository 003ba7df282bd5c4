"""One run of a scenario, from the reset to the verdict."""

import asyncio
import logging
import random
import threading
import traceback
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.emulator import Emulator
from meantime.emulator.conversations import Conversation
from meantime.emulator.session import Settings
from meantime.runtime.agent import Agent, _enter
from meantime.testing import accounting, expectations, invariants, network
from meantime.testing.actor import Actor
from meantime.testing.cast import Cast, call_with
from meantime.testing.faults import OF_CALLER, Fault
from meantime.testing.line import BEAT, Line
from meantime.testing.saboteur import Saboteur
from meantime.testing.sandbox import ScratchLedger, twin_of
from meantime.testing.stage import Stage, recovered
from meantime.testing.taps import Taps
from meantime.testing.trace import Problem, Trace
from meantime.testing.virtual import VirtualLoop
from meantime.tools.output import plain

# Runs share the scratch ledger, the random seed and the user's state.
_ONE_AT_A_TIME = threading.Lock()
_CLOSING_SECONDS = 30
_OUR_OWN_ERRORS = ("Could not finish", "The sweep of the ledger", "The emulator failed")


@dataclass(frozen=True)
class Conditions:
    seed: int = 0
    allow_hosts: Collection[str] = ()


def run_once(
    cast: Cast, conditions: Conditions, faults: tuple[Fault, ...], cues: dict[int, Any] | None
) -> Trace:
    trace = Trace(faults)
    with (
        _ONE_AT_A_TIME,
        _seeded(conditions.seed),
        _logging_to(trace),
        network.fenced(conditions.allow_hosts) as refused,
    ):
        loop = VirtualLoop() if cast.source.scenario.time == "virtual" else asyncio.new_event_loop()
        loop.set_exception_handler(lambda _, context: trace.note("log", context["message"]))
        try:
            loop.run_until_complete(_Run(cast, trace, cues).perform())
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
    return trace


class _Run:
    def __init__(self, cast: Cast, trace: Trace, cues: dict[int, Any] | None) -> None:
        self._cast, self._trace, self._cues = cast, trace, cues

    async def perform(self) -> None:
        cast, trace = self._cast, self._trace
        async with AsyncExitStack() as stack:
            deps = await _enter(stack, cast.lifespan)
            if cast.reset:
                await call_with(cast.reset, deps)
            await self._with_agent(deps)
            if cast.state:
                trace.state = plain(await call_with(cast.state, deps))
            trace.problems += invariants.broken(cast, trace)
            trace.problems += expectations.unmet(cast, trace)
            if cast.state and cast.reset:
                trace.problems += await accounting.unaccounted(cast, trace, deps)

    async def _with_agent(self, deps: Any) -> None:
        cast, trace = self._cast, self._trace
        ledger, changed = ScratchLedger(), asyncio.Event()
        taps, engine = Taps(trace, ledger), cast.agent._engine
        actor = Actor(trace, changed.set)
        async with _emulator_playing(actor) as emulator:
            twin = twin_of(
                cast.agent,
                tools=taps.around(cast.tools),
                ledger=ledger,
                base_url=emulator.base_url,
                deps=deps,
                on_undelivered=engine._on_undelivered
                and taps.around_handover(engine._on_undelivered),
            )
            async with twin:
                await self._converse(twin, emulator, actor, taps, ledger, changed)
                await asyncio.sleep(BEAT)
                await recovered(ledger)
                await taps.runner.close()
        trace.operations = ledger.operations()
        for task in asyncio.all_tasks():
            if task.get_name().startswith("meantime"):
                trace.fail("cleanup", f"The task '{task.get_name()}' outlived the agent.")

    async def _converse(
        self,
        agent: Agent,
        emulator: Emulator,
        actor: Actor,
        taps: Taps,
        ledger: ScratchLedger,
        changed: asyncio.Event,
    ) -> None:
        cast, trace = self._cast, self._trace
        async with AsyncExitStack() as call:
            conversation = await call.enter_async_context(agent.converse(self._caller()))
            line = Line(conversation, emulator, trace, changed)
            saboteur = Saboteur(cast, trace, line, actor, taps)
            stage = Stage(cast, trace, line, actor, saboteur, ledger, self._cues)
            work = (line.listen(), line.follow_sessions(), stage.play(), line.over.wait())
            tasks = [asyncio.create_task(each, name="scenario") for each in work]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in (*tasks, *saboteur.tasks):
                    task.cancel()
                await asyncio.wait([*tasks, *saboteur.tasks])
            for task in done:
                task.result()
            line.take_stock()
            try:
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await call.aclose()
            except TimeoutError:
                trace.fail("cleanup", "The conversation ended, and its connection did not close.")
                conversation._director.link.stop()

    def _caller(self) -> Caller:
        caller = self._cast.caller
        for fault in self._trace.faults:
            if fault.kind in OF_CALLER and caller.id is not None:
                self._trace.land(fault)
                who = {"stranger": invariants.STRANGER, "no_roles": caller.id}.get(fault.kind)
                roles = caller.roles if fault.kind == "stranger" else ()
                caller = Caller(who, roles=roles, tenant=caller.tenant)
        return caller


def _emulator_playing(actor: Actor) -> Emulator:
    class Played(Settings):
        def new_conversation(self) -> Conversation:
            return Conversation(brain=actor, memory=actor)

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


class _Notes(logging.Handler):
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
    log.handlers, log.propagate = [_Notes(trace)], False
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
