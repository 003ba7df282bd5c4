"""Reads the days that are named from today: "tomorrow", "next Tuesday" and "the 9th"."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from meantime.language.values.terms import Term
from meantime.language.values.tokens import Kind
from meantime.language.values.vocabulary import numbered

_DAYS_AHEAD = {
    tuple(phrase.split()): days
    for days, phrases in enumerate(
        (
            "today,tonight,this morning,this afternoon,this evening,hoy,aujourdhui,heute,hoje",
            "tomorrow,manana,demain,morgen,amanha",
            "day after tomorrow,pasado manana,apres - demain,ubermorgen,depois de amanha",
        )
    )
    for phrase in phrases.split(",")
}
_OPENERS = {phrase[0] for phrase in _DAYS_AHEAD}
WEEKDAYS = numbered(
    "monday lunes lundi montag",
    "tuesday martes mardi dienstag",
    "wednesday miercoles mercredi mittwoch",
    "thursday jueves jeudi donnerstag",
    "friday viernes vendredi freitag",
    "saturday sabado samedi samstag",
    "sunday domingo dimanche sonntag",
    start=0,
)
_NEXT = frozenset({"next", "proximo", "prochain", "nachsten"})
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def with_days(terms: Sequence[Term], today: date | None) -> list[Term]:
    """Such a day stays a WORD, since it may be idle or part of a name, and gains a date's forms."""
    if today is None:
        return list(terms)
    read: list[Term] = []
    at = 0
    while at < len(terms):
        length, day = _day(terms, at, today)
        if day is None:
            read.append(terms[at])
        else:
            written = " ".join(term.written for term in terms[at : at + length])
            text, iso = written.replace(" ", ""), day.isoformat()
            forms = frozenset({iso}) | (terms[at].forms if length == 1 else frozenset())
            paused = terms[at].after_pause
            read.append(Term(Kind.WORD, text, text, forms, frozenset(), False, written, paused))
        at += length
    return read


def dates_of(term: Term) -> set[str]:
    return {form for form in term.forms if _ISO.fullmatch(form)}


def _day(terms: Sequence[Term], at: int, today: date) -> tuple[int, date | None]:
    def word(step: int) -> str:
        return terms[at + step].text if 0 <= at + step < len(terms) else ""

    if word(0) in _OPENERS:
        for length in (3, 2, 1):
            days = _DAYS_AHEAD.get(tuple(map(word, range(length))))
            # "Tomorrow morning" is one day, and "this morning" another.
            if days is not None and word(-1) not in ("la", "guten"):
                return length, today + timedelta(days)
    next_monday = today + timedelta(7 - today.weekday())
    if word(0) in _NEXT and word(1) in WEEKDAYS:
        return 2, next_monday + timedelta(WEEKDAYS[word(1)])
    if (weekday := WEEKDAYS.get(word(0))) is not None:
        for phrase in (("next", "week"), ("of", "next", "week"), ("prochain",)):
            if tuple(map(word, range(1, len(phrase) + 1))) == phrase:
                return len(phrase) + 1, next_monday + timedelta(weekday)
        if word(-1) != "last":
            return 1, today + timedelta((weekday - today.weekday()) % 7)
    if word(-1) == "the" or (word(1), word(3)) == ("of", "month"):
        ordinal = next((f[:-2] for f in terms[at].forms if re.fullmatch(r"\d\d?th", f)), None)
        if ordinal and (word(0)[0].isdigit() or word(-2) == "on" or word(3) == "month"):
            since = _month_named_before(terms, at, today)
            if (word(2), word(3)) == ("next", "month"):
                since = (today.replace(day=1) + timedelta(31)).replace(day=1)
            ahead = (since + timedelta(days) for days in range(62))
            return 1, next((day for day in ahead if day.day == int(ordinal)), None)
    return 1, None


def _month_named_before(terms: Sequence[Term], at: int, today: date) -> date:
    """In "June 5th to the 9th", the 9th counts from June 5th."""
    for term in reversed(terms[max(at - 12, 0) : at]):
        for form in sorted(term.forms | term.shortened):
            if form.startswith("--"):
                ahead = (today + timedelta(days) for days in range(366))
                return next((day for day in ahead if day.isoformat()[4:] == form[1:]), today)
    return today
