"""Masks the secrets in arguments as the model gave them, which may not be valid."""

from typing import Any

from meantime.core.secrets import MASK
from meantime.tools.schema import Schema


class Secrets:
    """Where a JSON Schema, which is not recursive, has `writeOnly` values."""

    def __init__(self, schema: Schema, definitions: Schema) -> None:
        self._is_secret = False
        self._members: dict[str, list[Secrets]] = {}
        self._items: list[Secrets] = []
        self._take(schema, definitions)
        below = [*self._items, *(each for group in self._members.values() for each in group)]
        self.exist: bool = self._is_secret or any(each.exist for each in below)

    def _take(self, schema: Schema, definitions: Schema) -> None:
        self._is_secret |= bool(schema.get("writeOnly"))
        if "$ref" in schema:
            self._take(definitions[schema["$ref"].rpartition("/")[2]], definitions)
        for variant in schema.get("anyOf") or schema.get("oneOf") or ():
            self._take(variant, definitions)
        for name, member in schema.get("properties", {}).items():
            self._members.setdefault(name, []).append(Secrets(member, definitions))
        for item in schema.get("prefixItems") or filter(None, [schema.get("items")]):
            self._items.append(Secrets(item, definitions))

    def masked(self, value: Any) -> Any:
        """Beside a secret, a value with the wrong name or shape may be that secret, misplaced."""
        if not self.exist or value is None:
            return value
        if isinstance(value, dict) and self._members and not self._is_secret:
            return {key: _masked(member, self._members.get(key)) for key, member in value.items()}
        if isinstance(value, list) and self._items and not self._is_secret:
            return [_masked(item, self._items) for item in value]
        return MASK


def _masked(value: Any, variants: list[Secrets] | None) -> Any:
    if not variants:
        return value if isinstance(value, bool) else MASK
    for variant in variants:
        value = variant.masked(value)
    return value
