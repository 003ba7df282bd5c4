"""Notices that HTTP turned a tool call away, which the SDK reports like any other error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx2

# Not 400 or 404: the SDK's servers give those to some errors that a running tool can raise.
_REFUSALS = (401, 403, 413, 429)
_REDIRECTS = (307, 308)

# The status of each request that one call has made, or None where it has had no answer.
# The SDK posts each message in the context of the task that sent it.
_WATCHED: ContextVar[list[int | None]] = ContextVar("meantime_mcp_posts")


class TurnedAway(Exception):
    """Every request of a call was refused, so its tool did not run."""

    def __init__(self, status: int | None) -> None:
        super().__init__(f"HTTP {status}")
        self.may_pass = status == 429


@contextmanager
def watching() -> Iterator[None]:
    """Around one call. It can take several requests, and any that got through may have acted."""
    statuses: list[int | None] = []
    token = _WATCHED.set(statuses)
    try:
        yield
    except Exception:
        last = statuses[-1] if statuses else None
        if last in _REFUSALS and all(status in _REFUSALS + _REDIRECTS for status in statuses):
            raise TurnedAway(last) from None
        raise
    finally:
        _WATCHED.reset(token)


async def _sending(request: httpx2.Request) -> None:
    if await _is_watched(request):
        _WATCHED.get().append(None)


async def _answered(response: httpx2.Response) -> None:
    if await _is_watched(response.request):
        _WATCHED.get()[-1] = response.status_code


async def _is_watched(request: httpx2.Request) -> bool:
    # Signing in and listing make requests in the same context.
    return _WATCHED.get(None) is not None and b'"tools/call"' in await request.aread()


HOOKS: dict[str, list[Callable[..., Any]]] = {"request": [_sending], "response": [_answered]}
