"""What the readers of amounts, dates and times return."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reading:
    """One figure. It has several forms when speech is ambiguous, as "two thirty" is."""

    end: int  # The position after its last token.
    forms: frozenset[str]
    shortened: frozenset[str] = frozenset()  # Ways to say it that leave a part out.
    currency: str | None = None
