"""The page and the client on an application's own agent, mounted under a prefix."""

import asyncio
import time
from types import SimpleNamespace

import jwt
import pytest
import yaml
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from meantime import Agent, Confirm, Context, Gemini, Risk, tool
from meantime.emulator import Emulator, Script
from meantime.server import JWT, create_app
from tests.system.browser.support import button, expect, say, served, until

pytestmark = pytest.mark.slow

SECRET = "a secret that only these tests use"
MARKUP = "<img src=x><b>bold</b> &amp;"
RULES = [
    {"when": "look (?P<text>.*)", "call": "look", "args": {"text": "{text}"}},
    {"when": "note (?P<text>.*)", "call": "note", "args": {"text": "{text}"}},
    {"when": "echo (?P<text>.*)", "say": "{text}"},
]


def token(seconds=600):
    claims = {"sub": "customer-7", "aud": "talk", "exp": time.time() + seconds}
    return jwt.encode(claims, SECRET)


@pytest.fixture
async def site(stack, tmp_path):
    """`url` is the talk page, and `shop` is an empty page on another, allowed, origin."""
    site = SimpleNamespace(notes=[], found=asyncio.Event())

    @tool(Risk.READ_SLOW, timeout=60)
    async def look(ctx: Context, text: str) -> str:
        """Look something up."""
        ctx.progress(text)
        await site.found.wait()
        return text

    @tool(Risk.FINANCIAL, confirm=Confirm("Note {text}?", by="keypad"), allow=lambda *_: True)
    async def note(text: str) -> None:
        """Write something down."""
        site.notes.append(text)

    shop = FastAPI()
    shop.get("/")(lambda: HTMLResponse("<title>Shop</title>"))
    site.shop = await stack.enter_async_context(served(shop))

    script = tmp_path / "script.yaml"
    script.write_text(yaml.safe_dump({"rules": RULES}))
    emulator = await stack.enter_async_context(Emulator(Script.load(script)))
    model = Gemini(api_key="dummy", base_url=emulator.base_url)
    voice = create_app(
        Agent("Help.", tools=[look, note], model=model),
        authenticate=JWT(audience="talk", secret=SECRET),
        origins=[site.shop],
        details=True,
    )
    outer = FastAPI(lifespan=voice.lifespan)
    outer.mount("/voice", voice)
    site.url = await stack.enter_async_context(served(outer)) + "/voice/"
    return site


@pytest.fixture
async def signed_in(site, page, traffic):
    await page.goto(f"{site.url}#token={token()}")
    return page


async def test_the_token_leaves_the_address_bar_and_a_refusal_is_explained(site, page):
    await page.goto(site.url)
    await say(page, "echo Hello.")
    await expect(page.get_by_role("alert")).to_contain_text("#token=")

    await page.goto(f"{site.url}#token={token(seconds=-60)}")
    await expect(page).to_have_url(site.url)
    await button(page, "Send").click()
    await expect(page.get_by_role("alert")).to_contain_text("The token has expired")

    await page.goto(f"{site.url}#token={token()}")
    await expect(page).to_have_url(site.url)
    await button(page, "Send").click()
    await expect(page.locator(".line.agent .words")).to_have_text("Hello.")


async def test_markup_stays_text(site, signed_in):
    page = signed_in
    await say(page, f"echo {MARKUP}")
    await expect(page.locator(".line.caller .words")).to_have_text(f"echo {MARKUP}")
    await expect(page.locator(".line.agent .words")).to_have_text(MARKUP)
    await say(page, f"look {MARKUP}")
    await expect(page.locator(".card dd")).to_have_text(MARKUP)
    await expect(page.locator(".card .state")).to_have_text(MARKUP)
    site.found.set()
    await expect(page.locator(".card pre")).to_contain_text(MARKUP)
    await say(page, f"note {MARKUP}")
    await expect(page.locator("#read-back")).to_have_text(f"Note {MARKUP}?")
    assert await page.locator("b, img[src=x]").count() == 0


async def test_a_keypad_only_confirmation_has_buttons(site, signed_in, traffic):
    await say(signed_in, "note milk")
    await expect(signed_in.locator(".line.agent").last).to_contain_text("Note milk?")
    await button(signed_in, "Confirm").click()
    await expect(signed_in.locator(".card .badge")).to_have_text("Known")
    assert site.notes == ["milk"]
    assert traffic.received("confirmation_requested")[0]["by"] == ["keypad"]


async def test_a_cancelled_read_is_unknown(signed_in):
    await say(signed_in, "look far")
    await button(signed_in, "Cancel look").click()
    await expect(signed_in.locator(".card .badge")).to_have_text("Unknown")
    await expect(button(signed_in, "Cancel look")).to_be_hidden()


async def test_a_refused_microphone_is_explained_and_can_be_allowed_later(signed_in, traffic):
    page = signed_in
    await button(page, "Start call").click()
    await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
    await say(page, "echo Typing works.")
    await expect(page.locator(".line.agent .words")).to_have_text("Typing works.")

    await page.context.grant_permissions(["microphone"])
    await button(page, "Microphone").click()
    await expect(button(page, "Microphone")).to_have_attribute("aria-pressed", "true")
    await expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    await until(lambda: traffic.frames_sent)


async def test_the_client_works_from_another_origin(site, page, traffic):
    await page.context.grant_permissions(["microphone"])
    await page.goto(site.shop)
    exported = await page.evaluate(
        """async ([url, token]) => {
          const client = await import(`${url}assets/meantime.js`);
          window.seen = [];
          window.call = new client.Call({ token, onEvent: (event) => seen.push(event) });
          call.sendText("echo Hello from afar.");
          await call.startMicrophone();
          return Object.keys(client);
        }""",
        [site.url, token()],
    )
    assert exported == ["Call"]
    await until(lambda: page.evaluate("seen.some(event => event.text == 'Hello from afar.')"))
    await until(lambda: traffic.frames_sent and traffic.sent("played"))
    await page.evaluate("call.hangUp()")
    await until(lambda: page.evaluate("seen.at(-1).reason == 'closed'"))
