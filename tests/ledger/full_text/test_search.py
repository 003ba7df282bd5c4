"""Both databases must find the same, and forget as completely."""

import uuid
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest
import sqlalchemy as sa

from meantime import Caller
from meantime.core.writes.identity import subject_of
from meantime.ledger import call_log, schema, search
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from meantime.ledger.full_text import index, matching
from meantime.ledger.stored_text import dumps
from tests.server.console.support import move_clock

_FIELDS = [field.name for field in fields(search.Conversation)]
SUMMARY = dict.fromkeys(_FIELDS[_FIELDS.index("model") :], 0)


@pytest.fixture
def database(ledger):
    with closing(Database(ledger)) as database:
        database.open()
        yield database


def record(database, *said, caller="ada", key=None, first=1, seconds=600):
    key, subject = key or uuid.uuid4().hex, subject_of(Caller(caller), "")
    event = dumps({"type": "transcript", "speaker": "caller"})
    update = call_log.Update(
        id=key,
        age=0,
        tenant=None,
        caller=caller,
        subject=subject,
        first_subject=subject,
        reason="closed",
        words_seconds=seconds,
        events=[(n, event, dumps({"text": text})) for n, text in enumerate(said, first)],
        summary=SUMMARY,
        turns=None,
        counts=None,
    )
    call_log.save(database, [update])
    return key


def found(database, text, after=None):
    query = {"tenant": None, "caller": None, "live": False, "after": after, "limit": 50}
    page, after = search.find(database, text=text, **query)
    return [each.id for each in page] + (found(database, text, after) if after else [])


def index_bytes(database):
    """Everything on disk that could hold the index, its free pages included."""
    if database.is_sqlite:
        database.purge()
        return b"".join(file.read_bytes() for file in Path().glob("ledger.db*"))
    database.outside_transaction("CHECKPOINT")
    with database.reading() as db:
        return db.scalar(
            sa.text("SELECT pg_read_binary_file(pg_relation_filepath('meantime_search'))")
        )


@pytest.mark.parametrize("rare", [0, 1, 100], ids=["common", "some common", "rare"])
def test_words_are_found_however_they_are_typed(database, monkeypatch, rare):
    monkeypatch.setattr(matching, "MOST_FOR_A_RARE_TERM", rare)
    monkeypatch.setattr(search, "SEARCHED_AT_ONCE", 2)
    hinge = record(database, "Order 48213. The hinge squeaks!", "I paid 1,250 for ORD-A17")
    cafe = record(database, "I don\u2019t want the café Müller on Große Straße\0", caller="ada-2")
    other = record(database, "Squeaks, the hinge: 482130", "我要退款", caller="+15555550107")
    refund = record(database, "Refund 950 dollars", "Søren, мой заказ", caller="bo")
    decoy = record(database, "Hello", key="950" + "a" * 26 + "950", caller="bo")

    for text, expected in {
        "#48213": [hinge],
        "48213.": [hinge],
        "hinge, squeaks": [other, hinge],
        "hinge,squeak": [other, hinge],
        '"hinge squeaks"': [hinge],
        "“the hinge” 482130": [other],
        '"hinge squeak"': [],
        '"hinge squeaks': [other, hinge],
        "1250 a-17": [hinge],
        "$1,250": [hinge],
        "cafe muller": [cafe],
        "CAFE\u0301 don't strasse": [cafe],
        "soren МОЙ": [refund],
        "退款": [other],
        "款退": [],
        "950": [refund],
        decoy[:8].upper(): [decoy],
        "ada closed": [cafe, hinge],
        "+15555550107": [other],
        "5555550107": [other],
        "hinge OR refund": [],
        "r_fund": [],
        "%": [],
        "'; --\0 & | ! :* \\ NEAR( \ud800": [],
    }.items():
        assert found(database, text) == expected, text


def test_a_long_call_is_found_by_words_from_either_end(database):
    key = record(database, "marzipan")
    for first in range(2, 600, 150):
        record(database, *(f"filler {n}" for n in range(150)), key=key, first=first)
    record(database, "the nougat melted", key=key, first=602)

    assert found(database, 'marzipan "nougat melted"') == [key]


def test_an_excerpt_is_the_best_line_as_it_was_said(database):
    key = record(database, "Müller here.", f"{'Well, so. ' * 20}I am at Café Müller, by the door.")
    (excerpt,) = matching.excerpts(database, [key], "cafe mull").values()

    assert excerpt.source == "caller"
    assert [piece.text for piece in excerpt.pieces if piece.matched] == ["Café", "Müller"]
    text = "".join(piece.text for piece in excerpt.pieces)
    assert text.startswith("…") and text.endswith("so. I am at Café Müller, by the door.")


def test_an_erased_callers_words_leave_the_index_itself(database, monkeypatch):
    # So that rewriting the index takes several steps.
    monkeypatch.setattr(index, "_PAGES_AT_ONCE", 1)
    monkeypatch.setattr("meantime.ledger.erasure._PAUSE_SECONDS", 0)
    kept = record(database, " ".join(map(str, range(3_000))))
    record(database, "My word is zqxjmarzipan", caller="forget-me")
    assert b"qxjmarzipan" in index_bytes(database)

    Admin(database).erase(Caller("forget-me"), "operator-1")

    assert b"qxjmarzipan" not in index_bytes(database)
    assert found(database, "2999") == [kept]


def test_expired_words_leave_sqlites_index_by_themselves(tmp_path, monkeypatch):
    with closing(Database(f"sqlite:///{tmp_path / 'ledger.db'}")) as database:
        database.open()
        key = record(database, "My word is zqxjmarzipan", seconds=60)
        assert b"qxjmarzipan" in index_bytes(database)
        move_clock(monkeypatch, 61)
        assert found(database, "zqxjmarzipan") == []

        call_log.sweep(database)

        assert b"qxjmarzipan" not in index_bytes(database)
        assert found(database, "ada") == [key]


def test_what_an_older_node_records_during_a_deploy_is_indexed_by_the_sweep(database, monkeypatch):
    keys = [record(database, "The café hinge") for _ in range(3)]
    with database.writing() as db:
        db.execute(schema.passages.delete())
        db.execute(schema.conversations.update().values(labels="ada", words="the café hinge"))
    monkeypatch.setattr(call_log, "_SWEPT_AT_ONCE", 2)

    assert call_log.sweep(database)
    assert found(database, '"cafe hinge"') == keys[:0:-1]
    assert not call_log.sweep(database)
    assert found(database, '"cafe hinge"') == keys[::-1]
