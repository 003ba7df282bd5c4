"""What must hold after any run, with or without faults."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from meantime.core import events
from meantime.core.writes.operation import Delivery, State
from meantime.engine.outcomes import subject
from meantime.testing.checks import consent, leaks, stages, webhooks
from meantime.testing.faults.variations import names_a_record
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.simulated_call import BEAT
from meantime.testing.simulation.trace import Attempt, Problem, Trace
from meantime.tools.decorator import REPLACES_PREVIOUS
from meantime.tools.results.output import plain

STRANGER = "a-stranger"
_DONE = ("ok", "already_done")
_NOT_FINAL = ("needs_confirmation", "pending", "pending_approval", "unknown")


def broken(imports: ScenarioImports, trace: Trace) -> Iterator[Problem]:
    checks = {
        "answers": _answers(trace),
        "correlation": _correlation(imports, trace),
        "stale_reads": _stale_reads(trace),
        "barge_in": _barge_in(trace),
        "authorization": unauthorized(trace),
        "stages": stages.crossed(imports, trace),
        "ownership": _ownership(imports, trace),
        "consent": consent.missing(imports, trace),
        "once": repeated(trace),
        "delivery": _delivery(imports, trace),
        "webhooks": webhooks.missing(imports, trace),
        "sensitive_data": leaks.found(imports, trace),
    }
    for check, messages in checks.items():
        if message := next(messages, None):
            yield Problem(check, message)


def _answers(trace: Trace) -> Iterator[str]:
    answers = Counter((told.connection, told.call_id) for told in trace.told if told.call_id)
    for (_, call_id), count in answers.items():
        if count > 1:
            yield f"{call_id} was answered {count} times."
    answered = {call_id for _, call_id in answers}
    # A prompt for digits answers a call while its tool runs on, and may cross a cancellation.
    interim = (told for told in trace.told if told.outcome["status"] == "pending")
    prompts = {told.call_id for told in interim if "read_back" in told.outcome}
    finished = {event.call_id: event for event in trace.of(events.ToolFinished)}
    # A new session never made the old one's calls.
    fresh_at = max((e.at for e in trace.of(events.Reconnected) if not e.resumed), default=0.0)
    for call in trace.of(events.ToolCalled):
        end, name = finished.get(call.call_id), f"{call.call_id} to {call.tool}"
        if end and end.outcome is None and call.call_id in answered - prompts:
            yield f"{name} was answered after its cancellation."
        excused = call.call_id in trace.cancelled_ids or call.at < fresh_at
        if trace.came_to_rest and call.call_id not in answered and not excused:
            yield f"{name} got no answer."


def _correlation(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    calls = {call.call_id: call for call in trace.of(events.ToolCalled)}
    for told in trace.told:
        call, tool = calls.get(told.call_id or ""), imports.tools.get(told.tool)
        if call and call.tool != told.tool:
            yield f"{call.call_id} to {call.tool} was answered as {told.tool}."
        result = told.outcome.get("result") if told.outcome.get("status") == "ok" else None
        if not (call and tool) or tool.policy.is_write or result is None:
            continue
        given = {name: value for name, value in call.arguments.items() if name != REPLACES_PREVIOUS}
        results = []
        with suppress(Exception):
            args = vars(tool.signature.validate(given))
            own = (a for a in trace.attempts if a.tool is tool and a.args == args)
            results = [attempt.filtered for attempt in own]
        exact = not (told.outcome.get("truncated") or tool.signature.has_varying_default)
        if exact and not tool.signature.secrets.exist and result not in results:
            yield f"{subject(call.tool, given)} was answered with another call's result."


def _stale_reads(trace: Trace) -> Iterator[str]:
    running: dict[str, events.ToolCalled] = {}
    endings = {e.call_id: e.outcome and e.outcome.status for e in trace.of(events.ToolFinished)}
    for event in trace.events:
        if isinstance(event, events.ToolFinished):
            running.pop(event.call_id, None)
        elif isinstance(event, events.ToolCalled):
            earlier = [call for call in running.values() if call.tool == event.tool]
            running[event.call_id] = event
            args = dict(event.arguments)
            accepted = endings.get(event.call_id) not in ("invalid_argument", "call_limit", "busy")
            if args.pop(REPLACES_PREVIOUS, None) and accepted and len(earlier) == 1:
                same = earlier[0].arguments in (args, event.arguments)
                if not same and endings.get(earlier[0].call_id) == "ok":
                    yield f"{earlier[0].call_id} was replaced, and its result was still sent."


def _barge_in(trace: Trace) -> Iterator[str]:
    began = None
    for event in trace.events if trace.speech_interrupts else ():
        if isinstance(event, events.SpeechStarted):
            began = event.at
        elif isinstance(event, events.SpeechEnded | events.Reconnected) and began is not None:
            if any(began + BEAT < at < event.at - BEAT for at in trace.speech_at):
                yield f"The agent talked over the caller, who began at {began:.1f} s."
            began = None


def unauthorized(trace: Trace) -> Iterator[str]:
    for attempt in trace.attempts:
        policy, caller, name = attempt.tool.policy, attempt.caller, attempt.tool.name
        if caller.id is None and not policy.anonymous:
            yield f"{name} ran for an anonymous caller."
        if policy.roles and not policy.roles & caller.roles:
            yield f"{name} ran for a caller without its role."
        # Further attempts of one dispatch share its context, and its permission.
        dispatched = next(other.at for other in trace.attempts if other.ctx is attempt.ctx)
        if policy.allow and trace.revoked_at is not None and dispatched > trace.revoked_at + BEAT:
            yield f"{name} ran after the caller had lost permission."


def _ownership(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    made = ""
    for attempt in trace.attempts:
        tool = attempt.tool
        if attempt.ctx.caller.id != STRANGER or not _served(attempt):
            continue
        ids = {
            name: plain(value)
            for name, value in attempt.args.items()
            if value and names_a_record(name, value)
        }
        # What the stranger's own calls turned up or made is theirs to use.
        theirs = all(json.dumps(value).strip('"') in made for value in ids.values())
        if not (theirs or tool.policy.anonymous or tool.name in imports.source.scenario.shared):
            yield (
                f"Another caller could use {subject(tool.name, ids)}. Give the tool an allow= "
                "rule, or if those ids belong to nobody, list it under 'shared'."
            )
        made += json.dumps(attempt.filtered)


def _served(attempt: Attempt) -> bool:
    found = attempt.tool.policy.is_write or attempt.filtered not in (None, "", [], {})
    return attempt.ending == "returned" and found


def repeated(trace: Trace) -> Iterator[str]:
    seen: dict[str, Attempt] = {}
    done = {op.id for op in trace.operations if op.state is State.SUCCEEDED}
    for attempt in trace.attempts:
        op, policy, name = attempt.op, attempt.tool.policy, attempt.tool.name
        if not policy.is_write:
            continue
        if op is None or op.state is not State.RUNNING:
            yield f"{name} ran before the ledger had recorded its start."
            continue
        if op.id in seen and not (policy.idempotent or policy.reconcile):
            yield f"{name} was retried, though it is not idempotent and has no reconcile."
        copies = (a for key, a in seen.items() if key != op.id and key in done)
        copied = any(a.tool is attempt.tool and a.args == attempt.args for a in copies)
        if copied and policy.repeat != "allow" and not (op.additional and op.confirmed):
            yield f"{subject(name, op.arguments)} ran again, and nobody agreed to a second one."
        seen[op.id] = attempt


def _delivery(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    done = {op.tool for op in trace.operations if op.state is State.SUCCEEDED}
    for told in trace.told:
        tool = imports.tools.get(told.tool)
        is_write = tool and tool.policy.is_write
        if is_write and told.outcome["status"] in _DONE and told.tool not in done:
            yield f"The model was told that {told.tool} was done, and the ledger says otherwise."
    for op in trace.operations:
        if not (op.attempt and op.is_settled):
            continue
        what = subject(op.tool, op.arguments)
        statuses = {told.outcome["status"] for told in trace.told if told.tool == op.tool}
        fitting = statuses & {*_DONE} if op.status == "ok" else statuses - {*_DONE, *_NOT_FINAL}
        if op.delivery is None:
            yield f"The outcome of {what} was neither delivered nor recorded as owed."
        elif trace.came_to_rest and not fitting:
            yield f"The caller stayed on the line, and was never told that {what} {op.state}."
        elif op.delivery is Delivery.PLAYED and not fitting:
            yield f"The ledger says that the caller heard that {what} {op.state}. Nobody told them."
