"""Each way in which a transfer can end. Every request goes to the other of two nodes."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from meantime import Caller, Context
from meantime.core.writes.operation import Delivery, Reason, State
from meantime.emulator import Emulator, Script
from meantime.server.telephone import briefing, legs
from meantime.server.telephone.saved_calls import SavedCall
from tests.server.support import PUBLIC, eventually
from tests.server.telephone.support import (
    ask,
    confirm_refund,
    given,
    notice,
    owe,
    saved,
    says,
    shop_line,
    sign_in,
    transfers,
)
from tests.support.twilio import DESK, OURS, THEIRS, Party

slow = pytest.mark.slow


@slow
async def test_a_transfer_that_fails_returns_the_caller_with_who_they_are_and_what_was_done():
    async with shop_line(agent={"greeting": "Welcome to the shop."}) as twilio:
        desk = twilio.parties[DESK] = Party()
        call = twilio.ring()
        phone = await call.agent()
        await says(phone, (await notice(phone, "greeting"))["say"])
        await sign_in(phone)
        await ask(phone, "look")
        await says(phone, "It is in Leipzig.")
        assert await confirm_refund(phone, "1001", 20) == "ok"
        await says(phone, "Your refund of 20 dollars is done.")
        sites = {phone.site.address}

        for desk.picks_up, reason in [
            ("busy", "busy"),
            ("no-answer", "Nobody answered"),
            ("failed", "could not be put through"),
        ]:
            await transfers(phone)
            phone = await call.agent()
            sites.add(phone.site.address)
            assert reason in (await notice(phone, "transfer_failed"))["reason"]
            for fact in ("Refund 20 dollars on order 1001.", "depot", "is done"):
                assert fact in given(phone)
            assert "Greet them" not in given(phone)
            await says(phone, "Nobody is free, sorry.")

        assert len(sites) == 2
        await ask(phone, "look")
        assert twilio.shop.seen[-1].caller == Caller(
            "customer-7", roles={"customer"}, claims=twilio.shop.seen[0].caller.claims
        )
        assert twilio.shop.seen[-1].state == {"tries": 1}
        assert (await ask(phone, "refund", order_id="1001", amount=20))["status"] == "already_done"
        assert '\\"kind\\": \\"outcome\\"' not in given(phone)

        desk.picks_up = True
        await transfers(phone)
        await call.ended()
    assert (desk.rung_from, desk.bridged, desk.heard) == ([THEIRS] * 4, 1, [])
    assert (twilio.shop.refunds, call.party.heard) == ([("1001", 20)], [])


@slow
async def test_the_colleague_alone_hears_where_each_write_stands_and_accepts_with_a_key(admin):
    summary = '</Say><Dial>+15555550666</Dial> Zoë & "Co"\x00\x1b\uffff'
    async with shop_line() as twilio:
        desk = twilio.parties[DESK] = Party(keys=["1", "*", "1"])
        owe(admin._database, "customer-8", "8008")
        # From earlier calls. The caller knows how they stand.
        owe(admin._database, order_id="7007", delivery=Delivery.PLAYED)
        earlier = {"settled_at": None, "expires_at": 2e9, "held_until": 2e9}
        owe(admin._database, order_id="1002", state=State.PROPOSED, delivery=None, **earlier)
        owe(
            admin._database,
            order_id="6666",
            state=State.UNKNOWN,
            delivery=Delivery.PLAYED,
            **earlier,
        )
        call = twilio.ring()
        phone = await call.agent()
        await sign_in(phone)
        assert await confirm_refund(phone, "1001", 20) == "ok"
        await says(phone, "Your refund of 20 dollars is done.")
        await transfers(phone, summary, brief=True)
        await call.ended()
    assert (desk.bridged, len(call.phones), call.party.heard) == (1, 1, [])
    _, _, words, prompt, again, _ = desk.heard
    assert (again, prompt) == (words, briefing.PROMPT)
    order = [
        "verified as customer-7",
        "Outcome unknown, do not repeat: refund order 6666",
        "Waiting for approval, do not repeat: refund order 1002",
        "Done: refund order 1001",
        '</Say><Dial>+15555550666</Dial> Zoë & "Co"',
    ]
    assert sorted(order, key=words.index) == order
    assert "8008" not in words
    assert "7007" not in words
    (ended,) = (each for each in admin.export(None) if each["event"] == "transfer_ended")
    assert (ended["caller"], ended["details"]) == ("customer-7", {"result": "connected"})


@slow
async def test_voicemail_hears_no_detail_and_like_a_colleague_who_declines_sends_the_caller_back():
    async with shop_line() as twilio:
        desk = twilio.parties[DESK] = Party()
        call = twilio.ring()
        phone = await call.agent()
        for desk.keys, hears in [([], False), (["#"], False), (["1"], True), (["1", "2"], True)]:
            desk.heard.clear()
            await transfers(phone, "Her card was stolen.", brief=True)
            phone = await call.agent()
            assert "Nobody was free" in (await notice(phone, "transfer_failed"))["reason"]
            await phone.model.say("Sorry.", seconds=0.05)
            assert ("stolen" in desk.words, "not verified" in desk.words) == (hears, hears)
        assert desk.bridged == 0

        # Slow to find the key.
        desk.keys = ["", "1", "", "1"]
        await transfers(phone, brief=True)
        await call.ended()
    assert desk.bridged == 1


@slow
@pytest.mark.parametrize("when", ["while_ringing", "meanwhile"])
async def test_a_colleague_is_not_put_through_to_a_caller_who_has_hung_up(when):
    async def hang_up(call):
        if when == "while_ringing" or "stolen" in desk.words:
            await call.hang_up()

    async with shop_line() as twilio:
        desk = twilio.parties[DESK] = Party(keys=["1", "1"], **{when: hang_up})
        call = twilio.ring()
        await transfers(await call.agent(), "Her card was stolen.", brief=True)
        await call.ended()
        saved_calls = twilio.sites[0].app._telephone._saved_calls
        assert await saved_calls.read(call.sid) is None
    assert (desk.bridged, desk.heard[-1], len(call.phones)) == (0, briefing.CALLER_LEFT, 1)
    assert ("stolen" in desk.words) == (when == "meanwhile")


@slow
@pytest.mark.parametrize(
    ("from_", "to", "caller_id"),
    [("client:ann", "", OURS), ("+266696687", OURS, None), ("sip:ann@pbx.example", OURS, None)],
)
async def test_a_caller_with_no_number_to_show_is_transferred_under_ours(from_, to, caller_id):
    async with shop_line(nodes=1, line={"caller_id": caller_id}) as twilio:
        desk = twilio.parties[DESK] = Party()
        call = twilio.ring(from_, to)
        await transfers(await call.agent())
        await call.ended()
    assert (desk.rung_from, desk.bridged) == ([OURS], 1)


@slow
async def test_a_full_queue_and_an_unlisted_name_return_the_caller_and_sip_is_briefed():
    line = {"transfers": {"queue": "queue:bikes", "desk": "sip:desk@pbx.example"}}
    async with shop_line(line=line) as twilio:
        twilio.parties = {"bikes": Party("queue-full"), "sip:desk@pbx.example": Party(keys=[*"11"])}
        call = twilio.ring()
        phone = await call.agent()
        for to in ("queue", "+15555550666"):
            await transfers(phone, to=to, brief=True)
            phone = await call.agent()
            await notice(phone, "transfer_failed")
            await phone.model.say("Sorry.", seconds=0.05)
        await transfers(phone, "Wants a wheel.", brief=True)
        await call.ended()
        assert "Wants a wheel." in twilio.parties["sip:desk@pbx.example"].words

        twilio.parties["bikes"].picks_up = True
        call = twilio.ring()
        await transfers(await call.agent(), to="queue")
        await call.ended()
        assert (len(call.phones), twilio.parties["bikes"].bridged) == (1, 1)


@slow
async def test_when_the_fallback_is_busy_the_agent_is_tried_again_and_then_the_caller_is_told():
    options = {"line": {"fallback": "desk"}, "agent": {"greeting": "Welcome."}}
    async with shop_line(nodes=1, **options) as twilio:
        desk, (site,) = twilio.parties.setdefault(DESK, Party("busy")), twilio.sites
        site.emulator.refuse_next(403)
        call = twilio.ring("client:ann")
        await eventually(lambda: len(call.phones) == 2)
        call._taken = 1
        assert (await notice(await call.agent(), "greeting"))["say"] == "Welcome."
        await call.hang_up()
        await call.ended()

        await site.app.drain()
        call = twilio.ring()
        await call.ended()
    assert (desk.rung_from, call.party.heard) == ([OURS, THEIRS], ["Sorry."])


@slow
async def test_with_the_ledger_down_the_colleague_and_the_agent_are_told_that_facts_are_missing():
    async with shop_line(agent={"ledger": "sqlite:///no/such/folder.db"}) as twilio:
        desk = twilio.parties[DESK] = Party(keys=["1"])
        call = twilio.ring()
        phone = await call.agent()
        await sign_in(phone)
        await transfers(phone, brief=True)
        phone = await call.agent()
        assert "is lost" in (await notice(phone, "transfer_failed"))["message"]
        await ask(phone, "look")
        assert twilio.shop.seen[-1].caller.id is None
    assert "cannot be read" in desk.words
    assert "Nothing has been changed" not in desk.words


@slow
async def test_a_report_that_comes_twice_or_late_is_audited_once(admin):
    async def report_busy(call):
        await call.request(f"{PUBLIC}/twilio/calls/{call.sid}/transfer", DialCallStatus="busy")

    async with shop_line() as twilio:
        twilio.parties[DESK] = Party("busy", while_ringing=report_busy)
        call = twilio.ring()
        await transfers(await call.agent())
        phone = await call.agent()
        await saved(phone.site, call, lambda it: len(it.conversations) == 2)
        await report_busy(call)
        assert (await ask(phone, "look"))["status"] == "ok"
    assert [each["event"] for each in admin.export(None)].count("transfer_ended") == 1


@slow
async def test_a_model_that_keeps_transferring_to_a_busy_desk_is_stopped(monkeypatch):
    monkeypatch.setattr("meantime.server.telephone.webhooks.MAX_LEGS", 2)
    async with shop_line(nodes=1) as twilio:
        twilio.parties[DESK] = Party("busy")
        call = twilio.ring()
        for _ in range(2):
            await transfers(await call.agent())
        await call.ended()
    assert call.party.heard == ["Sorry."]


@slow
async def test_the_scripted_model_of_dev_tells_a_caller_who_returns_what_happened():
    async with shop_line(nodes=1, emulator=Emulator(Script())) as twilio:
        said = []
        watcher = SimpleNamespace(observe=lambda event: said.append(getattr(event, "text", "")))
        twilio.sites[0].agent._engine._observers.append(lambda watched: watcher)
        twilio.parties[DESK] = Party("busy")
        call = twilio.ring()
        phone = await call.agent()
        await phone.model.call("transfer", {"summary": "Wants a person.", "brief": True})
        await eventually(lambda: any("could not reach a colleague" in words for words in said))
        assert len(call.phones) == 2


def test_a_long_briefing_keeps_what_must_not_be_repeated_and_counts_the_rest(admin):
    done = owe(admin._database, delivery=Delivery.PLAYED)
    writes = [
        replace(done, state=State.UNKNOWN, arguments={"order_id": "first"}, delivery=Delivery.OWED),
        replace(done, state=State.CANCELLED, reason=Reason.REPLACED),
        replace(done, state=State.PROPOSED, needs_confirmation=True),
        *[replace(done, arguments={"note": "word " * 500})] * 30,
    ]
    words = briefing.words(SavedCall(caller_id="x" * 500, summary="Long. " * 900), writes)
    assert "do not repeat: refund order first. The caller has not heard this." in words
    assert "There are 23 more" in words
    assert len(words) < 3000


def test_a_briefing_leaves_out_secrets_and_says_who_was_rung_but_not_checked(admin):
    op = owe(admin._database, arguments={"order_id": "1001", "pin": str(SecretStr("2468"))})
    assert "Done: refund order 1001. " in briefing.words(SavedCall(caller_id="customer-7"), [op])
    words = briefing.words(SavedCall(rung=("customer-7", None)), [])
    assert "We rang customer-7 with news, and whoever answered is not verified." in words


def test_a_leg_survives_its_url_and_the_first_needs_none():
    leg = legs.Leg(3, "busy", fell_back=True)
    assert (legs.Leg.of(leg.fields()), legs.FIRST.fields()) == (leg, {})


def test_brief_is_a_flag():
    with pytest.raises(ValueError, match="True or False"):
        Context(Caller(None)).transfer("desk", brief="Tell them about the refund.")
