"""As little of Live as makes a real call's traffic, so that it stays out of the way."""

import asyncio
import base64
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import msgspec
from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection

from benchmarks.peers import audio, shop

THINKING = 0.2
TOOL_PATIENCE = 3.0
VOICE = audio.noise(audio.DOWN_BYTES, 6_000)
WORDS = [
    "That order ",
    "has shipped, ",
    "and it should ",
    "be with you ",
    "on Friday. ",
    "Anything else?",
]
CHUNKS_PER_PHRASE = 13
_USAGE = {
    "promptTokenCount": 600,
    "responseTokenCount": 75,
    "totalTokenCount": 675,
    "promptTokensDetails": [
        {"modality": "TEXT", "tokenCount": 320},
        {"modality": "AUDIO", "tokenCount": 280},
    ],
    "responseTokensDetails": [{"modality": "AUDIO", "tokenCount": 75}],
}

# By name, a list of (when, seconds).
seen: dict[str, list[tuple[float, float]]] = defaultdict(list)


def _speech(pcm: bytes, index: int) -> list[bytes]:
    blob = {"mimeType": f"audio/pcm;rate={audio.DOWN_RATE}", "data": pcm}
    content = {"modelTurn": {"parts": [{"inlineData": blob}], "role": "model"}}
    phrase, offset = divmod(index, CHUNKS_PER_PHRASE)
    words = {} if offset else {"outputTranscription": {"text": WORDS[phrase]}}
    return [msgspec.json.encode({"serverContent": content | words})]


_REPLY = [_speech(VOICE, index) for index in range(audio.MODEL_CHUNKS)]


def _field(message: dict, name: str, snake_case: str):
    """The SDK spells some fields one way and some the other, and Live takes both."""
    return message.get(name) or message.get(snake_case)


class Call:
    def __init__(self, socket: ServerConnection) -> None:
        self._socket = socket
        self._cues: asyncio.Queue[str] = asyncio.Queue(maxsize=1_000)
        self._answered = asyncio.Event()
        self._asked: tuple[str, float] = ("", 0.0)

    async def set_up(self) -> None:
        setup = msgspec.json.decode(await self._socket.recv())["setup"]
        self._blocks = any(
            declared["name"] == shop.look_up_order.__name__
            and declared.get("behavior") == "BLOCKING"
            for tool in setup.get("tools", ())
            for declared in _field(tool, "functionDeclarations", "function_declarations")
        )
        await self._send(setupComplete={})

    async def hold(self) -> None:
        await self.set_up()
        talking = asyncio.create_task(self._talk())
        try:
            while True:
                self._hear(msgspec.json.decode(await self._socket.recv(decode=False)))
        finally:
            talking.cancel()

    def _hear(self, message: dict) -> None:
        if sound := (_field(message, "realtimeInput", "realtime_input") or {}).get("audio"):
            self._heard(base64.urlsafe_b64decode(sound["data"] + "=="))
        elif responses := _field(message, "toolResponse", "tool_response"):
            for result in _field(responses, "functionResponses", "function_responses"):
                self._took_result(result["id"], result["response"])

    def _heard(self, pcm: bytes) -> None:
        now = time.monotonic()
        for kind, at in sorted(audio.stamps(pcm), key=lambda stamp: stamp[1]):
            seen["up"].append((at, now - at))
            if kind != audio.PLAIN:
                self._cues.put_nowait(kind)

    def _took_result(self, call_id: str, result: object) -> None:
        asked, at = self._asked
        if call_id == asked and shop.STATUS in str(result):
            seen["tool"].append((at, time.monotonic() - at))
            self._answered.set()

    async def _talk(self) -> None:
        began, turn = time.monotonic(), 0
        with suppress(ConnectionClosed):
            while True:
                cue = await self._cues.get()
                offset = {"audioOffset": f"{time.monotonic() - began:.3f}s"}
                if cue == audio.BEGINS:
                    await self._send(voiceActivity={"type": "ACTIVITY_START", **offset})
                    continue
                turn += 1
                words = {"text": f"Where is order {1000 + turn}?"}
                await self._send(serverContent={"inputTranscription": words})
                await self._send(voiceActivity={"type": "ACTIVITY_END", **offset})
                await self._look_up(turn)
                await asyncio.sleep(THINKING)
                await self._speak(_speech, _REPLY)
                await self._end_turn()
                handle = {"newHandle": f"handle-{turn}", "resumable": True}
                await self._send(sessionResumptionUpdate=handle)

    async def _look_up(self, turn: int) -> None:
        await asyncio.sleep(THINKING)
        call = {
            "id": f"call-{turn}",
            "name": shop.look_up_order.__name__,
            "args": {"order_id": str(1000 + turn)},
        }
        self._answered.clear()
        self._asked = call["id"], time.monotonic()
        await self._send(toolCall={"functionCalls": [call]})
        if not self._blocks:
            await self._end_turn()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._answered.wait(), TOOL_PATIENCE)

    async def _speak(self, chunk: Callable, reply: list[list[bytes]]) -> None:
        due = time.monotonic()
        first = chunk(audio.stamped(VOICE, audio.BEGINS, due), 0)
        for messages in (first, *reply[1:]):
            seen["late"].append((due, time.monotonic() - due))
            for message in messages:
                await self._socket.send(message, text=True)
            due += audio.DOWN_SECONDS
            await asyncio.sleep(due - time.monotonic())

    async def _end_turn(self) -> None:
        await self._send(serverContent={"generationComplete": True})
        await self._send(serverContent={"turnComplete": True}, usageMetadata=_USAGE)

    async def _send(self, **message: object) -> None:
        await self._socket.send(msgspec.json.encode(message), text=True)
