import subprocess
import sys
import traceback

import pytest

from meantime import Agent, ConfigError, Gemini, ModelError, OpenAIRealtime, Risk, events, tool
from meantime.core.usage import Usage
from meantime.emulator import Script
from meantime.models.openai.shutdowns import announced
from meantime.telemetry import cost
from tests.support.realtime import KEY, call

AZURE = "https://shop.openai.azure.com"


def dialled(model):
    endpoint = model._given.resolve()
    return endpoint.url(model.model), endpoint.headers(endpoint.api_key)


def test_an_id_chooses_its_provider():
    kinds = [type(model) for model in Agent("", model=["gpt-realtime", "gemini-3.8-live"])._models]
    assert kinds == [OpenAIRealtime, Gemini]


def test_the_environment_is_read_at_each_dial_and_arguments_go_first(monkeypatch):
    model = OpenAIRealtime()
    assert not model._has_credentials
    for name, value in {"API_KEY": " sk-1\n", "ORG_ID": "org-1", "PROJECT_ID": "proj-1"}.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    assert dialled(model) == (
        "wss://api.openai.com/v1/realtime?model=gpt-realtime-2.1",
        {
            "Authorization": "Bearer sk-1",
            "OpenAI-Organization": "org-1",
            "OpenAI-Project": "proj-1",
        },
    )
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:8765/v1/")
    assert dialled(model)[0] == "ws://localhost:8765/v1/realtime?model=gpt-realtime-2.1"
    assert dialled(OpenAIRealtime(api_key="sk-2"))[1]["Authorization"] == "Bearer sk-2"
    assert dialled(model._redirected("http://127.0.0.1:1"))[1] == {
        "Authorization": "Bearer emulator"
    }


@pytest.mark.parametrize("path", ["", "/", "/openai/v1/", "/openai/v1/realtime"])
def test_azure_takes_its_own_key_in_its_own_header(monkeypatch, path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-1")
    model = OpenAIRealtime("my voice", base_url=AZURE + path)
    url = "wss://shop.openai.azure.com/openai/v1/realtime?model=my+voice"
    assert dialled(model) == (url, {"api-key": "azure-1"})
    assert model._new_model().capabilities.provider == "azure.ai.openai"
    assert dialled(OpenAIRealtime())[1] == {"Authorization": "Bearer sk-1"}


def test_openais_key_goes_to_azure_only_beside_openais_variable_for_the_address(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    assert not OpenAIRealtime(base_url=AZURE)._has_credentials
    monkeypatch.setenv("OPENAI_BASE_URL", f"{AZURE}/openai/v1")
    assert dialled(OpenAIRealtime())[1] == {"api-key": "sk-1"}


def test_an_entra_token_in_the_environment_goes_before_azures_key(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-1")
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "token-1")
    endpoint = OpenAIRealtime(base_url=AZURE)._given.resolve()
    assert endpoint.headers(endpoint.api_key()) == {"Authorization": "Bearer token-1"}


@pytest.mark.looptime
async def test_what_a_token_function_raises_is_in_no_traceback():
    def token():
        raise ValueError(KEY)

    with pytest.raises(ModelError, match="ValueError") as raised:
        await call(settings={"api_key": token}).__aenter__()
    assert KEY not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": " "}, "model is an id"),
        ({"model": "gpt-live-1.2"}, "GPT-Live"),
        ({"api_key": "sk-\nsecret"}, "line break"),
        ({"api_key": 7}, "api_key is a string"),
        ({"base_url": "api.openai.com"}, "base URL"),
        ({"base_url": "https://:secret@example.com/v1"}, "no credentials"),
        ({"base_url": 8765}, "base_url is a string"),
        ({"project": "a\r\nb"}, "line break"),
        ({"voice": 3}, "voice must be"),
        ({"transcription_model": None}, "Consent"),
        ({"turn_detection": None}, "server_vad"),
        ({"session": "fast"}, "mapping"),
        ({"session": {"tools": []}}, "cannot set tools"),
        ({"session": {"audio": None}}, "cannot set audio"),
        ({"session": {"audio": {"input": {"transcription": None}}}}, "consent"),
        ({"session": {"audio": {"input": {"turn_detection": None}}}}, "turns"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_its_cause(settings, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        OpenAIRealtime(**settings)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "hints"),
    [
        ("gpt-live-transcribe", {"languages": ["de"], "keywords": ["Rad"]}),
        ("whisper-1", {"language": "de", "prompt": "Rad"}),
    ],
)
def test_each_transcriber_gets_hints_in_the_form_that_it_takes(name, hints):
    model = OpenAIRealtime(language="de-DE", custom_vocabulary=["Rad"], transcription_model=name)
    assert model._session["audio"]["input"]["transcription"] == {"model": name, **hints}


async def test_a_tool_name_that_only_gemini_takes_is_refused():
    @tool(Risk.READ_FAST, name="orders.wait")
    async def wait() -> None: ...

    with pytest.raises(ConfigError, match="Rename orders"):
        await Agent("", tools=[wait], model=OpenAIRealtime()).__aenter__()


def test_announced_shutdowns_are_named():
    assert not list(announced(OpenAIRealtime()))
    old = OpenAIRealtime("gpt-realtime-2025-08-28", transcription_model="whisper-1")
    assert ["2027-01-20" in text for text in announced(old)] == [True, False]


def test_cost_is_openais_with_its_cache_and_its_transcriber():
    audio = {"audio": 1_000_000}
    fresh = Usage(input_tokens=1_000_000, input_by_modality=audio)
    cached = fresh + Usage(cached_tokens=1_000_000, cached_by_modality=audio)
    price = cost.dollars("gpt-realtime-2.1", fresh)
    assert price > 10 * cost.dollars("gpt-realtime-2.1", cached) > 0
    assert cost.dollars("gpt-realtime-2.1", fresh + Usage(transcribed_seconds=60)) > price
    assert (
        cost.dollars("gemini-3.8-live", cached) == cost.dollars("gemini-3.8-live", fresh) != price
    )


@pytest.mark.looptime
async def test_a_call_is_charged_for_its_own_transcriber():
    async def dollars(transcriber):
        async with call(script=Script(), settings={"transcription_model": transcriber}) as line:
            line.conversation.send_audio(b"\1\x10" * 48_000)
            await line.until(events.Idle)
            await line.turn("Again.")
            return line.conversation.stats.estimated_dollars

    default = await dollars("gpt-live-transcribe")
    assert await dollars("gpt-transcribe") < default - 0.0003
    assert await dollars("a-deployment") == pytest.approx(default, abs=0.0001)


ON_GEMINI = """
import asyncio, sys, meantime
from meantime.emulator import Emulator, Script

async def main():
    async with Emulator(Script()) as emulator:
        model = meantime.Gemini(api_key="dummy", base_url=emulator.base_url)
        async with meantime.Agent("", model=model) as agent:
            async with agent.converse(meantime.Caller(None)) as conversation:
                conversation.send_text("Hello.")
                async for event in conversation:
                    if isinstance(event, meantime.events.Audio):
                        break

asyncio.run(main())
print([name for name in sys.modules if name.startswith(("openai", "meantime.models.openai"))])
"""


@pytest.mark.slow
def test_a_call_on_gemini_loads_none_of_it():
    assert subprocess.check_output([sys.executable, "-c", ON_GEMINI], text=True).strip() == "[]"
