"""Turns one conversation's events into metrics."""

from collections.abc import Callable, Sequence
from itertools import permutations

from meantime.core import events
from meantime.core.calls import TaskState
from meantime.core.usage import Usage
from meantime.telemetry import instruments, names
from meantime.telemetry.instruments import bounded
from meantime.telemetry.stats import Stats


def status_of(event: events.ToolFinished) -> str:
    return event.outcome.status if event.outcome else "cancelled"


def error_of(event: events.ToolFinished) -> str | None:
    return status_of(event) if event.state in (TaskState.FAILED, TaskState.TIMEOUT) else None


def tokens_of(usage: Usage) -> tuple[int, int]:
    """In and out, as the conventions count them."""
    return usage.input_tokens + usage.tool_use_tokens, usage.output_tokens + usage.thought_tokens


def tool_ran(labels: dict[str, str], seconds: float, error: str | None, retries: int) -> None:
    if retries > 0:
        instruments.TOOL_RETRIES.record(retries, labels)
    instruments.TOOL_DURATION.record(seconds, labels | {names.ERROR: error} if error else labels)


def expect_moves(models: Sequence[str]) -> None:
    """A counter that is born at 1 shows no increase, and an alert would miss the first move."""
    for (_, previous), (number, model) in permutations(enumerate(models, 1), 2):
        instruments.FAILOVERS.record(0, _move(previous, model, number))


def _move(previous: str, model: str, number: int) -> dict[str, str]:
    return {
        names.MODEL: bounded("models", model),
        names.PREVIOUS_MODEL: bounded("models", previous),
        names.MODEL_NUMBER: str(number),
    }


class Measures:
    """`declared` gives a tool's name if the agent has that tool, and otherwise a stand-in.

    `labels` gives that name and the tool's mode.
    """

    def __init__(
        self,
        declared: Callable[[str | None], str],
        labels: Callable[[str], dict[str, str]],
        provider: Callable[[], str],
    ) -> None:
        self._declared, self._labels, self._provider = declared, labels, provider
        self._model: dict[str, str] = {}
        self._billed = 0.0
        self._reads: dict[str, str] = {}
        instruments.ACTIVE_CONVERSATIONS.now[""] += 1

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Connected(model=model):
                self._model = {names.MODEL: bounded("models", model)}
            case events.ToolStarted(operation_id=None):
                self._reads[event.call_id] = tool = self._declared(event.tool)
                instruments.ACTIVE_TOOLS.now[tool] += 1
            case events.ToolFinished():
                self._finished(event)
            # The executor counts the other endings, which need no conversation.
            case events.WriteChanged(outcome=outcome) if outcome.status == "declined":
                labels = {names.TOOL: self._declared(event.tool), names.STATUS: outcome.status}
                instruments.WRITES.record(1, labels)
            case events.BusinessResult():
                tool = self._declared(event.tool)
                result = bounded(f"business results of {tool}", event.name)
                labels = {names.TOOL: tool, names.BUSINESS_RESULT: result}
                instruments.BUSINESS_RESULTS.record(1, labels)
            case events.ClaimCaught():
                labels = {names.TOOL: self._declared(event.tool), names.HEARD: _flag(event.heard)}
                instruments.CLAIMS_CAUGHT.record(1, labels)
            case events.FailedOver():
                self._model = {names.MODEL: bounded("models", event.model)}
                instruments.FAILOVERS.record(1, _move(event.previous, event.model, event.number))
            case events.Reconnected():
                instruments.RECONNECTS.record(1, {names.RESUMED: _flag(event.resumed)})
            case events.UsageReported():
                labels = {names.OPERATION: names.GENERATE_CONTENT, names.PROVIDER: self._provider()}
                for kind, count in zip(("input", "output"), tokens_of(event.usage), strict=True):
                    instruments.TOKENS.record(
                        count, labels | self._model | {names.TOKEN_TYPE: kind}
                    )

    def bill(self, stats: Stats) -> None:
        """Put what has been spent since the last time down to the present model."""
        if stats.estimated_dollars and stats.estimated_dollars > self._billed:
            instruments.DOLLARS.record(stats.estimated_dollars - self._billed, self._model)
            self._billed = stats.estimated_dollars

    def end(self, event: events.Ended, stats: Stats, *, had_audio: bool) -> None:
        instruments.ACTIVE_CONVERSATIONS.now[""] -= 1
        instruments.ACTIVE_TOOLS.now.subtract(self._reads.values())
        reason = {names.END_REASON: bounded("reasons to end", event.reason)}
        instruments.CONVERSATION_DURATION.record(event.at, reason)
        self.bill(stats)
        # Where another framework plays the audio, a zero would claim a silence never measured.
        if had_audio or stats.dead_air.total:
            instruments.LONGEST_DEAD_AIR.record(stats.dead_air.longest)
            instruments.DEAD_AIR.record(stats.dead_air.total)
            instruments.WITHOUT_SPEECH.record(stats.without_speech.total)
            for name, share in stats.tools.items():
                labels = self._labels(name)
                instruments.TOOL_DEAD_AIR.record(share.dead_air.total, labels)

    def _finished(self, event: events.ToolFinished) -> None:
        tool = self._declared(event.tool)
        instruments.TOOL_CALLS.record(1, self._labels(tool) | {names.STATUS: status_of(event)})
        if self._reads.pop(event.call_id, None):
            instruments.ACTIVE_TOOLS.now[tool] -= 1
            if event.state not in (TaskState.CANCELLED, TaskState.STALE):
                tool_ran(self._labels(tool), event.seconds, error_of(event), event.attempts - 1)


def _flag(value: bool) -> str:
    return "true" if value else "false"
