from dataclasses import dataclass, field
from typing import Any, Literal

from meantime.core.calls import Fact, TaskState
from meantime.core.outcome import Outcome
from meantime.core.usage import Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """Something that happened `at` so many seconds into the conversation."""

    at: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Connected(Event):
    """The model is listening. `scripted` means that it is meantime's emulator."""

    model: str
    scripted: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Audio(Event):
    """24 kHz mono PCM16 to play next. A player may pass `mark` to `Conversation.played`.

    `speech` is false for the waiting tone and for hold clips.
    """

    pcm: bytes = field(repr=False)
    mark: int
    speech: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ClearPlayback(Event):
    """Drop whatever audio has not been played yet."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SpeechStarted(Event):
    """The caller began to speak."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SpeechEnded(Event):
    """The caller stopped speaking."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript(Event):
    """The whole of an utterance so far. The agent's words keep step with its audio.

    `inaudible` means that the agent's audio was played, and was too faint to hear.
    """

    speaker: Literal["caller", "agent"]
    text: str
    final: bool
    interrupted: bool = False
    inaudible: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCalled(Event):
    """The model asked for a tool. The arguments are as it sent them."""

    call_id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolStarted(Event):
    """The call passed its checks and left the queue."""

    call_id: str
    tool: str
    operation_id: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolProgress(Event):
    """A tool called `ctx.progress`."""

    call_id: str
    tool: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolFinished(Event):
    """The call is over, `seconds` after it came. A cancelled one has no outcome.

    `is_write` holds for a write that was refused too, although that has no `operation_id`.
    """

    call_id: str
    tool: str
    state: TaskState
    outcome: Outcome | None
    seconds: float
    attempts: int
    operation_id: str | None
    is_write: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfirmationRequested(Event):
    """A write awaits the caller's consent, `by` any of speech, keypad and tap.

    It is open until the next `WriteChanged` for the same operation. `read_back` is the
    `preface`, which recalls an earlier write and is usually empty, and then the `question`.
    """

    operation_id: str
    tool: str
    read_back: str
    by: tuple[str, ...]
    preface: str = ""
    question: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class WriteChanged(Event):
    """A write has a new status, whether or not a tool call is open for it."""

    operation_id: str
    tool: str
    outcome: Outcome
    attempts: int

    @property
    def is_write(self) -> bool:
        return True


@dataclass(frozen=True, slots=True, kw_only=True)
class StageChanged(Event):
    """The call is now in `stage`. The first comes as it connects, with no `previous`."""

    stage: str
    previous: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class DigitsRequested(Event):
    """A tool has the keypad until `DigitsFinished`, and the model hears nothing meanwhile."""

    call_id: str
    tool: str
    prompt: str
    length: int | None
    end: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class DigitsChanged(Event):
    """The entry now holds `count` digits. No event says which."""

    call_id: str
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class DigitsFinished(Event):
    """The entry is over. The tool has the digits if `reason` is `entered`."""

    call_id: str
    tool: str
    reason: Literal["entered", "timeout", "too_short", "too_long", "cancelled"]


@dataclass(frozen=True, slots=True, kw_only=True)
class BusinessResult(Event):
    """A tool called `ctx.business_result`."""

    call_id: str
    tool: str
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class LanguageChanged(Event):
    """A tool called `ctx.set_language`, in this conversation or in one that it goes on from."""

    language: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ClaimCaught(Event):
    """The agent was stopped from saying `text`. With `heard`, it may have been too late."""

    text: str
    tool: str | None
    mode: str
    heard: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplyFailed(Event):
    """The service blocked the model's reply, or could not complete it.

    `reason` is the service's own in lower case, such as `malformed_function_call`.
    """

    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A web page or a place that a reply drew on."""

    title: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Grounded(Event):
    """The reply draws on the service's own search.

    `suggestions_html` is Google's markup, untouched, which its terms require you to show.
    """

    queries: tuple[str, ...]
    sources: tuple[Source, ...]
    suggestions_html: str = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reconnected(Event):
    """The model is back after `seconds`: in its old session if `resumed`, else in a new one."""

    resumed: bool
    seconds: float
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedOver(Event):
    """The call has moved from the `previous` model, which failed for `reason`, to `model`.

    `number` is the new model's place in the agent's list, from 1.
    """

    model: str
    previous: str
    number: int
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Transferred(Event):
    """A tool called `ctx.transfer`, and playback has ended. Connecting the caller is up to you."""

    to: str
    summary: str | None
    facts: tuple[Fact, ...]
    brief: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class UsageReported(Event):
    """The tokens of one model turn."""

    usage: Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Idle(Event):
    """It is the caller's turn: nothing is playing, running or owed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ended(Event):
    """The last event."""

    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Noted(Event):
    """Something that the caller or the application did. Only observers get it."""

    kind: str
    details: dict[str, Any]
