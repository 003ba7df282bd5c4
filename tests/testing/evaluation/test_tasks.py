import pytest

from meantime import ConfigError
from meantime.testing.evaluation import plans
from meantime.testing.evaluation.options import Options
from tests.testing.evaluation.support import LOOKUP, REFUND, task
from tests.testing.support import LOOKUP as STEPS
from tests.testing.support import scenario


def load(*paths):
    return plans.load_all(paths, Options())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (REFUND.replace("goal", "gaol"), "line 6: gaol: unknown field; did you mean goal?"),
        ("goal: Hello.\n", "expect: is missing"),
        ("goal: Hello.\nexpect: {not_heard: [x]}", "or any call would pass"),
        (REFUND + "steps: [{caller: Hi}]", "line 9: steps: a task has a goal and no steps"),
        (REFUND + "knows: my order", "line 9: knows: expected 'name: value' pairs"),
        (REFUND + "staff: Approve", "line 9: staff: letter case matters"),
        (
            REFUND + "wants: [{call: refnud}]",
            "line 9: wants[1].call: there is no write refnud. Did",
        ),
        (REFUND + "wants: [{call: refund, args: {amuont: 1}}]", "Did you mean amount?"),
        (REFUND + "says: Refund order #17.", "line 9: says: YAML takes # for a comment"),
        (REFUND + "max_turns: 1000", "line 9: max_turns: expected less than or equal to 100"),
    ],
)
def test_a_mistake_is_named_with_its_line(body, message):
    with pytest.raises(ConfigError) as raised:
        load(task(body))
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_keeps_its_values(encoding):
    path = task(REFUND + "knows: {PIN: 0107, price: 20.50, member: no, name: Zoë}\n")
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    [loaded] = load(path)
    assert loaded.goal.knows == {"PIN": "0107", "price": "20.50", "member": "no", "name": "Zoë"}


def test_a_folders_tasks_go_before_its_scenarios_and_need_names_of_their_own():
    scenario(STEPS)
    with pytest.raises(ConfigError, match=r"Nothing can answer .* Set GEMINI_API_KEY"):
        load(".")
    task(LOOKUP, name="lookup")
    assert [each.name for each in load(".")] == ["lookup"]
    with pytest.raises(ConfigError, match="has this name too"):
        load(".", task(REFUND + "name: Lookup").resolve())


def test_a_scenario_that_any_call_would_pass_is_no_task():
    with pytest.raises(ConfigError, match="any call would pass it"):
        load(scenario("  - caller: Hello.\n  - model: Hi.\n", "expect: {heard: [Hi]}\n"))


def test_an_agent_with_writes_is_not_let_loose_without_a_reset():
    path = task(LOOKUP)
    path.write_text(path.read_text().replace("reset:", "#"))
    with pytest.raises(ConfigError, match="needs both 'reset' and 'state'"):
        load(path)
