"""Where to dial and with which key, by the `openai` package's rules."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from meantime.core.errors import ConfigError
from meantime.models.addresses import checked_key, checked_url, socket_url, variable

_OPENAI = "https://api.openai.com/v1"
_AZURE = (".azure.com", ".azure.us", ".azure.cn")


@dataclass(frozen=True, slots=True, kw_only=True)
class Endpoint:
    """The settings as given. `resolve` fills the gaps from the environment."""

    api_key: str | Callable[[], str | Awaitable[str]] | None = field(repr=False)
    base_url: str | None
    organization: str | None
    project: str | None

    def resolve(self) -> "Endpoint":
        """Reads the environment anew, since an application may load its own after import."""
        if not (isinstance(self.api_key, str | None) or callable(self.api_key)):
            raise ConfigError("api_key is a string, or a function that returns one.")
        base_url = checked_url(self.base_url or variable("OPENAI_BASE_URL") or _OPENAI)
        key = self.api_key or (
            self._azure_key() if _is_azure(base_url) else variable("OPENAI_API_KEY")
        )
        return Endpoint(
            api_key=key if callable(key) else checked_key(key),
            base_url=base_url,
            organization=_header("organization", self.organization, "OPENAI_ORG_ID"),
            project=_header("project", self.project, "OPENAI_PROJECT_ID"),
        )

    def _azure_key(self) -> str | Callable[[], str] | None:
        if token := variable("AZURE_OPENAI_AD_TOKEN"):
            return lambda: token
        # OPENAI_API_KEY belongs to OPENAI_BASE_URL. Otherwise it is another model's secret.
        beside_url = self.base_url in (None, "", variable("OPENAI_BASE_URL"))
        return variable("AZURE_OPENAI_API_KEY") or (
            variable("OPENAI_API_KEY") if beside_url else None
        )

    @property
    def host(self) -> str:
        return urlsplit(self.base_url or "").netloc

    @property
    def is_azure(self) -> bool:
        return _is_azure(self.base_url or "")

    def url(self, model: str) -> str:
        # A server's README gives the socket's whole address, and Azure's portal the bare host.
        base = socket_url(self.base_url or "").removesuffix("/realtime")
        if not urlsplit(base).path and self.is_azure:
            base += "/openai/v1"
        return f"{base}/realtime?{urlencode({'model': model})}"

    def headers(self, key: str) -> dict[str, str]:
        if self.is_azure:
            # A function gives an Entra ID token.
            is_token = callable(self.api_key)
            return {"Authorization": f"Bearer {key}"} if is_token else {"api-key": key}
        named = {"OpenAI-Organization": self.organization, "OpenAI-Project": self.project}
        return {"Authorization": f"Bearer {key}"} | {k: v for k, v in named.items() if v}


def _is_azure(base_url: str) -> bool:
    return (urlsplit(base_url).hostname or "").endswith(_AZURE)


def _header(name: str, given: str | None, fallback: str) -> str | None:
    value = variable(fallback) if given is None else given
    if value is not None and not (isinstance(value, str) and value.isascii()):
        raise ConfigError(f"{name} must be an id, not {value!r}.")
    if value and not value.isprintable():
        raise ConfigError(f"{name} holds a line break or a control character.")
    return value
