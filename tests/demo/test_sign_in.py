"""The demo's way for a telephone caller to say who they are."""

from collections import deque
from contextlib import asynccontextmanager

import pytest

from meantime import Caller, demo, events
from meantime.demo import identify
from meantime.emulator import Emulator, Script
from tests.harness import join

pytestmark = pytest.mark.looptime

STRANGER = Caller(None)
RIGHT, WRONG = "Customer 7, PIN 2468", "Customer 7, PIN 1357"


@pytest.fixture(autouse=True)
def no_misses_yet(monkeypatch):
    fresh = {name: deque(maxlen=misses.maxlen) for name, misses in identify._misses.items()}
    monkeypatch.setattr(identify, "_misses", fresh)


@asynccontextmanager
async def shop():
    async def after(*turns, caller=STRANGER):
        async with join(demo.agent, emulator, caller=caller) as line:
            if caller.id is None:
                await line.until(events.Idle)
                assert "your PIN" in line.said("agent")[0]
            for text in turns:
                await line.turn(text)
            return line.conversation.caller.id, line.said("agent")[-1]

    async with Emulator(Script.load(demo._SCRIPT)) as emulator, demo.agent:
        yield after


async def test_only_the_right_pin_opens_an_account():
    async with shop() as after:
        who, said = await after(RIGHT, "Where is order 1001?")
        assert who == "customer-7" and "has shipped" in said
        assert await after(WRONG) == await after("Customer 9, PIN 2468")
        who, said = await after(WRONG, "Where is order 1001?")
        assert who is None and "cannot find" in said
        assert (await after("Customer 8, PIN 1357", caller=demo.caller))[0] == "customer-7"


async def test_guessing_is_limited_in_a_call_and_across_calls(monkeypatch):
    async with shop() as after:
        assert (await after(WRONG, WRONG, WRONG, RIGHT))[0] is None
        assert (await after(WRONG, RIGHT))[0] == "customer-7"
        await after(WRONG)
        assert (await after(RIGHT))[0] is None
        monkeypatch.setattr(identify, "LOCK_SECONDS", 0)
        assert (await after(RIGHT))[0] == "customer-7"
