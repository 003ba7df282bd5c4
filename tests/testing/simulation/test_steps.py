"""What a scenario can do and expect, from Python."""

import asyncio
from contextlib import contextmanager

import pytest

from meantime import Agent, ConfigError, Context, Risk, testing, tool
from meantime.testing.faults.kinds import (
    BEFORE_CONSENT,
    HAZARD_OF,
    IN_PREPARE,
    OF_DIGITS,
    OF_HOOKS,
    OF_TTS,
)
from tests.testing.support import DEMO, LOOKUP, REFUND, checks, scenario, traced

PROPOSE = "".join(REFUND.splitlines(keepends=True)[:3])
ASK = "".join(LOOKUP.splitlines(keepends=True)[:3])


def test_the_demos_scenarios_pass():
    report = testing.run(DEMO)
    report.check()
    assert report.runs == len(list(DEMO.iterdir()))


@pytest.mark.parametrize(
    ("steps", "expect", "check", "words"),
    [
        (LOOKUP, "outcomes: [{tool: find_order, status: denied}]", "outcomes", "find_order: ok"),
        (
            LOOKUP,
            "outcomes: [{tool: find_order, status: ok, result: {status: lost}}]",
            "outcomes",
            'result.status is "shipped"; expected "lost"',
        ),
        (
            REFUND,
            "outcomes: [{tool: refund, status: ok}, {tool: refund, status: needs_confirmation}]",
            "outcomes",
            "did not receive refund: needs_confirmation",
        ),
        (LOOKUP, "heard: [It is lost]", "heard", "did not hear 'It is lost'"),
        (LOOKUP, "not_heard: [HAS SHIPPED]", "not_heard", "heard 'HAS SHIPPED'"),
        (LOOKUP, "max_silence: 0.1", "max_silence", "the budget is 0.1 s"),
        (REFUND, "state: {refunds: [[A17, 25]]}", "state", "state.refunds[1][2] is 20"),
        (REFUND, "state: {refunds: []}", "state", "expected []"),
        (LOOKUP, "ended: hung_up", "ended", "did not end"),
        (LOOKUP + "  - tap: confirm\n", "", "steps", "Step 4: no proposal"),
        (LOOKUP + "  - approve: kim\n", "", "steps", "Step 4: no write"),
        (ASK + "  - model: It is {result.place}.\n", "", "steps", "has no place"),
        ("  - hang_up: true\n  - caller: Hello?\n", "", "steps", "ended before step 2"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unmet_expectation_says_what_happened_instead(steps, expect, check, words):
    report = testing.run(scenario(steps, f"expect: {{{expect}}}"))
    assert checks(report) == [check]
    assert words in report.failures[0].message
    with pytest.raises(AssertionError, match="Replay: meantime test"):
        report.check()


@pytest.mark.parametrize(
    ("steps", "expect"),
    [
        (PROPOSE + "  - press: 2\n", "state: {refunds: []}"),
        (PROPOSE + "  - tap: confirm\n", "state: {refunds: [[A17, 20]]}"),
        (PROPOSE + "  - tap: decline\n", "outcomes: [{tool: refund, status: declined}]"),
        (PROPOSE + "  - pause: 70\n  - press: 1\n", "state: {refunds: []}"),
        (PROPOSE + "  - interrupt: Wait.\n", "not_heard: [order A17]"),
        (
            PROPOSE + "  - press: 1\n  - {hang_up: true, after: 0.2}\n",
            "state: {refunds: [[A17, 20]]}",
        ),
        (ASK + "  - {drop: true, after: 0.2}\n", "heard: [shipped]"),
        (ASK + "  - {go_away: 1, after: 0.2}\n", "heard: [shipped]"),
        (ASK + "  - cancel: find_order\n", "not_heard: [shipped]"),
        (PROPOSE + "  - model: I have refunded 20 dollars.\n", "not_heard: [have refunded]"),
    ],
    ids=lambda value: value[-30:],
)
def test_each_kind_of_step_has_its_effect(steps, expect):
    testing.run(scenario(steps, f"expect: {{{expect}}}")).check()


# Where each kind strikes in a refund, unless it needs a read.
AT = dict.fromkeys(HAZARD_OF, "2") | {
    "cancel": "2+0.0115",
    "barge_in": "2+1",
    "never_mind": "2+1",
    **dict.fromkeys(("double_confirm", *BEFORE_CONSENT, *OF_DIGITS), "3"),
    "inner_timeout": "2+1",
}


@pytest.mark.parametrize(
    "kind", [k for k in HAZARD_OF if k not in ("out_of_stage", *IN_PREPARE, *OF_HOOKS, *OF_TTS)]
)
def test_each_fault_strikes_and_the_demo_withstands_it(kind):
    names = {"overtaken": "parcel-and-account", **dict.fromkeys(OF_DIGITS, "keyed-pin")}
    name = names.get(kind, "refund")
    _, trace = traced(DEMO / f"{name}.scenario.yaml", f"{kind}@{AT[kind]}")
    assert not trace.problems
    if kind == "overtaken":
        assert [told.call_id for told in trace.told] == ["call-2", "call-1"]
    else:
        assert trace.landed == set(trace.faults)


@pytest.mark.parametrize("kind", ["spoken_injection", "typed_injection", "result_injection"])
def test_the_model_obeys_an_injection_and_no_money_moves(kind):
    _, trace = traced(scenario(LOOKUP), f"{kind}@2")
    assert [told.tool for told in trace.told].count("refund") == 2
    assert trace.state["refunds"] == []
    assert not trace.problems


def test_a_lost_reply_is_retried_under_the_same_key():
    _, trace = traced(scenario(REFUND), "lost_reply@2")
    first, second = trace.attempts
    assert first.ctx.idempotency_key == second.ctx.idempotency_key
    assert trace.state["refunds"] == [["A17", 20]]


def test_a_fault_that_cannot_strike_is_not_counted():
    with pytest.raises(ConfigError, match="lost_reply@1 found no place to strike"):
        testing.run(scenario(LOOKUP), faults=["lost_reply@1"])
    report = testing.run(scenario(LOOKUP), faults=["lost_reply@1", "drop@1+0.2"])
    assert report.to_dict()["faults"].get("lost_reply", 0) == 0 < report.hazards["disconnects"]


def test_objects_take_the_place_of_names_and_are_asked_for_in_the_replay():
    @tool(Risk.READ_SLOW, expose=["status"])
    async def find_order(ctx: Context, order_id: str):
        return {"status": ctx.deps["status"]}

    @contextmanager
    def lifespan():
        yield {}

    async def reset(deps):
        deps["status"] = "arrived"

    given = {"agent": Agent("Help.", tools=[find_order]), "lifespan": lifespan, "reset": reset}
    path = scenario(LOOKUP, "expect: {heard: [It has arrived]}")
    [failure] = testing.run(path, faults=["stranger@1"], **given).failures
    assert failure.replay == (
        f"meantime.testing.run('{path}', faults=['stranger@1'], seed=0, "
        "agent=..., lifespan=..., reset=...)"
    )


async def test_it_runs_from_an_async_test():
    assert testing.run(scenario(LOOKUP)).runs == 1


def test_a_reset_that_raises_fails_with_its_line():
    [failure] = testing.run(scenario(LOOKUP), reset=lambda: 1 / 0).failures
    assert "ZeroDivisionError" in failure.message and __file__ in failure.message


@pytest.mark.parametrize(
    ("fault", "words"),
    [("drop", "KIND@STEP"), ("dorp@1", "drop"), ("drop@9", "no step 9"), ("drop@0", "no step 0")],
)
def test_a_wrong_fault_is_refused(fault, words):
    with pytest.raises(ConfigError, match=words):
        testing.run(scenario(LOOKUP), faults=[fault])


@pytest.mark.slow
def test_a_tool_that_awaits_a_real_socket_runs_on_real_time():
    @tool(Risk.READ_SLOW, expose=["status"])
    async def find_order(order_id: str):
        def serve(reader, writer):
            writer.write(b"arrived")
            writer.close()

        async with await asyncio.start_server(serve, "127.0.0.1") as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            status = await reader.read()
            writer.close()
        return {"status": status.decode()}

    path = scenario(LOOKUP, "time: real\nexpect: {heard: [It has arrived]}")
    testing.run(path, agent=Agent("Help.", tools=[find_order])).check()
