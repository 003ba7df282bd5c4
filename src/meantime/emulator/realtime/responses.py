"""The model's side: one response at a time, from its cause to its end.

As in `live.turns`, whatever takes time is a generator that yields when it wants to go on.
"""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace

from meantime.emulator import voice
from meantime.emulator.acts import Call, Reply
from meantime.emulator.conversations import Conversation
from meantime.emulator.jobs import Jobs
from meantime.emulator.live.wire import INTERNAL, Refusal
from meantime.emulator.realtime import reading
from meantime.emulator.realtime.items import Items
from meantime.emulator.realtime.response import Meter, Response
from meantime.emulator.realtime.wire import Message
from meantime.emulator.settings import Settings
from meantime.emulator.speech.words import sentences

GENERATION_SPEED = 5.0
CALL_SECONDS = 0.05
# In recordings, the last word of a transcript comes with a third of the audio.
WORDS_LEAD = 3
MAX_WAITING = 256
_INCOMPLETE = ("content_filter", "max_output_tokens")

Steps = Generator[float, None, None]


@dataclass(kw_only=True, eq=False, repr=False)
class Responses:
    emit: Callable[[Message], None]
    items: Items
    meter: Meter
    conversation: Conversation
    settings: Settings
    jobs: Jobs
    session: Callable[[], Message]
    on_text: Callable[[str], None]
    on_history: Callable[[Message], None]
    on_end: Callable[[], None]

    def __post_init__(self) -> None:
        self.active: Response | None = None
        self.has_responded = self.has_spoken = False
        self.deadline: float | None = None
        self._steps: Steps | None = None
        self._now = 0.0
        # The caller finished while a response was active, and is owed the next.
        self._reply_is_owed = False
        self._directed: deque[tuple[Reply, Callable[[], None]]] = deque()
        self._cut_calls: list[Call] = []

    def advance(self, now: float) -> None:
        self._now = now
        while self.deadline is None or self.deadline <= now:
            if self.active is None and self._reply_is_owed:
                self.reply_to_caller()
            elif self.active is None and self._directed:
                self._begin({}, self._perform(*self._directed.popleft()))
            if self._steps is None:
                return
            due = next(self._steps, None)
            self.deadline = None if due == math.inf else due
            if due == math.inf:
                return

    def create(self, asked: Message) -> None:
        self._begin(asked, self._think())

    def reply_to_caller(self) -> None:
        self._reply_is_owed = self.active is not None
        if self.active is None:
            self.create({})

    def direct(self, reply: Reply, done: Callable[[], None]) -> None:
        if len(self._directed) >= MAX_WAITING:
            raise Refusal(f"More than {MAX_WAITING} replies are waiting.", INTERNAL)
        self._directed.append((reply, done))

    def cancel(self, reason: str) -> None:
        self.stop()
        status = self.settings.quirks.cut_call_status
        self._cut_calls += self._end("cancelled", {"reason": reason}, call_status=status)

    def stop(self) -> None:
        if self._steps is not None:
            self._steps.close()

    def _begin(self, asked: Message, steps: Steps) -> None:
        modalities = asked.get("output_modalities") or self.session()["output_modalities"]
        about = {"output_modalities": modalities, "metadata": asked.get("metadata")}
        self.active = Response(self.emit, self.items, self.meter, about)
        self.has_responded, self._steps = True, steps

    def _end(self, status: str, details: Message | None, *, call_status: str) -> list[Call]:
        assert self.active
        calls = self.active.end(status, details, call_status=call_status)
        self.active = self._steps = self.deadline = None
        self.on_end()
        return calls

    def _think(self) -> Steps:
        brain, settings = self.conversation.brain, self.settings
        # What comes while it thinks is for the next response.
        unread = list(self.items.unread)
        if brain is not None:
            yield self._now + settings.thinking_seconds / settings.speed
        for _ in range(min(len(unread), len(self.items.unread))):
            self.items.unread.popleft()
        turns, results = reading.sort(unread, self._remember)
        for turn in turns:
            if turn.text and not turn.is_spoken:
                self.on_text(turn.text)
        cut, self._cut_calls = self._cut_calls, []
        if brain is None:
            while not self._directed:
                yield math.inf
            yield from self._perform(*self._directed.popleft())
            return
        reply = reading.answer(brain, turns, results, cut)
        if reply.later is not None:
            reply = yield from self.jobs.result_of(reply.later())
        fails = self.conversation.empty_replies < settings.quirks.empty_replies
        if fails and (reply.say or reply.calls):
            self.conversation.empty_replies += 1
            brain.owe(lambda _: reply)
            self._fail(settings.quirks.empty_reply_reason or "server_error")
        else:
            yield from self._perform(reply, lambda: None)

    def _remember(self, turn: Message) -> None:
        self.on_history(turn)
        self.conversation.memory.seeded(turn)

    def _fail(self, reason: str) -> None:
        if reason in _INCOMPLETE:
            self._end("incomplete", {"reason": reason}, call_status="incomplete")
        else:
            error = {"type": "server_error", "code": reason, "message": "The response failed."}
            self._end("failed", {"error": error}, call_status="incomplete")

    def _perform(self, reply: Reply, done: Callable[[], None]) -> Steps:
        assert self.active
        try:
            # The model opens its calls while it is still speaking its preamble.
            chunks = self._speak(reply) if reply.say or reply.seconds else iter(())
            if (first := next(chunks, None)) is not None:
                yield first
            for call in reply.calls:
                self.active.begin_call(call)
            yield from chunks
            if reply.calls:
                yield self._now + CALL_SECONDS / self.settings.speed
                self.conversation.memory.called(reply.calls)
            self._end("completed", None, call_status="completed")
        finally:
            done()

    def _speak(self, reply: Reply) -> Steps:
        speech = self.settings.speech
        if reply.seconds is not None or speech is None:
            usual = voice.duration(reply.say) / self.settings.speed
            seconds = usual if reply.seconds is None else reply.seconds
            yield from self._send_sound(voice.speak(reply.say, seconds))
            return
        left, joint = voice.MAX_SECONDS, ""
        for sentence in sentences(reply.say):
            pcm = yield from self.jobs.result_of(speech.synthesize(sentence))
            first, *rest = voice.cut(sentence, pcm)
            yield from self._send_sound([replace(first, text=joint + first.text), *rest])
            left, joint = left - len(pcm) / 2 / voice.RATE, " "
            if left <= 0:
                return

    def _send_sound(self, chunks: Iterable[voice.Chunk]) -> Steps:
        assert self.active
        began, chunks = self._now, list(chunks)
        for index, in_step in enumerate(chunks):
            ahead = chunks[index * WORDS_LEAD : (index + 1) * WORDS_LEAD]
            chunk = replace(in_step, text="".join(each.text for each in ahead))
            self.active.speak(chunk)
            self.has_spoken |= self.active.is_spoken
            self.conversation.memory.said(chunk.text)
            yield began + chunk.ends / GENERATION_SPEED
