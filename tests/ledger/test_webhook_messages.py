import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from meantime import Caller
from meantime.core.writes.ledger import LedgerDown
from meantime.ledger import audit
from meantime.ledger.database import Database
from meantime.ledger.webhooks import calls, messages

pytestmark = pytest.mark.slow

ENDPOINT = messages.Endpoint("key", "https://shop.example", ["call.ended"])


def patiently(work, *arguments):
    """SQLite's lock has no queue, so one of several busy threads can wait too long for it."""
    for _ in range(10):
        with suppress(LedgerDown):
            return work(*arguments)
    return work(*arguments)


def end_calls(ledger, names):
    with closing(Database(ledger)) as database:
        for name in names:
            patiently(
                calls.save, database, [calls.Call(name, Caller("c"), 1.0, {"reason": "closed"})]
            )


def read_all(ledger, is_over):
    taken, results = [], []
    with closing(Database(ledger)) as database:
        while True:
            is_last = is_over()
            batch, is_behind = patiently(messages.exchange, database, ENDPOINT, results, 8)
            taken += [message.conversation_id for message in batch]
            results = [messages.Result(message) for message in batch]
            if is_last and not (batch or is_behind):
                return taken
            time.sleep(0.002)


def test_entries_that_commit_out_of_order_each_reach_one_node(ledger, admin, monkeypatch):
    append = audit.append

    def append_and_linger(db, entry, now):
        append(db, entry, now)
        time.sleep(0.02 * entry.conversation_id.endswith("7"))

    monkeypatch.setattr(audit, "append", append_and_linger)
    monkeypatch.setattr(messages, "_ENTRIES_AT_ONCE", 5)
    messages.register(admin._database, ENDPOINT, seconds_ago=0)
    names = [f"call-{number}" for number in range(200)]
    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(end_calls, ledger, names[each::4]) for each in range(4)]
        readers = [
            pool.submit(read_all, ledger, lambda: all(each.done() for each in writers))
            for _ in range(2)
        ]
        assert sorted(name for reader in readers for name in reader.result()) == sorted(names)


def test_a_webhook_that_registers_late_starts_from_when_its_process_did(ledger, admin, monkeypatch):
    for name, at in (("before", 1e9), ("since", 1e9 + 100)):
        monkeypatch.setattr(Database, "now", lambda self, db, at=at: at)
        end_calls(ledger, [name])
    messages.register(admin._database, ENDPOINT, seconds_ago=50)
    assert read_all(ledger, lambda: True) == ["since"]
