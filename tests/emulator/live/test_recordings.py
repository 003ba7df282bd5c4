"""Fed a recording's client frames, the emulator sends its events in the recorded order."""

import json
import re

import pytest

from meantime.emulator import Emulator, Script
from meantime.emulator.scripted.script import Rule
from tests.emulator.peer import DEVELOPER, VERTEX, calls, dial, order, setup

pytestmark = pytest.mark.looptime


def load(captures, name):
    [path] = captures.glob(f"*{name}.jsonl")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def script_for(lines):
    """The script only picks the tool, and whether a filler comes first. The order is not in it."""
    received = [line["frame"] for line in lines if line["dir"] == "received"]
    if not calls(received):
        return Script(otherwise="This is the answer.")
    events = order(received)
    filler = "Let me check." if events.index("speech") < events.index("toolCall") else ""
    tool = Rule(
        when=re.compile("^(?!What is (two|2)|Also)"), say=filler, call=calls(received)[0]["name"]
    )
    return Script((tool,), "This is the answer.")


async def replay(lines, path=DEVELOPER):
    """Send each client frame once the events recorded ahead of it have come."""
    recorded, emulated, session = [], [], None
    async with Emulator(script_for(lines)) as emulator, dial(emulator, path) as peer:
        for line in lines:
            frame = line["frame"]
            if line["dir"] == "received":
                recorded.append(frame)
                # The recordings hold no real sound for the detector to hear.
                heard = frame.get("serverContent", {}).get("inputTranscription")
                if heard:
                    session = session or await emulator.session()
                    await session.caller_says(heard["text"])
                continue
            awaited = [name for name in order(recorded) if name != "sessionResumptionUpdate"]
            while awaited and order(emulated).count(awaited[-1]) < awaited.count(awaited[-1]):
                emulated += await peer.until(awaited[-1])
            text = json.dumps(frame)
            for theirs, ours in zip(calls(recorded), calls(emulated), strict=True):
                text = text.replace(theirs["id"], ours["id"])
            await peer.send(text)
        emulated += await peer.settle()
    return order(emulated), order(recorded)


@pytest.mark.parametrize(
    "name",
    [
        "3.8-live__blocking_call_error_result_then_second_turn",
        "3.8-live__history_seeding_with_function_parts",
        "3.8-live__nonblocking_call_interrupt_scheduling_image_result",
        "3.8-live__spoken_turn_voice_activity",
        "extended-thinking__filler_then_nonblocking_call",
    ],
)
async def test_3_8(captures, name):
    emulated, recorded = await replay(load(captures, name))
    assert emulated == recorded


async def test_3_8_with_only_the_server_recorded(captures):
    lines = load(captures, "spoken_turn_nonblocking_call_server_side_only")
    [call] = calls(line["frame"] for line in lines)
    response = {"id": call["id"], "name": call["name"], "response": {"output": "Sunny."}}
    after_call = next(i for i, line in enumerate(lines) if "usageMetadata" in line["frame"]) + 1
    lines.insert(
        after_call, {"dir": "sent", "frame": {"toolResponse": {"functionResponses": [response]}}}
    )
    emulated, recorded = await replay([{"dir": "sent", "frame": setup()}, *lines])
    assert emulated == recorded


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("3.1-flash-live-preview__history_seeding", DEVELOPER),
        ("3.1-flash-live-preview__text_tool_round", DEVELOPER),
        ("text_interrupts_answer_to_tool_result", DEVELOPER),
        ("vertex_history_seeding", VERTEX),
    ],
)
async def test_older_models_apart_from_handles_and_grounding(captures, name, path):
    emulated, recorded = await replay(load(captures, name), path)
    assert emulated == [
        e for e in recorded if e not in ("sessionResumptionUpdate", "groundingMetadata")
    ]


async def test_an_unknown_voice_gets_the_recorded_close_frame(captures):
    sent, close = (line["frame"] for line in load(captures, "unknown_voice_close_1007"))
    async with Emulator() as emulator, dial(emulator) as peer:
        await peer.send(sent)
        assert await peer.close_frame() == (close["code"], close["reason"])
