"""Checks on what developers pass in, so that a mistake fails where it was made."""

import difflib
import inspect
import math
import re
from collections.abc import Collection, Iterable
from datetime import timedelta

from meantime.core.errors import ConfigError

_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}")


def count(name: str, value: object, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ConfigError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value


def amount(name: str, value: object, *, unit: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise ConfigError(f"{name} must be a positive number of {unit}, not {value!r}.")
    return float(value)


def seconds(name: str, value: object) -> float:
    number = value.total_seconds() if isinstance(value, timedelta) else value
    return amount(name, number, unit="seconds")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ConfigError(f"{name} must be True or False, not {value!r}.")
    return value


def choice(name: str, value: object, options: Collection[str]) -> str:
    """The option that `value` spells, in any letter case."""
    for option in options:
        if isinstance(value, str) and value.casefold() == option.casefold():
            return option
    raise ConfigError(f"{name} must be one of {', '.join(options)}, not {value!r}.")


def strings(name: str, value: object) -> tuple[str, ...]:
    """One string or several. A lone string is never taken letter by letter."""
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(item, str) and item.strip() for item in items):
        raise ConfigError(f"{name} must be a string or a list of strings, not {value!r}.")
    return items


def language(name: str, value: object) -> str:
    """A BCP 47 code in its usual spelling: `pt_br` is `pt-BR`."""
    code = value.strip().lower().replace("_", "-") if isinstance(value, str) else ""
    if not _LANGUAGE.fullmatch(code):
        raise ConfigError(
            f"{name} must be a language code, such as es or pt-BR, not {value!r:.60}."
        )
    base, *rest = code.split("-")
    cased = (p.upper() if len(p) == 2 else p.title() if len(p) == 4 else p for p in rest)
    return "-".join([base, *cased])


def function(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise ConfigError(f"{name} must be a function, not {value!r}.")


def callback(name: str, value: object, *arguments: str) -> None:
    """A function that can be called with these, or None."""
    function(name, value)
    try:
        if callable(value):
            inspect.signature(value).bind(*arguments)
    except TypeError:
        raise ConfigError(f"{name} must take ({', '.join(arguments)}).") from None
    except ValueError:
        pass  # Some built-in functions have no signature.


def suggestion(word: str, options: Collection[str]) -> str:
    """A sentence to follow the report of an unknown name."""
    if close := difflib.get_close_matches(word, options, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(options)}." if options else "There are none."


def key(value: object) -> None:
    if not (isinstance(value, str) and len(value) == 1 and value in "0123456789*#ABCD"):
        raise ValueError("press() takes one key as a string: 0 to 9, *, # or A to D.")
