from pathlib import Path

import pytest

from meantime import testing
from meantime.core import webhook_messages
from meantime.testing.faults import planning
from meantime.testing.faults.kinds import IN_PREPARE, OF_HOOKS
from tests.testing.support import SHOP, checks, traced

pytestmark = pytest.mark.slow

RETURNS = SHOP.with_name("returns.py")
EXPECTED = """\
  heard: [a lamp and a kettle for 45 dollars and 50 cents]
  max_silence: 2
  state: {returns: [45.5], notes: [pending_approval, pending, ok, 1 writes]}
  webhooks:
    - {type: approval.requested, data: {prepared: {total: 45.5}}}
    - {type: write.succeeded}
    - {type: call.ended, data: {caller: {id: sam}}}
"""


def scenario(agent="sound", expected=EXPECTED):
    path = Path(f"{agent}.scenario.yaml")
    path.write_text(f"""\
agent: {RETURNS}:{agent}
reset: {RETURNS}
state: {RETURNS}
caller: {{id: sam}}
steps:
  - caller: I want to return order A17.
  - call: return_order
    args: {{order_id: A17}}
  - press: 1
  - model: That needs approval.
  - approve: ann
  - model: The order is returned.
expect:
{expected}""")
    return path


def test_the_storm_troubles_prepare_the_hooks_and_the_webhook():
    imports, calm = traced(scenario())
    assert calm.problems == []
    planned = {str(faults[0]) for faults in planning.storm(imports, calm, 0) if len(faults) == 1}
    assert planned >= {*(f"{k}@2" for k in IN_PREPARE), *(f"{k}@1" for k in OF_HOOKS)}


@pytest.mark.parametrize("kind", [*IN_PREPARE, *OF_HOOKS])
def test_each_fault_lands_and_a_sound_agent_survives_it(kind):
    _, trace = traced(scenario(), f"{kind}@2")
    assert ([fault.kind for fault in trace.landed], trace.problems) == ([kind], [])
    assert bool(trace.state["returns"]) == (kind not in ("prepare_hang", "prepare_error"))


def test_a_sound_agent_survives_its_whole_storm():
    report = testing.run(scenario(), faults=True)
    report.check()
    assert report.runs > 80


@pytest.mark.parametrize(
    ("agent", "faults", "check"),
    [
        ("prepare_writes", False, "accounting"),
        ("prepare_leaks", False, "sensitive_data"),
        ("assumes_a_write", ["hang_up@1"], "hooks"),
    ],
)
def test_a_mistake_is_found(agent, faults, check):
    assert checks(testing.run(scenario(agent, "  heard: [a lamp]"), faults=faults)) == [check]


@pytest.mark.parametrize(
    ("wanted", "why"),
    [
        ("{type: write.failed}", "They were sent approval.requested"),
        ("{type: call.ended, data: {reason: budget}}", 'data.reason is "closed"'),
    ],
)
def test_a_webhook_that_was_expected_and_not_sent_fails_the_scenario(wanted, why):
    (failure,) = testing.run(scenario(expected=f"  webhooks: [{wanted}]")).failures
    assert why in failure.message


def test_a_message_that_the_runtime_loses_is_found(monkeypatch):
    sources = tuple(each for each in webhook_messages.SOURCES if each != "succeeded")
    monkeypatch.setattr(webhook_messages, "SOURCES", sources)
    assert checks(testing.run(scenario(expected="  heard: [a lamp]"))) == ["webhooks"]
