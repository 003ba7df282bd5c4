"""Hang-ups, transfers, budgets, overload, and the figures at the end."""

import asyncio
import time

import pytest

from meantime import Agent, ConfigError, Context, Gemini, Limits, Overloaded, Risk, events, tool
from meantime.emulator import Emulator, Script
from tests.harness import CUSTOMER, call, join, now, speech
from tests.support.continuity import lookup
from tests.support.writes import TWENTY, Bank, confirmed, say

virtual = pytest.mark.looptime


@tool(Risk.READ_FAST)
async def end_call(ctx: Context):
    ctx.hang_up()


@tool(Risk.READ_FAST)
def hand_over(ctx: Context):
    ctx.transfer("billing", summary="Wants a refund.")


@virtual
@pytest.mark.parametrize(("goodbye", "heard"), [("before", 6), ("after", 6), ("never", 0)])
async def test_hanging_up_lets_the_goodbye_finish_whenever_it_comes(goodbye, heard):
    async with call(end_call, silent=True) as line:
        began = now()
        if goodbye == "before":
            await line.model.send(speech(6, "Goodbye."))
        assert (await line.ask("end_call"))["status"] == "ok"
        if goodbye == "after":
            await asyncio.sleep(1)
            await line.model.say("Goodbye.", seconds=6)
        assert (await line.until(events.Ended)).reason == "hung_up"
        assert line.seconds_heard() == pytest.approx(heard, abs=0.01) and not line.of(
            events.ClearPlayback
        )
        assert heard <= now() - began < heard + 3.5


@virtual
async def test_a_goodbye_that_never_ends_is_cut_at_the_deadline():
    async with call(end_call) as line:
        await line.ask("end_call")
        await line.model.send(speech(60, "And another thing."))
        assert (await line.until(events.Ended)).at < 31


@virtual
async def test_a_transfer_carries_the_facts_and_started_writes_finish():
    bank, handed = Bank(), []
    bank.seconds = 9
    tools = [hand_over, lookup(0), bank.tool(Risk.WRITE_LOW_RISK, confirm=False)]
    async with call(
        *tools, on_undelivered=lambda ctx, outcome: handed.append(outcome.status)
    ) as line:
        await line.ask("lookup")
        await line.model.call("refund", TWENTY)
        await line.ask("hand_over")
        await line.model.say("Putting you through.", seconds=2)
        await line.until(events.Ended)
        transferred, ended = [
            e for e in line.events if isinstance(e, events.Transferred | events.Ended)
        ]
        assert (transferred.to, transferred.summary, ended.reason) == (
            "billing",
            "Wants a refund.",
            "transferred",
        )
        assert [(f.tool, f.certainty) for f in transferred.facts[:2]] == [
            ("lookup", "known"),
            ("refund", "pending"),
        ]
        assert line.said("agent") == ["Putting you through."]
    assert handed == ["ok"]


@virtual
@pytest.mark.parametrize(
    "budget",
    [{"max_seconds": 20}, {"max_tool_calls": 1}, {"max_tokens": 100}, {"max_dollars": 0.0001}],
)
async def test_a_budget_ends_the_call_politely(budget):
    async with call(lookup(0.5), script=Script(), limits=Limits(**budget)) as line:
        for _ in range(2):
            if not line.of(events.Ended):
                line.conversation.send_text("/call lookup")
                await asyncio.sleep(15)
        assert line.events[-1].reason == "budget" and line.error is None
        assert "price" in line.said("agent")[0] and line.said("agent")[-1].endswith("Goodbye.")
        assert not any(event.interrupted for event in line.of(events.Transcript))


@virtual
async def test_a_caller_who_never_pauses_cannot_outlast_the_budget():
    async with call(limits=Limits(max_seconds=5)) as line:
        await line.model.caller_starts()
        assert (await line.until(events.Ended)).at < 36


async def test_a_dollar_budget_needs_a_price():
    with pytest.raises(ConfigError, match="no listed price"):
        await Agent("Help.", model="acme-voice", limits=Limits(max_dollars=1)).__aenter__()


@virtual
async def test_stats_are_kept_for_the_conversation_and_for_each_tool():
    failures = [ConnectionError()]

    @tool(Risk.READ_SLOW)
    async def find(ctx: Context, seconds: float):
        if failures:
            raise failures.pop()
        await asyncio.sleep(seconds)
        ctx.business_result("found")
        return 1

    async with call(find, Bank().tool()) as line:
        await line.model.caller_says("Find them.")
        *_, dropped = await line.model.call_many([("find", {"seconds": s}) for s in (1, 2, 99, 98)])
        await line.model.cancel(dropped)
        for _ in range(3):
            await line.result()
        await say(line, "Two of them.")
        await confirmed(line)
        stats = line.conversation.stats
    find, refund = stats.tools["find"], stats.tools["refund"]
    assert (find.calls, find.retries, find.peak_parallel) == (4, 1, 3)
    assert (find.success_rate, find.timeout_rate, find.cancellation_rate) == (0.5, 0.25, 0.25)
    assert (find.latency.p50, find.latency.p95) == pytest.approx((2, 10), abs=0.05)
    assert find.first_audio.p50 == pytest.approx(0.8, abs=0.1), "the first waiting line"
    assert find.dead_air.longest == pytest.approx(0.8, abs=0.1)
    assert (refund.calls, refund.success_rate, refund.latency.p50) == (
        1,
        1,
        pytest.approx(1, abs=0.2),
    )
    assert (stats.calls, stats.business_results) == (5, {"found": 2})


@virtual
async def test_a_player_that_stops_taking_audio_ends_the_conversation():
    async with Emulator() as emulator, Agent("Help.") as agent:
        model = Gemini(api_key="dummy", base_url=emulator.base_url)
        async with agent.converse(CUSTOMER, model=model) as conversation:
            session = await emulator.session()
            await session.say("A long answer.", seconds=20)
            while not isinstance(await anext(conversation), events.Audio):
                pass
            began = now()
            await session.closed()
            assert 5 <= now() - began < 6
            with pytest.raises(RuntimeError, match="not being read"):
                [event async for event in conversation]


async def test_a_lagging_loop_refuses_new_calls_and_names_the_tool_that_stalls_it(
    caplog, monkeypatch
):
    monkeypatch.setattr("meantime.runtime.lag._INTERVAL", 0.001)
    monkeypatch.setattr("meantime.runtime.lag._STALL", 0.05)
    monkeypatch.setattr("meantime.engine.containment._BLOCKING_SECONDS", 0.05)

    @tool(Risk.READ_SLOW)
    async def hog():
        while not stop.is_set():
            time.sleep(0.06)  # noqa: ASYNC251
            await asyncio.sleep(0)

    stop = asyncio.Event()
    async with call(hog) as line:
        await line.model.call("hog")
        async with asyncio.timeout(9):
            while not line.agent._lag.is_overloaded:
                await asyncio.sleep(0)
        with pytest.raises(Overloaded):
            async with join(line.agent, line.emulator):
                pass
        stop.set()
        await line.result()
    assert "while hog held it" in caplog.text
