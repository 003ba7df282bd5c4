"""`meantime report`: the console's figures in the terminal."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from meantime.cli.commands.operations import Ledger, Tenant, opened
from meantime.cli.options import Format, FormatOption
from meantime.cli.tables import print_table, visible
from meantime.core import checks
from meantime.core.errors import ConfigError

if TYPE_CHECKING:
    from meantime.ledger.figures import Report, ToolFigures

# Two tables, so that each fits 80 columns.
_OUTCOMES = ("Calls", "OK", "Timeout", "Cancelled", "Retries", "Peak")
_TIMES = ("Latency P50 / P95", "First audio", "Mean dead air")


def report(
    days: Annotated[
        int, typer.Option(min=1, max=366, help="1 is the last 24 hours. More are days in UTC.")
    ] = 1,
    tool: Annotated[str, typer.Option(help="Show this tool over time.", show_default=False)] = "",
    tenant: Tenant = None,
    ledger: Ledger = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print figures for the conversations that servers have recorded."""
    from meantime.ledger import figures

    with opened(ledger) as database:
        found = figures.report(database, tenant=tenant, days=days, tool=tool)
    if output is Format.JSON:
        typer.echo(json.dumps(asdict(found), indent=2))
    elif not found.totals.conversations:
        typer.echo(f"No conversations since {_time(found.since)} UTC. A server records them.")
    elif tool and tool not in found.tools:
        advice = checks.suggestion(tool, found.tools)
        raise ConfigError(f"{visible(tool)} was not called in that time. {advice}")
    else:
        _print(found, tool)


def _print(found: "Report", tool: str) -> None:
    totals = found.totals
    made_up = ", with the emulator's made-up tokens"
    results = ", ".join(f"{name} {count:,}" for name, count in totals.business_results.items())
    lines = {
        "Conversations": f"{totals.conversations:,}, {totals.seconds / 60:,.1f} minutes in all",
        "Dead air": f"{totals.dead_air:,.1f}s in all, {totals.longest_dead_air:.1f}s at most",
        "Without speech": f"{totals.without_speech:,.1f}s in all",
        "First audio": f"{_pair(totals.first_audio_p50, totals.first_audio_p95)} (P50 / P95)",
        "Claims caught": f"{totals.claims_caught:,}",
        "Reconnects": f"{totals.reconnects:,}",
        "Tokens": f"{totals.tokens:,}",
        "Cost": f"about ${totals.estimated_dollars:,.4f}{made_up if totals.scripted else ''}",
        "Results": results or "none",
    }
    print_table((f"Since {_time(found.since)} UTC", ""), lines.items())
    _print_tables("Tool", {**found.tools, "All tools": totals})
    steps = {_time(step.start): step for step in found.steps if step.conversations}
    _print_tables(f"{tool or 'All tools'}, from", steps)


def _print_tables(heading: str, rows: Mapping[str, "ToolFigures"]) -> None:
    for headings, cells in ((_OUTCOMES, _outcomes), (_TIMES, _times)):
        typer.echo()
        print_table((heading, *headings), ((name, *cells(row)) for name, row in rows.items()))


def _outcomes(figures: "ToolFigures") -> tuple[str, ...]:
    rates = (figures.success_rate, figures.timeout_rate, figures.cancellation_rate)
    shares = ("-" if rate is None else f"{rate:.1%}" for rate in rates)
    return f"{figures.calls:,}", *shares, f"{figures.retries:,}", str(figures.peak_parallel)


def _times(figures: "ToolFigures") -> tuple[str, ...]:
    return (
        _pair(figures.latency_p50, figures.latency_p95),
        _pair(figures.first_audio_p50, figures.first_audio_p95),
        f"{figures.dead_air / max(figures.conversations, 1):,.1f}s",
    )


def _pair(p50: float | None, p95: float | None) -> str:
    return "-" if p50 is None else f"{p50:.2f}s / {p95:.2f}s"


def _time(iso: str) -> str:
    return iso[:16].replace("T", " ")
