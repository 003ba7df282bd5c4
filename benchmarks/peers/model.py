"""The server, which speaks Live or Realtime as the path asks.

It prints its port, and then, for each line on its input, what it has seen since the last.
"""

import asyncio
import ssl
import sys
from contextlib import suppress

import msgspec
import uvloop
from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection, serve

from benchmarks.peers import live_model, realtime_model
from benchmarks.peers.live_model import seen


async def answer(socket: ServerConnection) -> None:
    protocol = realtime_model if "/realtime" in socket.request.path else live_model
    with suppress(ConnectionClosed):
        await protocol.Call(socket).hold()


async def main(certificate: str) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    async with serve(answer, "127.0.0.1", 0, ssl=tls, compression=None, ping_interval=None) as ws:
        print(ws.sockets[0].getsockname()[1], flush=True)
        while await asyncio.to_thread(sys.stdin.readline):
            print(msgspec.json.encode(seen).decode(), flush=True)
            seen.clear()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
