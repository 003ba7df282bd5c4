import array
import itertools
import math

import pytest

from meantime.audio import clips, wav
from meantime.cli.wav_input import WavTurn
from meantime.core.errors import ConfigError
from meantime.emulator import Emulator, Script
from tests.emulator.speech.sounds import wav_bytes

SECONDS, PITCH, LEVEL = 0.2, 300, 0.5


def note(rate, seconds=SECONDS):
    return [LEVEL * math.sin(math.tau * PITCH * n / rate) for n in range(round(seconds * rate))]


def assert_is_the_note(pcm, rate, level=LEVEL):
    samples = array.array("h", pcm)
    assert len(samples) / rate == pytest.approx(SECONDS, abs=0.002)
    rises = sum(a < 0 <= b for a, b in itertools.pairwise(samples[rate // 500 :]))
    assert rises == pytest.approx(PITCH * SECONDS, abs=2)
    loudness = math.sqrt(2 * sum(sample**2 for sample in samples) / len(samples)) / 32768
    assert loudness == pytest.approx(level, rel=0.05)


@pytest.mark.parametrize(
    ("rate", "channels", "kind", "header"),
    [
        *((rate, 1, "16", {}) for rate in (8000, 11025, 16000, 22050, 24000, 44100, 48000)),
        *((44100, 2, kind, {}) for kind in ("8", "16", "24", "32", "f32", "f64")),
        *((48000, 2, kind, {"extensible": True}) for kind in ("16", "24", "32", "f32")),
        (16000, 6, "16", {"extensible": True}),
        (8000, 1, "8", {"tagged": True}),
        (48000, 1, "24", {"extensible": True, "tagged": True}),
        (16000, 1, "16", {"streamed": True}),
    ],
    ids=str,
)
def test_any_wav_is_the_same_sound_as_a_clip_and_as_a_turn(tmp_path, rate, channels, kind, header):
    file = tmp_path / "Hold music.WAV"
    file.write_bytes(wav_bytes([note(rate)] * channels, rate, kind, **header))
    assert_is_the_note(clips.load(tmp_path).hold[0], 24_000)
    assert_is_the_note(WavTurn.read(file).pcm, 16_000)


def test_sound_in_the_right_channel_alone_is_kept(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes([[0] * 3200, note(16000)], 16000))
    assert_is_the_note(WavTurn.read(tmp_path / "a.wav").pcm, 16_000, LEVEL / 2)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not a WAV file"),
        (b"<html>Sign in</html>", "not a WAV file"),
        (wav_bytes([note(8000)], 8000)[:30], "not a WAV file"),
        (wav_bytes([[]], 8000), "no audio|not a WAV file"),
        (wav_bytes([note(8000, 3)], 8000), "more than 2 seconds"),
    ],
    ids=["empty", "page", "cut", "no samples", "long"],
)
def test_a_bad_file_is_named(tmp_path, content, complaint):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(ConfigError, match=f"bad.wav.*({complaint})"):
        wav.read(tmp_path / "bad.wav", rate=16_000, max_seconds=2)


async def test_call_refuses_a_missing_file_before_it_dials(run):
    done = await run("call", "--wav", "gone.wav")
    assert done.code == 1
    assert done.err == "Error: Cannot read gone.wav: No such file or directory.\n"


@pytest.mark.parametrize("detection", ["server", "manual"])
@pytest.mark.slow
async def test_call_plays_a_file_waits_for_the_reply_and_then_types(run, tmp_path, detection):
    (tmp_path / "a.wav").write_bytes(wav_bytes([note(48000)] * 2, 48000, "f32", extensible=True))
    (tmp_path / "shop.py").write_text(
        "from meantime import Agent, Gemini\n"
        f"agent = Agent('Help.', model=Gemini(activity_detection='{detection}'))\n"
    )
    async with Emulator(Script(otherwise="Read."), speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url, "GEMINI_API_KEY": "dummy"}
        done = await run("call", "shop.py", "--say", "Hi", "--wav", "a.wav", **environment)
    said = [line.split(maxsplit=2)[2] for line in done.out.splitlines() if " agent  " in line]
    assert (done.code, done.err) == (0, "")
    assert said[0].endswith("Please type.") and said[1:] == ["Read."]
