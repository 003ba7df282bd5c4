"""The process that gets killed: an ordinary agent with a refund tool, told what to do by a pipe."""

import asyncio
import gc
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

# Imported once, in the warm parent, and not at first use in each of its children.
import psycopg  # noqa: F401
import sqlalchemy.dialects.postgresql
import sqlalchemy.dialects.sqlite  # noqa: F401

from meantime import Agent, Approval, Context, Gemini, NoResults, Risk, tool
from meantime.core.writes import transitions
from meantime.core.writes.ledger import Refused
from meantime.engine.background import leases, recovery
from meantime.engine.writes import admission, unheard_outcomes
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.harness import CUSTOMER, V3_8
from tests.system.crashes import bank, steps

# Long, so that a busy machine cannot cause a timeout. Recovery skips ahead instead of waiting.
TOOL_SECONDS = 25
NEVER = 3600.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    ledger: str
    bank_port: int
    declaration: str
    consent: str
    kill_at: str | None = None
    pause_at: str | None = None
    tool_seconds: float = TOOL_SECONDS
    seconds_later: float = 0.0
    lease_seconds: float = 60.0
    barrier: Any = None


def main(plan, pipe):
    # Collecting would copy every page that is shared with the parent.
    gc.disable()
    _retime(transitions, "LEASE_SECONDS", plan.lease_seconds)
    _retime(recovery, "POLL_SECONDS", 0.25)
    # Left alone, these would change what the model hears on a slow machine.
    _retime(admission, "PENDING_AFTER_SECONDS", NEVER)
    _retime(unheard_outcomes, "_OPENING_SECONDS", NEVER)
    trace = steps.Steps(lambda step: pipe.send(("step", step)), plan.kill_at, plan.pause_at)
    trace.watch_the_ledger()
    steps.skip_ahead(plan.seconds_later)
    if plan.seconds_later:
        # The ledger was up for the time that is skipped.
        _retime(leases.Leases, "could_be_renewed", lambda self: True)
    if plan.barrier:
        steps.race(plan.barrier)
    asyncio.run(_obey(_agent(plan, pipe, trace), plan, pipe))


def _retime(module, name, seconds):
    assert hasattr(module, name), name
    setattr(module, name, seconds)


def _agent(plan, pipe, trace):
    async def look_up(ctx, args):
        found = await bank.request(plan.bank_port, "GET", ctx.idempotency_key)
        trace.reach("looking up")
        if found is None:
            raise NoResults
        return found

    @tool(
        Risk.FINANCIAL,
        confirm="tap" in plan.consent and "Refund {amount} dollars on order {order_id}?",
        approval="approval" in plan.consent and Approval(),
        idempotent=plan.declaration == "idempotent",
        reconcile=look_up if plan.declaration == "reconcile" else None,
        timeout=plan.tool_seconds,
        expose="receipt",
    )
    async def refund(ctx: Context, order_id: str, amount: Decimal):
        trace.reach("on the way to the bank")
        return await bank.request(plan.bank_port, "POST", ctx.idempotency_key)

    async def on_undelivered(ctx, outcome):
        trace.reach("entering on_undelivered")
        pipe.send(("handed", outcome.status))

    return Agent("Help.", tools=[refund], ledger=plan.ledger, on_undelivered=on_undelivered)


async def _obey(agent, plan, pipe):
    async with agent, AsyncExitStack() as calls:
        while True:
            match await asyncio.to_thread(pipe.recv):
                case "answer", url:
                    model = Gemini(V3_8, api_key="dummy-key", base_url=url)
                    talk = await calls.enter_async_context(agent.converse(CUSTOMER, model=model))
                    listener = asyncio.create_task(_listen(talk))
                    calls.callback(listener.cancel)
                case "tap", _:
                    talk.confirm()
                case "approve", (key, name):
                    pipe.send(("approval", await asyncio.to_thread(_approve, plan, key, name)))
                case "stop", _:
                    return


async def _listen(talk):
    async for _ in talk:
        pass


def _approve(plan, key, name):
    with closing(Database(plan.ledger)) as database:
        database.open()
        plan.barrier.wait()
        try:
            Admin(database).approve(key, name, [])
        except Refused:
            return "refused"
        return "accepted"


# The first tool that a process builds makes pydantic search every package for plugins.
_agent(Plan(ledger="", bank_port=0, declaration="neither", consent="none"), None, None)
