"""Plays a scenario's steps in order, each when its turn comes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from meantime.core.writes.ledger import Refused
from meantime.core.writes.operation import State
from meantime.emulator.acts import Call, Reply
from meantime.emulator.scripted.templates import fill
from meantime.engine.background.recovery import POLL_SECONDS
from meantime.testing.faults.fault_injector import FaultInjector
from meantime.testing.scenarios import intent
from meantime.testing.scenarios.format import Step
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.sandbox import ScratchLedger
from meantime.testing.simulation.scripted_model import ScriptedModel
from meantime.testing.simulation.simulated_call import BEAT, SimulatedCall
from meantime.testing.simulation.trace import Meaning, Trace

_PATIENCE_SECONDS = 180.0
_RECOVERY_SECONDS = 60
_BEFORE_INTERRUPTING = 0.3


class StepRunner:
    """`cues` are those of the run without faults, and None in that run."""

    def __init__(
        self,
        imports: ScenarioImports,
        trace: Trace,
        simulated: SimulatedCall,
        scripted_model: ScriptedModel,
        injector: FaultInjector,
        ledger: ScratchLedger,
        cues: dict[int, Any] | None,
    ) -> None:
        self._steps = dict(enumerate(imports.source.scenario.steps, 1))
        self._trace, self._simulated, self._scripted_model = trace, simulated, scripted_model
        self._injector, self._ledger, self._cues = injector, ledger, cues
        self._yeses = intent.yeses(imports)
        self._patience = patience_for(imports)

    async def play(self) -> None:
        try:
            for number, step in self._steps.items():
                if number not in self._trace.began:
                    await asyncio.sleep(step.after or 0)
                    async with asyncio.timeout(self._patience + (step.pause or 0)):
                        await self._play(number, step)
            async with asyncio.timeout(self._patience):
                await self._turn()
                if await recovered(self._ledger):
                    await self._turn()
            self._trace.came_to_rest = True
        except TimeoutError:
            self._trace.fail(
                "continuity", f"The caller's turn did not come in {self._patience:g} seconds."
            )

    async def _play(self, number: int, step: Step) -> None:
        if step.model or step.batch:
            await self._model_acts(number, step)
            return
        if step.after is None:
            await self._wait_for(step)
        await self._injector.digress(number)
        self._begin(number)
        await self._act(number, step)

    async def _turn(self, *, unless: Callable[[], object] = bool) -> None:
        await asyncio.sleep(BEAT)
        await self._injector.finished()
        await self._simulated.quiet(unless=unless)

    async def _wait_for(self, step: Step) -> None:
        simulated = self._simulated
        if step.interrupt:
            await asyncio.sleep(BEAT)
            await simulated.quiet(
                unless=lambda: simulated.agent_is_audible or simulated.tool_is_running
            )
            await asyncio.sleep(_BEFORE_INTERRUPTING)
        elif step.cancel:
            await simulated.quiet(unless=lambda: self._open_calls(step.cancel))
        elif step.caller or step.tap or step.approve or step.reject:
            await self._turn()
        else:
            await self._turn(unless=lambda: simulated.awaits_digits)

    async def _act(self, number: int, step: Step) -> None:
        simulated = self._simulated
        if words := step.words:
            meaning: Meaning = (
                "yes" if number in self._yeses else "dissent" if step.means else "words"
            )
            self._scripted_model.agrees[words] = meaning == "yes"
            if step.type:
                simulated.type(words, meaning)
            else:
                await simulated.say(words, meaning)
        elif step.press:
            await simulated.press(step.press)
        elif step.digits:
            is_wanted = simulated.awaits_digits or step.after is not None
            self._needs(is_wanted, number, "no tool was waiting for digits")
            if is_wanted:
                await simulated.key_in(self._injector.keyed(number, step.digits))
        elif step.tap:
            self._needs(
                simulated.tap(accept=step.tap == "confirm"), number, "no proposal took the tap"
            )
        elif step.hang_up:
            self._trace.note("caller", "hangs up")
            simulated.over.set()
        elif step.approve or step.reject:
            self._needs(self._decide(step), number, "no write could take this decision")
            await asyncio.sleep(POLL_SECONDS + BEAT)
        elif step.pause is not None:
            await asyncio.sleep(step.pause)
        else:
            with suppress(ConnectionError):
                await self._service_acts(step)
        await asyncio.sleep(BEAT if step.hang_up else 0)

    async def _service_acts(self, step: Step) -> None:
        session = await self._simulated.session()
        if step.drop:
            session.drop()
        elif step.go_away is not None:
            await session.go_away(step.go_away)
        elif ids := self._open_calls(step.cancel):
            await session.cancel(*ids)

    async def _model_acts(self, number: int, step: Step) -> None:
        scripted_model, following = self._scripted_model, self._steps.get(number + 1)
        # Words that lead into a call are one turn with it.
        joined = step.model and following and following.batch and following.after is None
        numbers = [number, number + 1] if joined else [number]
        scripted_model.offer = lambda: self._reply(numbers)
        if step.after is None:
            await asyncio.sleep(BEAT)
            await self._simulated.quiet(unless=lambda: scripted_model.offer is None)
        if scripted_model.offer is not None:
            scripted_model.offer = None
            reply = self._reply(numbers)
            if reply.say or reply.calls:
                await self._simulated.direct(reply)

    def _reply(self, numbers: list[int]) -> Reply:
        say, calls = "", []
        for number in numbers:
            step = self._steps[number]
            calls = [Call(call.call, call.args) for call in step.batch]
            calls += self._begin(number, calls)
            say = self._words(number, step.model) if step.model else say
        return Reply(say, self._scripted_model.again(*calls).calls)

    def _words(self, number: int, text: str) -> str:
        """Nothing, if a fault has changed what the words were about."""
        call, outcome = self._scripted_model.latest or (Call("", {}), {})
        cue = self._trace.cues[number] = call.name, call.args, outcome.get("status")
        if self._cues is not None and self._cues.get(number) != cue:
            return ""
        try:
            text = fill(text, {**call.args, **outcome})
        except LookupError as error:
            self._needs(False, number, f"the latest outcome has no {error.args[0]}")
        self._trace.scripted_lines.append(text)
        return text

    def _begin(self, number: int, calls: list[Call] | None = None) -> list[Call]:
        self._trace.began[number] = self._trace.clock()
        return self._injector.begin(number, calls or ())

    def _open_calls(self, tool: str | None) -> list[str]:
        return [key for key, call in self._scripted_model.open.items() if call.name == tool]

    def _decide(self, step: Step) -> bool:
        name = step.approve or step.reject or ""
        return decide(self._ledger, self._trace, name, approves=bool(step.approve))

    def _needs(self, happened: bool, number: int, otherwise: str) -> None:
        if not happened and not self._trace.faults:
            self._trace.fail("steps", f"Step {number}: {otherwise}.")


def decide(ledger: ScratchLedger, trace: Trace, name: str, *, approves: bool) -> bool:
    """An operator decides the writes that await approval. Returns whether there were any."""
    decided = False
    for op in ledger.admin.awaiting_approval(tenant=None, limit=100):
        roles = [op.approver_role] if op.approver_role else []
        with suppress(Refused):
            if approves:
                ledger.admin.approve(op.id, name, roles)
                trace.approvals.setdefault(op.id, set()).add(name.casefold())
            else:
                ledger.admin.reject(op.id, name, roles, None)
            trace.note("staff", f"{name} {'approves' if approves else 'rejects'} {op.tool}")
            decided = True
    return decided


def patience_for(imports: ScenarioImports) -> float:
    """How long a caller waits for their turn."""
    return _PATIENCE_SECONDS + 4 * max((tool.policy.timeout for tool in imports.tools), default=0)


async def recovered(ledger: ScratchLedger) -> bool:
    """Give unfinished writes time to settle, and say whether there were any."""
    for second in range(_RECOVERY_SECONDS):
        if not any(
            op.state in (State.READY, State.RUNNING) or (op.state is State.UNKNOWN and op.due_at)
            for op in ledger.operations()
        ):
            return second > 0
        await asyncio.sleep(1)
    return True
