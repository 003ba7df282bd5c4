"""Speech from Gemini's synthesis models, by the request that google-genai would make."""

import asyncio
import base64
import functools
import io
import json
import re
import ssl
import wave
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from meantime.core.errors import ConfigError, ModelError
from meantime.core.pcm import OUTPUT_RATE
from meantime.core.protocols.tts import SynthesisError
from meantime.language.translations import base_of
from meantime.models.gemini.endpoint import Endpoint
from meantime.models.gemini.vertex_auth import VertexAuth

DEFAULT_MODEL = "gemini-3.8-flash-lite-tts"
_TIMEOUT_SECONDS = 30.0
# Two minutes of speech, in base64.
_MAX_RESPONSE_BYTES = 8 * 2**20
_BARE = re.compile(rf"audio/(l16|pcm)(;(codec=pcm|channels=1|rate={OUTPUT_RATE}))*")
_MODEL = re.compile(r"[\w.@/-]{1,200}", re.ASCII)


class GeminiTTS:
    """Speaks with one of Gemini's synthesis models. Building one does no I/O and needs no key.

    Args:
        model: The model's id.
        voice: A prebuilt voice. Give the same one as to `Gemini`.

    The other arguments, and the environment variables behind them, are those of `Gemini`.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        voice: str = "Puck",
        api_key: str | None = None,
        base_url: str | None = None,
        vertexai: bool | None = None,
        project: str | None = None,
        location: str | None = None,
        credentials: Any = None,
        api_version: str | None = None,
    ) -> None:
        if not (isinstance(model, str) and _MODEL.fullmatch(model)):
            raise ConfigError(f"model is an id such as {DEFAULT_MODEL}, not {model!r}.")
        if "live" in model or "native-audio" in model:
            raise ConfigError(f"{model} is a Live model. GeminiTTS takes one like {DEFAULT_MODEL}.")
        if not (isinstance(voice, str) and voice.strip()):
            raise ConfigError(f"voice is a name such as Kore, not {voice!r}.")
        self.model, self.voice = model, voice.strip()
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
        self._given.resolve()

    def __repr__(self) -> str:
        return f"GeminiTTS({self.model!r})"

    async def __call__(self, text: str, language: str) -> bytes:
        speech = {
            "voiceConfig": {"prebuiltVoiceConfig": {"voiceName": self.voice}},
            "languageCode": base_of(language),
        }
        request = {
            "contents": [{"parts": [{"text": text}], "role": "user"}],
            "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": speech},
        }
        body = await self._post(request)
        try:
            return _speech_in(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, EOFError, wave.Error):
            raise SynthesisError(f"{self.model} sent a reply with no speech in it") from None

    def _open(self, languages: Sequence[str]) -> None:
        self._endpoint()
        _tls()

    def _endpoint(self) -> Endpoint:
        endpoint = self._given.resolve()
        if not endpoint.has_credentials:
            raise ConfigError("GeminiTTS needs a key. Set GEMINI_API_KEY, or pass api_key=.")
        return endpoint

    async def _address(self) -> tuple[str, dict[str, str]]:
        endpoint = self._endpoint()
        if endpoint.api_key:
            headers = endpoint.key_headers()
        else:
            try:
                headers = await self._auth.headers(force_refresh=False)
            except ModelError as error:
                raise SynthesisError(str(error)) from None
            found = self._auth.project or getattr(endpoint.credentials, "project_id", None)
            endpoint = replace(endpoint, project=endpoint.project or found)
        # Unlike Live, synthesis takes a Vertex key at the global host.
        base = re.sub("^ws", "http", endpoint.other_base_url or endpoint.base_url or "").rstrip("/")
        path = f"{endpoint.api_version}/{endpoint.model_path(self.model)}"
        return f"{base}/{path}:generateContent", headers

    async def _post(self, request: dict[str, Any]) -> bytes:
        import httpx

        url, headers = await self._address()
        body = bytearray()
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                httpx.AsyncClient(verify=_tls(), timeout=None) as client,
                client.stream("POST", url, json=request, headers=headers) as reply,
            ):
                # The body of an error is not quoted, since it may repeat the text or the key.
                if not reply.is_success:
                    raise SynthesisError(f"{self.model} answered with status {reply.status_code}")
                async for chunk in reply.aiter_bytes():
                    body += chunk
                    if len(body) > _MAX_RESPONSE_BYTES:
                        raise SynthesisError(f"{self.model} sent far too long a reply")
        except (httpx.HTTPError, TimeoutError) as error:
            raise SynthesisError(f"{self.model} gave no reply ({type(error).__name__})") from None
        return bytes(body)


@functools.cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates for each request would hold up the calls' loop."""
    import httpx

    return httpx.create_ssl_context()


def _speech_in(reply: Any) -> bytes:
    candidate = reply["candidates"][0]
    # Speech that was cut short would pass for a whole read-back.
    if (reason := candidate.get("finishReason", "STOP")) != "STOP":
        raise SynthesisError(f"Gemini did not finish the speech ({reason:.40})")
    blobs = [part["inlineData"] for part in candidate["content"]["parts"] if "inlineData" in part]
    if not blobs:
        raise LookupError
    return b"".join(
        _pcm(blob["mimeType"], base64.urlsafe_b64decode(blob["data"])) for blob in blobs
    )


def _pcm(mime_type: str, data: bytes) -> bytes:
    """Only the older models promise samples with no header."""
    if data.startswith(b"RIFF"):
        with wave.open(io.BytesIO(data)) as file:
            if file.getparams()[:3] == (1, 2, OUTPUT_RATE):
                return bytes(file.readframes(file.getnframes()))
    elif _BARE.fullmatch(mime_type.lower().replace(" ", "")):
        return data
    raise SynthesisError(f"Gemini's speech is not 24 kHz mono PCM ({mime_type:.60})")
