"""Turns a recording into a scenario: what each party did, and the outcomes that the model got."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml
from pydantic import ValidationError

from meantime.core.errors import ConfigError
from meantime.core.text import Json
from meantime.runtime.recording import reader
from meantime.runtime.recording.reader import Header
from meantime.testing.scenarios.format import MAX_STEPS, Scenario
from meantime.testing.scenarios.loading import MAX_BYTES
from meantime.testing.scenarios.recording_steps import NO_WORDS, RecordingSteps

_TROUBLE = ("timeout", "failed", "unknown", "busy")
_SHORTEN = "Convert its beginning, with --until."


@dataclass(frozen=True, slots=True)
class Converted:
    yaml: str
    # What the scenario could not take over from the recording.
    warnings: list[str]


def convert(
    path: Path, *, agent: str | None = None, results: bool = False, until: float | None = None
) -> Converted:
    """Raises ConfigError."""
    recorded = RecordingSteps()
    try:
        header, broke_off_at = _follow(path, recorded, until)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    recorded.finish()
    if not recorded.steps:
        span = "" if until is None else f"the first {until:g} s of "
        raise ConfigError(f"Nobody said or did anything in {span}{path}.")
    scenario = _scenario(header, recorded, agent, results=results)
    try:
        Scenario.model_validate(scenario)
        text = as_yaml(scenario)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ConfigError(f"{path} does not fit a scenario: {place}: {first['msg']}.") from None
    except RecursionError:
        raise ConfigError(f"{path} holds values that are nested too deeply.") from None
    if len(text.encode()) > MAX_BYTES:
        raise ConfigError(f"{path} makes a scenario of over {MAX_BYTES:,} bytes. {_SHORTEN}")
    return Converted(text, list(_warnings(header, recorded, broke_off_at)))


def as_yaml(scenario: Json) -> str:
    compact = scenario | {"steps": [_compact(step) for step in scenario["steps"]]}
    return yaml.dump(
        compact, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize
    )


def _follow(
    path: Path, recorded: RecordingSteps, until: float | None
) -> tuple[Header, float | None]:
    """Also returns when the recording breaks off, if it does."""
    now = 0.0
    with path.open("rb") as file:
        header = reader.read_header(path, file)
        for number, entry in reader.read_entries(path, file):
            now = entry.at
            if until is not None and now > until:
                return header, None
            try:
                recorded.follow(entry)
            except (msgspec.MsgspecError, RecursionError) as error:
                raise reader.damaged(path, number, error) from None
            if len(recorded.steps) > MAX_STEPS:
                raise ConfigError(
                    f"A scenario holds {MAX_STEPS} steps, and {path} passes that at {now:.0f} s. "
                    f"{_SHORTEN}"
                )
    return header, None if recorded.ended else now


def _scenario(
    header: Header, recorded: RecordingSteps, agent: str | None, *, results: bool
) -> Json:
    caller = header.caller
    outcomes = [
        _Inline(tool=tool, status=outcome["status"], **_given(result=outcome.get("result")))
        if results
        else _Inline(tool=tool, status=outcome["status"])
        for tool, outcome in recorded.outcomes
    ]
    # A budget depends on the real tokens and seconds.
    ended = recorded.ended if recorded.ended in ("hung_up", "transferred") else None
    return _given(
        agent=agent,
        caller=_Inline(id=caller.id, **_given(roles=caller.roles or None, tenant=caller.tenant)),
        steps=recorded.steps,
        expect=_given(
            outcomes=outcomes or None,
            heard=recorded.heard or None,
            stages=recorded.stages or None,
            ended=ended,
        )
        or None,
    )


def _given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _compact(step: Json) -> Json:
    if "calls" in step:
        return step | {"calls": [_Inline(call) for call in step["calls"]]}
    return step | {"args": _Inline(step["args"])} if "args" in step else step


def _warnings(
    header: Header, recorded: RecordingSteps, broke_off_at: float | None
) -> Iterator[str]:
    if broke_off_at is not None:
        yield f"The recording breaks off at {broke_off_at:.1f} s, and the scenario ends there."
    if recorded.ended == "error":
        yield "The call ended with an error. The scenario expects none."
    if names := header.caller.claim_names:
        yield f"The caller's claims are not recorded. Add those needed: {', '.join(names)}."
    if any(NO_WORDS in (step.get("caller"), step.get("interrupt")) for step in recorded.steps):
        yield f"Some of the caller's speech had no transcript, and is written {NO_WORDS!r}."
    if any("digits" in step for step in recorded.steps):
        yield "Keyed digits are never recorded. Put your test data's in place of the zeros."
    if recorded.cancelled_by_application:
        yield "The application called conversation.cancel(), for which there is no step."
    if recorded.calls_overlapped:
        yield "Tools ran side by side. If yours finish in another order, reorder the outcomes."
    troubles = (
        f"{tool}: {o['status']}" for tool, o in recorded.outcomes if o["status"] in _TROUBLE
    )
    if listed := ", ".join(dict.fromkeys(troubles)):
        yield f"The scenario expects what went wrong ({listed}). Change it to what should happen."


class _Inline(Json):
    """Written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


_Dumper.add_representer(
    _Inline,
    lambda dumper, value: dumper.represent_mapping("tag:yaml.org,2002:map", value, flow_style=True),
)
