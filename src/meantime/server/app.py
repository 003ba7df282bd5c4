"""The routes."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.server.auth.allowed_hosts import AllowedSites
from meantime.server.auth.authentication import Authenticator
from meantime.server.auth.metrics_access import MetricsRoute
from meantime.server.browser import call as browser
from meantime.server.console import api
from meantime.server.console.auth import OperatorAuth
from meantime.server.pages import Pages
from meantime.server.refusals import Refusal
from meantime.server.service import Service
from meantime.server.telephone.settings import Twilio
from meantime.server.untraced import UNTRACED

log = logging.getLogger("meantime")


class App(FastAPI):
    """What `create_app` returns."""

    def __init__(
        self,
        service: Service,
        authenticator: Authenticator,
        telephone: Twilio | None,
        *,
        hosts: Iterable[str],
        origins: Iterable[str],
    ) -> None:
        super().__init__(title="meantime", lifespan=self.lifespan, openapi_url=None, **UNTRACED)
        self._service = service
        self._takes_calls = authenticator.is_configured or telephone is not None
        hosts = checks.strings("hosts", hosts)
        sites, own_site = AllowedSites(hosts, origins), AllowedSites(hosts, ())
        talk, console = Pages(sites, "talk"), Pages(sites, "console/files")
        answer = partial(browser.answer, service=service, authenticator=authenticator, sites=sites)
        self.router.add_websocket_route("/ws", answer)
        self.router.add_route("/", talk.index)
        self.router.add_route("/assets/{name}", talk.asset)
        self.router.add_route("/console", console.index)
        self.router.add_route("/console/{name}", console.asset)
        self.mount(
            "/api", OperatorAuth(api.create(service.records), service, authenticator, own_site)
        )
        self.router.add_route("/metrics", MetricsRoute(service, own_site).answer)
        self.router.add_route("/healthz", self._health)
        self.router.add_route("/readyz", self._readiness)
        if telephone is not None:
            self._add_telephone(telephone)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """Starts the agent, drains calls on SIGTERM, and stops it. For an app that mounts this."""
        if not self._takes_calls:
            log.warning("Every call will be refused: give create_app() authenticate=.")
        async with self._service.running():
            yield

    async def drain(self) -> None:
        """Refuse new calls, and return when the rest have ended or `drain_seconds` ends them."""
        await self._service.drain()

    def _add_telephone(self, settings: Twilio) -> None:
        if not isinstance(settings, Twilio):
            raise ConfigError("telephone takes Twilio(...), from meantime.server.")
        try:
            from meantime.server.telephone.routes import TelephoneRoutes
            from meantime.server.telephone.twilio import TwilioCarrier, TwilioOutbound
        except ModuleNotFoundError as error:
            raise ConfigError(
                f"Telephone calls need {error.name}: install meantime[phone]."
            ) from None
        carrier = TwilioCarrier(settings._auth_token, settings._shared_keys)
        outbound = None
        if settings._call_back and settings._caller_id:
            account = settings._api_url, settings._account_sid, settings._api_auth
            outbound = TwilioOutbound(*account, settings._caller_id)
        self._telephone = TelephoneRoutes(self._service, carrier, outbound, settings)
        self._telephone.add_routes(self.router)

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _readiness(self, request: Request) -> Response:
        try:
            await self._service.check_ready()
        except Refusal as refusal:
            # A full node still serves the console, and tells Twilio where to send a call.
            excused = refusal.code == "busy" and request.query_params.get("exclude") == "busy"
            return JSONResponse({"status": refusal.code}, 200 if excused else 503)
        return JSONResponse({"status": "ok"})
