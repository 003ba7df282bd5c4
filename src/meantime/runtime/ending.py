"""Decides when a conversation is over: a tool asked, a budget ran out, or the model has gone."""

import logging
import math
from collections.abc import Callable

from meantime.dialogue.turns.closing import Closing, spent_budget
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime.driver import Driver
from meantime.runtime.output.own_voice import OwnVoice
from meantime.telemetry.spending import Spending

log = logging.getLogger("meantime")


class Ending:
    def __init__(
        self,
        turns: TurnTracker,
        tools: Dispatcher,
        driver: Driver,
        spending: Spending,
        voice: OwnVoice,
        end: Callable[[str, Exception | None], None],
    ) -> None:
        self.closing: Closing | None = None
        # Why the model has gone. What it said before that is still played.
        self.lost: Exception | None = None
        self._turns, self._tools, self._driver = turns, tools, driver
        self._spending, self._voice, self._end = spending, voice, end
        self.has_apologized = False

    @property
    def is_saying_goodbye(self) -> bool:
        closing = self.closing
        return bool(closing and not (closing.must_announce or self._tools.owes(closing.call_id)))

    def advance(self, now: float) -> float:
        """End the conversation if it is time, and return when to look again."""
        turns, closing = self._turns, self.closing
        if self.lost and not (turns.agent_is_speaking(now) and self._driver.wants_audio):
            if not self._apologize(now):
                self._end("error", self.lost)
        elif closing:
            unsent = self._tools.task_table.has_unsent or self._tools.owes(closing.call_id)
            ends_at = closing.ends_at(
                speaking=turns.agent_is_mid_sentence(now),
                answer_owed=unsent or (turns.replies.owes_outcome and not turns.model.is_done),
                reply_expected=not turns.model.is_done and turns.replies.owed is not None,
            )
            if now >= ends_at:
                self._end(closing.reason, None)
            return ends_at
        elif self._driver.is_in_control:
            return self._mind_the_budget(now)
        return math.inf

    def _apologize(self, now: float) -> bool:
        """Only with speech that is ready. A caller who was leaving anyway needs none."""
        if self.has_apologized or self.closing or not self._driver.wants_audio:
            return False
        words = self._voice.phrases.model_lost
        if pcm := self._voice.phrase(words).pcm:
            self._voice.speak((words, pcm), now=now)
            self.has_apologized = True
        return self.has_apologized

    def _mind_the_budget(self, now: float) -> float:
        limits, table = self._tools.scope.limits, self._tools.task_table
        budget = spent_budget(
            limits,
            seconds=now,
            calls=table.calls_made,
            tokens=self._spending.tokens,
            dollars=(self._spending.dollars or 0.0) if limits.max_dollars else 0.0,
        )
        if budget:
            log.info("Conversation %s has passed %s.", table.conversation_id, budget)
            self.closing = Closing(reason="budget", since=now, must_announce=True)
        return now if budget else limits.max_seconds or math.inf
