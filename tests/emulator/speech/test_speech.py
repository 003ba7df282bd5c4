"""The real models, at the wire and through the runtime."""

import array
import asyncio
import base64
import random
import re
import threading
from contextlib import asynccontextmanager

import pytest

from meantime import demo
from meantime.emulator import Emulator, Script
from meantime.emulator.chat.client import Chat
from meantime.emulator.scripted.brain import NOT_CAUGHT
from meantime.emulator.speech import listener, utterances
from tests.emulator.chat.chat_server import says
from tests.emulator.peer import MANUAL, V25, calls, chunks, dial, order, setup, transcript, typed
from tests.emulator.speech.sounds import FOLDER, recording, wav_bytes

pytestmark = pytest.mark.slow

QUIET = bytes(32_000)
LONG = "Your bicycle is ready. " + "The workshop is open from morning until night. " * 6


def sound(pcm, rate=16_000):
    data = base64.b64encode(pcm).decode()
    return {"realtimeInput": {"audio": {"mimeType": f"audio/pcm;rate={rate}", "data": data}}}


def heard(messages):
    contents = (message.get("serverContent", {}) for message in messages)
    return "".join(c["inputTranscription"]["text"] for c in contents if "inputTranscription" in c)


@asynccontextmanager
async def talking(speech, first=None, script=None, **options):
    script = script or Script.load(demo._SCRIPT)
    async with Emulator(script, _speech=speech, **options) as emulator, dial(emulator) as peer:
        await peer.send(first or setup())
        await peer.until("setupComplete")
        yield peer


@pytest.mark.parametrize("rate", [8_000, 16_000, 48_000])
async def test_spoken_numbers_reach_the_tool_as_digits(speech, rate):
    pcm = recording("refund", rate) + bytes(2 * rate)
    async with talking(speech) as peer:
        for start in range(0, len(pcm), 1234):
            await peer.send(sound(pcm[start : start + 1234], rate))
        messages = await peer.until("toolCall")
    assert order(messages)[-4:] == [
        "ACTIVITY_START",
        "inputTranscription",
        "ACTIVITY_END",
        "toolCall",
    ]
    assert calls(messages)[0]["args"] == {"order_id": "1001", "amount": "20"}


async def test_loud_noise_is_not_speech(speech):
    noise = random.Random(1)
    hiss = array.array("h", (round(noise.gauss(0, 2000)) for _ in range(32_000))).tobytes()
    async with talking(speech) as peer:
        await peer.send(sound(hiss + QUIET + recording("yes") + QUIET))
        messages = await peer.until("ACTIVITY_END")
    assert heard(messages) == "Yes, go ahead."


async def test_each_phrase_of_the_transcript_comes_with_its_sound(speech):
    first, second = "Your bicycle is ready.", "The workshop closes early on Friday."
    async with talking(speech, script=Script(otherwise=f"{first} {second}")) as peer:
        await peer.send(typed("Well?"))
        messages = await peer.until("generationComplete")
    assert transcript(messages) == f"{first} {second}"
    cut = next(n for n, message in enumerate(messages) if "workshop" in transcript([message]))
    words = []
    for part in (messages[:cut], messages[cut:]):
        frames = await speech.new_detector().frames(b"".join(chunks(part)), 24_000)
        words.append(await speech.transcribe(b"".join(frame for frame, _ in frames)))
    assert "ready" in words[0] and "Friday" not in words[0]
    assert "Friday" in words[1] and "ready" not in words[1]


async def test_speech_cuts_the_voice_off_and_is_answered(speech):
    script = Script(Script.load(demo._SCRIPT).rules, otherwise=LONG)
    async with talking(speech, script=script) as peer:
        await peer.send(typed("Well?"))
        await peer.until("speech")
        await peer.send(sound(recording("wait") + QUIET))
        assert "interrupted" in order(await peer.until("turnComplete"))
        assert transcript(await peer.until("generationComplete")) == "All right."


async def test_marked_turns_sent_in_one_burst_are_heard_apart(speech):
    async with talking(speech, setup(**MANUAL)) as peer:
        for pcm in (recording("yes") + QUIET + recording("wait"), QUIET):
            await peer.send({"realtimeInput": {"activityStart": {}}})
            await peer.send(sound(pcm))
            await peer.send({"realtimeInput": {"activityEnd": {}}})
        assert re.search("(?i)ahead.*wait", heard(await peer.until("ACTIVITY_END")))
        assert heard(await peer.until("ACTIVITY_END")) == ""
        assert transcript(await peer.until("generationComplete")) == NOT_CAUGHT


async def test_the_end_of_the_stream_ends_speech_on_older_models(speech):
    async with talking(speech, setup(V25)) as peer:
        await peer.send(sound(recording("where_is_my_order")))
        await peer.send({"realtimeInput": {"audioStreamEnd": True}})
        assert heard(await peer.until("toolCall")) == "Where is my order?"


async def test_a_long_utterance_is_transcribed_in_parts_and_stays_one_turn(speech, monkeypatch):
    monkeypatch.setattr(utterances, "MAX_SECONDS", 2.0)
    async with talking(speech) as peer:
        await peer.send(sound(recording("where_is_my_order") + recording("yes") + QUIET))
        assert re.search("(?i)my order.*ahead", heard(await peer.until("ACTIVITY_END")))


async def test_a_flood_of_audio_closes_its_own_connection(speech, monkeypatch):
    monkeypatch.setattr(listener, "MAX_UNHEARD_SECONDS", 5)
    async with talking(speech) as flood, talking(speech) as other:
        await flood.send(sound(QUIET * 6))
        await other.send(sound(recording("yes") + QUIET))
        assert await flood.close_frame() == (
            1011,
            "Audio is arriving much faster than it can be heard.",
        )
        assert heard(await other.until("ACTIVITY_END")) == "Yes, go ahead."


async def test_the_loop_goes_on_while_a_model_runs(speech, monkeypatch):
    began, release, synthesize = threading.Event(), threading.Event(), speech._synthesize

    def stalled(sentence):
        began.set()
        assert release.wait(10)
        return synthesize(sentence)

    monkeypatch.setattr(speech, "_synthesize", stalled)
    async with talking(speech) as peer:
        await peer.send(typed("Hello"))
        await asyncio.to_thread(began.wait)
        await peer.send(typed("Thanks"))
        await peer.until("turnComplete")
        release.set()
        assert transcript(await peer.until("generationComplete")) == "You are welcome."


async def test_a_chat_model_gets_the_words_and_is_spoken(speech, chat_server):
    chat_server.answers = [says("It is **here**.\n\n...")]
    async with Chat(chat_server.url) as chat, talking(speech, _chat=chat) as peer:
        await peer.send(sound(recording("where_is_my_order") + QUIET))
        messages = await peer.until("generationComplete")
    assert chat_server.conversation() == [("user", "Where is my order?")]
    assert transcript(messages).startswith("It is") and len(b"".join(chunks(messages))) > 24_000


async def test_a_write_is_confirmed_by_voice_from_files_as_people_have_them(run, tmp_path, speech):
    for name, rate, kind in [("address", 44_100, "24"), ("yes", 8_000, "8")]:
        samples = [sample / 32768 for sample in array.array("h", recording(name, rate))]
        (tmp_path / f"{name}.wav").write_bytes(
            wav_bytes([samples] * 2, rate, kind, extensible=True)
        )
    done = await run("call", "--wav", "address.wav", "--wav", "yes.wav")
    assert re.search(
        r"(?is)agent +Change your address to 12 Mill Road\?.*caller Yes.*change_address is done",
        done.out,
    )


async def test_a_spoken_yes_cannot_confirm_a_refund_and_silence_is_reported(run, tmp_path, speech):
    (tmp_path / "quiet.wav").write_bytes(wav_bytes([[0] * 800], 8000))
    turns = ["--wav", FOLDER / "refund.wav", "--wav", FOLDER / "yes.wav", "--wav", "quiet.wav"]
    done = await run("call", *turns)
    assert "Refund 20 dollars on order 1001?" in done.out and "caller Yes" in done.out
    assert "create_refund is done" not in done.out
    assert done.err.endswith("No speech was heard in quiet.wav.\n")
