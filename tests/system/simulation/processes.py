"""Several processes on one virtual clock, each with an event loop and threads of its own."""

import asyncio
import contextvars
import heapq
import inspect
import itertools
from collections import deque
from contextlib import suppress

import greenlet

from meantime.engine.background.recovery import POLL_SECONDS

# Starting a greenlet costs more than most of the work that it is given.
_IDLE_THREADS = []


class Callback:
    __slots__ = ("args", "context", "function", "process")

    def __init__(self, process, function, args, context):
        self.process, self.function, self.args = process, function, args
        self.context = contextvars.copy_context() if context is None else context

    def cancel(self):
        self.function = None


class Scheduler:
    """Runs one callback at a time, in an order that depends on nothing but the schedule."""

    def __init__(self):
        self.now = 0.0
        self.ready = deque()
        self._timers = []
        self._order = itertools.count()

    def add_timer(self, at, callback):
        heapq.heappush(self._timers, (at, next(self._order), callback))

    def run_for(self, seconds):
        until, ready, timers = self.now + seconds, self.ready, self._timers
        while ready or (timers and timers[0][0] <= until):
            if ready:
                callback = ready.popleft()
            else:
                at, _, callback = heapq.heappop(timers)
                self.now = max(at, self.now)
            if callback.function is not None:
                callback.process.run(callback)
        self.now = until


class Process(asyncio.AbstractEventLoop):
    """Its clock starts at `offset`, runs at `rate`, and goes on through a pause."""

    def __init__(self, scheduler, *, offset=0.0, rate=1.0):
        self.is_alive = True
        self.pauses = 0
        # While this says so, the sweep sleeps through its polls.
        self.sweep_is_idle = None
        self._scheduler, self._offset, self._rate = scheduler, offset, rate
        self._held_back = []
        self._interruptions = []
        self._tasks, self._threads = [], {}
        self._task_factory = None

    def run(self, callback):
        if self.pauses:
            self._held_back.append(callback)
        elif self.is_alive:
            asyncio._set_running_loop(self)
            callback.context.run(callback.function, *callback.args)
            if self._interruptions:
                waiting = self._interruptions
                self._interruptions = [(left - 1, action) for left, action in waiting if left]
                for left, action in waiting:
                    if not left:
                        action()

    def interrupt(self, action, *, after):
        """Call `action` between two steps of this process, once `after` more have run."""
        self._interruptions.append((after, action))

    def pause(self):
        self.pauses += 1

    def resume(self):
        self.pauses -= 1
        if not self.pauses:
            self._scheduler.ready.extend(self._held_back)
            self._held_back.clear()

    def kill(self):
        """Its code is unwound here, to no effect, or the garbage collector would do so later."""
        self.is_alive, self.pauses = False, 0
        asyncio._set_running_loop(self)
        while self._threads:
            self._threads.popitem()[0].throw()
        while self._tasks:
            coroutine = self._tasks.pop().get_coro()
            # One that never began would leave the coroutines in its arguments to be warned about.
            unstarted = coroutine.cr_frame.f_locals.values() if _is_unstarted(coroutine) else ()
            with suppress(Exception, asyncio.CancelledError):
                for each in [*filter(inspect.iscoroutine, unstarted), coroutine]:
                    each.close()

    def time(self):
        return self._offset + self._scheduler.now * self._rate

    def call_soon(self, function, *args, context=None):
        callback = Callback(self, function, args, context)
        self._scheduler.ready.append(callback)
        return callback

    call_soon_threadsafe = call_soon

    def call_later(self, delay, function, *args, context=None):
        callback = Callback(self, function, args, context)
        if delay == POLL_SECONDS and self.sweep_is_idle and _is_sweeping():
            callback.function, callback.args = self._poll, (callback, function, args)
        return self._set_timer(delay, callback)

    def _poll(self, callback, wake, args):
        # A poll is a step for an interruption to count, and what is ready would run before it.
        if not (self._interruptions or self._scheduler.ready) and self.sweep_is_idle():
            self._set_timer(POLL_SECONDS, callback)
        else:
            wake(*args)

    def _set_timer(self, delay, callback):
        # A little late, so that rounding never wakes a task before its deadline.
        self._scheduler.add_timer(self._scheduler.now + delay / self._rate + 1e-6, callback)
        return callback

    def call_at(self, when, function, *args, context=None):
        return self.call_later(when - self.time(), function, *args, context=context)

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coro, **options):
        if self._task_factory:
            task = self._task_factory(self, coro, **options)
        else:
            task = asyncio.Task(coro, loop=self, **options)
        self._tasks.append(task)
        return task

    def get_task_factory(self):
        return self._task_factory

    def set_task_factory(self, factory):
        self._task_factory = factory

    def run_in_executor(self, executor, function, *args):
        """The thread is a greenlet, which gives way only in `block`."""
        future = self.create_future()

        def work():
            self._threads[thread] = None
            try:
                settle, value = future.set_result, function(*args)
            except Exception as error:
                settle, value = future.set_exception, error
            self._threads.pop(thread, None)
            if self.is_alive and not future.done():
                settle(value)

        thread = _IDLE_THREADS.pop() if _IDLE_THREADS else greenlet.greenlet(_serve)
        thread.switch(work)
        return future

    def block(self, seconds):
        """What `time.sleep` is to a real thread."""
        if not self.is_alive:
            raise greenlet.GreenletExit
        thread = greenlet.getcurrent()
        self.call_later(seconds, thread.switch)
        thread.parent.switch()

    def get_debug(self):
        return False

    def is_closed(self):
        return False

    def call_exception_handler(self, context):
        """Only the garbage collector calls this, for the tasks of a process that was killed."""


def _serve(work):
    thread = greenlet.getcurrent()
    while True:
        work()
        _IDLE_THREADS.append(thread)
        work = thread.parent.switch()


def _is_sweeping():
    task = asyncio.current_task()
    return task is not None and task.get_name() == "meantime ledger sweep"


def _is_unstarted(coroutine):
    return inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED
