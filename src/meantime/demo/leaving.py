"""The demo's two ways to end a call."""

from meantime.core.context import Context
from meantime.tools.decorator import tool
from meantime.tools.risk import Risk


@tool(Risk.READ_FAST, anonymous=True)
async def end_call(ctx: Context) -> None:
    """Hang up, when the caller has said goodbye."""
    ctx.hang_up()


@tool(Risk.READ_FAST, anonymous=True)
async def transfer_to_staff(ctx: Context, summary: str) -> None:
    """Hand the caller to a member of staff.

    Args:
        summary: What the caller wants, in a sentence.
    """
    ctx.business_result("transferred")
    ctx.transfer("support-desk", summary=summary, brief=True)
