"""Ids held in a name, where swapping the text would change what other code does with it."""

from collections.abc import Iterator

import libcst as cst

from meantime.migrate import ids
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.strings import model_ids, pieces
from meantime.migrate.analysis.syntax import Node, positional, receiver, string
from meantime.migrate.analysis.values import Value
from meantime.migrate.rules import NEW_MODEL


def _models(program: Program, node: Node | None) -> dict[Value, str]:
    """The old and new ids that an expression may be, by the string that spells each."""
    found = ((v, m) for v in program.flow.origins(node) for m in ids.ids_in(string(v) or ""))
    return {value: model for value, model in found if ids.is_old(model) or ids.is_new(model)}


def _dialled(program: Program) -> set[Node]:
    models = (node for session in program.sessions.all for node in session.model)
    return {piece.node for piece in pieces(program.flow, models)}


def telling_apart(program: Program, tested: set[object]) -> set[Value]:
    """Constants such as `LEGACY` in `model == LEGACY`, which would come to match the new model."""
    dialled = _dialled(program)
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


def named_ids(program: Program, node: Node | None) -> set[str]:
    """The Live ids that a string or a constant stands for."""
    if node is None or not (isinstance(node, syntax.String) or _is_constant(node)):
        return set()
    return set(filter(ids.is_live, model_ids(program.flow, [node])))


def renamed(program: Program) -> set[Value]:
    """Old ids that the code looks for only to put another Live model in their place."""
    flow, dialled = program.flow, _dialled(program)
    found: set[Value] = set()
    for old, new in _renames(program):
        if not (replacements := named_ids(program, new)):
            continue
        for value in (v for origin in flow.origins(old) for v in (origin, *flow.elements(origin))):
            is_used = value is not old and value in dialled
            if not is_used and replacements.isdisjoint(ids.ids_in(string(value) or "")):
                found.add(value)
    return found


def _renames(program: Program) -> Iterator[tuple[Node, Node | None]]:
    """One id or several, and what may stand in for them."""
    for file in program.project.scope:
        yield from ((row.key, row.value) for row in file.all(cst.DictElement))
        yield from ((table.key, table.value) for table in file.all(cst.DictComp))
        for test in file.all(cst.Comparison):
            for side in (test.left, test.comparisons[0].comparator):
                if isinstance(side, syntax.String | syntax.Sequence) or _is_constant(side):
                    yield side, replacement(program, test)
        for case in file.all(cst.MatchCase):
            yield from ((node, _given(case.body)) for node in syntax.walk(case.pattern))
    for call in program.flow.calls("fromkeys", "replace", "startswith", "endswith"):
        if args := positional(call):
            yield args[0], args[1] if args[1:] else replacement(program, call)


def replacement(program: Program, test: Node) -> Node | None:
    """The model, not an old one, that the code turns to when a test of the id matches."""
    operator = test.comparisons[0].operator if isinstance(test, cst.Comparison) else None
    branch = program.parents[test]
    while isinstance(branch, cst.BooleanOperation):
        branch = program.parents[branch]
    if not isinstance(branch, cst.If | cst.IfExp) or test not in syntax.walk(branch.test):
        return None
    taken = branch.orelse if isinstance(operator, cst.NotIn | cst.NotEqual) else branch.body
    given = _given(taken) if taken and isinstance(branch, cst.If) else taken
    # In `MODEL if MODEL in ALLOWED else ...` the model is kept.
    if syntax.snake(syntax.last_name(given)) in syntax.words(test):
        return None
    models = named_ids(program, given)
    return given if models and not any(map(ids.is_old, models)) else None


def _given(block: Node) -> Node | None:
    """The last value that a block assigns or returns."""
    found = [node for node in syntax.walk(block) if isinstance(node, cst.Assign | cst.Return)]
    return found[-1].value if found else None
