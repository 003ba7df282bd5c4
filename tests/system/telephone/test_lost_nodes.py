"""Two `meantime serve` processes on PostgreSQL, of which one is killed."""

import asyncio
from contextlib import AsyncExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.server.support import AUTH_TOKEN, SIGN_IN, command, eventually, token
from tests.server.telephone.support import (
    ask,
    attempts,
    confirm_refund,
    given,
    notice,
    says,
)
from tests.support.twilio import ACCOUNT, OURS, THEIRS, Party, imitation
from tests.support.writes import stored

pytestmark = [pytest.mark.slow, pytest.mark.timeout(240)]
SHOP = str(Path(__file__).with_name("shop.py"))


@pytest.fixture
async def twilio(postgres):
    """Each node dials with an API key of its own, which is its place in `sites`."""
    ledger = postgres.new_database()
    async with imitation() as twilio, AsyncExitStack() as stack:
        environment = SIGN_IN | {
            "MEANTIME_LEDGER": ledger,
            "TWILIO_AUTH_TOKEN": AUTH_TOKEN,
            "TWILIO_ACCOUNT_SID": ACCOUNT,
            "TWILIO_API_SECRET": "dummy-secret",
            "API_URL": twilio.api_url,
            "ZONE": f"Etc/GMT{datetime.now(UTC).hour - 12:+}",
        }
        for key in "01":
            twilio.secrets[key] = "dummy-secret"
            arguments = "serve", SHOP, "--telephone", f"{SHOP}:line"
            node = command(*arguments, TWILIO_API_KEY=key, **environment)
            twilio.sites.append(await stack.enter_async_context(node))
        stack.push_async_callback(twilio.hang_up_all)
        database = stack.enter_context(closing(Database(ledger)))
        database.open()
        twilio.admin = Admin(database)
        yield twilio


async def sign_in(phone, pause=3):
    await phone.model.call("sign_in", {})
    await says(phone, (await notice(phone, "digits"))["say"])
    for key in "2468":
        await phone.press(key)
    assert (await phone.model.next_result())["response"]["status"] == "ok"
    await says(phone, "Thank you.")
    # A key that came any sooner would count as one more of these.
    await asyncio.sleep(pause)


async def kill(site):
    site.process.kill()
    await site.process.wait()


async def console(site, method, path):
    operator = token(sub="operator-1", roles=["meantime:view", "meantime:approve"])
    headers = {"Authorization": f"Bearer {operator}"}
    async with httpx.AsyncClient(base_url=f"http://{site.address}/api", verify=False) as http:
        response = await http.request(method, path, headers=headers, json={}, timeout=30)
    return response.raise_for_status().json()


async def test_a_refund_approved_later_is_told_by_one_call_back_though_the_dialler_dies(
    twilio,
):
    admin = twilio.admin
    call = twilio.ring()
    phone = await call.agent()
    await sign_in(phone)
    assert await confirm_refund(phone, "1001", 950) == "pending_approval"
    await says(phone, "That needs approval.")
    await call.hang_up()
    await call.ended()

    async def kill_whoever_dials(key, place):
        await kill(twilio.sites[int(key)])
        return place()

    twilio.on_dial = kill_whoever_dials
    caller = twilio.parties[THEIRS] = Party(keys=["1"])
    (op,) = stored(admin)
    await console(phone.site, "POST", f"/writes/{op.id}/approve")

    call = await twilio.next_placed()
    phone = await call.agent()
    await notice(phone, "call_back")
    await says(phone, "First I must check who you are.")
    assert "order_id\\" not in given(phone)
    assert "950" not in caller.words
    await sign_in(phone, pause=0)
    news = await notice(phone, "outcome")
    assert "order_id\\" in given(phone)
    assert (news["outcome"]["status"], news["arguments"]["amount"]) == ("ok", 950)
    await says(phone, "Your refund of 950 dollars on order 1001 is done.")
    await eventually(lambda: admin.get(op.id).delivery == "played")
    await call.hang_up()
    await call.ended()

    assert sorted(site.process.returncode or 0 for site in twilio.sites) == [-9, 0]
    assert (caller.rung_from, len(twilio.requests)) == ([OURS], 1)
    assert Path("refunds.txt").read_text() == "1001 950\n"  # noqa: ASYNC240
    assert attempts(admin, op) == [1, "answered"]
    steps = [
        step["event"] for step in (await console(phone.site, "GET", f"/writes/{op.id}"))["history"]
    ]
    assert steps[steps.index("approved") :] == [
        *("approved", "started", "succeeded"),
        *("call_back_started", "call_back_result", "outcome_sent", "outcome_played"),
    ]
    assert admin.verify().problems == []


async def test_a_call_whose_node_is_killed_goes_on_through_the_other(twilio):
    call = twilio.ring()
    first = await call.agent()
    await sign_in(first)
    assert await confirm_refund(first, "1001", 20) == "ok"
    await kill(first.site)

    second = await call.agent()
    assert second.site is not first.site
    await notice(second, "resume")
    await says(second, "Sorry, the line broke.")
    assert (await notice(second, "outcome"))["outcome"]["status"] == "ok"
    await says(second, "Your refund of 20 dollars is done.")
    await eventually(lambda: stored(twilio.admin)[0].delivery == "played")
    assert (await ask(second, "refund", order_id="1001", amount=20))["status"] == "already_done"
    assert Path("refunds.txt").read_text() == "1001 20\n"  # noqa: ASYNC240
