import pytest

from tests.server.console.pages.support import (
    PHONE,
    decide,
    link,
    refunded,
    shop,
    signed_in,
)
from tests.server.console.support import call, finished_call, get, hang_up
from tests.system.browser.support import expect, until

pytestmark = pytest.mark.slow

TOO_SMALL = """[...document.querySelectorAll("a:not(td a), button, select, summary, input")]
    .filter((node) => node.checkVisibility() && node.getBoundingClientRect().height < 44)
    .map((node) => node.outerHTML)"""
PLACEHOLDER_FITS = """(box) => {
    box.value = box.placeholder;
    return box.scrollWidth <= box.clientWidth;
}"""


async def search(page, text):
    await page.get_by_label("Search").fill(text)
    await page.get_by_label("Search").press("Enter")


async def test_a_search_shows_its_match_runs_again_and_is_still_there_after_a_call(open_page):
    async with shop(transcript_days=1) as site:
        await finished_call(site, "The hinge from café Müller squeaks.", caller="ada")
        await finished_call(site, caller="bo")
        page = await signed_in(open_page, site)

        await search(page, 'hinge, "cafe muller"')
        await expect(page.locator("tbody mark")).to_have_text(["hinge", "café Müller"])
        await finished_call(site, "Cafe Muller's hinge again.", caller="cy")
        await site.app._service.records.flush()
        await page.keyboard.press("Enter")
        await expect(page.locator("td.name")).to_have_text(["cy", "ada"])

        await link(page, "ada").click()
        await link(page, "← Conversations").click()
        await expect(page.get_by_label("Search")).to_have_value('hinge, "cafe muller"')
        await expect(page.locator("td.name")).to_have_text(["cy", "ada"])


async def test_without_transcripts_a_write_is_found_by_its_key_and_its_order(open_page):
    async with shop() as site:
        keys = {}
        for caller, order_id in (("ada", "48213"), ("bo", "48214")):
            browser = await call(site, caller)
            keys[caller] = await refunded(browser, 20, "ok", order_id=order_id)
            await hang_up(browser)
        page = await signed_in(open_page, site)

        for text, caller in (("#48213", "ada"), (keys["bo"], "bo"), (keys["ada"][:12], "ada")):
            await search(page, text)
            await expect(page.locator("td.name")).to_have_text([caller])
            await expect(page.locator("td.wide")).to_contain_text("Refund 20 dollars on order")


async def test_the_figures_have_a_late_refund_and_their_menu_keeps_the_focus(open_page):
    async def both_are_counted():
        return (await get(site, "report"))["totals"]["business_results"] == {"refunded": 2}

    async with shop() as site:
        await finished_call(site)
        browser = await call(site)
        await refunded(browser, 20, "declined", accept=False)
        await refunded(browser, 30, "ok")
        await refunded(browser, 150, "pending_approval")
        await hang_up(browser)
        page = await signed_in(open_page, site, "approvals")
        await decide(page, "Approve")
        await until(both_are_counted)

        await link(page, "Metrics").click()
        await expect(page.locator("tr", has_text="refunded").locator(".number")).to_have_text("2")
        await page.get_by_label("Tool", exact=True).focus()
        for calls in (1, 3):
            await page.keyboard.press("ArrowDown")
            await expect(page.get_by_text(f"Tool calls: {calls}")).to_be_visible()
        await link(page, "7 days").press("Enter")
        await expect(page.get_by_text("by the day")).to_be_visible()
        await expect(link(page, "7 days")).to_be_focused()
        assert page.url.endswith("days=7&tool=refund")


async def test_a_mangled_address_is_explained_and_a_phone_gets_room_for_a_finger(open_page):
    async with shop() as site:
        browser = await call(site)
        await refunded(browser, 150, "pending_approval")
        await hang_up(browser)
        page = await signed_in(open_page, site, **PHONE)
        start = page.url

        for route in (
            "conversations/a.b",
            "conversations/a%2Fb",
            "metrics?days=x",
            "writes?cursor=1",
        ):
            await page.goto(start + route)
            await expect(page.locator("#problem")).to_contain_text("This address is not one of")

        for route, ready in {
            "approvals": "Open the call",
            f"conversations/{browser.id}": "History",
            "writes": "No unknown writes",
            "metrics": "By tool",
            "conversations": "customer-7",
        }.items():
            await page.goto(start + route)
            await expect(page.get_by_text(ready)).to_be_visible()
            assert await page.evaluate(TOO_SMALL) == [], route
        assert await page.get_by_label("Search").evaluate(PLACEHOLDER_FITS)
