"""Sockets, limits, and keeping one client's trouble away from the others."""

import asyncio
import logging

import pytest
from websockets.exceptions import InvalidStatus

from meantime.emulator import Emulator, Script, buffers, server
from meantime.emulator.live import socket
from tests.emulator.peer import DEVELOPER, dial, result, setup, talk, transcript, typed

pytestmark = pytest.mark.looptime


async def test_the_handshake_says_it_is_scripted_and_frames_are_binary(caplog):
    caplog.set_level(logging.DEBUG, "meantime")
    headers = [("X-Goog-Api-Key", "secret"), ("X-Twice", "1"), ("x-twice", "2")]
    async with Emulator() as emulator, dial(emulator, additional_headers=headers) as peer:
        await peer.send(setup())
        assert await peer.socket.recv() == b'{"setupComplete":{}}'
        session = await emulator.session()
    assert peer.socket.response.headers["x-meantime-emulator"] == "scripted"
    assert "sec-websocket-extensions" not in peer.socket.response.headers
    assert session.path == DEVELOPER
    assert (session.headers["x-goog-api-key"], session.headers["X-Twice"]) == ("secret", "2")
    assert "secret" not in caplog.text


async def test_another_path_is_not_found_and_a_full_server_is_exhausted(monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)
    async with Emulator() as emulator, dial(emulator):
        for path, status in ("/v1beta/models", "404"), (DEVELOPER, "429"):
            with pytest.raises(InvalidStatus, match=status):
                async with dial(emulator, path):
                    pass


async def test_raw_frames_go_out_as_given_and_ahead_of_a_close():
    async with talk() as (peer, session):
        for frame in {"new": 1}, b"\xff", "text":
            await session.send(frame)
        await session.close(1011, "Internal error")
        assert [await peer.socket.recv() for _ in range(3)] == [b'{"new":1}', b"\xff", "text"]
        assert await peer.close_frame() == await session.closed() == (1011, "Internal error")


async def test_a_drop_sends_no_close_frame():
    async with talk() as (peer, session):
        session.drop()
        assert await peer.close_frame() == await session.closed() == (1006, "")


async def test_whoever_waits_on_a_session_learns_that_it_closed():
    async with talk() as (peer, session):
        await session.call("pay")
        waits = [session.next_text(), session.next_result(), session.say("Never spoken.")]
        outcomes = asyncio.gather(*waits, return_exceptions=True)
        await peer.settle()
        await peer.socket.close(1000, "bye")
        assert [str(each) for each in await outcomes] == ["The session closed with 1000 bye"] * 3
        with pytest.raises(ConnectionError):
            await session.call("look")


async def test_stopping_mid_speech_closes_clients_and_leaves_no_task():
    before = asyncio.all_tasks()
    emulator = Emulator(Script())
    await emulator.__aenter__()
    async with dial(emulator) as peer:
        await peer.exchange(setup())
        await peer.send(typed("Hello"))
        await peer.until("speech")
        _, closed = await asyncio.gather(emulator.__aexit__(), peer.close_frame())
    assert closed[0] == 1001
    assert asyncio.all_tasks() == before


async def test_a_client_that_stopped_reading_cannot_hold_up_shutdown():
    emulator = await Emulator().__aenter__()
    async with dial(emulator) as peer:
        await peer.exchange(setup())
        session = await emulator.session()
        peer.socket.transport.pause_reading()
        sending = asyncio.create_task(session.send(bytes(15_000_000)))
        await asyncio.sleep(1)
        async with asyncio.timeout(10):
            await emulator.__aexit__()
            await sending
        peer.socket.transport.abort()
    assert (await session.closed())[0] == 1001


async def oversized_message(peer, session):
    await peer.send(typed("x" * 5000))


async def flood_of_results(peer, session):
    id = await session.call("look")
    await session.caller_starts()
    for _ in range(257):
        await peer.send(result(id))


async def not_reading(peer, session):
    peer.socket.transport.pause_reading()
    await session.say("On and on.", seconds=600)
    await session.closed()
    peer.socket.transport.abort()


@pytest.mark.parametrize(
    ("misbehave", "code"),
    [(oversized_message, 1009), (flood_of_results, 1011), (not_reading, 1006)],
)
async def test_a_client_over_a_limit_is_closed_and_its_neighbour_is_not(
    monkeypatch, misbehave, code
):
    monkeypatch.setattr(server, "MAX_MESSAGE_BYTES", 4000)
    monkeypatch.setattr(socket, "MAX_UNSENT_BYTES", 100_000)
    async with (
        Emulator(Script(otherwise="Fine.")) as emulator,
        dial(emulator) as bad,
        dial(emulator) as good,
    ):
        await bad.exchange(setup())
        await good.exchange(setup())
        session = await emulator.session()
        async with asyncio.timeout(1000):
            await misbehave(bad, session)
            await bad.close_frame()
            assert (await session.closed())[0] == code
        assert transcript(await good.exchange(typed("How are you?"))) == "Fine."


async def test_a_session_keeps_only_its_latest_messages(monkeypatch):
    monkeypatch.setattr(buffers, "MAX_BYTES", 1000)
    async with talk() as (peer, session):
        for number in range(100):
            await peer.send(typed(str(number)))
        await peer.settle()
        assert len(session.received) < 20
        assert session.received[-1] == typed("99")


@pytest.mark.parametrize("speed", [0, -1, float("nan"), float("inf")])
def test_speed_must_be_positive(speed):
    with pytest.raises(ValueError, match="speed"):
        Emulator(speed=speed)
