"""The runtime's own share of a write, as the ledger grows. See docs/topics/benchmarks.md."""

import argparse
import asyncio
import os
import random
import sqlite3
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, closing
from decimal import Decimal
from pathlib import Path

import sqlalchemy as sa

from meantime import Agent, Caller, Gemini, Risk, events, tool
from meantime.core.writes.identity import subject_of
from meantime.emulator import Emulator
from meantime.ledger import audit, schema
from meantime.ledger.database import Database
from meantime.ledger.store import Store
from meantime.models.gemini.socket import LiveSocket

SIZES = (10_000, 100_000)
BUSIEST = Caller("busiest")
TOOLS = ["credit", "refund"]
WARM_UP_ROUNDS = 10
HISTORY_SECONDS = 90 * 86_400
# Long enough for the commits that follow an outcome to be out of the next sample's way.
SETTLE_SECONDS = 0.02


@tool(Risk.WRITE_LOW_RISK, confirm=False, resource="order_id", expose="receipt")
async def credit(order_id: str, amount: Decimal, reason: str):
    return {"receipt": "R-20931"}


@tool(
    Risk.FINANCIAL,
    confirm="Refund {amount} dollars on order {order_id}?",
    resource="order_id",
    expose="receipt",
)
async def refund(order_id: str, amount: Decimal, reason: str):
    return {"receipt": "R-20931"}


def new_agent(url):
    # With a callback, the sweep makes both of its queries.
    return Agent("Help.", tools=[credit, refund], ledger=url, on_undelivered=lambda ctx, news: None)


def new_order():
    return {"order_id": uuid.uuid4().hex[:10], "amount": 20, "reason": "It arrived damaged."}


class Wire:
    """When the runtime last took a toolCall off its socket, and last put a toolResponse on it."""

    received = sent = 0.0

    @classmethod
    def watch(cls):
        decode, send = LiveSocket.decode, LiveSocket.send

        def timed_decode(frame):
            if b'"toolCall"' in frame:
                cls.received = time.perf_counter()
            return decode(frame)

        async def timed_send(connection, message):
            await send(connection, message)
            if b'"toolResponse"' in message:
                cls.sent = time.perf_counter()

        LiveSocket.decode, LiveSocket.send = staticmethod(timed_decode), timed_send


class Call:
    def __init__(self, conversation, model):
        self._conversation, self._model = conversation, model

    async def ask(self, name, arguments, expected):
        """Seconds from the model's sending the toolCall to its receiving the toolResponse."""
        call = {"id": uuid.uuid4().hex, "name": name, "args": arguments}
        began = time.perf_counter()
        await self._model.send({"toolCall": {"functionCalls": [call]}})
        result = await self._model.next_result()
        seconds = time.perf_counter() - began
        assert result["response"]["status"] == expected, result
        await self._speak()
        return seconds

    async def tap(self):
        """Seconds from the tap to the application's hearing that the write is done."""
        done = asyncio.create_task(self._until_done())
        await asyncio.sleep(SETTLE_SECONDS)
        began = time.perf_counter()
        assert self._conversation.confirm()
        seconds = await done - began
        await self._speak()
        return seconds

    async def _until_done(self):
        proposal = None
        async for event in self._conversation:
            if isinstance(event, events.ConfirmationRequested):
                proposal = event.operation_id
            is_ours = isinstance(event, events.WriteChanged) and event.operation_id == proposal
            if is_ours and event.outcome.status == "ok":
                return time.perf_counter()
        raise AssertionError("The call ended before the write did.")

    async def _speak(self):
        await self._model.say("Right.", seconds=0.005)
        await asyncio.sleep(SETTLE_SECONDS)


@asynccontextmanager
async def call(agent, emulator, caller):
    model = Gemini("gemini-3.8-live", api_key="dummy-key", base_url=emulator.base_url)
    async with asyncio.timeout(60), agent.converse(caller, model=model) as conversation:
        session = await emulator.session()
        await asyncio.sleep(SETTLE_SECONDS)
        yield Call(conversation, session)
    await asyncio.sleep(SETTLE_SECONDS)


async def fill(url, emulator, size):
    """Copies of one real confirmed write and its audit. Half belong to the busiest caller."""
    async with new_agent(url) as agent, call(agent, emulator, BUSIEST) as line:
        await line.ask("refund", new_order(), "needs_confirmation")
        await line.tap()
    with closing(Database(url)) as database, database.writing(patient=True) as db:
        (write,) = db.execute(sa.select(schema.operations)).mappings()
        entries = db.execute(sa.select(schema.audit)).mappings().all()
        details = db.execute(sa.select(schema.details)).mappings().all()
        position = len(entries)
        for first in range(1, size, 5_000):
            rows = defaultdict(list)
            for number in range(first, min(first + 5_000, size)):
                copy = _copy(write, number, size)
                rows[schema.operations].append(copy)
                about = {"operation_id": copy["id"], "at": audit.timestamp(copy["created_at"])}
                for entry, detail in zip(entries, details, strict=True):
                    position += 1
                    place = {"chain": 0, "position": position}
                    rows[schema.audit].append({**entry, **place, **about})
                    rows[schema.details].append({**detail, **place, "subject": copy["subject"]})
            for table, batch in rows.items():
                db.execute(table.insert(), batch)
        db.execute(schema.chains.update().where(schema.chains.c.chain == 0), {"length": position})
    return position


def _copy(write, number, size):
    caller = BUSIEST if number % 2 else Caller(f"caller-{random.randrange(size // 10)}")
    at = time.time() - HISTORY_SECONDS * (1 - number / size)
    (ending,) = random.choices(
        [
            {"delivery": "played"},
            {"delivery": "handed_over"},
            {"delivery": None, "state": "cancelled", "reason": "declined", "outcome": None},
        ],
        [85, 5, 10],
    )
    return {
        **write,
        **ending,
        **{name: random.randbytes(32).hex() for name in ("fingerprint", "resource")},
        **dict.fromkeys(("created_at", "ready_at", "attempted_at", "settled_at", "held_until"), at),
        "id": uuid.uuid4().hex,
        "subject": subject_of(caller, ""),
        "hand_at": None,
    }


def timed(work, *args, **options):
    began = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - began


def bare_table(path):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
    return connection


async def sample(agent, store, emulator, caller):
    async with call(agent, emulator, caller) as line:
        found = {"confirm=False, round trip": await line.ask("credit", new_order(), "ok")}
        found["confirm=False"] = Wire.sent - Wire.received
        await line.ask("refund", new_order(), "needs_confirmation")
        found["proposal"] = Wire.sent - Wire.received
        found["tap to outcome"] = await line.tap()
    found["start-of-call query"] = timed(store.outstanding, subject_of(caller, ""))
    found["sweep"] = timed(store.due, TOOLS, undelivered=True, skip=[], limit=64)
    return found


async def measure(folder, rounds):
    samples, commits = defaultdict(lambda: defaultdict(list)), []
    Wire.watch()
    async with AsyncExitStack() as stack:
        emulator = await stack.enter_async_context(Emulator(speed=1000))
        bare = stack.enter_context(closing(bare_table(folder / "bare.db")))
        urls = {size: f"sqlite:///{folder / f'{size}.db'}" for size in SIZES}
        for size, url in urls.items():
            print(f"{size:,} operations, {await fill(url, emulator, size):,} audit entries")
        agents = {size: await stack.enter_async_context(new_agent(urls[size])) for size in SIZES}
        stores = {size: Store(stack.enter_context(closing(Database(urls[size])))) for size in SIZES}
        cases = [(size, who) for size in SIZES for who in ("ordinary", "busiest")]
        for number in range(-WARM_UP_ROUNDS, rounds):
            # Shuffled, so that a machine that drifts does so for every case alike.
            for size, who in random.sample(cases, len(cases)):
                ordinary = Caller(f"caller-{random.randrange(size // 10)}")
                caller = BUSIEST if who == "busiest" else ordinary
                found = await sample(agents[size], stores[size], emulator, caller)
                commits.append(timed(bare.execute, "INSERT INTO t VALUES (randomblob(200))"))
                for name, seconds in found.items() if number >= 0 else ():
                    samples[name, who][size].append(seconds)
    report(samples, commits)


def report(samples, commits):
    print(f"\n| ms: median (p95) | Caller | {SIZES[0]:,} | {SIZES[1]:,} | Ratio |")
    print("|---|---|---|---|---|")
    for (name, who), by_size in sorted(samples.items()):
        small, large = (by_size[size] for size in SIZES)
        ratio = statistics.median(large) / statistics.median(small)
        print(f"| {name} | {who} | {_figures(small)} | {_figures(large)} | {ratio:.2f} |")
    print(f"\nA bare SQLite commit with full sync: {_figures(commits)}")
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def _figures(seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"{1000 * statistics.median(seconds):.2f} ({1000 * p95:.2f})"


async def show_plans(url):
    """Every query that the busiest caller's call makes, as the database would run it."""
    queries = {}

    def note(connection, cursor, statement, parameters, context, many):
        if statement.startswith(("SELECT meantime_", "UPDATE meantime_")):
            queries[statement] = parameters

    async with Emulator(speed=1000) as emulator:
        await fill(url, emulator, SIZES[-1])
        sa.event.listen(sa.Engine, "before_cursor_execute", note)
        async with new_agent(url) as agent:
            order = new_order()
            for expected in ("ok", "already_done"):
                async with call(agent, emulator, BUSIEST) as line:
                    await line.ask("credit", order, expected)
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    with closing(Database(url)) as database, database.reading(snapshot=True) as db:
        explain = "EXPLAIN QUERY PLAN"
        if not database.is_sqlite:
            db.exec_driver_sql("ANALYZE")
            explain = "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF)"
        for statement, parameters in queries.items():
            where = " ".join(statement.split()).rpartition(" WHERE ")[2]
            print(statement.split()[0], where.replace("meantime_operations.", "")[-200:])
            for row in db.exec_driver_sql(f"{explain} {statement}", parameters):
                print(f"    {row[-1][:140]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--folder", default=".", help="On the disk to measure: not a RAM disk.")
    parser.add_argument("--plans", metavar="URL", help="Fill this empty ledger and show its plans.")
    options = parser.parse_args()
    random.seed(0)
    if options.plans:
        with closing(Database(options.plans)) as database, database.reading() as db:
            if sa.inspect(db).has_table(schema.operations.name):
                parser.error("--plans would fill this ledger with made-up rows. Give a new one.")
        asyncio.run(show_plans(options.plans))
        return
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        asyncio.run(measure(Path(folder), options.rounds))


if __name__ == "__main__":
    main()
