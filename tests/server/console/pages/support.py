"""An operator in Chromium, and a shop whose refunds they decide on."""

from contextlib import asynccontextmanager

from meantime import Approval, Context, InvalidArgument, Risk, tool
from tests.server.console.support import ROLES, ask, operator, order_status
from tests.server.support import served, token
from tests.system.browser.support import button, expect

PHONE = {"viewport": {"width": 360, "height": 740}}
WHY = "Refunds of over 100 dollars need a supervisor."


@tool(
    Risk.WRITE_LOW_RISK,
    confirm="Refund {amount} dollars on order {order_id}?",
    prepare=lambda ctx, args: {"card": "Visa ending 4242"},
    approval=Approval(role="supervisor", when=lambda ctx, args: args.amount > 100, reason=WHY),
    resource="order_id",
)
async def refund(ctx: Context, order_id: str, amount: int):
    if amount > 900:
        raise InvalidArgument("That is more than is left to refund.")
    if amount == 13:
        raise ConnectionResetError
    ctx.business_result("refunded")


@asynccontextmanager
async def shop(**options):
    async with served(order_status, refund, **options) as site:
        site.http.headers.update(operator(exp=4e9))
        yield site


async def refunded(browser, amount, status, *, order_id="1001", accept=True):
    """The caller answers with a tap. Returns the write's id once it has this status."""
    key = (await ask(browser, "refund", order_id=order_id, amount=amount))["operation_id"]
    await browser.send("confirm", operation_id=key, accept=accept)
    await browser.until("write_changed", operation_id=key, status=status)
    return key


def staff(name="operator-1", roles=ROLES, exp=4e9):
    return token(sub=name, roles=roles, tenant="north", exp=exp)


async def signed_in(open_page, site, route="", *, jwt=None, **options):
    await site.app._service.records.flush()
    page = await open_page(f"http://{site.address}/console#token={jwt or staff()}", **options)
    await expect(button(page, "Sign out")).to_be_visible()
    await page.goto(f"http://{site.address}/console#/{route}")
    return page


def link(page, name):
    return page.get_by_role("link", name=name)


def card(page, key):
    return page.locator(".cards > li", has_text=key)


async def decide(page, action, note=None):
    await button(page, action).click()
    if note:
        await page.get_by_label("Note").fill(note)
    await button(page.get_by_role("dialog"), action).click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
