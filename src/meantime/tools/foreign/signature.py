"""The signature of a tool that is described by a JSON Schema, in place of type hints."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
from pydantic_core import to_jsonable_python
from referencing import Registry

from meantime.core.errors import ConfigError
from meantime.core.text import sendable, shortened
from meantime.tools.decorator import REPLACES_PREVIOUS
from meantime.tools.foreign.schema import ORIGINAL_NAME, simplify
from meantime.tools.foreign.values import invalid, null_counts, read_record
from meantime.tools.schema import Schema, compile_schema
from meantime.tools.signature import Signature

# The keyword by which the tool's function gets its Context. No parameter can have this name.
CONTEXT = "<context>"

_MAX_DESCRIPTION = 2_000
_MAX_SCHEMA_BYTES = 100_000


class ForeignSignature(Signature):
    """The parameters in `supplied` are hidden from the model, and are not validated."""

    def __init__(self, description: str, schema: Schema, supplied: Collection[str]) -> None:
        if len(json.dumps(schema)) > _MAX_SCHEMA_BYTES:
            raise ConfigError(f"its schema is over {_MAX_SCHEMA_BYTES // 1000} kB.")
        self._validator = _validator(schema)
        self._simple = simplify(
            schema, self._accepts, without=supplied, reserved=[REPLACES_PREVIOUS]
        )
        self._supplied = supplied
        self._context_names = [CONTEXT]
        self.description = shortened(sendable(description).strip(), _MAX_DESCRIPTION)
        self.returns = Any
        self.is_method = False
        self.has_varying_default = False
        self.names = tuple(self._simple["properties"])
        self.parameters = self.declared = compile_schema(self._simple)

    def validate(self, arguments: Mapping[str, Any], *, stored: bool = False) -> SimpleNamespace:
        record = read_record(dict(arguments), self._simple)
        members = self._simple["properties"].items()
        args = {name: record.get(member[ORIGINAL_NAME]) for name, member in members}
        sent = self.as_sent(args)
        for error in self._validator.iter_errors(sent):
            if error.validator != "required" or error.path:
                place = ".".join(map(str, error.path))
                raise invalid(f"{place}: {error.message}".removeprefix(": "))
            for name in error.validator_value:
                if name not in sent and name not in self._supplied:
                    raise invalid(f"{name}: Field required", reason_code="missing_argument")
        return SimpleNamespace(**args)

    def as_sent(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Validated arguments as JSON data, under the schema's own names."""
        return {
            member[ORIGINAL_NAME]: to_jsonable_python(args[name])
            for name, member in self._simple["properties"].items()
            if args[name] is not None
            or null_counts(member, required=name in self._simple["required"])
        }

    def _accepts(self, part: Schema, value: Any) -> bool:
        return bool(self._validator.evolve(schema=part).is_valid(value))


def _validator(schema: Schema) -> Any:
    # Many schemas are written in draft 7 without saying so.
    declared = validators.validator_for(schema, Draft202012Validator)
    for dialect in (declared, Draft7Validator):
        problems = [error.message for error in dialect(dialect.META_SCHEMA).iter_errors(schema)]
        if not problems:
            rules = {"multipleOf": _multiple_of, "pattern": _pattern}
            extended = validators.extend(dialect, rules)  # type: ignore[no-untyped-call]
            # Given no registry, jsonschema would fetch a $ref from the network.
            return extended(schema, registry=Registry())
    raise ConfigError(f"its schema is not valid JSON Schema: {shortened(problems[0], 200)}.")


def _multiple_of(_: object, step: float, value: object, __: object) -> Iterator[ValidationError]:
    # In binary, 19.99 is no multiple of 0.01.
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    # What only JavaScript can read, such as \p{L}, is left for the schema's owner to enforce.
    with suppress(re.error):
        if isinstance(value, str) and not re.search(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
