"""Remembers the figures a conversation has been given, to catch those the model makes up."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from meantime.language.values import figures
from meantime.language.values import vocabulary as v
from meantime.language.values.amounts import plain_decimal
from meantime.language.values.terms import Term, read_terms
from meantime.language.values.text import fold
from meantime.language.values.tokens import Kind

# About 20,000 forms.
_MOST_CHARACTERS = 120_000
_LONGEST_FORM = 64
_MOST_UNREAD_CHARACTERS = 100_000
# What keeping a source costs besides its text, and the least that reading a passage costs.
_SOURCE_OVERHEAD, _PASSAGE_OVERHEAD = 200, 8
# One check reads this much, since reading runs on the event loop. The next one carries on.
_CHARACTERS_PER_CHECK = 1_000
# Figures are dearer to read than prose, so each digit counts as this many characters more.
_DIGIT_OVERHEAD = 3
_SHORT_SOURCE = 400
_PASSAGE = re.compile(r".{1,400}(?:[.!?]\s|\Z)|.{1,400}\s|.{1,400}", re.DOTALL)

_DIGITS = re.compile(r"\d+")
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_DATE = re.compile(r"(\d{4}|-)-(\d\d)-(\d\d)")
_MINOR_UNITS = re.compile(r"(?<!per)(?<!re)cent|minor|pence", re.IGNORECASE)
_ENDED = re.compile(r"[!?]|(?<!\d)\.|\.\s")


_KEYS = v.words("press dial option step")
_INSTANTS = v.words("second seconds sec secs moment moments segundos secondes sekunden")
_MINUTES = v.words("minute minutes min mins minutos minuten")
_WAITING = v.words("give take takes hold wait bear need another just be")
_PARTIAL = v.words("ending ends end last final starting starts beginning begins")
_PERCENT = v.words("percent per")
# A figure followed only by these may still grow: "twenty dollars and", "the 3rd of".
_CONNECTIVES = v.AND | v.POINT | v.OF | v.words("a the oh o in at to past dash double triple")


@dataclass(slots=True, eq=False)
class _Source:
    text: str
    lasting: bool
    # The cost and the forms of each passage still to read, once reading has begun.
    rest: Iterator[tuple[int, Iterable[str]]] | None = None


class Grounds:
    """The figures of one conversation. Past a fixed size, the oldest are forgotten."""

    def __init__(self) -> None:
        self._lasting: set[str] = set()
        # A form to a line, oldest first. A set of them would be most of a long call's memory.
        self._recent = "\n"
        # Reading takes milliseconds and is seldom needed, so it waits for a figure to check.
        self._unread: list[_Source] = []
        self._allowance = 0

    def add(self, text: str, *, lasting: bool = False) -> None:
        """Take in a source: speech, prose or JSON. A `lasting` one is never forgotten."""
        passing = [source for source in self._unread if not source.lasting]
        size = len(text) + sum(len(source.text) + _SOURCE_OVERHEAD for source in passing)
        for oldest in passing:
            if size <= _MOST_UNREAD_CHARACTERS:
                break
            size -= len(oldest.text) + _SOURCE_OVERHEAD
            self._unread.remove(oldest)
        self._unread.append(_Source(text, lasting))

    def _read_a_passage(self) -> None:
        # Speech is short, and has the numbers in words that `_may_hold` cannot see.
        short = (source for source in reversed(self._unread) if len(source.text) <= _SHORT_SOURCE)
        source = next(short, self._unread[-1])
        source.rest = source.rest or _passages(source.text)
        if (passage := next(source.rest, None)) is None:
            self._unread.remove(source)
            return
        self._allowance -= passage[0] + _PASSAGE_OVERHEAD
        forms = dict.fromkeys(form for form in passage[1] if len(form) <= _LONGEST_FORM)
        if source.lasting:
            self._lasting.update(forms)
        elif forms:
            # One that is mentioned again is renewed if it is past half-way to being forgotten.
            newer = -_MOST_CHARACTERS // 2
            added = [form for form in forms if self._recent.rfind(f"\n{form}\n", newer) < 0]
            self._recent = "\n".join([self._recent[:-1], *added, ""])[-_MOST_CHARACTERS:]

    def ungrounded(self, text: str, *, complete: bool = True) -> list[str]:
        """The figures in `text` that no source holds, as written, each once."""
        self._allowance = _CHARACTERS_PER_CHECK
        terms = read_terms(text)
        suspects = [
            at
            for at in range(len(terms))
            if _is_figure(terms, at, text) and not self._holds(_said_forms(terms, at))
        ]
        if not suspects:
            return []
        spans = _spans(text, terms)
        found = []
        for at in suspects:
            start, end = spans[at]
            written = text[start:end] or terms[at].text
            if not complete and _may_grow(terms, at, text[end : end + 40]):
                continue
            # "3-5 days" and "1001 1002" read as one number, and may be two.
            parts = re.split(r"[- /]", written)
            if len(parts) == 1 or not all(self._holds([part]) for part in parts):
                found.append(written)
        return list(dict.fromkeys(found))

    def _holds(self, forms: Iterable[str]) -> bool:
        wanted = set(forms)
        while not any(form in self._lasting or f"\n{form}\n" in self._recent for form in wanted):
            if not self._unread:
                return False
            if self._allowance <= 0:
                return any(map(self._may_hold, wanted))
            self._read_a_passage()
        return True

    def _may_hold(self, form: str) -> bool:
        """A figure has the benefit of the doubt if what is still unread has its digits."""
        groups = [group.lstrip("0") for group in _DIGITS.findall(form)]
        return bool(groups) and any(
            all(group in source.text for group in groups) for source in self._unread
        )


def _passages(text: str) -> Iterator[tuple[int, Iterable[str]]]:
    try:
        pending = [("", json.loads(text, parse_int=str, parse_float=str))]
    except (ValueError, RecursionError):
        yield from _in_passages(text, stored=False)
        return
    # Each value is read alone, or "[1, 2, 3]" would be one dictated number.
    seen = set()
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
            pending += [("", name) for name in value if _DIGITS.search(name)]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]
            yield 0, [str(len(value))]
        elif isinstance(value, str):
            if _MINOR_UNITS.search(key) and (cents := value.lstrip("-")).isdigit():
                yield 0, [plain_decimal(f"{cents[:-2]}.{cents[-2:].zfill(2)}")]
            if value not in seen:
                seen.add(value)
                yield from _in_passages(value, stored=True)


def _in_passages(text: str, *, stored: bool) -> Iterator[tuple[int, Iterable[str]]]:
    for part in (found[0] for found in _PASSAGE.finditer(text)):
        yield len(part) + _DIGIT_OVERHEAD * sum(map(str.isdigit, part)), _forms(part, stored=stored)


def _forms(text: str, *, stored: bool) -> Iterator[str]:
    """Every way to say a figure of this text, or a part of one."""
    for term in read_terms(text, stored=stored):
        if term.kind is Kind.NUMBER:
            for form in term.forms:
                yield from _with_parts(form)
            yield from term.shortened
            yield from _ends(term.spelling)
        elif day := _ordinal(term):
            yield from (day, f"{day}th", f"any-month-{day}")
    text = fold(text)
    if not stored or " " in text or "-" in text:
        yield from figures(text)
    for written in _ID.findall(text):
        if _DIGITS.search(written) and not _DATE.match(written):
            for part in {written.replace("-", ""), *written.split("-")}:
                yield from (part, *_DIGITS.findall(part), *_ends(part))
    if stored and _NUMERAL.fullmatch(text) and text.startswith("0.") and len(text) <= 6:
        yield plain_decimal(
            f"{text[2:4].ljust(2, '0')}.{text[4:]}"
        )  # A rate, said as a percentage.


def _with_parts(form: str) -> Iterator[str]:
    yield form
    if date := _DATE.fullmatch(form):
        year, month, day = date.groups()
        yield from (f"{int(day)}th", str(int(day)))
        yield from (f"any-year{form}",) if year == "-" else (year, f"{year}-{month}")
        yield f"{int(month)}/{int(day)}"
    elif ":" in form:
        hour, minutes = form.split(":")[:2]
        if minutes == "00":
            yield str(int(hour) % 12 or 12)
    else:
        yield form.lstrip("-").lstrip("0") or "0"


def _ends(spelling: str) -> Iterator[str]:
    """How an id is cut short, as in "ending in 0107"."""
    for size in range(2, min(len(spelling), 7)):
        yield from (f"part-{spelling[-size:]}", f"part-{spelling[:size]}")


def _ordinal(term: Term) -> str | None:
    days = (form[:-2] for form in term.forms if form.endswith("th") and form[:-2].isdigit())
    return next(days, None) if term.kind is Kind.WORD else None


def _said_forms(terms: list[Term], at: int) -> Iterator[str]:
    term = terms[at]
    yield term.spelling
    for form in term.forms:
        yield from (form, form.lstrip("-"))
        if date := _DATE.fullmatch(form):
            yield from (f"any-year--{date[2]}-{date[3]}", f"any-month-{int(date[3])}")
    if term.kind is Kind.CODE or any(t.text in _PARTIAL for t in terms[max(0, at - 5) : at]):
        yield f"part-{term.spelling}"


def _is_figure(terms: list[Term], at: int, text: str) -> bool:
    term = terms[at]
    if term.kind is Kind.CODE:
        return sum(map(str.isdigit, term.text)) > 1  # Not "2FA" or "5G".
    if term.kind is not Kind.NUMBER:
        day = _ordinal(term)
        return day is not None and len(day) < 3 and (int(day) > 10 or term.text[0].isdigit())
    before = [each.text for each in terms[max(0, at - 5) : at]]
    after = [each.text for each in terms[at + 1 : at + 5]]
    unit = next((w for w in after if w not in ("more", "to", "or") and not _is_count(w)), "")
    if unit in _INSTANTS or (unit in _MINUTES and not _WAITING.isdisjoint(before)):
        return False
    if (before and before[-1] in _KEYS) or (term.text == "24" and after[:2] == ["/", "7"]):
        return False
    if term.text == "7" and before[-2:] == ["24", "/"]:
        return False
    is_small = term.counting or (_is_count(term.text) and len(term.forms) == 1)
    if is_small and not (before and before[-1] in v.LABELS):
        return unit in _PERCENT or f"{term.text}%" in text
    return True


def _is_count(word: str) -> bool:
    return (len(word) == 1 and word.isdigit()) or word == "10"


def _may_grow(terms: list[Term], at: int, following: str) -> bool:
    rest = terms[at + 1 : at + 6]
    if len(rest) == 5 or any(each.text and each.text not in _CONNECTIVES for each in rest):
        return False
    # The point of "$20." may be a decimal point.
    return not _ENDED.search(terms[at].text[-1:] + following)


def _spans(text: str, terms: list[Term]) -> list[tuple[int, int]]:
    """Where each term was written. Terms keep no positions, so their letters are traced back."""
    letters, places = [], []
    for place, character in enumerate(text):
        for letter in _letters(character.lower() if character.isascii() else fold(character)):
            letters.append(letter)
            places.append(place)
    squashed, cursor, spans = "".join(letters), 0, []
    for term in terms:
        wanted = _letters(term.text)
        start = squashed.find(wanted, cursor, cursor + len(wanted) + 24) if wanted else -1
        if start < 0:
            edge = places[cursor - 1] + 1 if cursor else 0
            spans.append((edge, edge))
            continue
        cursor = start + len(wanted)
        spans.append((places[start], places[cursor - 1] + 1))
    return spans


def _letters(text: str) -> str:
    return "".join(each for each in text if each.isalnum() or each in v.CURRENCIES)
