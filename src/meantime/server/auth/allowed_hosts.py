"""Which names the server answers to, and which sites' pages may call it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.server.auth.tokens import LOOPBACK
from meantime.server.refusals import Refusal

_DEFAULT_PORTS = {"http": 80, "https": 443}

_Origin = tuple[str, str, int]


class AllowedSites:
    def __init__(self, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._hosts = [*LOOPBACK, *map(_given_host, checks.strings("hosts", hosts))]
        self._origins = set(map(_given_origin, checks.strings("origins", origins)))

    def check_host(self, headers: Headers) -> None:
        """Without this, any site could point its own name at us and count as the same origin."""
        origin = _origin(f"http://{headers.get('host', '')}")
        if not (origin and any(fnmatchcase(origin[1], host) for host in self._hosts)):
            raise Refusal(
                "forbidden_host", "This server does not go by that name. Add it to its hosts."
            )

    def check(self, headers: Headers) -> None:
        self.check_host(headers)
        # Browsers always send one, and any other client could send what it liked.
        if "origin" not in headers:
            return
        origin = _origin(headers["origin"])
        # Behind TLS, a plain http page under our name is whoever sits on the caller's network.
        secure = headers.get("x-forwarded-proto") in ("https", "wss")
        own = origin and _origin(f"{'https' if secure else origin[0]}://{headers['host']}")
        if origin is None or not (origin == own or origin in self._origins):
            raise Refusal(
                "forbidden_origin", "This site may not call the server. Add it to its origins."
            )


def _origin(url: str) -> _Origin | None:
    try:
        parts = urlsplit(url.strip())
        if parts.hostname and not parts.username and not parts.path.strip("/"):
            port = parts.port or _DEFAULT_PORTS.get(parts.scheme, 0)
            return parts.scheme, parts.hostname.encode("idna").decode().rstrip("."), port
    except ValueError:
        pass
    return None


def _given_host(host: str) -> str:
    if origin := _origin(host if "://" in host else f"http://{host.strip()}"):
        return origin[1]
    raise ConfigError(f"A host is a name such as voice.example or *.example, not {host!r}.")


def _given_origin(url: str) -> _Origin:
    if "*" not in url and (origin := _origin(url)) and origin[0]:
        return origin
    raise ConfigError(f"An origin is one exact site, such as https://shop.example, not {url!r}.")
