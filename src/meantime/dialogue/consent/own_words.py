"""The application's own `consent_words`, which hold with any interpreter."""

import re
from collections.abc import Iterator, Mapping, Sequence

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import Verdict
from meantime.language.values.text import asks_question, fold, pieces, tidy

_Words = tuple[str, ...]

# Each kind of phrase, and the English word that stands for it.
_KINDS = {"yes": "yes", "no": "no", "courtesy": "thanks", "filler": "um"}
_EXAMPLE = '{"it": {"yes": ["sì", "va bene"], "no": ["no"], "courtesy": ["grazie"]}}'
_PUNCTUATION = frozenset('.,;:!¡"“”„«»—、。「」،؛۔।॥։።')  # noqa: RUF001
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
# The plainest words of the built-in languages, which no application may turn round.
_BUILT_IN = {
    "en": {"yes": "yes yeah yep sure ok okay correct", "no": "no nope nah cancel stop dont wrong"},
    "es": {"yes": "si claro vale ok", "no": "no cancela cancelar"},
    "fr": {"yes": "oui ouais daccord ok", "no": "non annule annuler"},
    "de": {"yes": "ja genau richtig ok", "no": "nein nee abbrechen"},
    "pt": {"yes": "sim claro certo ok", "no": "nao cancela cancelar"},
}
_BUILT_IN_NO = {(word,) for lists in _BUILT_IN.values() for word in lists["no"].split()}
_BUILT_IN_YES = {(word,) for lists in _BUILT_IN.values() for word in lists["yes"].split()}


class OwnWords:
    """Phrases by language, as lists under "yes", "no", "courtesy" and "filler"."""

    def __init__(self, consent_words: object) -> None:
        self._kinds: dict[_Words, set[str]] = {}
        for language, lists in _checked(consent_words).items():
            for words, kinds in _phrases(language, lists).items():
                self._kinds.setdefault(words, set()).update(kinds)
        # One language's yes can be another's no, and we do not know which is being spoken.
        for words, kinds in self._kinds.items():
            if "yes" in kinds and words in _BUILT_IN_NO:
                kinds.add("no")
            elif words in _BUILT_IN_YES:
                kinds.add("yes")
        self._longest = max(map(len, self._kinds), default=0)

    def verdict(self, text: str) -> Verdict | None:
        """None unless the text is made of these phrases alone."""
        parts = [kinds for word, kinds in self._parts(text) if word not in _PUNCTUATION]
        if not parts or not all(parts):
            return None
        kinds = set().union(*parts)
        if "no" in kinds:
            return "unclear" if "yes" in kinds else "no"
        if "yes" in kinds:
            return "yes"
        return "nothing" if all("filler" in each for each in parts) else "unclear"

    def holds_a_no(self, text: str) -> bool:
        """A built-in no is left to the interpreter, which can tell it from "no problem"."""
        return any(
            "no" in kinds and _words(said) not in _BUILT_IN_NO for said, kinds in self._parts(text)
        )

    def translated(self, text: str) -> str:
        parts = list(self._parts(text))
        if not any(kinds for _, kinds in parts):
            return text
        return " ".join(_KINDS[min(kinds)] if len(kinds) == 1 else said for said, kinds in parts)

    def _parts(self, text: str) -> Iterator[tuple[str, set[str]]]:
        """Each longest phrase with its kinds, and each other word or mark with none."""
        said = _pieces(text) if self._kinds else []
        words, at = [fold(word) for word in said], 0
        while at < len(words):
            ends = range(min(at + self._longest, len(words)), at, -1)
            end = next((end for end in ends if tuple(words[at:end]) in self._kinds), at + 1)
            yield " ".join(said[at:end]), self._kinds.get(tuple(words[at:end]), set())
            at = end


def _phrases(language: str, lists: Mapping[str, Sequence[str]]) -> dict[_Words, set[str]]:
    built_in: dict[_Words, str] = {
        (word,): kind
        for kind, listed in _BUILT_IN.get(language, {}).items()
        for word in listed.split()
    }
    found: dict[_Words, set[str]] = {}
    for kind, phrases in lists.items():
        for phrase in phrases:
            for spelling in _spellings(phrase):
                kinds = found.setdefault(spelling, {built_in.get(spelling, kind)})
                kinds.add(kind)
                if "no" in kinds and len(kinds) > 1:
                    raise ConfigError(
                        f'In the {language!r} consent words, {phrase!r} would be both "no" and '
                        f'"{min(kinds - {"no"})}", counting the built-in words. '
                        "Remove it, or use a longer phrase."
                    )
    return found


def _spellings(phrase: str) -> Iterator[_Words]:
    """The phrase with and without its punctuation, and with "c'est" as "cest" and "c est"."""
    for text in (phrase, phrase.replace("'", " ")):
        yield tuple(map(fold, _pieces(text)))
        yield _words(text)


def _pieces(text: str) -> list[str]:
    text = _DRAWN_OUT.sub(r"\1", tidy(text)).replace(" - ", ",")
    return [piece[0] for piece in pieces(text) if piece[0] != "-"]


def _words(text: str) -> _Words:
    return tuple(fold(word) for word in _pieces(text) if word not in _PUNCTUATION)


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
    if kind not in _KINDS:
        hint = checks.suggestion(str(kind), tuple(_KINDS))
        raise ConfigError(f"There is no list called {kind!r} in {where}. {hint}")
    if isinstance(listed, Mapping):
        raise ConfigError(f"{kind!r} in {where} must be a list of strings, not {listed!r}.")
    phrases = checks.strings(f"{kind!r} in {where}", listed)
    for phrase in phrases:
        if not _words(phrase) or asks_question(phrase):
            raise ConfigError(
                f"{phrase!r} in {where} can never match. Write words, with no question mark."
            )
    return phrases
