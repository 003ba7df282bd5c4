"""Keeps the sound of every key out of a recording.

Digit entry mutes the caller while it is open, but people begin to key before they are asked. A
key is reported only after its tone has begun, so the last moments are held back from the file.
"""

import math
from collections import deque

from meantime.core.text import Json, lookup

BEFORE_SECONDS, AFTER_SECONDS = 1.0, 0.5


class KeyTones:
    def __init__(self) -> None:
        self._held: deque[Json] = deque()
        self._muted_until = -math.inf

    def pressed(self, at: float) -> None:
        self._muted_until = at + AFTER_SECONDS
        self._held = deque(
            kept
            for entry in self._held
            if (kept := _silenced(entry) if entry["at"] >= at - BEFORE_SECONDS else entry)
        )

    def pass_on(self, entry: Json, *, is_last: bool) -> list[Json]:
        """The lines that can be written now, in their order."""
        now, held = entry.get("at", 0.0), self._held
        if kept := _silenced(entry) if now <= self._muted_until else entry:
            held.append(kept)
        ready = []
        while held and (is_last or not _has_sound(held[0]) or held[0]["at"] < now - BEFORE_SECONDS):
            ready.append(held.popleft())
        return ready


def _has_sound(entry: Json) -> bool:
    """Of the caller's."""
    return entry.get("kind") == "microphone" or bool(lookup(entry, "message.realtimeInput.audio"))


def _silenced(entry: Json) -> Json | None:
    if not _has_sound(entry):
        return entry
    return entry | {"pcm": bytes(len(entry["pcm"]))} if "pcm" in entry else None
