"""The carrier's requests: checking each one, and the documents that answer it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Router

from meantime.server.client_socket import OPENING_SECONDS
from meantime.server.telephone import numbers
from meantime.server.telephone.carrier import Carrier, Incoming, Report, Transfer
from meantime.server.telephone.legs import MAX_LEGS, Leg
from meantime.server.telephone.settings import Twilio
from meantime.server.telephone.tickets import Tickets

log = logging.getLogger("meantime")

MAX_MESSAGE_BYTES = 64 * 1024

Handler = Callable[[Request, Report], Awaitable[str]]


class Webhooks:
    def __init__(self, carrier: Carrier, settings: Twilio, tickets: Tickets) -> None:
        self.carrier, self._settings, self._tickets = carrier, settings, tickets

    def add(self, router: Router, path: str, handler: Handler, *, or_get: bool = False) -> None:
        """The handler gets only requests that the carrier signed, and returns a document."""

        async def answer(request: Request) -> Response:
            report = await self._verified(request, self.url(path.format(**request.path_params)))
            return Response(
                await handler(request, report),
                media_type=self.carrier.media_type,
                headers={"Cache-Control": "no-store"},
            )

        methods = ["GET", "POST"] if or_get else ["POST"]
        router.add_route(f"/{self.carrier.name}/{path}", answer, methods)

    def url(self, path: str, **query: str) -> str:
        url = f"{self._settings._url}/{self.carrier.name}/{path}"
        return f"{url}?{urlencode(query)}" if query else url

    def connect(self, call: Incoming, leg: Leg) -> str:
        """Gives the call to the agent, on whichever node the stream reaches."""
        if leg.number >= MAX_LEGS:
            log.warning("Call %s has come back to the agent too often.", call.id)
            return self.cannot_take(call, leg)
        return self.carrier.connect(
            call,
            self._tickets.issue(call.id, leg),
            stream_url=self.url(f"calls/{call.id}").replace("http", "ws", 1),
            then_url=self.url(f"calls/{call.id}", **leg.fields()),
        )

    def transfer(self, call: Incoming, leg: Leg, destination: str, *, brief: bool = False) -> str:
        if brief and destination.startswith("queue:"):
            log.warning("A queue cannot be briefed, so call %s goes to it without one.", call.id)
        # The colleague sees the caller's own number, if there is one to show.
        ours = self._settings._caller_id or (call.to if numbers.is_number(call.to) else None)
        caller_id = None if numbers.is_number(call.from_) else ours
        if destination.startswith("+") and not (caller_id or numbers.is_number(call.from_)):
            log.error("Call %s has no number to show in its transfer. Set caller_id.", call.id)
        transfer = Transfer(
            destination=destination,
            then_url=self.url(f"calls/{call.id}/transfer", **leg.fields()),
            briefing_url=self.url(f"calls/{call.id}/briefing") if brief else None,
            caller_id=caller_id,
        )
        return self.carrier.transfer(transfer)

    def fallback_for(self, leg: Leg) -> str | None:
        return None if leg.fell_back else self._settings._fallback

    def cannot_take(self, call: Incoming, leg: Leg, *, brief: bool = False) -> str:
        if fallback := self.fallback_for(leg):
            return self.transfer(call, replace(leg, fell_back=True), fallback, brief=brief)
        return self.carrier.hang_up(self._settings._apology)

    def hop(self, request: Request, path: str, most: int) -> str | None:
        """Has the carrier ask again, so that a balancer can pick another node."""
        query = request.query_params.get("hops", "")
        hops = int(query) if query.isdecimal() else 0
        if hops >= most:
            return None
        leg = Leg.of(request.query_params)
        return self.carrier.redirect(self.url(path, **leg.fields(), hops=str(hops + 1)))

    async def _verified(self, request: Request, url: str) -> Report:
        """The signature covers the public URL, which a proxy may have changed on the way."""
        query = request.scope["query_string"].decode("latin-1")
        signed_url = f"{url}?{query}" if query else url
        if report := self.carrier.verified(signed_url, request.headers, await _body(request)):
            return report
        log.warning(
            "Refused a webhook not signed for %r. Check that URL, auth_token and shared_keys.",
            url,
        )
        raise HTTPException(403, "The signature is not valid.")


async def _body(request: Request) -> bytes:
    body = b""
    try:
        async with asyncio.timeout(OPENING_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_MESSAGE_BYTES:
                    raise HTTPException(413, "The request is too large for a webhook.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The request did not arrive in time.") from None
    return body
