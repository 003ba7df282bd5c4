"""Hooks and webhooks under `serve`, on real time, and through the death of a process."""

import asyncio
import json
import ssl
import time
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from meantime import events
from meantime.ledger.database import Database
from meantime.ledger.schema import open_calls, webhook_messages
from meantime.runtime.hooks import posting
from meantime.server import Twilio
from tests.harness import call
from tests.server.support import (
    AUTH_TOKEN,
    PUBLIC,
    SIGN_IN,
    command,
    eventually,
    ring,
    served,
    talk,
)
from tests.support.receiver import SECRET, Receiver

pytestmark = pytest.mark.slow

APP = """
import os
from decimal import Decimal

from meantime import Agent, Approval, Context, Risk, Webhook, tool
from meantime.runtime.hooks import open_calls

open_calls._RENEW_SECONDS = 0.2

def quote(ctx, args):
    return {"total": Decimal(os.environ["PRICE"])}

@tool(Risk.FINANCIAL, roles="customer", prepare=quote, confirm=False, approval=Approval())
def refund(ctx: Context, order_id: str) -> str:
    return repr(ctx.prepared["total"])

webhook = Webhook(os.environ["URL"], secret=os.environ["SECRET"])
agent = Agent("Help.", tools=[refund], webhooks=[webhook])
"""


async def test_a_browser_and_a_telephone_call_each_reach_the_hooks_and_the_webhook():
    heard, ended = [], []

    def on_event(ctx, event):
        if isinstance(event, events.Transcript) and event.final:
            heard.append((ctx.caller.id, event.text))

    async with Receiver() as receiver:
        hooks = {"on_event": on_event, "on_ended": lambda ctx, call: ended.append(call)}
        hooks["webhooks"] = [receiver.webhook()]
        async with served(agent=hooks, telephone=Twilio(PUBLIC, auth_token=AUTH_TOKEN)) as site:
            for connect, words in ((talk, "From a browser."), (ring, "From a telephone.")):
                client = await connect(site)
                await client.model.say(words, seconds=0.1)
                await eventually(lambda words=words: words in str(heard))
                await client.socket.close()
    assert heard == [("customer-7", "From a browser."), (None, "From a telephone.")]
    assert sorted(each.transcript[0].text for each in ended) == [words for _, words in heard]
    assert receiver.types == ["call.ended"] * 2
    assert {m["data"]["conversation_id"] for m in receiver.accepted} == {c.id for c in ended}


async def test_another_process_sends_what_a_killed_one_owed_and_pays_what_it_prepared(ledger, run):
    Path("app.py").write_text(APP)  # noqa: ASYNC240
    async with Receiver() as receiver:
        settings = SIGN_IN | {"URL": receiver.url, "SECRET": SECRET, "MEANTIME_LEDGER": ledger}
        receiver.answers = ["hang"]
        async with command("serve", "app.py", PRICE="45.50", **settings) as first:
            browser = await talk(first)
            await browser.model.call("refund", {"order_id": "A17"})
            await eventually(lambda: receiver.requests)
            first.process.kill()
        # In place of waiting for the dead node's leases.
        with closing(Database(ledger)) as database, database.writing() as db:
            db.execute(webhook_messages.update().values(due_at=webhook_messages.c.due_at - 30))
            db.execute(open_calls.update().values(seen_at=open_calls.c.seen_at - 60))
        key = json.loads(receiver.requests[0][2])["data"]["operation_id"]
        approved = await run("approvals", "approve", key, "--as", "operator-1")
        assert 'prepared as {"total": "45.50"}' in approved.out
        async with command("serve", "app.py", PRICE="99", **settings):
            await eventually(lambda: len(receiver.accepted) == 3, 60)
    assert receiver.data("write.succeeded")["result"] == "Decimal('45.50')"
    assert receiver.data("call.ended")["reason"] == "lost"
    asked = [(h["webhook-id"], body) for _, h, body in receiver.requests if b"approval.req" in body]
    assert asked == [asked[0]] * 2


async def test_an_operator_lists_retries_and_drops_failing_messages(ledger, run):
    async with Receiver() as moved, Receiver() as gone:
        moved.usual = gone.usual = 410
        webhooks = [moved.webhook(), gone.webhook()]
        async with call(webhooks=webhooks):
            pass
        listed = json.loads((await run("webhooks", "list", "--format", "json")).out)
        assert {each["address"] for each in listed} == {moved.address, gone.address}
        table = (await run("webhooks", "list")).out
        assert listed[0]["id"] in table and "1: HTTP 410" in table and "token" not in table
        refused = await run("webhooks", "retry", "msg_1")
        assert (refused.code, refused.err) == (1, "Error: No failing message has the id msg_1.\n")
        assert "1 message." in (await run("webhooks", "drop", "all", "--to", gone.address)).out
        assert "1 message." in (await run("webhooks", "retry", listed[0]["id"])).out
        moved.usual = gone.usual = 200
        async with call(webhooks=webhooks):
            pass
    assert (len(moved.accepted), len(gone.accepted)) == (2, 1)
    assert (await run("webhooks", "list")).out == "None.\n"


async def test_a_receivers_certificate_must_be_trusted(monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)

    async def send(receiver):
        async with posting.over_http() as post:
            return await post(receiver.url, *receiver.webhook()._request("m", {}, now=time.time()))

    async with Receiver(tls) as receiver:
        assert "certificate was refused" in (await send(receiver)).error
        authority.cert_pem.write_to_path("authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
        assert await send(receiver) is None
    await asyncio.sleep(0)
    assert (await send(receiver)).error == "Could not connect"


async def test_check_shows_what_is_prepared_and_each_webhooks_address(run):
    Path("app.py").write_text(APP)  # noqa: ASYNC240
    url = "https://shop.example/path-token"
    checked = await run("check", "app.py", URL=url, SECRET=SECRET, COLUMNS="200")
    assert "prepared by quote" in checked.out and "token" not in checked.out
    assert "Webhook at https://shop.example: call.ended, approval.requested" in checked.out
    refused = await run("check", "app.py", URL=url, SECRET="")
    assert refused.code == 1 and "secret is missing" in refused.err
