"""One session's traffic, without I/O: the runtime's inputs as events, and the server's as ours."""

import itertools
import logging
import warnings
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from meantime.core.calls import Answer, Scheduling
from meantime.core.errors import ModelError
from meantime.core.pcm import INPUT_RATE, OUTPUT_BYTES_PER_SECOND, OUTPUT_RATE
from meantime.core.protocols import model_events
from meantime.core.protocols.model import (
    Answers,
    Configuration,
    Image,
    ModelInput,
    Sound,
    Text,
    Truncate,
)
from meantime.core.protocols.model_events import ModelEvent
from meantime.core.text import Json, sendable
from meantime.models.openai import errors, incoming, outgoing
from meantime.models.openai.incoming import Event, Problem, Response
from meantime.models.openai.requests import ResponseRequests

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    # From Python 3.13 the audioop-lts package provides it.
    import audioop

log = logging.getLogger("meantime")

# Every image that stays in the conversation is billed again with each response.
MOST_IMAGES = 4
_MOST_ITEMS = 256
_RIVAL = "conversation_already_has_active_response"
# A cancellation crossed the end of its response, or the socket is about to close anyway.
_HARMLESS = ("response_cancel_not_active", "session_expired")
NOT_RUN = {
    "status": "cancelled",
    "message": "This call was cut off, and was not run. Call again if it is still wanted.",
}


class Exchange:
    """After each input, `take_frames` gives what must be sent."""

    def __init__(self, *, speech_interrupts: bool, secrets: list[str]) -> None:
        self._frames: list[bytes] = []
        self._requests = ResponseRequests(self._send, speech_interrupts=speech_interrupts)
        self._secrets = secrets
        self._ids = (f"meantime_item_{number}" for number in itertools.count(1))
        self._resampling: audioop._RatecvState | None = None
        self._images: deque[str] = deque()
        self._response_id: str | None = None
        # The bytes of each item of the active response that have been passed on.
        self._spoken: dict[str, int] = {}
        # Where those items must be cut, in milliseconds, once it is over.
        self._cuts: dict[str, int] = {}
        self._transcribed_seconds = 0.0

    def take_frames(self, *, now: float) -> list[bytes]:
        self._requests.ask_if_free(now=now)
        frames, self._frames = self._frames, []
        return frames

    def give(self, item: ModelInput) -> list[ModelEvent]:
        match item:
            case Sound(pcm):
                pcm, self._resampling = audioop.ratecv(
                    pcm, 2, 1, INPUT_RATE, OUTPUT_RATE, self._resampling
                )
                self._send(outgoing.audio(pcm))
            case Text(text):
                self._requests.cut()
                self._requests.want(self._add(outgoing.text(text)))
            case Answers(answers):
                return self._answer(answers)
            case Configuration(instructions, tools):
                # Without the settings: the voice is refused once it has spoken, even unchanged.
                self._send(outgoing.session({}, instructions, tools))
            case Truncate(item_id, seconds) if item_id in self._spoken:
                self._cut_later(item_id, seconds)
            case Truncate(item_id, seconds):
                self._send(outgoing.truncate(item_id, int(seconds * 1000)))
            case Image(data, mime_type):
                self._images.append(self._add(outgoing.image(data, mime_type)))
                if len(self._images) > MOST_IMAGES:
                    self._send(outgoing.delete(self._images.popleft()))
        return []

    def receive(self, event: Event) -> list[ModelEvent]:
        requests = self._requests
        match event.type:
            case incoming.AUDIO:
                return self._speech(event, incoming.sound(event), "")
            case incoming.WORDS:
                return self._speech(event, b"", sendable(event.delta or ""))
            case "input_audio_buffer.speech_started":
                requests.caller_started()
                return [model_events.CallerActivity(True, event.item_id)]
            case "input_audio_buffer.speech_stopped":
                requests.caller_stopped()
                return [model_events.CallerActivity(False)]
            # Fragments are passed over: a yes counts only with all that followed it.
            case incoming.TRANSCRIBED:
                self._transcribed_seconds += (event.usage and event.usage.seconds) or 0.0
                words = sendable(event.transcript or "")
                return [model_events.Transcribed(event.item_id or "", words)]
            case incoming.NOT_TRANSCRIBED:
                problem = event.error or Problem()
                log.warning("The caller's speech was not transcribed. %s", self._error(problem))
                lost = [model_events.Lost(self._error(problem))] if errors.is_final(problem) else []
                return [model_events.Transcribed(event.item_id or "", None), *lost]
            case "conversation.item.added" | "conversation.item.created" if event.item:
                requests.confirmed(event.item.id)
            case "response.created" if event.response:
                self._response_id = event.response.id
                requests.began((event.response.metadata or {}).get(outgoing.REQUEST))
            case "response.done" if event.response and event.response.id == self._response_id:
                return self._response_ended(event.response)
            case "error":
                return self._refused(event.error or Problem())
        return []

    def _send(self, frame: bytes) -> None:
        self._frames.append(frame)

    def _add(self, item: Json) -> str:
        self._send(outgoing.add(item, item_id := next(self._ids)))
        return item_id

    def _answer(self, answers: Sequence[Answer]) -> list[ModelEvent]:
        requests = self._requests
        for answer in answers:
            item_id = self._add(outgoing.output(answer.call.id or "", answer.outcome.to_dict()))
            if answer.scheduling is not Scheduling.SILENT:
                requests.want(item_id)
        if not any(answer.scheduling is Scheduling.INTERRUPT for answer in answers):
            return []
        requests.cut()
        # Speech is generated faster than it plays, so what must stop may be ours alone by now.
        return [] if requests.is_active else [model_events.Interrupted()]

    def _speech(self, event: Event, pcm: bytes, words: str) -> list[ModelEvent]:
        is_current = self._requests.is_active and event.response_id in (None, self._response_id)
        item_id = event.item_id or ""
        if not is_current or (item_id not in self._spoken and len(self._spoken) >= _MOST_ITEMS):
            return []
        passed_on = self._spoken.setdefault(item_id, 0)
        if self._requests.is_cut:
            self._cut_later(item_id, passed_on / OUTPUT_BYTES_PER_SECOND)
            return []
        self._spoken[item_id] += len(pcm)
        return [model_events.Speech(pcm, words, event.item_id)]

    def _cut_later(self, item_id: str, seconds: float) -> None:
        milliseconds = int(seconds * 1000)
        self._cuts[item_id] = min(milliseconds, self._cuts.get(item_id, milliseconds))

    def _response_ended(self, response: Response) -> list[ModelEvent]:
        requests, problem = self._requests, response.problem
        was_cut = requests.is_cut or response.status == "cancelled"
        requests.ended()
        for item_id, milliseconds in self._cuts.items():
            self._send(outgoing.truncate(item_id, milliseconds))
        self._response_id, self._spoken, self._cuts = None, {}, {}
        happened: list[ModelEvent] = []
        # The arguments of a call are declared done even in a response that was cut off, and what
        # such a call's own status says is not known. So calls wait for the whole response.
        calls = []
        for item in response.calls:
            if not (was_cut or problem) and item.status in (None, "completed"):
                calls.append(incoming.tool_call(item))
            elif item.call_id:
                self._add(outgoing.output(item.call_id, NOT_RUN))
        if calls:
            happened.append(model_events.Calls(calls))
        if was_cut:
            happened.append(model_events.Interrupted())
        else:
            happened.append(model_events.GenerationComplete())
        seconds, self._transcribed_seconds = self._transcribed_seconds, 0.0
        happened.append(replace(incoming.usage(response), transcribed_seconds=seconds))
        if problem and errors.is_final(problem):
            return [*happened, model_events.Lost(self._error(problem))]
        # An image that was rejected would fail every later response too.
        while problem and "image" in problem.name and self._images:
            self._send(outgoing.delete(self._images.pop()))
        failure = problem.name if problem and not was_cut else None
        return [*happened, model_events.TurnComplete(requests.more_is_coming, failure)]

    def _refused(self, problem: Problem) -> list[ModelEvent]:
        if errors.is_final(problem):
            return [model_events.Lost(self._error(problem))]
        requests, had_rival = self._requests, problem.code == _RIVAL
        if had_rival or requests.is_about_request(problem.event_id):
            if requests.refused(problem.event_id, had_rival=had_rival) or requests.is_active:
                return []
            return [model_events.TurnComplete(None, problem.name)]
        requests.confirmed(problem.event_id)
        if problem.code not in _HARMLESS:
            log.warning("%s", self._error(problem))
        return []

    def _error(self, problem: Problem) -> ModelError:
        return errors.refused(problem, self._secrets)
