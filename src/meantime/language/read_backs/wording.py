"""A read-back's own words, and how a sentence of the agent's compares with them."""

import functools
from dataclasses import dataclass

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.read_backs import verbs
from meantime.language.read_backs.features import ACTION, OWN, VALUE
from meantime.language.values import vocabulary as v
from meantime.language.values.read_back.finding import Hearing, content_words, hear, stem
from meantime.language.values.tokens import Kind

# A tool named `process_refund` refunds.
_EMPTY_VERBS = frozenset(
    {"create", "make", "issue", "process", "submit", "request", "start", "initiate", "do", "get"}
)


@dataclass(frozen=True, slots=True)
class Wording:
    family: str | None
    # Stems of the verb, in the tool's name and in the template.
    verbs: frozenset[str]
    # Stems of the rest of the tool's name.
    objects: frozenset[str]
    # The families that the read-back itself mentions or implies.
    families: frozenset[str]
    # The text's sentences, without their values, and the stems of those words.
    sentences: tuple[tuple[str, ...], ...]
    stems: frozenset[str]
    # Stems of the words beside the text's own denials: the "express" of "express no".
    denied: frozenset[str]

    def is_action(self, word: str) -> bool:
        return stem(word) in self.verbs or bool(self.family and verbs.bears_out(word, self.family))

    def is_object(self, word: str) -> bool:
        return stem(verbs.thing(word)) in self.objects

    def masked(self, words: list[str]) -> list[str]:
        return [self._mask(word) for word in words]

    def _mask(self, word: str) -> str:
        if word == VALUE or word in v.SMALL_WORDS or word in v.DENIALS:
            return word
        if self.is_action(word) and word not in ("get", "new", "back", "order"):
            return f"{ACTION}ed" if word.endswith("ed") else ACTION
        is_own = self.is_object(word) or stem(word) in self.stems
        return OWN if is_own and word not in _NEVER_MASKED else word


_NEVER_MASKED = frozenset({"number", "confirm", "press", "correct", "right", "what", "also"})


@functools.lru_cache(64)
def wording_of(read_back: ReadBack) -> Wording:
    heard = hear(read_back, read_back.text)
    sentences = tuple(
        tuple(word for word in words_in(heard, span).values() if word != VALUE)
        for span in heard.speech.spans
    )
    words = [word for sentence in sentences for word in sentence]
    name = content_words(" ".join(read_back.action)) or content_words(" ".join(words))[:2]
    named = next((word for word in name if verbs.plain(word)), None)
    opens = name[0] if name else ""
    verb = named if named and (opens in _EMPTY_VERBS or not verbs.family_of(opens)) else opens
    family = verbs.family_of(verb)
    # The template may use another verb: "Send {order} to the new house?" for `change_address`.
    written = [word for word in words if verbs.plain(word)]
    own_verbs = {verb} | set(written) & set(content_words(" ".join(words))[:1])
    if family is None and written and stem(verb) not in map(stem, words):
        family = verbs.plain(written[0])
    beside = (words[max(at - 2, 0) : at + 4] for at, word in enumerate(words) if word in v.DENIALS)
    return Wording(
        family=family,
        verbs=frozenset(stem(word) for word in own_verbs if word),
        objects=frozenset(stem(verbs.thing(word)) for word in name if word != verb),
        families=frozenset(filter(None, map(verbs.plain, words + name))) | verbs.implied_by(family),
        sentences=sentences,
        stems=frozenset(map(stem, words)),
        denied=frozenset(stem(w) for near in beside for w in near if w not in v.SMALL_WORDS),
    )


def words_in(heard: Hearing, span: range) -> dict[int, str]:
    """The words, by position. Each value or flag, and any figure but a key, is one `VALUE`."""
    places = [each for spans in heard.places.values() for each in spans]
    starts = {each.start for each in places}
    within = {at for each in places for at in each[1:]}
    words = {}
    for at in span:
        term = heard.speech.terms[at]
        is_figure = term.kind in (Kind.NUMBER, Kind.CODE) and not term.counting
        if at in heard.keys:
            words[at] = term.spelling
        elif at in starts or (is_figure and at not in within):
            words[at] = VALUE
        elif at not in within and term.text:
            words[at] = term.text
    return words
