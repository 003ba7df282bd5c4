"""An evaluation's progress: a bar in a terminal, and a line for each call in a log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from meantime.cli.tables import visible
from meantime.testing.evaluation.records import CallRecord
from meantime.testing.evaluation.runner import Progress


class _Bar(Progress):
    def __init__(self, bar: bars.Progress) -> None:
        self._bar, self._console = bar, bar.console
        self._task = bar.add_task("", total=None)
        self._shown = 0

    def began(self, models: Sequence[str], caller: str) -> None:
        self._console.out(visible(f"Model: {', '.join(models)}. Caller: {caller}."))

    def advanced(self, calls: Sequence[CallRecord], total: int) -> None:
        failed = sum(call.verdict == "failed" for call in calls)
        so_far = f"{failed} failed, ${sum(call.dollars for call in calls):.2f}"
        self._bar.update(self._task, completed=len(calls), total=total, description=so_far)
        if not self._console.is_terminal:
            for number, call in enumerate(calls[self._shown :], self._shown + 1):
                self._console.out(f"{number}/{total} {call.id}: {call.verdict.replace('_', ' ')}")
        self._shown = len(calls)


@contextmanager
def shown() -> Iterator[Progress]:
    console = Console(stderr=True, highlight=False)
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    with bars.Progress(
        *columns,
        "{task.description}",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        yield _Bar(bar)
