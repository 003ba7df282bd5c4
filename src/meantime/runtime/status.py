"""How a conversation stands, for the drivers, servers and tests around it."""

import math
from typing import Any

from meantime.core import events
from meantime.core.calls import Fact
from meantime.dialogue.output.waiting import Wait
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.engine.task_table import Task
from meantime.runtime.driver import Driver
from meantime.runtime.ending import Ending
from meantime.runtime.notice_sender import NoticeSender
from meantime.telemetry.stats import Meter


class Status:
    def __init__(
        self,
        driver: Driver,
        turns: TurnTracker,
        tools: Dispatcher,
        notices: NoticeSender,
        ending: Ending,
        meter: Meter,
    ) -> None:
        self._turns, self._tools, self._notices, self._ending = turns, tools, notices, ending
        self._driver, self._meter = driver, meter
        self.is_idle = False

    def take_stock(self, now: float, waits: list[Wait]) -> bool:
        """Ends each full pass, and returns whether the caller is waiting for something."""
        turns, playback, driver = self._turns, self._turns.playback, self._driver
        at_rest = driver.is_connected and turns.model.is_done and not self._ending.closing
        speaking = turns.agent_is_speaking(now) or turns.caller_is_speaking
        idle = at_rest and not (speaking or self._tools.has_news or self._notices.has_news)
        if idle and not self.is_idle:
            turns.replies.at_rest()
        was_idle, self.is_idle = self.is_idle, idle
        reply_due = turns.replies.owed or turns.guard.is_holding or turns.replies.result_awaited
        awaited = bool(waits or reply_due or self._tools.task_table.has_undelivered)
        # Only a driver that is in control knows what the caller hears.
        if driver.is_in_control:
            if idle and not was_idle:
                self._tools.scope.emit(events.Idle(at=now))
            heard_until = now if playback.is_inaudible else math.inf
            self._meter.sample(
                now,
                owed=awaited and not turns.caller.speaking,
                tools=(wait.tool for wait in waits),
                sound_until=min(heard_until, playback.dry_at),
                speech_until=min(heard_until, playback.speech_until - playback.round_trip),
            )
        return awaited

    @property
    def state(self) -> dict[str, Any]:
        return self._tools.scope.state

    @property
    def facts(self) -> list[Fact]:
        return self._tools.task_table.facts()

    @property
    def stage(self) -> str | None:
        return self._tools.scope.stage

    @property
    def has_apologized(self) -> bool:
        return self._ending.has_apologized

    @property
    def open_calls(self) -> list[Task]:
        return self._tools.task_table.open_tasks()

    @property
    def tool_awaiting_spoken_yes(self) -> str | None:
        proposal = self._tools.writes and self._tools.writes.confirmations.current
        return proposal.write.op.tool if proposal and "speech" in proposal.by else None

    @property
    def awaiting_typed_answer(self) -> str | None:
        return self._tools.writes.confirmations.open_to_typing if self._tools.writes else None

    @property
    def awaits_digits(self) -> bool:
        """The prompt has been said, and it is the caller's turn at the keypad."""
        return self._notices.digit_prompts.is_callers_turn

    @property
    def caller_turn(self) -> int:
        return self._turns.caller.turn

    @property
    def caller_is_speaking(self) -> bool:
        return self._turns.caller.speaking

    @property
    def has_news(self) -> bool:
        return self._tools.has_news

    @property
    def sound_ends_at(self) -> float:
        """When the player, by the playback clock, will have played all that it has been given."""
        return self._turns.playback.dry_at

    def agent_is_speaking(self, now: float) -> bool:
        return self._turns.agent_is_speaking(now)

    def agent_is_audible(self, now: float) -> bool:
        return self._turns.playback.is_speaking(now=now)

    def can_move(self, now: float) -> bool:
        """A new connection voids a spoken consent, and loses open calls and late transcripts."""
        busy = self._tools.task_table.has_work or self._tools.proposed
        awaits_words = self._turns.caller.times.promised_by is not None
        return not (busy or awaits_words) and self._notices.is_quiet(now)
