"""The shorter way in and out carries what the library's own would."""

import asyncio
import random
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.server import serve
from websockets.frames import Frame, Opcode

from meantime.models.gemini.closes import Closed
from meantime.models.socket import ModelSocket, open_socket

SIZES = (0, 1, 125, 126, 127, 3000, 65_535, 65_536)


class Undecoded(ModelSocket):
    closed = Closed
    decode = staticmethod(lambda frame: [frame])


@asynccontextmanager
async def connected():
    """Our end, the connection under it, the far end, and what ours has been given."""
    far = asyncio.get_running_loop().create_future()

    async def keep(peer):
        far.set_result(peer)
        await peer.wait_closed()

    async with serve(keep, "127.0.0.1", 0, compression=None) as server:
        near = await open_socket(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", {})
        ours, given = Undecoded(near, []), []
        listening = asyncio.create_task(ours.listen(given.extend))
        await asyncio.sleep(0)
        try:
            yield ours, near, await far, given
        finally:
            listening.cancel()
            await asyncio.gather(listening, ours.close(), return_exceptions=True)


def framed(data, opcode=Opcode.BINARY, *, fin=True, mask=False):
    return Frame(opcode, data, fin).serialize(mask=mask)


async def test_messages_of_every_size_go_out_as_text_each_with_a_new_mask(monkeypatch):
    texts = [text for size in SIZES for text in ("x" * size, "é" * size)] + ["x" * 200] * 200
    async with connected() as (ours, near, far, _):
        written, write = [], near.transport.write
        monkeypatch.setattr(near.transport, "write", lambda b: (written.append(b), write(b)))
        for text in texts:
            ours.send_now(text.encode())
        assert [await far.recv() for _ in texts] == texts
        assert len(set(written[-200:])) == 200


@pytest.mark.parametrize("seed", range(8))
async def test_messages_come_whole_and_in_order_however_the_reads_divide_them(seed):
    chance = random.Random(seed)
    # Most look like frames themselves, to a reader that has lost its place.
    messages = [(framed(b"wrong") * 10_000)[: chance.choice(SIZES)] for _ in range(60)]
    reads = [b""]
    for message in messages:
        if chance.random() < 0.15:
            first, rest = framed(message[:7], fin=False), framed(message[7:], Opcode.CONT)
            frames = [first, framed(b"", Opcode.PING), rest]
        else:
            frames = [framed(message)]
        for frame in frames:
            cut = chance.choice([None, None, 0, 0, 1, 2, 3, 4, 10, 11, -1])
            reads[-1] += frame[:cut]
            reads += [] if cut is None else [frame[cut:]]
    async with connected() as (_, near, _, given):
        for read in filter(None, reads):
            near.data_received(read)
            await asyncio.sleep(0)
        await asyncio.sleep(0)
        assert given == messages


async def test_whole_messages_never_reach_the_librarys_parser():
    async with connected() as (_, near, _, given):
        near.protocol.receive_data = None
        near.data_received(framed(b"short") + framed(b"x" * 3000, Opcode.TEXT))
        del near.protocol.receive_data
        assert given == [b"short", b"x" * 3000]


@pytest.mark.parametrize(
    "bad",
    [framed(b"masked", mask=True), b"\xc2\x04deaf", framed(b"\x03\xe8", Opcode.CLOSE)],
    ids=["masked", "compressed", "close"],
)
async def test_nothing_is_taken_after_a_bad_frame_or_a_close(bad):
    async with connected() as (ours, near, _, given):
        for read in (framed(b"before"), bad, framed(b"after")):
            near.data_received(read)
        assert given == [b"before"] and not ours.is_clear
        ours.send_now(b"x" * 200)


async def test_nothing_is_taken_once_an_unanswered_ping_has_failed_the_connection():
    async with connected() as (ours, near, far, given):
        far.transport.pause_reading()
        near.keepalive_task.cancel()
        near.ping_interval = near.ping_timeout = 0.01
        near.start_keepalive()
        async with asyncio.timeout(5):
            while ours.is_clear:
                await asyncio.sleep(0.01)
        near.data_received(framed(b"a call that could not be answered"))
        far.transport.abort()
        assert not given


async def test_a_peer_that_has_stopped_reading_is_not_clear_to_send_to():
    async with connected() as (ours, near, far, _):
        far.transport.pause_reading()
        for _ in range(100_000):
            if not ours.is_clear:
                break
            ours.send_now(b"x" * 1000)
        assert 0 < near.transport.get_write_buffer_size() < 10_000
        near.transport.abort()
        ours.send_now(b"x" * 1000)
        far.transport.abort()
