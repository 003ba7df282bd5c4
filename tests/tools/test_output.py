import dataclasses
import json
import sqlite3
from collections import namedtuple
from contextlib import closing
from datetime import date
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_serializer

from meantime import ConfigError
from meantime.tools.results.output import OutputFilter
from meantime.tools.results.trim import fit


class Refund(BaseModel):
    id: str


class FullRefund(Refund):
    card: str


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    id: str


class Wrapper(BaseModel):
    refunds: list[Open]


class Masked(BaseModel):
    card: str
    pin: str = Field(exclude=True)

    @field_serializer("card")
    def last_four(self, card):
        return card[-4:]


@dataclasses.dataclass
class Record:
    id: str
    card: object


def sqlite_row():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute("SELECT 'r1' AS id, '4111' AS card").fetchone()


def test_dotted_paths_reach_through_lists():
    value = {
        "status": "shipped",
        "card": "4111",
        "items": [{"name": "bell", "cost": 1}, {"name": "lock", "cost": 2}, "4111"],
        "to": {"city": "Oslo", "door_code": "4111"},
        "owner": "4111",
    }
    allowed = OutputFilter(["status", "items.name", "to.city", "owner.name", "absent"], None)
    assert allowed.apply(value) == {
        "status": "shipped",
        "items": [{"name": "bell"}, {"name": "lock"}],
        "to": {"city": "Oslo"},
    }


@pytest.mark.parametrize(
    "value",
    [
        Record("r1", object()),
        FullRefund(id="r1", card="4111"),
        namedtuple("Row", "id card")("r1", "4111"),
        SimpleNamespace(id="r1", card="4111"),
        sqlite_row(),
    ],
)
def test_expose_filters_any_kind_of_record(value):
    assert OutputFilter("id", None).apply([value]) == [{"id": "r1"}]


def test_text_cannot_slip_past_expose():
    assert OutputFilter("id", None).apply('{"id": "r1", "card": "4111"}') is None


@pytest.mark.parametrize(
    ("returns", "value", "expected"),
    [
        (Refund, {"id": "r1", "card": "4111"}, {"id": "r1"}),
        (Refund, FullRefund(id="r1", card="4111"), {"id": "r1"}),
        (Refund | None, Record("r1", "4111"), {"id": "r1"}),
        (list[Refund], [FullRefund(id="r1", card="4111")], [{"id": "r1"}]),
        (Wrapper, {"refunds": [{"id": "r1", "card": "4111"}]}, {"refunds": [{"id": "r1"}]}),
        (Masked, {"card": "41111234", "pin": "4111"}, {"card": "1234"}),
    ],
)
def test_a_pydantic_return_type_is_an_allow_list(returns, value, expected):
    assert OutputFilter(None, returns).apply(value) == expected


def test_a_result_that_does_not_fit_its_return_type_is_not_let_through():
    with pytest.raises(ValidationError):
        OutputFilter(None, Refund).apply({"card": "4111"})


def test_ordinary_values_become_json():
    value = {"sum": Decimal("20.50"), "on": date(2027, 1, 2), 7: (1, float("nan"))}
    expected = {"sum": "20.50", "on": "2027-01-02", "7": [1, None]}
    assert OutputFilter(None, None).apply(value) == expected


_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=300),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=60), inner),
    max_leaves=40,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(_JSON, st.integers(100, 400))
def test_whatever_is_cut_fits_and_is_reported(value, limit):
    kept, notes = fit(value, limit)
    assert len(msgspec.json.encode(kept)) <= limit
    assert bool(notes) == (json.dumps(kept) != json.dumps(value))


@pytest.mark.parametrize("returns", [Refund | dict[str, str], list[Refund | Any], Refund | dict])
def test_a_return_type_that_would_let_a_raw_record_through_is_refused(returns):
    with pytest.raises(ConfigError, match="no allow-list"):
        OutputFilter(None, returns)


def test_expose_is_checked_against_the_return_type():
    with pytest.raises(ConfigError, match="Did you mean card"):
        OutputFilter(["crad"], FullRefund)
