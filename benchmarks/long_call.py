"""A conversation's memory through an hour of virtual time, with a lost connection every minute.

The emulator shares the process, so only what the conversation alone can reach is counted.
See docs/benchmarks.md.
"""

import asyncio
import gc
import sys
import tempfile
import types
from decimal import Decimal

import looptime

from meantime import Agent, Caller, Gemini, Risk, events, tool
from meantime.emulator import Emulator, Script
from meantime.engine.background.executor import Executor

SHARED = (type, types.ModuleType, types.FunctionType, asyncio.AbstractEventLoop, Executor)


@tool(Risk.READ_SLOW)
async def look_up(order_id: str):
    await asyncio.sleep(4)
    return {"order_id": order_id, "status": "shipped"}


@tool(Risk.FINANCIAL)
async def refund(order_id: str, amount: Decimal):
    await asyncio.sleep(1)
    return {"receipt": f"R-{order_id}"}


def reachable(root):
    found, pending = {}, [root]
    while pending:
        each = pending.pop()
        if id(each) not in found and not isinstance(each, SHARED):
            found[id(each)] = each
            pending += gc.get_referents(each)
    return found


async def one_minute(conversation, number):
    async def until_idle():
        while not isinstance(await anext(conversation), events.Idle):
            pass

    order = f'"order_id": "{1000 + number}"'
    conversation.send_text(f"/call look_up {{{order}}}")
    await until_idle()
    conversation.send_text(f'/call refund {{{order}, "amount": 20}}')
    await until_idle()
    assert conversation.press("1")
    await until_idle()


async def main(folder, minutes):
    agent = Agent("Help.", tools=[look_up, refund], ledger=f"sqlite:///{folder}/ledger.db")
    async with Emulator(Script()) as emulator, agent:
        before = reachable(agent)
        model = Gemini(api_key="dummy-key", base_url=emulator.base_url)
        async with agent.converse(Caller("customer-7"), model=model) as conversation:
            session = await emulator.session()
            print("| Minute | Reconnects | kB |\n|--:|--:|--:|")
            for minute in range(1, minutes + 1):
                whole_minute = asyncio.create_task(asyncio.sleep(60))
                await one_minute(conversation, minute)
                await session.go_away(10) if minute % 2 else session.drop()
                session = await emulator.session()
                await whole_minute
                if minute in (1, 15, 30, 45) or minute % 60 == 0:
                    own = (o for key, o in reachable(conversation).items() if key not in before)
                    size = sum(map(sys.getsizeof, own)) / 1000
                    print(f"| {minute} | {conversation.stats.reconnects} | {size:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, asyncio.Runner() as runner:
        looptime.patch_event_loop(runner.get_loop())
        runner.run(main(scratch, int(sys.argv[1]) if sys.argv[1:] else 60))
