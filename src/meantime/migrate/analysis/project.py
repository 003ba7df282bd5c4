"""The files of one run: which to parse, and where imports lead."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from meantime.migrate import files
from meantime.migrate.analysis.python_file import MAX_CODE_CHARACTERS, PythonFile, compiles
from meantime.migrate.analysis.syntax import Node
from meantime.migrate.notebook import cell_kinds
from meantime.migrate.source import Source, Unreadable

# Text that makes a file worth parsing. Nothing is reported on this evidence alone.
_LIVE = re.compile(
    r"\.live\b|LiveConnect|live_connect|BidiGenerateContent|RealtimeModel|Gemini\w*Live|run_live"
    r"|native.audio|NATIVE.AUDIO|[rR]esponse_?[mM]odalities|gemini[\w.-]{0,20}-live"
    r"|client_?[cC]ontent|tool_?[rR]esponse|realtime_?[iI]nput|LiveRequestQueue"
)
_NEARBY = re.compile(
    r"genai|google\.adk|livekit|pipecat|[cC]ancellation|[fF]unction_?[dD]eclaration|end_of_turn"
    r"|function_?[cC]alls|[gG]emini-|GEMINI\w*MODEL"
)
_HINTS = (
    *("live", "gemini", "genai", "google.adk", "pipecat", "bidi", "native", "realtime", "modalit"),
    *("client_content", "clientcontent", "tool", "function", "cancellation", "end_of_turn"),
)
_NEVER_LOCAL = sys.stdlib_module_names | {"google", "livekit", "pipecat", "websockets"}
_IMPORT = re.compile(r"(?:from|import) [\w., ]+(?:\([^()]*\))?")


class Project:
    def __init__(self, sources: dict[Path, Source], named: set[Path]) -> None:
        self.sources = sources
        self.unreadable: dict[Path, Unreadable] = {}
        self.parents: dict[Node, Node] = {}
        self.scope: list[PythonFile] = []
        """The files searched for sessions, callers and later changes to a value."""
        self._named = named
        self._parsed: dict[Path, PythonFile | None] = {}
        self._owners: dict[Node, PythonFile] = {}
        self._imports: dict[tuple[Path, str], PythonFile | None] = {}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in sources:
            if path.suffix == ".py":
                self._by_stem[_stem(path)].append(path)

    def open(self, earlier: "Project | None", progress: Callable[[int, int], None]) -> None:
        """Parse the files in scope, reusing those that an earlier pass left unchanged."""
        for path, file in earlier._parsed.items() if earlier else ():
            if file and self.sources.get(path, file.source) is file.source:
                self._adopt(file)
        paths = self._relevant()
        for done, path in enumerate(paths):
            progress(done, len(paths))
            if file := self.parse(path):
                self.scope.append(file)

    def _relevant(self) -> list[Path]:
        python = {p: s.text for p, s in self.sources.items() if p.suffix.lower() in files.PYTHON}
        # Plain searches are many times faster than the patterns, and rule out most files.
        hinted = {p: text for p, text in python.items() if _has_any(text.lower(), _HINTS)}
        chosen = {path for path, text in hinted.items() if _LIVE.search(text)}
        # A caller can hand over the config, and its own caller the tools.
        for _ in range(2):
            stems = {_stem(path) for path in chosen}
            chosen |= {path for path, text in python.items() if _imports_any(text, stems)}
        # With no Live code anywhere, a project on the other Gemini APIs is not parsed at all.
        nearby = {path for path, text in hinted.items() if chosen and _NEARBY.search(text)}
        return sorted(chosen | nearby | (self._named & python.keys()))

    def parse(self, path: Path) -> PythonFile | None:
        if path not in self._parsed:
            self._parsed[path] = None
            try:
                self._adopt(PythonFile(self.sources.get(path) or files.read(path)))
            except Unreadable as error:
                self.unreadable[path] = error
        return self._parsed[path]

    def unparsed(self) -> list[Source]:
        rest = (source for path, source in self.sources.items() if path not in self._parsed)
        return [source for source in rest if source.path.suffix.lower() in files.PYTHON]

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
            path = self._locate(*key)
            self._imports[key] = self.parse(path) if path else None
        return self._imports[key]

    def _locate(self, folder: Path, name: str) -> Path | None:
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
                if path in self.sources or files.is_file(path):
                    return path
        if dots:
            return None
        # Otherwise it is on a path that only the deployment knows, such as `src`.
        found = [
            path
            for path in self._by_stem.get(parts[-1], ())
            if list(_module_path(path).parts[-len(parts) :]) == parts
            and _module_path(path).parents[len(parts) - 1] / "__init__.py" not in self.sources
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


def _has_any(text: str, words: Iterable[str]) -> bool:
    return any(word in text for word in words)


def _imports_any(text: str, stems: set[str]) -> bool:
    if not _has_any(text, stems):
        return False
    return not stems.isdisjoint(re.findall(r"\w+", " ".join(_IMPORT.findall(text))))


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


def _stem(path: Path) -> str:
    return _module_path(path).name
