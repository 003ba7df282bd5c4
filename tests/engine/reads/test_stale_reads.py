"""'A, no, B' and 'A and B' look the same, so both are delivered unless something says otherwise."""

import asyncio

import pytest

from meantime import Risk, tool
from tests.harness import V3_1, call

pytestmark = pytest.mark.looptime


def order_tool(runs=None, name="order", **options):
    @tool(Risk.READ_SLOW, name=name, **options)
    async def order(id: str, detail: bool = False):
        if runs is not None:
            runs.append(id)
        await asyncio.sleep(5)
        return f"order {id}"

    return order


async def settled(line):
    await asyncio.sleep(20)
    answers = line.answers()
    return [answers[fact.call_id]["status"] for fact in line.conversation.facts]


async def test_both_are_delivered_by_default_even_after_barge_in():
    async with call(order_tool()) as line:
        a = await line.model.call("order", {"id": "A"})
        await line.model.caller_says("No, B.")
        b = await line.model.call("order", {"id": "B"})
        assert await settled(line) == ["ok", "ok"]
        assert 'id="A"' in line.answers()[a]["message"]
        assert 'id="B"' in line.answers()[b]["message"]


async def test_replaces_previous_drops_only_the_latest_pending_call_silently():
    async with call(order_tool()) as line:
        await line.model.call("order", {"id": "A"})
        b = await line.model.call("order", {"id": "B"})
        await line.model.call("order", {"id": "C", "replaces_previous": True})
        dropped = await line.result()
        assert (dropped["id"], dropped["scheduling"]) == (b, "SILENT")
        assert dropped["response"].keys() == {"status", "retryable", "message", "reason_code"}
        assert dropped["response"]["reason_code"] == "replaced"
        assert await settled(line) == ["ok", "superseded", "ok"]
        assert line.conversation.facts[1].state == "stale"


@pytest.mark.parametrize(("caller_speaks", "first"), [(True, "superseded"), (False, "ok")])
async def test_latest_wins_only_across_caller_turns(caller_speaks, first):
    async with call(order_tool(latest_wins=True)) as line:
        await line.model.call("order", {"id": "A"})
        if caller_speaks:
            await line.model.caller_says("No, B.")
        await line.model.call("order", {"id": "B"})
        assert await settled(line) == [first, "ok"]


async def test_calls_in_one_batch_never_replace_each_other():
    async with call(order_tool(latest_wins=True)) as line:
        await line.model.call_many(
            [("order", {"id": id, "replaces_previous": True}) for id in "AB"]
        )
        assert await settled(line) == ["ok", "ok"]


async def test_an_invalid_call_replaces_nothing():
    async with call(order_tool()) as line:
        await line.model.call("order", {"id": "A"})
        await line.model.call("order", {"replaces_previous": True})
        assert await settled(line) == ["ok", "invalid_argument"]


@pytest.mark.parametrize(
    ("args", "expected"),
    [({}, ["ok", "superseded"]), ({"tool": "order"}, ["superseded", "ok"])],
)
async def test_cancel_lookup_drops_a_read_in_silence(args, expected):
    async with call(order_tool(), order_tool(name="parcel")) as line:
        await line.model.call("order", {"id": "A"})
        await line.model.call("parcel", {"id": "A"})
        await line.model.call("cancel_lookup", args)
        assert [(await line.result())["scheduling"] for _ in range(2)] == ["SILENT", "SILENT"]
        assert await settled(line) == [*expected, "ok"]


async def test_the_application_can_drop_a_read():
    async with call(order_tool()) as line:
        call_id = await line.model.call("order", {"id": "A"})
        await asyncio.sleep(1)
        assert [line.conversation.cancel(id) for id in (call_id, call_id, "?")] == [
            True,
            False,
            False,
        ]
        assert await settled(line) == ["superseded"]


async def test_a_model_that_always_waits_is_offered_no_way_to_drop_a_read():
    async with call(order_tool(), model=V3_1) as line:
        (declared,) = line.model.setup["tools"][0]["functionDeclarations"]
        assert list(declared["parameters"]["properties"]) == ["id", "detail"]


async def test_a_repeat_of_a_pending_read_joins_it_and_is_spoken_once():
    runs = []
    async with call(order_tool(runs, latest_wins=True)) as line:
        await line.model.call("order", {"id": "A"})
        await line.model.caller_says("Hello?")
        await line.model.call("order", {"detail": False, "id": "A", "replaces_previous": True})
        assert await settled(line) == ["ok", "ok"]
        assert runs == ["A"]
        assert [result["scheduling"] for result in line.model.results] == ["WHEN_IDLE", "SILENT"]


async def test_a_joined_call_is_spoken_when_the_first_is_cancelled():
    runs = []
    async with call(order_tool(runs)) as line:
        first = await line.model.call("order", {"id": "A"})
        second = await line.model.call("order", {"id": "A"})
        await line.model.cancel(first)
        result = await line.result()
        assert (result["id"], result["scheduling"], runs) == (second, "WHEN_IDLE", ["A"])


async def test_a_finished_read_runs_again():
    runs = []
    async with call(order_tool(runs)) as line:
        for _ in range(2):
            await line.ask("order", id="A")
        assert runs == ["A", "A"]
