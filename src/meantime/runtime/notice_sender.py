"""Decides what the runtime says to the model. One thing at a time, and only into a pause."""

import math
from collections import deque
from collections.abc import Collection
from functools import partial

from meantime.core import events
from meantime.core.errors import ModelError
from meantime.core.protocols.model import Text
from meantime.dialogue import notices
from meantime.dialogue.notices import Notice
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.output.waiting import Wait
from meantime.dialogue.turns.closing import Closing
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.runtime.digit_prompts import DigitPrompts
from meantime.runtime.driver import Driver
from meantime.runtime.output.gap_filler import GapFiller
from meantime.runtime.output.synthesis import Utterance

_MOST_CORRECTIONS = 2
_MOST_REPEATS = 64
# An ordinary reply can take this long to begin, and a nudge would cut it off.
_GRACE_SECONDS = 2.0


class NoticeSender:
    def __init__(
        self,
        driver: Driver,
        turns: TurnTracker,
        tools: Dispatcher,
        facts: KnownFacts,
        filler: GapFiller,
    ) -> None:
        self.digit_prompts = DigitPrompts(driver, turns, tools, facts, filler, self._send)
        self._lines = filler.lines
        self._driver, self._turns, self._replies = driver, turns, turns.replies
        self._tools, self._facts, self._voice = tools, facts, filler.voice
        # What a lost connection or a silent model left unsaid.
        self._repeats: deque[Notice] = deque(maxlen=_MOST_REPEATS)
        self._must_resume = self._must_greet = False
        self._greeting: str | None = None
        self._greeting_due = math.inf
        self._catches = 0

    @property
    def has_news(self) -> bool:
        mine = self._repeats or self._must_resume or self._must_greet
        chasing = self._driver.is_in_control and self._replies.owed
        return bool(mine or chasing or self._turns.guard.unheard is not None)

    def is_quiet(self, now: float) -> bool:
        """Text would cancel a blocking call, and cut off a reply."""
        turns = self._turns
        # A reply that nobody will hear may be cut off.
        is_done = turns.model.is_done or (turns.hush.is_on and not turns.agent_is_mid_sentence(now))
        return self._may_break_in() and is_done and not turns.agent_is_speaking(now)

    def add(self, notice: Notice) -> None:
        self._repeats.append(notice)

    def greet(self, words: str, now: float) -> None:
        self._facts.dictate(words)
        self._greeting = notices.greeting(words)
        self._send(Notice(self._greeting, repeatable=False), now)
        self._greeting_due = now + (self._turns.capabilities.greeting_seconds or math.inf)

    def observe(self, event: events.Event) -> None:
        self.digit_prompts.observe(event)
        match event:
            case events.ToolProgress(call_id=call_id, text=text):
                self._lines.progress(call_id, text)
            case (
                events.Transcript(speaker="caller")
                | events.Transcript(final=True, interrupted=False)
            ):
                self._catches = 0

    def after_reconnect(self, *, cut_off: bool, queued: Collection[str]) -> None:
        """`queued` is the text that has yet to be sent."""
        was_telling = self._replies.is_telling
        self._repeats += self._turns.outcomes.take_untold(queued)
        self._must_greet = self._greeting is not None and self._greeting not in queued
        unanswered = self._replies.caller_said is not None and not queued
        self._must_resume = unanswered or (cut_off and not (was_telling or self._repeats))
        self._greeting_due = math.inf

    def advance(self, now: float, waits: list[Wait], closing: Closing | None) -> float:
        """Send whatever is due, and return when to look again. Raises ModelError."""
        keys_due = self.digit_prompts.advance(now, may_break_in=self._may_break_in)
        return min(keys_due, self._advance(now, waits, closing))

    def _advance(self, now: float, waits: list[Wait], closing: Closing | None) -> float:
        turns = self._turns
        if turns.model.in_turn or turns.caller.turn:
            self._greeting, self._greeting_due, self._must_greet = None, math.inf, False
        if turns.model.in_turn and self._replies.owed is None:
            self._must_resume = False
        if not self._driver.is_connected:
            self._greeting_due = math.inf
        if self._greeting and now >= self._greeting_due:
            self._greeting_due = math.inf
            self._driver.send_text(Text(self._greeting, was_ignored=True))
            turns.model.excuse(now=now)
        self._lines.follow(waits)
        # The server takes the dropped speech to be playing, and would keep us waiting for its end.
        stopped = not (turns.model.generating or turns.playback.has_queued_speech)
        if turns.guard.unheard is not None and stopped and self._may_break_in():
            self._correct(turns.guard.unheard, now)
            if closing:
                closing.last_prompted = now
        is_quiet = self.is_quiet(now)
        # Anything said between a read-back and its answer could void the consent.
        if is_quiet and not self._tools.proposed:
            turns.outcomes.tell_again_if_passed_over()
        if closing:
            return self._close(closing, waits, now)
        if is_quiet:
            if not self._send_news(now) and self._driver.is_in_control and self._replies.owed:
                self._chase(now)
        elif now >= self._overdue_at(now):
            self._chase(now)
        return min(self._greeting_due, self._overdue_at(now), self._wait_aloud(waits, now))

    def _may_break_in(self) -> bool:
        table, driver = self._tools.task_table, self._driver
        occupied = table.model_is_blocked or table.has_unsent or self._turns.caller_is_speaking
        return driver.is_connected and not (occupied or driver.is_busy)

    def _overdue_at(self, now: float) -> float:
        """A caller who keeps talking leaves no pause, so time runs from their oldest words."""
        turns, since = self._turns, self._replies.owed_since
        is_mute = self._replies.owed and not (turns.model.in_turn or turns.agent_is_speaking(now))
        kept_talking = turns.caller_spoke_until > since
        if not (self._driver.is_in_control and is_mute and kept_talking and self._may_break_in()):
            return math.inf
        patience = turns.capabilities.reply_seconds
        grace_ends = min(turns.caller_spoke_until + _GRACE_SECONDS, since + 1.5 * patience)
        return max(since + patience, grace_ends)

    def _send(self, notice: Notice, now: float) -> None:
        self._driver.send_text(Text(notice.text, perishable=notices.is_reminder(notice.text)))
        if notices.draws_no_reply(notice.text):
            self._turns.told_of_read_back(now)
            return
        self._turns.prompted(now)
        self._replies.sent([notice] if notice.repeatable else (), now=now)

    def _send_news(self, now: float) -> bool:
        if self.digit_prompts.holds_news(now):
            return False
        if self._must_greet and self._greeting:
            self._must_greet = False
            self._send(Notice(self._greeting, repeatable=False), now)
        elif self._must_resume:
            self._must_resume = False
            self._driver.send_text(Text(notices.resume(self._replies.caller_said)))
            self._turns.prompted(now)
            if self._replies.caller_said:
                self._replies.sent((), now=now)
        elif notice := self._repeats.popleft() if self._repeats else self._tools.take_notice():
            self._send(notice, now)
            self._replies.result_awaited = True
        else:
            return False
        return True

    def _correct(self, unheard: str, now: float) -> None:
        self._turns.guard.unheard = None
        self._catches += 1
        if self._catches >= _MOST_CORRECTIONS:
            self._voice.fill_with(self._voice.phrase(self._voice.phrases.cannot_confirm))
        # A model that keeps at it is left until the caller speaks.
        if self._catches <= _MOST_CORRECTIONS:
            # The correction cuts off the reply to any result that has just gone out.
            self._repeats += self._turns.outcomes.take_untold()
            correction = notices.correction(unheard, self._tools.standing())
            self._send(Notice(correction, repeatable=False), now)
            self._replies.result_awaited = True

    def _chase(self, now: float) -> None:
        failure = self._replies.failure
        problem = (
            f"The model's replies kept failing ({failure})"
            if failure
            else "The model stopped answering"
        )
        driver, resumed = self._driver, self._driver.is_resumed_and_mute
        # A reply may have failed for what this caller said, which is no reason to move the others.
        is_outage = not failure or failure in self._turns.capabilities.outages
        change_model = partial(driver.change_model, f"{problem}.", is_outage=is_outage)
        match self._replies.strike(resumed_and_mute=resumed, now=now):
            case "nudge":
                self._repeats += self._turns.outcomes.take_untold()
                if not self._send_news(now):
                    nudge = (
                        notices.nudge_after_failure(failure)
                        if failure
                        else notices.nudge(self._replies.caller_said)
                    )
                    self._driver.send_text(Text(nudge))
                    self._turns.prompted(now)
            case "replace" if resumed or not change_model():
                driver.replace_session(f"{problem}.")
            case "give_up" if not change_model():
                raise ModelError(f"{problem}, on a new connection too.")

    def _wait_aloud(self, waits: list[Wait], now: float) -> float:
        turns = self._turns
        # Anything said between a read-back and its answer could void the consent.
        asking = self._tools.proposed
        if not waits or asking or turns.caller_is_speaking or turns.agent_is_speaking(now):
            return math.inf
        ended = max(turns.playback.speech_until, turns.caller_spoke_until)
        upcoming = self._lines.upcoming(waits, self._voice.phrases, speech_ended=ended)
        if upcoming is None or now < upcoming[0]:
            return upcoming[0] if upcoming else math.inf
        _, wait, line = upcoming
        can_speak = wait.spoken and self._driver.is_connected
        if not can_speak or self._tools.task_table.model_is_blocked:
            sound = self._sound_of(line, wait)
            if turns.playback.has_filler or not sound.is_done:
                return math.inf
            self._voice.fill_with(sound)
        elif self.is_quiet(now):
            self._facts.dictate(line)
            self._replies.asked_for_waiting_line(line)
            self._driver.send_text(Text(notices.waiting(wait.tool, line), perishable=True))
            turns.model.expect_perhaps(now=now)
        else:
            return math.inf
        self._lines.said(line, now=now)
        return now

    def _sound_of(self, line: str, wait: Wait) -> Utterance:
        if line in (wait.lines or ()):
            return self._voice.line(line, wait.language)
        if line in self._voice.phrases.waiting_lines:
            return self._voice.phrase(line)
        return self._voice.passing_line(line, self._tools.scope.language)

    def _close(self, closing: Closing, waits: list[Wait], now: float) -> float:
        if self._tools.owes(closing.call_id):
            # A write asked for the end, and its outcome comes before the goodbye.
            if self.is_quiet(now) and self._send_news(now):
                closing.last_prompted = now
            return self._wait_aloud(waits, now)
        if not closing.must_announce:
            return math.inf
        settled = self.is_quiet(now) and not self._tools.waits()
        if settled and self._send_news(now):
            return closing.break_in_at
        if settled or (now >= closing.break_in_at and self._driver.is_connected):
            closing.must_announce, closing.last_prompted = False, now
            self._send(
                Notice(notices.goodbye(self._voice.phrases.out_of_time), repeatable=False), now
            )
        if not closing.must_announce or now >= closing.break_in_at:
            return math.inf
        return min(closing.break_in_at, self._wait_aloud(waits, now))
