"""How fast the console answers over a large ledger. See docs/deploy/console.md."""

import argparse
import asyncio
import gc
import random
import statistics
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import httpx
import jwt
import sqlalchemy as sa

from meantime import Agent, Caller, Outcome, create_app, events
from meantime.core.writes.identity import subject_of
from meantime.core.writes.operation import Delivery, Operation, State
from meantime.ledger import call_log, schema
from meantime.ledger.database import Database
from meantime.ledger.figures import DAY
from meantime.ledger.rows import to_row
from meantime.server import JWT, listening
from meantime.server.call_log.builder import CallLogBuilder
from meantime.telemetry.stats import Meter

SECRET = "the benchmark's secret, 32 bytes or more"
TENANT = "shop"
DAYS = 90
SHAPES = 200
BATCH = 200
# Each tool's usual seconds.
TOOLS = {"find_account": 0.2, "get_order_status": 0.4, "track_shipment": 3.0}
TOOLS |= {"search_appointments": 1.2, "create_ticket": 0.8, "create_refund": 2.0}
VOCABULARY = ["".join(each) for each in product("bcdfghjklm", "aeiou", "npqrstvwxz", "aeiou", "ns")]
ZIPF = [1 / rank for rank in range(1, len(VOCABULARY) + 1)]


class MadeUpCall:
    """Six exchanges, of which about half use a tool, put through the real call log."""

    id, caller = "", Caller("customer-0", tenant=TENANT)

    def __init__(self, chance):
        self._chance, self.meter, self._at, self._tokens = chance, Meter(TOOLS), 0.0, 0
        self.record = CallLogBuilder(
            self, waiting_lines=(), words_seconds=DAYS * DAY, resumable=False, now=0
        )
        self._emit(events.Connected, model="gemini-3.8-live", scripted=False)
        for turn in range(6):
            self._exchange(str(turn))
        self._emit(events.Ended, reason="closed")

    def stats(self):
        return self.meter.stats(
            self._at, events.Usage(input_tokens=self._tokens), self._tokens / 3e5
        )

    def _exchange(self, call_id):
        chance = self._chance
        self._emit(events.SpeechStarted, after=1)
        self._emit(events.SpeechEnded, after=3)
        self._emit(events.Transcript, speaker="caller", text=self._words(10), final=True)
        self.meter.sample(self._at, owed=True, tools=(), sound_until=0, speech_until=0)
        if chance.random() < 0.5:
            self._use(call_id, chance.choice(list(TOOLS)))
        self._emit(
            events.Audio, after=chance.uniform(0.3, 0.9), pcm=bytes(192_000), mark=0, speech=True
        )
        self.meter.sample(self._at, owed=False, tools=(), sound_until=0, speech_until=0)
        self._emit(events.Transcript, after=4, speaker="agent", text=self._words(15), final=True)
        self._emit(events.Idle)
        self._tokens += chance.randrange(1_000, 4_000)

    def _use(self, call_id, tool):
        seconds, late = (
            TOOLS[tool] * self._chance.lognormvariate(0, 0.5),
            self._chance.random() < 0.03,
        )
        call = {"call_id": call_id, "tool": tool}
        self._emit(events.ToolCalled, **call, arguments={"order_id": self._words(1)})
        self._emit(events.ToolStarted, **call, operation_id=None)
        self._emit(
            events.ToolFinished,
            after=seconds,
            **call,
            state=events.TaskState.TIMEOUT if late else events.TaskState.COMPLETED,
            outcome=Outcome("timeout" if late else "ok", self._words(8)),
            seconds=seconds,
            attempts=1 + late,
            operation_id=None,
        )

    def _words(self, count):
        return " ".join(self._chance.choices(VOCABULARY, ZIPF, k=count))

    def _emit(self, kind, after=0.0, **fields):
        self._at += after
        event = kind(at=self._at, **fields)
        self.meter.observe(event)
        self.record.observe(event)


def made_up_write(update, caller, number):
    """One in a hundred each awaits approval, is unknown and is undelivered."""
    key, now = uuid.uuid4().hex, time.time()
    op = Operation(
        **dict.fromkeys(("id", "fingerprint", "binding", "call_id"), key),
        **dict.fromkeys(("given", "arguments"), {"order_id": str(number), "amount": 20}),  # noqa: RUF024
        subject=update.subject,
        caller=caller,
        conversation_id=update.id,
        tool="create_refund",
        resource=None,
        read_back=f"Refund 20 dollars on order {number}?",
        needs_confirmation=False,
        approvals_needed=2,
        approver_role=None,
        approval_seconds=DAY,
        created_at=now - update.age,
        expires_at=now + DAY,
    )
    done = replace(op, state=State.SUCCEEDED, delivery=Delivery.PLAYED, settled_at=op.created_at)
    unknown = replace(op, state=State.UNKNOWN, delivery=Delivery.PLAYED)
    return {0: op, 1: unknown, 2: replace(done, delivery=Delivery.OWED)}.get(number % 100, done)


def fill(database, size):
    """All in one tenant, which is the worst case, and with a write each."""
    chance = random.Random(1)
    shapes = [MadeUpCall(chance).record.update(0) for _ in range(SHAPES)]
    for start in range(0, size, BATCH):
        updates, writes = [], []
        for number in range(start, min(size, start + BATCH)):
            shape, key = chance.choice(shapes), uuid.uuid4().hex
            caller = Caller(f"customer-{chance.randrange(size // 3)}", tenant=TENANT)
            subject = subject_of(caller, key)
            update = replace(
                shape,
                id=key,
                age=DAYS * DAY * (1 - number / size),
                caller=caller.id,
                subject=subject,
                first_subject=subject,
            )
            updates.append(update)
            writes.append(to_row(made_up_write(update, caller, number)))
        call_log.save(database, updates)
        with database.writing() as db:
            db.execute(schema.operations.insert(), writes)
    if not database.is_sqlite:
        # Autovacuum would have done this by now.
        with database.writing(patient=True) as db:
            db.execute(sa.text("ANALYZE"))


def prepared(url, size):
    """Fills an empty ledger. Returns how many conversations it has, and one of them."""
    with closing(Database(url)) as database:
        database.open()
        stored = sa.select(schema.conversations).limit(1)
        with database.reading() as db:
            is_empty = db.execute(stored).first() is None
        if is_empty:
            fill(database, size)
        with database.reading() as db:
            count = db.scalar(sa.select(sa.func.count()).select_from(schema.conversations))
            return count, db.execute(stored).one()


async def measure(url, sample, rounds):
    app = create_app(Agent("Help.", ledger=url), authenticate=JWT(audience="shop", secret=SECRET))
    claims = {"sub": "operator-1", "aud": "shop", "exp": time.time() + DAY, "tenant": TENANT}
    token = jwt.encode(claims | {"roles": ["meantime:view"]}, SECRET)
    halfway = f"{time.time() - DAYS * DAY / 2}_0"
    pages = {
        "No query, for comparison": "operator",
        "Conversations": "conversations",
        "Conversations, halfway back": f"conversations?cursor={halfway}",
        "Live conversations": "conversations?live=true",
        "One caller's": f"conversations?caller={sample.caller}",
        "Search, common words": "conversations?q=track_shipment+timeout",
        "Search, a word in every call": f"conversations?q={VOCABULARY[0]}",
        "Search, a caller's id": f"conversations?q={sample.caller}",
        "Search, no match": "conversations?q=unicycle",
        "One conversation": f"conversations/{sample.id}",
        "Approvals": "approvals",
        "Unknown writes": "writes?only=unknown",
        "Undelivered writes": "writes?only=undelivered",
        "Metrics, 24 hours": "report",
        "Metrics, 90 days": "report?days=90",
    }
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server(app)
        serving = asyncio.create_task(server.serve([listener]))
        async with httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/api/",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
        ) as client:

            async def timed(path):
                began = time.perf_counter()
                (await client.get(path)).raise_for_status()
                return (time.perf_counter() - began) * 1000

            # The first request imports and connects.
            await timed("conversations")
            gc.freeze()  # As `meantime serve` does.
            found = {
                name: [await timed(path) for _ in range(rounds)] for name, path in pages.items()
            }
        server.should_exit = True
        await serving
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ledger", help="A database that is empty, or was filled by an earlier run."
    )
    parser.add_argument("--conversations", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = options.ledger or f"sqlite:///{Path(folder) / 'ledger.db'}"
        count, sample = prepared(url, options.conversations)
        found = asyncio.run(measure(url, sample, options.rounds))
    print(f"{count:,} conversations, {options.rounds} requests each, in ms")
    print(f"{'':32}{'median':>8}{'slowest':>9}")
    for name, samples in found.items():
        print(f"{name:32}{statistics.median(samples):8.0f}{max(samples):9.0f}")


if __name__ == "__main__":
    main()
