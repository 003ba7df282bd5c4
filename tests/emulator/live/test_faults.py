"""Closes, delays and silences, each with its quirk on and off."""

import asyncio
import math

import pytest
from websockets.exceptions import InvalidStatus

from meantime.emulator import Emulator, Quirks, Script
from tests.emulator.peer import (
    DONE,
    audio,
    calls,
    dial,
    notice,
    order,
    result,
    setup,
    talk,
    transcript,
    typed,
)
from tests.harness import now

pytestmark = pytest.mark.looptime


async def test_input_puts_off_the_idle_close_and_pings_do_not():
    async with talk() as (peer, session):
        await asyncio.sleep(100)
        await peer.send(audio(0.1, amplitude=0))
        began = now()
        await asyncio.sleep(100)
        await peer.socket.ping()
        code, reason = await session.closed()
        assert now() - began == pytest.approx(120, abs=0.1)
    assert code == 1008
    assert "client inactivity" in reason


async def test_without_limits_a_connection_lasts():
    async with talk(quirks=Quirks(idle_close_seconds=None)) as (peer, _):
        assert await peer.settle(100_000) == []


@pytest.mark.parametrize(("notice_seconds", "left"), [(20, 20), (60, 49.92)])
async def test_a_connection_is_warned_and_then_closed(notice_seconds, left):
    quirks = Quirks(connection_seconds=50, go_away_seconds=notice_seconds)
    async with Emulator(quirks=quirks) as emulator, dial(emulator) as peer:
        began = now()
        await peer.send(setup())
        warning = (await peer.until("goAway"))[-1]["goAway"]
        assert float(warning["timeLeft"].removesuffix("s")) == pytest.approx(left)
        assert now() - began == pytest.approx(50 - left, abs=0.01)
        code, reason = await (await emulator.session()).closed()
        assert now() - began == pytest.approx(50, abs=0.01)
    assert code == 1008
    assert "GoAway" in reason


async def test_a_session_works_between_go_away_and_its_deadline():
    async with talk(script=Script(otherwise="Pardon?")) as (peer, session):
        began = now()
        await session.go_away(7.5)
        assert await peer.until("goAway") == [{"goAway": {"timeLeft": "7.500s"}}]
        await peer.send(typed("Hello"))
        assert transcript(await peer.until("turnComplete")) == "Pardon?"
        assert (await peer.close_frame())[0] == 1008
        assert now() - began == pytest.approx(7.5, abs=0.01)


@pytest.mark.parametrize("delay", [0, 25])
async def test_pongs_are_late_and_messages_are_not(delay):
    async with talk(quirks=Quirks(pong_delay=delay)) as (peer, session):
        began = now()
        pong = await peer.socket.ping()
        await session.call("look")
        await peer.until("toolCall")
        assert now() - began < 0.1
        await pong
        assert now() - began == pytest.approx(delay, abs=0.1)


async def test_handshakes_are_refused_in_order_and_then_admitted():
    async with Emulator() as emulator:
        emulator.refuse_next(429, 503)
        for status in 429, 503:
            with pytest.raises(InvalidStatus) as error:
                async with dial(emulator):
                    pass
            assert error.value.response.status_code == status
        async with dial(emulator) as peer:
            await peer.send(setup())
            await peer.until("setupComplete")


async def test_new_quirks_leave_an_open_connection_alone():
    async with Emulator() as emulator, dial(emulator) as earlier:
        emulator.quirks = Quirks(idle_close_seconds=5)
        async with dial(emulator) as later:
            for peer in earlier, later:
                await peer.send(setup())
            assert (await later.close_frame())[0] == 1008
        assert await earlier.close_frame() is None


@pytest.mark.parametrize("closes", [True, False])
async def test_audio_while_a_call_is_open(closes):
    async with talk(quirks=Quirks(audio_during_call_closes=closes)) as (peer, session):
        await peer.send(result(await session.call("look")))
        await peer.exchange(audio(0.1, amplitude=0))
        await session.call("look")
        await peer.send(audio(0.1, amplitude=0))
        expected = (1008, "The operation was aborted.") if closes else None
        assert await peer.close_frame() == expected


@pytest.mark.parametrize("refused", [True, False])
async def test_a_scheduled_result(refused):
    async with talk(quirks=Quirks(scheduling_refused=refused)) as (peer, session):
        await peer.exchange(result(await session.call("look")))
        await peer.send(result(await session.call("look"), scheduling="WHEN_IDLE"))
        reason = "Function response scheduling is not supported for this model."
        assert await peer.close_frame() == ((1007, reason) if refused else None)


@pytest.mark.parametrize("tool", ["look", "pay"])
@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (notice(kind="nudge"), "Done."),
        (notice(kind="waiting", say="Still looking."), "Done."),
        ({"realtimeInput": {"text": " "}}, "Done."),
        (notice(kind="goodbye", say="Bye."), "Done. Bye."),
    ],
)
async def test_a_result_is_held_until_the_next_text(tool, turn, words):
    async with talk(script=Script(), quirks=Quirks(speaks_after_result=False)) as (peer, _):
        [call] = calls(await peer.exchange(typed(f"/call {tool}")))
        assert await peer.exchange(result(call["id"])) == []
        assert transcript(await peer.exchange(turn)) == words
        assert transcript(await peer.exchange(notice(say="Next."))) == "Next."


@pytest.mark.parametrize("count", [0, 2])
async def test_empty_replies_are_text_alone_and_a_nudge_recovers_the_call(count):
    async with talk(script=Script(), quirks=Quirks(empty_replies=count)) as (peer, _):
        messages = await peer.exchange(typed("/call look"))
        for _ in range(count):
            assert order(messages) == ["speech", *DONE]
            turns = [m.get("serverContent", {}).get("modelTurn") for m in messages]
            assert [list(part) for turn in turns if turn for part in turn["parts"]] == [["text"]]
            messages = await peer.exchange(notice(kind="nudge"))
    assert [call["name"] for call in calls(messages)] == ["look"]


async def test_usage_snapshots_grow_towards_an_unchanged_total():
    totals = {}
    for snapshots in True, False:
        async with talk(quirks=Quirks(usage_snapshots=snapshots)) as (peer, session):
            await session.say("one", seconds=2)
            usages = [m["usageMetadata"] for m in await peer.settle() if "usageMetadata" in m]
        totals[snapshots] = [usage["totalTokenCount"] for usage in usages]
    assert totals[True] == sorted(totals[True])
    assert len(set(totals[True])) > 2
    assert totals[False] == totals[True][-1:]


@pytest.mark.parametrize(
    "fields", [{"idle_close_seconds": 0}, {"pong_delay": math.nan}, {"empty_replies": -1}]
)
def test_an_impossible_number_is_refused(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Quirks(**fields)
