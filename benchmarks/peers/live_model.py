"""As little of Live as makes a real call's traffic, so that it stays out of the way."""

import asyncio
import base64
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import msgspec
from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection

from benchmarks.peers import audio, script, shop

THINKING = 0.2
TOOL_PATIENCE = 3.0
VOICE = audio.noise(audio.DOWN_BYTES, 6_000)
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


def _speech(pcm: bytes, words: str) -> list[bytes]:
    blob = {"mimeType": f"audio/pcm;rate={audio.DOWN_RATE}", "data": pcm}
    content = {"modelTurn": {"parts": [{"inlineData": blob}], "role": "model"}}
    transcript = {"outputTranscription": {"text": words}} if words else {}
    return [msgspec.json.encode({"serverContent": content | transcript})]


def _field(message: dict, name: str, snake_case: str):
    """The SDK spells some fields one way and some the other, and Live takes both."""
    return message.get(name) or message.get(snake_case)


class Call:
    def __init__(self, socket: ServerConnection) -> None:
        self._socket = socket
        self._cues: asyncio.Queue[str] = asyncio.Queue(maxsize=1_000)
        self._answered = asyncio.Event()
        self._asked: tuple[str, str, float] = ("", "", 0.0)
        self._call_ids = itertools.count(1)

    def _begin_script(self, setup: object) -> None:
        self._turns = script.turns(len(seen["calls"]), asks_consent=shop.CONSENT in str(setup))
        seen["calls"].append((time.monotonic(), 0.0))

    async def set_up(self) -> None:
        setup = msgspec.json.decode(await self._socket.recv())["setup"]
        self._begin_script(setup)
        self._blocking = {
            declared["name"]
            for tool in setup.get("tools", ())
            for declared in _field(tool, "functionDeclarations", "function_declarations")
            if declared.get("behavior") == "BLOCKING"
        }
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
            if kind == audio.SPEECH:
                seen["speech"].append((at, now - at))
            elif kind != audio.QUIET:
                self._cues.put_nowait(kind)

    def _took_result(self, call_id: str, result: object) -> None:
        asked, kind, at = self._asked
        if call_id != asked:
            return
        if script.SIGNS[kind] in str(result):
            seen[kind].append((at, time.monotonic() - at))
        self._answered.set()

    def _expect(self, call: script.Call) -> str:
        """Returns the id for a call that is about to be sent."""
        self._answered.clear()
        self._asked = f"call-{next(self._call_ids)}", call.kind, time.monotonic()
        seen["asked"].append((time.monotonic(), 0.0))
        return self._asked[0]

    async def _wait_for_answer(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._answered.wait(), TOOL_PATIENCE)

    async def _talk(self) -> None:
        began = time.monotonic()
        with suppress(ConnectionClosed):
            for number, turn in enumerate(self._turns):
                # A contestant may drop the first sound, which comes before it has connected.
                while await self._cues.get() == audio.BEGINS:
                    await self._send_activity("ACTIVITY_START", began)
                await self._send(serverContent={"inputTranscription": {"text": turn.caller}})
                await self._send_activity("ACTIVITY_END", began)
                await asyncio.sleep(THINKING)
                for call in turn.calls:
                    await self._call(call)
                await asyncio.sleep(THINKING)
                played_at = await self._speak(_speech, turn.agent)
                await self._end_turn(played_at)
                handle = {"newHandle": f"handle-{number}", "resumable": True}
                await self._send(sessionResumptionUpdate=handle)

    async def _send_activity(self, kind: str, began: float) -> None:
        offset = f"{time.monotonic() - began:.3f}s"
        await self._send(voiceActivity={"type": kind, "audioOffset": offset})

    async def _call(self, call: script.Call) -> None:
        asked = {"id": self._expect(call), "name": call.tool, "args": call.arguments}
        await self._send(toolCall={"functionCalls": [asked]})
        if call.tool not in self._blocking:
            await self._end_turn()
        await self._wait_for_answer()

    async def _speak(self, chunk: Callable, words: list[str]) -> float:
        """Returns when the speech will have been played."""
        began = due = time.monotonic()
        spacing = audio.MODEL_CHUNKS // len(words)
        riding = {place * spacing: piece for place, piece in enumerate(words)}
        wordless = chunk(VOICE, "")
        for index in range(audio.MODEL_CHUNKS):
            pcm = VOICE if index else audio.stamped(VOICE, audio.BEGINS, due)
            seen["late"].append((due, time.monotonic() - due))
            for message in chunk(pcm, riding[index]) if index in riding else wordless:
                await self._socket.send(message, text=True)
            due += audio.DOWN_SECONDS / audio.MODEL_SPEED
            await asyncio.sleep(due - time.monotonic())
        return began + audio.MODEL_CHUNKS * audio.DOWN_SECONDS

    async def _end_turn(self, played_at: float = 0.0) -> None:
        await self._send(serverContent={"generationComplete": True})
        if (left := played_at - time.monotonic()) > 0:
            await asyncio.sleep(left)
        await self._send(serverContent={"turnComplete": True}, usageMetadata=_USAGE)

    async def _send(self, **message: object) -> None:
        await self._socket.send(msgspec.json.encode(message), text=True)
