"""Stops a model that keeps searching without a word to the caller."""

from dataclasses import dataclass, field, replace

from meantime.core.outcome import Outcome

_MOST_FRUITLESS_ROUNDS = 2
_DEAD_ENDS = ("no_results", "invalid_argument", "denied")
_FRUITLESS = (*_DEAD_ENDS, "no_results_in_range", "timeout", "failed")


@dataclass(eq=False, slots=True)
class Round:
    """The calls that the model made before it had seen any of their answers."""

    answered: bool = False
    succeeded: set[str] = field(default_factory=set)


class SweepGuard:
    def __init__(self) -> None:
        self._round = Round()
        self._fruitless: set[Round] = set()
        self._dead_ends: dict[str, Round] = {}
        # For each tool that may search once more: whether it has.
        self._widened: dict[str, bool] = {}

    def someone_spoke(self) -> None:
        self._fruitless.clear()
        self._dead_ends.clear()
        self._widened.clear()

    def round_of_new_calls(self) -> Round:
        if self._round.answered:
            self._round = Round()
        return self._round

    def admit(self, tool: str, round_: Round) -> bool:
        if len(self._fruitless - {round_}) >= _MOST_FRUITLESS_ROUNDS:
            return False
        if tool in self._dead_ends or self._widened.get(tool):
            return False
        if tool in self._widened:
            self._widened[tool] = True
        return True

    def record_refusal(self, round_: Round) -> None:
        """A call that never reached a tool. It is no dead end: the model may correct it."""
        round_.answered = True
        if not round_.succeeded:
            self._fruitless.add(round_)

    def record(self, tool: str, round_: Round, outcome: Outcome) -> Outcome:
        """Count a read's outcome, and return it as the model should see it."""
        round_.answered = True
        if outcome.status == "ok":
            round_.succeeded.add(tool)
            self._fruitless.discard(round_)
            self._widened.pop(tool, None)
            # What a later round finds, such as the right id, can open a dead end again.
            self._dead_ends = {
                name: found_in
                for name, found_in in self._dead_ends.items()
                if found_in is round_ and name != tool
            }
        elif outcome.status in _FRUITLESS and tool not in round_.succeeded:
            self.record_refusal(round_)
            if outcome.status in _DEAD_ENDS:
                self._dead_ends[tool] = round_
            elif outcome.status == "no_results_in_range" and self._widened.setdefault(tool, False):
                message = f"{outcome.message} That was the one wider search: tell the caller."
                return replace(outcome, message=message, retryable=False, retry_hint=None)
        return outcome
