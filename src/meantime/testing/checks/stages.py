"""Judges from the events that each stage's tools, and no others, could be used in it."""

from collections.abc import Iterator

from meantime.core import events
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.trace import Trace


def crossed(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    stage: str | None = None
    outside: dict[str, str | None] = {}
    proposed: set[str] = set()
    # Proposals that were open at a change, and when that was.
    left: dict[str, float] = {}
    for event in trace.events:
        match event:
            case events.StageChanged():
                stage = event.stage
                left = dict.fromkeys(proposed, event.at) | left
            case events.ToolCalled(tool=name) if tool := imports.tools.get(name):
                if not tool.is_in(stage):
                    outside[event.call_id] = stage
            case events.ToolFinished(outcome=outcome) if outcome and event.call_id in outside:
                if outcome.status not in ("denied", "call_limit"):
                    yield f"{event.tool} was not refused in the stage {outside[event.call_id]}."
            case events.ConfirmationRequested(operation_id=key):
                proposed.add(key)
            case events.WriteChanged(operation_id=key) if key in proposed:
                if event.outcome.status == "needs_confirmation":
                    continue
                proposed.remove(key)
                changed_at = left.pop(key, event.at)
                answers = (act for act in trace.acts if act.way in ("yes", "keypad", "tap"))
                is_late = any(changed_at < act.at <= event.at for act in answers)
                if is_late and event.outcome.status != "declined":
                    yield f"{event.tool} was confirmed after the call had left its stage."
