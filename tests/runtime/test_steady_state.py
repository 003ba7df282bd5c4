"""The short cuts that a steady call takes change nothing that can be seen."""

import asyncio
import base64
import json
import random

import pytest
from websockets.asyncio.server import serve

from meantime import Agent, Confirm, Gemini, Risk, events, tool
from meantime.dialogue.output import playback
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.models.gemini.incoming import decode
from tests.harness import CUSTOMER, call, content, speech, tool_call

pytestmark = pytest.mark.looptime


def send_queue(line):
    sounds = [message["audio"] for message in line.sent("realtimeInput") if "audio" in message]
    return [base64.b64decode(sound["data"]) for sound in sounds]


async def test_short_quiet_chunks_go_in_fours_and_the_odd_one_follows():
    chunks = [bytes([number, 0]) * 320 for number in range(1, 11)]
    async with call() as line:
        for chunk in chunks:
            line.conversation.send_audio(chunk)
            await asyncio.sleep(0.02)
        assert send_queue(line) == [chunks[0], b"".join(chunks[1:5]), b"".join(chunks[5:9])]
        await asyncio.sleep(0.35)
        assert b"".join(send_queue(line)).rstrip(b"\0") == b"".join(chunks).rstrip(b"\0")


async def test_speech_and_the_second_after_it_go_without_waiting():
    quiet, voice = bytes([1, 0]) * 320, bytes([0, 9]) * 320
    async with call() as line:
        for chunk in [quiet] * 2 + [voice] * 3 + [quiet] * 57:
            line.conversation.send_audio(chunk)
            await asyncio.sleep(0.02)
        at_once = [quiet + voice, voice, voice, *[quiet] * 49]
        assert send_queue(line) == [quiet, *at_once, quiet * 4, quiet * 4]


async def test_silence_follows_at_once_when_a_short_chunk_comes_after_a_long_one():
    voice = bytes([0, 9]) * 320
    async with call() as line:
        line.conversation.send_audio(voice * 500)
        await asyncio.sleep(1)
        line.conversation.send_audio(voice)
        await asyncio.sleep(0.5)
        assert not any(send_queue(line)[-1])


async def test_speech_in_tiny_chunks_is_still_joined():
    millisecond = bytes([0, 9]) * 16
    async with call() as line:
        for _ in range(21):
            line.conversation.send_audio(millisecond)
            await asyncio.sleep(0.001)
        assert send_queue(line) == [millisecond, millisecond * 10, millisecond * 10]


@pytest.mark.parametrize("kind", ["text", "image"])
async def test_nothing_overtakes_a_held_chunk(kind):
    voice = bytes([1, 0]) * 320
    async with call() as line:
        for _ in range(2):
            line.conversation.send_audio(voice)
            await asyncio.sleep(0.02)
        if kind == "text":
            line.conversation.send_text("Hello.")
        else:
            line.conversation.send_image(b"\x89PNG\r\n\x1a\n" + bytes(16))
        await asyncio.sleep(0.01)
        assert send_queue(line) == [voice, voice]


async def test_with_manual_activity_no_chunk_is_held():
    async with call(gemini={"activity_detection": "manual"}) as line:
        line.conversation.start_speech()
        for _ in range(2):
            line.conversation.send_audio(bytes(640))
            await asyncio.sleep(0.01)
        assert send_queue(line) == [bytes(640)] * 2


@tool(Risk.READ_SLOW)
async def look_up():
    await asyncio.sleep(0.733)
    return "shipped"


@tool(Risk.FINANCIAL, confirm=Confirm("Shall I refund it?", by="keypad"))
async def refund():
    return "refunded"


async def what_the_caller_gets(seed, *, is_held):
    chance = random.Random(seed)
    moves = {
        "sound": (60, lambda n: speech(0.04)),
        "burst": (2, lambda n: speech(0.7)),
        "words": (8, lambda n: speech(0.04, "Let me see. ")),
        "claim": (2, lambda n: speech(0.04, "It costs 55 dollars. ")),
        "read": (1.5, lambda n: tool_call((f"r{n}", "look_up", {}))),
        "end": (3, lambda n: content(generationComplete=True, turnComplete=True)),
        "barge in": (1, lambda n: content(interrupted=True)),
    }
    weights, messages = zip(*moves.values(), strict=True)
    async with call(look_up, refund) as line:
        if is_held:
            await line.model.call("refund", {})
            await line.result()
        began = line.conversation._coordinator.clock()
        # Past the socket, whose delays are real and would make two runs differ.
        coordinator = line.conversation._coordinator
        for number, message in enumerate(chance.choices(messages, weights, k=150)):
            coordinator.on_model_events(decode(json.dumps(message(number))))
            await asyncio.sleep(0.0397)
        await asyncio.sleep(20)
        kinds = events.ClaimCaught | events.ClearPlayback | events.Idle
        return {
            "said": line.said("agent"),
            "moments": [(type(event).__name__, event.at - began) for event in line.of(kinds)],
            "seconds": line.seconds_heard(),
            "dead air": line.conversation.stats.dead_air.total,
        }


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize("seed", range(4))
async def test_pacing_alone_gives_what_a_full_pass_would(seed, is_held, monkeypatch):
    quick = await what_the_caller_gets(seed, is_held=is_held)
    short_cut = "is_gathering_speech" if is_held else "agent_only_speaks"
    monkeypatch.setattr(TurnTracker, short_cut, False)
    full = await what_the_caller_gets(seed, is_held=is_held)
    assert quick["said"] == full["said"] and quick["seconds"] > 0
    assert quick["moments"] == [(kind, pytest.approx(at, abs=0.05)) for kind, at in full["moments"]]
    assert quick["seconds"] == pytest.approx(full["seconds"], abs=0.15)
    assert quick["dead air"] == pytest.approx(full["dead air"], abs=0.15)


@pytest.mark.parametrize("words", ["", "word "])
async def test_held_speech_needs_no_full_pass_and_is_still_let_go(words, monkeypatch):
    async with call(refund) as line:
        await line.model.call("refund", {})
        await line.result()
        coordinator, passes = line.conversation._coordinator, []
        coordinator.on_model_events(decode(json.dumps(speech(0.04, "Shall I refund it? "))))
        with monkeypatch.context() as patch:
            patch.setattr(coordinator, "advance", lambda: passes.append(1))
            for _ in range(24):
                coordinator.on_model_events(decode(json.dumps(speech(0.04, words))))
        assert not passes and not line.seconds_heard()
        # The end of its turn never comes.
        await asyncio.sleep(7.5)
        assert line.said("agent")[0].startswith(f"Shall I refund it? {words * 24}".strip())


@pytest.mark.parametrize("pause", [0.1, 3], ids=["still playing", "at rest"])
async def test_usage_after_new_speech_is_not_taken_for_the_last_turns(pause):
    async with call() as line:
        for message in (speech(2, "One."), content(turnComplete=True)):
            await line.model.send(message)
        await asyncio.sleep(pause)
        await line.model.send(speech(0.04, "Two."))
        for tokens in (100, 150):
            await line.model.send({"usageMetadata": {"promptTokenCount": tokens}})
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(0.1)
        assert line.conversation.usage.total_tokens == 150


async def test_speech_that_outruns_the_buffer_is_stopped_and_the_model_is_told(monkeypatch):
    monkeypatch.setattr(playback, "MAX_BUFFERED_SECONDS", 1)
    async with call() as line:
        for words in ["Let me see. ", *[""] * 50]:
            await line.model.send(speech(0.04, words))
        await line.model.send(content(generationComplete=True, turnComplete=True))
        await asyncio.sleep(3)
        assert 1 <= line.seconds_heard() <= 1 + playback.LEAD
        assert line.sent("clientContent")


async def test_a_message_in_fragments_is_not_overtaken():
    async def model(socket):
        await socket.recv()
        await socket.send('{"setupComplete": {}}')
        await asyncio.sleep(1)
        first, second = (json.dumps(speech(0.04, word)) for word in ("One, ", "two."))
        await socket.send([first[:100], first[100:]])
        await socket.send(second)
        await socket.send(json.dumps(content(turnComplete=True)))
        await socket.wait_closed()

    async with serve(model, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        agent = Agent("Help.", model=Gemini(api_key="dummy", base_url=url))
        async with agent, agent.converse(CUSTOMER) as conversation:
            said = (e async for e in conversation if isinstance(e, events.Transcript) and e.final)
            assert (await anext(said)).text == "One, two."


async def test_a_fault_of_ours_ends_the_call_and_is_not_taken_for_a_lost_connection(monkeypatch):
    async with call() as line:
        monkeypatch.setattr(TurnTracker, "on_model_event", lambda *_: 1 / 0)
        await line.model.send(speech(0.04, "Hello."))
        await asyncio.sleep(5)
        assert isinstance(line.error, ZeroDivisionError)
        assert not line.of(events.Reconnected)
