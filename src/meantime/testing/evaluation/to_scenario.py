"""Writes a call down as a scenario, in which the model does again what it did."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from meantime.core import events
from meantime.core.errors import ConfigError
from meantime.testing.callers import progress
from meantime.testing.callers.moves import Move, Press, Say, Tap
from meantime.testing.checks.leaks import masked
from meantime.testing.evaluation.options import Options
from meantime.testing.evaluation.plans import LoadedTask, Plan
from meantime.testing.evaluation.records import CallRecord
from meantime.testing.scenarios.format import MAX_STEPS, Scenario
from meantime.testing.scenarios.from_recording import as_yaml
from meantime.testing.simulation.simulated_call import BEAT
from meantime.testing.simulation.trace import Json, Trace

REFERENCES = ("agent", "lifespan", "reset", "state")
_FILE = re.compile(r"(.+\.py)(:\w+)?")


def scenario_of(
    task: LoadedTask,
    plan: Plan,
    options: Options,
    trace: Trace,
    moves: Sequence[tuple[float, Move]],
) -> Json | None:
    """Its files are named by absolute paths, and its fault is under `fault`."""
    if not moves:
        return None
    source = task.imports.source
    fields = set(Scenario.model_fields) - {"name", "steps"}
    data = source.scenario.model_dump(mode="json", include=fields, exclude_unset=True)
    data |= {name: _absolute(data[name], source.path.parent) for name in REFERENCES if name in data}
    if options.agent:
        data["agent"] = _absolute(options.agent, Path())
    timed = [*_callers(trace, moves), *_others(trace)]
    steps = [step for at, step in sorted(timed, key=lambda each: each[0]) if at >= moves[0][0]]
    data = {"steps": steps[:MAX_STEPS]} | data
    for number, step in enumerate(steps, 1):
        if any(call.get("call") == plan.tool for call in step.get("calls", [step]) if plan.tool):
            return data | {"fault": f"{plan.fault}@{number}"}
    return data


def file_text(call: CallRecord, references: dict[str, str]) -> str:
    """`references` are the scenario's files, as seen from where it is saved."""
    if call.scenario is None:
        raise ConfigError(f"The caller did nothing in {call.id}, so it makes no scenario.")
    data = call.scenario | references
    notes = [f"{check}: {message}" for check, message in call.problems]
    if fault := data.pop("fault", None):
        notes.append(f"To bring the call's fault back, run it with --fault {fault}")
    last = {name: data.pop(name) for name in ("steps", "expect") if name in data}
    return "".join(f"# {note}\n" for note in notes) + as_yaml(data | last)


def _absolute(reference: str | None, folder: Path) -> str | None:
    named = _FILE.fullmatch(reference or "")
    return f"{(folder / named[1]).resolve()}{named[2] or ''}" if named else reference


def _callers(trace: Trace, moves: Sequence[tuple[float, Move]]) -> Iterator[tuple[float, Json]]:
    speech = progress.agent_speech(trace.events)
    for at, move in moves:
        match move:
            case Say(words, means):
                broke_in = any(e.interrupted and at <= e.at <= at + 4 * BEAT for e in speech)
                # Without `means`, a scenario would take a plain yes for consent.
                step = {"interrupt" if broke_in else "caller": masked(words, ())}
                is_answer = progress.open_proposal([e for e in trace.events if e.at <= at])
                # After the words that it cut off, whose transcript is dated by its end.
                yield (
                    at + 4 * BEAT * broke_in,
                    step | ({"means": means or "no"} if is_answer else {}),
                )
            case Press(keys):
                asked = progress.open_digits([e for e in trace.events if e.at <= at])
                yield at, {"digits" if asked else "press": keys}
            case Tap(accept):
                yield at, {"tap": "confirm" if accept else "decline"}


def _others(trace: Trace) -> Iterator[tuple[float, Json]]:
    batches: dict[float, list[Json]] = {}
    for index, event in enumerate(trace.events):
        match event:
            case events.ToolCalled():
                call = {"call": event.tool, "args": msgspec.to_builtins(event.arguments)}
                batches.setdefault(event.at, []).append(call)
            case events.ClaimCaught(text=text):
                yield event.at, {"model": _literal(text)}
            case events.Transcript(speaker="agent", text=text) if text.strip():
                if _ends_turn(trace.events[index + 1 :]):
                    yield event.at, {"model": _literal(text)}
            case events.Reconnected():
                yield event.at - event.seconds, {"drop": True}
    for at, calls in batches.items():
        yield at, calls[0] if len(calls) == 1 else {"calls": calls}
    for at, lane, text in trace.notes:
        if lane == "staff":
            name, verb, _ = text.split(" ", 2)
            yield at, {verb.removesuffix("s"): name}


def _ends_turn(later: list[events.Event]) -> bool:
    """Earlier words of a turn are waiting lines and prompts, which a scenario's model says too."""
    for event in later:
        if isinstance(event, events.Transcript):
            return event.speaker == "caller"
        if isinstance(event, events.Idle):
            break
    return True


def _literal(text: str) -> str:
    """Braces would be read as placeholders."""
    return masked(text, ()).replace("{", "(").replace("}", ")")
