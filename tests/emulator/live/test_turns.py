"""The protocol's rules, with the test playing the model."""

import asyncio
import base64

import pytest

from meantime.emulator import Quirks
from tests.emulator.peer import (
    CUT_OFF,
    DONE,
    MANUAL,
    SILENT_TURN,
    SPOKEN_TURN,
    THINKING,
    V25,
    V31,
    V38,
    VERTEX,
    audio,
    calls,
    chunks,
    order,
    result,
    setup,
    talk,
    transcript,
    typed,
)
from tests.harness import now

pytestmark = pytest.mark.looptime


async def test_without_a_script_the_model_does_nothing_by_itself():
    async with talk() as (peer, session):
        await peer.send(typed("one"))
        assert await peer.exchange({"realtime_input": {"text": "two"}}) == []
        assert [await session.next_text(), await session.next_text()] == ["one", "two"]


async def test_speech_outruns_playback_and_the_turn_ends_when_playback_would():
    text = "These twelve words should take just three seconds to say out loud."
    async with talk() as (peer, session):
        began = now()
        await session.say(text)
        assert now() - began < 0.5
        messages = await peer.until("turnComplete")
        assert now() - began == pytest.approx(3.0)
    sizes = [len(chunk) for chunk in chunks(messages)]
    assert order(messages) == SPOKEN_TURN
    assert transcript(messages) == text
    assert (sizes[0], sum(sizes)) == (2, 3 * 48_000)
    assert len(set(sizes)) > 3
    assert {} in messages
    assert {"serverContent": {}} in messages


async def test_speed_shortens_speech_unless_its_length_is_given():
    async with talk(speed=4) as (peer, session):
        await session.say("one two three four")
        assert len(b"".join(chunks(await peer.settle()))) == 12_000
        await session.say("one", seconds=2)
        assert len(b"".join(chunks(await peer.settle()))) == 96_000


async def test_a_second_turn_waits_for_the_first_to_complete():
    async with talk() as (peer, session):
        began = now()
        await session.say("first", seconds=2)
        await session.call("look")
        assert now() - began == pytest.approx(2)
        assert order(await peer.settle()) == [*SPOKEN_TURN, "toolCall", *SILENT_TURN]


async def test_there_is_no_output_transcript_unless_it_was_asked_for():
    async with talk({"setup": {"model": V38}}) as (peer, session):
        await session.say("hello")
        messages = await peer.settle()
    assert chunks(messages)
    assert transcript(messages) == ""


async def test_input_during_generation_cuts_it_off_with_no_generation_complete():
    async with talk() as (peer, session):
        speaking = asyncio.create_task(session.say("a long story", seconds=20))
        await peer.until("speech")
        messages = await peer.exchange(typed("stop"))
        await speaking
    assert [name for name in order(messages) if name != "speech"] == CUT_OFF


async def test_speech_during_playback_still_interrupts():
    async with talk() as (peer, session):
        await session.say("a story", seconds=5)
        await session.caller_says("Wait.")
        assert order(await peer.settle()) == [
            "speech",
            "generationComplete",
            "ACTIVITY_START",
            *CUT_OFF,
            "inputTranscription",
            "ACTIVITY_END",
        ]


async def test_no_interruption_lets_the_model_finish():
    first = setup(realtimeInputConfig={"activityHandling": "NO_INTERRUPTION"})
    async with talk(first) as (peer, session):
        await session.say("a story", seconds=5)
        await session.caller_says("Wait.")
        assert "interrupted" not in order(await peer.settle())


@pytest.mark.parametrize("interrupts", [True, False])
async def test_whether_unfinished_content_interrupts_is_a_quirk(interrupts):
    async with talk(quirks=Quirks(open_content_interrupts=interrupts)) as (peer, session):
        await session.say("a story", seconds=5)
        messages = await peer.exchange(typed("by the way", complete=False))
    assert ("interrupted" in order(messages)) == interrupts


async def test_a_blocking_batch_holds_the_turn_until_its_last_result():
    async with talk() as (peer, session):
        ids = await session.call_many([("pay", {"n": 1}), ("pay", {"n": 2})])
        speaking = asyncio.create_task(session.say("Paid."))
        messages = await peer.exchange(result(ids[0]))
        assert order(messages) == ["toolCall"]
        assert [call["id"] for call in calls(messages)] == ids
        assert order(await peer.exchange(result(ids[1]))) == SPOKEN_TURN
        await speaking


@pytest.mark.parametrize(
    ("model", "tool", "blocks"),
    [
        (V38, "pay", True),
        (V38, "look", False),
        (V38, "undeclared", False),
        (V31, "look", True),
        (V25, "look", False),
        (V25, "undeclared", True),
    ],
)
async def test_each_model_has_its_own_idea_of_what_blocks(model, tool, blocks):
    async with talk(setup(model)) as (peer, session):
        await session.call(tool)
        assert order(await peer.settle()) == ["toolCall", *([] if blocks else SILENT_TURN)]


@pytest.mark.parametrize(
    "message", [typed("hello?"), {"realtimeInput": {"text": "hello?"}}, audio(0.2)]
)
async def test_new_input_cancels_a_blocking_call_but_not_a_non_blocking_one(message):
    async with talk() as (peer, session):
        await session.call("look")
        blocking = await session.call("pay")
        await peer.settle()
        messages = await peer.exchange(message)
    assert order(messages)[-4:] == ["toolCallCancellation", *CUT_OFF]
    assert {"toolCallCancellation": {"ids": [blocking]}} in messages


async def test_typed_text_can_be_made_to_leave_a_blocking_call_running():
    async with talk(quirks=Quirks(text_cancels_blocking_call=False)) as (peer, session):
        await session.call("pay")
        assert order(await peer.exchange(typed("hello?"))) == ["toolCall"]


async def test_speech_can_be_made_to_cancel_non_blocking_calls():
    async with talk(quirks=Quirks(speech_cancels_non_blocking_calls=True)) as (peer, session):
        id = await session.call("look")
        await session.caller_starts()
        assert {"toolCallCancellation": {"ids": [id]}} in await peer.settle()


async def test_cancelling_the_call_a_turn_waits_for_ends_the_turn():
    async with talk() as (peer, session):
        await session.cancel(await session.call("pay", id="mine"))
        assert order(await peer.settle()) == ["toolCall", "toolCallCancellation", *CUT_OFF]
        assert await peer.exchange(result("mine")) == []


async def test_a_context_update_replaces_the_declarations():
    tools = [{"functionDeclarations": [{"name": "look", "behavior": "BLOCKING"}]}]
    async with talk() as (peer, session):
        await peer.exchange({"contextUpdate": {"tools": {"tools": tools}}})
        await session.call("look")
        assert order(await peer.settle()) == ["toolCall"]


async def test_extended_thinking_is_in_progress_until_the_result_is_spoken():
    async with talk(setup(THINKING)) as (peer, session):
        await session.say("Let me check.")
        id = await session.call("look")
        await peer.send(result(id))
        await session.next_result()
        await session.say("Found it.")
        ends = [
            name
            for name in order(await peer.settle())
            if name in ("IN_PROGRESS", "IDLE", "toolCall")
        ]
    assert ends == ["IN_PROGRESS", "toolCall", "IDLE"]


async def test_seeded_history_is_kept_and_is_no_turn():
    first = setup(history_config={"initial_history_in_client_content": True})
    async with talk(first) as (peer, session):
        for message in typed("Hi", complete=False), typed("Hello", role="model"), typed("Now"):
            await peer.send(message)
        assert await session.next_text() == "Now"
        assert [turn["role"] for turn in session.history] == ["user", "model"]


async def test_client_content_can_be_made_to_vanish():
    async with talk(quirks=Quirks(client_content="ignored")) as (peer, session):
        await peer.send(typed("lost"))
        await peer.send({"realtimeInput": {"text": "heard"}})
        assert await session.next_text() == "heard"


async def test_keys_are_normalised_except_the_applications_own():
    schema = {"type": "OBJECT", "properties": {"order_id": {"type": "STRING", "max_length": "8"}}}
    first = setup(tools=[{"function_declarations": [{"name": "look", "parameters": schema}]}])
    async with talk(first) as (peer, session):
        response = {"id": "1", "response": {"order_id": None}, "will_continue": True}
        await peer.send({"tool_response": {"function_responses": [response]}})
        expected = {"id": "1", "response": {"order_id": None}, "willContinue": True}
        assert await session.next_result() == expected
        assert session.results == [expected]
    [function] = session.setup["tools"][0]["functionDeclarations"]
    assert function["parameters"]["properties"] == {"order_id": {"type": "STRING", "maxLength": 8}}


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("rate", [8000, 16000])
async def test_sound_between_silences_is_one_activity(encode, rate):
    async with talk() as (peer, _):
        for seconds, amplitude in (1, 50), (0.5, 8000), (0.2, 0), (0.3, 8000), (1, 0):
            await peer.send(audio(seconds, amplitude=amplitude, rate=rate, encode=encode))
        assert [message["voiceActivity"] for message in await peer.settle()] == [
            {"type": "ACTIVITY_START", "audioOffset": "1.060s"},
            {"type": "ACTIVITY_END", "audioOffset": "2.500s"},
        ]


@pytest.mark.parametrize(("model", "ends"), [(V31, True), (V38, False)])
async def test_pausing_the_microphone_ends_the_activity_only_before_3_8(model, ends):
    async with talk(setup(model)) as (peer, _):
        await peer.send(audio(0.2))
        messages = await peer.exchange({"realtimeInput": {"audioStreamEnd": True}})
        assert order(messages) == ["ACTIVITY_START"] + ["ACTIVITY_END"] * ends
        assert order(await peer.exchange(audio(0.6, amplitude=0))) == ["ACTIVITY_END"] * (not ends)


async def test_in_manual_mode_markers_count_and_loudness_does_not():
    async with talk(setup(**MANUAL)) as (peer, _):
        assert await peer.exchange(audio(0.2)) == []
        await peer.send({"realtimeInput": {"activityStart": {}}})
        await peer.send(audio(0.2, amplitude=0))
        messages = await peer.exchange({"realtimeInput": {"activityEnd": {}}})
    assert order(messages) == ["ACTIVITY_START", "ACTIVITY_END"]


@pytest.mark.parametrize(("model", "stays_open"), [(V38, True), (V25, True), (V31, False)])
async def test_media_chunks_are_heard_only_by_2_5(model, stays_open):
    async with talk(setup(model)) as (peer, session):
        await session.say("a story", seconds=5)
        await peer.send({"realtimeInput": {"mediaChunks": [audio(0.2)["realtimeInput"]["audio"]]}})
        assert (await peer.close_frame() is None) == stays_open
        assert ("interrupted" in order(session.sent)) == (model == V25)


@pytest.mark.parametrize(
    ("first", "options", "signals"),
    [
        (setup(V25), {}, False),
        (setup(), {"path": VERTEX}, False),
        (setup(explicitVadSignal=True), {"path": VERTEX}, True),
    ],
)
async def test_voice_activity_is_sent_only_where_the_service_sends_it(first, options, signals):
    async with talk(first, **options) as (peer, session):
        await session.caller_says("Hello.")
        names = order(await peer.settle())
    assert "inputTranscription" in names
    assert ("ACTIVITY_START" in names) == signals


@pytest.mark.parametrize(
    ("options", "output"), [({}, "response"), ({"path": VERTEX}, "candidates")]
)
async def test_usage_is_per_turn_and_bills_the_context_again(options, output):
    async with talk(**options) as (peer, session):
        await session.say("one", seconds=4)
        await session.say("two", seconds=2)
        first, second = (m["usageMetadata"] for m in await peer.settle() if order([m]) == DONE)
    assert (first[f"{output}TokenCount"], second[f"{output}TokenCount"]) == (100, 50)
    assert second[f"{output}TokensDetails"] == [{"modality": "AUDIO", "tokenCount": 50}]
    assert second["promptTokenCount"] == pytest.approx(first["totalTokenCount"], abs=1)
