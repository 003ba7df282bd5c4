"""Finds a value of a read-back in the transcript of what the agent said."""

import functools
from collections.abc import Iterator, Sequence
from datetime import date

from meantime.language.values import places
from meantime.language.values import vocabulary as v
from meantime.language.values.days import with_days
from meantime.language.values.terms import Term, read_terms
from meantime.language.values.text import fold
from meantime.language.values.tokens import Kind

# Room for "apartment number 4", but not for piecing a value together from a whole speech.
_MOST_WORDS_BETWEEN = 4
# From this length a number is an id, which may be read out in groups.
_LONG_NUMBER = 6

_SYMBOL_NAMED = {name: symbol for symbol, names in v.SYMBOLS.items() for name in names}


def mentions(transcript: str, value: str) -> bool:
    """Whether the transcript holds the value, however it was spoken and written down.

    Figures match whole, so "20" is not in "120", "20.50" or "twenty-five". Words must come in
    order, with at most a few others between them. An empty value always matches.
    """
    if not read_terms(value, stored=True):
        return fold(value).strip() in fold(transcript)
    return bool(find(read_terms(transcript), value))


def find(said: Sequence[Term], value: str, today: date | None = None) -> list[range]:
    """Each place where `said` holds the value, in order."""
    found: set[range] = set()
    for spelling in places.spellings(value):
        wanted = value_terms(spelling, today)
        steps = list(_steps(wanted))
        found.update(_in_order(said, steps))
        if len(wanted) == 2 and wanted[0].shortened and ":" in wanted[1].text:
            found.update(_in_order(said, steps[::-1]))  # A time may be said before its date.
        if len(steps) > 1 and not found:
            # Spaces fall differently in "SW1A 1AA" and "SW1A1AA".
            found.update(_in_order(said, [list(wanted)]))
    # Of those that end together, the shortest.
    starts = {span.stop: span.start for span in sorted(found, key=lambda span: span.start)}
    return [range(starts[stop], stop) for stop in sorted(starts)]


def find_figures(said: Sequence[Term], value: str, today: date | None) -> list[list[range]]:
    """The places of each figure in a value, such as the 12 of "12 Elm Street"."""
    return [
        list(_in_order(said, [step]))
        for step in _steps(value_terms(value, today))
        if any(term.kind in (Kind.NUMBER, Kind.CODE) for term in step)
        and any(character.isdigit() for term in step for character in term.text)
    ]


@functools.lru_cache(512)
def value_terms(value: str, today: date | None) -> tuple[Term, ...]:
    terms = with_days(read_terms(value, stored=True), today)
    return tuple(terms[1:] if len(terms) > 2 and terms[0].text == "the" else terms)


def _steps(wanted: Sequence[Term]) -> Iterator[list[Term]]:
    """One term at a time, but all the parts of an id or an email address together."""
    start = 0
    for end in range(1, len(wanted) + 1):
        if any(term.kind is Kind.MARK for term in wanted[end - 1 : end + 1]):
            continue
        joined, start = list(wanted[start:end]), end
        if any(term.kind in (Kind.NUMBER, Kind.CODE) or term.text == "@" for term in joined):
            yield joined
        else:
            yield from ([term] for term in joined if term.kind is not Kind.MARK)


def _in_order(said: Sequence[Term], steps: list[list[Term]]) -> Iterator[range]:
    if not steps:
        return
    first = steps[0][0]
    forms = first.forms | first.shortened
    initials = {first.text[:1], first.spelling[:1]}
    for start, term in enumerate(said):
        could_open = term.text[:1] in initials or term.spelling[:1] in initials
        if not (could_open or first.kind is Kind.MARK or not forms.isdisjoint(term.forms)):
            continue
        ends = {end} if (end := _match(said, start, steps[0])) else set()
        for step in steps[1:]:
            reach = {at for end in ends for at in _within_reach(said, end)}
            ends = {end for at in reach if (end := _match(said, at, step))}
        if ends:
            yield range(start, min(ends))


def _within_reach(said: Sequence[Term], start: int) -> Iterator[int]:
    """Where the next word may be. Passing a figure or a "not" would change the value."""
    for at in range(start, min(start + _MOST_WORDS_BETWEEN + 1, len(said))):
        yield at
        term = said[at]
        is_figure = term.kind in (Kind.NUMBER, Kind.CODE) and not term.counting
        if is_figure or term.text in v.NEGATIONS:
            return


def _match(said: Sequence[Term], at: int, step: list[Term]) -> int | None:
    """Where the step ends, if it starts here."""
    if len(step) == 1:
        term, heard = step[0], said[at]
        if heard.forms & (term.forms | term.shortened) or (term.text and heard.text == term.text):
            return at + 1
        if len(term.text) > 3 and term.kind is Kind.WORD and heard.text == f"{term.text}s":
            return at + 1
        is_id = term.spelling.isdigit() and len(term.spelling) >= _LONG_NUMBER
        if not term.text or (term.kind is Kind.NUMBER and not is_id):
            return None
    return _spelled(said, at, step)


def _spelled(said: Sequence[Term], start: int, wanted: Sequence[Term]) -> int | None:
    """Where `wanted` ends, if it is spelled from here in pieces, as in "A dash one seven"."""
    # In an email address every symbol matters. In an id, they are only layout.
    exact = any(term.text == "@" for term in wanted)
    rest = "".join(
        term.text if exact else term.spelling
        for term in wanted
        if exact or term.kind is not Kind.MARK
    )
    if _extends(said, start - 1, exact=exact):
        return None
    for at in range(start, len(said)):
        term = said[at]
        symbol = term.text if term.kind is Kind.MARK else _SYMBOL_NAMED.get(term.text)
        options = (term.spelling, term.text, symbol or term.text)
        if (piece := next((each for each in options if rest.startswith(each)), None)) is not None:
            rest = rest[len(piece) :]
        elif exact or symbol is None or at == start:
            return None
        if not rest:
            return None if _extends(said, at + 1, exact=exact) else at + 1
    return None


def _extends(said: Sequence[Term], at: int, *, exact: bool) -> bool:
    """Whether this neighbour makes a longer id or address, as a letter or "dot uk" does."""
    if not 0 <= at < len(said):
        return False
    if exact and _SYMBOL_NAMED.get(said[at].text) in (".", "_", "-"):
        return True
    text = said[at].text
    is_letter = len(text) == 1 and "a" <= text <= "z" and text not in v.ONE_LETTER_WORDS
    return is_letter or said[at].kind is Kind.MARK
