"""Finds a tool's own `claims=` phrases, in any language, where a sentence asserts them."""

import functools
import re
from collections.abc import Sequence

from meantime.core.protocols.interpreter import Action
from meantime.language.claims import reading
from meantime.language.values.text import asks_question, pieces

_DOUBTED = re.compile(
    r"""\b(not|no|never|nothing|none|neither|nor|nobody|without|unable|nunca|ningun|ninguna|nada
    |pas|jamais|aucune?|rien|nicht|keine?|nichts|nao|nenhum|non|if|once|when|whenever|whether|until
    |unless|after|before|assuming|cuando|quand|lorsque|wenn|ob|sobald|quando|think|thought|believe
    |hope|hopefully|maybe|perhaps|probably|said|say|mentioned|told|check|checking|verify)\b""",
    re.VERBOSE,
)
_PLANNED = re.compile(r"\b(will|would|can|could|should|shall|may|might|must|let|want|need|going)\b")


def tools_in(sentence: str, actions: Sequence[Action]) -> list[frozenset[str]]:
    """For each phrase that is asserted, the tools that list it."""
    if not any(action.phrases for action in actions):
        return []
    found: dict[str, set[str]] = {}
    # Not every script's question mark survives the reading of words.
    clauses = reading.clauses(sentence)
    for clause in clauses[:-1] if asks_question(sentence) else clauses:
        text = _spaced(clause)
        for action in actions:
            for phrase in map(_phrase, action.phrases):
                before, said, _ = text.replace(" , ", " ").partition(phrase)
                if phrase in text:
                    before = text.partition(phrase)[0].rpartition(",")[2]
                is_planned = action.is_write and _PLANNED.search(before)
                if said.strip() and not (is_planned or _DOUBTED.search(before)):
                    found.setdefault(phrase, set()).add(action.tool)
    return [frozenset(tools) for tools in found.values()]


@functools.lru_cache(1024)
def _phrase(phrase: str) -> str:
    return _spaced([word for clause in reading.clauses(phrase) for word in clause if word != ","])


def _spaced(words: list[str]) -> str:
    return f" {' '.join(piece[0] for piece in pieces(' '.join(words)))} "
