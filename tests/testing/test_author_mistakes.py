"""What people get wrong in their first scenario, and the layouts that their projects have."""

import sys
from pathlib import Path

import pytest

from meantime import Agent, ConfigError, Risk, testing, tool
from meantime.runtime import importing
from meantime.testing.faults.variations import names_a_record
from tests.testing.support import LOOKUP, checks, scenario

CALL = "  - caller: Where is it?\n  - call: find_order\n    args: {%s}\n"
DESK = """
from meantime import Agent, Risk, tool
%s
seen = []

@tool(Risk.READ_FAST, anonymous=True)
async def find_order():
    seen.append(1)
    return "here"

agent = Agent("Help.", tools=[find_order])
"""


@pytest.mark.parametrize(
    ("args", "status"), [("order: A17", "invalid_argument"), ("order_id: B2", "denied")]
)
def test_a_call_that_did_not_work_fails_unless_it_is_expected(args, status):
    [failure] = testing.run(scenario(CALL % args)).failures
    entry = f"{{tool: find_order, status: {status}}}"
    assert entry in failure.message
    testing.run(scenario(CALL % args, f"expect: {{outcomes: [{entry}]}}")).check()


def test_a_tool_that_raises_fails_a_scenario_with_no_expectations():
    @tool(Risk.READ_FAST)
    async def find_order(order_id: str):
        return {}[order_id]

    path = scenario(CALL % "order_id: A17")
    [failure] = testing.run(path, agent=Agent("Help.", tools=[find_order])).failures
    assert "find_order was answered failed" in failure.message and "KeyError" in str(failure)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  - agent: Goodbye.\n", "line 10: .*not a step; did you mean model"),
        ("expect: {outcomes: [{tool: find_odrer, status: ok}]}", "line 10: .*no tool.*find_order"),
    ],
)
def test_a_wrong_name_is_given_the_right_one(more, message):
    with pytest.raises(ConfigError, match=message):
        testing.run(scenario(LOOKUP, more))


def test_a_missing_ownership_rule_is_found_whatever_the_argument_is_called():
    @tool(Risk.READ_FAST)
    async def find_order(loan: str):
        return {"fine": 4}

    agent = Agent("Help.", tools=[find_order])
    report = testing.run(scenario(CALL % "loan: L1"), agent=agent, faults=["stranger@1"])
    assert checks(report) == ["ownership"]


def test_ids_are_told_from_other_values():
    ids = ["L1", "BK-2041", "1001", "123e4567-e89b-12d3-a456-426614174000"]
    others = ["2026-03-01", "10:30", "20.50", "Flat 2", "Sam", 1001]
    assert [value for value in ids + others if names_a_record("booking", value)] == ids
    assert not names_a_record("zip_code", "94107")


@pytest.mark.parametrize("package", ["regular_desk", "namespace_desk"])
def test_the_fakes_and_the_scenario_get_one_copy_of_an_agent_in_a_package(monkeypatch, package):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path(package).mkdir()
    is_regular = package == "regular_desk"
    if is_regular:
        Path(package, "__init__.py").write_text("NAME = 'desk'")
    Path(package, "front.py").write_text(DESK % ("from . import NAME" if is_regular else ""))
    if is_regular:
        # As with --agent, or any other command.
        importing.find(f"{package}/front.py", "agent")
    Path(f"{package}_fakes.py").write_text(f"from {package}.front import seen\nstate = seen.copy")
    head = f"agent: {package}/front.py\nstate: {package}_fakes.py\nsteps:\n"
    Path("a.scenario.yaml").write_text(head + CALL % "" + "expect: {state: [1]}")
    testing.run("a.scenario.yaml").check()


def test_a_timeline_shows_an_instant_tool_start_before_it_ends():
    @tool(Risk.READ_FAST)
    async def find_order():
        return "here"

    path = scenario(CALL % "", "expect: {heard: [lost]}")
    [failure] = testing.run(path, agent=Agent("Help.", tools=[find_order])).failures
    lines = [line.split(maxsplit=2)[2] for line in failure.timeline if "caller" not in line]
    assert lines[:3] == ["call-1: find_order()", "find_order starts", 'call-1 -> ok "here"']


def test_words_spoken_while_a_write_awaits_approval_do_not_undo_its_consent():
    @tool(Risk.PRODUCTION, confirm="Waive the fine?")
    async def waive():
        return None

    steps = "  - caller: Waive it.\n  - call: waive\n  - caller: Yes.\n"
    path = scenario(steps + "  - approve: ann\n  - approve: bob\n")
    testing.run(path, agent=Agent("Help.", tools=[waive]), faults=["barge_in@3+1.31"]).check()
