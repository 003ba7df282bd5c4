"""`meantime approvals`, `writes` and `audit`: what operators do, from any process."""

import csv
import enum
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meantime.cli.options import Format, FormatOption
from meantime.cli.tables import print_table, visible
from meantime.core.caller import Caller
from meantime.core.writes.operation import Operation, State
from meantime.runtime.recording import erasure as recorded
from meantime.server.console.writes import Write

if TYPE_CHECKING:
    from meantime.ledger.admin import Admin
    from meantime.ledger.database import Database

approvals = typer.Typer(help="Writes that wait for an operator's approval.", no_args_is_help=True)
writes = typer.Typer(help="The ledger of writes.", no_args_is_help=True)
audit = typer.Typer(help="The audit trail.", no_args_is_help=True)

_FORMULA = re.compile(r"(^|[;\t\r\n])(\s*[-=+@\uff1d\uff0b\uff0d\uff20])")

Ledger = Annotated[
    str | None,
    typer.Option(metavar="URL", help="By default MEANTIME_LEDGER, or sqlite:///meantime.db."),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="The write's id, or its first characters.")]
Name = Annotated[str, typer.Option("--as", metavar="NAME", help="Who you are, for the audit.")]
Roles = Annotated[list[str] | None, typer.Option("--role", help="A role that you hold.")]
Note = Annotated[str | None, typer.Option(help="Why, for the audit. The caller is not told.")]
Tenant = Annotated[str | None, typer.Option(help="Only this tenant's.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000, help="The most to list.")]


class Resolution(enum.StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TOLD = "told"


class Export(enum.StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"


@approvals.command("list")
def list_approvals(
    ledger: Ledger = None,
    tenant: Tenant = None,
    limit: Limit = 100,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the writes that await approval, oldest first."""
    with _admin(ledger) as admin:
        _print(admin.awaiting_approval(tenant=tenant, limit=limit), limit, output)


@approvals.command()
def approve(write: Id, name: Name, roles: Roles = None, ledger: Ledger = None) -> None:
    """Approve a write. With enough approvers, a running agent carries it out."""
    with _admin(ledger) as admin:
        op = admin.approve(write, name, roles or ())
    count = f"{len(op.approvers)} of {op.approvals_needed}"
    typer.echo(f"Approved, {count}: {visible(_request(op))}")


@approvals.command()
def reject(
    write: Id, name: Name, roles: Roles = None, note: Note = None, ledger: Ledger = None
) -> None:
    """Reject a write, which cancels it."""
    with _admin(ledger) as admin:
        op = admin.reject(write, name, roles or (), note)
    typer.echo(f"Rejected: {visible(_request(op))}")


@writes.command("list")
def list_writes(
    state: Annotated[State | None, typer.Option(case_sensitive=False, help="Only these.")] = None,
    undelivered: Annotated[
        bool, typer.Option("--undelivered", help="Only outcomes that the caller is still owed.")
    ] = False,
    ledger: Ledger = None,
    tenant: Tenant = None,
    limit: Limit = 100,
    output: FormatOption = Format.TEXT,
) -> None:
    """List writes, newest first."""
    with _admin(ledger) as admin:
        found = admin.writes(state=state, undelivered=undelivered, tenant=tenant, limit=limit)
    _print(found, limit, output)


@writes.command()
def resolve(
    write: Id,
    resolution: Annotated[
        Resolution,
        typer.Argument(
            case_sensitive=False,
            help="What became of an unknown write; `cancelled`, for one that has not started; "
            "or `told`, once you have told the caller.",
        ),
    ],
    name: Name,
    note: Note = None,
    ledger: Ledger = None,
) -> None:
    """Settle an unknown write, one that has not started, or an undelivered outcome."""
    with _admin(ledger) as admin:
        if resolution is Resolution.TOLD:
            op = admin.mark_told(write, name, note)
        elif resolution is Resolution.CANCELLED:
            op = admin.cancel(write, name, note)
        else:
            op = admin.resolve(write, name, happened=resolution is Resolution.SUCCEEDED, note=note)
    typer.echo(f"Recorded as {resolution}: {visible(_request(op))}")


@audit.command()
def verify(ledger: Ledger = None, output: FormatOption = Format.TEXT) -> None:
    """Check that no entry was altered or removed. Exits 1 if one was."""
    with _admin(ledger) as admin:
        found = admin.verify()
    if output is Format.JSON:
        report = {"entries": found.entries, "erased": found.erased, "problems": found.problems}
        typer.echo(json.dumps({"ok": not found.problems, **report}))
    else:
        intact = f"The audit is intact: {found.entries} entries, {found.erased} of them erased."
        typer.echo("\n".join(found.problems) or intact)
    raise typer.Exit(bool(found.problems))


@audit.command()
def export(
    output: Annotated[
        Export, typer.Option("--format", help="jsonl and json are both JSON Lines.")
    ] = Export.JSONL,
    since: Annotated[datetime | None, typer.Option(help="From this time on, in UTC.")] = None,
    ledger: Ledger = None,
) -> None:
    """Print the audit, oldest first."""
    from meantime.ledger.audit import COLUMNS

    with _admin(ledger) as admin:
        entries = admin.export(since.replace(tzinfo=UTC).timestamp() if since else None)
        if output is not Export.CSV:
            sys.stdout.writelines(f"{json.dumps(entry)}\n" for entry in entries)
            return
        table = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
        table.writerow(COLUMNS)
        table.writerows(map(_cell, entry.values()) for entry in entries)


@audit.command()
def erase(
    caller: Annotated[str, typer.Argument(help="The caller's id.")],
    name: Name,
    tenant: Annotated[str | None, typer.Option(help="The caller's tenant, if any.")] = None,
    ledger: Ledger = None,
    recordings: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Delete their recordings, here and in folders below."),
    ] = None,
) -> None:
    """Erase one caller's writes, conversations and details. The audit still verifies."""
    from meantime.ledger import erasure
    from meantime.ledger.admin import Admin

    who = Caller(caller, tenant=tenant)
    with opened(ledger) as database:
        # The search comes first, while the ledger still knows which calls were theirs.
        found = recordings and recorded.find(
            recordings, who, erasure.conversations_of(database, who)
        )
        _print_erasure(*(erased := Admin(database).erase(who, name)))
    if not any(erased):
        advice = "If they have a tenant, add --tenant." if tenant is None else "Check --tenant."
        typer.echo(f"Warning: the ledger holds nothing of that caller. {advice}", err=True)
    if not found:
        typer.echo("Any recordings of their calls remain. To delete them, add --recordings FOLDER.")
        return
    typer.echo(f"Deleted {found.delete()} recordings under {recordings}.")
    for problem in found.problems:
        typer.echo(f"Error: {visible(problem)}", err=True)
    if found.problems:
        raise typer.Exit(1)


@audit.command()
def prune(
    keep_days: Annotated[int, typer.Option(min=1, help="Erase what is older than this.")],
    name: Name,
    ledger: Ledger = None,
) -> None:
    """Erase old conversations, finished writes and their details. The audit still verifies."""
    with _admin(ledger) as admin:
        _print_erasure(*admin.prune(keep_days, name))


@contextmanager
def opened(url: str | None) -> Iterator["Database"]:
    # SQLAlchemy is slow to import, and most commands do without it.
    from meantime.ledger.database import Database

    database = Database(url)
    try:
        database.open(create=False)
        yield database
    finally:
        database.close()


@contextmanager
def _admin(url: str | None) -> Iterator["Admin"]:
    from meantime.ledger.admin import Admin

    with opened(url) as database:
        yield Admin(database)


def _cell(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    # A spreadsheet may split a line at a semicolon or tab too, and start a cell there.
    return _FORMULA.sub(r"\1'\2", text)


def _print_erasure(operations: int, entries: int, conversations: int) -> None:
    typer.echo(
        f"Erased {operations} writes, {conversations} conversations, and the details of "
        f"{entries} audit entries."
    )


def _print(found: list[Operation], limit: int, output: Format) -> None:
    if output is Format.JSON:
        typer.echo(json.dumps([asdict(Write.of(op)) for op in found], indent=2))
        return
    rows = [
        (op.id[:12], _time(op.created_at), op.caller.id or "anonymous", _request(op), _standing(op))
        for op in found
    ]
    if rows:
        print_table(("Id", "Asked (UTC)", "Caller", "Request", "Standing"), rows)
    if len(rows) in (0, limit):
        typer.echo("There may be more: raise --limit." if rows else "None.")


def _request(op: Operation) -> str:
    # Whole, since an approver answers for every argument.
    prepared = f", prepared as {json.dumps(op.prepared, ensure_ascii=False)}" if op.prepared else ""
    return f"{op.tool} {json.dumps(op.arguments, ensure_ascii=False)}{prepared}"


def _standing(op: Operation) -> str:
    if op.awaits_approval:
        who = f"{len(op.approvers)} of {op.approvals_needed} {op.approver_role or 'approvers'}"
        return f"{who}, until {_time(op.expires_at)}{', an additional one' * op.additional}"
    state = f"unknown, {op.state}" if op.status == "unknown" != op.state else op.state
    return ", ".join(filter(None, [state, op.reason, op.delivery and f"outcome {op.delivery}"]))


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
