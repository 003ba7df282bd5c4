"""Runs scenarios and their fault storms, and evaluates an agent on tasks, with its real tools."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meantime.testing.report import Failure, Report

if TYPE_CHECKING:
    from meantime.runtime.agent import Agent
    from meantime.testing.evaluation.results import Evaluation

__all__ = ["Evaluation", "Failure", "Report", "evaluate", "run"]


def __getattr__(name: str) -> Any:
    # Every pytest run imports this package, for the plugin, and should load little.
    if name == "Evaluation":
        from meantime.testing.evaluation.results import Evaluation

        return Evaluation
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def run(
    *paths: str | os.PathLike[str],
    faults: bool | Iterable[str] = False,
    seed: int = 0,
    agent: "Agent | None" = None,
    lifespan: Callable[[], Any] | None = None,
    reset: Callable[..., Any] | None = None,
    state: Callable[..., Any] | None = None,
    allow_hosts: Iterable[str] = (),
    protocol: str | None = None,
) -> Report:
    """Run scenario files, or folders of them, in this process. Raises ConfigError for a bad file.

    Args:
        paths: Files, or folders to search for `*.scenario.yaml`.
        faults: True for the whole storm, or the faults of one run, such as `["drop@2+0.5"]`.
        seed: Chooses the combinations of faults, and the runtime's jitter.
        agent: In place of the one that the files name. So are the next three.
        lifespan: Yields the tools' `ctx.deps`, in place of the agent's own lifespan.
        reset: Restores the business state.
        state: Returns the business state.
        allow_hosts: Other machines that the tools may reach.
        protocol: `gemini` or `openai`, in place of that of the agent's model.
    """
    import asyncio

    from meantime.core import checks
    from meantime.core.errors import ConfigError
    from meantime.testing.faults import storms
    from meantime.testing.faults.kinds import Fault
    from meantime.testing.simulation.running import Conditions

    if not paths:
        raise ConfigError("run() needs a scenario file, or a folder of them.")
    named = () if isinstance(faults, bool) else checks.strings("faults", faults)
    options = storms.Options(
        conditions=Conditions(seed, checks.strings("allow_hosts", allow_hosts)),
        storm=faults is True,
        protocol=protocol,
        faults=tuple(map(Fault.parse, named)),
        given={"agent": agent, "lifespan": lifespan, "reset": reset, "state": state},
    )
    in_a_loop = asyncio._get_running_loop() is not None
    return (storms.run_aside if in_a_loop else storms.run_all)(paths, options)


def evaluate(
    *paths: str | os.PathLike[str],
    trials: int = 1,
    faults: bool = False,
    seed: int = 0,
    agent: "Agent | None" = None,
    lifespan: Callable[[], Any] | None = None,
    reset: Callable[..., Any] | None = None,
    state: Callable[..., Any] | None = None,
    allow_hosts: Iterable[str] = (),
    caller_url: str | None = None,
    caller_model: str | None = None,
    judge_url: str | None = None,
    judge_model: str | None = None,
    brain_url: str | None = None,
    brain_model: str | None = None,
    emulator: bool = False,
    script: str | os.PathLike[str] | None = None,
    speech: bool = False,
    real_time: bool = False,
    jobs: int = 1,
    max_dollars: float | None = None,
    max_tokens: int | None = None,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    baseline: str | os.PathLike[str] | None = None,
) -> "Evaluation":
    """Score an agent on task files, or folders of them. Raises ConfigError for a bad file.

    `agent`, `lifespan`, `reset` and `state` take the place of what the files name. The other
    arguments are the flags of `meantime eval`. Without `out`, no file is written.
    """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from meantime.core import checks
    from meantime.core.errors import ConfigError
    from meantime.testing.evaluation import runner
    from meantime.testing.evaluation.options import Options, servers
    from meantime.testing.evaluation.results import Thresholds
    from meantime.testing.simulation.running import Conditions

    if not paths:
        raise ConfigError("evaluate() needs a task file, or a folder of them.")
    options = Options(
        conditions=Conditions(seed, checks.strings("allow_hosts", allow_hosts)),
        trials=trials,
        faults=faults,
        jobs=jobs,
        given={"agent": agent, "lifespan": lifespan, "reset": reset, "state": state},
        servers=servers(
            brain=(brain_url, brain_model),
            caller=(caller_url, caller_model),
            judge=(judge_url, judge_model),
        ),
        emulator=emulator,
        script=Path(script) if script else None,
        speech=speech,
        real_time=real_time,
        max_dollars=max_dollars,
        max_tokens=max_tokens,
    )

    def run_all() -> "Evaluation":
        return runner.run_all(
            paths,
            options,
            thresholds=Thresholds(at_least or {}, at_most or {}),
            out=Path(out) if out else None,
            resume=resume,
            baseline=Path(baseline) if baseline else None,
            progress=runner.Progress(),
        )

    if asyncio._get_running_loop() is None:
        return run_all()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run_all).result()
