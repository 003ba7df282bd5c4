"""`meantime check`: everything that can be checked without dialling."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any

import typer

from meantime.cli import language_report, stage_report
from meantime.cli.options import AgentArgument, Format, FormatOption, ProtocolOption, load_agent
from meantime.cli.tables import print_table
from meantime.core.calls import Declaration
from meantime.core.text import lookup
from meantime.engine.background import stranded
from meantime.migrate.thinking_hacks import describe_hack, find_hack
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.model import Gemini
from meantime.models.gemini.profiles import is_known
from meantime.models.gemini.tts import GeminiTTS
from meantime.models.settings import ModelSettings
from meantime.tools.decorator import Tool
from meantime.tools.toolbox import Toolbox

# Google's advice: with more, the model chooses badly and its audio can fade.
_MANY_TOOLS = 20
_VOICE = "generationConfig.speechConfig.voiceConfig.prebuiltVoiceConfig.voiceName"
_HEADINGS = ("Tool", "Risk", "Mode", "Timeout", "Retries", "Who", "Consent", "Exposes")

Ledger = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Name its unfinished writes that this agent cannot run."),
]


def check(
    agent: AgentArgument = None,
    output: FormatOption = Format.TEXT,
    ledger: Ledger = None,
    protocol: ProtocolOption = None,
) -> None:
    """Validate an agent's tools, policy and model settings, and print the policy table."""
    loaded = load_agent(agent, protocol)
    models = loaded._models
    first, *_ = [loaded._checked(model) for model in models]
    loaded._load_files()
    tools = list(loaded._engine._toolbox)
    declared = loaded._engine._toolbox.declarations(first.capabilities.blocking)
    warnings = [warning for tool in tools for warning in _warnings(tool, declared[tool.name])]
    if len(tools) >= _MANY_TOOLS:
        warnings.append(f"There are {len(tools)} tools. Live models work best with fewer than 20.")
    about_models = (_model_warnings(model, loaded._instructions) for model in models)
    warnings += dict.fromkeys(warning for each in about_models for warning in each)
    voices = {lookup(getattr(model, "_settings", {}), _VOICE) for model in loaded._models}
    if isinstance(tts := loaded._tts, GeminiTTS) and (others := voices - {None, tts.voice}):
        warnings.append(f"GeminiTTS speaks as {tts.voice}, and the model as {min(others)}.")
    languages = language_report.report(loaded)
    stages = stage_report.rows(loaded._engine)
    warnings += languages.warnings + stage_report.warnings(stages)
    if ledger:
        warnings += _stranded(loaded._engine._toolbox, ledger)
    rows = [_row(tool, declared[tool.name]) for tool in tools]
    listed = [{"model": model.model, "back_end": model._back_end} for model in models]
    webhooks = [{"address": w._address, "events": w._types} for w in loaded._engine._hooks.webhooks]
    if output is Format.JSON:
        report = {**listed[0], "models": listed, "tools": rows, "warnings": warnings}
        typer.echo(
            json.dumps(
                report | {"languages": languages.rows, "stages": stages, "webhooks": webhooks},
                indent=2,
            )
        )
        return
    typer.echo(", then ".join(f"{model.model} on {model._back_end}" for model in models))
    print_table(_HEADINGS, map(_cells, rows))
    stage_report.show(stages)
    for line in languages.lines:
        typer.echo(line)
    for webhook in webhooks:
        typer.echo(f"Webhook at {webhook['address']}: {', '.join(webhook['events'])}")
    for warning in warnings:
        typer.echo(f"Warning: {warning}")
    counts = f"{_count(len(rows), 'tool')} checked, {_count(len(warnings), 'warning')}"
    typer.echo(f"{counts}. Nothing was dialled.")


def _model_warnings(model: ModelSettings, instructions: object) -> Iterator[str]:
    if not isinstance(model, Gemini):
        from meantime.models.openai.shutdowns import announced

        yield from announced(model)
        return
    if isinstance(instructions, str) and (hack := find_hack(instructions)):
        yield (
            f"{describe_hack(hack)} ({hack[0]!r}), which can make 3.8 drop audio. "
            "Remove that text from the instructions."
        )
    if not is_known(model.model):
        yield f"{model.model} is unknown, and is treated as {Dialler(model).profile.name}."


def _stranded(toolbox: Toolbox, url: str) -> list[str]:
    # SQLAlchemy is slow to import, and most checks do without it.
    from meantime.ledger.database import Database
    from meantime.ledger.store import Store

    with closing(Database(url)) as database:
        # This runs before a deploy, so it must not migrate the ledger.
        database.revision(must_exist=True)
        return stranded.describe(toolbox, Store(database).unfinished())


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _row(tool: Tool, declaration: Declaration) -> dict[str, Any]:
    policy, model = tool.policy, tool.output.model
    return {
        "name": tool.name,
        "risk": policy.risk.name,
        "mode": "blocking" if declaration.blocking else "non_blocking",
        "timeout": policy.timeout,
        "retries": policy.retries,
        "anonymous": policy.anonymous,
        "roles": sorted(policy.roles),
        "allow": policy.allow and getattr(policy.allow, "__name__", "a rule"),
        "prepare": policy.prepare and getattr(policy.prepare, "__name__", "a function"),
        "confirm": sorted(policy.confirm_by),
        "approvals": policy.approval.count if policy.approval else 0,
        "idempotent": policy.idempotent,
        "expose": tool.output.paths,
        "returns": model and model.__name__,
        "parameters": declaration.parameters,
    }


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    who = "anyone" if row["anonymous"] else " or ".join(row["roles"]) or "identified"
    consent = [
        row["prepare"] and f"prepared by {row['prepare']}",
        " or ".join(row["confirm"]),
        row["approvals"] and f"{row['approvals']} approving",
    ]
    exposed = row["returns"] or "everything" if row["expose"] is None else row["expose"]
    return (
        row["name"],
        row["risk"],
        row["mode"].upper(),
        f"{row['timeout']:g} s",
        str(row["retries"]),
        f"{who}, if {row['allow']}" if row["allow"] else who,
        ", then ".join(filter(None, consent)) or "-",
        exposed if isinstance(exposed, str) else ", ".join(exposed) or "nothing",
    )


def _warnings(tool: Tool, declaration: Declaration) -> list[str]:
    policy = tool.policy
    returns_nothing = tool.signature.returns is type(None)
    problems = {
        "sends its whole result to the model. List the fields in expose=, or return a pydantic "
        "model": tool.output.paths is None and not tool.output.model and not returns_nothing,
        "has no docstring, so the model must guess what it is for": not tool.signature.description,
        "is a write that any caller may use. Give it roles= or allow=": (
            policy.is_write and not (policy.roles or policy.allow)
        ),
        "declares neither idempotent=True nor reconcile=, so an operator must settle each "
        "timeout or crash": policy.is_write and not (policy.idempotent or policy.reconcile),
        "would block, but this model never waits for a tool": (
            policy.blocking and not declaration.blocking
        ),
    }
    return [f"{tool.name} {problem}." for problem, applies in problems.items() if applies]
