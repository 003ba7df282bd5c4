"""Reports to the engine which outcomes the caller has heard, and which must be told again."""

from collections.abc import Collection
from typing import Protocol

from meantime.core import events
from meantime.dialogue.notices import Notice
from meantime.dialogue.output.known_facts import KnownFacts
from meantime.dialogue.turns.owed_replies import OwedReplies
from meantime.dialogue.turns.telling import OwedOutcome


class Teller(Protocol):
    def heard(self, outcome: OwedOutcome) -> None: ...

    def tell_again(self, outcome: OwedOutcome, *, was_passed_over: bool) -> None: ...


class Retelling:
    def __init__(self, replies: OwedReplies, teller: Teller, facts: KnownFacts) -> None:
        self._replies, self._teller, self._facts = replies, teller, facts

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Transcript) and event.speaker == "agent":
            for outcome in self._replies.agent_said(event, self._facts.claims_done):
                self._teller.heard(outcome)

    def calls_cancelled(self, call_ids: list[str]) -> None:
        for outcome in self._replies.take_cancelled(call_ids):
            self._teller.tell_again(outcome, was_passed_over=False)

    def tell_again_if_passed_over(self) -> None:
        for outcome in self._replies.take_passed_over():
            self._teller.tell_again(outcome, was_passed_over=True)

    def take_untold(self, queued: Collection[str] = ()) -> list[Notice]:
        """The notices to send again. A write's outcome is told afresh, as it then stands."""
        notices, outcomes = self._replies.take_untold(queued)
        for outcome in outcomes:
            self._teller.tell_again(outcome, was_passed_over=False)
        return notices
