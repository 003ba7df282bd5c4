"""The end of a call: the goodbye may come before the request to end, after it, or never."""

from dataclasses import dataclass

from meantime.core.calls import TransferRequest
from meantime.core.limits import Limits

# How long the model has to begin a goodbye, and how long the whole ending may take.
GOODBYE_SECONDS = 3.0
_HARD_SECONDS = 30.0
# Past a budget, how long to wait for a pause before breaking in.
_PAUSE_SECONDS = 15.0


@dataclass(slots=True, kw_only=True)
class Closing:
    reason: str
    since: float
    # The tool call that asked for the end, whose answer goes out first.
    call_id: str | None = None
    transfer: TransferRequest | None = None
    # The model has yet to be asked for a goodbye.
    must_announce: bool = False
    last_prompted: float = 0.0

    @classmethod
    def asked(
        cls,
        earlier: "Closing | None",
        call_id: str,
        transfer: TransferRequest | None,
        *,
        now: float,
    ) -> "Closing":
        """A tool has hung up or transferred the call. A transfer stands, whatever follows it."""
        if earlier and earlier.transfer:
            return earlier
        return cls(
            reason="transferred" if transfer else "hung_up",
            # A model that asks again after each goodbye must not move the deadline.
            since=earlier.since if earlier else now,
            transfer=transfer,
            call_id=call_id,
        )

    @property
    def break_in_at(self) -> float:
        return self.since + _PAUSE_SECONDS

    def ends_at(self, *, speaking: bool, answer_owed: bool, reply_expected: bool) -> float:
        if speaking or answer_owed or self.must_announce:
            return self.since + _HARD_SECONDS
        patience = GOODBYE_SECONDS if reply_expected else 0.0
        return min(max(self.since, self.last_prompted) + patience, self.since + _HARD_SECONDS)


def spent_budget(
    limits: Limits, *, seconds: float, calls: int, tokens: int, dollars: float
) -> str | None:
    """The name of a limit that has been passed."""
    spent = {
        "max_seconds": limits.max_seconds is not None and seconds >= limits.max_seconds,
        "max_tool_calls": limits.max_tool_calls is not None and calls > limits.max_tool_calls,
        "max_tokens": limits.max_tokens is not None and tokens >= limits.max_tokens,
        "max_dollars": limits.max_dollars is not None and dollars >= limits.max_dollars,
    }
    return next((name for name, is_spent in spent.items() if is_spent), None)
