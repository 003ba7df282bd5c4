"""Finds a value of a read-back in the transcript of what the agent said."""

from collections.abc import Iterator

from meantime.language.values import vocabulary as v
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
    wanted = read_terms(value, stored=True)
    if not wanted:
        return fold(value).strip() in fold(transcript)
    said = read_terms(transcript)
    steps = list(_steps(wanted))
    if _in_order(said, steps):
        return True
    if len(wanted) == 2 and wanted[0].shortened and ":" in wanted[1].text:
        return _in_order(said, steps[::-1])  # A time may be said before its date.
    if len(steps) == 1:
        return False
    # Spaces fall differently in "SW1A 1AA" and "SW1A1AA".
    return any(_spelled(said, at, wanted) for at in range(len(said)))


def _steps(wanted: list[Term]) -> Iterator[list[Term]]:
    """One term at a time, but all the parts of an id or an email address together."""
    start = 0
    for end in range(1, len(wanted) + 1):
        if any(term.kind is Kind.MARK for term in wanted[end - 1 : end + 1]):
            continue
        joined, start = wanted[start:end], end
        if any(term.kind in (Kind.NUMBER, Kind.CODE) or term.text == "@" for term in joined):
            yield joined
        else:
            yield from ([term] for term in joined if term.kind is not Kind.MARK)


def _in_order(said: list[Term], steps: list[list[Term]]) -> bool:
    starts = set(range(len(said)))
    for step in steps:
        ends = {end for at in starts if (end := _match(said, at, step))}
        if not ends:
            return False
        starts = {at for end in ends for at in _within_reach(said, end)}
    return True


def _within_reach(said: list[Term], start: int) -> Iterator[int]:
    """Where the next word may be. Passing a figure or a "not" would change the value."""
    for at in range(start, min(start + _MOST_WORDS_BETWEEN + 1, len(said))):
        yield at
        term = said[at]
        is_figure = term.kind in (Kind.NUMBER, Kind.CODE) and not term.counting
        if is_figure or term.text in v.NEGATIONS:
            return


def _match(said: list[Term], at: int, step: list[Term]) -> int | None:
    """Where the step ends, if it starts here."""
    if len(step) == 1:
        term, heard = step[0], said[at]
        if heard.forms & (term.forms | term.shortened) or (term.text and heard.text == term.text):
            return at + 1
        is_id = term.spelling.isdigit() and len(term.spelling) >= _LONG_NUMBER
        if not term.text or (term.kind is Kind.NUMBER and not is_id):
            return None
    return _spelled(said, at, step)


def _spelled(said: list[Term], start: int, wanted: list[Term]) -> int | None:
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


def _extends(said: list[Term], at: int, *, exact: bool) -> bool:
    """Whether this neighbour makes a longer id or address, as a letter or "dot uk" does."""
    if not 0 <= at < len(said):
        return False
    if exact and _SYMBOL_NAMED.get(said[at].text) in (".", "_", "-"):
        return True
    text = said[at].text
    is_letter = len(text) == 1 and "a" <= text <= "z" and text not in v.ONE_LETTER_WORDS
    return is_letter or said[at].kind is Kind.MARK
