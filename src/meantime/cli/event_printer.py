"""Prints a conversation's events as they happen."""

import json

import msgspec
from rich.console import Console
from rich.text import Text

from meantime.cli.call_summary import print_summary
from meantime.core import events
from meantime.core.text import sendable, shortened
from meantime.engine.outcomes import subject
from meantime.telemetry.stats import Stats

_STYLES = {
    "caller": "cyan",
    "agent": "green",
    "tool": "yellow",
    "write": "magenta",
    "guard": "red",
    "stage": "blue",
    "keypad": "cyan",
    "": "dim",
}
_HOW_TO_CONFIRM = {"speech": "say yes", "keypad": "/press 1", "tap": "/confirm"}
_WRITE_WORDS = {"ok": "done", "pending": "under way", "pending_approval": "awaiting approval"}
_GUARD_WORDS = {"cut": "cut off", "hold": "held back"}
_MAX_DETAIL = 200


class TimelinePrinter:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True, highlight=False)
        self._began: dict[str, float] = {}
        self._scripted = False

    def show(self, event: events.Event) -> None:
        at = event.at
        self._scripted |= isinstance(event, events.Connected) and event.scripted
        if isinstance(event, events.Transcript):
            # An utterance is printed whole, at the time when it began.
            at = self._began.setdefault(event.speaker, at)
            if event.final:
                del self._began[event.speaker]
        if line := _line(event):
            lane, text = line
            # As Text, so that brackets in speech and results are never read as markup.
            self._console.print(
                Text.assemble(
                    (f"{at:6.1f}s  ", "dim"),
                    (f"{lane:<7}", _STYLES[lane]),
                    " ".join(sendable(text).split()),
                )
            )

    def finish(self, stats: Stats) -> None:
        print_summary(stats, scripted=self._scripted)


class JsonPrinter:
    def finish(self, stats: Stats) -> None:
        print(json.dumps({"event": "Stats", **msgspec.to_builtins(stats)}))

    def show(self, event: events.Event) -> None:
        partial = isinstance(event, events.Transcript) and not event.final
        if not (partial or isinstance(event, events.Audio)):
            fields = msgspec.to_builtins(event)
            if isinstance(event, events.ToolFinished | events.WriteChanged) and event.outcome:
                fields["outcome"] = event.outcome.to_dict()
            print(json.dumps({"event": type(event).__name__, **fields}))


def _line(event: events.Event) -> tuple[str, str] | None:
    match event:
        case events.Connected(model=model, scripted=scripted):
            return "", f"connected to {'an emulator of ' * scripted}{model}"
        case events.Transcript(speaker=speaker, text=text, final=True, interrupted=interrupted):
            return speaker, f"{text} (interrupted)" if interrupted else text
        case events.ToolCalled(tool=tool, arguments=arguments):
            return "tool", subject(tool, arguments)
        case events.ToolProgress(tool=tool, text=text):
            return "tool", f"{tool}: {text}"
        case events.ToolFinished():
            return "tool", _finished(event)
        case events.ConfirmationRequested(read_back=read_back, by=by):
            return "write", f"{read_back} [{' or '.join(_HOW_TO_CONFIRM[way] for way in by)}]"
        case events.WriteChanged(operation_id=key, tool=tool, outcome=outcome):
            waits = outcome.status == "pending_approval"
            hint = f" [meantime approvals approve {key[:12]} --as NAME]" if waits else ""
            return "write", f"{tool} is {_WRITE_WORDS.get(outcome.status, outcome.status)}{hint}"
        case events.StageChanged(stage=stage):
            return "stage", stage
        case events.DigitsRequested(tool=tool, length=length):
            return "keypad", f"{tool} asks for {length or 'some'} digits [type them]"
        case events.DigitsFinished(reason=reason):
            return "keypad", reason.replace("_", " ")
        case events.ClaimCaught(text=text, mode=mode, heard=heard):
            return "guard", f"{_GUARD_WORDS[mode]}{', perhaps too late' * heard}: {text}"
        case events.LanguageChanged(language=language):
            return "", f"the language is now {language}"
        case events.ReplyFailed(reason=reason):
            return "", f"the model's reply failed: {reason}"
        case events.FailedOver(model=model, number=number, reason=reason):
            return "", f"moved to model {number} ({model}). {reason}"
        case events.Reconnected(resumed=resumed, seconds=seconds, reason=reason):
            return (
                "",
                f"{'resumed' if resumed else 'started afresh'} after {seconds:.1f}s. {reason}",
            )
        case events.Transferred(to=to, summary=summary):
            return "", f"transferred to {to}: {summary or 'no summary'}"
        case events.Ended(reason="hung_up" | "budget" as reason):
            return "", "the agent hung up" if reason == "hung_up" else "the call reached its budget"
    return None


def _finished(event: events.ToolFinished) -> str:
    attempts = f", {event.attempts} attempts" if event.attempts > 1 else ""
    took = f"after {event.seconds:.1f}s{attempts}"
    if event.outcome is None:
        return f"{event.tool} -> cancelled {took}"
    if event.outcome.read_back or event.outcome.said_to_caller:
        return f"{event.tool} -> {event.outcome.status}"
    result = event.outcome.result
    detail = event.outcome.message if result is None else json.dumps(result, ensure_ascii=False)
    return f"{event.tool} -> {event.outcome.status} {took}: {shortened(detail, _MAX_DETAIL)}"
