"""Keeps the model from being heard while a read-back is the runtime's to say.

A model that is given a result usually speaks, whatever the result tells it.
"""


class Hush:
    def __init__(self) -> None:
        self.is_on = self._is_dropping = False

    def begin(self) -> None:
        self.is_on = True

    def lift(self) -> None:
        """The model has a reason to speak. An utterance that is being dropped is dropped whole."""
        self.is_on = False

    def next_utterance(self) -> None:
        self._is_dropping = False

    def drops(self, *, mid_utterance: bool) -> bool:
        """Whether the speech that has just come is dropped. What was under way is let finish."""
        self._is_dropping |= self.is_on and not mid_utterance
        return self._is_dropping
