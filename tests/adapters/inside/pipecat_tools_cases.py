"""Declarations, settings, answers, and the end of a call."""

import asyncio
import logging

import pytest
from google.genai.types import ProactivityConfig, ThinkingConfig
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames import frames
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.services.google.gemini_live.llm import GeminiModalities

from meantime import Caller, ConfigError, Context, Engine, Risk, events, tool
from meantime.adapters.pipecat import Tools
from tests.adapters.inside import stage_cases
from tests.adapters.inside.common_cases import check_unions_and_empty_choices
from tests.adapters.inside.pipecat_support import Speaker, call, find, join, service, texts
from tests.harness import CUSTOMER, THINKING, V2_5, V3_1, V3_8
from tests.support.writes import TWENTY, Bank, notice, propose, say

pytestmark = pytest.mark.looptime


def behaviours(line):
    [declared] = line.model.setup["tools"]
    return {each["name"]: each.get("behavior") for each in declared["functionDeclarations"]}


@pytest.mark.parametrize(
    ("model", "read", "write"),
    [
        (V3_8, "NON_BLOCKING", "BLOCKING"),
        (V2_5, "NON_BLOCKING", None),
        # These two leave no choice.
        (V3_1, None, None),
        (THINKING, None, None),
    ],
)
async def test_each_tool_is_declared_with_its_behaviour_and_answered(model, read, write):
    async with call(find, Bank().tool(confirm=False), model=model) as line:
        assert (behaviours(line)["find"], behaviours(line)["refund"]) == (read, write)
        assert (await line.ask("find", query="bell"))["result"] == {"found": "bell"}
        assert line.model.results[0].get("scheduling") == (read and "WHEN_IDLE")
        await say(line, "I found one.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


async def test_a_hung_tool_and_a_bad_argument_get_informative_answers():
    async with call(find) as line:
        assert (await line.ask("find", query="bell", seconds=99))["status"] == "timeout"
        await say(line, "That took too long.")
        assert (await line.ask("find", query="a", seconds="lots"))["status"] == "invalid_argument"


async def test_the_caller_decides_what_is_allowed():
    async with call(Bank().tool(roles="manager"), caller=Caller("clerk")) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "denied"


async def test_a_silent_result_is_silent_and_one_that_cannot_interrupt_is_warned_of(caplog):
    @tool(Risk.READ_SLOW, scheduling="silent")
    async def note():
        return "noted"

    @tool(Risk.READ_SLOW, scheduling="interrupt")
    async def alarm():
        return "fire"

    async with call(note, alarm) as line:
        await line.ask("note")
        await line.ask("alarm")
        assert [result["scheduling"] for result in line.model.results] == ["SILENT", "WHEN_IDLE"]
    warnings = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    assert sum("cannot interrupt: alarm" in warning for warning in warnings) == 1
    assert sum("no claim guard" in warning for warning in warnings) == 1


async def test_the_applications_own_tool_is_kept_and_no_notice_cancels_it():
    async def weather(params):
        """Tell the weather."""
        await asyncio.sleep(20)
        await params.result_callback({"sky": "clear"})

    async with call(Bank().tool(Risk.FINANCIAL), own_tools=[weather], confirm_by="tap") as line:
        await propose(line)
        assert line.tools.confirm()
        assert await line.ask("weather") == {"sky": "clear"}
        assert not texts(line)
        assert (await notice(line))["outcome"]["status"] == "ok"


@pytest.mark.parametrize("reason", ["hung_up", "transferred"])
async def test_leaving_ends_the_pipeline_after_the_goodbye(reason):
    @tool(Risk.READ_FAST)
    async def leave(ctx: Context):
        ctx.hang_up() if reason == "hung_up" else ctx.transfer("+15550100")

    async with call(leave) as line:
        await line.ask("leave")
        await line.model.say("Goodbye.", seconds=5)
        async with asyncio.timeout(10):
            await asyncio.shield(line.running)
        assert line.speaker.seconds == pytest.approx(5.2, abs=0.1)
        goodbye = line.of(events.Transcript)[-1]
        assert (goodbye.text, goodbye.interrupted) == ("Goodbye.", False)
        assert line.events[-1].reason == reason
        assert len(line.of(events.Transferred)) == (reason == "transferred")


@pytest.mark.parametrize("ending", ["cancel", "stop_when_done"])
async def test_the_pipelines_end_closes_the_conversation(ending):
    async with call(find) as line:
        await line.model.call("find", {"query": "bell", "seconds": 9})
        await asyncio.sleep(1)
        await getattr(line.worker, ending)()
        await line.running
        assert line.events[-1].reason == "closed"
        await asyncio.sleep(0.1)
        assert not [t for t in asyncio.all_tasks() if t.get_name().startswith("meantime")]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"thinking": ThinkingConfig(thinking_level="low")}, "no thinking settings"),
        ({"thinking": {"thinking_budget": 0}}, "no thinking settings"),
        ({"model": THINKING, "thinking": {"thinking_level": "minimal"}}, "low, medium or high"),
        ({"model": V2_5, "thinking": {"thinking_level": "low"}}, "no thinking_level"),
        ({"enable_affective_dialog": True}, "enable_affective_dialog"),
        ({"proactivity": ProactivityConfig(proactive_audio=True)}, "proactivity"),
        ({"model": f"models/{V3_8}", "proactivity": {"proactive_audio": False}}, "proactivity"),
        ({"modalities": GeminiModalities.TEXT}, "only in audio"),
    ],
)
async def test_a_setting_that_the_model_refuses_is_named(settings, problem):
    async with Engine([find]) as engine:
        with pytest.raises(ConfigError, match=problem):
            Tools(engine, service(**settings), LLMContext(), Speaker(), caller=CUSTOMER)


@pytest.mark.parametrize(
    "settings",
    [
        {"enable_affective_dialog": False},
        {"model": THINKING, "thinking": ThinkingConfig(thinking_level="high")},
        {"model": V2_5, "enable_affective_dialog": True, "thinking": {"thinking_budget": 0}},
    ],
)
async def test_a_setting_that_the_model_takes_is_let_through(settings):
    context = LLMContext()
    async with Engine([find]) as engine:
        Tools(engine, service(**settings), context, Speaker(), caller=CUSTOMER)
    assert context.tools.standard_tools[0].name == "find"


async def test_mistakes_are_named():
    llm, context, output = service(), LLMContext(), Speaker()
    async with Engine([Bank().tool(Risk.FINANCIAL)]) as engine:
        with pytest.raises(ConfigError, match="refund is confirmed by keypad or tap"):
            Tools(engine, llm, context, output, caller=CUSTOMER)
    async with Engine([find]) as engine:
        with pytest.raises(ConfigError, match="takes a GeminiLiveLLMService"):
            Tools(engine, context, llm, output, caller=CUSTOMER)
        with pytest.raises(ConfigError, match=r"transport\.output\(\)"):
            Tools(engine, llm, context, None, caller=CUSTOMER)
        Tools(engine, llm, context, output, caller=CUSTOMER)
        with pytest.raises(ConfigError, match="already has a tool named"):
            Tools(engine, llm, context, output, caller=CUSTOMER)


async def test_unions_and_empty_choices():
    await check_unions_and_empty_choices(call)


async def test_stages():
    await stage_cases.check_stages(join)


async def test_digits():
    async def speak(line, pcm):
        await line.worker.queue_frame(frames.InputAudioRawFrame(pcm, 16_000, 1))
        await asyncio.sleep(0.1)

    async def press(line, key):
        await line.worker.queue_frame(frames.InputDTMFFrame(KeypadEntry(key)))

    await stage_cases.check_digits(join, speak, press)
