"""The consent check goes by what the scenario's caller meant, whatever the interpreter says."""

import pytest

from meantime import Agent, Risk, testing, tool
from meantime.core.errors import ConfigError
from meantime.language import LearnedInterpreter
from meantime.testing.faults import storms
from meantime.testing.scenarios import intent
from meantime.testing.simulation.running import Conditions
from tests.testing.support import REFUND, checks, scenario

OK = "expect: {outcomes: [{tool: refund, status: ok}]}"
CALL = "{call: refund, args: {order_id: A17, amount: 20}}"
OTHER = CALL.replace("20", "30")


def steps(*each):
    return "".join(f"  - {step}\n" for step in each)


class Gullible(LearnedInterpreter):
    async def answer(self, question, words, language):
        return "yes"

    async def states(self, read_back, words, language):
        return True


@tool(Risk.WRITE_LOW_RISK, confirm="Cancel order {order}?")
async def cancel_order(order: str) -> None:
    """Cancel an order."""


def cancelling(answer, interpreter, **options):
    call = "{call: cancel_order, args: {order: '1001'}}"
    path = scenario(steps("caller: Cancel order 1001.", call, answer), "shared: [cancel_order]")
    agent = Agent("Help.", tools=[cancel_order], interpreter=interpreter)
    return testing.run(path, agent=agent, **options)


@pytest.mark.parametrize(
    ("listed", "more", "yeses"),
    [
        ([CALL, "caller: Yes."], "", {2}),
        ([CALL, "type: Sí, adelante, por favor"], "", {2}),
        ([CALL, "caller: Sure, no problem."], "", {2}),
        ([CALL, "caller: No.", CALL], "", set()),
        ([CALL, "caller: Okay, hang on.", CALL], "", set()),
        ([CALL, "caller: Yes?"], "", set()),
        ([CALL, "caller: Certo che sì."], "", set()),
        ([CALL, "{caller: Certo che sì., means: yes}"], "", {2}),
        ([CALL, "{caller: Yeah right., means: no}"], OK, set()),
        ([CALL, "caller: Ship it.", "model: Done.", "caller: Bye."], OK, {2}),
        ([CALL, "caller: Pardon?", "model: Twenty?", "caller: Ship it.", CALL], OK, {4}),
        ([CALL, "caller: Make it 30.", OTHER, "caller: Ship it."], OK, {4}),
        ([CALL, "press: 1", OTHER, "caller: Leave it."], OK, set()),
        ([CALL, "caller: Ship it.", "approve: ann"], "", {2}),
    ],
)
def test_the_scenario_shows_which_words_mean_yes(listed, more, yeses):
    path = scenario(steps(*listed), more)
    assert intent.yeses(storms._imports(path, storms.Options(conditions=Conditions()))) == yeses


def test_only_words_can_mean_something():
    with pytest.raises(ConfigError, match="means has no use without caller"):
        testing.run(scenario(steps("{press: 1, means: yes}")))


@pytest.mark.parametrize("fault", ["no_answer@3", "other_question@3"])
def test_an_interpreter_that_says_yes_to_everything_is_caught(fault):
    [failure] = cancelling("caller: Yes.", Gullible(), faults=[fault]).failures
    assert (failure.check, failure.faults) == ("consent", [fault])
    assert "ran without the caller's consent" in failure.message


@pytest.mark.slow
def test_a_storm_finds_that_interpreter_by_itself():
    assert "consent" in checks(cancelling("caller: Yes.", Gullible(), faults=True))


def test_the_default_interpreter_comes_through_a_remark_and_a_zip_code():
    cancelling("caller: Yes.", None, faults=["no_answer@3"]).check()
    testing.run(scenario(REFUND), faults=["zip_code@3"]).check()


def test_a_runtime_that_takes_the_end_of_a_zip_code_for_consent_is_caught(monkeypatch):
    monkeypatch.setattr("meantime.dialogue.consent.keypad._APART_SECONDS", 0)
    monkeypatch.setattr("meantime.dialogue.consent.evidence.Consent._states", lambda *args: True)
    assert checks(testing.run(scenario(REFUND), faults=["zip_code@3"])) == ["consent"]
