"""Writes that one release stores and another meets."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, SecretBytes, SecretStr

from meantime import Agent, Approval, Caller, ConfigError, Context, Limits, NoResults, Risk, tool
from meantime.core.writes.ledger import Refused
from meantime.core.writes.operation import State
from meantime.engine.writes import matching, proposals
from meantime.ledger.schema import operations
from meantime.tools.decorator import MARK
from tests.harness import CUSTOMER, call
from tests.support.writes import TWENTY, agreed, notice, propose, stored

pytestmark = pytest.mark.looptime
slow = pytest.mark.slow


def plain(order_id: str, amount: Decimal, reason: str = ""): ...
def with_note(order_id: str, amount: Decimal, reason: str = "", note: str | None = None): ...
def with_required(order_id: str, amount: Decimal, currency: str, reason: str = ""): ...
def other_default(order_id: str, amount: Decimal, reason: str = "none given"): ...
def other_type(order_id: str, amount: float, reason: str = ""): ...
def other_parameter(order: str, amount: Decimal, reason: str = ""): ...


class Place(BaseModel):
    street: str


class PlaceWithFloor(Place):
    floor: int = 0


def send(to: Place, at: datetime): ...
def send_to_floor(to: PlaceWithFloor, at: datetime): ...
def set_pin(pin: SecretStr): ...
def set_pin_with_note(pin: SecretStr, note: str = ""): ...
def set_code(code: SecretStr): ...
def by_any_id(order_id: int | str): ...
def redeem(pin: SecretStr, amount: Decimal, reason: str = ""): ...
def redeem_other_default(pin: SecretStr, amount: Decimal, reason: str = "none given"): ...
def redeem_text(pin: SecretStr, amount: str, reason: str = ""): ...
def redeem_bytes(pin: SecretBytes, amount: Decimal): ...


class Card(BaseModel):
    number: SecretStr


class CardWithName(Card):
    name: str = ""


class Flat(BaseModel):
    street: str
    door: str


class Hidden(BaseModel):
    street: str
    code: str = Field("", exclude=True)


def open_door(pin: SecretStr, at: Hidden): ...
def send_to_either(to: Flat | Place): ...
def charge(card: Card): ...
def charge_with_name(card: CardWithName): ...


def version(function, given, **options):
    write = tool(Risk.WRITE_LOW_RISK, **{"name": "refund"} | options)(function)
    return getattr(write, MARK), given


async def is_same(first, second, *, released=False, settled=False):
    async def draft(write, given):
        args = write.signature.validate(given)
        return await proposals.draft(None, write, Context(CUSTOMER), given, args, "en"), args

    op, _ = await draft(*first)
    op = replace(op, identity=None, formerly=None) if released else op
    op = replace(op, given=op.masked_given) if settled else op
    return matching.is_same_request(second[0], *await draft(*second), op)


NARROW = {"identity": ["order_id", "amount"]}
LATE, BROKEN = TWENTY | {"reason": "late"}, TWENTY | {"reason": "broken"}
PARCEL = {"to": {"street": "1 High St"}, "at": "2027-01-02T14:00:00+02:00"}
GIFT, CARD = {"pin": "1", "amount": "20.00"}, {"card": {"number": "1"}}
SAME = {
    "an optional parameter": (version(plain, TWENTY), version(with_note, TWENTY)),
    "one that the model fills": (version(plain, LATE), version(with_note, LATE | {"note": "x"})),
    "a required one": (version(plain, LATE), version(with_required, LATE | {"currency": "USD"})),
    "another default": (version(plain, TWENTY), version(other_default, TWENTY)),
    "another type": (version(plain, TWENTY | {"amount": "20.00"}), version(other_type, TWENTY)),
    "a renamed parameter": (
        version(plain, TWENTY),
        version(other_parameter, {"order": "A17", "amount": 20}),
    ),
    "identity": (version(plain, LATE), version(plain, BROKEN, **NARROW)),
    "identity and a parameter": (version(with_note, LATE), version(plain, BROKEN, **NARROW)),
    "a name": (version(plain, LATE), version(plain, LATE, name="repay", formerly=["refund"])),
    "a nested field": (
        version(send, PARCEL),
        version(send_to_floor, PARCEL | {"at": "2027-01-02T12:00:00Z"}),
    ),
    "beside a secret": (version(set_pin, {"pin": "1"}), version(set_pin_with_note, {"pin": "1"})),
    "a default beside a secret": (version(redeem, GIFT), version(redeem_other_default, GIFT)),
    "a type beside a secret": (version(redeem_text, GIFT), version(redeem, GIFT)),
    "a field beside a secret": (version(charge, CARD), version(charge_with_name, CARD)),
    "a renamed secret": (version(set_pin, {"pin": "1"}), version(set_code, {"code": "1"})),
}
DIFFERENT = {
    "a member of a union": (
        version(send_to_either, {"to": {"street": "High St"}}),
        version(send_to_either, {"to": {"street": "High St", "door": "2"}}),
    ),
    "digits as either type": (
        version(by_any_id, {"order_id": "007"}),
        version(by_any_id, {"order_id": 7}),
    ),
    "a secret alone": (version(redeem, GIFT), version(redeem, GIFT | {"pin": "2", "amount": 20})),
    "a secret beside a field that is not stored": (
        version(open_door, {"pin": "1", "at": {"street": "High St"}}),
        version(open_door, {"pin": "2", "at": {"street": "High St"}}),
    ),
    "secret bytes": (version(redeem_bytes, GIFT), version(redeem_bytes, GIFT | {"pin": "2"})),
    "amount": (version(plain, TWENTY), version(with_note, TWENTY | {"amount": 21})),
    "text in both identities": (version(plain, LATE), version(with_note, BROKEN)),
    "digits as text": (
        version(plain, TWENTY | {"order_id": "007"}),
        version(with_note, TWENTY | {"order_id": "7"}),
    ),
    "a renamed parameter's value": (
        version(plain, TWENTY),
        version(other_parameter, {"order": "B2", "amount": 20}),
    ),
    "tool": (version(plain, TWENTY), version(plain, TWENTY, name="charge")),
    "secret": (version(set_pin, {"pin": "1"}), version(set_pin_with_note, {"pin": "2"})),
}


@pytest.mark.parametrize("case", [*SAME, *DIFFERENT])
async def test_a_request_is_recognised_across_a_change_in_either_direction(case):
    old, new = (SAME | DIFFERENT)[case]
    found = [await is_same(old, new), await is_same(new, old)]
    found.append(await is_same(old, new, released=True))
    if not new[0].policy.formerly:
        found.append(await is_same(new, old, released=True))
    found.append(await is_same(old, new, settled=True))
    found.append(await is_same(old, new, settled=True, released=True))
    assert set(found) == {case in SAME}


def as_the_first_release_stored(admin):
    with admin._database.writing() as db:
        db.execute(operations.update().values(identity=None, formerly=None, ran_under=None))


@pytest.mark.parametrize("first", ["ok", pytest.param("unknown", marks=slow)])
@pytest.mark.parametrize(
    "way", ["forward", *(pytest.param(way, marks=slow) for way in ("back", "from the first"))]
)
async def test_a_repeat_after_a_deploy_pays_nothing(bank, admin, clock, first, way):
    tools = {
        "refund": bank.tool(confirm=False),
        "repay": bank.tool(confirm=False, name="repay", formerly=["refund"], **NARROW),
    }
    before, after = reversed(tools) if way == "back" else tools
    bank.faults = ["lose the reply"] * (first == "unknown")
    async with call(tools[before]) as line:
        assert (await line.ask(before, **LATE))["status"] == first
    if way == "from the first":
        as_the_first_release_stored(admin)
    clock.skip(30 * 86_400 if first == "unknown" else 0)
    async with call(tools[after]) as line:
        again = await line.ask(after, **BROKEN)
    assert (again["status"], len(bank.refunds)) == (first.replace("ok", "already_done"), 1)


@slow
async def test_two_versions_that_are_asked_at_once_pay_once(bank):
    async with (
        call(bank.tool(confirm=False)) as old,
        call(bank.tool(confirm=False, name="repay", formerly=["refund"])) as new,
    ):
        for order in map(str, range(8)):
            asked = {"order_id": order, "amount": 1}
            await asyncio.gather(old.ask("refund", **asked), new.ask("repay", **asked))
    assert len(bank.refunds) == 8


@slow
async def test_a_caller_can_confirm_an_additional_one_after_a_deploy(bank):
    async with call(bank.tool(confirm=False)) as line:
        await line.ask("refund", **TWENTY)
    async with call(bank.tool(confirm=False, **NARROW)) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        await line.model.caller_says("I want another one.")
        await agreed(line)
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
    assert len(bank.refunds) == 2


def test_two_writes_cannot_claim_one_name():
    write = tool(Risk.WRITE_LOW_RISK, formerly=["plain"])(with_note)
    with pytest.raises(ConfigError, match="claim the stored writes of plain"):
        Agent("Help.", tools=[tool(Risk.WRITE_LOW_RISK)(plain), write])


async def finds_nothing(ctx, args):
    raise NoResults


KEYED, LOOKED_UP = {"idempotent": True}, {"reconcile": finds_nothing}


async def cut_off(bank, **options):
    bank.faults = ["hang"]
    limits = Limits(max_drain_seconds=0.1)
    async with call(bank.tool(confirm=False, **options), limits=limits) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.5)


@pytest.mark.parametrize(
    ("before", "after", "requests"),
    [
        ({}, KEYED, 1),
        pytest.param({}, LOOKED_UP, 1, marks=slow),
        pytest.param(KEYED, {}, 1, marks=slow),
        pytest.param(KEYED, KEYED, 2, marks=slow),
        pytest.param(LOOKED_UP | {"timeout": 60}, LOOKED_UP, 1, marks=slow),
        pytest.param(LOOKED_UP | {"timeout": 2}, LOOKED_UP, 2, marks=slow),
    ],
)
async def test_an_attempt_is_judged_by_what_it_ran_under(bank, before, after, requests):
    await cut_off(bank, **before)
    async with Agent("Help.", tools=[bank.tool(confirm=False, timeout=2, **after)]):
        await asyncio.sleep(12)
    assert len(bank.keys) == requests


@slow
async def test_an_attempt_whose_terms_were_not_stored_is_not_retried(bank, admin):
    await cut_off(bank, **KEYED)
    as_the_first_release_stored(admin)
    async with Agent("Help.", tools=[bank.tool(confirm=False, **KEYED)]):
        await asyncio.sleep(5)
    assert (len(bank.keys), stored(admin)[0].state) == (1, "unknown")


@slow
async def test_a_retry_is_not_started_by_a_release_that_sends_no_key(bank, admin):
    await cut_off(bank, **KEYED)
    with admin._database.writing() as db:
        db.execute(operations.update().values(state=State.READY))
    async with Agent("Help.", tools=[bank.tool(confirm=False)]):
        await asyncio.sleep(5)
    assert (len(bank.keys), stored(admin)[0].state) == (1, "unknown")


@tool(Risk.READ_FAST, name="refund")
async def now_a_read(order_id: str): ...


async def approve_one(bank, admin):
    """The id of an approved refund that no process has seen since."""
    async with call(bank.tool(confirm=False, approval=Approval(), resource="order_id")) as line:
        await line.ask("refund", **TWENTY)
    return admin.approve(stored(admin)[0].id, "operator-1", []).id


async def test_an_approval_survives_a_rename(bank, admin, caplog):
    approved = await approve_one(bank, admin)
    async with Agent("Help.", tools=[bank.tool(name="repay", formerly=["refund"])]):
        await asyncio.sleep(4)
    assert bank.keys == [approved] and "cannot run" not in caplog.text


@pytest.mark.parametrize("change", ["made a read", pytest.param("renamed", marks=slow)])
async def test_without_its_tool_a_write_is_named_expires_and_is_told(
    bank, admin, clock, caplog, change
):
    approved = await approve_one(bank, admin)
    handed, write = [], now_a_read if change == "made a read" else bank.tool(name="repay")
    options = {"on_undelivered": lambda ctx, outcome: handed.append(outcome.status)}
    async with Agent("Help.", tools=[write], **options):
        clock.skip(3600)
        await asyncio.sleep(1)
        assert f"Write {approved} to refund is ready, and this release cannot run" in caplog.text
        assert admin.get(approved).state == "ready"
        for seconds in (86_400, 61):
            clock.skip(seconds)
            await asyncio.sleep(1)
    assert (handed, admin.get(approved).reason, bank.keys) == (["declined"], "expired", [])
    async with call(write) as line:
        assert (await notice(line))["outcome"]["status"] == "declined"


@slow
async def test_without_its_tool_a_write_does_not_block_its_resource(bank, admin, clock):
    await approve_one(bank, admin)
    async with call(bank.tool(name="credit", confirm=False, resource="order_id")) as line:
        await line.model.call("credit", TWENTY)
        await asyncio.sleep(3)
        assert bank.keys == []
        clock.skip(60)
        await asyncio.sleep(5)
    assert [(op.state, op.reason) for op in stored(admin)] == [
        ("cancelled", "changed"),
        ("succeeded", None),
    ]


@slow
async def test_without_its_tool_an_attempt_is_left_to_an_operator(bank, admin, clock):
    await cut_off(bank, **KEYED)
    clock.skip(61)
    async with Agent("Help.", tools=[now_a_read]):
        await asyncio.sleep(1)
    assert [(op.state, op.due_at) for op in stored(admin)] == [("unknown", None)]


@pytest.mark.parametrize("way", ["cancel", pytest.param("reject", marks=slow)])
async def test_an_operator_can_stop_an_approved_write_and_then_erase_it(bank, admin, way):
    approved = await approve_one(bank, admin)
    with pytest.raises(Refused, match="cancel it first"):
        admin.erase(CUSTOMER, "operator-1")
    getattr(admin, way)(approved, "operator-2", *[[]] * (way == "reject"), None)
    assert admin.get(approved).status == "declined"
    assert admin.erase(Caller(CUSTOMER.id), "operator-1").operations == 1


@slow
async def test_an_operator_can_cancel_a_proposal(bank, admin):
    async with call(bank.tool()) as line:
        await propose(line)
        admin.cancel(stored(admin)[0].id, "operator-1", None)
        await asyncio.sleep(1)
        line.conversation.press("1")
        await asyncio.sleep(3)
    assert (bank.keys, stored(admin)[0].reason) == ([], "rejected")


async def test_a_write_that_hangs_is_listed_as_unknown_and_can_be_resolved(bank, admin):
    @tool(Risk.WRITE_LOW_RISK, confirm=False, timeout=2)
    async def stubborn():
        # As deaf to its timeout as a thread.
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(5)
        await asyncio.sleep(5)
        raise ConnectionError

    async with call(stubborn) as line:
        assert (await line.ask("stubborn"))["status"] == "unknown"
        (op,) = admin.writes(state=State.UNKNOWN, undelivered=False, tenant=None, limit=9)
        with pytest.raises(Refused, match="has not started"):
            admin.cancel(op.id, "operator-1", None)
        admin.resolve(op.id, "operator-1", happened=True, note=None)
    assert stored(admin)[0].state == "succeeded"
