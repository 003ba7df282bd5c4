"""English as it is said and as it is written."""

import datetime
import re
import textwrap

from text_to_num import alpha2digit  # type: ignore[import-untyped]

MAX_SENTENCE = 240

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|\n+")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_MARKUP = re.compile(r"[\[\]{}*_#`|<>\x00-\x1f]+")
_SMALL = {"one": "1", "two": "2", "three": "3"}
_SMALL_QUANTITY = re.compile(r"\b(one|two|three)(?= (dollar|cent|euro|pound|day|week)s?\b)", re.I)
_THOUSANDS = re.compile(r"\b\d{1,3}(,\d{3})+\b")
_OH = re.compile(r"\b(oh|o)\b(?=[ ,-]+(oh|o|zero|one|two|three|four|five|six|seven|eight|nine)\b)")
# An id read out digit by digit or in pairs, but not the amount that may follow it.
_PIECES = re.compile(
    r"(?<![\d$.:])\b(\d((, |[ -])(\d|0\d+)\b){2,}|\d{1,2}([ -]0\d*\b)+)(?![.:]\d| dollars?\b)"
)
_PAIRS = re.compile(r"(?i)\b((?:order|number) \d\d)[ -](\d\d)\b(?![.:]\d| dollars?\b)")
# A recogniser may write each half of "one thousand and one" as a number of its own.
_ROUND_AND_REST = re.compile(r"(?i)(?<![\d.])(\d+?)(00+),? and (\d+|one|two|three)\b(?![.:]\d)")
_CENTS = re.compile(r"\b(\d+) dollars?,? (?:and )?(\d\d?) cents?\b", re.I)


def with_digits(text: str) -> str:
    """Write "one zero zero one" and "a thousand and one" as 1001. "The blue one" stays."""
    text = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text)
    text = re.sub(r"(?i)\ba(?= (hundred|thousand)\b)", "one", text)
    text = alpha2digit(_OH.sub("zero", text), "en")
    text = _ROUND_AND_REST.sub(_added, text)
    text = _SMALL_QUANTITY.sub(lambda match: _SMALL[match[1].lower()], text)
    text = _PIECES.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    text = _PAIRS.sub(r"\1\2", text)
    return _CENTS.sub(lambda match: f"{match[1]}.{match[2]:0>2} dollars", text)


def _added(match: re.Match[str]) -> str:
    rest = _SMALL.get(match[3].lower(), match[3])
    # In "order 1000 and 20 dollars", the unit belongs to the second number alone.
    is_apart = re.match(r" (dollar|cent|euro|pound)", match.string[match.end() :])
    if len(rest) > 2 or (is_apart and len(match[2]) > 2):
        return match[0]
    return match[1] + rest.rjust(len(match[2]), "0")


def sentences(text: str) -> list[str]:
    """Pieces short enough that the first is soon ready and none takes much memory."""
    return [
        piece
        for sentence in _SENTENCE_END.split(text)
        for piece in textwrap.wrap(sentence.strip(), MAX_SENTENCE, break_on_hyphens=False)
    ]


def pronounceable(text: str) -> str:
    """Piper would read out asterisks and dashes, and take [[this]] for phonemes."""
    return _DATE.sub(_spoken_date, _MARKUP.sub(" ", text))


def _spoken_date(match: re.Match[str]) -> str:
    try:
        date = datetime.date.fromisoformat(match[0])
    except ValueError:
        return match[0]
    return f"{date:%B} {date.day}, {date.year}"
