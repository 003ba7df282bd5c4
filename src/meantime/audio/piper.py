"""Speech from Piper, on this machine's processor."""

import asyncio
import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from meantime.core.errors import ConfigError
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND, OUTPUT_RATE
from meantime.core.protocols.tts import SynthesisError
from meantime.language.translations import Translations, closest

_REPOSITORY = "rhasspy/piper-voices"
_VOICES = {
    "en": "en_US-ljspeech-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
    "de": "de_DE-thorsten-medium",
    "pt": "pt_BR-faber-medium",
}
_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)")
# Piper takes [[this]] for phonemes, and a read-back holds the caller's own text.
_BRACKETS = re.compile(r"[\[\]]")
_BETWEEN_SENTENCES = bytes(OUTPUT_BYTES_PER_SECOND // 8)
# Piper peaks at full scale, which would clip in resampling.
_LEVEL = 26_000

Voice = str | os.PathLike[str]


class PiperTTS:
    """Speaks with Piper, which needs `meantime[speech]` and no key. Building one does no I/O.

    Args:
        voice: The name of a voice in `rhasspy/piper-voices` on the Hugging Face hub, the path of
            an `.onnx` file with its `.onnx.json` beside it, or a mapping of either by language.
            By default there is a voice for each built-in language.
    """

    def __init__(self, voice: Voice | Mapping[str, Voice] | None = None) -> None:
        self._voices = Translations.of("voice", _VOICES if voice is None else voice, _checked)
        self._loaded: dict[str, Any] = {}
        # Piper's phonemizer is not safe to share, and one core leaves the others to the calls.
        self._thread = ThreadPoolExecutor(1, "meantime-piper")

    def __repr__(self) -> str:
        return "PiperTTS()"

    async def __call__(self, text: str, language: str) -> bytes:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._speak, text, language)

    def _open(self, languages: Sequence[str]) -> None:
        for language in languages:
            if not self._speaks(language):
                raise ConfigError(f"PiperTTS has no voice for {language}. Add one to voice=.")
            self._voice_for(language)

    def _is_downloaded(self, languages: Sequence[str]) -> bool:
        """Whether the extra, and a named voice for each language, are on this machine."""
        if not (find_spec("piper") and find_spec("huggingface_hub")):
            return False
        return all(self._speaks(each) and _kept(self._voices.pick(each), "") for each in languages)

    def _speaks(self, language: str) -> bool:
        return not self._voices.languages or bool(closest(language, self._voices.languages))

    def _voice_for(self, language: str) -> Any:
        name = self._voices.pick(language)
        if name not in self._loaded:
            self._loaded[name] = _load(name)
        return self._loaded[name]

    def _speak(self, text: str, language: str) -> bytes:
        if not self._speaks(language):
            raise SynthesisError(f"PiperTTS has no voice for {language}")
        voice = self._voice_for(language)
        import soxr

        sentences = (
            soxr.resample(each.audio_float_array, each.sample_rate, OUTPUT_RATE) * _LEVEL
            for each in voice.synthesize(_BRACKETS.sub(" ", text))
        )
        return _BETWEEN_SENTENCES.join(
            each.clip(-32_768, 32_767).astype("<i2").tobytes() for each in sentences
        )


def _checked(option: str, voice: object) -> str:
    name = os.fspath(voice) if isinstance(voice, str | os.PathLike) else None
    if not (isinstance(name, str) and (name.endswith(".onnx") or _NAME.fullmatch(name))):
        raise ConfigError(
            f"{option} is a name such as {_VOICES['en']}, or the path of an .onnx file, "
            f"not {voice!r}."
        )
    return name


def _load(name: str) -> Any:
    try:
        import onnxruntime
        from piper import PiperConfig, PiperVoice
    except ImportError:
        raise ConfigError("PiperTTS needs its extra: pip install 'meantime[speech]'.") from None
    model, settings = (_file(name, ending) for ending in ("", ".json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        config = PiperConfig.from_dict(json.loads(settings.read_bytes()))
        return PiperVoice(onnxruntime.InferenceSession(model, options), config)
    except Exception as error:  # The libraries' errors have no narrower class in common.
        raise ConfigError(f"{name} is damaged, or is not a Piper voice: {error!s:.200}") from None


def _on_hub(name: str, ending: str) -> str:
    locale, speaker, quality = name.split("-")
    return f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx{ending}"


def _kept(name: str, ending: str) -> str | None:
    import huggingface_hub as hub

    kept = hub.try_to_load_from_cache(_REPOSITORY, _on_hub(name, ending))
    return kept if isinstance(kept, str) else None


def _file(name: str, ending: str) -> Path:
    if not _NAME.fullmatch(name):
        if not (path := Path(name + ending).expanduser()).is_file():
            raise ConfigError(f"PiperTTS needs {path}, and there is no such file.")
        return path
    import huggingface_hub as hub

    try:
        return Path(_kept(name, ending) or hub.hf_hub_download(_REPOSITORY, _on_hub(name, ending)))
    except Exception as error:  # Its HTTP client's errors come through as they are.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ConfigError(
            f"Cannot download the voice {name} from {_REPOSITORY}: {cause:.200} "
            "Check its name, or give PiperTTS the path of an .onnx file."
        ) from None
