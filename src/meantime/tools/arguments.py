"""Walks a model's arguments beside their compiled schema, to tidy them and find what is stray."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from meantime.core.errors import InvalidArgument
from meantime.core.text import shortened
from meantime.tools.schema import Schema

Place = tuple[str | int, ...]


def refuse_unknown(given: Mapping[str, Any], members: Schema, path: str) -> None:
    """A misspelt optional argument must not be dropped in silence."""
    if unknown := sorted(given.keys() - members.keys()):
        raise InvalidArgument(
            f"There is no argument {shortened(path + unknown[0], 80)}.",
            reason_code="unknown_argument",
            valid_options=members,
        )


def tidied(value: Any, schema: Schema, path: str = "", *, in_unions: bool) -> Any:
    """Forgives, at any depth, what models do by habit, and refuses what would be lost."""
    if in_unions and "anyOf" in schema:
        schema = _merged(value, _fitting(value, schema))
    match value, schema.get("type"):
        case dict(), "OBJECT":
            members = schema["properties"]
            refuse_unknown(value, members, path)
            # Null often stands for "left out".
            return {
                name: tidied(member, members[name], f"{path}{name}.", in_unions=in_unions)
                for name, member in value.items()
                if member is not None
                or members[name].get("nullable")
                or name in schema.get("required", ())
            }
        case list(), "ARRAY":
            return [tidied(item, schema["items"], path, in_unions=in_unions) for item in value]
        case int() | float() | str(), "STRING" if not isinstance(value, bool):
            # Ids come as numbers.
            text = value if isinstance(value, str) else str(value).removesuffix(".0")
            if schema.get("format") == "date-time" and re.fullmatch(r"[-+\d.]\d*\.?\d*", text):
                raise InvalidArgument(f"{path[:-1]} must be a date and time in ISO 8601 form.")
            return text
    return value


def doubtful(value: Any, schema: Schema, place: Place = ()) -> Iterator[tuple[Place, list[str]]]:
    """Each key that a union's member could ignore, with the names that are declared there."""
    if not isinstance(value, dict | list):
        return
    fitting = _fitting(value, schema)
    schema = _merged(value, fitting)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from doubtful(item, schema.get("items", {}), (*place, index))
    elif fitting:
        for name, member in value.items():
            if member is not None and any(name not in each["properties"] for each in fitting):
                yield (*place, name), list(schema["properties"])
            yield from doubtful(member, schema["properties"].get(name, {}), (*place, name))


def replaced(value: Any, place: Place, new: Any) -> Any:
    if not place:
        return new
    copy = value.copy()
    copy[place[0]] = replaced(value[place[0]], place[1:], new)
    return copy


def _leaves(schema: Schema) -> list[Schema]:
    if "anyOf" not in schema:
        return [schema]
    return [leaf for member in schema["anyOf"] for leaf in _leaves(member)]


def _fitting(value: Any, schema: Schema) -> list[Schema]:
    """The members that the value may be meant for."""

    def of_type(*kinds: str) -> list[Schema]:
        return [leaf for leaf in _leaves(schema) if leaf.get("type") in kinds]

    match value:
        case dict():
            records = of_type("OBJECT")
            tagged = [each for each in records if _has_its_tags(value, each)] or records
            return [e for e in tagged if value.keys() >= set(e.get("required", ()))] or tagged
        case list():
            return of_type("ARRAY")
        case int() | float():
            whole = isinstance(value, int) or value.is_integer()
            return of_type("NUMBER", *["INTEGER"] * whole) or of_type("STRING")
    return of_type("STRING")


def _has_its_tags(value: dict[str, Any], record: Schema) -> bool:
    return all(
        str(value[name]) in member["enum"]
        for name, member in record["properties"].items()
        if "enum" in member and value.get(name) is not None
    )


def _merged(value: Any, members: list[Schema]) -> Schema:
    """One schema that allows what any of these does."""
    if len(members) <= 1:
        return members[0] if members else {}
    if isinstance(value, list):
        return {"type": "ARRAY", "items": _any_of([each["items"] for each in members])}
    if not isinstance(value, dict):
        return next((each for each in members if "format" not in each), members[0])
    pooled: dict[str, list[Schema]] = {}
    for each in members:
        for name, member in each["properties"].items():
            pooled.setdefault(name, []).append(member)
    return {
        "type": "OBJECT",
        "properties": {name: _any_of(schemas) for name, schemas in pooled.items()},
        "required": set.intersection(*(set(each.get("required", ())) for each in members)),
    }


def _any_of(schemas: list[Schema]) -> Schema:
    return {"anyOf": schemas, "nullable": any(each.get("nullable") for each in schemas)}
