"""Reduces anybody's JSON Schema to the shapes that `compile_schema` takes.

The result only guides the model and the reading of its arguments. It may be looser than the
original, against which they are validated.
"""

import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import unquote

from meantime.core.errors import ConfigError
from meantime.core.text import sendable, shortened
from meantime.tools.schema import MAX_DEPTH, Schema

# On a property, its name in the original.
ORIGINAL_NAME = "x-name"
# On a string that holds JSON, in place of a shape that Live cannot express.
AS_JSON = "x-json"

_MOST_NODES = 2_000
_MOST_HOPS = 32
_MAX_DESCRIPTION = 500
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_LENGTHS = ("minLength", "maxLength", "minItems", "maxItems")
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_IMPLIED = {"properties": "object", "items": "array", "prefixItems": "array", "pattern": "string"}


Accepts = Callable[[Schema, Any], bool]


def simplify(
    schema: Schema, accepts: Accepts, *, without: Collection[str], reserved: Collection[str]
) -> Schema:
    """An object schema, less the properties in `without`, and with none named as in `reserved`.

    `accepts(part, value)` says whether a part of `schema` admits the default that it gives.
    """
    simplifier = _Simplifier(schema, accepts)
    root, within = simplifier.flat(schema, ())
    properties = dict(root.get("properties", {}))
    # Parameters are one object, so alternatives at the top are pooled, and all are optional.
    pooled: dict[str, list[Any]] = {}
    for branch in root.get("anyOf") or root.get("oneOf") or ():
        for name, member in simplifier.flat(branch, within)[0].get("properties", {}).items():
            pooled.setdefault(name, []).append(member)
    properties = {name: {"anyOf": members} for name, members in pooled.items()} | properties
    properties |= {name: {} for name in root.get("required", ()) if name not in properties}
    if unknown := sorted(set(without) - properties.keys()):
        raise ConfigError(f"there is no parameter {unknown[0]!r} to supply.")
    kept = {name: member for name, member in properties.items() if name not in without}
    return simplifier.record(root | {"properties": kept}, within, 0, reserved)


class _Simplifier:
    def __init__(self, root: Schema, accepts: Accepts) -> None:
        self._accepts = accepts
        self._root = root
        self._nodes = 0

    def flat(self, node: Any, within: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
        """With `$ref` and `allOf` merged in, and the references that led there."""
        self._nodes += 1
        if self._nodes > _MOST_NODES or len(within) > _MOST_HOPS:
            raise ConfigError(f"its schema expands to more than {_MOST_NODES} parts.")
        if not isinstance(node, dict) or node.get("$ref") in within:
            return {}, within
        own = {key: value for key, value in node.items() if key not in ("$ref", "allOf")}
        parts = [self.flat(part, within) for part in node.get("allOf", ())]
        if reference := node.get("$ref"):
            parts.append(self.flat(self._target(reference), (*within, reference)))
        for part, followed in parts:
            own, within = _merged(part, own), tuple(dict.fromkeys((*within, *followed)))
        return own, within

    def record(
        self, node: Schema, within: tuple[str, ...], depth: int, reserved: Collection[str] = ()
    ) -> Schema:
        properties: Schema = {}
        required = []
        for original, member in node["properties"].items():
            if member is False:
                continue
            name = re.sub(r"\W|^(?=\d)|^$", "_", original, flags=re.ASCII)[:60]
            taken = {*reserved, *properties, *node["properties"].keys() - {original}}
            while name in taken:
                name += "_"
            properties[name] = self._value(member, within, depth + 1) | {ORIGINAL_NAME: original}
            if original in node.get("required", ()):
                required.append(name)
        return {"type": "object", "properties": properties, "required": required}

    def _target(self, reference: str) -> Any:
        node: Any = self._root
        start, *steps = unquote(reference).split("/")
        try:
            for step in steps:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            start = ""
        if start != "#":
            raise ConfigError(f"its schema refers to {shortened(reference, 80)!r}, outside itself.")
        return node

    def _value(
        self, node: Any, within: tuple[str, ...], depth: int, *, alone: bool = True
    ) -> Schema:
        node, within = self.flat(node, within)
        simple = self._shape(node, within, depth)
        about = shortened(sendable(node.get("description", "")), _MAX_DESCRIPTION)
        if simple is None or (alone and simple.get("type") == "null"):
            what = "A JSON object" if node.get("type") == "object" else "Any JSON value"
            about = f"{about} {what}, written as text.".strip()
            simple = {"type": "string", AS_JSON: True}
        if node.get("default") is not None and self._accepts(node, node["default"]):
            simple["default"] = node["default"]
        return simple | ({"description": about} if about else {})

    def _shape(self, node: Schema, within: tuple[str, ...], depth: int) -> Schema | None:
        """None if Live cannot express it."""
        if values := [node["const"]] if "const" in node else node.get("enum"):
            return _choices(values)
        kind = node.get("type") or next((_IMPLIED[key] for key in _IMPLIED if key in node), None)
        kinds = [{"type": each} for each in kind] if isinstance(kind, list) else None
        if branches := node.get("anyOf") or node.get("oneOf") or kinds:
            spent = ("anyOf", "oneOf", "description", "default")
            shared = {key: value for key, value in node.items() if key not in spent}
            flat = (self.flat(each, within) for each in branches)
            return _union(
                [self._value(_merged(shared, one), refs, depth, alone=False) for one, refs in flat]
            )
        limits = {key: node[key] for key in (*_BOUNDS, *_LENGTHS) if _is_number(node.get(key))}
        match kind:
            case "object" if node.get("properties") and depth < MAX_DEPTH:
                return self.record(node, within, depth)
            case "array" if depth < MAX_DEPTH:
                items = node.get("prefixItems") or node.get("items", {})
                places = items if isinstance(items, list) else [items]
                # The last stands for every later place.
                simple = [self._value(item, within, depth + 1) for item in places or [{}]]
                return {"type": kind, "prefixItems": simple, **limits}
            case "string":
                if format_ := node.get("format"):
                    binary = format_ in ("binary", "base64", "base64url")
                    limits["format"] = "base64 text" if binary else shortened(format_, 40)
                if len(node.get("pattern", "")) in range(1, _MAX_DESCRIPTION):
                    limits["pattern"] = node["pattern"]
                return {"type": kind, **limits}
            case "integer" | "number" | "boolean" | "null":
                return {"type": kind, **limits}
        return None


def _merged(under: Schema, over: Schema) -> Schema:
    merged = under | over
    if "properties" in under and "properties" in over:
        below, above = under["properties"], over["properties"]
        both = {name: {"allOf": [above[name], below[name]]} for name in below.keys() & above}
        merged["properties"] = below | above | both
    if "required" in under and "required" in over:
        merged["required"] = [*under["required"], *over["required"]]
    return merged


def _choices(values: list[Any]) -> Schema | None:
    by_kind: dict[str, list[Any]] = {}
    for value in values:
        if type(value) not in _SCALARS:
            return None
        by_kind.setdefault(_SCALARS[type(value)], []).append(value)
    return _union([{"type": kind, "enum": listed} for kind, listed in by_kind.items()])


def _union(branches: list[Schema]) -> Schema | None:
    members = [member for branch in branches for member in branch.get("anyOf", [branch])]
    if any(AS_JSON in member for member in members):
        return None
    return members[0] if len(members) == 1 else {"anyOf": members}


def _is_number(value: object) -> bool:
    # In draft 4, exclusiveMinimum is a boolean.
    return type(value) in (int, float)
