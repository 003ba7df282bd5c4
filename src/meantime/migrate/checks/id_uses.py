"""Ids held in a name, where swapping the text would change what other code does with it."""

from collections.abc import Iterator

import libcst as cst

from meantime.migrate import ids
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.strings import pieces
from meantime.migrate.analysis.syntax import Node, positional, receiver, string
from meantime.migrate.analysis.values import Value
from meantime.migrate.rules import NEW_MODEL


def _models(program: Program, node: Node | None) -> dict[Value, str]:
    """The old and new ids that an expression may be, by the string that spells each."""
    found = ((v, m) for v in program.flow.origins(node) for m in ids.ids_in(string(v) or ""))
    return {value: model for value, model in found if ids.is_old(model) or ids.is_new(model)}


def telling_apart(program: Program, tested: set[object]) -> set[Value]:
    """Constants such as `LEGACY` in `model == LEGACY`, which would come to match the new model."""
    models = (node for session in program.sessions.all for node in session.model)
    dialled = {piece.node for piece in pieces(program.flow, models)}
    found: set[Value] = set()
    for constant, subject in _tests(program, tested):
        held = _models(program, constant)
        if len(program.flow.origins(constant)) != 1 or string(subject) is not None:
            continue
        for value, model in held.items():
            if value not in dialled or set(_models(program, subject).values()) - {model}:
                found.add(value)
    return found


def _tests(program: Program, tested: set[object]) -> Iterator[tuple[Node, Node | None]]:
    """What is tested for, and what is tested if that is known."""
    for file in program.project.scope:
        for test in file.all(cst.Comparison):
            first = test.comparisons[0]
            if isinstance(first.operator, cst.Equal | cst.NotEqual):
                sides = (test.left, first.comparator), (first.comparator, test.left)
                yield from (pair for pair in sides if _is_constant(pair[0]))
    for group in tested:
        if isinstance(group, syntax.Sequence):
            yield from ((e.value, None) for e in group.elements if _is_constant(e.value))


def _is_constant(node: Node) -> bool:
    return syntax.last_name(node).isupper()


def keys(program: Program) -> set[Value]:
    """Ids that would miss their row in a table, or land on another id's row."""
    found: set[Value] = set()
    rows: dict[Value, dict[Value, str]] = {}
    for file in program.project.scope:
        for table in file.all(cst.Dict):
            written = [e.key for e in table.elements if isinstance(e, cst.DictElement)]
            held = {v: m for key in written for v, m in _models(program, key).items()}
            if len(written) > 1 and len(set(held.values())) > 1:
                found.update(held)
            # A key that is written out is never replaced.
            if NEW_MODEL not in held.values() and not held.keys().isdisjoint(written):
                rows[table] = held
    for source, key in _lookups(program) if rows else ():
        known = {m for t in program.flow.origins(source) for m in rows.get(t, {}).values()}
        found.update(value for value, model in _models(program, key).items() if model in known)
    return found


def _lookups(program: Program) -> Iterator[tuple[Node | None, Node | None]]:
    for file in program.project.scope:
        yield from ((node.value, syntax.index_of(node)) for node in file.all(cst.Subscript))
    for call in program.flow.calls("get"):
        yield from ((receiver(call), key) for key in positional(call)[:1])
