"""A process that is stopped, and goes on after another has taken its place."""

import asyncio

import pytest

from tests.support.writes import TWENTY, trail
from tests.system.crashes.scene import scene, until


@pytest.mark.slow
async def test_a_node_paused_after_its_claim_does_not_start_the_write_late(ledger):
    async with scene(ledger, "reconcile", "none") as world:
        paused = world.start(pause_at="after started", tool_seconds=1)
        await (await world.ring(paused)).call("refund", TWENTY)
        await until(lambda: "after started" in paused.steps)
        world.start(seconds_later=200)
        await asyncio.sleep(1)
        await world.until_stored(lambda op: op.state == "succeeded")
        paused.resume()
        await paused.stop()
        assert len(world.bank.effects) == 1
        assert "late_success" not in trail(world.admin)
