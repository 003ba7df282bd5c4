"""What every check works from."""

from collections.abc import Iterable

import libcst as cst

from meantime.migrate.analysis.flow import Flow
from meantime.migrate.analysis.project import Project
from meantime.migrate.analysis.sessions import Sessions
from meantime.migrate.analysis.syntax import Function, Node
from meantime.migrate.analysis.traffic import Traffic
from meantime.migrate.edits import Edits
from meantime.migrate.source import Finding


class Program:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.file = project.file
        self.parents = project.parents
        self.flow = Flow(project)
        self.sessions = Sessions(self.flow)
        self.traffic = Traffic(self.sessions)

    def finding(
        self, node: Node, rule: str, message: str, edits: Edits = (), *, inside: int = 0
    ) -> Iterable[Finding]:
        """One finding, or none if a comment turns it off where the node or its statement starts."""
        file = self.file(node)
        start = file.span(node)[0]
        places = [start, start + inside]
        if inside:
            # A comment cannot go inside a string.
            lines = (n for n in file.ancestors(node) if isinstance(n, cst.SimpleStatementLine))
            places += [file.span(node)[1], *(file.span(line)[0] for line in lines)]
        if any(file.lines.ignores(place, rule) for place in places):
            return ()
        return (file.finding(start + inside, rule, message, edits),)

    def function(self, node: Node) -> Node:
        """The function that a node is in, or else its module."""
        functions = (n for n in self.project.ancestors(node) if isinstance(n, Function))
        return next(functions, self.file(node).tree)

    def within(self, node: Node) -> list[Node]:
        """What encloses a node inside its function, innermost first."""
        ancestors = list(self.project.ancestors(node))
        return ancestors[: ancestors.index(self.function(node))]
