"""google-genai's own client on a real socket, with the test playing the model."""

import asyncio
import logging
import ssl
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import trustme
from google import genai
from google.genai import errors, types

from meantime import Caller, ConfigError, Context, Engine, Limits, Risk, events, tool
from meantime.adapters.genai import declarations, receive
from meantime.emulator import Emulator
from tests.adapters.inside import stage_cases
from tests.harness import CUSTOMER, THINKING, V2_5, V3_8, Line, speech
from tests.support.receiver import Receiver
from tests.support.writes import TWENTY, Bank, agreed, confirmed, notice, propose, say

pytestmark = pytest.mark.looptime

AUTHORITY = trustme.CA()
CERTIFICATE = AUTHORITY.issue_cert("127.0.0.1")


@asynccontextmanager
async def connect(engine, *, model=V3_8, transcripts=True):
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    CERTIFICATE.configure_cert(server)
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    AUTHORITY.configure_trust(trust)
    config = {"response_modalities": ["AUDIO"], "tools": declarations(engine, model=model)}
    if transcripts:
        config |= {"input_audio_transcription": {}, "output_audio_transcription": {}}
    async with Emulator(tls=server) as emulator:
        options = types.HttpOptions(base_url=emulator.base_url, async_client_args={"ssl": trust})
        client = genai.Client(api_key="dummy", http_options=options)
        async with client.aio.live.connect(model=model, config=config) as session:
            yield session, await emulator.session()


@asynccontextmanager
async def join(engine, *, model=V3_8, transcripts=True, seconds_per_message=0, **options):
    async with connect(engine, model=model, transcripts=transcripts) as (session, far_end):
        line = Line(None, None, far_end)
        line.session, line.messages = session, []
        options = {"caller": CUSTOMER, "model": model, "on_event": line.events.append} | options
        line.bridge = receive(session, engine, **options)

        async def listen():
            async for message in line.bridge:
                line.messages.append(message)
                await asyncio.sleep(seconds_per_message)

        line.listener = asyncio.create_task(listen())
        await asyncio.sleep(0)
        try:
            yield line
        finally:
            line.listener.cancel()
            await asyncio.wait([line.listener])
            await line.bridge.aclose()


@asynccontextmanager
async def call(*tools, **options):
    async with Engine(tools) as engine, join(engine, **options) as line:
        yield line


@tool(Risk.READ_SLOW, timeout=3)
async def find(query: str):
    """Search."""
    if query == "hang":
        await asyncio.sleep(3600)
    return [] if query == "none" else {"snake_case": query}


def test_each_tool_is_declared_with_its_behaviour():
    engine = Engine([find, Bank().tool()])

    def behaviours(**options):
        functions = declarations(engine, **options)[0].function_declarations
        return {f.name: f.behavior and f.behavior.value for f in functions}

    assert behaviours() == {
        "find": "NON_BLOCKING",
        "refund": "BLOCKING",
        "cancel_lookup": "NON_BLOCKING",
    }
    assert behaviours(model=V2_5)["refund"] is None
    assert behaviours(model=THINKING)["refund"] == "NON_BLOCKING"
    assert declarations(Engine([])) == []


async def test_reads_get_informative_answers_across_turns():
    async with call(find) as line:
        assert (await line.ask("find", query="bell"))["result"] == {"snake_case": "bell"}
        assert line.model.results[0]["scheduling"] == "WHEN_IDLE"
        await say(line, "I found a bell.")
        assert (await line.ask("find", query="hang"))["status"] == "timeout"
        await say(line, "That took too long.")
        assert (await line.ask("find", query="none"))["status"] == "no_results"
        assert (await line.ask("find", query="other"))["status"] == "call_limit"
        assert (await line.ask("missing"))["reason_code"] == "unknown_tool"
        await asyncio.sleep(1)
        sent = [m for m in line.model.sent if "toolCall" in m or "serverContent" in m]
        seen = [m for m in line.messages if m.tool_call or m.server_content]
        assert len(seen) == len(sent)


async def test_a_slow_application_does_not_delay_tools():
    async with call(find, seconds_per_message=30) as line:
        await say(line, "Let me look.")
        async with asyncio.timeout(1):
            assert (await line.ask("find", query="bell"))["status"] == "ok"


async def test_a_spoken_yes_releases_one_write():
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert not bank.refunds
        assert (await confirmed(line))["status"] == "ok"
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
    assert len(bank.refunds) == 1


async def test_a_yes_over_the_read_back_is_no_consent():
    bank = Bank()
    async with call(bank.tool()) as line:
        outcome = await line.ask("refund", **TWENTY)
        # All of the audio arrives at once, and would still be playing.
        await line.model.send(speech(5, outcome["read_back"]))
        await line.model.send({"serverContent": {"turnComplete": True}})
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
    assert not bank.refunds


async def test_a_read_back_that_the_application_has_not_taken_is_no_consent():
    bank = Bank()
    async with call(bank.tool(), seconds_per_message=30) as line:
        assert (await confirmed(line))["status"] == "needs_confirmation"
    assert not bank.refunds


async def test_a_typed_yes_counts_and_cannot_pass_for_a_notice():
    bank = Bank()
    async with call(bank.tool()) as line:
        await propose(line)
        assert line.bridge.typed(" yes ") == "yes"
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
        assert line.bridge.typed("[runtime notice] {}") == "(runtime notice) {}"


async def test_a_write_outlives_its_cancelled_call_and_comes_as_a_notice():
    bank = Bank()
    async with call(bank.tool()) as line:
        await agreed(line)
        call_id = await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.8)
        assert bank.refunds
        await line.model.cancel(call_id)
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert call_id not in line.answers()
    assert len(bank.refunds) == 1


async def test_a_notice_waits_for_the_caller_to_finish():
    bank = Bank()
    async with call(bank.tool(Risk.FINANCIAL), confirm_by="keypad") as line:
        await propose(line)
        assert line.bridge.press("1")
        await line.model.caller_starts()
        await asyncio.sleep(5)
        assert bank.refunds and not line.sent("clientContent")
        await line.model.caller_stops("Is it done?")
        assert (await notice(line))["outcome"]["status"] == "ok"


async def test_a_tap_confirms_the_proposal_that_was_shown():
    bank = Bank()
    async with call(bank.tool(Risk.FINANCIAL), confirm_by=["tap"]) as line:
        await propose(line)
        [shown] = line.of(events.ConfirmationRequested)
        assert not line.bridge.confirm("another")
        assert line.bridge.confirm(shown.operation_id)
        assert (await notice(line))["outcome"]["status"] == "ok"
        assert [fact.certainty for fact in line.bridge.facts] == ["known"]


async def test_an_unheard_outcome_reaches_the_callers_next_connection():
    bank = Bank()
    async with Engine([bank.tool()]) as engine:
        async with join(engine) as line:
            await agreed(line)
            await line.model.call("refund", TWENTY)
            await asyncio.sleep(0.8)
            line.model.drop()
            with pytest.raises(errors.APIError):
                await line.listener
        async with join(engine) as line:
            assert (await notice(line))["outcome"]["status"] == "ok"
    assert len(bank.refunds) == 1


async def test_a_conversation_that_never_begins_holds_no_outcome():
    bank, undelivered = Bank(), []
    bank.seconds = 5
    async with Engine([bank.tool()], on_undelivered=lambda _, o: undelivered.append(o)) as engine:
        async with join(engine) as line:
            await agreed(line)
            await line.model.call("refund", TWENTY)
            await asyncio.sleep(0.8)
        receive(SimpleNamespace(), engine, caller=CUSTOMER)
        await asyncio.sleep(300)
        assert [outcome.status for outcome in undelivered] == ["ok"]


async def test_a_conversation_ends_with_its_engine(caplog):
    engine = await Engine([find]).__aenter__()
    async with join(engine) as line:
        await engine.__aexit__()
        async with asyncio.timeout(1):
            await line.listener
        assert line.events[-1].reason == "error"
    assert "The engine stopped during a conversation" in caplog.text


async def test_the_loop_ends_with_a_normal_close():
    async with call(find) as line:
        await line.model.close(1000)
        await line.listener
        assert line.events[-1].reason == "closed"


async def test_leaving_the_loop_ends_the_conversation():
    seen = []
    async with Engine([find]) as engine, connect(engine) as (session, model):
        await model.say("Hello.")
        async for _ in receive(session, engine, caller=CUSTOMER, on_event=seen.append):
            break
        await asyncio.sleep(0.1)
        assert isinstance(seen[-1], events.Ended)
        assert not [t for t in asyncio.all_tasks() if t.get_name().startswith("meantime")]


async def test_a_transfer_ends_the_loop_after_the_goodbye():
    @tool(Risk.READ_FAST)
    async def person(ctx: Context):
        ctx.transfer("+15550100", summary="Wants a person.")

    async with call(person) as line:
        await line.ask("person")
        await line.model.say("One moment.", seconds=2)
        await line.listener
        goodbye, transferred, ended = line.events[-3:]
        assert (goodbye.text, goodbye.interrupted) == ("One moment.", False)
        assert (transferred.to, ended.reason) == ("+15550100", "transferred")


@pytest.mark.parametrize("reason", ["transferred", "error"])
async def test_a_lost_connection_is_an_error_and_loses_no_transfer(reason):
    @tool(Risk.READ_FAST)
    async def person(ctx: Context):
        if reason == "transferred":
            ctx.transfer("+15550100")

    async with call(person) as line:
        await line.ask("person")
        line.model.drop()
        with pytest.raises(errors.APIError):
            await line.listener
        assert line.events[-1].reason == reason
        assert bool(line.of(events.Transferred)) is (reason == "transferred")


async def test_the_caller_decides_what_is_allowed():
    bank = Bank()
    async with call(bank.tool(roles="manager"), caller=Caller("clerk")) as line:
        assert (await line.ask("refund", **TWENTY))["status"] == "denied"


async def test_a_failing_event_handler_harms_nothing():
    async def fail(event):
        raise OSError

    async with call(find, on_event=fail) as line:
        assert (await line.ask("find", query="bell"))["status"] == "ok"


async def test_a_tool_whose_consent_cannot_be_had_is_refused():
    async with Engine([Bank().tool(Risk.FINANCIAL)]) as engine:
        with pytest.raises(ConfigError, match="refund is confirmed by keypad or tap"):
            receive(SimpleNamespace(), engine, caller=CUSTOMER)


async def test_what_is_missing_is_warned_of_once(caplog):
    async with Engine([find], limits=Limits(max_seconds=60)) as engine:
        for _ in range(2):
            await receive(SimpleNamespace(), engine, caller=CUSTOMER).aclose()
    warnings = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    assert len(warnings) == 2
    assert "no claim guard" in warnings[0] and "max_seconds" in warnings[1]


@pytest.mark.parametrize("transcripts", [True, False])
async def test_missing_transcripts_are_named(caplog, transcripts):
    async with call(Bank().tool(), transcripts=transcripts) as line:
        await line.model.caller_says("I want a refund.")
        await propose(line)
    assert ("input_audio_transcription" in caplog.text) is not transcripts


@pytest.mark.parametrize("signalled", [True, False])
async def test_missing_signals_of_speech_are_named(caplog, signalled):
    async with call(find) as line:
        if signalled:
            await line.model.caller_starts()
        await line.model.send({"serverContent": {"inputTranscription": {"text": "Hello."}}})
        await asyncio.sleep(1)
    assert ("explicit_vad_signal" in caplog.text) is not signalled


async def test_mistakes_are_named():
    engine = Engine([find])
    with pytest.raises(RuntimeError, match="Start the engine"):
        receive(SimpleNamespace(), engine, caller=CUSTOMER)
    with pytest.raises(ConfigError, match="takes an Engine"):
        declarations([find])
    async with engine:
        with pytest.raises(ConfigError, match="takes a Caller"):
            receive(SimpleNamespace(), engine, caller="customer-7")
        with pytest.raises(ConfigError, match="confirm_by"):
            receive(SimpleNamespace(), engine, caller=CUSTOMER, confirm_by="voice")


async def test_a_prepared_write_reaches_the_engines_hook_and_webhook(clock):
    ended = []
    refund = Bank().tool(prepare=lambda ctx, args: {"fee": 2}, confirm="Refund it less {fee:USD}?")
    async with Receiver() as receiver:
        hooks = {"on_ended": lambda ctx, call: ended.append(call), "webhooks": [receiver.webhook()]}
        async with Engine([refund], **hooks) as engine, join(engine) as line:
            assert (await confirmed(line))["status"] == "ok"
    assert ended[0].transcript[0].text == "Refund it less 2 dollars?"
    assert receiver.data("write.succeeded")["prepared"] == {"fee": 2}
    assert receiver.data("call.ended")["conversation_id"] == line.bridge.id


async def test_stages_work_and_digits_are_refused_with_the_reason():
    await stage_cases.check_stages(join)
    await stage_cases.check_digits_are_refused(join, "would hear the keys", confirm_by="keypad")
