"""A caller's identity from a JSON Web Token."""

import asyncio
import logging
import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.core.threads import DAEMON_THREADS
from meantime.server.refusals import Refusal

if TYPE_CHECKING:
    from jwt import PyJWK

log = logging.getLogger("meantime")

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SECRET_BYTES = {"HS256": 32, "HS384": 48, "HS512": 64}
_PUBLIC = (*(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)), "EdDSA")
_CLOCK_SKEW = 5
# Cloudflare, which is in front of many issuers, refuses urllib's own User-Agent.
_HEADERS = {"User-Agent": "meantime", "Accept": "application/json, application/jwk-set+json, */*"}
_FETCH_SECONDS = 3.0
_SECONDS_BETWEEN_FETCHES = 10.0
_KEYS_FRESH_SECONDS = 300.0
_KEYS_USABLE_SECONDS = 3600.0


class JWT:
    """Verifies callers' tokens. Each must have `sub`, `exp` and `aud`.

    Args:
        audience: What `aud` must hold.
        secret: A shared secret of at least 32 bytes.
        jwks_url: Where the issuer publishes its keys, in place of a secret.
        issuer: What `iss` must be.
        algorithms: By default HS256 with a secret, and RS256 and ES256 with published keys.
        roles_claim: The claim that lists the roles. Dots reach inside an object.
        tenant_claim: The claim that names the tenant.
    """

    def __init__(
        self,
        *,
        audience: str,
        secret: str | None = None,
        jwks_url: str | None = None,
        issuer: str | None = None,
        algorithms: Iterable[str] | None = None,
        roles_claim: str = "roles",
        tenant_claim: str = "tenant",
    ) -> None:
        if bool(secret) == bool(jwks_url):
            raise ConfigError("Tokens are verified with a secret or with a JWKS URL. Give one.")
        default = ["HS256"] if secret else ["RS256", "ES256"]
        self._algorithms = [
            checks.choice("algorithms", name, _SECRET_BYTES if secret else _PUBLIC)
            for name in checks.strings("algorithms", algorithms or default)
        ]
        if secret:
            least = max(_SECRET_BYTES[name] for name in self._algorithms)
            if not isinstance(secret, str) or len(secret.encode()) < least:
                raise ConfigError(f"The JWT secret must be a string of at least {least} bytes.")
        self._audience = checks.strings("audience", audience or "")
        self._secret = secret
        self._published = _PublishedKeys(jwks_url) if jwks_url else None
        self._issuer = issuer
        self._roles_claim = roles_claim
        self._tenant_claim = tenant_claim

    @classmethod
    def _from_environment(cls) -> "JWT | None":
        names = "audience secret jwks_url issuer algorithms roles_claim tenant_claim"
        given: dict[str, Any] = {
            name: value
            for name in names.split()
            if (value := os.environ.get(f"MEANTIME_JWT_{name.upper()}", "").strip())
        }
        if not given:
            return None
        if "audience" not in given:
            raise ConfigError("Set MEANTIME_JWT_AUDIENCE to the aud that tokens must carry.")
        given["algorithms"] = given.get("algorithms", "").replace(",", " ").split()
        return cls(**given)

    async def _caller(self, token: str | None) -> Caller:
        import jwt

        if not token:
            raise Refusal("unauthorized", "Sign in first: this needs a token.")
        try:
            key = self._secret
            if self._published:
                key = await self._published.key(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token,
                key or "",
                algorithms=self._algorithms,
                audience=self._audience,
                issuer=self._issuer,
                leeway=_CLOCK_SKEW,
                options={"require": ["sub", "exp", "aud"]},
            )
        except jwt.ExpiredSignatureError:
            raise Refusal("unauthorized", "The token has expired. Sign in again.") from None
        except jwt.InvalidAudienceError:
            raise Refusal("unauthorized", "The token is for another audience.") from None
        except jwt.MissingRequiredClaimError as error:
            raise Refusal("unauthorized", f"The token has no {error.claim} claim.") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError):
            raise Refusal("unauthorized", "The token is not valid.") from None
        return self._as_caller(claims)

    def _as_caller(self, claims: Mapping[str, Any]) -> Caller:
        roles = _claim(claims, self._roles_claim) or ()
        tenant = _claim(claims, self._tenant_claim)
        try:
            if isinstance(roles, Mapping):
                raise ConfigError("The keys of an object would all be taken for roles.")
            return Caller(
                claims["sub"],
                roles=roles.split() if isinstance(roles, str) else roles,
                tenant=str(tenant) if type(tenant) is int else tenant,
                claims=claims,
            )
        except ConfigError:
            raise Refusal(
                "unauthorized", "The token's subject, roles or tenant is not text."
            ) from None


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    # Some issuers name a claim with a URL, dots and all.
    if name in claims:
        return claims[name]
    outer, _, inner = name.partition(".")
    return _claim(claims[outer], inner) if isinstance(claims.get(outer), Mapping) else None


class _PublishedKeys:
    """Follows rotation, without letting made-up key ids set the rate of requests to the issuer."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in LOOPBACK):
            raise ConfigError("The JWKS URL must begin with https://.")
        self._url = url
        self._keys: dict[str | None, Any] = {}
        self._only_key: PyJWK | None = None
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = asyncio.Lock()

    async def key(self, key_id: str | None) -> Any:
        clock = asyncio.get_running_loop().time
        # With no id to go by, only fetching can show that the key has been replaced.
        if key_id not in self._keys or clock() - self._fetched_at > _KEYS_FRESH_SECONDS:
            async with self._fetching:
                if clock() - self._tried_at >= _SECONDS_BETWEEN_FETCHES:
                    await self._fetch()
        if clock() - self._fetched_at > _KEYS_USABLE_SECONDS:
            raise Refusal("unavailable", "Tokens cannot be checked just now. Try again shortly.")
        if key_id in self._keys:
            return self._keys[key_id]
        if self._only_key and not (key_id and self._only_key.key_id):
            return self._only_key.key
        if not key_id:
            raise Refusal("unauthorized", "The token needs a kid, to say which key signed it.")
        raise Refusal("unauthorized", "The token is signed with an unknown key.")

    async def _fetch(self) -> None:
        import jwt

        loop = asyncio.get_running_loop()
        client = jwt.PyJWKClient(
            self._url, cache_jwk_set=False, headers=_HEADERS, timeout=_FETCH_SECONDS
        )
        self._tried_at = loop.time()
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                published = await loop.run_in_executor(DAEMON_THREADS, client.get_jwk_set)
            if not (keys := [key for key in published.keys if key.public_key_use in ("sig", None)]):
                raise ValueError("None of the published keys is for signing.")
        except (jwt.PyJWTError, OSError, ValueError) as error:
            log.error("Cannot fetch the keys that verify tokens: %r", error)
        else:
            # The bare key, since a PyJWK that names no algorithm is tied to a guessed one.
            self._keys = {key.key_id: key.key for key in keys if key.key_id}
            self._only_key = keys[0] if len(keys) == 1 else None
            self._fetched_at = loop.time()
