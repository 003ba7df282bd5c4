import asyncio
import base64
import json
import logging
import time
from dataclasses import asdict
from itertools import pairwise

import pytest
import sqlalchemy as sa
import standardwebhooks

from meantime import Agent, Approval, Caller, ConfigError, Context, Risk, ToolError, Webhook, tool
from meantime.core.writes.ledger import LedgerDown, Refused
from meantime.ledger import schema
from meantime.ledger.database import Database
from meantime.ledger.webhooks import calls, messages
from meantime.runtime.hooks import posting
from tests.harness import CUSTOMER, call
from tests.support.receiver import SECRET, Receiver
from tests.support.writes import TWENTY, confirmed, propose, stored

pytestmark = pytest.mark.looptime
URL = "https://shop.example/voice"


@pytest.fixture
async def receiver(clock, monkeypatch):
    # Loading every public certificate would be most of each test's time.
    monkeypatch.setenv("SSL_CERT_DIR", ".")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    async with Receiver() as receiver:
        yield receiver


def failing(admin, tenant=None):
    return messages.failing(admin._database, tenant=tenant, limit=99)


def rows(admin, table):
    with admin._database.reading() as db:
        return db.execute(sa.select(table)).all()


async def test_an_approval_a_calls_end_and_a_later_outcome_are_each_sent_once(
    bank, admin, receiver
):
    refund = bank.tool(approval=Approval(role="boss"), prepare=lambda ctx, args: {"fee": 2})
    async with call(refund, webhooks=[receiver.webhook()]) as line:
        await confirmed(line)
        asked = await receiver.until("approval.requested")
        await line.conversation._driver.close("closed")
        ended = await receiver.until("call.ended")
        admin.approve(asked["operation_id"], "operator-1", ["boss"])
        done = await receiver.until("write.succeeded")
        await asyncio.sleep(40)
    (op,) = stored(admin)
    about = {
        "conversation_id": line.conversation.id,
        "caller": {"id": "customer-7", "tenant": None},
        "operation_id": op.id,
        "tool": "refund",
        "arguments": {"order_id": "A17", "amount": "20", "reason": ""},
        "prepared": {"fee": 2},
        "read_back": "Refund 20 dollars on order A17?",
    }
    assert done == about | {"result": {"receipt": 1}, "operator": None}
    assert asked.pop("expires_at") > receiver.accepted[0]["timestamp"]
    assert asked == about | {"approvals_needed": 1, "approver_role": "boss"}
    waiting = {"operation_id": op.id, "tool": "refund", "status": "pending_approval"}
    assert (ended["reason"], ended["writes"]) == ("closed", [waiting])
    assert ended["stats"]["tool_calls"] >= 1 and ended["seconds"] > 1
    assert len(receiver.requests) == 3
    assert rows(admin, schema.webhook_messages) == rows(admin, schema.open_calls) == []
    assert admin.verify().problems == []


@pytest.mark.slow
async def test_every_ending_of_an_agreed_write_is_sent_and_a_callers_no_is_not(
    bank, admin, receiver
):
    large = Approval(when=lambda ctx, args: args.amount > 100)
    bank.faults = [ToolError("The card has expired."), "lose the reply"]
    async with call(
        bank.tool(approval=large), webhooks=[receiver.webhook(events="write.*")]
    ) as line:
        await propose(line, order_id="A1", amount=1)
        await line.model.caller_says("No.")
        for order, amount in (("A2", 2), ("A3", 3), ("A4", 400)):
            await confirmed(line, order_id=order, amount=amount)
        await receiver.until("write.unknown")
        admin.resolve(stored(admin)[2].id, "operator-1", happened=True, note="private")
        admin.reject(stored(admin)[3].id, "operator-2", [], "private")
    sent = sorted((m["data"]["arguments"]["order_id"], m["type"]) for m in receiver.accepted)
    assert sent == [
        *(("A2", "write.failed"), ("A3", "write.succeeded")),
        *(("A3", "write.unknown"), ("A4", "write.declined")),
    ]
    assert len({headers["webhook-id"] for _, headers, _ in receiver.requests}) == 4
    assert receiver.data("write.failed")["message"] == "The card has expired."
    assert receiver.data("write.declined")["reason"] == "rejected"
    assert receiver.data("write.succeeded")["operator"] == "operator-1"
    assert "private" not in json.dumps(receiver.accepted)


@pytest.mark.slow
async def test_a_message_is_tried_with_one_id_and_longer_pauses_and_is_listed_meanwhile(
    admin, receiver, caplog
):
    caplog.set_level(logging.INFO)
    receiver.answers = [500, "reset", "hang"]
    async with call(webhooks=[receiver.webhook()]) as line:
        await line.conversation._driver.close("closed")
        await asyncio.sleep(2)
        (listed,) = failing(admin)
        await receiver.until("call.ended", 300)
    times, headers, bodies = zip(*receiver.requests, strict=True)
    assert ({each["webhook-id"] for each in headers}, len(set(bodies))) == ({listed.id}, 1)
    first, second, third = (later - earlier for earlier, later in pairwise(times))
    assert 5 <= first < 7 and 30 <= second < 37 and 135 <= third < 160
    assert (listed.address, listed.error, listed.attempts) == (receiver.address, "HTTP 500", 1)
    assert failing(admin) == []
    assert caplog.text.count("did not take") == 1
    assert "token" not in caplog.text + str(asdict(listed))


@pytest.mark.parametrize(
    ("answer", "error", "again_in"),
    [
        ((429, "retry-after: 600\r\n"), "HTTP 429", 600),
        ((503, f"retry-after: {'9' * 400}\r\n"), "HTTP 503", 86_400),
        ((302, "location: /there\r\n"), "HTTP 302, and redirects are not followed", 5.5),
        (410, "HTTP 410", None),
    ],
)
async def test_the_receivers_answer_decides_the_next_attempt(receiver, answer, error, again_in):
    receiver.usual = answer
    headers, body = receiver.webhook()._request("msg_1", {}, now=time.time())
    async with posting.over_http() as post:
        failure = await post(receiver.url, headers, body)
    assert (failure.error, len(receiver.requests)) == (error, 1)
    assert failure.pause_after(1) == (again_in and pytest.approx(again_in, abs=0.5))


@pytest.mark.slow
async def test_after_three_days_a_message_waits_for_an_operator(admin, receiver, clock):
    receiver.usual = 500
    north = Caller("customer-7", tenant="north")
    async with call(webhooks=[receiver.webhook()], caller=north) as line:
        await line.conversation._driver.close("closed")
        for _ in range(15):
            await asyncio.sleep(1)
            clock.skip(30 * 3600)
        (listed,) = failing(admin, "north")
        assert (listed.attempts, listed.next_attempt_at, failing(admin, "")) == (13, None, [])
        receiver.usual = 200
        assert messages.retry(admin._database, listed.id, tenant="south") == 0
        assert messages.retry(admin._database, listed.id, tenant="north") == 1
        await receiver.until("call.ended")


async def test_what_happened_while_no_agent_ran_is_sent_but_not_what_came_before_the_webhook(
    bank, admin, receiver
):
    refund = bank.tool(confirm=False, approval=Approval())
    async with call(refund) as line:
        await line.ask("refund", **TWENTY)
    await asyncio.sleep(1)
    async with Agent("Help.", tools=[refund], webhooks=[receiver.webhook()]):
        pass
    admin.reject(stored(admin)[0].id, "operator-1", [], None)
    await asyncio.sleep(1)
    async with Agent("Help.", tools=[refund], webhooks=[receiver.webhook()]):
        await asyncio.sleep(2)
    assert receiver.types == ["write.declined"]


@pytest.mark.slow
async def test_two_nodes_send_a_message_once_and_one_dead_receiver_delays_no_other(
    bank, admin, receiver
):
    async with Receiver() as dead:
        dead.usual = "hang"
        webhooks = [dead.webhook(), receiver.webhook(events=["write.succeeded"])]
        async with (
            Agent("Help.", webhooks=webhooks),
            call(bank.tool(confirm=False), webhooks=webhooks) as line,
        ):
            bank.seconds = 0
            for amount in range(1, 21):
                await line.ask("refund", order_id="A17", amount=amount)
            await asyncio.sleep(2)
            assert (len(receiver.requests), len(dead.requests)) == (20, 16)
    # What was in flight at the shutdown is free at once.
    assert {each.error for each in failing(admin)} == {"Its node stopped before the answer"}


async def test_agents_that_want_different_types_at_one_url_lose_none_and_repeat_none(
    bank, admin, receiver
):
    refund = bank.tool(confirm=False, approval=Approval())
    endings, requests = (receiver.webhook(events=each) for each in ("write.*", "approval.*"))
    async with Agent("Help.", webhooks=[requests]):
        pass
    async with call(refund, webhooks=[endings]) as line:
        await line.ask("refund", **TWENTY)
        admin.reject(stored(admin)[0].id, "operator-1", [], None)
    assert receiver.types == ["write.declined"]
    async with Agent("Help.", webhooks=[receiver.webhook()]):
        await asyncio.sleep(1)
    assert receiver.types == ["write.declined", "approval.requested"]


async def test_a_missing_certificate_file_is_named_at_the_start(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with pytest.raises(ConfigError, match="SSL_CERT_FILE: No such file"):
        async with posting.over_http():
            pass


@pytest.mark.slow
async def test_a_call_whose_node_died_is_reported_lost_and_a_long_live_one_is_not(admin, receiver):
    async with call(webhooks=[receiver.webhook()]) as line:
        calls.save(admin._database, [calls.Call("of-a-dead-node", CUSTOMER, 12.0)])
        await asyncio.sleep(55)
        assert receiver.accepted == []
        await asyncio.sleep(40)
        lost = receiver.data("call.ended")
        assert [row.conversation_id for row in rows(admin, schema.open_calls)] == [
            line.conversation.id
        ]
    assert (lost["conversation_id"], lost["reason"], lost["seconds"]) == (
        "of-a-dead-node",
        "lost",
        12,
    )
    assert lost.keys() == receiver.accepted[1]["data"].keys()


@pytest.mark.slow
async def test_a_call_that_ends_while_the_ledger_is_down_is_sent_when_it_is_back(
    admin, receiver, monkeypatch
):
    @tool(Risk.READ_FAST, anonymous=True)
    async def sign_in(ctx: Context) -> None:
        ctx.identify(CUSTOMER)
        ctx.transfer("billing")

    def down(self):
        raise LedgerDown("It is down.")

    async with call(sign_in, webhooks=[receiver.webhook()], caller=Caller(None)) as line:
        with monkeypatch.context() as outage:
            outage.setattr(Database, "_connection", down)
            await line.ask("sign_in")
            await asyncio.sleep(90)
        ended = await receiver.until("call.ended")
        await asyncio.sleep(45)
    assert (ended["caller"]["id"], ended["transferred_to"]) == ("customer-7", "billing")
    assert (ended["reason"], len(receiver.requests)) == ("transferred", 1)


async def test_erasure_takes_a_callers_unsent_messages_and_open_calls(bank, admin, receiver, clock):
    receiver.usual = 500
    async with call(bank.tool(), webhooks=[receiver.webhook()]) as line:
        await confirmed(line)
        with pytest.raises(Refused, match="in a call"):
            admin.erase(CUSTOMER, "operator-1")
    async with call(webhooks=[receiver.webhook()], caller=Caller("customer-8")):
        pass
    calls.save(admin._database, [calls.Call("of-a-dead-node", CUSTOMER, 1.0)])
    clock.skip(100)
    assert len(failing(admin)) == 3
    admin.erase(CUSTOMER, "operator-1")
    assert (len(failing(admin)), rows(admin, schema.open_calls)) == (1, [])
    assert "customer-7" not in str([rows(admin, each) for each in schema.metadata.tables.values()])
    receiver.usual = 200
    async with Agent("Help.", webhooks=[receiver.webhook()]):
        await asyncio.sleep(1)
    assert receiver.data("call.ended")["caller"]["id"] == "customer-8"
    assert (len(receiver.accepted), admin.verify().problems) == (1, [])


def test_either_secret_verifies_while_it_is_being_changed_and_no_other_does():
    old, other = (f"whsec_{base64.b64encode(byte * 25).decode()}" for byte in (b"o", b"x"))
    webhook = Webhook(URL, secret=[f" {SECRET}\n", old.removeprefix("whsec_").rstrip("=")])
    headers, body = webhook._request("msg_1", {"name": "Zoë"}, now=time.time())
    for secret in (SECRET, old):
        assert standardwebhooks.Webhook(secret).verify(body, headers) == {"name": "Zoë"}
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(other).verify(body, headers)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Webhook("shop.example/voice", secret=SECRET), "http or https URL"),
        (lambda: Webhook(None, secret=SECRET), "http or https URL"),
        (lambda: Webhook("https://shop.example:port/", secret=SECRET), "http or https URL"),
        (lambda: Webhook("https://shop.example/a b", secret=SECRET), "http or https URL"),
        (lambda: Webhook("https://me:hunter2@shop.example", secret=SECRET), "no password"),
        (lambda: Webhook(URL, secret=None), "secret is missing"),
        (lambda: Webhook(URL, secret=[]), "secret is missing"),
        (lambda: Webhook(URL, secret="hunter2"), "24 to 64 bytes"),
        (lambda: Webhook(URL, secret="whsec_hunter2é" * 4), "24 to 64 bytes"),
        (lambda: Webhook(URL, secret=SECRET, events=["call_ended"]), "Did you mean call.ended"),
        (lambda: Webhook(URL, secret=SECRET, events=[]), "events is empty"),
        (lambda: Agent("Help.", webhooks=Webhook(URL, secret=SECRET)), "takes a list"),
        (lambda: Agent("Help.", webhooks=[URL]), "takes a list"),
        (lambda: Agent("Help.", webhooks=[Webhook(URL, secret=SECRET)] * 2), "have one URL"),
    ],
)
def test_bad_configuration_names_its_cause_and_no_secret(build, message):
    with pytest.raises(ConfigError, match=message) as raised:
        build()
    assert "hunter2" not in str(raised.value)
