"""The files of one run, and where their imports lead."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from meantime.migrate import files
from meantime.migrate.analysis.python_file import MAX_CODE_CHARACTERS, PythonFile, compiles
from meantime.migrate.analysis.syntax import Node
from meantime.migrate.notebook import cell_kinds
from meantime.migrate.source import Source, Unreadable

_NEVER_LOCAL = sys.stdlib_module_names | {"google", "livekit", "pipecat", "websockets"}


class Project:
    def __init__(self, sources: dict[Path, Source], python: set[Path]) -> None:
        self.sources = sources
        """The texts that are held. A file to be checked is added when it is parsed."""
        self.python = python
        """Every Python file to be checked."""
        self.unreadable: dict[Path, Unreadable] = {}
        self.parents: dict[Node, Node] = {}
        self.scope: list[PythonFile] = []
        """The files searched for sessions, callers and later changes to a value."""
        self._parsed: dict[Path, PythonFile | None] = {}
        self._owners: dict[Node, PythonFile] = {}
        self._imports: dict[tuple[Path, str], PythonFile | None] = {}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(python):
            if path.suffix == ".py":
                self._by_stem[module_name(path)].append(path)

    def open(
        self, paths: Sequence[Path], earlier: "Project | None", progress: Callable[[int, int], None]
    ) -> None:
        """Parse the files in scope, reusing those that an earlier pass left unchanged."""
        for path, file in earlier._parsed.items() if earlier else ():
            if file and self.sources.get(path, file.source) is file.source:
                self._keep(file.source)
                self._adopt(file)
        for done, path in enumerate(paths):
            progress(done, len(paths))
            if file := self.parse(path):
                self.scope.append(file)

    def parse(self, path: Path) -> PythonFile | None:
        if path not in self._parsed:
            self._parsed[path] = None
            try:
                self._adopt(PythonFile(self._keep(self.sources.get(path) or files.read(path))))
            except Unreadable as error:
                self.unreadable[path] = error
        return self._parsed[path]

    def _keep(self, source: Source) -> Source:
        if source.path in self.python:
            self.sources[source.path] = source
        return source

    def unparsed(self) -> list[Path]:
        return sorted(self.python - self._parsed.keys())

    def _adopt(self, file: PythonFile) -> None:
        self._parsed[file.source.path] = file
        self.parents.update(file.parents)
        self._owners.update(dict.fromkeys(file.order, file))

    def file(self, node: Node) -> PythonFile:
        return self._owners[node]

    def ancestors(self, node: Node) -> Iterator[Node]:
        return self.file(node).ancestors(node)

    def around(self, node: Node) -> list[PythonFile]:
        """The files that may call or change what a node defines."""
        file = self.file(node)
        return self.scope if file in self.scope else [file, *self.scope]

    def module(self, importer: Path, name: str) -> PythonFile | None:
        key = importer.parent, name
        if key not in self._imports:
            path = self.locate(*key)
            self._imports[key] = self.parse(path) if path else None
        return self._imports[key]

    def has_module(self, name: str) -> bool:
        return name in self._by_stem

    def locate(self, folder: Path, name: str) -> Path | None:
        parts = [part for part in name.split(".") if part]
        if dots := len(name) - len(name.lstrip(".")):
            roots = [folder, *folder.parents][dots - 1 : dots]
        elif parts[0] in _NEVER_LOCAL:
            return None
        else:
            top = files.repository_of(folder)
            above = [p for p in folder.parents if p.is_relative_to(top or _package_root(folder))]
            roots = [folder, *above]
        for root in roots:
            base = root.joinpath(*parts)
            for path in (base / "__init__.py", *([Path(f"{base}.py")] if parts else [])):
                if path in self.python or files.is_file(path):
                    return path
        if dots:
            return None
        # Otherwise it is on a path that only the deployment knows, such as `src`.
        found = [
            path
            for path in self._by_stem.get(parts[-1], ())
            if list(_module_path(path).parts[-len(parts) :]) == parts
            and _module_path(path).parents[len(parts) - 1] / "__init__.py" not in self.python
        ]
        return _nearest(found, folder)

    def beside(self, node: Node, name: str) -> Source | None:
        """The data file, such as a prompt, that a string in the code names."""
        folder = self.file(node).source.path.parent
        tail = Path(name.lstrip("./"))
        for root in (folder, *folder.parents[:2]):
            for path in (root / tail, *(root / sub / tail for sub in ("prompts", "prompt"))):
                if ".." not in tail.parts and files.is_file(path):
                    try:
                        return self.sources.get(path) or files.read(path)
                    except Unreadable:
                        return None
        return None


def syntax_error(source: Source) -> Unreadable | None:
    """Why a file that the checks have no use for would not parse."""
    suffix = source.path.suffix.lower()
    try:
        if suffix == ".ipynb":
            # Its cells may be in another language.
            cell_kinds(source.text)
        elif len(source.text) <= MAX_CODE_CHARACTERS and not compiles(source.text):
            # libcst knows syntax that is newer than the running Python.
            PythonFile(source)
    except Unreadable as error:
        return error
    return None


def _nearest(paths: list[Path], folder: Path) -> Path | None:
    def shared(path: Path) -> int:
        return sum(path.is_relative_to(parent) for parent in (folder, *folder.parents))

    return max(paths, key=shared, default=None)


def _package_root(folder: Path) -> Path:
    while files.is_file(folder / "__init__.py") and folder != folder.parent:
        folder = folder.parent
    return folder


def _module_path(path: Path) -> Path:
    return path.parent if path.stem == "__init__" else path.with_suffix("")


def module_name(path: Path) -> str:
    return _module_path(path).name
