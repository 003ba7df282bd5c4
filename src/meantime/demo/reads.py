"""The demo's reads, written as an application would write them."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from meantime.core.context import Context
from meantime.core.errors import InvalidArgument, NoResults
from meantime.demo.shop import Row
from meantime.tools.decorator import tool
from meantime.tools.risk import Risk


async def owns_order(ctx: Context, args: Any) -> bool:
    sql = "SELECT 1 FROM orders WHERE id = ? AND customer = ?"
    return bool(await ctx.deps.query(sql, args.order_id, ctx.caller.id))


@tool(Risk.READ_FAST, allow=owns_order, expose=["item", "status", "eta"])
async def get_order_status(ctx: Context, order_id: str) -> Row:
    """Look up an order's status and expected delivery date.

    Args:
        order_id: The order's number, such as 1001.
    """
    rows: list[Row] = await ctx.deps.query("SELECT * FROM orders WHERE id = ?", order_id, delay=0.3)
    return rows[0]


@tool(
    Risk.READ_SLOW,
    allow=owns_order,
    expose=["location", "arrives"],
    latest_wins=True,
    waiting="I am asking the carrier. Is this the order that you placed last week?",
)
async def track_shipment(ctx: Context, order_id: str) -> Row:
    """Ask the carrier where an order's parcel is. Takes a few seconds.

    Args:
        order_id: The order's number, such as 1001.
    """
    sql = "SELECT * FROM parcels WHERE order_id = ?"
    parcels: list[Row] = await ctx.deps.query(sql, order_id, delay=4.0)
    if not parcels:
        raise NoResults(
            "The carrier does not have this order yet.", suggested_next_step="check_order_status"
        )
    return parcels[0]


@tool(Risk.READ_FAST, roles={"customer"}, expose=["order_id", "amount", "status"])
async def get_latest_refund(ctx: Context) -> Row:
    """Look up the latest refund that the caller has been paid."""
    sql = """
        SELECT order_id, printf('%.2f', refunds.cents / 100.0) AS amount, 'refunded' AS status
        FROM refunds JOIN orders ON orders.id = order_id WHERE customer = ?
        ORDER BY refunds.id DESC LIMIT 1
    """
    rows: list[Row] = await ctx.deps.query(sql, ctx.caller.id, delay=0.3)
    if not rows:
        raise NoResults("No refund has been paid to this caller.")
    return rows[0]


class Account(BaseModel):
    """The card and phone number are left out, and so never reach the model."""

    name: str
    address: str
    plan: str


@tool(Risk.READ_SLOW, roles={"customer"})
async def find_account(
    ctx: Context, name: str, phone_suffix: Annotated[str, Field(pattern=r"^\d{4}$")]
) -> Account:
    """Find the caller's account.

    Args:
        name: The full name on the account.
        phone_suffix: The last four digits of its phone number.
    """
    sql = "SELECT * FROM customers WHERE id = ? AND name = ? COLLATE NOCASE AND phone LIKE ?"
    rows = await ctx.deps.query(sql, ctx.caller.id, name, f"%{phone_suffix}", delay=1.2)
    if not rows:
        raise NoResults(
            "No account of this caller's matches both details.",
            search_scope="current and archived accounts",
            suggested_next_step="ask_for_an_order_number",
        )
    return Account.model_validate(rows[0])


@tool(Risk.READ_SLOW, anonymous=True, expose=["day", "time"])
async def search_appointments(
    ctx: Context, mechanic: str, within_days: Annotated[int, Field(ge=1, le=60)] = 7
) -> list[Row]:
    """Find a mechanic's free workshop appointments.

    Args:
        mechanic: The mechanic's first name.
        within_days: How many days ahead to look.
    """
    names = [row["name"] for row in await ctx.deps.query("SELECT name FROM mechanics", delay=0.8)]
    if mechanic.capitalize() not in names:
        raise InvalidArgument(
            "No mechanic has that name. Ask the caller which one they mean.",
            reason_code="no_such_mechanic",
            valid_options=names,
        )
    sql = "SELECT *, day <= date('now', ?) AS soon FROM openings WHERE mechanic = ? ORDER BY day"
    openings: list[Row] = await ctx.deps.query(sql, f"+{within_days} days", mechanic.capitalize())
    if not openings:
        raise NoResults(
            "This mechanic is fully booked, and other dates will not help.",
            search_scope="all future dates",
            suggested_next_step="offer_another_mechanic",
        )
    if not openings[0]["soon"]:
        raise NoResults("Nothing is free that soon.", retry_hint={"within_days": 14})
    return [opening for opening in openings if opening["soon"]]
