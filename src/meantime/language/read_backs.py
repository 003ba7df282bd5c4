"""Whether the agent's words amount to a read-back, with nothing else asked after it."""

import re
from dataclasses import dataclass

from meantime.core.interpreter import ReadBack
from meantime.language.values import asks_question, figures, mentions
from meantime.language.values.text import fold

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？؟])")  # noqa: RUF001
# A question that only asks for the go-ahead is made of these words and no others.
_GO_AHEAD = frozenset(
    """a ahead all alright and are can confirm continue correct could do does everything for go
    good happy have i is it like look may me now ok okay please proceed request right shall should
    so sound sounds still sure that the this to want we with would yes or no you
    by did get process saying what work
    acuerdo adelante bien confirma confirmar confirmas confirmo continuar correcto de desea es eso
    esta le lo parece procedo proceda puedo que quiere si sigo usted vale
    bien c ca ce cela cest confirmer confirmez continuer convient daccord dois est etes exact je
    le puis souhaitez voulez vous
    bestatigen bitte das einverstanden fortfahren ich in ist konnen korrekt mochten ordnung passt
    richtig sie sind soll stimmt
    certo confirma correto deseja e isso o pode posso prosseguir tudo voce""".split()  # noqa: SIM905
)
_ADDITIONAL = re.compile(
    r"\b(addition|adicion|again|another|second|segund|already|otr[ao]|outr[ao]|de n[ou]+e?v"
    r"|supplementaire|deuxieme|deja|zusatzlich|erneut|weitere|bereits|zweite)"
)
_NEGATION = re.compile(r"\b(not|cannot|cant|wont|dont|unable|never|pas|nicht|nao|no puedo)\b")
_ENGLISH = frozenset({"the", "your", "you", "is", "to", "i", "that", "on", "for"})
_STEM = 5
_KEYS = "1 2"


def states(read_back: ReadBack, words: str) -> bool:
    return _Check(read_back.text, read_back.values, read_back.action, read_back.additional).is_in(
        words
    )


@dataclass(frozen=True, slots=True)
class _Check:
    text: str
    # What the agent must say, however it words the rest.
    values: tuple[str, ...]
    # The words of the tool's name, which say what is done with the values.
    action: tuple[str, ...]
    additional: bool

    def is_in(self, words: str) -> bool:
        """True if `words` hold the read-back, and a yes after them could answer nothing else."""
        after = self.words_after(words)
        return after is not None and not self.asks_something_else(after)

    def words_after(self, words: str) -> str | None:
        """What follows the last read-back in `words`, or None if they hold no faithful one."""
        if not self._is_stated(words):
            return None
        sentences = _SENTENCE_END.split(words)

        def joined(start: int, end: int | None = None) -> str:
            return " ".join(sentences[start:end])

        start = next(n for n in reversed(range(len(sentences))) if self._is_stated(joined(n)))
        end = next(
            n + 1 for n in range(start, len(sentences)) if self._is_stated(joined(start, n + 1))
        )
        denied = set(_NEGATION.findall(fold(joined(start, end)))) - set(
            _NEGATION.findall(fold(self.text))
        )
        return None if denied or self.is_contradicted_by(joined(start)) else joined(end)

    def asks_something_else(self, words: str) -> bool:
        return any(
            asks_question(sentence)
            and not set(_words(sentence)) <= _GO_AHEAD | set(_words(self.text))
            for sentence in _SENTENCE_END.split(words)
        )

    def is_contradicted_by(self, words: str) -> bool:
        """Whether the agent gave a figure that the read-back does not hold."""
        ours = figures(self.text) | set(_KEYS.split()) | figures(_KEYS)
        # "A-17" and "A seventeen" also give the figure 17.
        ours |= {digits for figure in ours for digits in re.findall(r"(?<=[a-z])\d+", figure)}
        return bool(figures(words) - ours)

    def _is_stated(self, words: str) -> bool:
        if self.additional and not _ADDITIONAL.search(fold(words)):
            return False
        if self.values:
            return self._names_the_action(words) and all(mentions(words, v) for v in self.values)
        # With no values to look for, the sentence itself must be recognisable.
        wanted = {word for word in _words(self.text) if word not in _GO_AHEAD}
        found = sum(mentions(words, word) for word in wanted)
        return 3 * found >= 2 * len(wanted) if wanted else mentions(words, self.text)

    def _names_the_action(self, words: str) -> bool:
        """Without it, "Is your order number A17?" would pass for "Cancel order A17?"."""
        said = {word[:_STEM] for word in _words(words)}
        written = {word[:_STEM] for word in _words(self.text)}
        own = (
            written - {word[:_STEM] for value in self.values for word in _words(value)} - _GO_AHEAD
        )
        own = {word for word in own if len(word) > 2}
        translated = 2 * len(said & own) < len(own) and not said & _ENGLISH
        action = {word[:_STEM] for word in self.action} & own
        return translated or (
            action <= said if action else 2 * len(own & said) > len(own) or not own
        )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))
