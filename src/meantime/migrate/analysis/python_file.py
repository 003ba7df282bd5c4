"""One parsed file, indexed for the questions that the checks ask."""

import mmap
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeVar

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from meantime.migrate.analysis.syntax import (
    Comprehension,
    Function,
    Node,
    children,
    last_name,
    lookup,
    snake,
)
from meantime.migrate.analysis.values import Field, entries
from meantime.migrate.notebook import Notebook
from meantime.migrate.source import Edit, Finding, Lines, Source, Unreadable, finding_at

N = TypeVar("N", bound=Node)

MAX_CODE_CHARACTERS = 1 << 20
MAX_BRACKETS = 100
MAX_CHAIN = 2000
# The parser takes about 500 bytes a token of ordinary code, and 2,000 of very short statements.
_BYTES_PER_TOKEN = 2000
_SPARE_BYTES = 16 << 20

_Scope = Function | cst.ClassDef | cst.Module | Comprehension | cst.DictComp
TOKEN = re.compile(
    r"#[^\r\n]*|\\\r?\n"
    r"|(?P<string>(?:[a-zA-Z]{0,2})(?P<quote>'''|\"\"\"|'|\")(?:\\.|(?!(?P=quote))[^\\])*+"
    r"(?:(?P=quote)|\\?\Z))"
    r"|\w+|[^ \t]",
    re.DOTALL,
)


def _refuse_deep(code: str) -> None:
    """The parser recurses in native code, where too much depth ends the process."""
    chains, branches = [0], 0
    for token in TOKEN.finditer(code):
        text = token[0]
        if text in "([{":
            chains.append(0)
        elif text in ")]}":
            del chains[max(1, len(chains) - 1) :]
        elif text == "," or (text in "\r\n" and len(chains) == 1):
            chains[-1] = 0
        elif text[0] not in "#\r\n":
            chains[-1] += 1
            branches += text in ("elif", "lambda")
            if token["string"] and "f" in text[:2].lower().partition(token["quote"][0])[0]:
                for field in re.findall(r"\{([^{}]{100,})\}", text):
                    _refuse_deep(field)
        if len(chains) > MAX_BRACKETS:
            raise Unreadable(f"More than {MAX_BRACKETS} brackets deep", token.start())
        if sum(chains) > MAX_CHAIN or branches > MAX_CHAIN:
            raise Unreadable(f"A chain of more than {MAX_CHAIN:,} terms", token.start())


def _require_memory(code: str) -> None:
    """The parser's native code ends the process if it cannot allocate, so ask first."""
    size = _SPARE_BYTES + _BYTES_PER_TOKEN * sum(1 for _ in TOKEN.finditer(code))
    try:
        mmap.mmap(-1, size, access=mmap.ACCESS_COPY).close()
    except OSError:
        raise MemoryError from None


def compiles(code: str) -> bool:
    """Whether the running Python takes the code. This builds no tree, so it is quick."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(code, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class PythonFile:
    """Offsets are into `code`, which in a notebook is not the text of the file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.notebook = Notebook(source.text) if source.path.suffix.lower() == ".ipynb" else None
        self.code = self.notebook.code if self.notebook else source.text
        self.lines = Lines(self.code)
        self.tree = self._parse()
        self.parents: dict[Node, Node] = {}
        self.calls: dict[str, list[cst.Call]] = defaultdict(list)
        """By the last name of what is called."""
        self.bindings: dict[tuple[Node, str], list[Node]] = defaultdict(list)
        """By scope and name, in the order written."""
        self.stores: dict[str, list[cst.Attribute | cst.Subscript]] = defaultdict(list)
        """`x.key = ...` and `x["key"] = ...`, by key in snake case. "" holds computed keys."""
        self.keys: dict[str, list[Field]] = defaultdict(list)
        """Dict entries and keyword arguments, by key in snake case."""
        self.aliases: set[str] = set()
        self.order: dict[Node, int] = {}
        self._kinds: dict[type, list[Node]] = defaultdict(list)
        self._index()

    def _parse(self) -> cst.Module:
        if len(self.code) > MAX_CODE_CHARACTERS:
            raise Unreadable(f"More than {MAX_CODE_CHARACTERS >> 20} MiB of Python")
        try:
            _refuse_deep(self.code)
            _require_memory(self.code)
            # Stand-ins for undecodable bytes keep every offset as it is.
            return cst.parse_module(re.sub("[\ud800-\udfff]", "?", self.code))
        except Unreadable as error:
            raise Unreadable(str(error), self._place(error.offset)) from None
        except cst.ParserSyntaxError as error:
            line = min(max(error.raw_line, 1), len(self.lines.starts))
            offset = self._place(self.lines.starts[line - 1])
            raise Unreadable("Not valid Python, at or before this line", offset) from None
        except (cst.CSTValidationError, cst.CSTLogicError):
            raise Unreadable("Not valid Python") from None

    def _index(self) -> None:
        pending: list[Node] = [self.tree]
        while pending:
            node = pending.pop()
            self.order[node] = len(self.order)
            self._kinds[type(node)].append(node)
            below = children(node)
            self.parents.update(dict.fromkeys(below, node))
            pending += reversed(below)
        self._declared = {
            (self.scope(item), item.name.value): isinstance(self.parents[item], cst.Global)
            for item in self.all(cst.NameItem)
        }
        for node in self.order:
            for entry in entries(node):
                self.keys[entry.key].append(entry)
            match node:
                case cst.Call():
                    self.calls[last_name(node)].append(node)
                case cst.AssignTarget() | cst.AnnAssign() | cst.AugAssign() | cst.NamedExpr():
                    self._bind_target(node.target)
                case cst.For() | cst.CompFor():
                    self._bind_target(node.target)
                case cst.WithItem(asname=cst.AsName(name=target)):
                    self._bind_target(target)
                case cst.FunctionDef() | cst.ClassDef():
                    self._bind(self.scope(node), node.name.value, node)
                case cst.Param():
                    self._bind(self.parents[self.parents[node]], node.name.value, node)
                case cst.ImportAlias():
                    name = node.evaluated_alias or node.evaluated_name.partition(".")[0]
                    self._bind(self.scope(node), name, node)
                    self.aliases.update([name] if node.asname else [])

    def _bind_target(self, target: Node) -> None:
        if isinstance(target, cst.Name):
            self._bind(self.scope(target), target.value, target)
        elif isinstance(target, cst.Tuple | cst.List):
            for element in target.elements:
                self._bind_target(element.value)
        elif isinstance(target, cst.Attribute | cst.Subscript):
            found = lookup(target)
            self.stores[snake(found[1]) if found else ""].append(target)

    def _bind(self, scope: Node, name: str, node: Node) -> None:
        if (is_global := self._declared.get((scope, name))) is not None:
            scope = self.tree if is_global else self.scope(scope)
        self.bindings[scope, name].append(node)

    def all(self, kind: type[N]) -> list[N]:
        return self._kinds.get(kind, [])  # type: ignore[return-value]

    def ancestors(self, node: Node) -> Iterator[Node]:
        while node in self.parents:
            yield (node := self.parents[node])

    def scope(self, node: Node) -> Node:
        for parent in self.ancestors(node):
            # Defaults, annotations, decorators and bases are evaluated outside.
            outside = isinstance(node, cst.Parameters | cst.Decorator | cst.Arg)
            if isinstance(parent, _Scope) and not outside:
                return parent
            node = parent
        return self.tree

    @cached_property
    def _positions(self) -> Mapping[Node, CodeRange]:
        return MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def _rendered(self) -> Lines:
        return Lines(self.tree.code)

    @cached_property
    def comments(self) -> list[tuple[int, str]]:
        found = (node for node in self._positions if isinstance(node, cst.Comment))
        spans = sorted(self.span(node) for node in found)
        return [(start, self.code[start:end]) for start, end in spans]

    def span(self, node: Node) -> tuple[int, int]:
        place, starts = self._positions[node], self.lines.starts
        start, end = (
            min(starts[min(point.line, len(starts)) - 1] + point.column, len(self.code))
            for point in (place.start, place.end)
        )
        return start, end

    def text(self, node: Node) -> str:
        start, end = self.span(node)
        return self.code[start:end]

    def is_exact(self, offset: int) -> bool:
        """Whether spans on this line can be trusted: libcst drops a few odd spaces."""
        mine, theirs = self.lines, self._rendered
        if (number := mine.number(offset)) > len(theirs.starts):
            return False
        start = theirs.starts[number - 1]
        line = re.sub("[\ud800-\udfff]", "?", self.code[mine.start(offset) : mine.end(offset)])
        return line == theirs.text[start : theirs.end(start)]

    def _place(self, offset: int) -> int:
        return self.notebook.places[offset] if self.notebook else offset

    def edit(self, start: int, end: int, text: str) -> Edit:
        if self.notebook:
            text = self.notebook.spell(text, start)
            start, end = self.notebook.span(start, end)
        return Edit(self.source.path, start, end, text)

    def finding(
        self, offset: int, rule: str, message: str, edits: tuple[Edit, ...] = ()
    ) -> Finding:
        return finding_at(self.source, self._place(offset), rule, message, edits)
