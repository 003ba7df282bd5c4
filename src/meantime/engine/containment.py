"""Keeps an exit in the application's code, or in a task that it starts, from ending the process."""

import asyncio
import signal
import time
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_BLOCKING_SECONDS = 0.25
# Set in the application's tasks, and so in every task that they start.
_ON_BLOCK: ContextVar[Callable[[], None] | None] = ContextVar("on_block", default=None)


class Contained(Coroutine[Any, Any, Any], Generator[Any, Any, Any]):
    """A coroutine that raises only ordinary errors, and reports a step that holds the loop."""

    def __init__(self, work: Any, on_block: Callable[[], None] | None = None) -> None:
        self._work, self._on_block = work, on_block

    def __await__(self) -> Generator[Any, Any, Any]:
        return self

    def __getattr__(self, name: str) -> Any:
        # Debuggers and anyio read a task's `cr_frame` and the like.
        return getattr(self._work, name)

    def send(self, value: Any) -> Any:
        return self._step(self._work.send, value)

    def throw(self, *error: Any) -> Any:
        return self._step(self._work.throw, *error)

    def close(self) -> None:
        self._work.close()

    def _step(self, resume: Callable[..., Any], *args: Any) -> Any:
        began = time.perf_counter()
        try:
            return resume(*args)
        except (Exception, asyncio.CancelledError):
            raise
        except BaseException as error:
            # Only Python's own handler turns a real Ctrl-C into this error at once.
            unhandled = signal.getsignal(signal.SIGINT) is signal.default_int_handler
            if unhandled and isinstance(error, KeyboardInterrupt):
                raise
            raise ordinary(error) from error
        finally:
            if self._on_block and time.perf_counter() - began > _BLOCKING_SECONDS:
                self._on_block()


def ordinary(error: BaseException) -> Exception:
    return RuntimeError(f"The function raised {type(error).__name__}.")


@contextmanager
def containing(on_block: Callable[[], None]) -> Iterator[None]:
    """Tasks made in this block are contained, and so are all that descend from them.

    asyncio lets a task's SystemExit out of the loop itself, so no caller could catch it.
    """
    loop = asyncio.get_running_loop()
    if not isinstance(factory := loop.get_task_factory(), _TaskFactory):
        loop.set_task_factory(_TaskFactory(factory))
    token = _ON_BLOCK.set(on_block)
    try:
        yield
    finally:
        _ON_BLOCK.reset(token)


class _TaskFactory:
    def __init__(self, earlier: Callable[..., Any] | None) -> None:
        self._earlier = earlier

    def __call__(self, loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> Any:
        if (on_block := _ON_BLOCK.get()) and asyncio.iscoroutine(work):
            work = Contained(work, on_block)
        if self._earlier:
            return self._earlier(loop, work, **options)
        return asyncio.Task(work, loop=loop, **options)
