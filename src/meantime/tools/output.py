"""The allow-list between a tool's result and everything else."""

import dataclasses
import math
import typing
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.text import sendable
from meantime.tools.paths import ANY_KEY, Misses, Tree, tree_of

MAX_DEPTH = 32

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

    def apply(self, value: Any) -> Any:
        """Plain JSON data that holds only what is allowed. None if nothing is."""
        if self._adapter and value is not None:
            typed = self._adapter.validate_python(value, from_attributes=True, by_name=True)
            value = self._adapter.dump_python(
                typed, mode="json", exclude=_undeclared(typed), warnings="error"
            )
        allowed = _project(value, self._tree, 0)
        return None if allowed is _HIDDEN else allowed


def plain(value: Any) -> Any:
    """The value as JSON data that is safe to send."""
    return _project(value, None, 0)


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


def _project(value: Any, tree: Tree, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"The result is nested more than {MAX_DEPTH} deep.")
    if value is None or type(value) in (bool, int, float, str):
        return _HIDDEN if tree is not None and value is not None else _scalar(value)
    if isinstance(value, BaseModel):
        return _project(value.model_dump(mode="json"), tree, depth + 1)
    if (record := _record(value, tree)) is not None:
        members = (
            (sendable(str(key)), _project(member, _below(tree, str(key)), depth + 1))
            for key, member in record.items()
            if tree is None or str(key) in tree or ANY_KEY in tree
        )
        return {key: member for key, member in members if member is not _HIDDEN}
    if isinstance(value, list | tuple | set | frozenset | Iterator):
        items = (_project(item, tree, depth + 1) for item in value)
        return [item for item in items if item is not _HIDDEN]
    return _project(to_jsonable_python(value), tree, depth + 1)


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
