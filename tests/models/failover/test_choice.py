"""Which model of a list gets a call, and when it is given up."""

import asyncio

import pytest

from meantime import Agent, ConfigError, Gemini, Limits, ModelError, Risk, events, tool
from meantime.emulator import Quirks, Script
from meantime.models.failover import Health
from tests.harness import CUSTOMER, THINKING, V3_1, now
from tests.support.two_models import QUOTA, bring_back, gemini, listed, take_down

pytestmark = pytest.mark.looptime
HERE = Script(otherwise="I am here.")


async def taken_by(models):
    async with models.call() as line:
        await line.turn("Hello?")
        assert line.said("agent") == ["I am here."]
    return line.position


@pytest.mark.parametrize("status", [401, 404, 429, 503])
async def test_a_refused_first_dial_goes_to_the_next_model(status):
    pair = gemini(), gemini(V3_1)
    async with listed(models=pair, script=HERE, greeting="Welcome.") as models:
        models.emulators[0].refuse_next(*[status] * 10)
        began = now()
        async with models.call() as line:
            assert now() - began < 1
            await line.until(events.Idle)
    connected, moved = line.events[:2]
    assert (connected.model, moved.model, moved.number) == (V3_1, V3_1, 2)
    assert moved.previous == "gemini-3.8-live" and f"HTTP {status}" in moved.reason
    assert line.said("agent") == ["Welcome."] and not line.of(events.Reconnected)


async def test_a_first_dial_that_hangs_is_left_after_three_seconds():
    async with listed(script=HERE, quirks=[Quirks(setup_completes=False)]) as models:
        began = now()
        async with models.call() as line:
            assert (line.position, round(now() - began)) == (2, 3)
            assert "No connection was made in 3 seconds" in line.of(events.FailedOver)[0].reason


async def test_a_model_without_credentials_is_passed_over():
    keyless = lambda url: Gemini(base_url=url, vertexai=False)  # noqa: E731
    async with listed(models=(keyless, gemini()), script=HERE) as models:
        assert await taken_by(models) == 2
    async with listed(models=(keyless, keyless)) as models:
        with pytest.raises(ConfigError, match=r"Model 1 .*No credentials.*Model 2 .*No credent"):
            await taken_by(models)


async def test_exhausted_quota_moves_the_call_at_once():
    async with listed(script=HERE) as models, models.call() as line:
        await line.model.close(*QUOTA)
        await models.follow(line)
        moved, back = line.events[-3:-1]
        assert (moved.number, back.resumed) == (2, False) and "quota" in moved.reason
        assert back.seconds < 0.5


async def test_one_drop_resumes_and_three_in_a_minute_move():
    async with listed(script=HERE) as models, models.call() as line:
        places = []
        for pause in (20, 50, 20, 20):
            await line.turn("Hello?")
            await asyncio.sleep(pause)
            line.model.drop()
            await models.follow(line)
            places.append((line.position, line.model.resumed))
        assert places == [(1, True), (1, True), (1, True), (2, False)]
        assert "lost 3 times" in line.of(events.FailedOver)[0].reason


async def test_being_asked_to_reconnect_is_no_failure():
    async with listed(script=HERE) as models, models.call() as line:
        for _ in range(4):
            await line.model.go_away(30)
            await models.follow(line)
        assert line.position == 1 and not line.of(events.FailedOver)


async def test_a_mute_model_is_nudged_once_and_then_left():
    async with listed(silent=True) as models:
        async with models.call() as line:
            line.conversation.send_text("Where is my order?")
            await models.follow(line)
            (moved,) = line.of(events.FailedOver)
            assert 19 < moved.at < 22 and moved.reason == "The model stopped answering."
            assert "Where is my order?" in await line.model.next_text()
        async with models.call() as line:
            assert line.position == 2


async def test_when_every_model_is_mute_the_call_ends():
    async with listed(silent=True) as models, models.call() as line:
        line.conversation.send_text("Hello?")
        ended = await line.until(events.Ended)
        await asyncio.sleep(0)
    assert ended.at < 65 and len(line.of(events.FailedOver)) == 1
    assert isinstance(line.error, ModelError)


async def test_a_mute_model_gets_a_new_session_if_the_other_is_down():
    async with listed(silent=True) as models, models.call() as line:
        take_down(models.emulators[1])
        line.conversation.send_text("Hello?")
        await models.follow(line)
        assert (line.position, line.model.resumed) == (1, False)
        assert not line.of(events.FailedOver)
        assert (await line.until(events.Ended)).reason == "error"


async def test_blocked_replies_move_that_call_and_no_other():
    blocks = Quirks(empty_replies=2, empty_reply_reason="RESPONSE_REJECTED")
    async with listed(script=HERE, quirks=[blocks]) as models:
        async with models.call() as line:
            await line.turn("Something that is blocked.")
            await models.follow(line)
            assert (line.position, line.said("agent")) == (2, ["I am here."])
        async with models.call() as line:
            assert line.position == 1


async def test_a_failed_model_is_skipped_by_new_calls_and_then_tried_again():
    async with listed(script=HERE) as models:
        first = models.emulators[0]
        take_down(first)
        assert await taken_by(models) == 2
        bring_back(first)
        async with models.call() as line:
            assert line.position == 2 and not line.of(events.FailedOver)
        await asyncio.sleep(30)
        assert [await taken_by(models) for _ in range(2)] == [1, 1]


async def test_a_skipped_model_still_takes_a_call_that_no_other_can():
    async with listed(script=HERE) as models:
        take_down(models.emulators[0])
        async with models.call() as line:
            await line.turn("Hello?")
            bring_back(models.emulators[0])
            await line.model.close(*QUOTA)
            await models.follow(line)
            assert (line.position, line.model.resumed) == (1, False)


async def test_going_back_to_a_model_never_resumes_the_session_that_was_left():
    async with listed(script=HERE) as models, models.call() as line:
        await line.turn("One")
        await models.lose(line)
        await line.turn("Two")
        bring_back(models.emulators[0])
        await models.lose(line)
        assert (line.position, line.model.resumed) == (1, False)
        assert "Two" in str(line.model.history)


async def test_a_short_outage_of_every_model_is_outlasted():
    async with listed(script=HERE) as models, models.call() as line:
        await line.turn("One")
        for emulator in models.emulators:
            take_down(emulator)
        line.model.drop()
        await asyncio.sleep(5)
        bring_back(models.emulators[0])
        await models.follow(line)
        assert (line.position, line.model.resumed) == (1, True)


async def test_models_that_accept_and_then_close_are_not_dialled_for_ever():
    async with listed() as models, models.call() as line:
        await line.model.close(*QUOTA)
        await models.follow(line)
        await line.model.close(*QUOTA)
        assert (await line.until(events.Ended)).reason == "error"
        assert len(line.of(events.Reconnected)) == 1


async def test_when_all_refuse_the_error_names_each():
    async with listed() as models:
        models.emulators[0].refuse_next(401)
        take_down(models.emulators[1])
        with pytest.raises(ModelError, match=r"Model 1 \(gemini.*HTTP 401.*Model 2 .*HTTP 503"):
            await taken_by(models)


def test_an_outage_doubles_the_skip_once_for_each_trial_up_to_four_minutes():
    health, at, skips = Health(), 0.0, []
    for _ in range(6):
        health.dialled(now=at)
        for call in range(50):
            health.failed(dialled_at=at - call, now=at + 1)
        skips.append(next(s for s in range(999) if not health.is_skipped(now=at + 1 + s)))
        at += 1 + skips[-1]
    assert skips == [30, 60, 120, 240, 240, 240]


def test_one_call_at_a_time_tries_a_model_again_and_only_its_speech_clears_it():
    health = Health()
    health.failed(dialled_at=0, now=10)
    health.spoke(dialled_at=5)
    assert health.is_skipped(now=39) and not health.is_skipped(now=40)
    health.dialled(now=40)
    assert health.is_skipped(now=41)
    health.spoke(dialled_at=40)
    health.dialled(now=42)
    assert not health.is_skipped(now=42)


@pytest.mark.parametrize(
    ("model", "message"),
    [([], "from 1 to 8, not 0"), (["gemini-3.8-live"] * 9, "not 9"), ([V3_1, None], "not None")],
)
def test_a_bad_list_is_refused(model, message):
    with pytest.raises(ConfigError, match=message):
        Agent("Help.", model=model)


async def test_every_model_is_checked_when_the_agent_starts():
    @tool(Risk.READ_SLOW, blocking=True)
    async def look() -> str:
        """Looks."""

    for message, options in {
        "look": {"model": [Gemini(), Gemini(THINKING, thinking_level="low")], "tools": [look]},
        "manual": {"model": [Gemini(), Gemini(activity_detection="manual")]},
        "no listed price": {"model": [V3_1, "home-made"], "limits": Limits(max_dollars=1)},
    }.items():
        with pytest.raises(ConfigError, match=message):
            async with Agent("Help.", **options):
                pass


async def test_one_conversation_may_have_a_list_of_its_own():
    async with listed(script=HERE) as models:
        first, second = models.agent._models
        take_down(models.emulators[1])
        async with models.agent.converse(CUSTOMER, model=(second, first)) as conversation:
            await anext(conversation)
            assert (await anext(conversation)).number == 2
