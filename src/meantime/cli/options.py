"""Arguments that several commands share, and the agent and caller that they name."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from meantime.core.caller import Caller
from meantime.models.by_name import speaking
from meantime.runtime import importing
from meantime.runtime.agent import Agent

DEFAULT_CALLER = "customer-7"


class Format(enum.StrEnum):
    TEXT = "text"
    JSON = "json"


class Protocol(enum.StrEnum):
    GEMINI = "gemini"
    OPENAI = "openai"


ProtocolOption = Annotated[
    Protocol | None,
    typer.Option(
        case_sensitive=False,
        help="Use the agent's model of this protocol, or that protocol's default model.",
        show_default=False,
    ),
]
AgentArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[AGENT]",
        help="file.py[:name] or module[:name]. By default the built-in demo.",
        show_default=False,
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print.")]
EmulatorOption = Annotated[
    bool, typer.Option("--emulator", help="Use the emulator even if there are credentials.")
]
ScriptOption = Annotated[
    Path | None, typer.Option(help="Use the emulator, with this script of rules.")
]
CallerOption = Annotated[str, typer.Option(help="The caller's id. Empty for an anonymous caller.")]
RoleOption = Annotated[
    list[str] | None,
    typer.Option(help="A role of the caller. By default all that the tools name."),
]


def load_agent(spec: str | None, protocol: Protocol | None = None) -> Agent:
    agent: Agent = importing.find(spec or "meantime.demo", "agent")
    if protocol:
        agent._chosen_models = speaking(protocol, agent._models)
    return agent


def chosen_caller(agent: Agent, caller: str, roles: list[str] | None) -> Caller:
    named = {name for tool in agent._engine._toolbox for name in tool.policy.roles}
    return Caller(caller, roles=roles or named) if caller else Caller(None)
