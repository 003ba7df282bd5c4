"""Drives a call that meantime holds itself: the model's sockets, and the application's audio."""

import json
import math

from meantime.audio.clips import Clips
from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.protocols.model import Image, Marker, Model, Setup, Text, Turn
from meantime.dialogue import notices
from meantime.runtime.coordinator import Coordinator
from meantime.runtime.driver import Driver
from meantime.runtime.engine import Engine
from meantime.runtime.output.event_stream import EventStream
from meantime.runtime.output.synthesis import Synthesis
from meantime.runtime.reconnection import ModelLink
from meantime.runtime.recording.file import RecordingFile

_STALLED_PLAYER_SECONDS = 5.0


class VoiceDriver(Driver):
    """`clips` is None where waiting is turned off."""

    is_in_control = True

    def __init__(
        self,
        engine: Engine,
        model: Model,
        caller: Caller,
        clips: Clips | None,
        synthesis: Synthesis | None,
    ) -> None:
        self.synthesis = synthesis
        self._stream = EventStream()
        self.coordinator = Coordinator(
            engine, caller, self, model.name, model.capabilities, clips=clips
        )
        self._link = ModelLink(model, self.coordinator)
        self._recording: RecordingFile | None = None
        self.coordinator.open()

    async def start(
        self,
        history: list[Turn],
        greeting: str,
        recording: RecordingFile | None,
        languages: list[str],
    ) -> None:
        coordinator, self._recording = self.coordinator, recording
        earlier = (
            json.dumps([turn.parts for turn in history], ensure_ascii=False) if history else ""
        )
        coordinator.learn(greeting, earlier=earlier)
        setup = Setup(
            configuration=coordinator.stages.configuration,
            history=lambda: [*history, *coordinator.handover.history()],
            wire_log=recording,
            languages=languages,
        )
        try:
            connection = await self._link.open(setup)
        except Exception as error:
            coordinator.end("error", error)
            raise
        if coordinator.ended:
            self._link.stop()
        else:
            coordinator.use_model(self._link.model.name, connection.capabilities)
            coordinator.connected(
                scripted=connection.scripted, greeting=greeting, move=self._link.last_move
            )

    async def close(self, reason: str) -> None:
        self.coordinator.end(reason)
        await self._link.closed()

    def abort(self) -> None:
        self._link.stop()

    # What the application does.

    async def next_event(self) -> events.Event:
        held_up = not self._stream.wants_audio
        event = await self._stream.get()
        if held_up:
            self.coordinator.advance()
        return event

    def heard(self, pcm: bytes) -> None:
        coordinator = self.coordinator
        pcm = coordinator.digits.audible(pcm)
        if self._recording:
            self._recording.microphone(pcm)
        if coordinator.listens_for_voice:
            coordinator.caller_audio(pcm)
        if coordinator.capabilities.is_marked_manually or not self._link.queue.hold(pcm):
            self._link.send_audio(pcm)

    def typed(self, text: str, shown: str | None) -> None:
        if text := self.coordinator.digits.typed(text):
            self._link.send(Text(notices.from_caller(text)))
            self.coordinator.typed(text, shown=shown)

    def send(self, item: Marker | Image) -> None:
        self._link.send(item)

    # What the coordinator asks.

    @property
    def is_connected(self) -> bool:
        return self._link.is_up

    @property
    def wants_audio(self) -> bool:
        return self._stream.wants_audio

    @property
    def is_resumed_and_mute(self) -> bool:
        return self._link.is_resumed_and_mute

    def send_text(self, text: Text) -> None:
        self._link.send(text)

    def answers_are_ready(self) -> None:
        self._link.wake()

    def emit(self, event: events.Event) -> None:
        self._stream.put(event)

    def end(self, last: events.Ended, error: Exception | None) -> None:
        self._link.stop()
        self._stream.end(last, error)

    def advance(self, now: float) -> float:
        stalled_at = self._stream.stalled_since + _STALLED_PLAYER_SECONDS
        if not self.coordinator.status.agent_is_speaking(now):
            stalled_at = math.inf
        if self._stream.is_full or now >= stalled_at:
            error = RuntimeError("The conversation's events are not being read.")
            self.coordinator.end("error", error)
        return min(stalled_at, self._link.move_if_due(now))

    def change_model(self, reason: str, *, is_outage: bool) -> bool:
        return self._link.change_model(reason, is_outage=is_outage)

    def replace_session(self, reason: str) -> None:
        self._link.move(reason, afresh=True)
