"""Text as it is indexed and asked for.

Both databases are given words that are already split and folded, so that they find the same.
Stored passages depend on `words_of`.
"""

import re
import unicodedata
from dataclasses import dataclass

MOST_TERMS = 10
_LONGEST_WORD = 100
_SHORTEST_PREFIX = 3
# Thai, Lao, kana and Han are written without spaces, so each of their characters is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Letters and digits part, so that A17 is A-17, and 48213 is in ORD48213.
WORD = re.compile(
    rf"\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+|(?=\w)[{_UNSPACED}]"
    rf"|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*)+"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_TERM = re.compile(r'["“”„«]([^"“”»]*)["“”»]|((?:\d,(?=\d{3}(?!\d))|[^\s,;"“”„«»])+)')
# A shorter start would too often be a number that happens to begin an id.
_START_OF_ID = re.compile(r"\W*([0-9a-f]{8,32})\W*")


@dataclass(frozen=True, slots=True)
class Term:
    """Words that must stand together. With `is_prefix`, the last may be the start of a word."""

    words: tuple[str, ...]
    is_prefix: bool
    # Where it could also be the id of a conversation or a write.
    start_of_id: str | None

    def places_in(self, words: list[str]) -> list[int]:
        """Where among these words it begins."""
        *first, last = self.words
        return [
            index - len(first)
            for index, word in enumerate(words)
            if (word.startswith(last) if self.is_prefix else word == last)
            and words[max(index - len(first), 0) : index] == first
        ]


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKES)
    found = WORD.findall(unicodedata.normalize("NFC", bare))
    return [word.replace(",", "")[:_LONGEST_WORD] for word in found]


def terms_of(query: str) -> list[Term]:
    """What is in quotation marks is one term. A number matches only whole."""
    terms = []
    for quoted, bare in _TERM.findall(query):
        if words := words_of(quoted or bare):
            is_prefix = not quoted and words[-1].isalpha() and len(words[-1]) >= _SHORTEST_PREFIX
            key = _START_OF_ID.fullmatch((quoted or bare).lower())
            terms.append(Term(tuple(words), is_prefix, key[1] if key else None))
    return terms[:MOST_TERMS]
