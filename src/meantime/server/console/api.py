"""The routes under /api."""

import asyncio
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from meantime.core.writes.ledger import LedgerDown, Refused
from meantime.core.writes.operation import Operation, State
from meantime.ledger import audit, figures, search
from meantime.ledger.full_text import matching
from meantime.ledger.full_text.excerpts import Excerpt
from meantime.ledger.webhooks import messages
from meantime.server.call_log.writer import CallLogWriter
from meantime.server.console.auth import RIGHTS, Operator, Reply, problem
from meantime.server.console.explained import ExplainedWrite
from meantime.server.console.operator_scope import OperatorScope, needs
from meantime.server.untraced import UNTRACED

_EVENTS_AT_ONCE = 2_000
_MOST_WRITES = 500
_ID = "[0-9A-Za-z-]{1,64}"

Id = Annotated[str, Path(pattern=f"^{_ID}$")]
Limit = Annotated[int, Query(ge=1, le=200)]
Cursor = Annotated[
    str | None,
    Query(pattern=rf"^[0-9]{{1,12}}\.[0-9]{{1,20}}_{_ID}$", description="A page's `next`."),
]
Anyone = Annotated[OperatorScope, needs(*RIGHTS)]
Viewer = Annotated[OperatorScope, needs("view")]
Approver = Annotated[OperatorScope, needs("approve")]


@dataclass(frozen=True, slots=True)
class Problem:
    detail: str


@dataclass(frozen=True, slots=True)
class Conversations:
    """Until `next` is null there may be more, even after an empty page.

    A search has `excerpts`, by conversation.
    """

    conversations: list[search.Conversation]
    excerpts: dict[str, Excerpt | None]
    next: str | None


@dataclass(frozen=True, slots=True)
class Writes:
    writes: list[ExplainedWrite]
    next: str | None


class Event(BaseModel):
    """Its other fields depend on `type`. `at` is seconds into the conversation."""

    model_config = ConfigDict(extra="allow")

    position: int
    type: str
    at: float


@dataclass(frozen=True, slots=True)
class Timeline:
    """With `more`, ask again from the last event's position. `transfer` is how one ended.

    `earlier` and `later` are the conversations on either side of it in one telephone call.
    """

    conversation: search.Conversation
    writes: list[ExplainedWrite]
    events: list[Event]
    more: bool
    transfer: audit.Step | None
    earlier: str | None
    later: str | None


@dataclass(frozen=True, slots=True)
class FailingWebhooks:
    messages: list[messages.Failing]
    more: bool


@dataclass(frozen=True, slots=True)
class Retried:
    count: int


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    note: str | None = Field(None, max_length=2000, description="For the audit, not the caller.")


class Resolution(Note):
    resolution: Literal["succeeded", "failed", "told"]


def _problems(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": why} for status, why in meanings.items()}


_CHANGE = _problems(
    {400: "The body cannot be read", 409: "The write's state or rules forbid it", 413: "Too large"}
)
router = APIRouter(
    # For the specification. `OperatorAuth` has checked it by now.
    dependencies=[Depends(HTTPBearer(scheme_name="token", auto_error=False))],
    responses=_problems(
        {
            401: "Not signed in",
            403: "Without the right, from another site, or not in your tenant",
            422: "A parameter is not valid",
            503: "The ledger or the sign-in is unavailable",
        }
    ),
    generate_unique_id_function=lambda route: route.name,
)


def create(records: CallLogWriter) -> FastAPI:
    api = FastAPI(
        title="meantime",
        summary="Conversations, approvals, writes and figures, for operators.",
        version=version("meantime"),
        openapi_url=None,
        # Relative to the specification's own address, so it holds wherever the app is mounted.
        servers=[{"url": "."}],
        default_response_class=Reply,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((RequestValidationError, Refused, LedgerDown), _explain),
        **UNTRACED,
    )
    api.state.records = records
    api.include_router(router)
    return api


@router.get("/openapi.json", include_in_schema=False)
async def specification(scope: Anyone, request: Request) -> Reply:
    return Reply(await asyncio.to_thread(request.app.openapi))


@router.get("/operator")
async def get_operator(scope: Anyone) -> Operator:
    """Who you are, and what you may do."""
    return scope.operator


@router.get("/conversations")
async def list_conversations(
    scope: Viewer,
    q: Annotated[str, Query(max_length=200, description="Words that must all occur.")] = "",
    caller: Annotated[str, Query(max_length=1000, description="A caller's exact id.")] = "",
    live: bool = False,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Conversations:
    """Newest first."""
    found, last = await scope.ledger.call(
        search.find,
        tenant=scope.tenant,
        text=q,
        caller=caller if caller.strip() else None,
        live=live,
        after=_place(cursor),
        limit=limit,
    )
    excerpts = await scope.ledger.call(matching.excerpts, [each.id for each in found], q)
    return Conversations(found, excerpts, _cursor(last))


@router.get("/conversations/{id}")
async def get_conversation(
    scope: Viewer,
    id: Id,
    after: Annotated[int, Query(ge=0, lt=2**31, description="Only events past this one.")] = 0,
) -> Timeline:
    """One conversation, with its writes and events."""
    conversation = await scope.conversation(id)
    events = await scope.ledger.call(
        search.events_of, conversation, after=after, limit=_EVENTS_AT_ONCE + 1
    )
    writes = await scope.admin(
        lambda admin: admin.of_conversation(id, tenant=scope.tenant, limit=_MOST_WRITES)
    )
    earlier, later = await scope.ledger.call(search.neighbours, id)
    return Timeline(
        conversation,
        await scope.explained(writes),
        [Event(**event) for event in events[:_EVENTS_AT_ONCE]],
        more=len(events) > _EVENTS_AT_ONCE,
        transfer=await scope.ledger.call(search.end_of_transfer, conversation),
        earlier=earlier,
        later=later,
    )


@router.get("/approvals")
async def list_approvals(
    scope: Annotated[OperatorScope, needs("view", "approve")],
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Writes:
    """The writes that await approval, oldest first."""
    found = await scope.admin(
        lambda admin: admin.awaiting_approval(
            tenant=scope.tenant, limit=limit + 1, after=_place(cursor)
        )
    )
    return await _page(scope, found, limit)


@router.get("/writes")
async def list_writes(
    scope: Annotated[OperatorScope, needs("view", "resolve")],
    only: Literal["unknown", "undelivered"],
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Writes:
    """Writes that may or may not have happened, or whose caller was not told. Newest first."""
    found = await scope.admin(
        lambda admin: admin.writes(
            state=State.UNKNOWN if only == "unknown" else None,
            undelivered=only == "undelivered",
            tenant=scope.tenant,
            limit=limit + 1,
            after=_place(cursor),
        )
    )
    return await _page(scope, found, limit)


@router.get("/writes/{id}")
async def get_write(scope: Anyone, id: Id) -> ExplainedWrite:
    """One write, in any state."""
    return (await scope.explained([await scope.write(id)]))[0]


@router.post("/writes/{id}/approve", responses=_CHANGE)
async def approve(scope: Approver, id: Id) -> ExplainedWrite:
    """With enough approvers, a running agent carries the write out."""
    who = scope.operator
    return await scope.decide(id, lambda admin, key: admin.approve(key, who.id, who.roles))


@router.post("/writes/{id}/reject", responses=_CHANGE)
async def reject(scope: Approver, id: Id, body: Note | None = None) -> ExplainedWrite:
    """Cancels a write that awaits approval."""
    who, note = scope.operator, body.note if body else None
    return await scope.decide(id, lambda admin, key: admin.reject(key, who.id, who.roles, note))


@router.post("/writes/{id}/resolve", responses=_CHANGE)
async def resolve(
    scope: Annotated[OperatorScope, needs("resolve")], id: Id, body: Resolution
) -> ExplainedWrite:
    """Says what became of an unknown write or, with `told`, that you have told the caller."""
    who, note, happened = scope.operator.id, body.note, body.resolution == "succeeded"
    if body.resolution == "told":
        return await scope.decide(id, lambda admin, key: admin.mark_told(key, who, note))
    return await scope.decide(
        id, lambda admin, key: admin.resolve(key, who, happened=happened, note=note)
    )


@router.get("/webhooks")
async def list_failing_webhooks(
    scope: Annotated[OperatorScope, needs("view", "resolve")], limit: Limit = 50
) -> FailingWebhooks:
    """The messages whose last attempt failed, oldest first."""
    found = await scope.ledger.call(messages.failing, tenant=scope.tenant, limit=limit + 1)
    return FailingWebhooks(found[:limit], more=len(found) > limit)


@router.post("/webhooks/retry")
async def retry_webhooks(scope: Annotated[OperatorScope, needs("resolve")]) -> Retried:
    """Has a running agent send every failing message now, and start its attempts afresh."""
    return Retried(await scope.ledger.call(messages.retry, None, tenant=scope.tenant))


@router.get("/report")
async def get_report(
    scope: Viewer,
    days: Annotated[int, Query(ge=1, le=figures.MOST_DAYS, description="1 goes by the hour.")] = 1,
    tool: Annotated[str, Query(max_length=200, description="Whose `steps` to give.")] = "",
) -> figures.Report:
    """Figures in all, for each tool, and over time."""
    return await scope.ledger.call(figures.report, tenant=scope.tenant, days=days, tool=tool)


async def _page(scope: OperatorScope, found: list[Operation], limit: int) -> Writes:
    last = (found[limit - 1].created_at, found[limit - 1].id) if len(found) > limit else None
    return Writes(await scope.explained(found[:limit]), _cursor(last))


def _cursor(place: search.Place | None) -> str | None:
    return place and f"{place[0]!r}_{place[1]}"


def _place(cursor: str | None) -> search.Place | None:
    time, _, key = (cursor or "").partition("_")
    return (float(time), key) if cursor else None


async def _explain(request: Request, error: Exception) -> Reply:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."[:300])
    if isinstance(error, LedgerDown):
        # Its own text names the database, and is in the log.
        doubt = " Your change may have been recorded." if error.uncertain else ""
        return problem(503, f"The ledger is unavailable.{doubt}")
    return problem(409, str(error))
