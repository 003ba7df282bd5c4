"""`meantime webhooks`: the messages that their receivers have not accepted."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from meantime.cli.commands.operations import Ledger, Limit, Tenant, opened
from meantime.cli.options import Format, FormatOption
from meantime.cli.tables import print_table, visible
from meantime.core.writes.ledger import Refused

webhooks = typer.Typer(help="Webhook messages that are failing.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="A message's id, or `all`.")]
Address = Annotated[
    str | None, typer.Option("--to", metavar="ADDRESS", help="Only those listed with this address.")
]


@webhooks.command("list")
def list_failing(
    ledger: Ledger = None,
    tenant: Tenant = None,
    limit: Limit = 100,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the messages whose last attempt failed, oldest first."""
    from meantime.ledger.webhooks import messages

    with opened(ledger) as database:
        found = messages.failing(database, tenant=tenant, limit=limit)
    if output is Format.JSON:
        typer.echo(json.dumps([asdict(each) for each in found], indent=2))
        return
    rows = [
        (
            *(each.id, _time(each.at), each.type, each.address, f"{each.attempts}: {each.error}"),
            _time(each.next_attempt_at) if each.next_attempt_at else "given up",
        )
        for each in found
    ]
    if rows:
        print_table(("Id", "Happened (UTC)", "Type", "To", "Attempts", "Next (UTC)"), rows)
    if len(rows) in (0, limit):
        typer.echo("There may be more: raise --limit." if rows else "None.")


@webhooks.command()
def retry(message: Id, address: Address = None, ledger: Ledger = None) -> None:
    """Have a running agent send failing messages now, and start their attempts afresh."""
    from meantime.ledger.webhooks import messages

    with opened(ledger) as database:
        count = messages.retry(database, _chosen(message), address=address)
    _report(count, message, "Due now")


@webhooks.command()
def drop(message: Id, address: Address = None, ledger: Ledger = None) -> None:
    """Give up failing messages for good. The audit keeps what they were about."""
    from meantime.ledger.webhooks import messages

    with opened(ledger) as database:
        count = messages.drop(database, _chosen(message), address=address)
    _report(count, message, "Dropped")


def _chosen(message: str) -> str | None:
    return None if message == "all" else message.strip()


def _report(count: int, message: str, done: str) -> None:
    if not count and message != "all":
        raise Refused(f"No failing message has the id {visible(message)}.")
    typer.echo(f"{done}: {count} message{'s' * (count != 1)}.")


def _time(iso: str) -> str:
    return iso[:16].replace("T", " ")
