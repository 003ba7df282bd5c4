"""Puts proposals to the caller one at a time, and acts on the answer."""

import asyncio
import logging
import math
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from meantime.core import events
from meantime.core.outcome import Outcome
from meantime.core.writes import transitions
from meantime.core.writes.ledger import LedgerDown, Transition
from meantime.core.writes.operation import Operation, Reason
from meantime.dialogue import notices
from meantime.dialogue.consent import shortfalls
from meantime.dialogue.consent.answers import AnswerRules
from meantime.dialogue.consent.evidence import Consent, Standing
from meantime.dialogue.consent.keypad import YES_KEY, Keypad
from meantime.engine.background.executor import Executor
from meantime.engine.scope import Scope
from meantime.engine.task_table import Task
from meantime.engine.writes import write_outcomes
from meantime.engine.writes.delivery import Outbox, Write
from meantime.engine.writes.question import Proposal

log = logging.getLogger("meantime")

# The model's second call can beat the transcript of the yes that prompted it.
_TRANSCRIPT_SECONDS = 1.5
# Once the caller is known to have spoken, their words are worth this long a wait.
_WORDS_SECONDS = 7.0
_DOUBLE_PRESS_SECONDS = 2.0
_WHY_AGAIN = {
    "awaited": write_outcomes.NOT_ANSWERED,
    "unclear": write_outcomes.NOT_A_YES,
    "yes": write_outcomes.SPEECH_NOT_ENOUGH,
}


class Confirmations:
    def __init__(
        self, scope: Scope, executor: Executor, outbox: Outbox, rules: AnswerRules
    ) -> None:
        self.current: Proposal | None = None
        self.mishaps: deque[Outcome] = deque(maxlen=16)
        self._scope, self._executor, self._outbox, self._rules = scope, executor, outbox, rules
        self._keypad = Keypad()
        self._in_line: list[Proposal] = []
        self._last: Proposal | None = None
        self._last_closed_at = -_DOUBLE_PRESS_SECONDS
        self._stirred = asyncio.Event()

    @property
    def deadline(self) -> float | None:
        proposal, now = self.current, self._scope.clock()
        if not (proposal and proposal.consent) or proposal.answered:
            return None
        times = (
            proposal.consent.expires_at,
            self._scope.turns.times.complete_at,
            self._keypad.deadline,
            proposal.reminder_at(now),
        )
        return min((at for at in times if at is not None and at > now), default=None)

    @property
    def expects_news(self) -> bool:
        proposal = self.current
        if proposal is None:
            return bool(self.mishaps or self._in_line)
        to_remind = proposal.reminder_at(self._scope.clock()) is not None
        waiting = self.mishaps or self._is_keying or proposal.ask_again
        return bool(waiting) or proposal.answered or proposal.is_to_be_spoken or to_remind

    @property
    def open_to_typing(self) -> str | None:
        """The id of the proposal that a typed yes would confirm now."""
        proposal = self.current
        if not (proposal and proposal.consent and "speech" in proposal.by) or proposal.answered:
            return None
        is_open = proposal.consent.is_open_to_typing(now=self._scope.clock())
        return proposal.write.op.id if is_open else None

    @property
    def unanswered(self) -> list[Proposal]:
        return [each for each in (self.current, *self._in_line) if each and not each.answered]

    @property
    def _is_keying(self) -> bool:
        return self._keypad.deadline is not None

    def propose(self, task: Task, proposal: Proposal) -> None:
        write = proposal.write
        was_in_line = any(other.write is write for other in self._in_line)
        self._in_line = [other for other in self._in_line if other.write is not write]
        # A call that was answered `pending` meanwhile can no longer carry the read-back.
        is_behind = self.current and (was_in_line or self.current.batch == proposal.batch)
        if not task.is_open or is_behind or self._scope.digits.is_open:
            self._in_line.append(proposal)
            # Beside a read-back that the runtime speaks, this must not draw a reply either.
            asked = self.current
            said = asked.write.op.read_back if asked and asked.verbatim_in else None
            outcome = replace(write_outcomes.IN_LINE, said_to_caller=said)
            self._outbox.answer(task, write, outcome, quietly=True)
            return
        # A key that came before this request answers the proposal that it would replace.
        self._take_keys(math.inf)
        replaced = self.current if self.current and not self.current.answered else None
        if replaced:
            self.drop_all(Reason.REPLACED)
        outcome = self._open(proposal, follows_another=bool(replaced) or was_in_line)
        if replaced:
            outcome = proposal.ask(self._scope.ways, replaces=replaced.write.op)
        self._outbox.answer(task, write, outcome, quietly=proposal.is_to_be_spoken)

    async def spoken_answer(self, task: Task, proposal: Proposal, consent: Consent) -> Standing:
        """What the caller's words amount to, waiting for them to arrive and to end."""
        clock, times = self._scope.clock, self._scope.turns.times
        while (standing := consent.standing(now=clock())).verdict == "awaited" or self._is_keying:
            is_coming = standing.is_coming or self._is_keying
            give_up_at = task.started_at + (_WORDS_SECONDS if is_coming else _TRANSCRIPT_SECONDS)
            is_over = not task.is_open or proposal.answered or proposal is not self.current
            if is_over or clock() >= give_up_at:
                break
            look_at = times.complete_at if times.complete_at > clock() else math.inf
            self._stirred.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(look_at, give_up_at) - clock() + 0.001):
                    await self._stirred.wait()
        return standing

    def ask_again(
        self, task: Task, proposal: Proposal, consent: Consent, standing: Standing
    ) -> None:
        now, twin = self._scope.clock(), task.batch == proposal.batch
        consent.ask_again(standing, now=now)
        self._count_tries(proposal)
        why = proposal.ask_again or standing.shortfall or _WHY_AGAIN[standing.verdict]
        proposal.asked_again_at, proposal.ask_again = now, None
        proposal.reminded = standing.verdict == "yes"
        outcome = proposal.ask(self._scope.ways, why="" if twin else why)
        self._outbox.answer(task, proposal.write, outcome, quietly=twin or proposal.is_to_be_spoken)

    def press(self, key: str) -> bool:
        """Returns whether the key will be the answer, if no other follows it."""
        proposal = self._answerable(None)
        return self._keypad.press(
            key,
            proposal.consent if proposal else None,
            may_confirm=proposal is not None and "keypad" in proposal.by,
            has_screen=self._scope.has_screen,
            now=self._scope.clock(),
        )

    def tap(self, operation_id: str | None, *, accept: bool) -> bool:
        proposal = self._answerable("tap" if accept else None)
        if not (proposal and proposal.consent) or operation_id not in (None, proposal.write.op.id):
            return False
        heard = proposal.consent.key_standing(has_screen=True)()
        self._touched(proposal, proposal.consent, "tap", heard, accept=accept)
        return True

    def close(self) -> None:
        """No key can follow a hang-up, so one that is waiting out its pause was alone."""
        self._take_keys(math.inf)

    async def release(self, proposal: Proposal, evidence: dict[str, Any]) -> None:
        """Record the consent, and start the write if it needs nothing more."""
        write = proposal.write
        proposal.answered = True
        self._note_answer(write.op, evidence, accept=True)
        try:
            op, _ = await self._executor.apply(
                write.op.id, partial(transitions.confirm, evidence=evidence)
            )
        except Exception as error:
            if not isinstance(error, LedgerDown):
                log.exception("The consent to write %s could not be recorded.", write.op.id)
            write.promised = uncertain = not isinstance(error, LedgerDown) or error.uncertain
            self._close(proposal)
            self.report(
                write, write_outcomes.UNRECORDED if uncertain else write_outcomes.LEDGER_DOWN
            )
            return
        self._outbox.update(op)
        if write.released_by and not write.waiting:
            # Its call was cancelled while the consent was being recorded.
            op, _ = await self._executor.apply(op.id, transitions.withdraw)
        self._executor.execute(op)

    def report(self, write: Write, outcome: Outcome) -> None:
        """Tell the model of a failure that the ledger could not record."""
        outcome = replace(outcome, tool=write.op.tool, arguments=write.op.arguments)
        waiting, write.waiting = [task for task in write.waiting if task.is_open], []
        for task in waiting:
            self._outbox.answer(task, write, outcome)
        if not waiting:
            self.mishaps.append(outcome)
        self._outbox.announce(write, outcome)

    def drop(self, proposal: Proposal, reason: Reason, **evidence: Any) -> None:
        """End a proposal here at once, whenever the ledger gets to hear of it."""
        op, conversation_id = proposal.write.op, self._scope.task_table.conversation_id
        self._close(proposal)
        if evidence:
            self._note_answer(op, evidence, accept=False)
        abandon: Transition = partial(
            transitions.abandon, reason=reason, conversation_id=conversation_id, **evidence
        )
        if change := abandon(replace(op, conversation_id=conversation_id), op.created_at):
            self._outbox.update(replace(change.operation, version=op.version + 1))
        self._outbox.apply_in_turn(proposal.write, abandon)

    def drop_all(self, reason: Reason) -> None:
        for proposal in self.unanswered:
            self.drop(proposal, reason)

    def drop_up_to(self, batch: int) -> None:
        """The call has changed its stage since these were asked for."""
        for proposal in self.unanswered:
            if proposal.batch <= batch:
                proposal.write.promised = True
                self.drop(proposal, Reason.REPLACED)

    def keypad_changed_hands(self) -> None:
        """A key from before or just after digit entry may be part of a PIN."""
        self._keypad = Keypad()
        if (proposal := self.current) and proposal.consent and not proposal.answered:
            proposal.consent.void_keys_too(shortfalls.KEYPAD_LENT, now=self._scope.clock())
            proposal.ask_again = shortfalls.KEYPAD_LENT

    def void(self, because: str = shortfalls.LINE_BROKE) -> None:
        """Whatever the caller has said no longer counts."""
        for proposal in (self.current, self._last):
            if proposal and proposal.consent:
                proposal.consent.void(because, now=self._scope.clock())
                if proposal.verbatim_in:
                    # Nothing shows that the model got a result which asked it to keep quiet.
                    proposal.ask_again = because

    def on_change(self, write: Write) -> None:
        last = self._last
        if not write.op.awaits_confirmation:
            for proposal in (self.current, *self._in_line):
                if proposal and proposal.write is write:
                    self._close(proposal)
        elif last and last.write is write and last.consent:
            # Its call was cancelled before it started. The same evidence is judged again.
            last.answered = False
            if self.current:
                self.drop(last, Reason.REPLACED)
            else:
                self.current = last
                self._show(last)

    def observe(self, event: events.Event) -> None:
        self._stirred.set()
        if not (isinstance(event, events.Transcript) and event.speaker == "agent"):
            return
        proposal = self.current or self._last
        if not (proposal and proposal.consent):
            return
        if not (proposal.write.op.attempt or proposal.write.op.is_settled):
            proposal.consent.agent_said(event)
            if event.final:
                self._scope.interpreting.forget_failures()

    def stir(self) -> None:
        self._stirred.set()

    def tick(self, now: float) -> None:
        self._stirred.set()
        self._take_keys(now)
        proposal = self.current
        if not (proposal and proposal.consent) or proposal.answered:
            return
        standing = proposal.consent.standing(now=now)
        if now >= proposal.consent.expires_at and not self._is_keying:
            # Asking for a key or a tap promised the model a notice.
            proposal.write.promised = "speech" not in proposal.by
            self.drop(proposal, Reason.EXPIRED)
        elif standing.verdict == "no":
            evidence = proposal.consent.evidence("speech", standing, now=now)
            self.drop(proposal, Reason.DECLINED, **evidence)
        else:
            self._count_tries(proposal)

    def take_notice(self) -> str | None:
        if self.mishaps:
            return self._notice_of(self.mishaps.popleft())
        proposal = self.current
        if self._scope.digits.is_open:
            return None
        if proposal is None and self._in_line:
            return self._notice_of(self._open(self._in_line.pop(0), follows_another=True))
        if proposal is None or proposal.answered:
            return None
        op, remind_at = proposal.write.op, proposal.reminder_at(self._scope.clock())
        if why := proposal.ask_again:
            proposal.ask_again = None
            return self._notice_of(proposal.ask(self._scope.ways, why=why))
        if remind_at is None or self._scope.clock() < remind_at:
            return None
        proposal.reminded = True
        if "speech" in proposal.by:
            return notices.reminder(op.tool, op.masked_given)
        return self._notice_of(proposal.ask(self._scope.ways, why=_WHY_AGAIN["yes"]))

    def _notice_of(self, outcome: Outcome) -> str:
        return notices.outcome(self._scope.with_language(outcome))

    def _take_keys(self, now: float) -> None:
        answer, proposal = self._keypad.take(now=now), self.current
        if not (answer and proposal) or proposal.answered or proposal.consent is not answer.consent:
            return
        key, at, standing = answer.entry.last_key, answer.entry.at, answer.standing()
        if not answer.entry.is_alone:
            # After another question, the keys were the answer to that.
            if standing.verdict == "yes":
                proposal.ask_again = write_outcomes.KEY_NOT_ALONE
            return
        details = {"key": key, "pressed_at": round(at, 3)}
        self._scope.emit(events.Noted(at=self._scope.clock(), kind="pressed", details=details))
        if key == YES_KEY and standing.verdict != "yes":
            proposal.ask_again = standing.shortfall
        else:
            standing = replace(standing, answer=key, answered_at=at)
            self._touched(proposal, answer.consent, "keypad", standing, accept=key == YES_KEY)

    def _count_tries(self, proposal: Proposal) -> None:
        if proposal.stop_speech_if_unclear(self._scope.ways):
            self._show(proposal)

    def _answerable(self, way: str | None) -> Proposal | None:
        """Anyone may decline by any means."""
        self.tick(self._scope.clock())
        proposal = self.current
        return (
            proposal if proposal and not proposal.answered and way in (None, *proposal.by) else None
        )

    def _touched(
        self, proposal: Proposal, consent: Consent, way: str, standing: Standing, *, accept: bool
    ) -> None:
        evidence = consent.evidence(way, standing, now=self._scope.clock())
        proposal.write.promised, proposal.write.released_by = True, None
        if accept:
            proposal.answered = True
            self._executor.chore(self.release(proposal, evidence), "a confirmation")
        else:
            self.drop(proposal, Reason.DECLINED, **evidence)
        self._stirred.set()

    def _note_answer(self, op: Operation, evidence: dict[str, Any], *, accept: bool) -> None:
        now, ago = self._scope.clock(), evidence.get("read_back_began_seconds_ago")
        began = None if ago is None else round(now - ago, 3)
        details = {"operation": op.id, "accept": accept, "by": evidence["by"]}
        self._scope.emit(
            events.Noted(at=now, kind="answered", details=details | {"read_back_began": began})
        )

    def _open(self, proposal: Proposal, *, follows_another: bool) -> Outcome:
        now = self._scope.clock()
        proposal.consent = Consent(
            proposal.write.op.id,
            proposal.read_back,
            self._scope.turns.times,
            self._scope.interpreting,
            self._rules,
            now=now,
            verbatim=proposal.verbatim_in is not None,
            mid_utterance=self._scope.agent_is_mid_utterance(),
            follows_another=follows_another or now < self._last_closed_at + _DOUBLE_PRESS_SECONDS,
        )
        self.current = proposal
        self._show(proposal)
        return proposal.ask(self._scope.ways)

    def _close(self, proposal: Proposal) -> None:
        if proposal is self.current:
            self.current, self._last, self._last_closed_at = None, proposal, self._scope.clock()
        elif proposal in self._in_line:
            self._in_line.remove(proposal)
        self._stirred.set()

    def _show(self, proposal: Proposal) -> None:
        self._scope.emit(proposal.requested(self._scope.clock()))
