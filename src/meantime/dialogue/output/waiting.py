"""Chooses what the caller hears while tools run, and when."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from meantime.language.phrases import Phrases

# Just ahead of the first tone or hold clip, which a line would otherwise cut into.
_FIRST_LINE_SECONDS = 0.8
_BETWEEN_LINES_SECONDS = 5.0
# With a `tts`, no wait goes four seconds without speech, and the model needs some of them.
_BETWEEN_LINES_WITH_TTS = 2.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Wait:
    call_id: str
    tool: str
    since: float
    # None for the built-in lines, and empty for none.
    lines: tuple[str, ...] | None
    # What its own lines are written in.
    language: str
    # Whether the model may be asked to say them. If not, they are played from clips.
    spoken: bool
    # False where the tool has turned waiting off.
    filled: bool


class WaitingLines:
    def __init__(self, *, has_tts: bool) -> None:
        self._between = _BETWEEN_LINES_WITH_TTS if has_tts else _BETWEEN_LINES_SECONDS
        # The most recent last.
        self._said: dict[str, None] = {}
        self._said_at = -math.inf
        self._progress: dict[str, str] = {}
        self._waits_so_far = 0
        self._is_waiting = False

    def progress(self, call_id: str, text: str) -> None:
        self._progress[call_id] = text

    def follow(self, waits: Sequence[Wait]) -> None:
        """Forget what belongs to waits that are over."""
        if self._progress:
            open_ = {wait.call_id for wait in waits}
            self._progress = {key: text for key, text in self._progress.items() if key in open_}
        was_waiting, self._is_waiting = self._is_waiting, bool(waits)
        if self._said and was_waiting and not waits:
            self._said.clear()
            self._waits_so_far += 1

    def upcoming(
        self, waits: Sequence[Wait], phrases: Phrases, *, speech_ended: float
    ) -> tuple[float, Wait, str] | None:
        """The next line, and when it is due if nobody speaks before then."""
        last = max(speech_ended, self._said_at)
        options = []
        for wait in waits:
            news = self._progress.get(wait.call_id)
            if news and news not in self._said:
                options.append((max(last, wait.since) + _FIRST_LINE_SECONDS, wait, news))
            elif line := self._unused_line(wait, phrases, opened=last > wait.since):
                gap = self._between if last > wait.since else _FIRST_LINE_SECONDS
                options.append((max(last, wait.since) + gap, wait, line))
        return min(options, key=lambda option: option[0], default=None)

    def said(self, line: str, *, now: float) -> None:
        self._said.pop(line, None)
        self._said[line] = None
        self._said_at = now

    def spare(self, phrases: Phrases) -> str:
        """For when a line must be said: a new one, or else the one that was said longest ago."""
        unused = (line for line in phrases.later_lines if line not in self._said)
        return next(unused, None) or next(
            line for line in self._said if line in phrases.later_lines
        )

    def _unused_line(self, wait: Wait, phrases: Phrases, *, opened: bool) -> str | None:
        if wait.lines == ():
            return None
        opener = () if opened else (phrases.openers[self._waits_so_far % len(phrases.openers)],)
        lines = (*(wait.lines or opener), *phrases.later_lines)
        return next((line for line in lines if line not in self._said), None)
