"""Keeps one MCP server connected, on an event loop of its own.

Tools are listed by code that cannot await, and one server may serve agents on several loops.
"""

import asyncio
import atexit
import logging
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

from mcp import Client, MCPError
from mcp.types import CONNECTION_CLOSED, CallToolResult, ListToolsResult, Tool

from meantime.adapters.mcp import _http_refusals

T = TypeVar("T")
Listing = dict[str, Tool]
Transport = Callable[[], AbstractAsyncContextManager[Any]]
log = logging.getLogger("meantime")

ANSWER_SECONDS = 30.0
_REDIAL_SECONDS = 1.0
_CLOSE_SECONDS = 10.0
_MOST_PAGES = 200
_MOST_TOOLS = 5_000


class Unreachable(Exception):
    """No tool was called. The text is safe to log."""


class Link:
    """`submit` and `close` may be called from any thread. The rest must be submitted."""

    def __init__(self, label: str, transport: Transport) -> None:
        self._label = label
        self._transport = transport
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._connection: _Connection | None = None
        self._holders: set[asyncio.Task[None]] = set()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if self._running is None:
                loop = asyncio.new_event_loop()
                thread = threading.Thread(
                    target=_run, args=[loop], name="meantime mcp", daemon=True
                )
                thread.start()
                self._running = loop, thread
                atexit.register(self.close)
            return asyncio.run_coroutine_threadsafe(work, self._running[0])

    def close(self) -> None:
        with self._lock:
            if self._running:
                (loop, thread), self._running = self._running, None
                atexit.unregister(self.close)
                loop.call_soon_threadsafe(loop.stop)
                thread.join(_CLOSE_SECONDS)
                self._connection = None

    async def listing(self) -> Listing:
        """The server's tools as of now, which also shows that it is alive."""
        known = self._connection
        if known and known.is_open and await asyncio.shield(known.check()):
            return known.tools
        return (await self._connected()).tools

    async def write(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """Sent at most once."""
        if not (self._connection and self._connection.is_open):
            raise Unreachable("the connection was lost")
        with _http_refusals.watching():
            return await self._connection.call(name, arguments)

    async def read(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        connection = await self._connected()
        try:
            return await connection.call(name, arguments)
        except MCPError:
            if await asyncio.shield(connection.check()):
                raise
        return await (await self._connected()).call(name, arguments)

    async def _connected(self) -> "_Connection":
        last = self._connection
        if last is None or last.is_over:
            # A server that cannot start is not started again for every call.
            pause = _REDIAL_SECONDS if last and last.failure else 0.0
            last = self._connection = _Connection(self._label)
            holder = asyncio.create_task(last.hold(self._transport, after=pause))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
        await last.dialled.wait()
        if last.failure:
            raise Unreachable(last.failure)
        return last


class _Connection:
    def __init__(self, label: str) -> None:
        self.tools: Listing = {}
        self.dialled = asyncio.Event()
        self.failure: str | None = None
        self.is_over = False
        self._label = label
        self._client: Client
        self._calls = 0
        self._unwanted = asyncio.Event()
        self._checking: asyncio.Task[bool] | None = None

    @property
    def is_open(self) -> bool:
        return self.dialled.is_set() and not self.is_over

    async def hold(self, transport: Transport, *, after: float) -> None:
        """The SDK must be entered and left by one task, which a broken transport cancels."""
        try:
            await asyncio.sleep(after)
            async with (
                asyncio.timeout(ANSWER_SECONDS) as limit,
                Client(transport(), cache=None) as self._client,
            ):
                self.tools = await self._list()
                limit.reschedule(None)
                self.dialled.set()
                await self._unwanted.wait()
        except Exception as error:
            if not self.dialled.is_set():
                self.failure = _cause(error)
            self._give_up(error)
        finally:
            self.is_over = True
            self.dialled.set()

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        self._calls += 1
        try:
            return await self._client.call_tool(name, arguments)
        except BaseException:
            self.check()
            raise
        finally:
            self._calls -= 1
            self._close_if_done()

    def check(self) -> asyncio.Task[bool]:
        """Whether the server still answers. If not, the next call makes a new connection."""
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._answers())
        return self._checking

    async def _answers(self) -> bool:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                self.tools = await self._list()
        except Exception as error:
            self._give_up(error)
        return not self.is_over

    def _give_up(self, error: Exception) -> None:
        if not self.is_over and not self.failure:
            log.warning("Lost the MCP server %s: %s.", self._label, _cause(error))
        self.is_over = True
        self._close_if_done()

    def _close_if_done(self) -> None:
        # Closing ends a server's process, which may be in the middle of another caller's write.
        if self.is_over and not self._calls:
            self._unwanted.set()

    async def _list(self) -> Listing:
        tools: Listing = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            if cursor != "":
                page = await self._client.list_tools(cursor=cursor)
            elif following := await self._page_after_empty_cursor(tools):
                page = following
            else:
                return tools
            tools |= {tool.name: tool for tool in page.tools}
            if len(tools) > _MOST_TOOLS:
                break
            if (cursor := page.next_cursor) is None:
                return tools
        raise Unreachable(f"it lists over {_MOST_TOOLS} tools or {_MOST_PAGES} pages")

    async def _page_after_empty_cursor(self, known: Listing) -> ListToolsResult | None:
        """It is a valid cursor, but some servers end with it, and then refuse it or start over."""
        try:
            page = await self._client.list_tools(cursor="")
        except MCPError as error:
            if error.code == CONNECTION_CLOSED:
                raise
            return None
        if page.tools:
            return page if any(tool.name not in known for tool in page.tools) else None
        return page if page.next_cursor else None


def _run(loop: asyncio.AbstractEventLoop) -> None:
    # On the way out the runner cancels every task, and so closes every connection.
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def _cause(error: BaseException) -> str:
    """An HTTP error's own text may quote a URL or a header, and so a secret."""
    match error:
        case BaseExceptionGroup():
            return _cause(error.exceptions[0])
        case TimeoutError():
            return f"no answer in {ANSWER_SECONDS:g} seconds"
        case OSError(strerror=str(text)):
            return text
        case MCPError():
            return repr(error.message[:200])
        case Unreachable():
            return str(error)
    return type(error).__name__
