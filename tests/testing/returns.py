"""An agent with a prepared write, hooks and a webhook, and copies with one mistake each."""

import asyncio
from decimal import Decimal

from meantime import Agent, Approval, Context, InvalidArgument, Risk, Webhook, events, tool

SECRET = f"whsec_{'A' * 32}"
returns, held, notes = {}, [], []


def reset():
    for each in (returns, held, notes):
        each.clear()


def state():
    return {"returns": list(returns.values()), "held": held, "notes": notes}


async def quote(ctx, args):
    await asyncio.sleep(0.3)
    if returns:
        raise InvalidArgument("That order has been returned.")
    return {"items": ["a lamp", "a kettle"], "total": Decimal("45.50")}


async def quote_and_hold(ctx, args):
    held.append(args.order_id)
    return await quote(ctx, args)


async def quote_with_card(ctx, args):
    return await quote(ctx, args) | {"card": "4111 1111 1111 1111"}


async def note_results(ctx, event):
    if isinstance(event, events.WriteChanged):
        notes.append(event.outcome.status)


def note_call(ctx, call):
    notes.append(f"{len(call.writes)} writes")


def note_first_write(ctx, call):
    notes.append(call.writes[0].tool)


def build(prepare=quote, on_ended=note_call):
    @tool(
        Risk.FINANCIAL,
        prepare=prepare,
        confirm="Return {items} for {total:USD}?",
        allow=lambda ctx, args: ctx.caller.id == "sam",
        approval=Approval(when=lambda ctx, args: ctx.prepared["total"] > 40),
        idempotent=True,
    )
    async def return_order(ctx: Context, order_id: str) -> None:
        await asyncio.sleep(0.4)
        returns.setdefault(ctx.idempotency_key, ctx.prepared["total"])

    webhooks = [Webhook("https://shop.example/voice", secret=SECRET)]
    hooks = {"on_event": note_results, "on_ended": on_ended, "webhooks": webhooks}
    return Agent("Help.", tools=[return_order], **hooks)


sound = build()
prepare_writes = build(quote_and_hold)
prepare_leaks = build(quote_with_card)
assumes_a_write = build(on_ended=note_first_write)
