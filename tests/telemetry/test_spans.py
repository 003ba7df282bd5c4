import asyncio
import json

import pytest
from pydantic import SecretStr

from meantime import (
    Agent,
    Approval,
    Caller,
    Context,
    Engine,
    Limits,
    NoResults,
    Risk,
    ToolError,
    events,
    tool,
)
from meantime.emulator import Emulator
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.harness import call, join
from tests.support.writes import confirmed, propose, stored

TURN = ["invoke_agent", "generate_content gemini-3.8-live"]


def fetching(http, kind, risk, **options):
    async def awaited(order_id: str):
        await http.awaited.get(f"/{order_id}")
        return "done"

    def plain(order_id: str):
        http.plain.get(f"/{order_id}")
        return "done"

    return tool(risk, name="order", **options)(awaited if kind == "async" else plain)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("kind", ["async", "def"])
@pytest.mark.parametrize(
    ("risk", "between"), [(Risk.READ_SLOW, []), (Risk.WRITE_LOW_RISK, ["request_write order"])]
)
async def test_a_tools_http_span_nests_inside_its_own(traces, http, web, kind, risk, between):
    async with call(fetching(http, kind, risk, confirm=False)) as line:
        assert (await line.ask("order", order_id="A"))["status"] == "ok"

    [request], [run] = traces.named("GET"), traces.named("execute_tool")
    assert traces.path(request) == [*TURN, *between, "execute_tool order", "GET"]
    assert run.start_time <= request.start_time and request.end_time <= run.end_time
    assert f"{run.context.trace_id:032x}" in web.requests[0].headers["traceparent"]
    assert dict(run.attributes).items() >= {
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", "order"),
        ("gen_ai.tool.call.id", line.of(events.ToolCalled)[0].call_id),
        ("gen_ai.conversation.id", line.conversation.id),
        ("meantime.status", "ok"),
        ("meantime.attempts", 1),
    }


async def test_parallel_calls_of_two_conversations_keep_their_own_spans(traces, http):
    agent = Agent("Help.", tools=[fetching(http, "def", Risk.READ_SLOW)])
    async with (
        Emulator() as emulator,
        agent,
        join(agent, emulator) as one,
        join(agent, emulator) as two,
    ):
        for name, line in (("one", one), ("two", two)):
            for number in "12":
                await line.model.call("order", {"order_id": name + number}, id=number)
        await until(lambda: len(traces.named("execute_tool")) == 4)

    names = {one.conversation.id: "one", two.conversation.id: "two"}
    runs = {span.context.span_id: span.attributes for span in traces.named("execute_tool")}
    for request in traces.named("GET"):
        run = runs[request.parent.span_id]
        expected = names[run["gen_ai.conversation.id"]] + run["gen_ai.tool.call.id"]
        assert f"/{expected}" in request.to_json()
    assert len({span.context.trace_id for span in traces.named("GET")}) == 2


@pytest.mark.parametrize("kind", ["async", "def"])
async def test_a_write_recovered_by_another_engine_is_a_trace_of_its_own(traces, http, kind):
    @tool(Risk.WRITE_LOW_RISK, confirm=False, idempotent=True)
    async def order(order_id: str):
        await asyncio.sleep(60)

    async def look_up(ctx, args):
        await http.awaited.get("/lookup")
        raise NoResults

    async with call(order, limits=Limits(max_drain_seconds=0.01)) as line:
        await line.model.call("order", {"order_id": "A"})
        await line.until(events.ToolStarted)
    again = fetching(http, kind, Risk.WRITE_LOW_RISK, idempotent=True, reconcile=look_up)
    with traces.provider.get_tracer("app").start_as_current_span("start-up"):
        async with Engine([again]):
            await until(lambda: len(traces.named("execute_tool")) == 2)

    assert [traces.path(span) for span in traces.named("GET")] == [
        ["callback look_up", "GET"],
        ["execute_tool order", "GET"],
    ]
    cut_off, recovered = (span.attributes for span in traces.named("execute_tool"))
    assert (cut_off["meantime.status"], recovered["meantime.status"]) == ("unknown", "ok")
    assert recovered["gen_ai.conversation.id"] == line.conversation.id
    assert recovered["meantime.operation.id"] == cut_off["meantime.operation.id"]
    assert recovered["meantime.attempts"] == 2
    assert traces.named("callback")[0].status.is_ok


async def test_a_write_approved_after_the_call_links_to_it(traces, http):
    order = fetching(http, "async", Risk.WRITE_LOW_RISK, confirm=False, approval=Approval(1))
    agent = Agent("Help.", tools=[order])
    async with Emulator() as emulator, agent:
        async with join(agent, emulator) as line:
            await line.ask("order", order_id="A")
        database = Database("sqlite:///meantime.db")
        database.open()
        Admin(database).approve(stored(Admin(database))[0].id, "sam", [])
        database.close()
        await until(lambda: traces.named("execute_tool"))

    [run], [whole] = traces.named("execute_tool"), traces.named("invoke_agent")
    assert run.parent is None and [link.context for link in run.links] == [whole.context]


@pytest.mark.looptime
@pytest.mark.parametrize("way", ["speech", "keypad"])
async def test_a_confirmed_write_has_one_run_however_many_calls_it_took(traces, way):
    @tool(Risk.WRITE_LOW_RISK, confirm="Refund {order_id}?", allow=lambda ctx, args: True)
    async def refund(order_id: str):
        pass

    async with call(refund) as line:
        if way == "speech":
            await confirmed(line, order_id="17")
        else:
            await propose(line, order_id="17")
            line.conversation.press("1")
            await asyncio.sleep(2)

    [run], requests = traces.named("execute_tool"), traces.named("request_write")
    asked = [span.attributes["meantime.status"] for span in requests]
    assert asked == ["needs_confirmation", "ok"][: 2 if way == "speech" else 1]
    assert traces.path(run)[:2] == TURN
    assert (run.parent == requests[-1].context) == (way == "speech")
    assert traces.named("callback")[0].parent == requests[0].context


@pytest.mark.looptime
async def test_turns_follow_the_caller_and_carry_their_tokens(traces):
    with traces.provider.get_tracer("app").start_as_current_span("request"):
        async with call() as line:
            await line.model.caller_says("Hello.")
            await asyncio.sleep(0.7)
            await line.model.say("Good morning, and welcome to the shop.", seconds=5)
            await asyncio.sleep(1)
            await line.model.caller_says("Are you open?")
            await line.model.say("We are.", seconds=1)
            await line.until(events.Idle)

    [whole], turns = traces.named("invoke_agent"), traces.named("generate_content")
    first, second = (turn.attributes for turn in turns)
    assert traces.path(turns[1]) == ["request", *TURN]
    assert (first["meantime.turn"], second["meantime.turn"]) == (1, 2)
    assert first["meantime.interrupted"] and "meantime.interrupted" not in second
    assert first["meantime.first_audio"] == pytest.approx(line.conversation.stats.first_audio.p95)
    tokens = "gen_ai.usage.input_tokens"
    assert whole.attributes[tokens] == line.conversation.usage.input_tokens > 0
    assert first.get(tokens, 0) + second[tokens] == whole.attributes[tokens]
    assert whole.attributes["meantime.end_reason"] == "closed"


@pytest.mark.looptime
async def test_errors_are_named_by_kind_and_every_span_ends(traces):
    @tool(Risk.READ_FAST)
    async def look(how: str):
        if how == "break":
            raise ValueError
        await asyncio.sleep(60 * (how != "empty"))

    async with call(look) as line:
        for how in ("empty", "break", "hang"):
            await line.model.caller_says("Try again.")
            await line.ask("look", how=how)
        await line.model.caller_says("Once more.")
        await line.model.call("look", {"how": "hang up"})
        await asyncio.sleep(0.1)

    assert [
        (span.attributes["meantime.status"], span.attributes.get("error.type"), span.status.is_ok)
        for span in traces.named("execute_tool")
    ] == [
        ("no_results", None, True),
        ("failed", "failed", False),
        ("timeout", "timeout", False),
        ("cancelled", None, True),
    ]


async def private_call():
    @tool(Risk.READ_FAST, expose=["city"])
    async def look(ctx: Context, name: str):
        ctx.progress("SECRET progress")
        return {"city": "SECRET result", "card": "SECRET hidden"}

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def change(how: str):
        raise (ToolError("SECRET refusal") if how == "refuse" else ValueError("SECRET exception"))

    async with call(look, change, caller=Caller("SECRET caller")) as line:
        await line.model.caller_says("SECRET question")
        await line.ask("look", name="SECRET argument")
        await line.ask("change", how="refuse")
        await line.ask("change", how="SECRET write")
        await line.ask("SECRET_invented")
        await line.model.say("SECRET answer", seconds=1)
        await asyncio.sleep(3)


@pytest.mark.looptime
async def test_spans_hold_no_words_arguments_results_or_invented_names(traces):
    await private_call()
    assert len(traces.named("execute_tool")) == 4 and "SECRET" not in traces.text()


@pytest.mark.looptime
async def test_content_is_there_when_asked_for_but_never_what_the_model_may_not_see(
    traces, monkeypatch
):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    await private_call()

    for shown in ("question", "argument", "result", "refusal", "write", "answer"):
        assert f"SECRET {shown}" in traces.text()
    for hidden in ("hidden", "exception", "caller"):
        assert f"SECRET {hidden}" not in traces.text()
    assert json.loads(traces.named("generate_content")[0].attributes["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "SECRET question"}]}
    ]


async def test_captured_content_masks_a_secret_argument(traces, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def set_pin(pin: SecretStr): ...

    async with call(set_pin) as line:
        assert (await line.ask("set_pin", pin="hunter-two"))["status"] == "ok"
    assert "**********" in traces.text()
    assert "hunter-two" not in traces.text()
