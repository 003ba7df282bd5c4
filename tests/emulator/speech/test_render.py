import asyncio
import wave

import pytest

from meantime.audio import clips, wav
from meantime.cli.commands.render import _recording
from meantime.core.errors import ModelError
from meantime.emulator import Emulator, Script
from meantime.language.phrases import ENGLISH
from meantime.models.gemini.model import Gemini

LINE = "I am counting the parts."
LINES = {LINE, *ENGLISH.waiting_lines, ENGLISH.cannot_confirm, ENGLISH.model_lost}
SHOP = f'''
from meantime import Agent, Risk, tool

@tool(Risk.READ_SLOW, waiting="{LINE}")
def stock():
    """Count the parts."""

agent = Agent("Help.", tools=[stock])
'''


@pytest.fixture(autouse=True)
def shop(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)


@pytest.mark.slow
async def test_every_line_is_recorded_once_and_loads_as_a_clip(run, tmp_path):
    own = tmp_path / "my clips" / clips.file_name(LINE)
    async with Emulator(Script(), speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url, "GEMINI_API_KEY": "dummy"}

        async def render(*options):
            done = await run("render", "shop.py", "--out", "my clips", *options, **environment)
            assert (done.code, done.err) == (0, "")
            return done.out.splitlines()[-1]

        assert (await render()).startswith(f"Recorded {len(LINES)} of {len(LINES)} lines")
        loaded = clips.load(own.parent)
        assert all(map(loaded.saying, LINES)) and not loaded.hold
        with wave.open(str(own)) as file:
            assert file.getparams()[:4] == (1, 2, 24_000, 24_000 * 5 // 4 // 20)

        own.write_bytes(b"by a voice actor")
        (own.parent / clips.file_name(ENGLISH.cannot_confirm)).unlink()
        assert (await render()).startswith("Recorded 1 of")
        assert own.read_bytes() == b"by a voice actor"
        await render("--force")
        assert clips.load(own.parent).saying(LINE) == loaded.saying(LINE)


async def test_a_folder_that_cannot_be_made_is_one_line(run):
    done = await run("render", "--no-speech", "--out", "shop.py/clips")
    assert done.code == 1
    assert done.err.endswith("Error: Cannot write to shop.py/clips: Not a directory.\n")


@pytest.mark.looptime
@pytest.mark.parametrize("wrong", ["Hello there.", f"Certainly, here is your line. {LINE}"])
@pytest.mark.parametrize("mends", [True, False])
async def test_a_model_that_says_other_words_gets_one_more_try(wrong, mends):
    async with Emulator() as emulator:
        model = Gemini(api_key="dummy", base_url=emulator.base_url)
        recording = asyncio.create_task(_recording(model, LINE))
        for words, seconds in [(wrong, 3), (LINE if mends else wrong, 1)]:
            session = await emulator.session()
            await session.next_text()
            await session.say(words, seconds=seconds)
        if mends:
            assert len(await recording) == 48_000
        else:
            with pytest.raises(ModelError, match=wrong):
                await recording


@pytest.mark.slow
async def test_with_no_speech_the_clips_are_called_placeholders(run, tmp_path):
    done = await run("render", "shop.py", "--no-speech")
    assert done.code == 0 and "placeholders" in done.err
    assert clips.load(tmp_path / "clips").saying(LINE)


@pytest.mark.slow
async def test_with_speech_a_clip_holds_its_words(run, tmp_path, speech):
    done = await run("render", "shop.py")
    assert done.code == 0 and "placeholders" not in done.err
    pcm = wav.read(tmp_path / "clips" / clips.file_name(LINE), rate=16_000, max_seconds=5)
    assert "counting" in await speech.transcribe(pcm)
