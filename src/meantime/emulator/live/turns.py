"""The model's side of the floor: when it speaks, calls, waits and is cut off.

Whatever takes time is a generator that yields the moment at which it wants to go on. Inputs only
change state; the owner then calls `advance`, and again at `deadline` or when a job ends.
"""

import enum
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from meantime.emulator import voice
from meantime.emulator.acts import Answer, Brain, Call, Reply, Result
from meantime.emulator.conversations import Conversation
from meantime.emulator.jobs import Jobs
from meantime.emulator.live.calls import Calls
from meantime.emulator.live.frames import Frames
from meantime.emulator.live.handles import Handles
from meantime.emulator.live.profiles import Profile
from meantime.emulator.live.refusals import invalid_argument
from meantime.emulator.live.usage import Meter
from meantime.emulator.live.wire import INTERNAL, Message, Refusal
from meantime.emulator.settings import Settings
from meantime.emulator.speech.words import sentences

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

# Measured on recordings of 3.8.
SILENT_TURN_SECONDS = 0.016
GENERATION_SPEED = 7.0

MAX_WAITING = 256

Steps = Generator[float, None, None]


class Phase(enum.Enum):
    IDLE = enum.auto()
    THINKING = enum.auto()  # A turn is open and its next output is still to come.
    SPEAKING = enum.auto()  # Lasts until the audio would have finished playing.
    BLOCKED = enum.auto()
    CLOSING = enum.auto()  # A silent turn is about to end; there is nothing to cut off.


class Rank(enum.IntEnum):
    """The order in which things get their reply."""

    BLOCKING_RESULT = enum.auto()
    USER_TURN = enum.auto()
    INTERRUPT = enum.auto()
    WHEN_IDLE = enum.auto()


@dataclass(frozen=True, slots=True, eq=False)
class Cue:
    rank: Rank
    answer: Answer


@dataclass(kw_only=True, eq=False, repr=False)
class Turns:
    frames: Frames
    calls: Calls
    meter: Meter
    handles: Handles
    conversation: Conversation
    profile: Profile
    settings: Settings
    mute: bool
    jobs: Jobs

    def __post_init__(self) -> None:
        self.caller_speaking = False
        self.deadline: float | None = None
        self.consulting = False
        self._quirks = self.settings.quirks
        self._brain = None if self.mute else self.conversation.brain
        self._memory = self.conversation.memory
        self._phase = Phase.BLOCKED if self.calls.open(blocking=True) else Phase.IDLE
        self._steps: Steps | None = None
        self._now = 0.0
        self._playback_ends = 0.0
        self._cues: list[Cue] = []
        self._directed: deque[tuple[Reply, Callable[[], None]]] = deque()
        self._considering: Cue | None = None
        self._cancelled: list[Call] = []

    @property
    def blocked(self) -> bool:
        return self._phase is Phase.BLOCKED

    def advance(self, now: float) -> None:
        self._now = now
        while self.deadline is None or self.deadline <= now:
            self._steps = self._steps or self._next_steps()
            if self._steps is None:
                return
            self.deadline = next(self._steps, None)
            if self.deadline is None:
                self._steps = None
            elif self.deadline == math.inf:
                self.deadline = None
                return

    def direct(self, reply: Reply, done: Callable[[], None]) -> None:
        """Perform `reply` when the floor is free; call `done` once it is generated or cut off."""
        self._check_room()
        self._directed.append((reply, done))

    def user_turn(self, text: str | None) -> None:
        cancelled, self._cancelled = self._cancelled, []
        self._cue(Rank.USER_TURN, lambda brain: brain.on_turn(text, cancelled))

    def barge_in(self) -> None:
        if blocking := self.calls.open(blocking=True):
            self._cancelled = [issued.call for issued in blocking]
            self.calls.batch = []
            self.cancel([issued.id for issued in blocking])
        elif self._phase in (Phase.THINKING, Phase.SPEAKING):
            self._cut_off()

    def cancel(self, ids: Sequence[str]) -> None:
        for id in ids:
            if (issued := self.calls.issued.pop(id, None)) and not issued.answered:
                self._memory.cancelled(issued.call)
        self.frames.cancellation(ids)
        self._unblock()

    def take_results(self, responses: list[Message]) -> None:
        """Take one message's results. Those that are to be spoken share one turn."""
        spoken: list[Result] = []
        rank = Rank.WHEN_IDLE
        stale = False
        for response in responses:
            issued = self.calls.issued.get(response.get("id", ""))
            if issued is None:
                if self._quirks.stray_result == "refused":
                    raise invalid_argument(f"no open call has the id {response.get('id')!r}")
                continue
            result = Result(issued.call, response.get("response"))
            if not issued.answered:
                self._memory.answered(result)
            if issued.stale:
                issued.answered = stale = True
            elif issued.blocking and not issued.answered:
                issued.answered = True
                self.calls.batch.append(result)
            elif not issued.answered or self.profile.speaks_repeated_result:
                issued.answered = issued.answered or not response.get("willContinue")
                if response.get("scheduling") != "SILENT":
                    spoken.append(result)
                if response.get("scheduling") == "INTERRUPT":
                    rank = Rank.INTERRUPT
        self._unblock()
        if stale and not self.mute:
            self.direct(Reply(), lambda: None)
        if spoken and not self._holds(spoken):
            self._cue(rank, lambda brain: brain.on_results(spoken))
            if rank is Rank.INTERRUPT and self._phase is Phase.SPEAKING and self._may_start(rank):
                self._cut_off()

    def disconnect(self) -> None:
        """The model has read what it had yet to answer, but a resume does not restart it."""
        if self._brain is not None:
            for cue in filter(None, (self._considering, *self._cues)):
                self._brain.owe(cue.answer)
        self._stop()

    def _stop(self) -> None:
        if self._steps is not None:
            self._steps.close()
        self._steps = self.deadline = self._considering = None
        self.consulting = False

    def _holds(self, results: Sequence[Result]) -> bool:
        if self._quirks.speaks_after_result:
            return False
        if self._brain is not None:
            self._brain.hold(results)
        return True

    def _unblock(self) -> None:
        if not self.blocked or self.calls.open(blocking=True):
            return
        batch, self.calls.batch = self.calls.batch, []
        if not batch:
            self._cut_off()
            return
        self._phase = Phase.THINKING
        if self._holds(batch):
            return
        self._cue(Rank.BLOCKING_RESULT, lambda brain: brain.on_results(batch))
        if self.profile.ends_turn_on_result:
            self._steps = self._finish()

    def _cut_off(self) -> None:
        self._stop()
        self._playback_ends = 0.0
        self.frames.interrupted()
        self._end_turn()

    def _cue(self, rank: Rank, answer: Answer) -> None:
        if self._brain is not None:
            self._check_room()
            self._cues.append(Cue(rank, answer))

    def _check_room(self) -> None:
        if len(self._cues) + len(self._directed) >= MAX_WAITING:
            raise Refusal(f"More than {MAX_WAITING} replies are waiting for a turn.", INTERNAL)

    def _may_start(self, rank: Rank) -> bool:
        if not self.caller_speaking or rank <= Rank.USER_TURN:
            return True
        return rank is Rank.INTERRUPT and self.profile.talks_over_caller

    def _next_steps(self) -> Steps | None:
        if self.blocked:
            return None
        if self._directed:
            return self._perform(*self._directed.popleft())
        ready = [cue for cue in self._cues if self._may_start(cue.rank)]
        if self._brain is None or not ready:
            return None
        cue = min(ready, key=lambda cue: cue.rank)
        self._cues.remove(cue)
        return self._think(cue, self._brain)

    def _think(self, cue: Cue, brain: Brain) -> Steps:
        self._phase = Phase.THINKING
        self._considering = cue
        yield self._now + self.settings.thinking_seconds / self.settings.speed
        self._considering = None
        reply = cue.answer(brain)
        if reply.later is not None:
            self.consulting = True
            reply = yield from self.jobs.result_of(reply.later())
            self.consulting = False
        fails = self.conversation.empty_replies < self._quirks.empty_replies
        if fails and (reply.say or reply.calls):
            self.conversation.empty_replies += 1
            brain.owe(lambda _: reply)
            self._write_instead(reply)
        else:
            yield from self._perform(reply, lambda: None)

    def _write_instead(self, reply: Reply) -> None:
        """End the turn after a few text tokens, with no audio and no calls."""
        text = next(iter(voice.phrases(reply.say)), "...")
        self._begin_pass()
        self.frames.text(text)
        self.meter.wrote(text)
        self._end_turn(reason=self._quirks.empty_reply_reason)

    def _begin_pass(self) -> None:
        self.meter.begin_pass()
        self.handles.generation_starts()
        self.frames.generation_starts()
        self._snapshot()

    def _snapshot(self) -> None:
        if self._quirks.usage_snapshots:
            self.frames.usage(self.meter.so_far())

    def _perform(self, reply: Reply, done: Callable[[], None]) -> Steps:
        speaks = bool(reply.say or reply.seconds)
        blocking = any(self.calls.is_blocking(call.name) for call in reply.calls)
        self._begin_pass()
        try:
            if reply.calls and self.profile.thinks_in_background:
                if speaks:
                    yield from self._speak(reply)
                    yield from self._finish(more_to_come=True)
                self._call(reply.calls)
                self._phase = Phase.IDLE
                return
            call_first = self.profile.filler_follows_call and not blocking
            if call_first:
                self._call(reply.calls)
            if speaks:
                yield from self._speak(reply)
            if not call_first:
                self._call(reply.calls)
        finally:
            done()
        if blocking:
            self._phase = Phase.BLOCKED
        else:
            yield from self._finish()

    def _speak(self, reply: Reply) -> Steps:
        if reply.seconds is None and self.settings.speech is not None:
            yield from self._speak_words(reply.say, self.settings.speech)
            return
        seconds = reply.seconds
        if seconds is None:
            seconds = voice.duration(reply.say) / self.settings.speed
        yield from self._send_sound(voice.speak(reply.say, seconds), seconds)

    def _speak_words(self, text: str, speech: "Speech") -> Steps:
        self._phase = Phase.SPEAKING
        total = 0.0
        for sentence in sentences(text):
            pcm = yield from self.jobs.result_of(speech.synthesize(sentence))
            chunks = list(voice.cut(sentence, pcm))
            if total:
                chunks[0] = replace(chunks[0], text=f" {chunks[0].text}")
            yield from self._send_sound(chunks, chunks[-1].ends)
            if (total := total + chunks[-1].ends) >= voice.MAX_SECONDS:
                return

    def _send_sound(self, chunks: Iterable[voice.Chunk], seconds: float) -> Steps:
        self._phase = Phase.SPEAKING
        began = self._now
        self._playback_ends = max(self._playback_ends, began) + seconds
        for chunk in chunks:
            yield began + chunk.starts / GENERATION_SPEED
            self.frames.speech(chunk)
            self._memory.said(chunk.text)
            self.meter.spoke(chunk.ends - chunk.starts)
            self._snapshot()

    def _call(self, calls: Sequence[Call]) -> None:
        if calls:
            self._memory.called(calls)
            self.meter.wrote([(call.name, call.args) for call in calls])
            self.frames.tool_call([self.calls.issue(call) for call in calls])

    def _finish(self, *, more_to_come: bool = False) -> Steps:
        self.frames.generation_complete()
        self._phase = Phase.SPEAKING if self._playback_ends > self._now else Phase.CLOSING
        yield max(self._playback_ends, self._now + SILENT_TURN_SECONDS / self.settings.speed)
        self._end_turn(more_to_come=more_to_come)

    def _end_turn(self, *, more_to_come: bool = False, reason: str | None = None) -> None:
        self._phase = Phase.IDLE
        owed = self._cues or self.calls.open(blocking=False)
        will_call = any(reply.calls for reply, _ in self._directed)
        self.frames.turn_complete(
            self.meter.end_turn(),
            more_to_come=more_to_come or will_call or bool(owed),
            reason=reason,
        )
        self.handles.turn_ended()
