"""The floor: websockets and msgspec, passing audio along and answering tools, with no logic."""

import asyncio
import binascii
import ssl
from contextlib import asynccontextmanager

import msgspec
from websockets.asyncio.client import connect

from benchmarks.peers import shop

PACKAGE = "websockets"


@asynccontextmanager
async def ready():
    tls = ssl.create_default_context()
    url = shop.base_url().replace("https", "wss", 1)

    async def hold(caller):
        async with connect(url, ssl=tls, compression=None) as socket:
            await socket.send(msgspec.json.encode({"setup": {"model": shop.MODEL}}), text=True)
            await socket.recv()
            listening = asyncio.create_task(_listen(socket, caller))
            async for pcm in caller.microphone():
                sound = {"audio": {"mimeType": "audio/pcm;rate=16000", "data": pcm}}
                await socket.send(msgspec.json.encode({"realtimeInput": sound}), text=True)
            listening.cancel()

    yield hold


async def _listen(socket, caller):
    while True:
        message = msgspec.json.decode(await socket.recv(decode=False))
        if turn := message.get("serverContent", {}).get("modelTurn"):
            caller.play(binascii.a2b_base64(turn["parts"][0]["inlineData"]["data"]))
        for call in message.get("toolCall", {}).get("functionCalls", ()):
            result = await getattr(shop, call["name"])(**call["args"])
            answer = {"id": call["id"], "name": call["name"], "response": result}
            reply = {"toolResponse": {"functionResponses": [answer]}}
            await socket.send(msgspec.json.encode(reply), text=True)
