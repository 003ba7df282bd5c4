"""Where to dial and with which key, by google-genai's rules of precedence."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from meantime.core.errors import ConfigError
from meantime.models.addresses import checked_key, checked_url, socket_url, variable

_DEFAULT_LOCATION = "us-central1"


@dataclass(frozen=True, slots=True, kw_only=True)
class Endpoint:
    """The settings as given. `resolve` fills the gaps from the environment."""

    api_key: str | None = field(repr=False)
    base_url: str | None
    vertex: bool | None
    project: str | None
    location: str | None
    credentials: Any = field(repr=False)
    api_version: str | None
    # Where to dial if the default host refuses.
    other_base_url: str | None = None

    def resolve(self) -> "Endpoint":
        vertex = _vertex_from_environment() if self.vertex is None else self.vertex
        if not vertex and (self.project or self.location or self.credentials):
            raise ConfigError("project, location and credentials need vertexai=True.")
        if self.api_key and self.credentials:
            raise ConfigError("Give api_key or credentials, not both.")
        project, location = self.project, self.location
        key = self.api_key or variable("GOOGLE_API_KEY") or variable("GEMINI_API_KEY")
        if vertex and (project or location or not self.api_key):
            project = project or variable("GOOGLE_CLOUD_PROJECT")
            location = location or variable("GOOGLE_CLOUD_LOCATION")
            if not self.api_key and (project or location or self.credentials):
                key = None
        named = "GOOGLE_VERTEX_BASE_URL" if vertex else "GOOGLE_GEMINI_BASE_URL"
        base_url, other_base_url = self.base_url or variable(named), None
        if vertex and not location:
            # Google says that Live is not served from `global`, yet its SDK takes a key there.
            location = _DEFAULT_LOCATION
            other_base_url = _host(vertex, "global") if key and not base_url else None
        key = checked_key(key)
        return Endpoint(
            api_key=key,
            base_url=checked_url(base_url or _host(vertex, location)),
            vertex=vertex,
            project=project,
            location=location,
            credentials=self.credentials,
            api_version=self.api_version or _api_version(vertex, key),
            other_base_url=other_base_url,
        )

    @property
    def has_credentials(self) -> bool:
        return bool(self.api_key or self.vertex)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url or "").netloc

    @property
    def url(self) -> str:
        if self.vertex:
            path = f"google.cloud.aiplatform.{self.api_version}.LlmBidiService/BidiGenerateContent"
        else:
            service = f"google.ai.generativelanguage.{self.api_version}.GenerativeService"
            path = f"{service}.BidiGenerateContent{'Constrained' * _is_token(self.api_key)}"
        return f"{socket_url(self.base_url or '')}/ws/{path}"

    def key_headers(self) -> dict[str, str]:
        headers = {"x-goog-api-key": self.api_key or ""}
        if _is_token(self.api_key):
            headers["Authorization"] = f"Token {self.api_key}"
        return headers

    def model_path(self, model: str) -> str:
        if not self.vertex:
            return model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"
        if model.startswith("projects/"):
            return model
        if not model.startswith("publishers/"):
            model = f"publishers/google/models/{model.rpartition('/')[2]}"
        if self.project and self.location and not self.api_key:
            return f"projects/{self.project}/locations/{self.location}/{model}"
        return model


def _vertex_from_environment() -> bool:
    switch = variable("GOOGLE_GENAI_USE_ENTERPRISE") or variable("GOOGLE_GENAI_USE_VERTEXAI")
    return (switch or "").lower() in ("true", "1")


def _host(vertex: bool, location: str | None) -> str:
    if not vertex:
        return "https://generativelanguage.googleapis.com"
    if location == "global":
        return "https://aiplatform.googleapis.com"
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"


def _api_version(vertex: bool, key: str | None) -> str:
    if (version := variable("GOOGLE_GENAI_API_VERSION")) and version != "beta":
        return version
    # The SDK defaults to v1 on the Developer API, but Live is only known to work on v1beta.
    return "v1beta1" if vertex else "v1alpha" if _is_token(key) else "v1beta"


def _is_token(key: str | None) -> bool:
    return key is not None and key.startswith("auth_tokens/")
