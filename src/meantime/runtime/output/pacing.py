"""Plays the agent's speech on time.

Most of a call's work is passing speech on, or adding it to what the guard holds, and neither
changes anything else. So they go without the coordinator's full pass, which costs far more.
"""

import math

from meantime.core.protocols.model_events import Speech
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.runtime.driver import Driver
from meantime.runtime.timer import Timer, earliest


class Pacing:
    def __init__(self, turns: TurnTracker, driver: Driver, timer: Timer) -> None:
        self._turns, self._playback = turns, turns.playback
        self._driver, self._timer = driver, timer
        self._full_pass_at = math.inf
        # Until then the agent's speech needs pacing and nothing else.
        self._is_all_that_happens = False

    def play(self, now: float) -> None:
        if self._may_play:
            self._turns.emit_all(self._playback.release(now=now))

    def begin_full_pass(self) -> None:
        self._full_pass_at, self._is_all_that_happens = math.inf, False

    def end_full_pass(self, now: float, next_due: float, *, is_undisturbed: bool) -> None:
        # Something in the pass may have asked for another.
        next_due = min(self._full_pass_at, next_due)
        self._is_all_that_happens = is_undisturbed and self._turns.agent_only_speaks
        playback_due = self._playback.deadline(now=now) if self._may_play else None
        self._full_pass_at = (
            next_due if self._is_all_that_happens else earliest(next_due, playback_due)
        )
        if self._is_all_that_happens and not self._playback.has_queued_speech:
            playback_due = None
        self._timer.set(next_due, playback_due)

    def need_full_pass(self, at: float) -> None:
        self._is_all_that_happens, self._full_pass_at = False, min(self._full_pass_at, at)
        self._timer.by(at)

    def take(self, speech: Speech, now: float) -> bool:
        """As `go_on`, with more speech."""
        turns = self._turns
        if not self._is_all_that_happens:
            was_held = turns.is_gathering_speech
            turns.on_model_event(speech, now)
            return was_held and turns.is_gathering_speech
        if not speech.words and self._driver.wants_audio and turns.pass_on(speech, now):
            return True
        self._is_all_that_happens = turns.model.generating
        turns.on_model_event(speech, now)
        return self.go_on(now)

    def on_timer(self, now: float) -> bool:
        """As `go_on`. The timer may have rung early."""
        if now < self._full_pass_at and not self._playback.has_queued_speech:
            self._timer.by(self._full_pass_at)
            return True
        return self.go_on(now)

    def go_on(self, now: float) -> bool:
        """Play what is due. Returns False if a full pass is needed."""
        if not self._is_all_that_happens or now >= self._full_pass_at:
            return False
        self.play(now)
        if not (self._turns.agent_only_speaks and self._driver.wants_audio):
            return False
        if self._playback.is_speaking(now=now):
            self._turns.model.excuse(now=now)
        is_queued = self._playback.has_queued_speech
        self._timer.set(self._full_pass_at, self._playback.deadline(now=now) if is_queued else None)
        return True

    @property
    def _may_play(self) -> bool:
        return self._driver.wants_audio and not self._turns.reply_must_wait
