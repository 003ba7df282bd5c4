"""What the model is told, in place of the greeting, when a leg is not the start of a call."""

from meantime.dialogue import notices
from meantime.server.telephone.legs import BROKE, CALL_BACK, Leg
from meantime.server.telephone.saved_calls import SavedCall

_RUNG = (
    "You have rung a customer, and whoever answered may be somebody else. Tell them this, in their "
    "language, and then check who they are with your tools. You do not know the news, and must not "
    "guess it: a notice will bring it once the check has passed."
)
_RUNG_LINE = "I am the automated assistant. Before I go on, I need to check who I am speaking to."
_BROKE = (
    "The caller is still there. Without a greeting, tell them this, in their language, and go on. "
    "If a change was waiting for their confirmation, call its tool again."
)
_BROKE_LINE = "Sorry, the line broke for a moment."
_RETURNED = (
    "The transfer did not go through, and the caller is back with you. Without a greeting, tell "
    "them this, in their language. Transfer them again only if they ask."
)
_RETURNED_LINE = "Sorry, I could not reach a colleague. Can I help you myself?"
_FORGOTTEN = " What was said earlier is lost, so check again who they are and what they need."
_REASONS = {
    "busy": "The line was busy.",
    "no_answer": "Nobody answered.",
    "not_connected": "Nobody was free to take the call.",
}


def notice(leg: Leg, saved: SavedCall | None) -> str | None:
    """None where the caller has yet to be greeted."""
    if leg.why == CALL_BACK or (saved and _has_check_ahead(leg, saved)):
        return notices.notice("call_back", _RUNG, say=_RUNG_LINE)
    if not leg.number or (leg.fell_back and not saved):
        return None
    lost = "" if saved else _FORGOTTEN
    if leg.why == BROKE:
        return notices.notice("resume", _BROKE + lost, say=_BROKE_LINE)
    reason = _REASONS.get(leg.why, "The call could not be put through.")
    return notices.notice("transfer_failed", _RETURNED + lost, reason=reason, say=_RETURNED_LINE)


def _has_check_ahead(leg: Leg, saved: SavedCall) -> bool:
    """Whoever answered a call back was cut off before the check, or has yet to reach the agent."""
    is_stranger = saved.rung is not None and saved.caller_id is None
    return is_stranger and (leg.why == BROKE or not saved.conversations)
