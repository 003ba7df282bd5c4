"""Something that a developer gives once for every language, or as a mapping by language."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import UNDETERMINED

T = TypeVar("T")


def base_of(language: str) -> str:
    """The language without its region or script. A call that names none is taken for English."""
    return "en" if language == UNDETERMINED else language.partition("-")[0].lower()


def closest(language: str, offered: Collection[str]) -> str | None:
    """For `pt-BR`: itself, then `pt`, then any other Portuguese."""
    parts = language.split("-")
    wider = ("-".join(parts[:n]) for n in range(len(parts), 0, -1))
    kin = (each for each in offered if base_of(each) == base_of(language))
    return next((each for each in (*wider, *kin) if each in offered), None)


@dataclass(frozen=True, slots=True)
class Translations(Generic[T]):
    """What was given without a mapping stands under "und", and serves every language."""

    by_language: Mapping[str, T]

    @classmethod
    def of(cls, name: str, given: object, check: Callable[[str, Any], T]) -> "Translations[T]":
        """`check(name, value)` returns one language's value, or raises ConfigError."""
        if not isinstance(given, Mapping):
            return cls({UNDETERMINED: check(name, given)})
        found: dict[str, T] = {}
        for key, value in given.items():
            language = checks.language(f"Each key of {name}", key)
            if language in found:
                raise ConfigError(f"{name} has {language} twice.")
            found[language] = check(f"{name}[{key!r}]", value)
        if not found:
            raise ConfigError(f'{name} is an empty mapping. Give a language, as in {{"en": ...}}.')
        return cls(found)

    @property
    def languages(self) -> list[str]:
        return [language for language in self.by_language if language != UNDETERMINED]

    def language_for(self, language: str) -> str:
        """The first entry stands in for a language that has none."""
        return closest(language, self.languages) or next(iter(self.by_language))

    def pick(self, language: str) -> T:
        return self.by_language[self.language_for(language)]


def every_line(lines: Translations[tuple[str, ...]] | None) -> tuple[str, ...]:
    return tuple(line for each in lines.by_language.values() for line in each) if lines else ()
