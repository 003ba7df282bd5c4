"""Compiles JSON Schema to the OpenAPI subset that the Live API accepts.

What the subset cannot say about a value's range goes into the description, and validation still
enforces it. What it cannot say about a value's shape is an error: the model would send nothing.
"""

import json
import re
from typing import Any

from meantime.core.errors import ConfigError

Schema = dict[str, Any]

MAX_DEPTH = 16
_PARAMETER_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_KEPT = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")
_DESCRIBED = {
    "exclusiveMinimum": "Greater than {}.",
    "exclusiveMaximum": "Less than {}.",
    "multipleOf": "A multiple of {}.",
    "uniqueItems": "No duplicates.",
}
_FORMATS = {
    "date": "A date as YYYY-MM-DD.",
    "time": "A time as HH:MM.",
    "duration": "An ISO 8601 duration, such as PT30M.",
}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def compile_schema(schema: Schema, *, require_tags: bool = False) -> Schema:
    """Raises ConfigError naming the parameter that cannot be expressed.

    Pydantic needs a discriminator even where it has a default, which `require_tags` declares.
    """
    return _Compiler(schema.get("$defs", {}), require_tags).record(schema, (), ())


def fixed_choices(schema: Schema, path: tuple[str | int, ...]) -> list[Any]:
    """The values that a JSON Schema lists for the argument at `path`, if it lists any."""
    definitions = schema.get("$defs", {})

    def variants(node: Schema) -> list[Schema]:
        if "$ref" in node:
            return variants(definitions[node["$ref"].rpartition("/")[2]])
        members = node.get("anyOf") or node.get("oneOf")
        return [leaf for member in members for leaf in variants(member)] if members else [node]

    nodes = [schema]
    for step in path:
        children = [
            node.get("items") if isinstance(step, int) else node.get("properties", {}).get(step)
            for node in nodes
        ]
        # A step that matches nothing is the label of a union's member.
        nodes = [leaf for child in children if child for leaf in variants(child)] or nodes
    return [value for node in nodes for value in _values(node) if value is not None]


def _values(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


class _Compiler:
    def __init__(self, definitions: Schema, require_tags: bool) -> None:
        self._require_tags = require_tags
        self._definitions = definitions

    def record(self, schema: Schema, path: tuple[str, ...], within: tuple[str, ...]) -> Schema:
        properties = {}
        for name, member in schema.get("properties", {}).items():
            if not _PARAMETER_NAME.fullmatch(name):
                raise _refusal((*path, name), "needs a name of at most 64 ASCII letters, digits, _")
            properties[name] = self._value(member, (*path, name), within)
        required = {"required": schema["required"]} if schema.get("required") else {}
        return {"type": "OBJECT", "properties": properties, **required}

    def _value(self, schema: Schema, path: tuple[str, ...], within: tuple[str, ...]) -> Schema:
        if len(path) > MAX_DEPTH:
            raise _refusal(path, f"is nested more than {MAX_DEPTH} deep. Flatten it")
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name in within:
                raise _refusal(path, f"is recursive ({name} contains itself). Flatten it")
            beside = {key: value for key, value in schema.items() if key != "$ref"}
            return self._value(self._definitions[name] | beside, path, (*within, name))

        compiled = self._shape(schema, path, within)
        compiled |= {key: schema[key] for key in _KEPT if key in schema}
        if schema.get("default") is not None:
            compiled["default"] = schema["default"]
        sentences = [schema.get("description"), compiled.get("description")]
        sentences += [text.format(schema[key]) for key, text in _DESCRIBED.items() if key in schema]
        if description := " ".join(filter(None, sentences)):
            compiled["description"] = description
        return compiled

    def _shape(self, schema: Schema, path: tuple[str, ...], within: tuple[str, ...]) -> Schema:
        if members := schema.get("anyOf") or schema.get("oneOf"):
            union = self._union(members, path, within)
            tag = self._require_tags and schema.get("discriminator", {}).get("propertyName")
            return _requiring(tag, union) if tag else union
        if values := _values(schema):
            return _enumeration(values, path)
        match schema.get("type"):
            case "object" if "properties" in schema:
                return self.record(schema, path, within)
            case "object":
                raise _refusal(
                    path,
                    "is a free-form mapping, which the model would send empty. "
                    "Use a dataclass or pydantic model, or a list of them",
                )
            case "array":
                members = schema.get("prefixItems") or [schema.get("items", {})]
                return {"type": "ARRAY", "items": self._union(members, path, within)}
            case "string":
                return _string(schema.get("format"), path)
            case "integer" | "number" | "boolean" as kind:
                return {"type": kind.upper()}
        raise _refusal(path, "could hold anything. Give it a specific type, such as list[str]")

    def _union(
        self, members: list[Schema], path: tuple[str, ...], within: tuple[str, ...]
    ) -> Schema:
        present = [member for member in members if member.get("type") != "null"]
        distinct: list[Schema] = []
        for member in present or [{}]:
            if (compiled := self._value(member, path, within)) not in distinct:
                distinct.append(compiled)
        union = distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
        return union | ({"nullable": True} if len(present) < len(members) else {})


def _requiring(tag: str, compiled: Schema) -> Schema:
    if "anyOf" in compiled:
        return compiled | {"anyOf": [_requiring(tag, member) for member in compiled["anyOf"]]}
    properties, required = compiled.get("properties", {}), compiled.get("required", [])
    if tag not in properties or tag in required:
        return compiled
    without_default = {key: value for key, value in properties[tag].items() if key != "default"}
    return compiled | {
        "properties": properties | {tag: without_default},
        "required": [tag, *required],
    }


def _enumeration(values: list[Any], path: tuple[str, ...]) -> Schema:
    present = [value for value in values if value is not None]
    kinds = {_TYPES.get(type(value)) for value in present}
    kind = "number" if kinds == {"integer", "number"} else kinds.pop() if len(kinds) == 1 else None
    if kind is None:
        raise _refusal(path, "needs choices that are all strings, all numbers or all booleans")
    listed = f"One of: {', '.join(json.dumps(value) for value in present)}."
    choices: Schema = {"enum": present} if kind == "string" else {"description": listed}
    return {"type": kind.upper(), **choices, **({"nullable": True} if None in values else {})}


def _string(format_: str | None, path: tuple[str, ...]) -> Schema:
    if format_ in ("binary", "base64", "base64url"):
        raise _refusal(path, "is binary, which a model cannot send. Take a name or id instead")
    if format_ == "date-time":
        return {"type": "STRING", "format": format_}
    if format_:
        return {"type": "STRING", "description": _FORMATS.get(format_, f"Format: {format_}.")}
    return {"type": "STRING"}


def _refusal(path: tuple[str, ...], problem: str) -> ConfigError:
    return ConfigError(f"parameter {'.'.join(path)} {problem}.")
