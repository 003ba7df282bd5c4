"""Runs a command that holds conversations, and makes sure that the process exits."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any

_EXIT_SECONDS = 3.0


def run_to_exit(work: Coroutine[Any, Any, None]) -> None:
    """Python would wait for ever on a hung pool thread, or a task that ignores cancellation."""
    # A full collection would walk every module again, and hold up each call's audio meanwhile.
    gc.freeze()
    with asyncio.Runner(loop_factory=_loop_factory()) as runner:
        try:
            runner.run(work)
        finally:
            deadline = threading.Timer(_EXIT_SECONDS, _exit, [sys.exception()])
            deadline.daemon = True
            deadline.start()


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    if sys.platform == "win32":
        return None
    import uvloop

    return uvloop.new_event_loop


def _exit(error: BaseException | None) -> None:
    cause = f" ({error!r})" if error else ""
    print(f"Exiting{cause} while a tool is still running past its timeout.", file=sys.stderr)
    sys.stdout.flush()
    os._exit(1 if error else 0)
