"""What is never a yes, whatever the interpreter says.

These are a backstop and no grammar: each pattern must be almost always right, in every language.
"""

import re

from meantime.core.protocols.interpreter import ReadBack
from meantime.dialogue.consent import lists
from meantime.language.values import figures, mentions
from meantime.language.values.terms import read_terms
from meantime.language.values.text import fold, tidy
from meantime.language.values.tokens import Kind

# Two whole turns. Reading the figures of more would hold up the call.
_MOST_CHARACTERS = 4_001


def _any_of(patterns: str) -> re.Pattern[str]:
    """Each line holds alternatives, which match whole words."""
    return re.compile(rf"\b(?:{'|'.join(line.strip() for line in patterns.splitlines())})\b")


# Each holds a veto's word, yet only asks for a fact or is polite.
_INNOCENT = _any_of(
    r"""(?:tell me|know|see|check|ask|find out|wonder|wondering|curious|confirm)(?: \w+){0,2},? if
    (?:tell|give) me [\w ]{1,40} and if|if you (?:could|can) (?:tell|give) me
    if (?:you (?:would|could|can|will|please|dont mind|have it)|possible)(?= ?[,.!?]|$)
    (?:cant|cannot|can not) wait|(?:the|a|long) wait|(?:have|need) to wait|see you later"""
)
_CONDITION = _any_of(
    r"""if|unless|(?:as|so) long as|provided|providing|assuming|on (?:the |one )?condition
    only (?:when|after|once)|siempre (?:que|y cuando)|a menos que|con tal de|solo si
    a condition|seulement si|sauf si|a moins que|pourvu que|si (?:cest|ca|vous|je)
    wenn|sofern|solange|vorausgesetzt|desde que|contanto que|(?:so|somente|sim,?) se"""
)
# Matched with accents: "si es" opens a condition, and "sí es" agrees.
_SPANISH_CONDITION = _any_of("si (?:es|eso|est[aá]|son|hay|no|me|lo|puedes?|tienen?)")
_DELAY = _any_of(
    r"""wait|(?:hold|hang) on|hold (?:off|up|it)|not (?:just )?(?:yet|now)|maybe later
    (?:one|just a|give me a) (?:sec|second|moment|minute)|let me (?:think|check|ask|see)
    before (?:you|we) (?:do|go)|esper[ae]|un (?:momento|segundo)|todavia no|dejame pensar
    attend(?:s|ez)|un instant|une (?:seconde|minute)|pas encore
    warte|warten sie|einen (?:moment|augenblick)|ja,? moment|noch nicht
    perai|um (?:momento|segundo|minuto)|ainda nao"""
)
_CORRECTION = _any_of(
    r"""instead|except|i meant|scratch that|never ?mind|second thoughts?|changed my mind
    but (?:not|no|dont|do not|only|make|change|use|for|with|without|to|at|on)
    (?:just|only) the (?!one|ticket\b|thing|way)\w+
    no,? (?:dont|do not)|en (?:vez|lugar) de|pero (?:no|que|con|sin|solo|mejor)|quise decir
    plutot|au lieu d\w+|mais (?:pas|non|avec|sans|pour|seulement)
    stattdessen|aber (?:nicht|nur|mit|ohne|lieber)|em vez de|mas (?:nao|com|sem|so)"""
)


def is_vetoed(read_back: ReadBack, words: str) -> bool:
    """Whether the words hold a condition, a delay, a correction, a new figure or part of a list."""
    if len(words) > _MOST_CHARACTERS:
        return True
    words = " ".join(words.split())
    said = _INNOCENT.sub("", fold(words))
    return (
        any(pattern.search(said) for pattern in (_CONDITION, _DELAY, _CORRECTION))
        or _SPANISH_CONDITION.search(tidy(words)) is not None
        or _has_other_figure(read_back, words)
        or lists.picks_some(read_back, words)
    )


def _has_other_figure(read_back: ReadBack, words: str) -> bool:
    said = {term for term in read_terms(words) if term.kind in (Kind.NUMBER, Kind.CODE)}
    if not said:
        return False
    proposed = " ; ".join((read_back.text, *read_back.values))
    known = figures(proposed)
    for term in said:
        # "One" is more often a pronoun or an article than a count.
        if (term.counting and term.spelling == "1") or known & (term.forms | term.shortened):
            continue
        if not mentions(proposed, term.spelling):
            return True
    return False
