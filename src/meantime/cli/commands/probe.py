"""`meantime probe`: which of meantime's assumptions about the service hold."""

import asyncio
import dataclasses
import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from meantime.cli.options import Format, FormatOption, ProtocolOption, load_agent
from meantime.cli.tables import visible
from meantime.core.errors import ConfigError
from meantime.models.by_name import model_named, speaking
from meantime.models.gemini.model import Gemini

if TYPE_CHECKING:
    from meantime.probe.run import Finding, Probe, Verdict

_FAILS, _INCONCLUSIVE = 1, 3


def probe(
    agent: Annotated[
        str | None,
        typer.Argument(
            metavar="[AGENT]",
            help="file.py[:name] or module[:name], for its model settings. No tool is run.",
            show_default=False,
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A model's id, in place of an agent.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CHECK", help="Run only this check. Repeatable.")
    ] = None,
    max_dollars: Annotated[float, typer.Option(help="The most to spend, at list prices.")] = 0.5,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before dialling.")] = False,
    format: FormatOption = Format.TEXT,
    protocol: ProtocolOption = None,
) -> None:
    """Check meantime's assumptions against the real service. Needs a key, and costs money."""
    from meantime.probe.run import Probe

    if agent and model:
        raise ConfigError("Give an agent or --model, not both.")
    loaded = load_agent(agent) if agent else None
    models = loaded._models if loaded else [model_named(model) if model else Gemini()]
    chosen = (speaking(protocol, models) if protocol else models)[0]
    if model and chosen is not models[0]:
        raise ConfigError(f"{model} is not a {protocol} model's id. Name it in an agent instead.")
    if not chosen._has_credentials:
        raise ConfigError(f"probe talks to the real service. {chosen._key_advice}")
    run = Probe(chosen, max_dollars=max_dollars, only=only or (), tts=loaded and loaded._tts)
    typer.echo(_plan(run), err=True)
    if not yes:
        _ask()
    findings = asyncio.run(_collect(run, to_stderr=format is Format.JSON))
    counts = Counter(finding.verdict for finding in findings)
    typer.echo(_as_json(run, findings) if format is Format.JSON else _summary(run, counts))
    raise typer.Exit(_FAILS if counts["fails"] else _INCONCLUSIVE if counts["inconclusive"] else 0)


def _plan(run: "Probe") -> str:
    dialler, budget = run.shared.dialler, run.budget
    prices = "your prices" if budget.prices else "list prices"
    if budget.priced_as != dialler.model:
        prices = f"the prices of {budget.priced_as}, since this model has none listed"
    return (
        f"Checks to run on {dialler.model} at {dialler.endpoint.host}: {len(run.assumptions)}.\n"
        f"They will cost at most ${_dollars(budget.bound)} at {prices}."
    )


def _ask() -> None:
    # Not typer.confirm, which writes part of its prompt to standard output.
    typer.echo("Go ahead? [y/N] ", err=True, nl=False)
    if typer.get_text_stream("stdin").readline().strip().lower() not in ("y", "yes"):
        raise ConfigError("Nothing was dialled. Answer y, or pass --yes.")


async def _collect(run: "Probe", *, to_stderr: bool) -> "list[Finding]":
    findings = []
    async for finding in run.findings():
        findings.append(finding)
        lines = [f"{finding.name}: {finding.assumption}", finding.seen]
        if finding.effect:
            lines += [finding.effect, f"Setting to change: {finding.setting or 'none'}"]
        text = f"\n{'':14}".join(map(visible, lines))
        typer.echo(f"{finding.verdict:14}{text}", err=to_stderr)
    return findings


def _summary(run: "Probe", counts: "Counter[Verdict]") -> str:
    lines = [
        f"\n{counts['holds']} hold, {counts['fails']} fail, {counts['inconclusive']} inconclusive. "
        f"Estimated cost: ${run.budget.spent:.3f}."
    ]
    if run.skipped:
        lines.append(f"Not relied on with this model and its settings: {', '.join(run.skipped)}.")
    if run.shared.scripted:
        lines.append("This was meantime's emulator, so it says nothing about the real service.")
    return "\n".join(lines)


def _as_json(run: "Probe", findings: "list[Finding]") -> str:
    report = {
        "model": run.shared.dialler.model,
        "host": run.shared.dialler.endpoint.host,
        "emulator": run.shared.scripted,
        "max_dollars": run.budget.bound,
        "estimated_dollars": round(run.budget.spent, 4),
        "checks": [dataclasses.asdict(finding) for finding in findings],
        "skipped": run.skipped,
    }
    return json.dumps(report, indent=2)


def _dollars(amount: float) -> str:
    return f"{amount:.2f}" if round(amount, 2) == amount else f"{amount:g}"
