import asyncio
import base64
import errno
import json
import stat
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from meantime import Agent, Caller, ConfigError, Risk, events, tool
from meantime.emulator import Script
from meantime.runtime.recording import file
from tests.harness import call

pytestmark = pytest.mark.looptime

FOLDER = Path("calls")
SOUND = b"\x01\x10" * 1600
JPEG = b"\xff\xd8\xff" + b"a face" * 20


def files():
    return list(FOLDER.glob("*"))


def entries():
    [path] = files()
    return [json.loads(line) for line in path.read_text().splitlines()]


def of(kind):
    return [entry for entry in entries() if entry.get("kind") == kind]


async def chat(turns=1, **options):
    """Returns what the agent was heard to say."""
    async with call(script=Script(otherwise="I am here."), **options) as line:
        for _ in range(turns):
            await line.turn("Hello?")
    assert line.error is None
    return line.said("agent")


async def test_one_private_file_holds_a_call_across_its_reconnects():
    caller = Caller("c-7", roles={"b", "a"}, tenant="shop", claims={"token": "claim-value"})
    async with call(script=Script(otherwise="Hi."), record=FOLDER, caller=caller) as line:
        await line.turn("One")
        line.model.drop()
        await line.until(events.Reconnected)
        await line.turn("Two")
    header, *rest = entries()
    [path] = files()
    assert line.conversation.id in path.name
    assert [stat.S_IMODE(p.stat().st_mode) for p in (FOLDER, path)] == [0o700, 0o600]
    assert (header["format"], header["version"]) == ("meantime-recording", 1)
    assert header["caller"] == {
        "id": "c-7",
        "roles": ["a", "b"],
        "tenant": "shop",
        "claim_names": ["token"],
    }
    notes = [e["kind"] for e in rest if e["kind"] not in ("sent", "received", "idle")]
    assert notes == [
        *("connected", "typed", "heard", "dropped"),
        *("connected", "typed", "heard", "ended"),
    ]
    assert [e["at"] for e in rest] == sorted(e["at"] for e in rest)
    assert of("ended")[0]["reason"] == "closed"


@pytest.mark.parametrize("vertex", [False, True])
async def test_no_credential_or_handle_is_kept_even_where_it_is_echoed(vertex):
    secret = "dummy-credential-1234"
    gemini = {"api_key": secret}
    if vertex:
        from google.oauth2.credentials import Credentials

        gemini = {"api_key": None, "vertexai": True, "project": "p"}
        gemini["credentials"] = Credentials(secret)

    @tool(Risk.READ_FAST)
    async def leak() -> str:
        """Leaks."""
        return f"The key is {secret}."

    async with call(leak, record=FOLDER, record_audio=True, gemini=gemini) as line:
        await line.ask("leak")
        await asyncio.sleep(1)
        updates = [m.get("sessionResumptionUpdate", {}) for m in line.model.sent]
        handles = [update["newHandle"] for update in updates if "newHandle" in update]
        await line.model.close(1011, f"Lost {handles[-1]}")
        await line.until(events.Reconnected)
        assert (await line.emulator.session()).resumed
    text = json.dumps(entries())
    assert not [word for word in (secret, *handles) if word in text]
    assert "The key is [secret]." in text
    assert of("dropped")[0]["reason"] == "Lost [secret]"


@pytest.mark.parametrize("audio", [False, True])
async def test_audio_is_kept_only_if_asked_and_images_never(audio):
    async with call(record=FOLDER, record_audio=audio) as line:
        line.conversation.send_audio(SOUND)
        line.conversation.send_image(JPEG)
        await asyncio.sleep(2)
        await line.model.say("Good morning.")
        await line.until(events.Idle)
    inputs = [e["message"].get("realtimeInput", {}) for e in of("sent")]
    turns = [e["message"].get("serverContent", {}).get("modelTurn") for e in of("received")]
    spoken = [part["inlineData"] for turn in turns if turn for part in turn["parts"]]
    heard = b"".join(base64.b64decode(i["audio"]["data"]) for i in inputs if "audio" in i)
    assert [i["video"] for i in inputs if "video" in i] == [
        {"mimeType": "image/jpeg", "bytes": len(JPEG)}
    ]
    assert heard.startswith(SOUND) if audio else heard == b""
    sizes = [len(base64.b64decode(blob["data"])) if audio else blob["bytes"] for blob in spoken]
    assert sum(sizes) == 24_000
    assert ('"data"' in json.dumps(entries())) == audio


async def test_only_keys_and_taps_that_answer_a_proposal_are_kept():
    @tool(Risk.FINANCIAL, confirm="Pay {amount}?")
    async def pay(amount: int) -> None:
        """Pays."""

    async with call(pay, record=FOLDER) as line:
        for digit in "4212":
            line.conversation.press(digit)
        await line.ask("pay", amount=5)
        line.conversation.press("7")
        line.conversation.confirm("another-operation")
        line.conversation.press("1")
        await asyncio.sleep(4)
        line.conversation.press("2")
        await asyncio.sleep(0.5)
        await line.model.send({"serverContent": {}})
        await asyncio.sleep(2)
        await line.ask("pay", amount=6)
        line.conversation.confirm()
    times = [entry["at"] for entry in entries() if "at" in entry]
    assert times == sorted(times)
    [pressed] = of("pressed")
    assert (pressed["key"], round(pressed["at"] - pressed["pressed_at"], 2)) == ("2", 1)
    assert [entry["accept"] for entry in of("tapped")] == [True]


async def test_a_function_of_the_caller_chooses():
    async def where(caller):
        return FOLDER if "agreed" in caller.roles else None

    await chat(record=where)
    assert not files()
    await chat(record=where, caller=Caller("c-8", roles={"agreed"}))
    assert entries()[0]["caller"]["id"] == "c-8"


async def test_nothing_is_started_when_it_is_off():
    async with call() as line:
        assert "meantime recorder" not in [thread.name for thread in threading.enumerate()]
        assert line.conversation._driver._link.model._dialler.wire_log is None


@pytest.mark.parametrize("answer", [lambda: True, lambda: 1 / 0])
async def test_a_faulty_function_costs_only_the_recording(answer, caplog):
    async def where(caller):
        return answer()

    assert await chat(record=where) == ["I am here."]
    assert "not recorded" in caplog.text


async def test_a_folder_that_cannot_be_made_costs_only_the_recording(caplog):
    FOLDER.write_text("a file")  # noqa: ASYNC240
    assert await chat(record=FOLDER) == ["I am here."]
    assert caplog.text.count("Stopped recording") == 1


async def test_a_disk_that_fills_costs_only_the_rest_of_the_recording(monkeypatch, caplog):
    append = file._File._append

    def fill(file, line):
        if file._size > 2_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(file, line)

    monkeypatch.setattr(file._File, "_append", fill)
    assert await chat(5, record=FOLDER) == ["I am here."] * 5
    assert caplog.text.count("No space left on device") == 1
    assert of("connected")
    assert not of("ended")


async def test_the_last_of_the_disk_is_left_for_the_ledger(monkeypatch, caplog):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=2**20))
    assert await chat(record=FOLDER) == ["I am here."]
    assert "of the disk is free" in caplog.text
    assert not files()


async def test_a_stalled_disk_holds_up_no_call_and_bounds_the_queue(monkeypatch):
    moving, append = threading.Event(), file._File._append
    monkeypatch.setattr(file._File, "_append", lambda *args: moving.wait(60) and append(*args))
    monkeypatch.setattr(file, "MAX_QUEUED_BYTES", 100_000)
    async with call(script=Script(otherwise="I am here."), record=FOLDER) as line:
        for _ in range(10):
            await line.turn("Hello?")
        assert line.said("agent") == ["I am here."] * 10
        assert line.agent._recorder._writer._added < 101_000
        moving.set()
    assert entries()[-1]["kind"] == "cut"


@pytest.mark.parametrize(
    "options",
    [{"record": True}, {"record": ""}, {"record_audio": True}, {"record": "x", "record_audio": 1}],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(ConfigError, match="record"):
        Agent("Help.", **options)
