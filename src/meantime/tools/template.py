"""Developers' sentences with `{argument}` placeholders."""

import re
import string
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.tools import canonical, wording


class Template:
    def __init__(self, option: str, text: str, parameters: Collection[str]) -> None:
        self.text = text
        try:
            self._parts = list(string.Formatter().parse(text))
        except ValueError as error:
            raise ConfigError(f"{option} is not a valid template: {error}.") from None
        for _, field, _, _ in self._parts:
            if field is not None and re.split(r"[.\[]", field)[0] not in parameters:
                hint = checks.suggestion(field, parameters)
                raise ConfigError(f"{option} uses {{{field}}}, which is not a parameter. {hint}")

    def spoken(self, arguments: Mapping[str, Any], *, english: bool) -> tuple[str, list[str]]:
        """The sentence, and the values in it."""
        text, values = "", []
        for literal, value, spec in self._filled(arguments):
            text += literal
            if spec is not None:
                shown = None if wording.is_secret(value) else _formatted(value, spec)
                text += shown or wording.spoken(value, english=english)
                values += [shown] if shown else list(wording.facts_in(value))
        return text, values

    def key(self, arguments: Mapping[str, Any]) -> str:
        """Stored resource keys depend on this: do not change it."""
        return "".join(
            literal
            if spec is None
            else literal + (_formatted(value, spec) or canonical.text(value))
            for literal, value, spec in self._filled(arguments)
        )

    def _filled(self, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any, str | None]]:
        """Each piece of text, with the value and format spec that follow it, if any do."""
        for literal, field, spec, _ in self._parts:
            if field is None:
                yield literal, None, None
            else:
                yield literal, string.Formatter().get_field(field, (), arguments)[0], spec or ""


def _formatted(value: Any, spec: str) -> str | None:
    return format(value, spec) if spec and value is not None else None
