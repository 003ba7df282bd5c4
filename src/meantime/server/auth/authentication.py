"""Who is calling: the one way in for every route that needs to know."""

import ipaddress
import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.runtime.agent import Agent
from meantime.server.auth.tokens import JWT
from meantime.server.refusals import Refusal

if TYPE_CHECKING:
    from starlette.requests import HTTPConnection

log = logging.getLogger("meantime")

MAX_TOKEN = 16_384
_HOOK_SECONDS = 5.0

Hook = Callable[["HTTPConnection", str | None], Caller | Awaitable[Caller | None] | None]


def bearer_token(connection: "HTTPConnection") -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return (token.strip() or None) if scheme.lower() == "bearer" else None


def is_local(connection: "HTTPConnection") -> bool:
    """A tunnel, such as one opened for Twilio, connects from loopback but says for whom."""
    if not connection.client or {"forwarded", "x-forwarded-for"} & {*connection.headers}:
        return False
    return ipaddress.ip_address(connection.client.host).is_loopback


class Authenticator:
    def __init__(self, method: JWT | Hook | None, agent: Agent) -> None:
        if not isinstance(method, JWT):
            checks.function("authenticate", method)
        self._method = method
        self._agent = agent

    @property
    def is_configured(self) -> bool:
        return self._method is not None

    async def caller(self, connection: "HTTPConnection", token: str | None) -> Caller:
        if self._method is None:
            raise Refusal("unauthorized", "This server has no authentication set up for browsers.")
        if token and len(token) > MAX_TOKEN:
            raise Refusal("too_large", f"A token may hold at most {MAX_TOKEN:,} characters.")
        token = (token or "").strip() or None
        if isinstance(self._method, JWT):
            return await self._method._caller(token)
        caller = await self._ask(self._method, connection, token)
        if isinstance(caller, Caller):
            return caller
        if caller is not None:
            log.error("authenticate returned a %s, not a Caller or None.", type(caller).__name__)
        raise Refusal("unauthorized", "Sign in first.")

    async def _ask(self, hook: Hook, connection: "HTTPConnection", token: str | None) -> Any:
        from starlette.exceptions import HTTPException, WebSocketException

        try:
            return await self._agent._engine._running.call(
                hook, connection, token, timeout=_HOOK_SECONDS
            )
        except (HTTPException, WebSocketException):
            # How an application's existing checks say no.
            return None
        except Exception:
            log.exception("authenticate failed, so the caller was refused.")
            raise Refusal("unavailable", "Signing in failed. Try again shortly.") from None
