"""Who may read /metrics."""

import asyncio
import hmac
import os

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from meantime.core.errors import ConfigError
from meantime.core.threads import DAEMON_THREADS
from meantime.server.auth.allowed_hosts import AllowedSites
from meantime.server.auth.authentication import bearer_token, is_local
from meantime.server.refusals import Refusal
from meantime.server.service import Service
from meantime.telemetry import scrape

_VARIABLE = "MEANTIME_METRICS_TOKEN"
_SHORTEST_TOKEN = 16


class MetricsRoute:
    """The figures span every tenant, so an operator's token does not open them."""

    def __init__(self, service: Service, sites: AllowedSites) -> None:
        self._service, self._sites = service, sites
        self._token = token = os.environ.get(_VARIABLE, "").strip()
        if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
            raise ConfigError(f"{_VARIABLE} must be at least {_SHORTEST_TOKEN} ASCII characters.")

    async def answer(self, request: Request) -> Response:
        if not (self._has_token(request) or self._is_open_to(request)):
            why = f"Set {_VARIABLE} on the server, and send it as a bearer token.\n"
            return PlainTextResponse(why, 401, {"WWW-Authenticate": "Bearer"})
        body = await asyncio.get_running_loop().run_in_executor(DAEMON_THREADS, scrape.text)
        headers = {"Content-Type": scrape.CONTENT_TYPE, "Cache-Control": "no-store"}
        return Response(body, headers=headers)

    def _has_token(self, request: Request) -> bool:
        given = (bearer_token(request) or "").encode()
        return bool(self._token) and hmac.compare_digest(given, self._token.encode())

    def _is_open_to(self, request: Request) -> bool:
        try:
            self._sites.check(request.headers)
        except Refusal:
            return False
        return self._service.open_on_loopback and is_local(request)
