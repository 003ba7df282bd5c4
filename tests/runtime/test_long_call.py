import asyncio
import random

import pytest

from meantime import Risk, events
from meantime.emulator import Quirks, Script
from tests.harness import call
from tests.support.continuity import lookup
from tests.support.writes import Bank


@pytest.mark.slow
@pytest.mark.looptime
@pytest.mark.timeout(600)
@pytest.mark.usefixtures("clock")
@pytest.mark.parametrize("ids_survive", [False, True])
async def test_an_hour_with_a_fault_every_minute_loses_no_result_and_repeats_no_write(ids_survive):
    chance, bank = random.Random(7 + ids_survive), Bank()
    bank.seconds = 3
    tools = [lookup(4), bank.tool(Risk.FINANCIAL)]
    quirks = Quirks(call_ids_survive_resume=ids_survive)

    async def fault(session):
        await asyncio.sleep(chance.uniform(0, 20))
        kind = chance.choice(["drop", "goAway", "short goAway", "error", "lost session"])
        if kind == "drop":
            session.drop()
        elif "goAway" in kind:
            await session.go_away(2 if "short" in kind else 20)
        else:
            await session.close(
                *((1011, "Internal error.") if kind == "error" else (1008, "session not found"))
            )
        return await line.emulator.session()

    async with call(*tools, script=Script(), quirks=quirks) as line:
        for minute in range(60):
            whole_minute = asyncio.create_task(asyncio.sleep(60))
            faulting = asyncio.create_task(fault(line.model))
            await line.turn(f'/call lookup {{"key": "k{minute}"}}')
            refund = f'/call refund {{"order_id": "A{minute}", "amount": 20}}'
            await line.turn(refund)
            assert line.conversation.press("1"), (minute, line.said("agent"))
            await line.until(events.Idle)
            await line.turn(refund)
            line.model = await faulting
            await whole_minute
            heard = " ".join(line.said("agent"))
            assert f"key: k{minute}" in heard and f"receipt: {minute + 1}" in heard, (minute, heard)
            assert len(bank.refunds) == minute + 1
            line.events.clear()
        stats = line.conversation.stats
        assert stats.seconds >= 3600 and stats.reconnects == 60
