"""Words the state of a write for the model."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from meantime.core.outcome import Outcome
from meantime.core.protocols.interpreter import UNDETERMINED
from meantime.core.text import name_words
from meantime.core.writes.operation import Operation, Reason
from meantime.dialogue.turns.telling import OwedOutcome
from meantime.engine.outcomes import subject
from meantime.language.phrases import ENGLISH, is_built_in, phrases_in
from meantime.tools.spoken import wording
from meantime.tools.toolbox import Toolbox

LEDGER_DOWN = Outcome(
    "failed",
    "Changes cannot be made just now, so this request was not started. Lookups still work. Ask "
    "the caller to try again later.",
    retryable=True,
)
PENDING = Outcome(
    "pending",
    "Not done yet. A notice will bring the outcome, so do not call again.",
)
UNRECORDED = Outcome(
    "unknown",
    "The system failed while recording this, so it may or may not go ahead. Tell the caller "
    "that, and do not try again.",
)
CALLER_CHANGED = Outcome(
    "declined",
    "Someone else was identified meanwhile, so this was not done. Ask again only if they want it.",
)
IN_LINE = Outcome(
    "pending",
    "Not started. The caller confirms one thing at a time, and a notice will say when to ask "
    "about this one.",
    reason_code="in_line",
)
LEAVING = "The caller is leaving you. Tell them this, and say a short goodbye."
_MOST_VALUES = 12
_STANDING = {
    "needs_confirmation": "has not been done: the caller has yet to confirm it.",
    "pending_approval": "is not done yet. It is waiting for approval by staff, even if the caller "
    "hangs up. Tell them so. A notice will bring the outcome.",
    "pending": "is not done yet. A notice will bring the outcome, so do not call again.",
    "unknown": "may or may not have happened. Do not say either, and do not try again. Tell the "
    "caller that it is being checked.",
    "failed": "failed, and nothing was changed.",
    "ok": "is done.",
}
_WHY_NOT = {
    Reason.DECLINED: "the caller said no",
    Reason.REJECTED: "staff did not approve it",
    Reason.DENIED: "the caller may not do it",
    Reason.EXPIRED: "it was not agreed to in time",
    Reason.REPLACED: "a later request replaced it",
    Reason.WITHDRAWN: "it was interrupted before it started",
    Reason.HUNG_UP: "the call ended",
    Reason.CHANGED: "the system changed before it started",
}
NOT_ANSWERED = "The caller has not answered."
NOT_A_YES = (
    "The caller's answer was not a plain yes. If they want something different, call with the "
    "new arguments instead."
)
SPEECH_NOT_ENOUGH = "A spoken yes is not enough for this."
SPEECH_STOPPED = (
    "Their answer was unclear twice, so speech no longer counts. Tell them so, and what will work."
)
KEY_NOT_ALONE = "The caller pressed several keys. Only one key, pressed once, is an answer."
NOT_SPOKEN = "The system could not read this to the caller, so you must."
_IS_SPOKEN = (
    "The system reads said_to_caller aloud itself, with how to confirm. Do not repeat it: say "
    "nothing, and wait for the caller."
)
_AFTER_SPOKEN = {
    True: "If they agree, or want to hear it again, call this tool again with the same arguments.",
    False: "A notice will bring the outcome. Call again only if they want to hear it again.",
}
_ASK = "Now ask them the question in say, word for word."
_AFTER_ASKING = {
    True: "call again once they agree.",
    False: "a notice will bring the outcome, so do not call again.",
}
# In the other languages, more words after a read-back would keep it from counting.
_PRESS_OR_TAP = "Press 1 to confirm or 2 to cancel, or confirm on your screen."
# For a language in which the runtime has no words of its own.
_HOW = {
    "keypad": "Then ask them to press 1 to confirm or 2 to cancel.",
    "tap": "Then ask them to confirm on their screen.",
}


def of(op: Operation) -> Outcome:
    """Where the operation stands."""
    what = subject(op.tool, op.arguments)
    if op.outcome and op.is_settled:
        outcome = Outcome(**op.outcome)
        if op.status != "ok":
            outcome = replace(outcome, message=f"{outcome.message} {what} was not done.")
    elif op.reason:
        message = f"{what} was not done, because {_WHY_NOT[op.reason]}."
        message += " Ask again only if the caller wants it."
        outcome = Outcome("declined", message, reason_code=op.reason.value)
    else:
        outcome = Outcome(op.status, f"{what} {_STANDING[op.status]}")
    return replace(outcome, tool=op.tool, arguments=op.arguments)


def standing(op: Operation) -> dict[str, Any]:
    return {"tool": op.tool, "arguments": op.arguments, **of(op).to_dict()}


def owed(op: Operation, toolbox: Toolbox) -> OwedOutcome:
    # "Order" says nothing about `cancel_order` where there is a `get_order` too.
    shared = {
        word for tool in toolbox if not tool.policy.is_write for word in name_words(tool.name)
    }
    found = op.outcome or {}
    values = wording.facts_in([op.arguments, found.get("result"), op.prepared])
    reason = [found["message"]] if found and op.status != "ok" else []
    return OwedOutcome(
        operation_id=op.id,
        status=op.status,
        action=tuple(
            [word for word in name_words(op.tool) if word not in shared] or name_words(op.tool)
        ),
        wording=" ".join([op.question, *reason]),
        values=tuple(value[:200] for value in islice(values, _MOST_VALUES)),
    )


def done(op: Operation) -> str:
    return f"{subject(op.tool, op.arguments)} {_STANDING['ok']}"


def already_done(op: Operation) -> Outcome:
    at = datetime.fromtimestamp(op.settled_at or 0, UTC).isoformat(timespec="seconds")
    message = (
        f"{subject(op.tool, op.arguments)} had already been done, once, and was not done again. "
        "Tell the caller so. Call again only if they then ask for an additional one."
    )
    return replace(of(op), status="already_done", message=message, done_at=at)


def once(outcome: Outcome) -> Outcome:
    """For a call that joined another."""
    return replace(outcome, message=f"{outcome.message} The repeated calls were one request.")


def way_to_offer(by: frozenset[str]) -> str:
    return next(way for way in ("speech", "keypad", "tap") if way in by)


def asking(
    op: Operation,
    by: frozenset[str],
    *,
    why: str = "",
    replaces: Operation | None = None,
    verbatim: bool = False,
) -> Outcome:
    way = way_to_offer(by)
    dropped = f"This replaces {subject(replaces.tool, replaces.arguments)}. " if replaces else ""
    if verbatim:
        message = f"{dropped}Nothing is done yet. {_IS_SPOKEN} {_AFTER_SPOKEN[way == 'speech']}"
        # Any other reason is about how the model put the read-back, or what it should add.
        message = f"{why} {message}" if why in (NOT_A_YES, NOT_ANSWERED) else message
        return replace(of(op), message=message, said_to_caller=op.read_back, confirm_by=way)
    # A small model reads out whatever directions it is given, so there are few, and asking is last.
    message = f"{why} {dropped}Not done yet: {_AFTER_ASKING[way == 'speech']} {_ASK}"
    say, language = op.read_back, op.language
    if way != "speech" and (is_built_in(language) or language == UNDETERMINED):
        phrases = phrases_in(language)
        press = _PRESS_OR_TAP if phrases is ENGLISH and "tap" in by else phrases.press_to_confirm
        say += f" {press if way == 'keypad' else phrases.tap_to_confirm}"
    elif way != "speech":
        message += f" {_HOW[way]}"
    return replace(
        of(op), message=message.lstrip(), read_back=op.read_back, confirm_by=way, say=say
    )
