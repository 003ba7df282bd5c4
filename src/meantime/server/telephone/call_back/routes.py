"""The webhooks of a call back. Whoever answers is a stranger until the application's check."""

import logging
from collections.abc import Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.routing import Router

from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.errors import ToolError
from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.operation import UNHEARD, Operation
from meantime.ledger.telephone import call_backs
from meantime.server.service import Service
from meantime.server.telephone.call_back.dialler import CALLBACK_SECONDS, Dialler
from meantime.server.telephone.call_back.phrases import GO_ON, REFUSE, phrases
from meantime.server.telephone.call_back.settings import CallBack
from meantime.server.telephone.carrier import Incoming, Outbound, Question, Reached, Report
from meantime.server.telephone.legs import CALL_BACK, FIRST
from meantime.server.telephone.saved_calls import SavedCall, SavedCalls
from meantime.server.telephone.webhooks import Webhooks

log = logging.getLogger("meantime")

_MOST_WRONG_KEYS = 3
# Had a key been pressed, the attempt would have its result already.
_RESULTS: dict[Reached | None, call_backs.Result] = {
    "connected": "no_key",
    "busy": "busy",
    "no_answer": "no_answer",
    "failed": "failed",
}


class CallBackRoutes:
    def __init__(
        self,
        service: Service,
        settings: CallBack,
        outbound: Outbound,
        webhooks: Webhooks,
        saved_calls: SavedCalls,
        rung_in: Callable[[str], Caller | None],
    ) -> None:
        """`rung_in` gives who was rung, if a conversation of this node is a call back."""
        self._service, self._settings, self._saved_calls = service, settings, saved_calls
        self._webhooks, self._carrier, self._rung_in = webhooks, webhooks.carrier, rung_in
        service.background.append(Dialler(service, settings, outbound, webhooks).running)
        settings._refuse = self._refuse_from_tool

    def add_routes(self, router: Router) -> None:
        self._webhooks.add(router, "call-backs/{key}", self._answered)
        self._webhooks.add(router, "call-backs/{key}/ended", self._ended)

    async def _answered(self, request: Request, report: Report) -> str:
        """Somebody has picked up, or has pressed a key. Only a key reaches the model."""
        key, query = request.path_params["key"], request.query_params
        language = query.get("language", "en")
        say, ledger = phrases(language, self._settings._name), self._service.records.reader
        try:
            writes = await ledger.call(call_backs.writes_of, key)
            if writes and report.key == REFUSE:
                await self._refuse(writes[0].caller, writes[0].conversation_id)
                await ledger.call(call_backs.report, key, "refused")
                return self._carrier.hang_up(say.refused, language)
            if not any(op.delivery in UNHEARD for op in writes):
                await ledger.call(call_backs.report, key, "not_needed")
                return self._carrier.hang_up(say.not_needed, language)
            if report.key == GO_ON:
                return await self._connect(key, report.call, writes[0])
        except LedgerDown:
            return self._carrier.hang_up(say.trouble, language)
        if (wrong_keys := int(query.get("wrong", 0)) + bool(report.key)) >= _MOST_WRONG_KEYS:
            return self._carrier.hang_up(say.no_key, language)
        question = Question(
            words=say.introduction,
            prompt=say.prompt,
            last_words=say.no_key,
            language=language,
            then_url=self._webhooks.url(f"call-backs/{key}", **{**query, "wrong": str(wrong_keys)}),
        )
        return self._carrier.ask(question)

    async def _connect(self, key: str, call: Incoming, op: Operation) -> str:
        claims = {"call_back": {"id": op.caller.id, "tenant": op.caller.tenant}}
        saved = SavedCall(
            claims=claims, rung=(op.caller.id, op.caller.tenant), language=op.language
        )
        await self._saved_calls.save(call.id, FIRST.number, saved)
        await self._service.records.reader.call(call_backs.report, key, "answered")
        return self._webhooks.connect(call, FIRST.next(CALL_BACK))

    async def _ended(self, request: Request, report: Report) -> str:
        if result := _RESULTS.get(report.ended):
            # Failing this, the attempt is closed as unknown.
            with suppress(LedgerDown):
                ledger = self._service.records.reader
                await ledger.call(call_backs.report, request.path_params["key"], result)
        return self._carrier.hang_up()

    async def _refuse_from_tool(self, ctx: Context) -> None:
        """Whoever has signed in may not be who was rung, and means the calls to that number too."""
        both = self._rung_in(ctx.conversation_id), ctx.caller
        callers = {(each.id, each.tenant): each for each in both if each and each.id}
        if not callers:
            raise ToolError("Check who the caller is first, so that the right calls are stopped.")
        for caller in callers.values():
            await self._refuse(caller, ctx.conversation_id)

    async def _refuse(self, caller: Caller, conversation_id: str) -> None:
        await self._service.records.reader.call(call_backs.refuse, caller, conversation_id)
        if self._settings._on_refused:
            engine = self._service.agent._engine
            ctx = Context(caller, deps=engine._deps, conversation_id=conversation_id)
            engine._running.spawn(self._tell_application(ctx), "on_refused")

    async def _tell_application(self, ctx: Context) -> None:
        assert self._settings._on_refused
        runner = self._service.agent._engine._running
        try:
            await runner.call(self._settings._on_refused, ctx, timeout=CALLBACK_SECONDS)
        except Exception:
            log.exception("on_refused failed. The refusal is in the ledger all the same.")
