"""The evidence for one proposed write. It comes from playback and the caller, never the model.

Nothing here stores a yes. Where the proposal stands is worked out afresh from who said what and
when, so a yes that has been voided cannot live on, and a late transcript falls into its place.
"""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypeVar

from meantime.core import events
from meantime.core.protocols.interpreter import ReadBack
from meantime.dialogue.consent import shortfalls
from meantime.dialogue.consent.answers import AnswerRules, Reading
from meantime.dialogue.turns.speech_times import SpeechTimes, Stretch
from meantime.language.values import asks_question
from meantime.language.values.read_back import coverage
from meantime.language.values.text import finished_sentences, last_sentences, sentences

VALID_SECONDS = 60.0
_MAX_AGENT_WORDS = 1_500
_MOST_UTTERANCES = 12

ConsentVerdict = Literal["yes", "no", "unclear", "awaited", "not_read_back"]
T = TypeVar("T")


class Reader(Protocol):
    """An interpreter's replies. Each is None until it has come."""

    @property
    def identity(self) -> dict[str, str | None]: ...

    def answer(self, question: str, words: str) -> Reading | None: ...

    def states(self, read_back: ReadBack, words: str) -> bool | None: ...


@dataclass(frozen=True, slots=True)
class Standing:
    verdict: ConsentVerdict
    # For `not_read_back`: what was wrong, in words for the model.
    shortfall: str = ""
    # For `awaited`: the caller has spoken, and their words or their meaning are on the way.
    is_coming: bool = False
    agent_said: str = ""
    heard_at: float | None = None
    answer: str = ""
    answered_at: float | None = None
    # When the utterance that began the read-back did.
    began_at: float | None = None


@dataclass(frozen=True, slots=True)
class _Utterance:
    text: str
    began: float
    # Infinite while it plays.
    ended: float
    interrupted: bool
    inaudible: bool


@dataclass(frozen=True, slots=True)
class _Question:
    """A read-back that was heard, and that nothing else has been asked after."""

    words: str
    heard_at: float
    # None if it was pieced together from several utterances.
    began_at: float | None


class _UndecidedError(Exception):
    """The interpreter has yet to reply."""


class Consent:
    """`follows_another` means that a key press could be meant for the proposal before this one."""

    def __init__(
        self,
        operation_id: str,
        read_back: ReadBack,
        caller: SpeechTimes,
        reader: Reader,
        rules: AnswerRules,
        *,
        now: float,
        mid_utterance: bool,
        follows_another: bool,
        verbatim: bool = False,
    ) -> None:
        # Where only the exact words count: what the runtime has itself said to put them.
        self.recitals: set[str] | None = set() if verbatim else None
        self._operation_id, self._read_back = operation_id, read_back
        self._caller, self._reader = caller, reader
        # Reading figures takes milliseconds, and the same words are weighed again and again.
        self._figures_agree = functools.lru_cache(32)(
            lambda words: coverage.figures_agree(read_back, words)
        )
        self._verdicts: dict[str, Reading] = {}
        self._rules = rules
        # What the agent was already saying was not prompted by this proposal.
        self._skip_utterance = mid_utterance
        self._follows_another = follows_another
        self._utterances: deque[_Utterance] = deque(maxlen=_MOST_UTTERANCES)
        self._asked_at = self._speech_from = now
        self._void_because = shortfalls.NOT_SAID
        # When each read-back that got an unclear answer was heard.
        self._failed_tries: set[float] = set()

    @property
    def expires_at(self) -> float:
        return self._asked_at + VALID_SECONDS

    @property
    def failed_tries(self) -> int:
        return len(self._failed_tries)

    @property
    def recital_was_cut_short(self) -> bool:
        """Whether the agent's last words were only the start of the runtime's read-back."""
        last = self._utterances[-1] if self._utterances else None
        if not (last and last.interrupted) or self._read_back.text.strip() in last.text:
            return False
        return any(recital.startswith(last.text) for recital in self.recitals or ())

    def agent_said(self, event: events.Transcript) -> None:
        if self._skip_utterance:
            self._skip_utterance = not event.final
            return
        playing = self._utterances and self._utterances[-1].ended == math.inf
        began = self._utterances.pop().began if playing else event.at
        ended = event.at if event.final else math.inf
        text = last_sentences(event.text, _MAX_AGENT_WORDS + len(self._read_back.text))
        self._utterances.append(_Utterance(text, began, ended, event.interrupted, event.inaudible))

    def void(self, because: str, *, now: float) -> None:
        """Start again: the read-back must be played anew before speech counts."""
        self._speech_from, self._void_because = now, because

    def void_keys_too(self, because: str, *, now: float) -> None:
        self.void(because, now=now)
        self._utterances.clear()
        self._follows_another, self._asked_at = True, now

    def ask_again(self, standing: Standing, *, now: float) -> None:
        """The model is being told to repeat the read-back. Only an unclear answer costs a try."""
        if standing.verdict == "unclear":
            self._failed_tries.add(standing.heard_at or now)
        if standing.verdict == "unclear" or standing.shortfall == shortfalls.NOT_CHECKED:
            self.void(shortfalls.NOT_SAID, now=now)
        if self._caller.since(self._asked_at, now=now):
            self._asked_at = now

    def standing(self, *, now: float) -> Standing:
        """What the caller's words amount to."""
        try:
            return self._standing(now)
        except _UndecidedError:
            return Standing("awaited", is_coming=True)

    def is_open_to_typing(self, *, now: float) -> bool:
        """Whether a yes, typed now with the read-back in view, would be the whole answer to it."""
        since = self._speech_from
        try:
            for said, is_read_back in self._questions_asked():
                since = said.began if is_read_back else math.inf
        except _UndecidedError:
            return False
        spoken = self._caller.since(self._speech_from, now=now)
        return since < math.inf and not any(stretch.began >= since for stretch in spoken)

    def key_standing(self, has_screen: bool) -> Callable[[], Standing]:
        """Whether a 1, pressed now, answers this read-back. Ask again while it `is_coming`.

        People press as soon as they hear "press 1", so the words so far count, either way.
        """
        return functools.partial(self._key_standing, list(self._utterances), has_screen)

    def _key_standing(self, so_far: list[_Utterance], has_screen: bool) -> Standing:
        said = [each for each in so_far if not each.inaudible or each.ended == math.inf]
        if not said:
            # If the agent has not said a word, the application has given the read-back itself.
            if has_screen and self.recitals is None and not (self._follows_another or so_far):
                return Standing("yes")
            return Standing("not_read_back", self._shortfall(so_far))
        try:
            question, words = None, ""
            for utterance in said:
                question, words = self._with(utterance, question, words)
        except _UndecidedError:
            return Standing("awaited", is_coming=True)
        if question is None or said[-1].inaudible:
            return Standing("not_read_back", self._shortfall(said))
        heard_at = None if question.heard_at == math.inf else question.heard_at
        return Standing(
            "yes", agent_said=question.words, heard_at=heard_at, began_at=question.began_at
        )

    def evidence(self, by: str, standing: Standing, *, now: float) -> dict[str, Any]:
        """For the audit. Times are in seconds before it was recorded."""
        began_at, heard_at = standing.began_at, standing.heard_at
        return {
            "by": by,
            "answer": standing.answer or None,
            "answered_seconds_ago": round(now - (standing.answered_at or now), 3),
            "read_back_heard": bool(standing.agent_said),
            "agent_said": standing.agent_said,
            "read_back_began_seconds_ago": None if began_at is None else round(now - began_at, 3),
            "read_back_ended_seconds_ago": None if heard_at is None else round(now - heard_at, 3),
            "interpreter": self._reader.identity,
        }

    def _standing(self, now: float) -> Standing:
        said = [each for each in self._utterances if each.ended > self._speech_from]
        spoken = self._caller.since(self._speech_from, now=now)
        question, words = None, ""
        for utterance in said:
            question, words = self._after(utterance, question, words, spoken)
        if question:
            self._asked_at = max(self._asked_at, question.heard_at)
        shown = self._typed_at_screen(spoken, question)
        if question is None and shown is None:
            return self._without_read_back(said, spoken, now)
        heard_at = question.heard_at if question else None
        since = min(at for at in (heard_at, shown) if at is not None)
        answer = [stretch for stretch in spoken if stretch.began >= since]
        found = Standing(
            "awaited",
            agent_said=question.words if question else "",
            heard_at=heard_at,
            began_at=question.began_at if question else None,
        )
        if answer:
            return self._answered(found, answer, now)
        # Nothing was said after the read-back, but a no may have been said over its end.
        if any(stretch.ended > said[0].began for stretch in spoken):
            over = self._without_read_back(said, spoken, now)
            if over.is_coming or over.verdict == "no":
                return over
        return found

    def _answered(self, found: Standing, answer: list[Stretch], now: float) -> Standing:
        verdict = self._verdict(answer)
        if now < self._caller.complete_at:
            return replace(found, is_coming=True)
        # Speech whose words never came, or that is too much to remember, could be "no, wait".
        is_whole = answer[-1].is_transcribed and not any(each.lacks_words for each in answer)
        if not (is_whole and self._caller.reaches_back_to(answer[0].began)):
            verdict = "unclear" if verdict == "yes" else verdict
        if verdict == "nothing":
            return found
        if verdict == "failed":
            return Standing("not_read_back", shortfalls.NOT_CHECKED)
        at = max(stretch.last_words_at for stretch in answer)
        return replace(found, verdict=verdict, answer=_words_of(answer), answered_at=at)

    def _without_read_back(
        self, said: list[_Utterance], spoken: list[Stretch], now: float
    ) -> Standing:
        """No yes can count, but a no that broke into the read-back does."""
        last = said[-1] if said else None
        over = [s for s in spoken if last and self._spoke_over(s, last)]
        if last and over and (last is said[0] or self._holds_a_value(last.text)):
            answer = [stretch for stretch in spoken if stretch.began >= over[0].began]
            found = self._answered(Standing("awaited", agent_said=last.text), answer, now)
            if found.verdict == "no" or found.is_coming:
                return found
        return Standing("not_read_back", self._shortfall(said))

    def _after(
        self, said: _Utterance, question: _Question | None, words: str, spoken: list[Stretch]
    ) -> tuple[_Question | None, str]:
        """The read-back that stands after one more utterance, and the words towards one."""
        is_whole = said.ended < math.inf and not (said.interrupted or said.inaudible)
        if question is None:
            return self._with(said, None, words) if is_whole else (None, "")
        answer = [s for s in spoken if question.heard_at <= s.began < said.began]
        verdict = self._verdict(answer)
        has_spoken_since = any(stretch.began >= said.began for stretch in spoken)
        if verdict == "no":
            return question, ""
        if is_whole and self._states(said.text) and (verdict != "yes" or has_spoken_since):
            if verdict == "unclear":
                self._failed_tries.add(question.heard_at)
            return _Question(said.text, said.ended, said.began), ""
        if verdict == "yes" or said.ended == math.inf:
            # The agent may go on, and give other figures, as long as it asks nothing else.
            return (None if self._asks_something_else(said, question) else question), ""
        # If it was cut off, it may have been in the middle of a question.
        return self._with(said, question, "") if is_whole else (None, "")

    def _asks_something_else(self, said: _Utterance, question: _Question) -> bool:
        asked = _questions_in(said.text)
        return bool(asked) and not (
            self._states(f"{question.words} {asked}") or self._states(said.text)
        )

    def _with(
        self, said: _Utterance, question: _Question | None, words: str
    ) -> tuple[_Question | None, str]:
        if self._states(said.text):
            return _Question(said.text, said.ended, said.began), ""
        before = question.words if question else words
        both = last_sentences(f"{before} {said.text}", _MAX_AGENT_WORDS + len(self._read_back.text))
        if before and self._states(both):
            return replace(question or _Question("", said.ended, None), words=both), ""
        return None, said.text if question else both.strip()

    def _typed_at_screen(self, spoken: list[Stretch], question: _Question | None) -> float | None:
        """When the caller first typed at this read-back, if no other question has come between."""
        since = self._speech_from
        for said, is_read_back in self._questions_asked():
            if not is_read_back:
                if question is None or said.began < question.heard_at:
                    since = math.inf
            # The read-back was put again, so earlier typing is out of date.
            elif since == math.inf or any(stretch.began >= said.ended for stretch in spoken):
                since = max(self._speech_from, said.began)
        typed = (s.began for s in spoken if s.shown == self._operation_id and s.began >= since)
        return next(typed, None)

    def _questions_asked(self) -> Iterator[tuple[_Utterance, bool]]:
        """Each with whether it is the read-back."""
        for said in self._utterances:
            if said.ended > self._speech_from and _questions_in(said.text):
                yield said, self._states(finished_sentences(said.text) or said.text)

    def _spoke_over(self, stretch: Stretch, said: _Utterance) -> bool:
        # A transcript that came meanwhile, and interrupted nothing, is of earlier speech.
        if stretch.source == "transcript" and not said.interrupted:
            return False
        return stretch.began >= said.began and (said.interrupted or stretch.began < said.ended)

    def _holds_a_value(self, words: str) -> bool:
        wanted = len(self._read_back.values) + len(self._read_back.flags)
        return len(coverage.missing(self._read_back, words)) < wanted

    def _shortfall(self, said: list[_Utterance]) -> str:
        if not said:
            return self._void_because
        # "I see", after a read-back that was cut off, is not what went wrong.
        attempt = next(
            (each for each in reversed(said) if self._holds_a_value(each.text)), said[-1]
        )
        if attempt.inaudible:
            return shortfalls.INAUDIBLE
        if attempt.interrupted or said[-1].interrupted or said[-1].ended == math.inf:
            return shortfalls.TALKED_OVER
        return shortfalls.in_words(self._read_back, [each.text for each in said])

    def _states(self, words: str) -> bool:
        if self.recitals is not None:
            is_exact = self._read_back.text.strip() in words
            # Whatever else has been said since may have changed the question.
            if not is_exact or any(recital.startswith(words) for recital in self.recitals):
                return is_exact
        return self._figures_agree(words) and _decided(self._reader.states(self._read_back, words))

    def _verdict(self, answer: Iterable[Stretch]) -> Reading:
        words = _words_of(answer)
        if not words or words in self._verdicts:
            return self._verdicts.get(words, "nothing")
        interpret = functools.partial(self._reader.answer, self._read_back.text)
        verdict = _decided(self._rules.verdict(self._read_back, words, interpret))
        if verdict != "failed":
            self._verdicts = dict([*self._verdicts.items(), (words, verdict)][-_MOST_UTTERANCES:])
        return verdict


def _decided(reply: T | None) -> T:
    if reply is None:
        raise _UndecidedError
    return reply


def _questions_in(words: str) -> str:
    return " ".join(sentence for sentence in sentences(words) if asks_question(sentence))


def _words_of(stretches: Iterable[Stretch]) -> str:
    return " ".join(" ".join(stretch.words for stretch in stretches).split())
