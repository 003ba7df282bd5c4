"""An agent's tools, with the policy file applied, and how they are declared to a model."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from meantime.core import checks
from meantime.core.calls import Blocking, Declaration
from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import Action
from meantime.language.phrases import phrases_in
from meantime.language.translations import every_line
from meantime.tools import context_use
from meantime.tools.decorator import CANCEL_LOOKUP, MARK, REPLACES_PREVIOUS, Deferred, Tool
from meantime.tools.policy import make_policy
from meantime.tools.risk import READS, Risk
from meantime.tools.stages import Stage, placed

_REPLACES_PREVIOUS = {
    "type": "BOOLEAN",
    "description": "True only if the caller corrected the previous, unfinished call to this tool "
    "and no longer wants its answer.",
}


class Toolbox:
    def __init__(self, tools: Iterable[Tool], deferred: Iterable[Deferred] = ()) -> None:
        self._deferred = list(deferred)
        self._tools: dict[str, Tool] = {}
        self._declared: dict[Blocking, dict[str, Declaration]] = {}
        for tool in tools:
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ConfigError(f"Two tools are named {tool.name}. Give one another name=.")
        # Each write, under its name and its former ones.
        self.writes: dict[str, Tool] = {}
        for tool in self:
            for name in (tool.name, *tool.policy.formerly) if tool.policy.is_write else ():
                if (other := self.writes.setdefault(name, tool)) is not tool:
                    raise ConfigError(
                        f"Both {other.name} and {tool.name} claim the stored writes of {name}. "
                        "Take it out of formerly=."
                    )

    @classmethod
    def of(
        cls, functions: "Iterable[Callable[..., Any]] | Toolbox", stages: Iterable[Stage] = ()
    ) -> "Toolbox":
        if isinstance(functions, Toolbox):
            return functions
        if not isinstance(functions, Iterable):
            raise ConfigError("tools takes a list of @tool functions.")
        tools, deferred = [], []
        for function, names in placed(functions, stages):
            if isinstance(mark := getattr(function, MARK, None), Deferred):
                deferred.append(replace(mark, stages=names))
            else:
                tools.append(_tool_of(function, names))
        return cls(tools, deferred)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The claims of every language count at all times, since a model may change unasked."""
        return tuple(
            Action(
                tool.name,
                tool.signature.description,
                every_line(tool.policy.claims),
                tool.policy.is_write,
            )
            for tool in self
        )

    @cached_property
    def guards(self) -> dict[str, str]:
        """The mode of each tool whose claim guard is on."""
        return {tool.name: tool.policy.guard for tool in self if tool.policy.guard != "off"}

    def waiting_lines(self, language: str) -> list[str]:
        """The tools' own, and then the built-in ones."""
        own = (tool.policy.waiting.pick(language) for tool in self if tool.policy.waiting)
        lines = (*(line for each in own for line in each), *phrases_in(language).waiting_lines)
        return list(dict.fromkeys(lines))

    @property
    def verbatim(self) -> list[str]:
        return [tool.name for tool in self if tool.policy.verbatim and tool.policy.confirm_by]

    @cached_property
    def languages(self) -> list[str]:
        """Those that any tool has words in."""
        policies = (tool.policy for tool in self)
        texts = (text for p in policies for text in (p.read_back, p.waiting, p.claims) if text)
        return list(dict.fromkeys(language for text in texts for language in text.languages))

    @cached_property
    def may_collect_digits(self) -> bool:
        return any(context_use.may_collect_digits(tool.function) for tool in self)

    def check_stage_names(self, stages: Collection[str]) -> None:
        for tool in self if stages else ():
            for name in context_use.stages_entered(tool.function):
                if name is not None and name not in stages:
                    hint = checks.suggestion(str(name), stages)
                    raise ConfigError(
                        f"Tool {tool.name} enters {name!r}, which is no stage. {hint}"
                    )

    def with_policy(self, path: str | os.PathLike[str] | None) -> "Toolbox":
        """The tools as they will run. Deferred ones are loaded now, as the file is."""
        if self._deferred:
            loaded = [_tool_of(each.load(), each.stages) for each in self._deferred]
            return Toolbox([*self, *loaded]).with_policy(path)
        if path is None:
            return self
        # PyYAML is slow to import, and most agents have no policy file.
        from meantime.tools.policy_file import load_policy

        overrides = load_policy(path, list(self._tools))
        return Toolbox(_overridden(tool, overrides.get(tool.name, {}), path) for tool in self)

    def declarations(self, blocking: Blocking) -> dict[str, Declaration]:
        if blocking not in self._declared:
            declared = {tool.name: _declaration(tool, blocking) for tool in self}
            slow = [
                tool.name
                for tool in self
                if tool.policy.risk is Risk.READ_SLOW and not declared[tool.name].blocking
            ]
            if slow:
                declared[CANCEL_LOOKUP] = _cancel_lookup(slow)
            self._declared[blocking] = declared
        return self._declared[blocking]


def _tool_of(function: Callable[..., Any], stages: frozenset[str]) -> Tool:
    tool = getattr(function, MARK, None)
    if not isinstance(tool, Tool):
        name = getattr(function, "__name__", repr(function))
        raise ConfigError(f"{name} is not a tool. Decorate it, as in @tool(Risk.READ_SLOW).")
    if tool.signature.is_method and not inspect.ismethod(function):
        raise ConfigError(f"Tool {tool.name} is a method. Pass it from an instance.")
    # What was passed in carries the instance, and any decorator above ours.
    return replace(tool, function=function, stages=stages)


def _overridden(tool: Tool, overrides: dict[str, Any], path: object) -> Tool:
    options = {**tool.options, **overrides}
    if overrides.get("confirm") and tool.options.get("confirm"):
        options["confirm"] = tool.options["confirm"]
    try:
        if tool.policy.is_write and options["risk"] in READS:
            raise ConfigError("a file cannot make a write a read: it would run without consent.")
        return replace(tool, options=options, policy=make_policy(options, tool.signature.names))
    except ConfigError as error:
        raise ConfigError(f"{path}: tool {tool.name}: {error}") from None


def _declaration(tool: Tool, blocking: Blocking) -> Declaration:
    if blocking == "never":
        # A default yields to the model. An explicit request stands, for the client to refuse.
        blocks = bool(tool.options.get("blocking"))
    else:
        blocks = blocking == "always" or tool.policy.blocking
    parameters = tool.signature.declared
    if not blocks and not tool.policy.is_write:
        properties = parameters["properties"] | {REPLACES_PREVIOUS: _REPLACES_PREVIOUS}
        parameters = parameters | {"properties": properties}
    description = tool.signature.description
    return Declaration(tool.name, description, parameters, blocks, tool.policy.scheduling)


def _cancel_lookup(slow_reads: list[str]) -> Declaration:
    which = {"type": "STRING", "enum": slow_reads, "description": "Leave out for the latest."}
    return Declaration(
        CANCEL_LOOKUP,
        "Drop an unfinished lookup because the caller no longer wants its answer.",
        {"type": "OBJECT", "properties": {"tool": which}},
        blocking=False,
    )
