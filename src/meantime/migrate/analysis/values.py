"""What an expression can turn out to be."""

from dataclasses import dataclass
from pathlib import Path

import libcst as cst

from meantime.migrate.analysis.syntax import Node, snake, string


@dataclass(frozen=True, slots=True)
class Ref:
    """A dotted name that leads to a module, or out of the project."""

    name: str
    importer: Path


@dataclass(frozen=True, slots=True)
class Item:
    """An element of something that cannot be followed."""

    of: "Value"


Value = Node | Ref | Item


@dataclass(frozen=True, slots=True)
class Field:
    """One key of a dict or constructor, wherever it is written."""

    key: str
    value: cst.BaseExpression
    holder: Node
    """The argument, dict element or statement that sets it."""


def entries(record: object) -> list[Field]:
    """The keys written in a dict display or a call itself."""
    if isinstance(record, cst.Call):
        return [Field(snake(a.keyword.value), a.value, a) for a in record.args if a.keyword]
    if isinstance(record, cst.Dict):
        pairs = ((string(e.key), e) for e in record.elements if isinstance(e, cst.DictElement))
        return [Field(snake(key), element.value, element) for key, element in pairs if key]
    return []
