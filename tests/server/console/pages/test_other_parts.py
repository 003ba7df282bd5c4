"""What the console shows of webhooks, stages, keypad entry, fail-over and the telephone."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta, timezone

import pytest

from meantime import Context, Risk, Stage, tool
from meantime.server import CallBack, Permission
from tests.server.console.pages.support import PHONE, card, link, refunded, shop, signed_in
from tests.server.console.support import ROLES, call, everything, get, hang_up, in_ledger, operator
from tests.server.support import served, token
from tests.server.telephone import support as telephone
from tests.support.played_model import PlayedEmulator
from tests.support.receiver import Receiver
from tests.support.twilio import DESK, THEIRS, Party
from tests.support.two_models import gemini, take_down
from tests.system.browser.support import button, expect

pytestmark = pytest.mark.slow

# Too long to turn up in an id or a time by chance.
PIN = "246813579"


async def test_a_failing_webhook_is_listed_for_its_tenant_and_can_be_sent_again(open_page):
    async with Receiver() as receiver:
        # Refused, and not due again for an hour.
        receiver.usual = (503, "retry-after: 3600\r\n")
        async with shop(agent={"webhooks": [receiver.webhook(events=["write.*"])]}) as site:
            await refunded(await call(site), 20, "ok")
            page = await signed_in(open_page, site, "writes", **PHONE)
            await link(page, "Webhooks 1").click()
            await expect(page.locator("tbody tr")).to_contain_text("write.succeeded")
            await expect(page.locator("td.wide")).to_contain_text("503")
            assert "token" not in await page.locator("main").inner_text()
            assert await page.evaluate("document.documentElement.scrollWidth") <= 360

            stranger = operator(tenant="south")
            assert (await get(site, "webhooks", stranger))["messages"] == []
            retried = await site.http.post("/api/webhooks/retry", headers=stranger)
            assert retried.json() == {"count": 0}

            receiver.usual = 204
            await button(page, "Send them all again now").click()
            await expect(page.get_by_text("No failing webhooks")).to_be_visible()
            assert receiver.types == ["write.succeeded"]


async def test_a_transfer_that_nobody_answers_and_a_call_back_are_shown(open_page):
    noon = timezone(timedelta(hours=12 - datetime.now(UTC).hour))
    permission = Permission(THEIRS, time_zone=noon, hours=("09:00", "20:00"))
    line = {"call_back": CallBack(lambda ctx: permission, name="The shop", delay=0)}
    async with telephone.shop_line(nodes=1, line=line) as twilio:
        (site,) = twilio.sites
        twilio.parties |= {DESK: Party(picks_up="no-answer"), THEIRS: Party(picks_up="busy")}
        ringing = twilio.ring()
        await telephone.transfers(await ringing.agent())
        await telephone.sign_in(await ringing.agent())
        await ringing.hang_up()
        await ringing.ended()
        owed = await in_ledger(site, telephone.owe)
        jwt = token(sub="operator-1", roles=ROLES, exp=4e9)
        page = await signed_in(open_page, site, "conversations?q=transferred", jwt=jwt)

        await page.locator("td.name a").click()
        await expect(page.locator(".log")).to_contain_text("The transfer ended: nobody answered")
        await page.get_by_role("link", name="Later in this call").click()
        await page.get_by_role("link", name="Earlier in this call").click()
        await expect(page.locator(".log")).to_contain_text("Transferred to desk")
        await page.goto(f"http://{site.address}/console#/writes?only=undelivered")
        await expect(card(page, owed.id).locator(".explanation")).to_contain_text(
            "Call-back 1: the line was busy"
        )


async def test_the_log_has_stages_and_a_change_of_model_and_never_the_digits(open_page):
    @tool(Risk.READ_FAST)
    async def sign_in(ctx: Context) -> None:
        if await ctx.collect_digits("Key in your PIN.", length=len(PIN)) == PIN:
            ctx.enter_stage("orders")

    stages = [Stage("welcome", "Greet.", tools=[sign_in]), Stage("orders", "Help.")]
    async with AsyncExitStack() as stack:
        down, up = [await stack.enter_async_context(PlayedEmulator()) for _ in range(2)]
        take_down(down)
        models = [gemini()(emulator.base_url) for emulator in (down, up)]
        agent = {"model": models, "stages": stages}
        site = await stack.enter_async_context(served(agent=agent, transcript_days=1))
        site.emulator = up
        browser = await call(site)
        await browser.model.call("sign_in", {})
        await browser.until("digits_requested")
        for key in PIN:
            await browser.send("press", key=key)
        await browser.model.next_result()
        await browser.model.say("Thank you.", seconds=0.05)
        await browser.until("stage_changed", stage="orders")
        await hang_up(browser)
        page = await signed_in(open_page, site, "conversations?q=failed_over+orders")
        await link(page, "customer-7").click()

        for text in ("to model 2", "asked for 9 digits", "got the digits", "the stageorders"):
            await expect(page.locator(".log")).to_contain_text(text)
        assert PIN not in await in_ledger(site, everything)
