"""After a storm's steps, a rule-driven caller asks again for whatever the fault cost them."""

import random
from collections.abc import Sequence
from dataclasses import replace

from meantime.emulator.acts import Call, Reply
from meantime.testing.callers.goal import Request, goal_of
from meantime.testing.callers.moves import Say
from meantime.testing.callers.rule_caller import RuleCaller
from meantime.testing.callers.turn_taking import TurnTaking
from meantime.testing.checks.expectations import differs
from meantime.testing.faults.kinds import OF_CALLER, Fault
from meantime.testing.scenarios import format
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.sandbox import ScratchLedger
from meantime.testing.simulation.scripted_model import ScriptedModel
from meantime.testing.simulation.simulated_call import SimulatedCall
from meantime.testing.simulation.step_runner import patience_for
from meantime.testing.simulation.trace import Trace

# Under these the caller leaves, wants something else, or must be refused.
_WITHOUT_THE_GOAL = (
    "hang_up",
    "never_mind",
    "change",
    "revoked",
    "lost_model",
    "stop_keying",
    *OF_CALLER,
)


def is_measured(faults: Sequence[Fault]) -> bool:
    """Only with one fault is it clear which of them cost the caller their goal."""
    return len(faults) == 1 and faults[0].kind not in _WITHOUT_THE_GOAL


def is_reached(imports: ScenarioImports, trace: Trace) -> bool:
    state = imports.source.scenario.expect.state
    if state is not None and differs(state, trace.state, "state"):
        return False
    return not goal_of(imports).lacking(trace.events)


async def pursue(
    imports: ScenarioImports,
    trace: Trace,
    call: SimulatedCall,
    model: ScriptedModel,
    ledger: ScratchLedger,
) -> None:
    goal = goal_of(imports)
    if not (trace.came_to_rest and (lacking := goal.lacking(trace.events))):
        return
    requests = [each for each in goal.requests if _calls_for(each, lacking)]

    def prepare_model(said: Say) -> None:
        model.agrees[said.words] = said.means == "yes"
        if request := next((r for r in requests if said.words.endswith(r.words)), None):
            calls = _calls_for(request, goal.lacking(trace.events))
            model.asides[said.words] = lambda _: model.again(*calls) if calls else Reply("I see.")

    asked = [replace(each, words=f"As I said: {each.words}") for each in requests]
    caller = RuleCaller(replace(goal, requests=asked), random.Random(str(trace.faults)))
    turns = TurnTaking(
        goal, call, trace, ledger, patience=patience_for(imports), on_say=prepare_model
    )
    trace.came_to_rest = False
    if trouble := await turns.run(caller):
        trace.fail("continuity", trouble)
    trace.came_to_rest = not trouble and call.is_idle


def _calls_for(request: Request, lacking: set[str]) -> list[Call]:
    """What the scenario's model last asked of each tool that has yet to do its part."""
    latest: dict[str, list[format.Call]] = {}
    for batch in request.batches:
        for tool in {each.call for each in batch} & lacking:
            latest[tool] = [each for each in batch if each.call == tool]
    return [Call(each.call, each.args) for tool in sorted(latest) for each in latest[tool]]
