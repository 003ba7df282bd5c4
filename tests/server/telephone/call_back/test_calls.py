"""Calls back through two nodes, with the imitation of Twilio and whoever answers."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from twilio.base.exceptions import TwilioRestException
from twilio.rest import Client

from meantime import Context, Risk, tool
from meantime.ledger import schema
from meantime.ledger.database import Database
from meantime.server import CallBack, Permission
from meantime.server.telephone.call_back import dialler
from meantime.server.telephone.twilio import TwilioOutbound
from tests.server.support import AUTH_TOKEN, PUBLIC, eventually, webhook
from tests.server.telephone.support import (
    ask,
    attempts,
    cut,
    given,
    notice,
    owe,
    saved,
    says,
    shop_line,
    sign_in,
)
from tests.support.twilio import ACCOUNT, DESK, OURS, THEIRS, Party, error, imitation

pytestmark = pytest.mark.slow
HOUR = 3600


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    """PostgreSQL's part is tested with the ledger, and in `tests/system/`."""
    monkeypatch.setenv("MEANTIME_LEDGER", url := f"sqlite:///{tmp_path / 'ledger.db'}")
    return url


@pytest.fixture(autouse=True)
def skip(monkeypatch):
    """The ledger's day begins at noon UTC, and `skip(seconds)` moves it on."""
    noon = datetime.now(UTC).replace(hour=12, minute=0) + timedelta(days=1)
    ahead = [noon.timestamp() - time.time()]
    monkeypatch.setattr(Database, "now", lambda self, connection: time.time() + sum(ahead))
    monkeypatch.setattr(dialler, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(dialler, "BETWEEN_CALLS_SECONDS", 0)
    return ahead.append


def agreed(ctx, **options):
    return Permission(THEIRS, **{"time_zone": "UTC", "hours": ("00:00", "24:00")} | options)


@asynccontextmanager
async def calling_back(party, permission=agreed, *, line=None, nodes=2, **options):
    call_back = CallBack(permission, name="Spoke & Sons", spacing=HOUR, delay=0, **options)

    @tool(Risk.READ_FAST, anonymous=True)
    async def stop_calling(ctx: Context) -> str:
        """Stop ringing this person."""
        await call_back.refuse(ctx)
        return "Stopped."

    line, agent = {"call_back": call_back} | (line or {}), {"greeting": "How can I help?"}
    async with shop_line(stop_calling, nodes=nodes, line=line, agent=agent) as twilio:
        twilio.parties[THEIRS] = party
        yield twilio


async def until(admin, op, expected):
    await eventually(lambda: len(attempts(admin, op)) >= len(expected))
    # Long enough for each node to look several times more.
    await asyncio.sleep(0.3)
    assert attempts(admin, op) == expected


async def test_whoever_answers_learns_nothing_until_the_right_caller_has_passed_the_check(
    admin, skip
):
    person = Party(keys=["5", "1"])
    async with calling_back(
        person, lambda ctx: agreed(ctx) if ctx.caller.id == "customer-7" else None
    ) as twilio:
        op = owe(admin._database, order_id="4711")
        owe(
            admin._database,
            "customer-8",
            "8008",
            read_back="Refund it?",
            arguments={"order_id": "8008"},
        )
        call = await twilio.next_placed()
        phone = await call.agent()
        await notice(phone, "call_back")
        await says(phone, "First I must check who you are.")
        assert (await ask(phone, "refund", order_id="1", amount=1))["status"] == "denied"
        assert (await ask(phone, "sign_in", pin="0000"))["status"] == "no_results"
        await phone.model.caller_says("I am her husband.", seconds=0)
        await ask(phone, "look")
        assert twilio.shop.seen[-1].caller.claims["call_back"]["id"] == "customer-7"
        assert twilio.shop.seen[-1].caller.id is None
        # This is what keeps them from being rung again while the check goes on.
        with admin._database.reading() as db:
            assert db.execute(schema.telephone_calls.select()).one().subject == op.subject
        await sign_in(phone, "1357")
        assert (await notice(phone, "outcome"))["arguments"]["order_id"] == "8008"
        await says(phone, "Your refund on order 8008 is done.")
        await call.hang_up()
        await call.ended()
        for secret in ("4711", "950 dollars", "customer-7", "How can I help?"):
            assert secret not in given(phone).replace(phone.site.address, "") + person.words
        assert person.heard[0] == "Hello. This is an automated call from Spoke & Sons."
        assert admin.get(op.id).delivery == "owed"

        person.keys = ["1"]
        skip(HOUR)
        phone = await (await twilio.next_placed(2)).agent()
        await sign_in(phone)
        assert (await notice(phone, "outcome"))["arguments"]["order_id"] == "4711"
        await says(phone, "Your refund of 950 dollars on order 4711 is done.")
        await eventually(lambda: admin.get(op.id).delivery == "played")
        await twilio.placed[1].hang_up()
        await twilio.placed[1].ended()
        skip(2 * HOUR)
        await until(admin, op, [1, "answered", 2, "answered"])
    assert person.rung_from == [OURS] * 2
    with admin._database.reading() as db:
        rows = [db.execute(table.select()).all() for table in schema.metadata.tables.values()]
    assert THEIRS not in str(rows)


async def test_an_outcome_that_a_dead_node_holds_is_told_once_the_check_has_passed(admin):
    async with calling_back(Party(keys=["1"])) as twilio:
        op = owe(admin._database, order_id="4711")
        call = await twilio.next_placed()
        stranger = await call.agent()
        await saved(stranger.site, call, lambda it: it.conversations)
        # A node that is killed while it tells an outcome does not let go of it.
        with admin._database.writing() as db:
            db.execute(schema.operations.update().values(held_until=op.held_until + HOUR))
        await cut(stranger)

        phone = await call.agent()
        await notice(phone, "call_back")
        await sign_in(phone)
        await saved(phone.site, call, lambda it: it.caller_id)
        await cut(phone)
        for before_the_check in (stranger, phone):
            assert "order_id\\" not in given(before_the_check)

        phone = await call.agent()
        await notice(phone, "resume")
        await says(phone, "Sorry, the line broke.")
        assert (await notice(phone, "outcome"))["arguments"]["order_id"] == "4711"
        assert "order_id\\" in given(phone)


async def test_a_call_back_that_comes_to_the_agent_by_way_of_the_fallback_is_still_one(admin):
    async with calling_back(Party(keys=["1"]), line={"fallback": "desk"}, nodes=1) as twilio:
        twilio.parties[DESK] = Party("busy")
        twilio.sites[0].emulator.refuse_next(403)
        owe(admin._database)
        call = await twilio.next_placed()
        await eventually(lambda: len(call.phones) == 2)
        call._taken = 1
        assert '"kind": "call_back"' in await (await call.agent()).model.next_text()


async def test_voicemail_a_busy_line_and_no_answer_leave_the_outcome_owed_up_to_the_cap(
    admin, skip
):
    person = Party()
    async with calling_back(person) as twilio:
        op, expected = owe(admin._database, language="es-MX"), []
        for number, (person.picks_up, result) in enumerate(
            [(True, "no_key"), ("busy", "busy"), ("no-answer", "no_answer")], 1
        ):
            skip(HOUR + 1)
            await until(admin, op, expected := [*expected, number, result])
        skip(HOUR + 1)
        await until(admin, op, expected)
    assert [call.phones for call in twilio.placed] == [[], [], []]
    assert ("llamada automática" in person.words, person.languages) == (True, {"es-ES"})
    assert "1001" not in person.words
    assert admin.get(op.id).delivery == "owed"


@pytest.mark.parametrize("how", ["key", "speech"])
async def test_whoever_answers_can_stop_the_calls_without_passing_the_check(admin, skip, how):
    person, told = Party(keys=["9" if how == "key" else "1"]), []
    async with calling_back(person, on_refused=lambda ctx: told.append(ctx.caller.id)) as twilio:
        op = owe(admin._database)
        call = await twilio.next_placed()
        if how == "speech":
            assert (await ask(await call.agent(), "stop_calling"))["status"] == "ok"
            await call.hang_up()
        await call.ended()
        skip(HOUR + 1)
        await until(admin, op, [1, "refused" if how == "key" else "answered", "refused"])
        await until(admin, owe(admin._database, order_id="1002"), ["refused"])

        stranger = await twilio.ring().agent()
        assert (await ask(stranger, "stop_calling"))["status"] == "failed"
    assert (told, len(twilio.placed)) == (["customer-7"], 1)
    # The conversation with whoever answered is erased with the caller who was rung.
    assert admin.erase(op.caller, "operator-1").conversations == (how == "speech")


async def test_another_customer_who_answers_and_signs_in_stops_the_calls_to_that_number(admin):
    told = []
    async with calling_back(Party(keys=["1"]), on_refused=told.append, nodes=1) as twilio:
        owe(admin._database)
        phone = await (await twilio.next_placed()).agent()
        await sign_in(phone, "1357")
        assert (await ask(phone, "stop_calling"))["status"] == "ok"
        await eventually(lambda: len(told) == 2, 10)
    assert {ctx.caller.id for ctx in told} == {"customer-7", "customer-8"}


async def test_an_outcome_told_while_it_rings_or_in_another_call_ends_the_matter(admin, skip):
    async def operator_tells(call):
        admin.mark_told(op.id, "operator-1", "By email.")

    person = Party(keys=["1"], while_ringing=operator_tells)
    async with calling_back(person) as twilio:
        op = owe(admin._database)
        await until(admin, op, [1, "not_needed"])
        assert "nothing that you need to do" in person.words

        op = owe(admin._database, order_id="1002")
        call = twilio.ring()
        phone = await call.agent()
        await sign_in(phone)
        await notice(phone, "outcome")
        await says(phone, "Your refund of 950 dollars on order 1002 is done.")
        await eventually(lambda: admin.get(op.id).delivery == "played")
        await call.hang_up()
        await call.ended()
        skip(2 * HOUR)
        await until(admin, op, [])
    assert len(twilio.placed) == 1


async def test_nobody_is_rung_without_permission_or_outside_their_own_hours(admin, skip, caplog):
    def permission(ctx):
        if ctx.caller.id == "in Tokyo":
            return agreed(ctx, time_zone="Asia/Tokyo", hours=("09:00", "20:00"))
        return {"no": None, "careless": THEIRS}[ctx.caller.id]

    async with calling_back(Party("busy"), permission) as twilio:
        broken, careless, no, tokyo = (
            owe(admin._database, name) for name in ("broken", "careless", "no", "in Tokyo")
        )
        await until(admin, no, ["no_permission"])
        skip(11.9 * HOUR)
        await until(admin, tokyo, [])
        skip(0.2 * HOUR)
        await until(admin, tokyo, [1, "busy"])
    assert (len(twilio.requests), attempts(admin, broken), attempts(admin, careless)) == (1, [], [])
    assert "returned a str, not a Permission" in caplog.text


async def test_a_lost_answer_is_not_dialled_again_and_a_refusal_is_logged(admin, skip, caplog):
    async def ring_and_fail(user, place):
        place()
        return error(500, 20500, "Internal Server Error")

    async def lose(user, place):
        return error(503, 20503, "Service Unavailable")

    async with calling_back(Party("busy")) as twilio:
        twilio.on_dial = ring_and_fail
        op = owe(admin._database)
        await until(admin, op, [1, "busy"])
        twilio.on_dial = lose
        skip(HOUR + 1)
        await until(admin, op, [1, "busy", 2])
        skip(301)
        await until(admin, op, [1, "busy", 2, "unknown"])
        twilio.parties.clear()
        skip(HOUR)
        await until(admin, op, [1, "busy", 2, "unknown", 3, "failed"])
    assert (len(twilio.requests), len(twilio.placed)) == (3, 1)
    assert "error 21211" in caplog.text
    assert THEIRS not in caplog.text
    assert AUTH_TOKEN not in caplog.text


async def test_it_is_off_by_default_and_a_draining_node_rings_nobody(admin):
    async with shop_line(nodes=1) as off, calling_back(Party("busy")) as draining:
        for site in draining.sites:
            await site.app.drain()
        await until(admin, owe(admin._database, language="es-MX"), [])
        assert (off.requests, draining.requests) == ([], [])
        url = f"{PUBLIC}/twilio/call-backs/key"
        assert (await webhook(off.sites[0], url)).status_code == 404
        for path in (url, f"{url}/ended"):
            assert (await webhook(draining.sites[0], path, key="another token")).status_code == 403


async def test_twilios_own_sdk_dials_the_imitation_with_the_same_request_as_ours():
    urls = {"answered_url": f"{PUBLIC}/a?b=c", "ended_url": f"{PUBLIC}/d"}
    async with imitation() as twilio:
        twilio.parties[THEIRS] = Party(while_ringing=lambda call: asyncio.Event().wait())
        twilio.secrets["SK1"] = "dummy-secret"

        def through_sdk(secret):
            client = Client("SK1", secret, ACCOUNT)
            client.api.base_url = twilio.api_url
            return client.calls.create(
                to=THEIRS,
                from_=OURS,
                url=urls["answered_url"],
                fallback_url=urls["answered_url"],
                status_callback=urls["ended_url"],
                timeout=30,
            )

        placed = await asyncio.to_thread(through_sdk, "dummy-secret")
        with pytest.raises(TwilioRestException) as refused:
            await asyncio.to_thread(through_sdk, "another secret")
        ours = TwilioOutbound(twilio.api_url, ACCOUNT, ("SK1", "dummy-secret"), OURS)
        await ours.dial(THEIRS, **urls)
        await twilio.hang_up_all()
    assert (placed.sid, placed.status, refused.value.code) == (
        twilio.placed[0].sid,
        "queued",
        20003,
    )
    assert twilio.requests[0] == twilio.requests[1]
