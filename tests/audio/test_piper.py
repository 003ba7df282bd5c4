import sys

import pytest

from meantime import Agent, ConfigError, PiperTTS
from meantime.core.protocols.tts import SynthesisError
from meantime.emulator.speech import files
from meantime.probe.shared_state import as_input
from meantime.runtime.output.synthesis import checked_speech

TEXT = "Thank you for waiting. [[Your]] parcel is on its way."


async def start(tts, **options):
    async with Agent("Help.", tts=tts, **options):
        pass


@pytest.mark.slow
@pytest.mark.parametrize("by", ["default", "path"])
async def test_a_recogniser_hears_the_words_at_24_khz(speech, by):
    tts = PiperTTS(files._fetched(files._PIPER, files._VOICE) if by == "path" else None)
    pcm = checked_speech(await tts(TEXT, "en-GB"), TEXT)
    heard = (await speech.transcribe(as_input(pcm))).lower()
    assert "waiting" in heard and "way" in heard


@pytest.mark.slow
async def test_a_missing_or_damaged_voice_stops_the_start(speech, tmp_path):
    voice = tmp_path / "my voice.onnx"
    voice.write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(ConfigError, match=r"my voice\.onnx\.json, and there is no such file"):
        await start(PiperTTS(voice))
    voice.with_suffix(".onnx.json").write_text("{}")
    with pytest.raises(ConfigError, match="damaged, or is not a Piper voice"):
        await start(PiperTTS(voice))


async def test_a_language_without_a_voice_is_not_spoken_in_anothers():
    tts = PiperTTS({"en": "en_US-john-medium"})
    with pytest.raises(ConfigError, match="no voice for es"):
        await start(tts, language="es")
    with pytest.raises(SynthesisError, match="no voice for es"):
        await tts("Hola.", "es")


async def test_without_the_extra_the_start_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ConfigError, match=r"meantime\[speech\]"):
        await start(PiperTTS())


@pytest.mark.parametrize("voice", ["Kore", "../en_US-john-medium", 7, {"en": None}])
def test_what_names_no_voice_is_refused(voice):
    with pytest.raises(ConfigError, match="is a name such as"):
        PiperTTS(voice)
