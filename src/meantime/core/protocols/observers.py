"""How records and telemetry follow a conversation without taking its events from the reader."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.outcome import Status
from meantime.core.protocols.model import Capabilities
from meantime.core.writes.operation import Operation

log = logging.getLogger("meantime")


class Watched(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def caller(self) -> Caller: ...

    @property
    def capabilities(self) -> Capabilities:
        """Of the model that has the conversation now."""

    @property
    def meter(self) -> Any:
        """The conversation's one `Meter`, for the samples behind its figures."""

    def stats(self) -> Any:
        """The `Stats` so far. Safe to call from `observe`."""

    def context(self) -> Context:
        """A new one, for the application's hooks."""

    def operation(self, operation_id: str) -> Operation | None:
        """One of its recent writes."""


class Observer(Protocol):
    def observe(self, event: events.Event) -> None:
        """Called on the event loop with every event, `Ended` last. It must not wait."""


Watcher = Callable[[Watched], Observer | None]


class Observers:
    """The observers of one conversation. One that raises is dropped, and the call goes on."""

    def __init__(self, watchers: Iterable[Watcher], watched: Watched) -> None:
        self._all: list[Observer] = []
        for watcher in watchers:
            try:
                if observer := watcher(watched):
                    self._all.append(observer)
            except Exception:
                log.exception("A conversation could not be observed.")

    def add(self, observer: Observer) -> None:
        self._all.append(observer)

    def observe(self, event: events.Event) -> None:
        for observer in self._all:
            try:
                observer.observe(event)
            except Exception:
                log.exception("%s failed, and sees no more of this call.", type(observer).__name__)
                self._all = [other for other in self._all if other is not observer]


@dataclass(slots=True)
class Verdict:
    """How a run of a write ended. One that is cut off keeps these defaults."""

    status: Status = "unknown"
    error: str | None = "cancelled"
    retries: int = 0
    outcome: dict[str, Any] | None = None


class Monitor:
    """How telemetry surrounds the application's code, which no event can do.

    This one does nothing. Tasks and threads begun inside a block inherit what it set.
    """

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
