"""Settings that a model refuses are errors before anything is dialled."""

import pytest

from meantime import Agent, ConfigError, Gemini, Risk, tool
from tests.harness import THINKING, V2_5, V3_1, V3_8, call

VERTEX = {"vertexai": True, "project": "p"}


@pytest.mark.parametrize(
    ("model", "options", "remedy"),
    [
        (V3_8, {"setup": {"enable_affective_dialog": False}}, "Remove enable_affective_dialog"),
        (V3_1, {"setup": {"generationConfig": {"enableAffectiveDialog": True}}}, "Remove enable_"),
        (V3_8, {"setup": {"proactivity": {"proactive_audio": False}}}, "Remove proactivity"),
        (V2_5, {"setup": {"proactivity": {"proactive_audio": True}}}, "v1alpha"),
        (V3_8, {"setup": {"response_modalities": ["TEXT"]}}, "read Transcript events"),
        (V3_8, {"thinking_level": "low"}, "extended-thinking model"),
        (V3_8, {"setup": {"thinking_config": {"thinking_budget": 0}}}, "no thinking settings"),
        (V2_5, {"thinking_level": "low"}, "thinking_budget"),
        (THINKING, {}, "Set thinking_level to low"),
        (THINKING, {"thinking_level": "minimal"}, "Set thinking_level to low"),
        (V3_8, {"setup": {"explicit_vad_signal": True}}, "only Vertex AI"),
        (V3_8, VERTEX | {"location": "global"}, "Use us-central1"),
        (V3_8, {"setup": {"generation_config": {"stop_sequences": ["."]}}}, "Remove stopSeq"),
        (V3_8, {"setup": {"system_instruction": "Help."}}, r"Agent\(instructions\)"),
        (V3_8, {"setup": {"tools": [{"function_declarations": [{}]}]}}, r"Agent\(tools="),
        (V3_8, {"setup": {"tools": [{"code_execution": {}}]}}, "a tool of your own"),
        (V3_8, {"voice": "kore"}, "capitalised"),
        (V3_8, {"media_resolution": "ultra"}, "one of low, medium, high"),
        (V3_8, {"custom_vocabulary": map(str, range(1001))}, "at most 1,000"),
        (V3_8, {"project": "p"}, "vertexai=True"),
        (V3_8, {"base_url": "localhost:8765"}, "https://host"),
        (V3_8, {"base_url": "http://127.0.0.1/?key=secret"}, "no query"),
        (V3_8, {"api_key": "sec\nret"}, "line break"),
    ],
)
def test_a_refused_setting_says_what_to_do_instead(model, options, remedy):
    with pytest.raises(ConfigError, match=remedy) as caught:
        Gemini(model, **options)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("model", "options", "remedy"),
    [
        (Gemini(THINKING, thinking_level="low"), {"blocking": True}, "blocking=False on find"),
        (Gemini(THINKING, thinking_level="low"), {"scheduling": "silent"}, "Remove scheduling"),
        (Gemini(**VERTEX, setup={"tools": [{"google_search": {}}]}), {}, "Search from a tool"),
    ],
)
async def test_a_tool_that_the_model_refuses_stops_the_agent_from_starting(model, options, remedy):
    @tool(Risk.READ_FAST, **options)
    async def find(): ...

    with pytest.raises(ConfigError, match=remedy):
        await Agent("Help.", tools=[find], model=model).__aenter__()


@pytest.mark.looptime
@pytest.mark.parametrize(("level", "scheduling"), [(None, "WHEN_IDLE"), ("high", None)])
async def test_an_unknown_newer_model_gets_the_3_8_profile_and_a_warning(caplog, level, scheduling):
    @tool(Risk.READ_FAST)
    async def find():
        return 1

    async with call(find, model="gemini-4-live", gemini={"thinking_level": level}) as line:
        await line.model.call("find")
        assert (await line.result()).get("scheduling") == scheduling
    assert caplog.text.count("does not know the model gemini-4-live") == 1
