"""What a caller's answer comes to, once code has had its say beside the interpreter."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from meantime.core.protocols.interpreter import ReadBack, Verdict
from meantime.dialogue.consent import lists
from meantime.dialogue.consent.own_words import OwnWords
from meantime.dialogue.consent.vetoes import is_vetoed

# "failed" means that the interpreter raised an error, or missed its deadline.
Reading = Verdict | Literal["failed"]


class AnswerRules:
    """`consent_words` are the application's own phrases, by language."""

    def __init__(self, consent_words: Mapping[str, Mapping[str, Sequence[str]]] | None) -> None:
        self._own = OwnWords(consent_words)

    def verdict(
        self, read_back: ReadBack, words: str, interpret: Callable[[str], Reading | None]
    ) -> Reading | None:
        """`interpret` asks the interpreter. Both give None while it has yet to reply."""
        if decided := self._own.verdict(words):
            return decided
        # The application's own phrases are put as any interpreter knows them.
        plain = lists.without_both(read_back, self._own.translated(words))
        verdict = interpret(plain)
        if verdict != "yes":
            return verdict
        if self._own.holds_a_no(words) or is_vetoed(read_back, plain):
            return "unclear"
        return "yes"
