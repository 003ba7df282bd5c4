"""What a dict, a constructor call or a list holds, counting what is put in it later."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

import libcst as cst

from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.project import Project
from meantime.migrate.analysis.syntax import Node, last_name, positional, receiver, snake, string
from meantime.migrate.analysis.values import Field, Item, Value, entries

MAX_VALUES = 500

_List = syntax.Sequence | syntax.Comprehension | cst.BinaryOperation


class Containers(ABC):
    """A base of `Flow`, since reading a container and following a value each need the other."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @abstractmethod
    def origins(self, node: Node | None) -> tuple[Value, ...]: ...

    @abstractmethod
    def bound(self, target: Node) -> list[Value]: ...

    def _all(self, nodes: Iterable[Node | None]) -> list[Value]:
        return [value for node in nodes for value in self.origins(node)]

    def calls(self, *names: str, near: Node | None = None) -> list[cst.Call]:
        files = self.project.around(near) if near else self.project.scope
        return [call for file in files for name in names for call in file.calls.get(name, ())]

    def parts(self, record: Value) -> list[Value]:
        """A record, and those merged into it by `**`, `|`, `dict()` or `update()`."""
        return _reachable(record, self._merged)

    def _merged(self, record: Value) -> list[Value]:
        merged: list[Node | None] = []
        if isinstance(record, cst.Dict):
            merged += [e.value for e in record.elements if isinstance(e, cst.StarredDictElement)]
        elif isinstance(record, cst.BinaryOperation) and isinstance(record.operator, cst.BitOr):
            merged += [record.left, record.right]
        elif isinstance(record, cst.Call):
            merged += [arg.value for arg in record.args if arg.star == "**"]
            if last_name(record) in ("dict", "update", "replace"):
                merged += positional(record)[:1]
            elif last_name(record) == "model_copy":
                updates = [a.value for a in record.args if last_name(a.keyword) == "update"]
                merged += [receiver(record), *updates]
        else:
            return []
        return [*self._all(merged), *self._changes(record, "update")]

    def _changes(self, value: Node, *methods: str) -> list[cst.Call]:
        # Only what is stored somewhere can be changed later, and this spares a search.
        if isinstance(self.project.parents[value], cst.Expr):
            return []
        return [c for c in self.calls(*methods, near=value) if value in self.origins(receiver(c))]

    def written(self, call: cst.Call, key: str) -> list[Field]:
        """The keyword that a call is given, outright or through `**`."""
        found = [field for field in entries(call) if field.key == key]
        spread = self._all(arg.value for arg in call.args if arg.star == "**")
        return found + [field for value in spread for field in self.fields(value, key)]

    def fields(self, record: Value, *keys: str) -> list[Field]:
        wanted = [snake(key) for key in keys]
        found: list[Field] = []
        for part in self.parts(record):
            if not isinstance(part, cst.Dict | cst.Call | cst.BinaryOperation):
                continue
            found += [field for field in entries(part) if field.key in wanted]
            for key in wanted:
                for store in (s for f in self.project.around(part) for s in f.stores.get(key, ())):
                    statement = self.project.parents[self.project.parents[store]]
                    if isinstance(statement, cst.Assign) and part in self.origins(store.value):
                        found.append(Field(key, statement.value, statement))
            for call in self._changes(part, "setdefault"):
                args = positional(call)
                if len(args) == 2 and (key := snake(string(args[0]) or "")) in wanted:
                    found.append(Field(key, args[1], call))
        return list(dict.fromkeys(found))

    def _values(self, record: Value) -> list[Value]:
        """Everything in a dict, for a key that is not known."""
        found: list[Value] = []
        for part in self.parts(record) if isinstance(record, cst.Dict | cst.DictComp) else ():
            if isinstance(part, cst.DictComp):
                found += self.origins(part.value)
            elif isinstance(part, cst.Dict):
                found += self._all(e.value for e in part.elements if isinstance(e, cst.DictElement))
                for store in self.project.file(part).stores.get("", ()):
                    found += self.bound(store) if part in self.origins(store.value) else ()
        return found

    def elements(self, value: Value) -> list[Value]:
        found = (e for part in _reachable(value, self._joined) for e in self._own_elements(part))
        return list(dict.fromkeys(found))[:MAX_VALUES]

    def _joined(self, value: Value) -> list[Value]:
        """The lists that `+`, `*` or `extend()` make part of this one."""
        if not isinstance(value, _List):
            return []
        joined: list[Node] = [a for c in self._changes(value, "extend") for a in positional(c)]
        if isinstance(value, cst.BinaryOperation):
            joined += [value.left, value.right]
        elif isinstance(value, syntax.Sequence):
            joined += [e.value for e in value.elements if isinstance(e, cst.StarredElement)]
        return self._all(joined)

    def _own_elements(self, value: Value) -> list[Value]:
        if isinstance(value, cst.Call) and last_name(value) == "values":
            held = [v for base in self.origins(receiver(value)) for v in self._values(base)]
            return held or [Item(value)]
        if not isinstance(value, _List):
            return [] if syntax.is_name(value, "None") else [Item(value)]
        own: list[Node] = []
        if isinstance(value, syntax.Sequence):
            own += [e.value for e in value.elements if isinstance(e, cst.Element)]
        elif isinstance(value, syntax.Comprehension):
            own.append(value.elt)
        added = self._changes(value, "append", "insert", "add")
        return self._all([*own, *(arg for call in added for arg in positional(call)[-1:])])

    def each(self, node: Node) -> list[Value]:
        """The values of something that takes one item or a list of them."""
        found: list[Value] = []
        for value in self.origins(node):
            many = isinstance(value, syntax.Sequence | syntax.Comprehension) or (
                isinstance(value, cst.BinaryOperation) and isinstance(value.operator, cst.Add)
            )
            found += self.elements(value) if many or last_name(value) == "values" else [value]
        return [value for value in dict.fromkeys(found) if not syntax.is_name(value, "None")]


def _reachable(start: Value, step: Callable[[Value], list[Value]]) -> list[Value]:
    found, seen = [start], {start}
    for value in found:
        if len(found) < MAX_VALUES:
            found += (fresh := [each for each in dict.fromkeys(step(value)) if each not in seen])
            seen.update(fresh)
    return found
