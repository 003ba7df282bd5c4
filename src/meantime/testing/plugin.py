"""The pytest plugin: each `*.scenario.yaml` is a test. Every pytest run imports this file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("meantime").addoption
    add("--meantime-faults", action="store_true", help="Run each scenario's fault storm too.")
    add("--meantime-seed", type=int, default=0, metavar="N", help="Chooses the combinations.")
    add("--meantime-protocol", choices=("gemini", "openai"), help="In place of the model's own.")
    add(
        "--meantime-allow-host",
        action="append",
        default=[],
        metavar="HOST",
        help="Another machine that tools may reach.",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    name = file_path.name.lower()
    if name.endswith((".scenario.yaml", ".scenario.yml")) and not name.startswith("."):
        return _ScenarioFile.from_parent(parent, path=file_path)
    return None


class _ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Scenario.from_parent(self, name=self.path.stem.removesuffix(".scenario"))


class _Scenario(pytest.Item):
    def runtest(self) -> None:
        from meantime.core.errors import ConfigError
        from meantime.testing import run

        option = self.config.getoption
        try:
            report = run(
                self.path,
                faults=option("meantime_faults"),
                seed=option("meantime_seed"),
                protocol=option("meantime_protocol"),
                allow_hosts=option("meantime_allow_host"),
            )
        except ConfigError as error:
            problems: list[Any] = [error]
        else:
            problems = report.failures
        if problems:
            pytest.fail("\n\n".join(map(str, problems)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
