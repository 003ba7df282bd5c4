"""The demo's writes, one for each risk class."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, Field

from meantime.core.context import Context
from meantime.core.errors import InvalidArgument, NoResults
from meantime.demo.reads import owns_order
from meantime.demo.shop import Row
from meantime.tools.consent import Approval
from meantime.tools.decorator import tool
from meantime.tools.risk import Risk

SUPERVISOR_ABOVE = Decimal(100)


@tool(
    Risk.WRITE_LOW_RISK,
    roles={"customer"},
    confirm="Open a ticket saying: {summary}?",
    idempotent=True,
    expose=["id"],
)
async def create_ticket(ctx: Context, summary: Annotated[str, Field(max_length=200)]) -> Row:
    """Open a support ticket.

    Args:
        summary: The problem, in one short sentence.
    """
    sql = "INSERT OR IGNORE INTO tickets (key, customer, summary) VALUES (?, ?, ?)"
    await ctx.deps.query(sql, ctx.idempotency_key, ctx.caller.id, summary, delay=1.0)
    rows: list[Row] = await ctx.deps.query(
        "SELECT * FROM tickets WHERE key = ?", ctx.idempotency_key
    )
    return rows[0]


@tool(
    Risk.WRITE_HIGH_RISK,
    roles={"customer"},
    confirm="Change your address to {address}?",
    resource=lambda ctx, args: f"account:{ctx.caller.id}",
    idempotent=True,
)
async def change_address(ctx: Context, address: Annotated[str, Field(max_length=200)]) -> None:
    """Change the delivery address on the caller's account.

    Args:
        address: The number and street.
    """
    sql = "UPDATE customers SET address = ? WHERE id = ?"
    await ctx.deps.query(sql, address, ctx.caller.id, delay=1.5)


class Refund(BaseModel):
    id: int
    amount: str


async def find_refund(ctx: Context, args: Any) -> Refund:
    rows = await ctx.deps.query("SELECT * FROM refunds WHERE key = ?", ctx.idempotency_key)
    if not rows:
        raise NoResults
    return Refund(id=rows[0]["id"], amount=f"{Decimal(rows[0]['cents']) / 100:.2f}")


@tool(
    Risk.FINANCIAL,
    allow=owns_order,
    confirm="Refund {amount} dollars on order {order_id}?",
    approval=Approval(
        1,
        role="supervisor",
        when=lambda ctx, args: args.amount > SUPERVISOR_ABOVE,
        reason=f"Refunds of over {SUPERVISOR_ABOVE} dollars need a supervisor.",
    ),
    resource="order_id",
    idempotent=True,
    reconcile=find_refund,
)
async def create_refund(
    ctx: Context,
    order_id: str,
    amount: Annotated[Decimal, Field(gt=0, le=10_000, decimal_places=2)],
) -> Refund:
    """Refund part or all of an order.

    Args:
        order_id: The order's number, such as 1001.
        amount: In dollars.
    """
    sql = """
        INSERT OR IGNORE INTO refunds (key, order_id, cents)
        SELECT ?, id, ? FROM orders WHERE id = ?
        AND cents >= ? + (SELECT total(cents) FROM refunds WHERE order_id = orders.id)
    """
    cents = int(amount * 100)
    await ctx.deps.query(sql, ctx.idempotency_key, cents, order_id, cents, delay=2.0)
    try:
        refund = await find_refund(ctx, None)
    except NoResults:
        raise InvalidArgument("That is more than is left to refund on the order.") from None
    ctx.business_result("refunded")
    return refund


@tool(Risk.PRODUCTION, roles={"customer"}, confirm="Close your account for good?", idempotent=True)
async def close_account(ctx: Context) -> None:
    """Close the caller's account."""
    await ctx.deps.query(
        "UPDATE customers SET plan = 'Closed' WHERE id = ?", ctx.caller.id, delay=2.0
    )
