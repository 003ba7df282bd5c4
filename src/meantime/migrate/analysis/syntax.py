"""Questions that one node can answer by itself."""

import dataclasses
import re
import warnings
from collections.abc import Iterator
from functools import cache

import libcst as cst

Node = cst.CSTNode
Function = cst.FunctionDef | cst.Lambda
Sequence = cst.List | cst.Tuple | cst.Set
Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp
String = cst.SimpleString | cst.ConcatenatedString | cst.FormattedString

_LAYOUT = re.compile(r"whitespace|[lr](par|brace|bracket)$|comma|_lines|lines_|header|footer|dot$")


@cache
def _child_fields(kind: type) -> tuple[str, ...]:
    return tuple(f.name for f in dataclasses.fields(kind) if not _LAYOUT.search(f.name))


def children(node: Node) -> list[Node]:
    """Like `node.children` without the layout, and many times faster."""
    found: list[Node] = []
    for name in _child_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, tuple | list):
            found += value
        elif isinstance(value, Node):
            found.append(value)
    return found


def walk(node: Node, *, into_functions: bool = True) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if into_functions or current is node or not isinstance(current, Function):
            pending += reversed(children(current))


def snake(key: str) -> str:
    """The wire takes both spellings of a key."""
    return re.sub(r"(?<=[a-z])[A-Z]", lambda match: "_" + match[0].lower(), key)


def string(node: object) -> str | None:
    if not isinstance(node, cst.SimpleString):
        return None
    if "\\" not in node.value:
        return None if "b" in node.prefix else node.raw_value
    try:
        with warnings.catch_warnings(action="ignore"):
            value = node.evaluated_value
    except (SyntaxError, ValueError):
        return None
    return value if isinstance(value, str) else None


def last_name(node: object) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c()`."""
    if isinstance(node, cst.Call):
        node = node.func
    if isinstance(node, cst.Attribute):
        return node.attr.value
    return node.value if isinstance(node, cst.Name) else ""


def is_name(node: object, *names: str) -> bool:
    return isinstance(node, cst.Name) and node.value in names


def receiver(call: cst.Call) -> cst.BaseExpression | None:
    return call.func.value if isinstance(call.func, cst.Attribute) else None


def positional(call: cst.Call) -> list[cst.BaseExpression]:
    return [arg.value for arg in call.args if not (arg.keyword or arg.star)]


def index_of(node: cst.Subscript) -> cst.BaseExpression | None:
    index = node.slice[0].slice
    return index.value if isinstance(index, cst.Index) else None


def lookup(node: object) -> tuple[cst.BaseExpression, str] | None:
    """The object and key of `a.key`, `a["key"]`, `a.get("key")` or `getattr(a, "key")`."""
    base, key = None, None
    if isinstance(node, cst.Attribute):
        base, key = node.value, node.attr.value
    elif isinstance(node, cst.Subscript):
        base, key = node.value, string(index_of(node))
    elif isinstance(node, cst.Call) and (args := positional(node)):
        if last_name(node) == "get":
            base, key = receiver(node), string(args[0])
        elif is_name(node.func, "getattr") and len(args) > 1:
            base, key = args[0], string(args[1])
    return (base, key) if base and key else None


def words(node: Node) -> set[str]:
    """The names and short strings under a node, in snake case."""
    found = (n.value if isinstance(n, cst.Name) else string(n) for n in walk(node))
    return {snake(word) for word in found if word and len(word) < 60}
