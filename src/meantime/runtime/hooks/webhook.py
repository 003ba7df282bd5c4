"""A webhook's settings, and its requests as the Standard Webhooks specification has them."""

import base64
import binascii
import hmac
import json
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.webhook_messages import TYPES

_PREFIX = "whsec_"
_KEY_BYTES = range(24, 65)
_HOW_TO_MAKE = 'Make one with: echo "whsec_$(openssl rand -base64 32)"'


class Webhook:
    """A URL that is sent calls' ends, approval requests and writes' outcomes, at least once.

    Args:
        url: Where to POST.
        secret: `whsec_` and 24 to 64 random bytes in base64. While you change it, give a list of
            the new one and the old.
        events: The types to send, such as `call.ended` or `write.*`. By default all.
    """

    def __init__(
        self,
        url: str,
        *,
        secret: str | Iterable[str],
        events: str | Iterable[str] | None = None,
    ) -> None:
        # A URL's path or query may be a credential, so only this is shown or stored.
        self._address = _address(url)
        self._url = url.strip()
        secrets = [*secret] if isinstance(secret, list | tuple | set | frozenset) else [secret]
        self._keys = [_key(each) for each in secrets or [None]]
        self._types = TYPES if events is None else _types(events)

    def __repr__(self) -> str:
        return f"<Webhook at {self._address}>"

    def _request(
        self, message_id: str, payload: Mapping[str, Any], *, now: float
    ) -> tuple[dict[str, str], bytes]:
        body = json.dumps(payload, separators=(",", ":")).encode()
        signed = f"{message_id}.{int(now)}.".encode() + body
        signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self._keys)
        headers = {
            "content-type": "application/json",
            "user-agent": "meantime",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now)),
            "webhook-signature": " ".join(f"v1,{each.decode()}" for each in signatures),
        }
        return headers, body


def checked(webhooks: object) -> tuple[Webhook, ...]:
    listed = tuple(webhooks) if isinstance(webhooks, Iterable) else (None,)
    if not all(isinstance(each, Webhook) for each in listed):
        raise ConfigError("webhooks takes a list, such as [Webhook(url, secret=...)].")
    urls = [each._url for each in listed]
    for each in listed:
        if urls.count(each._url) > 1:
            raise ConfigError(f"Two webhooks at {each._address} have one URL. Join their events=.")
    return listed


def _address(url: object) -> str:
    try:
        parts = urlsplit(url.strip() if isinstance(url, str) else "")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\x00-\x20\x7f]", str(url).strip()):
        raise ConfigError(
            "A webhook's url is an http or https URL, such as https://shop.example/x."
        )
    if "@" in parts.netloc:
        raise ConfigError("A webhook's url takes no password. Have it check the signature.")
    return f"{parts.scheme}://{parts.netloc}"


def _key(secret: object) -> bytes:
    if not (isinstance(secret, str) and secret.strip()):
        raise ConfigError(f"A webhook's secret is missing, or is not a string. {_HOW_TO_MAKE}")
    text = secret.strip().removeprefix(_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) not in _KEY_BYTES:
        raise ConfigError(
            f"A webhook's secret is {_PREFIX} and 24 to 64 bytes in base64. {_HOW_TO_MAKE}"
        )
    return key


def _types(events: object) -> tuple[str, ...]:
    patterns = checks.strings("events", events)
    if not patterns:
        raise ConfigError("A webhook's events is empty. Leave it out to send every type.")
    for pattern in patterns:
        if not any(fnmatchcase(each, pattern) for each in TYPES):
            raise ConfigError(f"No webhook event is {pattern}. {checks.suggestion(pattern, TYPES)}")
    return tuple(each for each in TYPES if any(fnmatchcase(each, p) for p in patterns))
