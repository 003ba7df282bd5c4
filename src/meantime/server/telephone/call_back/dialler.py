"""The loop, on every node, that finds callers who are owed an outcome and rings them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meantime.core.errors import ConfigError
from meantime.core.writes.ledger import LedgerDown
from meantime.core.writes.operation import Operation
from meantime.engine.background.executor import Executor
from meantime.language.translations import closest
from meantime.ledger.telephone import call_backs
from meantime.server.refusals import Refusal
from meantime.server.service import Service
from meantime.server.telephone.call_back.permission import Permission
from meantime.server.telephone.call_back.phrases import PHRASES
from meantime.server.telephone.call_back.settings import CallBack
from meantime.server.telephone.carrier import NotDialled, Outbound
from meantime.server.telephone.webhooks import Webhooks

log = logging.getLogger("meantime")

POLL_SECONDS = 5.0
# Twilio starts one call a second for an account, unless it has been asked for more.
BETWEEN_CALLS_SECONDS = 1.0
CALLBACK_SECONDS = 10.0
_ASK_AGAIN_SECONDS = 300.0
# A node that was paused for longer may have woken outside the caller's hours.
_STALE_SECONDS = 30.0


class Dialler:
    def __init__(
        self, service: Service, settings: CallBack, outbound: Outbound, webhooks: Webhooks
    ) -> None:
        self._service, self._settings = service, settings
        self._outbound, self._webhooks = outbound, webhooks
        self._rules = call_backs.Rules(
            attempts=settings._attempts,
            spacing=settings._spacing,
            delay=settings._delay,
            within=settings._within,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._look_for_ever(), name="meantime calls back")
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _look_for_ever(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                if executor := self._service.agent._engine._executor:
                    await self._look(executor)
            except (LedgerDown, Refusal):
                pass
            except Exception:
                log.exception("The search for callers to ring failed.")

    async def _look(self, executor: Executor) -> None:
        ledger, clock = self._service.records.reader, asyncio.get_running_loop().time
        await ledger.call(call_backs.close_unreported)
        writes, now = await ledger.call(call_backs.due, self._rules, list(executor.tools))
        offset = now - clock()
        for op in writes:
            # Whoever answers needs an agent, so a node that is full or draining rings nobody.
            await self._service.check_ready()
            with self._service.admission.delaying_drain():
                has_dialled = await self._consider(executor, op, offset)
            if has_dialled:
                await asyncio.sleep(BETWEEN_CALLS_SECONDS)

    async def _consider(self, executor: Executor, op: Operation, offset: float) -> bool:
        """`offset` turns the loop's time into the ledger's."""
        ledger, clock = self._service.records.reader, asyncio.get_running_loop().time
        about = self._rules, list(executor.tools), op.subject
        try:
            permission = await self._permission(executor, op)
        except Exception:
            log.exception("No call back for write %s yet: permission failed.", op.id)
            await ledger.call(call_backs.postpone, *about, offset + clock() + _ASK_AGAIN_SECONDS)
            return False
        if permission is None:
            await ledger.call(call_backs.skip, *about)
            return False
        now = offset + clock()
        if (earliest := permission._earliest(now)) > now:
            await ledger.call(call_backs.postpone, *about, earliest)
            return False
        if not (key := await ledger.call(call_backs.begin, *about, permission._given_at)):
            return False
        if offset + clock() > now + _STALE_SECONDS:
            await ledger.call(call_backs.report, key, "failed")
            return False
        await self._dial(key, op, permission)
        return True

    async def _permission(self, executor: Executor, op: Operation) -> Permission | None:
        function, ctx = self._settings._permission, executor.context(op)
        permission = await executor.runner.call(function, ctx, timeout=CALLBACK_SECONDS)
        if not isinstance(permission, Permission | None):
            kind = type(permission).__name__
            raise ConfigError(f"permission returned a {kind}, not a Permission or None.")
        return permission

    async def _dial(self, key: str, op: Operation, permission: Permission) -> None:
        language = closest(op.language, PHRASES) or "en"
        try:
            await self._outbound.dial(
                permission._number,
                answered_url=self._webhooks.url(f"call-backs/{key}", language=language),
                ended_url=self._webhooks.url(f"call-backs/{key}/ended"),
            )
        except NotDialled as error:
            log.error("The call back for write %s was not placed. %s.", op.id, error)
            await self._service.records.reader.call(call_backs.report, key, "failed")
        except Exception as error:
            # The attempt stays open. If the call was placed, its webhooks will say so.
            log.warning("The call back for write %s may have been placed: %r", op.id, error)
