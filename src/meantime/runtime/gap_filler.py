"""Fills with local audio the gaps that the model's speech cannot."""

import math

from meantime.audio import tone
from meantime.audio.clips import Clips
from meantime.dialogue.output.playback import Playback

# Just under a second, and just over the time that a fast tool's answer takes to begin.
_FIRST_GAP_SECONDS = 0.85
_BETWEEN_NOTES_SECONDS = 0.6


class GapFiller:
    def __init__(self, playback: Playback, clips: Clips) -> None:
        self._playback = playback
        self._clips = clips
        self._needed_since: float | None = None
        self._notes = 0
        self._hold_clips_played = 0
        self._hold_clips_this_wait = 0

    def say(self, line: str) -> bool:
        """Play the line's clip, if there is one."""
        if pcm := self._clips.saying(line):
            self._playback.fill(pcm, is_speech=True)
        return pcm is not None

    def advance(self, *, now: float, needed: bool, model_may_speak: bool) -> float:
        """Start what is due, and return when to look again."""
        playback = self._playback
        if not needed:
            self._needed_since, self._hold_clips_this_wait = None, 0
            playback.stop_filler(unless_nearly_said=True)
            return math.inf
        if self._needed_since is None:
            self._needed_since = now
        if playback.has_filler or playback.is_speaking(now=now):
            return math.inf
        quiet_since = max(self._needed_since, playback.dry_at)
        filling = playback.sound_until > max(self._needed_since, playback.speech_until)
        due = quiet_since + (_BETWEEN_NOTES_SECONDS if filling else _FIRST_GAP_SECONDS)
        if now < due:
            return due
        hold = self._clips.hold
        # A hold clip may be words, which would clash with the model's and wear thin if repeated.
        if not model_may_speak and self._hold_clips_this_wait < len(hold):
            playback.fill(hold[self._hold_clips_played % len(hold)], is_speech=False)
            self._hold_clips_played += 1
            self._hold_clips_this_wait += 1
        else:
            playback.fill(tone.note(self._notes), is_speech=False)
            self._notes += 1
        return now
