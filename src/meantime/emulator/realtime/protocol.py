"""What each client event means, and what the caller's speech sets off."""

import base64
import heapq
import itertools
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from meantime.emulator.acts import Call, Reply, Result
from meantime.emulator.jobs import Jobs
from meantime.emulator.live.hearing import Detector
from meantime.emulator.live.wire import Refusal
from meantime.emulator.realtime import reading, wire
from meantime.emulator.realtime.items import Items, Words, new_id
from meantime.emulator.realtime.response import HEARD_TOKENS_PER_SECOND, Meter, tokens
from meantime.emulator.realtime.responses import Responses
from meantime.emulator.realtime.wire import RATE, Message, Rejection
from meantime.emulator.settings import Settings
from meantime.emulator.speech.listener import Listener
from meantime.emulator.speech.utterances import Utterances

SESSION_SECONDS = 3600.0
MAX_DELAYED = 1024
_GOING_AWAY = 1001
_PCM = {"type": "audio/pcm", "rate": RATE}
_WAITS = {"start_after": 0.06, "stop_after": 0.5}


class Protocol:
    """One connection's rules. After any input, call `advance`, and again at `deadline`."""

    def __init__(
        self,
        model: str,
        *,
        settings: Settings,
        jobs: Jobs,
        clock: Callable[[], float],
        emit: Callable[[Message], None],
        on_text: Callable[[str], None],
        on_history: Callable[[Message], None],
        on_result: Callable[[Message], None],
    ) -> None:
        # Whether the client has set the session up, or gone ahead without.
        self.ready = False
        lifetime = settings.quirks.connection_seconds or SESSION_SECONDS
        self.session = _first_session(model, expires_at=round(time.time() + lifetime))
        self._settings, self._emit, self._on_result = settings, emit, on_result
        self._clock, self._ends_at = clock, clock() + lifetime
        self._conversation = settings.new_conversation()
        self._items, self._meter = Items(emit), Meter()
        self._responses = Responses(
            emit=emit,
            items=self._items,
            meter=self._meter,
            conversation=self._conversation,
            settings=settings,
            jobs=jobs,
            session=lambda: self.session,
            on_text=on_text,
            on_history=on_history,
            on_end=self._response_ended,
        )
        self._delayed: list[tuple[float, int, Message]] = []
        self._order = itertools.count()
        # Refusals of requests that came while a response was active.
        self._refusals: list[Message] = []
        self._detector = Detector(**_WAITS)
        self._listener = settings.speech and Listener(
            settings.speech,
            jobs,
            Utterances(**_WAITS),
            manual=False,
            on_start=lambda offset: self.caller_starts(),
            on_stop=lambda offset, words: self.caller_stops(words),
        )
        self._audio_seconds = self._speech_began = 0.0
        self._speech_id: str | None = None
        self._configure_brain()
        emit({"type": "session.created", "session": self.session})

    @property
    def deadline(self) -> float:
        delayed = self._delayed[0][0] if self._delayed else math.inf
        responding = math.inf if self._responses.deadline is None else self._responses.deadline
        return min(self._ends_at, delayed, responding)

    def advance(self, now: float) -> None:
        if now >= self._ends_at:
            reason = "Your session hit the maximum duration."
            self._emit(Rejection("session_expired", reason).event(None))
            raise Refusal(reason, _GOING_AWAY)
        self._responses.advance(now)
        while self._delayed and self._delayed[0][0] <= now:
            self._emit(heapq.heappop(self._delayed)[2])

    def receive(self, event: Message) -> None:
        """Raises Rejection."""
        wire.check_event(event)
        match event["type"]:
            case "session.update":
                if not self._settings.quirks.setup_completes:
                    return
                self._update(event["session"])
            case "input_audio_buffer.append":
                self._hear(event["audio"])
            case "input_audio_buffer.commit":
                if self._audio_seconds - self._speech_began < 0.1:
                    raise Rejection("input_audio_buffer_commit_empty", "The buffer is too small.")
                self._commit(new_id("item"), None)
            case "input_audio_buffer.clear":
                self._speech_began = self._audio_seconds
                self._emit({"type": "input_audio_buffer.cleared"})
            case "conversation.item.create":
                self._add(event["item"])
            case "conversation.item.truncate":
                self._items.truncate(event["item_id"], event["audio_end_ms"])
            case "conversation.item.delete":
                self._items.delete(event["item_id"])
            case "response.create":
                self._respond(event)
            case "response.cancel":
                if self._responses.active is None:
                    raise Rejection("response_cancel_not_active", "No response is active.")
                self._responses.cancel("client_cancelled")
        self.ready = True

    # What a test or a scenario does.

    def new_call_id(self, name: str) -> str:
        return new_id("call")

    def direct(self, reply: Reply, done: Callable[[], None]) -> None:
        self._responses.direct(reply, done)

    def cancel(self, ids: Sequence[str]) -> None:
        """No event of this protocol cancels a call."""

    def go_away(self, seconds: float, now: float) -> None:
        """No event warns of it."""
        self._ends_at = now + seconds

    def disconnect(self) -> None:
        self._responses.stop()

    def caller_starts(self) -> None:
        if self._speech_id:
            return
        self._speech_id, self._speech_began = new_id("item"), self._audio_seconds
        self._mark("speech_started", "audio_start_ms")
        if self._responses.active and self._detection.get("interrupt_response", True):
            self._responses.cancel("turn_detected")

    def caller_stops(self, text: str | None) -> None:
        self.caller_starts()
        self._mark("speech_stopped", "audio_end_ms")
        speech_id, self._speech_id = self._speech_id or "", None
        self._commit(speech_id, text or None)
        if self._detection.get("create_response", True):
            self._responses.reply_to_caller()

    @property
    def _detection(self) -> Message:
        return self.session["audio"]["input"]["turn_detection"] or {}

    def _mark(self, kind: str, field: str) -> None:
        at = {field: round(1000 * self._audio_seconds), "item_id": self._speech_id}
        self._emit({"type": f"input_audio_buffer.{kind}", **at})

    def _commit(self, item_id: str, text: str | None) -> None:
        seconds, self._speech_began = self._audio_seconds - self._speech_began, self._audio_seconds
        self._meter.context["audio_tokens"] += math.ceil(seconds * HEARD_TOKENS_PER_SECOND)
        place = {"previous_item_id": self._items.last_id, "item_id": item_id}
        self._emit({"type": "input_audio_buffer.committed", **place})
        about = {"type": "message", "status": "completed", "role": "user"}
        self._items.add({"id": item_id, **about, "content": [{"type": "input_audio"}]})
        self._items.unread.append(Words("user", text, is_spoken=True))
        if not self.session["audio"]["input"]["transcription"]:
            return
        quirks, kind = self._settings.quirks, "conversation.item.input_audio_transcription"
        event: Message = {"item_id": item_id, "content_index": 0}
        if quirks.transcripts_fail:
            error = {"type": "transcription_error", "message": "Input transcription failed."}
            event |= {"type": f"{kind}.failed", "error": error}
        else:
            usage = {"type": "duration", "seconds": math.ceil(seconds)}
            event |= {"type": f"{kind}.completed", "transcript": text or "", "usage": usage}
        self._delay(event, quirks.transcript_seconds)

    def _delay(self, event: Message, seconds: float) -> None:
        due = self._clock() + seconds / self._settings.speed
        heapq.heappush(self._delayed, (due, next(self._order), event))
        if len(self._delayed) > MAX_DELAYED:
            self._emit(heapq.heappop(self._delayed)[2])

    def _update(self, changes: Message) -> None:
        if changes.get("type") != "realtime":
            raise Rejection("missing_required_parameter", "Missing 'session.type'.", "session.type")
        session = _merged(self.session, changes)
        wire.check_session(session)
        if session["model"] != self.session["model"]:
            raise wire.invalid("session.model", "a session's model cannot change")
        if self._responses.has_spoken and "voice" in changes.get("audio", {}).get("output", {}):
            raise Rejection("cannot_update_voice", "The voice cannot be set once it has spoken.")
        self.session = session
        self._meter.context["text_tokens"] += tokens(changes)
        self._configure_brain()
        self._emit({"type": "session.updated", "session": session})

    def _configure_brain(self) -> None:
        if brain := self._conversation.brain:
            reissues = self._settings.quirks.reissues_cancelled_call
            brain.configure(reading.for_brain(self.session), sweeps=False, reissues=reissues)

    def _hear(self, audio: str) -> None:
        try:
            pcm = base64.b64decode(audio, validate=True)
        except ValueError:
            raise wire.invalid("audio", "it must be base64") from None
        began = self._audio_seconds
        if self._detection and self._listener:
            self._listener.feed(pcm, RATE)
        elif self._detection:
            for seconds in self._detector.feed(pcm, RATE):
                self._audio_seconds = began + seconds
                if self._detector.speaking:
                    self.caller_starts()
                else:
                    self.caller_stops(None)
        self._audio_seconds = began + len(pcm) / 2 / RATE

    def _add(self, given: Message) -> None:
        wire.check_item(given)
        item = {"id": new_id("item"), "status": "completed", **given}
        call = self._items.call(item["call_id"]) if "output" in item else None
        self._items.add(item)
        if item["type"] == "function_call":
            self._items.called(item["call_id"], Call(item["name"], _object(item["arguments"])))
        elif call:
            result = Result(call, _object(item["output"]))
            self._on_result({"id": item["call_id"], "name": call.name, "response": result.response})
            self._conversation.memory.answered(result)
            self._items.unread.append(result)
        text = "\n".join(part["text"] for part in item.get("content", ()) if "text" in part)
        if text:
            is_early = not self._responses.has_responded
            self._items.unread.append(Words(item["role"], text, is_early=is_early))
        self._meter.context["text_tokens"] += tokens([text, item.get("output")])

    def _respond(self, event: Message) -> None:
        asked = event.get("response") or {}
        if asked.get("conversation") == "none":
            raise wire.invalid("response.conversation", "the emulator has no responses out of band")
        if (rival := self._responses.active) is None:
            self._responses.create(asked)
        elif len(self._refusals) < MAX_DELAYED:
            message = f"Conversation already has an active response in progress: {rival.id}."
            refusal = Rejection("conversation_already_has_active_response", message)
            self._refusals.append(refusal.event(event.get("event_id")))

    def _response_ended(self) -> None:
        refusals, self._refusals = self._refusals, []
        for refusal in refusals:
            self._delay(refusal, self._settings.quirks.refusal_seconds)


def _first_session(model: str, *, expires_at: int) -> Message:
    detection = {"type": "server_vad", "create_response": True, "interrupt_response": True}
    return {
        "type": "realtime",
        "object": "realtime.session",
        "id": new_id("sess"),
        "model": model,
        "expires_at": expires_at,
        "output_modalities": ["audio"],
        "instructions": "",
        "tools": [],
        "audio": {
            "input": {"format": _PCM, "transcription": None, "turn_detection": detection},
            "output": {"format": _PCM, "voice": "alloy"},
        },
    }


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


def _object(text: str) -> Message:
    """Any text may be an output, and brains read objects."""
    try:
        return msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return {"result": text}
