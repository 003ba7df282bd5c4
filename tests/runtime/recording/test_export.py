"""`meantime recording export`: what each side heard."""

import asyncio
import base64
import gzip
import json
import math
import re
import stat
import wave
from array import array
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from meantime import ConfigError, Confirm, Context, Risk, events, tool
from meantime.audio import clips
from meantime.cli import app
from meantime.emulator import Script
from meantime.runtime.recording.export import export
from meantime.testing.scenarios.from_recording import convert
from tests.harness import call, content, speech
from tests.runtime.recording.support import exported, level, recording, sounds
from tests.support.continuity import lookup
from tests.support.two_models import gemini, listed, realtime, take_down

pytestmark = pytest.mark.looptime
AUDIO = {"record": "calls", "record_audio": True}
FIRST_RELEASE = Path(__file__).with_name("first_release.jsonl.gz")


@tool(Risk.WRITE_HIGH_RISK, confirm=Confirm("Pay {amount}?", by=["speech", "keypad", "tap"]))
async def pay(amount: int) -> None:
    """Pays."""


async def agent_says(line, words, value, seconds=1.0):
    """Each utterance has a sample value of its own, by which it is found in the export."""
    await line.model.send(speech(seconds, words, sample=value))
    await line.model.send(content(generationComplete=True, turnComplete=True))
    await asyncio.sleep(seconds + 0.6)


async def caller_says(line, words, value, seconds=0.6):
    """Softly, or the emulator would take the sound for a turn of its own."""
    await line.model.caller_starts()
    for _ in range(round(seconds / 0.02)):
        await asyncio.sleep(0.02)
        line.conversation.send_audio(level(value, 320))
    await line.model.caller_stops(words)
    await asyncio.sleep(0.6)


def as_a_player_plays(line):
    """From the events that the application was given, and nothing else."""
    track = array("h")
    for event in line.events:
        position = round(event.at * 24_000)
        if isinstance(event, events.Audio):
            late = position - len(track)
            track += array("h", bytes(2 * late * (late > 48)) + event.pcm)
        elif isinstance(event, events.ClearPlayback):
            del track[position:]
    return track


async def test_each_side_has_a_channel_and_sounds_when_it_was_heard(tmp_path):
    async with call(silent=True, **AUDIO) as line:
        await asyncio.sleep(1 - line.of(events.Connected)[0].at)
        await caller_says(line, "Hello?", 200)
        await agent_says(line, "Good morning.", 5000, seconds=2)
    left, right = exported()
    assert sounds(left) == [(200, 1.0, 1.6)]
    assert sounds(right) == [(5000, 2.2, 4.2)]
    with wave.open("out.wav") as file:
        assert file.getparams()[:4] == (2, 2, 24_000, len(left))
    assert len(left) / 24_000 == pytest.approx(4.8, abs=0.05)
    assert stat.S_IMODE((tmp_path / "out.wav").stat().st_mode) == 0o600


async def test_what_was_cleared_is_absent_and_waiting_audio_is_present(tmp_path):
    (tmp_path / "clips").mkdir()
    clips.save(Path("clips/music.wav"), level(7000, 24_000))
    async with call(lookup(5, blocking=True), silent=True, clips="clips", **AUDIO) as line:
        await line.model.send(speech(10, "A long story.", sample=5000))
        await asyncio.sleep(1)
        await caller_says(line, "Look it up.", 200)
        await line.ask("lookup")
        await agent_says(line, "It is 42.", 6000)
    _, right = exported()
    story, music, *tones, answer = sounds(right)
    assert story == (5000, 0.1, 1.1) and (music[0], answer[0]) == (7000, 6000) and tones
    played = as_a_player_plays(line)
    assert right[: len(played)] == played and not any(right[len(played) :])


async def test_a_claim_that_was_held_back_is_absent():
    async with call(pay, silent=True, **AUDIO) as line:
        await line.ask("pay", amount=5)
        await agent_says(line, "I have made the payment, it is done.", 5000)
        await agent_says(line, "Pay 5?", 6000)
    assert [caught.heard for caught in line.of(events.ClaimCaught)] == [False]
    _, right = exported()
    assert 6000 in right and 5000 not in right


async def test_the_callers_voice_keeps_its_pitch_and_has_no_clicks():
    """It is resampled in blocks of ten seconds."""
    hum = array("h", (round(250 * math.sin(math.tau * n / 40)) for n in range(1600))).tobytes()
    async with call(silent=True, **AUDIO) as line:
        await asyncio.sleep(9)
        for _ in range(20):
            await asyncio.sleep(0.1)
            line.conversation.send_audio(hum)
    heard = exported()[0][228_000:252_000]
    assert max(heard) > 230 and max(abs(b - a) for a, b in pairwise(heard)) < 30
    assert sum(a < 0 <= b for a, b in pairwise(heard)) == pytest.approx(400, abs=1)


async def test_a_player_that_falls_behind_moves_what_follows():
    async with call(silent=True, **AUDIO) as line:
        await line.model.send(speech(3, "A story.", sample=5000))
        await asyncio.sleep(1.5)
        line.conversation.played(1)
        await asyncio.sleep(4)
    heard = sounds(exported()[1])
    assert sum(end - start for _, start, end in heard) == pytest.approx(3, abs=0.11)
    assert heard[-1][2] > 3.5


async def test_a_call_that_changes_model_is_one_recording_with_its_gap():
    async with listed(silent=True, **AUDIO) as models, models.call() as line:
        await agent_says(line, "One.", 5000)
        moving = asyncio.create_task(models.lose(line))
        await asyncio.sleep(0.2)
        line.conversation.send_audio(level(3000, 8000))
        await moving
        await asyncio.sleep(3)
        await agent_says(line, "Two.", 6000)
    left, right = exported()
    first, *tones, second = sounds(right)
    assert (first[0], second[0]) == (5000, 6000) and len(tones) >= 3
    assert sounds(left) == [(3000, 1.8, 2.3)]
    assert '"kind":"failed_over"' in recording().read_text()


@pytest.mark.slow
@pytest.mark.parametrize("pair", [(gemini(), realtime()), (realtime(), gemini())])
@pytest.mark.parametrize("audio", [False, True])
async def test_either_providers_call_plays_and_keeps_no_media_unless_asked(pair, audio):
    options = {"script": Script(otherwise="I am here."), "record": "calls", "record_audio": audio}
    async with listed(models=pair, **options) as models, models.call() as line:
        for value in (100, 200):
            line.conversation.send_audio(level(value, 8000))
            line.conversation.send_image(b"\xff\xd8\xff" + bytes(900))
            await line.turn("Hello?")
            await (models.lose(line) if value == 100 else asyncio.sleep(0))
    lines = recording().read_text().splitlines()
    blobs = [json.loads(each) for each in lines if re.search(r"[A-Za-z0-9+/]{200}", each)]
    assert not [each for each in blobs if not audio or "type" in each.get("message", ())]
    steps = yaml.safe_load(convert(recording()).yaml)["steps"]
    assert [step["model"] for step in steps if "model" in step] == ["I am here."] * 2
    if audio:
        left, right = exported()
        assert [value for value, *_ in sounds(left)] == [100, 200]
        played = as_a_player_plays(line)
        assert len(sounds(right)) > 2 and right[: len(played)] == played


@pytest.mark.slow
@pytest.mark.parametrize("model", [gemini(), realtime()], ids=["Gemini", "OpenAI"])
@pytest.mark.parametrize("ahead", [0, 2], ids=["when asked", "two keys ahead"])
async def test_keyed_digits_and_their_tones_are_absent(model, ahead):
    pins = []

    @tool(Risk.READ_SLOW)
    async def check(ctx: Context) -> str:
        """Checks the PIN."""
        pins.append(await ctx.collect_digits("Key in your PIN.", length=6))
        return "right"

    async def sound(value, seconds):
        for _ in range(round(seconds / 0.02)):
            await asyncio.sleep(0.02)
            line.conversation.send_audio(level(value, 320))

    async def press(keys):
        for key in keys:
            # A carrier reports a key once its tone has begun, or has ended.
            await sound(200, 0.2)
            line.conversation.press(key)
            await sound(200, 0.06)
            await sound(0, 0.1)

    pin = "739184"
    async with (
        listed(check, models=[model], script=Script(), **AUDIO) as models,
        models.call() as line,
    ):
        await sound(100, 0.5)
        await sound(0, 1.2)
        await press(pin[:ahead])
        line.conversation.send_text("/call check")
        await sound(0, 0.6 if ahead else 4)
        await press(pin[ahead:])
        await sound(0, 2)
        await sound(100, 0.5)
    assert pins == [pin] and f'"{pin}' not in recording().read_text()
    left, _ = exported()
    assert [value for value, *_ in sounds(left)] == [100, 100] and max(left) < 150
    assert base64.b64encode(level(200, 30)).decode() not in recording().read_text()


@pytest.mark.slow
@pytest.mark.parametrize("model", [gemini(), realtime()], ids=["Gemini", "OpenAI"])
async def test_what_the_runtime_says_itself_is_in_the_call_and_in_the_evidence(model, monkeypatch):
    # A redial's random pause would start the apology between two samples, to be rounded either way.
    monkeypatch.setattr("random.uniform", max)

    @tool(Risk.FINANCIAL, confirm=Confirm("Pay {amount}?", verbatim=True))
    async def pay(amount: int) -> None:
        """Pays."""

    async def tts(text, language):
        return level(7000 if text.startswith("Pay 5?") else 8000, 72_000)

    options = {"models": [model], "script": Script(), "tts": tts, **AUDIO}
    async with listed(pay, **options) as models, models.call() as line:
        await line.turn("Hello?")
        await line.turn('/call pay {"amount": 5}')
        line.conversation.press("1")
        await asyncio.sleep(6)
        take_down(line.emulator)
        line.model.drop()
        await line.until(events.Ended)
    _, right = exported()
    played = as_a_player_plays(line)
    assert right[: len(played)] == played and sounds(right)[-1][0] == 8000
    write = line.of(events.ConfirmationRequested)[0].operation_id
    _, asked = exported(write=write)
    # The read-back, and then how to answer it.
    assert [asked.count(7000), asked.count(8000)] == pytest.approx([72_000, 72_000], abs=3)


async def two_payments(answer):
    """Returns the ids of the writes. The first is read back twice, since the caller digresses."""
    async with call(pay, silent=True, **AUDIO) as line:
        await caller_says(line, "Pay 5.", 100)
        await line.ask("pay", amount=5)
        await agent_says(line, "Pay 5?", 1500)
        await caller_says(line, "What was my address again?", 100)
        await agent_says(line, "It is Mill Lane.", 2500)
        await agent_says(line, "Pay 5?", 3000)
        await answer(line)
        await asyncio.sleep(1.5)
        await agent_says(line, "Very well.", 5000)
        await line.ask("pay", amount=6)
        await agent_says(line, "Pay 6?", 6000)
    return [asked.operation_id for asked in line.of(events.ConfirmationRequested)]


async def spoken_yes(line):
    await caller_says(line, "Yes.", 200)
    await line.ask("pay", amount=5)


async def spoken_no(line):
    await caller_says(line, "No.", 200)


async def key(line):
    line.conversation.press("1")


async def tap(line):
    line.conversation.confirm(accept=False)


def command(*arguments):
    return CliRunner().invoke(app, ["recording", "export", *map(str, arguments)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "spoken", "summary"),
    [
        (spoken_yes, [200], "accepted by speech"),
        (spoken_no, [200], "declined by speech"),
        (key, [], "accepted by keypad"),
        (tap, [], "declined by tap"),
    ],
)
async def test_one_write_is_the_read_back_that_counted_and_its_answer(answer, spoken, summary):
    first, _ = await two_payments(answer)
    left, right = exported(write=first[:8].upper())
    assert sounds(right) == [(3000, 0.0, 1.0)]
    assert [(value, round(end - start, 1)) for value, start, end in sounds(left)] == [
        (value, 0.6) for value in spoken
    ]
    done = command(recording(), "--wav", "new/consent.wav", "--write", first)
    assert f"Write {first} (pay) was {summary}." in done.stdout and not done.stderr


@pytest.mark.slow
async def test_a_write_that_got_no_answer_is_not_shown_as_agreed():
    _, second = await two_payments(key)
    done = command(recording(), "--wav", "consent.wav", "--write", second)
    assert "no answer" in done.stdout
    assert [value for value, *_ in sounds(exported(write=second)[1])] == [6000]


async def test_a_write_that_is_not_there_or_was_not_read_back_is_refused(tmp_path):
    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def note(text: str) -> None:
        """Notes."""

    async with call(note, **AUDIO) as line:
        await line.ask("note", text="a")
        await asyncio.sleep(1)
    key = line.of(events.WriteChanged)[0].operation_id
    for write, message in [
        ("zz", f"No write .* has {key} .note."),
        ("", "No write"),
        (key, "not read back"),
    ]:
        with pytest.raises(ConfigError, match=message):
            export(recording(), Path("out.wav"), write=write)
    assert not (tmp_path / "out.wav").exists()


def test_a_recording_of_the_first_release_plays_as_an_estimate():
    Path("calls").mkdir()
    Path("calls/old.jsonl").write_bytes(gzip.decompress(FIRST_RELEASE.read_bytes()))
    left, right = exported()
    ((yes, began, ended),) = sounds(left)
    assert (yes, round(ended - began, 1)) == (8000, 0.5)
    cut_off, read_back, done = sounds(right)
    assert cut_off[2] - cut_off[1] < 1 and read_back[2] < began < ended < done[1]
    assert "lacks waiting audio" in command(recording(), "--wav", "again.wav").stderr
    refused = command(recording(), "--wav", "consent.wav", "--write", "0")
    assert "before meantime noted" in str(refused.exception)


async def test_a_recording_that_was_cut_short_plays_up_to_the_cut():
    async with call(silent=True, **AUDIO) as line:
        await agent_says(line, "One.", 5000)
        await agent_says(line, "Two.", 6000)
    data = recording().read_bytes()
    recording().write_bytes(data[: data.index(b'"kind":"idle"', data.index(b'"kind":"heard"'))])
    assert sounds(exported()[1]) == [(5000, 0.1, 1.1)]
    assert "breaks off at 1.1 s" in command(recording(), "--wav", "again.wav").stderr


HEADER = {"format": "meantime-recording", "version": 1, "conversation": "c", "caller": {"id": "1"}}
TRACKS = HEADER | {"audio": True, "tracks": True}


@pytest.mark.parametrize(
    ("lines", "out", "message"),
    [
        (None, "out.wav", "Cannot read call.jsonl"),
        ([], "out.wav", "does not begin as a recording does"),
        ([HEADER], "out.wav", "record_audio=True"),
        ([TRACKS], "call.jsonl", "call.jsonl exists"),
        ([TRACKS], "call.jsonl/out.wav", "Cannot write"),
        ([TRACKS, {"at": 1e9, "kind": "idle"}], "out.wav", "line 2 .* 12 hours"),
        ([TRACKS, {"at": 1, "kind": "played", "starts": -1}], "out.wav", "line 2 .* 12 hours"),
        ([TRACKS, {"at": 1, "kind": "played", "pcm": "?"}], "out.wav", "line 2 is damaged"),
        (
            [
                HEADER | {"audio": True},
                {"at": 1, "kind": "sent", "message": {"realtimeInput": {"audio": {"data": 7}}}},
            ],
            "out.wav",
            "line 2 is damaged",
        ),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_cause_and_leaves_no_file(lines, out, message):
    if lines is not None:
        Path("call.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(ConfigError, match=message):
        export(Path("call.jsonl"), Path(out))
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
