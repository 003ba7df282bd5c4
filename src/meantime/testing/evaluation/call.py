"""One call of an evaluation, from the reset to its record."""

import asyncio
import random
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from meantime.core.errors import ConfigError, ModelError
from meantime.emulator import Emulator
from meantime.emulator.chat import BRAIN_SECONDS, ChatError
from meantime.runtime.agent import Agent
from meantime.telemetry.stats import Stats
from meantime.testing.callers.chat_caller import ChatCaller
from meantime.testing.callers.moves import CallerFailed, Move, SimulatedCaller
from meantime.testing.callers.rule_caller import RuleCaller
from meantime.testing.callers.turn_taking import TurnTaking
from meantime.testing.checks.leaks import masked
from meantime.testing.evaluation import judge, scoring, to_scenario
from meantime.testing.evaluation.chat_models import ChatModel
from meantime.testing.evaluation.lines import SpokenCall, TypedCall
from meantime.testing.evaluation.options import Options, Role
from meantime.testing.evaluation.plans import LoadedTask, Plan
from meantime.testing.evaluation.real_model import Reachable, RealLoop
from meantime.testing.evaluation.records import CallRecord, Verdict
from meantime.testing.faults.kinds import Fault
from meantime.testing.faults.outages import Outages
from meantime.testing.faults.tool_wrappers import ToolWrappers
from meantime.testing.simulation.running import Run, run_isolated
from meantime.testing.simulation.sandbox import ScratchLedger
from meantime.testing.simulation.simulated_call import SimulatedCall
from meantime.testing.simulation.step_runner import patience_for
from meantime.testing.simulation.timeline import printable, timeline
from meantime.testing.simulation.trace import Trace
from meantime.testing.simulation.virtual_time import VirtualLoop

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

# The setting of the call is at fault in these, and the agent has not been tried.
_NOT_THE_AGENTS = ("service", "network", "time", "error")


@dataclass(frozen=True)
class Helpers:
    """What one process's calls share."""

    chats: dict[Role, ChatModel]
    speech: "Speech | None"

    def spent(self) -> tuple[int, float]:
        chats = self.chats.values()
        return sum(chat.tokens for chat in chats), sum(chat.dollars or 0 for chat in chats)


class _AimedFault(Fault):
    """A task has no steps, so its fault has no step's number in its name."""

    def __str__(self) -> str:
        return self.kind


def make_call(task: LoadedTask, plan: Plan, options: Options, helpers: Helpers) -> CallRecord:
    tokens_before, dollars_before = helpers.spent()
    trace = Trace((_AimedFault(0, plan.fault),) if plan.fault else ())
    call = _Call(task, plan, options, helpers, trace)
    for chat in helpers.chats.values():
        chat.outage = None
    new_loop = VirtualLoop if task.is_virtual else RealLoop
    run_isolated(call.perform, trace, options.conditions, new_loop)
    for outage in filter(None, (chat.outage for chat in helpers.chats.values())):
        trace.fail("service", outage)
    verdict, secrets = _verdict(trace), task.imports.source.scenario.secrets
    answers = []
    if "judge" in helpers.chats and verdict in ("passed", "failed"):
        answers = judge.answers(helpers.chats["judge"], task, trace)
    tokens, dollars = helpers.spent()
    stats = call.stats
    if task.is_real and stats:
        tokens += stats.usage.total_tokens
        dollars += stats.estimated_dollars or 0
    causes = {"error": _NOT_THE_AGENTS, "caller_failed": ("caller",)}.get(verdict)
    shown = [problem for problem in trace.problems if not causes or problem.check in causes]
    shown.sort(key=lambda problem: problem.check not in scoring.PROMISES)
    return CallRecord(
        id=plan.id,
        task=task.name,
        path=str(plan.path),
        trial=plan.trial,
        fault=plan.fault,
        digest=task.digest,
        model=model_name(task, helpers),
        verdict=verdict,
        problems=[(check, printable(masked(message, secrets))) for check, message in shown],
        counts=scoring.counts(trace),
        turns=len(call.moves),
        seconds=round(trace.seconds, 2),
        dead_air=round(stats.dead_air.total, 2) if stats else 0.0,
        longest_dead_air=round(trace.longest_silence, 2),
        tokens=tokens - tokens_before,
        dollars=dollars - dollars_before,
        tools=list(dict.fromkeys(attempt.tool.name for attempt in trace.attempts)),
        answers=answers,
        timeline=timeline(trace, secrets),
        scenario=to_scenario.scenario_of(task, plan, options, trace, call.moves),
    )


def model_name(task: LoadedTask, helpers: Helpers) -> str:
    if task.is_real:
        return " or ".join(model.model for model in task.imports.agent._models)
    brain = helpers.chats.get("brain")
    return f"the emulator with {printable(brain.name)}" if brain else "the emulator's script"


def _verdict(trace: Trace) -> Verdict:
    failed = {problem.check for problem in trace.problems}
    # A broken promise counts whatever else happened.
    if failed & scoring.PROMISES:
        return "failed"
    if failed.intersection(_NOT_THE_AGENTS):
        return "error"
    # What the agent must not say is no better for the caller's failing afterwards.
    if "caller" in failed and "not_heard" not in failed:
        return "caller_failed"
    if failed:
        return "failed"
    return "not_struck" if trace.faults and not trace.landed else "passed"


class _Call(Run):
    def __init__(
        self, task: LoadedTask, plan: Plan, options: Options, helpers: Helpers, trace: Trace
    ) -> None:
        super().__init__(task.imports, trace)
        self.stats: Stats | None = None
        self.moves: list[tuple[float, Move]] = []
        self._task, self._plan, self._helpers = task, plan, helpers
        self._chance = random.Random(f"{options.conditions.seed} {plan.id}")

    def _new_emulator(self) -> Emulator:
        brain = cast(Any, self._helpers.chats.get("brain"))
        speech = None if self._task.is_real else self._helpers.speech
        return Emulator(self._task.script, _chat=brain, _speech=speech)

    def _judge(self) -> None:
        scoring.judge(self._task, self._trace)
        if "caller" not in self._helpers.chats:
            self._trace.problems += scoring.guessed_refusals(self._task.goal, self._trace)

    async def _converse(
        self, agent: Agent, outages: Outages, wrappers: ToolWrappers, ledger: ScratchLedger
    ) -> None:
        if self._plan.tool:
            wrappers.arm(self._trace.faults[0], self._plan.tool)
        try:
            await self._hold(agent, outages.emulators[0], ledger)
        except ModelError as error:
            self._trace.fail("service", str(error))

    async def _hold(self, twin: Agent, emulator: Emulator, ledger: ScratchLedger) -> None:
        imports, trace, speech = self._task.imports, self._trace, self._helpers.speech
        kind = SpokenCall if speech else TypedCall if self._task.is_real else SimulatedCall
        async with twin.converse(imports.caller, model=self._models(twin)) as conversation:
            call = kind(conversation, emulator, trace, asyncio.Event())
            work = [call.listen(), call.follow_sessions(), self._take_turns(call, ledger)]
            if speech and isinstance(call, SpokenCall):
                call.speech = speech
                work.append(call.run_microphone())
            if self._plan.fault == "drop":
                work.append(self._drop(call))
            await _until_one_ends(work)
            self.stats = conversation.stats
            trace.seconds, trace.longest_silence = trace.clock(), self.stats.dead_air.longest
        if isinstance(call.error, ModelError):
            raise call.error

    def _models(self, twin: Agent) -> Any:
        if self._task.is_real:
            return [Reachable(twin._checked(own)) for own in self._task.imports.agent._models]
        model = twin._model
        if "brain" in self._helpers.chats and not self._task.is_virtual:
            model._reply_seconds = model._reply_seconds or BRAIN_SECONDS
        return model

    async def _take_turns(self, call: SimulatedCall, ledger: ScratchLedger) -> None:
        goal, trace, chat = self._task.goal, self._trace, self._helpers.chats.get("caller")
        caller: SimulatedCaller = (
            ChatCaller(goal, chat.text) if chat else RuleCaller(goal, self._chance)
        )
        reply_seconds = call.conversation._coordinator.capabilities.reply_seconds
        patience = patience_for(self._task.imports) + 4 * reply_seconds
        turns = TurnTaking(goal, call, trace, ledger, patience=patience)
        self.moves = turns.moves
        try:
            if trouble := await turns.run(caller):
                trace.fail("continuity", trouble)
        except CallerFailed as failure:
            trace.fail("caller", str(failure))
        except ChatError:
            pass  # The chat model has noted it as an outage.
        trace.note("caller", "hangs up")

    async def _drop(self, call: SimulatedCall) -> None:
        await asyncio.sleep(self._plan.at)
        loop = asyncio.get_running_loop()
        if not self._task.is_real:
            (await call.session()).drop()
        elif isinstance(loop, RealLoop) and loop.model_socket:
            loop.model_socket.abort()
        else:
            raise ConfigError("The model has no socket that a fault could cut.")
        self._trace.land(self._trace.faults[0])
        await call.over.wait()


async def _until_one_ends(work: list[Coroutine[Any, Any, None]]) -> None:
    tasks = [asyncio.create_task(each, name="evaluation") for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in tasks:
        with suppress(asyncio.CancelledError):
            task.result()
