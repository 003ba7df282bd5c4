"""Keeps a probe under its cost bound, by stopping while there is still room for what is in flight.

Gemini reports a turn's tokens only at its end, and never if it is cut short. So each pass of
the model is also charged as it begins, at the dearest rate, and the larger of the two sums counts.
"""

from meantime.core.usage import Prices, Usage
from meantime.telemetry import cost
from meantime.telemetry.spending import Spending

MAX_OUTPUT_TOKENS = 1_024
REALTIME_OUTPUT_TOKENS = 512
# More than any check gives a Realtime session to read.
_REALTIME_CONTEXT_TOKENS = 2_000
# Recordings show up to this many prompt tokens beyond what the client sent.
_OVERHEAD_TOKENS = 1_000
_TOKENS_PER_SECOND = 32
_BYTES_PER_TOKEN = 3
# One being generated, and one that has been asked for.
_PASSES_IN_FLIGHT = 2


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, model: str, bound: float, prices: Prices | None, *, fallback: str) -> None:
        self.bound, self.prices = bound, prices
        self.priced_as = fallback if cost.dollars(model, Usage(), prices) is None else model
        self.per_input = self._rate(Usage(input_by_modality={"audio": 1_000}))
        self.per_output = self._rate(Usage(output_by_modality={"audio": 1_000}))
        self._sessions: list[SessionCost | ResponseCost] = []
        self._on_speech = 0.0

    @property
    def spent(self) -> float:
        return self._on_speech + sum(session.dollars for session in self._sessions)

    def check_room_for_speech(self, seconds: float) -> None:
        if self.spent + seconds * _TOKENS_PER_SECOND * self.per_output > self.bound:
            raise OverBudget

    def charge_speech(self, seconds: float) -> None:
        """Synthesis is charged as the conversing model's own audio, which is dearer."""
        self._on_speech += seconds * _TOKENS_PER_SECOND * self.per_output

    def new_session(self) -> "SessionCost":
        self._sessions.append(session := SessionCost(self))
        return session

    def new_response_cost(self) -> "ResponseCost":
        self._sessions.append(session := ResponseCost(self))
        return session

    def _rate(self, thousand: Usage) -> float:
        return (cost.dollars(self.priced_as, thousand, self.prices) or 0.0) / 1_000


class SessionCost:
    """One session's share, across its connections."""

    def __init__(self, budget: Budget) -> None:
        self.reported = Spending(budget.priced_as, budget.prices)
        self._budget = budget
        self._context = float(_OVERHEAD_TOKENS)
        self._charged = 0.0
        self._prepaid = self._generating = False

    @property
    def dollars(self) -> float:
        return max(self._charged, self.reported.dollars or 0.0)

    def check(self) -> None:
        budget = self._budget
        worst = (self._context + MAX_OUTPUT_TOKENS) * budget.per_input
        worst += MAX_OUTPUT_TOKENS * budget.per_output
        if budget.spent + _PASSES_IN_FLIGHT * worst > budget.bound:
            raise OverBudget

    def add_context(self, *, size: int = 0, seconds: float = 0.0) -> None:
        self._context += size / _BYTES_PER_TOKEN + seconds * _TOKENS_PER_SECOND
        self.check()

    def prompt(self, *, size: int = 0, seconds: float = 0.0) -> None:
        """Call before sending anything that may draw a reply. Raises OverBudget."""
        self.add_context(size=size, seconds=seconds)
        self._charged += self._context * self._budget.per_input
        self._prepaid = True

    def output(self, *, size: int, seconds: float = 0.0) -> None:
        if not (self._generating or self._prepaid):
            self._charged += self._context * self._budget.per_input
        self._generating, self._prepaid = True, False
        tokens = size / _BYTES_PER_TOKEN + seconds * _TOKENS_PER_SECOND
        self._charged += tokens * self._budget.per_output
        self.add_context(size=size, seconds=seconds)

    def pass_ended(self) -> None:
        self._generating = False

    def report(self, usage: Usage) -> None:
        self._context = max(self._context, usage.input_tokens)
        self.check()


class ResponseCost:
    """A Realtime session's share. A response counts at its dearest until it is reported."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._reported, self._unreported = budget, Usage(), 0
        self._dearest = _REALTIME_CONTEXT_TOKENS * budget.per_input
        self._dearest += REALTIME_OUTPUT_TOKENS * budget.per_output

    @property
    def dollars(self) -> float:
        reported = cost.dollars(self._budget.priced_as, self._reported, self._budget.prices)
        return (reported or 0.0) + self._unreported * self._dearest

    def check(self) -> None:
        """Call before anything that may draw a response. Raises OverBudget."""
        if self._budget.spent + self._dearest > self._budget.bound:
            raise OverBudget

    def began(self) -> None:
        self._unreported += 1

    def ended(self, usage: Usage) -> None:
        self._reported += usage
        self._unreported = max(0, self._unreported - 1)
