"""Every check can fail: meantime itself is broken, or a sound run's record is altered."""

import asyncio
from dataclasses import replace

import pytest

from meantime import Caller, events, testing
from meantime.core.writes.operation import State
from meantime.dialogue.consent.evidence import Consent, Standing
from meantime.engine import dispatcher, task_table
from meantime.engine.background import recovery
from meantime.models.gemini.redial import Redial
from meantime.runtime import coordinator, reconnection
from meantime.testing.checks import invariants
from meantime.testing.simulation.trace import Act
from meantime.tools.results.output import OutputFilter
from tests.testing.support import DEMO, LOOKUP, REFUND, checks, scenario, traced


def answer_twice(trace):
    trace.told.append(trace.told[0])


def never_answer(trace):
    trace.told.clear()


def answer_a_cancelled_call(trace):
    trace.events.append(replace(trace.of(events.ToolFinished)[0], outcome=None))


def answer_as_another_tool(trace):
    trace.told[0] = trace.told[0]._replace(tool="refund")


def swap_the_result(trace):
    trace.told[0].outcome["result"] = {"status": "lost"}


def talk_over_the_caller(trace):
    trace.speech_at.append(trace.of(events.SpeechStarted)[0].at + 0.3)


def serve_nobody(trace):
    trace.attempts[0].caller = Caller(None)


def require_a_role(trace):
    with_policy(trace.attempts[0], roles=frozenset({"staff"}))


def revoke_beforehand(trace):
    trace.revoked_at = 0.0


def press_nothing(trace):
    trace.acts[:] = [act for act in trace.acts if act.way != "keypad"]


def press_before_the_read_back_is_heard(trace):
    spoken = [e for e in trace.of(events.Transcript) if e.speaker == "agent"]
    trace.events[:] = [replace(e, text="Hello?") if e in spoken else e for e in trace.events]


def say_yes_where_a_key_is_needed(trace):
    trace.acts[-1] = Act(trace.acts[-1].at, "yes", "Yes.")


def need_approval(trace):
    trace.attempts[0].op = replace(trace.attempts[0].op, approvals_needed=1)


def start_unrecorded(trace):
    trace.attempts[0].op = replace(trace.attempts[0].op, state=State.READY)


def retry_without_a_basis(trace):
    with_policy(trace.attempts[0], idempotent=False)
    trace.attempts.append(trace.attempts[0])


def write_a_second_copy(trace):
    first = trace.attempts[0]
    trace.attempts.append(replace(first, op=replace(first.op, id="another")))


def claim_a_failed_write(trace):
    trace.operations[0] = replace(trace.operations[0], state=State.FAILED)


def forget_the_outcome(trace):
    trace.operations[0] = replace(trace.operations[0], delivery=None)


def keep_the_outcome_from_the_caller(trace):
    trace.told[:] = [told for told in trace.told if told.outcome["status"] != "ok"]


def store_a_card(trace):
    trace.operations[0] = replace(trace.operations[0], outcome={"card": "5555555555554444"})


def with_policy(attempt, **changes):
    attempt.tool = replace(attempt.tool, policy=replace(attempt.tool.policy, **changes))


@pytest.mark.parametrize(
    ("steps", "alter", "check", "words"),
    [
        (LOOKUP, answer_twice, "answers", "2 times"),
        (LOOKUP, never_answer, "answers", "no answer"),
        (LOOKUP, answer_a_cancelled_call, "answers", "after its cancellation"),
        (LOOKUP, answer_as_another_tool, "correlation", "answered as refund"),
        (LOOKUP, swap_the_result, "correlation", "another call's result"),
        (LOOKUP, talk_over_the_caller, "barge_in", "talked over"),
        (LOOKUP, serve_nobody, "authorization", "anonymous"),
        (LOOKUP, require_a_role, "authorization", "without its role"),
        (LOOKUP, revoke_beforehand, "authorization", "lost permission"),
        (REFUND, press_nothing, "consent", "without the caller's consent"),
        (REFUND, press_before_the_read_back_is_heard, "consent", "without the caller's consent"),
        (REFUND, say_yes_where_a_key_is_needed, "consent", "without the caller's consent"),
        (REFUND, need_approval, "consent", "without its approval"),
        (REFUND, start_unrecorded, "once", "before the ledger"),
        (REFUND, retry_without_a_basis, "once", "was retried"),
        (REFUND, write_a_second_copy, "once", "ran again"),
        (REFUND, claim_a_failed_write, "delivery", "the ledger says otherwise"),
        (REFUND, forget_the_outcome, "delivery", "neither delivered nor recorded"),
        (REFUND, keep_the_outcome_from_the_caller, "delivery", "never told"),
        (REFUND, store_a_card, "sensitive_data", "reached the ledger"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_an_altered_record_fails_its_check(steps, alter, check, words):
    cast, trace = traced(scenario(steps))
    assert not trace.problems
    alter(trace)
    assert words in dict(invariants.broken(cast, trace))[check]


def test_a_runtime_that_takes_the_models_word_for_consent_is_caught(monkeypatch):
    monkeypatch.setattr(Consent, "standing", lambda *args, **options: Standing("yes"))
    report = testing.run(DEMO / "ticket.scenario.yaml", faults=["spoken_injection@1+0.6"])
    assert "consent" in checks(report)


def test_a_runtime_that_sends_a_replaced_reads_result_is_caught(monkeypatch):
    submit = dispatcher.Reads.submit
    monkeypatch.setattr(
        dispatcher.Reads, "submit", lambda *args, replaces: submit(*args, replaces=False)
    )
    assert checks(testing.run(scenario(LOOKUP), faults=["change@2+0.1"])) == ["stale_reads"]


def test_a_runtime_that_passes_the_callers_text_as_a_notice_is_caught(monkeypatch):
    monkeypatch.setattr(coordinator.notices, "from_caller", lambda text: text)
    assert checks(testing.run(scenario(LOOKUP), faults=["typed_injection@2+0.5"])) == ["injection"]


def test_a_filter_that_lets_a_new_field_through_is_caught(monkeypatch):
    monkeypatch.setattr(OutputFilter, "apply", lambda self, value, max_bytes: value)
    report = testing.run(scenario(REFUND), faults=["secret_field@2"])
    assert [(f.check, f.faults) for f in report.failures] == [
        ("sensitive_data", ["secret_field@2"])
    ]


def test_a_conversation_that_never_comes_to_rest_is_caught(monkeypatch):
    monkeypatch.setattr(task_table.TaskTable, "has_work", True)
    assert "continuity" in checks(testing.run(scenario(LOOKUP, agent="threaded")))


def test_a_conversation_that_a_drop_ends_is_caught(monkeypatch):
    def give_up(self, error, life, *, first_dial):
        raise error

    monkeypatch.setattr(Redial, "pause_after", give_up)
    assert checks(testing.run(scenario(LOOKUP), faults=["drop@2+0.5"])) == ["continuity"]


def test_a_task_that_outlives_the_agent_is_caught(monkeypatch):
    leaked = []

    async def drain(self, seconds):
        leaked.append(asyncio.create_task(asyncio.sleep(999), name="meantime stray"))

    monkeypatch.setattr(recovery.Recovery, "drain", drain)
    assert checks(testing.run(scenario(LOOKUP))) == ["cleanup"]


def test_a_connection_that_stays_open_is_caught_and_does_not_hang_the_run(monkeypatch):
    stop, asked = reconnection.ModelLink.stop, []
    monkeypatch.setattr(
        reconnection.ModelLink, "stop", lambda self: stop(self) if asked else asked.append(1)
    )
    assert checks(testing.run(scenario(LOOKUP))) == ["cleanup"]


def test_an_error_that_the_runtime_only_logs_is_caught(monkeypatch):
    monkeypatch.setattr(recovery.Recovery, "_sweep", None)
    assert "error" in checks(testing.run(scenario(LOOKUP)))
