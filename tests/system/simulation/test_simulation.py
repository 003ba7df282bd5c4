import asyncio
import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from meantime.core.writes import transitions
from meantime.core.writes.ledger import Refused
from meantime.engine.background import executor, leases
from meantime.engine.writes import matching
from tests.system.simulation import checks
from tests.system.simulation.__main__ import COMMAND, explain, kinds, main
from tests.system.simulation.schedules import (
    CHANGES,
    EVENTS,
    FAULTS,
    Refund,
    Schedule,
    Step,
    generate,
)
from tests.system.simulation.world import run

QUICK = range(250)
ASK = Step("ask")


def _counted_from_now(before_claim, timeout):
    return math.inf, asyncio.get_running_loop().time() + timeout


# What undoes each safeguard, and the simplest schedule that then pays twice.
SAFEGUARDS = {
    "a repeat is known across releases": (
        (matching, "is_same_request", lambda *_: False),
        Schedule((ASK, Step("deploy", 1, change="parameter"), Step("ask", on="deployed"))),
    ),
    "an attempt is judged by its own terms": (
        (transitions, "judged_by", lambda op, today: today),
        Schedule((ASK, Step("deploy", on="sent", change="idempotent", abrupt=True))),
    ),
    "time is counted from before the claim": (
        (executor, "deadlines", _counted_from_now),
        Schedule((ASK, Step("pause", on="started", seconds=13)), Refund(reconcile=True)),
    ),
    "no lease lapses over an outage": (
        (leases.Leases, "could_be_renewed", lambda self: True),
        Schedule(
            (ASK, Step("outage", 2.52, seconds=11.78)),
            Refund(threaded=True, reconcile=True),
            ("stalls",),
        ),
    ),
}


def test_no_effect_is_doubled_and_no_write_is_lost():
    seen = Counter()
    for seed in QUICK:
        world = run(generate(seed))
        assert not world.problems, f"{COMMAND} --replay {seed}"
        seen.update(what for line in world.history for what in line[2:4])
    struck = [fault.upper() for fault in FAULTS]
    ends = ["failed", "expired", "rejected", "resolved", "repeated", "outcome_handed_over"]
    assert not [what for what in (*EVENTS, *CHANGES, *struck, *ends) if not seen[what]]


@pytest.mark.parametrize("name", SAFEGUARDS)
def test_a_refund_is_paid_twice_without_the_safeguard(name, monkeypatch):
    undoing, schedule = SAFEGUARDS[name]
    world = run(schedule)
    assert (world.problems, len(world.bank.payments)) == ([], 1)
    monkeypatch.setattr(*undoing)
    assert "doubled" in kinds(run(schedule))


@pytest.mark.slow
@pytest.mark.parametrize("name", SAFEGUARDS)
def test_the_quick_seeds_find_and_shrink_each_undoing(name, monkeypatch, capsys):
    monkeypatch.setattr(*SAFEGUARDS[name][0])
    seed = next(seed for seed in QUICK if "doubled" in kinds(run(generate(seed))))
    assert main(["--replay", str(seed)])
    shown = capsys.readouterr().out
    shrunk = eval(shown.splitlines()[0])
    assert "doubled: " in shown
    assert len(shrunk.steps) <= 4
    assert "doubled" in kinds(run(shrunk))


def test_a_write_is_not_resolved_as_failed_just_as_its_retry_starts():
    steps = (ASK, Step("kill", on="started"), Step("resolve", 5, on="started"), Step("ask", 14))
    world = run(Schedule(steps, Refund(idempotent=True)))
    assert (world.problems, len(world.bank.payments)) == ([], 1)
    assert {"RESOLVE", "refused"} <= {line[2] for line in world.history}


def test_an_outcome_that_nobody_hands_over_is_noticed(monkeypatch):
    async def forget(*_):
        await asyncio.sleep(0)

    schedule = Schedule((Step("ask", seconds=0.02),), on_undelivered=True)
    assert not run(schedule).problems
    monkeypatch.setattr("tests.system.simulation.nodes._on_undelivered", forget)
    assert kinds(run(schedule)) == {"untold"}


def test_a_write_that_no_node_or_operator_can_end_is_noticed(monkeypatch):
    schedule = Schedule((ASK,), Refund(approval=True))
    assert not run(schedule).problems
    monkeypatch.setattr("meantime.ledger.store.Store.due", lambda *_, **__: [])
    assert kinds(run(schedule)) == {"stranded"}


def test_an_operator_who_is_refused_is_noticed(monkeypatch):
    def refuse(*_, **__):
        raise Refused("No.")

    schedule = Schedule((ASK,), replies=("reply_lost",))
    assert not run(schedule).problems
    monkeypatch.setattr(transitions, "resolve", refuse)
    assert "refused" in kinds(run(schedule))


def test_a_request_sent_after_a_short_pause_gets_its_time_to_land():
    steps = (ASK, Step("pause", on="started", awaits=6, seconds=4.66))
    world = run(Schedule(steps, Refund(reconcile=True), replies=("slow",)))
    assert (world.problems, len(world.bank.payments)) == ([], 1)


def test_a_pause_inside_the_tool_is_the_window_that_remains():
    world = run(Schedule((ASK, Step("pause", on="tool_began", seconds=13)), Refund(reconcile=True)))
    assert [checks.is_in_window(world, paid) for paid in world.bank.payments] == [True, False]
    assert not world.problems


@pytest.mark.parametrize("seeds", [QUICK[:5], pytest.param(QUICK[:70], marks=pytest.mark.slow)])
def test_the_shortcuts_change_no_history(seeds):
    for schedule in map(generate, seeds):
        assert run(schedule).history == run(schedule, shortcuts=False).history, schedule


@pytest.mark.slow
def test_a_seed_has_one_history_in_every_process():
    code = "from tests.system.simulation.__main__ import explain\n"
    code += "for seed in range(100): print(explain(seed)[0])"
    root = Path(__file__).parents[3]
    env = os.environ | {"PYTHONHASHSEED": "1"}
    there = subprocess.check_output([sys.executable, "-c", code], cwd=root, env=env, text=True)
    assert there == "".join(f"{explain(seed)[0]}\n" for seed in range(100))
