import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from meantime import Caller
from meantime.core.writes.ledger import LedgerDown, Refused
from meantime.ledger import call_log
from meantime.ledger.admin import Admin
from tests.harness import content
from tests.server.console.support import (
    ask,
    call,
    console,
    everything,
    finished_call,
    found,
    get,
    hang_up,
    in_ledger,
    move_clock,
    operator,
    order_status,
)
from tests.server.support import eventually, served, still_works

DAY = 86_400


@pytest.mark.parametrize(("days", "queries"), [(0, None), (1, ["rain in Leeds"])])
async def test_a_failed_reply_can_be_found_and_searches_count_as_speech(days, queries):
    async with served(order_status, transcript_days=days) as site:
        site.http.headers.update(operator())
        browser = await call(site)
        await browser.model.send(content(groundingMetadata={"webSearchQueries": ["rain in Leeds"]}))
        await browser.model.send(content(turnComplete=True, turnCompleteReason="BLOCKLIST"))
        await browser.until("reply_failed")
        await hang_up(browser)
        logged = (await get(site, f"conversations/{browser.id}"))["events"]
        assert await found(site, q="reply_failed") == [browser.id]
    by_type = {event["type"]: event for event in logged}
    assert by_type["reply_failed"]["reason"] == "blocklist"
    assert by_type["grounded"].get("queries") == queries


async def test_a_call_to_an_agent_with_no_writes_is_recorded_as_it_goes(ledger):
    async with served(order_status, transcript_days=1) as site:
        site.http.headers.update(operator())
        browser = await call(site)
        await browser.send("text", text="Where is order A17?")
        await browser.model.next_text()
        await ask(browser, "order_status", order_id="A17")
        live = await get(site, f"conversations/{browser.id}")
        assert live["conversation"]["reason"] is None
        assert await found(site, live=True) == [browser.id]

        await browser.model.say("It has shipped.", seconds=0.2)
        await browser.until("transcript", speaker="agent", final=True)
        await browser.model.close(1011)
        await browser.until("reconnected")
        await hang_up(browser)
        rest = await get(site, f"conversations/{browser.id}", after=live["events"][-1]["position"])
        assert await found(site, live=True) == []

    events = live["events"] + rest["events"]
    assert [event["position"] for event in events] == list(range(1, len(events) + 1))
    of = lambda kind: [event for event in events if event["type"] == kind]  # noqa: E731
    assert [event["text"] for event in of("transcript")] == [
        "Where is order A17?",
        "It has shipped.",
    ]
    assert of("tool_called")[0]["arguments"] == {"order_id": "A17"}
    assert of("tool_finished")[0]["outcome"]["result"] == {"status": "shipped"}
    assert sum(event["seconds"] for event in of("audio")) == pytest.approx(0.2, abs=0.02)
    whole = {"reason": "closed", "tools": ["order_status"], "reconnects": 1, "caller": "customer-7"}
    assert whole.items() <= rest["conversation"].items()
    assert rest["conversation"]["tokens"] > 0 and rest["conversation"]["estimated_dollars"] > 0


async def test_by_default_no_speech_arguments_or_results_are_stored(ledger):
    async with console() as site:
        key = await finished_call(site, "My secret is marzipan")
        stored = await in_ledger(site, everything)

        assert "order_status" in stored
        assert not [word for word in ("marzipan", "shipped", '"a17', " a17") if word in stored]
        assert (await get(site, f"conversations/{key}"))["conversation"]["has_transcript"] is False


async def test_a_transcript_goes_after_its_days_and_the_rest_stays(ledger, monkeypatch):
    async with console(transcript_days=2) as site:
        key = await finished_call(site, "My secret is marzipan")
        await in_ledger(site, call_log.sweep)
        move_clock(monkeypatch, 1.9 * DAY)
        await in_ledger(site, call_log.sweep)
        assert await found(site, q="marzipan") == [key]

        move_clock(monkeypatch, 0.2 * DAY)
        assert await found(site, q="marzipan") == []
        assert "marzipan" not in str(await get(site, f"conversations/{key}"))
        await in_ledger(site, call_log.sweep)
        assert "marzipan" not in await in_ledger(site, everything)
        assert await found(site, q="order_status") == [key]


async def test_odd_callers_and_arguments_cost_nobody_their_record(ledger):
    nested = {}
    for _ in range(300):
        nested = {"a": nested}
    async with console(transcript_days=1) as site:
        tenant = "".join(f"{hash(str(n)):x}" for n in range(300))
        browser = await call(site, caller="nul\0 \ud800", tenant=tenant)
        await ask(browser, "no_such_tool", deep=nested, long="x" * 50_000)
        await ask(browser, "no_such_tool", deep=nested)
        await hang_up(browser)
        ordinary = await finished_call(site)

        assert await found(site) == [ordinary]
        odd = await get(site, f"conversations/{browser.id}", operator(tenant=tenant))
        assert odd["events"][-1]["type"] == "ended"


async def test_a_stalled_database_holds_up_no_call_and_loses_nothing(monkeypatch):
    save, stalled, back = call_log.save, threading.Event(), threading.Event()

    def slow_save(*arguments):
        stalled.set()
        back.wait(20)
        save(*arguments)

    monkeypatch.setattr(call_log, "save", slow_save)
    async with console(transcript_days=1) as site:
        browser = await call(site)
        flush = asyncio.create_task(site.app._service.records.flush())
        await eventually(stalled.is_set)
        await still_works(browser)
        await hang_up(browser)
        assert not flush.done()

        back.set()
        await flush
        assert await found(site, q="there closed") == [browser.id]


async def test_a_commit_that_seemed_to_fail_is_counted_once(ledger, monkeypatch):
    save = call_log.save

    def save_and_lose_the_reply(*arguments):
        save(*arguments)
        raise LedgerDown("The connection dropped.", uncertain=True)

    async with console() as site:
        with monkeypatch.context() as patch:
            patch.setattr(call_log, "save", save_and_lose_the_reply)
            key = await finished_call(site)
            with pytest.raises(LedgerDown):
                await site.app._service.records.flush()

        assert (await get(site, "report"))["totals"]["conversations"] == 1
        types = [event["type"] for event in (await get(site, f"conversations/{key}"))["events"]]
        assert types.count("tool_called") == types.count("ended") == 1


@pytest.mark.slow
async def test_calls_made_while_postgresql_is_down_are_recorded_when_it_is_back(postgres):
    async with console(agent={"ledger": postgres.new_database()}) as site:
        await asyncio.to_thread(postgres.stop)
        try:
            key = await finished_call(site)
            response = await site.http.get("/api/conversations")
        finally:
            await asyncio.to_thread(postgres.start)

        assert (response.status_code, response.json()) == (
            503,
            {"detail": "The ledger is unavailable."},
        )
        assert await found(site, q="closed") == [key]


async def test_a_call_whose_node_has_stopped_writing_is_shown_as_lost(monkeypatch):
    async with console() as site:
        await call(site)
        await site.app._service.records.flush()
        monkeypatch.setattr(call_log, "save", lambda *arguments: None)
        move_clock(monkeypatch, call_log.LOST_AFTER_SECONDS + 1)

        assert await found(site, live=True) == []
        assert (await get(site, "conversations"))["conversations"][0]["reason"] == "lost"


async def test_erasing_and_pruning_take_conversations_too(ledger, monkeypatch):
    def erase(database):
        return Admin(database).erase(Caller("forget-me", tenant="north"), "operator-1")

    async with console(transcript_days=30) as site:
        kept = await finished_call(site)
        await finished_call(site, "My secret is marzipan", caller="forget-me")
        browser = await call(site, caller="forget-me")
        with pytest.raises(Refused, match="in a call"):
            await in_ledger(site, erase)
        await hang_up(browser)

        assert (await in_ledger(site, erase)).conversations == 2
        stored = await in_ledger(site, everything)
        assert "marzipan" not in stored and "forget-me" not in stored
        assert await found(site) == [kept]

        move_clock(monkeypatch, 2 * DAY)
        await in_ledger(site, lambda database: Admin(database).prune(1, "operator-1"))
        assert kept not in await in_ledger(site, everything)
        assert (await get(site, "report", days=7))["totals"]["conversations"] == 3


async def test_a_summary_with_a_newer_releases_fields_is_still_shown():
    async with console() as site:
        key = await finished_call(site)
        before = await get(site, f"conversations/{key}")
        with closing(sqlite3.connect("meantime.db")) as db, db:
            db.execute("UPDATE meantime_summaries SET summary = json_set(summary, '$.mood', 1)")

        assert await get(site, f"conversations/{key}") == before
