"""`meantime recording`: a recorded call as sound."""

from pathlib import Path
from typing import Annotated

import typer

from meantime.cli.tables import visible
from meantime.runtime.recording import export as exporting
from meantime.runtime.recording.consents import Consent

recording = typer.Typer(help="Calls that Agent(record=...) has recorded.", no_args_is_help=True)


@recording.command()
def export(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A recording made with record_audio=True.")
    ],
    wav: Annotated[Path, typer.Option(metavar="OUT", help="A new WAV file.")],
    write: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Only this write's read-back and answer. Its first characters do."
        ),
    ] = None,
) -> None:
    """Save a call as two channels: the caller on the left, and what they heard on the right."""
    done = exporting.export(file, wav, write=write)
    typer.echo(f"Wrote {wav}: the call from {done.start:.1f} s to {done.end:.1f} s.")
    if done.consent:
        typer.echo(visible(_described(done.consent)))
    for warning in done.warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _described(consent: Consent) -> str:
    write = f"Write {consent.operation} ({consent.tool})"
    if consent.accepted is None:
        return f"{write} was proposed, and the recording notes no answer to it."
    return f"{write} was {'accepted' if consent.accepted else 'declined'} by {consent.by}."
