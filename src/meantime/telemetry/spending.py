"""Adds up tokens across turns and connections."""

from meantime.core.protocols.model_events import Calls, ModelEvent, Speech, TurnComplete
from meantime.core.usage import Prices, Usage
from meantime.telemetry import cost


class Spending:
    """Reports within one turn are snapshots of it, so only the last counts."""

    def __init__(self, model: str, prices: Prices | None = None) -> None:
        self._model, self._prices = model, prices
        self._transcriber: str | None = None
        self._finished = Usage()
        # What is finished on the present model, and what the models before it cost.
        self._on_this_model = Usage()
        self._earlier_dollars: float | None = 0.0
        self._this_turn: Usage | None = None
        self._awaits_late_report = False
        self._priced: tuple[int, float | None] | None = None

    @property
    def usage(self) -> Usage:
        return self._finished + self._this_turn if self._this_turn else self._finished

    @property
    def tokens(self) -> int:
        return self._finished.total_tokens + (
            self._this_turn.total_tokens if self._this_turn else 0
        )

    @property
    def dollars(self) -> float | None:
        if self._priced is None or self._priced[0] != self.tokens:
            usage, earlier = (
                self._on_this_model + (self._this_turn or Usage()),
                self._earlier_dollars,
            )
            own = cost.dollars(self._model, usage, self._prices, self._transcriber)
            self._priced = self.tokens, None if own is None or earlier is None else earlier + own
        return self._priced[1]

    def use(self, model: str, prices: Prices | None, transcriber: str | None) -> None:
        """Price what follows as this model's. No turn may be under way."""
        if (model, prices, transcriber) != (self._model, self._prices, self._transcriber):
            if self._on_this_model != Usage():
                self._earlier_dollars = self.dollars
            self._model, self._prices, self._transcriber = model, prices, transcriber
            self._on_this_model, self._priced = Usage(), None

    def observe(self, event: ModelEvent) -> Usage | None:
        """Returns a turn's usage once it is final."""
        if isinstance(event, Speech | Calls):
            self.model_replied()
        elif isinstance(event, Usage):
            self._this_turn = event
        is_late_report = isinstance(event, Usage) and self._awaits_late_report
        return self.end_turn() if is_late_report or isinstance(event, TurnComplete) else None

    def model_replied(self) -> None:
        """The next report is this turn's, and no late one of the turn before."""
        self._awaits_late_report = False

    def end_turn(self) -> Usage | None:
        self._finished, usage, self._this_turn = self.usage, self._this_turn, None
        self._on_this_model += usage or Usage()
        # Its report may yet follow in a message of its own.
        self._awaits_late_report = usage is None
        return usage
