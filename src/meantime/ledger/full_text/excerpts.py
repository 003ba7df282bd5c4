"""The line that shows why a conversation was found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from meantime.ledger.full_text.passages import Line
from meantime.ledger.full_text.terms import WORD, Term, words_of

_BEFORE, _LONGEST = 50, 160


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    matched: bool


@dataclass(frozen=True, slots=True)
class Excerpt:
    """`source` is `caller`, `agent` or a tool's name."""

    source: str
    pieces: list[Piece]


def best_of(lines: Iterable[Line], terms: Sequence[Term]) -> Excerpt | None:
    """From the first of the lines that have the most terms."""

    def terms_in(line: Line) -> int:
        words = words_of(line[1])
        return sum(bool(term.places_in(words)) for term in terms)

    best = max((line for line in lines if line[0]), key=terms_in, default=None)
    return Excerpt(best[0], _pieces(best[1], terms)) if best else None


def _pieces(text: str, terms: Sequence[Term]) -> list[Piece]:
    found = [(word, match) for match in WORD.finditer(text) for word in words_of(match[0])]
    words = [word for word, _ in found]
    marked = {
        index
        for term in terms
        for place in term.places_in(words)
        for index in range(found[place][1].start(), found[place + len(term.words) - 1][1].end())
    }
    first = min(marked, default=0)
    start = 0 if first <= _BEFORE else text.find(" ", first - _BEFORE, first) + 1 or first
    end = min(start + _LONGEST, len(text))
    pieces = [
        Piece("".join(text[index] for index in run), matched)
        for matched, run in groupby(range(start, end), marked.__contains__)
    ]
    more = [Piece("…", False)]
    return more * (start > 0) + pieces + more * (end < len(text))
