"""One proposal as it is put to the caller: the ways to answer it, and when to ask again."""

from dataclasses import dataclass

from meantime.core import events
from meantime.core.outcome import Outcome
from meantime.core.protocols.interpreter import ReadBack
from meantime.core.writes.operation import Operation
from meantime.dialogue.consent.evidence import Consent
from meantime.engine.writes import write_outcomes
from meantime.engine.writes.delivery import Write

_TRIES = 2
_REMINDER_SECONDS = 3.0


@dataclass(eq=False, slots=True)
class Proposal:
    """`ways`, in its methods, is the ways to confirm that reach this conversation."""

    write: Write
    read_back: ReadBack
    by: frozenset[str]
    batch: int
    # The language in which the runtime speaks the read-back, if that is not left to the model.
    verbatim_in: str | None = None
    is_to_be_spoken: bool = False
    consent: Consent | None = None
    asked_again_at: float = 0.0
    # The caller's answer is on its way to the ledger.
    answered: bool = False
    reminded: bool = False
    # Why the model must be told to ask again, once it can be.
    ask_again: str | None = None

    def offered(self, ways: frozenset[str]) -> frozenset[str]:
        """The caller is offered only the ways that they have."""
        return self.by & ways or self.by

    def ask(
        self, ways: frozenset[str], *, why: str = "", replaces: Operation | None = None
    ) -> Outcome:
        """What the model is told, each time that the read-back is to be said."""
        self.is_to_be_spoken = verbatim = self.verbatim_in is not None
        return write_outcomes.asking(
            self.write.op, self.offered(ways), why=why, replaces=replaces, verbatim=verbatim
        )

    def leave_to_model(self) -> None:
        """The runtime cannot speak the read-back, so the model says it, and is judged as usual."""
        assert self.consent
        self.verbatim_in = self.consent.recitals = None
        self.is_to_be_spoken, self.ask_again = False, write_outcomes.NOT_SPOKEN

    def stop_speech_if_unclear(self, ways: frozenset[str]) -> bool:
        """Speech stops counting after two unclear answers, if the caller has another way."""
        others = self.by - {"speech"} or frozenset({"keypad", "tap"})
        is_unclear = self.consent is not None and self.consent.failed_tries >= _TRIES
        if not (is_unclear and "speech" in self.by and others & ways):
            return False
        self.by, self.ask_again = others, write_outcomes.SPEECH_STOPPED
        return True

    def reminder_at(self, now: float) -> float | None:
        """When to tell a model that has not acted on the caller's yes."""
        if self.reminded or self.consent is None:
            return None
        standing = self.consent.standing(now=now)
        # The model has already acted on a yes that came before the question was put again.
        if standing.verdict != "yes" or (standing.answered_at or 0) <= self.asked_again_at:
            return None
        return (standing.answered_at or 0) + _REMINDER_SECONDS

    def requested(self, now: float) -> events.ConfirmationRequested:
        op = self.write.op
        return events.ConfirmationRequested(
            at=now,
            operation_id=op.id,
            tool=op.tool,
            read_back=op.read_back,
            preface=op.preface,
            question=op.question,
            by=tuple(sorted(self.by)),
        )
