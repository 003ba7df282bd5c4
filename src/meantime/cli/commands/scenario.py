"""`meantime scenario`: a recording becomes a regression test."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from meantime.cli.tables import visible
from meantime.core.errors import ConfigError


def scenario(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A file that Agent(record=...) wrote.")
    ],
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent", metavar="AGENT", help="file.py[:name] or module[:name], for the scenario."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new *.scenario.yaml. By default standard output."),
    ] = None,
    results: Annotated[
        bool, typer.Option("--results", help="Expect each tool's result, not only its status.")
    ] = False,
    until: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Leave out what came later.")
    ] = None,
) -> None:
    """Turn the recording of a conversation into a scenario for `meantime test`."""
    from meantime.testing.scenarios.from_recording import convert
    from meantime.testing.scenarios.loading import SUFFIXES, is_scenario

    if out and not is_scenario(out.name):
        raise ConfigError(f"End the name of {out} with {SUFFIXES[0]}, so that tests find it.")
    reference = agent and seen_from(out.parent if out else Path(), agent)
    converted = convert(recording, agent=reference, results=results, until=until)
    if out:
        save_new(out, converted.yaml)
        typer.echo(f"Wrote {out}. It holds what the caller said, so read it first.", err=True)
    else:
        typer.echo(converted.yaml.encode(), nl=False)
    for warning in converted.warnings:
        typer.echo(f"Warning: {visible(warning)}", err=True)
    if not agent:
        typer.echo("Warning: It names no agent. Add one, as in 'agent: shop.py'.", err=True)


def seen_from(folder: Path, agent: str) -> str:
    """A scenario names files relative to itself."""
    if not (named := re.fullmatch(r"(.+\.py)(:\w+)?", agent)):
        return agent
    file = Path(named[1])
    if not file.is_file():
        raise ConfigError(f"There is no Python file at {file}.")
    return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix() + (named[2] or "")


def save_new(path: Path, text: str) -> None:
    if path.exists():
        raise ConfigError(f"{path} exists, and may hold your edits. Remove it, or name another.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
