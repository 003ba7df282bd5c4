"""Decides whether a request is a new write or one that the ledger already has."""

from dataclasses import dataclass, replace

from meantime.core.writes import transitions
from meantime.core.writes.ledger import Change, Precedents
from meantime.core.writes.operation import Operation, Reason, State
from meantime.engine.writes import proposals
from meantime.language.phrases import Phrases, phrases_in
from meantime.tools.spoken import wording

WINDOW_SECONDS = 86_400.0
# Nobody said no to these, so the model may ask again without a word from the caller.
_LAPSES = (Reason.WITHDRAWN, Reason.REPLACED, Reason.HUNG_UP, Reason.CHANGED)


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """What the conversation knows and the ledger does not."""

    # Operations that reached their state in the caller's current turn.
    not_spoken_since: frozenset[str]
    # Operations answered `already_done` before the caller last spoke.
    heard_already_done: frozenset[str]
    caller_has_spoken: bool
    # Writes that have started and whose end is not known.
    under_way: tuple[Operation, ...]


def decide(draft: Operation, repeat: str, memory: Memory, found: Precedents, now: float) -> Change:
    latest, success = found.latest, found.latest_success
    if latest and latest.awaits_confirmation:
        # Left by another conversation. This one takes it up, and collects its own consent.
        until = now + transitions.WAIT_SECONDS
        taken = replace(
            latest, conversation_id=draft.conversation_id, expires_at=until, due_at=until
        )
        return Change(taken, "taken_up", {"conversation_id": draft.conversation_id})
    if latest and not latest.is_settled:
        return _repeated(latest, draft)
    refused = latest and latest.state is not State.SUCCEEDED and latest.reason not in _LAPSES
    # "No, the back wheel" changes only text that `identity` may leave out, and is read back anew.
    corrected = latest and latest.reason is Reason.DECLINED and proposals.differs(draft, latest)
    if latest and refused and not corrected and latest.id in memory.not_spoken_since:
        return _repeated(latest, draft)

    draft = replace(draft, occurrence=found.occurrences + 1)
    if not (success and _is_recent(success, now)):
        return transitions.create(_mentioning(found, draft, now), now)
    if repeat == "allow" and _spoken_since(success, memory):
        return transitions.create(draft, now)
    later = [op for op in memory.under_way if (op.ready_at or 0) > (success.ready_at or 0)]
    later += [op for op in [found.latest_of_subject] if op and op.id != success.id]
    overtaken = any(_spoken_since(op, memory) for op in later)
    if repeat != "confirm" or not (overtaken or success.id in memory.heard_already_done):
        return _repeated(success, draft)
    # Whatever the tool's policy, a second copy needs the caller's own word.
    another = replace(draft, needs_confirmation=True, additional=True)
    phrases = phrases_in(draft.language)
    preface = phrases.additional.format(ago=_ago(success, now, phrases))
    return transitions.create(_prefaced(another, preface), now)


def _ago(op: Operation, now: float, phrases: Phrases) -> str:
    minutes = round((now - (op.settled_at or now)) / 60)
    if minutes < 2:
        return phrases.just_now
    if minutes < 120:
        return phrases.minutes_ago.format(count=minutes)
    return phrases.hours_ago.format(count=round(minutes / 60))


def _repeated(op: Operation, draft: Operation) -> Change:
    details = {"status": op.status, "conversation_id": draft.conversation_id}
    return Change(op, "repeated", details)


def _spoken_since(op: Operation, memory: Memory) -> bool:
    return memory.caller_has_spoken and op.id not in memory.not_spoken_since


def _is_recent(op: Operation, now: float) -> bool:
    return now - (op.settled_at or now) < WINDOW_SECONDS


def _mentioning(found: Precedents, draft: Operation, now: float) -> Operation:
    """A repeat with a slightly different amount is no match, so the caller is told instead."""
    neighbour = found.latest_on_resource
    if not (neighbour and _is_recent(neighbour, now)):
        return draft
    # A prepared write's arguments are ids that the caller never heard.
    heard = wording.restored(neighbour.arguments) if neighbour.prepared is None else {}
    phrases = phrases_in(draft.language)
    if found.has_unfinished_on_resource and not (heard and "{request}" in phrases.after_another):
        # Unless it says which request went through, the caller would take it for the open one.
        return draft
    request = wording.request(neighbour.tool, heard)
    request += "," if "," in request else ""
    ago = _ago(neighbour, now, phrases)
    return _prefaced(draft, phrases.after_another.format(request=request, ago=ago))


def _prefaced(draft: Operation, preface: str) -> Operation:
    return replace(draft, preface=preface, read_back=f"{preface} {draft.read_back}")
