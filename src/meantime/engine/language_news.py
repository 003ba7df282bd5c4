"""Tells the model the call's language with its results, since a notice would draw a reply."""

from dataclasses import replace

from meantime.core.calls import Answer
from meantime.core.writes.operation import Reason
from meantime.engine.scope import Scope
from meantime.engine.writes.admission import Writes
from meantime.language.phrases import name_of
from meantime.language.translations import base_of

_DROPPED = "What awaited confirmation was dropped. Call its tool again, for a new read-back."


def instruction(language: str) -> str:
    return f"Speak {name_of(language)}, until a tool's result names another language."


class LanguageNews:
    def __init__(self, scope: Scope, writes: Writes | None) -> None:
        self._scope, self._writes = scope, writes
        self._is_new = self._dropped_a_proposal = False
        scope.on_new_language = self._changed

    def added_to(self, answers: list[Answer]) -> list[Answer]:
        """Every result names the language, so that none which is lost takes the news with it."""
        return [self._with_news(a) for a in answers] if self._scope.tells_language else answers

    def _with_news(self, answer: Answer) -> Answer:
        language, message = self._scope.language, answer.outcome.message
        if self._is_new and not answer.closes_lost_call:
            message += f" Speak {name_of(language)} from now on."
            asks_anew = self._writes and self._writes.confirmations.current
            message += f" {_DROPPED}" if self._dropped_a_proposal and not asks_anew else ""
            self._is_new = self._dropped_a_proposal = False
        outcome = self._scope.with_language(replace(answer.outcome, message=message))
        return replace(answer, outcome=outcome)

    def _changed(self) -> None:
        self._is_new = True
        if not self._writes:
            return
        # The caller may not have understood the read-back, so no answer to it may count.
        for asked in self._writes.confirmations.unanswered:
            if base_of(asked.write.op.language) != base_of(self._scope.language):
                self._writes.confirmations.drop(asked, Reason.REPLACED)
                self._dropped_a_proposal = True
