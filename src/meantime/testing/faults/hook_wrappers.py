"""Stands between the runtime and the user's hooks, and receives what their webhooks would."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from meantime.core.context import Context
from meantime.ledger.webhooks import messages
from meantime.runtime.hooks.delivery import Transport
from meantime.runtime.hooks.posting import Failure
from meantime.runtime.hooks.settings import Hooks
from meantime.testing.faults.tool_wrappers import ToolWrappers
from meantime.testing.simulation.sandbox import ScratchLedger
from meantime.testing.simulation.trace import Trace
from meantime.tools.policy import Callback

# The agent sends what is left when it stops, so a run need not look often.
_POLL_SECONDS = 5.0


class HookWrappers:
    def __init__(self, trace: Trace, tools: ToolWrappers) -> None:
        self._trace, self._tools = trace, tools
        faults = {fault.kind: fault for fault in trace.faults}
        self._hang, self._outage = faults.get("hook_hang"), faults.get("webhook_down")

    def around(self, hooks: Hooks) -> Hooks:
        wrapped = Hooks(
            hooks.on_event and partial(self._run, "on_event", hooks.on_event),
            hooks.on_ended and partial(self._run, "on_ended", hooks.on_ended),
            hooks.webhooks,
        )
        wrapped.transport = Transport(lambda: nullcontext(self._receive), _POLL_SECONDS)
        return wrapped

    async def end_outage(self, ledger: ScratchLedger) -> None:
        """Once the call's end has been refused too. An operator's retry spares the pauses."""
        if self._outage:
            await asyncio.sleep(_POLL_SECONDS + 0.1)
            self._outage = None
            await asyncio.sleep(0.1)
            await ledger.call(messages.retry, None)

    async def _run(self, name: str, hook: Callback, ctx: Context, news: Any) -> None:
        if self._hang:
            self._trace.land(self._hang)
            await asyncio.Future()
        self._trace.hooked.append((hook, ctx, news))
        try:
            await self._tools.invoke(name, partial(hook, ctx, news))
        except Exception as error:
            if not any(problem.check == "hooks" for problem in self._trace.problems):
                self._trace.fail("hooks", f"{name} raised {error!r} on {type(news).__name__}.")

    async def _receive(self, url: str, headers: Mapping[str, str], body: bytes) -> Failure | None:
        if self._outage:
            self._trace.land(self._outage)
            return Failure("HTTP 503")
        message = json.loads(body)
        self._trace.webhooks.append((url, message))
        self._trace.note("hook", f"{message['type']} is sent")
        return None
