"""Who may use the API. Nothing of a request is parsed until it has passed here."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from meantime.core.caller import Caller
from meantime.ledger.stored_text import dumps
from meantime.server.auth.allowed_hosts import AllowedSites
from meantime.server.auth.authentication import Authenticator, bearer_token, is_local
from meantime.server.refusals import Refusal
from meantime.server.service import Service

Right = Literal["view", "approve", "resolve"]
RIGHTS: tuple[Right, ...] = get_args(Right)
MAX_BODY_BYTES = 32 * 1024
_STATUSES = {"unauthorized": 401, "too_large": 401, "forbidden_host": 403, "forbidden_origin": 403}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Operator:
    """`signed_in` is false under `demo` and `dev`, which show every tenant."""

    id: str
    tenant: str | None
    rights: list[Right]
    roles: list[str]
    signed_in: bool


class Reply(JSONResponse):
    def __init__(self, content: Any, status_code: int = 200, **options: Any) -> None:
        super().__init__(content, status_code, **options)
        self.headers.update(_HEADERS)

    def render(self, content: Any) -> bytes:
        return dumps(content).encode()


def problem(status: int, message: str) -> Reply:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Reply({"detail": message}, status, headers=headers)


class OperatorAuth:
    """`sites` lists no other origins: a site whose pages may call may not use the console."""

    def __init__(
        self, api: ASGIApp, service: Service, authenticator: Authenticator, sites: AllowedSites
    ) -> None:
        self._api, self._service = api, service
        self._authenticator, self._sites = authenticator, sites

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        request = Request(scope)
        try:
            self._check_site(request)
            await self._service.ensure_started()
            operator = await self._operator(request)
        except Refusal as refusal:
            reply = problem(_STATUSES.get(refusal.code, 503), refusal.message)
        except HTTPException as error:
            reply = problem(error.status_code, error.detail)
        else:
            await self._api({**scope, "meantime.operator": operator}, _bounded(receive), send)
            return
        await reply(scope, receive, send)

    def _check_site(self, request: Request) -> None:
        headers = request.headers
        self._sites.check_host(headers)
        try:
            self._sites.check(headers)
        except Refusal:
            raise HTTPException(403, "Only the console's own pages may use the API.") from None
        if request.method in ("GET", "HEAD"):
            return
        if headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise HTTPException(403, "Only the console's own pages may make changes.")
        # A form can send neither, and another site's script would have to ask first.
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind != "application/json" and not bearer_token(request):
            raise HTTPException(403, "A change needs a token or Content-Type: application/json.")

    async def _operator(self, request: Request) -> Operator:
        token = bearer_token(request)
        if self._service.open_on_loopback:
            if not is_local(request):
                raise HTTPException(403, "This console answers only on its own machine.")
            return _as_operator(Caller(token or "operator-1", roles=self._every_role()), False)
        with self._service.admission.unauthenticated(request.client and request.client.host):
            return _as_operator(await self._authenticator.caller(request, token), True)

    def _every_role(self) -> Collection[str]:
        approvals = (tool.policy.approval for tool in self._service.agent._engine._toolbox)
        return {*map(role_for, RIGHTS), *(each.role for each in approvals if each and each.role)}


def role_for(right: Right) -> str:
    return f"meantime:{right}"


def _as_operator(caller: Caller, signed_in: bool) -> Operator:
    if caller.id is None:
        raise HTTPException(401, "Sign in first.")
    if not (rights := [right for right in RIGHTS if role_for(right) in caller.roles]):
        roles = ", ".join(map(role_for, RIGHTS))
        raise HTTPException(403, f"The console needs one of the roles {roles}.")
    if not f"{caller.id}{caller.tenant}".isprintable():
        raise HTTPException(403, "An operator's id and tenant must be printable text.")
    roles_held = sorted(caller.roles)
    return Operator(
        id=caller.id, tenant=caller.tenant, rights=rights, roles=roles_held, signed_in=signed_in
    )


def _bounded(receive: Receive) -> Receive:
    left = MAX_BODY_BYTES

    async def bounded() -> Message:
        nonlocal left
        message = await receive()
        if (left := left - len(message.get("body", b""))) < 0:
            raise HTTPException(413, f"A request may hold at most {MAX_BODY_BYTES:,} bytes.")
        return message

    return bounded
