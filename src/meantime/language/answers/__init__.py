"""Reads a caller's answer to a read-back, clause by clause.

A false yes moves money and a missed one costs a second question. So a yes needs one clause that
agrees, and every other clause must be harmless: thanks, a hesitation or a request for facts.
"""

from meantime.core.protocols.interpreter import Verdict
from meantime.language import classifier
from meantime.language.answers.clauses import Clause, clauses
from meantime.language.answers.features import echoes, features

# Two whole turns. What is longer can be a no, but never a yes.
_MOST_CHARACTERS = 4_001
_HARMLESS = ("yes", "question", "courtesy", "filler")
# "Okay, thanks, bye" ends a call as often as it agrees.
_FAREWELLS = frozenset({"bye", "goodbye", "byebye", "goodnight"})
_ACKNOWLEDGES = _FAREWELLS | frozenset(
    """, ok okay alright all right fine good great cool well then oh um uh thanks thank you so very
    much and now for night""".split()  # noqa: SIM905
)
_SURE_ENOUGH = 0.7
_LIKELY_NO = 0.25
_LIKELY_YES = 0.33


def read(question: str, words: str) -> Verdict:
    echoed = echoes(question[:_MOST_CHARACTERS])
    found = clauses(words[:_MOST_CHARACTERS])
    kind_of = {clause: _kind(clause, echoed) for clause in set(found)}
    kinds = [kind_of[clause] for clause in found if kind_of[clause] != "filler"]
    if "no" in kinds and "yes" not in kinds:
        return "no"
    if len(words) > _MOST_CHARACTERS or "no" in kinds or "unclear" in kinds:
        return "unclear"
    if "yes" in kinds:
        return "unclear" if _only_takes_leave(found) else "yes"
    return "unclear" if kinds else "nothing"


def _only_takes_leave(found: list[Clause]) -> bool:
    words = {word for clause in found for word in clause.words}
    return words <= _ACKNOWLEDGES and not words.isdisjoint(_FAREWELLS)


def _kind(clause: Clause, echoed: dict[str, str]) -> str:
    odds = classifier.load("answers").probabilities(features(clause, echoed, _is_familiar))
    # A no runs nothing, so it need not be the likeliest reading.
    kind = "no" if odds["no"] > _LIKELY_NO else max(odds, key=odds.__getitem__)
    if kind in _HARMLESS and sum(odds[each] for each in _HARMLESS) < _SURE_ENOUGH:
        return "unclear"
    # Courtesy can outnumber the one word that agrees, as in "si por favor".
    if kind == "courtesy" and odds["yes"] > _LIKELY_YES:
        kind = "yes"
    if clause.asks and kind == "no" and len(clause.words) == 1:
        return "unclear"
    if clause.asks and kind in ("yes", "filler"):
        return "question" if len(clause.words) > 2 else "unclear"
    return kind


def _is_familiar(word: str) -> bool:
    """Whether the word was ever seen in agreement, thanks or a hesitation."""
    vocabulary = classifier.load("answer_words")
    (bucket,) = classifier.buckets([word], vocabulary.bits)
    return vocabulary.weights[0][bucket] > 0
