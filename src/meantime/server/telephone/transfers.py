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
        call_id, was_briefed = request.path_params["id"], "briefed" in request.query_params
        path = f"calls/{call_id}/briefing"
        if await self._shared.read(f"left {call_id}"):
            return self._carrier.hang_up(briefing.CALLER_LEFT)
        if not report.key:
            # Voicemail would record whatever is said before the first key.
            words, prompt, url = briefing.OPENING, briefing.OPENING_PROMPT, self._webhooks.url(path)
        elif report.key == briefing.YES and was_briefed:
            return self._carrier.join()
        elif report.key in (briefing.YES, briefing.REPEAT):
            words, prompt = await self._briefing(call_id), briefing.PROMPT
            url = self._webhooks.url(path, briefed="1")
        else:
            return self._carrier.hang_up()
        return self._carrier.ask(Question(words=words, prompt=prompt, then_url=url))

    async def _briefing(self, call_id: str) -> str:
        if not (found := await self._saved_calls.read(call_id)):
            return briefing.words(None, None)
        _, call = found
        writes = await self._shared.ask(
            lambda db: calls.writes(db, call.conversations, call.caller), patience=PATIENCE_SECONDS
        )
        return briefing.words(call, writes)

    async def _after_transfer(self, request: Request, report: Report) -> str:
        call, leg = report.call, Leg.of(request.query_params)
        result = report.transfer or "failed"
        if report.ended:
            # The colleague may still be listening to the briefing.
            await self._shared.write(f"left {call.id}", "yes")
        has_given_up = report.ended and result != "connected"
        await self._audit(call.id, leg, "hung_up" if has_given_up else result)
        if report.ended or result == "connected":
            await self._saved_calls.forget(call.id, leg.number)
            return self._carrier.hang_up()
        log.info("The transfer of call %s did not go through, %s.", call.id, result)
        return self._webhooks.connect(call, leg.next(result))

    async def _audit(self, call_id: str, leg: Leg, result: str) -> None:
        """A report may come twice, or after the next leg has begun."""
        found, note = await self._saved_calls.read(call_id), f"transfer {leg.name(call_id)}"
        if found and found[0] == leg.number and await self._shared.is_first(note):
            caller, last = found[1].caller, found[1].conversations[-1:]
            await self._shared.ask(
                lambda db: calls.record(db, "transfer_ended", caller, last, result=result)
            )
