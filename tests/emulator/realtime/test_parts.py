"""The Realtime wire over the emulator's real speech and its chat brain."""

import asyncio
import re

import pytest

from meantime import Agent, Risk, events, tool
from meantime.emulator import Emulator, Script
from meantime.emulator.chat.client import Chat
from tests.emulator.chat.chat_server import is_well_formed, says
from tests.emulator.speech.sounds import recording
from tests.harness import CUSTOMER
from tests.support.realtime import model_at

pytestmark = pytest.mark.slow


async def said_until_idle(conversation):
    said = {}
    async with asyncio.timeout(100):
        async for event in conversation:
            if isinstance(event, events.Transcript) and event.final:
                said[event.speaker] = event.text
            if isinstance(event, events.Idle) and len(said) == 2:
                break
    return said


async def test_speech_is_still_understood_after_the_client_has_resampled_it(speech):
    async with (
        Emulator(Script(otherwise="It has shipped."), _speech=speech) as emulator,
        Agent("", model=model_at(emulator)) as agent,
        agent.converse(CUSTOMER) as conversation,
    ):
        conversation.send_audio(recording("where_is_my_order"))
        said = await said_until_idle(conversation)
    assert re.match("(?i)where is my order", said["caller"]) and said["agent"] == "It has shipped."


async def test_a_chat_model_gets_the_instructions_the_schema_and_the_history(chat_server):
    @tool(Risk.READ_FAST)
    def stock(parts: list[str]) -> int:
        """Count parts."""
        return 7 * len(parts)

    chat_server.answers = [says(None, ("stock", '{"parts": ["a", "b"]}')), says("Fourteen.")]
    history = [("user", "I am Sam."), ("model", "Hello, Sam.")]
    async with (
        Chat(chat_server.url) as chat,
        Emulator(speed=20, _chat=chat) as emulator,
        Agent("Sell bells.", tools=[stock], model=model_at(emulator)) as agent,
        agent.converse(CUSTOMER, history=history) as conversation,
    ):
        conversation.send_text("Stock?")
        assert (await said_until_idle(conversation))["agent"] == "Fourteen."
    request = chat_server.requests[-1]
    system, *turns = request["messages"]
    assert system["content"].startswith("Sell bells.") and is_well_formed(request["messages"])
    assert [turn["content"] for turn in turns[:3]] == ["I am Sam.", "Hello, Sam.", "Stock?"]
    assert '"result":14' in turns[-1]["content"]
    parts = request["tools"][0]["function"]["parameters"]["properties"]["parts"]
    assert parts == {"type": "array", "items": {"type": "string"}}
