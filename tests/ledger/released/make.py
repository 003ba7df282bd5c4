"""Fills a ledger through real calls, and dumps it while they are still going on.

    python -m tests.ledger.released.make

Run it once for each format that is released. Never make a released format's dump again: it stands
for the ledgers that users have.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from meantime import Approval, Context, Limits, Risk, ToolError, tool
from meantime.ledger import migrations
from meantime.server.telephone.shared_state import SharedState
from tests.server.console.support import ask, call, hang_up, operator
from tests.server.support import eventually, served
from tests.support.receiver import Receiver
from tests.support.sqlite_dump import statements_of

HERE = Path(__file__).parent


def tools(reconcile, prepare=None):
    """Stored writes are bound to these signatures, so they must not change."""
    approval = Approval(2, role="supervisor", when=lambda ctx, args: args.amount > 10)
    options = {"approval": approval, "reconcile": reconcile, "concurrency": 1, "timeout": 60}

    @tool(Risk.WRITE_HIGH_RISK, confirm=False, expose="receipt", **options)
    async def refund(ctx: Context, order_id: str, amount: Decimal):
        if order_id == "failed":
            raise ToolError("That order cannot be refunded.")
        if order_id == "unknown":
            raise ConnectionResetError
        if order_id == "running":
            await asyncio.sleep(50)
        return {"receipt": 1}

    @tool(Risk.WRITE_HIGH_RISK, confirm="Close the account?", prepare=prepare)
    async def close_account():
        return "closed"

    return refund, close_account


async def fill(site):
    async def decide(action, finished, **body):
        path = f"/api/writes/{finished['operation_id']}/{action}"
        (await site.http.post(path, json=body, headers=operator())).raise_for_status()

    first = await call(site)
    await first.send("text", text="Refund my café order.")
    await first.model.next_text()
    for order_id in ("succeeded", "failed", "unknown"):
        await ask(first, "refund", order_id=order_id, amount=5)
    await decide("approve", await ask(first, "refund", order_id="proposed", amount=20))
    await decide("reject", await ask(first, "refund", order_id="cancelled", amount=20), note="No.")
    await hang_up(first)

    second = await call(site, "customer-8", tenant=None)
    await second.send("text", text="Close my account.")
    await second.model.next_text()
    await ask(second, "close_account")
    await second.model.call("refund", {"order_id": "running", "amount": 5})
    await second.until("tool_started", tool="refund")
    await second.model.call("refund", {"order_id": "ready", "amount": 5})
    await eventually(
        lambda: len({m["operation_id"] for m in second.of("write_changed", tool="refund")}) == 2
    )
    records = site.app._service.records
    await SharedState(records).write("ending CA1", "<Response><Hangup/></Response>")
    await records.flush()


async def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ledger.db"
        agent = {"ledger": f"sqlite:///{path}", "limits": Limits(max_drain_seconds=0.1)}
        both = tools(lambda ctx, args: None, lambda ctx, args: {"balance": Decimal("4.50")})
        receiver = Receiver()
        receiver.usual = 503
        async with (
            receiver,
            served(
                *both,
                agent=agent | {"language": "es", "webhooks": [receiver.webhook()]},
                transcript_days=30,
            ) as site,
        ):
            await fill(site)
            await eventually(lambda: len(receiver.requests) > 1)
            with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(":memory:")) as copy:
                db.backup(copy)
                return "\n".join(["BEGIN TRANSACTION;", *statements_of(copy), "COMMIT;", ""])


if __name__ == "__main__":
    dump = HERE / f"{migrations.REVISIONS[-1]}.sql"
    if dump.exists():
        raise SystemExit(f"{dump.name} exists already.")
    dump.write_text(asyncio.run(main()), encoding="utf-8")
