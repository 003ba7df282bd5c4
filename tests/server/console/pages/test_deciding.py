import re
import time

import pytest

from tests.server.console.pages.support import (
    WHY,
    card,
    decide,
    link,
    refunded,
    shop,
    signed_in,
    staff,
)
from tests.server.console.support import ask, call, get, hang_up
from tests.system.browser.support import button, expect

pytestmark = pytest.mark.slow


async def test_a_decision_shows_who_when_and_why_and_a_write_its_history(open_page):
    async with shop() as site:
        browser = await call(site)
        waiting = await refunded(browser, 150, "pending_approval")
        lost = await refunded(browser, 13, "unknown", order_id="1002")
        await hang_up(browser)
        page = await signed_in(open_page, site, f"conversations/{browser.id}")

        await expect(card(page, lost).locator(".explanation")).to_have_text(
            "The tool raised ConnectionResetError."
        )
        await decide(page, "Reject", "Refunded by cheque")
        await decide(page, "It happened", "Seen in the bank's portal")

        for key, said in {
            waiting: "Rejected by operator-1.*Refunded by cheque",
            lost: "Resolved as succeeded by operator-1.*Seen in the bank's portal",
        }.items():
            when_and_what = re.compile(rf"\d:\d\d.*{said}")
            await expect(card(page, key).locator(".explanation")).to_have_text(when_and_what)
        await card(page, waiting).get_by_text("History").click()
        await expect(card(page, waiting).locator(".steps-taken div")).to_contain_text(
            [
                "Requested",
                "The caller confirmed with a tapRead-back Refund 150 dollars on order 1001?",
                "Rejected by operator-1",
            ]
        )
        last = (await get(site, f"writes/{waiting}"))["history"][-1]
        assert (last["operator"], last["details"]) == ("operator-1", {"note": "Refunded by cheque"})


async def test_an_ended_calls_page_follows_a_write_that_fails_after_it(open_page):
    async with shop() as site:
        browser = await call(site)
        key = await refunded(browser, 950, "pending_approval")
        await hang_up(browser)
        page = await signed_in(open_page, site, f"conversations/{browser.id}")
        await decide(page, "Approve")

        await expect(card(page, key).locator(".explanation")).to_have_text(
            "That is more than is left to refund."
        )
        await expect(card(page, key).locator(".badge")).to_have_text(["Failed", "Caller not told"])
        await expect(page.locator(".log li")).to_contain_text(
            ["Pending approval", "Ended", "After the call", "Approved by operator-1", "Failed"]
        )
        await expect(link(page, "Writes")).to_have_text("Writes 1")

        # Settled by now, and told by someone else.
        told = {"resolution": "told", "note": "By email"}
        await site.http.post(f"/api/writes/{key}/resolve", json=told)
        await expect(page.locator(".log")).to_contain_text("The caller was told by operator-1")
        await expect(link(page, "Writes")).to_have_text("Writes")


async def test_an_approval_says_why_who_and_until_when(open_page):
    async with shop(transcript_days=1) as site:
        first = await call(site)
        await refunded(first, 20, "ok")
        await first.send("text", text="The frame is cracked too.")
        await first.until("transcript", speaker="caller")
        key = await refunded(first, 150, "pending_approval")
        await first.send("text", text="Now, about my password.")
        await hang_up(first)
        second = await call(site)
        assert (await ask(second, "refund", order_id="1001", amount=150))["operation_id"] == key
        page = await signed_in(open_page, site, "approvals")

        await expect(page.locator(".read-back")).to_have_text("Refund 150 dollars on order 1001?")
        for text in (WHY, "with the role supervisor", "Expires ", "Visa ending 4242"):
            await expect(card(page, key).get_by_text(text)).to_be_visible()
        await expect(page.locator(".turns q")).to_have_text(["The frame is cracked too."])
        await link(page, "Open the call").click()
        await expect(page.locator(".lead")).to_contain_text(first.id)

        await page.goto(page.url.replace(first.id, second.id))
        await expect(card(page, key).get_by_role("link")).to_contain_text("earlier call")

        requester = await signed_in(open_page, site, "approvals", jwt=staff("Customer-7"))
        await expect(requester.get_by_text("Whoever asked for a write cannot")).to_be_visible()
        await expect(card(requester, key).get_by_role("button")).to_have_count(0)


async def test_a_dialog_and_its_note_outlast_the_token(open_page):
    async with shop() as site:
        key = await refunded(await call(site), 150, "pending_approval")
        page = await signed_in(open_page, site, "approvals")

        async def expire_while_writing():
            await button(page, "Reject").click()
            await page.get_by_label("Note").fill("Asked twice")
            await page.evaluate(
                "async (text) => (await import('./console/api.js')).token.set(text)",
                staff(exp=time.time() - 600),
            )
            await expect(page.locator("#refusal")).to_contain_text("finish your decision")

        await expire_while_writing()
        await page.get_by_label("Token").fill(staff("operator-2"))
        await button(page, "Sign in").click()
        await expect(button(page, "Reject")).to_be_visible()
        await expect(page.get_by_role("dialog")).to_have_count(0)

        await expire_while_writing()
        await page.goto(f"http://{site.address}/console#token={staff('operator-2')}")
        await expect(page.get_by_label("Note")).to_have_value("Asked twice")
        await button(page.get_by_role("dialog"), "Reject").click()
        await expect(card(page, key).locator(".explanation")).to_contain_text("Asked twice")
        assert page.url.endswith("#/approvals")
