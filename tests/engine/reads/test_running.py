"""Timeouts, retries, queues and threads."""

import asyncio
import contextvars
import itertools
import threading
from contextlib import asynccontextmanager

import pytest

from meantime import Context, Limits, NoResults, Risk, events, tool
from tests.harness import call, join, now

virtual = pytest.mark.looptime


class Meter:
    def __init__(self):
        self.running = self.peak = 0

    def tool(self, name="work", **options):
        @tool(Risk.READ_SLOW, name=name, **options)
        async def work(n: int, seconds: float = 1.0):
            self.running += 1
            self.peak = max(self.peak, self.running)
            try:
                await asyncio.sleep(seconds)
            finally:
                self.running -= 1
            return n

        return work


def batch(count, name="work", **args):
    return [(name, {"n": n, **args}) for n in range(count)]


@virtual
@pytest.mark.parametrize(("risk", "seconds"), [(Risk.READ_FAST, 2), (Risk.READ_SLOW, 10)])
async def test_every_tool_has_a_timeout(risk, seconds):
    @tool(risk)
    async def hang():
        await asyncio.Event().wait()

    async with call(hang) as line:
        outcome = await line.ask("hang")
        assert (outcome["status"], outcome["retryable"]) == ("timeout", True)
        assert line.of(events.ToolFinished)[0].seconds == pytest.approx(seconds)


@virtual
async def test_a_tool_that_ignores_cancellation_is_still_answered_on_time():
    @tool(Risk.READ_FAST)
    async def stubborn():
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            await asyncio.sleep(5)
        return "late"

    async with call(stubborn) as line:
        await line.ask("stubborn")
        await asyncio.sleep(10)
        assert [r["response"]["status"] for r in line.model.results] == ["timeout"]
        assert line.of(events.ToolFinished)[0].seconds == pytest.approx(2)


@virtual
async def test_retries_back_off_and_stop_at_the_first_success():
    times = []

    @tool(Risk.READ_SLOW, retries=5)
    async def flaky():
        times.append(now())
        if len(times) < 4:
            raise ConnectionError
        return "fine"

    async with call(flaky) as line:
        assert (await line.ask("flaky"))["result"] == "fine"
        first, second, third = (b - a for a, b in itertools.pairwise(times))
        assert 0 < first < second < third
        assert line.of(events.ToolFinished)[0].attempts == 4


@virtual
async def test_the_timeout_covers_every_attempt():
    left = []

    @tool(Risk.READ_FAST, retries=9)
    async def slow_to_fail(ctx: Context):
        left.append(ctx.time_left)
        await asyncio.sleep(1.5)
        raise ConnectionError

    async with call(slow_to_fail) as line:
        assert (await line.ask("slow_to_fail"))["status"] == "timeout"
        assert len(left) == 2
        assert left[0] == pytest.approx(2) and left[1] < 0.5


@virtual
async def test_a_tools_own_answer_of_no_results_is_not_retried():
    runs = []

    @tool(Risk.READ_FAST, retries=3)
    async def search():
        runs.append(1)
        raise NoResults

    async with call(search) as line:
        assert (await line.ask("search"))["status"] == "no_results"
        assert runs == [1]


@virtual
async def test_three_run_at_once_and_the_timeout_starts_at_dispatch():
    meter = Meter()
    async with call(meter.tool(timeout=1.5)) as line:
        await line.model.call_many(batch(7))
        await asyncio.sleep(5)
        assert meter.peak == 3
        assert sorted(outcome["result"] for outcome in line.answers().values()) == list(range(7))


@virtual
async def test_calls_beyond_the_queue_are_busy_at_once():
    async with call(Meter().tool(), limits=Limits(max_queued_tools=1)) as line:
        ids = await line.model.call_many(batch(6))
        await asyncio.sleep(0.1)
        assert {id: o["status"] for id, o in line.answers().items()} == dict.fromkeys(
            ids[4:], "busy"
        )
        await asyncio.sleep(5)
        assert len(line.answers()) == 6


@virtual
async def test_a_call_that_queues_too_long_is_busy():
    limits = Limits(max_parallel_tools=1, max_queue_seconds=2)
    async with call(Meter().tool(), limits=limits) as line:
        first, second = await line.model.call_many(batch(2, seconds=5))
        assert (await line.result())["response"]["status"] == "busy"
        assert (await line.result())["id"] == first
        assert line.answers()[second]["retryable"] is True


@virtual
async def test_a_tools_concurrency_holds_across_conversations_without_holding_up_its_siblings():
    scarce, plenty = Meter(), Meter()
    async with (
        call(scarce.tool("scarce", concurrency=1), plenty.tool("plenty")) as first,
        join(first.agent, first.emulator) as second,
    ):
        await first.model.call("scarce", {"n": 9, "seconds": 5})
        await second.model.call_many([*batch(3, "scarce"), *batch(1, "plenty")])
        assert (await second.result())["name"] == "plenty"
        assert first.answers() == {}
        await asyncio.sleep(10)
        assert scarce.peak == 1
        assert [outcome["status"] for outcome in second.answers().values()] == ["ok"] * 4


@virtual
async def test_cancelled_calls_give_their_places_back():
    meter = Meter()
    async with call(meter.tool(concurrency=2)) as line:
        for _ in range(3):
            await line.model.cancel(*await line.model.call_many(batch(5, seconds=9)))
        await line.model.call_many(batch(2))
        await asyncio.sleep(1.1)
        assert len(line.answers()) == 2


@virtual
async def test_hanging_up_stops_the_reads_and_leaves_no_task_behind():
    meter = Meter()
    before = asyncio.all_tasks()
    async with call(meter.tool()) as first:
        async with join(first.agent, first.emulator) as line:
            await line.model.call_many(batch(5, seconds=9))
            await asyncio.sleep(1)
            assert meter.running == 3
        await asyncio.sleep(0.01)
        assert meter.running == 0
    assert asyncio.all_tasks() == before


@virtual
async def test_tools_share_the_lifespans_dependencies_and_their_own_conversations_state():
    steps = []

    @asynccontextmanager
    async def lifespan():
        steps.append("open")
        yield "pool"
        steps.append("close")

    @tool(Risk.READ_FAST)
    async def count(ctx: Context):
        ctx.state["n"] = ctx.state.get("n", 0) + 1
        return [ctx.deps, ctx.state["n"]]

    async with call(count, lifespan=lifespan) as first, join(first.agent, first.emulator) as second:
        results = [(await line.ask("count"))["result"] for line in (first, first, second)]
        assert results == [["pool", 1], ["pool", 2], ["pool", 1]]
        assert steps == ["open"]
    assert steps == ["open", "close"]


async def test_a_def_tool_runs_off_the_loop_with_the_applications_context_variables():
    request = contextvars.ContextVar("request")
    request.set("r-1")
    released = threading.Event()

    @tool(Risk.READ_SLOW)
    def blocks(ctx: Context):
        ctx.progress("Waiting.")
        return [released.wait(10), request.get()]

    async with call(blocks) as line:
        await line.model.call("blocks")
        await line.until(events.ToolProgress)
        released.set()
        assert (await line.result())["response"]["result"] == [True, "r-1"]


async def test_a_hung_thread_keeps_its_slot_and_its_late_result_is_discarded():
    released, seen = threading.Event(), []

    @tool(Risk.READ_FAST, timeout=0.05, concurrency=1, retries=3)
    def legacy(ctx: Context, n: int):
        released.wait(30)
        seen.append((n, ctx.cancelled))
        return n

    async with call(legacy) as line:
        assert (await line.ask("legacy", n=1))["status"] == "timeout"
        assert (await line.ask("legacy", n=2))["status"] == "busy"
        assert line.agent._engine._running.abandoned == 1
        released.set()
        while line.agent._engine._running.abandoned:
            await asyncio.sleep(0.01)
        assert (await line.ask("legacy", n=3))["result"] == 3
        assert seen == [(1, True), (3, False)]
        assert len(line.answers()) == 3


@virtual
async def test_concurrency_holds_across_agents():
    meter = Meter()
    shared = meter.tool(concurrency=1)
    async with call(shared) as first, call(shared) as second:
        await asyncio.gather(first.ask("work", n=1), second.ask("work", n=2))
    assert meter.peak == 1


@virtual
async def test_a_retry_gets_the_arguments_as_they_were():
    seen = []

    @tool(Risk.READ_FAST)
    async def consume(ids: list[str]):
        seen.append(list(ids))
        ids.clear()
        raise ConnectionError

    async with call(consume) as line:
        await line.ask("consume", ids=["a"])
    assert seen == [["a"], ["a"]]
