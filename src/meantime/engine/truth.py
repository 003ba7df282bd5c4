"""What the agent may say so far, judged by the tool calls and the ledger."""

import json
import re
from collections import deque
from typing import Any

from meantime.core import events
from meantime.core.interpreter import Action, Claim
from meantime.core.operation import Operation
from meantime.dialogue.guard import Catch, Undecided
from meantime.engine import write_outcomes
from meantime.engine.dispatcher import Dispatcher
from meantime.language.values import figures
from meantime.language.values.grounds import Grounds
from meantime.tools import wording
from meantime.tools.decorator import Tool
from meantime.tools.toolbox import Toolbox

_OWN_DOING = re.compile(r"\b(I|we)(\W?ve| have| just| went| did| \w+ed)\b", re.IGNORECASE)
_EARLIER = re.compile(r"\b(already|ago|earlier|before|previous)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_PLAIN_VERBS = {"create", "make", "issue", "submit", "process", "request"}
_MOST_STANDINGS = 20


class Truth:
    def __init__(self, toolbox: Toolbox, tools: Dispatcher) -> None:
        self._toolbox, self._tools = toolbox, tools
        self._actions = tuple(
            Action(tool.name, tool.signature.description, tool.policy.claims, tool.policy.is_write)
            for tool in toolbox
        )
        self._guarded = [t for t in toolbox if t.policy.is_write and t.policy.guard != "off"]
        # Everything that the agent has been given, and the part that did not come from the caller.
        self._heard, self._established = Grounds(), Grounds()
        self._caller_said: deque[str] = deque(maxlen=2)
        self._topics_looked_up: set[str] = set()
        self._dictated: list[str] = []

    def learn(self, text: str, *, lasting: bool = False) -> None:
        self._heard.add(text, lasting=lasting)
        self._established.add(text, lasting=lasting)

    def dictate(self, line: str) -> None:
        """The application's own words, which the model is to say in its next turn."""
        self.learn(line)
        self._dictated = [f"{_bare(sentence)} " for sentence in _SENTENCE_END.split(line)]

    def looked_up(self, text: str) -> None:
        """A record that may itself report a write made some other time."""
        self.learn(text)
        self._topics_looked_up.update(t.name for t in self._guarded if _is_about(t, text))

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Transcript(speaker="caller", final=True, text=text):
                self._heard.add(text)
                self._caller_said.append(text)
            case events.Transcript(speaker="agent", final=True):
                self._dictated = []
            case events.ToolCalled(arguments=arguments):
                self._heard.add(json.dumps(arguments))
            case events.ToolProgress(text=text) | events.ConfirmationRequested(read_back=text):
                self._heard.add(text)
            case events.ToolFinished(outcome=outcome, operation_id=None) if outcome:
                found = json.dumps(outcome.to_dict(), ensure_ascii=False)
                (self.looked_up if outcome.status == "ok" else self._heard.add)(found)
            case events.ToolFinished(outcome=outcome) | events.WriteChanged(outcome=outcome) if (
                outcome
            ):
                found = json.dumps([outcome.arguments, outcome.to_dict()], ensure_ascii=False)
                (self.learn if outcome.status in ("ok", "already_done") else self._heard.add)(found)

    def holds(self) -> bool:
        board, writes = self._tools.board, self._tools.writes
        if not (board.has_open or (writes and writes.outbox.writes)):
            return False
        if any(self._guard_of(task.call.name) == "hold" for task in board.open_tasks()):
            return True
        return any(
            op.status != "ok" and self._guard_of(op.tool) == "hold" for op in self._current_writes()
        )

    def false_claim(self, words: str, *, complete: bool) -> Catch | Undecided | None:
        reading = [
            tool.name
            for task in self._tools.board.open_tasks()
            if (tool := self._toolbox.get(task.call.name)) and not tool.policy.is_write
            if tool.policy.guard != "off"
        ]
        if not (reading or self._guarded):
            return None
        claims = self._tools.scope.interpreting.claims(words, self._actions, complete=complete)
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
        return Catch(invented[0], reading[0]) if invented else None

    def standing(self) -> list[dict[str, Any]]:
        """Where the recent writes and the open lookups stand, for the model."""
        writes = [(op.tool, op.arguments, write_outcomes.of(op).to_dict()) for op in self._writes()]
        lookups = [
            (task.call.name, task.arguments, {"status": "pending"})
            for task in self._tools.board.open_tasks()
            if not task.operation_id
        ]
        return [
            {"tool": tool, "arguments": arguments, **outcome}
            for tool, arguments, outcome in [*writes[-_MOST_STANDINGS:], *lookups]
        ]

    def _writes(self) -> list[Operation]:
        writes = self._tools.writes.outbox.writes.values() if self._tools.writes else ()
        # By when each last changed: an approval can make an old request the latest news.
        return [write.op for write in sorted(writes, key=lambda write: write.changed_at)]

    def _current_writes(self) -> list[Operation]:
        """Those that are open, or ended too lately for the talk to have moved on."""
        writes = self._tools.writes.outbox.writes.values() if self._tools.writes else ()
        turn = self._tools.board.turn
        return [w.op for w in writes if not w.op.is_settled or turn - w.changed_in_turn <= 1]

    def _guard_of(self, name: str) -> str:
        tool = self._toolbox.get(name)
        return tool.policy.guard if tool else "off"

    def _is_in_read_back(self, claim: Claim) -> bool:
        proposal = self._tools.writes.confirmations.current if self._tools.writes else None
        if proposal is None:
            return False
        read_back = proposal.write.op.read_back
        both_recall = _EARLIER.search(read_back) and _EARLIER.search(claim.sentence)
        return bool(both_recall) or _bare(claim.sentence) in _bare(read_back)

    def _unproven_write(self, claim: Claim) -> Catch | None:
        named = [tool for tool in self._guarded if tool.name in claim.tools]
        if len(named) < len(claim.tools) or not self._guarded:
            return None  # It may be about a read, or a tool that is not guarded.
        writes = [op for op in self._writes() if not named or op.tool in claim.tools]
        if not named:
            # "You're all set" is not about a request that was dropped several turns ago.
            current = {op.id for op in self._current_writes()}
            writes = [op for op in writes if op.status != "declined" or op.id in current]
        if not writes:
            return self._with_no_call(claim, named)
        if self._guard_of(writes[-1].tool) == "off":
            return None
        done = [op for op in writes if op.status == "ok"]
        # A figure that only the caller gave belongs to a request that no write has carried out.
        only_asked = set(self._established.ungrounded(claim.sentence)) - set(
            self._heard.ungrounded(claim.sentence)
        )
        # With one write done and a later one not, only its figures show which is meant.
        if done and not only_asked and (done[-1] is writes[-1] or figures(claim.sentence)):
            return None
        return Catch(claim.sentence, writes[-1].tool)

    def _with_no_call(self, claim: Claim, named: list[Tool]) -> Catch | None:
        if named:
            reported = all(tool.name in self._topics_looked_up for tool in named)
            if reported and not _OWN_DOING.search(claim.sentence):
                return None
            return Catch(claim.sentence, named[0].name)
        # "You're all set" claims nothing unless the caller has just asked for something.
        asked = [tool for tool in self._guarded if _is_about(tool, " ".join(self._caller_said))]
        if asked or claim.unlisted:
            return Catch(claim.sentence, asked[0].name if asked else None)
        return None


def _is_about(tool: Tool, text: str) -> bool:
    words = set(wording.words(tool.name).lower().split()) - _PLAIN_VERBS
    return bool(words) and all(word[:5] in text.lower() for word in words)


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
