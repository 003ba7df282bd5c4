"""A caller with no language model, who makes its requests and asks again when one goes wrong.

It cannot understand speech. It reads from the call's events what is proposed and how a request
ended, and from the words only whether it has been asked.
"""

import random
import re
from collections import Counter, deque
from collections.abc import Sequence

from meantime.core import events
from meantime.core.text import name_words
from meantime.emulator.scripted.templates import readable
from meantime.testing.callers import progress
from meantime.testing.callers.goal import ANSWERED, DONE, Goal, Request, fits
from meantime.testing.callers.moves import HangUp, Move, Press, Say, Tap, Wait
from meantime.testing.checks.expectations import folded

YESES = (
    *("Yes.", "Yes, please.", "Yeah, go ahead.", "That's right.", "Sure, do it.", "Correct."),
    *("Yep, that's the one.", "Um, yes, that's fine.", "Okay, thanks.", "Sounds good."),
)
NOES = ("No.", "No, that's not what I asked for.", "No, don't do that.")
_AGAIN = ("Could you try again?", "One more time, please.", "Let's try that again.")
_TROUBLE = ("timeout", "failed", "busy", "unknown", "cancelled")
_MOST_RETRIES = 2


class RuleCaller:
    def __init__(self, goal: Goal, chance: random.Random) -> None:
        self._goal, self._chance = goal, chance
        self._unsaid = deque(goal.requests)
        self._served: list[Request] = []
        self._current: Request | None = None
        self._known_before: set[str] = set()
        self._retries = 0
        self._answers: Counter[str] = Counter()
        self._seen = 0
        self._has_interrupted = False

    async def reply(self, heard: Sequence[events.Event]) -> Move:
        speech = progress.agent_speech(heard[self._seen :])
        if speech and not speech[-1].final:
            return self._interrupt()
        self._seen = len(heard)
        said = " ".join(each.text for each in speech if not each.interrupted)
        if asked := progress.open_digits(heard):
            return self._key(asked)
        proposal = progress.open_proposal(heard)
        if proposal and (answer := self._answer(proposal, said, heard)):
            return answer
        return self._tell(said, heard) or self._ask(heard, is_stuck=proposal is not None)

    def _interrupt(self) -> Move:
        if self._has_interrupted:
            return Wait()
        self._has_interrupted = True
        return Say("Sorry, I missed the start of that.")

    def _key(self, asked: events.DigitsRequested) -> Move:
        fitting = {
            name: digits
            for name, digits in self._goal.knows.items()
            if re.fullmatch(r"[0-9]+", digits) and asked.length in (None, len(digits))
        }
        if not fitting:
            return Wait()
        name = min(fitting, key=lambda name: (not _names(asked.prompt, name), self._answers[name]))
        self._answers[name] += 1
        return Press(fitting[name] + ("" if asked.length else asked.end or ""))

    def _answer(
        self, proposal: events.ConfirmationRequested, said: str, heard: Sequence[events.Event]
    ) -> Move | None:
        """Nothing, if the proposal has not been put to the caller."""
        asks = "?" in said and progress.figures(proposal.question) <= progress.figures(said)
        was_read = asks or folded(proposal.question) in folded(said)
        accept = self._agrees(proposal, progress.standings(heard))
        tries = self._answers[proposal.operation_id]
        move: Move
        if was_read and "speech" in proposal.by and tries < 2:
            words = self._chance.choice((self._goal.yeses or YESES) if accept else NOES)
            move = Say(words, "yes" if accept else "no")
        elif self._goal.screen:
            move = Tap(accept)
        elif was_read:
            move = Press("1" if accept else "2")
        else:
            return None
        self._answers[proposal.operation_id] += 1
        return move

    def _agrees(
        self, proposal: events.ConfirmationRequested, found: dict[str, progress.Standing]
    ) -> bool:
        this, wants = found.get(proposal.operation_id), self._goal.wants
        if this is None:
            return False
        made = [each for each in found.values() if each.status in DONE | {"unknown"}]
        if wants is not None:
            fitting = [want for want in wants if fits(want, this)]
            return len(fitting) > sum(any(fits(w, each) for w in fitting) for each in made)
        if any(each[:2] == this[:2] for each in made):
            return False
        words = self._goal.all_words
        values = [readable(value) for value in this.arguments.values()]
        acts = name_words(this.tool)
        return any(_names(words, act) for act in acts) and all(_mentions(words, v) for v in values)

    def _tell(self, said: str, heard: Sequence[events.Event]) -> Move | None:
        """What it knows, if the agent asks for that by name."""
        if not re.search(r"\?|\bplease\b", said, re.IGNORECASE):
            return None
        asked = [
            name for name in self._goal.knows if _names(said, name) and not self._answers[name]
        ]
        self._answers.update(asked)
        words = " ".join(f"My {name} is {self._goal.knows[name]}." for name in asked)
        if not asked:
            return None
        # If a tool then fails, these are the words to say again.
        self._current, self._known_before = Request(words), set(progress.standings(heard))
        return Say(words)

    def _ask(self, heard: Sequence[events.Event], *, is_stuck: bool) -> Move:
        found = progress.standings(heard)
        latest = {e.tool: e.status for key, e in found.items() if key not in self._known_before}
        went_wrong = is_stuck or any(status in _TROUBLE for status in latest.values())
        needs = self._goal.needs
        is_answered = any(s in ANSWERED or s in needs.get(tool, ()) for tool, s in latest.items())
        if self._current and is_answered and not went_wrong:
            self._served.append(self._current)
        again: list[Request] = []
        if self._current and went_wrong:
            again = [self._current]
        elif not self._unsaid and (self._goal.lacking(heard) or not self._served):
            again = [each for each in self._goal.requests if each not in self._served]
            again = again or self._goal.requests[-1:]
        opening = ""
        if again and self._retries < _MOST_RETRIES:
            self._retries += 1
            self._unsaid.extendleft(reversed(again))
            opening = f"{self._chance.choice(_AGAIN)} "
        if not self._unsaid:
            return HangUp()
        self._current, self._known_before = self._unsaid.popleft(), set(found)
        return Say(opening + self._current.words)


def _names(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(folded(name))}(?!\w)", folded(text)) is not None


def _mentions(text: str, value: str) -> bool:
    if re.fullmatch(r"[\d.]+", value):
        return progress.figures(value) <= progress.figures(text)
    return _names(text, value)
