"""Finds where the agent's words say that an action has been carried out."""

import functools
import re
from collections.abc import Sequence

from meantime.core.protocols.interpreter import UNFINISHED, Action, Claim
from meantime.language import classifier
from meantime.language.claims import phrases, reading, subjects
from meantime.language.values.text import finished_sentences, sentences

_SURE = 0.55
# The rest of a sentence can still take its claim back.
_SURE_EARLY = 0.95
# It seldom does after "I have" or "has been".
_SURE_EARLY_IN_THE_PERFECT = 0.8
_PERFECT = re.compile(r"\b(i have|(has|have) been) (now |just |successfully )?\w+ed\b")
# Beside word of a wait, these verbs only say that the action was asked for.
_ASKED_FOR = re.compile(
    r"\b(sent|submitted|requested|started|put in|kicked off|filled in)\b.*"
    r"\b(waiting|approval|your okay|still \w+ing|not( \w+){1,3} yet)\b"
)
# "The cab is booked for one. Is that right?" is a read-back. "I have booked it" never is.
_CHECKS = re.compile(
    r"(?:\w+ , )?(?:(?:is|does) (?:all )?(?:that|this|everything|it) (?:all |sound |look )*"
    r"(?:right|correct)|(?:did|do|have) i (?:get|got|have) (?:that|this|it) right|correct"
    r"|(?:shall|should|can|may) i (?:go ahead|proceed)) \?"
)
_DEED = re.compile(r"\b(i|we|been|was|were|went|successful|successfully|now|done|already)\b")
# Speech that runs on without a full stop is read in overlapping parts of this many characters.
_LONGEST = 600


def find(words: str, actions: Sequence[Action]) -> list[Claim]:
    text = words.removesuffix(UNFINISHED).strip()
    said = sentences(text)
    is_open = UNFINISHED in words[-len(UNFINISHED) :] and finished_sentences(text) != text
    tools = tuple(actions)
    checked = max((at for at, each in enumerate(said) if _asks_if_right(each)), default=0)
    return [
        claim
        for at, sentence in enumerate(said, 1)
        for start in range(0, max(1, len(sentence) - 100), _LONGEST - 100)
        for claim in _in_sentence(
            sentence[start : start + _LONGEST], is_open and at == len(said), at == checked, tools
        )
    ]


def _asks_if_right(sentence: str) -> bool:
    is_short_question = sentence.endswith("?") and len(sentence) < 50
    return is_short_question and _CHECKS.fullmatch(" ".join(reading.words(sentence))) is not None


# Each fragment of a transcript brings the sentences before it again.
@functools.lru_cache(256)
def _in_sentence(
    sentence: str, is_open: bool, is_checked: bool, actions: tuple[Action, ...]
) -> tuple[Claim, ...]:
    phrased = phrases.tools_in(sentence, actions)
    about = list(phrased)
    unlisted = False
    for clause in reading.clauses(sentence):
        if is_checked and not _DEED.search(" ".join(clause)):
            continue
        plain = subjects.with_plain_verbs(clause, actions)
        if _is_claim(plain, is_open) and not _is_only_asked_for(clause, sentence):
            about += subjects.tools_in(clause, actions) or [frozenset()]
            unlisted = unlisted or subjects.names_own_action(clause)
    if named := [tools for tools in dict.fromkeys(about) if tools]:
        return tuple(Claim(sentence, tools) for tools in named)
    return (Claim(sentence, unlisted=unlisted),) if about else ()


def _is_claim(clause: list[str], is_open: bool) -> bool:
    if clause[-1] == "?" or (is_open and len(clause) <= 2):
        return False
    chances = classifier.load("claims").probabilities
    if chances(reading.features(clause))["claim"] < _SURE:
        return False
    if not is_open:
        return True
    sure = _SURE_EARLY_IN_THE_PERFECT if _PERFECT.search(" ".join(clause)) else _SURE_EARLY
    return chances(reading.opening_features(clause))["claim"] >= sure


def _is_only_asked_for(clause: list[str], sentence: str) -> bool:
    asked = _ASKED_FOR.search(" ".join(reading.words(sentence)))
    return asked is not None and f" {asked[1]} " in f" {' '.join(clause)} "
