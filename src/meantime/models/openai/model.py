import copy
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal

import msgspec

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Model
from meantime.core.text import Json, lookup, merged
from meantime.core.usage import Prices
from meantime.models.openai.endpoint import Endpoint
from meantime.models.settings import ModelSettings

DEFAULT_MODEL = "gpt-realtime-2.1"
DEFAULT_TRANSCRIBER = "gpt-live-transcribe"
_PCM = {"type": "audio/pcm", "rate": 24_000}
# The others take one `language`, and no keywords.
_NEWER_TRANSCRIBERS = ("gpt-live-transcribe", "gpt-transcribe")
_OURS = {
    "type": "meantime holds spoken conversations",
    "model": "give it as the first argument",
    "instructions": "give them to the Agent",
    "tools": "give them to the Agent, so that the runtime's rules apply to them",
    "output_modalities": "meantime needs speech and its transcript",
    "audio.input.format": "meantime sends 24 kHz PCM",
    "audio.output.format": "meantime plays 24 kHz PCM",
}
_NEEDED = {
    "audio.input.transcription.model": "consent is read from the caller's transcript",
    "audio.input.turn_detection.type": "the service must find the caller's turns",
    "audio.input.turn_detection.create_response": "nothing else would answer the caller",
}


class OpenAIRealtime(ModelSettings):
    """An OpenAI Realtime model and how to reach it. Building one does no I/O and needs no key.

    What is left out comes from the environment variables that the `openai` package reads.

    Args:
        model: The model's id. On Azure, the name of its deployment.
        api_key: By default `OPENAI_API_KEY`, or on Azure `AZURE_OPENAI_API_KEY`. It may be a
            function, async or not, that returns a token before each dial.
        base_url: Up to and including `/v1`. By default `OPENAI_BASE_URL`, or OpenAI's.
        organization: By default `OPENAI_ORG_ID`.
        project: By default `OPENAI_PROJECT_ID`.
        voice: A built-in voice, such as `marin`.
        language: A BCP 47 code, such as `de-DE`, for the transcriber.
        transcription_model: What transcribes the caller. On Azure, the name of its deployment.
        custom_vocabulary: Words that transcription of the caller should favour.
        turn_detection: Whether a turn ends with a silence, or when its words seem complete.
        session: Any other field of the Realtime session, as OpenAI spells it.
        reply_seconds: How long the model may take to begin a reply before it is prompted again.
        prices: Dollars for a million tokens of `text_input`, `audio_input`, `text_output`,
            `audio_output` and, if it differs from audio, `image_input`. By default the list prices.
    """

    _service = "OpenAI"
    _key_variable = "OPENAI_API_KEY"
    _key_advice = "Set OPENAI_API_KEY (on Azure, AZURE_OPENAI_API_KEY), or pass api_key."

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        api_key: str | Callable[[], str | Awaitable[str]] | None = None,
        base_url: str | None = None,
        organization: str | None = None,
        project: str | None = None,
        voice: str | None = None,
        language: str | None = None,
        transcription_model: str = DEFAULT_TRANSCRIBER,
        custom_vocabulary: Iterable[str] | None = None,
        turn_detection: Literal["server_vad", "semantic_vad"] = "server_vad",
        session: Mapping[str, Any] | None = None,
        reply_seconds: float | None = None,
        prices: Mapping[str, float] | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ConfigError(f"model is an id such as {DEFAULT_MODEL}, not {model!r}.")
        self.model = model.strip()
        if self.model.startswith("gpt-live"):
            raise ConfigError(
                f"{self.model} does not speak the Realtime protocol, and meantime does not speak "
                f"GPT-Live. Use {DEFAULT_MODEL}."
            )
        for name, value in {"voice": voice, "language": language}.items():
            if not (value is None or (isinstance(value, str) and value.strip())):
                raise ConfigError(f"{name} must be a string, not {value!r}.")
        self._given = Endpoint(
            api_key=api_key, base_url=base_url, organization=organization, project=project
        )
        self._language = language
        detection = checks.choice("turn_detection", turn_detection, ("server_vad", "semantic_vad"))
        heard = {
            "format": _PCM,
            "transcription": _transcription(transcription_model, language, custom_vocabulary),
            "turn_detection": {
                "type": detection,
                "create_response": True,
                "interrupt_response": True,
            },
        }
        spoken = {"format": _PCM} | ({"voice": voice.strip().lower()} if voice else {})
        ours = {"output_modalities": ["audio"], "audio": {"input": heard, "output": spoken}}
        self._session = _with_extra(ours, {} if session is None else session)
        self._prices = None if prices is None else Prices.given(prices)
        self._reply_seconds = (
            None if reply_seconds is None else checks.seconds("reply_seconds", reply_seconds)
        )
        self._given.resolve()

    def __repr__(self) -> str:
        return f"OpenAIRealtime({self.model!r})"

    @property
    def _has_credentials(self) -> bool:
        return bool(self._given.resolve().api_key)

    @property
    def _back_end(self) -> str:
        endpoint = self._given.resolve()
        return "Azure OpenAI" if endpoint.is_azure else f"OpenAI Realtime at {endpoint.host}"

    def _new_model(self) -> Model:
        from meantime.models.openai.connection import RealtimeModel

        return RealtimeModel(self)

    def _redirected(self, base_url: str) -> "OpenAIRealtime":
        twin = copy.copy(self)
        twin._given = Endpoint(
            api_key="emulator", base_url=f"{base_url}/v1", organization="", project=""
        )
        return twin


def _transcription(model: str, language: str | None, vocabulary: Iterable[str] | None) -> Json:
    if not (isinstance(model, str) and model.strip()):
        raise ConfigError(
            f"transcription_model is an id such as {DEFAULT_TRANSCRIBER}, not {model!r}. "
            "Consent is read from the caller's transcript, so it cannot be turned off."
        )
    settings: Json = {"model": model.strip()}
    is_newer = model.strip().startswith(_NEWER_TRANSCRIBERS)
    if language:
        code = language.strip().replace("_", "-").partition("-")[0].lower()
        settings |= {"languages": [code]} if is_newer else {"language": code}
    if words := checks.strings("custom_vocabulary", vocabulary or ()):
        settings |= {"keywords": list(words)} if is_newer else {"prompt": ", ".join(words)}
    return settings


def _with_extra(ours: Json, given: Mapping[str, Any]) -> Json:
    try:
        extra = msgspec.json.decode(msgspec.json.encode(dict(given)), type=dict)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError):
        raise ConfigError("session must be a mapping of JSON values.") from None
    session = merged(ours, extra)
    for path, why in _OURS.items():
        if lookup(session, path) != lookup(ours, path):
            raise ConfigError(f"session cannot set {path}: {why}.")
    for path, why in _NEEDED.items():
        if not lookup(session, path):
            raise ConfigError(f"session cannot turn off {path}: {why}.")
    return session
