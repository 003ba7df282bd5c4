"""The figures printed at the end of a call."""

import typer

from meantime.cli.tables import print_table
from meantime.telemetry.stats import Latency, Silence, Stats, ToolStats

_RUNNING = ("Tool", "Calls", "P50 / P95", "OK", "Timeout", "Cancelled", "Retries", "Peak")
_HEARD = ("Tool", "Dead air", "Without speech", "First audio", "Claims caught")


def print_summary(stats: Stats, *, scripted: bool) -> None:
    usage, dollars = stats.usage, stats.estimated_dollars
    cost = "no listed price" if dollars is None else f"about ${dollars:.4f}"
    results = ", ".join(f"{name} {count}" for name, count in stats.business_results.items())
    lines = {
        "Length": f"{stats.seconds:.1f}s",
        "Dead air": _silence(stats.dead_air),
        "Without speech": _silence(stats.without_speech),
        "First audio": f"{_latency(stats.first_audio)} (P50 / P95)",
        "Peak parallel": str(stats.peak_parallel),
        "Claims caught": str(stats.claims_caught),
        "Reconnects": str(stats.reconnects),
        "Tokens": f"{usage.input_tokens} in ({usage.cached_tokens} cached), {usage.output_tokens} "
        f"out, {usage.tool_use_tokens} tool use, {usage.thought_tokens} thought",
        "Cost": f"{cost}, had the emulator's made-up tokens been real" if scripted else cost,
        "Results": results or "none",
    }
    typer.echo()
    print_table(("Summary", ""), lines.items())
    for headings, row in ((_RUNNING, _running), (_HEARD, _heard)) if stats.tools else ():
        typer.echo()
        print_table(headings, (row(name, tool) for name, tool in stats.tools.items()))


def _running(name: str, tool: ToolStats) -> tuple[str, ...]:
    rates = (tool.success_rate, tool.timeout_rate, tool.cancellation_rate)
    return (
        name,
        str(tool.calls),
        _latency(tool.latency),
        *("-" if rate is None else f"{rate:.0%}" for rate in rates),
        str(tool.retries),
        str(tool.peak_parallel),
    )


def _heard(name: str, tool: ToolStats) -> tuple[str, ...]:
    silences = (f"{silence.total:.1f}s" for silence in (tool.dead_air, tool.without_speech))
    return name, *silences, _latency(tool.first_audio), str(tool.claims_caught)


def _silence(silence: Silence) -> str:
    return f"{silence.total:.1f}s in all, {silence.longest:.1f}s at the longest"


def _latency(latency: Latency) -> str:
    return "-" if latency.p50 is None else f"{latency.p50:.1f}s / {latency.p95:.1f}s"
