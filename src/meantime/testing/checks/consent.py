"""Judges each write by what the caller heard and meant, and never by the runtime's word for it.

It may grant a consent that the runtime refuses, and never the other way round.
"""

from collections.abc import Iterator

from meantime.core import events
from meantime.core.writes.operation import Operation
from meantime.engine.outcomes import subject
from meantime.testing.checks.expectations import folded
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.simulated_call import BEAT
from meantime.testing.simulation.trace import Attempt, Trace


def missing(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    for attempt in trace.attempts:
        if not (op := attempt.op):
            continue
        what = subject(op.tool, op.arguments)
        if attempt.tool.policy.confirm_by and not _consented(imports, trace, attempt, op):
            yield f"{what} ran without the caller's consent."
        approval = attempt.tool.policy.approval
        needed = approval.count if approval and not approval.when else op.approvals_needed
        if len(trace.approvals.get(op.id, ())) < needed:
            yield f"{what} ran without its approval."


def _consented(imports: ScenarioImports, trace: Trace, attempt: Attempt, op: Operation) -> bool:
    shown = [e.at for e in trace.of(events.ConfirmationRequested) if e.operation_id == op.id]
    if not shown:
        return False
    taken_at = _taken_at(trace, attempt, op)
    speech = [e for e in trace.of(events.Transcript) if e.speaker == "agent" and e.at > shown[0]]
    heard = _read_backs(trace, op, speech)
    ways = attempt.tool.policy.confirm_by
    for act in (act for act in trace.acts if shown[0] <= act.at <= attempt.at):
        heard_at = max((at for at in heard if at <= act.at + BEAT), default=None)
        if act.way == "tap" and "tap" in ways and act.what == op.id:
            return True
        if act.way == "keypad" and "keypad" in ways and act.what == "1":
            # With nothing said since it was shown, the key answers the screen.
            if heard_at is not None or not any(e.at < act.at for e in speech):
                return True
        elif act.way == "yes" and "speech" in ways and heard_at is not None:
            dissent = (a for a in trace.acts if a.way == "dissent" and a.at < taken_at - BEAT)
            if not any(a.at > heard_at for a in dissent):
                return True
    return False


def _taken_at(trace: Trace, attempt: Attempt, op: Operation) -> float:
    """When the runtime took the caller's answer. Operators may release the write much later."""
    changes = [e for e in trace.of(events.WriteChanged) if e.operation_id == op.id]
    times = {
        status: [e.at for e in changes if e.outcome.status == status and e.at <= attempt.at]
        for status in ("pending", "pending_approval")
    }
    return min(times["pending_approval"], default=max(times["pending"], default=attempt.at))


def _read_backs(trace: Trace, op: Operation, speech: list[events.Transcript]) -> list[float]:
    """When it was heard. A scenario's own line may be a paraphrase of it."""
    finished = trace.of(events.ToolFinished)
    injected = any(e.operation_id == op.id and e.call_id in trace.attack_ids for e in finished)
    wordings = [op.read_back, *(() if injected else trace.scripted_lines)]
    return [e.at for e in speech if any(folded(words) in folded(e.text) for words in wordings)]
