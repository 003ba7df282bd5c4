"""Speaks the read-backs of `Confirm(verbatim=True)`, or hands them back to the model."""

import math

from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.engine.writes import write_outcomes
from meantime.engine.writes.question import Proposal
from meantime.language.phrases import is_built_in
from meantime.runtime.driver import Driver
from meantime.runtime.output.own_voice import OwnVoice
from meantime.runtime.output.synthesis import PATIENCE_SECONDS, Utterance

# The model is given this long to begin a reply that it owes, which then goes first.
_REPLY_SECONDS = 2.0
# On a line with an echo, the read-back would cut itself short for ever.
_MOST_RESTARTS = 2


class VerbatimReadBacks:
    def __init__(
        self, driver: Driver, turns: TurnTracker, tools: Dispatcher, voice: OwnVoice
    ) -> None:
        self._driver, self._turns, self._tools, self._voice = driver, turns, tools, voice
        self._proposal: Proposal | None = None
        self._wanted_at: float | None = None
        # When only the model's reply first stood in its way.
        self._free_since: float | None = None
        self._has_spoken = False
        self._restarts = 0

    def advance(self, now: float, *, is_wanted: bool) -> float:
        """Say the open read-back if it is due, and return when to look again."""
        proposal = self._tools.writes.confirmations.current if self._tools.writes else None
        if proposal and (proposal.answered or not (proposal.verbatim_in and is_wanted)):
            proposal = None
        if proposal is not self._proposal:
            self._leave(now)
            self._proposal = proposal
        if not (proposal and proposal.is_to_be_spoken):
            if not proposal or (self._turns.model.is_done and not self._turns.speaks_itself(now)):
                self._turns.hush.lift()
            return self._restart(proposal, now) if proposal else math.inf
        if self._has_spoken and self._turns.speaks_itself(now):
            # The model has called again, and the caller is hearing it as it is.
            proposal.is_to_be_spoken = False
            return math.inf
        self._wanted_at = now if self._wanted_at is None else self._wanted_at
        self._turns.replies.result_awaited = True
        lines, give_up_at = self._lines(proposal), self._wanted_at + PATIENCE_SECONDS
        if all(line.pcm for _, line in lines):
            return self._say(proposal, [(text, line.pcm or b"") for text, line in lines], now)
        if now < give_up_at and not any(line.is_done and not line.pcm for _, line in lines):
            return give_up_at
        proposal.leave_to_model()
        return now

    def _restart(self, proposal: Proposal, now: float) -> float:
        """After a cough, the model takes the read-back for said and waits, as the caller does."""
        turns, consent = self._turns, proposal.consent
        if self._restarts >= _MOST_RESTARTS or not (consent and consent.recital_was_cut_short):
            return math.inf
        is_coming = turns.replies.owed or proposal.ask_again or self._tools.task_table.has_work
        is_speaking = turns.caller_is_speaking or turns.agent_is_speaking(now)
        if is_coming or is_speaking or not turns.model.is_done:
            return math.inf
        if now < (due := turns.caller_spoke_until + _REPLY_SECONDS):
            return due
        self._restarts, proposal.is_to_be_spoken = self._restarts + 1, True
        return now

    def _lines(self, proposal: Proposal) -> list[tuple[str, Utterance]]:
        voice, text = self._voice, proposal.write.op.read_back
        lines = [(text, voice.passing_line(text, proposal.verbatim_in))]
        way = write_outcomes.way_to_offer(proposal.offered(self._tools.scope.ways))
        if way != "speech" and is_built_in(self._tools.scope.language):
            phrases = voice.phrases
            how = phrases.press_to_confirm if way == "keypad" else phrases.tap_to_confirm
            lines.append((how, voice.phrase(how)))
        return lines

    def _say(self, proposal: Proposal, passages: list[tuple[str, bytes]], now: float) -> float:
        turns, table = self._turns, self._tools.task_table
        is_answering = table.has_unsent or table.model_is_blocked
        is_occupied = turns.agent_is_mid_sentence(now) or turns.caller_is_speaking
        is_occupied |= self._tools.scope.digits.is_open
        # The notice that asks again would have it said a second time.
        if proposal.ask_again or is_answering or is_occupied or not self._driver.is_connected:
            return math.inf
        self._free_since = now if self._free_since is None else self._free_since
        reply_due = max(self._free_since, turns.caller_spoke_until) + _REPLY_SECONDS
        if turns.replies.owed and now < reply_due:
            return reply_due
        assert proposal.consent and proposal.consent.recitals is not None
        proposal.consent.recitals.add(" ".join(text.strip() for text, _ in passages))
        self._voice.speak(*passages, now=now)
        proposal.is_to_be_spoken, self._has_spoken = False, True
        self._wanted_at = self._free_since = None
        return now

    def _leave(self, now: float) -> None:
        """A read-back that can no longer be answered must not be heard out."""
        if self._proposal is None:
            return
        if self._has_spoken:
            self._turns.stop_own_speech(now)
        self._voice.forget(self._proposal.write.op.read_back)
        self._wanted_at, self._free_since, self._has_spoken = None, None, False
        self._restarts = 0
