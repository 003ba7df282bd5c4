"""The `meantime` command."""

import io
import logging
import sys
from pathlib import Path

import typer

from meantime.cli import env_file
from meantime.cli.commands import operations, serve
from meantime.cli.commands.call import call
from meantime.cli.commands.check import check
from meantime.cli.commands.emulate import emulate
from meantime.cli.commands.eval import evaluate
from meantime.cli.commands.migrate import migrate
from meantime.cli.commands.probe import probe
from meantime.cli.commands.recording import recording
from meantime.cli.commands.render import render
from meantime.cli.commands.report import report
from meantime.cli.commands.scenario import scenario
from meantime.cli.commands.test import test
from meantime.cli.commands.webhooks import webhooks
from meantime.core.errors import ConfigError, ModelError
from meantime.core.writes.ledger import LedgerDown, Refused
from meantime.emulator import ScriptError

app = typer.Typer(
    help="Voice agents on Gemini Live whose tools are slow, fail, and sometimes move money.",
    no_args_is_help=True,
    add_completion=False,
    # The pretty ones can print local variables, and so the key.
    pretty_exceptions_enable=False,
)
app.command()(serve.demo)
app.command()(serve.dev)
app.command()(serve.serve)
app.command()(call)
app.command()(check)
app.command()(test)
app.command("eval")(evaluate)
app.command()(scenario)
app.add_typer(recording, name="recording")
app.command()(emulate)
app.command()(probe)
app.command()(render)
app.add_typer(operations.approvals, name="approvals")
app.add_typer(operations.writes, name="writes")
app.add_typer(operations.audit, name="audit")
app.add_typer(webhooks, name="webhooks")
app.command()(report)
app.command()(migrate)


# `dev` reads it afresh at each restart. Production and tests take no settings by accident.
_WITHOUT_ENV_FILE = ("dev", "serve", "test", "scenario", "recording", "migrate")


@app.callback()
def _read_env_file(context: typer.Context) -> None:
    if context.invoked_subcommand not in _WITHOUT_ENV_FILE:
        env_file.load(Path(".env"), required=False)


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        app()
    except (ConfigError, ModelError, ScriptError, LedgerDown, Refused) as error:
        sys.exit(f"Error: {error}")
