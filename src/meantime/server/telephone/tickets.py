"""Lets a verified webhook authorize one stream, which any node with the same secret can check."""

import hmac
import secrets
import time

import jwt

from meantime.server.refusals import Refusal
from meantime.server.telephone.legs import FIRST, Leg
from meantime.server.telephone.shared_state import SharedState

TICKET_SECONDS = 60


class Tickets:
    def __init__(self, secret: str, notes: SharedState) -> None:
        self._notes = notes
        self._key = hmac.digest(secret.encode(), b"meantime stream ticket", "sha256")
        # Oldest first, each with its expiry. Only the carrier can make this grow.
        self._used: dict[str, int] = {}

    def issue(self, call_id: str, leg: Leg = FIRST) -> str:
        expiry = int(time.time()) + TICKET_SECONDS
        claims = {"sub": call_id, "exp": expiry, "jti": secrets.token_urlsafe(12)}
        return jwt.encode(claims | {"leg": leg.fields()}, self._key, "HS256")

    async def redeem(self, ticket: str, call_id: str) -> Leg:
        try:
            claims = jwt.decode(ticket, self._key, ["HS256"], subject=call_id)
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise Refusal("unauthorized", "The stream has no valid ticket.") from None
        used = Refusal("unauthorized", "The stream's ticket has been used.")
        if claims["jti"] in self._used:
            raise used
        while self._used and self._used[oldest := next(iter(self._used))] < time.time():
            del self._used[oldest]
        self._used[claims["jti"]] = claims["exp"]
        if not await self._notes.is_first(f"ticket {claims['jti']}"):
            raise used
        return Leg.of(claims.get("leg", {}))
