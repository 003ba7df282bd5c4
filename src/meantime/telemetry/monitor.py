"""One engine's telemetry: it observes conversations, and surrounds the application's code."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from opentelemetry import trace
from opentelemetry.trace import INVALID_SPAN, Link, Span, SpanContext

from meantime.core import events
from meantime.core.calls import Declaration
from meantime.core.context import Context
from meantime.core.errors import NoResults
from meantime.core.protocols.observers import Monitor, Verdict, Watched
from meantime.core.writes.operation import Operation
from meantime.telemetry import instruments, logs, measures, names, spans
from meantime.telemetry.logs import Subject
from meantime.telemetry.measures import Measures
from meantime.telemetry.spans import Spans

_MOST_ORIGINS = 1_000
_COUNTED = ("ok", "failed", "unknown")


class _Call:
    """The observer of one conversation."""

    def __init__(
        self, watched: Watched, spans: Spans, measures: Measures, on_end: Callable[[], object]
    ) -> None:
        self._watched, self._spans, self._measures = watched, spans, measures
        self._on_end = on_end
        self._asked_at: float | None = None
        self._had_audio = False
        # The conversation's own tasks are about to start from this one, and inherit it.
        self._subject = Subject(watched.id)
        logs.subject.set(self._subject)

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Audio):
            self._had_audio = True
            if self._asked_at is not None and event.speech:
                seconds, self._asked_at = event.at - self._asked_at, None
                instruments.FIRST_AUDIO.record(seconds)
                self._spans.first_audio(seconds)
            return
        match event:
            case events.SpeechEnded() | events.Transcript(speaker="caller", final=True):
                self._asked_at = event.at
            case events.Idle():
                self._asked_at = None
            case events.FailedOver():
                self._measures.bill(self._watched.stats())
            case events.Ended():
                self._subject.is_over = True
                self._on_end()
                stats = self._watched.stats()
                self._measures.end(event, stats, had_audio=self._had_audio)
                self._spans.end(event, stats, had_audio=self._had_audio)
                return
        self._measures.observe(event)
        self._spans.observe(event)


class Telemetry(Monitor):
    def __init__(self, tools: Mapping[str, Declaration], writes: Collection[str]) -> None:
        self._tools, self._writes = tools, writes
        self._live: dict[str, Spans] = {}
        # Recent conversations, for a write that runs after its own has ended.
        self._origins: dict[str, SpanContext] = {}
        # A counter that is born at 1 shows no increase, and an alert would miss the first.
        for tool in writes:
            for status in _COUNTED:
                instruments.WRITES.record(0, {names.TOOL: tool, names.STATUS: status})

    def watch(self, watched: Watched) -> _Call:
        def provider() -> str:
            return watched.capabilities.provider

        key = watched.id
        its_spans = Spans(key, self._declared, self._labels, self._writes, provider)
        self._live[key] = its_spans
        if self._writes and (origin := its_spans.innermost().get_span_context()).is_valid:
            self._origins[key] = origin
            if len(self._origins) > _MOST_ORIGINS:
                del self._origins[next(iter(self._origins))]
        return _Call(
            watched,
            its_spans,
            Measures(self._declared, self._labels, provider),
            lambda: self._live.pop(key, None),
        )

    def serving(self, ctx: Context) -> AbstractContextManager[object]:
        about = Subject(ctx.conversation_id, ctx.call_id, tool=self._tool_of(ctx))
        return _within(about, self._parent(about))

    def attending(self, op: Operation) -> AbstractContextManager[object]:
        about = _subject_of(op)
        return _within(about, self._parent(about))

    @contextmanager
    def callback(self, name: str, ctx: Context) -> Iterator[None]:
        about = logs.subject.get()
        if not about or (about.conversation_id, about.call_id) != (
            ctx.conversation_id,
            ctx.call_id,
        ):
            about = Subject(ctx.conversation_id, ctx.call_id, tool=self._tool_of(ctx))
        span = self._start(f"callback {name}", about, {})
        try:
            with _within(about, span):
                yield
        except Exception as error:
            # It is how `reconcile` answers no.
            if not isinstance(error, NoResults):
                spans.fail(span, type(error).__name__)
            raise
        finally:
            span.end()

    @contextmanager
    def running(self, op: Operation) -> Iterator[Verdict]:
        about, verdict, labels = _subject_of(op), Verdict(), self._labels(op.tool)
        attributes = {names.OPERATION: names.EXECUTE_TOOL, names.TOOL_TYPE: "function"}
        if spans.wants_content():
            attributes[names.ARGUMENTS] = spans.as_json(op.arguments)
        span = self._start(f"{names.EXECUTE_TOOL} {op.tool}", about, attributes | labels)
        clock = asyncio.get_running_loop().time
        began = clock()
        instruments.ACTIVE_TOOLS.now[op.tool] += 1
        try:
            with _within(about, span):
                yield verdict
        finally:
            instruments.ACTIVE_TOOLS.now[op.tool] -= 1
            error = verdict.error and instruments.bounded(f"errors of {op.tool}", verdict.error)
            measures.tool_ran(labels, clock() - began, error, verdict.retries + (op.attempt > 1))
            attempts = op.attempt + verdict.retries
            span.set_attributes({names.STATUS: verdict.status, names.ATTEMPTS: attempts})
            if verdict.outcome and spans.wants_content():
                span.set_attribute(names.RESULT, spans.as_json(verdict.outcome))
            spans.fail(span, verdict.error)
            span.end()

    def write_changed(self, op: Operation) -> None:
        if op.status in _COUNTED:
            instruments.WRITES.record(1, {names.TOOL: op.tool, names.STATUS: op.status})

    def _declared(self, tool: str | None) -> str:
        # A model can invent any name, and put the caller's words in it.
        return tool if tool and tool in self._tools else names.OTHER

    def _labels(self, tool: str) -> dict[str, str]:
        if tool not in self._tools:
            return {names.TOOL: names.OTHER}
        mode = "blocking" if self._tools[tool].blocking else "non_blocking"
        return {names.TOOL: tool, names.MODE: mode}

    def _tool_of(self, ctx: Context) -> str:
        live = self._live.get(ctx.conversation_id)
        return live.tool_of(ctx.call_id) if live else ""

    def _parent(self, about: Subject) -> Span:
        live = self._live.get(about.conversation_id)
        return live.innermost(about.call_id, about.operation_id) if live else INVALID_SPAN

    def _start(self, name: str, about: Subject, attributes: dict[str, str]) -> Span:
        ids = {
            names.CONVERSATION_ID: about.conversation_id,
            names.CALL_ID: spans.as_id(about.call_id),
            names.OPERATION_ID: about.operation_id,
            names.TOOL: about.tool,
        }
        parent = self._parent(about)
        origin = self._origins.get(about.conversation_id) if parent is INVALID_SPAN else None
        return spans.tracer.start_span(
            name,
            spans.under(parent),
            attributes=attributes | {key: value for key, value in ids.items() if value},
            links=[Link(origin)] if origin else None,
        )


def _subject_of(op: Operation) -> Subject:
    return Subject(op.conversation_id, op.call_id, op.id, op.tool)


@contextmanager
def _within(about: Subject, span: Span) -> Iterator[None]:
    token = logs.subject.set(about)
    try:
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield
    finally:
        logs.subject.reset(token)
