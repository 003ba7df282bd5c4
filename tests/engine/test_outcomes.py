"""What the model is told, and the sweep guard."""

import asyncio
import json

import pytest

from meantime import (
    Caller,
    Context,
    InvalidArgument,
    Limits,
    NoResults,
    Risk,
    ToolError,
    events,
    tool,
)
from meantime.emulator import Script
from tests.harness import call

pytestmark = pytest.mark.looptime


def giving(*values, name="search", runs=None, seconds=0.0, **options):
    """A tool that returns or raises each value in turn, and then repeats the last."""
    left = list(values)

    @tool(Risk.READ_SLOW, name=name, **options)
    async def search(q: str = "x"):
        if runs is not None:
            runs.append(q)
        value = left.pop(0) if len(left) > 1 else left[0]
        await asyncio.sleep(seconds)
        if isinstance(value, Exception):
            raise value
        return value

    return search


async def outcome_of(value, **options):
    async with call(giving(value, **options)) as line:
        return await line.ask("search", q="bikes")


@pytest.mark.parametrize(
    "empty",
    [
        None,
        {},
        [],
        "",
        (),
        {"results": [], "total_available": 0},
        {"found": False, "matches": []},
        iter([]),
        {"order": None},
        {"data": {"results": [], "page": 1, "total": 0}},
    ],
)
async def test_an_empty_result_says_that_nothing_was_found(empty):
    outcome = await outcome_of(empty)
    assert (outcome["status"], outcome["retryable"]) == ("no_results", False)
    assert outcome["search_criteria"] == {"q": "bikes"}
    assert outcome["message"] and outcome["search_scope"] and outcome["suggested_next_step"]


@pytest.mark.parametrize(
    "value", [0, False, 0.0, {"balance": 0, "payments": []}, {"status": "new", "eta": None}]
)
async def test_zero_and_false_are_results(value):
    outcome = await outcome_of(value)
    assert (outcome["status"], outcome["result"]) == ("ok", value)
    assert 'search(q="bikes")' in outcome["message"]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (
            NoResults("None.", search_scope="all", suggested_next_step="waitlist"),
            {"status": "no_results", "retryable": False, "search_scope": "all"}
            | {"suggested_next_step": "waitlist", "search_criteria": {"q": "bikes"}},
        ),
        (
            NoResults("None.", retry_hint="Try May."),
            {"status": "no_results_in_range", "retryable": True, "retry_hint": "Try May."}
            | {"search_criteria": {"q": "bikes"}},
        ),
        (
            InvalidArgument("None.", reason_code="no_such_shop", valid_options=["A", "B"]),
            {"status": "invalid_argument", "retryable": False, "reason_code": "no_such_shop"}
            | {"valid_options": ["A", "B"]},
        ),
        (ToolError("None.", retryable=True), {"status": "failed", "retryable": True}),
    ],
)
async def test_a_tools_errors_reach_the_model_in_its_own_words(error, expected):
    assert await outcome_of(error) == {"message": "None.", **expected}


async def test_a_result_that_the_filter_empties_is_not_reported_as_nothing_found():
    outcome = await outcome_of({"card": "4111"}, expose=["status"])
    assert outcome["status"] == "ok" and "do not guess" in outcome["message"]
    assert "4111" not in json.dumps(outcome)


async def test_hidden_fields_reach_neither_the_model_nor_events_nor_logs(caplog):
    caplog.set_level(1)
    async with call(giving({"status": "shipped", "card": "4111-1111"}, expose="status")) as line:
        assert (await line.ask("search"))["result"] == {"status": "shipped"}
        everything = [line.model.received, line.events, line.conversation.facts, caplog.text]
        assert "4111-1111" not in repr(everything)


async def test_a_large_result_is_cut_and_the_model_is_told_what_went():
    rows = {"total": 500, "orders": [{"id": n, "item": "é" * 20} for n in range(500)]}
    async with call(giving(rows), limits=Limits(max_result_bytes=1000)) as line:
        outcome = await line.ask("search")
    kept = len(outcome["result"]["orders"])
    assert outcome["result"] == {"total": 500, "orders": rows["orders"][:kept]}
    assert (
        900
        < len(json.dumps(outcome["result"], ensure_ascii=False, separators=",:").encode())
        <= 1000
    )
    assert outcome["truncated"] == [f"result.orders: the first {kept} of 500 items"]


async def statuses(line, *names):
    return [(await line.ask(name, q=f"try {n}"))["status"] for n, name in enumerate(names)]


@pytest.mark.parametrize("dead_end", [None, InvalidArgument("Who?")])
async def test_after_a_dead_end_the_same_tool_is_not_run_again(dead_end):
    runs = []
    async with call(giving(dead_end, runs=runs), giving("found", name="other")) as line:
        assert (await statuses(line, "search", "search", "other"))[1:] == ["call_limit", "ok"]
        assert len(runs) == 1


async def test_an_empty_range_may_be_widened_once():
    async with call(giving(NoResults(retry_hint="Wider."))) as line:
        first, second, third = [await line.ask("search", q=q) for q in "abc"]
        assert (first["retryable"], second["retryable"]) == (True, False)
        assert (second["status"], third["status"]) == ("no_results_in_range", "call_limit")


async def test_one_wider_search_is_not_a_batch_of_them():
    runs = []
    async with call(giving(NoResults(retry_hint="Wider."), runs=runs)) as line:
        await line.ask("search")
        await line.model.call_many([("search", {"q": q}) for q in "abc"])
        await asyncio.sleep(1)
        assert runs == ["x", "a"]


async def test_after_two_fruitless_rounds_no_read_runs():
    tools = giving([], name="a"), giving([], name="b"), giving("found", name="c")
    async with call(*tools) as line:
        assert await statuses(line, "a", "b", "c") == ["no_results", "no_results", "call_limit"]


async def test_a_malformed_call_may_be_corrected():
    async with call(giving("found")) as line:
        assert (await line.ask("search", query="x"))["status"] == "invalid_argument"
        assert (await line.ask("search", q="x"))["status"] == "ok"


@pytest.mark.parametrize("who", ["agent", "caller", "typist"])
async def test_anyone_speaking_lifts_the_guard(who):
    async with call(giving([], "found")) as line:
        assert await statuses(line, "search", "search") == ["no_results", "call_limit"]
        if who == "agent":
            await line.model.say("I found nothing.")
        elif who == "caller":
            await line.model.caller_says("Try another.")
        else:
            line.conversation.send_text("Try another.")
        assert await statuses(line, "search") == ["ok"]


async def test_successful_chains_and_parallel_batches_are_no_sweep():
    runs = []
    async with call(giving("found", name="step"), giving([], runs=runs)) as line:
        assert await statuses(line, *["step"] * 6) == ["ok"] * 6
        await line.model.call_many([("search", {"q": q}) for q in "abcde"])
        for _ in range(5):
            await line.result()
        assert len(runs) == 5
        assert await statuses(line, "step") == ["ok"]


async def test_a_dead_end_does_not_bar_what_the_caller_asked_for_meanwhile():
    async with call(giving([], "found", seconds=3)) as line:
        await line.model.call("search", {"q": "A"})
        await line.model.caller_says("Sorry, I meant B.")
        assert (await line.result())["response"]["status"] == "no_results"
        assert (await line.ask("search", q="B"))["status"] == "ok"


async def test_a_model_that_sweeps_on_bare_empties_searches_once_and_tells_the_caller():
    runs = []
    async with call(
        giving({"results": [], "total_available": 0}, runs=runs), script=Script()
    ) as line:
        await line.turn('/call search {"q": "dentist"}')
        assert len(line.of(events.ToolCalled)) == 1
        assert "Nothing was found" in line.said("agent")[0]


async def test_the_policy_text_follows_the_agents_own_instructions():
    async with call(giving(1), instructions=lambda caller: f"Serve {caller.id}.") as line:
        text = line.model.setup["systemInstruction"]["parts"][0]["text"]
        assert text == f"Serve customer-7.\n\n{line.agent._engine.instructions}"
        assert "at most two tool calls" in text


async def test_a_success_opens_an_earlier_dead_end():
    async with call(giving(InvalidArgument("Who?"), "found"), giving("B", name="find")) as line:
        assert await statuses(line, "search", "find", "search") == ["invalid_argument", "ok", "ok"]


async def test_a_list_of_options_that_was_cut_says_so():
    outcome = await outcome_of(InvalidArgument("Who?", valid_options=range(10_000)))
    kept = len(outcome["valid_options"])
    assert outcome["truncated"] == [f"valid_options: the first {kept} of 10000 items"]


async def test_a_lone_answer_from_a_task_group_is_the_tools_answer():
    outcome = await outcome_of(ExceptionGroup("", [NoResults("None.")]))
    assert outcome["status"] == "no_results"


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("act", "status"),
    [
        (lambda ctx: None, "no_results"),
        (lambda ctx: ctx.identify(Caller("customer-8")), "ok"),
        (lambda ctx: ctx.set_language("es"), "ok"),
    ],
)
async def test_a_read_that_changes_the_call_has_not_found_nothing(act, status):
    @tool(Risk.READ_FAST)
    async def steer(ctx: Context) -> None:
        act(ctx)

    async with call(steer) as line:
        assert (await line.ask("steer"))["status"] == status
