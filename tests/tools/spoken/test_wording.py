"""What the runtime words itself, and that saying it word for word is always enough."""

import asyncio
from datetime import date, datetime, time

import pytest
from pydantic import BaseModel, SecretStr

from meantime import Risk, events, tool
from meantime.language import LearnedInterpreter
from meantime.server.console.writes import Write
from tests.harness import CUSTOMER, call
from tests.support.writes import confirmed, propose, say, stored

pytestmark = pytest.mark.looptime

EARLIER = (
    "Your earlier request to refund order A17, with amount 20, went through a moment ago. "
    "This is a new request."
)
THIRTY = {"order_id": "A17", "amount": 30}


class Packing(BaseModel):
    gift_wrap: bool = False
    pin: SecretStr | None = None


async def book_visit(day: date, at: time): ...
async def move_visit(start: datetime): ...
async def hold_room(day: str): ...
async def cancel_order(order_id: str, notify_customer: bool): ...
async def change_address(address: str, pin: SecretStr): ...
async def ship(order_id: str, express: bool, packing: Packing): ...


VISIT = {"day": "2027-01-02", "at": "14:30"}
PARCEL = {"order_id": "17", "express": True, "packing": {"gift_wrap": True, "pin": "4719"}}
HOME = {"address": "12 Elm Street", "pin": "4719"}


def write(function, confirm=None, **options):
    return tool(Risk.WRITE_LOW_RISK, **({"confirm": confirm} if confirm else {}), **options)(
        function
    )


@pytest.mark.parametrize(
    ("function", "template", "arguments", "expected"),
    [
        (book_visit, None, VISIT, "Shall I book a visit for Saturday, January 2, 2027 at 2:30 PM?"),
        (book_visit, "Book {at}?", VISIT | {"at": "00:00"}, "Book 12 AM?"),
        (book_visit, "Book {at}?", VISIT | {"at": "12:05"}, "Book 12:05 PM?"),
        (book_visit, "Book {at}?", VISIT | {"at": "09:00:05"}, "Book 9:00:05 AM?"),
        (book_visit, "Book {day:%d.%m.} at {at:%H:%M}?", VISIT, "Book 02.01. at 14:30?"),
        (hold_room, "Hold {day}?", {"day": "2027-12-31"}, "Hold Friday, December 31, 2027?"),
        (hold_room, "Hold {day}?", {"day": "2027-13-45"}, "Hold 2027-13-45?"),
        (
            move_visit,
            "Move it to {start}?",
            {"start": "2027-01-02T09:00:00Z"},
            "Move it to Saturday, January 2, 2027 at 9 AM UTC?",
        ),
        (
            cancel_order,
            None,
            {"order_id": "17", "notify_customer": True},
            "Shall I cancel order 17, with the notify customer option?",
        ),
        (
            cancel_order,
            None,
            {"order_id": "17", "notify_customer": False},
            "Shall I cancel order 17, with the notify customer option off?",
        ),
        (change_address, None, HOME, "Shall I change the address to 12 Elm Street?"),
        (change_address, "Use {address}, PIN {pin:>4}?", HOME, "Use 12 Elm Street, PIN hidden?"),
        (ship, "Ship {order_id}?", PARCEL, "Ship 17, with the express and gift wrap options?"),
        (
            ship,
            "Ship {order_id}, fast: {express}, with {packing}?",
            PARCEL,
            "Ship 17, fast: yes, with the gift wrap option, with the express option?",
        ),
    ],
)
async def test_a_read_back_is_natural_and_passes_as_it_stands(
    function, template, arguments, expected, clock
):
    async with call(write(function, template)) as line:
        assert (await propose(line, function.__name__, **arguments))["read_back"] == expected
        await line.model.caller_says("Yes.")
        assert (await line.ask(function.__name__, **arguments))["status"] == "ok"


async def test_a_template_gets_no_english_in_a_call_in_another_language(clock):
    tools = write(book_visit, "¿Reservo el {day} a las {at}?"), write(ship, "¿Envío {order_id}?")
    async with call(*tools, gemini={"language": "es-US"}) as line:
        visit, parcel = await line.ask("book_visit", **VISIT), await line.ask("ship", **PARCEL)
    assert visit["read_back"] == "¿Reservo el sábado 2 de enero de 2027 a las 14:30?"
    assert parcel["read_back"] == "¿Envío 17 (express, gift wrap)?"


async def test_an_interpreter_is_given_canonical_values_and_the_true_flags(clock):
    seen = []

    class Noting(LearnedInterpreter):
        async def states(self, read_back, words, language):
            seen.append((read_back.values, read_back.flags))
            return await super().states(read_back, words, language)

    async with call(write(book_visit), write(ship), interpreter=Noting()) as line:
        await confirmed(line, "book_visit", **VISIT)
        await confirmed(line, "ship", **PARCEL)
    assert set(seen) == {(("2027-01-02", "14:30"), ()), (("17",), ("express", "gift wrap"))}


async def test_an_earlier_writes_dates_are_spoken_and_its_secrets_are_not(clock):
    async def book_visit(day: date, at: time, pin: SecretStr): ...

    async with call(write(book_visit, resource="day")) as line:
        await confirmed(line, "book_visit", **VISIT, pin="4719")
        await line.ask("book_visit", day="2027-01-02", at="16:00", pin="4719")
        assert line.of(events.ConfirmationRequested)[-1].preface.startswith(
            "Your earlier request to book a visit for Saturday, January 2, 2027 at 2:30 PM, went"
        )


async def test_the_question_is_kept_apart_from_its_preface_until_both_are_erased(bank, admin):
    question = "Refund 30 dollars on order A17?"
    parts = {"preface": EARLIER, "question": question, "read_back": f"{EARLIER} {question}"}
    async with call(bank.tool(resource="order_id")) as line:
        await confirmed(line)
        assert (await confirmed(line, **THIRTY))["status"] == "ok"
        first, second = line.of(events.ConfirmationRequested)
    assert (first.preface, first.question) == ("", first.read_back)
    for holder in (second, stored(admin)[1], Write.of(stored(admin)[1])):
        assert {name: getattr(holder, name) for name in parts} == parts
    consent = [entry for entry in admin.export(None) if entry["event"] == "confirmed"][-1]
    assert consent["details"].items() >= parts.items()

    admin.erase(CUSTOMER, "operator-1")
    assert stored(admin) == [] and "A17" not in str(list(admin.export(None)))


@pytest.mark.parametrize(
    ("again", "words"),
    [
        (False, None),
        (False, "Your earlier refund of 20 dollars on order A17 went through a moment ago."),
        (False, "Just so you know, I already refunded 20 dollars on order A17. This is a new one."),
        (True, None),
        (True, "The same refund already went through earlier, so this is an additional one."),
    ],
)
async def test_a_preface_is_not_cut_as_a_claim(again, words, bank):
    arguments = {"order_id": "A17", "amount": 20 if again else 30}
    async with call(bank.tool(resource="order_id")) as line:
        await confirmed(line)
        if again:
            assert (await line.ask("refund", **arguments))["status"] == "already_done"
        await say(line, "Anything else?")
        await line.model.caller_says("I need one more refund.")
        await line.ask("refund", **arguments)
        await asyncio.sleep(0.1)
        asked = line.of(events.ConfirmationRequested)[-1]
        assert asked.preface
        await say(line, f"{words or asked.preface} {asked.question}")
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **arguments))["status"] == "ok"
        assert line.of(events.ClaimCaught) == []
