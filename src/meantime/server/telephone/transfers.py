"""The webhooks of a transfer: the colleague's briefing, their key, and how it all ended."""

import logging

from starlette.requests import Request
from starlette.routing import Router

from meantime.ledger.telephone import calls
from meantime.server.telephone import briefing
from meantime.server.telephone.carrier import Question, Report
from meantime.server.telephone.legs import Leg
from meantime.server.telephone.saved_calls import PATIENCE_SECONDS, SavedCalls
from meantime.server.telephone.shared_state import SharedState
from meantime.server.telephone.webhooks import Webhooks

log = logging.getLogger("meantime")


class TransferRoutes:
    def __init__(self, webhooks: Webhooks, saved_calls: SavedCalls, shared: SharedState) -> None:
        self._webhooks, self._carrier = webhooks, webhooks.carrier
        self._saved_calls, self._shared = saved_calls, shared

    def add_routes(self, router: Router) -> None:
        self._webhooks.add(router, "calls/{id}/briefing", self._brief)
        self._webhooks.add(router, "calls/{id}/transfer", self._after_transfer)

    async def _brief(self, request: Request, report: Report) -> str:
        """The report is about the colleague's own call, and the path names the caller's."""
        call_id = request.path_params["id"]
        if await self._shared.read(f"left {call_id}"):
            return self._carrier.hang_up(briefing.CALLER_LEFT)
        if report.key == briefing.ACCEPT:
            return self._carrier.join()
        if report.key not in ("", briefing.REPEAT):
            return self._carrier.hang_up()
        call = writes = None
        if found := await self._saved_calls.read(call_id):
            _, call = found
            conversations, caller = call.conversations, call.caller
            writes = await self._shared.ask(
                lambda db: calls.writes(db, conversations, caller), patience=PATIENCE_SECONDS
            )
        question = Question(
            words=briefing.words(call, writes),
            prompt=briefing.PROMPT,
            then_url=self._webhooks.url(f"calls/{call_id}/briefing"),
        )
        return self._carrier.ask(question)

    async def _after_transfer(self, request: Request, report: Report) -> str:
        call, leg = report.call, Leg.of(request.query_params)
        result = report.transfer or "failed"
        if report.ended:
            # The colleague may still be listening to the briefing.
            await self._shared.write(f"left {call.id}", "yes")
        await self._audit(call.id, "hung_up" if report.ended and result != "connected" else result)
        if report.ended or result == "connected":
            await self._saved_calls.forget(call.id, leg.number)
            return self._carrier.hang_up()
        log.info("The transfer of call %s did not go through, %s.", call.id, result)
        return self._webhooks.connect(call, leg.next(result))

    async def _audit(self, call_id: str, result: str) -> None:
        if found := await self._saved_calls.read(call_id):
            caller, last = found[1].caller, found[1].conversations[-1:]
            await self._shared.ask(
                lambda db: calls.record(db, "transfer_ended", caller, last, result=result)
            )
