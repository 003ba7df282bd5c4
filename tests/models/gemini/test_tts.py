import io
import wave

import pytest
from google import genai
from google.genai import types
from google.oauth2.credentials import Credentials

from meantime import Agent, ConfigError, GeminiTTS
from meantime.core.protocols.tts import SynthesisError
from tests.support.speech_service import BARE, SPEECH, reply, speech_service

TEXT = "¿Reembolsar 20 dólares?"


def as_wav(rate):
    with io.BytesIO() as data:
        with wave.open(data, "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(SPEECH)
        return data.getvalue()


async def spoken(body, **options):
    async with speech_service(body, **options) as service:
        return await GeminiTTS(api_key="dummy-key", base_url=service.url)(TEXT, "es")


@pytest.mark.parametrize(
    ("access", "version"),
    [
        ({"api_key": "dummy-key"}, "v1beta"),
        ({"api_key": "dummy-key", "vertexai": True}, "v1beta1"),
        (
            {"vertexai": True, "project": "shop", "location": "europe-west4"}
            | {"credentials": Credentials("dummy-token")},
            "v1beta1",
        ),
    ],
    ids=["developer", "vertex key", "vertex"],
)
@pytest.mark.slow
async def test_the_request_and_the_speech_are_those_of_googles_sdk(access, version):
    voice = types.VoiceConfig(prebuilt_voice_config=types.PrebuiltVoiceConfig(voice_name="Kore"))
    config = types.GenerateContentConfig(
        response_modalities=["AUDIO"],
        speech_config=types.SpeechConfig(voice_config=voice, language_code="es"),
    )
    async with speech_service() as service:
        tts = GeminiTTS(voice="Kore", base_url=service.url, **access)
        ours = await tts(TEXT, "es-MX")
        options = types.HttpOptions(base_url=service.url, api_version=version)
        async with genai.Client(http_options=options, **access).aio as client:
            theirs = await client.models.generate_content(
                model=tts.model, contents=TEXT, config=config
            )
    assert ours == theirs.parts[0].inline_data.data == SPEECH
    (*our_head, our_body), (*their_head, their_body) = service.requests
    assert our_head == their_head
    # The SDK leaves some names in snake_case, which the service takes for the same.
    assert our_body["contents"] == their_body["contents"]
    read = types.GenerationConfig.model_validate
    assert read(our_body["generationConfig"]) == read(their_body["generationConfig"])
    assert our_body.keys() == their_body.keys()


async def test_speech_may_come_in_parts_or_as_a_wav_file():
    assert await spoken(reply((SPEECH, BARE), (as_wav(24_000), "audio/wav"))) == SPEECH * 2


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"error": {"message": "dummy-key"}}', 429, "status 429"),
        (b"<html>", 200, "no speech"),
        (b'{"promptFeedback": {"blockReason": "OTHER"}}', 200, "no speech"),
        (reply(), 200, "no speech"),
        (reply((SPEECH, BARE), finish_reason="MAX_TOKENS"), 200, "did not finish.*MAX_TOKENS"),
        (reply((SPEECH, "audio/L16;rate=16000")), 200, "not 24 kHz"),
        (reply((as_wav(16_000), "audio/wav")), 200, "not 24 kHz"),
        (reply((SPEECH, "audio/mpeg")), 200, "not 24 kHz"),
        (b" " * 9 * 2**20, 200, "too long"),
    ],
    ids=range(9),
)
@pytest.mark.slow
async def test_anything_but_whole_speech_is_an_error_that_quotes_no_secret(body, status, cause):
    with pytest.raises(SynthesisError, match=cause) as caught:
        await spoken(body, status=status)
    assert "dummy-key" not in str(caught.value)


async def test_without_a_key_the_agent_does_not_start():
    with pytest.raises(ConfigError, match="GeminiTTS needs a key"):
        await Agent("Help.", tts=GeminiTTS(base_url="http://127.0.0.1:9")).__aenter__()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "gemini-3.8-live"}, "a Live model"),
        ({"model": "a?key=b"}, "model is an id"),
        ({"voice": None}, "voice is a name"),
        ({"base_url": "localhost"}, "base URL"),
        ({"project": "shop"}, "need vertexai=True"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(ConfigError, match=cause):
        GeminiTTS(**options)
