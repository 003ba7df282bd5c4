"""Finds the models' files, on the model hub or in a folder, and loads them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

_MOONSHINE = "onnx-community/moonshine-base-ONNX"
_PIPER = "rhasspy/piper-voices"
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_SOURCES = (
    (_MOONSHINE, "onnx/encoder_model_quantized.onnx"),
    (_MOONSHINE, "onnx/decoder_model_merged_quantized.onnx"),
    (_MOONSHINE, "tokenizer.json"),
    (_PIPER, _VOICE),
    (_PIPER, f"{_VOICE}.json"),
)


class SpeechUnavailable(Exception):
    """The message says what is missing and how to get it."""


@dataclass(frozen=True, slots=True)
class Files:
    encoder: Path
    decoder: Path
    tokenizer: Path
    voice: Path
    voice_config: Path


def load(folder: Path | None = None) -> "Speech":
    """Takes seconds, and the first time also downloads about 130 MB."""
    try:
        from meantime.emulator.speech.models import Speech

        files = _on_hub() if folder is None else _in_folder(folder.expanduser())
    except ImportError as error:
        raise SpeechUnavailable(
            f"Speech needs its extra ({error}). Install it with: pip install 'meantime[speech]'."
        ) from None
    try:
        return Speech(files)
    except Exception as error:  # The libraries' errors have no narrower class in common.
        where = folder or "the model hub's cache"
        raise SpeechUnavailable(
            f"A speech model in {where} is damaged, or is not the right one: {_brief(error)}"
        ) from None


def _on_hub() -> Files:
    return Files(*(_fetched(repository, name) for repository, name in _SOURCES))


def _fetched(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Asking the hub about a file that is here would slow every start, most of all when offline.
    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # Its HTTP client's errors come through as they are.
        raise SpeechUnavailable(
            f"Cannot download {repository} from the model hub: {_brief(error.__cause__ or error)} "
            "Try again, or give a folder with --speech-models."
        ) from None


def _in_folder(folder: Path) -> Files:
    if not folder.is_dir():
        raise SpeechUnavailable(f"There is no folder at {folder}.")
    found: list[Path] = []
    for repository, path in _SOURCES:
        name = Path(path).name
        if not (files := sorted(folder.rglob(name))):
            raise SpeechUnavailable(f"{folder} holds no {name}. It is {path} in {repository}.")
        # A folder of many models has many tokenizers. Ours is the one nearest to our other files.
        found.append(max(files, key=lambda file: len(os.path.commonpath([file, *found[-1:]]))))
    return Files(*found)


def _brief(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".") + "."
