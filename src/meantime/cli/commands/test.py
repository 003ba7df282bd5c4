"""`meantime test`: scenarios and their fault storms."""

import enum
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meantime.cli.options import ProtocolOption
from meantime.core.errors import ConfigError

if TYPE_CHECKING:
    from meantime.testing import Report

_DEMO = Path(__file__).parents[2] / "demo" / "scenarios"
# Each process imports the agent anew, which more of them would not repay.
_MOST_JOBS = 8


class Format(enum.StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"


def test(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Scenario files, or folders of *.scenario.yaml. By default the demo's.",
            show_default=False,
        ),
    ] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Also inject every hazard at every step.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND@STEP", help="Replay one run with this fault. May be repeated."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the combinations of faults.")] = 0,
    agent: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="In place of the agent that the files name."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Another machine that tools may reach. May be repeated."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, max=60, help="Processes for --faults. By default one a core."),
    ] = None,
    format: Annotated[Format, typer.Option("--format", help="How to print.")] = Format.TEXT,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of a scenario, and stop.")
    ] = False,
    protocol: ProtocolOption = None,
) -> None:
    """Run scenarios with the agent's real tools and an emulated model."""
    from meantime.testing.faults import storms
    from meantime.testing.faults.kinds import Fault
    from meantime.testing.scenarios.format import json_schema
    from meantime.testing.simulation.running import Conditions

    if schema:
        print(json.dumps(json_schema(), indent=2))
        return
    if faults and fault:
        raise ConfigError("Give --faults for the whole storm, or --fault for one run, not both.")
    if agent and not paths:
        raise ConfigError("--agent needs the path of a scenario for it.")
    options = storms.Options(
        conditions=Conditions(seed, tuple(allow_host or ())),
        storm=faults,
        faults=tuple(map(Fault.parse, fault or ())),
        jobs=jobs or min(_cores(), _MOST_JOBS),
        agent=agent,
        protocol=protocol and protocol.value,
    )
    if not paths:
        print("No path was given, so these are the demo's scenarios.", file=sys.stderr)
    # What a tool prints must not end up in the report.
    with redirect_stdout(sys.stderr):
        report = storms.run_all(paths or [_DEMO], options)
    if format is Format.TEXT:
        _print(report, with_hazards=faults)
    else:
        print(
            json.dumps(report.to_dict(), indent=2) if format is Format.JSON else report.to_junit()
        )
    raise typer.Exit(1 if report.failed else 0)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _print(report: "Report", *, with_hazards: bool) -> None:
    from meantime.cli.tables import print_table

    for failure in report.failures:
        print(f"{failure}\n")
    print_table(
        ("Scenario", "Runs", "Result"),
        (
            (each.name, str(each.runs), f"{each.failed} failed" if each.failed else "passed")
            for each in report.scenarios
        ),
    )
    if with_hazards:
        print()
        rows = report.hazards.items()
        print_table(("Hazard", "Runs"), ((name.replace("_", " "), str(n)) for name, n in rows))
    if report.completion:
        print()
        print_table(
            ("Fault", "Goal still reached"),
            ((kind, "{reached} of {runs}".format(**n)) for kind, n in report.completion.items()),
        )
    print(f"\n{report.runs} run{'s' * (report.runs != 1)}, {report.failed} failed.")
