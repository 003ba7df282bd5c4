"""What the caller has said and has not heard answered, in case they are cut off."""

import json
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence

from meantime.core import events
from meantime.dialogue import notices

Turns = Sequence[tuple[str, str]]

_MOST_UTTERANCES = 3
_WAS_IN = f"{notices.LABEL} The call was in the "


class OpenQuestion:
    """Speech alone is no answer: it may be a greeting, a waiting line, or cut short.

    The answer is complete when the conversation is idle, and the client has played it. A running
    write keeps a conversation from being idle, so meanwhile a whole utterance counts, if it is
    no waiting line and began after the question and after its lookups had ended.
    """

    def __init__(self, waiting_lines: Collection[str]) -> None:
        self._waiting_lines = waiting_lines
        self._words: deque[str] = deque(maxlen=_MOST_UTTERANCES)
        # The calls that the words led to, each with its write, and those that are still open.
        self._calls: dict[str, str | None] = {}
        self._open_calls: set[str] = set()
        self._running_writes: set[str] = set()
        self._started_writes: set[str] = set()
        self._mid_utterance = self._may_be_answer = self._answer_began = False
        self._last_mark = 0
        self._answered_at_mark: int | None = None
        # None for a client that does not report what it has played.
        self.played_mark: int | None = None

    @property
    def words(self) -> str | None:
        if self._answered_at_mark is not None and (
            self.played_mark is None or self.played_mark >= self._answered_at_mark
        ):
            return None
        # The ledger sees to it that a write's outcome is told.
        if self._calls and self._started_writes.issuperset(self._calls.values()):
            return None
        return " ".join(self._words) or None

    def take_over(self, words: str | None, running_writes: Iterable[str]) -> None:
        self._running_writes.update(running_writes)
        if words:
            self._ask(words)

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Audio(speech=True):
                self._last_mark = event.mark
            case events.ClearPlayback():
                self._last_mark = 0
            case events.Transcript(speaker="caller", final=True):
                self._ask(event.text)
            case events.Transcript(speaker="agent"):
                self._agent_said(event)
            case events.ToolCalled() if self._words:
                self._calls[event.call_id] = self._answered_at_mark = None
                self._open_calls.add(event.call_id)
                self._may_be_answer = self._answer_began = False
            case events.ToolStarted() | events.ToolFinished() if event.call_id in self._calls:
                self._calls[event.call_id] = event.operation_id
                if event.operation_id or isinstance(event, events.ToolFinished):
                    self._open_calls.discard(event.call_id)
            case events.WriteChanged() if event.outcome.status == "pending":
                self._running_writes.add(event.operation_id)
                self._started_writes.add(event.operation_id)
            case events.WriteChanged():
                self._running_writes.discard(event.operation_id)
            case events.Idle():
                self._answered()

    def _ask(self, words: str) -> None:
        """A "Hello?" adds to the question. Words that cut into its answer replace it."""
        if self._answer_began or not self.words:
            for stale in (self._words, self._calls, self._open_calls):
                stale.clear()
        if not self._calls:
            self._started_writes.clear()
        self._words.append(words)
        self._answered_at_mark = None
        self._may_be_answer = self._answer_began = False

    def _agent_said(self, said: events.Transcript) -> None:
        if not self._mid_utterance:
            self._may_be_answer = not self._open_calls
        self._mid_utterance = not said.final
        text = said.text.strip()
        if self._may_be_answer and not any(line.startswith(text) for line in self._waiting_lines):
            self._answer_began = True
            if self._running_writes and said.final and not (said.interrupted or said.inaudible):
                self._answered()

    def _answered(self) -> None:
        if self._answered_at_mark is None:
            self._answered_at_mark = self._last_mark


def stored(turns: Turns, unanswered: str | None) -> list[tuple[str, str]]:
    """Turns that end with the caller's words leave those unanswered, unless a notice follows.

    The notice is itself a turn, so that a node of an earlier version can resume from it.
    """
    if not turns or unanswered == restored(turns)[1]:
        return list(turns)
    message = "What the caller has not heard answered, if anything."
    return [*turns, ("user", notices.notice("unanswered", message, caller_said=unanswered))]


def with_settings(turns: Turns, settings: Mapping[str, str]) -> list[tuple[str, str]]:
    """The stage and the language go first, and as turns too."""
    noted = [("user", f"{_WAS_IN}{name} {value}") for name, value in settings.items()]
    return [*noted, *turns] if turns else []


def settings_of(turns: Turns) -> tuple[Turns, dict[str, str]]:
    """The other turns, and what `with_settings` was given."""
    settings = {}
    while turns and turns[0][0] == "user" and turns[0][1].startswith(_WAS_IN):
        name, _, value = turns[0][1].removeprefix(_WAS_IN).partition(" ")
        settings[name], turns = value, turns[1:]
    return turns, settings


def restored(turns: Turns) -> tuple[Turns, str | None]:
    """The history and the unanswered words."""
    if not turns or turns[-1][0] != "user":
        return turns, None
    text = turns[-1][1]
    # `History` keeps a caller's own words from beginning so.
    if not text.startswith(notices.LABEL):
        return turns, text
    return turns[:-1], json.loads(text.removeprefix(notices.LABEL)).get("caller_said")
