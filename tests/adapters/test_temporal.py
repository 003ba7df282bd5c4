"""Workflows as tools, against a real server and real workers."""

import asyncio
import os
import runpy
import shutil
import sys
import uuid
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest
from temporalio.client import Client, Interceptor, OutboundInterceptor
from temporalio.common import RetryPolicy
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from meantime import (
    Agent,
    Approval,
    Caller,
    ConfigError,
    Context,
    Engine,
    InvalidArgument,
    Risk,
    events,
)
from meantime.adapters.temporal import workflow_tool
from meantime.core.writes import transitions
from meantime.emulator import Emulator
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.adapters.temporal_support import LEASE_SECONDS, Refund, Server, refund_tool, refuse
from tests.harness import call, join
from tests.support.writes import confirmed, notice, notices, say, statuses, stored, trail

ROOT = Path(__file__).parents[2]
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("temporal"):
        pytest.skip(
            "Put Temporal's command line on PATH, for example conda-forge's temporalio-cli."
        )
    server = Server(tmp_path_factory.mktemp("temporal"))
    server.start()
    yield server
    server.kill()


@pytest.fixture
async def shop(server, monkeypatch):
    monkeypatch.setattr(transitions, "LEASE_SECONDS", LEASE_SECONDS)
    client, queue = await Client.connect(server.address), uuid.uuid4().hex
    database = Database("sqlite:///meantime.db")
    database.open()
    admin, handed = Admin(database), []

    async def handle():
        """The one write's workflow, once it exists."""
        async with asyncio.timeout(40):
            while True:
                for op in stored(admin):
                    found = client.get_workflow_handle(op.id)
                    if op.attempt and await exists(found):
                        return found
                await asyncio.sleep(0.05)

    yield SimpleNamespace(
        client=client,
        queue=queue,
        admin=admin,
        handle=handle,
        handed=handed,
        on_undelivered=lambda ctx, outcome: handed.append((ctx.caller.id, outcome)),
        tool=lambda **options: refund_tool(client, queue, **options),
        worker=lambda: Worker(
            client,
            task_queue=queue,
            workflows=[Refund],
            activities=[refuse],
            workflow_runner=UnsandboxedWorkflowRunner(),
        ),
    )
    database.close()


async def exists(handle):
    [found] = await asyncio.gather(handle.describe(), return_exceptions=True)
    return not isinstance(found, Exception)


async def until(condition):
    async with asyncio.timeout(40):
        while not condition():
            await asyncio.sleep(0.05)


@asynccontextmanager
async def process(*arguments, **environment):
    started = await asyncio.create_subprocess_exec(
        sys.executable,
        *arguments,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([*sys.path, str(ROOT)])} | environment,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        yield started
    finally:
        started.kill()
        await started.wait()


@slow
async def test_a_quick_workflow_answers_the_call_through_its_return_type(shop):
    async with shop.worker(), call(shop.tool(timeout=7)) as line:
        outcome = await line.ask("refund", order_id="A17", ending="pay")
        repeat = await line.ask("refund", order_id="A17", ending="pay")

    assert (outcome["status"], outcome["result"]) == ("ok", {"order_id": "A17"})
    assert (repeat["status"], repeat["result"]) == ("already_done", {"order_id": "A17"})
    assert (await (await shop.handle()).describe()).status.name == "COMPLETED"


@slow
async def test_a_workflow_gets_what_was_prepared_though_it_is_approved_after_a_restart(shop):
    latest, prepared = ["A17"], []

    def find_order(ctx, args):
        prepared.append(latest[0])
        return {"order_id": latest[0]}

    @workflow_tool(
        Risk.WRITE_HIGH_RISK,
        Refund.run,
        task_queue=shop.queue,
        client=shop.client,
        prepare=find_order,
        confirm="Refund order {order_id}?",
        approval=Approval(),
    )
    def refund_latest(ctx: Context, ending: str):
        return ctx.prepared["order_id"], ending

    async with call(refund_latest) as line:
        outcome = await confirmed(line, "refund_latest", ending="pay")
    assert (line.said("agent"), outcome["status"]) == (["Refund order A17?"], "pending_approval")
    latest[0] = "B2"
    shop.admin.approve(stored(shop.admin)[0].id, "operator-1", [])
    async with Engine([refund_latest], on_undelivered=shop.on_undelivered), shop.worker():
        await until(lambda: any(outcome.status == "ok" for _, outcome in shop.handed))

    assert (shop.handed[-1][1].result, prepared) == ({"order_id": "A17"}, ["A17"])


@slow
async def test_a_long_one_is_pending_joins_a_repeat_and_ends_as_a_notice(shop):
    async with shop.worker(), call(shop.tool()) as line:
        assert (await line.ask("refund", order_id="A17"))["status"] == "pending"
        await line.model.caller_says("Is it done?")
        async with asyncio.timeout(4):
            assert (await line.ask("refund", order_id="A17"))["status"] == "pending"
        handle = await shop.handle()
        await handle.signal(Refund.end, "continue")
        await say(line, "Not yet, I am still waiting.")
        await handle.signal(Refund.end, "pay")
        told = (await notice(line))["outcome"]

    assert (told["status"], told["result"]) == ("ok", {"order_id": "A17"})
    assert statuses(line) == ["pending", "ok"] and len(notices(line)) == 1
    assert [op.attempt for op in stored(shop.admin)] == [1]


@slow
async def test_it_outlasts_the_call_a_restart_and_having_no_worker(shop):
    async with call(shop.tool(), on_undelivered=shop.on_undelivered) as line:
        assert (await line.ask("refund", order_id="A17", ending="pay"))["status"] == "pending"
    async with Engine([shop.tool()], on_undelivered=shop.on_undelivered), shop.worker():
        await until(lambda: shop.handed)

    [(caller, outcome)] = shop.handed
    assert (caller, outcome.status, outcome.result) == ("customer-7", "ok", {"order_id": "A17"})
    assert "unknown" not in trail(shop.admin)


@slow
@pytest.mark.parametrize("timeout", [2, 60], ids=["after the timeout", "within the timeout"])
async def test_a_killed_process_leaves_it_pending_for_the_next(server, shop, timeout):
    node = "tests.adapters.temporal_support"
    async with process("-m", node, server.address, shop.queue, str(timeout)):
        handle = await shop.handle()
        await until(lambda: timeout == 60 or "handed_off" in trail(shop.admin))
    await asyncio.sleep(LEASE_SECONDS)

    async with shop.worker(), call(shop.tool(), on_undelivered=shop.on_undelivered) as line:
        assert (await notice(line))["outcome"]["status"] == "pending"
        await say(line, "Not yet, I am still waiting.")
        await handle.signal(Refund.end, "pay")
        assert (await notice(line))["outcome"]["status"] == "ok"
        await say(line, "Your refund went through.")

    assert trail(shop.admin).count("started") == 1
    assert "unknown" not in trail(shop.admin) and shop.handed == []


@slow
@pytest.mark.parametrize(
    ("ending", "late", "status"),
    [
        ("refuse", False, "failed"),
        ("refuse", True, "failed"),
        ("break", True, "unknown"),
        ("break in a step", False, "unknown"),
    ],
)
async def test_a_failure_is_unknown_unless_the_workflow_says_nothing_happened(
    shop, ending, status, late
):
    async with shop.worker(), call(shop.tool(timeout=2 if late else 7)) as line:
        outcome = await line.ask("refund", order_id="A17", ending="wait" if late else ending)
        if late:
            assert outcome["status"] == "pending"
            await line.model.say("One moment.", seconds=0.1)
            await (await shop.handle()).signal(Refund.end, ending)
            outcome = (await notice(line))["outcome"]
        await until(lambda: stored(shop.admin)[0].due_at is None)

    assert outcome["status"] == status and "4111" not in str(outcome)
    assert ("That order is closed." in outcome["message"]) == (status == "failed")
    assert [(op.state, op.attempt) for op in stored(shop.admin)] == [(status, 1)]


@slow
@pytest.mark.parametrize(
    ("ending", "more", "end"),
    [("break", {}, "FAILED"), ("wait", {"run_timeout": timedelta(seconds=1)}, "TIMED_OUT")],
)
async def test_a_retry_policy_does_not_run_a_workflow_again(shop, caplog, ending, more, end):
    policy = RetryPolicy(timedelta(milliseconds=10), maximum_attempts=2)
    refund = shop.tool(start_options={"retry_policy": policy} | more)
    async with shop.worker(), call(refund) as line:
        await line.ask("refund", order_id="A17", ending=ending)
        await until(lambda: stored(shop.admin)[0].state == "unknown")

    handle = await shop.handle()
    first, *_ = (await handle.fetch_history()).events
    assert first.workflow_execution_started_event_attributes.attempt == 1
    assert (await handle.describe()).status.name == end
    assert "retry_policy of workflow Refund.run is ignored" in caplog.text


def test_a_retry_policy_that_never_retries_draws_no_warning(caplog):
    for policy in (None, RetryPolicy(maximum_attempts=1)):
        refund_tool(None, "q", start_options={"retry_policy": policy})
    assert not caplog.records


@slow
@pytest.mark.parametrize(
    "options",
    [
        {"start_signal": "end", "start_signal_args": ["pay"]},
        {"start_delay": timedelta(milliseconds=10)},
        {"request_eager_start": True},
    ],
)
async def test_no_other_way_of_starting_runs_a_finished_workflow_again(shop, options):
    refund = shop.tool(start_options=options)
    ctx = Context(Caller("c"), idempotency_key=uuid.uuid4().hex)
    runs = set()
    async with shop.worker():
        for _ in range(2):
            await refund(ctx, "A17", "pay")
            runs.add((await shop.client.get_workflow_handle(ctx.idempotency_key).describe()).run_id)
    assert len(runs) == 1


@slow
async def test_a_workflow_that_times_out_is_left_to_an_operator(shop):
    limit = {"execution_timeout": timedelta(seconds=3)}
    async with Engine([shop.tool()], on_undelivered=shop.on_undelivered):
        async with call(shop.tool(start_options=limit)) as line:
            await line.ask("refund", order_id="A17")
        await until(lambda: shop.handed)
        [op] = stored(shop.admin)
        shop.admin.resolve(op.id, "sam", happened=False, note=None)
        await until(lambda: len(shop.handed) == 2)

    assert [outcome.status for _, outcome in shop.handed] == ["unknown", "failed"]


@slow
@pytest.mark.parametrize("lost", ["request", "reply"])
async def test_a_start_that_gets_no_answer_is_looked_up_and_runs_once(
    server, shop, monkeypatch, lost
):
    monkeypatch.setattr(transitions, "LANDING_TIMEOUTS", 0.25)
    starts = []

    class Lossy(OutboundInterceptor):
        async def start_workflow(self, input):
            starts.append(input.id)
            if len(starts) > 1 or lost == "reply":
                handle = await super().start_workflow(input)
            if len(starts) == 1:
                raise ConnectionResetError
            return handle

    class Losing(Interceptor):
        def intercept_client(self, next):
            return Lossy(next)

    client = await Client.connect(server.address, interceptors=[Losing()])
    async with shop.worker(), call(refund_tool(client, shop.queue, timeout=4)) as line:
        assert (await line.ask("refund", order_id="A17", ending="pay"))["status"] == "unknown"
        await until(lambda: stored(shop.admin)[0].state == "succeeded")

    assert starts == [stored(shop.admin)[0].id] * (2 if lost == "request" else 1), trail(shop.admin)


@slow
async def test_while_temporal_is_down_new_work_fails_and_accepted_work_stays_pending(server, shop):
    async with call(shop.tool()) as line:
        assert (await line.ask("refund", order_id="A17", ending="pay"))["status"] == "pending"
        server.kill()
        try:
            refused = await line.ask("refund", order_id="B2", ending="pay")
            await say(line, "That cannot be done just now.")
            assert [op.status for op in stored(shop.admin)] == ["pending", "failed"]
        finally:
            await asyncio.to_thread(server.start)
        async with shop.worker():
            told = await notice(line)

    assert (refused["status"], refused["retryable"]) == ("failed", True)
    assert (told["arguments"]["order_id"], told["outcome"]["status"]) == ("A17", "ok")
    assert not await exists(shop.client.get_workflow_handle(stored(shop.admin)[1].id))


@slow
@pytest.mark.parametrize(
    ("mistake", "logged"),
    [("namespace", "nowhere"), ("argument", "Decimal"), ("client", "needs a Temporal Client")],
)
async def test_a_mistake_in_the_setup_fails_cleanly_and_is_logged(server, caplog, mistake, logged):
    namespace = "nowhere" if mistake == "namespace" else "default"
    client = await Client.connect(server.address, namespace=namespace, lazy=True)
    given = None if mistake == "client" else lambda ctx: client

    @workflow_tool(Risk.WRITE_LOW_RISK, "Refund", task_queue="q", client=given, confirm=False)
    def refund(amount: Decimal):
        return amount if mistake == "argument" else str(amount)

    async with call(refund) as line:
        outcome = await line.ask("refund", amount=20)

    assert outcome["status"] == "failed" and "not started" in outcome["message"]
    assert logged in caplog.text


@slow
async def test_called_directly_it_waits_for_the_workflow_and_its_key_runs_once(shop):
    ctx = Context(Caller("c"), idempotency_key=uuid.uuid4().hex)
    async with shop.worker():
        results = [await shop.tool()(ctx, order_id, "pay") for order_id in ("A17", "B2")]
    assert [result["order_id"] for result in results] == ["A17", "A17"]


@slow
async def test_the_example(server, monkeypatch, capsys):
    monkeypatch.setenv("TEMPORAL_ADDRESS", server.address)
    example = str(ROOT / "examples" / "temporal_refund.py")
    agent = runpy.run_path(example)["agent"]

    async def confirmed(line, dollars):
        asked = await line.ask("create_refund", order_id="1001", dollars=dollars)
        await say(line, asked["read_back"])
        assert line.conversation.confirm()
        return (await notice(line))["outcome"]

    async with process(example, BANK_SECONDS="6") as worker, Emulator() as emulator, agent:
        async with join(agent, emulator) as line:
            refused = await confirmed(line, 500)
            if refused["status"] == "pending":  # The worker was still starting.
                await say(line, "One moment.")
                refused = (await notice(line))["outcome"]
            assert refused["status"] == "failed" and "more than was paid" in refused["message"]
            await say(line, "I could not refund that much.")
            assert (await confirmed(line, 20))["status"] == "pending"
            await line.model.say("I am working on it.", seconds=0.2)
            await line.until(events.Idle)
        assert await worker.stdout.readline() == b"Paid 2000 cents on order 1001.\n"
        await until(lambda: "To customer-7: your refund is ok." in capsys.readouterr().out)


async def test_the_function_may_refuse_before_temporal_is_asked():
    @workflow_tool(Risk.WRITE_LOW_RISK, "Refund", task_queue="q", confirm=False)
    async def refund(order_id: "str"):
        """Refund an order."""
        raise InvalidArgument("No such order.")

    async with call(refund) as line:
        assert (await line.ask("refund", order_id="A17"))["status"] == "invalid_argument"
        [declared] = line.sent("setup")[0]["tools"][0]["functionDeclarations"]
    assert declared["description"] == "Refund an order."
    assert list(declared["parameters"]["properties"]) == ["order_id"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"risk": Risk.READ_SLOW}, "makes a write"),
        ({"workflow": Refund}, "Refund.run"),
        ({"workflow": until}, "Refund.run"),
        ({"task_queue": ""}, "task_queue"),
        ({"client": "localhost:7233"}, "client is a Client"),
        ({"client": until}, "plain function"),
        ({"retries": 2}, "takes no retries"),
        ({"start_options": {"id": "mine"}}, "cannot set id"),
        ({"start_options": {"timeout": 5}}, "execution_timeout"),
    ],
)
def test_a_definition_that_cannot_work_is_refused(changes, message):
    given = {"risk": Risk.FINANCIAL, "workflow": Refund.run, "task_queue": "q"} | changes
    with pytest.raises(ConfigError, match=message):
        workflow_tool(**given)


def test_a_method_or_an_optional_context_will_do():
    class Desk:
        @workflow_tool(Risk.FINANCIAL, Refund.run, task_queue="q")
        async def refund(self, order_id: str, ctx: Context | None = None):
            return order_id

    [defined] = Agent("Help.", tools=[Desk().refund])._engine._toolbox
    assert defined.signature.names == ("order_id",)
