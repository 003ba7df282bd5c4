"""The same turn on OpenAI's Realtime protocol, with the events that recordings show."""

import asyncio
import base64
import itertools
import json
from array import array
from contextlib import suppress

import msgspec
from websockets import ConnectionClosed

from benchmarks.peers import script
from benchmarks.peers.live_model import THINKING
from benchmarks.peers.live_model import Call as LiveCall

_USAGE = {
    "input_tokens": 600,
    "output_tokens": 75,
    "input_token_details": {"text_tokens": 320, "audio_tokens": 280},
    "output_token_details": {"audio_tokens": 75},
}
_serial = itertools.count(1)


class Call(LiveCall):
    async def set_up(self) -> None:
        await self._send(type="session.created", session={})
        self._begin_script(await self._socket.recv())
        await self._send(type="session.updated", session={})
        self._request: dict | None = None

    def _hear(self, event: dict) -> None:
        if event["type"] == "input_audio_buffer.append":
            # Every third sample at 24 kHz is one of the microphone's, and holds the stamp.
            samples = array("h", base64.b64decode(event["audio"]))
            self._heard(b"".join(samples[phase::3].tobytes() for phase in range(3)))
        elif event["type"] == "conversation.item.create":
            self._result = event["item"].get("call_id"), event["item"].get("output")
        elif event["type"] == "response.create":
            self._request = event["response"]["metadata"]
            self._took_result(*self._result)

    async def _talk(self) -> None:
        with suppress(ConnectionClosed):
            for turn in self._turns:
                speech = {"item_id": f"speech-{next(_serial)}"}
                await self._cues.get()
                await self._send(type="input_audio_buffer.speech_started", **speech)
                await self._cues.get()
                await self._send(type="input_audio_buffer.speech_stopped", **speech)
                await self._send(type="input_audio_buffer.committed", **speech)
                response = await self._begin(None)
                await asyncio.sleep(THINKING)
                await self._send(
                    type="conversation.item.input_audio_transcription.completed",
                    transcript=turn.caller,
                    **speech,
                )
                for call in turn.calls:
                    await self._call_in(response, call)
                    response = await self._begin(self._request)
                await self._reply(response, turn.agent)

    async def _call_in(self, response: str, asked: script.Call) -> None:
        call = {
            "type": "function_call",
            "call_id": self._expect(asked),
            "name": asked.tool,
            "arguments": json.dumps(asked.arguments),
        }
        await self._item("added", response, call)
        await self._send(type="response.function_call_arguments.done", call_id=call["call_id"])
        await self._end(response, call)
        await self._wait_for_answer()

    async def _reply(self, response: str, transcript: list[str]) -> None:
        await asyncio.sleep(THINKING)
        item = {"id": f"item-{next(_serial)}", "type": "message"}
        await self._item("added", response, item)
        place = {"response_id": response, "item_id": item["id"], "content_index": 0}

        def chunk(pcm: bytes, piece: str) -> list[bytes]:
            words = {"type": "response.output_audio_transcript.delta", "delta": piece}
            sound = {"type": "response.output_audio.delta", "delta": pcm}
            return [msgspec.json.encode(e | place) for e in ([words, sound] if piece else [sound])]

        await self._speak(chunk, transcript)
        for kind in ("output_audio", "output_audio_transcript", "content_part"):
            await self._send(type=f"response.{kind}.done", **place)
        await self._end(response, item)

    async def _begin(self, metadata: dict | None) -> str:
        response = f"response-{next(_serial)}"
        await self._send(type="response.created", response={"id": response, "metadata": metadata})
        return response

    async def _item(self, stage: str, response: str, item: dict) -> None:
        await self._send(type=f"response.output_item.{stage}", response_id=response, item=item)
        await self._send(type=f"conversation.item.{stage}", item=item)

    async def _end(self, response: str, item: dict) -> None:
        await self._item("done", response, item := item | {"status": "completed"})
        done = {"id": response, "status": "completed", "output": [item], "usage": _USAGE}
        await self._send(type="response.done", response=done)
