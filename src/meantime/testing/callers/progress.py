"""Where a call stands, read from its events."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from meantime.core import events
from meantime.emulator.speech.words import with_digits

_FIGURE = re.compile(r"\d+(?:\.\d+)?")


class Standing(NamedTuple):
    """A read or a write, with its latest status."""

    tool: str
    arguments: dict[str, Any]
    status: str


def standings(heard: Sequence[events.Event]) -> dict[str, Standing]:
    """By the id of the operation, or of the call if it has none."""
    calls: dict[str, dict[str, Any]] = {}
    found: dict[str, Standing] = {}
    for event in heard:
        match event:
            case events.ToolCalled():
                calls[event.call_id] = event.arguments
            case events.ToolFinished() if event.operation_id not in found:
                status = event.outcome.status if event.outcome else "cancelled"
                arguments = calls.get(event.call_id, {})
                found[event.operation_id or event.call_id] = Standing(event.tool, arguments, status)
            case events.WriteChanged(outcome=outcome):
                arguments = outcome.arguments or {}
                found[event.operation_id] = Standing(event.tool, arguments, outcome.status)
    return found


def open_proposal(heard: Sequence[events.Event]) -> events.ConfirmationRequested | None:
    proposal = None
    for event in heard:
        if isinstance(event, events.ConfirmationRequested):
            proposal = event
        elif isinstance(event, events.WriteChanged) and proposal:
            is_over = event.outcome.status != "needs_confirmation"
            proposal = None if is_over and event.operation_id == proposal.operation_id else proposal
    return proposal


def open_digits(heard: Sequence[events.Event]) -> events.DigitsRequested | None:
    kinds = events.DigitsRequested | events.DigitsFinished
    last = next((event for event in reversed(heard) if isinstance(event, kinds)), None)
    return last if isinstance(last, events.DigitsRequested) else None


def agent_speech(heard: Sequence[events.Event]) -> list[events.Transcript]:
    """What was played. The transcript of speech that was cut off ends where the sound did."""
    return [
        event
        for event in heard
        if isinstance(event, events.Transcript) and event.speaker == "agent" and not event.inaudible
    ]


def figures(text: str) -> set[Decimal]:
    """Found without the runtime's reader of values, whose mistakes must not hide here too."""
    return {Decimal(figure) for figure in _FIGURE.findall(with_digits(text))}
