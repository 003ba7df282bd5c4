"""A call moves between Gemini and OpenAI Realtime, in both directions."""

import asyncio
import base64
import json

import pytest

from meantime import Context, Risk, Stage, events, tool
from meantime.emulator import Script
from meantime.telemetry import cost
from tests.support.continuity import lookup
from tests.support.two_models import gemini, listed, realtime, take_down
from tests.support.writes import TWENTY, stored

pytestmark = [
    pytest.mark.slow,
    pytest.mark.looptime,
    pytest.mark.parametrize(
        "pair", [(gemini(), realtime()), (realtime(), gemini())], ids=["to OpenAI", "to Gemini"]
    ),
]
HERE = Script(otherwise="I am here.")
REFUND = f"/call refund {json.dumps(TWENTY)}"


def is_realtime(line):
    return "setup" not in line.model.received[0]


def configuration(line):
    """The instructions that the session has now, and its tools by name."""
    if is_realtime(line):
        session = {}
        for update in line.sent("session"):
            session |= update
        return session["instructions"], {each["name"]: each for each in session["tools"]}
    (setup,) = line.sent("setup")
    declared = setup["tools"][0]["functionDeclarations"]
    return json.dumps(setup["systemInstruction"]), {each["name"]: each for each in declared}


async def test_the_history_goes_along_and_there_is_no_second_greeting(pair):
    options = {"models": pair, "script": HERE, "greeting": "Welcome."}
    async with listed(lookup(1), **options) as models, models.call() as line:
        await line.until(events.Idle)
        await line.turn("My name is Ada.")
        await line.turn("/call lookup")
        await models.lose(line)
        await line.turn("Still there?")
        history = json.dumps(line.model.history)
    assert all(part in history for part in ("Welcome.", "My name is Ada.", "42"))
    assert line.said("agent").count("Welcome.") == 1 and line.said("agent")[-1] == "I am here."
    (moved,) = line.of(events.FailedOver)
    assert {moved.previous[:3], moved.model[:3]} == {"gem", "gpt"}


async def test_each_gets_its_own_declarations_and_input_rate(pair, bank):
    async def how_it_is_used():
        before = len(line.model.received)
        for _ in range(10):
            line.conversation.send_audio(b"\xc8\x00" * 1600)
            await asyncio.sleep(0.1)
        frames = line.model.received[before:]
        encoded = [m.get("audio") or m["realtimeInput"]["audio"]["data"] for m in frames]
        samples = sum(len(base64.b64decode(data)) for data in encoded) // 2
        refund = configuration(line)[1]["refund"]
        return round(samples, -3), refund["parameters"]["type"], refund.get("behavior")

    async with listed(bank.tool(), models=pair, script=HERE) as models, models.call() as line:
        used = {is_realtime(line): await how_it_is_used()}
        await models.lose(line)
        await asyncio.sleep(5)
        used[is_realtime(line)] = await how_it_is_used()
    assert used == {True: (24_000, "object", None), False: (16_000, "OBJECT", "BLOCKING")}


async def test_usage_is_priced_by_the_model_that_reported_it(pair):
    async with listed(models=pair, script=HERE) as models, models.call() as line:
        await line.turn("One")
        await models.lose(line)
        await line.turn("Two")
        stats = line.conversation.stats
    first, second = (report.usage for report in line.of(events.UsageReported))
    (moved,) = line.of(events.FailedOver)
    dollars = cost.dollars(moved.previous, first) + cost.dollars(moved.model, second)
    assert stats.usage == first + second and stats.estimated_dollars == pytest.approx(dollars)
    assert dollars != pytest.approx(cost.dollars(moved.model, stats.usage))


async def test_a_write_in_flight_happens_once_and_is_told(pair, bank, admin):
    bank.seconds = 5
    async with listed(bank.tool(), models=pair, script=Script()) as models, models.call() as line:
        await line.turn(REFUND)
        await line.model.caller_says("Yes.")
        await line.until(events.ToolStarted)
        await models.lose(line)
        await line.until(events.Idle)
        await asyncio.sleep(1)
        assert stored(admin)[0].delivery == "played"
        await line.turn(REFUND)
    assert line.of(events.ToolFinished)[-1].outcome.status == "already_done"
    assert len(bank.keys) == 1


async def test_a_yes_that_was_given_to_the_old_model_is_asked_for_again(pair, bank):
    async with listed(bank.tool(), models=pair, script=Script()) as models, models.call() as line:
        await line.turn(REFUND)
        await line.model.caller_says("Yes.")
        await asyncio.sleep(0.05)
        await models.lose(line)
        await asyncio.sleep(5)
        await line.turn(REFUND)
        assert not bank.refunds
        await line.model.caller_says("Yes.")
        await asyncio.sleep(10)
    assert len(bank.refunds) == 1


@tool(Risk.READ_SLOW)
async def sign_in(ctx: Context, seconds: float = 0) -> str:
    """Check who is calling."""
    await asyncio.sleep(seconds)
    ctx.set_language("es")
    ctx.enter_stage("orders")
    return "signed in"


@pytest.mark.parametrize("seconds", [0, 2, 3.05], ids=["before", "in the gap", "while dialling"])
async def test_the_stage_and_the_language_survive(pair, bank, seconds):
    refund = bank.tool(confirm={"en": "Refund {amount}?", "es": "¿Devolver {amount}?"})
    stages = [
        Stage("welcome", "Find out who is calling.", tools=[sign_in]),
        Stage("orders", "Help with their orders.", tools=[refund]),
    ]
    options = {"models": pair, "script": Script(), "stages": stages, "language": "en"}
    async with listed(**options) as models, models.call() as line:
        line.conversation.send_text(f'/call sign_in {{"seconds": {seconds}}}')
        await line.until(events.ToolStarted if seconds else events.Idle)
        await models.lose(line)
        await asyncio.sleep(10)
        told = json.dumps(line.model.received)
        assert "Help with their orders." in told and "Spanish" in told
        assert "refund" in configuration(line)[1]
        await line.turn("/call sign_in")
        assert line.of(events.ToolFinished)[-1].outcome.status != "ok"
        await line.turn(REFUND)
    assert line.of(events.ConfirmationRequested)[0].read_back == "¿Devolver 20?"
    assert [changed.stage for changed in line.of(events.StageChanged)] == ["welcome", "orders"]


async def test_digits_that_are_being_keyed_are_kept(pair):
    pins = []

    @tool(Risk.READ_SLOW)
    async def check(ctx: Context) -> str:
        """Check the PIN."""
        pins.append(await ctx.collect_digits("Key in your PIN.", length=4))
        return "right"

    async with listed(check, models=pair, script=Script()) as models, models.call() as line:
        line.conversation.send_text("/call check")
        await asyncio.sleep(5)
        for key in "47":
            line.conversation.press(key)
        await models.lose(line)
        for key in "19":
            line.conversation.press(key)
        await line.until(events.Idle)
    assert pins == ["4719"] and "right" in line.said("agent")[-1]


async def test_a_refused_first_dial_gives_the_other_provider_the_whole_call(pair, bank):
    async with listed(bank.tool(), models=pair, script=Script()) as models:
        take_down(models.emulators[0])
        async with models.call() as line:
            await line.turn(REFUND)
            await line.model.caller_says("Yes.")
            await asyncio.sleep(10)
    assert (line.position, len(bank.refunds)) == (2, 1)
