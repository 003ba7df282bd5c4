"""The text that can end up in a value, such as a prompt or a model id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import libcst as cst

from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.flow import Flow
from meantime.migrate.analysis.syntax import Node
from meantime.migrate.analysis.values import Item, Ref, Value
from meantime.migrate.ids import ids_in
from meantime.migrate.source import Source

MAX_PIECES = 5000
_PROMPT_FILE = re.compile(r"[\w./-]{1,200}\.(?:md|txt|j2|jinja2?|prompt|ya?ml)")


@dataclass(frozen=True, slots=True)
class Piece:
    node: Node
    text: str
    """As written, with escapes in place."""


def pieces(flow: Flow, nodes: Iterable[Node]) -> list[Piece]:
    return [
        Piece(value, value.raw_value if isinstance(value, cst.SimpleString) else value.value)
        for value in made_from(flow, nodes)
        if isinstance(value, cst.SimpleString | cst.FormattedStringText)
    ]


def made_from(flow: Flow, nodes: Iterable[Node]) -> list[Value]:
    """What the expressions may be, and everything that goes into that."""
    found: list[Value] = []
    pending: list[Value] = [value for node in nodes for value in flow.origins(node)]
    seen = set(pending)
    while pending and len(seen) < MAX_PIECES:
        found.append(value := pending.pop())
        fresh = [each for each in dict.fromkeys(_ingredients(flow, value)) if each not in seen]
        seen.update(fresh)
        pending += fresh
    return found


def _ingredients(flow: Flow, value: Value) -> list[Value]:
    below: list[Node | None] = []
    match value:
        case Ref():
            return []
        case Item():
            return [value.of]
        case cst.List() | cst.Tuple() | cst.ListComp() | cst.GeneratorExp():
            return flow.elements(value)
        case cst.FunctionDef() | cst.Lambda():
            below += flow.results(value)
        case cst.Call():
            below += [syntax.receiver(value), *(arg.value for arg in value.args)]
        case cst.Dict():
            below += [element.value for element in value.elements]
        case cst.FormattedString():
            below += value.parts
        case cst.FormattedStringExpression():
            below += [value.expression]
        case cst.ConcatenatedString() | cst.BinaryOperation():
            below += [value.left, value.right]
    return [each for node in below for each in flow.origins(node)]


def model_ids(flow: Flow, nodes: Iterable[Node]) -> set[str]:
    return {model for piece in pieces(flow, nodes) for model in ids_in(piece.text)}


def prompt_files(flow: Flow, found: Iterable[Piece]) -> list[Source]:
    named = (piece for piece in found if _PROMPT_FILE.fullmatch(piece.text))
    sources = (flow.project.beside(piece.node, piece.text) for piece in named)
    return list({source.path: source for source in sources if source}.values())


def spelled(value: Value) -> str:
    """An enum member or a string, in upper case: the SDK takes either."""
    if isinstance(value, Ref):
        return value.name.rpartition(".")[2].upper()
    return (syntax.string(value) or "").upper()
