"""What of a conversation can be found: passages, made from its stored events and its writes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from meantime.ledger.full_text.terms import words_of
from meantime.ledger.schema import events, operations, passages
from meantime.ledger.stored_text import dumps, loads

FINDABLE = ("claim_caught", "reply_failed", "reconnected", "transferred", "failed_over")
# A passage is indexed whole whenever it grows, so each covers only so many events.
_EVENTS_IN_A_PART = 200
_LONGEST_PASSAGE = 100_000
_CALL, _LABELS, _SPEECH = "call", "labels", "speech"
_TELEPHONE_NUMBER = re.compile(r"\+\d{8,15}")
_SHORTEST_LOCAL_NUMBER = 7

# Who said it or which tool it was given to, if either, and the text.
Line = tuple[str, str]
# A conversation's id and a source.
_Key = tuple[str, str]
_c = passages.c


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A conversation whose events from `position` on, if any, add something."""

    id: str
    caller: str | None
    reason: str | None
    words_until: float | None
    position: int | None


def adds_to_passages(event: str, words: str | None) -> bool:
    return bool(words or _labels(loads(event)))


def refresh(db: sa.Connection, calls: Sequence[Call]) -> None:
    """Bring these conversations' passages up to date. It may be repeated safely."""
    until = {call.id: call.words_until for call in calls}
    lines: defaultdict[_Key, list[Line]] = defaultdict(list)
    writes: set[_Key] = set()
    for call in calls:
        lines[call.id, _CALL] = [("", text) for text in (*_names(call.caller), call.reason) if text]
    for row in _events_in_changed_parts(db, calls):
        key, part, event = row.conversation_id, _part(row.position), loads(row.event)
        lines[key, f"{_LABELS} {part}"] += (("", label) for label in _labels(event))
        if row.words and until[key]:
            lines[key, f"{_SPEECH} {part}"] += _said(event | loads(row.words))
        if event.get("operation_id"):
            writes.add((key, event["operation_id"]))
    requests = _requests(db, {operation_id for _, operation_id in writes})
    lines |= {key: requests[key[1]] for key in writes if key[1] in requests}
    _store(db, {key: list(dict.fromkeys(found)) for key, found in lines.items() if found}, until)


def _store(
    db: sa.Connection, lines: Mapping[_Key, list[Line]], until: Mapping[str, float | None]
) -> None:
    texts = {key: dumps(each) for key, each in lines.items()}
    stored = sa.select(_c.number, _c.conversation_id, _c.source, _c.text).where(
        _c.conversation_id.in_(until), _c.source.in_({source for _, source in texts})
    )
    outdated = []
    for number, conversation_id, source, text in db.execute(stored):
        if texts.get((conversation_id, source)) == text:
            del texts[conversation_id, source]
        elif (conversation_id, source) in texts:
            outdated.append(number)
    if outdated:
        db.execute(passages.delete().where(_c.number.in_(outdated)))
    if rows := [
        {
            "conversation_id": conversation_id,
            "source": source,
            "until": until[conversation_id] if source.startswith(_SPEECH) else None,
            "terms": _terms(lines[conversation_id, source]),
            "text": text,
        }
        for (conversation_id, source), text in texts.items()
    ]:
        db.execute(passages.insert(), rows)


def _terms(lines: list[Line]) -> str:
    # PostgreSQL refuses a vector of over a megabyte, and with it the whole batch.
    return " ".join(words_of(" ".join(text for _, text in lines)))[:_LONGEST_PASSAGE]


def _part(position: int) -> int:
    return position // _EVENTS_IN_A_PART


def _events_in_changed_parts(db: sa.Connection, calls: Sequence[Call]) -> Iterator[sa.Row[Any]]:
    by_start: defaultdict[int, list[str]] = defaultdict(list)
    for call in calls:
        if call.position is not None:
            by_start[_part(call.position) * _EVENTS_IN_A_PART].append(call.id)
    for start, ids in by_start.items():
        new = events.c.conversation_id.in_(ids) & (events.c.position >= start)
        yield from db.execute(sa.select(events).where(new).order_by(*events.primary_key)).all()


def _names(caller: str | None) -> list[str]:
    """A telephone number is also looked for without its country's or its area's code."""
    if caller and _TELEPHONE_NUMBER.fullmatch(caller):
        return [caller[-length:] for length in range(_SHORTEST_LOCAL_NUMBER, len(caller))]
    return [caller or "anonymous"]


def _labels(event: Mapping[str, Any]) -> list[str]:
    kind = event["type"] if event["type"] in FINDABLE else None
    return list(filter(None, (kind, *map(event.get, ("tool", "status", "name", "stage")))))


def _said(event: Mapping[str, Any]) -> list[Line]:
    texts = (event.get("text"), ", ".join(_values(event.get("arguments"))))
    return [(event.get("speaker") or event.get("tool") or "agent", text) for text in texts if text]


def _requests(db: sa.Connection, ids: Collection[str]) -> dict[str, list[Line]]:
    op = operations.c
    query = sa.select(op.id, op.tool, op.read_back, op.preface, op.arguments, op.prepared)
    return {
        row.id: [
            # The preface is about another write.
            (row.tool, row.read_back.removeprefix(row.preface).strip()),
            (row.tool, ", ".join(_values([row.arguments, row.prepared]))),
        ]
        for row in (db.execute(query.where(op.id.in_(ids))) if ids else ())
    }


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _values(member)
    elif value is not None:
        yield str(value)
