"""Follows an expression back to where its value can come from, without running anything.

Branches are merged and a function's callers are not told apart, so the answer is what the value
may be. What cannot be followed stands for itself.
"""

from collections.abc import Iterable, Iterator

import libcst as cst
from libcst.helpers import get_full_name_for_node

from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.containers import MAX_VALUES, Containers
from meantime.migrate.analysis.names import bindings_of
from meantime.migrate.analysis.project import Project
from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.analysis.syntax import Node, last_name, lookup, positional, receiver, snake
from meantime.migrate.analysis.values import Item, Ref, Value

MAX_STEPS = 80

# Calls whose result is, for our purposes, their receiver or their first argument.
_SAME_AS_RECEIVER = frozenset(
    {"copy", "strip", "lower", "__aenter__", "__aiter__", "model_dump", "to_json_dict", "encode"}
)
_SAME_AS_ARGUMENT = frozenset(
    {"dumps", "copy", "deepcopy", "list", "tuple", "set", "frozenset", "sorted", "reversed"}
    | {"dedent", "model_validate", "enter_async_context", "wait_for", "shield", "aclosing"}
)
# Too common for a match on the name alone to mean anything.
_COMMON_METHODS = frozenset(
    {*dir(dict), *dir(list), *dir(str), *dir(set), "put", "read", "write", "close", "run"}
    | {"send", "receive", "recv", "send_client_content", "send_tool_response"}
    | {"send_realtime_input", "send_content", "send_json", "send_text"}
)


class Flow(Containers):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._origins: dict[Node, tuple[Value, ...]] = {}
        self._callers: dict[Node, list[cst.Call]] = {}
        self._open: set[tuple[str, object]] = set()
        self._steps = 0
        self.methods: dict[str, list[cst.FunctionDef]] = {}
        for file in project.scope:
            for function in file.all(cst.FunctionDef):
                if isinstance(file.scope(function), cst.ClassDef):
                    self.methods.setdefault(function.name.value, []).append(function)

    def origins(self, node: Node | None) -> tuple[Value, ...]:
        if node is None or (self._steps > MAX_STEPS and node not in self._origins):
            return ()
        if node not in self._origins:
            # A cycle finds this empty answer and ends.
            self._origins[node] = ()
            self._steps += 1
            self._origins[node] = tuple(dict.fromkeys(self._follow(node)))[:MAX_VALUES]
            self._steps -= 1
        return self._origins[node]

    def _once(self, question: str, subject: object, answers: Iterator[Value]) -> list[Value]:
        """Guards the questions that can lead back to themselves other than through `origins`."""
        if (key := (question, subject)) in self._open or len(self._open) > MAX_STEPS:
            return []
        self._open.add(key)
        found = list(dict.fromkeys(answers))[:MAX_VALUES]
        self._open.remove(key)
        return found

    def _follow(self, node: Node) -> Iterable[Value]:
        match node:
            case cst.Name(value="None" | "True" | "False"):
                return [node]
            case cst.Name():
                return self._name(node)
            case cst.IfExp():
                return self._all([node.body, node.orelse])
            case cst.BooleanOperation():
                return self._all([node.left, node.right])
            case cst.Await():
                return self.origins(node.expression)
            case cst.NamedExpr():
                return self.origins(node.value)
            case cst.Attribute() | cst.Subscript():
                return self._read(node) or [node]
            case cst.Call():
                return self._call(node) or [node]
        return [node]

    def _name(self, name: cst.Name) -> list[Value]:
        file = self.project.file(name)
        if bindings := bindings_of(file, name):
            return [value for binding in bindings for value in self.bound(binding)] or [name]
        return self._starred(file, name.value) or [Ref(f"builtins.{name.value}", file.source.path)]

    def _starred(self, file: PythonFile, name: str) -> list[Value]:
        stars = [i for i in file.all(cst.ImportFrom) if isinstance(i.names, cst.ImportStar)]
        found = [
            v for star in stars for v in self._member(Ref(_imported(star), file.source.path), name)
        ]
        return [value for value in found if not isinstance(value, Ref)] or found

    def bound(self, target: Node) -> list[Value]:
        """What a binding puts in its name, attribute or key."""
        parents, file = self.project.parents, self.project.file(target)
        parent = parents[target]
        match target, parent:
            case cst.FunctionDef() | cst.ClassDef(), _:
                return [target]
            case cst.Param() as parameter, _:
                return self._once("parameter", target, self._parameter(parameter))
            case cst.ImportAlias() as alias, cst.ImportFrom() as statement:
                return self._member(
                    Ref(_imported(statement), file.source.path), alias.evaluated_name
                )
            case cst.ImportAlias() as alias, _:
                name = alias.evaluated_name
                return [Ref(name if alias.asname else name.partition(".")[0], file.source.path)]
            case _, cst.AssignTarget():
                return list(self.origins(cst.ensure_type(parents[parent], cst.Assign).value))
            case _, cst.AnnAssign(value=value, annotation=annotation):
                return [*self.origins(value), *self._annotated(annotation)]
            case _, cst.AugAssign(value=value) | cst.NamedExpr(value=value):
                return list(self.origins(value))
            case _, cst.For(iter=iterable) | cst.CompFor(iter=iterable):
                return [item for value in self.origins(iterable) for item in self.elements(value)]
            case _, cst.AsName():
                return list(self.origins(cst.ensure_type(parents[parent], cst.WithItem).item))
            case _, cst.Element():
                return list(self._unpacked(parent))
        return []

    def _unpacked(self, element: Node) -> Iterator[Value]:
        pattern = self.project.parents[element]
        index = syntax.children(pattern).index(element)
        for value in self.bound(pattern):
            match value:
                case cst.Tuple(elements=items) | cst.List(elements=items) if index < len(items):
                    yield from self.origins(items[index].value)
                case Item(of=cst.Call() as call) if index and last_name(call) == "items":
                    yield from (v for of in self.origins(receiver(call)) for v in self._values(of))
                case Item(of=cst.Call(args=[first, *_]) as call) if last_name(call) == "enumerate":
                    yield from self.each(first.value) if index else ()
                case _:
                    yield Item(value)

    def _parameter(self, parameter: cst.Param) -> Iterator[Value]:
        parameters = cst.ensure_type(self.project.parents[parameter], cst.Parameters)
        function = self.project.parents[parameters]
        ordered = [*parameters.posonly_params, *parameters.params]
        owner = self.project.file(function).scope(function)
        if isinstance(owner, cst.ClassDef) and not _decorated(function, "staticmethod"):
            if parameter in ordered[:1]:
                yield owner
                return
            ordered = ordered[1:]
        if parameter is parameters.star_kwarg:
            # The keywords that callers pass are the fields of `**kwargs`.
            yield from self.callers(function)
            return
        yield from self.origins(parameter.default)
        for call in self.callers(function):
            if parameter in ordered[: len(args := positional(call))]:
                yield from self.origins(args[ordered.index(parameter)])
            yield from self._all(field.value for field in self.written(call, parameter.name.value))
        yield from self._annotated(parameter.annotation)

    def _annotated(self, annotation: cst.Annotation | None) -> list[Value]:
        names = (
            [n for n in syntax.walk(annotation) if isinstance(n, cst.Name)] if annotation else []
        )
        return [value for value in self._all(names) if isinstance(value, cst.ClassDef)]

    def callers(self, function: Node) -> list[cst.Call]:
        if function not in self._callers and isinstance(function, cst.FunctionDef | cst.ClassDef):
            self._callers[function] = []
            owner = self.project.file(function).scope(function)
            names = [function.name.value]
            if names == ["__init__"] and isinstance(owner, cst.ClassDef):
                names += [relative.name.value for relative in self._family(owner)]
            self._callers[function] = [
                call
                for name in names
                for call in self.calls(name, near=function)
                if function in (*self.callees(call), *self.origins(call.func))
            ]
        return self._callers.get(function, [])

    def callees(self, call: cst.Call) -> list[syntax.Function]:
        """The project's own functions that a call may run."""
        found: list[Value] = []
        for value in self.origins(call.func):
            found += self._member(value, "__init__") if isinstance(value, cst.ClassDef) else [value]
        if found == [call.func] and (name := last_name(call)) not in _COMMON_METHODS:
            # The receiver is unknown, but only one class has a method of that name.
            methods = self.methods.get(name, [])
            found = [*methods] if len(methods) == 1 and name != "__init__" else []
        return [value for value in found if isinstance(value, syntax.Function)]

    def externals(self, node: Node) -> list[str]:
        """The dotted names outside the project that a node may be, or be a subclass of."""
        values = list(self.origins(node))
        for value in self.origins(node):
            if isinstance(value, cst.ClassDef):
                values += self._all(base.value for c in self._lineage(value) for base in c.bases)
        return [value.name for value in values if isinstance(value, Ref)]

    def _call(self, call: cst.Call) -> list[Value]:
        name, args = last_name(call), positional(call)
        if any(isinstance(value, cst.ClassDef) for value in self.origins(call.func)):
            return []
        if functions := self.callees(call):
            return self._all(node for function in functions for node in self.results(function))
        if name == "super":
            owners = [n for n in self.project.ancestors(call) if isinstance(n, cst.ClassDef)]
            return self._all(base.value for owner in owners[:1] for base in owner.bases)
        if name in ("get", "get_nowait") and not args:
            queues = [q for q in self.origins(receiver(call)) if isinstance(q, cst.Call)]
            puts = [put for queue in queues for put in self._changes(queue, "put", "put_nowait")]
            return [call, *self._all(arg for put in puts for arg in positional(put))]
        if name in ("get", "getenv", "getattr", "pop", "setdefault") and args:
            defaults = [*args[1 + (name == "getattr") :], *self._keyword(call, "default")]
            return [*(self._read(call) or [call]), *self._all(defaults)]
        if name in ("Field", "field"):
            factories = self._all(self._keyword(call, "default_factory"))
            made = [r for f in factories if isinstance(f, syntax.Function) for r in self.results(f)]
            return self._all([*args[:1], *self._keyword(call, "default"), *made])
        if name == "cast" or (name in _SAME_AS_ARGUMENT and args):
            return self._all(args[1:2] if name == "cast" else args[:1])
        return list(self.origins(receiver(call))) if name in _SAME_AS_RECEIVER else []

    def _keyword(self, call: cst.Call, name: str) -> list[Node]:
        return [field.value for field in self.written(call, name)]

    def results(self, function: syntax.Function) -> list[cst.BaseExpression]:
        if isinstance(function, cst.Lambda):
            return [function.body]
        kind = cst.Yield if _decorated(function, "asynccontextmanager") else cst.Return
        file = self.project.file(function)
        exits: list[cst.Yield | cst.Return] = [*file.all(kind)]  # type: ignore[list-item]
        values = [node.value for node in exits if file.scope(node) is function]
        return [value for value in values if isinstance(value, cst.BaseExpression)]

    def _read(self, node: cst.Attribute | cst.Subscript | cst.Call) -> list[Value]:
        if found := lookup(node):
            return [
                v for base in self.origins(found[0]) for v in self._member(base, found[1], node)
            ]
        if isinstance(node, cst.Call):
            return [v for base in self.origins(receiver(node)) for v in self._values(base)]
        bases = self.origins(node.value)
        if isinstance(node, cst.Subscript) and syntax.index_of(node) is None:
            return list(bases)
        return [value for base in bases for value in self._values(base) or self.elements(base)]

    def _member(self, base: Value, name: str, read: Node | None = None) -> list[Value]:
        if isinstance(base, Ref) and isinstance(read, cst.Subscript | cst.Call):
            return []
        return self._once(name, base, self._find_member(base, name))

    def _find_member(self, base: Value, name: str) -> Iterator[Value]:
        if isinstance(base, Ref):
            found: list[Value] = []
            if module := self.project.module(base.importer, base.name):
                bindings = module.bindings.get((module.tree, name), [])
                found = [value for binding in bindings for value in self.bound(binding)]
                found = found or [v for v in self._starred(module, name) if isinstance(v, Node)]
            dot = "" if base.name.endswith(".") else "."
            yield from found or [Ref(f"{base.name}{dot}{name}", base.importer)]
        elif classes := self._classes(base):
            for owner in classes:
                yield from self._attribute(owner, name, exact=base is not owner)
        else:
            yield from self._all(field.value for field in self.fields(base, name))

    def _attribute(self, owner: cst.ClassDef, name: str, *, exact: bool) -> Iterator[Value]:
        family = self._lineage(owner) if exact else self._family(owner)
        for relative in family:
            for binding in self.project.file(relative).bindings.get((relative, name), ()):
                if _decorated(binding, "property", "cached_property"):
                    yield from self._all(self.results(cst.ensure_type(binding, cst.FunctionDef)))
                    continue
                yield from self.bound(binding)
                if isinstance(self.project.parents[binding], cst.AnnAssign):
                    # A dataclass or settings field, which the constructor can set.
                    yield from self._all(
                        value for call in self.callers(owner) for value in self._keyword(call, name)
                    )
        for file in dict.fromkeys(f for relative in family for f in self.project.around(relative)):
            for store in file.stores.get(snake(name), ()):
                owners = (c for value in self.origins(store.value) for c in self._classes(value))
                if any(each in family for each in owners):
                    yield from self.bound(store)

    def _classes(self, value: Value) -> list[cst.ClassDef]:
        values = self.origins(value.func) if isinstance(value, cst.Call) else [value]
        return [each for each in values if isinstance(each, cst.ClassDef)]

    def _lineage(self, owner: cst.ClassDef) -> list[cst.ClassDef]:
        found = [owner]
        for each in found:
            bases = self._all(base.value for base in each.bases)
            found += [
                base for base in bases if isinstance(base, cst.ClassDef) and base not in found
            ]
        return found

    def _family(self, owner: cst.ClassDef) -> list[cst.ClassDef]:
        derived = (c for f in self.project.around(owner) for c in f.all(cst.ClassDef) if c.bases)
        return [*self._lineage(owner), *(c for c in derived if owner in self._lineage(c)[1:])]


def _imported(statement: cst.ImportFrom) -> str:
    module = get_full_name_for_node(statement.module) if statement.module else ""
    return "." * len(statement.relative) + (module or "")


def _decorated(node: Node, *names: str) -> bool:
    decorators = node.decorators if isinstance(node, cst.FunctionDef) else ()
    return any(last_name(decorator.decorator) in names for decorator in decorators)
