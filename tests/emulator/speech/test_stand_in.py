import sys
from pathlib import Path

import pytest

from meantime import demo
from meantime.cli.emulated_model import stand_in
from meantime.core.errors import ConfigError
from meantime.emulator.speech import files


async def test_without_the_extra_it_says_why_and_works_by_typing(monkeypatch):
    monkeypatch.delitem(sys.modules, "meantime.emulator.speech.models", raising=False)
    monkeypatch.setitem(sys.modules, "numpy", None)
    async with stand_in(demo.agent) as running:
        assert (running.hears, running.label) == (False, "Scripted emulator, typed input only")
        assert "pip install 'meantime[speech]'" in running.note
    with pytest.raises(ConfigError, match=r"meantime\[speech\]"):
        await stand_in(demo.agent, speech=True).__aenter__()


@pytest.mark.slow
async def test_typed_calls_load_nothing_of_speech_or_chat(run):
    heavy = {"numpy", "onnxruntime", "httpx", "huggingface_hub"}
    script = f"import sys, meantime.cli.commands.call; print(set(sys.modules) & {heavy})"
    assert (await run("-c", script, program=[sys.executable])).out == "set()\n"


@pytest.fixture
def folder(speech, tmp_path):
    """The models as `hf download --local-dir` leaves them, beside somebody else's."""
    for repository, name in files._SOURCES:
        file = tmp_path / "models" / Path(repository).name / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(files._fetched(repository, name))
    (tmp_path / "models/bert").mkdir()
    (tmp_path / "models/bert/tokenizer.json").write_text("{}")
    return tmp_path / "models"


@pytest.mark.slow
async def test_models_are_read_from_a_folder_with_no_hub(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    async with stand_in(demo.agent, speech_models=folder) as running:
        assert (running.hears, running.note) == (True, None)
        assert running.label == "Scripted emulator, local speech (Moonshine, Piper)"


@pytest.mark.slow
async def test_a_wrong_folder_names_what_is_wrong(folder):
    async def note(path):
        async with stand_in(demo.agent, speech_models=path) as running:
            assert not running.hears
            return running.note

    assert "no folder" in await note(folder / "gone")
    encoder = next(folder.rglob("encoder*"))
    encoder.unlink()
    assert "holds no encoder_model_quantized.onnx" in await note(folder)
    encoder.write_text("version https://git-lfs.github.com/spec/v1")
    assert "damaged" in await note(folder)


@pytest.mark.slow
async def test_a_hub_that_refuses_leaves_typing(run, speech, tmp_path, chat_server):
    chat_server.listing = (403, b"{}")
    hub = {"HF_ENDPOINT": chat_server.url.removesuffix("/v1"), "HF_HOME": str(tmp_path / "hub")}
    recording = Path(__file__).parent / "recordings/yes.wav"
    done = await run("call", "--wav", recording, "--say", "Hello", **hub)
    assert done.code == 0 and "How can I help?" in done.out
    assert "Cannot download onnx-community/moonshine-base-ONNX" in done.err and "403" in done.err
