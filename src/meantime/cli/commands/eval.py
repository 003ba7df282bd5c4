"""`meantime eval`: simulated callers against a model that nobody scripted."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meantime.cli.commands.scenario import save_new, seen_from
from meantime.cli.commands.test import Format
from meantime.cli.emulated_model import BrainModelOption, BrainUrlOption, SpeechModelsOption
from meantime.cli.options import EmulatorOption, ScriptOption
from meantime.cli.tables import print_table, visible
from meantime.core import checks
from meantime.core.errors import ConfigError

if TYPE_CHECKING:
    from meantime.testing import Evaluation

_DEMO = Path(__file__).parents[2] / "demo" / "tasks"
_MOST_FAILURES_LISTED = 10
_MOST_PROBLEMS_LISTED = 3


def _option(metavar: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **settings)


def evaluate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Task or scenario files, or folders of *.task.yaml. By default the demo's.",
            show_default=False,
        ),
    ] = None,
    trials: Annotated[int, _option("K", "Calls for each task.", min=1)] = 1,
    faults: Annotated[
        bool, typer.Option("--faults", help="Also call while tools fail and sockets drop.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Chooses the caller's words, and when to drop.")] = 0,
    agent: Annotated[
        str | None, _option("AGENT", "In place of the agent that the files name.", "--agent")
    ] = None,
    caller_url: Annotated[
        str | None, _option("URL", "An OpenAI-compatible server to play the caller.")
    ] = None,
    caller_model: Annotated[str | None, _option("NAME", "The model to ask there.")] = None,
    judge_url: Annotated[
        str | None, _option("URL", "An OpenAI-compatible server to answer the tasks' questions.")
    ] = None,
    judge_model: Annotated[str | None, _option("NAME", "The model to ask there.")] = None,
    brain_url: BrainUrlOption = None,
    brain_model: BrainModelOption = None,
    emulator: EmulatorOption = False,
    script: ScriptOption = None,
    speech: Annotated[
        bool, typer.Option("--speech", help="The caller speaks aloud. Needs the speech extra.")
    ] = False,
    speech_models: SpeechModelsOption = None,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Count a brain's thinking on the call's clock.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, _option("HOST", "Another machine that tools may reach. May be repeated.")
    ] = None,
    jobs: Annotated[int, _option("N", "Calls at once, each in a process.", min=1, max=60)] = 1,
    max_dollars: Annotated[
        float | None, _option("DOLLARS", "Start no call once the estimated cost is this much.")
    ] = None,
    max_tokens: Annotated[
        int | None, _option("N", "Start no call once the models have used this many tokens.")
    ] = None,
    at_least: Annotated[
        list[str] | None, _option("FIGURE=N", "Fail below this, as in pass^1=0.8. May be repeated.")
    ] = None,
    at_most: Annotated[
        list[str] | None, _option("FIGURE=N", "Fail above this, as in false_claims=0.")
    ] = None,
    out: Annotated[Path, _option("FOLDER", "For the calls and the reports.")] = Path(
        "meantime-eval"
    ),
    resume: Annotated[
        bool, typer.Option("--resume", help="Make only the calls that the folder lacks.")
    ] = False,
    baseline: Annotated[
        Path | None, _option("PATH", "A run's folder or report.json. By default the last run.")
    ] = None,
    save: Annotated[
        str | None, _option("CALL", "Write this call of the last run as a scenario, and stop.")
    ] = None,
    format: Annotated[Format, typer.Option("--format", help="How to print.")] = Format.TEXT,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of a task, and stop.")
    ] = False,
) -> None:
    """Score the agent on tasks, with a simulated caller and a model that is not scripted."""
    from meantime.cli.evaluation_progress import shown
    from meantime.testing.evaluation import runner
    from meantime.testing.evaluation.options import Options, servers
    from meantime.testing.evaluation.results import Thresholds
    from meantime.testing.scenarios.format import json_schema
    from meantime.testing.scenarios.task_format import Task
    from meantime.testing.simulation.running import Conditions

    if schema:
        print(json.dumps(json_schema(Task), indent=2))
        return
    if save:
        _save_call(save, out)
        return
    if agent and not paths:
        raise ConfigError("--agent needs the path of a task for it.")
    options = Options(
        conditions=Conditions(seed, tuple(allow_host or ())),
        trials=trials,
        faults=faults,
        jobs=jobs,
        agent=agent,
        servers=servers(
            brain=(brain_url, brain_model),
            caller=(caller_url, caller_model),
            judge=(judge_url, judge_model),
        ),
        emulator=emulator,
        script=script,
        speech=speech,
        speech_models=speech_models,
        real_time=real_time,
        max_dollars=max_dollars,
        max_tokens=max_tokens,
    )
    thresholds = Thresholds(dict(map(_limit, at_least or ())), dict(map(_limit, at_most or ())))
    if not paths:
        print("No path was given, so these are the demo's tasks.", file=sys.stderr)
    # What a tool prints must not end up in the report.
    with redirect_stdout(sys.stderr), shown() as progress:
        evaluation = runner.run_all(
            paths or [_DEMO],
            options,
            thresholds=thresholds,
            out=out,
            resume=resume,
            baseline=baseline,
            progress=progress,
        )
    if format is Format.TEXT:
        _print(evaluation)
    elif format is Format.JSON:
        print(json.dumps(evaluation.to_dict(), indent=2))
    else:
        print(evaluation.to_junit())
    for problem in evaluation.problems:
        print(problem, file=sys.stderr)
    if evaluation.stopped or any(call.verdict == "error" for call in evaluation.calls):
        print("Add --resume to make the calls that are missing.", file=sys.stderr)
    print(f"The report is in {out / 'report.html'}.", file=sys.stderr)
    raise typer.Exit(130 if evaluation.stopped == runner.INTERRUPTED else bool(evaluation.problems))


def _limit(given: str) -> tuple[str, float]:
    name, _, number = (part.strip() for part in given.partition("="))
    try:
        return name, float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        raise ConfigError(f"A threshold is FIGURE=N, as in pass^1=0.8, not {given!r}.") from None


def _print(evaluation: "Evaluation") -> None:
    from meantime.testing.evaluation.summary import tables

    failing = [call for call in evaluation.calls if call.verdict in ("failed", "caller_failed")]
    for call in failing[:_MOST_FAILURES_LISTED]:
        for check, message in call.problems[:_MOST_PROBLEMS_LISTED]:
            print(f"{call.id}: {check}: {message}")
    if more := failing[_MOST_FAILURES_LISTED:]:
        print(f"{len(more)} more are in the report.")
    for table in tables(evaluation.to_dict()):
        print()
        print_table(table.headings, table.rows)
    print()


def _save_call(name: str, out: Path) -> None:
    from meantime.testing.evaluation import records, to_scenario

    calls = {call.id: call for call in records.read_calls(out / records.CALLS_FILE)}
    if name not in calls:
        advice = checks.suggestion(name, list(calls)[:200])
        raise ConfigError(visible(f"{out} holds no call {name}. {advice}"))
    named = calls[name].scenario or {}
    references = {f: seen_from(Path(), named[f]) for f in to_scenario.REFERENCES if named.get(f)}
    path = Path(f"{name.replace('.', '-')}.scenario.yaml")
    save_new(path, to_scenario.file_text(calls[name], references))
    print(f"Wrote {path}. Its model does what this one did, so read it first.", file=sys.stderr)
