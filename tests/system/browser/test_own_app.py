"""The page and the client on an application's own agent, mounted under a prefix."""

import pytest

from meantime.dialogue.consent import evidence
from meantime.emulator.settings import Settings
from meantime.engine.writes import admission
from tests.system.browser.own_app import SLOW_TO_PRICE, token
from tests.system.browser.support import button, expect, say, until

pytestmark = pytest.mark.slow

MARKUP = "<img src=x><b>bold</b> &amp;"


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


@pytest.mark.parametrize(("amount", "state"), [(13, "Not allowed"), ("lots", "not valid")])
async def test_a_write_that_was_refused_is_known_not_to_have_happened(signed_in, amount, state):
    await say(signed_in, f"pay {amount}")
    await expect(signed_in.locator(".card .state")).to_contain_text(state)
    await expect(signed_in.locator(".card .badge")).to_have_text("Known")


async def test_a_write_still_awaits_approval_after_the_caller_hangs_up(signed_in):
    await say(signed_in, "pay 500")
    await button(signed_in, "Confirm").click()
    await expect(signed_in.locator(".card .state")).to_have_text("Waiting for approval")
    await button(signed_in, "Hang up").click()
    await expect(signed_in.locator(".remark").last).to_contain_text("may still go through")
    await expect(signed_in.locator(".card .state")).to_contain_text("goes ahead without this call")
    await expect(signed_in.locator(".card .badge")).to_have_text("Pending")


async def test_a_proposal_that_expires_says_so(signed_in, monkeypatch):
    monkeypatch.setattr(evidence, "VALID_SECONDS", 1.0)
    await say(signed_in, "pay 20")
    await expect(signed_in.locator(".card .state")).to_contain_text("Expired")
    await expect(signed_in.locator(".remark", has_text="That request expired")).to_be_visible()


async def test_the_card_stops_inviting_a_yes_once_the_talk_has_moved_on(signed_in):
    await say(signed_in, "pay 20")
    await expect(signed_in.locator(".line.agent:not(.unfinished)")).to_contain_text("Pay 20?")
    await expect(signed_in.locator("#hint")).to_contain_text("Say or type yes")
    await say(signed_in, "echo Is it raining?")
    await expect(signed_in.locator("#hint")).to_contain_text("A yes counts only just after")


async def session_of(site, page):
    await say(page, "echo Hello.")
    await expect(page.locator(".line.agent:not(.unfinished)")).to_be_visible()
    return await site.emulator.session()


async def test_a_call_that_is_cancelled_before_it_became_a_write_leaves_no_doubt(site, signed_in):
    session = await session_of(site, signed_in)
    call = await session.call("pay", {"amount": SLOW_TO_PRICE})
    await expect(signed_in.locator(".card")).to_have_count(1)
    await session.cancel(call)
    await expect(signed_in.locator(".card")).to_have_count(0)
    site.found.set()
    await button(signed_in, "Hang up").click()
    await expect(signed_in.locator(".remark").last).to_have_text("The call has ended.")


async def test_a_write_that_is_slow_to_prepare_keeps_its_one_card(site, signed_in, monkeypatch):
    monkeypatch.setattr(admission, "PENDING_AFTER_SECONDS", 1.0)
    await say(signed_in, f"pay {SLOW_TO_PRICE}")
    await expect(signed_in.locator(".card .state")).to_have_text("In progress")
    site.found.set()
    await button(signed_in, "Decline").click()
    await expect(signed_in.locator(".card .state")).to_have_text(["Did not go ahead"])


async def test_a_write_that_waited_in_line_says_when_its_turn_has_come(site, signed_in):
    session = await session_of(site, signed_in)
    await session.call_many([("pay", {"amount": 20}), ("note", {"text": "milk"})])
    states = signed_in.locator(".card .state")
    await expect(states).to_contain_text(["Waiting for your confirmation", "Not started"])
    await button(signed_in, "Decline").click()
    await expect(states).to_have_text(["Did not go ahead", "Waiting for your confirmation"])


async def test_a_cancelled_read_says_that_it_was_cancelled(signed_in):
    await say(signed_in, "look far")
    await button(signed_in, "Cancel look").click()
    await expect(signed_in.locator(".card .badge")).to_have_text("No answer")
    await expect(signed_in.locator(".card .state")).to_contain_text("Cancelled")
    await expect(button(signed_in, "Cancel look")).to_be_hidden()


async def test_the_microphone_stays_off_for_an_emulator_that_cannot_hear(signed_in, traffic):
    await signed_in.context.grant_permissions(["microphone"])
    await button(signed_in, "Start call").click()
    await expect(signed_in.locator(".remark")).to_contain_text("cannot hear")
    await until(lambda: traffic.received("pong"))
    await expect(button(signed_in, "Microphone")).to_be_disabled()
    assert not traffic.frames_sent


async def test_a_refused_microphone_is_explained_and_can_be_allowed_later(
    signed_in, traffic, monkeypatch
):
    monkeypatch.setattr(Settings, "is_typed_only", False)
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
