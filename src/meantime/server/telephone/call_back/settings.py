"""What an application says about calling back."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from meantime.core import checks
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.server.telephone.call_back.permission import Permission

_MOST_ATTEMPTS = 10
_LEAST_SPACING_SECONDS = 60
# A conversation is told of no outcome that is older than a week.
_LONGEST_DAYS = 6


class CallBack:
    """Rings a caller to tell them the outcome of a write that they missed.

    Args:
        permission: `permission(ctx)` returns a `Permission` if `ctx.caller` has agreed to be
            rung, and otherwise None. It is asked before every attempt.
        name: Who is calling, as it is said to whoever answers.
        attempts: The most calls about one outcome.
        spacing: The least time between two calls to one caller.
        delay: How long an outcome goes untold before the first call.
        within: How old an outcome may be and still be worth a call.
        on_refused: `on_refused(ctx)` learns that `ctx.caller` wants no more calls.
    """

    def __init__(
        self,
        permission: Callable[[Context], Permission | Awaitable[Permission | None] | None],
        *,
        name: str,
        attempts: int = 3,
        spacing: float | timedelta = 7200.0,
        delay: float | timedelta = 120.0,
        within: float | timedelta = 259_200.0,
        on_refused: Callable[[Context], Any] | None = None,
    ) -> None:
        if not callable(permission):
            raise ConfigError("CallBack takes a function that returns a Permission, or None.")
        if not (isinstance(name, str) and name.strip()):
            raise ConfigError("name says who is calling, such as your shop's name.")
        checks.function("on_refused", on_refused)
        self._permission, self._name, self._on_refused = permission, name.strip(), on_refused
        self._attempts = checks.count("attempts", attempts, least=1)
        self._spacing = checks.seconds("spacing", spacing)
        self._delay = 0.0 if delay in (0, timedelta()) else checks.seconds("delay", delay)
        self._within = checks.seconds("within", within)
        if self._attempts > _MOST_ATTEMPTS:
            raise ConfigError(f"attempts may be at most {_MOST_ATTEMPTS}.")
        if self._spacing < _LEAST_SPACING_SECONDS:
            raise ConfigError(f"spacing must be at least {_LEAST_SPACING_SECONDS} seconds.")
        if not self._delay < self._within <= _LONGEST_DAYS * 86_400:
            raise ConfigError(f"within must be over delay, and at most {_LONGEST_DAYS} days.")
        self._refuse: Callable[[Context], Awaitable[None]] | None = None

    async def refuse(self, ctx: Context) -> None:
        """From a tool: stop ringing this caller. On a call back, no check need have passed.

        Raises a `ToolError` if there is no telling whom that means.
        """
        if self._refuse is None:
            raise ConfigError("Give this CallBack to Twilio(call_back=...) before using it.")
        await self._refuse(ctx)
