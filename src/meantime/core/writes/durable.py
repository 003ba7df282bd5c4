"""Writes whose work goes on in another system, whatever becomes of this process."""

import abc
from typing import Any

from meantime.core.context import Context
from meantime.core.errors import NoResults


class StillRunning(Exception):
    """Raised by such a tool at its timeout: the work was accepted, and has not ended."""


class NeverStarted(Exception):
    """The other system has no such work."""


class Durable(abc.ABC):
    """The other system. The engine knows a tool as durable by this `reconcile`."""

    @abc.abstractmethod
    async def exists(self, ctx: Context) -> bool:
        """Whether it has work under `ctx.idempotency_key`. Raises if it cannot be asked."""

    @abc.abstractmethod
    async def outcome(self, ctx: Context) -> Any:
        """Wait for the end, through any outage, and return or raise as a write does."""

    async def reconcile(self, ctx: Context, args: object) -> Any:
        if not await self.exists(ctx):
            raise NoResults
        return await self.outcome(ctx)
