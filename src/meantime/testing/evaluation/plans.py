"""The tasks of an evaluation, checked, and the calls that they need."""

import hashlib
import json
import os
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.emulator import Script, ScriptError
from meantime.runtime import importing
from meantime.testing.callers.goal import Goal, goal_of
from meantime.testing.evaluation.options import Options
from meantime.testing.evaluation.records import CallRecord
from meantime.testing.scenarios import loading, task_format
from meantime.testing.scenarios.scenario_imports import ScenarioImports, assemble
from meantime.testing.scenarios.task_format import Task
from meantime.testing.simulation.timeline import printable

TOOL_FAULTS = ("slow_tool", "hang", "hang_after", "error", "lost_reply")
FAULTS = (*TOOL_FAULTS, "drop")


@dataclass(frozen=True)
class LoadedTask:
    imports: ScenarioImports
    goal: Goal
    # What plays the model: the agent's own, or the emulator with a brain or this script.
    is_real: bool
    script: Script | None
    is_virtual: bool
    # Of what decides a call's result, as far as it can be seen. A resumed run must match it.
    digest: str

    @property
    def name(self) -> str:
        return printable(self.imports.source.name)


@dataclass(frozen=True)
class Plan:
    """One call to make."""

    path: Path
    task: str
    trial: int
    fault: str | None = None
    # The tool that the fault strikes, or the second at which it does.
    tool: str | None = None
    at: float = 0.0

    @property
    def id(self) -> str:
        return ".".join(filter(None, (_slug(self.task), self.fault, str(self.trial))))


def load_all(paths: Iterable[str | os.PathLike[str]], options: Options) -> list[LoadedTask]:
    """A folder's scenarios stand in only if it holds no task."""
    files: list[Path] = []
    for path in paths:
        found = loading.find([path], (*task_format.SUFFIXES, *loading.SUFFIXES))
        files += [each for each in found if not loading.is_scenario(each.name)] or found
    tasks = [load(path, options) for path in dict.fromkeys(files)]
    named: dict[str, LoadedTask] = {}
    for task in tasks:
        if (other := named.setdefault(_slug(task.name), task)) is not task:
            problem = f"{other.imports.source.path} has this name too; give each its own 'name'"
            raise task.imports.source.error(("name",), problem)
    return tasks


def load(path: Path, options: Options) -> LoadedTask:
    source = loading.load(path) if loading.is_scenario(path.name) else loading.load(path, Task)
    agent = options.agent and importing.find(options.agent, "agent")
    imports = assemble(source, **{"agent": agent, **options.given})
    goal = goal_of(imports)
    _check(imports, goal)
    has_brain = "brain" in options.servers
    is_real = not (options.emulator or options.script or has_brain) and any(
        model._has_credentials for model in imports.agent._models
    )
    script = None if is_real or has_brain else _script(imports, options)
    is_virtual = source.scenario.time == "virtual" and not (
        is_real or options.speech or options.real_time
    )
    instructions = imports.agent._instructions
    decisive = [
        source.scenario.model_dump_json(),
        instructions if isinstance(instructions, str) else None,
        [repr(each) for each in imports.agent._declarations("per_tool")],
        [model.model for model in imports.agent._models] if is_real else repr(script),
        [options.agent, options.speech, is_virtual, options.conditions.seed],
        sorted((role, server.model or "") for role, server in options.servers.items()),
    ]
    digest = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]
    return LoadedTask(imports, goal, is_real, script, is_virtual, digest)


def calm(tasks: Sequence[LoadedTask], trials: int) -> list[Plan]:
    """Trial by trial, so that a run which stops early has tried every task."""
    return [
        Plan(task.imports.source.path, task.name, trial)
        for trial in range(1, trials + 1)
        for task in tasks
    ]


def faulty(tasks: Sequence[LoadedTask], done: Sequence[CallRecord], options: Options) -> list[Plan]:
    """Aimed by the calls without faults: at the tools that they ran, and within their length."""
    plans = []
    for trial in range(1, options.trials + 1):
        for task in tasks:
            calls = [call for call in done if call.task == task.name and call.is_scored]
            ran = {name for call in calls for name in call.tools}
            tools = [tool for tool in task.imports.tools if tool.name in ran]
            tools.sort(key=lambda tool: not tool.policy.is_write)
            common = (task.imports.source.path, task.name, trial)
            if tools:
                aim = tools[(trial - 1) % len(tools)].name
                plans += [Plan(*common, fault, tool=aim) for fault in TOOL_FAULTS]
            if calls:
                share = random.Random(f"{options.conditions.seed} {common[1:]}").uniform(0.1, 0.8)
                plans.append(Plan(*common, "drop", at=share * min(c.seconds for c in calls)))
    return plans


def _check(imports: ScenarioImports, goal: Goal) -> None:
    source, task = imports.source, imports.source.scenario
    if any(t.policy.is_write for t in imports.tools) and not (imports.reset and imports.state):
        raise source.error(
            ("reset" if imports.state else "state",),
            "a model that nobody scripted may make any of the agent's writes, so a task needs "
            "both 'reset' and 'state' functions, over data that is not production's",
        )
    expect = task.expect
    has_end = expect.state is not None or expect.ended or expect.stages or expect.webhooks
    if not (isinstance(task, Task) or has_end or goal.wants or goal.needs):
        raise source.error(
            ("expect",),
            "this scenario needs no tool and expects no state, so as a task any call would pass it",
        )
    writes = [tool.name for tool in imports.tools if tool.policy.is_write]
    for index, want in enumerate(task.wants or () if isinstance(task, Task) else ()):
        if want.call not in writes:
            problem = f"there is no write {want.call}. {checks.suggestion(want.call, writes)}"
            raise source.error(("wants", index, "call"), problem)
        known = list(imports.tools[want.call].signature.parameters.get("properties", ()))
        for name in want.args.keys() - known:
            problem = f"{want.call} has no such argument. {checks.suggestion(name, known)}"
            raise source.error(("wants", index, "args", name), problem)


def _script(imports: ScenarioImports, options: Options) -> Script:
    source, task = imports.source, imports.source.scenario
    if options.script:
        return Script.load(options.script)
    if not (isinstance(task, Task) and task.script):
        key = imports.agent._model._key_variable
        raise ConfigError(
            f"Nothing can answer for the model in {source.path}. Set {key} for the agent's own, "
            "or pass --brain-url for a language model, or --script for the emulator's rules."
        )
    try:
        return Script.load(source.path.parent / task.script)
    except ScriptError as error:
        raise source.error(("script",), str(error)) from None


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.casefold()).strip("-") or "task"
