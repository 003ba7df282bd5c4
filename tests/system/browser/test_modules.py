"""The player and the timeline alone, on input that the test controls."""

import itertools
import struct

import pytest

from tests.system.browser.support import until

pytestmark = pytest.mark.slow


@pytest.fixture
async def server(dials, page, traffic):
    await page.evaluate("import('./assets/meantime.js').then(({ Call }) => void new Call())")
    socket = await dials.get()
    await socket.send_json({"type": "ready"})
    return socket


def chunk(mark, samples, level):
    return struct.pack("<II", mark, 1) + struct.pack("<h", int(level * 32768)) * samples


async def test_chunks_join_with_no_gap_or_overlap_and_each_is_reported(page, server, traffic):
    # The first is a second of silence, so that the rest have arrived before they are due.
    sizes = [24_000, 1_001, 7, 2_399, 480, 1_333]
    for mark, size in enumerate(sizes, 1):
        await server.send_bytes(chunk(mark, size, 0 if mark == 1 else 0.25))
    await until(lambda: len(traffic.sent("played")) == len(sizes))

    samples = await page.evaluate("speaker.samples()")
    runs = [
        (level, len(list(run))) for level, run in itertools.groupby(samples, lambda s: round(s, 3))
    ]
    assert [run for run in runs if run[0]] == [(0.25, sum(sizes[1:]))]
    assert [played["mark"] for played in traffic.sent("played")] == [1, 2, 3, 4, 5, 6]


async def test_cleared_audio_stops_and_is_not_reported_as_played(page, server, traffic):
    await server.send_bytes(chunk(1, 24_000 * 30, 0.25))
    await server.send_bytes(chunk(2, 2_400, 0.25))
    await until(lambda: page.evaluate("speaker.isSounding()"))
    await server.send_json({"type": "something_new", "at": 1})
    await server.send_json({"type": "clear_playback", "at": 1})
    await until(lambda: page.evaluate("!speaker.isSounding()"), seconds=15)

    await server.send_bytes(chunk(3, 2_400, 0.25))
    assert await until(lambda: traffic.sent("played")) == [{"type": "played", "mark": 3}]


async def test_the_timeline_marks_silence_only_while_a_reply_is_owed(page, dials):
    def event(at, kind, **fields):
        return {"at": at, "type": kind, **fields}

    events = [
        event(1, "speech_started"),
        event(2, "speech_ended"),
        event(2.5, "tool_called", call_id="a", tool="slow"),
        event(3, "audio", seconds=1, speech=False),
        event(5, "tool_finished", call_id="a", tool="slow", certainty="unknown"),
        event(5, "audio", seconds=3, speech=True),
        event(6, "clear_playback"),
        event(6, "idle"),
        event(20, "transcript", speaker="caller", text="Typed", final=True),
        event(21, "write_changed", operation_id="w", tool="refund", status="pending"),
    ]
    lanes = await page.evaluate(
        "events => import('./assets/timeline.js').then(({ readLanes }) => readLanes(events, 22))",
        events,
    )
    spans = {
        name: [(s["start"], s["end"], s["kind"]) for s in lane] for name, lane in lanes.items()
    }
    assert spans == {
        "caller": [(1, 2, "caller"), (20, 20, "caller")],
        "agent": [(3, 4, "waiting"), (5, 6, "agent")],
        "tools": [(2.5, 5, "unknown"), (21, 22, "pending")],
        "deadAir": [(2, 3, "dead-air"), (4, 5, "dead-air"), (20, 22, "dead-air")],
    }


async def test_a_list_follows_its_end_only_when_it_grows(page, dials):
    """Both pages redraw every second, which would undo each press of an arrow key."""
    from_the_end = await page.evaluate("""async () => {
      const { element, following } = await import("./assets/dom.js");
      const line = () => element("p", "", "A line");
      const list = element("div", "", ...Array.from({ length: 20 }, line));
      list.style = "height: 100px; overflow: auto";
      document.body.append(list);
      list.scrollTop = list.scrollHeight - 140;
      return [() => {}, () => list.append(line())].map((change) => {
        following(list, change);
        return list.scrollHeight - list.scrollTop - list.clientHeight;
      });
    }""")
    assert from_the_end == [40, 0]
