"""What another node needs to go on with a telephone call, and its place in the ledger."""

import base64
import hmac
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from meantime.core.caller import Caller
from meantime.core.writes.identity import subject_of
from meantime.ledger.telephone import calls
from meantime.server.telephone.shared_state import SharedState

log = logging.getLogger("meantime")

# How long a call is kept after its node last wrote, and while it is with a colleague or in a queue.
KEPT_SECONDS = 120.0
TRANSFER_SECONDS = 3600.0
MAX_CARRIED_CHARACTERS = 64_000
# Losing the caller's identity is worse than a pause.
PATIENCE_SECONDS = 3.0


@dataclass(frozen=True, slots=True, kw_only=True)
class SavedCall:
    caller_id: str | None = None
    tenant: str | None = None
    roles: list[str] = field(default_factory=list)
    claims: dict[str, Any] = field(default_factory=dict)
    # On a call back, the id and tenant of who was rung. Whoever answered may be somebody else.
    rung: tuple[str | None, str | None] | None = None
    # One for each leg so far.
    conversations: list[str] = field(default_factory=list)
    turns: list[tuple[str, str]] = field(default_factory=list)
    unanswered: str | None = None
    state: dict[str, Any] = field(default_factory=dict)
    stage: str | None = None
    language: str | None = None
    # For the colleague, during a transfer.
    summary: str | None = None

    @property
    def caller(self) -> Caller:
        return Caller(self.caller_id, roles=self.roles, tenant=self.tenant, claims=self.claims)

    @property
    def rung_caller(self) -> Caller | None:
        return Caller(self.rung[0], tenant=self.rung[1]) if self.rung else None


class SavedCalls:
    """Claims and `ctx.state` may hold secrets, so the ledger gets them encrypted."""

    def __init__(self, secret: str, shared: SharedState) -> None:
        key = hmac.digest(secret.encode(), b"meantime saved call", "sha256")
        self._cipher, self._shared = Fernet(base64.urlsafe_b64encode(key)), shared

    async def save(
        self, call_id: str, leg: int, call: SavedCall, seconds: float = KEPT_SECONDS
    ) -> bool | None:
        """False if a later leg has the call, and None if the ledger did not answer."""
        stranger = call.rung_caller or call.caller
        subject = subject_of(call.caller if call.caller_id else stranger, call_id)
        text = json.dumps({each.name: getattr(call, each.name) for each in fields(call)})
        row = calls.Row(leg, self._cipher.encrypt(text.encode()).decode())
        return await self._shared.ask(
            lambda db: calls.save(db, call_id, row, subject, seconds), patience=PATIENCE_SECONDS
        )

    async def read(self, call_id: str) -> tuple[int, SavedCall] | None:
        """The call, and the leg that saved it."""
        row = await self._shared.ask(lambda db: calls.read(db, call_id), patience=PATIENCE_SECONDS)
        if row is None:
            return None
        try:
            stored = json.loads(self._cipher.decrypt(row.sealed))
        except InvalidToken:
            log.warning("Call %s was saved by a node with another auth_token.", call_id)
            return None
        # A node of a newer release may have saved more.
        known = {each.name: stored[each.name] for each in fields(SavedCall) if each.name in stored}
        return row.leg, SavedCall(**known)

    async def forget(self, call_id: str, leg: int) -> None:
        await self._shared.ask(lambda db: calls.forget(db, call_id, leg))


def carried(values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the entries that JSON gives back unchanged, for as long as there is room."""
    kept: dict[str, Any] = {}
    room = MAX_CARRIED_CHARACTERS
    # A tool on a thread may be changing them.
    for name, value in list(values.items()):
        try:
            text = json.dumps({name: value}, allow_nan=False)
        except (TypeError, ValueError, RuntimeError):
            continue
        if len(text) <= room and (copy := json.loads(text)) == {name: value}:
            kept |= copy
            room -= len(text)
    return kept
