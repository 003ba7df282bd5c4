"""Respells a tool's parameters, avoiding two forms that Google is reported to refuse at setup.

The compiled schema cannot change instead, because stored writes are bound to it.
"""

import json

from meantime.core.text import Json

_LIMITS = {
    "INTEGER": ("minimum", "maximum"),
    "NUMBER": ("minimum", "maximum"),
    "STRING": ("minLength", "maxLength", "pattern"),
    "ARRAY": ("minItems", "maxItems"),
}


def respelled(schema: Json) -> Json:
    """With nothing beside an `anyOf`, and no empty string in an `enum`."""
    if "anyOf" in schema:
        return {"anyOf": [respelled(member) for member in _members(schema)]}
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: respelled(s) for name, s in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = respelled(schema["items"])
    if "" in schema.get("enum", ()):
        # Validation still holds the model to the list.
        listed = ", ".join(map(_as_json, schema.pop("enum")))
        schema = _described(schema, schema.get("description"), f"One of: {listed}.")
    return schema


def _members(union: Json) -> list[Json]:
    """Each member, with what was said of the whole union."""
    default = f"Default: {_as_json(union['default'])}." if "default" in union else None
    members = []
    for branch in union["anyOf"]:
        for member in _members(branch) if "anyOf" in branch else [branch]:
            shared = ("nullable", *_LIMITS.get(member["type"], ()))
            merged = {key: union[key] for key in shared if key in union} | member
            members.append(
                _described(merged, union.get("description"), member.get("description"), default)
            )
    return members


def _described(schema: Json, *sentences: str | None) -> Json:
    description = " ".join(filter(None, sentences))
    return schema | {"description": description} if description else schema


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
