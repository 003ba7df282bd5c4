import re
from typing import Self

from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Fact
from meantime.core.errors import ConfigError
from meantime.core.pcm import INPUT_BYTES_PER_SECOND
from meantime.core.text import sendable
from meantime.core.usage import Usage
from meantime.runtime.coordinator import Director
from meantime.runtime.send_queue import MAX_AUDIO_SECONDS, Image, Marker
from meantime.telemetry.stats import Stats

MAX_TEXT = 20_000
MAX_IMAGE_BYTES = 7 * 2**20
_IMAGE_TYPES = {
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG": "image/png",
    rb"(?s)RIFF.{4}WEBP": "image/webp",
}


class Conversation:
    """One call, from `Agent.converse`. Iterate over it for `meantime.events`.

    No method waits. Call them from the event loop's thread.
    """

    def __init__(self, director: Director) -> None:
        self._director = director
        self._speaking = False
        self._has_spoken = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> events.Event:
        held_up = not self._director.stream.wants_audio
        event = await self._director.stream.get()
        if held_up:
            self._director.advance()
        return event

    @property
    def id(self) -> str:
        return self._director.id

    @property
    def caller(self) -> Caller:
        """Who is on the line now. A tool may change it with `ctx.identify`."""
        return self._director.caller

    @property
    def facts(self) -> list[Fact]:
        """The open and recent tool calls, oldest first, each known, pending or unknown."""
        return self._director.tools.task_table.facts()

    @property
    def usage(self) -> Usage:
        """The tokens of all turns so far."""
        return self._director.spending.usage

    @property
    def stats(self) -> Stats:
        """Silence, latency, rates and estimated cost so far, in all and for each tool."""
        self._director.advance()
        return self._director.stats()

    def send_audio(self, pcm: bytes | bytearray | memoryview) -> None:
        """Send 16 kHz mono PCM16 from the caller. Audio after the end is ignored."""
        data = pcm if isinstance(pcm, bytes) else memoryview(pcm).tobytes()
        if len(data) % 2:
            raise ValueError(f"PCM16 has two bytes a sample, and this is {len(data)} bytes.")
        if len(data) > MAX_AUDIO_SECONDS * INPUT_BYTES_PER_SECOND:
            raise ValueError(f"Send at most {MAX_AUDIO_SECONDS} seconds of audio at a time.")
        director = self._director
        if not data or director.ended or (director.dialler.manual_activity and not self._speaking):
            return
        self._has_spoken = True
        director.heard(data)

    def send_text(self, text: str, *, shown: str | None = None) -> None:
        """Send what the caller typed. Like speech, it interrupts the agent.

        `shown` is the id of a proposal whose whole read-back was on their screen as they typed.
        Their answer then counts without waiting for the agent to say it.
        """
        if not isinstance(text, str):
            raise TypeError(f"send_text() takes a string, not {type(text).__name__}.")
        if len(text) > MAX_TEXT:
            raise ValueError(f"A message may hold at most {MAX_TEXT:,} characters.")
        if not (text := sendable(text).strip()):
            raise ValueError("The message is empty.")
        self._live().typed(text, shown)

    def send_image(self, data: bytes, mime_type: str | None = None) -> None:
        """Send a JPEG, PNG or WebP frame. The model takes about one a second."""
        data = memoryview(data).tobytes()
        if len(data) > MAX_IMAGE_BYTES:
            raise ValueError(f"An image may hold at most {MAX_IMAGE_BYTES // 2**20} MiB.")
        found = (kind for start, kind in _IMAGE_TYPES.items() if re.match(start, data))
        mime_type = mime_type or next(found, "")
        if not (data and mime_type.startswith("image/")):
            raise ValueError("This is not a JPEG, PNG or WebP image.")
        if not self._director.ended:
            self._director.link.send(Image(data, mime_type))

    def start_speech(self) -> None:
        """With manual activity detection: the caller has begun to speak."""
        self._set_speaking(True)

    def end_speech(self) -> None:
        """With manual activity detection: the caller has finished."""
        self._set_speaking(False)

    def played(self, mark: int) -> None:
        """Optional: the player has just finished the `Audio` event with this mark."""
        self._director.played(mark)

    def press(self, key: str) -> bool:
        """A key on the caller's keypad: 1 confirms the open proposal, and 2 declines it.

        Returns whether the key is taken as the answer. It takes effect a second later, unless
        another key follows it. Keys are never sent to the model.
        """
        checks.key(key)
        writes = self._director.tools.writes
        taken = writes is not None and writes.confirmations.press(key)
        self._director.advance()
        return taken

    def confirm(self, operation_id: str | None = None, *, accept: bool = True) -> bool:
        """The caller tapped to confirm a proposal, or with `accept=False` to decline it.

        Pass the id from the `ConfirmationRequested` that was shown, so that the tap cannot land on
        a later proposal. Returns False if that one is no longer open, or takes no tap.
        """
        checks.flag("accept", accept)
        writes = self._director.tools.writes
        taken = writes is not None and writes.confirmations.tap(operation_id, accept=accept)
        self._director.advance()
        return taken

    def cancel(self, call_id: str) -> bool:
        """Drop a pending read. Returns False if there is none with that id."""
        return self._director.tools.cancel(call_id)

    def _use_telephone(self) -> None:
        self._director.tools.scope.ways -= {"tap"}
        self._director.tools.scope.has_screen = False

    def _set_speaking(self, speaking: bool) -> None:
        director = self._director
        if not director.dialler.manual_activity:
            raise ConfigError("Marking speech needs Gemini(activity_detection='manual').")
        if speaking == self._speaking or director.ended:
            return
        director.link.send(Marker.SPEECH_START if speaking else Marker.SPEECH_END)
        director.caller_activity(speaking=speaking, draws_reply=self._has_spoken)
        self._speaking, self._has_spoken = speaking, False

    def _live(self) -> Director:
        if self._director.ended:
            raise RuntimeError("The conversation has ended.")
        return self._director
