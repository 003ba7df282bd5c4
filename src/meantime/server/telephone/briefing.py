"""What a colleague hears before taking a call. The facts are the ledger's, not the model's."""

from collections.abc import Sequence

from meantime.core.text import shortened
from meantime.core.writes.operation import UNHEARD, Operation, Reason
from meantime.server.telephone.saved_calls import SavedCall
from meantime.tools import wording

ACCEPT, REPEAT = "1", "*"
PROMPT = "Press 1 to take the call, 2 to send it back, or star to hear this again."
CALLER_LEFT = "The caller has hung up."
_OPENING = "This is the automated assistant, with a caller for you."
_UNAVAILABLE = "The records cannot be read just now. Check them before you change anything."
_MOST_WRITES = 8
_LONGEST_SUMMARY = 600
_LONGEST_WRITE = 180
# In the order in which they are said: whatever could be done twice comes first.
_HEADINGS = {
    "unknown": "Outcome unknown, do not repeat",
    "pending": "In progress, do not repeat",
    "pending_approval": "Waiting for approval, do not repeat",
    "ok": "Done",
    "failed": "Failed",
    "declined": "Not done",
}


def words(call: SavedCall | None, writes: Sequence[Operation] | None) -> str:
    """None stands for what could not be read."""
    if call is None:
        return f"{_OPENING} {_UNAVAILABLE}"
    who = (
        f"The caller is verified as {shortened(call.caller_id, 100)}."
        if call.caller_id
        else "The caller is not verified."
    )
    summary = shortened((call.summary or "").strip(), _LONGEST_SUMMARY).rstrip(".")
    # Last, and labelled: a caller can talk the model into writing anything there.
    theirs = [f"The assistant's own summary: {summary}."] if summary else []
    facts = [_UNAVAILABLE] if writes is None else _facts(writes)
    return " ".join([_OPENING, who, *facts, *theirs])


def _facts(writes: Sequence[Operation]) -> list[str]:
    wanted = (op for op in reversed(writes) if op.status in _HEADINGS)
    told = sorted(
        (op for op in wanted if op.reason not in (Reason.REPLACED, Reason.WITHDRAWN)),
        key=lambda op: list(_HEADINGS).index(op.status),
    )
    if not told:
        return ["Nothing has been changed on this call."]
    facts = [_fact(op) for op in told[:_MOST_WRITES]]
    if left_out := told[_MOST_WRITES:]:
        facts.append(f"There are {len(left_out)} more in the console.")
    return facts


def _fact(op: Operation) -> str:
    request = wording.request(op.tool, op.arguments | (op.prepared or {}))
    unheard = " The caller has not heard this." if op.delivery in UNHEARD else ""
    return f"{_HEADINGS[op.status]}: {shortened(request, _LONGEST_WRITE)}.{unheard}"
