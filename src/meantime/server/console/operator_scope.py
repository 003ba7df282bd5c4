"""What one operator's request may reach: their rights, and their tenant's part of the ledger."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Query, Request

from meantime.core.writes.operation import Operation
from meantime.ledger import search
from meantime.ledger.admin import Admin
from meantime.ledger.async_store import ThreadedDatabase
from meantime.server.console.auth import Operator, Right, role_for
from meantime.server.console.explained import ExplainedWrite, explained

T = TypeVar("T")

_Tenant = Annotated[
    str | None,
    Query(max_length=1000, description="The tenant that you mean. Any but your own is refused."),
]


class OperatorScope:
    """`tenant` is empty for callers with no tenant, and None for every tenant."""

    def __init__(self, operator: Operator, tenant: str | None, ledger: ThreadedDatabase) -> None:
        self.operator, self.tenant, self.ledger = operator, tenant, ledger

    async def admin(self, work: Callable[[Admin], T]) -> T:
        return await self.ledger.call(lambda database: work(Admin(database)))

    async def explained(self, ops: Sequence[Operation]) -> list[ExplainedWrite]:
        return await self.ledger.call(explained, ops, self.operator, self.tenant) if ops else []

    async def decide(self, key: str, decision: Callable[[Admin, str], Operation]) -> ExplainedWrite:
        op = await self.write(key)
        return (await self.explained([await self.admin(lambda admin: decision(admin, op.id))]))[0]

    # Below, another tenant's is answered exactly as one that does not exist.

    async def conversation(self, key: str) -> search.Conversation:
        if found := await self.ledger.call(search.one, key, tenant=self.tenant):
            return found
        raise HTTPException(403, "Your tenant has no such conversation.")

    async def write(self, key: str) -> Operation:
        op = await self.admin(lambda admin: admin.get(key))
        if op and self.tenant in (None, op.caller.tenant or ""):
            return op
        raise HTTPException(403, "Your tenant has no such write.")


def needs(*rights: Right) -> Any:
    """A dependency that gives an `OperatorScope` to an operator with any of these rights."""
    return Depends(_scope_for(rights))


def _scope_for(rights: tuple[Right, ...]) -> Callable[..., Awaitable[OperatorScope]]:
    async def scope(request: Request, tenant: _Tenant = None) -> OperatorScope:
        operator: Operator = request.scope["meantime.operator"]
        if not set(rights) & set(operator.rights):
            raise HTTPException(403, f"This needs the role {' or '.join(map(role_for, rights))}.")
        own = (operator.tenant or "") if operator.signed_in else tenant
        if tenant is not None and not (tenant == own and tenant.isprintable()):
            raise HTTPException(403, "That is not your tenant.")
        return OperatorScope(operator, own, request.app.state.records.reader)

    return scope
