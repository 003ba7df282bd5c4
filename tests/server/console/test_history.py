from contextlib import closing

import pytest

from meantime import Caller
from meantime.ledger import between_nodes, call_log, schema
from meantime.ledger.database import Database
from tests.server.support import eventually, served, talk

CUSTOMER = Caller("customer-7")
TURNS = [("user", "Where is my bicycle?"), ("model", "On its way.")]


async def exchange(site):
    browser = await talk(site)
    await browser.send("text", text="Where is my bicycle?")
    await browser.model.next_text()
    await browser.model.say("On its way.", seconds=0.05)
    await browser.until("transcript", speaker="agent", final=True)
    return browser, browser.of("ready")[0]["conversation_id"]


async def settled(site):
    await eventually(lambda: not site.app._service.admission.calls)
    await site.app._service.records.flush()


async def test_another_node_has_the_turns_of_a_live_call_for_its_caller_alone(ledger):
    async with served() as first, served() as second:
        _, key = await exchange(first)
        await first.app._service.records.flush()

        for site in (first, second):
            history = site.app._service.records.history
            assert await history(key, CUSTOMER) == TURNS
            for other in (Caller("customer-8"), Caller("customer-7", tenant="b"), Caller(None)):
                assert await history(key, other) is None
            assert await history("no such\0call", CUSTOMER) is None


@pytest.mark.parametrize(("goodbye", "kept"), [(False, TURNS), (True, None)])
async def test_turns_outlive_a_dropped_line_but_not_a_goodbye(ledger, goodbye, kept):
    async with served() as site:
        browser, key = await exchange(site)
        await site.app._service.records.flush()
        if goodbye:
            await browser.send("hang_up")
            await browser.closed()
        await browser.socket.close()
        await settled(site)

        assert await site.app._service.records.history(key, CUSTOMER) == kept


async def test_a_continued_call_can_be_continued_again():
    async with served() as site:
        service = site.app._service
        async with service.call(CUSTOMER, None, history=TURNS) as conversation:
            pass
        await service.records.flush()

        assert await service.records.history(conversation.id, CUSTOMER) == TURNS


async def test_no_turns_are_kept_without_resume():
    async with served(resume=False) as first, served() as second:
        _, key = await exchange(first)
        await first.app._service.records.flush()

        assert await second.app._service.records.history(key, CUSTOMER) is None


async def test_a_note_is_deleted_once_it_has_expired_though_no_other_is_written(
    ledger, monkeypatch
):
    with closing(Database(ledger)) as database:
        database.open()
        assert between_nodes.write_note(database, "kept", "", replace=False)
        monkeypatch.setattr(between_nodes, "NOTE_SECONDS", -1.0)
        for _ in range(2):
            assert between_nodes.write_note(database, "expired", "", replace=False)
        call_log.sweep(database)
        with database.reading() as db:
            assert [note.key for note in db.execute(schema.notes.select())] == ["kept"]
