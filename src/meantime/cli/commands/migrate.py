"""`meantime migrate`: find and fix what a Gemini 2.5 Live program must change for 3.8."""

import difflib
import enum
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

# With no terminal, progress is a plain line now and then, and only for a large tree.
_MANY_FILES = 1000
_LINE_EVERY = 2.0


class ReportFormat(enum.StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


def migrate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Files and folders. By default the current folder.",
            exists=True,
            show_default=False,
        ),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Make the changes that are certain.")] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Print the fixes as a patch for git apply.")
    ] = False,
    select: Annotated[
        list[str] | None, typer.Option(metavar="RULE,...", help="Run only these rules.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE,...", help="Leave these rules out.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Skip what matches, in .gitignore syntax."),
    ] = None,
    output: Annotated[
        ReportFormat, typer.Option("--format", help="How to print.")
    ] = ReportFormat.TEXT,
) -> None:
    """Check a program written for Gemini 2.5 Live against 3.8, and fix what is certain."""
    if not (find_spec("libcst") and find_spec("pathspec")):
        typer.echo("Error: this command needs: pip install 'meantime[migrate]'", err=True)
        raise typer.Exit(2)
    from meantime.migrate import report
    from meantime.migrate.diff import patch, root
    from meantime.migrate.rules import RULES
    from meantime.migrate.run import Run

    if diff and output is not ReportFormat.TEXT:
        raise typer.BadParameter("--diff prints a diff, and takes no other format.")
    # A file that was not read must not pass for clean just because other rules were selected.
    rules = _rules(select, RULES, "--select") | {"unreadable-file"} if select else set(RULES)
    rules -= _rules(ignore, RULES, "--ignore")
    with _memory_errors(), _progress() as progress:
        run = Run(paths or [Path()], rules=rules, exclude=exclude or (), progress=progress)
        run.fix() if fix or diff else run.check()
    result = run.result
    if diff:
        changed_paths = [before.path for before, _ in result.changes]
        top = root(changed_paths)
        for before, after in result.changes:
            typer.echo(patch(before, after, top), nl=False)
        if not all(path.is_relative_to(Path.cwd()) for path in changed_paths):
            _warn(
                f"Run git apply in {report.printable(str(top))}: it skips files outside its folder."
            )
        unread = [finding for finding in result.findings if finding.name == "unreadable-file"]
        for finding in unread:
            _warn(f"{report.printable(report.shown(finding.path))}: {finding.message}.")
        changed = report.count(len(result.changes), "file")
        _warn(f"Would fix {result.fixed:,} in {changed}, and leave {len(result.findings):,}.")
        raise typer.Exit(1 if result.changes or unread else 0)
    failures = run.write()
    for path, reason in failures:
        _warn(f"Error: {report.printable(report.shown(path))} was not fixed. {reason}.")
    if output is ReportFormat.TEXT:
        typer.echo("\n".join(report.as_text(result)))
    else:
        typer.echo((report.as_json if output is ReportFormat.JSON else report.as_sarif)(result))
        for note in report.notes(result):
            _warn(note)
    raise typer.Exit(2 if failures else 1 if result.findings else 0)


def _warn(text: str) -> None:
    typer.echo(text, err=True)


def _rules(given: list[str] | None, known: Collection[str], option: str) -> set[str]:
    names = {name.strip() for each in given or () for name in each.split(",") if name.strip()}
    if given and not names:
        raise typer.BadParameter("Name at least one rule.", param_hint=option)
    for name in sorted(names.difference(known)):
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The rules are {', '.join(known)}."
        raise typer.BadParameter(f"There is no rule {name!r}. {hint}", param_hint=option)
    return names


@contextmanager
def _memory_errors() -> Iterator[None]:
    # Given back on failure, to leave room for the message.
    reserve = bytearray(1 << 20)
    try:
        yield
    except Exception as error:
        del reserve
        # libcst's clean-up can raise another error on top.
        cause: BaseException | None = error
        while cause and not isinstance(cause, MemoryError):
            cause = cause.__context__
        if not cause:
            raise
        _warn("Error: out of memory. No file was changed. Name fewer folders, or use --exclude.")
        raise typer.Exit(2) from None


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    console = Console(stderr=True)
    if sys.stderr.isatty():
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("Listing files", total=None)
            yield lambda stage, done, total: bar.update(
                task, description=stage, completed=done, total=total
            )
        return
    due = time.monotonic() + _LINE_EVERY

    def line(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due or (done == 0 and total >= _MANY_FILES):
            due = time.monotonic() + _LINE_EVERY
            _warn(f"{stage}: {done:,} of {total:,} files")

    yield line
