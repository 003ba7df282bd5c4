"""Follows a recording's entries, and keeps the steps and expectations that they amount to.

A step waits for its turn wherever the call's did, so that a replay does not depend on how fast
the tools or the voice are. Only what came out of turn is given a time.
"""

from typing import Any

import msgspec

from meantime.core.calls import ToolCall
from meantime.core.protocols import model_events
from meantime.core.text import Json
from meantime.dialogue.consent.digit_entry import MAX_DIGITS
from meantime.dialogue.notices import LABEL
from meantime.emulator import voice
from meantime.emulator.scripted.templates import PLACEHOLDER
from meantime.models.gemini import incoming
from meantime.runtime.recording.reader import Entry
from meantime.testing.checks.expectations import folded
from meantime.testing.scenarios.realtime_frames import RealtimeFrames

NO_WORDS = "..."
# Whether these are sent depends on how fast a tool is, which a replay cannot reproduce.
_BY_TIMING = ("pending", "superseded")
_LONGEST_STEP_SECONDS = 3600
_MOST_APPROVERS = 20
# A shorter silence changes nothing. A longer one can let a proposal expire.
_PAUSE_SECONDS = 10.0
# Playback stops, and the cause is noted, in one turn of the event loop.
_SAME_MOMENT = 0.05


class _Wire(msgspec.Struct, rename="camel"):
    pass


class _Response(_Wire):
    name: str
    response: Json
    id: str | None = None


class _Responses(_Wire):
    function_responses: list[_Response] = []


class _Text(_Wire):
    text: str = ""


class _Turn(_Wire):
    parts: list[_Text] = []


class _Content(_Wire):
    turns: list[_Turn] = []
    turn_complete: bool = False


class _Declaration(_Wire):
    name: str
    behavior: str = ""


class _Tools(_Wire):
    function_declarations: list[_Declaration] = []


class _Setup(_Wire):
    tools: list[_Tools] = []


class _Sent(_Wire):
    setup: _Setup | None = None
    tool_response: _Responses | None = None
    client_content: _Content | None = None
    realtime_input: _Text | None = None


class _Notice(msgspec.Struct):
    say: str | None = None
    tool: str = ""
    outcome: Json | None = None


class _Outcome(msgspec.Struct):
    status: str


class RecordingSteps:
    def __init__(self) -> None:
        self.steps: list[Json] = []
        self.outcomes: list[tuple[str, Json]] = []
        self.ended: str | None = None
        self.stages: list[str] = []
        self.cancelled_by_application = self.calls_overlapped = False
        self._now = self._last_step_at = 0.0
        # Since when it has been the caller's turn, or None while it is not.
        self._quiet_since: float | None = 0.0
        self._cut_off_at: float | None = None
        self._connected = False
        self._realtime = RealtimeFrames()
        self._non_blocking: set[str] = set()
        self._open_calls: dict[str, str] = {}
        # Reads that outlive their connection, by tool, and writes, by operation.
        self._lost_calls: list[str] = []
        self._writes: dict[str, str] = {}
        self._caller_step: Json | None = None
        self._model_step: Json | None = None
        # The replay's model answers these prompts by habit, so its answers are no steps.
        self._prompted = False
        self._dictated: set[str] = set()
        self._heard_whole: set[str] = set()

    @property
    def heard(self) -> list[str]:
        """The model's lines that were played to their end, and that no timed step could cut."""
        lines = (
            step["model"]
            for step, following in zip(self.steps, [*self.steps[1:], {}], strict=True)
            if "model" in step and "after" not in step | following and "interrupt" not in following
        )
        return list(dict.fromkeys(line for line in lines if folded(line) in self._heard_whole))

    def follow(self, entry: Entry) -> None:
        """Raises MsgspecError for a message that meantime cannot have sent."""
        self._now = entry.at
        match entry.kind:
            case "received" if "type" in entry.message:
                self._connected |= entry.message["type"] == "session.updated"
                for event in self._realtime.received(entry.message):
                    self._model_did(event)
            case "sent" if "type" in entry.message:
                self._client_sent(msgspec.convert(self._realtime.sent(entry.message), _Sent))
            case "received":
                for signal in incoming.decode(msgspec.json.encode(entry.message)):
                    self._model_did(signal)
            case "sent":
                self._client_sent(msgspec.convert(entry.message, _Sent))
            case "heard" if entry.interrupted:
                self._cut_off_at = entry.at
            case "heard":
                self._heard_whole.add(folded(entry.text))
                self._quiet_since = None if self._tool_is_running else entry.at
            case "idle":
                self._quiet_since = entry.at
                self._lost_calls.clear()
            case "speech_started":
                self._caller_step = self._caller_speaks()
            case "spoke":
                self._caller_spoke(entry.text)
            case "typed":
                self._add({"type": entry.text}, timed=self._out_of_turn)
                self._prompted = False
            case "pressed":
                self._add({"press": entry.key})
            case "stage":
                self.stages.append(entry.text)
            case "digits":
                end = "#" if entry.reason in ("entered", "too_short") else ""
                if keys := "0" * min(entry.count, MAX_DIGITS + 1) + end:
                    self._add({"digits": keys})
            case "tapped":
                self._add({"tap": "confirm" if entry.accept else "decline"})
            case "write":
                self._write_changed(entry)
            case "cancelled":
                self.cancelled_by_application = True
                self._quiet_since = None
            case "dropped" | "disconnected":
                self._disconnected(dropped=entry.kind == "dropped")
            case "ended":
                self.ended = entry.reason or "closed"
                if self.ended == "closed" and self.steps and self._out_of_turn:
                    self._add({"hang_up": True}, timed=True)

    def finish(self) -> None:
        self._end_model_step()

    @property
    def _tool_is_running(self) -> bool:
        return bool(self._open_calls or self._lost_calls) or "pending" in self._writes.values()

    @property
    def _out_of_turn(self) -> bool:
        return self._quiet_since is None or self._tool_is_running

    @property
    def _just_cut_off(self) -> bool:
        return self._cut_off_at is not None and self._now - self._cut_off_at < _SAME_MOMENT

    def _add(self, step: Json, *, timed: bool = False) -> Json:
        self._end_model_step()
        if timed:
            seconds = self._now - self._last_step_at
            # The emulator's voice may be the faster, and must still be speaking.
            if self._just_cut_off and self.steps and (words := self.steps[-1].get("model")):
                seconds = min(seconds, voice.duration(words) * 0.8)
            step["after"] = _seconds(seconds)
        else:
            self._add_pause()
        self.steps.append(step)
        self._last_step_at, self._quiet_since = self._now, None
        return step

    def _add_pause(self) -> None:
        if self._quiet_since is not None and self._now - self._quiet_since >= _PAUSE_SECONDS:
            self.steps.append({"pause": _seconds(self._now - self._quiet_since)})
            self._last_step_at = self._now
        self._quiet_since = None

    def _caller_speaks(self) -> Json:
        self._prompted = False
        # Without activity signals, one utterance shows as an interruption and then as words.
        if self._caller_step and self._caller_step is self.steps[-1] and self._out_of_turn:
            return self._caller_step
        # Without a time, `interrupt` waits for the agent's speech, wherever that comes.
        over_speech = self._just_cut_off and not self._tool_is_running
        action = "interrupt" if self._out_of_turn else "caller"
        return self._add({action: NO_WORDS}, timed=self._out_of_turn and not over_speech)

    def _caller_spoke(self, words: str) -> None:
        # A transcript can come after the reply to it.
        step, self._caller_step = self._caller_step or self._caller_speaks(), None
        step["caller" if "caller" in step else "interrupt"] = words.strip() or NO_WORDS
        if step is self.steps[-1]:
            self._last_step_at = self._now

    def _model_did(self, signal: incoming.Signal | model_events.ModelEvent) -> None:
        match signal:
            case incoming.SetupComplete():
                self._connected = True
            case model_events.Speech(words=words) if self._model_step:
                self._model_step["model"] += words
            case model_events.Speech(words=words) if words.strip() and not self._prompted:
                self._model_step = self._add({"model": words}, timed=self._tool_is_running)
            case model_events.Calls(calls):
                batch = [_call(call) for call in calls]
                step = batch[0] if len(batch) == 1 else {"calls": batch}
                self._add(step, timed=self._tool_is_running)
                self.calls_overlapped |= len(batch) > 1 or self._tool_is_running
                self._open_calls |= {call.id or call.name: call.name for call in calls}
            case model_events.Cancellation(ids):
                tools = [self._open_calls.pop(key) for key in ids if key in self._open_calls]
                # The emulator cancels a blocking call by itself, as the service did.
                for tool in sorted(self._non_blocking.intersection(tools)):
                    self._add({"cancel": tool}, timed=True)
            case model_events.Expiring(seconds):
                quiet = not self._out_of_turn
                self._add({"go_away": _seconds(seconds)}, timed=not quiet)
                self._quiet_since = self._now if quiet else None
            case model_events.Interrupted():
                self._end_model_step()
            case model_events.TurnComplete():
                self._end_model_step()
                self._prompted = False

    def _end_model_step(self) -> None:
        step, self._model_step = self._model_step, None
        if step:
            # In a scenario, braces would be filled from an outcome.
            step["model"] = PLACEHOLDER.sub(r"(\1)", " ".join(step["model"].split()))
            # A waiting line that a result overtook.
            if folded(step["model"]) in self._dictated:
                self.steps.pop()

    def _client_sent(self, sent: _Sent) -> None:
        if sent.setup:
            declared = (each for tools in sent.setup.tools for each in tools.function_declarations)
            self._non_blocking = {d.name for d in declared if d.behavior == "NON_BLOCKING"}
        if sent.tool_response:
            responses = sent.tool_response.function_responses
            for each in responses:
                self._open_calls.pop(each.id or each.name, None)
            self._told([(each.name, each.response) for each in responses])
        if sent.realtime_input:
            self._text_sent(sent.realtime_input.text)
        # Content that does not complete a turn is history, for a new session.
        if sent.client_content and sent.client_content.turn_complete:
            for part in (part for turn in sent.client_content.turns[-1:] for part in turn.parts):
                self._text_sent(part.text)

    def _text_sent(self, text: str) -> None:
        if not text.startswith(LABEL):
            return
        self._end_model_step()
        self._add_pause()
        notice = msgspec.json.decode(text.removeprefix(LABEL), type=_Notice)
        self._prompted = notice.say is not None
        if notice.say:
            self._dictated.add(folded(notice.say))
        elif notice.outcome:
            if notice.tool in self._lost_calls:
                self._lost_calls.remove(notice.tool)
            # After a drop or a silence, an outcome is given again.
            if (notice.tool, notice.outcome) not in self.outcomes[-64:]:
                self._told([(notice.tool, notice.outcome)])

    def _told(self, outcomes: list[tuple[str, Json]]) -> None:
        statuses = [msgspec.convert(outcome, _Outcome).status for _, outcome in outcomes]
        self.outcomes += [each for each in outcomes if each[1]["status"] not in _BY_TIMING]
        self._prompted = set(statuses) == {"pending"}

    def _write_changed(self, entry: Entry) -> None:
        before = self._writes.get(entry.operation)
        if before == "pending_approval" and entry.reason == "rejected":
            self._add({"reject": "operator 1"})
        elif before == "pending_approval" and entry.status not in (before, "declined"):
            for number in range(1, min(entry.approvals, _MOST_APPROVERS) + 1):
                self._add({"approve": f"operator {number}"})
        self._writes[entry.operation] = entry.status

    def _disconnected(self, *, dropped: bool) -> None:
        # A dial that was refused is no drop.
        if dropped and self._connected:
            self._add({"drop": True}, timed=self._out_of_turn)
        self._end_model_step()
        self._lost_calls += self._open_calls.values()
        self._open_calls.clear()
        self._connected = self._prompted = False
        self._realtime = RealtimeFrames()


def _call(call: ToolCall) -> Json:
    arguments: Any = call.arguments if isinstance(call.arguments, dict) else None
    return {"call": call.name} | ({"args": arguments} if arguments else {})


def _seconds(seconds: float) -> float:
    return round(min(seconds, _LONGEST_STEP_SECONDS), 2)
