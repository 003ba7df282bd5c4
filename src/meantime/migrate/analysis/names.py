"""Which bindings a name can refer to."""

import libcst as cst

from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.analysis.syntax import Node


def bindings_of(file: PythonFile, name: cst.Name) -> list[Node]:
    scope = home = file.scope(name)
    while True:
        visible = scope is home or not isinstance(scope, cst.ClassDef)
        if visible and (found := file.bindings.get((scope, name.value))):
            if scope is not home:
                return found
            # In a class body, `model = model` reads the name from outside.
            if reaching := _reaching(file, name, found):
                return reaching
        if scope is file.tree:
            return []
        scope = file.scope(scope)


def _reaching(file: PythonFile, use: cst.Name, bindings: list[Node]) -> list[Node]:
    """Drop what is overwritten before the use, or only written after it.

    Scripts and notebooks reuse names such as `config` for different APIs.
    """
    around = set(file.ancestors(use))
    home = file.scope(use)
    loops = {node for node in around if isinstance(node, cst.For | cst.While)}
    earlier: list[Node] = []
    others: list[Node] = []
    settled = False
    for binding in bindings:
        holder = file.parents[binding]
        statement = file.parents[holder] if isinstance(holder, cst.AssignTarget) else holder
        assigned = isinstance(statement, cst.Assign | cst.AnnAssign)
        if not (assigned or isinstance(holder, cst.For)) or file.scope(binding) is not home:
            others.append(binding)
        elif isinstance(holder, cst.For) and holder.body in around:
            earlier, others, settled = [binding], [], True
        elif file.order[binding] < file.order[use] and statement not in around:
            block = file.parents.get(file.parents[statement])
            if assigned and block in around and getattr(statement, "value", None):
                earlier, others, settled = [], [], True
            earlier.append(binding)
        elif not settled and loops.intersection(file.ancestors(binding)):
            others.append(binding)
    return earlier + others
