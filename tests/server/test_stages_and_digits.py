"""A keyed PIN and a change of stage, over the telephone and the browser's socket."""

import asyncio
import base64
import json

import pytest

from meantime import Caller, Context, Risk, Stage, tool
from meantime.audio.telephone import audioop
from meantime.server import Twilio
from tests.server.support import AUTH_TOKEN, PUBLIC, eventually, ring, served, talk
from tests.support.key_tones import tone

pytestmark = pytest.mark.slow
PROMPT, PIN = "Key in your PIN.", "73914682"


@tool(Risk.READ_FAST, anonymous=True)
async def sign_in(ctx: Context) -> bool:
    """Check who is calling."""
    if is_right := await ctx.collect_digits(PROMPT, length=len(PIN), timeout=60) == PIN:
        ctx.identify(ctx.caller if ctx.caller.id else Caller("customer-7"))
        ctx.enter_stage("orders")
    return is_right


@tool(Risk.READ_FAST)
async def get_order() -> str:
    """An order."""
    return "shipped"


STAGES = [Stage("welcome", "Greet.", [sign_in]), Stage("orders", "Help them.", [get_order])]


async def ask(model, name):
    await model.call(name, {})
    return (await model.next_result())["response"]


async def test_by_telephone_no_key_reaches_the_model_or_the_recording(tmp_path):
    async def press(key):
        await phone.speak(audioop.lin2ulaw(tone(key, rate=8000) + bytes(1600), 2))
        await phone.press(key)

    def uplink():
        inputs = (message.get("realtimeInput", {}) for message in phone.model.received)
        return b"".join(base64.b64decode(i["audio"]["data"]) for i in inputs if "audio" in i)

    agent = {"stages": STAGES, "record": tmp_path / "calls", "record_audio": True}
    async with served(agent=agent, telephone=Twilio(PUBLIC, auth_token=AUTH_TOKEN)) as site:
        phone = await ring(site)
        # Before any tool has asked, so the caller is not muted yet.
        await press("*")
        await eventually(lambda: len(uplink()) > 6000)
        await phone.model.call("sign_in", {})
        assert PROMPT in await phone.model.next_text()
        for key in f"55*{PIN}":
            await press(key)
        assert (await phone.model.next_result())["response"]["result"] is True
        assert (await ask(phone.model, "get_order"))["result"] == "shipped"
    assert not any(uplink())
    [recording] = (tmp_path / "calls").glob("*.jsonl")
    lines = [json.loads(line) for line in recording.read_text().splitlines()]
    microphone = [
        base64.b64decode(line["pcm"]) for line in lines if line.get("kind") == "microphone"
    ]
    assert microphone and not any(b"".join(microphone))
    assert PIN not in recording.read_text()


async def test_a_browser_keys_the_pin_and_keeps_its_stage_on_another_node():
    options = {"agent": {"stages": STAGES}, "details": True}
    async with served(**options) as one, served(**options) as other:
        browser = await talk(one)
        await browser.send("text", text="It is about my order.")
        await browser.model.next_text()
        await browser.model.call("sign_in", {})
        assert (await browser.until("digits_requested"))["length"] == len(PIN)
        for key in PIN:
            await browser.send("press", key=key)
        assert (await browser.until("digits_finished"))["reason"] == "entered"
        await browser.until("stage_changed", stage="orders", previous="welcome")
        assert [each["count"] for each in browser.of("digits_changed")] == list(range(1, 9))
        await one.app._service.records.flush()

        for site in (other, one):
            resume = {"resume": browser.of("ready")[0]["conversation_id"]}
            browser = await talk(site, fields=resume)
            assert (await browser.until("stage_changed"))["stage"] == "orders"
            async with asyncio.timeout(20):
                assert (await ask(browser.model, "get_order"))["result"] == "shipped"
        fresh = await talk(other)
        assert (await ask(fresh.model, "get_order"))["reason_code"] == "wrong_stage"


def add_a_role(ctx):
    ctx.identify(Caller(ctx.caller.id, tenant=ctx.caller.tenant, roles={"verified"}))


@pytest.mark.parametrize(
    "earn",
    [add_a_role, lambda ctx: ctx.identify(Caller("other")), lambda ctx: ctx.state.update(token=1)],
    ids=["role", "identity", "state"],
)
async def test_a_redial_leaves_a_stage_that_may_rest_on_what_the_redial_loses(earn):
    @tool(Risk.READ_FAST)
    async def verify(ctx: Context) -> None:
        """Check who is calling."""
        earn(ctx)
        ctx.enter_stage("orders")

    stages = [Stage("welcome", "Greet.", [verify]), STAGES[1]]
    async with served(agent={"stages": stages}) as site:
        browser = await talk(site)
        await browser.send("text", text="It is about my order.")
        await browser.model.next_text()
        await ask(browser.model, "verify")
        browser = await talk(site, fields={"resume": browser.of("ready")[0]["conversation_id"]})
        assert (await ask(browser.model, "get_order"))["status"] == "denied"
        await ask(browser.model, "verify")
        assert (await ask(browser.model, "get_order"))["result"] == "shipped"
