"""Judges a caller's answer to a read-back.

A false yes moves money and a missed one costs a second question, so a yes must account for every
word and symbol. Nothing is ever skipped as noise.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.language.answers.phrases import BUILT_IN, SHARED
from meantime.language.values.text import asks_question, fold, pieces, tidy

Verdict = Literal["yes", "no", "unclear", "nothing"]
_Words = tuple[str, ...]

_USER_KINDS = ("yes", "no", "courtesy", "filler")
_EXAMPLE = '{"it": {"yes": ["sì", "va bene"], "no": ["no"], "courtesy": ["grazie"]}}'
_PAUSE = ","
_PUNCTUATION = frozenset('.,;:!¡"“”„«»—、。「」،؛۔।॥։።')  # noqa: RUF001
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")


class Grammar:
    """The words that agree and decline, in English, Spanish, French, German and Portuguese.

    `extra` adds words to those languages or to others, as lists under "yes", "no", "courtesy"
    and "filler": `{"it": {"yes": ["sì", "va bene"], "no": ["no"], "courtesy": ["grazie"]}}`.
    """

    def __init__(self, extra: Mapping[str, Mapping[str, Sequence[str]]] | None = None) -> None:
        added = _checked(extra)
        self._languages = [
            _Language(name, added[name]) if name in added else _built_in(name)
            for name in {**BUILT_IN, **added}
        ]

    def judge(self, text: str) -> Verdict:
        """Judge everything the caller has said since the read-back."""
        words, written = _words(fold(text)), _words(tidy(text))
        languages = [each for each in self._languages if not each.has_trap(written)]
        agrees = any(each.agrees(words) for each in languages)
        # One language's yes can be another's no, and we do not know which is being spoken.
        if any(self._declines(each, words) for each in languages):
            return "unclear" if agrees else "no"
        if asks_question(text):
            return "unclear"
        if agrees:
            return "yes"
        return "nothing" if any(each.is_filler(words) for each in languages) else "unclear"

    def _declines(self, language: "_Language", words: _Words) -> bool:
        rest = language.after_refusal(words)
        if rest is None:
            return False
        # "No, go ahead" takes the no back.
        clauses = [tuple(run) for pause, run in itertools.groupby(rest, _PAUSE.__eq__) if not pause]
        outer = clauses[:1] + clauses[-1:]
        return not any(each.agrees(clause) for each in self._languages for clause in outer)


class _Language:
    def __init__(self, name: str, added: Mapping[str, Sequence[str]]) -> None:
        self._kinds: dict[_Words, set[str]] = {(_PAUSE,): {"filler"}}
        self._traps: set[_Words] = set()
        for source in (SHARED, BUILT_IN.get(name, {})):
            for kind, listed in source.items():
                for phrase in listed.split(","):
                    self._add(name, kind, phrase)
        for kind, phrases in added.items():
            for phrase in phrases:
                self._add(name, kind, phrase)
        self._longest: dict[str, int] = {}
        for words in self._kinds:
            self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))

    def _add(self, name: str, kind: str, phrase: str) -> None:
        if kind == "trap":
            self._traps.add(_words(tidy(phrase)))
            return
        for spelling in _spellings(phrase):
            kinds = self._kinds.setdefault(spelling, set())
            kinds.add(kind)
            if "no" in kinds and kinds & {"yes", "courtesy", "filler"}:
                other = min(kinds & {"yes", "courtesy", "filler"})
                raise ConfigError(
                    f'In the {name!r} consent words, {phrase!r} would be both "no" and "{other}", '
                    "counting the built-in words. Remove it, or use a longer phrase."
                )

    def has_trap(self, written: _Words) -> bool:
        sizes = {len(trap) for trap in self._traps}
        return any(
            written[at : at + size] in self._traps for size in sizes for at in range(len(written))
        )

    def is_filler(self, words: _Words) -> bool:
        return not words or len(words) in self._reach(words, "filler", ())

    def agrees(self, words: _Words) -> bool:
        return len(words) in self._reach(words, "yes", ("courtesy", "filler"))

    def after_refusal(self, words: _Words) -> _Words | None:
        """What follows the refusal that the words open with. None if they open with none."""
        ends = self._reach(words, "no", ("courtesy", "filler", "preface"))
        if any(end == len(words) or self._starts_afresh(words, end) for end in ends):
            return words[max(ends) :]
        return None

    def _starts_afresh(self, words: _Words, at: int) -> bool:
        return words[at] == _PAUSE or any(
            "correction" in kinds for _, kinds in self._phrases(words, at)
        )

    def _reach(self, words: _Words, wanted: str, beside: Sequence[str]) -> set[int]:
        """The lengths of the openings that are all `wanted` and `beside`, with one `wanted`."""
        before = {0}
        after: set[int] = set()
        for at in range(len(words)):
            if at not in before and at not in after:
                continue
            for end, kinds in self._phrases(words, at):
                if wanted in kinds:
                    after.add(end)
                elif not kinds.isdisjoint(beside):
                    (after if at in after else before).add(end)
        return after

    def _phrases(self, words: _Words, at: int) -> Iterator[tuple[int, set[str]]]:
        """Each phrase that starts here: where it ends and what kinds it is."""
        for end in range(at + 1, min(at + self._longest.get(words[at], 0), len(words)) + 1):
            if kinds := self._kinds.get(words[at:end]):
                yield end, kinds


@functools.cache
def _built_in(name: str) -> _Language:
    return _Language(name, {})


def _spellings(phrase: str) -> Iterator[_Words]:
    """The phrase with and without its punctuation, and with "c'est" as "cest" and "c est"."""
    for text in {phrase, phrase.replace("'", " ")}:
        words = _words(fold(text))
        yield words[:-1] if words[-1] == _PAUSE else words
        yield tuple(word for word in words if word != _PAUSE)


def _words(text: str) -> _Words:
    """Punctuation stays as a pause, so that "no, problem" is not the phrase "no problem"."""
    words: list[str] = []
    for piece in pieces(_DRAWN_OUT.sub(r"\1", text).replace(" - ", _PAUSE)):
        if piece[0] in _PUNCTUATION:
            if words and words[-1] != _PAUSE:
                words.append(_PAUSE)
        elif piece[0] != "-":
            words.append(piece[0])
    return tuple(words)


def _checked(extra: object) -> dict[str, dict[str, tuple[str, ...]]]:
    if extra is None:
        return {}
    if not isinstance(extra, Mapping):
        raise ConfigError(f"Consent words must be a mapping such as {_EXAMPLE}, not {extra!r}.")
    added: dict[str, dict[str, tuple[str, ...]]] = {}
    for language, lists in extra.items():
        if not isinstance(language, str) or not language.strip() or not isinstance(lists, Mapping):
            raise ConfigError(
                f"Consent words go under a language code, as in {_EXAMPLE}, "
                f"not {language!r}: {lists!r}."
            )
        # "pt-BR" extends the built-in Portuguese.
        known = added.setdefault(re.split("[-_]", language.strip().lower())[0], {})
        for kind, phrases in lists.items():
            checked = _checked_phrases(language, kind, phrases)
            known[kind] = known.get(kind, ()) + checked
    return added


def _checked_phrases(language: str, kind: object, listed: object) -> tuple[str, ...]:
    where = f"the {language!r} consent words"
    if isinstance(kind, bool):
        raise ConfigError(f'In {where}, put quotes around "yes" and "no": YAML read {kind}.')
    if kind not in _USER_KINDS:
        hint = checks.suggestion(str(kind), _USER_KINDS)
        raise ConfigError(f"There is no list called {kind!r} in {where}. {hint}")
    if isinstance(listed, Mapping):
        raise ConfigError(f"{kind!r} in {where} must be a list of strings, not {listed!r}.")
    phrases = checks.strings(f"{kind!r} in {where}", listed)
    for phrase in phrases:
        if not _words(fold(phrase)) or asks_question(phrase):
            raise ConfigError(
                f"{phrase!r} in {where} can never match. Write words, with no question mark."
            )
    return phrases
