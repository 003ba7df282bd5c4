import copy
import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Model
from meantime.core.text import lookup
from meantime.core.usage import Prices
from meantime.models.gemini import setup as setups
from meantime.models.gemini.endpoint import Endpoint
from meantime.models.gemini.profiles import Profile, TextChannel, is_known, profile_for
from meantime.models.gemini.refusals import check_settings, doubts
from meantime.models.gemini.vertex_auth import VertexAuth
from meantime.models.settings import ModelSettings

log = logging.getLogger("meantime")

DEFAULT_MODEL = "gemini-3.8-live"


class Gemini(ModelSettings):
    """A Gemini Live model and how to reach it. Building one does no I/O and needs no key.

    What is left out comes from the environment variables that google-genai reads.

    Args:
        model: The model's id.
        api_key: By default `GOOGLE_API_KEY` or `GEMINI_API_KEY`.
        base_url: `https://` or `http://`. By default Google's.
        vertexai: Whether to use Vertex AI, with `project`, `location` and `credentials`.
        credentials: google-auth credentials. By default the application's default ones.
        api_version: By default `v1beta`, or `v1beta1` on Vertex AI.
        voice: A prebuilt voice, such as `Kore`.
        language: A BCP 47 code, such as `de-DE`, for the agent's speech and the transcriber.
        media_resolution: How many tokens to spend on each image.
        custom_vocabulary: Words that transcription of the caller should favour.
        thinking_level: For the models that take one.
        activity_detection: With `manual`, call `start_speech` and `end_speech` on the conversation.
        resumption: Whether the service keeps the session for a reconnect. Without it, a new one is
            seeded from the transcript.
        compression: Whether the service trims old context, without which a call ends at 15 minutes.
        scheduling: False never tells the model when to speak a result, for a service that refuses
            or ignores it.
        text_channel: How text reaches the model mid-conversation. By default as its profile says.
        history_channel: `instructions` puts history in the system instruction instead of seeding.
        setup: Any other field of the Live API's setup message, in snake_case or camelCase.
        prices: Dollars for a million tokens of `text_input`, `audio_input`, `text_output`,
            `audio_output` and, if it differs from audio, `image_input`. By default the list prices.
        reply_seconds: How long the model may take to begin a reply before it is prompted again.
            By default 10, or 120 on an emulator that answers with a language model.
    """

    _service = "Gemini"
    _key_variable = "GEMINI_API_KEY"
    _key_advice = "Set GEMINI_API_KEY, or use Vertex AI."

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        vertexai: bool | None = None,
        project: str | None = None,
        location: str | None = None,
        credentials: Any = None,
        api_version: str | None = None,
        voice: str | None = None,
        language: str | None = None,
        media_resolution: Literal["low", "medium", "high"] | None = None,
        custom_vocabulary: Iterable[str] | None = None,
        thinking_level: Literal["minimal", "low", "medium", "high"] | None = None,
        activity_detection: Literal["server", "manual"] = "server",
        resumption: bool = True,
        compression: bool = True,
        scheduling: bool = True,
        text_channel: TextChannel | None = None,
        history_channel: Literal["client_content", "instructions"] = "client_content",
        setup: Mapping[str, Any] | None = None,
        prices: Mapping[str, float] | None = None,
        reply_seconds: float | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ConfigError(f"model is an id such as gemini-3.8-live, not {model!r}.")
        self.model = model.strip()
        self._given = Endpoint(
            api_key=api_key,
            base_url=base_url,
            vertex=vertexai,
            project=project,
            location=location,
            credentials=credentials,
            api_version=api_version,
        )
        self._auth = VertexAuth(credentials)
        self._scheduling = checks.flag("scheduling", scheduling)
        self._text_channel = text_channel and checks.choice(
            "text_channel", text_channel, ("client_content", "realtime")
        )
        self._history_channel = checks.choice(
            "history_channel", history_channel, ("client_content", "instructions")
        )
        self._settings = setups.settings(
            voice=voice,
            language=language,
            media_resolution=media_resolution,
            custom_vocabulary=custom_vocabulary,
            thinking_level=thinking_level,
            activity_detection=activity_detection,
            resumption=resumption,
            compression=compression,
            extra=setup or {},
        )
        self._prices = None if prices is None else Prices.given(prices)
        self._reply_seconds = (
            None if reply_seconds is None else checks.seconds("reply_seconds", reply_seconds)
        )
        self._adds_defaults = True
        self._warned_of: set[str] = set()
        self._resolve()
        if not is_known(self.model):
            log.warning("meantime does not know the model %s, and treats it as 3.8.", self.model)

    def __repr__(self) -> str:
        return f"Gemini({self.model!r})"

    @property
    def _has_credentials(self) -> bool:
        return self._resolve()[0].has_credentials

    @property
    def _back_end(self) -> str:
        return "Vertex AI" if self._resolve()[0].vertex else "Gemini Developer API"

    def _new_model(self) -> Model:
        from meantime.models.gemini.connection import GeminiModel

        return GeminiModel(self)

    def _resolve(self) -> tuple[Endpoint, Profile]:
        """Reads the environment anew, since an application may load its own after import."""
        endpoint = self._given.resolve()
        level = lookup(self._settings, "generationConfig.thinkingConfig.thinkingLevel")
        profile = profile_for(
            self.model, vertex=bool(endpoint.vertex), thinking_level=level and str(level).upper()
        )
        if not self._scheduling and profile.scheduling == "honoured":
            profile = replace(profile, scheduling="unknown")
        check_settings(self.model, self._settings, profile, endpoint)
        for doubt in doubts(self._settings, profile, endpoint):
            if doubt not in self._warned_of:
                self._warned_of.add(doubt)
                log.warning("%s: %s", self.model, doubt)
        return endpoint, profile

    def _redirected(self, base_url: str) -> "Gemini":
        twin = copy.copy(self)
        twin._given = Endpoint(
            api_key="emulator",
            base_url=base_url,
            vertex=self._given.resolve().vertex,
            project=None,
            location=None,
            credentials=None,
            api_version=self._given.api_version,
        )
        return twin
