import asyncio
import logging
import sqlite3
from contextlib import closing

import pytest
from pydantic import BaseModel, Field, Secret, SecretBytes, SecretStr

from meantime import NoResults, Risk, tool
from meantime.core.secrets import MASK
from tests.harness import call
from tests.support.writes import agreed, notice, notices, propose

PIN = "hunter-two"


class Card(BaseModel):
    holder: str
    code: SecretBytes = Field(alias="cvc")


@tool(Risk.READ_FAST)
async def check(name: str, pin: SecretStr | None, cards: list[Card], number: Secret[int]): ...


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"name": "Ann", "pin": PIN, "number": 7}, {"name": "Ann", "pin": MASK, "number": MASK}),
        ({"pin": None}, {"pin": None}),
        ({"pin": {"value": PIN}}, {"pin": MASK}),
        ({"pinn": PIN}, {"pinn": MASK}),
        ({"cards": [{"holder": "Ann", "cvc": PIN}]}, {"cards": [{"holder": "Ann", "cvc": MASK}]}),
        ({"cards": {"cvc": PIN}}, {"cards": MASK}),
        ({"cards": [PIN]}, {"cards": [MASK]}),
    ],
)
def test_secrets_are_masked_at_any_depth_and_in_any_shape(given, shown):
    assert check.__meantime_tool__.signature.secrets.masked(given) == shown


@pytest.mark.looptime
async def test_only_the_tool_and_an_unfinished_row_hold_a_secret(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "meantime")
    received = []

    @tool(Risk.WRITE_LOW_RISK, allow=lambda ctx, args: args.account != "theirs")
    async def set_pin(account: str, pin: SecretStr, cards: list[Card] = ()):
        received.append((pin.get_secret_value(), cards[0].code.get_secret_value()))

    @tool(Risk.READ_SLOW)
    async def sign_in(pin: SecretStr):
        await asyncio.sleep(3)
        raise NoResults

    def ledger():
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as db:
            return "\n".join(db.iterdump())

    args = {"account": "mine", "pin": PIN, "cards": [{"holder": "Ann", "cvc": PIN}]}
    async with call(set_pin, sign_in, ledger=f"sqlite:///{tmp_path}/ledger.db") as line:
        for name, wrong, status in [
            ("set_pin", {"account": "theirs"}, "denied"),
            ("set_pin", {"account": []}, "invalid_argument"),
            ("set_pin", {"pin": MASK}, "invalid_argument"),
            ("set_pins", {}, "invalid_argument"),
        ]:
            assert (await line.ask(name, **args | wrong))["status"] == status
        await propose(line, "set_pin", **args | {"account": "dropped"})
        await line.model.caller_says("No.")
        await asyncio.sleep(3)
        assert PIN not in ledger()
        await agreed(line, "set_pin", **args)
        assert PIN in ledger()
        while (await notice(line))["kind"] != "reminder":
            pass
        assert (await line.ask("set_pin", **args))["status"] == "ok"
        assert (await line.ask("set_pin", **args))["status"] == "already_done"
        other = await line.ask("set_pin", **args | {"pin": "another"})
        assert other["status"] == "needs_confirmation"
        await line.model.caller_says("No.")
        assert (await line.ask("sign_in", pin=PIN))["search_criteria"] == {"pin": MASK}
        seen = [line.events, line.conversation.facts, line.model.received, notices(line)]
    assert received == [(PIN, PIN.encode())]
    assert "denied" in ledger() and "not_accepted" in ledger()
    for place in [*map(repr, seen), ledger(), caplog.text]:
        assert PIN not in place
