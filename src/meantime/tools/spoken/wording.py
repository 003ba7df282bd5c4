"""Arguments as a person would say them. Whole requests are worded in English."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from pydantic import Secret, SecretBytes, SecretStr

from meantime.tools import canonical
from meantime.tools.canonical import COLLECTIONS, members
from meantime.tools.canonical import words as words
from meantime.tools.spoken.forms import forms_of

_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_STORED_TIME = re.compile(r"\d\d:\d\d:00", re.ASCII)
_STORED_SECRET = str(SecretStr("any"))
_MAKES = {"book", "create", "issue", "open", "place", "schedule"}
_SETS = {"change", "set", "update"}
_ACTS_ON_ONE = _SETS | {"cancel", "close", "delete", "modify", "remove", "reschedule"}
_TAKES_NO_ARTICLE = {"a", "all", "an", "for", "in", "my", "on", "out", "the", "to", "up", "your"}


def spoken(value: Any, *, language: str = "en") -> str:
    """In a language that is not built in, dates and times stay in figures."""
    forms = forms_of(language)
    if is_secret(value):
        return forms.hidden
    if (named := members(value)) is not None:
        return _listed(named, language)
    if isinstance(value, COLLECTIONS):
        return forms.listed([spoken(each, language=language) for each in value]) or forms.none
    match _typed(value):
        case None:
            return forms.none
        case bool():
            return forms.yes if value else forms.no
        case Decimal() | float():
            return forms.number(value)
        case datetime() as moment:
            return forms.moment(moment)
        case date() as day:
            return forms.day(day)
        case time(tzinfo=None) as hour:
            return forms.hour(hour)
    return canonical.text(value)


def request(tool: str, arguments: Mapping[str, Any]) -> str:
    """What a call asks for, to follow "to" or "Shall I": "cancel order 17, with reason late"."""
    verb, _, thing = words(tool).partition(" ")
    action, phrases, rest = _with_article(verb, thing), "", {}
    for key, value in _sayable(arguments):
        name, said = words(key), spoken(value)
        noun = re.sub(r" (id|number)$", "", name)
        is_single = said and members(value) is None and not isinstance(value, (bool, *COLLECTIONS))
        if is_single and noun != name and thing in (noun, "") and not phrases:
            action, phrases = f"{verb} {noun}", f" {said}"
        elif is_single and noun != name:
            phrases += f" for {noun} {said}"
        elif is_single and name == thing and verb in _SETS:
            phrases += f" to {said}"
        elif is_single and name in ("date", "day") and verb in _MAKES:
            phrases += f" for {said}"
        elif is_single and name in ("at", "time") and verb in _MAKES:
            phrases += f" at {said}"
        else:
            rest[key] = value
    details = _listed(rest, "en")
    return f"{action}{phrases}, with {details}" if details else f"{action}{phrases}"


def restored(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments that the ledger holds as JSON, with their times and secrets told from text."""
    return {name: _restored(name, value) for name, value in stored.items() if value != ""}


def facts_in(value: Any) -> Iterator[str]:
    """The parts of `spoken(value)` that any faithful rewording must keep, in canonical form."""
    if (named := members(value)) is not None:
        value = list(named.values())
    if isinstance(value, COLLECTIONS):
        for member in value:
            yield from facts_in(member)
    elif isinstance(moment := _typed(value), datetime):
        yield from (canonical.text(moment.date()), canonical.text(moment.time()))
    elif not (value is None or isinstance(value, bool) or is_secret(value)):
        yield canonical.text(value)


def lists_in(value: Any) -> Iterator[Collection[Any]]:
    """Those with several items, at any depth."""
    if (named := members(value)) is not None:
        for member in named.values():
            yield from lists_in(member)
    elif isinstance(value, COLLECTIONS):
        yield from [value] if len(value) > 1 else []
        for member in value:
            yield from lists_in(member)


def flags_in(value: Any, name: str = "", *, state: bool = True) -> list[str]:
    """The names, in words, of the booleans in this state, at any depth."""
    if (named := members(value)) is not None:
        found = [
            flag
            for key, each in named.items()
            for flag in flags_in(each, words(str(key)), state=state)
        ]
    elif isinstance(value, COLLECTIONS):
        found = [flag for each in value for flag in flags_in(each, name, state=state)]
    else:
        found = [name] if value is state and name else []
    return list(dict.fromkeys(found))


def has_flag(text: str, flag: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(flag)}(?!\w)", text, re.IGNORECASE))


def with_flags(question: str, flags: list[str], *, english: bool = True) -> str:
    """The question, with the flags that it leaves out put before its closing punctuation."""
    missing = [flag for flag in flags if not has_flag(question, flag)]
    if not missing:
        return question
    body = question.rstrip(" \n.!?\u3002\uff01\uff1f\u061f")
    added = f", with {_options(missing)}" if english else f" ({', '.join(missing)})"
    return f"{body}{added}{question[len(body) :]}"


def is_secret(value: Any) -> bool:
    return isinstance(value, SecretStr | SecretBytes | Secret)


def _sayable(named: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((str(k), v) for k, v in named.items() if v is not None and not is_secret(v))


def _listed(named: Mapping[str, Any], language: str) -> str:
    parts = []
    for key, value in _sayable(named):
        if value is True:
            parts.append(_options([words(key)]))
        elif value is False:
            parts.append(f"the {words(key)} option off")
        elif value in ("", []):
            parts.append(f"no {words(key)}")
        else:
            parts.append(f"{words(key)} {spoken(value, language=language)}")
    return forms_of(language).listed(parts)


def _options(names: list[str]) -> str:
    return f"the {canonical.joined(names)} option{'s' * (len(names) > 1)}"


def _with_article(verb: str, thing: str) -> str:
    if not thing or _TAKES_NO_ARTICLE.intersection(thing.split()):
        return f"{verb} {thing}".strip()
    if verb in _MAKES and not re.search(r"[^s]s$", thing):
        return f"{verb} {'an' if re.match(r'[aeio]|u(?!s|ni)', thing) else 'a'} {thing}"
    return f"{verb} the {thing}" if verb in _ACTS_ON_ONE else f"{verb} {thing}"


def _typed(value: Any) -> Any:
    """MCP tools, and many others, take their dates as text."""
    if isinstance(value, str) and _ISO.fullmatch(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value) if "T" in value else date.fromisoformat(value)
    return value


def _restored(name: str, value: Any) -> Any:
    match value:
        case dict():
            return restored(value)
        case list():
            return [_restored(name, each) for each in value]
        case str() if value == _STORED_SECRET:
            return SecretStr(value)
        # Only the name tells a time of day from a duration.
        case str() if _STORED_TIME.fullmatch(value) and {"at", "time"} & set(words(name).split()):
            with suppress(ValueError):
                return time.fromisoformat(value)
    return value
