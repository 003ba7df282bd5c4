"""Runs the lazy parts of a result to their end. They are the tool's code, and may be its effect."""

import asyncio
import copy
import dataclasses
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from meantime.core.errors import ToolError
from meantime.tools.results.output import MAX_DEPTH

MAX_ITEMS = 1_000_000
# Rows are alike, so this many in a row with nothing lazy end the search of their collection.
_PLAIN_IN_A_ROW = 100
_VALUES_BETWEEN_PAUSES = 1_000
_SECONDS_BETWEEN_PAUSES = 0.002
_SCALARS = frozenset({type(None), bool, int, float, str})


class PartlyProduced(Exception):
    """A ToolError, its cause, came after some items. It cannot mean that nothing happened."""


async def produced(value: Any) -> Any:
    """The value with a list for each iterator. Other tasks, and a timeout, get their turns."""
    return await _Producer(None).whole(value, 0)


def produced_on_thread(value: Any, is_cancelled: Callable[[], bool]) -> Any:
    """The same, but for async iterators, which are left for the loop."""
    try:
        _Producer(is_cancelled).whole(value, 0).send(None)
    except StopIteration as finished:
        return finished.value
    raise AssertionError("Nothing waits on a thread.")


class _Producer:
    def __init__(self, is_cancelled: Callable[[], bool] | None) -> None:
        self._is_cancelled, self._on_loop = is_cancelled, is_cancelled is None
        self._values = self._items = 0
        self._paused_at = time.perf_counter()

    async def whole(self, value: Any, depth: int) -> Any:
        """The very same object if nothing in it is lazy. The tool's own is never changed."""
        if type(value) in _SCALARS or depth > MAX_DEPTH:
            return value
        if self._on_loop and isinstance(value, Coroutine):
            raise TypeError("The result holds a coroutine, whose work was never done. Await it.")
        if isinstance(value, Mapping):
            changed = await self._changed(value.items(), depth)
            return {**value, **changed} if changed else value
        if isinstance(value, list | tuple):
            if not (changed := await self._changed(enumerate(value), depth)):
                return value
            members = [changed.get(index, member) for index, member in enumerate(value)]
            return getattr(value, "_make", list)(members)
        if isinstance(value, Iterator) or (self._on_loop and isinstance(value, AsyncIterator)):
            return await self.whole(await self._listed(value), depth)
        is_model = isinstance(value, BaseModel)
        if is_model or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
            names = vars(value) if is_model else [each.name for each in dataclasses.fields(value)]
            fields = {name: getattr(value, name, None) for name in names}
            for name, member in (await self._changed(fields.items(), depth)).items():
                value = copy.copy(value)
                # pydantic sends an `Iterable` field only if it still holds an iterator.
                stays_lazy = is_model and isinstance(fields[name], Iterator)
                object.__setattr__(value, name, iter(member) if stays_lazy else member)
        return value

    async def _changed(self, members: Iterable[tuple[Any, Any]], depth: int) -> dict[Any, Any]:
        changed, plain = {}, 0
        for key, member in members:
            self._values += 1
            if self._on_loop and not self._values % _VALUES_BETWEEN_PAUSES:
                await asyncio.sleep(0)
            whole = member if type(member) in _SCALARS else await self.whole(member, depth + 1)
            if whole is not member:
                changed[key], plain = whole, 0
            elif (plain := plain + 1) >= _PLAIN_IN_A_ROW:
                break
        return changed

    async def _listed(self, lazy: Iterator[Any] | AsyncIterator[Any]) -> list[Any]:
        items = []
        try:
            if isinstance(lazy, Iterator):
                for item in lazy:
                    items.append(item)
                    await self._after_an_item()
            else:
                async for item in lazy:
                    items.append(item)
                    await self._after_an_item()
        except ToolError as error:
            if self._items:
                raise PartlyProduced(f"The result failed after {self._items} items.") from error
            raise
        return items

    async def _after_an_item(self) -> None:
        self._items += 1
        if self._items > MAX_ITEMS:
            raise ValueError(f"The result yields more than {MAX_ITEMS:,} items.")
        if self._is_cancelled:
            if self._is_cancelled():
                raise asyncio.CancelledError
        elif time.perf_counter() - self._paused_at > _SECONDS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
            self._paused_at = time.perf_counter()
