"""Decides what the runtime says to the model. One thing at a time, and only into a pause."""

import math
from collections import deque

from meantime.core import events
from meantime.core.errors import ModelError
from meantime.dialogue import notices
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.output.waiting import CANNOT_CONFIRM, Wait, WaitingLines
from meantime.dialogue.turns.closing import Closing
from meantime.dialogue.turns.model import REPLY_SECONDS
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.models.gemini.dialler import Dialler
from meantime.runtime.gap_filler import GapFiller
from meantime.runtime.reconnection import Link
from meantime.runtime.send_queue import Text

# Some models ignore a greeting sent as client content. After this long it goes as realtime text.
_GREETING_SECONDS = 4.0
_MOST_CORRECTIONS = 2
_MOST_REPEATS = 64


class NoticeSender:
    def __init__(
        self,
        dialler: Dialler,
        link: Link,
        turns: TurnTracker,
        tools: Dispatcher,
        facts: KnownFacts,
        filler: GapFiller,
    ) -> None:
        self.lines = WaitingLines()
        self._dialler, self._link, self._turns = dialler, link, turns
        self._tools, self._facts, self._filler = tools, facts, filler
        # What a lost connection or a silent model left unsaid.
        self._repeats: deque[str] = deque(maxlen=_MOST_REPEATS)
        self._must_resume = self._must_greet = False
        self._greeting: str | None = None
        self._greeting_due = math.inf
        self._catches = 0

    @property
    def has_news(self) -> bool:
        writes = self._tools.writes
        must_speak = self._must_resume or self._must_greet
        mine = self._repeats or must_speak or self._turns.guard.unheard is not None
        return bool(mine or self._turns.owed_replies.owed or (writes and writes.expects_news))

    def is_quiet(self, now: float) -> bool:
        """Text would cancel a blocking call, and cut off a reply."""
        turns = self._turns
        return self._may_break_in() and turns.model.is_done and not turns.agent_is_speaking(now)

    def greet(self, words: str, now: float) -> None:
        self._facts.dictate(words)
        self._greeting = notices.greeting(words)
        self._send(self._greeting, now, repeatable=False)
        if not self._dialler.realtime_text:
            thinks = self._dialler.profile.thinking == "level_required"
            self._greeting_due = now + (REPLY_SECONDS - 0.1 if thinks else _GREETING_SECONDS)

    def observe(self, event: events.Event) -> None:
        match event:
            case events.ToolProgress(call_id=call_id, text=text):
                self.lines.progress(call_id, text)
            case (
                events.Transcript(speaker="caller")
                | events.Transcript(final=True, interrupted=False)
            ):
                self._catches = 0

    def after_reconnect(self, *, cut_off: bool) -> None:
        owed_replies, send_queue = self._turns.owed_replies, self._link.send_queue
        self._repeats.extend(
            notice for notice in owed_replies.take_untold() if not send_queue.has(notice)
        )
        self._must_greet = self._greeting is not None and not send_queue.has(self._greeting)
        unanswered = owed_replies.caller_said is not None and not send_queue.has_text
        self._must_resume = unanswered or (cut_off and not self._repeats)
        self._greeting_due = math.inf

    def advance(self, now: float, waits: list[Wait], closing: Closing | None) -> float:
        """Send whatever is due, and return when to look again. Raises ModelError."""
        turns = self._turns
        if turns.model.in_turn or turns.caller.turn:
            self._greeting, self._greeting_due, self._must_greet = None, math.inf, False
        if turns.model.in_turn and turns.owed_replies.owed is None:
            self._must_resume = False
        if not self._link.is_up:
            self._greeting_due = math.inf
        if self._greeting and now >= self._greeting_due:
            self._dialler.realtime_text, self._greeting_due = True, math.inf
            self._link.send(Text(self._greeting))
            turns.model.excuse(now=now)
        self.lines.follow(waits)
        # The server takes the dropped speech to be playing, and would keep us waiting for its end.
        stopped = not (turns.model.generating or turns.playback.has_queued_speech)
        if turns.guard.unheard is not None and stopped and self._may_break_in():
            self._correct(turns.guard.unheard, now)
            if closing:
                closing.last_prompted = now
        if closing:
            return self._close(closing, waits, now)
        if self.is_quiet(now) and not self._send_news(now) and turns.owed_replies.owed:
            self._chase(now)
        return min(self._greeting_due, self._wait_aloud(waits, now))

    def _may_break_in(self) -> bool:
        task_table = self._tools.task_table
        occupied = (
            task_table.model_is_blocked or task_table.has_unsent or self._turns.caller_is_speaking
        )
        return self._link.is_up and not occupied

    def _send(self, notice: str, now: float, *, repeatable: bool = True) -> None:
        self._link.send(Text(notice, perishable=notices.is_reminder(notice)))
        self._turns.prompted(now)
        self._turns.owed_replies.sent(notice if repeatable else None)

    def _send_news(self, now: float) -> bool:
        if self._must_greet and self._greeting:
            self._must_greet = False
            self._send(self._greeting, now, repeatable=False)
        elif self._must_resume:
            self._must_resume = False
            self._link.send(Text(notices.resume(self._turns.owed_replies.caller_said)))
            self._turns.prompted(now)
            if self._turns.owed_replies.caller_said:
                self._turns.owed_replies.sent(None)
        elif notice := self._repeats.popleft() if self._repeats else self._tools.take_notice():
            self._send(notice, now, repeatable=not notices.is_reminder(notice))
            self._turns.result_awaited = True
        else:
            return False
        return True

    def _correct(self, unheard: str, now: float) -> None:
        self._turns.guard.unheard = None
        self._catches += 1
        if self._catches >= _MOST_CORRECTIONS:
            self._filler.say(CANNOT_CONFIRM)
        # A model that keeps at it is left until the caller speaks.
        if self._catches <= _MOST_CORRECTIONS:
            # The correction cuts off the reply to any result that has just gone out.
            self._repeats.extend(self._turns.owed_replies.take_untold())
            self._send(notices.correction(unheard, self._facts.standing()), now, repeatable=False)
            self._turns.result_awaited = True

    def _chase(self, now: float) -> None:
        owed_replies, life = self._turns.owed_replies, self._link.life
        match owed_replies.strike(resumed_and_mute=life.resumed and not life.spoke):
            case "nudge":
                self._repeats.extend(owed_replies.take_untold())
                if not self._send_news(now):
                    self._link.send(Text(notices.nudge(owed_replies.caller_said)))
                    self._turns.prompted(now)
            case "replace":
                self._link.move("The model stopped answering.", afresh=True)
            case "give_up":
                raise ModelError("The model stopped answering, on a new connection too.")

    def _wait_aloud(self, waits: list[Wait], now: float) -> float:
        turns, writes = self._turns, self._tools.writes
        # Anything said between a read-back and its answer could void the consent.
        asking = writes and writes.confirmations.current
        if not waits or asking or turns.caller_is_speaking or turns.agent_is_speaking(now):
            return math.inf
        ended = max(turns.playback.speech_until, turns.caller_spoke_until)
        upcoming = self.lines.upcoming(waits, speech_ended=ended)
        if upcoming is None or now < upcoming[0]:
            return upcoming[0] if upcoming else math.inf
        _, wait, line = upcoming
        if not (wait.spoken and self._link.is_up) or self._tools.task_table.model_is_blocked:
            if turns.playback.has_filler:
                return math.inf
            self._filler.say(line)
        elif self.is_quiet(now):
            self._facts.dictate(line)
            turns.owed_replies.waiting_line_is_due = True
            self._link.send(Text(notices.waiting(wait.tool, line), perishable=True))
            turns.model.expect_perhaps(now=now)
        else:
            return math.inf
        self.lines.said(line, now=now)
        return now

    def _close(self, closing: Closing, waits: list[Wait], now: float) -> float:
        if not closing.must_announce:
            return math.inf
        settled = self.is_quiet(now) and not self._tools.waits()
        if settled and self._send_news(now):
            return closing.break_in_at
        if settled or (now >= closing.break_in_at and self._link.is_up):
            closing.must_announce, closing.last_prompted = False, now
            self._send(notices.goodbye(), now, repeatable=False)
        if not closing.must_announce or now >= closing.break_in_at:
            return math.inf
        return min(closing.break_in_at, self._wait_aloud(waits, now))
