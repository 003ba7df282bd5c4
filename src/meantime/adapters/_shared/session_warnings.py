"""Warns of session settings that weaken consent, and show only once the conversation runs."""

from collections.abc import Callable

from meantime.core import events
from meantime.core.protocols import model_events
from meantime.runtime.coordinator import Coordinator

_NO_TRANSCRIPTS = (
    "A write awaits a spoken yes, and the transcripts that it needs are not arriving. "
    "Turn on input_audio_transcription and output_audio_transcription."
)
_NO_ACTIVITY = (
    "Nothing reported the caller's speech before its transcript came. A notice may cut across "
    "them, and a yes that began just before a read-back ended may count. On Vertex AI set "
    "explicit_vad_signal, and elsewhere leave automatic activity detection on."
)


class SessionWarnings:
    def __init__(self, coordinator: Coordinator, warn_once: Callable[[str], None]) -> None:
        self._coordinator, self._warn_once = coordinator, warn_once
        self._activity_is_missing = coordinator.capabilities.signals_speech
        self._agent_has_spoken = False
        self._transcribed: set[str] = set()

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Transcript):
            self._transcribed.add(event.speaker)

    def on_model_event(self, event: model_events.ModelEvent) -> None:
        match event:
            case model_events.CallerActivity():
                self._activity_is_missing = False
            case model_events.CallerWords() if self._activity_is_missing:
                self._warn_once(_NO_ACTIVITY)
            case model_events.Speech(pcm) if pcm:
                self._agent_has_spoken = True
            case model_events.TurnComplete() if (
                self._agent_has_spoken and len(self._transcribed) < 2
            ):
                if self._coordinator.status.tool_awaiting_spoken_yes:
                    self._warn_once(_NO_TRANSCRIPTS)
