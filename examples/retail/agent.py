"""A homeware shop's support line. docs/tutorial.md builds it step by step.

meantime dev examples/retail/agent.py --script examples/retail/script.yaml --caller ""
meantime test examples/retail --faults
"""

import base64
import os
from typing import Literal

from shop import CATALOGUE, open_shop

from meantime import (
    Agent,
    Approval,
    Caller,
    Context,
    InvalidArgument,
    Risk,
    Stage,
    ToolError,
    Webhook,
    tool,
)

KEY_PIN = {
    "en": "Please key in your four-digit PIN.",
    "es": "Marque su PIN de cuatro dígitos, por favor.",
}


@tool(Risk.READ_FAST, anonymous=True, retries=0)
async def sign_in(ctx: Context, customer_number: str) -> None:
    """Check who is calling. This asks for their PIN itself, so never ask for it."""
    pin = await ctx.collect_digits(KEY_PIN, length=4)
    if not ctx.deps.accepts(customer_number, pin):
        raise ToolError("That customer number and PIN were not accepted.")
    ctx.identify(Caller(customer_number, roles={"customer"}))
    ctx.enter_stage("orders")


def owns_order(ctx, args):
    order = ctx.deps.orders.get(args.order_id)
    return order is not None and order.customer == ctx.caller.id


@tool(Risk.READ_FAST, allow=owns_order, expose=["status", "items"])
async def get_order(ctx: Context, order_id: str) -> dict:
    """Look up an order: where it is, and the ids and names of its items."""
    order = ctx.deps.orders[order_id]
    items = [{"id": item, "name": CATALOGUE[item].name(ctx.language)} for item in order.items]
    return {"status": order.status, "items": items}


def delivered_items(ctx, order_id, item_ids):
    order = ctx.deps.orders[order_id]
    if order.status != "delivered":
        raise InvalidArgument("That order has not been delivered yet.", reason_code="on_its_way")
    if not item_ids or not set(item_ids) <= set(order.items):
        raise InvalidArgument("Name items that are in the order.", valid_options=order.items)
    return [CATALOGUE[item] for item in dict.fromkeys(item_ids)]


def quote_return(ctx, args):
    items = delivered_items(ctx, args.order_id, args.item_ids)
    return {
        "items": [item.name(ctx.language) for item in items],
        "total": sum(item.price for item in items),
    }


@tool(
    Risk.FINANCIAL,
    allow=owns_order,
    prepare=quote_return,
    confirm={
        "en": "Return {items}, for a refund of {total:USD}?",
        "es": "¿Devolver {items}, con un reembolso de {total:USD}?",
    },
    claims={"es": ["he hecho la devolución", "he devuelto", "he reembolsado"]},
    approval=Approval(
        1,
        role="supervisor",
        when=lambda ctx, args: ctx.prepared["total"] > 200,
        reason="The refund is over 200 dollars.",
    ),
    resource="order_id",
    idempotent=True,
)
async def return_items(ctx: Context, order_id: str, item_ids: list[str]) -> None:
    """Take back items of a delivered order, and refund them."""
    refund, key = ctx.prepared["total"], ctx.idempotency_key
    if not ctx.deps.change(order_id, remove=item_ids, add=[], refund=refund, key=key):
        raise ToolError("Those items are no longer in the order.")


def quote_exchange(ctx, args):
    [old] = delivered_items(ctx, args.order_id, [args.item_id])
    others = [item.id for item in CATALOGUE.values() if item.product == old.product and item != old]
    if args.new_item_id not in others:
        raise InvalidArgument("It can be exchanged only for its own kind.", valid_options=others)
    new = CATALOGUE[args.new_item_id]
    return {
        "old": old.name(ctx.language),
        "new": new.name(ctx.language),
        "price": new.price,
        "refund": old.price - new.price,
    }


@tool(
    Risk.WRITE_HIGH_RISK,
    allow=owns_order,
    prepare=quote_exchange,
    confirm={
        "en": "Exchange {old} for {new} at {price:USD}, with the difference on your card?",
        "es": "¿Cambiar {old} por {new} a {price:USD}, con la diferencia en su tarjeta?",
    },
    claims={"es": ["he cambiado", "he hecho el cambio"]},
    resource="order_id",
    idempotent=True,
)
async def exchange_item(ctx: Context, order_id: str, item_id: str, new_item_id: str) -> None:
    """Exchange an item of a delivered order for another of the same kind."""
    refund, key = ctx.prepared["refund"], ctx.idempotency_key
    if not ctx.deps.change(order_id, remove=[item_id], add=[new_item_id], refund=refund, key=key):
        raise ToolError("That item is no longer in the order.")


@tool(Risk.READ_FAST, anonymous=True)
async def choose_language(ctx: Context, language: Literal["en", "es"]) -> None:
    """Go on in English or Spanish, when the caller speaks it or asks for it."""
    ctx.set_language(language)


SAMPLE_SECRET = "whsec_" + base64.b64encode(b"a sample, and not for production").decode()

agent = Agent(
    "You answer the support line of a homeware shop. Be warm and brief.",
    greeting={
        "en": "Hello, this is the homeware shop. What is your customer number?",
        "es": "Hola, le atiende la tienda de hogar. ¿Cuál es su número de cliente?",
    },
    language="en",
    tools=[choose_language],
    stages=[
        Stage("welcome", "Ask for the caller's customer number, and sign them in.", [sign_in]),
        Stage(
            "orders",
            "Help with the caller's orders. Look an order up to learn its items' ids.",
            [get_order, return_items, exchange_item],
        ),
    ],
    lifespan=open_shop,
    webhooks=[
        Webhook(
            os.environ.get("SHOP_WEBHOOK_URL", "http://127.0.0.1:8100/"),
            secret=os.environ.get("SHOP_WEBHOOK_SECRET", SAMPLE_SECRET),
            events=["approval.requested", "write.*"],
        )
    ],
)
