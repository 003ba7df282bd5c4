import asyncio
import base64
import json
import socket
import time
from contextlib import suppress

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from meantime import Context, Risk, tool
from tests.harness import speech
from tests.server.support import (
    Browser,
    dial,
    eventually,
    served,
    start,
    still_works,
    talk,
    token,
)

JPEG = base64.b64encode(b"\xff\xd8\xff" + bytes(100)).decode()


@tool(Risk.READ_FAST)
async def look_up(ctx: Context, query: str) -> str:
    """Look something up."""
    if query == "broken":
        raise OSError
    ctx.transfer("desk", summary="PRIVATE summary")
    return "PRIVATE result"


@tool(Risk.READ_SLOW)
async def slow() -> str:
    """Take for ever."""
    return await asyncio.Future()


async def test_audio_text_and_images_go_up_and_speech_comes_down():
    async with served() as site:
        browser = await talk(site)
        ready = browser.messages[0]
        assert (ready["type"], ready["model"]) == ("ready", "gemini-3.8-live")
        assert ready["scripted"] and "not the real one" in ready["label"]
        await browser.socket.send(bytes(640))
        await browser.send("image", data=JPEG)
        await browser.send("text", text="  ")
        await browser.send("text", text="Hello")
        assert await browser.model.next_text() == "Hello"
        inputs = {key for m in browser.model.received for key in m.get("realtimeInput", ())}
        assert {"audio", "video"} <= inputs

        await browser.model.send(speech(8, "A long answer."))
        audio = await browser.until("audio", mark=1)
        assert (audio["flags"], audio["pcm"][:4]) == (1, b"\x01\x10\x01\x10")
        await browser.send("played", mark=1)
        await browser.model.caller_starts()
        await browser.until("clear_playback")
        await browser.until("transcript", speaker="agent", interrupted=True)

        await browser.send("hang_up")
        await browser.send("text", text="Too late.")
        assert (await browser.closed())[0] == 1000
        assert browser.messages[-1]["type"] == "ended"
        assert "dummy-key" not in str(browser.messages)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["tap", "keypad"])
async def test_a_write_runs_once_it_is_confirmed(how):
    paid = []

    @tool(Risk.FINANCIAL, roles={"customer"}, confirm="Pay {amount}?")
    async def pay(ctx: Context, amount: int) -> None:
        """Pay."""
        paid.append((ctx.caller.id, amount))

    async with served(pay) as site:
        browser, other = await talk(site), await talk(site, token(sub="customer-8"))
        await browser.model.call("pay", {"amount": 20})
        card = await browser.until("confirmation_requested", read_back="Pay 20?")
        await browser.until("tool_finished", status="needs_confirmation", certainty="pending")
        await other.send("confirm", operation_id=card["operation_id"], accept=True)
        await still_works(other)
        assert paid == []
        await browser.model.say("Pay 20?", seconds=0.05)
        await browser.until("transcript", speaker="agent", final=True)
        if how == "tap":
            await browser.send("confirm", operation_id=card["operation_id"], accept=True)
        else:
            await browser.send("press", key="1")
        await browser.until("write_changed", status="ok", certainty="known")
    assert paid == [("customer-7", 20)]


async def test_a_failed_or_cancelled_read_is_unknown():
    async with served(look_up, slow) as site:
        browser = await talk(site)
        _, call_id = await browser.model.call_many([("look_up", {"query": "broken"}), ("slow", {})])
        await browser.until("tool_finished", status="failed", certainty="unknown")
        await browser.send("cancel", call_id=call_id)
        await browser.until("tool_finished", call_id=call_id, certainty="unknown")


@pytest.mark.parametrize("details", [False, True])
async def test_what_was_meant_for_the_model_or_staff_is_sent_only_on_request(details):
    async with served(look_up, details=details) as site:
        browser = await talk(site)
        await browser.model.call("look_up", {"query": "PRIVATE argument"})
        await browser.model.next_result()
        await browser.model.say("One moment.", seconds=0.05)
        await browser.closed()
        assert browser.of("tool_finished", status="ok", certainty="known")
        assert browser.of("transferred", to="desk") and browser.of("ended", reason="transferred")
        for private in ("argument", "result", "summary"):
            assert (f"PRIVATE {private}" in str(browser.messages)) == details


def text(**fields):
    return json.dumps(fields)


BAD_INPUT = [
    ([bytes(641)], "bad_audio", 1007),
    ([bytes(64_002)], "too_large", 1009),
    (["x" * (2 * 2**20 + 1)], "too_large", 1009),
    (["{not json"], "bad_message", 1007),
    ([""], "bad_message", 1007),
    (["[]"], "bad_message", 1007),
    (['{"type": "hang_up", "x": ' + "[" * 100_000], "bad_message", 1007),
    (['{"type": "text", "text": "\\ud800"}'], "bad_message", 1007),
    ([text(type="dance")], "bad_message", 1007),
    ([text(type="start")], "bad_message", 1007),
    ([text(type="text", text=7)], "bad_message", 1007),
    ([text(type="text", text="x" * 20_001)], "bad_message", 1007),
    ([text(type="image", data="AAAA")], "bad_message", 1007),
    ([text(type="press", key="12")], "bad_message", 1007),
    ([text(type="confirm", accept=True)], "bad_message", 1007),
    ([text(type="confirm", operation_id="1", accept="no")], "bad_message", 1007),
    ([bytes(64_000)] * 40, "too_fast", 1008),
    ([text(type="text", text="Hi")] * 60, "too_fast", 1008),
    ([text(type="image", data=JPEG)] * 100, "too_fast", 1008),
    ([text(type="played", mark=1)] * 6000, "too_fast", 1008),
]


@pytest.mark.slow
async def test_bad_input_gets_a_clear_close_and_harms_no_other_call():
    async with served() as site:
        bystander = await talk(site)
        for messages, *refusal in BAD_INPUT:
            browser = await talk(site)
            with suppress(ConnectionClosed):
                for message in messages:
                    await browser.socket.send(message)
            assert list(await browser.refusal()) == refusal, messages[0][:50]
            await browser.model.closed()
        await still_works(bystander)


async def test_what_a_client_sent_stays_out_of_the_log(caplog):
    caplog.set_level("INFO", "meantime")
    async with served() as site:
        browser = await dial(site)
        await browser.send("hunter2")
        assert await browser.refusal() == ("bad_message", 1007)
    assert "bad_message" in caplog.text and "hunter2" not in caplog.text


async def test_a_call_must_begin_with_start_and_soon(monkeypatch):
    monkeypatch.setattr("meantime.server.client_socket.OPENING_SECONDS", 0.3)
    async with served() as site:
        silent, hasty = await dial(site), await dial(site)
        await hasty.socket.send(bytes(640))
        assert await hasty.refusal() == ("bad_message", 1007)
        assert await silent.refusal() == ("timeout", 1008)


async def test_a_client_that_stops_reading_is_dropped_and_harms_no_other_call(monkeypatch):
    monkeypatch.setattr("meantime.server.client_socket.STALL_SECONDS", 0.5)
    # A long lead fills the socket's buffers at once.
    monkeypatch.setattr("meantime.dialogue.output.playback.LEAD", 20)
    async with served() as site:
        bystander = await talk(site)
        raw = socket.socket()
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        raw.connect(("127.0.0.1", int(site.address.rpartition(":")[2])))
        async with connect(f"ws://{site.address}/ws", sock=raw) as stalled:
            await stalled.send(text(type="start", token=token()))
            model = await site.emulator.session()
            stalled.transport.pause_reading()
            await model.send(speech(20))
            await still_works(bystander)
            await model.caller_starts()
            await model.closed()
            await eventually(lambda: site.app._service.admission.calls == 1)
            stalled.transport.resume_reading()
            assert await Browser(stalled).refusal() == ("too_slow", 1008)
        assert not bystander.of("ended")


async def test_a_client_that_vanishes_frees_its_place():
    async with served(max_calls=1) as site:
        browser = await talk(site)
        browser.socket.transport.abort()
        await browser.model.closed()
        await eventually(lambda: not site.app._service.admission.calls)
        await still_works(await talk(site))


async def test_past_a_limit_a_call_is_refused_and_the_rest_go_on():
    async with served(max_calls=2, max_calls_per_caller=1) as site:
        first = await talk(site)
        assert await (await start(site)).refusal() == ("too_many_calls", 1013)
        await talk(site, token(tenant="another"))
        assert await (await start(site, token(sub="customer-8"))).refusal() == ("busy", 1013)
        assert (await site.http.get("/readyz")).json() == {"status": "busy"}
        await still_works(first)


async def test_sockets_that_have_not_signed_in_are_bounded_and_take_no_place(monkeypatch):
    monkeypatch.setattr("meantime.server.admission.MAX_UNAUTHENTICATED", 2)
    async with served(max_calls=2) as site:
        await dial(site)
        caller = await talk(site)
        await dial(site)
        assert await (await dial(site)).refusal() == ("busy", 1013)
        await still_works(caller)


async def test_one_address_cannot_take_all_the_room_for_signing_in(monkeypatch):
    monkeypatch.setattr("meantime.server.admission.MAX_UNAUTHENTICATED", 4)
    monkeypatch.setattr("meantime.server.admission._UNAUTHENTICATED_PER_ADDRESS", 1)
    crowd = {"additional_headers": {"X-Forwarded-For": "192.0.2.1"}}
    async with served() as site:
        sockets = [await dial(site, **crowd) for _ in range(4)]
        assert await sockets[2].refusal() == ("busy", 1013)
        await still_works(await talk(site))


async def test_a_model_s_refusal_is_logged_and_not_shown(caplog):
    async with served() as site:
        site.emulator.refuse_next(403)
        browser = await start(site)
        assert await browser.refusal() == ("model_error", 1011)
        assert "403" in caplog.text and "403" not in browser.messages[-1]["message"]


@pytest.mark.slow
async def test_a_drain_refuses_new_calls_and_ends_the_rest_at_its_deadline():
    async with served(drain_seconds=1.5) as site:
        browser, began = await talk(site), time.monotonic()
        drain = asyncio.create_task(site.app.drain())
        assert await (await start(site)).refusal() == ("draining", 1012)
        assert (await site.http.get("/readyz")).status_code == 503
        assert (await site.http.get("/healthz")).status_code == 200
        await still_works(browser)
        await drain
        await browser.until("ended", reason="shutdown")
        assert time.monotonic() - began >= 1.5
