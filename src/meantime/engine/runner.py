"""Calls the application's code, which may be slow, synchronous, or deaf to cancellation."""

import asyncio
import contextvars
import inspect
import logging
import random
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from meantime.core.context import Context
from meantime.core.observers import Monitor
from meantime.core.threads import DAEMON_THREADS
from meantime.engine.concurrency import Slots, enter
from meantime.tools.decorator import Tool

T = TypeVar("T")
log = logging.getLogger("meantime")

THREADS_PER_FUNCTION = 32
_CLEANUP_SECONDS = 1.0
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
        self._running: Counter[str] = Counter()
        self._ran_lately: set[str] = set()

    def take_recent_names(self) -> set[str]:
        """What has run since the last call."""
        names, self._ran_lately = self._ran_lately, set(+self._running)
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
        self, work: Coroutine[Any, Any, T], name: str, *, slots: Slots, timeout: float
    ) -> asyncio.Task[T]:
        """Run `work` in a place already taken in `slots`, which it keeps until it really ends."""
        task = self.spawn(work, name)
        self._running[name] += 1
        self._ran_lately.add(name)
        stuck = False

        def overran() -> None:
            nonlocal stuck
            stuck = True
            log.warning("%s is still running after its timeout, and keeps its slot.", name)
            slots.mark_stuck()

        def ended(_: object) -> None:
            timer.cancel()
            self._running[name] -= 1
            slots.leave(stuck=stuck)

        timer = asyncio.get_running_loop().call_later(timeout + _CLEANUP_SECONDS, overran)
        task.add_done_callback(ended)
        return task

    async def call(self, function: Callable[..., Any], *args: Any, timeout: float) -> Any:
        """Run a callback. Raises what it raises, or TimeoutError, or Busy."""
        slots = self._slots.setdefault(id(function), _slots_for(function, None))
        await enter([slots], patience=timeout)
        name = getattr(function, "__name__", "callback")
        ctx = args[0] if args and isinstance(args[0], Context) else None
        with self.monitor.callback(name, ctx) if ctx else nullcontext():
            task = self.start(self.invoke(function, *args), name, slots=slots, timeout=timeout)
            return await result_within(task, timeout)

    async def invoke(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        call = partial(function, *args, **kwargs)
        try:
            if inspect.iscoroutinefunction(function):
                return await call()
            value = await self._on_thread(call)
            return await value if inspect.isawaitable(value) else value
        except ExceptionGroup as group:
            # A task group wraps even a lone error, which may be the tool's own answer.
            if len(group.exceptions) == 1:
                raise group.exceptions[0] from group
            raise
        except (Exception, asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            raise RuntimeError(f"The function raised {type(error).__name__}.") from error

    async def close(self) -> None:
        self._closing = True
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLEANUP_SECONDS)

    async def _on_thread(self, call: Callable[[], Any]) -> Any:
        loop = asyncio.get_running_loop()
        thread = loop.run_in_executor(DAEMON_THREADS, contextvars.copy_context().run, _caught, call)
        cancelled = False
        while not thread.done():
            try:
                await asyncio.wait([thread])
            except asyncio.CancelledError:
                # A thread cannot be stopped. Outliving the cancellation keeps its slot taken.
                if self._closing:
                    thread.cancel()
                    raise
                cancelled = True
        value, error = thread.result()
        if error:
            raise error
        if cancelled and inspect.iscoroutine(value):
            value.close()
            raise asyncio.CancelledError
        return value

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # An abandoned task's error has no reader, and asyncio would print it.


async def result_within(task: asyncio.Task[T], timeout: float) -> T:
    """Unlike `asyncio.wait_for`, this does not wait for the task to accept its cancellation."""
    try:
        await asyncio.wait([task], timeout=timeout)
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


def _caught(call: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    # asyncio cannot carry every exception in a future: StopIteration would hang it.
    try:
        return call(), None
    except BaseException as error:
        return None, error
