"""What turns the runtime's own words into speech."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, runtime_checkable

# `tts(text, language)` gives 24 kHz mono PCM16.
TTS = Callable[[str, str], Awaitable[bytes]]


class SynthesisError(Exception):
    """Its message quotes neither the text nor a key, so it may be logged."""


@runtime_checkable
class NeedsOpening(Protocol):
    def _open(self, languages: Sequence[str]) -> None:
        """Called on a thread as the agent starts. Raises ConfigError if it could never speak."""
