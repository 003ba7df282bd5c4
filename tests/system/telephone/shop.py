"""What each node serves. Its refunds go in a file, where the test can count them."""

import os
from pathlib import Path

from meantime import Agent, Approval, Caller, Context, NoResults, Risk, tool
from meantime.server import CallBack, Permission, Twilio


@tool(Risk.READ_FAST, anonymous=True)
async def sign_in(ctx: Context) -> str:
    """Check who is calling."""
    if await ctx.collect_digits("Please key in your code.", length=4) != "2468":
        raise NoResults("That is not the PIN.")
    ctx.identify(Caller("customer-7", roles={"customer"}))
    return "Signed in."


@tool(
    Risk.FINANCIAL,
    roles={"customer"},
    confirm="Refund {amount} dollars on order {order_id}?",
    approval=Approval(when=lambda ctx, args: args.amount > 100),
)
def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    with Path("refunds.txt").open("a") as refunds:
        print(order_id, amount, file=refunds)
    return "Refunded."


def permission(ctx: Context) -> Permission:
    # It is between 11:00 and 13:00 there, whenever the test runs.
    return Permission("+15555550107", time_zone=os.environ["ZONE"], hours=("09:00", "20:00"))


agent = Agent("Help.", tools=[sign_in, refund])
line = Twilio(
    "https://voice.example/line",
    caller_id="+15555550199",
    call_back=CallBack(permission, name="The bicycle shop", delay=0, spacing=60),
    api_url=os.environ["API_URL"],
)
