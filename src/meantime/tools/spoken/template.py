"""Developers' sentences with `{argument}` placeholders."""

import re
import string
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.tools import canonical
from meantime.tools.spoken import wording
from meantime.tools.spoken.forms import CURRENCY_CODE, forms_of


class Template:
    """`parameters` are the names that it may use, or None if those are not known yet."""

    def __init__(self, option: str, text: str, parameters: Collection[str] | None) -> None:
        self.text = text
        try:
            self._parts = list(string.Formatter().parse(text))
        except ValueError as error:
            raise ConfigError(f"{option} is not a valid template: {error}.") from None
        self.names: set[str] = set()
        for _, field, spec, _ in self._parts:
            if field is None:
                continue
            if spec and spec != (code := spec.upper()) and CURRENCY_CODE.fullmatch(code):
                raise ConfigError(f"{option} uses {{{field}:{spec}}}. Write {code}.")
            self.names.add(name := re.split(r"[.\[]", field)[0])
            if parameters is not None and name not in parameters:
                hint = checks.suggestion(field, parameters)
                raise ConfigError(f"{option} uses {{{field}}}, which is not a parameter. {hint}")
            if not name or name.isdigit():
                raise ConfigError(f"{option} uses {{{field}}}. Put a value's name in the braces.")

    def spoken(self, arguments: Mapping[str, Any], *, language: str) -> tuple[str, list[str]]:
        """The sentence, and the values in it."""
        text, values = "", []
        for literal, value, spec in self._filled(arguments):
            text += literal
            if spec is None:
                continue
            if CURRENCY_CODE.fullmatch(spec) and not (value is None or wording.is_secret(value)):
                amount = Decimal(str(value))
                text += forms_of(language).money(amount, spec)
                values.append(canonical.text(amount))
            else:
                shown = None if wording.is_secret(value) else _formatted(value, spec)
                text += shown or wording.spoken(value, language=language)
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
