"""What an evaluation is asked to do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.testing.simulation.running import Conditions

Role = Literal["brain", "caller", "judge"]
MOST_TRIALS = 1000


@dataclass(frozen=True)
class Server:
    """Of chat completions."""

    url: str
    model: str | None


@dataclass(frozen=True, kw_only=True)
class Options:
    conditions: Conditions = field(default_factory=Conditions)
    trials: int = 1
    faults: bool = False
    jobs: int = 1
    # In place of what the files name: the agent by reference, or any part as an object.
    agent: str | None = None
    given: dict[str, Any] = field(default_factory=dict)
    servers: dict[Role, Server] = field(default_factory=dict)
    emulator: bool = False
    script: Path | None = None
    speech: bool = False
    speech_models: Path | None = None
    real_time: bool = False
    max_dollars: float | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if checks.count("trials", self.trials, least=1) > MOST_TRIALS:
            raise ConfigError(f"trials may be at most {MOST_TRIALS:,}.")
        checks.count("jobs", self.jobs, least=1)
        checks.flag("faults", self.faults)
        for unit in ("dollars", "tokens"):
            if (cap := getattr(self, f"max_{unit}")) is not None:
                checks.amount(f"max_{unit}", cap, unit=unit)
        if self.script and "brain" in self.servers:
            raise ConfigError("Give a script or a brain to answer for the model, not both.")
        if self.jobs > 1 and any(self.given.values()):
            raise ConfigError("Parallel calls run in other processes, which need files to import.")


def servers(**given: tuple[str | None, str | None]) -> dict[Role, Server]:
    """From a URL and a model's name for each role."""
    roles: tuple[Role, ...] = ("brain", "caller", "judge")
    for role, (url, model) in given.items():
        if model and not url:
            raise ConfigError(f"--{role}-model needs --{role}-url.")
    return {role: Server(url, given[role][1]) for role in roles if (url := given[role][0])}
