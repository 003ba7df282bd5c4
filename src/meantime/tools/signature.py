"""Reads a function's hints and docstring, and validates the model's arguments against them."""

import copy
import inspect
import json
import re
import typing
from collections.abc import Callable, Mapping
from types import SimpleNamespace, UnionType
from typing import Annotated, Any

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, SchemaError, core_schema

from meantime.core.context import Context
from meantime.core.errors import ConfigError, InvalidArgument
from meantime.core.text import shortened
from meantime.tools.schema import Schema, compile_schema, fixed_choices

_CONFIG = ConfigDict(allow_inf_nan=False)
# In Google's, Sphinx's and NumPy's styles. All else in a docstring may matter to the model.
_PARAMETER_SECTION = re.compile(
    r"^(Args|Arguments|Parameters|Params):\n(\n*[ \t]+.*\n)+"
    r"|^:(param|type) .*\n([ \t]+.*\n)*"
    r"|^Parameters\n-+\n(.+\n)+",
    re.MULTILINE,
)


class _DecimalsAsNumbers(GenerateJsonSchema):
    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        bounds: dict[str, Any] = {
            key: float(value)  # type: ignore[arg-type]
            for key, value in schema.items()
            if key in ("ge", "gt", "le", "lt", "multiple_of")
        }
        return self.float_schema(core_schema.float_schema(**bounds))


class Signature:
    """`scope` holds the names that string annotations may use, beside the module's own."""

    def __init__(self, function: Callable[..., Any], scope: Mapping[str, Any]) -> None:
        signature = inspect.signature(function)
        doc = inspect.getdoc(function) or ""
        module = getattr(inspect.unwrap(function), "__globals__", {})
        parameters = list(signature.parameters.values())

        self.description = re.sub(r"\n{3,}", "\n\n", _PARAMETER_SECTION.sub("", doc + "\n")).strip()
        self.returns = _resolve("the return type", signature.return_annotation, module, scope)
        self.is_method = bool(parameters) and parameters[0].name in ("self", "cls")
        self._context_names: list[str] = []
        fields: dict[str, tuple[Any, Any]] = {}
        for parameter in parameters[self.is_method :]:
            hint = _hint(parameter, module, scope)
            if _is_context(hint):
                self._context_names.append(parameter.name)
            else:
                default = ... if parameter.default is parameter.empty else parameter.default
                fields[parameter.name] = (hint, default)

        self.names = tuple(fields)
        self._model, self._json_schema = _model_and_schema(fields)
        sections = "".join(match[0] for match in _PARAMETER_SECTION.finditer(doc + "\n"))
        for described in docstring_parser.parse(f"Summary.\n\n{sections}").params:
            member = self._json_schema["properties"].get(described.arg_name)
            if member is not None and described.description:
                member.setdefault("description", " ".join(described.description.split()))
        self.parameters = compile_schema(self._json_schema)
        self.has_varying_default = _has_factory(self._model.__pydantic_core_schema__)

    def validate(self, arguments: Mapping[str, Any]) -> SimpleNamespace:
        """Raises InvalidArgument, worded for the model."""
        try:
            model = self._model.model_validate_json(json.dumps(_tidied(arguments, self.parameters)))
        except ValidationError as error:
            raise self._explain(error.errors()) from None
        return SimpleNamespace(**dict(zip(self.names, vars(model).values(), strict=True)))

    def keywords(self, ctx: Context, args: SimpleNamespace) -> dict[str, Any]:
        # A copy, so that an attempt that changes its arguments does not change the next one's.
        return copy.deepcopy(vars(args)) | dict.fromkeys(self._context_names, ctx)

    def _explain(self, errors: list[ErrorDetails]) -> InvalidArgument:
        problems = []
        for error in errors[:5]:
            # These two carry the text of an exception in the application's own validator.
            private = error["type"] in ("value_error", "assertion_error")
            place = shortened(".".join(map(str, error["loc"])), 80)
            problems.append(f"{place}: {'Not acceptable' if private else error['msg']}")
        choices = (fixed_choices(self._json_schema, error["loc"]) for error in errors[:5])
        return InvalidArgument(
            f"The arguments are not valid ({'; '.join(problems)}). "
            "Ask the caller to clarify; do not guess.",
            reason_code="missing_argument" if errors[0]["type"] == "missing" else "invalid_value",
            valid_options=next(filter(None, choices), []),
        )


def refuse_unknown(given: Mapping[str, Any], members: Schema, path: str) -> None:
    """A misspelt optional argument must not be dropped in silence."""
    if unknown := sorted(given.keys() - members.keys()):
        raise InvalidArgument(
            f"There is no argument {shortened(path + unknown[0], 80)}.",
            reason_code="unknown_argument",
            valid_options=members,
        )


def _tidied(value: Any, schema: Schema, path: str = "") -> Any:
    """Forgives, at any depth, what models do by habit, and refuses what would be lost."""
    match value, schema.get("type"):
        case dict(), "OBJECT":
            members = schema["properties"]
            refuse_unknown(value, members, path)
            # Null often stands for "left out".
            return {
                name: _tidied(member, members[name], f"{path}{name}.")
                for name, member in value.items()
                if member is not None
                or members[name].get("nullable")
                or name in schema.get("required", ())
            }
        case list(), "ARRAY":
            return [_tidied(item, schema["items"], path) for item in value]
        case int() | float() | str(), "STRING" if not isinstance(value, bool):
            # Ids come as numbers.
            text = value if isinstance(value, str) else str(value).removesuffix(".0")
            if schema.get("format") == "date-time" and re.fullmatch(r"[-+\d.]\d*\.?\d*", text):
                raise InvalidArgument(f"{path[:-1]} must be a date and time in ISO 8601 form.")
            return text
    return value


def _has_factory(schema: Any) -> bool:
    if isinstance(schema, dict):
        factory = schema.get("default_factory", list) if schema.get("type") == "default" else list
        return factory not in (list, dict, set, frozenset, tuple) or _has_factory(
            [*schema.values()]
        )
    return isinstance(schema, list | tuple) and any(map(_has_factory, schema))


def _hint(parameter: inspect.Parameter, module: dict[str, Any], scope: Mapping[str, Any]) -> Any:
    subject = f"parameter {parameter.name}"
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise ConfigError(f"{subject} must be an ordinary named parameter.")
    if parameter.annotation is parameter.empty:
        raise ConfigError(f"{subject} needs a type hint, such as str or Context.")
    return _resolve(subject, parameter.annotation, module, scope)


def _resolve(subject: str, hint: Any, module: dict[str, Any], scope: Mapping[str, Any]) -> Any:
    holder = SimpleNamespace(__annotations__={"hint": hint})
    try:
        return typing.get_type_hints(holder, module, dict(scope), include_extras=True)["hint"]
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        raise ConfigError(
            f"{subject} has a hint that cannot be resolved ({error}). "
            "Define or import the type before the tool, outside `if TYPE_CHECKING`."
        ) from None


def _is_context(hint: Any) -> bool:
    wraps = typing.get_origin(hint) in (typing.Union, UnionType, Annotated)
    return hint is Context or (wraps and Context in typing.get_args(hint))


def _model_and_schema(fields: dict[str, tuple[Any, Any]]) -> tuple[type[BaseModel], dict[str, Any]]:
    # Aliases let a parameter be called `json`, `schema` or `_id`, which a model's field cannot.
    aliased: dict[str, Any] = {
        f"field_{index}": (Annotated[hint, Field(alias=name)], default)
        for index, (name, (hint, default)) in enumerate(fields.items())
    }
    try:
        model = create_model("Arguments", __config__=_CONFIG, **aliased)
        return model, model.model_json_schema(schema_generator=_DecimalsAsNumbers)
    except (PydanticUserError, SchemaError, NameError, TypeError) as error:
        if len(fields) > 1:
            for name, field in fields.items():
                _model_and_schema({name: field})
        if isinstance(error, SchemaError):
            cause = str(error).splitlines()[-1].strip()
            raise ConfigError(
                f"parameter {', '.join(fields)} has a bad constraint ({cause})."
            ) from None
        raise ConfigError(
            f"parameter {', '.join(fields)} has a type that a model cannot send "
            f"({str(error).split('. ')[0].splitlines()[0]}). Use plain data, or reach the "
            "object through ctx.deps."
        ) from None
