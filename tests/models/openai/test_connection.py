"""Dialling, errors that must not be retried, sessions that end, and what a session costs."""

import asyncio
import base64
import math
from array import array

import pytest

from meantime import Agent, Context, Limits, ModelError, Risk, Stage, events, tool
from meantime.emulator import Emulator, Script
from meantime.models.openai.errors import NEVER_RETRIED, may_pass, refused_handshake
from tests.harness import CUSTOMER
from tests.support.continuity import lookup
from tests.support.realtime import KEY, call, error, items, model_at, notices, received, refusals

pytestmark = pytest.mark.looptime
ENDLESS = Limits(max_seconds=None)
HELLO = Script(otherwise="Hello.")


async def assert_no_new_session(emulator):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(emulator.session(), 30)


@pytest.mark.parametrize("code", NEVER_RETRIED)
async def test_some_errors_end_the_call_and_are_never_retried(code):
    async with call(script=HELLO) as line:
        await line.model.send(error(code, message=f"The key {KEY} will not do."))
        await assert_no_new_session(line.emulator)
        assert isinstance(line.error, ModelError)
        assert code in str(line.error) and KEY not in str(line.error)


async def test_nor_is_a_spent_quota_that_shows_only_in_a_failed_response():
    quirks = {"empty_replies": 1, "empty_reply_reason": "insufficient_quota"}
    async with call(script=HELLO, quirks=quirks) as line:
        line.conversation.send_text("Hi.")
        await assert_no_new_session(line.emulator)
        assert "billing" in str(line.error) and len(received(line.model, "response.create")) == 1


def test_a_spent_quota_is_told_from_a_rate_limit_at_the_handshake():
    assert may_pass(refused_handshake("host", 429, b'{"error": {"code": "rate_limit_exceeded"}}'))
    assert not may_pass(
        refused_handshake("host", 429, b'{"error": {"code": "insufficient_quota"}}')
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"api_key": "wrong"}, "Check OPENAI_API_KEY"), ({"voice": "Kore"}, "output.voice")],
)
async def test_a_wrong_key_or_setting_is_named_at_the_first_dial(settings, cause):
    async with Emulator(api_key=KEY) as emulator, Agent("") as agent:
        began = asyncio.get_running_loop().time()
        with pytest.raises(ModelError, match=cause):
            await agent.converse(CUSTOMER, model=model_at(emulator, **settings)).__aenter__()
        assert asyncio.get_running_loop().time() - began < 0.06, "it dialled again"


@pytest.mark.parametrize("is_async", [False, True])
async def test_an_outage_is_ridden_out_with_a_fresh_token_for_each_dial(is_async):
    tokens = iter(range(100))

    def token():
        fresh = f"token-{next(tokens)}"
        return asyncio.sleep(0, fresh) if is_async else fresh

    async with call(script=HELLO, settings={"api_key": token}) as line:
        line.emulator.refuse_next(503, 429)
        line.model.drop()
        assert (await line.emulator.session()).headers["authorization"] == "Bearer token-3"


async def test_a_new_session_is_told_the_history_and_a_lost_calls_result_as_a_notice():
    history = [("user", "I am Sam."), ("model", "Hello, Sam.")]
    async with call(lookup(3), script=Script(), history=history, waiting=False) as line:
        line.conversation.send_text("/call lookup")
        await line.until(events.ToolStarted)
        line.model.drop()
        session = await line.emulator.session()
        await line.until(events.Idle)
        told = [(item["role"], item["content"][0]["text"]) for item in items(session)[:3]]
        assert told == [
            ("user", "I am Sam."),
            ("assistant", "Hello, Sam."),
            ("user", "/call lookup"),
        ]
        assert not items(session, "function_call_output") and not refusals(session)
        assert len(line.of(events.ToolCalled)) == 1 and "price" in line.said("agent")[-1]


async def test_a_caller_whose_words_went_with_the_session_is_asked_for_them_again():
    async with call() as line:
        await line.model.caller_says("Where is my order?")
        line.model.drop()
        session = await line.emulator.session()
        await asyncio.sleep(1)
        [resume] = notices(session, "resume")
        assert "say it again" in resume["caller_said"]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [None, 1800], ids=["an hour", "as the service says"])
async def test_the_call_moves_in_a_pause_before_the_session_ends(limit):
    async with call(script=HELLO, quirks={"connection_seconds": limit}, limits=ENDLESS) as line:
        await line.turn("Hi.")
        await asyncio.sleep((limit or 3600) - 320)
        assert not line.of(events.Reconnected)
        await line.until(events.Reconnected)
        assert (await line.model.closed())[0] == 1000
        session = await line.emulator.session()
        await line.turn("Again.")
        assert [turn["role"] for turn in session.history] == ["user", "model"]


async def test_the_move_before_the_session_ends_waits_for_the_callers_last_words():
    quirks = {"connection_seconds": 100, "transcript_seconds": 4}
    async with call(script=HELLO, quirks=quirks) as line:
        await asyncio.sleep(73.5)
        await line.model.caller_says("My name is Ada.")
        session = await line.emulator.session()
        await asyncio.sleep(1)
        assert "My name is Ada." in str(items(session))


async def test_a_stage_changes_the_sessions_tools_before_its_result_is_spoken():
    @tool(Risk.READ_FAST)
    async def sign_in(ctx: Context) -> str:
        ctx.enter_stage("orders")
        return "signed in"

    stages = [
        Stage("door", "Ask who.", tools=[sign_in]),
        Stage("orders", "Help.", tools=[lookup()]),
    ]
    async with call(stages=stages, settings={"voice": "marin"}) as line:
        names = [each["name"] for each in line.model.setup["tools"]]
        assert "sign_in" in names and "lookup" not in names
        await line.model.say("Hello.")
        await line.ask("sign_in")
        await asyncio.sleep(0.1)
        kinds = [event["type"] for event in line.model.received[-3:]]
        assert kinds == ["session.update", "conversation.item.create", "response.create"]
        names = [each["name"] for each in line.model.setup["tools"]]
        assert "lookup" in names and "sign_in" not in names and not refusals(line.model)


async def test_the_callers_audio_arrives_at_24_khz_with_no_seams():
    tone = array("h", (round(8000 * math.sin(math.tau * 400 * n / 16_000)) for n in range(8_000)))
    async with call() as line:
        for start in range(0, len(tone), 250):
            line.conversation.send_audio(tone[start : start + 250].tobytes())
            await asyncio.sleep(250 / 16_000)
        await asyncio.sleep(2)
        sent = (event["audio"] for event in received(line.model, "input_audio_buffer.append"))
        heard = array("h", b"".join(map(base64.b64decode, sent)))
        ideal = (8000 * math.sin(math.tau * 400 * n / 24_000) for n in range(11_990))
        assert max(abs(a - b) for a, b in zip(heard, ideal, strict=False)) < 80
        assert len(line.of(events.SpeechStarted)) == len(line.of(events.SpeechEnded)) == 1
