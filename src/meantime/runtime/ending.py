"""Decides when a conversation is over: a tool asked, a budget ran out, or one side has gone."""

import logging
import math
from collections.abc import Callable

from meantime.dialogue.turns.closing import Closing, spent_budget
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime.event_stream import EventStream
from meantime.telemetry.spending import Spending

log = logging.getLogger("meantime")

_STALLED_PLAYER_SECONDS = 5.0


class Ending:
    def __init__(
        self,
        turns: TurnTracker,
        tools: Dispatcher,
        stream: EventStream,
        spending: Spending,
        end: Callable[[str, Exception | None], None],
    ) -> None:
        self.closing: Closing | None = None
        # Why the model has gone. What it said before that is still played.
        self.lost: Exception | None = None
        self._turns, self._tools, self._stream = turns, tools, stream
        self._spending, self._end = spending, end

    @property
    def is_near(self) -> bool:
        return bool(self.closing or self.lost)

    @property
    def is_saying_goodbye(self) -> bool:
        return self.closing is not None and not self.closing.must_announce

    def leave(self, call_id: str, transfer: tuple[str, str | None] | None, *, now: float) -> None:
        self.closing = Closing.asked(self.closing, call_id, transfer, now=now)

    def advance(self, now: float) -> float:
        """End the conversation if it is time, and return when to look again."""
        stream, speaking = self._stream, self._turns.agent_is_speaking(now)
        stalled_at = stream.stalled_since + _STALLED_PLAYER_SECONDS if speaking else math.inf
        if stream.is_full or now >= stalled_at:
            self._end("error", RuntimeError("The conversation's events are not being read."))
        elif self.lost and not (speaking and stream.wants_audio):
            self._end("error", self.lost)
        elif self.closing:
            ends_at = self._ends_at(self.closing, now)
            if now >= ends_at:
                self._end(self.closing.reason, None)
            return min(ends_at, stalled_at)
        elif budget := self._spent_budget(now):
            log.info(
                "Conversation %s has passed %s.", self._tools.task_table.conversation_id, budget
            )
            self.closing = Closing(reason="budget", since=now, must_announce=True)
            return now
        return min(stalled_at, self._tools.scope.limits.max_seconds or math.inf)

    def _ends_at(self, closing: Closing, now: float) -> float:
        turns, task_table = self._turns, self._tools.task_table
        return closing.ends_at(
            speaking=turns.agent_is_mid_sentence(now),
            answer_owed=task_table.has_unsent or bool(task_table.find(closing.call_id or "")),
            reply_expected=not turns.model.is_done and turns.owed_replies.owed is not None,
        )

    def _spent_budget(self, now: float) -> str | None:
        limits = self._tools.scope.limits
        return spent_budget(
            limits,
            seconds=now,
            calls=self._tools.task_table.calls_made,
            tokens=self._spending.tokens,
            dollars=(self._spending.dollars or 0.0) if limits.max_dollars else 0.0,
        )
