import enum
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import TypedDict
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, SecretStr, computed_field

from meantime import Agent, ConfigError, Risk, tool
from meantime.tools import prepared


class Size(enum.Enum):
    LARGE = "L"


@dataclass
class Line:
    price: Decimal


class Quote(BaseModel):
    items: list[Line]

    @computed_field
    def total(self) -> Decimal:
        return sum(line.price for line in self.items)


class Named(TypedDict):
    order_id: str


def quote(ctx, args) -> Quote: ...
def named(ctx, args) -> Named: ...
def check_only(ctx, args) -> None: ...
async def refund(order_id: str): ...


def through_the_ledger(returned):
    return prepared.restored(*json.loads(json.dumps(prepared.stored(returned, ()))))


def test_values_come_back_with_their_types():
    values = {
        "money": [Decimal("45.50"), 0.1, 10**30, "45.50", None, True],
        "days": {"kind": date(2027, 1, 2), "items": "2027-01-02", "fields": {}},
        "times": [time(9, 30), timedelta(days=3, seconds=1), datetime(2027, 1, 2, tzinfo=UTC)],
        "zoned": datetime(2027, 7, 2, 9, tzinfo=ZoneInfo("Europe/Paris")),
        "id": UUID(int=7),
    }
    assert repr(through_the_ledger(values)) == repr(values)
    assert through_the_ledger({"a": Size.LARGE, "b": {2, 1}}) == {"a": "L", "b": [1, 2]}
    assert through_the_ledger(None) == {}


def test_a_models_fields_are_attributes_and_keys():
    back = through_the_ledger(Quote(items=[Line(Decimal("1.10")), Line(Decimal(2))]))
    assert (back.total, back["total"], back.items[0].price) == tuple(
        map(Decimal, ("3.10", "3.10", "1.10"))
    )


def looped():
    value = {}
    value["again"] = value
    return value


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ({"card": {"pin": SecretStr("4719")}}, "a SecretStr in card.pin"),
        ({"total": float("nan")}, "a float in total"),
        ({"prices": {4719: 1}}, "not a string in prices"),
        ({"note": "4719" * 5000}, "more than 16,000 bytes"),
        (looped(), "nested more than 16 deep"),
    ],
)
def test_what_cannot_be_stored_exactly_is_refused_without_its_value(returned, message):
    with pytest.raises(ConfigError, match=message) as raised:
        prepared.stored(returned, ())
    assert "4719" not in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prepare": "quote"}, "prepare must be a function"),
        ({"prepare": lambda args: {}}, r"prepare must take \(ctx, args\)"),
        ({"prepare": quote, "confirm": "Refund {totl}?"}, "Did you mean total"),
        ({"prepare": check_only, "confirm": "Refund {total}?"}, "uses {total}"),
        ({"prepare": quote, "confirm": "Refund {total:usd}?"}, "Write USD"),
        ({"prepare": named}, "order_id, which is also a parameter"),
        ({"prepare": lambda ctx, args: {}, "confirm": "Refund {}?"}, "name in the braces"),
        ({"prepare": quote, "risk": Risk.READ_SLOW}, "prepare is for writes"),
    ],
)
def test_a_mistake_is_named_when_the_tool_is_defined(options, message):
    with pytest.raises(ConfigError, match=f"Tool refund: .*{message}"):
        tool(**{"risk": Risk.FINANCIAL} | options)(refund)


def test_a_policy_file_leaves_prepare_in_place(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text("name: refund\nrequires_confirmation: true\n")
    tools = [tool(Risk.FINANCIAL, prepare=quote, confirm="Refund {total:USD}?")(refund)]
    loaded = Agent("Help.", tools=tools, policy=policy)._engine._toolbox["refund"].policy
    assert (loaded.prepare, loaded.prepared_names) == (quote, {"total"})
