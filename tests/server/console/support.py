"""A served agent with operators, and ways to fill its ledger through real calls."""

from contextlib import asynccontextmanager

from meantime import Approval, Risk, tool
from meantime.ledger import schema
from meantime.ledger.database import Database
from tests.server.support import eventually, served, talk, token
from tests.support.writes import TWENTY, Bank

ROLES = ["meantime:view", "meantime:approve", "meantime:resolve", "supervisor"]


@tool(Risk.READ_FAST, expose="status")
async def order_status(order_id: str):
    return {"status": "shipped", "card": "4111"}


def operator(name="operator-1", *, roles=ROLES, tenant="north", **claims):
    return bearer(token(sub=name, roles=roles, tenant=tenant, **claims))


def bearer(text):
    return {"Authorization": f"Bearer {text}"}


@asynccontextmanager
async def console(**options):
    """Refunds of over 10 dollars need two supervisors. `site.http` is signed in."""
    bank = Bank()
    bank.seconds = 0
    approval = Approval(2, role="supervisor", when=lambda ctx, args: args.amount > 10)
    async with served(order_status, bank.tool(confirm=False, approval=approval), **options) as site:
        site.bank = bank
        site.http.headers.update(operator(exp=4e9))
        yield site


async def get(site, path, headers=None, **query):
    await site.app._service.records.flush()
    response = await site.http.get(f"/api/{path}", params=query, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


async def call(site, caller="customer-7", tenant="north"):
    browser = await talk(site, token(sub=caller, tenant=tenant))
    browser.id = browser.of("ready")[0]["conversation_id"]
    return browser


async def ask(browser, name, **arguments):
    """Returns the `tool_finished` message."""
    before = len(browser.of("tool_finished"))
    await browser.model.call(name, arguments)
    return (await eventually(lambda: browser.of("tool_finished")[before:]))[0]


async def awaiting_approval(browser, **arguments):
    finished = await ask(browser, "refund", **TWENTY | arguments)
    assert finished["status"] == "pending_approval"
    return finished["operation_id"]


async def unknown(site, browser, order_id="B2"):
    site.bank.faults.append("lose the reply")
    finished = await ask(browser, "refund", order_id=order_id, amount=5)
    assert finished["status"] == "unknown"
    return finished["operation_id"]


async def hang_up(browser):
    await browser.send("hang_up")
    await browser.closed()


async def finished_call(site, words="Where is order A17?", **who):
    browser = await call(site, **who)
    await browser.send("text", text=words)
    await browser.model.next_text()
    await ask(browser, "order_status", order_id="A17")
    await hang_up(browser)
    return browser.id


async def found(site, headers=None, **query):
    """Follows `next` to the end."""
    page = await get(site, "conversations", headers, **query)
    rest = await found(site, headers, **query | {"cursor": page["next"]}) if page["next"] else []
    return [each["id"] for each in page["conversations"]] + rest


async def in_ledger(site, work):
    await site.app._service.records.flush()
    ledger = site.app._service.records.reader
    return await ledger.run(lambda: work(ledger.database))


def everything(database):
    tables = (schema.conversations, schema.summaries, schema.events, schema.turns, schema.figures)
    with database.reading() as db:
        return str([db.execute(t.select()).all() for t in (*tables, schema.passages)]).lower()


def move_clock(monkeypatch, seconds):
    now = Database.now
    monkeypatch.setattr(Database, "now", lambda self, db: now(self, db) + seconds)
