"""The runtime needs nothing of a model but what `core.protocols.model` describes."""

import asyncio

import pytest

from meantime import Agent, events
from meantime.core.calls import ToolCall
from meantime.core.errors import ModelError
from meantime.core.protocols import model_events as says
from meantime.core.protocols.model import Answers, Capabilities, Text
from tests.harness import CUSTOMER
from tests.support.writes import TWENTY, stored


class FakeModel:
    """Calls `refund` whenever the caller types, and reads each outcome out."""

    name = "fake"
    capabilities = Capabilities(
        blocking="always", schedules_results=False, signals_speech=True, may_stay_silent=False
    )
    resumed, scripted, unconsumed = False, False, ()

    def __init__(self):
        self.histories = []
        self._calls = 0

    def check(self, tools):
        assert [tool.name for tool in tools] == ["refund"]

    async def connect(self, setup, previous, emit):
        self.histories.append([turn.parts[0]["text"] for turn in setup.history()])
        self.emit = emit
        return self

    async def send(self, item):
        match item:
            case Text():
                self._calls += 1
                self.emit([says.Calls([ToolCall(str(self._calls), "refund", TWENTY)])])
            case Answers([answer]):
                words = answer.outcome.read_back or "Your refund is done."
                self.emit([says.Speech(b"\x00\x10" * 24_000, words), says.GenerationComplete()])
                self.emit([says.TurnComplete(None)])

    def send_now(self, item):
        return False

    async def close(self):
        pass


@pytest.mark.looptime
async def test_a_fake_model_holds_a_call_with_a_confirmed_write_and_a_reconnect(bank, admin):
    async def until(kind):
        async for event in conversation:
            if isinstance(event, kind):
                return

    model = FakeModel()
    async with Agent("Help.", tools=[bank.tool()], model=model) as agent:
        async with agent.converse(CUSTOMER) as conversation, asyncio.timeout(60):
            await until(events.Idle)
            for words, refunds in [("Refund A17, please.", 0), ("Yes.", 1)]:
                conversation.send_text(words)
                await until(events.Idle)
                assert len(bank.refunds) == refunds
            model.emit([says.Lost(ModelError("It went away."))])
            await until(events.Reconnected)
        assert model.histories[1][2:4] == ["Yes.", "Your refund is done."]
    assert stored(admin)[0].delivery == "played"
