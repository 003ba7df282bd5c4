"""A shop's line on two nodes behind the imitation of Twilio, and the steps of a call to it."""

import asyncio
import json
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

from meantime import Approval, Caller, Context, NoResults, Risk, tool
from meantime.core.writes.identity import subject_of
from meantime.core.writes.operation import Delivery, Operation, State
from meantime.ledger.rows import to_row
from meantime.ledger.schema import operations
from meantime.server import Twilio
from tests.server.support import AUTH_TOKEN, PUBLIC, eventually, served
from tests.support.twilio import ACCOUNT, DESK, OURS, imitation

LABEL = "[runtime notice] "
PINS = {"2468": "customer-7", "1357": "customer-8"}


class Shop:
    def __init__(self):
        self.refunds, self.visits, self.seen = [], [], []

        @tool(Risk.READ_FAST, anonymous=True)
        async def sign_in(ctx: Context, pin: str) -> str:
            """Check who is calling."""
            ctx.state["tries"] = ctx.state.get("tries", 0) + 1
            if pin not in PINS:
                raise NoResults("That is not the PIN.")
            ctx.identify(Caller(PINS[pin], roles={"customer"}, claims={"tier": "gold"}))
            return "Signed in."

        @tool(Risk.READ_FAST, anonymous=True)
        async def look(ctx: Context) -> dict:
            """Where the order is."""
            self.seen.append(ctx)
            return {"order": "1001", "depot": "Leipzig"}

        @tool(
            Risk.FINANCIAL,
            roles={"customer"},
            confirm="Refund {amount} dollars on order {order_id}?",
            approval=Approval(when=lambda ctx, args: args.amount > 100),
        )
        async def refund(order_id: str, amount: int) -> str:
            """Refund an order."""
            self.refunds.append((order_id, amount))
            return "Refunded."

        @tool(Risk.WRITE_LOW_RISK, anonymous=True, confirm=False)
        async def book_visit(day: str) -> str:
            """Book a visit."""
            self.visits.append(day)
            return "Booked."

        @tool(Risk.READ_FAST, anonymous=True)
        async def transfer(ctx: Context, summary: str, brief: bool, to: str = "desk") -> None:
            """Hand the caller to a person."""
            ctx.transfer(to, summary=summary, brief=brief)

        self.tools = [sign_in, look, refund, book_visit, transfer]


@asynccontextmanager
async def shop_line(*extra, nodes=2, line=None, shop=None, **options):
    """Yields the imitation, with the `shop`."""
    async with imitation() as twilio, AsyncExitStack() as stack:
        # A node that stops waits this long for a request which the other node has answered.
        stack.enter_context(patch("meantime.server.telephone.routes._COLLECTION_SECONDS", 0.1))
        twilio.shop = shop or Shop()
        usual = {"transfers": {"desk": DESK}, "caller_id": OURS, "apology": "Sorry."}
        account = {"auth_token": AUTH_TOKEN, "account_sid": ACCOUNT, "api_url": twilio.api_url}
        for _ in range(nodes):
            telephone = Twilio(PUBLIC, **usual | account | (line or {}))
            node = served(*twilio.shop.tools, *extra, telephone=telephone, **options)
            twilio.sites.append(await stack.enter_async_context(node))
        stack.push_async_callback(twilio.hang_up_all)
        yield twilio


async def ask(phone, name, **args):
    await phone.model.call(name, args)
    return (await phone.model.next_result())["response"]


async def sign_in(phone, pin="2468"):
    assert (await ask(phone, "sign_in", pin=pin))["status"] == "ok"
    await phone.model.say("Thank you.", seconds=0.05)


async def confirm_refund(phone, order_id, amount):
    """Returns the status that the model is then given."""
    await phone.model.caller_says(f"Refund {amount} dollars on order {order_id}.", seconds=0)
    proposal = await ask(phone, "refund", order_id=order_id, amount=amount)
    await says(phone, proposal["read_back"])
    await phone.press("1")
    return (await notice(phone, "outcome"))["outcome"]["status"]


async def says(phone, words):
    """Returns once the caller has heard it all."""
    frames = len(phone.frames)
    await phone.model.say(words, seconds=0.2)
    await eventually(lambda: len(phone.frames) >= frames + 10 and not phone._marks)
    await asyncio.sleep(0.3)


async def transfers(phone, summary="Wants a person.", *, brief=False, **args):
    await ask(phone, "transfer", summary=summary, brief=brief, **args)
    await phone.model.say("One moment.", seconds=0.05)
    await phone.closed()


async def cut(phone):
    """Returns once its node has noticed."""
    phone.socket.transport.abort()
    await phone.model.closed()


async def saved(site, call, check):
    async with asyncio.timeout(20):
        while not (
            (found := await site.app._telephone._saved_calls.read(call.sid)) and check(found[1])
        ):
            await asyncio.sleep(0.05)


async def notice(phone, kind):
    async with asyncio.timeout(40):
        while True:
            text = await phone.model.next_text()
            if text.startswith(LABEL) and (body := json.loads(text[len(LABEL) :]))["kind"] == kind:
                return body


def given(phone):
    """Everything that the model has been sent."""
    return json.dumps(phone.model.received, ensure_ascii=False, default=str)


def owe(database, caller="customer-7", order_id="1001", *, ago=0.0, **fields):
    """A refund that was made after its caller had hung up."""
    caller, arguments = Caller(caller, roles={"customer"}), {"order_id": order_id, "amount": 950}
    with database.writing() as db:
        at, key = database.now(db) - ago, uuid.uuid4().hex
        usual = {
            **dict.fromkeys(("id", "fingerprint", "conversation_id", "call_id", "binding"), key),
            **dict.fromkeys(("created_at", "settled_at", "held_until"), at),
            **dict.fromkeys(("given", "arguments"), arguments),
            **dict.fromkeys(("resource", "approver_role")),
            "subject": subject_of(caller, key),
            "tool": "refund",
            "read_back": f"Refund 950 dollars on order {order_id}?",
            "state": State.SUCCEEDED,
            "delivery": Delivery.OWED,
            "needs_confirmation": False,
            "approvals_needed": 0,
            "approval_seconds": 0.0,
        }
        op = Operation(caller=caller, **usual | fields)
        db.execute(operations.insert(), to_row(op))
    return op


def attempts(admin, op):
    """What the audit says of ringing the caller about this write."""
    entries = (each for each in admin.export(None) if each["operation_id"] == op.id)
    return [
        each["details"].get("result") or each["details"].get("why") or each["details"]["attempt"]
        for each in entries
        if each["event"].startswith("call_back_")
    ]
