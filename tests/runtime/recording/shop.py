"""The agent whose calls are recorded, and then replayed."""

import asyncio

from meantime import Agent, Approval, Confirm, Context, Risk, ToolError, tool

refunds = []


@tool(Risk.READ_SLOW, waiting="I am asking the carrier.")
async def track(order_id: str) -> dict:
    """Find a parcel."""
    await asyncio.sleep(4)
    return {"place": "the depot"}


@tool(Risk.READ_SLOW, blocking=True)
async def stock(item: str) -> dict:
    """Count an item."""
    await asyncio.sleep(3)
    return {"left": 5}


@tool(Risk.FINANCIAL, confirm=Confirm("Refund {amount} dollars?", by=["speech", "keypad", "tap"]))
async def refund(amount: int) -> dict:
    """Give a refund."""
    await asyncio.sleep(1)
    if amount > 500:
        raise ToolError("That is too much.")
    refunds.append(amount)
    return {"amount": amount}


@tool(Risk.FINANCIAL, confirm="Close the account?", approval=Approval(2))
async def close_account() -> None:
    """Close the account."""


@tool(Risk.READ_FAST)
async def end_call(ctx: Context) -> None:
    """Hang up."""
    ctx.hang_up()


TOOLS = [track, stock, refund, close_account, end_call]
GREETING = "Hello, this is the shop."
agent = Agent("Help.", tools=TOOLS, greeting=GREETING)
