"""Caps, resuming, the real model's path and the command."""

# ruff: noqa: ASYNC240

import asyncio
import json
import threading
import time
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import pytest

from meantime import Agent, ConfigError, Gemini, OpenAIRealtime, Risk, testing, tool
from meantime.emulator import Emulator, Script
from meantime.models.gemini import dialler
from meantime.testing import evaluate
from meantime.testing.evaluation import runner
from meantime.testing.simulation import network
from tests.testing.evaluation.support import LOOKUP, REFUND, SCRIPT, chat_model, refunding, task


def ids(evaluation):
    return [call.id for call in evaluation.calls]


@pytest.mark.slow
def test_a_cap_stops_the_run_and_resuming_makes_only_the_missing_calls():
    with chat_model(refunding, name="gpt-4o") as brain:
        options = {"brain_url": brain.url, "trials": 3, "out": "out"}
        first = evaluate(task(), max_dollars=0.0001, **options)
        each = len(brain.requests)
        assert ids(first) == ["refund.1"] and "cap of $0.0001" in first.problems[0]
        assert first.figures["dollars"] == pytest.approx(each * (90 * 2.5 + 10 * 10) / 1e6)
        # What was spent before counts.
        assert ids(evaluate(task(), resume=True, max_tokens=100, **options)) == ["refund.1"]
        with Path("out/calls.jsonl").open("ab") as journal:
            journal.write(b'{"id": "refund.2", "ta')
        rest = evaluate(task(), resume=True, **options)
    assert (ids(rest), rest.problems) == (["refund.1", "refund.2", "refund.3"], [])
    assert len(brain.requests) == 3 * each
    assert len([json.loads(x) for x in Path("out/calls.jsonl").read_text().splitlines()]) == 3


def test_an_interrupted_run_keeps_its_calls_and_writes_its_report(monkeypatch):
    make_call = runner.make_call

    def until_second(task, plan, *rest):
        if plan.trial == 2:
            raise KeyboardInterrupt
        return make_call(task, plan, *rest)

    monkeypatch.setattr(runner, "make_call", until_second)
    evaluation = evaluate(task(LOOKUP), trials=2, out="out")
    assert (ids(evaluation), evaluation.problems) == (["refund.1"], ["The run was interrupted."])
    assert "The run was interrupted." in Path("out/report.html").read_text()
    with pytest.raises(ConfigError, match="have changed since the run began"):
        evaluate(task(REFUND), trials=2, out="out", resume=True)


def test_the_last_run_is_the_baseline_of_the_next():
    evaluate(task(LOOKUP), out="out")
    worse = evaluate(task(LOOKUP, script=SCRIPT.replace("{result.status}", "gone")), out="out")
    change = worse.to_dict()["changes"][0]
    assert (change["change"], change["verdict"]) == (-1, "within noise")
    again = evaluate(task(LOOKUP), baseline="out/report.json")
    assert again.to_dict()["changes"][0]["change"] == 1
    with pytest.raises(ConfigError, match="holds none of these tasks"):
        evaluate(task(LOOKUP, name="other"), baseline="out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials must be a whole number"),
        ({"at_least": {"pass^3": 0.5}}, r"pass\^3 needs --trials 3"),
        ({"at_least": {"pass^1": 80}}, "a share, such as 0.8"),
        ({"at_most": {"false_claim": 0}}, "Did you mean false_claims"),
        ({"caller_model": "x"}, "--caller-model needs --caller-url"),
        ({"judge_url": "localhost"}, "--judge-url takes a URL"),
        ({"resume": True}, "resume needs out"),
        ({"baseline": "script.yaml"}, "is not what meantime eval wrote"),
        ({"max_dollars": -1}, "positive number of dollars"),
    ],
)
def test_a_wrong_option_is_refused_before_any_call(options, message):
    with pytest.raises(ConfigError, match=message):
        evaluate(task(), **options)


@contextmanager
def service():
    """An emulator on a loop of its own, which the evaluation takes for the real service."""
    loop, emulator = asyncio.new_event_loop(), Emulator(Script.load("script.yaml"), speed=4)
    loop.run_until_complete(emulator.__aenter__())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield emulator
    finally:
        asyncio.run_coroutine_threadsafe(emulator.__aexit__(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.mark.slow
@pytest.mark.parametrize("provider", [Gemini, OpenAIRealtime])
def test_the_agents_own_model_is_dialled_and_its_socket_is_cut(provider, monkeypatch):
    monkeypatch.setattr(runner.plans, "TOOL_FAULTS", ())
    exempt = []

    @tool(Risk.READ_FAST)
    async def find_order(order_id: str):
        """Find an order."""
        exempt.append(network.is_exempt())
        return {"status": "shipped"}

    path = task(LOOKUP)
    with service() as emulator:
        model = provider(api_key="dummy", base_url=emulator.base_url)
        evaluation = evaluate(
            path, agent=Agent("Help.", tools=[find_order], model=model), faults=True
        )
    calm, dropped = evaluation.calls
    assert (calm.verdict, calm.model) == ("passed", model.model)
    assert calm.tokens > 0 and calm.dollars > 0
    assert any("fault  drop" in line for line in dropped.timeline)
    assert any("resumed" in line or "new session" in line for line in dropped.timeline)
    assert exempt and not any(exempt)


@pytest.mark.slow
def test_on_real_time_a_brain_may_think_for_longer_than_gemini(monkeypatch):
    monkeypatch.setattr(dialler, "REPLY_SECONDS", 0.5)

    def slowly(messages):
        time.sleep(1.5)
        return "Hello."

    with chat_model(slowly) as brain:
        body = "goal: Hi.\nmax_turns: 1\nexpect: {heard: [Hello]}"
        [call] = evaluate(task(body), brain_url=brain.url, real_time=True).calls
    assert (call.verdict, len(brain.requests)) == ("passed", 1) and call.longest_dead_air > 1


def test_the_caller_interrupts_and_keys_a_pin_that_the_report_does_not_show():
    demo = files("meantime.demo")
    path = Path("pin.task.yaml")
    text = (demo / "tasks" / "sign-in.task.yaml").read_text().replace("PIN: 2468", "code: 2468")
    path.write_text(f"{text}interrupts_after: 1\n".replace("says: ", "says:\n- Customer 7.\n- "))
    [call] = evaluate(path, script=demo / "script.yaml").calls
    timeline = "\n".join(call.timeline)
    assert call.verdict == "passed", timeline
    assert "(interrupted)" in timeline and "presses 4 keys" in timeline and "2468" not in timeline


@pytest.mark.slow
def test_the_caller_can_speak_aloud(speech):
    body = "goal: Where is my order?\nexpect:\n  heard: [shipped]\n"
    script = SCRIPT.replace("where is order (?P<order_id>\\w+)", "my order")
    [call] = evaluate(task(body, script=script.replace('"{order_id}"', "A17")), speech=True).calls
    assert call.verdict == "passed"
    assert any("speech Where is my order?" in line for line in call.timeline)


@pytest.mark.slow
async def test_with_no_key_the_command_runs_the_demos_tasks_and_writes_the_report(run):
    done = await run("eval", "--jobs", "2", "--at-least", "pass^1=100%", "--format", "json")
    report = json.loads(done.out)
    assert (done.code, report["verdicts"]) == (0, {"passed": 6})
    assert "the emulator's script" in done.err
    assert json.loads(Path("meantime-eval/report.json").read_text()) == report
    assert "sign-in.1" in Path("meantime-eval/report.html").read_text()
    assert ElementTree.parse("meantime-eval/junit.xml").getroot().get("tests") == "7"


@pytest.mark.slow
async def test_a_failing_call_sets_the_exit_code_and_is_saved_as_a_scenario(run):
    done = await run("eval", str(task(agent="ignores_key")), "--faults")
    assert done.code == 1 and "doubled_writes is 2" in done.err
    assert "refund.lost_reply.1: accounting" in done.out
    assert (await run("eval", "--save", "refund.lost_reply.1")).code == 0
    saved = Path("refund-lost_reply-1.scenario.yaml")
    assert "--fault lost_reply@2" in saved.read_text()
    assert not testing.run(saved).failures
    [failure] = testing.run(saved, faults=["lost_reply@2"]).failures
    assert failure.check == "accounting"
    assert "Did you mean refund.1?" in (await run("eval", "--save", "refund1")).err
