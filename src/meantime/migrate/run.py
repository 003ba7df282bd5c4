"""One run: read, check, and apply fixes until nothing more changes."""

import dataclasses
import sys
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from meantime.migrate import files, ids
from meantime.migrate.analysis import scope
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.project import Project, syntax_error
from meantime.migrate.checks import (
    content,
    declarations,
    model_ids,
    prompts,
    reader,
    replies,
    settings,
)
from meantime.migrate.source import Edit, Finding, Source, Unreadable, finding_at

MAX_PASSES = 12
# libcst renders a chain of terms by recursion, at several frames a term.
_FRAMES = 20_000
_CHECKS = (model_ids, settings, content, declarations, replies, prompts, reader)

Progress = Callable[[str, int, int], None]


@dataclass
class Result:
    rules: Collection[str]
    findings: list[Finding] = field(default_factory=list)
    changes: list[tuple[Source, Source]] = field(default_factory=list)
    """Each changed file, before and after."""
    fixed: int = 0
    files: int = 0
    sessions: int = 0
    other_sessions: int = 0
    outside: list[Path] = field(default_factory=list)
    """Imported files that have findings but were not among those to check."""
    ignored_dotenv: list[Path] = field(default_factory=list)


class Run:
    def __init__(
        self,
        paths: Sequence[Path],
        *,
        rules: Collection[str],
        exclude: Sequence[str] = (),
        progress: Progress = lambda stage, done, total: None,
    ) -> None:
        self._progress = progress
        self._project: Project | None = None
        self._named = {path.resolve() for path in paths}
        listing = files.list_files(sorted(self._named), exclude)
        self._unread = {path: Unreadable(reason) for path, reason in listing.closed}
        self._excluded = files.Excluded(exclude)
        self._sources: dict[Path, Source] = {}
        """Only the files that have to do with Live."""
        self._python: set[Path] = set()
        self._malformed: list[Finding] = []
        self.result = Result(rules, files=len(listing.files), ignored_dotenv=listing.ignored_dotenv)
        for done, path in enumerate(listing.files):
            progress("Reading", done, len(listing.files))
            try:
                source = files.read(path)
            except Unreadable as error:
                # A large data file is no part of the program.
                if path.suffix in files.PYTHON or path in self._named or not error.too_large:
                    self._unread[path] = error
                continue
            if path.suffix.lower() in files.PYTHON:
                self._python.add(path)
                is_kept = scope.is_about_live(source.text)
            else:
                is_kept = "gemini-" in source.text and any(
                    map(ids.is_live, ids.ids_in(source.text))
                )
            if is_kept:
                self._sources[path] = source
        chosen = scope.choose(Project(self._sources, self._python))
        self._scope = sorted(chosen | (self._named & self._python))

    def check(self) -> None:
        with _deep_recursion():
            project = Project(self._sources, self._python)
            project.open(
                self._scope, self._project, lambda *count: self._progress("Checking", *count)
            )
            program = Program(project)
            found = [finding for module in _CHECKS for finding in module.check(program)]
            if self._project is None and "unreadable-file" in self.result.rules:
                self._screen(project.unparsed())
            self._project = project
        found += self._malformed
        parsed = {file.source.path for file in project.scope}
        for path, source in self._sources.items():
            found += () if path in parsed else model_ids.check_text(source)
        for path, error in (self._unread | project.unreadable).items():
            source = self._sources.get(path, Source(path, ""))
            found.append(finding_at(source, error.offset, "unreadable-file", str(error)))
        unique = {(f.path, f.line, f.column, f.name, f.message): f for f in sorted(found)[::-1]}
        chosen = sorted(f for f in unique.values() if f.name in self.result.rules)
        self.result.findings = [self._vetted(f) for f in chosen if self._is_reported(f.path)]
        self.result.outside = sorted({f.path for f in chosen if not self._is_reported(f.path)})
        self.result.sessions = len(program.sessions.all)
        self.result.other_sessions = len(program.sessions.elsewhere)

    def _screen(self, paths: list[Path]) -> None:
        for done, path in enumerate(paths):
            self._progress("Parsing", done, len(paths))
            try:
                source = files.read(path)
            except Unreadable as error:
                self._unread[path] = error
                continue
            if fault := syntax_error(source):
                self._malformed.append(
                    finding_at(source, fault.offset, "unreadable-file", str(fault))
                )

    def _is_reported(self, path: Path) -> bool:
        if path in self._sources or path in self._python or path in self._unread:
            return True
        # A prompt is read only when the code names it.
        inside = any(path.is_relative_to(folder) for folder in self._named)
        return inside and path.suffix not in files.PYTHON and not self._excluded.has(path)

    def _vetted(self, finding: Finding) -> Finding:
        sources = [self._sources.get(edit.path) for edit in finding.edits]
        writable = all(source and source.lossless for source in sources)
        return finding if writable else dataclasses.replace(finding, edits=())

    def fix(self) -> None:
        """Work out the fixed text of each file. Nothing is written."""
        before: dict[Path, Source] = {}
        self.check()
        for _ in range(MAX_PASSES):
            chosen = _compatible(self.result.findings)
            if not chosen:
                break
            earlier, broken = dict(self._sources), self._broken()
            before = earlier | before
            by_path: dict[Path, set[Edit]] = defaultdict(set)
            for edit in (edit for finding in chosen for edit in finding.edits):
                by_path[edit.path].add(edit)
            self._sources = earlier | {p: _apply(earlier[p], edits) for p, edits in by_path.items()}
            self.check()
            if spoiled := self._broken() - broken:
                # Never hand back code that no longer parses: give up on fixing those files.
                kept = {
                    path: dataclasses.replace(earlier[path], lossless=False) for path in spoiled
                }
                self._sources = earlier | kept
                self.check()
            else:
                self.result.fixed += len(chosen)
        self.result.changes = [
            (source, self._sources[path])
            for path, source in sorted(before.items())
            if source.text != self._sources[path].text
        ]

    def _broken(self) -> set[Path]:
        return self._project.unreadable.keys() & self._sources.keys() if self._project else set()

    def write(self) -> list[tuple[Path, str]]:
        """Write the changes, and return the files that could not be written, with the reason."""
        failures = []
        for before, after in list(self.result.changes):
            try:
                files.replace(before, after)
            except OSError as error:
                failures.append((before.path, error.strerror or "It cannot be written"))
                self._sources[before.path] = before
                self.result.changes.remove((before, after))
        if failures:
            left = len(self.result.findings)
            self.check()
            self.result.fixed = max(0, self.result.fixed - (len(self.result.findings) - left))
        return failures


@contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _compatible(findings: list[Finding]) -> list[Finding]:
    """Fixes that do not touch each other. The rest wait for the next pass."""
    chosen: list[Finding] = []
    taken: list[Edit] = []

    def is_free(edit: Edit) -> bool:
        index = bisect(taken, edit)
        return not any(
            other.path == edit.path and edit.start <= other.end and other.start <= edit.end
            for other in taken[max(0, index - 2) : index + 2]
        )

    for finding in findings:
        if finding.edits and all(map(is_free, finding.edits)):
            chosen.append(finding)
            for edit in finding.edits:
                insort(taken, edit)
    return chosen


def _apply(source: Source, edits: set[Edit]) -> Source:
    kept, position = [], 0
    for edit in sorted(edits):
        kept += [source.text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return dataclasses.replace(source, text="".join(kept) + source.text[position:])
