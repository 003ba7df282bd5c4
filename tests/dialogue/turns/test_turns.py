import asyncio

import pytest

from meantime import Agent, Caller, ConfigError, Gemini, ModelError, Risk, events, tool
from meantime.emulator import Emulator, Quirks, Script
from tests.harness import CUSTOMER, THINKING, V2_5, V3_1, V3_8, call, content, now, speech

pytestmark = pytest.mark.looptime


@tool(Risk.READ_SLOW)
async def weather(city: str):
    await asyncio.sleep(4)
    return "sunny"


@tool(Risk.READ_FAST, blocking=True)
async def clock():
    return "noon"


@pytest.mark.parametrize("vertexai", [False, True])
@pytest.mark.parametrize("model", [V3_8, V3_1, V2_5, THINKING])
async def test_the_reader_lasts_through_many_turns_and_idle_follows_each_answer(model, vertexai):
    gemini = {"vertexai": vertexai} | ({"thinking_level": "low"} if model == THINKING else {})
    async with call(weather, script=Script(), model=model, gemini=gemini) as line:
        for city in ("Oslo", "Lima", "Pune"):
            await line.turn(f'/call weather {{"city": "{city}"}}')
            assert city in line.said("agent")[-1] and "sunny" in line.said("agent")[-1]
            assert line.events[-1].at - line.of(events.Audio)[-1].at < 2.5
        assert line.error is None


async def test_a_blocking_call_is_one_turn():
    async with call(clock, script=Script()) as line:
        await line.turn("/call clock")
        assert "noon" in line.said("agent")[-1]
        assert len(line.of(events.UsageReported)) == 1


@pytest.mark.parametrize("last", ["IDLE", "REQUIRES_ACTION", "SOMETHING_NEW"])
async def test_a_turn_that_completes_in_progress_is_not_idle(last):
    async with call(model=THINKING, gemini={"thinking_level": "low"}, silent=True) as line:
        line.conversation.send_text("Think.")
        await line.model.send(speech(1, "Let me think."))
        await line.model.send(content(turnComplete=True, interactionStatus="IN_PROGRESS"))
        await asyncio.sleep(6)
        assert len(line.of(events.Idle)) == 1
        await line.model.send(speech(1, "Four."))
        await line.model.send(content(turnComplete=True, interactionStatus=last))
        await asyncio.sleep(1.1)
        assert len(line.of(events.Idle)) == 2


async def test_a_turn_that_never_completes_still_ends():
    async with call() as line:
        await line.model.send(speech(1, "Hello."))
        await line.until(events.Idle)
        assert line.said("agent") == ["Hello."]


async def test_a_model_that_chooses_silence_gives_the_turn_back():
    async with call() as line:
        await line.model.caller_says("Not you, the dog.")
        await line.model.send(content(turnComplete=True))
        started = now()
        await line.until(events.Idle)
        assert now() - started < 0.1


async def test_fragments_of_the_callers_speech_make_one_utterance():
    async with call(model=V2_5) as line:
        for text in (" Where", " is my", " or", "der?"):
            await line.model.send(content(inputTranscription={"text": text}))
            await asyncio.sleep(0.3)
        await line.model.say("Here.")
        await line.until(events.Idle)
        assert line.said("caller") == ["Where is my order?"]
        assert len(line.of(events.SpeechStarted)) == len(line.of(events.SpeechEnded)) == 1


async def test_the_agent_greets_first():
    async with call(greeting=lambda caller: f"Hello, {caller.id}.", script=Script()) as line:
        await asyncio.sleep(20)
        assert (line.said("agent"), line.said("caller")) == (["Hello, customer-7."], [])
        assert not line.sent("realtimeInput")[:1] or "text" not in line.sent("realtimeInput")[0]


async def test_a_greeting_that_is_ignored_goes_again_as_realtime_text():
    quirks = Quirks(client_content="ignored")
    async with call(greeting="Hello.", script=Script(), model=V3_1, quirks=quirks) as line:
        await line.until(events.Idle)
        assert line.said("agent") == ["Hello."]


async def test_usage_adds_up_across_turns_by_kind_and_modality():
    def details(**counts):
        return [{"modality": name, "tokenCount": count} for name, count in counts.items()]

    report = {
        "promptTokenCount": "100",
        "responseTokenCount": 20,
        "cachedContentTokenCount": 30,
        "toolUsePromptTokenCount": 7,
        "thoughtsTokenCount": 5,
        "promptTokensDetails": [*details(TEXT=60, AUDIO=40), {"modality": "IMAGE"}],
        "responseTokensDetails": details(AUDIO=20),
        "cacheTokensDetails": details(TEXT=30),
        "toolUsePromptTokensDetails": details(TEXT=7),
    }
    async with call() as line:
        for _ in range(2):
            await line.model.send(content(turnComplete=True) | {"usageMetadata": report})
        await asyncio.sleep(0.1)
        assert line.conversation.usage == events.Usage(
            input_tokens=200,
            output_tokens=40,
            cached_tokens=60,
            tool_use_tokens=14,
            thought_tokens=10,
            input_by_modality={"text": 120, "audio": 80},
            output_by_modality={"audio": 40},
            cached_by_modality={"text": 60},
            tool_use_by_modality={"text": 14},
        )
        assert [e.usage.total_tokens for e in line.of(events.UsageReported)] == [132, 132]


async def test_a_fatal_close_ends_the_events_with_one_clear_error():
    async with call(weather) as line:
        await line.model.call("weather", {"city": "Oslo"})
        await line.model.close(1011, "You exceeded your current quota")
        await asyncio.sleep(1)
        assert line.events[-1].reason == "error"
        assert isinstance(line.error, ModelError)
        assert "1011" in str(line.error) and "billing" in str(line.error)
        assert line.conversation.facts[0].state == "cancelled"
        line.conversation.send_audio(bytes(640))
        with pytest.raises(RuntimeError, match="has ended"):
            line.conversation.send_text("Hello?")


async def test_stopping_the_agent_ends_its_conversations():
    agent = Agent("Help.")
    async with Emulator() as emulator:

        async def talk():
            model = Gemini(api_key="dummy", base_url=emulator.base_url)
            async with agent.converse(CUSTOMER, model=model) as conversation:
                return [event async for event in conversation]

        async with agent:
            talking = asyncio.create_task(talk())
            await asyncio.sleep(1)
        assert (await talking)[-1].reason == "shutdown"


async def test_mistakes_in_starting_a_conversation_say_what_to_do():
    agent = Agent("Help.")

    async def converse(caller):
        async with agent.converse(caller):
            pass

    with pytest.raises(RuntimeError, match="async with agent"):
        await converse(CUSTOMER)
    async with agent:
        with pytest.raises(ConfigError, match=r"Caller\(None\)"):
            await converse("customer-7")
        with pytest.raises(ConfigError, match="GEMINI_API_KEY"):
            await converse(Caller(None))
