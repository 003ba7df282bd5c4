import asyncio
import base64
import random
import sqlite3
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import yaml
from twilio.request_validator import RequestValidator
from websockets.exceptions import InvalidStatus

from meantime import ConfigError, Conversation
from meantime.audio.telephone import AgentAudioEncoder, CallerAudioDecoder, audioop
from meantime.demo import identify, leaving, reads, writes
from meantime.demo.shop import open_shop
from meantime.server import Twilio
from meantime.server.telephone import routes
from tests.harness import content, speech
from tests.server.support import (
    AUTH_TOKEN,
    PUBLIC,
    eventually,
    ring,
    served,
    still_works,
    stream,
    talk,
    twiml,
    webhook,
)

DESK = "+15555550100"


def line(to="+1 (555) 555-0100", **options):
    options.setdefault("transfers", {"support-desk": to})
    return Twilio(PUBLIC, auth_token=AUTH_TOKEN, **options)


def tone(hertz, seconds, rate):
    return (8000 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype("<i2")


def samples(frames):
    return np.frombuffer(audioop.ulaw2lin(b"".join(frames), 2), "<i2").astype(float)


def spoken(pcm):
    data = base64.b64encode(pcm).decode()
    return content(modelTurn={"parts": [{"inlineData": {"mimeType": "audio/pcm", "data": data}}]})


async def ask(model, name, **args):
    await model.call(name, args)
    return (await model.next_result())["response"]


@pytest.mark.slow
async def test_a_caller_asks_interrupts_confirms_a_refund_by_keypad_and_is_bid_goodbye():
    tools = identify.sign_in, reads.get_order_status, writes.create_refund, leaving.end_call
    async with served(*tools, agent={"lifespan": open_shop}, telephone=line()) as site:
        phone = await ring(site)
        model = phone.model
        assert (await ask(model, "get_order_status", order_id="1001"))["status"] == "denied"
        await model.caller_says("Customer 7, PIN 2468", seconds=0)
        assert (await ask(model, "sign_in", customer_number=7, pin="2468"))["status"] == "ok"
        (coordinator,) = (driver.coordinator for driver in site.agent._live)
        hints = coordinator.caller.claims
        assert hints == {"call_sid": "CA1", "from": "+15555550107", "to": "+15555550199"}
        assert (await ask(model, "get_order_status", order_id="1001"))["status"] == "ok"

        answer = asyncio.create_task(model.say("It is on its way to you.", seconds=8))
        await eventually(lambda: phone.returned)
        await model.caller_says("I want a refund", seconds=0)
        await eventually(lambda: phone.cleared_at)
        await answer

        proposal = await ask(model, "create_refund", order_id="1001", amount=20)
        assert proposal["status"] == "needs_confirmation"
        await model.say(proposal["read_back"], seconds=0.3)
        await asyncio.sleep(0.5)
        assert refunds() == []
        await phone.press("1")
        await phone.press("1")
        await eventually(refunds)

        await ask(model, "end_call")
        await model.say("Goodbye.", seconds=0.3)
        assert (await phone.closed())[0] == 1000
        assert [verb.tag for verb in await twiml(site, phone.then_url)] == ["Hangup"]
    assert refunds() == [("1001", 2000)]
    # Twilio drops a stream that sends it anything else.
    shapes = {(*message, *message.get(message["event"], ())) for message in phone.messages}
    assert shapes == {
        ("event", "streamSid", "media", "payload"),
        ("event", "streamSid", "mark", "name"),
        ("event", "streamSid"),
    }
    assert {message["streamSid"] for message in phone.messages} == {"MZ1"}


def refunds():
    with closing(sqlite3.connect("meantime-demo.db")) as shop:
        return shop.execute("SELECT order_id, cents FROM refunds").fetchall()


@pytest.mark.parametrize("hertz", [300, 1000, 3400])
def test_the_callers_sound_is_doubled_faithfully_and_none_is_held_back(hertz):
    mulaw, decoder = audioop.lin2ulaw(tone(hertz, 1, 8000).tobytes(), 2), CallerAudioDecoder()
    cuts = [0, 0, 1, 8, *range(160, 8001, 160)]
    pieces = [mulaw[start:end] for start, end in pairwise(cuts)]
    converted = [decoder.convert(piece) for piece in pieces]
    assert [len(pcm) for pcm in converted] == [4 * len(piece) for piece in pieces]
    two_ms_behind = np.frombuffer(b"".join(converted), "<i2")[32:].astype(float)
    assert abs(two_ms_behind - tone(hertz, 1, 16_000)[:-32])[32:].max() < 300


def test_the_loudest_sound_is_clipped_and_does_not_wrap_round():
    step = np.frombuffer(CallerAudioDecoder().convert(b"\x00" * 80 + b"\x80" * 80), "<i2")
    assert step[192:].min() > 25_000


async def test_the_model_hears_the_caller_at_16_khz():
    async with served(telephone=line()) as site:
        phone = await ring(site)
        await phone.speak(audioop.lin2ulaw(tone(440, 0.7, 8000).tobytes(), 2))

        def heard():
            inputs = (message.get("realtimeInput", {}) for message in phone.model.received)
            chunks = [each["audio"]["data"] for each in inputs if "audio" in each]
            return b"".join(base64.b64decode(c) if isinstance(c, str) else c for c in chunks)

        await eventually(lambda: len(heard()) >= 16_000)
        spectrum = abs(np.fft.rfft(np.frombuffer(heard()[:16_000], "<i2")))
        assert spectrum.argmax() * 2 == 440
        await phone.send("stop", accountSid="AC1", callSid="CA1")
        await phone.model.closed()


async def test_barge_in_after_generation_has_ended_clears_the_phone():
    async with served(telephone=line()) as site:
        phone = await ring(site)
        for second in range(8):
            await phone.model.send(speech(1, f"Part {second}. "))
        await phone.model.send(content(generationComplete=True, turnComplete=True))
        await eventually(lambda: len(phone.returned) >= 3)
        await phone.model.caller_starts()
        await eventually(lambda: phone.cleared_at)
        await asyncio.sleep(0.3)
        assert phone.messages[-1]["event"] == "clear"
        assert len(phone.frames) < 4 * 50
        (coordinator,) = (driver.coordinator for driver in site.agent._live)
        assert "Part 0" in str(coordinator.handover.history())
        assert "Part 7" not in str(coordinator.handover.history())


@pytest.mark.slow
async def test_the_runtime_is_told_of_each_mark_that_returns(monkeypatch):
    played = []
    monkeypatch.setattr(Conversation, "played", lambda self, mark: played.append(str(mark)))
    async with served(telephone=line()) as site:
        phone = await ring(site)
        phone.delay = 0.3
        await phone.model.send(speech(0.6))
        await eventually(lambda: len(phone.frames) >= 30)
        marks = [message["mark"]["name"] for message in phone.messages if "mark" in message]
        assert played == phone.returned[: len(played)]
        await eventually(lambda: played == marks)
        assert marks


async def test_small_uneven_chunks_reach_the_phone_as_whole_frames():
    async with served(telephone=line()) as site:
        phone = await ring(site)
        for chunk in uneven(tone(400, 0.5, 24_000)):
            await phone.model.send(spoken(chunk))
        await eventually(lambda: len(phone.frames) >= 25)
        assert {len(frame) for frame in phone.frames} == {160}


def uneven(sound):
    sizes, start = random.Random(36), 0
    while start < len(sound):
        yield sound[start : (start := start + sizes.randint(7, 1100))].tobytes()


def test_uneven_chunks_that_come_late_play_without_a_hole_or_a_click():
    encoder, frames, jitter = AgentAudioEncoder(), [], random.Random(1)
    now = due = 1.0
    plays_until = None

    def release(at):
        nonlocal plays_until
        for frame in encoder.release(now=at)[0]:
            assert plays_until is None or at <= plays_until
            plays_until = (plays_until or at) + 0.02
            frames.append(frame)

    for mark, chunk in enumerate(uneven(tone(400, 2, 24_000))):
        now = max(now, due + jitter.uniform(0, 0.03))
        while encoder.deadline and encoder.deadline <= now:
            release(encoder.deadline)
        encoder.add(chunk, mark, now=now)
        release(now)
        due += len(chunk) / 48_000
    release(encoder.deadline)
    assert encoder.deadline is None
    assert [len(frame) for frame in frames] == [160] * 100
    assert abs(samples(frames) - tone(400, 2, 8000))[80:-80].max() < 400


def test_sound_above_the_line_s_band_does_not_fold_into_it():
    encoder = AgentAudioEncoder()
    encoder.add(tone(6000, 1, 24_000).tobytes(), 1, now=1.0)
    assert abs(samples(encoder.rest())[80:-80]).max() < 80


@pytest.mark.slow
async def test_the_stream_stays_open_until_the_goodbye_has_played():
    async with served(leaving.end_call, telephone=line()) as site:
        phone = await ring(site)
        phone.delay = 0.7
        await ask(phone.model, "end_call")
        await phone.model.say("Goodbye.", seconds=0.3)
        await phone.closed()
        assert len(phone.frames) >= 15
        assert time.perf_counter() >= phone.plays_until - 0.01
        assert not phone.cleared_at
        await twiml(site, phone.then_url)


async def transferred(site, document=None):
    phone = await stream(site, document or await twiml(site))
    model = await site.emulator.session()
    await ask(model, "transfer_to_staff", summary="Wants a person.")
    await model.say("One moment.", seconds=0.05)
    await phone.closed()
    return phone.then_url


@pytest.mark.parametrize(
    ("settings", "path", "text"),
    [
        (line(), "Dial/Number", DESK),
        (line("sip:desk@pbx.example"), "Dial/Sip", "sip:desk@pbx.example"),
        (line("queue:bikes & <parts>"), "Enqueue", "bikes & <parts>"),
        (line(transfers={"other": DESK}, fallback="other"), "Dial/Number", DESK),
    ],
)
async def test_a_transfer_goes_only_where_the_application_said(settings, path, text):
    async with served(leaving.transfer_to_staff, telephone=settings) as site:
        assert (await twiml(site, await transferred(site))).findtext(path) == text


@pytest.mark.slow
async def test_webhook_stream_and_transfer_may_each_land_on_another_node():
    async with (
        served(telephone=line()) as one,
        served(leaving.transfer_to_staff, telephone=line()) as other,
    ):
        document = await twiml(one)
        url = await transferred(other, document)
        assert (await twiml(one, url)).findtext("Dial/Number") == DESK
        assert await (await stream(one, document)).closed() == (1008, "unauthorized")


async def test_with_the_ledger_down_twilio_is_sent_round_to_the_node_that_knows():
    down = {"ledger": "sqlite:///no/such/folder.db"}
    async with (
        served(agent=down, telephone=line()) as one,
        served(leaving.transfer_to_staff, agent=down, telephone=line()) as other,
    ):
        url = await transferred(other, await twiml(one))
        url = (await twiml(one, url)).findtext("Redirect")
        assert (await twiml(other, url)).findtext("Dial/Number") == DESK


async def test_a_draining_node_leaves_new_calls_to_the_others():
    async with served(telephone=line(fallback="support-desk")) as site:
        document = await twiml(site)
        await site.app.drain()
        with pytest.raises(InvalidStatus, match="503"):
            await stream(site, document)
        document = await twiml(site)
        for _ in range(routes.MAX_RING_HOPS):
            assert document.find("Connect") is None
            document = await twiml(site, document.findtext("Redirect"))
        assert document.findtext("Dial/Number") == DESK


async def test_a_call_whose_stream_never_opened_goes_to_the_fallback():
    async with served(telephone=line(fallback="support-desk")) as site:
        document = await twiml(site)
        for _ in range(routes.MAX_HOPS + 1):
            document = await twiml(site, document.findtext("Redirect"))
        assert document.findtext("Dial/Number") == DESK


async def test_a_call_that_the_model_refuses_goes_to_the_fallback():
    async with served(telephone=line(fallback="support-desk")) as site:
        site.emulator.refuse_next(403)
        phone = await stream(site, await twiml(site))
        assert await phone.closed() == (1011, "model_error")
        assert (await twiml(site, phone.then_url)).findtext("Dial/Number") == DESK


async def test_a_drain_waits_until_twilio_has_asked_where_to_transfer():
    async with served(leaving.transfer_to_staff, telephone=line()) as site:
        url = await transferred(site)
        drain = asyncio.create_task(site.app.drain())
        await asyncio.sleep(0.1)
        assert not drain.done()
        assert (await twiml(site, url)).findtext("Dial/Number") == DESK
        await drain


async def test_past_a_limit_the_caller_hears_an_apology():
    async with served(telephone=line(), max_calls_per_caller=1) as site:
        phones = [await ring(site), await ring(site, "CA2", From="anonymous")]
        phones.append(await ring(site, "CA3", From="anonymous"))
        assert [verb.tag for verb in await twiml(site, CallSid="CA4")] == ["Say", "Hangup"]
        for phone in phones:
            await phone.send("stop")
            await phone.closed()


async def test_only_requests_that_twilio_signed_are_answered():
    async with served(telephone=line()) as site:
        bystander = await talk(site)
        url = f"{PUBLIC}/twilio/voice"
        signed = {"X-Twilio-Signature": (await webhook(site)).request.headers["x-twilio-signature"]}
        refused = [
            await webhook(site, key="another token"),
            await webhook(site, f"{PUBLIC}/twilio/calls/CA1", key="another token"),
            await site.http.post("/twilio/voice", data={"CallSid": "CA1"}),
            await site.http.post("/twilio/voice", data={"CallSid": "CA2"}, headers=signed),
            await site.http.post("/twilio/voice", content=b"\xff=%ff&&", headers=signed),
        ]
        assert [response.status_code for response in refused] == [403] * 5
        assert (await site.http.post("/twilio/voice", content=bytes(70_000))).status_code == 413

        await twiml(site, f"{url}?shop=a%20b", CallerName="Zoë & <Co>")
        signature = RequestValidator(AUTH_TOKEN).compute_signature(f"{url}?CallSid=CA1", {})
        headers = {"X-Twilio-Signature": signature}
        assert "<Stream" in (await site.http.get("/twilio/voice?CallSid=CA1", headers=headers)).text
        await still_works(bystander)


async def test_a_webhook_may_be_signed_with_any_shared_key(monkeypatch):
    monkeypatch.setenv("TWILIO_SHARED_KEYS", "old-secret, new-secret,")
    async with served(telephone=line()) as site:
        for secret, used, named, status in [
            ("old-secret", "HMAC_SHA256", "HMAC_SHA256", 200),
            ("new-secret", "HMAC_SHA256", "HMAC_SHA256", 200),
            ("new-secret", "HMAC_SHA1", "HMAC_SHA1", 200),
            (AUTH_TOKEN, "HMAC_SHA1", "HMAC_SHA1", 200),
            ("another", "HMAC_SHA256", "HMAC_SHA256", 403),
            ("", "HMAC_SHA256", "HMAC_SHA256", 403),
            ("new-secret", "HMAC_SHA1", "HMAC_SHA256", 403),
            ("new-secret", "HMAC_SHA1", "NONE", 403),
        ]:
            for path in ("/twilio/voice", "/twilio/calls/CA1"):
                form, signer = {"CallSid": "CA1"}, RequestValidator(secret)
                headers = {
                    "X-Twilio-Signature": signer.compute_signature(PUBLIC + path, form, used),
                    "X-Twilio-Webhooks-Signature-Settings": f"key=k1,algorithm={named}",
                }
                response = await site.http.post(path, data=form, headers=headers)
                assert response.status_code == status, (secret, used, named)
        await twiml(site)


async def test_kubernetes_keeps_a_full_node_for_its_fallback_and_drops_a_draining_one():
    manifest = (Path(__file__).parents[3] / "deploy/kubernetes.yaml").read_text()
    [container] = next(yaml.safe_load_all(manifest))["spec"]["template"]["spec"]["containers"]
    probe = container["readinessProbe"]["httpGet"]["path"]
    async with served(telephone=line(fallback="support-desk"), max_calls=1) as site:

        async def asked(path):
            response = await site.http.get(path)
            return response.status_code, response.json()["status"]

        assert await asked(probe) == (200, "ok")
        await talk(site)
        assert [await asked(probe), await asked("/readyz")] == [(200, "busy"), (503, "busy")]
        document = await twiml(site)
        for _ in range(routes.MAX_RING_HOPS):
            document = await twiml(site, document.findtext("Redirect"))
        assert document.findtext("Dial/Number") == DESK
        site.app._service.admission.draining = True
        assert await asked(probe) == (503, "draining")


async def test_a_webhook_of_thousands_of_fields_is_refused_before_its_signature_is_worked_out():
    async with served(telephone=line()) as site:
        await twiml(site, **{f"Field{n}": "1" for n in range(150)})
        assert (await webhook(site, **{str(n): "1" for n in range(2000)})).status_code == 403


async def test_only_the_webhook_authorizes_a_stream_and_only_once(monkeypatch):
    async with served(telephone=line()) as site:
        bystander, document = await talk(site), await twiml(site)
        assert all(len(p.get("name") + p.get("value")) < 500 for p in document.iter("Parameter"))
        with monkeypatch.context() as patch:
            patch.setattr("meantime.server.telephone.tickets.TICKET_SECONDS", -1)
            expired = await twiml(site)
        forged = routes.Tickets("another token", None).issue("CA1")
        refused = [
            await stream(site, document, ticket=""),
            await stream(site, document, ticket=forged),
            await stream(site, document, sid="CA2"),
            await stream(site, expired),
        ]
        phone = await stream(site, document)
        await site.emulator.session()
        refused.append(await stream(site, document))
        assert [await each.closed() for each in refused] == [(1008, "unauthorized")] * 5
        await phone.send("stop")
        await still_works(bystander)


async def test_a_malformed_stream_is_closed_and_an_unknown_message_is_not():
    async with served(telephone=line()) as site:
        bystander = await talk(site)
        alaw = await stream(site, await twiml(site), encoding="audio/x-alaw")
        assert await alaw.closed() == (1007, "bad_audio")
        media = '{"event": "media", "media": {"payload": "%s"}}'
        for message, close in [
            ("{not json", (1007, "bad_message")),
            (media % "?", (1007, "bad_message")),
            (media % ("A" * 40_000), (1009, "too_large")),
            ("x" * 70_000, (1009, "too_large")),
        ]:
            phone = await ring(site)
            await phone.send("novelty")
            await phone.press("w")
            await phone.send("mark", name="not ours")
            await phone.model.say("Hello.", seconds=0.05)
            await eventually(lambda phone=phone: phone.frames)
            await phone.socket.send(message)
            assert await phone.closed() == close
            assert (await twiml(site, phone.then_url)).find("Say") is not None
        await still_works(bystander)


@pytest.mark.parametrize(
    ("url", "options", "complaint"),
    [
        ("voice.example", {}, "https://"),
        ("http://voice.example", {}, "https://"),
        (PUBLIC, {"auth_token": None}, "TWILIO_AUTH_TOKEN"),
        (PUBLIC, {"shared_keys": ["secret", " "]}, "none of them empty"),
        (PUBLIC, {"shared_keys": {"id": "secret"}}, "list of the keys' secrets"),
        (PUBLIC, {"transfers": {"desk": "555 0100"}}, "country code"),
        (PUBLIC, {"transfers": {"desk": DESK}, "fallback": "dsk"}, "Did you mean desk"),
    ],
)
def test_settings_that_cannot_work_say_why(url, options, complaint, monkeypatch):
    monkeypatch.delenv("TWILIO_AUTH_TOKEN", raising=False)
    with pytest.raises(ConfigError, match=complaint):
        Twilio(url, **{"auth_token": AUTH_TOKEN} | options)
