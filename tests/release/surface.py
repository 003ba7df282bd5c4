"""Everything that users may depend on, as text. As a program, it rewrites public_api.txt."""

import enum
import inspect
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_origin, get_type_hints

import typer
from starlette.routing import Mount, WebSocketRoute

from meantime import Agent, cli, create_app
from meantime.server import CallBack, Twilio
from meantime.server.console import api
from meantime.testing import plugin
from tests.release import source

PINNED = Path(__file__).with_name("public_api.txt")
REGENERATE = "python -m tests.release.surface"

ADAPTERS = sorted(path.name for path in (source.SOURCE / "meantime/adapters").glob("[a-z]*"))
PACKAGES = ("adapters", "demo", "emulator", "events", "language", "server", "telemetry", "testing")
MODULES = [
    "meantime",
    *(f"meantime.{name}" for name in PACKAGES),
    *(f"meantime.adapters.{name}" for name in ADAPTERS),
]
# Users are handed these and never import them, so their members are public and their homes are not.
HANDED_OUT = [
    ("meantime.core.calls", "Fact"),
    ("meantime.server.app", "App"),
    *(("meantime.telemetry.stats", name) for name in ("Latency", "Silence", "Stats", "ToolStats")),
]
# Only meantime calls these.
INTERNAL = (".Bridge.__init__", ".Conversation.__init__", ".Messages.__init__")
INTERNAL += (".Session.__init__",)


def text():
    sections = {
        f"Written by `{REGENERATE}`.": [],
        **{module: _names(module) for module in MODULES},
        "Returned, and not to be imported": _handed_out(),
        "Commands": _commands(typer.main.get_command(cli.app), "meantime"),
        "pytest": _pytest_options(),
        "Routes": _routes(),
    }
    return "\n".join("\n".join([f"# {title}", *lines, ""]) for title, lines in sections.items())


def _names(module):
    names = sorted(source.exported(module))
    lines = [line for name in names for line in source.describe(module, name)]
    return [line for line in lines if not line.partition("(")[0].endswith(INTERNAL)]


def _handed_out():
    return [
        line.removeprefix(f"{module}.")
        for module, name in HANDED_OUT
        for line in source.describe(module, name)
        if ".__init__(" not in line
    ]


def _commands(command, title):
    yield title
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    options = sorted((p for p in command.params if p not in arguments), key=lambda p: p.opts)
    for parameter in (*arguments, *options):
        yield f"{title} {_parameter(parameter, command.callback)}"
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(child, f"{title} {name}")


def _parameter(parameter, function):
    """Types and defaults come from the function, since typer's own objects vary by version."""
    kinds = list(_kinds(get_type_hints(function)[parameter.name]))
    default = inspect.signature(function).parameters[parameter.name].default
    is_option = parameter.param_type_name == "option"
    names = [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name.upper()]
    words = ["/".join(names)]
    if enums := [kind for kind in kinds if isinstance(kind, enum.EnumType)]:
        words.append("|".join(choice.value for choice in enums[0]))
    elif is_option and bool not in kinds:
        words.append("VALUE")
    if list in kinds:
        words.append("...")
    if default is inspect.Parameter.empty:
        words.append("(required)")
    elif default is not None:
        words.append(f"(default {getattr(default, 'value', default)})")
    return " ".join(words)


def _kinds(hint):
    yield get_origin(hint) or hint
    for inner in get_args(hint):
        yield from _kinds(inner)


def _pytest_options():
    flags = []
    group = SimpleNamespace(addoption=lambda flag, **settings: flags.append(f"pytest {flag}"))
    plugin.pytest_addoption(SimpleNamespace(getgroup=lambda name: group))
    return sorted(flags)


def _routes():
    telephone = Twilio(
        "https://voice.example",
        auth_token="t" * 32,
        account_sid="AC" + "0" * 32,
        caller_id="+15555550199",
        call_back=CallBack(lambda ctx: None, name="Shop"),
    )
    app = create_app(Agent(""), authenticate=lambda connection, token: None, telephone=telephone)
    lines = []
    for route in app.routes:
        if isinstance(route, Mount):
            lines.append(f"{route.path} mounted")
        elif isinstance(route, WebSocketRoute):
            lines.append(f"{route.path} WebSocket")
        else:
            lines += [f"{route.path} {method}" for method in route.methods - {"HEAD"}]
    for path, methods in api.create(app._service.records).openapi()["paths"].items():
        for method, operation in methods.items():
            query = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
            lines.append(
                " ".join([f"/api{path}", method.upper(), *map("?{}".format, sorted(query))])
            )
    return sorted(lines)


if __name__ == "__main__":
    PINNED.write_text(text(), encoding="utf-8")
