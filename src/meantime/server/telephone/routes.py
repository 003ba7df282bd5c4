"""A telephone call's way in and out: the webhook, the stream, and what follows the stream."""

import asyncio
import logging
from collections.abc import Hashable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Router
from starlette.websockets import WebSocket

from meantime.core import events
from meantime.core.caller import Caller
from meantime.server.client_socket import ClientSocket, Disconnected
from meantime.server.refusals import Refusal
from meantime.server.service import Service
from meantime.server.telephone import numbers
from meantime.server.telephone.call import PhoneCall
from meantime.server.telephone.call_back.routes import CallBackRoutes
from meantime.server.telephone.carrier import Carrier, Incoming, Outbound, Report, Started
from meantime.server.telephone.legs import BROKE, FIRST, Leg
from meantime.server.telephone.resumption import CallSaver
from meantime.server.telephone.saved_calls import KEPT_SECONDS, TRANSFER_SECONDS, SavedCalls
from meantime.server.telephone.settings import Twilio
from meantime.server.telephone.shared_state import SharedState
from meantime.server.telephone.tickets import Tickets
from meantime.server.telephone.transfers import TransferRoutes
from meantime.server.telephone.webhooks import MAX_MESSAGE_BYTES, Webhooks

log = logging.getLogger("meantime")

# How often the carrier is sent to try another node before the call counts as failed.
MAX_HOPS = 12
MAX_RING_HOPS = 3
MAX_UNOPENED_LEGS = 3
_OTHERS_MAY = ("draining", "busy")
_ENDING_KEPT_SECONDS = 60.0
_COLLECTION_SECONDS = 3.0


@dataclass(slots=True)
class _Ending:
    # None while the call should go on, through whichever node.
    document: str | None = None
    # How long the saved call is needed after this leg, and the summary for a colleague.
    kept_seconds: float = KEPT_SECONDS
    summary: str | None = None
    has_apologized: bool = False
    collected: asyncio.Event = field(default_factory=asyncio.Event)


class TelephoneRoutes:
    def __init__(
        self, service: Service, carrier: Carrier, outbound: Outbound | None, settings: Twilio
    ) -> None:
        self._service, self._carrier, self._settings = service, carrier, settings
        self._outbound = outbound
        self._notes = SharedState(service.records)
        self._tickets = Tickets(settings._auth_token, self._notes)
        self._saved_calls = SavedCalls(settings._auth_token, self._notes)
        self._webhooks = Webhooks(carrier, settings, self._tickets)
        self._endings: dict[str, _Ending] = {}
        self._savers: dict[str, CallSaver] = {}

    def add_routes(self, router: Router) -> None:
        webhooks, saved_calls = self._webhooks, self._saved_calls
        webhooks.add(router, "voice", self._ring, or_get=True)
        # One path for both, so that a balancer which hashes paths sends both to one node.
        router.add_websocket_route(f"/{self._carrier.name}/calls/{{id}}", self._stream)
        webhooks.add(router, "calls/{id}", self._after_stream)
        TransferRoutes(webhooks, saved_calls, self._notes).add_routes(router)
        if (call_back := self._settings._call_back) and self._outbound:
            CallBackRoutes(
                self._service, call_back, self._outbound, webhooks, saved_calls, self._rung_in
            ).add_routes(router)

    def _rung_in(self, conversation_id: str) -> Caller | None:
        found = (saver.rung_in(conversation_id) for saver in self._savers.values())
        return next(filter(None, found), None)

    async def _ring(self, request: Request, report: Report) -> str:
        call = report.call
        try:
            await self._service.check_ready(_key(call))
            await self._service.admission.wait_turn(_key(call), self._service.agent._lag)
        except Refusal as refusal:
            hop = self._webhooks.hop(request, "voice", MAX_RING_HOPS)
            if refusal.code in _OTHERS_MAY and hop:
                return hop
            log.info("Refused a telephone call, %s.", refusal.code)
            return self._webhooks.cannot_take(call, FIRST)
        return self._webhooks.connect(call, FIRST)

    async def _stream(self, socket: WebSocket) -> None:
        client = ClientSocket(socket, max_message=MAX_MESSAGE_BYTES)
        admission = self._service.admission
        try:
            await self._service.check_ready()
        except Refusal:
            # Before the handshake, while a balancer can still pass the stream to another node.
            return await socket.send_denial_response(Response(status_code=503))
        async with AsyncExitStack() as afterwards, client.held():
            with admission.unauthenticated(client.address):
                started = await self._started(client)
                leg = await self._tickets.redeem(started.ticket, started.call.id)
            call, name = started.call, leg.name(started.call.id)
            ending = self._endings[name] = _Ending()
            afterwards.enter_context(admission.delaying_drain())
            afterwards.push_async_callback(self._keep, name, ending)
            if broken := self._savers.get(call.id):
                broken.supersede()
            saver = self._savers[call.id] = CallSaver(self._service, self._saved_calls, call, leg)
            try:
                await self._converse(client, started, leg, saver, ending)
            except Disconnected:
                ending.collected.set()
                raise
            except Exception as error:
                if not _another_node_may_do(error, leg):
                    self._cannot_take(call, leg, ending)
                raise
            finally:
                if self._savers.get(call.id) is saver:
                    del self._savers[call.id]
                # Before the stream closes, since the carrier then asks any node what comes next.
                await self._record(call, leg, saver, ending)

    async def _started(self, client: ClientSocket) -> Started:
        async with client.opening():
            while (signal := self._carrier.decode(await client.receive())) is None:
                pass
        if not isinstance(signal, Started):
            raise Refusal("bad_message", "The stream must begin with its start message.")
        return signal

    async def _converse(
        self, client: ClientSocket, started: Started, leg: Leg, saver: CallSaver, ending: _Ending
    ) -> None:
        await self._service.check_ready()
        async with saver.conversation(_key(started.call)) as conversation:
            call = PhoneCall(client, self._carrier, started.stream, conversation, saver.question)
            try:
                await client.carry(call.listen(), call.speak(), saver.keep_saving())
            finally:
                ending.has_apologized = conversation._coordinator.status.has_apologized
        if call.caller_left:
            ending.kept_seconds = 0
        if call.caller_left or saver.is_superseded:
            ending.collected.set()
        elif call.transfer:
            self._transfer(started.call, leg, call.transfer, ending)
        elif call.end_reason in ("hung_up", "budget"):
            ending.document, ending.kept_seconds = self._carrier.hang_up(), 0
        elif call.end_reason != "shutdown":
            self._cannot_take(started.call, leg, ending)

    def _transfer(
        self, call: Incoming, leg: Leg, asked: events.Transferred, ending: _Ending
    ) -> None:
        webhooks = self._webhooks
        ending.kept_seconds = TRANSFER_SECONDS
        ending.summary = asked.summary if asked.brief else None
        if destination := self._settings._transfers.get(asked.to):
            ending.document = webhooks.transfer(call, leg, destination, brief=asked.brief)
            return
        log.error("Cannot transfer to %r: it is not among the transfers.", asked.to)
        if webhooks.fallback_for(leg):
            ending.document = webhooks.cannot_take(call, leg, brief=asked.brief)
        else:
            ending.document = webhooks.connect(call, leg.next("failed"))

    def _cannot_take(self, call: Incoming, leg: Leg, ending: _Ending) -> None:
        if ending.has_apologized and not self._webhooks.fallback_for(leg):
            ending.document = self._carrier.hang_up()
        else:
            ending.document = self._webhooks.cannot_take(call, leg)
        ending.kept_seconds = TRANSFER_SECONDS if self._webhooks.fallback_for(leg) else 0

    async def _record(self, call: Incoming, leg: Leg, saver: CallSaver, ending: _Ending) -> None:
        if saver.is_superseded:
            return
        work = [
            saver.save_last(ending.kept_seconds, ending.summary)
            if ending.kept_seconds
            else self._saved_calls.forget(call.id, leg.number)
        ]
        if ending.document:
            work.append(self._notes.write(f"ending {leg.name(call.id)}", ending.document))
        await asyncio.gather(*work)

    async def _keep(self, name: str, ending: _Ending) -> None:
        """A node that is draining must stay up until the carrier has asked what comes next."""

        def forget() -> None:
            if self._endings.get(name) is ending:
                del self._endings[name]

        asyncio.get_running_loop().call_later(_ENDING_KEPT_SECONDS, forget)
        with suppress(TimeoutError):
            async with asyncio.timeout(_COLLECTION_SECONDS):
                await ending.collected.wait()

    async def _after_stream(self, request: Request, report: Report) -> str:
        call, leg = report.call, Leg.of(request.query_params)
        if ending := self._endings.get(name := leg.name(call.id)):
            ending.collected.set()
        if document := (ending and ending.document) or await self._notes.read(f"ending {name}"):
            return document
        if report.ended:
            await self._saved_calls.forget(call.id, leg.number)
            return self._carrier.hang_up()
        # The stream broke or never opened, or the ledger is down.
        if found := await self._saved_calls.read(call.id):
            return self._go_on(call, leg, unopened=leg.number - found[0])
        if not ending and (hop := self._webhooks.hop(request, f"calls/{call.id}", MAX_HOPS)):
            return hop
        log.warning("No node could go on with call %s. Did its stream open?", call.id)
        return self._webhooks.cannot_take(call, leg)

    def _go_on(self, call: Incoming, leg: Leg, *, unopened: int) -> str:
        if unopened >= MAX_UNOPENED_LEGS or not (unopened or self._service.records.is_resumable):
            return self._webhooks.cannot_take(call, leg)
        log.info("The stream of call %s broke, and the call goes on.", call.id)
        return self._webhooks.connect(call, leg.next(leg.why if unopened > 0 else BROKE))


def _another_node_may_do(error: Exception, leg: Leg) -> bool:
    code = error.code if isinstance(error, Refusal) else None
    return code == "too_slow" or (code in _OTHERS_MAY and leg.number > 0)


def _key(call: Incoming) -> Hashable | None:
    return ("number", call.from_) if numbers.is_known(call.from_) else None
