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
from meantime.core.secrets import holds_mask
from meantime.core.text import shortened
from meantime.tools.arguments import doubtful, replaced, tidied
from meantime.tools.schema import compile_schema, fixed_choices
from meantime.tools.secrets import Secrets

_CONFIG = ConfigDict(allow_inf_nan=False, protected_namespaces=())
# Each costs one more validation.
_MOST_DOUBTS = 64
_NONSENSE = [[["?"]]]
# In Google's, Sphinx's and NumPy's styles. All else in a docstring may matter to the model.
_PARAMETER_SECTION = re.compile(
    r"^(Args|Arguments|Parameters|Params):\n(\n*[ \t]+.*\n)+"
    r"|^:(param|type) .*\n([ \t]+.*\n)*"
    r"|^Parameters\n-+\n(.+\n)+",
    re.MULTILINE,
)


class _SchemaGenerator(GenerateJsonSchema):
    def json_or_python_schema(self, schema: core_schema.JsonOrPythonSchema) -> JsonSchemaValue:
        # pydantic marks a SecretStr or SecretBytes as writeOnly, but not a Secret[T].
        serializer = dict(schema.get("serialization") or {}).get("function")
        is_secret = getattr(serializer, "__name__", "") == "_serialize_secret"
        return super().json_or_python_schema(schema) | ({"writeOnly": True} if is_secret else {})

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        bounds: dict[str, Any] = {
            key: float(value)  # type: ignore[arg-type]
            for key, value in schema.items()
            if key in ("ge", "gt", "le", "lt", "multiple_of")
        }
        return self.float_schema(core_schema.float_schema(**bounds))


class Signature:
    """`scope` holds the names that string annotations may use, beside the module's own."""

    secrets = Secrets({}, {})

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
        # Stored writes are bound to `parameters`, so only `declared` may be corrected.
        self.parameters = compile_schema(self._json_schema)
        self.declared = compile_schema(self._json_schema, require_tags=True)
        self.secrets = Secrets(self._json_schema, self._json_schema.get("$defs", {}))
        self.has_varying_default = _has_factory(self._model.__pydantic_core_schema__)

    def validate(self, arguments: Mapping[str, Any], *, stored: bool = False) -> SimpleNamespace:
        """Raises InvalidArgument, worded for the model.

        A `stored` write was agreed to as it validated then, so nothing in it counts as lost.
        """
        if self.secrets.exist and not stored and holds_mask(dict(arguments)):
            # The model has copied it from a notice. No read-back would show that.
            raise InvalidArgument("Send the secret itself, and not the asterisks that hide it.")
        # What validates as it stands keeps its meaning, and so its fingerprint.
        given = tidied(arguments, self.parameters, in_unions=False)
        try:
            model = self._parse(given)
        except ValidationError as error:
            as_it_stood, given = given, tidied(arguments, self.parameters, in_unions=True)
            if given == as_it_stood:
                raise self._explain(error.errors()) from None
            try:
                model = self._parse(given)
            except ValidationError as error:
                raise self._explain(error.errors()) from None
        if not stored:
            self._refuse_ignored(given, model)
        return SimpleNamespace(**dict(zip(self.names, vars(model).values(), strict=True)))

    def _parse(self, given: Any) -> BaseModel:
        return self._model.model_validate_json(json.dumps(given))

    def _refuse_ignored(self, given: Any, model: BaseModel) -> None:
        """Aliases, extras and validators can all use an undeclared key, so each one is tried."""
        doubts = {
            (".".join(step for step in place if isinstance(step, str)), *names): place
            for place, names in doubtful(given, self.parameters)
        }
        # Those that no member declares come first.
        likeliest = sorted(doubts.items(), key=lambda doubt: doubt[1][-1] in doubt[0][1:])
        for (path, *names), place in likeliest[:_MOST_DOUBTS]:
            if self._gives(replaced(given, place, _NONSENSE), model):
                problem = (
                    f"{path} is not valid, or does not go with the arguments beside it."
                    if place[-1] in names
                    else f"There is no argument {shortened(path, 80)}."
                )
                raise InvalidArgument(problem, reason_code="unknown_argument", valid_options=names)

    def _gives(self, given: Any, model: BaseModel) -> bool:
        try:
            other = self._parse(given)
            if self.has_varying_default:
                as_given: dict[str, Any] = {"exclude_unset": True, "warnings": False}
                return other.model_dump(**as_given) == model.model_dump(**as_given)
            return other == model
        except Exception:
            return False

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


def _field_name(parameter: str) -> str:
    """Its own, for validators that read `info.data`, unless a model's field cannot have it."""
    reserved = parameter.startswith("_") or parameter == "Config" or hasattr(BaseModel, parameter)
    return f"field {parameter}" if reserved else parameter


def _model_and_schema(fields: dict[str, tuple[Any, Any]]) -> tuple[type[BaseModel], dict[str, Any]]:
    aliased: dict[str, Any] = {
        _field_name(name): (Annotated[hint, Field(alias=name)], default)
        for name, (hint, default) in fields.items()
    }
    try:
        model = create_model("Arguments", __config__=_CONFIG, **aliased)
        return model, model.model_json_schema(schema_generator=_SchemaGenerator)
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
