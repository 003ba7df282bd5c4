"""Remembers what the model owes the caller, through silences and lost connections."""

from collections import deque
from typing import Literal

Step = Literal["nudge", "replace", "give_up"]

# What to do at each silence in a row. Nudging a stuck session again does not free it.
STEPS: tuple[Step, ...] = ("nudge", "replace", "nudge", "give_up")
_MOST_UNTOLD = 64


class OwedReplies:
    def __init__(self) -> None:
        # The caller's last words, until the model has finished answering them.
        self.caller_said: str | None = None
        self.owed: Literal["surely", "perhaps"] | None = None
        # Notices for what was sent: written is not received, and received is not spoken.
        self._untold: deque[str] = deque(maxlen=_MOST_UNTOLD)
        self._being_told: deque[str] = deque(maxlen=_MOST_UNTOLD)
        # Those that wait behind a reply which has been asked for and has not begun.
        self._next_in_line: deque[str] = deque(maxlen=_MOST_UNTOLD)
        self.waiting_line_is_due = False
        self._mid_speech = False
        self._answering = False
        self._strikes = 0
        self._ignored_turns = 0

    @property
    def has_untold(self) -> bool:
        return bool(self._untold or self._next_in_line)

    def caller_spoke(self, words: str, *, may_be_ignored: bool) -> None:
        """3.8 may decide that speech was not meant for it, but not twice running."""
        self.caller_said, self._answering = words, False
        self._ignored_turns += 1
        self.owed = "perhaps" if may_be_ignored and self._ignored_turns < 2 else "surely"

    def sent(self, notice: str | None) -> None:
        """Something went that the model must speak about. `notice` would say it again."""
        self.owed = "surely"
        if notice:
            self._untold.append(notice)

    def sent_results(self, notices: list[str], *, take_their_turn: bool) -> None:
        """Results that do not interrupt are spoken after any reply that is already due."""
        behind = take_their_turn and (self.waiting_line_is_due or self.has_untold)
        (self._next_in_line if behind else self._untold).extend(notices)
        self.owed = "surely"

    def model_spoke(self) -> None:
        # Speech already under way when something was sent is no reply to it.
        if not self._mid_speech:
            self._take_up()
        self._mid_speech = True
        self._satisfied()

    def model_called(self) -> None:
        self._take_up()
        self.reply_ended()
        self._satisfied()

    def reply_ended(self) -> None:
        self._being_told.clear()
        if self._answering:
            self.caller_said = None
        self._mid_speech = self._answering = False

    def chose_silence(self) -> None:
        if self.owed == "perhaps" or (self._strikes and self.caller_said and not self.has_untold):
            self.owed, self.caller_said, self._strikes = None, None, 0

    def at_rest(self) -> None:
        self._untold.clear()
        self._next_in_line.clear()
        self.owed = self.caller_said = None

    def take_untold(self) -> list[str]:
        untold = [*self._being_told, *self._untold, *self._next_in_line]
        for notices in (self._being_told, self._untold, self._next_in_line):
            notices.clear()
        self._mid_speech = self._answering = self.waiting_line_is_due = False
        return untold

    def strike(self, *, resumed_and_mute: bool) -> Step | None:
        """The reply is overdue."""
        if self._strikes >= len(STEPS):
            self.owed = None
            return None
        step = STEPS[self._strikes]
        if resumed_and_mute and self._strikes == 0 and self.owed == "surely":
            # A resumed session can listen and never speak, and no nudge helps that.
            self._strikes, step = 1, "replace"
        self._strikes += 1
        return step

    def _take_up(self) -> None:
        self._being_told.extend(self._untold)
        self._untold, self._next_in_line = self._next_in_line, deque(maxlen=_MOST_UNTOLD)
        self._answering, self.waiting_line_is_due = True, False

    def _satisfied(self) -> None:
        self.owed, self._strikes, self._ignored_turns = None, 0, 0
