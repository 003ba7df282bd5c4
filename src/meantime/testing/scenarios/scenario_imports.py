"""Imports the agent and the functions that a scenario names."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.runtime import importing
from meantime.runtime.agent import Agent
from meantime.testing.scenarios.loading import Source
from meantime.tools.decorator import CANCEL_LOOKUP
from meantime.tools.toolbox import Toolbox


@dataclass(frozen=True)
class ScenarioImports:
    source: Source
    agent: Agent
    lifespan: Any
    reset: Callable[..., Any] | None
    state: Callable[..., Any] | None

    @property
    def tools(self) -> Toolbox:
        return self.agent._engine._toolbox

    @property
    def caller(self) -> Caller:
        return Caller(**self.source.scenario.caller.model_dump())


def assemble(source: Source, **given: Any) -> ScenarioImports:
    """What is given takes the place of what the file names."""
    # The agent comes last, so that if the fakes import it, it is the copy that they have.
    parts = {
        field: given.get(field) or _resolve(source, field)
        for field in ("lifespan", "reset", "state", "agent")
    }
    if not isinstance(parts["agent"], Agent):
        raise source.error(("agent",), "name an Agent, as in 'agent: shop.py'")
    parts["lifespan"] = parts["lifespan"] or parts["agent"]._lifespan
    imports = ScenarioImports(source, **parts)
    _check(imports)
    return imports


def _check(imports: ScenarioImports) -> None:
    source, scenario = imports.source, imports.source.scenario
    for field in ("lifespan", "reset", "state"):
        if (part := getattr(imports, field)) is not None and not callable(part):
            raise source.error((field,), "must be a function, since every run calls it anew")
    if scenario.expect.state is not None and imports.state is None:
        raise source.error(("expect", "state"), "needs a function, as in 'state: fakes.py:state'")
    names = [tool.name for tool in imports.tools]
    # A scenario may have the model invent a tool, if it says what comes of that.
    expected = [outcome.tool for outcome in scenario.expect.outcomes]
    called = {call.call for step in scenario.steps for call in step.batch}
    known = {*names, CANCEL_LOOKUP, *called.intersection(expected)}
    used: list[tuple[Any, str]] = [(("shared", i), name) for i, name in enumerate(scenario.shared)]
    used += [(("expect", "outcomes", i, "tool"), name) for i, name in enumerate(expected)]
    for i, step in enumerate(scenario.steps):
        tools = [step.cancel] if step.cancel else [call.call for call in step.batch]
        used += [(("steps", i, step.action), name) for name in tools]
    for place, name in used:
        if name not in known:
            raise source.error(place, f"there is no tool {name}. {checks.suggestion(name, names)}")


async def call_with(function: Callable[..., Any], deps: Any) -> Any:
    """For `reset` and `state`, which may be async, and get the deps if they need an argument."""
    try:
        inspect.signature(function).bind()
    except TypeError:
        value = function(deps)
    except ValueError:  # A built-in, such as a list's clear.
        value = function()
    else:
        value = function()
    return await value if inspect.isawaitable(value) else value


def _resolve(source: Source, field: str) -> Any:
    if (reference := getattr(source.scenario, field)) is None:
        return None
    try:
        return importing.find(reference, field, source.path.parent)
    except ConfigError as error:
        raise source.error((field,), str(error)) from None
