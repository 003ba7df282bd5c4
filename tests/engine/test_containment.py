"""Whatever a tool raises, and however late it produces its result, its call is answered truly."""

import asyncio
import dataclasses
import itertools
import logging
import sqlite3
import sys
import threading
from collections.abc import Iterable

import pytest
from pydantic import BaseModel

from meantime import Risk, ToolError, tool
from meantime.engine import containment
from meantime.engine.concurrency import Slots
from meantime.engine.runner import Runner
from meantime.runtime.lag import LagMonitor
from meantime.tools.results import lazy
from tests.harness import call
from tests.server.support import eventually


@dataclasses.dataclass(frozen=True)
class Batch:
    paid: object


class Receipts(BaseModel):
    paid: Iterable[int]


async def streamed(items):
    for item in items:
        yield item


SHAPES = {
    "map": lambda items: items,
    "async generator": streamed,
    "nested": lambda items: {"rows": [0] * 500, "batches": [Batch(items)]},
    "model": lambda items: Receipts(paid=items),
}


@pytest.mark.parametrize("error", [ConnectionError(), ToolError("No such card.")])
@pytest.mark.slow
async def test_a_write_whose_lazy_result_fails_part_way_is_unknown(error):
    def pay(number):
        if number == 2:
            raise error
        return number

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    def pay_on_thread(shape: str):
        return SHAPES[shape](map(pay, [1, 2]))

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def pay_on_loop(shape: str):
        return SHAPES[shape](map(pay, [1, 2]))

    async with call(pay_on_thread, pay_on_loop) as line:
        for name, shape in itertools.product(["pay_on_thread", "pay_on_loop"], SHAPES):
            assert (await line.ask(name, shape=shape))["status"] == "unknown", (name, shape)


async def test_a_write_that_returns_coroutines_is_not_called_done():
    def pay(number):
        work = asyncio.sleep(0)
        work.close()  # Or Python warns of it, in some later test.
        return work

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def pay_all(count: int):
        return map(pay, range(count)) if count > 1 else pay(0)

    async with call(pay_all) as line:
        for count in 1, 2:
            assert (await line.ask("pay_all", count=count))["status"] == "unknown"


async def test_lazy_results_arrive_whole_and_a_cursor_stays_on_its_thread():
    @tool(Risk.READ_SLOW)
    def rows():
        db = sqlite3.connect(":memory:")
        return (row or db.close() for row in itertools.chain(db.execute("select 7"), [None]))

    @tool(Risk.READ_SLOW)
    async def shaped(shape: str):
        return SHAPES[shape](iter([1, 2]))

    async with call(rows, shaped) as line:
        assert (await line.ask("rows"))["result"] == [[7], None]
        found = [(await line.ask("shaped", shape=shape))["result"] for shape in SHAPES]
    assert found[:2] == [[1, 2], [1, 2]]
    assert (found[2]["batches"], found[3]) == ([{"paid": [1, 2]}], {"paid": [1, 2]})


async def test_a_slow_generator_times_out_off_the_loop_and_is_then_dropped():
    release, made = threading.Event(), []

    def slowly():
        while release.wait(20):
            made.append(1)
            yield 1

    @tool(Risk.READ_FAST, timeout=0.05)
    def search():
        return slowly()

    async with call(search) as line:
        assert (await line.ask("search"))["status"] == "timeout"
        release.set()
        await eventually(lambda: not line.agent._engine._running._tasks)
    assert made == [1]


async def test_an_endless_result_is_refused(monkeypatch):
    monkeypatch.setattr(lazy, "MAX_ITEMS", 50)
    with pytest.raises(ValueError, match="more than 50 items"):
        await Runner().invoke(itertools.count)


@pytest.mark.parametrize("kind", [SystemExit, GeneratorExit, BaseException, KeyboardInterrupt])
async def test_no_exception_ends_the_server_or_leaves_a_call_unanswered(kind):
    async def leave():
        raise kind

    async def in_a_task():
        await asyncio.create_task(leave())

    async def in_a_group():
        async with asyncio.TaskGroup() as group:
            group.create_task(leave())

    ways = {"raise": leave, "gather": lambda: asyncio.gather(in_a_task()), "group": in_a_group}

    @tool(Risk.READ_SLOW, retries=0)
    async def read(way: str):
        await ways[way]()

    @tool(Risk.READ_SLOW, retries=0)
    def on_thread():
        raise kind

    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def write():
        await asyncio.gather(leave())

    async with call(read, on_thread, write) as line:
        assert (await line.ask("write"))["status"] == "unknown"
        for name, args in [("on_thread", {}), *(("read", {"way": way}) for way in ways)]:
            line.conversation.send_text("Try again.")
            assert (await line.ask(name, **args))["status"] == "failed"


async def test_the_applications_own_task_factory_still_makes_the_tasks():
    loop, made = asyncio.get_running_loop(), []

    def factory(loop, work, **options):
        made.append(asyncio.Task(work, loop=loop, **options))
        return made[-1]

    async def leave():
        sys.exit(1)

    loop.set_task_factory(factory)
    task = Runner().start(leave(), "leave", slots=Slots(None), timeout=1)
    with pytest.raises(RuntimeError, match="SystemExit"):
        await task
    assert made == [task]


async def test_a_stall_is_blamed_only_on_code_that_held_the_loop(monkeypatch, caplog):
    clock, runner = [0.0], Runner()
    fake = type("time", (), {"perf_counter": staticmethod(lambda: clock[0])})
    monkeypatch.setattr(containment, "time", fake)
    monkeypatch.setattr("meantime.runtime.lag._STALL", -1)

    async def innocent():
        await asyncio.sleep(0.001)

    async def block():
        clock[0] += 1

    async def guilty():
        await asyncio.gather(block())

    lag = LagMonitor(runner.take_blockers)
    with caplog.at_level(logging.WARNING):
        for function in innocent, guilty:
            asyncio.get_running_loop().call_later(0.0005, clock.__setitem__, 0, clock[0] + 5)
            await runner.call(function, timeout=20)
            await asyncio.sleep(0.002)
            lag.close()
            lag._sample()
    lag.close()
    assert len(caplog.messages) == 1
    assert "while guilty held it" in caplog.messages[0]
