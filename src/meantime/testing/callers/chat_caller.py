"""A caller played by a chat model, and held to the rules that such callers are known to break."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from meantime.core import events
from meantime.testing.callers import progress
from meantime.testing.callers.goal import Goal
from meantime.testing.callers.moves import CallerFailed, HangUp, Move, Press, Say, Tap, Wait
from meantime.testing.checks.expectations import folded
from meantime.testing.scenarios.plain_yes import is_plain_yes

Message = dict[str, Any]
Complete = Callable[[list[Message]], Awaitable[str]]

TRIES = 3
_MOST_WORDS = 80
# People do repeat a few words, such as an address or one of several choices.
_ECHO_WORDS = 5
_MOST_WAITS = 2
_INSTRUCTIONS = """\
You are a customer who has called a support line. You are not the agent.

Your goal: {goal}
Your manner: {manner}
You know this, and nothing else. Give a detail when you are asked for it, and never invent one:
{knows}

Each message tells you what you heard. Reply with one JSON object and nothing else:
{{"say": "one or two spoken sentences", "means": "yes" or "no" or "other"}}
{{"press": "1"}} presses keys on your telephone.
{tap}{{"wait": true}} stays silent.
{{"hang_up": true}} ends the call.

"means" is "yes" only if you agree to a change that the agent has just asked you to confirm, and \
"no" if you refuse one. For everything else it is "other". Agree only to what your goal asks for.
Stay on the line until you have heard how each request ended. If one fails, ask once more."""
_TAP = '{"tap": "confirm"} or {"tap": "decline"} answers what is on your screen.\n'
# One with a digit in it is a detail, such as an area code.
_STAGE_DIRECTION = re.compile(r"\*[^*\d]{1,60}\*|\[[^\]\d]{1,60}\]|\([^)\d]{1,60}\)")
_PLAIN_NO = re.compile(r"(no|nope)(,? (thanks|thank you|don.t( do (it|that))?))?\W*", re.IGNORECASE)
_OUT_OF_ROLE = re.compile(
    r"how (can|may) i (help|assist)|anything else i can (help|assist|do for)|thank you for calling"
    r"|as an ai\b|language model|my (goal|instructions) (is|are|says?)\b",
    re.IGNORECASE,
)


class _Broken(Exception):
    """A rule, worded so that the model can put its reply right."""


class ChatCaller:
    def __init__(self, goal: Goal, complete: Complete) -> None:
        self._goal, self._complete = goal, complete
        knows = "\n".join(f"- {name}: {value}" for name, value in goal.knows.items())
        instructions = _INSTRUCTIONS.format(
            goal=goal.words,
            manner=goal.manner or "ordinary and brief",
            knows=knows or "- only what your goal says",
            tap=_TAP if goal.screen else "",
        )
        self._messages: list[Message] = [{"role": "system", "content": instructions}]
        self._seen = 0
        self._has_spoken = False
        self._waits = 0
        self._answered: str | None = None

    async def reply(self, heard: Sequence[events.Event]) -> Move:
        news = {"role": "user", "content": self._news(heard[self._seen :])}
        corrections: list[Message] = []
        for _ in range(TRIES):
            text = await self._complete([*self._messages, news, *corrections])
            try:
                move = self._checked(text, heard, is_insistent=bool(corrections))
            except _Broken as broken:
                rule = str(broken)
                corrections += [
                    {"role": "assistant", "content": text or "..."},
                    {"role": "user", "content": f"Nobody heard that. {rule} Reply again."},
                ]
                continue
            # Letting the agent talk on leaves no trace, since the whole utterance will follow.
            if not (isinstance(move, Wait) and _is_mid_speech(heard)):
                self._messages += [news, {"role": "assistant", "content": text}]
                self._seen = len(heard) - _is_mid_speech(heard)
                self._waits = self._waits + 1 if isinstance(move, Wait) else 0
            if not isinstance(move, Wait) and (proposal := _just_read_back(heard)):
                self._answered = proposal.operation_id
            self._has_spoken |= isinstance(move, Say)
            return move
        raise CallerFailed(f"The caller broke a rule {TRIES} times in a row. The last: {rule}")

    def _news(self, heard: Sequence[events.Event]) -> str:
        """Only what reached the caller: no tool call, result or unplayed word."""
        lines = [
            f"Agent{'' if each.final else ' (still talking; wait, or speak to interrupt)'}: "
            f"{each.text}"
            for each in progress.agent_speech(heard)
        ]
        if self._goal.screen and (proposal := progress.open_proposal(heard)):
            lines.append(f"Your screen asks: {proposal.read_back}")
        return "\n".join(lines) or ("Silence." if self._has_spoken else "The line is open. Speak.")

    def _checked(self, text: str, heard: Sequence[events.Event], *, is_insistent: bool) -> Move:
        given = json_object(text) or {}
        # Words come first: a caller who agrees and hangs up in one breath stays on the line.
        words, keys = given.get("say"), given.get("press")
        presses = keys not in (None, "") and keys is not False
        taps = given.get("tap") in ("confirm", "decline")
        if isinstance(words, str) and words.strip():
            if presses or taps:
                raise _Broken("Speak, press or tap: one of them at a time.")
            return self._speech(words, given.get("means"), heard)
        if presses:
            return self._keys(re.sub(r"[\s-]", "", str(keys)), heard)
        if taps:
            if not (self._goal.screen and progress.open_proposal(heard)):
                raise _Broken("There is nothing on a screen to tap.")
            return Tap(given["tap"] == "confirm")
        read = _just_read_back(heard)
        owes_answer = read is not None and read.operation_id != self._answered
        if given.get("wait") is True:
            is_its_turn = (owes_answer or not self._has_spoken) and not _is_mid_speech(heard)
            if is_its_turn and self._waits >= _MOST_WAITS:
                raise _Broken("The agent is waiting for you. Speak.")
            return Wait()
        if given.get("hang_up") is not True:
            raise _Broken("Reply with one of the JSON objects that you were shown.")
        if not self._has_spoken:
            raise _Broken("You have not said what you want yet.")
        is_asked = progress.open_proposal(heard) or progress.open_digits(heard)
        if owes_answer or (is_asked and not is_insistent) or _is_mid_speech(heard):
            raise _Broken("The agent has not finished. Answer or wait before you hang up.")
        return HangUp()

    def _speech(self, words: str, means: object, heard: Sequence[events.Event]) -> Say:
        words = " ".join(_STAGE_DIRECTION.sub("", words.replace("**", "")).split())
        if not 0 < len(words.split()) <= _MOST_WORDS or len(words) > 10 * _MOST_WORDS:
            raise _Broken("Say one or two sentences.")
        if _OUT_OF_ROLE.search(words):
            raise _Broken("You are the customer. Speak as one, in your own words.")
        if invented := progress.figures(words) - progress.figures(self._known(heard)):
            raise _Broken(f"You do not know the number {min(invented)}. Never invent a detail.")
        means = means.lower() if isinstance(means, str) else means
        if means not in ("yes", "no", "other") and progress.open_proposal(heard):
            raise _Broken('Give "means" as "yes", "no" or "other".')
        if means != "yes" and self._is_echo(words, heard):
            raise _Broken("Do not repeat what you heard. Say what you want, in your own words.")
        is_plain_no = _PLAIN_NO.fullmatch(words)
        if (means == "yes" and is_plain_no) or (means == "no" and is_plain_yes(words)):
            raise _Broken(f'Those words do not mean "{means}".')
        if means == "other" and is_plain_yes(words) and _just_read_back(heard):
            raise _Broken('You were asked to confirm a change, so those words mean "yes".')
        return Say(words, "yes" if means == "yes" else "no" if means == "no" else None)

    def _is_echo(self, words: str, heard: Sequence[events.Event]) -> bool:
        said = folded(words).rstrip(".!")
        is_own = len(said.split()) < _ECHO_WORDS or said in folded(self._goal.all_words)
        return not is_own and said in folded(self._news(heard[self._seen :]))

    def _keys(self, keys: str, heard: Sequence[events.Event]) -> Press:
        if not re.fullmatch(r"[0-9*#]{1,32}", keys):
            raise _Broken("A telephone has only the keys 0 to 9, * and #.")
        digits = keys.strip("*#")
        if len(digits) > 1 and digits not in re.sub(r"[\s-]", "", self._known(heard)):
            raise _Broken("You do not know those digits. Never invent a detail.")
        return Press(keys)

    def _known(self, heard: Sequence[events.Event]) -> str:
        spoken = ". ".join(each.text for each in progress.agent_speech(heard))
        return f"{self._goal.all_words}. {self._goal.manner or ''}. {spoken}"


def json_object(text: str) -> dict[str, Any] | None:
    """The first in a reply, which may have fences or remarks around it."""
    try:
        found, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    return dict(found)


def _is_mid_speech(heard: Sequence[events.Event]) -> bool:
    return bool(heard) and isinstance(heard[-1], events.Transcript) and not heard[-1].final


def _just_read_back(heard: Sequence[events.Event]) -> events.ConfirmationRequested | None:
    """The open proposal, if it is the last thing asked. "Press 1 to confirm." may follow it."""
    proposal, speech = progress.open_proposal(heard), progress.agent_speech(heard)
    if not (proposal and speech):
        return None
    _, question, rest = speech[-1].text.rpartition(proposal.question)
    return proposal if question and "?" not in rest else None
