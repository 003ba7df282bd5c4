"""What the talk page says when the network, the token or the model fails."""

import asyncio
import re
from pathlib import Path

import pytest

from meantime.emulator import Quirks
from meantime.server.auth import tokens
from tests.system.browser.own_app import token
from tests.system.browser.support import button, expect, say, until

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[3] / "docs" / "deploy" / "browser.md"


@pytest.fixture
def expire_tokens(monkeypatch):
    return lambda: monkeypatch.setattr(tokens, "_CLOCK_SKEW", -3600)


async def proposed(page, site, address=None):
    await page.goto(f"{address or site.url}#token={token()}")
    await say(page, "pay 20")
    await expect(page.locator(".line.agent:not(.unfinished)")).to_contain_text("Pay 20?")


async def test_a_silent_network_is_noticed_and_nothing_is_lost_unsaid(page, site, network):
    await proposed(page, site, network.url)
    network.swallow()
    await button(page, "Confirm").click()
    await say(page, "echo Are you there?")
    await expect(page.locator("#hint")).to_have_text("Sending your answer…")
    await expect(page.locator(".unsent .speaker")).to_have_text("You · sending")
    await expect(page.locator("#status")).to_have_text("No connection")
    await expect(page.locator("#status")).not_to_have_class("live")
    await expect(page.get_by_role("alert")).to_contain_text("not responding")

    # The client gives the line up by itself, and its next dial gets through.
    transcript = page.get_by_role("group", name="Transcript")
    await expect(transcript).to_contain_text("Your answer to “Pay 20?” may not have been sent")
    await expect(page.locator(".unsent .speaker")).to_have_text("You · may not have been sent")
    await expect(page.locator(".card .state")).to_have_text("Did not go ahead")
    await button(page, "Send again").click()
    await expect(page.locator(".line.agent", has_text="Are you there?")).to_be_visible()
    await expect(page.locator(".unsent")).to_have_count(0)
    await expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    assert site.payments == []


async def test_a_write_is_warned_of_when_the_token_lets_nobody_back_in(
    page, site, network, expire_tokens
):
    await proposed(page, site, network.url)
    await button(page, "Confirm").click()
    await until(lambda: site.payments)
    expire_tokens()
    network.cut()
    await expect(page.get_by_role("alert")).to_contain_text("The token has expired")
    await expect(page.get_by_role("alert")).to_contain_text("may still go through")
    await expect(page.locator(".card .badge")).to_have_text("Unknown")


async def test_a_lost_line_warns_of_no_write_if_there_was_none(page, site, network, expire_tokens):
    await page.goto(f"{network.url}#token={token()}")
    await say(page, "look far")
    await expect(button(page, "Cancel look")).to_be_visible()
    expire_tokens()
    network.cut()
    await expect(page.get_by_role("alert")).to_contain_text("The token has expired")
    await expect(page.get_by_role("alert")).not_to_contain_text("go through")
    await expect(page.locator(".card .badge")).to_have_text("No answer")


async def test_a_model_that_is_down_is_named_as_the_cause(page, site):
    await page.goto(f"{site.url}#token={token()}")
    await say(page, "echo Hello.")
    await expect(page.locator(".line.agent .words")).to_have_text("Hello.")
    site.emulator.refuse_next(*[503] * 7)
    (await site.emulator.session()).drop()
    await expect(page.locator("#status")).to_have_text("Reconnecting to the agent")
    await expect(page.get_by_role("alert")).to_contain_text("The agent cannot be reached")
    await say(page, "echo Typed meanwhile.")
    await expect(page.locator(".remark").last).to_have_text("Reconnected to the model.")
    await expect(page.locator(".line.agent .words").last).to_have_text("Typed meanwhile.")
    await expect(page.locator(".line.caller", has_text="Typed meanwhile.")).to_have_count(1)
    await expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()


async def test_a_model_that_says_nothing_is_not_shown_as_working_for_ever(page, site):
    await page.goto(f"{site.url}#token={token()}")
    await say(page, "echo Hello.")
    await expect(page.locator("#status")).to_have_text("Your turn")
    site.emulator.quirks = Quirks(resume="mute")
    (await site.emulator.session()).drop()
    await expect(page.locator(".remark").last).to_have_text("Reconnected to the model.")
    await say(page, "echo Again.")
    await expect(page.locator("#status")).to_have_text("No answer yet")


async def test_a_link_opened_during_a_call_is_explained(page, site):
    await page.goto(f"{site.url}#token={token()}")
    await say(page, "echo Hello.")
    await expect(page.locator(".line.agent")).to_be_visible()
    await page.goto(f"{site.url}#token={token(sub='customer-8')}")
    await expect(page.get_by_role("alert")).to_contain_text("The new link has not been used yet")


async def test_the_theme_outlasts_a_reload(page, site):
    await page.goto(site.url)
    await button(page, "Dark theme").click()
    await page.reload()
    await expect(button(page, "Dark theme")).to_have_attribute("aria-pressed", "true")


async def test_the_manuals_page_explains_a_failed_token_route_and_waits_for_a_slow_one(page, site):
    [html] = re.findall(r"```html\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    html = html.replace("https://voice.example/", site.url)
    await page.route(f"{site.shop}/", lambda r: r.fulfill(body=html, content_type="text/html"))
    await page.route("**/voice-token", lambda route: route.fulfill(status=500, body="Oops"))
    await page.context.grant_permissions(["local-network-access"])
    await page.goto(site.shop)
    await button(page, "Talk").click()
    await expect(page.locator("#words")).to_contain_text("Signing in failed: HTTP 500")

    async def slowly(route):
        await asyncio.sleep(6)
        await route.fulfill(body=token())

    await page.route("**/voice-token", slowly)
    await button(page, "Talk").click()
    await expect(page.locator("#words")).to_contain_text("cannot hear")
