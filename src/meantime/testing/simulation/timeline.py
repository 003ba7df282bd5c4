"""A run as lines of text, for the report of a failure."""

import json
from collections.abc import Iterable

from meantime.core import events
from meantime.core.text import shortened
from meantime.engine.outcomes import subject
from meantime.testing.checks.leaks import masked
from meantime.testing.simulation.trace import Trace

_LONGEST_LINE = 240


def timeline(trace: Trace, secrets: Iterable[str], *, longest: int = _LONGEST_LINE) -> list[str]:
    entries = [(event.at, *entry) for event in trace.events if (entry := _entry(event))]
    starts = [(a.at, "tool", f"{a.tool.name} starts") for a in trace.attempts]
    # A tool that never waits is called, starts and ends in one instant.
    ordered = sorted(
        [*starts, *trace.notes, *entries], key=lambda entry: (entry[0], entry[1] in ("tool", "log"))
    )
    return [
        f"{at:6.2f}s  {lane:<7}{shortened(printable(masked(text, secrets)), longest)}"
        for at, lane, text in ordered
    ]


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _entry(event: events.Event) -> tuple[str, str] | None:
    match event:
        case events.Transcript():
            return event.speaker, event.text + " (interrupted)" * event.interrupted
        case events.ToolCalled():
            return "model", f"{event.call_id}: {subject(event.tool, event.arguments)}"
        case events.ToolFinished(outcome=None):
            return "tool", f"{event.call_id} is cancelled"
        case events.ToolFinished(outcome=outcome) if outcome:
            result = json.dumps(outcome.result, ensure_ascii=False)
            detail = "" if outcome.result is None else f" {result}"
            return "tool", f"{event.call_id} -> {outcome.status}{detail}"
        case events.WriteChanged():
            return "write", f"{event.tool} is {event.outcome.status}"
        case events.StageChanged():
            return "stage", event.stage
        case events.DigitsRequested():
            return "keypad", f"{event.tool} asks for digits"
        case events.DigitsFinished():
            return "keypad", event.reason
        case events.ClaimCaught():
            return "guard", f"{event.mode}: {event.text}"
        case events.ReplyFailed():
            return "line", f"the reply failed: {event.reason}"
        case events.FailedOver():
            return "line", f"moved to model {event.number} ({event.model})"
        case events.Reconnected():
            return "line", "resumed" if event.resumed else "started a new session"
        case events.Ended():
            return "line", f"ended: {event.reason}"
    return None
