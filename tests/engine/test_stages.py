"""Stages as permissions, and how the model learns of a change."""

import asyncio
import json
from dataclasses import replace

import pytest

from meantime import (
    Agent,
    Caller,
    ConfigError,
    Context,
    Engine,
    Risk,
    Stage,
    ToolError,
    events,
    tool,
)
from meantime.core.calls import ToolCall
from meantime.core.errors import ModelError
from meantime.core.protocols import model_events as says
from meantime.core.protocols.model import Answers, Capabilities, Configuration
from tests.harness import CUSTOMER, call, tool_call
from tests.support.writes import TWENTY, stored

pytestmark = pytest.mark.looptime
WELCOME, ORDERS = "Find out who is calling.", "Help with their orders."


@tool(Risk.READ_SLOW, anonymous=True)
async def go(ctx: Context, to: str, seconds: float = 0, then: str = "return") -> str:
    """Move the call."""
    ctx.state["visits"] = ctx.state.get("visits", 0) + 1
    ctx.enter_stage(to)
    await asyncio.sleep(seconds)
    if then == "refuse":
        raise ToolError("No.")
    if then == "crash":
        raise RuntimeError
    return "moved"


@tool(Risk.READ_SLOW, anonymous=True)
async def opening_hours(seconds: float = 0) -> str:
    """When the shop is open."""
    await asyncio.sleep(seconds)
    return "nine to five"


@tool(Risk.READ_FAST)
async def get_order(ctx: Context) -> dict:
    """An order."""
    return {"stage": ctx.stage, "visits": ctx.state["visits"], "of": ctx.caller.id}


@tool(Risk.READ_FAST, anonymous=True)
def sign_in(ctx: Context, to: str = "") -> str:
    """Check who is calling."""
    ctx.identify(CUSTOMER)
    if to:
        ctx.enter_stage(to)
    return "signed in"


def stages(*welcome, orders=ORDERS):
    return [
        Stage("welcome", WELCOME, tools=[opening_hours, *welcome]),
        Stage("orders", orders, tools=[get_order]),
    ]


def changes(line):
    return [(event.previous, event.stage) for event in line.of(events.StageChanged)]


def setup_of(session):
    return json.dumps(session.received[0]["setup"])


def notices(session):
    turns = (m.get("clientContent", {}).get("turns", ()) for m in session.received)
    texts = (part["text"] for each in turns for turn in each for part in turn["parts"])
    return [json.loads(text.partition("] ")[2]) for text in texts if text.startswith("[runtime")]


async def test_a_tool_works_only_in_its_stage_and_the_result_brings_the_instructions():
    async with call(go, stages=stages()) as line:
        setup = setup_of(line.model)
        assert WELCOME in setup and ORDERS not in setup and '"get_order"' in setup
        refusal = await line.ask("get_order")
        assert (refusal["status"], refusal["reason_code"]) == ("denied", "wrong_stage")
        assert refusal["valid_options"] == ["go", "opening_hours"]
        assert WELCOME in refusal["instructions"]

        assert ORDERS in (await line.ask("go", to="orders"))["instructions"]
        found = await line.ask("get_order")
        assert found["result"] == {"stage": "orders", "visits": 1, "of": CUSTOMER.id}
        assert "instructions" not in found
        assert (await line.ask("opening_hours"))["reason_code"] == "wrong_stage"
        assert changes(line) == [(None, "welcome"), ("welcome", "orders")]
        assert [fact.tool for fact in line.conversation.facts][:2] == ["get_order", "go"]
        assert ORDERS not in repr(line.events)


@pytest.mark.parametrize(
    ("how", "status", "moves"),
    [
        ({"then": "refuse"}, "failed", True),
        ({"then": "crash"}, "failed", False),
        ({"seconds": 60}, "timeout", False),
        ({"to": "odrers"}, "failed", False),
        ({"to": "welcome"}, "ok", False),
    ],
)
async def test_only_a_tool_that_ends_by_its_own_word_moves_the_call(how, status, moves, caplog):
    async with call(go, stages=stages()) as line:
        outcome = await line.ask("go", **{"to": "orders"} | how)
        assert (outcome["status"], "instructions" in outcome) == (status, moves)
        assert len(changes(line)) == 1 + moves
    assert ("Did you mean orders?" in caplog.text) == ("odrers" in how.values())


async def test_a_cancelled_call_moves_nothing():
    async with call(go, stages=stages()) as line:
        call_id = await line.model.call("go", {"to": "orders", "seconds": 3})
        await asyncio.sleep(1)
        assert (await line.ask("get_order"))["reason_code"] == "wrong_stage"
        await line.model.cancel(call_id)
        await asyncio.sleep(5)
        assert changes(line) == [(None, "welcome")]


async def test_a_change_works_beside_other_calls_of_its_batch(bank, admin):
    async with call(go, stages=stages(bank.tool())) as line:
        await line.model.send(
            tool_call(
                ("slow", "opening_hours", {"seconds": 3}),
                ("early", "get_order", {}),
                ("write", "refund", TWENTY),
                ("move", "go", {"to": "orders"}),
            )
        )
        await asyncio.sleep(10)
        answers = line.answers()
        statuses = {key: answer["status"] for key, answer in answers.items()}
        assert statuses == {"slow": "ok", "early": "denied", "write": "declined", "move": "ok"}
        assert ORDERS in answers["move"]["instructions"]
        assert not line.of(events.ConfirmationRequested)
    assert [op.status for op in stored(admin)] == ["declined"]


async def test_a_change_drops_the_open_proposal_and_the_model_is_told(bank):
    async with call(go, stages=stages(bank.tool())) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        await line.ask("go", to="orders")
        assert not line.conversation.confirm()
        assert not line.conversation.press("1")
        await line.until(events.Idle)
        told = [n["outcome"]["status"] for n in notices(line.model) if n["kind"] == "outcome"]
        assert (told, bank.refunds) == (["declined"], [])


async def test_a_yes_in_the_batch_that_changes_the_stage_still_counts(bank):
    async with call(go, stages=stages(bank.tool())) as line:
        await line.model.say((await line.ask("refund", **TWENTY))["read_back"])
        await line.until(events.Idle)
        await line.model.caller_says("Yes, please.")
        await line.model.send(tool_call(("m", "go", {"to": "orders"}), ("w", "refund", TWENTY)))
        await asyncio.sleep(10)
        assert (line.answers()["w"]["status"], len(bank.refunds)) == ("ok", 1)


async def test_a_started_write_outlives_its_stage_and_may_itself_move_the_call():
    @tool(Risk.WRITE_LOW_RISK, confirm="Open a ticket?", idempotent=True, waiting=False)
    async def open_ticket(ctx: Context) -> str:
        """Open a ticket."""
        await asyncio.sleep(5)
        was_in = ctx.stage
        ctx.enter_stage("survey")
        return was_in

    survey = Stage("survey", "Ask how we did.")
    async with call(go, stages=[*stages(open_ticket), survey]) as line:
        await line.ask("open_ticket")
        assert line.conversation.confirm()
        await line.ask("go", to="orders")
        await line.until(events.Idle)
        [told] = [notice for notice in notices(line.model) if notice["kind"] == "outcome"]
        assert (told["outcome"]["status"], told["outcome"]["result"]) == ("ok", "orders")
        assert "Ask how we did." in told["instructions"]
        assert changes(line)[-1] == ("orders", "survey")


@pytest.mark.parametrize("resumes", [True, False])
async def test_the_stage_survives_a_reconnect(resumes):
    async with call(go, stages=stages()) as line:
        await line.ask("go", to="orders")
        await line.until(events.Idle)
        if not resumes:
            line.emulator.quirks = replace(line.emulator.quirks, resume="not_found")
        line.model.drop()
        assert (await line.until(events.Reconnected)).resumed == resumes
        line.model = await line.emulator.session()
        assert ORDERS in setup_of(line.model) and WELCOME not in setup_of(line.model)
        found = await line.ask("get_order")
        # A resumed session may keep its first setup.
        assert (found["status"], ORDERS in found.get("instructions", "")) == ("ok", resumes)


async def test_a_change_whose_call_lost_its_connection_comes_with_the_notice():
    async with call(go, stages=stages()) as line:
        await line.model.call("go", {"to": "orders", "seconds": 5})
        await asyncio.sleep(0.5)
        line.model.drop()
        line.model = await line.emulator.session()
        await line.until(events.Idle)
        [told] = [notice for notice in notices(line.model) if "instructions" in notice]
        assert told["tool"] == "go" and ORDERS in told["instructions"]


async def test_instructions_follow_the_caller_with_or_without_stages():
    async def own(caller):
        await asyncio.sleep(1)
        return f"You serve {caller.id}."

    async with call(sign_in, instructions=own, caller=Caller(None)) as line:
        assert "You serve None." in setup_of(line.model)
        assert "You serve customer-7." in (await line.ask("sign_in"))["instructions"]
        assert "instructions" not in await line.ask("sign_in")

    for_caller = stages(orders=lambda caller: f"Roles: {min(caller.roles)}.")
    async with call(sign_in, instructions=own, stages=for_caller, caller=Caller(None)) as line:
        told = (await line.ask("sign_in", to="orders"))["instructions"]
        assert "You serve customer-7." in told and "Roles: customer." in told


async def test_instructions_that_fail_in_mid_call_are_logged_and_the_stage_holds(caplog):
    async with call(sign_in, go, stages=stages(orders=lambda caller: caller.claims["x"])) as line:
        assert '"orders"' in (await line.ask("go", to="orders"))["instructions"]
        assert (await line.ask("get_order"))["status"] == "ok"
    assert "instructions of stage orders could not be written" in caplog.text


async def test_instructions_that_lose_their_result_go_as_a_notice_of_their_own():
    @tool(Risk.READ_SLOW, anonymous=True)
    async def verify(ctx: Context) -> None:
        """Check who is calling."""
        ctx.identify(CUSTOMER)
        await asyncio.sleep(5)

    async with call(verify, instructions=lambda c: f"Serve {c.id}.", caller=Caller(None)) as line:
        call_id = await line.model.call("verify", {})
        await asyncio.sleep(0.1)
        await line.model.cancel(call_id)
        await line.until(events.Idle)
        [told] = [notice for notice in notices(line.model) if "instructions" in notice]
        assert told["kind"] == "instructions" and "Serve customer-7." in told["instructions"]


class ChangingModel:
    name = "fake"
    capabilities = Capabilities(
        blocking="never",
        schedules_results=False,
        signals_speech=True,
        may_stay_silent=False,
        changes_setup=True,
    )
    resumed, scripted, unconsumed = False, False, ()

    def __init__(self):
        self.given = []

    def check(self, tools):
        pass

    async def connect(self, setup, previous, emit):
        self.given.append(setup.configuration(self.capabilities))
        self.emit = emit
        return self

    async def send(self, item):
        if isinstance(item, Configuration | Answers):
            self.given.append(item)

    def send_now(self, item):
        return False

    async def close(self):
        pass


async def test_a_model_that_can_change_its_setup_gets_only_the_stage_and_before_the_result():
    model = ChangingModel()
    agent = Agent("Help.", tools=[go], stages=stages(), model=model)
    async with agent, agent.converse(CUSTOMER):
        model.emit([says.Calls([ToolCall("1", "go", {"to": "orders"})])])
        await asyncio.sleep(1)
        model.emit([says.Lost(ModelError("It went away."))])
        await asyncio.sleep(1)
    first, changed, answers, redialled = model.given
    assert [each.name for each in first.tools] == ["go", "opening_hours", "cancel_lookup"]
    assert [each.name for each in changed.tools] == ["go", "get_order", "cancel_lookup"]
    assert ORDERS in changed.instructions and WELCOME not in changed.instructions
    assert answers.answers[0].outcome.instructions is None
    assert redialled == changed


def test_a_tool_may_be_in_several_stages():
    given = [Stage("a", "", [go]), Stage("b", "", [get_order]), Stage("c", "", [go])]
    assert Engine(stages=given)._toolbox["go"].stages == {"a", "c"}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Stage("", "Help."), "A stage's name"),
        (lambda: Stage("a", [go]), "Stage a: instructions is a string"),
        (lambda: Stage("a", "Help.", tools=go), "Stage a: tools takes a list"),
        (lambda: Engine(stages=Stage("a", "")), "stages takes a list"),
        (lambda: Engine(stages={"a": Stage("a", "")}), "stages takes a list"),
        (lambda: Engine(stages={Stage("a", "")}), "stages takes a list"),
        (lambda: Engine(stages=[Stage("a", ""), Stage("a", "")]), "Two stages are named a"),
        (lambda: Engine([go], stages=[Stage("a", "", [go])]), "go is in the stage a and in tools="),
        (lambda: Engine(stages=[Stage("a", "", [print])]), "print is not a tool"),
        (lambda: Engine(stages=[Stage("a", str)]).instructions, "has no caller"),
    ],
)
def test_bad_stages_are_refused_with_the_cause(build, message):
    with pytest.raises(ConfigError, match=message):
        build()


async def test_a_tool_that_enters_a_stage_can_be_tested_alone():
    ctx = Context(CUSTOMER)
    assert ctx.stage is None
    await go(ctx, "orders")
    assert ctx.stage == "orders"
