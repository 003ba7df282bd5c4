"""What a caller's answer comes to, once code has had its say beside the interpreter."""

from collections.abc import Callable, Mapping, Sequence

from meantime.core.interpreter import ReadBack, Verdict
from meantime.language.answers.grammar import Grammar


class AnswerRules:
    """`consent_words` are the application's own phrases, by language."""

    def __init__(self, consent_words: Mapping[str, Mapping[str, Sequence[str]]] | None) -> None:
        self._grammar = Grammar(consent_words) if consent_words is not None else None

    def verdict(
        self, read_back: ReadBack, words: str, interpret: Callable[[], Verdict | None]
    ) -> Verdict | None:
        """`interpret` asks the interpreter. Both give None while it has yet to reply."""
        return self._grammar.judge(words) if self._grammar else interpret()
