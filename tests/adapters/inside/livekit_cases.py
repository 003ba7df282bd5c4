"""LiveKit's own session and plugin on a real socket, with the test playing the model."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from google.genai import types
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.voice import io
from livekit.plugins.google import realtime

from meantime import ConfigError, Confirm, Engine, Risk, tool
from meantime.adapters.livekit import RealtimeModel, Tools
from tests.adapters.inside import stage_cases
from tests.adapters.inside.common_cases import CommonCases, running
from tests.adapters.inside.support import emulated, find
from tests.harness import CUSTOMER, THINKING, V3_8, content, speech
from tests.support.writes import TWENTY, Bank, confirmed, notice, propose, say

pytestmark = pytest.mark.looptime

NO_LOCAL_MODELS = {"vad": None, "turn_handling": {"turn_detection": "realtime_llm"}}


class Speaker(io.AudioOutput):
    """Takes as long as the audio lasts, and `delay` more."""

    def __init__(self):
        super().__init__(label="test", capabilities=io.AudioOutputCapabilities(pause=False))
        self.delay = 0
        self._ends_at = self._timer = None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if self._ends_at is None:
            self._ends_at = asyncio.get_running_loop().time() + self.delay
            self.on_playback_started(created_at=time.time())
        self._ends_at += frame.duration

    def flush(self):
        super().flush()
        if self._ends_at is not None and not self._timer:
            self._timer = asyncio.get_running_loop().call_at(self._ends_at, self._finish, False)

    def clear_buffer(self):
        if self._ends_at is not None:
            self._finish(True)

    def _finish(self, interrupted):
        if self._timer:
            self._timer.cancel()
        self._ends_at = self._timer = None
        self.on_playback_finished(playback_position=1, interrupted=interrupted)


@asynccontextmanager
async def join(
    engine,
    *,
    caller=CUSTOMER,
    confirm_by=(),
    thinking=None,
    proactive=None,
    quirks=None,
    own_tools=(),
    **options,
):
    if thinking:
        options["thinking_config"] = types.ThinkingConfig(**thinking)
    if proactive:
        options["proactivity"] = True
    async with emulated(quirks) as line:
        line.session = session = AgentSession(llm=RealtimeModel(**options), **NO_LOCAL_MODELS)
        line.bridge = Tools(
            engine, session, caller=caller, confirm_by=confirm_by, on_event=line.events.append
        )
        session.output.audio = Speaker()
        line.over = asyncio.get_running_loop().create_future()
        session.on("close", line.over.set_result)
        tools = [line.bridge.toolset, *map(function_tool, own_tools)]
        await session.start(Agent(instructions=engine.instructions, tools=tools), record=False)
        try:
            line.model = await line.emulator.session()
            await asyncio.sleep(0.1)
            yield line
        finally:
            await session.aclose()
            await asyncio.sleep(0.1)


class TestLiveKit(CommonCases):
    join = staticmethod(join)

    @pytest.mark.parametrize("options", [{}, {"tool_behavior": types.Behavior.BLOCKING}])
    async def test_digits(self, options):
        async def speak(line, pcm):
            line.session._activity.push_audio(rtc.AudioFrame(pcm, 16_000, 1, len(pcm) // 2))
            await asyncio.sleep(0.1)

        async def press(line, key):
            assert line.bridge.press(key)

        await stage_cases.check_digits(join, speak, press, **options)

    @pytest.mark.parametrize(
        ("options", "behaviour", "warning"),
        [
            ({}, "NON_BLOCKING", "will not wait for refund"),
            ({"tool_behavior": types.Behavior.BLOCKING}, "BLOCKING", "will wait for find"),
        ],
    )
    async def test_one_behaviour_for_all_is_warned_of(self, caplog, options, behaviour, warning):
        async with self.call(find, Bank().tool(), **options) as line:
            assert set(line.behaviours().values()) == {behaviour}
        assert caplog.text.count(warning) == 1

    @pytest.mark.parametrize("by", ["speech", "keypad"])
    async def test_that_a_yes_is_timed_by_its_transcript_is_warned_of(self, caplog, by):
        async with self.call(Bank().tool(confirm=Confirm("Refund?", by=by)), confirm_by="keypad"):
            assert ("may confirm refund" in caplog.text) is (by == "speech")
            assert "may cut across them" in caplog.text

    async def test_results_cannot_interrupt_and_a_warning_says_so(self, caplog):
        @tool(Risk.READ_SLOW, scheduling="interrupt")
        async def alarm():
            return "fire"

        async with self.call(alarm) as line:
            await line.ask("alarm")
            assert "scheduling" not in line.model.results[0]
        assert "results of alarm do not interrupt" in caplog.text

    @pytest.mark.parametrize("typed", [False, True])
    async def test_a_blocking_write_outlives_a_barge_in(self, typed):
        bank = Bank()
        async with self.call(bank.tool(), tool_behavior=types.Behavior.BLOCKING) as line:
            await running(line, bank)
            if typed:
                line.session.generate_reply(user_input=line.bridge.typed("Hello?"))
                assert await line.model.next_text() == "Hello?"
            else:
                await line.model.caller_says("Hello?", seconds=4)
            await say(line, "I am here.")
            assert (await notice(line))["outcome"]["status"] == "ok"
        assert len(bank.refunds) == 1

    async def test_consent_follows_the_real_playout(self):
        async with self.call(Bank().tool()) as line:
            line.session.output.audio.delay = 5
            assert (await confirmed(line))["status"] == "needs_confirmation"

    async def test_a_read_back_that_the_application_cut_off_is_no_consent(self):
        async with self.call(Bank().tool()) as line:
            outcome = await line.ask("refund", **TWENTY)
            await line.model.send(speech(5, outcome["read_back"]))
            await line.model.send(content(turnComplete=True))
            await asyncio.sleep(1)
            await line.session.interrupt()
            await line.model.caller_says("Yes.")
            assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"

    async def test_a_read_back_that_was_muted_is_no_consent(self, caplog):
        async with self.call(Bank().tool()) as line:
            line.session.output.set_audio_enabled(False)
            assert (await confirmed(line))["status"] == "needs_confirmation"
        assert "plays no audio" in caplog.text

    async def test_calls_show_in_livekits_history_and_events(self):
        async with self.call(find) as line:
            executed = []
            line.session.on("function_tools_executed", executed.append)
            await line.ask("find", query="bell")
            assert executed[0].function_calls[0].arguments == '{"query": "bell"}'
            kinds = [item.type for item in line.session.history.items]
            assert kinds[-2:] == ["function_call", "function_call_output"]

    async def test_a_write_outlives_a_handoff_to_an_agent_without_the_tools(self):
        bank = Bank()
        async with self.call(bank.tool()) as line:
            await running(line, bank)
            line.session.update_agent(Agent(instructions="You say goodbye."))
            line.model = await line.emulator.session()
            assert (await notice(line))["outcome"]["status"] == "ok"
            await say(line, "It is done.")
            await line.model.call("refund", TWENTY)
            assert "Unknown function" in str(await line.model.next_result())

    async def test_an_agent_with_another_model_runs_no_tool_and_loses_no_outcome(self, caplog):
        bank = Bank()
        async with self.call(bank.tool()) as line:
            await running(line, bank)
            other = realtime.RealtimeModel(model=V3_8)
            line.session.update_agent(
                Agent(instructions="Help.", llm=other, tools=[line.bridge.toolset])
            )
            line.model = await line.emulator.session()
            await line.model.call("refund", TWENTY)
            assert "Nothing was done" in str(await line.model.next_result())
            await asyncio.sleep(5)
            await say(line, "I cannot do that.")
            line.session.update_agent(Agent(instructions="Help."))
            line.model = await line.emulator.session()
            assert (await notice(line))["outcome"]["status"] == "ok"
        assert len(bank.refunds) == 1 and "an llm of its own" in caplog.text

    async def test_a_spoken_yes_is_refused_where_speech_does_not_interrupt(self):
        deaf = {
            "realtime_input_config": types.RealtimeInputConfig(activity_handling="NO_INTERRUPTION")
        }
        with pytest.raises(ConfigError, match="NO_INTERRUPTION"):
            async with self.call(Bank().tool(), **deaf):
                pass
        async with self.call(Bank().tool(Risk.FINANCIAL), confirm_by="keypad", **deaf) as line:
            await propose(line)
            assert line.bridge.press("1")


async def test_mistakes_are_named():
    def tools(model):
        return Tools(engine, AgentSession(llm=model, **NO_LOCAL_MODELS), caller=CUSTOMER)

    async with Engine([find]) as engine:
        with pytest.raises(ConfigError, match="whose llm is meantime"):
            tools(realtime.RealtimeModel(model=V3_8))
        tools(shared := RealtimeModel())
        with pytest.raises(ConfigError, match="one for each AgentSession"):
            tools(shared)
    with pytest.raises(ConfigError, match="Remove tool_behavior"):
        RealtimeModel(
            model=THINKING,
            thinking_config=types.ThinkingConfig(thinking_level="LOW"),
            tool_behavior=types.Behavior.BLOCKING,
        )
