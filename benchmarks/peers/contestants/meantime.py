"""Every default on: the claim guard, waiting lines, paced playback, statistics and the ledger.

The caller agrees to a refund by speech, which costs more to judge than a key.
"""

import asyncio
import os
from contextlib import asynccontextmanager

from benchmarks.peers import shop
from meantime import Agent, Caller, Confirm, Gemini, Overloaded, Risk, events, tool

PACKAGE = "meantime"


@asynccontextmanager
async def ready(model=None):
    consent = Confirm("Shall I refund {amount:USD} on order {order_id}?", by="speech")
    fields = ["order_id", "status", "arrives", "items"]
    agent = Agent(
        f"{shop.INSTRUCTIONS} {shop.CONSENT}",
        tools=[
            tool(Risk.READ_SLOW, expose=fields)(shop.look_up_order),
            tool(Risk.FINANCIAL, confirm=consent, expose=["refunded"])(shop.refund_order),
            *map(_another_tool, range(2, int(os.environ.get(shop.TOOLS, 2)))),
        ],
        model=model or Gemini(shop.MODEL, api_key=shop.KEY, base_url=shop.base_url()),
    )

    async def hold(caller):
        while not caller.speaking.is_set():
            try:
                async with agent.converse(Caller(f"customer-{id(caller)}")) as conversation:
                    listening = asyncio.create_task(_listen(conversation, caller))
                    async for pcm in caller.microphone():
                        conversation.send_audio(pcm)
                    listening.cancel()
            except Overloaded:
                # Every contestant must hold the same number of calls.
                print("meantime refused a call, which will be made again.")
                await asyncio.sleep(0.5)

    async with agent:
        yield hold


def _another_tool(number):
    async def another(order_id: str) -> None:
        """Do something else with an order."""

    risk, verb = (Risk.WRITE_LOW_RISK, "update") if number % 2 else (Risk.READ_SLOW, "get")
    return tool(risk, name=f"{verb}_detail_{number}")(another)


async def _listen(conversation, caller):
    async for event in conversation:
        if isinstance(event, events.Audio) and event.speech:
            caller.play(event.pcm)
