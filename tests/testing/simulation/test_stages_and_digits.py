"""Scenarios and storms over a line that signs in by keypad and has two stages."""

import logging

import pytest

from meantime import Agent, Caller, Context, Risk, Stage, ToolError, testing, tool
from meantime.core.usage import Usage
from meantime.engine.writes.admission import Writes
from meantime.tools.decorator import Tool

pytestmark = pytest.mark.slow

REFUNDS = {}
SIGN_IN = """
caller: {id: null}
steps:
  - caller: I am customer 7.
  - call: sign_in
"""
REFUND = f"""{SIGN_IN}
  - digits: 0468
  - model: Thank you.
  - caller: Refund me.
  - call: refund
  - press: 1
expect:
  stages: [welcome, orders]
  heard: [Key in your PIN, Thank you]
  outcomes: [{{tool: sign_in, status: ok}}, {{tool: refund, status: ok}}]
  max_silence: 1.5
"""


def line(*, blocking=False, use=lambda pin: "signed in"):
    @tool(Risk.READ_FAST, anonymous=True, blocking=blocking)
    async def sign_in(ctx: Context) -> str:
        """Check who is calling."""
        pin = await ctx.collect_digits("Key in your PIN.", length=4)
        if pin != "0468":
            raise ToolError("That is not the PIN.")
        ctx.identify(Caller("customer-7"))
        ctx.enter_stage("orders")
        return use(pin)

    @tool(Risk.FINANCIAL, anonymous=True, confirm="Refund your order?", idempotent=True)
    async def refund(ctx: Context) -> None:
        """Refund the order."""
        REFUNDS[ctx.idempotency_key] = 20

    @tool(Risk.READ_FAST)
    async def start_again(ctx: Context) -> str:
        """Go back."""
        ctx.enter_stage("welcome")
        return "back"

    return Agent(
        "Help.",
        stages=[
            Stage("welcome", "Ask who it is.", [sign_in]),
            Stage("orders", "Help.", [refund, start_again]),
        ],
    )


@pytest.fixture
def run(tmp_path):
    def run(text, agent=None, **options):
        path = tmp_path / "line.scenario.yaml"
        path.write_text(text)
        return testing.run(
            path,
            agent=agent or line(),
            reset=lambda: REFUNDS.clear(),
            state=lambda: sum(REFUNDS.values()),
            **options,
        )

    return run


def failure(report):
    with pytest.raises(AssertionError) as raised:
        report.check()
    return str(raised.value)


@pytest.mark.parametrize("blocking", [False, True])
def test_a_scenario_keys_in_a_pin_and_goes_through_its_stages(run, blocking):
    run(REFUND, line(blocking=blocking)).check()


def test_a_caller_may_type_ahead_or_let_the_time_run_out(run):
    ahead = "  - {digits: '0468', after: 0.1}\nexpect: {stages: [welcome, orders]}"
    run(SIGN_IN + ahead).check()
    silent = "  - pause: 20\nexpect: {outcomes: [{tool: sign_in, status: failed}]}"
    run(SIGN_IN + silent).check()


def test_wrong_stages_and_unwanted_digits_are_reported(run):
    wrong = REFUND.replace("[welcome, orders]", "[welcome]")
    assert "went through welcome, orders; expected welcome" in failure(run(wrong))
    assert "Step 1: no tool was waiting" in failure(run("steps: [{digits: 1234}]"))


@pytest.mark.parametrize(
    ("use", "place"),
    [
        (lambda pin: f"signed in with {pin}.", "the model, from sign_in"),
        (lambda pin: logging.getLogger("meantime").warning("pin=%s", pin) or "in", "the log"),
    ],
)
def test_a_tool_that_lets_the_digits_out_fails_the_scenario(run, use, place):
    assert f"The digits of step 3 reached {place}" in failure(run(REFUND, line(use=use)))


def test_the_stage_check_fails_when_the_runtime_does_not_hold_to_stages(run, monkeypatch):
    late = REFUND.replace("  - press: 1", "  - call: start_again\n  - tap: confirm")
    with monkeypatch.context() as patch:
        patch.setattr(Writes, "stage_changed", lambda self: None)
        assert "confirmed after the call had left its stage" in failure(run(late))

    agent = line()
    is_in = Tool.is_in
    # The scenario's wrapped copies let everything through, and the check reads the originals.
    monkeypatch.setattr(
        Tool, "is_in", lambda self, stage: hasattr(self.function, "func") or is_in(self, stage)
    )
    report = run(REFUND, agent, faults=["out_of_stage@2"])
    assert "refund was not refused in the stage welcome" in failure(report)


def test_a_storm_breaks_nothing_where_the_model_waits_for_the_tool(run):
    steps = SIGN_IN + "  - digits: 0468\n  - call: start_again"
    run(steps, line(blocking=True), faults=True).check()


def test_a_count_of_tokens_that_equals_the_digits_is_no_leak(run, monkeypatch):
    monkeypatch.setattr("meantime.models.openai.incoming.usage", lambda _: Usage(input_tokens=2468))
    expect = "expect: {outcomes: [{tool: sign_in, status: failed}]}"
    run(f"{SIGN_IN}  - digits: 2468\n{expect}", protocol="openai").check()
