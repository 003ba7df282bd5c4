"""Runs scenarios, and the fault storms made from them, with real tools and an emulated model."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from meantime.testing.report import Failure, Report

if TYPE_CHECKING:
    from meantime.runtime.agent import Agent

__all__ = ["Failure", "Report", "run"]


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
