"""ADK's own runner on a real socket, with the test playing the model."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

import pytest
from google.adk.agents import Agent, LiveRequestQueue, RunConfig
from google.adk.agents.run_config import ToolThreadPoolConfig
from google.adk.models import Gemini
from google.adk.planners import BuiltInPlanner
from google.adk.runners import InMemoryRunner
from google.genai import errors, types

from meantime import Caller, ConfigError, Context, Engine, Risk, events, tool
from meantime.adapters.adk import Tools, Toolset
from tests.adapters.inside import stage_cases
from tests.adapters.inside.common_cases import CommonCases, running
from tests.adapters.inside.support import HostedLine, emulated, find
from tests.harness import CUSTOMER, V2_5, V3_8, content
from tests.support.writes import Bank, notice, propose, say

pytestmark = pytest.mark.looptime


@asynccontextmanager
async def converse(engine, runner, line, *, caller=CUSTOMER, confirm_by=(), pause=0, **config):
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    line.queue = LiveRequestQueue()
    line.bridge = Tools(
        engine, runner, caller=caller, confirm_by=confirm_by, on_event=line.events.append
    )
    stream = line.bridge.run_live(
        user_id="u",
        session_id=session.id,
        live_request_queue=line.queue,
        run_config=RunConfig(**{"session_resumption": {}} | config),
    )

    async def listen():
        async for _ in stream:
            await asyncio.sleep(pause)

    line.over = asyncio.create_task(listen())
    try:
        line.model = await line.emulator.session()
        await asyncio.sleep(0.1)
        yield line
    finally:
        line.over.cancel()
        await asyncio.wait([line.over])
        await stream.aclose()


@asynccontextmanager
async def join(
    engine, *, model=V3_8, thinking=None, proactive=None, quirks=None, own_tools=(), **options
):
    agent = Agent(
        name="shop",
        model=Gemini(model=model),
        instruction=engine.instructions,
        tools=[Toolset(), *own_tools],
        generate_content_config=types.GenerateContentConfig(thinking_config=thinking),
    )
    if proactive:
        options["proactivity"] = types.ProactivityConfig(proactive_audio=True)
    async with emulated(quirks) as line, converse(engine, InMemoryRunner(agent), line, **options):
        if model == V2_5:
            line.model.call = partial(call_and_end_the_turn, line.model, line.model.call)
        yield line


async def call_and_end_the_turn(model, call, *arguments):
    """ADK holds a 2.5 model's calls until the turn ends, and the emulator keeps it open."""
    call_id = await call(*arguments)
    await model.send(content(turnComplete=True))
    return call_id


class TestADK(CommonCases):
    join = staticmethod(join)

    async def test_digits(self):
        async def speak(line, pcm):
            line.queue.send_realtime(types.Blob(data=pcm, mime_type="audio/pcm;rate=16000"))
            await asyncio.sleep(0.1)

        async def press(line, key):
            assert line.bridge.press(key)

        await stage_cases.check_digits(join, speak, press)

    async def test_each_tool_has_its_own_behaviour_and_scheduling(self):
        @tool(Risk.READ_SLOW, scheduling="interrupt")
        async def alarm():
            return "fire"

        async with self.call(alarm, Bank().tool()) as line:
            declared = line.behaviours()
            assert (declared["alarm"], declared["refund"]) == ("NON_BLOCKING", "BLOCKING")
            await line.ask("alarm")
            assert line.model.results[0]["scheduling"] == "INTERRUPT"

    async def test_a_notice_waits_for_the_caller_to_finish(self):
        async with self.call(Bank().tool(Risk.FINANCIAL), confirm_by="keypad") as line:
            await propose(line)
            assert line.bridge.press("1")
            await line.model.caller_says("Let me think.", seconds=5)
            assert not line.statuses()
            assert (await notice(line))["outcome"]["status"] == "ok"

    async def test_activity_that_the_application_signals_is_the_callers_turn(self):
        manual = {"automatic_activity_detection": {"disabled": True}}
        async with self.call(find, realtime_input_config=manual) as line:
            line.queue.send_activity_start()
            await asyncio.sleep(1)
            assert line.of(events.SpeechStarted) and not line.of(events.SpeechEnded)
            line.queue.send_activity_end()
            await asyncio.sleep(1)
            assert line.of(events.SpeechEnded)

    async def test_a_slow_application_does_not_delay_tools(self):
        async with self.call(find, pause=30) as line:
            await say(line, "Let me look.")
            async with asyncio.timeout(1):
                assert (await line.ask("find", query="bell"))["status"] == "ok"

    async def test_usage_is_reported(self):
        async with self.call(find) as line:
            await say(line, "Hello.")
            assert line.of(events.UsageReported)[0].usage.output_tokens > 0

    @pytest.mark.looptime(False)
    async def test_adks_thread_pool_does_no_harm(self):
        async with self.call(find, tool_thread_pool_config=ToolThreadPoolConfig()) as line:
            assert (await line.ask("find", query="bell"))["status"] == "ok"

    async def test_closing_the_queue_ends_the_conversation(self):
        async with self.call(find) as line:
            line.queue.close()
            await line.over
            assert line.events[-1].reason == "closed"

    async def test_without_resumption_a_drop_is_raised_and_the_write_goes_on(self):
        bank = Bank()
        async with Engine([bank.tool()]) as engine:
            async with join(engine, session_resumption=None) as line:
                await running(line, bank)
                line.model.drop()
                with pytest.raises(errors.APIError):
                    await line.over
            async with join(engine) as line:
                assert (await notice(line))["outcome"]["status"] == "ok"
        assert len(bank.refunds) == 1


async def test_one_agent_serves_two_callers_at_once():
    @tool(Risk.READ_FAST)
    async def whoami(ctx: Context):
        return ctx.caller.id

    runner = InMemoryRunner(Agent(name="shop", model=Gemini(model=V3_8), tools=[Toolset()]))
    async with Engine([whoami]) as engine, emulated() as first:
        second = HostedLine(first.emulator, None, None)
        async with (
            converse(engine, runner, first, caller=Caller("one")),
            converse(engine, runner, second, caller=Caller("two")),
        ):
            assert (await first.ask("whoami"))["result"] == "one"
            assert (await second.ask("whoami"))["result"] == "two"


async def test_a_write_outlives_a_transfer_to_another_agent():
    bank = Bank()
    root = Agent(
        name="shop",
        model=Gemini(model=V3_8),
        tools=[Toolset()],
        sub_agents=[Agent(name="billing", tools=[Toolset()])],
    )
    async with (
        Engine([bank.tool(Risk.FINANCIAL)]) as engine,
        emulated() as line,
        converse(engine, InMemoryRunner(root), line, confirm_by="keypad"),
    ):
        await propose(line)
        assert line.bridge.press("1")
        await line.model.call("transfer_to_agent", {"agent_name": "billing"})
        line.model = await line.emulator.session()
        assert "refund" in line.behaviours()
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_mistakes_are_named():
    def tools(**agent):
        return Tools(engine, InMemoryRunner(Agent(name="shop", **agent)), caller=CUSTOMER)

    ids = {"user_id": "u", "session_id": "s", "live_request_queue": LiveRequestQueue()}
    async with Engine([find]) as engine:
        with pytest.raises(ConfigError, match="takes ADK's Runner"):
            Tools(engine, Agent(name="shop"), caller=CUSTOMER)
        with pytest.raises(ConfigError, match="Give one a Toolset"):
            tools(model=V3_8)
        with pytest.raises(ConfigError, match="Give shop a model"):
            tools(tools=[Toolset()])
        with pytest.raises(ConfigError, match="must share a model"):
            older = Agent(name="older", model=V2_5, tools=[Toolset()])
            tools(model=V3_8, tools=[Toolset()], sub_agents=[older])
        with pytest.raises(ConfigError, match="no thinking settings"):
            planner = BuiltInPlanner(thinking_config=types.ThinkingConfig(thinking_level="LOW"))
            tools(model=V3_8, tools=[Toolset()], planner=planner)
        used = tools(model=V3_8, tools=[Toolset()])
        used.run_live(**ids)
        with pytest.raises(RuntimeError, match="one conversation"):
            used.run_live(**ids)
    runner = InMemoryRunner(Agent(name="shop", model=V3_8, tools=[Toolset()]))
    await runner.session_service.create_session(
        app_name=runner.app_name, user_id="u", session_id="s"
    )
    with pytest.raises(ConfigError, match="who is calling"):
        await anext(runner.run_live(**ids))


async def test_grounding_and_a_failed_reply_are_each_one_event():
    async with Engine([find]) as engine, join(engine) as line:
        for _ in range(2):
            await line.model.send(content(groundingMetadata={"webSearchQueries": ["rain"]}))
            await line.model.send(content(turnComplete=True, turnCompleteReason="BLOCKLIST"))
        await asyncio.sleep(60)
        assert [event.queries for event in line.of(events.Grounded)] == [("rain",)] * 2
        assert [event.reason for event in line.of(events.ReplyFailed)] == ["blocklist"] * 2
        assert not line.over.done()
