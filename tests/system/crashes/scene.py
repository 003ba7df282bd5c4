"""All that outlives a worker: the ledger, the bank, the model and an operator."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import sqlalchemy as sa

from meantime.emulator import Emulator
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from meantime.ledger.rows import from_row
from meantime.ledger.schema import operations
from tests.support.writes import TWENTY
from tests.system.crashes.bank import Bank
from tests.system.crashes.node import Node
from tests.system.crashes.worker import Plan

# Only a test that is failing waits this long.
PATIENCE_SECONDS = 60
_ALL = sa.select(operations)


class Scene:
    def __init__(self, stack, database, bank, emulator, **plan):
        self.bank, self.admin = bank, Admin(database)
        self.nodes, self.models = [], []
        self._stack, self._database, self._emulator, self._plan = stack, database, emulator, plan

    def start(self, **plan):
        node = Node(Plan(bank_port=self.bank.port, **self._plan, **plan))
        self._stack.push_async_callback(node.kill)
        self.nodes.append(node)
        self.bank.before_reply = lambda: node.reach("before the bank's reply")
        return node

    async def ring(self, node):
        node.tell("answer", self._emulator.base_url)
        self.models.append(await self._emulator.session())
        return self.models[-1]

    async def ask_for_the_refund(self, node):
        """One call, with whatever consent it takes. Returns the last status that the model got."""
        model = await self.ring(node)
        await model.call("refund", TWENTY)
        heard = 0
        while True:
            status = await next_status(model, heard)
            heard += 1
            if status == "ok":
                # Or the two stages of delivery could be recorded as one.
                await self.until_stored(lambda op: op.delivery != "owed")
            await speak(model, "Your refund went through." if status == "ok" else "Right.")
            if status == "needs_confirmation":
                node.tell("tap")
            elif status == "pending_approval":
                self.approve()
            else:
                return status

    async def until_stored(self, condition):
        """Asks the ledger again only after a worker's step: polling it would starve the workers."""
        while True:
            seen = len(self.steps)
            if condition(self.operation):
                return
            await until(lambda seen=seen: len(self.steps) > seen)

    def approve(self):
        self.admin.approve(self.operation.id, "operator-1", [])

    @property
    def operation(self):
        with self._database.reading() as connection:
            found = [from_row(row) for row in connection.execute(_ALL)]
        assert len(found) <= 1, "one request became several operations"
        return found[0] if found else None

    @property
    def steps(self):
        return [step for node in self.nodes for step in node.steps]

    @property
    def handed_over(self):
        return [status for node in self.nodes for status in node.reports["handed"]]


@asynccontextmanager
async def scene(ledger, declaration, consent):
    async with AsyncExitStack() as stack:
        database = Database(ledger)
        stack.callback(database.close)
        database.open()
        bank = await stack.enter_async_context(Bank(honours_keys=declaration == "idempotent"))
        emulator = await stack.enter_async_context(Emulator(speed=100))
        plan = {"ledger": ledger, "declaration": declaration, "consent": consent}
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield Scene(stack, database, bank, emulator, **plan)


def statuses(model):
    """Of every outcome that reached the model, on a call or as a notice."""
    found = []
    for message in model.received:
        results = message.get("toolResponse", {}).get("functionResponses", [])
        found += [result["response"]["status"] for result in results]
        for turn in message.get("clientContent", {}).get("turns", []):
            notice = json.loads(turn["parts"][0]["text"].partition("] ")[2])
            found += [notice["outcome"]["status"]] if "outcome" in notice else []
    return found


async def next_status(model, heard):
    await until(lambda: len(statuses(model)) > heard)
    return statuses(model)[heard]


async def speak(model, words="Right."):
    await model.say(words, seconds=0.02)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.025)
