"""The peers' model, for telephone calls.

No stamp survives mu-law, so it counts samples, and notes by call when each chunk began to arrive
and when each reply began.
"""

import base64
import re
import sys
import time

import uvloop

from benchmarks.peers import audio, live_model, model

_SILENCE = bytes(audio.UP_BYTES)
_CUES = {0: audio.BEGINS, audio.CALLER_CHUNKS: audio.ENDS}


class _Socket:
    """Reads the call's name from the first message as it passes."""

    def __init__(self, socket) -> None:
        self._socket, self.send, self.name = socket, socket.send, ""

    async def recv(self, **options):
        setup = await self._socket.recv(**options)
        self.name = re.search(r"CA\d+", str(setup))[0]
        self.recv = self._socket.recv
        return setup


class PhoneCall(live_model.Call):
    def __init__(self, socket) -> None:
        super().__init__(_Socket(socket))
        self._bytes = self._chunks = 0

    def _hear(self, message: dict) -> None:
        if not (sound := message.get("realtimeInput", {}).get("audio")):
            super()._hear(message)
            return
        # The server fills a gap with silence, which no caller here sends.
        self._bytes += len(base64.b64decode(sound["data"]).replace(_SILENCE, b""))
        while self._chunks * audio.UP_BYTES < self._bytes:
            live_model.seen[f"up {self._socket.name}"].append(time.monotonic())
            if cue := _CUES.get(self._chunks % audio.TURN_CHUNKS):
                self._cues.put_nowait(cue)
            self._chunks += 1

    async def _speak(self, *reply) -> float:
        live_model.seen[f"down {self._socket.name}"].append(time.monotonic())
        return await super()._speak(*reply)


if __name__ == "__main__":
    live_model.Call = PhoneCall
    uvloop.run(model.main(sys.argv[1]))
