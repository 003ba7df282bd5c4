"""What each client message means, from an accepted setup onwards."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from meantime.emulator.acts import Reply
from meantime.emulator.conversations import Conversation
from meantime.emulator.jobs import Jobs
from meantime.emulator.live import refusals
from meantime.emulator.live.calls import MAX_REMEMBERED, Calls
from meantime.emulator.live.frames import Frames
from meantime.emulator.live.handles import Handles
from meantime.emulator.live.hearing import Detector, sample_rate
from meantime.emulator.live.lifetime import Lifetime
from meantime.emulator.live.profiles import Endpoint, Profile
from meantime.emulator.live.refusals import invalid_argument
from meantime.emulator.live.turns import Turns
from meantime.emulator.live.usage import Meter
from meantime.emulator.live.wire import POLICY, Message, Refusal, decode_bytes
from meantime.emulator.settings import Settings
from meantime.emulator.speech.listener import Listener
from meantime.emulator.speech.utterances import Utterances

SETUP_SECONDS = 0.08
_NUDGE = re.compile(r'\[runtime notice\]\s*\{\s*"kind":\s*"nudge"')


class Protocol:
    """One connection's rules. After any input, call `advance`, and again at `deadline`."""

    def __init__(
        self,
        setup: Message,
        profile: Profile,
        endpoint: Endpoint,
        *,
        settings: Settings,
        conversation: Conversation,
        mute: bool,
        jobs: Jobs,
        now: float,
        emit: Callable[[Message], None],
        on_text: Callable[[str], None],
        on_history: Callable[[Message], None],
    ) -> None:
        self._setup = setup
        self._profile = profile
        self._endpoint = endpoint
        self._quirks = quirks = settings.quirks
        self._on_text = on_text
        self._on_history = on_history
        self._memory = conversation.memory
        self._frames = Frames(emit, setup, profile, endpoint)
        self._meter = Meter(vertex=endpoint.vertex)
        if conversation.meter is None:
            self._meter.read([setup.get("systemInstruction"), setup.get("tools")])
        else:
            self._meter.inherit(conversation.meter)
        self.calls = Calls(profile)
        self.calls.declare(setup.get("tools", []))
        if conversation.calls is not None:
            self.calls.inherit(conversation.calls, survive=quirks.call_ids_survive_resume)
        conversation.meter, conversation.calls = self._meter, self.calls
        self.lifetime = Lifetime(self._frames, quirks, now)
        new_handle = partial(settings.conversations.new_handle, conversation)
        self._handles = Handles(setup, self._frames, self.calls, profile, quirks, new_handle)
        self.turns = Turns(
            frames=self._frames,
            calls=self.calls,
            meter=self._meter,
            handles=self._handles,
            conversation=conversation,
            profile=profile,
            settings=settings,
            mute=mute,
            jobs=jobs,
        )

        config = setup.get("realtimeInputConfig", {})
        detection = config.get("automaticActivityDetection", {})
        self._activity_interrupts = config.get("activityHandling") != "NO_INTERRUPTION"
        self._manual = detection.get("disabled", False)
        waits = {
            "start_after": detection.get("prefixPaddingMs", 60) / 1000,
            "stop_after": detection.get("silenceDurationMs", 500) / 1000,
        }
        self._detector = Detector(**waits)
        self._listener = settings.speech and Listener(
            settings.speech,
            jobs,
            Utterances(**waits),
            manual=self._manual,
            on_start=self._heard_start,
            on_stop=self._heard_words,
        )
        self._audio_offset = 0.0
        self._activity_began = 0.0

        self.ready = False
        self._ready_at = now + SETUP_SECONDS / settings.speed if quirks.setup_completes else None
        self._seeding = setup.get("historyConfig", {}).get("initialHistoryInClientContent", False)
        self._conversing = self._took_content = False
        self._last_text: str | None = None

    @property
    def deadline(self) -> float | None:
        if not self.ready:
            return self._ready_at
        deadlines = (self.turns.deadline, self._handles.deadline, self.lifetime.deadline)
        return min((due for due in deadlines if due is not None), default=None)

    def advance(self, now: float) -> None:
        if not self.ready and self._ready_at is not None and now >= self._ready_at:
            self.ready = True
            self._frames.setup_complete()
            self._handles.setup_complete()
        if self.ready:
            self.lifetime.advance(now)
            self.turns.advance(now)
            self._handles.advance(now)

    def receive(self, message: Message, now: float) -> None:
        [(kind, body)] = message.items()
        if kind == "setup":
            raise invalid_argument("setup may be sent only once")
        if not self.ready:
            raise invalid_argument("wait for setupComplete before sending")
        affective = self._setup.get("generationConfig", {}).get("enableAffectiveDialog")
        if affective and self._profile.affective_dialog == "fails_on_send":
            raise invalid_argument("this model does not take enableAffectiveDialog")
        self.lifetime.heard_client(now)
        self._handles.message_consumed()
        match kind:
            case "clientContent":
                self._client_content(body.get("turns", []), body.get("turnComplete", False))
            case "realtimeInput":
                self._realtime_input(body)
            case "toolResponse":
                self._tool_response(body.get("functionResponses", []))
            case "contextUpdate" if "tools" in body:
                tools = body["tools"].get("tools", [])
                refusals.check_tools(tools, self._profile, self._endpoint)
                self.calls.declare(tools)

    def new_call_id(self, name: str) -> str:
        return self.calls.new_id(name)

    def direct(self, reply: Reply, done: Callable[[], None]) -> None:
        self.turns.direct(reply, done)

    def cancel(self, ids: Sequence[str]) -> None:
        self.turns.cancel(ids)

    def go_away(self, seconds: float, now: float) -> None:
        self.lifetime.go_away(seconds, now)

    def disconnect(self) -> None:
        self.turns.disconnect()

    def caller_starts(self) -> None:
        if self.turns.caller_speaking:
            return
        self.turns.caller_speaking = True
        self._activity_began = self._audio_offset
        self._frames.voice_activity("ACTIVITY_START", self._audio_offset)
        if not self._activity_interrupts:
            return
        running = self.calls.open(blocking=False)
        if running and self._quirks.speech_cancels_non_blocking_calls:
            self.turns.cancel([issued.id for issued in running])
        self.turns.barge_in()

    def caller_stops(self, text: str | None) -> None:
        self.caller_starts()
        self.turns.caller_speaking = False
        self._conversing = True
        self._meter.heard(self._audio_offset - self._activity_began)
        if text:
            self._meter.read(text)
            self._frames.input_transcript(text)
        self._frames.voice_activity("ACTIVITY_END", self._audio_offset)
        if not self.calls.give_up_stale():
            self.turns.user_turn(text or None)

    def _heard_start(self, offset: float) -> None:
        self._audio_offset = offset
        self.caller_starts()

    def _heard_words(self, offset: float, words: str) -> None:
        self._audio_offset = offset
        self.caller_stops(words)

    def _client_content(self, turns: list[Message], complete: bool) -> None:
        refusals.check_turns(turns, self._profile)
        if self._seeding and self._quirks.seeding_refused:
            raise invalid_argument("history cannot be seeded")
        if not self._seeding and self._quirks.client_content != "accepted":
            if self._quirks.client_content == "refused":
                raise invalid_argument("clientContent is only for seeding history")
            return
        if complete and turns and self._hurries_brain(_text_of(turns[-1])):
            return
        for turn in turns:
            self._count(turn.get("parts", []))
            # Unfinished content ahead of the first turn serves as history even without the flag.
            if self._seeding or not (complete or self._conversing):
                self._on_history(turn)
                self._memory.seeded(turn)
            elif turn is not turns[-1] or turn["role"] != "user":
                self._memory.seeded(turn)
        if self._seeding:
            self._seeding = not complete
            return
        self._took_content = True
        if turns:
            self._last_text = _text_of(turns[-1]) if turns[-1]["role"] == "user" else None
        if complete or self._quirks.open_content_interrupts:
            self._text_barges_in()
        if complete and self._last_text is not None:
            self._typed(self._last_text)

    def _realtime_input(self, body: Message) -> None:
        if ("activityStart" in body or "activityEnd" in body) and not self._manual:
            raise Refusal("Activity markers are not supported with automatic activity detection.")
        if body.get("audioStreamEnd") and self._manual:
            raise Refusal("audioStreamEnd is not supported without automatic activity detection.")
        if "mediaChunks" in body and self._profile.media_chunks == "refused":
            raise Refusal("realtimeInput.mediaChunks is not supported. Use audio, video or text.")

        if "activityStart" in body:
            self._activity_start()
        if "audio" in body:
            self._audio(body["audio"])
        if "video" in body:
            self._meter.saw_image()
        if self._profile.media_chunks == "accepted":
            for blob in body.get("mediaChunks", ()):
                if blob.get("mimeType", "").startswith("audio/"):
                    self._audio(blob)
                else:
                    self._meter.saw_image()
        if (text := body.get("text")) and not self._hurries_brain(text):
            refusals.check_text(text)
            self._meter.read(text)
            if self._activity_interrupts:
                self._text_barges_in()
            self._typed(text)
        if "activityEnd" in body:
            self._activity_end()
        if body.get("audioStreamEnd") and not self._profile.needs_trailing_audio:
            if self._listener:
                self._listener.mark("end")
            elif self._detector.speaking:
                self.caller_stops(None)
            self._detector.reset()

    def _hurries_brain(self, text: str) -> bool:
        """A slow brain that started again at every nudge would never finish."""
        return self.turns.consulting and bool(_NUDGE.match(text))

    def _activity_start(self) -> None:
        if self._listener:
            self._listener.mark("start")
        else:
            self.caller_starts()

    def _activity_end(self) -> None:
        if self._listener:
            self._listener.mark("end")
        elif self.turns.caller_speaking and self._audio_offset > self._activity_began:
            self.caller_stops(None)
        elif self._profile.refuses_empty_activity:
            raise Refusal("Precondition check failed.")
        else:
            self.turns.caller_speaking = False

    def _audio(self, blob: Message) -> None:
        mime_type = blob.get("mimeType", "")
        if not mime_type.lower().startswith(("audio/pcm", "audio/l16")):
            raise Refusal(f"Audio of type {mime_type!r} is not supported. Send audio/pcm.")
        if self._quirks.audio_during_call_closes and self.calls.any_open():
            raise Refusal("The operation was aborted.", POLICY)
        if self._quirks.audio_after_content_closes and self._took_content:
            raise Refusal(refusals.AUDIO_REFUSED)
        pcm, rate = decode_bytes(blob.get("data", "")), sample_rate(mime_type)
        if self._listener:
            self._listener.feed(pcm, rate)
            return
        began = self._audio_offset
        if not self._manual:
            for seconds in self._detector.feed(pcm, rate):
                self._audio_offset = began + seconds
                if self._detector.speaking:
                    self.caller_starts()
                else:
                    self.caller_stops(None)
        self._audio_offset = began + len(pcm) / 2 / rate

    def _tool_response(self, responses: list[Message]) -> None:
        if len(responses) > MAX_REMEMBERED:
            raise invalid_argument(f"more than {MAX_REMEMBERED} results in one message")
        for response in responses:
            refusals.check_result(response, self._profile, self._endpoint, self._quirks)
            self._meter.read(response.get("response"))
            self._count(response.get("parts", []))
        self.turns.take_results(responses)

    def _text_barges_in(self) -> None:
        if self._quirks.text_cancels_blocking_call or not self.turns.blocked:
            self.turns.barge_in()

    def _typed(self, text: str) -> None:
        self._conversing = True
        self._last_text = None
        if not self.calls.give_up_stale():
            self._on_text(text)
            self.turns.user_turn(text)

    def _count(self, parts: list[Message]) -> None:
        for part in parts:
            blob = part.get("inlineData")
            if blob is None:
                self._meter.read(part.get("text", part))
            elif blob.get("mimeType", "").startswith("audio/"):
                self._meter.heard(len(decode_bytes(blob.get("data", ""))) / 2 / 16_000)
            else:
                self._meter.saw_image()


def _text_of(turn: Message) -> str:
    return "\n".join(part["text"] for part in turn.get("parts", ()) if "text" in part)
