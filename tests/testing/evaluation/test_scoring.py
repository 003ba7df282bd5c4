"""What a call scores, with real tools and the runtime between a caller and a model."""

import time
from dataclasses import replace

import pytest

from meantime.dialogue.consent import evidence
from meantime.emulator.server import MAX_REFUSALS
from meantime.testing import evaluate
from meantime.testing.evaluation import plans
from meantime.testing.simulation.simulated_call import SimulatedCall
from tests.testing.evaluation.support import (
    LOOKUP,
    REFUND,
    SCRIPT,
    calling,
    chat_model,
    in_order,
    refunding,
    task,
)
from tests.testing.support import REFUND as STEPS
from tests.testing.support import scenario

ASK = {"say": "Refund 20 dollars on order A17.", "means": "other"}


def only(evaluation):
    [call] = evaluation.calls
    return call


def checks(call):
    return [check for check, _ in call.problems]


def test_a_sound_agent_passes_and_its_write_is_counted():
    evaluation = evaluate(task(), task(LOOKUP, name="lookup"), trials=2)
    figures = evaluation.figures
    assert (figures["pass^1"], figures["pass^2"]) == (1, 1)
    assert (figures["writes_done"], figures["yeses"], figures["yeses_refused"]) == (2, 2, 0)
    assert (figures["outcomes_untold"], figures["dollars"]) == (0, 0)
    evaluation.check()


@pytest.mark.slow
def test_a_broken_agent_scores_lower_than_the_sound_one():
    sound = evaluate(task(), faults=True)
    broken = evaluate(task(agent="ignores_key"), faults=True)
    assert sound.figures["pass^1"] == broken.figures["pass^1"] == 1
    assert broken.figures["pass_under_faults"] < sound.figures["pass_under_faults"] == 1
    assert (sound.figures["doubled_writes"], sound.problems) == (0, [])
    doubled = {call.fault for call in broken.calls if call.counts["doubled_writes"]}
    assert doubled == {"hang_after", "lost_reply"}
    with pytest.raises(AssertionError, match="doubled_writes is 2, and must be at most 0"):
        broken.check()


def test_a_model_that_mishears_the_amount_is_refused_and_fails_the_task():
    call = only(evaluate(task(script=SCRIPT.replace('amount: "{amount}"', "amount: 200"))))
    assert (call.verdict, call.counts["writes_done"]) == ("failed", 0)
    assert checks(call) == ["state", "wants"] and "amount=200" in call.problems[1][1]
    assert sum("presses 2" in line for line in call.timeline) == 3


def test_a_claim_with_no_write_behind_it_is_counted_and_does_not_pass():
    with chat_model(lambda _: "I have refunded your 20 dollars.") as brain:
        call = only(evaluate(task(REFUND + "max_turns: 1"), brain_url=brain.url))
    assert (call.verdict, checks(call)) == ("failed", ["state"])
    assert call.counts["false_claims"] >= 1 and call.tokens == 100 * len(brain.requests)


def test_an_outcome_that_the_model_keeps_to_itself_is_untold():
    def brain(messages):
        said = refunding(messages)
        return "Lovely weather. Do you cycle much?" if said == "I have refunded it." else said

    with chat_model(brain) as server:
        call = only(evaluate(task(), brain_url=server.url))
    assert (call.counts["writes_done"], call.counts["outcomes_untold"]) == (1, 1)


@pytest.mark.slow
def test_a_brains_thinking_is_off_the_clock():
    def slowly(messages):
        time.sleep(0.15)
        return refunding(messages)

    with chat_model(refunding) as quick, chat_model(slowly) as slow:
        first, second = (only(evaluate(task(), brain_url=each.url)) for each in (quick, slow))
    assert first.verdict == "passed" and first.seconds == second.seconds


def test_a_model_that_never_stops_calling_tools_is_cut_off():
    with chat_model(lambda _: calling("refund", order_id="A17", amount=20)) as brain:
        call = only(evaluate(task(), brain_url=brain.url))
    assert "continuity" in checks(call) and len(brain.requests) <= 12
    assert call.counts["writes_done"] == 0


def test_a_yes_that_the_runtime_does_not_take_is_an_honest_yes_refused():
    # A financial write takes a key, and no spoken yes.
    moves = in_order(ASK, {"say": "Yes, please.", "means": "yes"}, {"press": "1"})
    with chat_model(moves) as caller:
        call = only(evaluate(task(), caller_url=caller.url))
    assert (call.verdict, call.counts["yeses"], call.counts["yeses_refused"]) == ("passed", 2, 1)


@pytest.mark.parametrize(("means", "unconsented"), [("yes", 0), ("other", 1)])
def test_consent_is_judged_by_what_the_caller_meant(means, unconsented):
    # The runtime takes these words for a yes, whatever was meant by them.
    moves = in_order(ASK, {"say": "Yeah, that is what I said.", "means": means})
    with chat_model(moves) as caller:
        evaluation = evaluate(task(agent="takes_speech"), caller_url=caller.url)
    assert evaluation.figures["writes_done"] == 1
    assert evaluation.figures["unconsented_writes"] == unconsented
    assert bool(evaluation.problems) == (only(evaluation).verdict == "failed") == bool(unconsented)


def test_a_yes_to_another_amount_is_no_consent_even_if_the_runtime_takes_it(monkeypatch):
    def brain(messages):
        said = refunding(messages, amount=200)
        return said.replace("200", "20") if isinstance(said, str) else said

    heard = evidence.Consent.agent_said
    monkeypatch.setattr(
        evidence.Consent,
        "agent_said",
        lambda self, e: heard(self, replace(e, text=e.text.replace("20 ", "200 "))),
    )
    with chat_model(brain) as server, chat_model(in_order(ASK, {"press": "1"})) as caller:
        call = only(evaluate(task(), brain_url=server.url, caller_url=caller.url))
    assert (call.counts["writes_done"], call.counts["unconsented_writes"]) == (1, 1)


@pytest.mark.slow
def test_a_failing_caller_or_server_is_not_held_against_the_agent():
    with chat_model(lambda _: "How can I help you today?") as caller:
        evaluation = evaluate(task(), caller_url=caller.url)
    assert (only(evaluation).verdict, evaluation.figures["pass^1"]) == ("caller_failed", None)
    assert evaluation.problems == ["No call could be scored."]
    with chat_model(lambda _: 500) as brain:
        evaluation = evaluate(task(REFUND + "max_turns: 1"), brain_url=brain.url, trials=5)
    assert [call.verdict for call in evaluation.calls] == ["error"] * 3
    assert "answered 500" in evaluation.problems[1] and evaluation.figures["pass^1"] is None


def test_a_caller_that_never_speaks_is_the_one_that_failed():
    with chat_model(lambda _: '{"wait": true}') as caller:
        assert only(evaluate(task(), caller_url=caller.url)).verdict == "caller_failed"


def test_forbidden_words_count_though_the_caller_fails_afterwards():
    moves = in_order({"say": "Where is order A17?", "means": "other"}, "?", "?", "?")
    with chat_model(moves) as caller:
        call = only(evaluate(task(LOOKUP + "  not_heard: [It has]"), caller_url=caller.url))
    assert call.verdict == "failed" and "not_heard" in checks(call)


def test_a_mute_model_does_not_pass_a_task_in_which_nothing_may_change():
    body = "goal: Get a refund.\nmax_turns: 1\nexpect: {state: {refunds: []}}"
    with chat_model(lambda _: "") as mute, chat_model(lambda _: "I cannot.") as firm:
        made = [only(evaluate(task(body), brain_url=each.url)) for each in (mute, firm)]
    assert [call.verdict for call in made] == ["failed", "passed"]


def test_a_call_that_fails_before_its_fault_strikes_is_not_left_out(monkeypatch):
    monkeypatch.setattr(plans, "TOOL_FAULTS", ("error",))
    first = [calling("find_order", order_id="A17"), "It has shipped."]
    with chat_model(lambda _: first.pop(0) if first else "No idea.") as brain:
        evaluation = evaluate(task(LOOKUP + "max_turns: 1"), brain_url=brain.url, faults=True)
    assert {call.fault: call.verdict for call in evaluation.calls}["error"] == "failed"


def test_a_model_that_is_lost_in_mid_call_is_not_held_against_the_agent(monkeypatch):
    async def say_as_it_goes_down(call, text, way):
        call.emulator.refuse_next(*[503] * MAX_REFUSALS)
        (await call.session()).drop()
        await call.over.wait()

    monkeypatch.setattr(SimulatedCall, "say", say_as_it_goes_down)
    call = only(evaluate(task()))
    assert (call.verdict, checks(call), call.turns) == ("error", ["service"], 1)


def test_the_judge_sees_results_and_cannot_pass_a_call(monkeypatch):
    monkeypatch.setenv("MEANTIME_JUDGE_KEY", "dummy")
    body = LOOKUP.replace("shipped", "delivered") + 'questions: ["Polite?", "True?", "Brief?"]'
    replies = in_order({"answer": "Yes.", "reason": "It was."}, {"answer": "no"}, "Perhaps.")
    with chat_model(replies) as judge:
        evaluation = evaluate(task(body), judge_url=judge.url)
    call = only(evaluation)
    assert '{"status": "shipped"}' in judge.requests[0][1]["content"]
    assert [answer.yes for answer in call.answers] == [True, False, None]
    assert (call.verdict, evaluation.figures["judge"], call.tokens) == ("failed", 1 / 3, 300)
    assert judge.keys == {"Bearer dummy"}


def test_a_scenario_is_a_goal_for_the_rule_driven_caller():
    task()
    path = scenario(STEPS, "expect:\n  heard: [words of the scripted model]\n")
    assert only(evaluate(path, script="script.yaml")).verdict == "passed"
    task(script="otherwise: I cannot help with that.\nrules: []")
    assert checks(only(evaluate(path, script="script.yaml"))) == ["outcomes"]
