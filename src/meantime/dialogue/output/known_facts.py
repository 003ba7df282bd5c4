"""What the agent may say so far, judged by the tool calls and the ledger."""

import json
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from meantime.core import events
from meantime.core.protocols.interpreter import Action, Claim
from meantime.core.text import name_words
from meantime.core.writes.operation import Operation
from meantime.dialogue.output.guard import Catch, Undecided
from meantime.language.claims.records import Records, is_own_doing
from meantime.language.values import figures
from meantime.language.values.grounds import Grounds
from meantime.language.values.text import sentences

_SIGN_OFF = re.compile(
    r"(\w+ ){0,3}(you|we) ?a?re (all set|all done|good to go)(?! (for|with|on|at|to)\b).*|all set"
)
# "Your parcel" and "that order has", but not "that has" or "that one is".
_NAMES_A_THING = re.compile(
    r"\b(your|the|\d+)\b|\b(that|this) (?!one|all|really)[a-z]+ (has|is|was)\b", re.IGNORECASE
)
_EARLIER = re.compile(r"\b(already|ago|earlier|before|previous)", re.IGNORECASE)
_PLAIN_VERBS = {"create", "make", "issue", "submit", "process", "request"}
_MOST_OPEN_CALLS = 64


class Work(Protocol):
    """The conversation's tool calls and writes."""

    @property
    def proposed(self) -> Operation | None: ...

    @property
    def is_all_done(self) -> bool: ...

    def open_tools(self) -> list[str]: ...

    def recent_writes(self) -> list[Operation]: ...

    def undone_writes(self) -> list[Operation]: ...


class ClaimReader(Protocol):
    def claims(
        self, words: str, actions: Sequence[Action], *, complete: bool
    ) -> Sequence[Claim] | None: ...


class KnownFacts:
    """`guards` has the mode of each tool whose guard is on."""

    def __init__(
        self, actions: Sequence[Action], guards: Mapping[str, str], work: Work, reader: ClaimReader
    ) -> None:
        self._actions, self._guards, self._work, self._reader = actions, guards, work, reader
        self._guarded = [each.tool for each in actions if each.is_write and each.tool in guards]
        self._holding = {tool for tool, mode in guards.items() if mode == "hold"}
        # Everything that the agent has been given, and the part that did not come from the caller.
        self._heard, self._established = Grounds(), Grounds()
        self._caller_said: deque[str] = deque(maxlen=2)
        self._topics_looked_up: set[str] = set()
        self._records = Records()
        self._called: deque[events.ToolCalled] = deque(maxlen=_MOST_OPEN_CALLS)
        self._dictated: list[str] = []
        self.awaits_callers_words: Callable[[], bool] = lambda: False

    def learn(self, text: str, *, lasting: bool = False) -> None:
        self._heard.add(text, lasting=lasting)
        self._established.add(text, lasting=lasting)

    def dictate(self, line: str) -> None:
        """The application's own words, which the model is to say in its next turn."""
        self.learn(line)
        self._dictated = [f"{_bare(sentence)} " for sentence in sentences(line)]

    def looked_up(self, text: str) -> None:
        """An earlier conversation, which may itself report a write made some other time."""
        self.learn(text)
        self._topics_looked_up.update(t for t in self._guarded if _is_about(t, text))

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Transcript(speaker="caller", final=True, text=text):
                self._heard.add(text)
                self._caller_said.append(text)
            case events.Transcript(speaker="agent", final=True):
                self._dictated = []
            case events.ToolCalled(arguments=arguments):
                self._heard.add(json.dumps(arguments))
                self._called.append(event)
            case events.ToolProgress(text=text) | events.ConfirmationRequested(read_back=text):
                self._heard.add(text)
            case events.ToolFinished(outcome=outcome, operation_id=None) if outcome:
                found = json.dumps(outcome.to_dict(), ensure_ascii=False)
                (self.learn if outcome.status == "ok" else self._heard.add)(found)
                if outcome.status == "ok" and self._guarded:
                    asked = [c.arguments for c in self._called if c.call_id == event.call_id]
                    self._records.add(event.tool, asked, outcome.result)
            case events.ToolFinished(outcome=outcome) | events.WriteChanged(outcome=outcome) if (
                outcome
            ):
                found = json.dumps([outcome.arguments, outcome.to_dict()], ensure_ascii=False)
                (self.learn if outcome.status in ("ok", "already_done") else self._heard.add)(found)
                self._learn_prepared(event.operation_id)
        if isinstance(event, events.ToolFinished):
            for finished in [each for each in self._called if each.call_id == event.call_id]:
                self._called.remove(finished)

    def _learn_prepared(self, operation_id: str | None) -> None:
        """No outcome carries them, yet the agent may repeat those of a write that is done."""
        for op in self._work.recent_writes():
            if op.id == operation_id and op.prepared and op.status == "ok":
                self.learn(op.question)

    def holds(self) -> bool:
        # This is asked for each chunk of the agent's speech, and there is seldom anything to list.
        if not self._holding or self._work.is_all_done:
            return False
        undone = [op.tool for op in self._work.undone_writes()]
        return not self._holding.isdisjoint([*undone, *self._work.open_tools()])

    def claims_done(self, words: str) -> bool:
        return bool(self._reader.claims(words, self._actions, complete=True))

    def false_claim(self, words: str, *, complete: bool) -> Catch | Undecided | None:
        watched = (tool for tool in self._work.open_tools() if tool in self._guards)
        reading = [tool for tool in watched if tool not in self._guarded]
        if not (reading or self._guarded):
            return None
        claims = self._reader.claims(words, self._actions, complete=complete)
        if claims is None:
            return Undecided()
        for claim in claims:
            if any(line.startswith(f"{_bare(claim.sentence)} ") for line in self._dictated):
                continue
            if pending := claim.tools.intersection(reading):
                return Catch(claim.sentence, min(pending))
            if not self._is_in_read_back(claim) and (catch := self._unproven_write(claim)):
                return catch
        invented = self._heard.ungrounded(words, complete=complete) if reading else []
        # A reply can overtake the transcript of what it answers. That may hold the figure, or show
        # that the claim is about a new request.
        if (invented or claims) and self.awaits_callers_words():
            return Undecided()
        return Catch(invented[0], reading[0]) if invented else None

    def _is_in_read_back(self, claim: Claim) -> bool:
        if self._work.proposed is None:
            return False
        read_back = self._work.proposed.read_back
        both_recall = _EARLIER.search(read_back) and _EARLIER.search(claim.sentence)
        return bool(both_recall) or _bare(claim.sentence) in _bare(read_back)

    def _unproven_write(self, claim: Claim) -> Catch | None:
        named = [tool for tool in self._guarded if tool in claim.tools]
        if len(named) < len(claim.tools) or not self._guarded:
            return None  # It may be about a read, or a tool that is not guarded.
        writes = [op for op in self._work.recent_writes() if not named or op.tool in claim.tools]
        if not named:
            # "You're all set" is not about a request that was dropped several turns ago.
            current = {op.id for op in self._work.undone_writes()}
            writes = [op for op in writes if op.status != "declined" or op.id in current]
        if not writes:
            catch = self._with_no_call(claim, named)
            # Reading the records costs the most, so it comes last.
            return None if catch is None or self._is_on_record(claim) else catch
        if writes[-1].tool not in self._guards:
            return None
        done = [op for op in writes if op.status == "ok"]
        # With one write done and a later one not, only its figures show which is meant.
        is_of_done = done and (done[-1] is writes[-1] or figures(claim.sentence))
        if is_of_done and not self._has_figure_only_asked(claim.sentence):
            return None
        # A record excuses only a sentence that is plainly about something else than these writes.
        if _is_apart(claim.sentence, writes) and self._is_on_record(claim):
            return None
        return Catch(claim.sentence, writes[-1].tool)

    def _has_figure_only_asked(self, sentence: str) -> bool:
        """A figure that only the caller gave belongs to a request that no write has carried out."""
        unproven = set(self._established.ungrounded(sentence))
        return bool(unproven and unproven - set(self._heard.ungrounded(sentence)))

    def _is_on_record(self, claim: Claim) -> bool:
        actions = [action for action in self._actions if action.tool in claim.tools]
        asked = self._caller_said[-1] if self._caller_said else ""
        return self._records.bear_out(claim.sentence, actions, asked=asked)

    def _with_no_call(self, claim: Claim, named: list[str]) -> Catch | None:
        is_report = not is_own_doing(claim.sentence)
        if named:
            recalled = is_report and all(tool in self._topics_looked_up for tool in named)
            return None if recalled else Catch(claim.sentence, named[0])
        asked = [tool for tool in self._guarded if _is_about(tool, " ".join(self._caller_said))]
        # "You're all set" may only end the call, and a lookup can find what no tool here does.
        is_harmless = _SIGN_OFF.fullmatch(_bare(claim.sentence)) or (
            is_report and self._records and not _is_vague(claim.sentence)
        )
        if is_harmless and not (asked or claim.unlisted):
            return None
        return Catch(claim.sentence, asked[0] if asked else None)


def _is_vague(sentence: str) -> bool:
    return not _NAMES_A_THING.search(sentence)


def _is_apart(sentence: str, writes: list[Operation]) -> bool:
    """Whether the sentence has figures, and none is in a write that is not done."""
    said = figures(sentence)
    undone = [op.read_back + json.dumps(op.arguments) for op in writes if op.status != "ok"]
    return bool(said) and all(said.isdisjoint(figures(text[:1000])) for text in undone[-3:])


def _is_about(tool: str, text: str) -> bool:
    words = set(name_words(tool)) - _PLAIN_VERBS
    return bool(words) and all(word[:5] in text.lower() for word in words)


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
