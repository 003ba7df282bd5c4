"""A leg is one stream of a telephone call, with one conversation. A call may have several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

# Each leg has its own budgets, so this is what bounds a call.
MAX_LEGS = 10
BROKE, CALL_BACK = "broke", "call_back"


@dataclass(frozen=True, slots=True)
class Leg:
    """It travels in signed URLs and tickets, so any node knows it without the ledger."""

    number: int = 0
    # Why it began: `BROKE`, `CALL_BACK`, or how a transfer failed.
    why: str = ""
    # Whether the call has been offered to the fallback, which happens once.
    fell_back: bool = False

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        number = fields.get("leg", "")
        return cls(
            int(number) if number.isdecimal() else 0, fields.get("why", ""), "fell_back" in fields
        )

    def fields(self) -> dict[str, str]:
        values = {"leg": self.number, "why": self.why, "fell_back": int(self.fell_back)}
        return {name: str(value) for name, value in values.items() if value}

    def next(self, why: str) -> Self:
        return replace(self, number=self.number + 1, why=why)

    def name(self, call_id: str) -> str:
        """For notes. The first leg's is what the first release calls the whole call."""
        return f"{call_id} {self.number}" if self.number else call_id


FIRST = Leg()
