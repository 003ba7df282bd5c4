"""Follows the model's turns, to know when it has nothing more to say.

The end of a turn does not show that. A non-blocking call ends its turn in silence and the result
starts another, there are no turn ids, and the end of a turn sometimes never comes.
"""

# For a reply that may already have been given as part of another.
_AFTERTHOUGHT_SECONDS = 2.0
_TURN_END_SECONDS = 5.0


class ModelTurns:
    def __init__(self, reply_seconds: float) -> None:
        self.reply_seconds = reply_seconds
        self.in_turn = False
        self.generating = False
        self._owed = 0
        self._perhaps_owed = 0
        self._continuation_owed = False
        self._just_interrupted = False
        self._since = 0.0

    @property
    def is_done(self) -> bool:
        return self.deadline is None

    @property
    def deadline(self) -> float | None:
        if self._continuation_owed or (self._owed and not self.in_turn):
            return self._since + self.reply_seconds
        if self.in_turn:
            return self._since + _TURN_END_SECONDS
        return self._since + _AFTERTHOUGHT_SECONDS if self._perhaps_owed else None

    def expect_turn(self, *, now: float) -> None:
        self._owed += 1
        self._since = now

    def expect_perhaps(self, *, now: float) -> None:
        self._perhaps_owed = 1
        self._since = now

    def expect_continuation(self, *, now: float) -> None:
        """A blocking call was answered, so the same turn goes on."""
        self._continuation_owed = True
        self._since = now

    def output(self, *, now: float) -> None:
        """Speech or a tool call."""
        self._perhaps_owed += self._owed
        if not self.in_turn:
            self._perhaps_owed = max(0, self._perhaps_owed - 1)
        self._owed = 0
        self._continuation_owed = self._just_interrupted = False
        self.in_turn = self.generating = True
        self._since = now

    def generation_complete(self) -> None:
        self.generating = False

    def interrupted(self, *, now: float) -> None:
        self.in_turn = self.generating = self._continuation_owed = False
        self._just_interrupted = True
        self._since = now

    def turn_complete(self, *, now: float, in_progress: bool | None) -> None:
        """`in_progress` is the model's own word on whether more is coming, where it gives one."""
        chose_silence = not self.in_turn and not self._just_interrupted
        if chose_silence or (in_progress is False and not self._just_interrupted):
            self._owed = self._perhaps_owed = 0
            self._continuation_owed = False
        self.in_turn = self.generating = self._just_interrupted = False
        self._since = now
        if in_progress:
            self._owed += 1

    def excuse(self, *, now: float) -> None:
        """The model has good reason to be quiet just now, so its time starts again."""
        self._since = now

    def give_up(self) -> None:
        self.in_turn = self.generating = self._continuation_owed = False
        self._owed = self._perhaps_owed = 0
