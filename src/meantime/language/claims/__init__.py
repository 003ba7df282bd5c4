"""Finds where the agent's words say that an action has been carried out."""

import functools
from collections.abc import Sequence

from meantime.core.interpreter import UNFINISHED, Action, Claim
from meantime.language import classifier
from meantime.language.claims import phrases, reading, subjects
from meantime.language.values.text import finished_sentences, sentences

_SURE = 0.5
# The rest of a sentence can still take its claim back.
_SURE_EARLY = 0.97
# Speech that runs on without a full stop is read in overlapping parts of this many characters.
_LONGEST = 600


def find(words: str, actions: Sequence[Action]) -> list[Claim]:
    text = words.removesuffix(UNFINISHED).strip()
    said = sentences(text)
    is_open = UNFINISHED in words[-len(UNFINISHED) :] and finished_sentences(text) != text
    tools = tuple(actions)
    return [
        claim
        for at, sentence in enumerate(said, 1)
        for start in range(0, max(1, len(sentence) - 100), _LONGEST - 100)
        for claim in _in_sentence(
            sentence[start : start + _LONGEST], is_open and at == len(said), tools
        )
    ]


# Each fragment of a transcript brings the sentences before it again.
@functools.lru_cache(256)
def _in_sentence(sentence: str, is_open: bool, actions: tuple[Action, ...]) -> tuple[Claim, ...]:
    phrased = phrases.tools_in(sentence, actions)
    about = list(phrased)
    unlisted = False
    for clause in reading.clauses(sentence):
        if _is_claim(clause, is_open):
            about += subjects.tools_in(clause, actions) or [frozenset()]
            unlisted = unlisted or subjects.names_own_action(clause)
    if named := [tools for tools in dict.fromkeys(about) if tools]:
        return tuple(Claim(sentence, tools) for tools in named)
    return (Claim(sentence, unlisted=unlisted),) if about else ()


def _is_claim(clause: list[str], is_open: bool) -> bool:
    def chance(features: list[str]) -> float:
        return classifier.load("claims").probabilities(features)["claim"]

    if clause[-1] == "?" or chance(reading.features(clause)) < _SURE:
        return False
    return not is_open or chance(reading.opening_features(clause)) >= _SURE_EARLY
