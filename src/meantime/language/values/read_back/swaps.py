"""Notices two values that have changed places, where the words beside them show it."""

import itertools
from dataclasses import dataclass

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.values import vocabulary as v
from meantime.language.values.read_back.finding import Hearing, hear, stem
from meantime.language.values.tokens import Kind

_REACH = 5


@dataclass(frozen=True, slots=True)
class _Setting:
    # What a number counts or names: "rooms", "order".
    labels: frozenset[str]
    # "start" after "from" or "pick up", and "end" after "to" or "until".
    roles: frozenset[str]


def swapped(read_back: ReadBack, heard: Hearing) -> list[str]:
    values = [value for value in dict.fromkeys(read_back.values) if heard.places.get(value)]
    shapes = {value: _shape(heard, value) for value in values}
    values = [value for value in values if [*shapes.values()].count(shapes[value]) > 1]
    meant = {value: _setting(hear(read_back, read_back.text), value, 0) for value in values}
    said = {value: _setting(heard, value, heard.start) for value in values}
    for one, other in itertools.combinations(values, 2):
        if shapes[one] != shapes[other]:
            continue
        for aspect in ("labels", "roles") if shapes[one] == "number" else ("roles",):
            mine, theirs = getattr(meant[one], aspect), getattr(meant[other], aspect)
            mine, theirs = mine - theirs, theirs - mine
            first, second = getattr(said[one], aspect), getattr(said[other], aspect)
            crossed = bool(first & theirs) + bool(second & mine)
            # "To" and "from" say too much else for one of them to settle it.
            needed = 1 if aspect == "labels" or shapes[one] == "date" else 2
            if crossed >= needed and not (first & mine or second & theirs):
                return [one, other]
    return []


def _shape(heard: Hearing, value: str) -> str:
    span = heard.places[value][-1]
    term = heard.speech.terms[span.start]
    if any(form.count("-") >= 2 for form in term.forms):
        return "date"
    if all(":" in form for form in term.forms):
        return "time"
    return "number" if term.kind in (Kind.NUMBER, Kind.CODE) and len(span) <= 2 else "words"


def _setting(heard: Hearing, value: str, first_sentence: int) -> _Setting:
    speech = heard.speech
    others = {at for spans in heard.places.values() for span in spans for at in span}
    labels, roles = set(), set()
    for span in heard.places.get(value, ()):
        if speech.sentence_of[span.start] < first_sentence:
            continue
        sentence = speech.spans[speech.sentence_of[span.start]]
        after, before = span.start + 1, span.start - 1
        unit = speech.terms[after] if after in sentence else None
        name = unit and (unit.text or min(unit.forms))
        if unit and name and not unit.after_pause and name not in v.SMALL_WORDS:
            labels.add(v.UNITS.get(name) or (v.CURRENCIES.get(name) and "money") or stem(name))
        else:
            while before in sentence and speech.word(before) in ("number", "id", "is", "of"):
                before -= 1
            name = speech.word(before)
            is_unit_of_another = before - 1 in others and not speech.terms[before].after_pause
            if before in sentence and name not in v.SMALL_WORDS and not is_unit_of_another:
                labels.add(v.UNITS.get(name) or stem(name))
        for at in range(span.start - 1, max(span.start - _REACH, sentence.start) - 1, -1):
            word = speech.word(at)
            role = v.ROLES.get(speech.word(at - 1) + word) or v.ROLES.get(word)
            if at in others or role:
                roles |= {role} if role and at not in others else set()
                break
    return _Setting(frozenset(labels), frozenset(roles))
