"""What was said and found, kept in case a new session has to be told."""

from collections import deque
from collections.abc import Iterable
from typing import Literal

from meantime.core import events
from meantime.core.outcome import Outcome
from meantime.dialogue import notices

MAX_CHARACTERS = 40_000

Turn = tuple[Literal["user", "model"], str]


class History:
    def __init__(self) -> None:
        self._turns: deque[Turn] = deque()
        self._characters = 0

    def continue_from(self, earlier: Iterable[tuple[str, str]]) -> None:
        """Takes what `turns` gave, notices included."""
        for role, text in earlier:
            self._add(("user" if role == "user" else "model", text))

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Transcript(final=True, speaker="caller"):
                self._add(("user", notices.from_caller(event.text)))
            case events.Transcript(final=True):
                self._add(("model", event.text))
            # Writes are told from the ledger's record instead, as they then stand.
            case events.ToolFinished(outcome=Outcome() as found, operation_id=None):
                if found.status != "superseded":
                    self._add(("user", notices.earlier_result(event.tool, found)))

    def turns(self, *, without_last_words: str | None) -> list[Turn]:
        """Words that are about to be sent as a live turn must not be history as well."""
        turns = list(self._turns)
        if (
            without_last_words
            and turns
            and turns[-1] == ("user", notices.from_caller(without_last_words))
        ):
            turns.pop()
        return turns

    def _add(self, turn: Turn) -> None:
        self._turns.append(turn)
        self._characters += len(turn[1])
        while self._characters > MAX_CHARACTERS and len(self._turns) > 1:
            self._characters -= len(self._turns.popleft()[1])
