"""Gets a tool's request for digits said, and starts the caller's time once they have heard it."""

import math
from collections.abc import Callable

from meantime.core import events
from meantime.dialogue import notices
from meantime.dialogue.consent.digit_entry import RUN_SECONDS, DigitEntry
from meantime.dialogue.notices import Notice
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine import outcomes
from meantime.engine.digits import Collection
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime.driver import Driver
from meantime.runtime.output.gap_filler import GapFiller

# Only a prompt's first use in a process waits for the `tts`. After this long the model is asked.
_SYNTHESIS_SECONDS = 2.5
# Between two entries. The caller may key straight on, or the last tool's result may be due first.
_BETWEEN_SECONDS = 0.5
# Some models keep a turn open while its call runs, and some frameworks do not report its end.
_TURN_SECONDS = 0.8


class DigitPrompts:
    """`send` gives the model a notice."""

    def __init__(
        self,
        driver: Driver,
        turns: TurnTracker,
        tools: Dispatcher,
        facts: KnownFacts,
        filler: GapFiller,
        send: Callable[[Notice, float], None],
    ) -> None:
        self._driver, self._turns, self._facts, self._voice = driver, turns, facts, filler.voice
        self._digits, self._table, self._send = tools.scope.digits, tools.task_table, send
        self._prompted: Collection | None = None
        # The caller has heard this one's prompt out, or has cut it short.
        self._heard: Collection | None = None
        # Whose prompt is being synthesized, and how long that may go on.
        self._synthesizing: tuple[Collection | None, float] = None, math.inf

    @property
    def is_callers_turn(self) -> bool:
        return self._digits.is_open and self._digits.current is self._heard

    def holds_news(self, now: float) -> bool:
        """Nothing else is said during an entry, nor before the tool can ask for another."""
        return self._digits.is_open or now < self._digits.ended_at + _BETWEEN_SECONDS

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Reconnected) and self._prompted is not self._heard:
            self._prompted = None

    def advance(self, now: float, *, may_break_in: Callable[[], bool]) -> float:
        """Say the prompt if it is due, and return when to look again."""
        current, turns, due = self._digits.current, self._turns, math.inf
        self._voice.is_awaited = False
        if not (current and (entry := current.entry)):
            self._prompted = self._heard = None
            return self._digits.ended_at + _BETWEEN_SECONDS if self.holds_news(now) else due
        if current is not self._prompted:
            # Someone who is already keying needs no prompt.
            at = max(entry.last_key_at + RUN_SECONDS, self._digits.ended_at + _BETWEEN_SECONDS)
            if now < at:
                due = at
            elif (until := self._awaits_synthesis(current, now)) is not None:
                due, self._voice.is_awaited = until, True
            elif self._say(current, now, is_quiet=may_break_in() and self._is_done(entry, now)):
                self._prompted = current
                self._digits.start_over()
            elif now < entry.opened_at + _TURN_SECONDS:
                due = entry.opened_at + _TURN_SECONDS
        if current is not self._heard:
            entry.hold(now=now)
            is_coming = self._table.has_unsent or turns.replies.owed
            if current is self._prompted and not (is_coming or turns.agent_is_mid_sentence(now)):
                self._heard = current
        return min(due, self._digits.tick(now))

    def key_pressed(self, now: float) -> None:
        """A key cuts the prompt short."""
        self._heard = self._prompted
        if self._driver.is_in_control and self._turns.agent_is_speaking(now):
            self._turns.stop_speaking(now)

    def _awaits_synthesis(self, collection: Collection, now: float) -> float | None:
        if self._synthesizing[0] is not collection:
            self._synthesizing = collection, now + _SYNTHESIS_SECONDS
        request, until = collection.request, self._synthesizing[1]
        is_over = self._voice.prompt(request.prompt, request.language).is_done or now >= until
        return None if is_over else until

    def _say(self, collection: Collection, now: float, *, is_quiet: bool) -> bool:
        """Returns False if it must wait for a pause."""
        prompt, turns = collection.request.prompt, self._turns
        sound = self._voice.prompt(prompt, collection.request.language)
        if self._voice.has_tts and sound.pcm:
            if turns.agent_is_mid_sentence(now) or turns.caller_is_speaking:
                return False
            self._voice.speak((prompt, sound.pcm), now=now)
        elif self._table.model_is_blocked or not self._driver.is_connected:
            if turns.agent_is_speaking(now) or turns.caller_is_speaking:
                return False
            if self._voice.fill_with(sound):
                return True
            if not self._driver.is_connected:
                return False
            # A model that waits for its tools says nothing until each has an answer.
            is_carried = self._table.unblock(collection.ctx.call_id, outcomes.keying(prompt))
            self._driver.answers_are_ready()
            if not is_carried:
                return False
        elif is_quiet:
            self._send(Notice(notices.digits(collection.tool, prompt), repeatable=False), now)
            turns.replies.result_awaited = True
        else:
            return False
        self._facts.dictate(prompt)
        return True

    def _is_done(self, entry: DigitEntry, now: float) -> bool:
        """Whether text would cut off nothing that the model is saying, or is about to."""
        turns = self._turns
        if turns.model.is_done:
            return not turns.agent_is_speaking(now)
        has_waited = now >= entry.opened_at + _TURN_SECONDS
        return has_waited and not (turns.replies.owed or turns.agent_is_mid_sentence(now))
