"""Evens out how the same words get written, and splits them, in any script."""

import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0963\u0970-\u0dff])"
_PIECE = re.compile(rf"{_LETTER}+(?:(?<=\d)[.,](?=\d){_LETTER}+)*|\S")

_TITLE = "".join(rf"(?<!\b{title}\.)" for title in ("Mr", "Mrs", "Ms", "Dr", "Prof", "Mt"))
# After one of these a sentence ends only if a capital follows, and "St. Louis" is one name.
_SHORTENED = r"(?:(?<=\b[ap]\.m\.)|(?<=\b(?:St|Rd)\.)|(?<=\b(?:Ave|Apt)\.))"
_GOES_ON = rf"{_SHORTENED}\s+[a-z0-9]|(?<=\b(?:in|to|at|of) St\.)"
_SENTENCE_END = re.compile(
    rf"(?<=[.!?]){_TITLE}(?!{_GOES_ON})\s+|(?<=[。！？؟])"  # noqa: RUF001
)
_APOSTROPHE = re.compile(r"['`\u00b4\u2018\u2019\u02bc]")
_DASH = re.compile(r"[\u2010-\u2013\u2212]")
_DIGIT = re.compile(r"(?![0-9])\d")
# Soft hyphens, joiners, direction marks, emoji variants and skin tones.
_UNSEEN = re.compile(r"[\xad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")
# Only marks that writers often omit: Latin and Greek accents, Hebrew and Arabic vowels.
_ACCENT = re.compile(r"(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|[\u05b0-\u05bc\u064b-\u0652]")
_QUESTION = re.compile(
    r"[?\u00bf\u037e\u055e\u061f\u1367\u1945\u203d\u2047-\u2049\u2753\u2754\u2cfa\u2cfb\u2e18"
    r"\u2e2e\ua60f\ua6f7\ufe16\ufe56\uff1f\U00011143\U0001e95f]"
    r"|[\u0370-\u03ff];"  # Greek keyboards type the question mark as a semicolon.
)


def asks_question(text: str) -> bool:
    """Whether the text holds a question mark, of any script."""
    return _QUESTION.search(text) is not None


def tidy(text: str) -> str:
    """Lower case, with plain digits and hyphens and no apostrophes. Accents stay."""
    text = _UNSEEN.sub("", _APOSTROPHE.sub("", text))
    text = _DASH.sub("-", unicodedata.normalize("NFKC", text).casefold())
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def fold(text: str) -> str:
    """As `tidy`, and without accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", tidy(text)))
    return unicodedata.normalize("NFC", bare).replace("œ", "oe")


def pieces(text: str) -> list[re.Match[str]]:
    """Words, numerals and single marks. Where a script has no spaces, each character."""
    return list(_PIECE.finditer(text))


def sentences(text: str) -> list[str]:
    """The text's sentences, each with its closing mark. The last may be unfinished."""
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def last_sentences(text: str, limit: int) -> str:
    """The end of a long text, from the start of a sentence if one starts in it."""
    start = _SENTENCE_END.search(text, len(text) - limit) if len(text) > limit else None
    return text[start.end() :] if start and start.end() < len(text) else text[-limit:]


def finished_sentences(text: str) -> str:
    """The text up to the end of its last whole sentence."""
    ends = list(_SENTENCE_END.finditer(f"{text} " if text[-2:-1].isalpha() else text))
    return text[: ends[-1].start()] if ends else ""
