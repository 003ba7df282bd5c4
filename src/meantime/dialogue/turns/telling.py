"""Whether an utterance tells the caller the outcome of a write.

A wrong no costs a repetition, and a wrong yes loses the outcome, so this asks for evidence.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from meantime.core.outcome import Status
from meantime.language.values import asks_question, figures, mentions
from meantime.language.values.text import fold, sentences

_STEM = 5
_LONGEST = 2_000
_DONE = re.compile(
    r"\b(done|through|complete\w*|success\w*|sorted|approved|confirmed|processed|issued|all set"
    r"|taken care|worked|finished|hech[oa]|list[oa]|fait|termine\w*|erledigt|feit[oa]|pronto)\b"
)
_NOT_DONE = re.compile(
    r"\b(not|nothing|(?:ca|could|did|do|has|have|is|was|wo)nt|cannot|unable|fail\w*|rejected"
    r"|declined|denied|expired|unfortunately|afraid|no (se|ha|he|pud\w+)|pas|nicht|nao"
    r"|unsuccess\w*|unsure|unclear|uncertain|being checked|may have|might have)\b"
)
# A tool's name may hold these, and so may a sentence about anything.
_EMPTY = frozenset("create make do set get put new add submit request the my for to of a".split())  # noqa: SIM905


@dataclass(frozen=True, slots=True, kw_only=True)
class OwedOutcome:
    """An outcome that the ledger owes the caller, and what an utterance could know it by."""

    operation_id: str
    status: Status
    # The words of its tool's name that no lookup's name shares.
    action: tuple[str, ...]
    # The question that was put to the caller, and why the write failed if it did.
    wording: str
    # Its arguments, and what it returned.
    values: tuple[str, ...]


def tells(
    outcome: OwedOutcome,
    words: str,
    *,
    claims_done: Callable[[str], bool],
    contested: bool,
    among: Iterable[OwedOutcome] = (),
) -> bool:
    """`contested` means that something else may have prompted the words, such as a question.

    `among` is all that is owed. Two outcomes of one action are told apart by their values.
    """
    twins = [each for each in among if each.action == outcome.action and each != outcome]
    values = [v for v in outcome.values if len(v) > 1 and all(v not in t.values for t in twins)]
    own_figures = figures(" ; ".join(outcome.values)[:_LONGEST])
    # The read-back is in the caller's language, which the tool's name and our verdicts may not be.
    own_words = re.findall(r"[^\W\d]{6,}", fold(outcome.wording))
    for sentence in sentences(words[:_LONGEST]):
        # A question may follow the news in one breath: "It failed, shall I try again?"
        asks = asks_question(sentence)
        said = sentence.rpartition(",")[0] if asks else sentence
        text, has_value = fold(said), any(mentions(said, value) for value in values)
        # A short figure, as in "within 14 days", identifies nothing.
        others = [figure for figure in figures(said) - own_figures if len(figure) > 2]
        if not text or (not has_value and (twins or (own_figures and others))):
            continue
        denies = bool(_NOT_DONE.search(text))
        affirms = claims_done(said) or (not denies and bool(_DONE.search(text)))
        if (affirms or denies) and affirms != (outcome.status == "ok"):
            continue
        has_verdict, has_action = affirms or denies, _shares_a_stem(outcome.action, text)
        is_related = not asks and (has_action or has_value or _shares_a_stem(own_words, text))
        if has_action and has_verdict if contested else has_verdict or is_related:
            return True
    return False


def _shares_a_stem(wanted: Iterable[str], text: str) -> bool:
    """As "booked" does with "book", and "changing" with "change"."""
    stems = (word.removesuffix("e")[:_STEM] for word in wanted if word not in _EMPTY)
    return any(re.search(rf"\b{re.escape(stem)}", text) for stem in stems)
