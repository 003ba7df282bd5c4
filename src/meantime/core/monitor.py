"""How telemetry surrounds the application's code, which no event can do."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from meantime.core.context import Context
from meantime.core.outcome import Status
from meantime.core.writes.operation import Operation


@dataclass(slots=True)
class Verdict:
    """How a run of a write ended. One that is cut off keeps these defaults."""

    status: Status = "unknown"
    error: str | None = "cancelled"
    retries: int = 0
    outcome: dict[str, Any] | None = None


class Monitor:
    """This one does nothing. Tasks and threads begun inside a block inherit what it set."""

    def serving(self, ctx: Context) -> AbstractContextManager[object]:
        """Around the work for one tool call."""
        return nullcontext()

    def attending(self, op: Operation) -> AbstractContextManager[object]:
        """Around any work on a write, whose conversation may be over or elsewhere."""
        return nullcontext()

    def callback(self, name: str, ctx: Context) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def running(self, op: Operation) -> Iterator[Verdict]:
        """Around one run of a write. Whoever runs it fills in the verdict."""
        yield Verdict()

    def write_changed(self, op: Operation) -> None:
        """This process has given a write a new status."""
