"""A real agent on the emulator's Realtime wire. Without a script, the test plays the model."""

import asyncio
import json
from contextlib import asynccontextmanager

from meantime import Agent, OpenAIRealtime
from meantime.emulator import Emulator, Quirks
from tests.harness import CUSTOMER, Line

KEY = "dummy-key-0123456789"


def model_at(emulator, *name, **settings):
    return OpenAIRealtime(
        *name, **{"api_key": KEY, "base_url": f"{emulator.base_url}/v1"} | settings
    )


@asynccontextmanager
async def call(*tools, script=None, quirks=None, settings=None, history=None, **options):
    """Options go to the agent."""
    async with (
        Emulator(script, quirks=Quirks(**quirks or {})) as emulator,
        Agent("Help.", tools=tools, model=model_at(emulator, **settings or {}), **options) as agent,
        agent.converse(CUSTOMER, history=history) as conversation,
    ):
        line = Line(emulator, conversation, await emulator.session())
        listener = asyncio.create_task(line.listen())
        await asyncio.sleep(0)
        try:
            yield line
        finally:
            listener.cancel()
            await asyncio.wait([listener])


def received(session, kind):
    """The client's events of this type."""
    return [event for event in session.received if event["type"] == kind]


def items(session, kind="message"):
    added = (event["item"] for event in received(session, "conversation.item.create"))
    return [item for item in added if item["type"] == kind]


def notices(session, kind):
    texts = (item["content"][0].get("text", "") for item in items(session))
    found = (json.loads(text.partition("] ")[2]) for text in texts if text.startswith("[runtime"))
    return [each for each in found if each["kind"] == kind]


def refusals(session):
    return [event["error"]["code"] for event in session.sent if event["type"] == "error"]


def error(code, **fields):
    return {"type": "error", "error": {"type": "invalid_request_error", "code": code} | fields}
