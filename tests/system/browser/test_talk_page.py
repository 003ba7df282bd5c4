"""The talk page on the demo, by typing."""

import pytest

from tests.system.browser.support import button, demo_process, expect, say, until

pytestmark = pytest.mark.slow


async def test_typing_needs_no_microphone(page, demo, traffic):
    await page.goto(demo.url)
    await say(page, "When will the package arrive?")
    card = page.locator(".card")
    await expect(card.locator(".badge")).to_have_text("Pending")
    await expect(card.locator(".badge")).to_have_text("Known")
    await expect(page.locator(".line.agent").last).to_contain_text("at the regional depot")
    await expect(page.locator(".line.caller .words")).to_have_text("When will the package arrive?")

    (ready,) = traffic.received("ready")
    await expect(page.locator("#model")).to_have_text(ready["label"])
    await expect(page.locator(".remark")).to_have_text(ready["note"])
    await expect(button(page, "Microphone")).to_be_disabled()
    await expect(page.locator("#timeline .bar.known")).to_have_text("track_shipment")
    for kind in ("caller", "agent", "dead-air"):
        await expect(page.locator(f"#timeline .bar.{kind}").first).to_be_visible()
    assert traffic.sent("played") and not traffic.frames_sent


async def test_a_refund_by_keyboard_alone(page, demo):
    await page.goto(demo.url)
    for _ in range(3):
        await page.keyboard.press("Tab")
    await expect(page.get_by_label("Message")).to_be_focused()
    await page.keyboard.type("Refund 20 dollars on order 1001\n")
    await expect(page.locator("#read-back")).to_have_text("Refund 20 dollars on order 1001?")
    await expect(page.get_by_role("log")).to_contain_text("Please confirm: Refund 20 dollars")
    # The card takes no focus, so a stray Enter is not consent.
    await expect(page.get_by_label("Message")).to_be_focused()

    await page.keyboard.press("Shift+Tab")
    await expect(button(page, "Confirm")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("log")).to_contain_text("create_refund: known. Done")
    await expect(page.get_by_role("group", name="Transcript")).to_be_focused()
    assert demo.refunds() == [("1001", 2000)]


async def test_each_way_of_declining(page, demo):
    ways = [
        lambda: button(page, "Decline").click(),
        lambda: say(page, "2"),
        lambda: button(page, "Decline").press("2"),
        lambda: button(page, "Hang up").click(),
    ]
    for decline in ways:
        await page.goto(demo.url)
        await say(page, "Refund 20 dollars on order 1001")
        await expect(button(page, "Decline")).to_be_visible()
        await decline()
        await expect(page.locator(".card .state")).to_have_text("Did not go ahead")
        await expect(page.locator("#confirmation")).to_be_hidden()
    assert demo.refunds() == []


async def test_a_typed_yes_runs_a_write_that_the_timeline_shows_once(page, demo):
    await page.goto(demo.url)
    await say(page, "Open a ticket about a bent wheel")
    await expect(page.locator(".line.agent:not(.unfinished)").last).to_contain_text("bent wheel?")
    await say(page, "yes")
    await expect(page.locator(".line.agent").last).to_contain_text("opened ticket")
    await expect(page.locator(".card .badge")).to_have_text(["Known"])
    await expect(page.locator(".card dd")).to_have_text("a bent wheel")
    await expect(page.locator("#timeline .bar.known")).to_have_text(["create_ticket"])
    await expect(page.locator("#confirmation")).to_be_hidden()


async def test_a_call_goes_on_when_another_process_takes_the_dead_one_s_place(page, demo, traffic):
    await page.goto(demo.url)
    await say(page, "Refund 20 dollars on order 1001")
    await expect(page.locator(".line.agent:not(.unfinished)")).to_contain_text("Press 1")
    await button(page, "Confirm").click()
    await expect(page.locator(".card .state")).to_have_text("In progress")
    await until(lambda: "Press 1" in demo.kept_turns())
    await demo.kill()
    await expect(page.locator("#status")).to_have_text("Reconnecting")
    await expect(page.locator(".card .badge")).to_have_text("Unknown")
    await say(page, "Where is order 1002?")

    async with demo_process(demo.folder, "--no-speech", port=demo.port):
        await expect(page.locator(".remark").last).to_contain_text("Reconnected. Repeat")
        await expect(page.locator(".line.agent", has_text="your helmet")).to_be_visible()
        await expect(page.locator(".card .badge")).to_have_text(["Known", "Known"])
        await expect(page.locator(".card h3")).to_have_text(["create_refund", "get_order_status"])
    assert demo.refunds() == [("1001", 2000)]
    assert [ready["resumed"] for ready in traffic.received("ready")] == [False, True]


async def test_a_connection_that_does_not_come_back_is_explained(page, demo):
    await page.clock.install()
    await page.goto(demo.url)
    await say(page, "Refund 20 dollars on order 1001")
    await expect(button(page, "Confirm")).to_be_visible()
    await demo.kill()
    await expect(page.locator("#confirmation")).to_be_hidden()
    await say(page, "Did it go through?")
    await page.clock.fast_forward(30_000)
    await expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    await expect(page.get_by_label("Message")).to_have_value("Did it go through?")

    await button(page, "Send").click()
    await expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    await expect(page.get_by_label("Message")).to_have_value("Did it go through?")
    await expect(button(page, "Start call")).to_be_enabled()


async def test_camera_frames_until_hanging_up(page, demo, traffic):
    await page.context.grant_permissions(["camera"])
    await page.goto(demo.url)
    await button(page, "Start call").click()
    await button(page, "Camera").click()
    await until(lambda: len(traffic.sent("image")) >= 2)
    track = await page.evaluate_handle("preview.srcObject.getTracks()[0]")

    await button(page, "Hang up").click()
    await expect(page.locator("#status")).to_have_text("Call ended")
    await expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    assert await track.evaluate("track => track.readyState") == "ended"
    assert [ended["reason"] for ended in traffic.received("ended")] == ["closed"]


async def test_a_phone_shows_the_whole_confirmation(page, demo):
    await page.set_viewport_size({"width": 320, "height": 640})
    await page.goto(demo.url)
    await say(page, "Change my address to " + "Elm" * 30)
    for name in ("Confirm", "Decline"):
        await expect(button(page, name)).to_be_in_viewport(ratio=1)
    await expect(page.locator("#read-back")).to_be_in_viewport(ratio=1)
    assert await page.evaluate("document.documentElement.scrollWidth") == 320


async def test_a_typed_yes_counts_while_the_read_back_is_still_being_said(page, demo, traffic):
    await page.goto(demo.url)
    await say(page, "Change my address to 12 Elm Street, " + "by the old mill, " * 8 + "Leeds")
    await expect(page.locator(".line.agent.unfinished")).to_contain_text("Change your")
    await expect(page.locator("#preface")).to_be_hidden()
    await say(page, "yes")
    await expect(page.locator(".line.agent").last).to_contain_text("has been changed")
    assert next(t for t in traffic.received("transcript") if t["interrupted"])["speaker"] == "agent"

    await say(page, "Change my address to 48 Oak Avenue")
    await expect(page.locator("#read-back")).to_have_text("Change your address to 48 Oak Avenue?")
    await expect(page.locator("#preface")).to_contain_text("change the address to 12 Elm Street")


async def test_a_yes_begun_before_the_card_appeared_is_not_said_to_be_shown(page, demo, traffic):
    await page.goto(demo.url)
    await page.get_by_label("Message").focus()
    await page.keyboard.type("Change my address to 12 Elm Street\nye")
    await expect(page.locator("#read-back")).to_be_visible()
    await page.keyboard.type("s\n")
    await until(lambda: len(traffic.sent("text")) == 2)
    assert traffic.sent("text")[1] == {"type": "text", "text": "yes"}


async def test_a_pin_from_a_phones_keyboard_stays_out_of_the_message_box(page, demo, traffic):
    await page.goto(demo.url)
    await say(page, "I am customer 7")
    await expect(page.locator("#keypad")).to_be_visible()
    # As on Android, or when pasting: text arrives with no key event.
    await page.keyboard.insert_text("24")
    await expect(page.locator("#keyed")).to_have_text("●●○○")
    await expect(page.get_by_label("Message")).to_be_empty()
    await page.keyboard.type("Is it 4 digits?")
    await expect(page.get_by_label("Message")).to_have_value("Is it 4 digits?")
    assert [press["key"] for press in traffic.sent("press")] == ["2", "4"]
