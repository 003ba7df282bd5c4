from xml.etree import ElementTree

import pytest

from meantime.testing.evaluation.records import Answer, CallRecord
from meantime.testing.evaluation.results import Evaluation, Thresholds
from meantime.testing.evaluation.statistics import Rate, difference


def calls(task, passed, failed, **fields):
    verdicts = ["passed"] * passed + ["failed"] * failed
    return [
        CallRecord(id=f"{task}.{n}", task=task, path="t.yaml", trial=n, verdict=verdict, **fields)
        for n, verdict in enumerate(verdicts, 1)
    ]


def evaluation(made, trials=4, **fields):
    return Evaluation(calls=made, trials=trials, caller="rule-driven", **fields)


def test_pass_k_is_the_chance_that_k_calls_all_pass_averaged_over_tasks():
    figures = evaluation(
        calls("a", 4, 0) + calls("b", 2, 2) + calls("b", 0, 4, fault="drop")
    ).figures
    assert [figures[f"pass^{k}"] for k in (1, 2, 3, 4)] == pytest.approx([3 / 4, 7 / 12, 0.5, 0.5])
    assert figures["pass_under_faults"] == 0


def left_out(task):
    return [CallRecord(id=task, task=task, path="t.yaml", trial=9, verdict="caller_failed")]


def test_a_call_that_is_left_out_does_not_take_its_tasks_failures_with_it():
    figures = evaluation(calls("a", 4, 0) + calls("b", 1, 2) + left_out("b")).figures
    assert [figures[f"pass^{k}"] for k in (1, 2, 3, 4)] == pytest.approx([2 / 3, 0.5, 0.5, 0.5])
    assert evaluation(calls("a", 3, 0)).figures["pass^4"] is None


def test_a_task_that_was_never_scored_fails_the_run():
    made = calls("a", 4, 0) + left_out("b")
    assert evaluation(made).problems == ["The simulated caller failed every call of b."]


def test_a_judge_that_answers_nothing_fails_the_run():
    made = calls("a", 4, 0, answers=[Answer("Polite?", None, "It is down.")])
    assert evaluation(made).problems == ["The judge answered no question. It is down."]


def test_the_page_opens_with_the_failures_though_no_threshold_was_missed():
    assert '"bad">The agent passed 1 of 4 scored' in evaluation(calls("a", 1, 3)).to_html()


def test_intervals_match_the_published_examples():
    # Both are from Newcombe's papers of 1998 in Statistics in Medicine.
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert difference(Rate(56, 70), Rate(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        (calls("a", 3, 2), calls("a", 5, 0), "within noise"),
        (calls("a", 30, 20), calls("a", 50, 0), "better"),
        (calls("a", 50, 0), calls("a", 30, 20), "worse"),
        # Neither a new easy task nor more calls of an old one is progress.
        (calls("a", 25, 25), calls("a", 25, 25) + calls("new", 500, 0), "within noise"),
        (
            calls("easy", 50, 0) + calls("hard", 0, 50),
            calls("easy", 500, 0) + calls("hard", 0, 50),
            "within noise",
        ),
    ],
)
def test_only_a_change_beyond_chance_is_called_one(before, now, verdict):
    assert evaluation(now, baseline=before).to_dict()["changes"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("least", "most", "problems"),
    [
        ({"pass^1": 0.75}, {"turns": 0}, []),
        ({"pass^2": 0.75}, {}, ["pass^2 is 0.5, and must be at least 0.75."]),
        ({"judge": 0.5}, {}, ["judge has a threshold, and nothing measured it."]),
        ({}, {"false_claims": 3}, ["false_claims is 4, and must be at most 3."]),
    ],
)
def test_thresholds(least, most, problems):
    made = calls("a", 3, 1, counts={"false_claims": 1})
    assert evaluation(made, thresholds=Thresholds(least, most)).problems == problems


def test_what_was_said_stays_text_in_the_reports():
    words = "<script>alert(1)</script> & {{ 7 * 7 }} ]]> é"
    made = calls(
        words,
        0,
        1,
        problems=[("heard", words)],
        timeline=[f"  1.00s  agent  {words}"],
        answers=[Answer(words, False, words)],
    )
    page = evaluation(made).to_html()
    assert "<script" not in page and "&lt;script&gt;alert(1)&lt;/script&gt; &amp; {{ 7" in page
    assert "src=" not in page and "href=" not in page
    failure = ElementTree.fromstring(evaluation(made).to_junit()).find(".//failure")
    assert failure.get("message") == words and failure.text.endswith(words)
