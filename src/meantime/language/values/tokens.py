"""Splits text into words, marks and numbers, with spoken numbers turned into digits."""

import enum
import functools
import re
import unicodedata
from dataclasses import dataclass, replace

from text_to_num import find_numbers  # type: ignore[import-untyped]

from meantime.language.values import vocabulary as v
from meantime.language.values.text import fold, pieces


class Kind(enum.Enum):
    WORD = enum.auto()
    CODE = enum.auto()  # Letters and digits written together, as in "a17".
    NUMBER = enum.auto()
    ORDINAL = enum.auto()
    MARK = enum.auto()
    EDGE = enum.auto()  # Beyond either end of the text.


@dataclass(frozen=True, slots=True)
class Token:
    kind: Kind
    text: str
    digits: str = ""  # With a point for decimals, and any leading zeros.
    spoken: bool = False
    attached: bool = False  # No space comes before it.

    def whole(self, low: int, high: int) -> int | None:
        """Its value, if it is a whole number in this range."""
        if self.kind is not Kind.NUMBER or not self.digits.isdigit() or len(self.digits) > 4:
            return None
        return int(self.digits) if low <= int(self.digits) <= high else None


_EDGE = Token(Kind.EDGE, "")
_ORDINAL = re.compile(r"(\d{1,4})(?:st|nd|rd|th|er|ere|eme|o)")
_NUMERAL = re.compile(r"\d+(?:[.,]\d+)*")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,](\d+))?")
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"(?<=\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(?:z|[+-]\d\d:?\d\d)?", r" \1"),
        (r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m"),
        (r"\b(\d\d?)h(\d\d)?\b", r"\1 h \2"),
        (r"\b(\d+)(am|pm|usd|eur|gbp|kg|km|gb)\b", r"\1 \2"),
        (r"\b(\d{1,3})k\b", r"\1 thousand"),
        (r"\br\$", "brl "),
        (r"\bus\$", "$"),
        (r"\bl?apres[- ]midi\b", "apresmidi"),
        (r"\bmeio[- ]dia\b", "midday"),
        (r"\bmeia[- ]noite\b", "midnight"),
        (r"\bguion bajo\b", "underscore"),
        (r"(?<=[a-z]{3})(?:strasse\b|str\.)", " strasse"),
    )
]


class Tokens:
    """The tokens of a text. Any position may be read, so rules can look around freely.

    `stored` says that the text is a program's value and not speech: its point is a decimal
    point, and its clock has 24 hours.
    """

    def __init__(self, text: str, *, stored: bool = False) -> None:
        text = fold(text)
        for pattern, spelling in _RESPELLINGS:
            text = pattern.sub(spelling, text)
        found = pieces(text)
        self.stored = stored
        self.languages = _likely_languages([piece[0] for piece in found])
        tokens = [
            self._token(piece[0], attached=at > 0 and found[at - 1].end() == piece.start())
            for at, piece in enumerate(found)
        ]
        self._tokens = _with_spoken_digits(_with_spoken_numbers(tokens, self.languages))

    def __len__(self) -> int:
        return len(self._tokens)

    def __getitem__(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else _EDGE

    def between(self, start: int, end: int) -> list[Token]:
        return self._tokens[start:end]

    def joins(self, at: int, marks: str = "-") -> bool:
        """Whether this is one of `marks`, directly between two words or numbers."""
        if not (self[at].attached and self[at].text in marks and self[at + 1].attached):
            return False
        return Kind.MARK not in (self[at - 1].kind, self[at + 1].kind)

    def _token(self, text: str, *, attached: bool) -> Token:
        if _NUMERAL.fullmatch(text):
            return Token(Kind.NUMBER, text, self._digits(text), attached=attached)
        if ordinal := _ORDINAL.fullmatch(text):
            return Token(Kind.ORDINAL, text, ordinal[1], attached=attached)
        if any(character.isdigit() for character in text):
            return Token(Kind.CODE, text, attached=attached)
        is_word = unicodedata.category(text[0])[0] in "LMN"
        return Token(Kind.WORD if is_word else Kind.MARK, text, attached=attached)

    def _digits(self, numeral: str) -> str:
        if not (grouped := _GROUPED.fullmatch(numeral)):
            return numeral.replace(",", ".")
        # "1.500" is one and a half in English, and fifteen hundred in the other four.
        one_point = numeral.count(".") == 1 and "," not in numeral
        if one_point and (self.stored or self.languages == {"en"}):
            return numeral
        return numeral.replace(grouped[1], "").replace(",", ".")


def _likely_languages(words: list[str]) -> set[str]:
    scores = {name: sum(word in markers for word in words) for name, markers in v.MARKERS.items()}
    return {name for name, score in scores.items() if score == max(scores.values())}


@dataclass(frozen=True, slots=True)
class _Word:
    """A token as text_to_num wants it."""

    spelling: str

    def text(self) -> str:
        return self.spelling

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        # Decimals and "o" for zero are read by our own rules, which also see written digits.
        return not self.spelling.isalpha() or self.spelling in v.POINT or self.spelling == "o"


def _with_spoken_numbers(tokens: list[Token], likely: set[str]) -> list[Token]:
    """Reads in every language. The longest reading wins, so "vingt-six" holds no English six."""
    places = [at for at, token in enumerate(tokens) if not (token.text == "-" and token.attached)]
    texts = [tokens[at].text if tokens[at].kind is Kind.WORD else "|" for at in places]
    longest: dict[int, tuple[int, Token]] = {}
    possible = frozenset().union(*map(_languages_counting_with, texts))
    for language in sorted((n for n in v.ACCENTED if n in possible), key=lambda n: n not in likely):
        for found in find_numbers(_respelled(texts, v.ACCENTED[language]), language, 0):
            words = texts[found.start : found.end]
            if not _is_plausible(words, language, likely):
                continue
            start, end = places[found.start], places[found.end - 1] + 1
            if end > longest.get(start, (0, _EDGE))[0]:
                kind = Kind.ORDINAL if found.is_ordinal else Kind.NUMBER
                digits = re.sub(r"\D", "", found.text) if "/" not in found.text else ""
                if digits:
                    number = Token(kind, " ".join(words), digits, True, tokens[start].attached)
                    longest[start] = end, number
    merged, at = [], 0
    while at < len(tokens):
        at, token = longest.get(at, (at + 1, tokens[at]))
        merged.append(token)
    return merged


@functools.lru_cache(4096)
def _languages_counting_with(word: str) -> frozenset[str]:
    """Most sentences hold no number word of most languages, and need not be read in them."""
    found = (n for n, bare in v.ACCENTED.items() if find_numbers(_respelled([word], bare), n, 0))
    return frozenset(found)


def _respelled(words: list[str], accented: dict[str, str]) -> list[_Word]:
    text = " ".join(words)
    if accented:
        text = re.sub("|".join(accented), lambda bare: accented[bare[0]], text)
    return [_Word(word) for word in text.split()]


def _is_plausible(words: list[str], language: str, likely: set[str]) -> bool:
    if not v.FALSE_FRIENDS.issuperset(words) or language == "en":
        return True
    # "Six cents" is 600 only in a sentence that is plainly French.
    return language in likely if len(words) == 1 else likely == {language}


def _with_spoken_digits(tokens: list[Token]) -> list[Token]:
    """Reads the "oh" of "ten oh one" and the "double" of "double five"."""
    read: list[Token] = []
    for at, token in enumerate(tokens):
        last = read[-1] if read else _EDGE
        if token.text in ("oh", "o") and _is_zero(last, token, tokens[at + 1 : at + 3]):
            token = replace(token, kind=Kind.NUMBER, digits="0", spoken=True)
        if last.text in v.REPEATS and token.whole(0, 9) is not None:
            digits = token.digits[0] * (v.REPEATS[read.pop().text] - 1) + token.digits
            token = replace(token, text=f"{last.text} {token.text}", digits=digits)
        read.append(token)
    return read


def _is_zero(last: Token, token: Token, following: list[Token]) -> bool:
    digits = [other.whole(0, 9) is not None or other.text == token.text for other in following]
    if token.text == "o":
        # Also Spanish "or" and Portuguese "the", so only before an English digit.
        english = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "o")
        if not following or following[0].text not in english:
            return False
    if last.kind is Kind.NUMBER or last.text in v.REPEATS or last.text in v.POINT:
        return True
    return digits == [True, True]
