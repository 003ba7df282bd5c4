"""What meantime chooses when the application has not, and how each choice gives way."""

import asyncio

import pytest

from meantime import Agent, ConfigError, Gemini, Limits, ModelError
from meantime.emulator import Emulator, Quirks, Script
from meantime.emulator.live import refusals
from meantime.models.gemini import endpoint
from tests.harness import CUSTOMER, call, content
from tests.support.continuity import reconnected

pytestmark = pytest.mark.looptime
PRICES = {"text_input": 1, "audio_input": 10, "text_output": 100, "audio_output": 1_000}


async def test_the_applications_own_setup_goes_before_each_default():
    setup = {
        "realtime_input_config": {"turn_coverage": "TURN_INCLUDES_ALL_INPUT"},
        "input_audio_transcription": {"language_codes": []},
        "context_window_compression": {"trigger_tokens": 8_000},
    }
    async with call(gemini={"language": "de-DE", "setup": setup}) as line:
        sent = line.model.setup
    assert sent["realtimeInputConfig"] == {"turnCoverage": "TURN_INCLUDES_ALL_INPUT"}
    assert sent["inputAudioTranscription"] == {"languageCodes": []}
    assert sent["contextWindowCompression"] == {"triggerTokens": 8_000, "slidingWindow": {}}


@pytest.mark.parametrize(("words", "target"), [(13_000, 28_000), (70_000, None)])
async def test_long_instructions_do_not_crowd_the_conversation_out(words, target):
    async with call(instructions="Help " * words) as line:
        window = line.model.setup["contextWindowCompression"]["slidingWindow"]
    assert window.get("targetTokens") == target


@pytest.mark.parametrize("field", ["turnCoverage", "languageCodes", "triggerTokens"])
async def test_a_default_that_is_refused_is_left_out(field, caplog):
    quirks = Quirks(setup_field_refused=field)
    async with call(script=Script(), quirks=quirks, gemini={"language": "en-US"}) as line:
        await line.turn("Hello.")
        assert line.said("agent") and field in caplog.text


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (1007, "Unsupported language code 'de-DE' for transcription."),
        (1007, "Precondition check failed."),
        (1008, "Operation is not implemented, or supported, or enabled."),
        (1011, "Internal error encountered."),
    ],
)
async def test_defaults_give_way_however_the_refusal_is_worded(monkeypatch, code, reason):
    def refuse(setup, *_):
        if "languageCodes" in setup["inputAudioTranscription"]:
            raise refusals.Refusal(reason, code)

    monkeypatch.setattr(refusals, "check_setup", refuse)
    async with call(script=Script(), gemini={"language": "de-DE"}) as line:
        await line.turn("Hallo.")
        assert line.said("agent")


@pytest.mark.parametrize(
    ("reason", "closes"),
    [("language_codes is not supported.", 1), ("Request contains an invalid argument.", 2)],
)
async def test_defaults_that_are_refused_after_the_setup_give_way_once(reason, closes):
    async with call(gemini={"language": "de-DE"}) as line:
        for _ in range(closes):
            await line.model.close(1007, reason)
            await reconnected(line)
        assert line.model.setup["inputAudioTranscription"] == {}
        await line.model.close(1007, reason)
        await asyncio.sleep(5)
        assert reason.rstrip(".") in str(line.error)


async def test_the_applications_own_field_is_never_left_out():
    gemini = {"setup": {"context_window_compression": {"trigger_tokens": 8_000}}}
    with pytest.raises(ModelError, match="triggerTokens"):
        await call(quirks=Quirks(setup_field_refused="triggerTokens"), gemini=gemini).__aenter__()


@pytest.mark.parametrize("key", [None, "given"])
def test_a_vertex_key_without_a_location_is_for_a_regional_host(monkeypatch, key):
    monkeypatch.setenv("GEMINI_API_KEY", "found")
    resolved, _ = Gemini(vertexai=True, api_key=key)._resolve()
    assert (resolved.api_key, resolved.project) == (key or "found", None)
    assert resolved.host == "us-central1-aiplatform.googleapis.com"


async def test_a_vertex_key_that_the_region_refuses_goes_to_the_global_host(monkeypatch):
    async with Emulator(api_key="another") as regional, Emulator() as everywhere:
        hosts = {"us-central1": regional.base_url, "global": everywhere.base_url}
        monkeypatch.setattr(endpoint, "_host", lambda _, location: hosts[location])
        agent = Agent("Help.", model=Gemini(vertexai=True, api_key="dummy-key"))
        async with agent, agent.converse(CUSTOMER):
            assert (await everywhere.session()).setup
        named = Gemini(vertexai=True, api_key="dummy-key", location="us-central1")
        with pytest.raises(ModelError, match="credentials"):
            async with agent, agent.converse(CUSTOMER, model=named):
                pass


async def test_a_vertex_key_goes_to_the_global_host_if_the_region_cannot_be_reached(monkeypatch):
    async with Emulator() as regional, Emulator() as everywhere:
        regional.refuse_next(*[503] * 9)
        hosts = {"us-central1": regional.base_url, "global": everywhere.base_url}
        monkeypatch.setattr(endpoint, "_host", lambda _, location: hosts[location])
        agent = Agent("Help.", model=Gemini(vertexai=True, api_key="dummy-key"))
        async with agent, agent.converse(CUSTOMER):
            assert (await everywhere.session()).setup


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"vertexai": True, "location": "europe-west4"}, "may not be served in europe-west4"),
        ({"setup": {"temperature": 0.2}}, "hum without end"),
    ],
)
async def test_a_doubtful_setting_is_warned_of_once_and_dialled(options, warning, caplog):
    async with call(gemini=options):
        assert caplog.text.count(warning) == 1


async def test_a_model_with_no_listed_price_is_costed_and_limited_by_the_given_ones():
    usage = {
        "promptTokenCount": 7,
        "promptTokensDetails": [
            {"modality": "AUDIO", "tokenCount": 2},
            {"modality": "IMAGE", "tokenCount": 1},
        ],
        "responseTokensDetails": [{"modality": "AUDIO", "tokenCount": 1}],
        "thoughtsTokenCount": 2,
    }
    limits = Limits(max_dollars=0.001)
    async with call(model="gemini-live-1", gemini={"prices": PRICES}, limits=limits) as line:
        await line.model.send(content(turnComplete=True) | {"usageMetadata": usage})
        await asyncio.sleep(1)
        assert line.conversation.stats.estimated_dollars == pytest.approx(0.001234)
        assert "goodbye" in await line.model.next_text()


@pytest.mark.parametrize(
    "prices",
    [3, {}, *(PRICES | odd for odd in ({"txt": 1}, {"text_input": -1}, {"text_input": "1"}))],
)
def test_prices_that_make_no_sense_are_refused(prices):
    with pytest.raises(ConfigError, match="prices maps text_input"):
        Gemini(prices=prices)
