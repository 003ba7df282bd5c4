"""Answers to a read-back that lists several things. A yes must be to all of them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.values import figures
from meantime.language.values import vocabulary as v
from meantime.language.values.read_back.finding import stem
from meantime.language.values.text import fold

_WORD = re.compile(r"[^\W_]+")
# Alone these agree or thank, though an item may be "the right speaker" or "Good Omens".
_EVERYDAY = v.words("""all right good great fine perfect sure correct exactly ok okay go ahead thank
    thanks one both no now very much si claro vale bien oui bon ja gut sim bom""")
_ONE_OF_THEM = re.compile(r"\b(?:(?:just|only) the|that|this) one\b")
# Transcripts often have no punctuation.
_OPENED_QUESTION = re.compile(
    r"\b(?:what|how|where|when|(?:is|are|does|do|can|will) (?:the|my|it|you|i))\b[^.!?]*\??"
)
_MARKED_QUESTION = re.compile(r"(?<![^.,!?])[^.,!?]*\?")
_BOTH = re.compile(
    r"""^(\W*(?:yes|yeah|yep|sure|ok|okay|s[ií]|claro|vale|oui|ja|sim)\b(?:,?\ please)?)[,.!]?
    \ (?:both(?:\ of\ them|\ of\ those|\ items)?|amb[oa]s|l[oa]s\ dos|les\ deux|beides?|os\ dois
    |as\ duas)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def without_both(read_back: ReadBack, words: str) -> str:
    """An interpreter that sees only text cannot tell that "yes, both" adds nothing to "yes"."""
    is_pair = {len(items) for items in read_back._lists} == {2}
    return _BOTH.sub(r"\1", words) if is_pair else words


def picks_some(read_back: ReadBack, words: str) -> bool:
    """Whether the words name some of a list's items and leave others out."""
    if not read_back._lists:
        return False
    # "Yes, the lamp. What about the kettle?" names both, and agrees to one.
    stated = _MARKED_QUESTION.sub(" ", _OPENED_QUESTION.sub(" ", fold(words)))
    return any(_leaves_some_out(read_back, text) for text in (words, stated))


def _leaves_some_out(read_back: ReadBack, words: str) -> bool:
    said = _said(words, {word for items in read_back._lists for word in _words(" ".join(items))})
    named, in_question = set[str](), set[str]()
    for items in read_back._lists:
        parts = [_words(item) | figures(item) for item in items]
        stems = [set(map(stem, each)) for each in parts]
        if _names_each(stems, set(map(stem, said))):
            named.update(*stems)
            continue
        own, shared = set().union(*stems), set.intersection(*stems)
        # "The lamps" means every lamp, and "the lamp" does not.
        in_question |= own & set(map(stem, said)) - shared
        in_question |= set(map(stem, said & set().union(*parts)))
    return bool(in_question - named or _ONE_OF_THEM.search(fold(words)))


def _names_each(items: Sequence[set[str]], said: set[str]) -> bool:
    """An item is named by a word that no other has, or else by all of its words."""
    counts = Counter(word for item in items for word in item)
    return all(item <= said or any(counts[word] == 1 for word in item & said) for item in items)


def _words(text: str) -> set[str]:
    words = set(_WORD.findall(fold(text)))
    return words - v.SMALL_WORDS or words


def _said(words: str, listed: set[str]) -> set[str]:
    found = figures(words)
    for word, following in pairwise([*_WORD.findall(fold(words)), ""]):
        if word not in _EVERYDAY or following == "one" or following in listed - _EVERYDAY:
            found.add(word)
    return found
