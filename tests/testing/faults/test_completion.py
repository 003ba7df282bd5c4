import pytest

from meantime.testing import run
from meantime.testing.faults import completion
from tests.testing.support import LOOKUP, REFUND, scenario


def goals(path, fault):
    report = run(path, faults=[fault])
    assert not report.failures
    return report.to_dict()["completion"]


def test_the_goal_is_reached_because_the_caller_asks_again(monkeypatch):
    path = scenario(LOOKUP, agent="never_retries")
    assert goals(path, "error@2") == {"error": {"runs": 1, "reached": 1}}

    async def give_up(*args):
        pass

    monkeypatch.setattr(completion, "pursue", give_up)
    assert goals(path, "error@2") == {"error": {"runs": 1, "reached": 0}}


def test_a_write_that_is_left_unknown_passes_the_storm_and_misses_the_goal():
    path = scenario(REFUND, agent="cannot_recover")
    assert goals(path, "hang@2") == {"hang": {"runs": 1, "reached": 0}}


@pytest.mark.parametrize("fault", ["hang_up@2", "stranger@1"])
def test_a_fault_that_takes_the_goal_away_is_not_measured(fault):
    assert goals(scenario(LOOKUP), fault) == {}
