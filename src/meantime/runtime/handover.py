"""Carries a conversation over a break: to the model's next connection, or from an earlier part."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from meantime.core.protocols.model import Turn
from meantime.core.writes.operation import Operation
from meantime.dialogue import notices
from meantime.dialogue.history import History
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.dispatcher import Dispatcher
from meantime.language.phrases import name_of
from meantime.runtime.notice_sender import NoticeSender


class Handover:
    """`advance` has the coordinator do whatever has become due."""

    def __init__(
        self,
        turns: TurnTracker,
        tools: Dispatcher,
        sender: NoticeSender,
        advance: Callable[[], None],
    ) -> None:
        self._turns, self._tools, self._sender, self._advance = turns, tools, sender, advance
        self._history = History()
        self.observe = self._history.observe
        self._down_since: float | None = None
        self.has_started = self._cut_off = self._was_listening = False

    # From an earlier part of the same call.

    def go_on_from(self, first_id: str, state: dict[str, Any], told: Sequence[Operation]) -> None:
        """The caller has heard how the `told` writes ended."""
        self._tools.scope.first_conversation_id = first_id
        self._tools.scope.state.update(state)
        for op in told:
            assert self._tools.writes
            self._tools.writes.outbox.track(op, changed_in_turn=-1)

    def take_over(self, owed: Sequence[Operation], unanswered: str | None) -> None:
        """Go on from a conversation that was cut off, with its writes and its open question."""
        for op in owed:
            assert self._tools.writes
            self._tools.writes.outbox.take_over(op)
        if unanswered:
            # As a notice, not a turn: a repeat counts as new once the caller has spoken.
            now = self._tools.scope.clock()
            self._turns.replies.caller_spoke(unanswered, may_be_ignored=False, now=now)
            self._sender.after_reconnect(cut_off=False, queued=())
        self._advance()

    # To the model's next connection.

    def void_consent(self) -> None:
        """Some of the caller's speech went unheard, and it may have been "no, wait"."""
        if self._tools.writes:
            self._tools.writes.confirmations.void()

    def lose_connection(self, now: float, *, will_be_told: bool) -> None:
        """`will_be_told` is whether the driver will say when there is another."""
        turns = self._turns
        if self._down_since is None:
            self._down_since = now
            is_models = turns.agent_is_speaking(now) and not turns.speaks_itself(now)
            self._cut_off = turns.model.generating and is_models
            self._was_listening = turns.caller.speaking or not turns.model.is_done
        in_doubt = will_be_told and (turns.replies.has_untold or turns.hush.is_on)
        self._tools.task_table.lose_connection(last_answers_in_doubt=in_doubt)
        turns.connection_ended(now)
        if not will_be_told:
            # Nor will it say what reached either side.
            self.void_consent()
            turns.outcomes.take_untold()

    def history(self) -> list[Turn]:
        """What a new session must be told."""
        scope = self._tools.scope
        turns = self._history.turns(without_last_words=self._turns.replies.caller_said)
        if words := self._turns.playback.unfinished_words():
            turns.append(("model", words))
        if standing := self._tools.standing() if self.has_started else None:
            turns.append(("user", notices.standing(standing)))
        if self.has_started and scope.language != scope.first_language:
            turns.append(("user", notices.language(name_of(scope.language))))
        return [Turn(role, [{"text": text}]) for role, text in turns if text.strip()]

    def forget_lost_calls(self) -> None:
        """The new session never made them."""
        self._tools.task_table.forget_lost_calls()

    def regain_connection(
        self, now: float, *, resumed: bool, has_unheard_speech: bool, queued: Collection[str]
    ) -> float:
        """Returns how long there was none."""
        gap, self._down_since = now - (self._down_since or now), None
        if not resumed:
            self.forget_lost_calls()
        if self._was_listening and not resumed:
            self._turns.caller.times.lose_last_words()
            self._turns.owe_lost_words(now)
            # The new session has been given nothing to answer, so no reply need be waited for.
            if not (queued or has_unheard_speech):
                self._turns.model.give_up()
        self._turns.replies.excuse(now=now)
        # The service has yet to hear this audio, and so to say that the caller is speaking.
        if has_unheard_speech:
            self._turns.model.expect_perhaps(now=now)
        self.void_consent()
        self._sender.after_reconnect(cut_off=self._cut_off, queued=queued)
        return gap
