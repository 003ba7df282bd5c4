"""Passes a conversation's events to the application's `on_event`, which may be slow or fail."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from typing import Any

from meantime.core import events

log = logging.getLogger("meantime")

OnEvent = Callable[[events.Event], Any]
_MOST_UNREAD = 10_000


class EventCallback:
    def __init__(self, on_event: OnEvent, warn_once: Callable[[str], None]) -> None:
        self._on_event, self._warn_once = on_event, warn_once
        self._unread: asyncio.Queue[events.Event] = asyncio.Queue(_MOST_UNREAD)

    def put(self, event: events.Event) -> None:
        if self._unread.full():
            self._unread.get_nowait()
            self._warn_once("on_event is too slow, so its oldest events are dropped.")
        self._unread.put_nowait(event)

    async def run(self) -> None:
        """Until `Ended` has been passed on."""
        while True:
            event = await self._unread.get()
            try:
                if inspect.isawaitable(result := self._on_event(event)):
                    await result
            except Exception:
                log.exception("on_event failed on %s.", type(event).__name__)
            if isinstance(event, events.Ended):
                return
