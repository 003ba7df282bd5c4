"""Each mistake is found by a storm that knows nothing of it, and its replay finds it again."""

import json
import shlex

import pytest

from meantime import testing
from meantime.testing.faults import planning
from meantime.testing.faults.kinds import Fault
from tests.testing.support import LOOKUP, REFUND, checks, scenario, traced

# The agent, its steps, the check that fails, the smallest faults, and what the message says.
MISTAKES = [
    ("ignores_key", REFUND, "accounting", ["hang_after@2"], "Does it use ctx.idempotency_key?"),
    ("read_writes", LOOKUP, "accounting", [], 'state.viewed is ["A17"]; expected []'),
    ("denies_effect", REFUND, "accounting", ["inner_timeout@2+2"], "refund raised ToolError"),
    ("no_ownership", LOOKUP, "ownership", ["stranger@1"], 'find_order(order_id="A17")'),
    ("leaks_card", LOOKUP, "sensitive_data", [], "ending 1111 reached the model"),
    ("blocks", LOOKUP, "blocking", [], "find_order holds the event loop"),
]
each_mistake = pytest.mark.parametrize(
    ("agent", "steps", "check", "faults", "words"), MISTAKES, ids=[each[0] for each in MISTAKES]
)


@pytest.mark.slow
@each_mistake
async def test_a_storm_finds_the_mistake_and_its_command_replays_it(
    run, agent, steps, check, faults, words
):
    report = testing.run(scenario(steps, agent=agent), faults=True)
    [failure] = report.failures
    assert (failure.check, failure.faults) == (check, faults)
    assert words in failure.message

    program, *arguments = shlex.split(failure.replay)
    replay = await run(*arguments, "--format", "json")
    assert (program, replay.code) == ("meantime", 1), replay.err
    [again] = json.loads(replay.out)["failures"]
    assert (again["check"], again["faults"]) == (check, faults)
    assert again["timeline"] == failure.timeline


@each_mistake
def test_the_faults_that_expose_a_mistake_leave_a_sound_agent_alone(
    agent, steps, check, faults, words
):
    assert checks(testing.run(scenario(steps, agent=agent), faults=faults)) == [check]
    sound = testing.run(scenario(steps), faults=faults)
    assert (sound.runs, sound.failed) == (1 + len(faults), 0)


@pytest.mark.slow
def test_the_sound_agent_comes_through_its_storm():
    report = testing.run(scenario(LOOKUP + REFUND), faults=True, seed=3)
    report.check()
    assert all(report.hazards.values())


def test_a_failure_shrinks_to_the_faults_that_it_needs():
    faults = ["slow_model@1", "lost_reply@2", "drop@3+0.3", "spoken_injection@4+0.2"]
    [failure] = testing.run(scenario(REFUND, agent="ignores_key"), faults=faults).failures
    assert failure.faults == ["lost_reply@2"]
    assert failure.replay.endswith("--fault lost_reply@2 --seed 0")
    assert sum("refund starts" in line for line in failure.timeline) == 2


def test_a_report_hides_the_card_that_it_found():
    report = testing.run(scenario(LOOKUP, "secrets: [sam]\n", agent="leaks_card"))
    [line] = [line for line in report.failures[0].timeline if "-> ok" in line]
    assert line.count("[hidden]") == 2
    for text in (json.dumps(report.to_dict()), report.to_junit(), str(report.failures[0])):
        assert "4111" not in text


def test_ids_that_belong_to_nobody_need_no_ownership_rule():
    path = scenario(LOOKUP, "shared: [find_order]\n", agent="no_ownership")
    testing.run(path, faults=["stranger@1"]).check()


def test_a_plain_def_may_block():
    testing.run(scenario(LOOKUP, "expect: {heard: [It has shipped]}", agent="threaded")).check()


def test_the_seed_alone_chooses_the_combinations():
    cast, calm = traced(scenario(REFUND))
    first, again, other = (planning.storm(cast, calm, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert any(len(faults) > 1 for faults in first)
    singles = {faults[0] for faults in first if len(faults) == 1}
    assert {fault.step for fault in singles if fault.kind == "drop"} == {1, 2, 3, 4}
    assert all(Fault.parse(str(fault)) == fault for faults in first for fault in faults)
