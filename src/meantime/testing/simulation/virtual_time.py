"""An event loop whose clock jumps to the next timer, and whose connections stay in memory."""

import asyncio
import itertools
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from meantime.core.threads import DAEMON_THREADS

# Enough for messages to cross on the wire, as they do on a real one.
LATENCY = 0.01
_THREAD_SECONDS = 0.001
_THREAD_PATIENCE = 60.0
# No service listens this low, so a tool's own connection is never taken for the emulator's.
_FIRST_PORT = 1


class VirtualLoop(asyncio.SelectorEventLoop):
    """`real_io` says what was tried that this loop cannot wait for."""

    def __init__(self) -> None:
        self.now = 0.0
        self.real_io: str | None = None
        self.listeners: dict[int, _Listener] = {}
        self._ports = itertools.count(_FIRST_PORT)
        self._own_thread = threading.get_ident()
        self._lent_to_thread = False
        super().__init__(_Selector(self))

    def time(self) -> float:
        return self.now

    def refuse(self, what: str) -> OSError:
        self.real_io = self.real_io or what
        return ConnectionRefusedError(f"Virtual time cannot wait for {what}.")

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        """The work gets a real thread, and time stands still until it returns."""
        future = self.create_future()

        def work() -> None:
            self._lent_to_thread = True
            job = DAEMON_THREADS.submit(func, *args)
            try:
                error = job.exception(_THREAD_PATIENCE)
            except TimeoutError:
                error = self.refuse(f"a thread that takes over {_THREAD_PATIENCE:g} seconds")
            self._lent_to_thread = False
            if not future.done():
                future.set_exception(error) if error else future.set_result(job.result())

        self.call_later(_THREAD_SECONDS, work)
        return future

    def call_soon_threadsafe(self, *args: Any, **options: Any) -> Any:  # type: ignore[override]
        if not self._lent_to_thread and threading.get_ident() != self._own_thread:
            self.refuse("a library's own thread")
        return super().call_soon_threadsafe(*args, **options)

    async def create_server(self, protocol_factory: Any, *args: Any, **options: Any) -> Any:
        port = next(self._ports)
        self.listeners[port] = _Listener(self, protocol_factory, port)
        return self.listeners[port]

    async def create_connection(
        self, protocol_factory: Any, host: Any = None, port: Any = None, **options: Any
    ) -> Any:
        if port not in self.listeners:
            raise self.refuse(f"a connection to {host}:{port}" if host else "a connection")
        near, far = _Pipe(self, protocol_factory()), _Pipe(self, self.listeners[port].factory())
        near.peer, far.peer = far, near
        for end in (near, far):
            end.protocol.connection_made(end)
        return near, near.protocol


class _Selector(selectors.SelectSelector):
    def __init__(self, loop: VirtualLoop) -> None:
        super().__init__()
        self._loop = loop

    def register(self, fileobj: Any, events: int, data: Any = None) -> selectors.SelectorKey:
        # The first is the loop's own wake-up socket.
        if self.get_map():
            raise self._loop.refuse("a socket or a pipe")
        return super().register(fileobj, events, data)

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise self._loop.refuse("something outside the event loop")
        self._loop.now += timeout
        return []


class _Listener:
    """As much of asyncio's server, and of its socket, as websockets uses."""

    family = socket.AF_INET

    def __init__(self, loop: VirtualLoop, factory: Callable[[], Any], port: int) -> None:
        self.factory = factory
        self.sockets = [self]
        self._loop, self._port = loop, port

    def getsockname(self) -> tuple[str, int]:
        return "127.0.0.1", self._port

    def get_loop(self) -> VirtualLoop:
        return self._loop

    def is_serving(self) -> bool:
        return self._port in self._loop.listeners

    def close(self) -> None:
        self._loop.listeners.pop(self._port, None)

    async def wait_closed(self) -> None:
        pass


class _Pipe(asyncio.Transport):
    """One end of a connection. Both ends are ours and always read, so it has no flow control."""

    def __init__(self, loop: VirtualLoop, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self.protocol = protocol
        self.peer = self
        self._loop = loop
        self._closing = False
        # Timers that fall due together run in no set order, so the order is kept here.
        self._arriving: deque[bytes] = deque()

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if data and not self._closing:
            self.peer._expect(bytes(data))

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self.peer._expect(b"")
            self._loop.call_soon(self.protocol.connection_lost, None)

    abort = close

    def is_closing(self) -> bool:
        return self._closing

    def can_write_eof(self) -> bool:
        return False

    def get_write_buffer_size(self) -> int:
        return 0

    def set_write_buffer_limits(self, high: int | None = None, low: int | None = None) -> None:
        pass

    def pause_reading(self) -> None:
        pass

    resume_reading = pause_reading

    def _expect(self, data: bytes) -> None:
        self._arriving.append(data)
        self._loop.call_later(LATENCY, self._arrive)

    def _arrive(self) -> None:
        data = self._arriving.popleft()
        if self._closing:
            return
        if data:
            self.protocol.data_received(data)
        else:
            self.protocol.eof_received()
            self.close()
