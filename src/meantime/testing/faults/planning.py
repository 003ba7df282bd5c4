"""Turns a run that passed into the lists of faults to try."""

import random
from collections.abc import Iterator

from meantime.emulator.acts import Call
from meantime.testing.faults import variations
from meantime.testing.faults.fault_injector import target
from meantime.testing.faults.kinds import (
    BEFORE_CONSENT,
    IN_PREPARE,
    IN_TOOL,
    OF_DIGITS,
    OF_TTS,
    TIMED,
    Fault,
)
from meantime.testing.scenarios import intent
from meantime.testing.scenarios.format import Step
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.simulated_call import KEY_SECONDS
from meantime.testing.simulation.trace import Trace

COMBINATIONS_PER_STEP = 3
_MOST_AWAITS = 8
# Just after a message has crossed the wire, while the ledger is recording what it asked for.
_AT_ONCE = 0.0115
# Where timing matters most, a second moment is tried.
_RACY = ("drop", "cancel", "hang_up", "fail_over", "lost_model")


def storm(imports: ScenarioImports, calm: Trace, seed: int) -> list[tuple[Fault, ...]]:
    steps = imports.source.scenario.steps
    singles = [*_of_caller(imports), *_of_hooks(imports)]
    yeses = intent.yeses(imports)
    for number, step in enumerate(steps, 1):
        if number in calm.began:
            singles += _at_step(imports, calm, number, step)
            if step.after is None and not step.interrupt and (number in yeses or step.confirms):
                singles += (Fault(number, kind) for kind in BEFORE_CONSENT)
    chance = random.Random(f"{seed} {imports.source.name}")
    # A caller who is refused everything leaves the other faults nothing to do.
    mixable = [fault for fault in singles if fault.kind not in ("anonymous", "no_roles")]
    combinations = (
        tuple(sorted({_moved(fault, calm, chance) for fault in chance.choices(mixable, k=size)}))
        for size in chance.choices((2, 3, 4), k=COMBINATIONS_PER_STEP * len(steps))
    )
    return list(dict.fromkeys([*((fault,) for fault in singles), *combinations]))


def _of_caller(imports: ScenarioImports) -> Iterator[Fault]:
    if imports.caller.id is not None and variations.calls_of(imports):
        yield from (Fault(1, "stranger"), Fault(1, "anonymous"))
        if imports.caller.roles:
            yield Fault(1, "no_roles")


def _of_hooks(imports: ScenarioImports) -> Iterator[Fault]:
    hooks = imports.agent._engine._hooks
    if hooks.on_event or hooks.on_ended:
        yield Fault(1, "hook_hang")
    if hooks.webhooks:
        yield Fault(1, "webhook_down")


def _at_step(imports: ScenarioImports, calm: Trace, number: int, step: Step) -> Iterator[Fault]:
    length = _length(calm, number)
    middle = round(length / 2, 2)
    for kind in TIMED:
        yield Fault(number, kind, middle)
        if kind in _RACY and (step.batch or step.press or step.tap):
            yield Fault(number, kind, round(_AT_ONCE + (KEY_SECONDS if step.press else 0), 4))
    yield from (Fault(number, "slow_model"), Fault(number, "mute_model"))
    if any(a.tool.policy.allow and a.at >= calm.began[number] for a in calm.attempts):
        yield Fault(number, "revoked")
    if imports.agent._tts and (number == 1 or step.batch):
        yield from (Fault(number, kind) for kind in OF_TTS)
    if step.digits:
        yield from (Fault(number, kind) for kind in OF_DIGITS)
    if step.batch and len(imports.agent._engine._stages) > 1:
        yield Fault(number, "out_of_stage")
    if step.press or step.tap == "confirm":
        yield Fault(number, "double_confirm")
    if calls := [Call(call.call, call.args) for call in step.batch]:
        if variations.changed(imports, calls[0]):
            yield from (Fault(number, "change", offset) for offset in (0.1, round(0.9 * length, 2)))
        yield from _at_calls(imports, calm, number, calls)


def _at_calls(
    imports: ScenarioImports, calm: Trace, number: int, calls: list[Call]
) -> Iterator[Fault]:
    names = {call.name for call in calls}
    if any(name in names and at >= calm.began[number] for name, at in calm.prepared):
        yield from (Fault(number, kind) for kind in IN_PREPARE)
    for kind in (*IN_TOOL, "twin", "repeat"):
        if (call := target(imports, kind, calls)) is None:
            continue
        ran = [a for a in calm.attempts if a.tool.name == call.name and a.at >= calm.began[number]]
        if kind == "inner_timeout":
            awaits = min(ran[0].awaits if ran else 0, _MOST_AWAITS)
            yield from (Fault(number, kind, which + 1) for which in range(awaits))
        elif ran or kind == "twin":
            yield Fault(number, kind)


def _moved(fault: Fault, calm: Trace, chance: random.Random) -> Fault:
    if fault.kind not in (*TIMED, "change"):
        return fault
    return Fault(fault.step, fault.kind, round(chance.uniform(0, _length(calm, fault.step)), 3))


def _length(calm: Trace, number: int) -> float:
    return calm.began.get(number + 1, calm.seconds) - calm.began[number]
