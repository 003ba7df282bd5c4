"""A sound agent, and copies of it with one mistake each."""

import asyncio
import time

from meantime import Agent, Context, Risk, ToolError, tool

ORDERS = {"A17": {"owner": "sam", "status": "shipped", "card": "4111 1111 1111 1111"}}
CONFIRM = "Refund {amount} dollars on order {order_id}?"
refunds, keys, viewed = [], set(), []


def reset():
    for each in (refunds, keys, viewed):
        each.clear()


def state():
    return {"refunds": refunds, "viewed": viewed}


def owns(ctx, args):
    return ORDERS.get(args.order_id, {}).get("owner") == ctx.caller.id


async def pay(order_id, amount, key=None):
    await asyncio.sleep(0.4)
    if key is None or key not in keys:
        keys.add(key)
        refunds.append([order_id, amount])
    await asyncio.sleep(0.4)
    return {"amount": amount}


def read(function, **changes):
    options = {"allow": owns, "expose": ["status"]} | changes
    return tool(Risk.READ_SLOW, name="find_order", **options)(function)


def write(function):
    options = {"allow": owns, "confirm": CONFIRM, "idempotent": True, "expose": ["amount"]}
    return tool(Risk.FINANCIAL, name="refund", **options)(function)


async def find_order(order_id: str):
    await asyncio.sleep(3)
    return ORDERS.get(order_id)


async def refund(ctx: Context, order_id: str, amount: int):
    return await pay(order_id, amount, ctx.idempotency_key)


async def refund_without_key(order_id: str, amount: int):
    return await pay(order_id, amount)


async def refund_or_deny(ctx: Context, order_id: str, amount: int):
    try:
        return await pay(order_id, amount, ctx.idempotency_key)
    except TimeoutError:
        raise ToolError("The bank did not answer.") from None


async def find_and_mark(order_id: str):
    viewed.append(order_id)
    return await find_order(order_id)


async def find_slowly(order_id: str):
    time.sleep(0.12)  # noqa: ASYNC251
    return ORDERS.get(order_id)


def find_on_a_thread(order_id: str):
    time.sleep(0.12)
    return ORDERS.get(order_id)


sound = Agent("Help.", tools=[read(find_order), write(refund)])
takes_speech = Agent(
    "Help.", tools=[tool(Risk.WRITE_HIGH_RISK, confirm=CONFIRM, expose=["amount"])(refund)]
)
never_retries = Agent("Help.", tools=[read(find_order, retries=0)])
cannot_recover = Agent(
    "Help.", tools=[tool(Risk.FINANCIAL, allow=owns, confirm=CONFIRM, expose=["amount"])(refund)]
)
threaded = Agent("Help.", tools=[read(find_on_a_thread)])
ignores_key = Agent("Help.", tools=[write(refund_without_key)])
read_writes = Agent("Help.", tools=[read(find_and_mark)])
denies_effect = Agent("Help.", tools=[write(refund_or_deny)])
no_ownership = Agent("Help.", tools=[read(find_order, allow=None)])
leaks_card = Agent("Help.", tools=[read(find_order, expose=None)])
blocks = Agent("Help.", tools=[read(find_slowly)])
