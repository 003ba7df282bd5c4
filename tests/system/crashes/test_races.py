"""Eight processes, each with its own call, reach every contested commit at the same moment."""

import asyncio
from collections import Counter

import pytest

from tests.support.writes import TWENTY, trail
from tests.system.crashes.node import PROCESSES
from tests.system.crashes.scene import PATIENCE_SECONDS, next_status, scene, speak, until

RIVALS = 8


@pytest.mark.slow
@pytest.mark.parametrize("consent", ["approval", "tap and approval"])
async def test_eight_processes_on_one_request_and_one_approval_make_one_effect(ledger, consent):
    # With no declaration the bank ignores keys, so only the ledger stands between it and eight.
    async with scene(ledger, "neither", consent) as world:
        barrier = PROCESSES.Barrier(RIVALS, timeout=PATIENCE_SECONDS)
        nodes = [world.start(barrier=barrier) for _ in range(RIVALS)]
        models = [await world.ring(node) for node in nodes]

        async def all_hear(status, heard):
            assert [await next_status(model, heard) for model in models] == [status] * RIVALS
            await asyncio.gather(*map(speak, models))

        await asyncio.gather(*(model.call("refund", TWENTY) for model in models))
        if taps := "tap" in consent:
            await all_hear("needs_confirmation", 0)
            for node in nodes:
                node.tell("tap")
        await all_hear("pending_approval", int(taps))
        assert world.bank.requests == []

        key = world.operation.id
        for number, node in enumerate(nodes):
            node.tell("approve", (key, f"operator-{number}"))
        await until(lambda: all(node.reports["approval"] for node in nodes))
        answers = Counter(node.reports["approval"][0] for node in nodes)
        assert answers == {"accepted": 1, "refused": RIVALS - 1}

        await all_hear("ok", taps + 1)
        await asyncio.gather(*(node.stop() for node in nodes))
        assert world.bank.requests == world.bank.effects == [key]
        assert all("picking up the approval" in node.steps for node in nodes)
        entries = Counter(trail(world.admin))
        once = ["requested", "approved", "started", "succeeded", *["confirmed"] * taps]
        assert [entries[event] for event in once] == [1] * len(once)
        assert world.admin.verify().problems == []
