"""Checks a service's address and key, as given or from the environment."""

import os
from urllib.parse import urlsplit

from meantime.core.errors import ConfigError

_SCHEMES = {"https": "wss", "http": "ws", "wss": "wss", "ws": "ws"}


def variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def socket_url(base_url: str) -> str:
    base = urlsplit(base_url)
    return f"{_SCHEMES[base.scheme]}://{base.netloc}{base.path.rstrip('/')}"


def checked_key(key: str | None) -> str | None:
    key = key.strip() if key else None
    # Caught here because the HTTP library's complaint about a bad header would quote it.
    if key and not (key.isascii() and key.isprintable()):
        raise ConfigError("The API key holds a line break or a character that no key has.")
    return key


def checked_url(url: str) -> str:
    if not isinstance(url, str):
        raise ConfigError(f"base_url is a string, not a {type(url).__name__}.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or "@" in parts.netloc:
        raise ConfigError(
            "The base URL must look like https://host[:port][/prefix] or http://…, with no query "
            "and no credentials in it."
        )
    return url
