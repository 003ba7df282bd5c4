"""Storms take the model away for good, with and without another to go on with."""

import copy

import pytest

from meantime import Gemini, OpenAIRealtime, events, testing
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime import importing
from meantime.testing.faults import planning
from tests.testing.support import LOOKUP, REFUND, SHOP, checks, scenario, traced


@pytest.mark.slow
def test_both_faults_are_planned_at_every_step():
    imports, calm = traced(scenario(LOOKUP + REFUND))
    singles = [faults[0] for faults in planning.storm(imports, calm, 0) if len(faults) == 1]
    for kind in ("fail_over", "lost_model"):
        assert {fault.step for fault in singles if fault.kind == kind} == set(range(1, 8))


def test_the_next_model_tells_a_write_that_the_lost_one_began():
    _, trace = traced(scenario(REFUND), "fail_over@3+1.0116")
    assert not trace.problems and trace.came_to_rest
    assert [moved.number for moved in trace.of(events.FailedOver)] == [2]
    assert [(op.status, op.delivery) for op in trace.operations] == [("ok", "played")]


def test_with_no_model_left_the_call_ends_and_the_outcome_stays_owed():
    _, trace = traced(scenario(REFUND), "lost_model@3+1.0116")
    assert not trace.problems and trace.of(events.Ended)[0].reason == "error"
    assert [(op.status, op.delivery) for op in trace.operations] == [("ok", "owed")]


@pytest.mark.slow
def test_a_move_that_loses_an_outcome_is_found(monkeypatch):
    path, faults = scenario(REFUND), ["fail_over@3+1.0116"]
    take_notice = Dispatcher.take_notice

    def none_after_a_move(self):
        notice = take_notice(self)
        return None if self.scope.clock() > moved_at - 0.001 else notice

    moved_at = traced(path, *faults)[1].of(events.FailedOver)[0].at
    monkeypatch.setattr(Dispatcher, "take_notice", none_after_a_move)
    report = testing.run(path, faults=faults)
    assert "delivery" in checks(report)


@pytest.mark.slow
@pytest.mark.parametrize("models", [(Gemini, OpenAIRealtime), (OpenAIRealtime, Gemini)])
def test_a_mixed_list_comes_through_the_loss_of_a_model_at_every_step(models):
    agent = copy.copy(importing.find(f"{SHOP}:sound", "agent"))
    agent._chosen_models = [model() for model in models]
    path = scenario(LOOKUP + REFUND)
    for step in range(1, 8):
        for fault in (f"{kind}@{step}+0.2" for kind in ("fail_over", "lost_model")):
            report = testing.run(path, agent=agent, faults=[fault])
            report.check()
            assert report.runs == 2
