"""What the console shows of webhooks, stages, keypad entry, fail-over and the telephone."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from meantime.server import CallBack, Permission
from tests.server.console.pages.support import PHONE, card, link, refunded, shop, signed_in
from tests.server.console.support import ROLES, call, get, in_ledger, operator
from tests.server.support import token
from tests.server.telephone import support as telephone
from tests.support.receiver import Receiver
from tests.support.twilio import DESK, THEIRS, Party
from tests.system.browser.support import button, expect

pytestmark = pytest.mark.slow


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
        await ringing.agent()
        await ringing.hang_up()
        owed = await in_ledger(site, telephone.owe)
        jwt = token(sub="operator-1", roles=ROLES, exp=4e9)
        page = await signed_in(open_page, site, "conversations?q=transferred", jwt=jwt)

        await page.locator("td.name a").click()
        await expect(page.locator(".log")).to_contain_text("The transfer ended: nobody answered")
        await page.goto(f"http://{site.address}/console#/writes?only=undelivered")
        await expect(card(page, owed.id).locator(".explanation")).to_contain_text(
            "Call-back 1: the line was busy"
        )
