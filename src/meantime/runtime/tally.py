"""Counts a conversation's tokens from the model's signals."""

from meantime.core.usage import Usage
from meantime.models.gemini import incoming
from meantime.telemetry.spending import Spending


def tally(spending: Spending, signal: incoming.Signal) -> Usage | None:
    """Returns a turn's usage once it is final."""
    match signal:
        case incoming.Speech() | incoming.Calls():
            spending.begin_turn()
        case incoming.TurnComplete():
            return spending.end_turn()
        case Usage():
            return spending.report(signal)
    return None
