"""What an application says about its telephone line."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.server.auth.tokens import LOOPBACK
from meantime.server.telephone.call_back.settings import CallBack
from meantime.server.telephone.numbers import international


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
        caller_id: One of your Twilio numbers. A call back comes from it, and so does the transfer
            of a caller who has no number to show.
        call_back: Rings callers to tell them outcomes that they missed.
        account_sid: The account that places calls back. By default `TWILIO_ACCOUNT_SID`.
        api_key: An API key's SID and secret, to place them with in place of the auth token. By
            default `TWILIO_API_KEY` and `TWILIO_API_SECRET`, if both are set.
        api_url: Where Twilio's REST API is, for another region or a test.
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
        caller_id: str | None = None,
        call_back: CallBack | None = None,
        account_sid: str | None = None,
        api_key: tuple[str, str] | None = None,
        api_url: str = "https://api.twilio.com",
    ) -> None:
        self._url = _secure_url(url, "The address that Twilio calls").removesuffix("/twilio/voice")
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
        self._caller_id = None if caller_id is None else international("caller_id", caller_id)
        self._api_url = _secure_url(api_url, "api_url")
        self._account_sid = str(account_sid or os.environ.get("TWILIO_ACCOUNT_SID", "")).strip()
        self._api_auth = _api_key(api_key) or (self._account_sid, self._auth_token)
        if not isinstance(call_back, CallBack | None):
            raise ConfigError("call_back takes CallBack(...), from meantime.server.")
        if call_back and not self._caller_id:
            raise ConfigError("A call back needs caller_id, the Twilio number that it comes from.")
        if call_back and not re.fullmatch(r"AC[0-9a-fA-F]{32}", self._account_sid):
            raise ConfigError(
                "A call back needs the account's SID, which is AC and 32 hexadecimal digits. Set "
                "TWILIO_ACCOUNT_SID."
            )
        self._call_back = call_back


def _api_key(given: object) -> tuple[str, str] | None:
    if given is None:
        given = os.environ.get("TWILIO_API_KEY"), os.environ.get("TWILIO_API_SECRET")
        if not all(given):
            return None
    match given:
        case (str(sid), str(secret)) if sid.strip() and secret.strip():
            return sid.strip(), secret.strip()
    raise ConfigError("api_key is a pair: the key's SID and its secret.")


def _shared_keys(given: Iterable[str] | None) -> list[str]:
    if given is None:
        given = os.environ.get("TWILIO_SHARED_KEYS", "").replace(",", " ").split()
    keys = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    # Anybody could sign with an empty one. The error quotes none, since they are secrets.
    if isinstance(given, Mapping) or not all(isinstance(key, str) and key.strip() for key in keys):
        raise ConfigError("shared_keys is a list of the keys' secrets, none of them empty.")
    return [key.strip() for key in keys]


def _secure_url(url: str, name: str) -> str:
    url = str(url).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
        if secure and parts.hostname and not (parts.query or parts.fragment or parts.username):
            return parts.geturl()
    except ValueError:
        pass
    raise ConfigError(f"{name} must look like https://host[/prefix].")


def _destination(to: object) -> str:
    if isinstance(to, str):
        if re.fullmatch(r"(sips?|queue):\S.*", to.strip()):
            return to.strip()
        with suppress(ConfigError):
            return international("A transfer", to)
    raise ConfigError(
        f"A transfer goes to a number with its country code, such as +15555550100, to a sip: "
        f"address or to queue:NAME, not {to!r}."
    )
