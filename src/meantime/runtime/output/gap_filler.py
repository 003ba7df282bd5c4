"""Fills with local audio the gaps that the model's speech cannot."""

import math

from meantime.audio import tone
from meantime.audio.clips import Clips
from meantime.dialogue.output.waiting import Wait, WaitingLines
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime.driver import Driver
from meantime.runtime.output.own_voice import OwnVoice

# An ordinary reply can take this long to begin, and needs no tone.
_ORDINARY_DELAY = 2.0
# Just under a second, and just over the time that a fast tool's answer takes to begin.
_FIRST_GAP_SECONDS = 0.85
_BETWEEN_NOTES_SECONDS = 0.6
_WITHOUT_SPEECH_SECONDS = 3.0
# For when the model is about to speak. A note in the player may delay the line a little more.
_LAST_MOMENT_SECONDS = 3.6


class GapFiller:
    """`clips` is None where waiting is turned off."""

    def __init__(
        self, turns: TurnTracker, tools: Dispatcher, driver: Driver, clips: Clips | None
    ) -> None:
        self.is_on = clips is not None
        self._turns, self._table, self._driver = turns, tools.task_table, driver
        self._playback, self._clips = turns.playback, clips or Clips()
        self.voice = OwnVoice(self._clips, driver.synthesis, turns, tools.scope)
        self._tools = tools
        self.lines = WaitingLines(has_tts=self.voice.has_tts)
        self._needed_since: float | None = None
        self._awaits_model = False
        self._notes = 0
        self._hold_clips_played = 0
        self._hold_clips_this_wait = 0

    def advance(self, now: float, waits: list[Wait], *, is_wanted: bool) -> float:
        """Start what is due, and return when to look again."""
        turns, table = self._turns, self._table
        self.voice.follow_language()
        if not (self.is_on and is_wanted):
            return self._fill(now, needed=False, model_may_speak=True)
        slow_at = turns.caller_spoke_until + _ORDINARY_DELAY
        slow = turns.caller_awaits_reply
        held_up = turns.guard.is_holding or turns.guard.unheard is not None
        after_tool = turns.replies.result_awaited or table.has_undelivered
        needed = bool(waits) or held_up or after_tool or (slow and now >= slow_at)
        self._follow_connection(now, caller_waits=needed or bool(turns.replies.owed))
        needed |= self._awaits_model or self.voice.is_awaited
        blocked = table.model_is_blocked or not all(wait.spoken for wait in waits)
        due = self._fill(
            now,
            needed=needed and not turns.caller.speaking and self._driver.wants_audio,
            model_may_speak=self._driver.is_connected and not blocked,
        )
        if after_tool or self._awaits_model or (waits and not self._tools.proposed):
            due = min(due, self._keep_talking(now))
        return min(due, slow_at) if slow and now < slow_at else due

    def _keep_talking(self, now: float) -> float:
        """With a `tts`, say a line when the tools' have run out or the model has not said one."""
        turns, playback, voice = self._turns, self._playback, self.voice
        if not voice.has_tts or self._needed_since is None or turns.caller_is_speaking:
            return math.inf
        if turns.agent_is_speaking(now) or playback.has_filler:
            return math.inf
        is_coming = turns.replies.waiting_line_is_due or turns.replies.result_awaited
        quiet_since = max(self._needed_since, playback.speech_until, turns.caller_spoke_until)
        due = quiet_since + (_LAST_MOMENT_SECONDS if is_coming else _WITHOUT_SPEECH_SECONDS)
        if now < due:
            return due
        line = self.lines.spare(voice.phrases)
        if voice.fill_with(voice.phrase(line)):
            self.lines.said(line, now=now)
        return math.inf

    def _follow_connection(self, now: float, *, caller_waits: bool) -> None:
        """A gap lasts from a lost connection until the model that comes next has had its say."""
        turns = self._turns
        if not self._driver.is_connected:
            if caller_waits and not self._awaits_model:
                # The caller has been waiting since they spoke.
                self._needed_since = turns.caller_spoke_until
            self._awaits_model = True
        elif turns.model.in_turn or (turns.model.is_done and not turns.agent_is_speaking(now)):
            self._awaits_model = False

    def _fill(self, now: float, *, needed: bool, model_may_speak: bool) -> float:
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
