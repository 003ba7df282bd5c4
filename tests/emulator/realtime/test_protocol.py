"""The emulator's Realtime wire, from a bare socket."""

import json
from contextlib import asynccontextmanager
from itertools import groupby

import pytest
from websockets.asyncio.client import connect

from meantime.emulator import Emulator, Script

pytestmark = pytest.mark.looptime
CREATE = {"type": "response.create"}


class Peer:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, *events):
        for event in events:
            await self.socket.send(event if isinstance(event, str | bytes) else json.dumps(event))

    async def until(self, kind):
        seen = []
        while not seen or seen[-1]["type"] != kind:
            seen.append(json.loads(await self.socket.recv()))
        return seen


@asynccontextmanager
async def dialled(script=None):
    async with Emulator(script or Script(otherwise="Hello there, Sam.")) as emulator:
        url = f"{emulator.base_url.replace('http', 'ws')}/v1/realtime?model=gpt-realtime-2.1"
        async with connect(url, proxy=None) as socket:
            yield Peer(socket)


def update(**session):
    return {"type": "session.update", "session": {"type": "realtime", **session}}


def add(**item):
    return {"type": "conversation.item.create", "item": item}


def text(words):
    return add(type="message", role="user", content=[{"type": "input_text", "text": words}])


def shape(events):
    """The order of events, apart from how streams are cut up and interleaved."""
    kinds = (event["type"] for event in events if event["type"] != "rate_limits.updated")
    return [kind for kind, _ in groupby("delta" if ".delta" in kind else kind for kind in kinds)]


@pytest.mark.parametrize("name", ["openai__text_turn", "openai__tool_round", "azure__tool_round"])
async def test_a_recorded_clients_events_draw_the_recorded_order_of_events(openai_captures, name):
    lines = list(map(json.loads, (openai_captures / f"{name}.jsonl").read_text().splitlines()))
    end = next(n for n, line in enumerate(lines) if line["frame"]["type"] == "response.done")
    sent, recorded = (
        [line["frame"] for line in lines[: end + 1] if line["dir"] == way]
        for way in ("sent", "received")
    )
    made = recorded[-1]["response"]["output"][0]
    opening = [event for event in sent if "call_id" not in event.get("item", ())]
    if made["type"] == "function_call":
        opening[1] = text(f"/call {made['name']} {made['arguments']}")
    async with dialled() as peer:
        await peer.send(*opening)
        assert shape(await peer.until("response.done")) == shape(recorded)


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ("{", "invalid_json"),
        (b"{}", "invalid_event"),
        ({"type": ["x"]}, "invalid_value"),
        ({"type": "session.update"}, "missing_required_parameter"),
        (update(modalities=["audio"]), "unknown_parameter"),
        (update(audio=None), "invalid_type"),
        (update(audio={"input": {"format": {"rate": 16_000}}}), "invalid_value"),
        (update(tools=[{"name": "a.b"}]), "invalid_value"),
        (
            update(tools=[{"name": "a", "parameters": {"type": "OBJECT"}}]),
            "invalid_function_parameters",
        ),
        (add(type="function_call_output", call_id="call_0", output="{}"), "invalid_tool_call_id"),
        (add(type="message", role="assistant", content=[{"type": "input_text"}]), "invalid_value"),
        ({"type": "input_audio_buffer.append", "audio": "é"}, "invalid_value"),
        ({"type": "input_audio_buffer.commit"}, "input_audio_buffer_commit_empty"),
        ({"type": "response.cancel"}, "response_cancel_not_active"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_event_draws_an_error_and_leaves_the_socket_open(event, code):
    async with dialled() as peer:
        await peer.send(event, update())
        assert [
            e["error"]["code"] for e in await peer.until("session.updated") if "error" in e
        ] == [code]


async def test_it_refuses_a_second_response_late_a_long_truncation_and_a_new_voice():
    async with dialled() as peer:
        await peer.send(text("Hi."), CREATE, CREATE | {"event_id": "second"})
        *_, done, refusal = await peer.until("error")
        assert (done["type"], refusal["error"]["event_id"]) == ("response.done", "second")
        cut = {"item_id": done["response"]["output"][0]["id"], "content_index": 0}
        for event, param in (
            ({"type": "conversation.item.truncate", "audio_end_ms": 751, **cut}, "audio_end_ms"),
            (update(audio={"output": {"voice": "alloy"}}), None),
        ):
            await peer.send(event)
            assert [each["error"]["param"] for each in await peer.until("error")] == [param]


async def test_the_session_ends_after_an_hour():
    async with dialled() as peer:
        peer.socket.keepalive_task.cancel()
        assert (await peer.until("error"))[-1]["error"]["code"] == "session_expired"
        await peer.socket.wait_closed()
        assert peer.socket.close_code == 1001
