"""`Stage`: a part of a call, with its own instructions and tools."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from meantime.core.caller import Caller
from meantime.core.errors import ConfigError

Prompt = str | Callable[[Caller], Any]

_NAME = re.compile(r"\w[\w .-]{0,63}")


class Stage:
    """A part of a call. A tool moves the call to it with `ctx.enter_stage(name)`.

    Args:
        name: What tools, events and the console call it.
        instructions: What the model is to do here, or a function of the caller that returns it.
        tools: The `@tool` functions that may be called here, beside the agent's own `tools`.
    """

    def __init__(
        self, name: str, instructions: Prompt, tools: Iterable[Callable[..., Any]] = ()
    ) -> None:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise ConfigError(
                f"A stage's name is 1 to 64 letters, digits, spaces or _ . -, not {name!r}."
            )
        if not (isinstance(instructions, str) or callable(instructions)):
            raise ConfigError(
                f"Stage {name}: instructions is a string, or a function of the caller."
            )
        if isinstance(tools, str) or not isinstance(tools, Iterable):
            raise ConfigError(f"Stage {name}: tools takes a list of @tool functions.")
        self.name, self.instructions, self.tools = name, instructions, tuple(tools)

    def __repr__(self) -> str:
        return f"Stage({self.name!r})"


def by_name(stages: Iterable[Stage]) -> dict[str, Stage]:
    """In the order given, so the first is where a call starts."""
    found: dict[str, Stage] = {}
    is_ordered = isinstance(stages, Iterable) and not isinstance(stages, set | frozenset)
    for stage in stages if is_ordered else [None]:
        if not isinstance(stage, Stage):
            raise ConfigError("stages takes a list of Stage(name, instructions, tools=[...]).")
        if stage.name in found:
            raise ConfigError(f"Two stages are named {stage.name}.")
        found[stage.name] = stage
    return found


def placed(
    everywhere: Iterable[Callable[..., Any]], stages: Iterable[Stage]
) -> list[tuple[Callable[..., Any], frozenset[str]]]:
    """Each tool once, with the stages that have it. The agent's own have none, which means all."""
    common, stages = list(everywhere), list(stages)
    staged: list[Callable[..., Any]] = []
    for stage in stages:
        for function in stage.tools:
            if function in common:
                name = getattr(function, "__name__", repr(function))
                raise ConfigError(
                    f"{name} is in the stage {stage.name} and in tools=, which every stage has. "
                    "Keep it in one of them."
                )
            staged += [] if function in staged else [function]
    return [(function, frozenset()) for function in common] + [
        (function, frozenset(stage.name for stage in stages if function in stage.tools))
        for function in staged
    ]
