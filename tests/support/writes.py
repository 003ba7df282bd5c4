import asyncio
import json
from decimal import Decimal

from meantime import Context, NoResults, Risk, events, tool

TWENTY = {"order_id": "A17", "amount": 20}


class Bank:
    """Counts effects. `faults` holds what each next request does in place of going well."""

    def __init__(self):
        self.refunds = []
        self.keys = []
        self.faults = []
        self.seconds = 1.0
        self._by_key = {}

    def tool(self, risk=Risk.WRITE_HIGH_RISK, **options):
        honours_keys = options.get("idempotent")
        options.setdefault("confirm", "Refund {amount} dollars on order {order_id}?")

        @tool(risk, expose="receipt", **options)
        async def refund(ctx: Context, order_id: str, amount: Decimal, reason: str = ""):
            self.keys.append(ctx.idempotency_key)
            fault = self.faults.pop(0) if self.faults else None
            if isinstance(fault, Exception):
                raise fault
            if not (honours_keys and ctx.idempotency_key in self._by_key):
                self.refunds.append((order_id, amount))
                self._by_key[ctx.idempotency_key] = len(self.refunds)
            await asyncio.sleep(3600 if fault == "hang" else self.seconds)
            if fault == "lose the reply":
                raise ConnectionResetError("card 4111")
            return await self.find(ctx, None)

        return refund

    async def find(self, ctx, args):
        if ctx.idempotency_key not in self._by_key:
            raise NoResults
        return {"receipt": self._by_key[ctx.idempotency_key], "card": "4111"}


async def say(line, words):
    """The agent speaks, and the caller hears all of it."""
    await line.model.say(words, seconds=1)
    await asyncio.sleep(1.5)


async def propose(line, name="refund", /, **args):
    outcome = await line.ask(name, **(args or TWENTY))
    assert outcome["status"] == "needs_confirmation", outcome
    await say(line, outcome["read_back"])
    return outcome


async def agreed(line, name="refund", /, **args):
    """Up to the caller's yes. The model has yet to call again."""
    await propose(line, name, **args)
    await line.model.caller_says("Yes, please.")


async def confirmed(line, name="refund", /, **args):
    await agreed(line, name, **args)
    return await line.ask(name, **(args or TWENTY))


async def notice(line):
    """The next notice that is not about waiting."""
    async with asyncio.timeout(300):
        while True:
            label, _, body = (await line.model.next_text()).partition("] ")
            if label == "[runtime notice" and (found := json.loads(body))["kind"] != "waiting":
                return found


def notices(line):
    texts = [m["turns"][0]["parts"][0]["text"] for m in line.sent("clientContent")]
    found = [json.loads(text.partition("] ")[2]) for text in texts if text.startswith("[runtime")]
    return [each for each in found if each["kind"] != "waiting"]


def statuses(line):
    return [event.outcome.status for event in line.of(events.WriteChanged)]


def stored(admin):
    """Every operation, oldest first."""
    return admin.writes(state=None, undelivered=False, tenant=None, limit=1000)[::-1]


def trail(admin):
    return [entry["event"] for entry in admin.export(None)]
