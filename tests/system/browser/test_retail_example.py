"""The tutorial's line in the browser, with no key, as the tutorial says to try it."""

from pathlib import Path

import pytest

from tests.support.receiver import SECRET, Receiver
from tests.system.browser.support import button, demo_process, expect, say, until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

EXAMPLE = Path(__file__).parents[3] / "examples" / "retail"


@pytest.fixture
async def receiver(monkeypatch):
    async with Receiver() as receiver:
        monkeypatch.setenv("SHOP_WEBHOOK_URL", receiver.url)
        monkeypatch.setenv("SHOP_WEBHOOK_SECRET", SECRET)
        yield receiver


@pytest.fixture
async def line(receiver, tmp_path):
    options = [EXAMPLE / "agent.py", "--script", EXAMPLE / "script.yaml", "--caller", ""]
    options += ["--no-reload", "--no-speech"]
    async with demo_process(tmp_path, *options, command="dev") as line:
        yield line


async def test_a_caller_signs_in_returns_and_exchanges(page, line, receiver, traffic):
    last_said = page.locator(".line.agent:not(.unfinished)").last
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.goto(line.url)
    await say(page, "customer 41")
    await button(page, "9").click()
    await expect(page.locator("#keyed")).to_have_text("●○○○")
    await button(page, "Start over").click()
    await expect(page.locator("#keyed")).to_have_text("○○○○")
    await page.get_by_label("Message").press_sequentially("2468")
    await expect(last_said).to_contain_text("How can I help?")
    await expect(page.locator("#keypad")).to_be_hidden()
    await expect(page.get_by_label("Message")).to_have_value("")
    assert [message["text"] for message in traffic.sent("text")] == ["customer 41"]

    await say(page, "Return the vase")
    await expect(last_said).to_contain_text("I cannot take that back")
    await say(page, "Return the kettle")
    await expect(last_said).to_contain_text("Return the kettle, for a refund of 28 dollars?")
    await button(page, "Confirm").click()
    await expect(last_said).to_contain_text("the refund is on its way")

    await say(page, "Español")
    await expect(last_said).to_contain_text("seguimos en español")
    await say(page, "Quiero cambiar la lámpara")
    await expect(last_said).to_contain_text("por la lámpara de latón a 42 dólares")
    await say(page, "sí")
    await expect(last_said).to_contain_text("He cambiado la lámpara")
    await until(lambda: len(receiver.accepted) == 2)
    tools = {message["data"]["tool"] for message in receiver.accepted}
    assert tools == {"return_items", "exchange_item"}
