"""Stages and digit entry inside a framework. Each framework's cases call these with its `join`."""

import asyncio
import base64
import json

import pytest

from meantime import Caller, ConfigError, Context, Engine, Risk, Stage, tool
from tests.support.key_tones import tone
from tests.support.writes import say

PROMPT, VOICE = "Key in your PIN.", b"\x00\x20" * 1600


@tool(Risk.READ_FAST, anonymous=True)
async def sign_in(ctx: Context) -> str:
    """Check who is calling."""
    assert await ctx.collect_digits(PROMPT, length=4) == "7391"
    ctx.identify(Caller("customer-7"))
    ctx.enter_stage("orders")
    return "signed in"


@tool(Risk.READ_FAST, anonymous=True)
async def start(ctx: Context) -> str:
    """Go on to the orders."""
    ctx.enter_stage("orders")
    return "started"


@tool(Risk.READ_FAST)
async def get_order() -> str:
    """An order."""
    return "shipped"


def engine_with(first):
    orders = Stage("orders", lambda caller: f"Serve {caller.id}.", [get_order])
    return Engine(stages=[Stage("welcome", "Ask who it is.", [first]), orders])


async def check_stages(join):
    async with engine_with(start) as engine, join(engine) as line:
        assert "Ask who it is." in engine.instructions
        assert (await line.ask("get_order"))["reason_code"] == "wrong_stage"
        await say(line, "One moment.")
        assert "Serve customer-7." in (await line.ask("start"))["instructions"]
        await say(line, "Go on.")
        assert (await line.ask("get_order"))["result"] == "shipped"


async def check_digits_are_refused(join, reason, **options):
    async with engine_with(sign_in) as engine:
        with pytest.raises(ConfigError, match=f"sign_in collects digits, and .*{reason}"):
            async with join(engine, **options):
                pass


async def check_digits(join, speak, press, **options):
    """`speak(line, pcm)` and `press(line, key)` go in where the framework's transport would."""

    def uplink():
        sent = (each["audio"]["data"] for each in line.sent("realtimeInput") if "audio" in each)
        return b"".join(base64.urlsafe_b64decode(data) for data in sent)

    def told():
        return json.dumps([m for m in line.model.received if "audio" not in json.dumps(m)[:40]])

    await check_digits_are_refused(join, "confirm_by='keypad'")
    options |= {"caller": Caller(None), "confirm_by": "keypad"}
    async with engine_with(sign_in) as engine, join(engine, **options) as line:
        await speak(line, tone("5") + bytes(6400))
        await line.model.call("sign_in", {})
        await asyncio.sleep(1)
        assert PROMPT in told()
        await say(line, PROMPT)
        for key in "7391":
            await speak(line, VOICE + bytes(3200))
            await press(line, key)
            await asyncio.sleep(0.3)
        await asyncio.sleep(2)
        assert "Serve customer-7." in told() and "7391" not in told()
        assert len(uplink()) > 4 * len(VOICE) and not any(uplink())
        await speak(line, VOICE + bytes(6400))
        await asyncio.sleep(1)
        assert any(uplink())
