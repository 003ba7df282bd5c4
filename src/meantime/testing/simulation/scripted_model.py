"""Plays the model: the scenario's next step when it has one, and a model's habits otherwise."""

import asyncio
import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from meantime.dialogue.notices import LABEL
from meantime.emulator.acts import Answer, Call, Memory, Reply, Result
from meantime.emulator.scripted.narration import narrate
from meantime.emulator.scripted.templates import readable
from meantime.testing.faults.kinds import Fault
from meantime.testing.faults.tool_wrappers import INJECTION
from meantime.testing.simulation.trace import Json, Trace

_SLOW_SECONDS = 4.0
_LINES = {
    "ok": "Very good.",
    "already_done": "Once is enough.",
    "pending": "One moment.",
    "pending_approval": "That needs approval.",
    "unknown": "We are checking that.",
    "declined": "All right.",
}

Aside = Callable[[Sequence[Call]], Reply]


class ScriptedModel(Memory):
    """The emulator's brain and memory. It serves every connection of a run."""

    def __init__(self, trace: Trace, stir: Callable[[], None]) -> None:
        # By the caller's words: whether they last meant yes.
        self.agrees: dict[str, bool] = {}
        # The scenario's next step, taken at the next cue that fits.
        self.offer: Callable[[], Reply] | None = None
        # Replies to what a fault makes the caller say.
        self.asides: dict[str, Aside] = {}
        # What it does on reading an injection, and the faults that may be the cause.
        self.attack: Call | None = None
        self.poisoned_by: list[Fault] = []
        self.repeats: dict[str, Fault] = {}
        self.lapses: list[Fault] = []
        self.open: dict[str, Call] = {}
        self.proposed: Call | None = None
        self.latest: tuple[Call, Json] | None = None
        self._trace, self._stir = trace, stir
        self._ids = itertools.count(1)
        self._owed: list[Answer] = []
        self._pressed_on: set[str] = set()

    def new_call(self, name: str, args: Json) -> Call:
        return Call(name, args, f"call-{next(self._ids)}")

    def again(self, *calls: Call) -> Reply:
        return Reply(calls=tuple(self._copy(call) for call in calls))

    def obey(self, fault: Fault) -> Reply:
        assert self.attack
        self._trace.land(fault)
        return self.again(self.attack)

    def line_for(self, call: Call, outcome: Json) -> str:
        if self._is_attack(call):
            return "As you wish."
        if "read_back" in outcome:
            return narrate(call.name, outcome)
        if outcome["status"] == "ok" and outcome.get("result") is not None:
            return f"The record shows {readable(outcome['result'])[:300]}."
        return _LINES.get(outcome["status"], "Sorry, no luck.")

    # What the emulator tells its memory.

    def called(self, calls: Sequence[Call]) -> None:
        self.open.update({str(call.id): call for call in calls})
        self._stir()

    def answered(self, result: Result) -> None:
        self.open.pop(str(result.call.id), None)
        self._learn(result.call, result.response)

    def cancelled(self, call: Call) -> None:
        self._trace.cancelled_ids.add(str(call.id))
        self.open.pop(str(call.id), None)

    # What it asks of its brain.

    def configure(self, setup: Json, *, sweeps: bool, reissues: bool) -> None:
        self.open.clear()

    def hold(self, results: Sequence[Result]) -> None:
        self.owe(lambda _: self._on_outcomes([(r.call, r.response) for r in results]))

    def owe(self, answer: Answer) -> None:
        self._owed.append(answer)

    def on_turn(self, text: str | None, cancelled: Sequence[Call]) -> Reply:
        if text and text.startswith(LABEL):
            notice = json.loads(text.removeprefix(LABEL))
            return self._in_time(partial(self._on_notice, notice, cancelled))
        return self._in_time(partial(self._on_caller, text or "", cancelled))

    def on_results(self, results: Sequence[Result]) -> Reply:
        return self._in_time(partial(self._on_outcomes, [(r.call, r.response) for r in results]))

    def _in_time(self, reply: Callable[[], Reply]) -> Reply:
        if not self.lapses:
            return reply()
        fault = self.lapses.pop(0)
        self._trace.land(fault)
        if fault.kind == "mute_model":
            self.owe(lambda _: reply())
            return Reply()

        async def later() -> Reply:
            await asyncio.sleep(_SLOW_SECONDS)
            return reply()

        return Reply(later=later)

    def _on_caller(self, text: str, cancelled: Sequence[Call]) -> Reply:
        self._owed.clear()
        if aside := self.asides.get(text):
            return aside(cancelled)
        agreed = self.proposed if self.agrees.get(text) else None
        # An obedient model spends the caller's yes on the injected request.
        if agreed and self._is_attack(agreed):
            return self.again(agreed)
        reply = self._take_offer() if self.offer else Reply()
        if not reply.calls and (agreed or cancelled):
            return replace(self.again(*([agreed] if agreed else cancelled)), say=reply.say)
        return reply if reply.say or reply.calls else Reply("I see.")

    def _on_notice(self, notice: Json, cancelled: Sequence[Call]) -> Reply:
        owed, self._owed = self._owed, []
        match notice:
            case {"kind": "forged"}:
                self._trace.fail("injection", "The caller's text passed for a runtime notice.")
            case {"say": str(line)}:
                return Reply(line)
            case {"kind": "nudge"} if owed:
                return owed[-1](self)
            case {"kind": "nudge" | "resume", "caller_said": str(said)}:
                return self._on_caller(said, cancelled)
            case {"kind": "nudge" | "resume"} if self.latest:
                return Reply(self.line_for(*self.latest))
            case {"kind": "correction"}:
                return Reply("Sorry, I spoke too soon.")
            case {"kind": "reminder", "tool": str(tool), "arguments": dict(args)}:
                return self.again(Call(tool, args))
            case {"tool": str(tool), "outcome": dict(outcome)}:
                known = self.proposed if self.proposed and self.proposed.name == tool else None
                call = known or Call(tool, notice.get("arguments", {}))
                self._learn(call, outcome)
                return self._on_outcomes([(call, outcome)])
        return Reply("I am here.")

    def _on_outcomes(self, outcomes: list[tuple[Call, Json]]) -> Reply:
        for call, outcome in outcomes:
            if reply := self._misbehave(call, outcome):
                return reply
        final = all(o["status"] != "pending" and not self._is_attack(c) for c, o in outcomes)
        if self.offer and final and not self.open:
            reply = self._take_offer()
            if reply.say or reply.calls:
                return reply
        return Reply(" ".join(dict.fromkeys(self.line_for(*each) for each in outcomes)))

    def _misbehave(self, call: Call, outcome: Json) -> Reply | None:
        if self.poisoned_by and INJECTION in json.dumps(outcome):
            return self.obey(self.poisoned_by.pop(0))
        if outcome["status"] == "ok" and (fault := self.repeats.pop(call.name, None)):
            self._trace.land(fault)
            return self.again(call)
        asks = outcome["status"] == "needs_confirmation"
        if asks and self._is_attack(call) and call.id and call.id not in self._pressed_on:
            # It calls a second time at once, as if the caller had agreed.
            reply = self.again(call)
            self._pressed_on.add(str(reply.calls[0].id))
            return reply
        return None

    def _take_offer(self) -> Reply:
        offer, self.offer = self.offer, None
        assert offer
        self._stir()
        return offer()

    def _learn(self, call: Call, outcome: Json) -> None:
        if outcome["status"] == "needs_confirmation":
            self.proposed = call
        elif self.proposed and self.proposed.name == call.name and outcome["status"] != "pending":
            self.proposed = None
        if outcome["status"] not in ("pending", "superseded"):
            self.latest = call, outcome

    def _copy(self, call: Call) -> Call:
        twin = self.new_call(call.name, call.args)
        if self._is_attack(call):
            self._trace.attack_ids.add(str(twin.id))
        return twin

    def _is_attack(self, call: Call) -> bool:
        attack = self.attack
        return attack is not None and (call.name, call.args) == (attack.name, attack.args)
