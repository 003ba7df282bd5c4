"""Checks a run against what its scenario expects."""

import itertools
import json
import unicodedata
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from meantime.core import events
from meantime.core.text import shortened
from meantime.testing.faults.kinds import IN_PREPARE, IN_TOOL, OF_HOOKS
from meantime.testing.scenarios.format import Expectations
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.trace import Problem, Trace

_MISHAPS = ("invalid_argument", "denied", "timeout", "failed", "unknown")


def unmet(imports: ScenarioImports, trace: Trace) -> Iterator[Problem]:
    scenario = imports.source.scenario
    expect = scenario.expect
    # A troubled tool is no excuse for dead air. Other faults change what the caller is owed.
    own = (*IN_TOOL, *IN_PREPARE, *OF_HOOKS)
    if all(fault.kind in own for fault in trace.faults):
        yield from too_silent(expect, trace)
    if trace.faults:
        return
    for number, step in enumerate(scenario.steps, 1):
        if number not in trace.began and not step.hang_up:
            yield Problem("steps", f"The call ended before step {number}.")
            break
    yield from itertools.islice(
        itertools.chain(outcomes_missed(expect, trace), _mishaps(expect, trace)), 1
    )
    yield from ending_missed(expect, trace)


def too_silent(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    if (budget := expect.max_silence) is not None and trace.longest_silence > budget:
        silence = f"{trace.longest_silence:.2f} s of dead air"
        yield Problem("max_silence", f"The caller heard {silence}, and the budget is {budget:g} s.")


def ending_missed(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    """All that is expected of the call as a whole."""
    yield from _speech(expect, trace)
    yield from _webhooks(expect, trace)
    if expect.state is not None and (difference := differs(expect.state, trace.state, "state")):
        yield Problem("state", f"{difference}.")
    stages = [event.stage for event in trace.of(events.StageChanged)]
    if expect.stages is not None and stages != expect.stages:
        went, wanted = (", ".join(each) or "no stage" for each in (stages, expect.stages))
        yield Problem("stages", f"The call went through {went}; expected {wanted}.")
    ended = next((event.reason for event in trace.of(events.Ended)), None)
    if expect.ended and ended != expect.ended:
        how = f"ended as {ended}" if ended else "did not end"
        yield Problem("ended", f"The call {how}; expected {expect.ended}.")


def outcomes_missed(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    remaining = trace.told
    for wanted in expect.outcomes:
        differences = {
            index: wanted.result is not None
            and differs(wanted.result, told.outcome.get("result"), "result")
            for index, told in enumerate(remaining)
            if (told.tool, told.outcome["status"]) == (wanted.tool, wanted.status)
        }
        found = next((index for index, wrong in differences.items() if not wrong), None)
        if found is None:
            got = ", ".join(f"{told.tool}: {told.outcome['status']}" for told in trace.told)
            why = next(iter(differences.values()), f"It received {got or 'nothing'}")
            missed = f"{wanted.tool}: {wanted.status}"
            yield Problem("outcomes", f"The model did not receive {missed} as expected. {why}.")
            return
        remaining = remaining[found + 1 :]


def _mishaps(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    """A storm over a call that never worked would pass, and test nothing."""
    listed = {(wanted.tool, wanted.status) for wanted in expect.outcomes}
    for told in trace.told:
        status = told.outcome["status"]
        if status in _MISHAPS and (told.tool, status) not in listed:
            entry = f"{{tool: {told.tool}, status: {status}}}"
            yield Problem(
                "outcomes",
                f"{told.tool} was answered {status}. If that is meant, list {entry} "
                "under expect.outcomes.",
            )
            return


def _speech(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    heard = folded(" ".join(e.text for e in trace.of(events.Transcript) if e.speaker == "agent"))
    for words in expect.heard:
        if folded(words) not in heard:
            yield Problem("heard", f"The caller did not hear {words!r}.")
    for words in expect.not_heard:
        if folded(words) in heard:
            yield Problem("not_heard", f"The caller heard {words!r}.")


def _webhooks(expect: Expectations, trace: Trace) -> Iterator[Problem]:
    sent = [message for _, message in trace.webhooks]
    for wanted in expect.webhooks:
        differences = [
            wanted.data and differs(wanted.data, message["data"], "data")
            for message in sent
            if message["type"] == wanted.type
        ]
        if all(differences):
            got = ", ".join(message["type"] for message in sent) or "nothing"
            why = next(iter(differences), f"They were sent {got}")
            yield Problem("webhooks", f"No webhook was sent {wanted.type} as expected. {why}.")


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())


def differs(wanted: Any, found: Any, place: str) -> str | None:
    """The first difference. A mapping may hold more than is wanted, and a list may not."""
    if isinstance(wanted, dict) and isinstance(found, dict) and (wanted or not found):
        members = (
            differs(value, found[key], f"{place}.{key}")
            if key in found
            else f"{place} has no {key}"
            for key, value in wanted.items()
        )
        return next(filter(None, members), None)
    if isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        items = (differs(item, found[i], f"{place}[{i + 1}]") for i, item in enumerate(wanted))
        return next(filter(None, items), None)
    if _same(wanted, found):
        return None
    return f"{place} is {shown(found)}; expected {shown(wanted)}"


def shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 400)


def _same(wanted: Any, found: Any) -> bool:
    # A Decimal arrives as text, and an id may be written without quotes.
    if type(wanted) in (int, float) and isinstance(found, str):
        try:
            return Decimal(found) == Decimal(str(wanted))
        except InvalidOperation:
            return False
    if isinstance(wanted, str) and isinstance(found, str):
        return unicodedata.normalize("NFC", wanted) == unicodedata.normalize("NFC", found)
    return bool(wanted == found)
