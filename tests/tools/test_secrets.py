import asyncio
import logging
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from pydantic import BaseModel, Field, Secret, SecretBytes, SecretStr

from meantime import NoResults, Risk, tool
from meantime.core.secrets import MASK
from meantime.ledger import migrations
from tests.harness import call
from tests.server.support import served, talk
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


@pytest.mark.looptime
@pytest.mark.parametrize("kind", [SecretStr, SecretBytes])
async def test_a_repeat_is_known_after_its_secret_is_dropped_and_its_tool_changed(tmp_path, kind):
    ran, ledger = [], f"sqlite:///{tmp_path}/ledger.db"

    @tool(Risk.WRITE_LOW_RISK, confirm=False, name="pay")
    async def before(card: kind, amount: int, note: str = ""):
        ran.append(amount)

    @tool(Risk.WRITE_LOW_RISK, confirm=False, name="pay")
    async def after(card: kind, amount: int):
        ran.append(amount)

    async with call(before, ledger=ledger) as line:
        assert (await line.ask("pay", card=PIN, amount=5))["status"] == "ok"
        assert (await line.ask("pay", card="another", amount=5))["status"] == "ok"
    async with call(after, ledger=ledger) as line:
        assert (await line.ask("pay", card=PIN, amount=5))["status"] == "already_done"
        assert (await line.ask("pay", card=PIN, amount=6))["status"] == "ok"
    assert ran == [5, 5, 6]


@pytest.mark.slow
def test_an_upgrade_drops_the_secrets_of_finished_writes_alone(ledger):
    engine = sa.create_engine(str(ledger).replace("postgresql://", "postgresql+psycopg://"))
    given, arguments = {"n": "1", "pin": PIN}, {"n": 1, "pin": MASK}
    with engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001")
        table = sa.Table("meantime_operations", sa.MetaData(), autoload_with=db)
        blank = {c.name: c.type.python_type() for c in table.c if not isinstance(c.type, sa.JSON)}
        blank |= {"caller": {}, "approvers": [], "given": given, "arguments": arguments}
        for state in "proposed", "unknown", "succeeded":
            db.execute(table.insert(), blank | dict.fromkeys(["id", "fingerprint", "state"], state))
        command.upgrade(config, "head")
        found = dict(db.execute(sa.select(table.c.id, table.c.given)).all())
    engine.dispose()
    assert found == {"proposed": given, "unknown": given, "succeeded": {"n": "1", "pin": MASK}}


@pytest.mark.slow
async def test_the_page_and_the_call_log_hold_no_secret_when_asked_for_everything(tmp_path):
    @tool(Risk.READ_FAST, expose="name")
    async def sign_in(name: str, pin: SecretStr):
        return {"name": name}

    agent = {"ledger": f"sqlite:///{tmp_path}/ledger.db"}
    async with served(sign_in, agent=agent, details=True, transcript_days=1) as site:
        browser = await talk(site)
        await browser.model.call("sign_in", {"name": "Ann", "pin": PIN})
        await browser.until("tool_finished")
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as db:
        for place in repr(browser.messages), "".join(db.iterdump()):
            assert MASK in place and PIN not in place
