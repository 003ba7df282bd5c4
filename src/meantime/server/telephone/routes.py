"""A telephone call's way in and out: the webhook, the stream, and what follows the stream."""

import asyncio
import logging
from collections.abc import Hashable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Router
from starlette.websockets import WebSocket

from meantime.core.caller import Caller
from meantime.server.client_socket import OPENING_SECONDS, ClientSocket, Disconnected
from meantime.server.refusals import Refusal
from meantime.server.service import Service
from meantime.server.telephone.call import PhoneCall
from meantime.server.telephone.carrier import Carrier, Incoming, Started
from meantime.server.telephone.settings import Twilio
from meantime.server.telephone.shared_state import SharedState
from meantime.server.telephone.tickets import Tickets

log = logging.getLogger("meantime")

MAX_MESSAGE_BYTES = 64 * 1024
# How often the carrier is sent to try another node before the call counts as failed.
MAX_HOPS = 12
MAX_RING_HOPS = 3
_OTHERS_MAY = ("draining", "busy")
_ENDING_KEPT_SECONDS = 60.0
_COLLECTION_SECONDS = 3.0
# What stands for a withheld number: ANONYMOUS, RESTRICTED, BLOCKED and UNAVAILABLE on a keypad.
_WITHHELD = ("+266696687", "+7378742833", "+2562533", "+86282452253")


@dataclass(slots=True)
class _Ending:
    document: str
    collected: asyncio.Event = field(default_factory=asyncio.Event)


class TelephoneRoutes:
    def __init__(self, service: Service, carrier: Carrier, settings: Twilio) -> None:
        self._service, self._carrier, self._settings = service, carrier, settings
        self._notes = SharedState(service.records)
        self._tickets = Tickets(settings._auth_token, self._notes)
        self._endings: dict[str, _Ending] = {}
        self._base = f"{settings._url}/{carrier.name}"
        self._cannot_take = (
            carrier.transfer(settings._fallback)
            if settings._fallback
            else carrier.hang_up(settings._apology)
        )

    def add_routes(self, router: Router) -> None:
        name = self._carrier.name
        router.add_route(f"/{name}/voice", self._ring, ["GET", "POST"])
        # One path for both, so that a balancer which hashes paths sends both to one node.
        router.add_websocket_route(f"/{name}/calls/{{id}}", self._stream)
        router.add_route(f"/{name}/calls/{{id}}", self._after_stream, ["POST"])

    async def _ring(self, request: Request) -> Response:
        call = await self._verified(request, voice := f"{self._base}/voice")
        try:
            await self._service.check_ready(_key(call))
            await self._service.admission.wait_turn(_key(call), self._service.agent._lag)
        except Refusal as refusal:
            if refusal.code in _OTHERS_MAY and (hop := self._hop(request, voice, MAX_RING_HOPS)):
                return hop
            log.info("Refused a telephone call, %s.", refusal.code)
            return self._reply(self._cannot_take)
        url, ticket = f"{self._base}/calls/{call.id}", self._tickets.issue(call.id)
        stream_url = url.replace("http", "ws", 1)
        return self._reply(self._carrier.connect(call, ticket, stream_url=stream_url, then_url=url))

    async def _stream(self, socket: WebSocket) -> None:
        client, admission = (
            ClientSocket(socket, max_message=MAX_MESSAGE_BYTES),
            self._service.admission,
        )
        try:
            await self._service.check_ready()
        except Refusal:
            # Before the handshake, while a balancer can still pass the stream to another node.
            return await socket.send_denial_response(Response(status_code=503))
        async with AsyncExitStack() as afterwards, client.held():
            with admission.unauthenticated(client.address):
                started = await self._started(client)
                await self._tickets.redeem(started.ticket, started.call.id)
            ending = self._endings[started.call.id] = _Ending(self._cannot_take)
            afterwards.enter_context(admission.delaying_drain())
            afterwards.push_async_callback(self._keep, started.call.id, ending)
            try:
                await self._converse(client, started, ending)
            except Disconnected:
                ending.collected.set()
                raise
            finally:
                # Before the stream closes, since the carrier then asks any node what comes next.
                if not ending.collected.is_set():
                    await self._notes.write(f"ending {started.call.id}", ending.document)

    async def _started(self, client: ClientSocket) -> Started:
        async with client.opening():
            while (signal := self._carrier.decode(await client.receive())) is None:
                pass
        if not isinstance(signal, Started):
            raise Refusal("bad_message", "The stream must begin with its start message.")
        return signal

    async def _converse(self, client: ClientSocket, started: Started, ending: _Ending) -> None:
        incoming = started.call
        hints = {"call_sid": incoming.id, "from": incoming.from_, "to": incoming.to}
        await self._service.check_ready(_key(incoming))
        async with self._service.call(Caller(None, claims=hints), _key(incoming)) as conversation:
            call = PhoneCall(client, self._carrier, started.stream, conversation)
            await client.carry(call.listen(), call.speak())
        if call.caller_left:
            ending.collected.set()
        elif call.transfer_to in self._settings._transfers:
            ending.document = self._carrier.transfer(self._settings._transfers[call.transfer_to])
        elif call.transfer_to:
            log.error("Cannot transfer to %r: it is not among the transfers.", call.transfer_to)
        elif call.end_reason in ("hung_up", "budget"):
            ending.document = self._carrier.hang_up()

    async def _keep(self, call_id: str, ending: _Ending) -> None:
        """A node that is draining must stay up until the carrier has asked what comes next."""

        def forget() -> None:
            if self._endings.get(call_id) is ending:
                del self._endings[call_id]

        asyncio.get_running_loop().call_later(_ENDING_KEPT_SECONDS, forget)
        with suppress(TimeoutError):
            async with asyncio.timeout(_COLLECTION_SECONDS):
                await ending.collected.wait()

    async def _after_stream(self, request: Request) -> Response:
        url = f"{self._base}/calls/{request.path_params['id']}"
        call = await self._verified(request, url)
        if ending := self._endings.get(call.id):
            ending.collected.set()
            return self._reply(ending.document)
        if document := await self._notes.read(f"ending {call.id}"):
            return self._reply(document)
        # The ledger is down, or the node that held the stream died, or the stream never opened.
        if hop := self._hop(request, url, MAX_HOPS):
            return hop
        log.warning("No node knew how call %s ended. Did its stream open?", call.id)
        return self._reply(self._cannot_take)

    def _hop(self, request: Request, url: str, most: int) -> Response | None:
        """Has the carrier ask again, so that a balancer can pick another node."""
        query = request.query_params.get("hops", "")
        hops = int(query) if query.isdecimal() else 0
        if hops >= most:
            return None
        return self._reply(self._carrier.redirect(f"{url}?hops={hops + 1}"))

    async def _verified(self, request: Request, url: str) -> Incoming:
        """The signature covers the public URL, which a proxy may have changed on the way."""
        query = request.scope["query_string"].decode("latin-1")
        signed_url = f"{url}?{query}" if query else url
        if call := self._carrier.verified(signed_url, request.headers, await _body(request)):
            return call
        log.warning(
            "Refused a webhook not signed for %r. Check that URL, auth_token and shared_keys.",
            url,
        )
        raise HTTPException(403, "The signature is not valid.")

    def _reply(self, document: str) -> Response:
        headers = {"Cache-Control": "no-store"}
        return Response(document, media_type=self._carrier.media_type, headers=headers)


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


def _key(call: Incoming) -> Hashable | None:
    known = call.from_.startswith(("+", "sip:", "client:")) and call.from_ not in _WITHHELD
    return ("number", call.from_) if known else None
