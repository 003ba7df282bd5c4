"""Turns one conversation's events into spans: the conversation, its turns and their tool calls."""

import json
import os
from collections.abc import Callable, Collection
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, StatusCode

from meantime.core import events
from meantime.core.text import sendable, shortened
from meantime.core.usage import Usage
from meantime.telemetry import names
from meantime.telemetry.measures import error_of, status_of, tokens_of
from meantime.telemetry.stats import Stats

tracer = trace.get_tracer(names.SCOPE)

_MOST_MESSAGES = 32
_LONGEST_ID = 128


def wants_content() -> bool:
    asked = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return asked.strip().lower() in ("true", "span_only", "span_and_event")


def under(parent: Span) -> Context:
    """A context with nothing else in it: the task at hand may have begun for another call."""
    return trace.set_span_in_context(parent, Context())


def as_json(value: Any) -> str:
    return sendable(json.dumps(value, ensure_ascii=False, default=str))


def as_id(call_id: str) -> str:
    # The model chose it.
    return sendable(shortened(call_id, _LONGEST_ID))


def fail(span: Span, error: str | None) -> None:
    """Only the kind of error, because an exception's text may hold anything."""
    if error:
        span.set_attribute(names.ERROR, error)
        span.set_status(StatusCode.ERROR)


def _count_tokens(span: Span, usage: Usage) -> None:
    if usage.total_tokens:
        given, made = tokens_of(usage)
        span.set_attributes({names.INPUT_TOKENS: given, names.OUTPUT_TOKENS: made})


class _Turn:
    def __init__(self, span: Span) -> None:
        self.span = span
        self.answered = False
        self.usage = Usage()
        self._said: dict[str, list[dict[str, Any]]] = {}

    def keep(self, said: events.Transcript) -> None:
        message: dict[str, Any] = {
            "role": "user",
            "parts": [{"type": "text", "content": said.text}],
        }
        if said.speaker == "agent":
            ending = "interrupted" if said.interrupted else "stop"
            message |= {"role": "assistant", "finish_reason": ending}
        key = names.OUTPUT_MESSAGES if said.speaker == "agent" else names.INPUT_MESSAGES
        if len(messages := self._said.setdefault(key, [])) < _MOST_MESSAGES:
            messages.append(message)

    def end(self) -> None:
        _count_tokens(self.span, self.usage)
        self.span.set_attributes({key: as_json(said) for key, said in self._said.items()})
        self.span.end()


class Spans:
    """A turn runs from when the caller begins until all is idle, or they speak after a reply."""

    def __init__(
        self,
        conversation_id: str,
        declared: Callable[[str | None], str],
        labels: Callable[[str], dict[str, str]],
        writes: Collection[str],
        provider: Callable[[], str],
    ) -> None:
        self._provider = provider
        self._declared, self._labels, self._writes = declared, labels, writes
        self._content = wants_content()
        self._id = {names.CONVERSATION_ID: conversation_id}
        self._model: dict[str, str] = {}
        self._whole = tracer.start_span(
            names.INVOKE_AGENT,
            attributes=self._id | {names.OPERATION: names.INVOKE_AGENT, names.PROVIDER: provider()},
        )
        self._turn: _Turn | None = None
        self._turns = 0
        self._words_to_come = False
        self._calls: dict[str, Span] = {}
        self._tools: dict[str, str] = {}
        # The open call that waits for each running write.
        self._waiting: dict[str, str] = {}

    def innermost(self, call_id: str = "", operation_id: str = "") -> Span:
        call = self._calls.get(self._waiting.get(operation_id, call_id))
        return call or (self._turn.span if self._turn else self._whole)

    def tool_of(self, call_id: str) -> str:
        return self._tools.get(call_id, "")

    def first_audio(self, seconds: float) -> None:
        if self._turn:
            self._turn.span.set_attribute(names.FIRST_AUDIO, seconds)

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Transcript():
                self._heard(event)
            case events.SpeechStarted():
                self._caller_began()
                self._words_to_come = True
            case events.Idle():
                self._end_turn()
                self._words_to_come = False
            case events.Connected(model=model):
                self._model = {names.MODEL: model}
                self._whole.set_attributes(self._model | {names.PROVIDER: self._provider()})
            case events.ToolCalled():
                self._called(event)
            case events.ToolStarted(operation_id=str(operation_id)):
                self._waiting.setdefault(operation_id, event.call_id)
            case events.ToolFinished():
                self._finished(event)
            case events.WriteChanged():
                about = {names.OPERATION_ID: event.operation_id, names.STATUS: event.outcome.status}
                self._note("write_changed", about | {names.TOOL: self._declared(event.tool)})
            case events.ClaimCaught():
                tool = self._declared(event.tool)
                self._note("claim_caught", {names.TOOL: tool, names.HEARD: event.heard})
            case events.ReplyFailed():
                self._note("reply_failed", {names.ERROR: event.reason})
            case events.FailedOver():
                self._model = {names.MODEL: event.model}
                moved = {
                    names.PREVIOUS_MODEL: event.previous,
                    names.MODEL_NUMBER: str(event.number),
                }
                self._whole.add_event("meantime.failed_over", self._model | moved)
            case events.Reconnected():
                self._whole.add_event("meantime.reconnected", {names.RESUMED: event.resumed})
            case events.UsageReported() if self._turn:
                self._turn.usage += event.usage

    def end(self, event: events.Ended, stats: Stats, *, had_audio: bool) -> None:
        for span in self._calls.values():
            span.set_attribute(names.STATUS, "cancelled")
            span.end()
        self._end_turn()
        whole = self._whole
        whole.set_attribute(names.END_REASON, event.reason)
        _count_tokens(whole, stats.usage)
        if stats.estimated_dollars:
            whole.set_attribute(names.DOLLARS, stats.estimated_dollars)
        if had_audio or stats.dead_air.total:
            whole.set_attribute(names.DEAD_AIR, stats.dead_air.total)
            whole.set_attribute(names.WITHOUT_SPEECH, stats.without_speech.total)
        fail(whole, names.OTHER if event.reason == "error" else None)
        whole.end()

    def _open_turn(self) -> _Turn:
        if self._turn is None:
            self._turns += 1
            kind = {names.OPERATION: names.GENERATE_CONTENT, names.PROVIDER: self._provider()}
            span = tracer.start_span(
                " ".join([names.GENERATE_CONTENT, *self._model.values()]),
                under(self._whole),
                attributes={**kind, **self._id, **self._model, names.TURN: self._turns},
            )
            self._turn = _Turn(span)
        return self._turn

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.end()
            self._turn = None

    def _caller_began(self) -> None:
        if self._turn and self._turn.answered:
            self._end_turn()
        self._open_turn()

    def _heard(self, said: events.Transcript) -> None:
        if said.speaker == "caller":
            # The words of a turn can arrive after the reply to it has begun.
            if not self._words_to_come:
                self._caller_began()
            self._words_to_come = not said.final
        turn = self._open_turn()
        turn.answered |= said.speaker == "agent"
        if said.interrupted:
            turn.span.set_attribute(names.INTERRUPTED, True)
        if said.final and self._content:
            turn.keep(said)

    def _note(self, what: str, attributes: dict[str, Any]) -> None:
        self._open_turn().span.add_event(f"meantime.{what}", attributes)

    def _called(self, event: events.ToolCalled) -> None:
        turn, tool = self._open_turn(), self._declared(event.tool)
        turn.answered, self._tools[event.call_id] = True, tool
        attributes = self._id | self._labels(tool) | {names.CALL_ID: as_id(event.call_id)}
        if self._content:
            attributes[names.ARGUMENTS] = as_json(event.arguments)
        # A call only asks for a write, which may run days later, and then has a span of its own.
        if tool not in self._writes:
            attributes |= {names.OPERATION: names.EXECUTE_TOOL, names.TOOL_TYPE: "function"}
        name = f"{attributes.get(names.OPERATION, 'request_write')} {tool}"
        self._calls[event.call_id] = tracer.start_span(
            name, under(turn.span), attributes=attributes
        )

    def _finished(self, event: events.ToolFinished) -> None:
        if (span := self._calls.pop(event.call_id, None)) is None:
            return
        del self._tools[event.call_id]
        span.set_attributes({names.STATUS: status_of(event), names.ATTEMPTS: event.attempts})
        if event.operation_id:
            span.set_attribute(names.OPERATION_ID, event.operation_id)
            self._waiting.pop(event.operation_id, None)
        if self._content and event.outcome:
            span.set_attribute(names.RESULT, as_json(event.outcome.to_dict()))
        fail(span, error_of(event))
        span.end()
