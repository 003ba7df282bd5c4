import re
from typing import Self

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.calls import Fact
from meantime.core.errors import ConfigError
from meantime.core.pcm import INPUT_BYTES_PER_SECOND
from meantime.core.protocols.model import Image, Marker
from meantime.core.text import sendable
from meantime.core.usage import Usage
from meantime.runtime.send_queue import MAX_AUDIO_SECONDS
from meantime.runtime.voice_driver import VoiceDriver
from meantime.telemetry.stats import Stats

MAX_TEXT = 20_000
MAX_IMAGE_BYTES = 7 * 2**20
_MAX_AUDIO_BYTES = MAX_AUDIO_SECONDS * INPUT_BYTES_PER_SECOND
_IMAGE_TYPES = {
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG": "image/png",
    rb"(?s)RIFF.{4}WEBP": "image/webp",
}


class Conversation:
    """One call, from `Agent.converse`. Iterate over it for `meantime.events`.

    No method waits. Call them from the event loop's thread.
    """

    def __init__(self, driver: VoiceDriver) -> None:
        self._driver, self._coordinator = driver, driver.coordinator
        self._speaking = False
        self._has_spoken = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> events.Event:
        return await self._driver.next_event()

    @property
    def id(self) -> str:
        return self._coordinator.id

    @property
    def caller(self) -> Caller:
        """Who is on the line now. A tool may change it with `ctx.identify`."""
        return self._coordinator.caller

    @property
    def language(self) -> str:
        """The call's language now, or `und`. A tool may change it with `ctx.set_language`."""
        return self._coordinator.language

    @property
    def facts(self) -> list[Fact]:
        """The open and recent tool calls, oldest first, each known, pending or unknown."""
        return self._coordinator.status.facts

    @property
    def usage(self) -> Usage:
        """The tokens of all turns so far."""
        return self._coordinator.usage

    @property
    def stats(self) -> Stats:
        """Silence, latency, rates and estimated cost so far, in all and for each tool."""
        self._coordinator.advance()
        return self._coordinator.stats()

    def send_audio(self, pcm: bytes | bytearray | memoryview) -> None:
        """Send 16 kHz mono PCM16 from the caller. Audio after the end is ignored."""
        data = pcm if isinstance(pcm, bytes) else memoryview(pcm).tobytes()
        if len(data) % 2:
            raise ValueError(f"PCM16 has two bytes a sample, and this is {len(data)} bytes.")
        if len(data) > _MAX_AUDIO_BYTES:
            raise ValueError(f"Send at most {MAX_AUDIO_SECONDS} seconds of audio at a time.")
        is_between_marks = self._coordinator.capabilities.is_marked_manually and not self._speaking
        if data and not (self._coordinator.ended or is_between_marks):
            self._has_spoken = True
            self._driver.heard(data)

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
        if self._coordinator.ended:
            raise RuntimeError("The conversation has ended.")
        self._driver.typed(text, shown)

    def send_image(self, data: bytes, mime_type: str | None = None) -> None:
        """Send a JPEG, PNG or WebP frame. The model takes about one a second."""
        data = memoryview(data).tobytes()
        if len(data) > MAX_IMAGE_BYTES:
            raise ValueError(f"An image may hold at most {MAX_IMAGE_BYTES // 2**20} MiB.")
        found = (kind for start, kind in _IMAGE_TYPES.items() if re.match(start, data))
        mime_type = mime_type or next(found, "")
        if not (data and mime_type.startswith("image/")):
            raise ValueError("This is not a JPEG, PNG or WebP image.")
        if not self._coordinator.ended:
            self._driver.send(Image(data, mime_type))

    def start_speech(self) -> None:
        """With manual activity detection: the caller has begun to speak."""
        self._set_speaking(True)

    def end_speech(self) -> None:
        """With manual activity detection: the caller has finished."""
        self._set_speaking(False)

    def played(self, mark: int) -> None:
        """Optional: the player has just finished the `Audio` event with this mark."""
        self._coordinator.played(mark)

    def press(self, key: str) -> bool:
        """A key on the caller's keypad: 1 confirms the open proposal, and 2 declines it.

        Returns whether the key is taken as the answer. It takes effect a second later, unless
        another key follows it. While a tool collects digits, every key is taken for that instead.
        Keys are never sent to the model.
        """
        return self._coordinator.press(key)

    def confirm(self, operation_id: str | None = None, *, accept: bool = True) -> bool:
        """The caller tapped to confirm a proposal, or with `accept=False` to decline it.

        Pass the id from the `ConfirmationRequested` that was shown, so that the tap cannot land on
        a later proposal. Returns False if that one is no longer open, or takes no tap.
        """
        return self._coordinator.confirm(operation_id, accept=accept)

    def cancel(self, call_id: str) -> bool:
        """Drop a pending read. Returns False if there is none with that id."""
        return self._coordinator.cancel(call_id)

    def _set_speaking(self, speaking: bool) -> None:
        if not self._coordinator.capabilities.is_marked_manually:
            raise ConfigError("Marking speech needs Gemini(activity_detection='manual').")
        if speaking == self._speaking or self._coordinator.ended:
            return
        self._driver.send(Marker.SPEECH_START if speaking else Marker.SPEECH_END)
        self._coordinator.caller_activity(speaking=speaking, draws_reply=self._has_spoken)
        self._speaking, self._has_spoken = speaking, False
