"""Ledgers hold these digests, so they must never change. Each was computed by release 23c1d9b."""

import enum
from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, SecretStr

from meantime import Caller, Risk, tool
from tests.harness import call
from tests.support.writes import stored

pytestmark = pytest.mark.looptime


class Speed(enum.Enum):
    NEXT_DAY = "next day"


class Stop(BaseModel):
    street: str
    arrive_on: date
    ring_twice: bool = False
    floor: int | None = None


@tool(Risk.WRITE_LOW_RISK, resource="day")
async def book(day: date, at: time): ...


@tool(Risk.WRITE_LOW_RISK, resource="room:{start}:{day:%Y%m}:{at}", identity=["start"])
async def reserve(start: datetime, day: date, at: time): ...


@tool(Risk.FINANCIAL, resource="{order_id}/{amount}/{rate}", confirm="Refund {amount}?")
async def refund(order_id: int | str, amount: Decimal, rate: float): ...


@tool(Risk.WRITE_LOW_RISK, resource="{speed} {size} {gift_wrap} {note} {tags}")
async def ship(
    speed: Speed, size: Literal["s", "m"], gift_wrap: bool, tags: list[str], note: str | None = None
): ...


@tool(Risk.WRITE_LOW_RISK, resource="{first} {first.arrive_on} {others}")
async def route(first: Stop, others: list[Stop]): ...


@tool(Risk.WRITE_LOW_RISK, resource="{pin} {day}")
async def set_pin(pin: SecretStr, day: str): ...


@tool(Risk.WRITE_LOW_RISK, resource=lambda ctx, args: ("diary", args.day))
async def block(day: date): ...


STOP = {"street": "12  Rue Café", "arrive_on": "2027-01-02", "ring_twice": True}
CALLS = {
    "date and time": (book, {"day": "2027-01-02", "at": "14:30"}),
    "zoned": (
        reserve,
        {"start": "2027-01-02T14:30:00+02:00", "day": "2027-01-02", "at": "09:00:05"},
    ),
    "unzoned": (reserve, {"start": "2027-01-02T00:00:00", "day": "2027-12-31", "at": "00:00"}),
    "union as text": (refund, {"order_id": "A17", "amount": "20.50", "rate": 0.125}),
    "union as number": (refund, {"order_id": 1001, "amount": 20, "rate": 3.0}),
    "choices": (ship, {"speed": "next day", "size": "m", "gift_wrap": True, "tags": ["b", "a"]}),
    "nested": (route, {"first": STOP, "others": [STOP | {"ring_twice": False, "floor": 3}]}),
    "secret": (set_pin, {"pin": "4719", "day": "2027-01-02"}),
    "function": (block, {"day": "2027-01-02"}),
}
SUBJECT = "38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279"
# The fingerprint, the binding and the resource key.
DIGESTS = {
    "date and time": (
        "4ca058fa17d0aa410e7d034fc8e4ad97df7f78556da69cedbba127273a6924ac",
        "1f32b4e192515d4efbd70a0a14993daac81dc70848ba3e922e234e98d8ea43b3",
        "e3007952d6cfc3f2345f4a2098b74309237d0d2f15d4221f712cf30aaa4fb884",
    ),
    "zoned": (
        "732f7e2a6c18eb885312343a091af7e41a851237e3c4e905907c08cb2ff1aa3f",
        "0674df2ae9eeca12df499668d163e1c7692ca1c603947c2172a1eb4a244004dd",
        "c7ea52be588c61d784e05679f95fd1ea7bd8f5e64c4a036f7b3e00167865411e",
    ),
    "unzoned": (
        "bdb0de5a99190eb70f518a24eb979d15aa456d9f652e160b8828157df7dd9003",
        "e033f15395061b20d1bc52cfcbb8b165b86c10cc04dcbb11fe53d47afd8df89d",
        "22ccd4c447e17faabd171f3dd0adfec16dc6baf7779a82220fc954b047599e61",
    ),
    "union as text": (
        "0254e51379fc74d5ad8df5338e90ca606ce1afa3f46af8e613b3db1c7a48a2e5",
        "123f781f7726de248bad35588b698e801275adab4de254b5bba3fbc95b62013a",
        "1f273db59f71b159373e530bdbd2418d0d84e51b03c77149d584c28ed347d7d7",
    ),
    "union as number": (
        "b01513f537e25718da35d8e651f4ccf793fbdcffb03cde34f3c1568f26252c5c",
        "2533e0aaae6c7eb1ae2426896e142af8a7f6d844e6b4e0612cd0e0ed08764395",
        "e21b148b9bab2b426a971b85970e87989e237b07b346bd574f2773ecd109a2c6",
    ),
    "choices": (
        "a47aadf0242fc5108f0487df97cd8339f582ad879d722bf95c14e632313ad394",
        "847e415a6625f65184705db8f251afb5ed5a15a28d4be341880331b7f36f43d7",
        "353869ebe38b786adc1799823de43ee6d095618f83beade147dafd922cb141f4",
    ),
    "nested": (
        "09b0cd1d0d6c44b8b30f40e4eee39917396ae15302dd734e3764197863511c74",
        "b342cb98d6b259a1febc0bde0276957df9a8f0c8a6627811d5a0086ce6c6c809",
        "29973e678dec2c5198c3380fcc34dc208591b0209ccb2835aae87bfe60ed8489",
    ),
    "secret": (
        "07a9beb03e67f10feaf142c3c478f904996fd5d4b3675939f41bfece50e64809",
        "d266d153f7452206dfff9e939b5efc097d19a175502bafc859e8a6f86c968c56",
        "d5e1f29865047fdeabb66efa6b64f100858acd19ab6ddea05a0bf774335fc972",
    ),
    "function": (
        "9005adbdbdbf41beed8308efbbc1e97979d40649f4045ff06e34a0cb7ae5f01b",
        "d81ec1081dfc37c147926b208716e67ea38ca104f137cc3dc8982ce138b1bcbc",
        "029ec181d8b377751c12745b8b18a3177511b9f38e51ff0fd315b515e66942fa",
    ),
}


@pytest.mark.parametrize("case", CALLS)
async def test_a_write_has_the_digests_that_it_was_released_with(case, admin):
    write, arguments = CALLS[case]
    async with call(write, caller=Caller("customer-7", tenant="north")) as line:
        await line.ask(write.__name__, **arguments)
    (op,) = stored(admin)
    assert (op.subject, op.fingerprint, op.binding, op.resource) == (SUBJECT, *DIGESTS[case])
