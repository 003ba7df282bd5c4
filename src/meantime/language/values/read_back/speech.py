"""What the agent said, as terms and sentences. Each sentence is read once."""

import functools
import re
from dataclasses import dataclass
from datetime import date

from meantime.language.values import vocabulary as v
from meantime.language.values.days import with_days
from meantime.language.values.terms import Term, read_terms
from meantime.language.values.text import fold, sentences

_ENGLISH = frozenset(
    {"the", "your", "you", "and", "shall", "that", "this", "with", "please", "would", "should"}
    | {"from", "for", "confirm", "correct", "confirming", "right", "it", "at", "people"}
)
_CUT_SHORT = re.compile(r"(?:^|[\s.])(\w{1,4})\.$")
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "sr", "sra", "st", "mt", "ft", "vs", "nr", "apt"})
_MARKERS = re.compile(r"<[^<>\s]{1,20}>")


@dataclass(frozen=True, slots=True)
class Speech:
    terms: tuple[Term, ...]
    sentences: tuple[str, ...]
    # The terms of each sentence, and the sentence of each term.
    spans: tuple[range, ...]
    sentence_of: tuple[int, ...]

    def word(self, at: int) -> str:
        return self.terms[at].text if 0 <= at < len(self.terms) else ""

    def is_english(self, span: range) -> bool:
        return any(self.terms[at].text in _ENGLISH for at in span)


@functools.lru_cache(64)
def read_speech(words: str, today: date | None) -> Speech:
    terms: list[Term] = []
    spans, sentence_of = [], []
    whole = [each for each in _sentences(_MARKERS.sub(" ", words)) if _terms(each, today)]
    for number, sentence in enumerate(whole):
        found = _terms(sentence, today)
        spans.append(range(len(terms), len(terms) + len(found)))
        sentence_of += [number] * len(found)
        terms += found
    return Speech(tuple(terms), tuple(whole), tuple(spans), tuple(sentence_of))


@functools.lru_cache(256)
def _terms(sentence: str, today: date | None) -> list[Term]:
    return with_days(read_terms(sentence), today)


def _sentences(words: str) -> list[str]:
    found: list[list[str]] = []
    for piece in sentences(words):
        if found and _runs_on(found[-1][-1], piece):
            found[-1].append(piece)
        else:
            found.append([piece])
    return [" ".join(pieces) for pieces in found]


def _runs_on(before: str, after: str) -> bool:
    """Whether the point is that of "Dr. Lee", "Jan. 2", "2. Januar" or "7 p.m. on Friday"."""
    if not (short := _CUT_SHORT.search(before[-6:])):
        return False
    last, following = fold(short[1]), fold(after.split()[0]).strip(",.?")
    if last.isdigit():
        return len(last) <= 2 and following in v.MONTHS and not re.match(r"\w+ \d\d?\D", after)
    if last in v.MONTHS or last == "no":
        return following[:1].isdigit()
    is_short = len(last) == 1 or last in v.ABBREVIATIONS or last in ("co", "inc")
    return last in _TITLES - {"st"} or (is_short and not after[0].isupper())
