"""Reads a framework's stream ahead of the application, so that a slow one delays no tool."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Generic, Self, TypeVar

from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.core.protocols import model_events

T = TypeVar("T")
# Minutes of speech. Past it the stream is not read until the application catches up.
_MOST_UNREAD = 5_000


class ReadAhead(Generic[T]):
    """Tells the driver of each item as it comes, and ends the driver when the stream ends."""

    def __init__(
        self,
        driver: FrameworkDriver,
        stream: AsyncGenerator[T],
        signals: Callable[[T], list[model_events.ModelEvent]],
    ) -> None:
        self._driver = driver
        # Each item, and whether it has speech.
        self._unread: asyncio.Queue[tuple[T, bool] | None] = asyncio.Queue(_MOST_UNREAD)
        self._unread_speech = 0
        self._error: Exception | None = None
        self._reader = asyncio.create_task(self._read(stream, signals), name="meantime reader")
        self._reader.add_done_callback(self._mark_the_end)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        drained = self._reader.done() and self._unread.empty()
        if drained or (entry := await self._unread.get()) is None:
            raise self._error or StopAsyncIteration
        item, has_speech = entry
        self._unread_speech -= has_speech
        return item

    def stop(self) -> None:
        self._reader.cancel()

    async def close(self) -> None:
        self.stop()
        await self._driver.close()
        await asyncio.wait([self._reader])

    async def _read(
        self, stream: AsyncGenerator[T], signals_of: Callable[[T], list[model_events.ModelEvent]]
    ) -> None:
        try:
            async with aclosing(stream):
                async for item in stream:
                    signals = signals_of(item)
                    self._driver.on_model_events(signals, player_is_behind=self._unread_speech > 0)
                    has_speech = any(isinstance(s, model_events.Speech) and s.pcm for s in signals)
                    self._unread_speech += has_speech
                    await self._unread.put((item, has_speech))
        except Exception as error:
            self._error = error
        self._driver.stop(lost=self._error is not None)

    def _mark_the_end(self, reader: object) -> None:
        if not self._unread.full():
            self._unread.put_nowait(None)
