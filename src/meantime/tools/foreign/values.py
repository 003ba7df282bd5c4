"""Reads a model's arguments by a simplified schema, giving each value one spelling."""

import json
import math
import re
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

from meantime.core.errors import InvalidArgument
from meantime.core.text import shortened
from meantime.tools.arguments import refuse_unknown
from meantime.tools.foreign.schema import AS_JSON, ORIGINAL_NAME
from meantime.tools.schema import Schema

# Without leading zeros: "007" is an id, not seven.
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?")
_MOMENTS: dict[str, type[date | time]] = {"date-time": datetime, "date": date, "time": time}
_NUMBERS = ("integer", "number")


def read_record(given: dict[str, Any], schema: Schema, path: str = "") -> dict[str, Any]:
    """Keyed by the original names, with defaults filled in. Raises InvalidArgument."""
    members = schema["properties"]
    # A default is written in the original names.
    renamed = {member[ORIGINAL_NAME]: name for name, member in members.items()}
    given = {renamed.get(name, name): value for name, value in given.items()}
    refuse_unknown(given, members, path)
    record = {}
    for name, member in members.items():
        value, required = given.get(name), name in schema["required"]
        if value is None and not (name in given and null_counts(member, required=required)):
            value = _default(member)
            if value is None and required:
                raise invalid(f"{path}{name}: Field required", reason_code="missing_argument")
            if value is None:
                continue
        record[member[ORIGINAL_NAME]] = _read(value, member, path + name)
    return record


def null_counts(member: Schema, *, required: bool) -> bool:
    """Whether null is a value here. Elsewhere it is how a model says "left out"."""
    nullable = any(branch["type"] == "null" for branch in member.get("anyOf", [member]))
    return (nullable or AS_JSON in member) and (required or _default(member) is not None)


def invalid(problem: str, **details: Any) -> InvalidArgument:
    return InvalidArgument(
        f"The arguments are not valid ({shortened(problem, 600)}). "
        "Ask the caller to clarify; do not guess.",
        **details,
    )


def _default(member: Schema) -> Any:
    """Schemas often give a default that is no valid value, such as "" for a date."""
    default = member.get("default")
    if default is not None:
        try:
            _read(default, member, "")
        except InvalidArgument:
            return None
    return default


def _read(value: Any, schema: Schema, path: str) -> Any:
    if AS_JSON in schema:
        return _from_json(value)
    if "anyOf" in schema:
        return _first_fit(value, schema["anyOf"], path)
    choices = schema.get("enum", ())
    try:
        value = _typed(value, schema, path)
    except ValueError:
        kind = schema.get("format", schema["type"])
        raise invalid(f"{path}: Not a valid {kind}", valid_options=choices) from None
    if choices and value not in choices:
        raise invalid(f"{path}: Not one of the options", valid_options=choices)
    return value


def _typed(value: Any, schema: Schema, path: str) -> Any:
    match value, schema["type"]:
        case (None, "null") | (bool(), "boolean"):
            return value
        case "true" | "false", "boolean":
            return value == "true"
        case dict(), "object":
            return read_record(value, schema, f"{path}.")
        case list(), "array":
            places = chain(schema["prefixItems"], repeat(schema["prefixItems"][-1]))
            return [_read(item, place, path) for item, place in zip(value, places, strict=False)]
        case bool(), _:
            pass
        case int() | float() | str(), "integer" | "number" as kind:
            number = _number(value)
            if kind == "number" or isinstance(number, int):
                return number
        case int() | float(), "string":
            return _text(str(_number(value)), schema.get("format"))
        case str(), "string":
            return _text(value, schema.get("format"))
    raise ValueError


def _first_fit(value: Any, branches: list[Schema], path: str) -> Any:
    errors = []
    # Numbers go first, so that 20 and "20.00" are one value where either is allowed.
    for branch in sorted(branches, key=lambda b: (b["type"] not in _NUMBERS, b["type"] == "null")):
        try:
            return _read(value, branch, path)
        except InvalidArgument as error:
            errors.append(error)
    options = [option for error in errors for option in error.valid_options if option is not None]
    raise InvalidArgument(
        errors[0].message, reason_code=errors[0].reason_code, valid_options=dict.fromkeys(options)
    )


def _number(value: int | float | str) -> int | float:
    if not (_NUMERAL.fullmatch(value) if isinstance(value, str) else math.isfinite(value)):
        raise ValueError
    exact = Decimal(str(value))
    if exact == int(exact):
        return int(exact)
    if exact != Decimal(str(float(exact))):
        raise ValueError
    return float(exact)


def _text(text: str, format_: str | None) -> Any:
    if format_ in _MOMENTS:
        return _MOMENTS[format_].fromisoformat(text)
    return text.lower() if format_ == "uuid" else text


def _from_json(value: Any) -> Any:
    """Models also send the value itself, or text without its quotation marks."""
    try:
        return json.loads(value, parse_constant=str) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
