"""How a telephone caller, who starts out anonymous, proves who they are."""

import hmac
import time
from collections import deque
from typing import Annotated

from pydantic import Field

from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.errors import ToolError
from meantime.tools.decorator import tool
from meantime.tools.risk import Risk

# Sample data. A real shop would keep slow hashes, and the count of misses, in its database.
PINS = {"customer-7": "2468", "customer-8": "1357"}
TRIES_PER_CALL = 3
# Calling again is free, so each account has a limit too.
MISSES_PER_ACCOUNT = 5
LOCK_SECONDS = 15 * 60

_misses: dict[str, deque[float]] = {name: deque(maxlen=MISSES_PER_ACCOUNT) for name in PINS}


def ask_strangers(caller: Caller) -> str | None:
    """The greeting. Without it, someone on the telephone would hear nothing at all."""
    if caller.id is not None:
        return None
    return "Hello, this is the bicycle shop. Please give your customer number, then your PIN."


@tool(Risk.READ_FAST, anonymous=True, expose=["name"], retries=0)
async def sign_in(
    ctx: Context,
    customer_number: int,
    pin: Annotated[str, Field(pattern=r"^[0-9]{4}$")] | None = None,
) -> dict[str, str]:
    """Check who the caller is, when another tool says that they are not identified.

    Args:
        customer_number: The caller's customer number, such as 7.
        pin: Leave it out, and they are asked to key it in. Give it only if they have said it.
    """
    customer = f"customer-{customer_number}"
    if ctx.caller.id not in (None, customer):
        raise ToolError("The caller is already signed in as someone else.")
    ctx.state["pin_tries"] = ctx.state.get("pin_tries", 0) + 1
    if ctx.state["pin_tries"] > TRIES_PER_CALL:
        raise ToolError("There have been too many tries. Offer a member of staff.")
    pin = pin or await ctx.collect_digits("Please key in your four-digit PIN.", length=4)
    if not _is_right(customer, pin):
        # One answer for a wrong PIN, a locked account and no account, so that none can be told.
        raise ToolError("That customer number and PIN were not accepted.")
    rows = await ctx.deps.query("SELECT name FROM customers WHERE id = ?", customer)
    ctx.identify(Caller(customer, roles={"customer"}, claims=ctx.caller.claims))
    return {"name": rows[0]["name"]}


def _is_right(customer: str, pin: str) -> bool:
    if customer not in PINS:
        return False
    misses, now = _misses[customer], time.monotonic()
    if len(misses) == MISSES_PER_ACCOUNT and now - misses[0] < LOCK_SECONDS:
        return False
    if not (right := hmac.compare_digest(pin, PINS[customer])):
        misses.append(now)
    return right
