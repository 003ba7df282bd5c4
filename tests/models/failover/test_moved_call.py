"""What a call keeps when it moves to another model, and what the caller hears."""

import asyncio
import base64
import json

import pytest

from meantime import Limits, ModelError, Risk, events
from meantime.emulator import Script
from tests.harness import V3_1
from tests.support.continuity import lookup, notices
from tests.support.two_models import QUOTA, gemini, listed, longest_silence, take_down
from tests.support.writes import TWENTY, agreed, confirmed, notice, say, stored

pytestmark = [pytest.mark.slow, pytest.mark.looptime]
HERE = Script(otherwise="I am here.")


async def test_the_new_model_has_the_history_and_findings_and_does_not_greet():
    async with listed(lookup(1), script=HERE, greeting="Welcome.") as models, models.call() as line:
        await line.until(events.Idle)
        await line.turn("My name is Ada.")
        await line.turn("/call lookup")
        await models.lose(line)
        await asyncio.sleep(15)
        history = json.dumps(line.model.history)
        assert all(part in history for part in ("Welcome.", "My name is Ada.", "42"))
        assert line.said("agent").count("Welcome.") == 1 and not notices(line.model)
        assert [fact.certainty for fact in line.conversation.facts] == ["known"]


@pytest.mark.parametrize("seconds", [2, 8], ids=["in the gap", "after it"])
@pytest.mark.parametrize("blocking", [False, True])
async def test_a_running_lookup_finishes_and_is_told_once(seconds, blocking):
    runs = []
    async with (
        listed(lookup(seconds, runs, blocking=blocking), script=Script()) as models,
        models.call() as line,
    ):
        line.conversation.send_text("/call lookup")
        await line.until(events.ToolStarted)
        await models.lose(line)
        await line.until(events.Idle)
        assert len([words for words in line.said("agent") if "price" in words]) == 1
        assert runs == ["x"] and not line.model.results
        assert line.conversation.stats.dead_air.longest < 1


async def test_a_spoken_yes_is_void_and_a_new_one_counts(bank, admin):
    async with listed(bank.tool()) as models, models.call() as line:
        await agreed(line)
        await models.lose(line)
        again = await line.ask("refund", **TWENTY)
        assert again["status"] == "needs_confirmation" and not bank.refunds
        await say(line, again["read_back"])
        await line.model.caller_says("Yes, please.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
    assert len(bank.refunds) == len(stored(admin)) == 1


@pytest.mark.parametrize("seconds", [1, 6], ids=["finished", "running"])
async def test_a_write_that_the_new_model_asks_for_again_is_the_same_one(bank, admin, seconds):
    bank.seconds = seconds
    async with listed(bank.tool()) as models, models.call() as line:
        await agreed(line)
        await line.model.call("refund", TWENTY)
        await line.until(events.ToolStarted)
        await models.lose(line)
        outcome = await line.ask("refund", order_id="A17", amount="20.00")
        assert outcome["status"] in ("ok", "already_done", "pending")
        await asyncio.sleep(20)
    (op,) = stored(admin)
    assert (len(bank.keys), op.status, op.delivery) == (1, "ok", "played")


async def test_a_write_that_may_be_repeated_is_not_repeated_by_a_move(bank):
    send = bank.tool(Risk.WRITE_LOW_RISK, confirm=False, repeat="allow")
    async with listed(send) as models, models.call() as line:
        await line.model.caller_says("Refund it.")
        await line.model.call("refund", TWENTY)
        await line.until(events.ToolStarted)
        await models.lose(line)
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
    assert len(bank.refunds) == 1


async def test_an_outcome_that_the_old_model_never_told_is_told_by_the_new(bank, admin):
    async with listed(bank.tool()) as models, models.call() as line:
        assert (await confirmed(line))["status"] == "ok"
        await models.lose(line)
        assert (await notice(line))["outcome"]["status"] == "ok"
        await line.until(events.Idle)
    assert stored(admin)[0].delivery == "played"


async def test_when_all_fail_the_write_finishes_and_is_told_in_the_next_call(bank, admin):
    async with listed(bank.tool()) as models:
        async with models.call() as line:
            await agreed(line)
            await line.model.call("refund", TWENTY)
            await line.until(events.ToolStarted)
            models.emulators[1].refuse_next(401)
            await line.model.close(*QUOTA)
            await line.until(events.Ended)
        await asyncio.sleep(2)
        assert isinstance(line.error, ModelError) and "quota" in str(line.error)
        assert (len(bank.refunds), stored(admin)[0].delivery) == (1, "owed")
        async with models.call() as line:
            assert (await notice(line))["outcome"]["status"] == "ok"


@pytest.mark.parametrize("after", [0.1, 0.6])
async def test_a_caller_who_awaits_a_reply_never_has_a_second_of_silence(after):
    async with listed() as models, models.call() as line:
        await line.model.caller_says("Where is my order?")
        await asyncio.sleep(after)
        await models.lose(line)
        await line.until(events.Idle)
        spoke = next(event.at for event in line.of(events.Audio) if event.speech)
        asked = line.of(events.SpeechEnded)[0].at
        assert spoke - asked > 6 and longest_silence(line, asked, spoke) < 1
        assert line.conversation.stats.dead_air.longest < 1


async def test_a_reply_that_is_cut_off_is_followed_by_the_tone_until_it_goes_on():
    async with listed() as models, models.call() as line:
        await line.model.caller_says("Where is my order?")
        await line.model.send(
            {"serverContent": {"modelTurn": {"parts": [{"inlineData": {
                "mimeType": "audio/pcm;rate=24000",
                "data": base64.b64encode(b"\x01\x10" * 24_000).decode(),
            }}]}, "outputTranscription": {"text": "It is"}}}
        )  # fmt: skip
        first = await line.until(events.Audio)
        await models.lose(line)
        await line.until(events.Idle)
        last = line.of(events.Audio)[-1]
        assert last.speech and last.at > first.at + 6
        assert longest_silence(line, first.at, last.at) < 1


async def test_on_a_quiet_line_the_tone_lasts_as_long_as_the_gap():
    async with listed() as models, models.call() as line:
        await models.lose(line)
        await asyncio.sleep(10)
        back = line.of(events.Reconnected)[0].at
        assert longest_silence(line, 0, back) < 1 and line.of(events.Audio)[-1].at <= back


async def test_what_the_caller_says_in_the_gap_reaches_the_new_model():
    words = b"\x01\x10" * 8000
    async with listed() as models, models.call() as line:
        take_down(line.emulator)
        line.model.drop()
        await asyncio.sleep(0.1)
        line.conversation.send_audio(words)
        await models.follow(line)
        sounds = (each["audio"]["data"] for each in line.sent("realtimeInput"))
        assert b"".join(map(base64.b64decode, sounds)).startswith(words)


@pytest.mark.parametrize("names", [(V3_1, "gemini-3.8-live"), ("gemini-3.8-live", V3_1)])
async def test_each_model_gets_the_tools_in_its_own_way(names):
    async def how_it_is_used(line):
        (tools,) = line.model.received[0]["setup"]["tools"]
        await line.model.call("lookup")
        answer = await line.result()
        await line.until(events.Idle)
        return len(tools["functionDeclarations"]), "scheduling" in answer

    pair = [gemini(name) for name in names]
    async with listed(lookup(0.1), models=pair) as models, models.call() as line:
        used = {names[0]: await how_it_is_used(line)}
        await models.lose(line)
        used[names[1]] = await how_it_is_used(line)
    assert used == {V3_1: (1, False), "gemini-3.8-live": (2, True)}


async def test_each_model_is_given_its_own_time_to_reply():
    pair = gemini(), gemini(reply_seconds=30)
    async with listed(models=pair, silent=True) as models, models.call() as line:
        await models.lose(line)
        line.conversation.send_text("A hard one.")
        await asyncio.sleep(15)
        assert not notices(line.model, "nudge")


def priced(dollars):
    kinds = ("text_input", "audio_input", "text_output", "audio_output")
    return gemini(prices=dict.fromkeys(kinds, dollars * 1_000_000))


async def test_each_models_tokens_cost_its_own_price_and_the_budget_counts_both():
    async with (
        listed(models=(priced(1), priced(1000)), script=HERE) as models,
        models.call() as line,
    ):
        await line.turn("One")
        before = line.conversation.usage.total_tokens
        await models.lose(line)
        await line.turn("Two")
        after = line.conversation.usage.total_tokens - before
        total = line.conversation.stats.estimated_dollars
    assert before and after and total == pytest.approx(before + 1000 * after)

    limits = Limits(max_dollars=total - before / 2)
    async with (
        listed(models=(priced(1), priced(1000)), script=HERE, limits=limits) as models,
        models.call() as line,
    ):
        await line.turn("One")
        await models.lose(line)
        line.conversation.send_text("Two")
        assert (await line.until(events.Ended)).reason == "budget"
