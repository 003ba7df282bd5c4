"""The agent that each node serves. `BANK` is the address of the drill's bank."""

import os

import httpx

from meantime import Agent, Approval, Context, NoResults, Risk, tool
from meantime.demo.leaving import transfer_to_staff


async def find_refund(ctx, args):
    response = await ctx.deps.get(f"/refunds/{ctx.idempotency_key}")
    if response.status_code == 404:
        raise NoResults
    return response.raise_for_status().json()


@tool(
    Risk.FINANCIAL,
    roles={"customer"},
    confirm="Refund {amount} dollars?",
    approval=Approval(1, role="supervisor", when=lambda ctx, args: args.amount > 100),
    reconcile=find_refund,
    timeout=4,
)
async def refund(ctx: Context, amount: int) -> dict[str, int]:
    """Refund the caller."""
    (await ctx.deps.get(f"/accounts/{ctx.caller.id}")).raise_for_status()
    payment = {"customer": ctx.caller.id, "amount": amount}
    response = await ctx.deps.post(f"/refunds/{ctx.idempotency_key}", params=payment)
    return response.raise_for_status().json()


agent = Agent(
    lambda caller: f"You are speaking to <{caller.id}>.",
    tools=[refund, transfer_to_staff],
    greeting="Welcome.",
    lifespan=lambda: httpx.AsyncClient(base_url=f"http://{os.environ['BANK']}", trust_env=False),
)
