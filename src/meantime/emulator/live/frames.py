"""The server's messages, in each model's and back end's spelling."""

import base64
import uuid
from collections.abc import Callable, Iterable

from meantime.emulator import voice
from meantime.emulator.live.calls import Issued
from meantime.emulator.live.profiles import Endpoint, Profile
from meantime.emulator.live.wire import Message


class Frames:
    def __init__(
        self, emit: Callable[[Message], None], setup: Message, profile: Profile, endpoint: Endpoint
    ) -> None:
        self._emit = emit
        self._setup = setup
        self._profile = profile
        self._vertex = endpoint.vertex

    def setup_complete(self) -> None:
        self._emit({"setupComplete": {"sessionId": str(uuid.uuid4())} if self._vertex else {}})

    def resumption_update(self, handle: str | None, consumed: int | None) -> None:
        update: Message = {"newHandle": handle} if handle else {}
        update["resumable"] = bool(handle)
        if consumed is not None:
            # Protobuf's JSON writes a 64-bit integer as a string.
            update["lastConsumedClientMessageIndex"] = str(consumed)
        self._emit({"sessionResumptionUpdate": update})

    def go_away(self, seconds: float) -> None:
        self._emit({"goAway": {"timeLeft": _duration(seconds)}})

    def voice_activity(self, kind: str, offset: float) -> None:
        asked = not self._vertex or self._setup.get("explicitVadSignal")
        if self._profile.voice_activity and asked:
            self._emit({"voiceActivity": {"type": kind, "audioOffset": _duration(offset)}})

    def input_transcript(self, text: str) -> None:
        if not self._profile.fragments_transcripts:
            self._content(inputTranscription={"text": text})
        elif "inputAudioTranscription" in self._setup:
            for phrase in voice.phrases(text):
                self._content(inputTranscription={"text": phrase})

    def generation_starts(self) -> None:
        if self._profile.empty_frames:
            self._emit({})
            self._content()

    def speech(self, chunk: voice.Chunk) -> None:
        data = base64.b64encode(chunk.pcm).decode()
        part = {"inlineData": {"mimeType": f"audio/pcm;rate={voice.RATE}", "data": data}}
        content: Message = {"modelTurn": {"parts": [part], "role": "model"}}
        if chunk.text and "outputAudioTranscription" in self._setup:
            if self._profile.fragments_transcripts:
                self._content(outputTranscription={"text": chunk.text})
            else:
                content["outputTranscription"] = {"text": chunk.text}
        self._content(**content)
        if self._profile.empty_frames:
            self._emit({})

    def text(self, text: str) -> None:
        self._content(modelTurn={"parts": [{"text": text}], "role": "model"})

    def usage(self, usage: Message) -> None:
        self._emit({"usageMetadata": usage})

    def tool_call(self, calls: Iterable[Issued]) -> None:
        listed = [{"name": c.call.name, "args": c.call.args, "id": c.id} for c in calls]
        self._emit({"toolCall": {"functionCalls": listed}})

    def cancellation(self, ids: Iterable[str]) -> None:
        self._emit({"toolCallCancellation": {"ids": list(ids)}})

    def generation_complete(self) -> None:
        self._content(generationComplete=True)

    def interrupted(self) -> None:
        self._content(interrupted=True)

    def turn_complete(self, usage: Message, *, more_to_come: bool, reason: str | None) -> None:
        content: Message = {"turnComplete": True}
        if reason:
            content["turnCompleteReason"] = reason
        if self._profile.thinks_in_background:
            content["interactionStatus"] = "IN_PROGRESS" if more_to_come else "IDLE"
        self._emit({"serverContent": content, "usageMetadata": usage})

    def _content(self, **content: object) -> None:
        self._emit({"serverContent": content})


def _duration(seconds: float) -> str:
    return f"{seconds:.3f}".removesuffix(".000") + "s"
