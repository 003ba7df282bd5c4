"""Warns of session settings that weaken consent, and show only once the conversation runs."""

from collections.abc import Callable

from meantime.core import events
from meantime.engine.dispatcher import Dispatcher
from meantime.models.gemini import incoming
from meantime.models.gemini.profiles import Profile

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
    def __init__(
        self, profile: Profile, tools: Dispatcher, warn_once: Callable[[str], None]
    ) -> None:
        self._tools, self._warn_once = tools, warn_once
        self._activity_is_missing = profile.signals_activity
        self._agent_has_spoken = False
        self._transcribed: set[str] = set()

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Transcript):
            self._transcribed.add(event.speaker)

    def on_signal(self, signal: incoming.Signal) -> None:
        match signal:
            case incoming.CallerActivity():
                self._activity_is_missing = False
            case incoming.CallerWords() if self._activity_is_missing:
                self._warn_once(_NO_ACTIVITY)
            case incoming.Speech(pcm) if pcm:
                self._agent_has_spoken = True
            case incoming.TurnComplete() if self._agent_has_spoken and len(self._transcribed) < 2:
                writes = self._tools.writes
                proposal = writes.confirmations.current if writes else None
                if proposal and "speech" in proposal.by:
                    self._warn_once(_NO_TRANSCRIPTS)
