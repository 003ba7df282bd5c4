"""Calls the application's code, which may be slow, synchronous, or deaf to cancellation."""

import asyncio
import contextvars
import inspect
import logging
import random
import threading
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from meantime.core.context import Context
from meantime.core.countdown import Countdown
from meantime.core.protocols.observers import Monitor
from meantime.core.threads import DAEMON_THREADS
from meantime.engine.concurrency import Slots, enter
from meantime.engine.containment import Contained, containing, ordinary
from meantime.tools.decorator import Tool
from meantime.tools.results.lazy import produced, produced_on_thread

T = TypeVar("T")
log = logging.getLogger("meantime")

THREADS_PER_FUNCTION = 32
_CLEANUP_SECONDS = 1.0
# A countdown may stand still with next to nothing left.
_SHORTEST_WAIT = 0.05
_TOOL_SLOTS: WeakKeyDictionary[asyncio.AbstractEventLoop, WeakKeyDictionary[object, Slots]] = (
    WeakKeyDictionary()
)


class Runner:
    """Owns every task that runs application code, for the life of the engine."""

    def __init__(self, monitor: Monitor | None = None) -> None:
        self.monitor = monitor or Monitor()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._slots: dict[int, Slots] = {}
        self._closing = False
        self._blockers: set[str] = set()

    def take_blockers(self) -> set[str]:
        """The functions whose own code has held the event loop since the last call."""
        names, self._blockers = self._blockers, set()
        return names

    @property
    def abandoned(self) -> int:
        """Threads and tasks still running after their timeout."""
        return sum(slots.stuck for slots in self._slots.values())

    def spawn(self, work: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=f"meantime {name}")
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def slots(self, tool: Tool) -> Slots:
        """The limit on a tool's runs, shared by every agent on this event loop."""
        key = id(tool.signature)
        if key not in self._slots:
            slots = _slots_for(tool.function, tool.policy.concurrency)
            by_tool = _TOOL_SLOTS.setdefault(asyncio.get_running_loop(), WeakKeyDictionary())
            self._slots[key] = by_tool.setdefault(tool.signature, slots)
        return self._slots[key]

    def start(
        self, work: Coroutine[Any, Any, T], name: str, *, slots: Slots, timeout: float | Countdown
    ) -> asyncio.Task[T]:
        """Run `work` in a place already taken in `slots`, which it keeps until it really ends."""
        with containing(on_block=lambda: self._blockers.add(name)):
            task = self.spawn(work, name)
        stuck, loop, countdown = False, asyncio.get_running_loop(), _counting(timeout)
        timer: asyncio.TimerHandle | None = None

        def overran() -> None:
            nonlocal stuck, timer
            if countdown.has_paused and (left := countdown.left() + _CLEANUP_SECONDS) > 0:
                timer = loop.call_later(max(left, _SHORTEST_WAIT), overran)
                return
            stuck = True
            log.warning("%s is still running after its timeout, and keeps its slot.", name)
            slots.mark_stuck()

        def ended(_: object) -> None:
            assert timer
            timer.cancel()
            slots.leave(stuck=stuck)

        timer = loop.call_later(countdown.left() + _CLEANUP_SECONDS, overran)
        task.add_done_callback(ended)
        return task

    async def call(
        self, function: Callable[..., Any], *args: Any, timeout: float, traced: bool = True
    ) -> Any:
        """Run a callback. Raises what it raises, or TimeoutError, or Busy."""
        slots = self._slots.setdefault(id(function), _slots_for(function, None))
        await enter([slots], patience=timeout)
        name = getattr(function, "__name__", "callback")
        ctx = args[0] if traced and args and isinstance(args[0], Context) else None
        with self.monitor.callback(name, ctx) if ctx else nullcontext():
            task = self.start(self.invoke(function, *args), name, slots=slots, timeout=timeout)
            return await result_within(task, timeout)

    async def invoke(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call the function and produce its result, with nothing in it left to run later."""
        return await Contained(self._invoke(function, partial(function, *args, **kwargs)))

    async def _invoke(self, function: Callable[..., Any], call: Callable[[], Any]) -> Any:
        try:
            value = call() if inspect.iscoroutinefunction(function) else await self._on_thread(call)
            return await produced(await value if inspect.isawaitable(value) else value)
        except ExceptionGroup as group:
            # A task group wraps even a lone error, which may be the tool's own answer.
            if len(group.exceptions) == 1:
                raise group.exceptions[0] from group
            raise

    async def close(self) -> None:
        self._closing = True
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLEANUP_SECONDS)

    async def _on_thread(self, call: Callable[[], Any]) -> Any:
        loop = asyncio.get_running_loop()
        cancelled, run = threading.Event(), contextvars.copy_context().run
        thread = loop.run_in_executor(DAEMON_THREADS, run, _caught, call, cancelled)
        while not thread.done():
            try:
                await asyncio.wait([thread])
            except asyncio.CancelledError:
                cancelled.set()
                # A thread cannot be stopped. Outliving the cancellation keeps its slot taken.
                if self._closing:
                    thread.cancel()
                    raise
        value, error = thread.result()
        if error:
            raise error
        if cancelled.is_set() and inspect.iscoroutine(value):
            value.close()
            raise asyncio.CancelledError
        return value

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # An abandoned task's error has no reader, and asyncio would print it.


def _counting(timeout: float | Countdown) -> Countdown:
    if isinstance(timeout, Countdown):
        return timeout
    return Countdown(timeout, asyncio.get_running_loop().time)


async def result_within(task: asyncio.Task[T], timeout: float | Countdown) -> T:
    """Unlike `asyncio.wait_for`, this does not wait for the task to accept its cancellation."""
    countdown = _counting(timeout)
    try:
        await asyncio.wait([task], timeout=countdown.left())
        while not task.done() and countdown.has_paused and countdown.left() > 0:
            await asyncio.wait([task], timeout=max(countdown.left(), _SHORTEST_WAIT))
    finally:
        overdue = task.cancel()
    if overdue:
        raise TimeoutError
    if task.cancelled():
        raise RuntimeError("The function raised CancelledError.")
    return task.result()


def backoff(attempt: int) -> float:
    """Seconds to wait after a failed attempt, counted from 1."""
    return min(0.1 * 2.0 ** min(attempt - 1, 10), 2.0) * random.uniform(1.0, 1.5)


def _slots_for(function: Callable[..., Any], concurrency: int | None) -> Slots:
    # Whatever needs threads has a limit.
    default = None if inspect.iscoroutinefunction(function) else THREADS_PER_FUNCTION
    return Slots(concurrency or default)


def _caught(
    call: Callable[[], Any], cancelled: threading.Event
) -> tuple[Any, BaseException | None]:
    # asyncio cannot carry every exception in a future: StopIteration would hang it.
    try:
        # On the function's own thread, to which a cursor may belong.
        return produced_on_thread(call(), cancelled.is_set), None
    except (Exception, asyncio.CancelledError) as error:
        return None, error
    except BaseException as error:
        failure = ordinary(error)
        failure.__cause__ = error
        return None, failure
