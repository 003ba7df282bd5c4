"""What a colleague hears before taking a call. The facts are the ledger's, not the model's."""

from collections.abc import Sequence

from meantime.core.text import shortened
from meantime.core.writes.operation import UNHEARD, Operation, Reason
from meantime.server.telephone.saved_calls import SavedCall
from meantime.tools.spoken import wording

YES, REPEAT = "1", "*"
OPENING = "This is the automated assistant, with a caller for you."
OPENING_PROMPT = "Press 1 to hear about the call, or 2 to send it back."
PROMPT = "Press 1 to take the call, 2 to send it back, or star to hear this again."
CALLER_LEFT = "The caller has hung up."
_UNAVAILABLE = "The records cannot be read just now. Check them before you change anything."
_MOST_WRITES = 8
_LONGEST_ID = 100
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
        return _UNAVAILABLE
    summary = shortened((call.summary or "").strip(), _LONGEST_SUMMARY).rstrip(".")
    # Last, and labelled: a caller can talk the model into writing anything there.
    theirs = [f"The assistant's own summary: {summary}."] if summary else []
    facts = [_UNAVAILABLE] if writes is None else _facts(writes)
    return " ".join([_who(call), *facts, *theirs])


def _who(call: SavedCall) -> str:
    if call.caller_id:
        return f"The caller is verified as {shortened(call.caller_id, _LONGEST_ID)}."
    if call.rung:
        rung = shortened(call.rung[0] or "", _LONGEST_ID)
        return f"We rang {rung} with news, and whoever answered is not verified."
    return "The caller is not verified."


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
    request = wording.request(op.tool, wording.restored(op.arguments | (op.prepared or {})))
    unheard = " The caller has not heard this." if op.delivery in UNHEARD else ""
    return f"{_HEADINGS[op.status]}: {shortened(request, _LONGEST_WRITE)}.{unheard}"
