"""What the model owes the caller, through silences and lost connections, and what has been said.

This is the one place that decides that a write's outcome was heard.
"""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from meantime.core import events
from meantime.dialogue.notices import Notice
from meantime.dialogue.turns.telling import OwedOutcome, tells
from meantime.language.values.text import sentences

Step = Literal["nudge", "replace", "give_up"]

# What to do at each silence in a row. Nudging a stuck session again does not free it.
STEPS: tuple[Step, ...] = ("nudge", "replace", "nudge", "give_up")
_MOST_UNTOLD = 64


@dataclass(eq=False, slots=True)
class _Awaited:
    """An outcome that has gone to the model, and that the caller has yet to hear."""

    notice: Notice
    outcome: OwedOutcome
    # Something else is due a reply too, so the next utterance may be about that.
    contested: bool
    # When the model first began a reply with the outcome in hand.
    taken_up_at: float = math.inf
    # The agent has since spoken, and not about this.
    passed_over: bool = False


class OwedReplies:
    def __init__(self) -> None:
        # The caller's last words, until the model has finished answering them.
        self.caller_said: str | None = None
        self.owed: Literal["surely", "perhaps"] | None = None
        # The time of the oldest input that has had no reply.
        self.owed_since = 0.0
        # A result has gone to the model, which has yet to speak.
        self.result_awaited = False
        # Notices for what was sent: written is not received, and received is not spoken.
        self._untold: deque[Notice] = deque(maxlen=_MOST_UNTOLD)
        self._being_told: deque[Notice] = deque(maxlen=_MOST_UNTOLD)
        # Those that wait behind a reply which has been asked for and has not begun.
        self._next_in_line: deque[Notice] = deque(maxlen=_MOST_UNTOLD)
        self._awaited: deque[_Awaited] = deque(maxlen=_MOST_UNTOLD)
        self.waiting_line_is_due = False
        self._waiting_line: list[str] = []
        self._utterance_began: float | None = None
        self._mid_speech = False
        self._answering = False
        self._strikes = 0
        self._ignored_turns = 0
        # Why the last reply failed, until one has been spoken to its end.
        self.failure: str | None = None
        self._strikes_while_failing = 0

    @property
    def has_untold(self) -> bool:
        return bool(self._untold or self._next_in_line)

    @property
    def is_telling(self) -> bool:
        return bool(self._being_told) or self.has_untold

    @property
    def owes_outcome(self) -> bool:
        return bool(self._awaited)

    @property
    def is_mid_utterance(self) -> bool:
        return self._utterance_began is not None

    def caller_began(self) -> None:
        for awaited in self._awaited:
            awaited.contested = True

    def caller_spoke(self, words: str, *, may_be_ignored: bool, now: float) -> None:
        """3.8 may decide that speech was not meant for it, but not twice running."""
        self.caller_said, self._answering = words, False
        self._ignored_turns += 1
        self._owe(now, "perhaps" if may_be_ignored and self._ignored_turns < 2 else "surely")

    def sent(self, notices: Collection[Notice], *, now: float, wait_turn: bool = False) -> None:
        """The model must speak, about these if there are any. They would say it again.

        With `wait_turn`, they are spoken about after any reply that is already due.
        """
        behind = wait_turn and (self.waiting_line_is_due or self.has_untold)
        is_crowded = len(notices) > 1 or self.has_untold or self.waiting_line_is_due
        is_crowded |= self.caller_said is not None and not self._answering
        for awaited in self._awaited:
            awaited.contested |= bool(notices)
        (self._next_in_line if behind else self._untold).extend(notices)
        self._awaited += (_Awaited(n, n.outcome, is_crowded) for n in notices if n.outcome)
        self._owe(now, "surely")

    def asked_for_waiting_line(self, line: str) -> None:
        self.waiting_line_is_due, self._waiting_line = True, sentences(line)

    def excuse(self, *, now: float) -> None:
        """The model could not have replied until now."""
        self.owed_since = now

    def model_replied(self, *, now: float) -> None:
        """With anything at all. An outcome that is next in line may be told now, too."""
        if not self._mid_speech:
            for awaited in self._awaited:
                awaited.taken_up_at = min(awaited.taken_up_at, now)

    def model_spoke(self) -> None:
        """Audibly."""
        # Speech already under way when something was sent is no reply to it.
        if not self._mid_speech:
            self._take_up()
        self._mid_speech, self.result_awaited = True, False
        self.owed, self._strikes, self._ignored_turns = None, 0, 0

    def model_called(self) -> None:
        self._take_up()
        self.reply_ended()
        self.owed, self._strikes, self._ignored_turns = None, 0, 0

    def reply_ended(self) -> None:
        self._being_told.clear()
        if self._answering:
            self.caller_said = None
        self._mid_speech = self._answering = False

    def reply_failed(self, reason: str, *, now: float) -> None:
        """What the model said before it failed does not wipe the slate."""
        self.failure, self._strikes = reason, max(self._strikes, self._strikes_while_failing)
        self._owe(now, "surely")

    def reply_succeeded(self) -> None:
        self.failure, self._strikes_while_failing = None, 0

    def chose_silence(self) -> None:
        if self.failure and self.owed == "surely":
            return
        if self.owed == "perhaps" or (self._strikes and self.caller_said and not self.has_untold):
            self.owed, self.caller_said, self._strikes = None, None, 0

    def at_rest(self) -> None:
        self._untold.clear()
        self._next_in_line.clear()
        self.owed, self.caller_said, self.result_awaited = None, None, False

    def agent_said(
        self, event: events.Transcript, claims_done: Callable[[str], bool]
    ) -> list[OwedOutcome]:
        """The outcomes that the caller has now heard."""
        began = event.at if self._utterance_began is None else self._utterance_began
        self._utterance_began = None if event.final else began
        if not (event.final and self._awaited) or event.inaudible:
            return []
        words = " ".join(s for s in sentences(event.text) if s not in self._waiting_line)
        heard, owed = [], [each.outcome for each in self._awaited]
        for awaited in [each for each in self._awaited if each.taken_up_at <= began]:
            contested = awaited.contested or awaited.passed_over
            if not tells(
                awaited.outcome, words, claims_done=claims_done, contested=contested, among=owed
            ):
                awaited.passed_over = True
                continue
            self._awaited.remove(awaited)
            # A caller who broke in may have had the gist. It is not said again, and stays owed.
            heard += [] if event.interrupted else [awaited.outcome]
        return heard

    def take_passed_over(self) -> list[OwedOutcome]:
        """For a pause, when no more of the reply is coming."""
        return self._take_awaited(lambda awaited: awaited.passed_over)

    def take_cancelled(self, call_ids: Collection[str]) -> list[OwedOutcome]:
        """A cancellation crossed these calls' answers on the wire, so the model never had them."""
        return self._take_awaited(
            lambda each: each.notice.call_id in call_ids and each.taken_up_at == math.inf
        )

    def take_untold(self, queued: Collection[str]) -> tuple[list[Notice], list[OwedOutcome]]:
        """What may never have reached the model. Notices that are still `queued` will."""
        untold = [*self._being_told, *self._untold, *self._next_in_line]
        for notices in (self._being_told, self._untold, self._next_in_line):
            notices.clear()
        self._untold += (notice for notice in untold if notice.text in queued)
        self._mid_speech = self._answering = self.waiting_line_is_due = False
        lost = [notice for notice in untold if notice.text not in queued]
        outcomes = self._take_awaited(lambda awaited: awaited.notice in lost)
        return [notice for notice in lost if not notice.outcome], outcomes

    def strike(self, *, resumed_and_mute: bool, now: float) -> Step:
        """The reply is overdue."""
        self.owed_since = now
        step = STEPS[min(self._strikes, len(STEPS) - 1)]
        if resumed_and_mute and self._strikes == 0 and self.owed == "surely":
            # A resumed session can listen and never speak, and no nudge helps that.
            self._strikes, step = 1, "replace"
        self._strikes += 1
        if self.failure:
            self._strikes_while_failing = self._strikes
        return step

    def forget_strikes(self) -> None:
        self.failure, self._strikes, self._strikes_while_failing = None, 0, 0

    def _owe(self, now: float, how: Literal["surely", "perhaps"]) -> None:
        self.owed_since = self.owed_since if self.owed else now
        self.owed = how

    def _take_awaited(self, wanted: Callable[[_Awaited], bool]) -> list[OwedOutcome]:
        taken = [awaited for awaited in self._awaited if wanted(awaited)]
        for awaited in taken:
            self._awaited.remove(awaited)
            for notices in (self._being_told, self._untold, self._next_in_line):
                if awaited.notice in notices:
                    notices.remove(awaited.notice)
        return [awaited.outcome for awaited in taken]

    def _take_up(self) -> None:
        self._being_told.extend(self._untold)
        self._untold, self._next_in_line = self._next_in_line, deque(maxlen=_MOST_UNTOLD)
        self._answering, self.waiting_line_is_due = True, False
