"""A WAV file that stands in for the caller's microphone."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import typer

from meantime.audio import wav
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, INPUT_RATE
from meantime.runtime.conversation import Conversation

MAX_SECONDS = 600
_FRAME_BYTES = INPUT_BYTES_PER_SECOND // 25
# A model without voice activity signals shows that it heard only when its transcript comes.
_HEARING_SECONDS = 4.0


@dataclass(frozen=True, slots=True)
class WavTurn:
    path: Path
    pcm: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, wav.read(path, rate=INPUT_RATE, max_seconds=MAX_SECONDS))

    async def play(self, conversation: Conversation, heard: asyncio.Event) -> None:
        """Return once it has been played and `heard` is set, or clearly will not be."""
        heard.clear()
        if conversation._coordinator.capabilities.is_marked_manually:
            conversation.start_speech()
            await _stream(self.pcm, conversation)
            conversation.end_speech()
        else:
            await _stream(self.pcm + bytes(INPUT_BYTES_PER_SECOND), conversation)
        try:
            await asyncio.wait_for(heard.wait(), _HEARING_SECONDS)
        except TimeoutError:
            typer.echo(f"No speech was heard in {self.path}.", err=True)


async def _stream(pcm: bytes, conversation: Conversation) -> None:
    """At a microphone's pace, so that the timeline's times and interruptions are real."""
    loop = asyncio.get_running_loop()
    began = loop.time()
    for start in range(0, len(pcm), _FRAME_BYTES):
        await asyncio.sleep(began + start / INPUT_BYTES_PER_SECOND - loop.time())
        conversation.send_audio(pcm[start : start + _FRAME_BYTES])
