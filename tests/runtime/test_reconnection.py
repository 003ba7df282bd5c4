"""The call outlives the socket."""

import asyncio
import base64
from functools import partial

import pytest

from meantime import ModelError, Risk, events
from meantime.emulator import Quirks, Script
from meantime.emulator.live.refusals import AUDIO_REFUSED
from tests import harness
from tests.harness import V2_5, content, now, speech, tool_call
from tests.support.continuity import lookup, notices, reconnected, texts
from tests.support.writes import TWENTY, Bank, agreed

pytestmark = pytest.mark.looptime
# What the model leaves unsaid is the subject here.
call = partial(harness.call, silent=True)
LOOK = "/call lookup"


def answers(line):
    return [words for words in line.said("agent") if "price" in words]


@pytest.mark.parametrize("blocking", [False, True])
@pytest.mark.parametrize("ids_survive", [False, True])
@pytest.mark.parametrize("lands_in_the_gap", [False, True])
async def test_a_result_that_outlives_its_connection_is_spoken_once(
    blocking, ids_survive, lands_in_the_gap
):
    runs = []
    tools = [lookup(2 if lands_in_the_gap else 7, runs, blocking=blocking)]
    async with call(
        *tools, script=Script(), quirks=Quirks(call_ids_survive_resume=ids_survive)
    ) as line:
        line.conversation.send_text(LOOK)
        called = await line.until(events.ToolCalled)
        line.emulator.refuse_next(503, 429, 503, 503)
        line.model.drop()
        await reconnected(line)
        await line.until(events.Idle)
        (closer,) = line.model.received[1]["toolResponse"]["functionResponses"]
        assert (closer["id"], closer["response"]["status"]) == (called.call_id, "pending")
        assert (len(answers(line)), runs) == (1, ["x"])
        await line.turn("Are you there?")
        assert "no rule" in line.said("agent")[-1]
        assert line.conversation.facts[0].certainty == "known"


async def test_a_result_is_answered_on_its_own_connection_before_a_move():
    async with call(lookup(2), script=Script()) as line:
        line.conversation.send_text(LOOK)
        await line.until(events.ToolCalled)
        await line.model.go_away(60)
        old = await reconnected(line)
        assert [result["response"]["status"] for result in old.results] == ["ok"]
        assert len(answers(line)) == 1 and line.model.results == []
        assert (await old.closed())[0] == 1000 and line.model.resumed


async def test_go_away_has_its_own_timer_and_open_calls_are_answered_pending_first():
    async with call(lookup(40, timeout=60), script=Script()) as line:
        line.conversation.send_text(LOOK)
        await line.until(events.ToolCalled)
        await line.model.go_away(20)
        asked = now()
        old = await reconnected(line)
        assert 10 < now() - asked < 20
        assert [result["response"]["status"] for result in old.results] == ["pending"]
        await line.until(events.Idle)
        assert len(answers(line)) == 1


async def test_a_move_waits_for_the_caller_to_finish():
    async with call(script=Script()) as line:
        await line.model.caller_starts()
        await line.model.go_away(60)
        await asyncio.sleep(20)
        assert not line.of(events.Reconnected)
        await line.model.caller_stops("That was a long story.")
        await reconnected(line)
        assert len(line.said("agent")) == 1 and not line.of(events.ClearPlayback)


async def test_a_socket_closed_by_audio_during_a_call_is_recovered():
    async with call(
        lookup(), script=Script(), quirks=Quirks(audio_during_call_closes=True)
    ) as line:
        line.conversation.send_text(LOOK)
        for _ in range(100):
            line.conversation.send_audio(bytes(3200))
            await asyncio.sleep(0.1)
        assert (len(answers(line)), len(line.of(events.Reconnected)), line.error) == (1, 1, None)


async def test_a_close_right_after_the_result_loses_nothing_and_repeats_no_write():
    bank = Bank()
    async with call(bank.tool(confirm=False), script=Script()) as line:
        line.conversation.send_text('/call refund {"order_id": "A17", "amount": 20}')
        await line.model.next_result()
        await line.model.close(1011, "Internal error encountered.")
        await reconnected(line)
        await line.until(events.Idle)
        assert "receipt" in line.said("agent")[-1]
        await line.turn('/call refund {"order_id": "A17", "amount": 20}')
        assert len(bank.refunds) == 1


@pytest.mark.parametrize(("delay", "drops"), [(30, 0), (100, 1)])
async def test_a_slow_pong_is_no_reason_to_close_but_a_missing_one_is(delay, drops):
    async with call(quirks=Quirks(pong_delay=delay)) as line:
        await asyncio.sleep(110)
        reasons = [event.reason for event in line.of(events.Reconnected)]
        assert len(reasons) == drops and all("meantime closed" in reason for reason in reasons)


@pytest.mark.parametrize(
    "quirks",
    [
        Quirks(resume="not_found"),
        Quirks(resume="invalid"),
        Quirks(resume="mute"),
        Quirks(handles="never"),
    ],
)
async def test_without_a_usable_session_it_starts_afresh_from_the_transcript_with_no_greeting(
    quirks,
):
    bank = Bank()
    options = {
        "script": Script(),
        "quirks": quirks,
        "greeting": "Welcome.",
        "history": [("user", "Earlier.")],
    }
    async with call(lookup(1), bank.tool(confirm=False), **options) as line:
        await line.until(events.Idle)
        await line.turn(LOOK)
        await line.turn('/call refund {"order_id": "A17", "amount": 20}')
        line.model.drop()
        await asyncio.sleep(3)
        await line.turn("Are you there?")
        while (fresh := await line.emulator.session()).resumed:
            pass
        seeded = repr(fresh.history)
        assert all(
            part in seeded for part in ("Earlier.", "Welcome.", LOOK, '"price": 42', '"receipt": 1')
        )
        assert fresh.results == [] and line.said("agent").count("Welcome.") == 1
        assert "no rule" in line.said("agent")[-1] and line.error is None
        assert line.of(events.Reconnected)[-1].resumed is False


async def test_a_fresh_session_never_gets_an_old_id_and_may_use_it_again():
    runs = []
    async with call(
        lookup(3, runs), quirks=Quirks(handles="never", stray_result="refused")
    ) as line:
        await line.model.send(tool_call(("a", "lookup", {"key": "old"})))
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await line.model.call("lookup", {"key": "new"}, id="a")
        assert (await line.result())["response"]["result"]["key"] == "new"
        await line.model.say("Here is the new one.")
        await asyncio.sleep(5)
        assert [n["outcome"]["result"]["key"] for n in notices(line.model, "outcome")] == ["old"]
        assert len({fact.call_id for fact in line.conversation.facts}) == 2


async def test_a_handle_is_not_used_once_the_service_says_that_it_would_lose_turns():
    async with call(lookup(blocking=True), model=V2_5, script=Script()) as line:
        line.conversation.send_text(LOOK)
        await line.until(events.ToolCalled)
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await line.until(events.Idle)
        assert not line.model.resumed and len(answers(line)) == 1


async def test_words_that_the_drop_left_unanswered_are_answered_after_it():
    async with call(script=Script()) as line:
        await line.model.caller_says("Is anyone there?")
        await asyncio.sleep(0.05)
        line.model.drop()
        await reconnected(line)
        await line.until(events.Idle)
        assert notices(line.model, "resume")[0]["caller_said"] == "Is anyone there?"
        assert len(line.said("agent")) == 1


def audio_of(session):
    blobs = [
        m["realtimeInput"]["audio"]["data"]
        for m in session.received
        if "audio" in m.get("realtimeInput", {})
    ]
    return b"".join(blob if isinstance(blob, bytes) else base64.b64decode(blob) for blob in blobs)


@pytest.mark.parametrize("vertexai", [False, True])
async def test_caller_audio_is_kept_across_the_gap_and_on_vertex_replayed(vertexai):
    async with call(gemini={"vertexai": vertexai}) as line:
        for number in range(1, 60):
            line.conversation.send_audio(bytes([number, 0]) * 1600)
            await asyncio.sleep(0.1)
            if number == 25:
                line.emulator.refuse_next(503, 503, 503)
                line.model.drop()
        old = await reconnected(line)
        before, after = (list(audio_of(session)[::3200]) for session in (old, line.model))
        assert before == list(range(1, 26)) and after == list(range(after[0], 60))
        # Without replay, what is written before the drop is noticed is lost with the socket.
        assert after[0] in (range(11, 26) if vertexai else [26, 27])


async def test_manual_speech_is_marked_again_on_the_new_connection():
    async with call(gemini={"activity_detection": "manual"}) as line:
        line.conversation.start_speech()
        line.conversation.send_audio(bytes(640))
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        line.conversation.send_audio(bytes(640))
        line.conversation.end_speech()
        await asyncio.sleep(0.1)
        assert [next(iter(m)) for m in line.sent("realtimeInput")] == [
            "activityStart",
            "audio",
            "activityEnd",
        ]


async def test_a_reconnect_voids_a_spoken_yes():
    bank = Bank()
    async with call(bank.tool()) as line:
        await agreed(line)
        line.model.drop()
        await reconnected(line)
        await line.model.next_text()
        assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"


async def test_silence_ends_the_callers_turn_when_their_audio_simply_stops():
    async with call(script=Script()) as line:
        line.conversation.send_audio(b"\x00\x40\x00\xc0" * 8000)
        await asyncio.sleep(4)
        assert line.of(events.SpeechEnded) and line.of(events.Audio)


async def test_a_muted_call_is_kept_alive():
    async with call() as line:
        await asyncio.sleep(600)
        assert not line.of(events.Reconnected) and len(audio_of(line.model)) < 4 * 32_000


@pytest.mark.parametrize(
    ("code", "reason", "then"),
    [
        (1000, "", "resumed"),
        (1008, "The operation was aborted.", "resumed"),
        (1011, "Deadline expired before operation could complete.", "resumed"),
        (1011, "The service is not available.", "resumed"),
        (1007, "Voice x is not available.", "fatal"),
        (1008, "BidiGenerateContent session not found", "afresh"),
        (1007, "Precondition check failed.", "afresh"),
        (1007, AUDIO_REFUSED, "resumed"),
        (1007, "That is not supported.", "fatal"),
        (1007, "API key not valid.", "fatal"),
        (1007, 'Unknown name "x"', "fatal"),
        (1011, "You exceeded your current quota", "fatal"),
    ],
)
async def test_closes_are_classified_by_code_and_reason(code, reason, then):
    async with call() as line:
        await line.model.close(code, reason)
        await asyncio.sleep(5)
        happened = [
            "resumed" if event.resumed else "afresh" for event in line.of(events.Reconnected)
        ]
        assert (happened or [isinstance(line.error, ModelError) and "fatal"]) == [then]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (1007, "Precondition check failed."),
        (1008, "Operation is not implemented, or supported, or enabled."),
    ],
)
async def test_some_closes_are_forgiven_once(code, reason):
    async with call() as line:
        await line.model.close(code, reason)
        await reconnected(line)
        await line.model.close(code, reason)
        await asyncio.sleep(5)
        assert reason.rstrip(".") in str(line.error)


async def test_a_setup_that_has_worked_is_dialled_again_after_not_supported():
    async with call(script=Script()) as line:
        await line.turn("Hello.")
        await line.model.close(1007, "That is not supported.")
        await reconnected(line)
        await line.turn("Still there?")
        assert len(line.said("agent")) == 2 and line.model.history


async def test_audio_that_is_refused_again_gets_a_new_session_and_realtime_text():
    async with call(script=Script(), quirks=Quirks(audio_after_content_closes=True)) as line:
        for _ in range(4):
            line.conversation.send_text("Hello.")
            line.conversation.send_audio(bytes(640))
            await asyncio.sleep(3)
        assert [event.resumed for event in line.of(events.Reconnected)] == [True, False]
        assert line.said("agent") and not line.error


async def test_audio_that_is_always_refused_ends_in_an_error():
    async with call() as line:
        for _ in range(8):
            await line.model.close(1007, AUDIO_REFUSED)
            await reconnected(line)
        await line.model.close(1007, AUDIO_REFUSED)
        await asyncio.sleep(1)
        assert "Gave up" in str(line.error) and "CONTENT_TYPE_AUDIO" in str(line.error)


async def test_retries_are_bounded_and_end_in_one_clear_error():
    async with call() as line:
        line.emulator.refuse_next(*[503] * 50)
        line.model.drop()
        dropped = now()
        await line.until(events.Ended)
        await asyncio.sleep(0)
        assert 5 < now() - dropped < 25
        assert "Gave up after 8 attempts" in str(line.error) and "503" in str(line.error)


async def test_refused_scheduling_is_left_out_from_then_on():
    async with call(lookup(1), script=Script(), quirks=Quirks(scheduling_refused=True)) as line:
        for _ in range(2):
            await line.turn(LOOK)
        assert (len(answers(line)), len(line.of(events.Reconnected))) == (2, 1)


@pytest.mark.parametrize("quirks", [Quirks(seeding_refused=True), Quirks(client_content="refused")])
async def test_history_goes_in_the_instructions_only_if_seeding_is_refused_twice(quirks):
    async with call(script=Script(), quirks=quirks, history=[("user", "I am Sam.")]) as line:
        await asyncio.sleep(1)
        await line.turn("Who am I?")
        for _ in range(1 + quirks.seeding_refused):
            line.model = await asyncio.wait_for(line.emulator.session(), 10)
        in_instructions = "I am Sam." in str(line.model.setup["systemInstruction"])
        assert in_instructions == quirks.seeding_refused
        assert ("I am Sam." in str(line.model.history)) != in_instructions
        assert len(line.said("agent")) == 1 and texts(line.model)


async def test_speech_that_was_cut_off_by_a_drop_is_finished():
    async with call(lookup(risk=Risk.READ_FAST)) as line:
        await line.model.send(speech(2, "The first half"))
        await asyncio.sleep(0.1)
        line.model.drop()
        await reconnected(line)
        await asyncio.sleep(3)
        assert line.seconds_heard() == pytest.approx(2) and notices(line.model, "resume")


async def test_usage_adds_up_across_connections_and_snapshots_count_once():
    async with call() as line:
        for counts in ([10, 30], [5]):
            for count in counts:
                await line.model.send(speech(0.1) | {"usageMetadata": {"promptTokenCount": count}})
            await line.model.send(content(turnComplete=True))
        await line.model.send(content(turnComplete=True))
        await line.model.send({"usageMetadata": {"promptTokenCount": 100}})
        await asyncio.sleep(1)
        line.model.drop()
        await reconnected(line)
        audio = [{"modality": "AUDIO", "tokenCount": 1_000_000}]
        report = {"responseTokenCount": 1_000_000, "responseTokensDetails": audio}
        await line.model.send(content(turnComplete=True) | {"usageMetadata": report})
        await asyncio.sleep(1)
        stats = line.conversation.stats
        assert [e.usage.total_tokens for e in line.of(events.UsageReported)] == [
            30,
            5,
            100,
            1_000_000,
        ]
        assert (stats.usage.input_tokens, stats.reconnects) == (135, 1)
        assert stats.estimated_dollars == pytest.approx(12, abs=0.01)
