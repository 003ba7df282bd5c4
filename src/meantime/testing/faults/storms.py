"""Runs scenarios: once in calm, then under each list of faults, shrinking what fails."""

import copy
import functools
import gc
import math
import multiprocessing
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from meantime.core import events
from meantime.core.errors import ConfigError
from meantime.models.by_name import speaking
from meantime.runtime import importing
from meantime.testing.checks.leaks import masked
from meantime.testing.faults import planning
from meantime.testing.faults.kinds import HAZARD_OF, Fault
from meantime.testing.report import Failure, Report, Result
from meantime.testing.scenarios import loading
from meantime.testing.scenarios.scenario_imports import ScenarioImports, assemble
from meantime.testing.simulation.running import Conditions, run_once
from meantime.testing.simulation.timeline import printable, timeline
from meantime.testing.simulation.trace import Trace

STALL_SECONDS = 0.1
_STALL_RETRIES = 2
_CHUNK = 8

Faults = tuple[Fault, ...]
Cues = dict[int, Any]


@dataclass(frozen=True, kw_only=True)
class Options:
    conditions: Conditions
    storm: bool = False
    # To replay one run.
    faults: Faults = ()
    jobs: int = 1
    # In place of what the files name: the agent by reference, or any part as an object.
    agent: str | None = None
    protocol: str | None = None
    given: dict[str, Any] = field(default_factory=dict)


class _Verdict(NamedTuple):
    faults: Faults
    landed: set[Fault]
    checks: list[str]
    goal_reached: bool | None


def run_all(paths: Iterable[str | os.PathLike[str]], options: Options) -> Report:
    options = replace(options, conditions=replace(options.conditions, pursues_goal=True))
    scenarios = [_imports(path, options) for path in loading.find(paths)]
    for imports in scenarios:
        _check(imports, options)
    with ExitStack() as stack:
        pool = None
        if options.storm and options.jobs > 1:
            context = multiprocessing.get_context("spawn")
            pool = ProcessPoolExecutor(options.jobs, context, initializer=_keep_stdout_clean)
            stack.callback(pool.shutdown, cancel_futures=True)
        # All the calm runs come first, so that none has a storm blowing beside it.
        storms = [_Storm(imports, options) for imports in scenarios]
        pending = [storm.start(pool) for storm in storms]
        verdicts = [list(each) for each in pending]
    results = [storm.result(found) for storm, found in zip(storms, verdicts, strict=True)]
    report = Report(results, options.conditions.seed)
    if options.faults and report.runs == len(results) and not report.failed:
        named = " ".join(map(str, options.faults))
        raise ConfigError(f"Nothing was tested: {named} found no place to strike.")
    return report


def run_aside(paths: Iterable[str | os.PathLike[str]], options: Options) -> Report:
    """For a thread whose own event loop is running."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run_all, paths, options).result()


class _Storm:
    def __init__(self, imports: ScenarioImports, options: Options) -> None:
        self._imports, self._options = imports, options
        self._calm = self._run_calm()

    def start(self, pool: ProcessPoolExecutor | None) -> Iterator[_Verdict]:
        imports, options, calm = self._imports, self._options, self._calm
        plans = [options.faults] if options.faults else []
        if options.storm:
            plans = planning.storm(imports, calm, options.conditions.seed)
        if calm.problems:
            return iter(())
        # Tools on real time reach something real, which two processes would share.
        if pool and imports.source.scenario.time == "virtual":
            work = functools.partial(_in_worker, imports.source.path, options, calm.cues)
            return pool.map(work, plans, chunksize=_CHUNK)
        return (_verdict(self._run(faults)) for faults in plans)

    def result(self, verdicts: list[_Verdict]) -> Result:
        source = self._imports.source
        result = Result(name=printable(source.name), path=str(source.path))
        failing: dict[str, list[Faults]] = {}
        for faults, landed, checks, goal_reached in (_verdict(self._calm), *verdicts):
            if faults and not (landed or checks):
                continue
            result.runs += 1
            result.failed += bool(checks)
            result.faults.update({fault.kind for fault in landed})
            result.hazards.update({HAZARD_OF[fault.kind] for fault in landed})
            if faults and goal_reached is not None and self._calm.goal_reached:
                result.goals[faults[0].kind, goal_reached] += 1
            for check in checks:
                failing.setdefault(check, []).append(faults)
        result.failures = [self._failure(check, runs) for check, runs in failing.items()]
        return result

    def _run(self, faults: Faults) -> Trace:
        cues = self._calm.cues if faults else None
        return run_once(self._imports, self._options.conditions, faults, cues)

    def _run_calm(self) -> Trace:
        """A first import or a busy machine can hold the loop once. A blocking call always does."""
        trace = self._run(())
        stalls = trace.stalls
        for _ in range(_STALL_RETRIES):
            if any(STALL_SECONDS <= seconds < math.inf for seconds in stalls.values()):
                trace = self._run(())
                stalls = {
                    name: seconds
                    if seconds == math.inf
                    else min(seconds, trace.stalls.get(name, 0))
                    for name, seconds in stalls.items()
                }
        for name, seconds in stalls.items():
            if seconds >= STALL_SECONDS:
                how = "on a blocking socket" if seconds == math.inf else f"for {seconds:.1f} s"
                trace.fail(
                    "blocking",
                    f"{name} holds the event loop {how}, which freezes every call. "
                    "Make it a plain def, or await what it waits for.",
                )
        return trace

    def _failure(self, check: str, runs: list[Faults]) -> Failure:
        faults = min(runs, key=len)
        trace = self._shrunk(faults, check) if faults else self._calm
        message = next(
            (problem.message for problem in trace.problems if problem.check == check), ""
        )
        source = self._imports.source
        secrets = source.scenario.secrets
        return Failure(
            scenario=printable(source.name),
            check=check,
            message=printable(masked(message, secrets))
            or "It passed when run again alone. If runs share a file or a server, use --jobs 1.",
            faults=[str(fault) for fault in trace.faults],
            runs=len(runs),
            replay=self._command(trace.faults),
            timeline=timeline(trace, secrets),
        )

    def _shrunk(self, faults: Faults, check: str) -> Trace:
        for left_out in faults if len(faults) > 1 else ():
            fewer = tuple(fault for fault in faults if fault != left_out)
            if check in _verdict(self._run(fewer)).checks:
                return self._shrunk(fewer, check)
        return self._run(faults)

    def _command(self, faults: Faults) -> str:
        options = self._options
        # The command line has no way to name these objects.
        if given := [f"{name}=..." for name, part in options.given.items() if part]:
            hosts = list(options.conditions.allow_hosts)
            arguments = [
                repr(str(self._imports.source.path)),
                f"faults={[str(fault) for fault in faults]}",
                f"seed={options.conditions.seed}",
                *([f"protocol={options.protocol!r}"] if options.protocol else []),
                *([f"allow_hosts={hosts}"] if hosts else []),
            ]
            return f"meantime.testing.run({', '.join([*arguments, *given])})"
        words = ["meantime", "test", str(self._imports.source.path)]
        words += ["--agent", options.agent] if options.agent else []
        words += ["--protocol", options.protocol] if options.protocol else []
        words += [word for fault in faults for word in ("--fault", str(fault))]
        words += [
            word for host in options.conditions.allow_hosts for word in ("--allow-host", host)
        ]
        return shlex.join([*words, "--seed", str(options.conditions.seed)])


def _imports(path: Path, options: Options) -> ScenarioImports:
    agent = options.agent and importing.find(options.agent, "agent")
    imports = assemble(loading.load(path), **{"agent": agent, **options.given})
    if options.protocol is None:
        return imports
    twin = copy.copy(imports.agent)
    twin._chosen_models = speaking(options.protocol, twin._models)
    return replace(imports, agent=twin)


def _check(imports: ScenarioImports, options: Options) -> None:
    source = imports.source
    writes = any(tool.policy.is_write for tool in imports.tools)
    if (options.storm or options.faults) and writes and not (imports.reset and imports.state):
        raise source.error(
            ("reset" if imports.state else "state",),
            "faults run the agent's writes hundreds of times, so they need both 'reset' and "
            "'state' functions, over data that is not production's",
        )
    for fault in options.faults:
        if not 1 <= fault.step <= len(source.scenario.steps):
            raise ConfigError(f"{source.path} has no step {fault.step}, which {fault} names.")


def _verdict(trace: Trace) -> _Verdict:
    if _was_overtaken(trace):
        trace.landed.update(fault for fault in trace.faults if fault.kind == "overtaken")
    checks = list(dict.fromkeys(check for check, _ in trace.problems))
    return _Verdict(trace.faults, trace.landed, checks, trace.goal_reached)


def _was_overtaken(trace: Trace) -> bool:
    order = {call.call_id: index for index, call in enumerate(trace.of(events.ToolCalled))}
    answered: Sequence[int] = [order[t.call_id] for t in trace.told if t.call_id in order]
    return list(answered) != sorted(answered)


_worker_imports: dict[Path, ScenarioImports] = {}


def _in_worker(path: Path, options: Options, cues: Cues, faults: Faults) -> _Verdict:
    if path not in _worker_imports:
        _worker_imports[path] = _imports(path, options)
        # Or each full collection would walk every imported module.
        gc.freeze()
    return _verdict(run_once(_worker_imports[path], options.conditions, faults, cues))


def _keep_stdout_clean() -> None:
    """What a tool prints must not end up in the report."""
    sys.stdout = sys.stderr
