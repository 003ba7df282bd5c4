"""Decides whether a lookup found what a sentence reports, so that saying it is no false claim."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from meantime.core.protocols.interpreter import Action
from meantime.language.claims import reading, subjects
from meantime.language.values.grounds import Grounds

_MOST_LOOKUPS = 8
_MOST_RECORDS = 40
_MOST_FIELDS = 30
_MOST_COMPARED = 3
_LONGEST_STATE = 80

_NUMERAL = re.compile(r"\d+")
_OWN_DOING = re.compile(
    r"\b(?:i|we) (?:(?:have|just|now|already|also|successfully|did|was able to) )*"
    r"(?!checked|looked|pulled|verified|reviewed|located|noticed|confirmed that)(\w+)"
)
_NOT_DONE = re.compile(
    r"\b(no|not|none|never|pending|awaiting|requested|failed|declined|rejected|denied|draft)\b"
)
# Such a field or lookup tells what could be done, and not what was.
_POSSIBLE = re.compile(
    r"\b(can|may|if|will|until|eligib\w+|allow\w*|\w+able|availability|polic\w+|window|deadline"
    r"|fee|slots?|search|quote|estimate|options?|menu)\b"
)
_STAMPS = subjects.meanings(["updated"])
# Finding one of these shows that it was made.
_MADE = subjects.meanings(["booking", "order", "appointment", "ride", "ticket", "subscription"])
_UNDONE = subjects.meanings(["cancelled"])


@dataclass(frozen=True, slots=True)
class _Record:
    fields: dict[str, Any]
    # The names of the lookup and of the fields that hold it.
    path: str
    # The lookup's arguments, and the plain fields of the records that hold it.
    context: list[Any]

    def to_json(self) -> str:
        return json.dumps([self.context, self.fields], default=str)


class Records:
    """The latest lookups' results. They are read only when a claim needs them."""

    def __init__(self) -> None:
        self._lookups: deque[tuple[str, Any, Any]] = deque(maxlen=_MOST_LOOKUPS)

    def __bool__(self) -> bool:
        return bool(self._lookups)

    def add(self, tool: str, arguments: Any, result: Any) -> None:
        for outdated in [each for each in self._lookups if each[:2] == (tool, arguments)]:
            self._lookups.remove(outdated)
        self._lookups.appendleft((tool, arguments, result))

    def bear_out(self, sentence: str, actions: Iterable[Action], *, asked: str = "") -> bool:
        """Whether one record has the state and the figures that the sentence gives it.

        A sentence without an id is about what the caller `asked`, if that has one.
        """
        if is_own_doing(sentence):
            return False
        words = reading.words(sentence)
        acts = frozenset().union(*(subjects.profile(action).acts for action in actions))
        numerals = _NUMERAL.findall(sentence) or _NUMERAL.findall(asked)[:8]
        records = (
            record
            for tool, arguments, result in self._lookups
            for record in _records(result, tool, [arguments])
            if not numerals or any(numeral in record.to_json() for numeral in numerals)
        )
        likely = (each for each in islice(records, _MOST_RECORDS) if _shows(each, words, acts))
        return any(_has_figures(record, sentence) for record in islice(likely, _MOST_COMPARED))


def is_own_doing(sentence: str) -> bool:
    """Whether the agent says that it did the thing itself, which no record can show."""
    text = " ".join(reading.words(sentence))
    verbs = _OWN_DOING.findall(text)
    return any(map(reading.is_past, verbs)) or bool(re.search(r"\b(i|we) (did|was able) ", text))


def _records(value: Any, path: str, context: list[Any]) -> Iterator[_Record]:
    if isinstance(value, list):
        for item in value:
            yield from _records(item, path, context)
    elif isinstance(value, dict):
        plain = {key: each for key, each in value.items() if not isinstance(each, dict | list)}
        yield _Record(plain, path, context)
        for key, each in value.items():
            if key not in plain:
                yield from _records(each, f"{path} {key}", [*context, plain])
    elif value:
        yield _Record({"status": value}, path, context)


def _shows(record: _Record, words: list[str], acts: frozenset[str]) -> bool:
    path = subjects.name_words(record.path)
    if not record.fields or _POSSIBLE.search(" ".join(path)):
        return False
    topics, states, is_open = set(subjects.meanings(path)), set(), False
    for key, value in islice(record.fields.items(), _MOST_FIELDS):
        name = subjects.name_words(str(key))
        said = subjects.name_words(value[:_LONGEST_STATE]) if isinstance(value, str) else []
        if _NOT_DONE.search(" ".join(said)):
            is_open = is_open or not {"status", "state"}.isdisjoint(name)
        elif value and not _POSSIBLE.search(" ".join(name + said)):
            topics |= subjects.meanings(name + said)
            states |= {*subjects.acts_in(said), *({*subjects.acts_in(name)} - _STAMPS)}
    stated = set(subjects.acts_in(words))
    if stated & states:
        return stated & acts <= states
    if is_open:
        return False
    if subjects.MAKING in acts:
        things = subjects.meanings(words) | {subjects.MAKING}
        return bool(topics & things & _MADE) and not states & _UNDONE
    return bool(acts & topics - _STAMPS or acts & states)


def _has_figures(record: _Record, sentence: str) -> bool:
    grounds = Grounds()
    grounds.add(record.to_json())
    return not grounds.ungrounded(sentence)
