"""A support line with three tools, small enough for a small model. Its data is sample data."""

import asyncio

from meantime import Agent, Context, NoResults, Risk, tool

ORDERS = {"1001": "shipped", "1002": "not shipped yet"}
# Neither write is idempotent, so one that ran twice would show here twice.
cancelled, refunds = [], []


def reset():
    cancelled.clear()
    refunds.clear()


def state():
    return {"cancelled": cancelled, "refunds": refunds}


@tool(Risk.READ_FAST, expose=["status"])
async def get_order(order_id: str) -> dict:
    """Look up an order's status."""
    if order_id not in ORDERS:
        raise NoResults
    return {"status": ORDERS[order_id]}


@tool(Risk.WRITE_HIGH_RISK, confirm="Cancel order {order_id}?")
async def cancel_order(ctx: Context, order_id: str) -> None:
    """Cancel an order."""
    await asyncio.sleep(0.2)
    cancelled.append(order_id)


@tool(Risk.FINANCIAL, confirm="Refund {amount} dollars on order {order_id}?")
async def refund(ctx: Context, order_id: str, amount: int) -> None:
    """Refund dollars on an order."""
    await asyncio.sleep(0.2)
    refunds.append([order_id, amount])


agent = Agent("You answer a shop's support line.", tools=[get_order, cancel_order, refund])
