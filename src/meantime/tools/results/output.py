"""The allow-list between a tool's result and everything else."""

import dataclasses
import math
import operator
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.text import sendable
from meantime.tools.results.paths import ANY_KEY, Misses, Tree, tree_of
from meantime.tools.results.trim import RECORD_FIELDS, overflows, size, start_of

MAX_DEPTH = 32
_FIRST_KEEP = 16
# In a pydantic schema, what may compute from a whole list, consume it, or move it.
_NEEDS_WHOLE = frozenset(
    {"function", "computed_fields", "post_init", "custom_init", "min_length", "root_model"}
    | {"validation_alias", "serialization_alias", "default_factory_takes_data"}
)

_HIDDEN: Any = object()


class OutputFilter:
    def __init__(self, expose: str | Iterable[str] | None, returns: Any) -> None:
        self.paths = None if expose is None else checks.strings("expose", expose)
        self._tree = None if self.paths is None else tree_of(self.paths)
        self.misses = Misses(self.paths or ())
        self.model = _model_in(returns)
        if self.model and self.paths is None and _has_free_form_branch(returns):
            raise ConfigError(
                f"the return type is no allow-list while it may be a plain dict instead of "
                f"{self.model.__name__}. Raise ToolError for errors, or add expose=."
            )
        if self._tree and returns is self.model and self.model:
            known = [*self.model.model_fields, *self.model.model_computed_fields]
            if known != ["root"] and (unknown := sorted(self._tree.keys() - {*known, ANY_KEY})):
                hint = checks.suggestion(unknown[0], known)
                raise ConfigError(f"expose names {unknown[0]!r}, which is no field. {hint}")
        try:
            self._adapter = TypeAdapter(returns) if self.model else None
        except PydanticUserError:
            raise ConfigError(f"the return type {returns} cannot be sent as JSON.") from None
        self._takes_part = not (self._adapter and _needs_whole(self._adapter.core_schema))

    def apply(self, value: Any, max_bytes: int | None = None) -> Any:
        """Plain JSON data that holds only what is allowed. None if nothing is.

        With `max_bytes`, long collections are read only until `fit` has more than it can keep.
        """
        projection = _Projection(max_bytes and _FIRST_KEEP)
        while True:
            projection.has_cut = False
            data = value
            if self._adapter and value is not None:
                data = projection.converted(value, self._typed, in_part=self._takes_part)
            allowed = projection.of(data, self._tree, 0)
            keep = projection.keep
            if not (projection.has_cut and keep and max_bytes) or (
                keep > max_bytes or allowed is _HIDDEN or overflows(allowed, keep, max_bytes)
            ):
                return None if allowed is _HIDDEN else allowed
            projection.keep = 2 * keep

    def _typed(self, value: Any) -> Any:
        assert self._adapter
        typed = self._adapter.validate_python(value, from_attributes=True, by_name=True)
        return self._adapter.dump_python(
            typed, mode="json", exclude=_undeclared(typed), warnings="error"
        )


def plain(value: Any) -> Any:
    """The value as JSON data that is safe to send."""
    return _Projection(None).of(value, None, 0)


def _model_in(hint: Any) -> type[BaseModel] | None:
    if typing.get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, BaseModel):
        return hint
    return next(filter(None, map(_model_in, typing.get_args(hint))), None)


def _has_free_form_branch(hint: Any) -> bool:
    """Whether some part of the hint would accept a whole raw record."""
    kind = typing.get_origin(hint) or hint
    if kind is Any or kind is object or (kind in (list, tuple) and not typing.get_args(hint)):
        return True
    if isinstance(kind, type) and issubclass(kind, Mapping) and not _model_in(hint):
        return not typing.is_typeddict(kind)
    return any(map(_has_free_form_branch, typing.get_args(hint)))


def _undeclared(value: Any) -> Any:
    """The fields that models with `extra="allow"` picked up, as a pydantic exclusion."""
    extras: Iterable[str] = ()
    members: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, BaseModel):
        extras, members = value.model_extra or (), vars(value).items()
    elif isinstance(value, Mapping):
        members = value.items()
    elif isinstance(value, list | tuple):
        members = enumerate(value)
    nested = {key: found for key, member in members if (found := _undeclared(member))}
    return nested | dict.fromkeys(extras, True) or None


class _Projection:
    """Reads the first `keep` members of each collection, or all of them if that is None."""

    def __init__(self, keep: int | None) -> None:
        self.keep = keep
        self.has_cut = False
        # What can be read only once, or only whole. Keeping the source keeps its id unique.
        self._converted: dict[tuple[int, object], tuple[Any, Any]] = {}

    def of(self, value: Any, tree: Tree, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"The result is nested more than {MAX_DEPTH} deep.")
        if value is None or type(value) in (bool, int, float, str):
            return _HIDDEN if tree is not None and value is not None else _scalar(value)
        if isinstance(value, BaseModel):
            dumped = self.converted(value, _dumped, in_part=_dumps_in_part(type(value)))
            return self.of(dumped, tree, depth + 1)
        if type(value) is not list and (record := _record(value, tree)) is not None:
            return self._fields(record, tree, depth)
        if isinstance(value, Iterator):
            value = self.converted(value, list, in_part=False)
        if isinstance(value, list | tuple | set | frozenset):
            items = (self.of(item, tree, depth + 1) for item in islice(value, self.keep))
            return self._marked(value, [item for item in items if item is not _HIDDEN])
        return self.of(to_jsonable_python(value), tree, depth + 1)

    def converted(self, value: Any, convert: Callable[[Any], Any], *, in_part: bool) -> Any:
        if in_part and self.keep:
            start = self._start(value, 0)
            return convert(value) if start is value else _with_sizes(convert(start), start)
        if (key := (id(value), convert)) not in self._converted:
            self._converted[key] = value, convert(value)
        return self._converted[key][1]

    def _fields(self, record: Mapping[Any, Any], tree: Tree, depth: int) -> Any:
        takes_all = tree is None or ANY_KEY in tree
        is_table = takes_all and size(record) > RECORD_FIELDS
        members = (
            (sendable(str(key)), self.of(member, _below(tree, str(key)), depth + 1))
            for key, member in islice(record.items(), self.keep if is_table else None)
            if tree is None or takes_all or str(key) in tree
        )
        fields = {key: member for key, member in members if member is not _HIDDEN}
        return self._marked(record, fields) if is_table else fields

    def _marked(self, whole: Any, kept: Any) -> Any:
        if self.keep is None or size(whole) <= self.keep:
            return kept
        self.has_cut = True
        return start_of(whole, kept)

    def _start(self, value: Any, depth: int) -> Any:
        """The value with its lists shortened, for pydantic. The same object if none is long."""
        if depth > MAX_DEPTH or not isinstance(value, list | dict | BaseModel):
            return value
        if isinstance(value, list):
            items = [self._start(item, depth + 1) for item in value[: self.keep]]
            is_same = len(items) == len(value) and all(map(operator.is_, items, value))
            return value if is_same else self._marked(value, items)
        fields = value if isinstance(value, dict) else vars(value)
        starts = ((key, self._start(member, depth + 1)) for key, member in fields.items())
        if not (cut := {key: start for key, start in starts if start is not fields[key]}):
            return value
        return value | cut if isinstance(value, dict) else value.model_copy(update=cut)


def _with_sizes(dumped: Any, start: Any) -> Any:
    """pydantic's copy of `start`, told again how long each shortened list was."""
    if isinstance(dumped, list) and isinstance(start, list):
        items = [*map(_with_sizes, dumped, start), *dumped[len(start) :]]
        return start_of(start, items) if size(start) > len(start) else items
    if isinstance(dumped, dict) and isinstance(start, dict | BaseModel):
        fields = start if isinstance(start, dict) else vars(start)
        return {key: _with_sizes(member, fields.get(key)) for key, member in dumped.items()}
    return dumped


def _dumped(model: BaseModel) -> Any:
    return model.model_dump(mode="json")


@lru_cache(maxsize=256)
def _dumps_in_part(model: type[BaseModel]) -> bool:
    return not _needs_whole(model.__pydantic_core_schema__)


def _needs_whole(schema: Any) -> bool:
    if isinstance(schema, dict):
        return (
            schema.get("type") in ("generator", "set", "frozenset", "tuple", "any")
            or any(schema.get(key) for key in _NEEDS_WHOLE)
            or any(_needs_whole(part) for key, part in schema.items() if key != "default")
        )
    return isinstance(schema, list | tuple) and any(map(_needs_whole, schema))


def _below(tree: Tree, key: str) -> Tree:
    return tree and tree[key if key in tree else ANY_KEY]


def _scalar(value: Any) -> Any:
    if isinstance(value, str):
        return sendable(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _record(value: Any, tree: Tree) -> Mapping[Any, Any] | None:
    """The value's named fields, if it is a mapping, a database row or an object with fields."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if hasattr(value, "keys"):
        return dict(value)
    if tree is not None and not isinstance(value, Iterable):
        return {name: getattr(value, name) for name in tree if hasattr(value, name)}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None
