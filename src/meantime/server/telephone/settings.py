"""What an application says about its telephone line."""

import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.server.auth.tokens import LOOPBACK


class Twilio:
    """Answers calls to a Twilio number whose voice webhook is `{url}/twilio/voice`.

    Args:
        url: The app's address as Twilio reaches it, with any prefix.
        auth_token: The account's auth token. By default `TWILIO_AUTH_TOKEN`.
        transfers: For each name that a tool gives to `ctx.transfer`, a number such as
            `+15555550100`, a `sip:` address or `queue:NAME`. Nothing else is ever dialled.
        fallback: The one of those names that takes a call which the agent cannot.
        apology: What Twilio says to a caller whom nobody can take.
        shared_keys: The secrets of the shared keys that sign webhooks in place of the auth token.
            By default those in `TWILIO_SHARED_KEYS`, separated by commas.
    """

    def __init__(
        self,
        url: str,
        *,
        auth_token: str | None = None,
        transfers: Mapping[str, str] | None = None,
        fallback: str | None = None,
        apology: str = "Sorry, we cannot take your call just now. Please call again later.",
        shared_keys: Iterable[str] | None = None,
    ) -> None:
        self._url = _public_url(url)
        self._auth_token = (auth_token or os.environ.get("TWILIO_AUTH_TOKEN", "")).strip()
        if not self._auth_token:
            raise ConfigError("Set TWILIO_AUTH_TOKEN, so that Twilio's requests can be verified.")
        self._shared_keys = _shared_keys(shared_keys)
        if not isinstance(transfers, Mapping | None):
            raise ConfigError('transfers maps names to numbers: {"desk": "+15555550100"}.')
        self._transfers = {name: _destination(to) for name, to in (transfers or {}).items()}
        if fallback is not None and fallback not in self._transfers:
            hint = checks.suggestion(str(fallback), self._transfers)
            raise ConfigError(f"fallback names one of the transfers, not {fallback!r}. {hint}")
        self._fallback = self._transfers[fallback] if fallback else None
        self._apology = apology


def _shared_keys(given: Iterable[str] | None) -> list[str]:
    if given is None:
        given = os.environ.get("TWILIO_SHARED_KEYS", "").replace(",", " ").split()
    keys = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    # Anybody could sign with an empty one. The error quotes none, since they are secrets.
    if isinstance(given, Mapping) or not all(isinstance(key, str) and key.strip() for key in keys):
        raise ConfigError("shared_keys is a list of the keys' secrets, none of them empty.")
    return [key.strip() for key in keys]


def _public_url(url: str) -> str:
    url = str(url).strip().rstrip("/").removesuffix("/twilio/voice")
    try:
        parts = urlsplit(url)
        secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
        if secure and parts.hostname and not (parts.query or parts.fragment or parts.username):
            return parts.geturl()
    except ValueError:
        pass
    raise ConfigError("The address that Twilio calls must look like https://host[/prefix].")


def _destination(to: object) -> str:
    if isinstance(to, str):
        if re.fullmatch(r"(sips?|queue):\S.*", to.strip()):
            return to.strip()
        if re.fullmatch(r"\+[1-9][0-9]{6,14}", number := re.sub(r"[\s().-]", "", to)):
            return number
    raise ConfigError(
        f"A transfer goes to a number with its country code, such as +15555550100, to a sip: "
        f"address or to queue:NAME, not {to!r}."
    )
