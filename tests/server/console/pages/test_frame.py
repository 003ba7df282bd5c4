import re

import pytest

from tests.server.console.pages.support import decide, link, staff
from tests.server.console.support import (
    ask,
    awaiting_approval,
    call,
    console,
    finished_call,
    get,
    hang_up,
    unknown,
)
from tests.server.support import token
from tests.system.browser.support import button, demo_process, expect, say, until

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


async def test_two_operators_approve_a_closure_and_the_caller_hears_it(open_page, tmp_path):
    async with demo_process(tmp_path, "--no-speech") as demo:
        first, second = [await open_page(f"{demo.url}console#/approvals") for _ in range(2)]
        await second.get_by_label("Acting as").select_option("operator-2")
        await expect(first.get_by_text("Nothing to approve")).to_be_visible()

        caller = await open_page(demo.url)
        said = caller.locator(".line.agent").last
        await say(caller, "Please close my account.")
        await expect(said).to_contain_text("Close your account for good?")
        await expect(said).not_to_have_class(re.compile("unfinished"))
        await say(caller, "Yes")
        await expect(said).to_contain_text("have to approve that. I will let you know.")

        await decide(first, "Approve")
        await expect(button(first, "Approve")).to_have_count(0)
        await expect(second.get_by_text("1 of 2 approved: operator-1")).to_be_visible()
        await expect(said).not_to_contain_text("closed")
        await decide(second, "Approve")

        await expect(said).to_contain_text("Your account has been closed.")
        await expect(first.locator(".cards .badge").first).to_have_text("Succeeded")
        # The ledger has this only once the caller's player has reported the audio as played.
        api = f"{demo.url}api/conversations"
        key = (await (await first.request.get(api)).json())["conversations"][0]["id"]

        async def was_heard():
            (write,) = (await (await first.request.get(f"{api}/{key}")).json())["writes"]
            return (write["state"], write["delivery"]) == ("succeeded", "played")

        await until(was_heard)
        await link(first, "Open the call").click()
        await expect(first.locator(".log")).to_contain_text("Your account has been closed.")
        await expect(first.locator(".sheet .bar.known")).to_have_text("close_account")


async def test_signing_in_shows_only_what_the_operator_may_do(open_page):
    async with console() as site:
        await awaiting_approval(await call(site))
        page = await open_page(f"http://{site.address}/console")
        for given, why in [("é", "not a token"), ("x", "not valid"), (token(), "needs one of")]:
            await page.get_by_label("Token").fill(given)
            await button(page, "Sign in").click()
            await expect(page.locator("#refusal")).to_contain_text(why)

        await page.goto(f"{page.url}#token={staff(roles=['meantime:approve'])}")
        await expect(page.get_by_text("needs an approver with the role supervisor")).to_be_visible()
        await expect(page.locator("#pages a:visible")).to_have_text(["Approvals 1"])
        assert "token" not in page.url

        await button(page, "Sign out").click()
        await page.reload()
        await expect(page.get_by_label("Token")).to_be_visible()


async def test_every_page_keeps_text_as_text_and_fits_a_phone_when_mounted(open_page):
    def mounted(app):
        from fastapi import FastAPI

        outer = FastAPI(lifespan=app.lifespan)
        outer.mount("/voice", app)
        return outer

    async def shows(text):
        await expect(page.get_by_text(text).first).to_be_visible()
        assert await page.locator("main img").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360

    async with console(transcript_days=1, outer=mounted, prefix="/voice") as site:
        await finished_call(site, f"{MARKUP} marzipan", caller=MARKUP * 5)
        browser = await call(site)
        await awaiting_approval(browser, order_id=f"{MARKUP}\u202e")
        await ask(browser, MARKUP, account=2**63 - 1)
        key = await unknown(site, browser, MARKUP)
        await hang_up(browser)
        await site.app._service.records.flush()
        url = f"http://{site.address}/console#token={staff()}"
        page = await open_page(url, viewport={"width": 360, "height": 740})

        await link(page, "customer-7").click()
        await shows(str(2**63 - 1))
        await page.go_back()
        await page.get_by_label("Search").fill("Marzipan")
        await page.get_by_label("Search").press("Enter")
        await expect(page.locator("tbody tr")).to_have_count(1)
        await shows(MARKUP)
        await link(page, MARKUP).click()
        await shows(f"{MARKUP} marzipan")
        await link(page, "Approvals").click()
        await shows(MARKUP + "\\u{202e}")
        await link(page, "Metrics").click()
        await shows("Tool latency")
        await link(page, "Writes").click()
        await shows(key)

        await decide(page, "It did not happen")
        await decide(page, "I told the caller")
        write = await get(site, f"writes/{key}")
        assert (write["state"], write["delivery"]) == ("failed", "dropped")
