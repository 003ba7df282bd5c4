"""What the runtime needs from a speech model. Each provider in `models` supplies it."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from meantime.core.calls import Answer, Blocking, Declaration
from meantime.core.protocols.model_events import ModelEvent
from meantime.core.usage import Prices

# Google advises against giving up on a reply sooner.
REPLY_SECONDS = 10.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Capabilities:
    # As OpenTelemetry's conventions name it.
    provider: str = "unknown"
    blocking: Blocking
    # Whether it can be told when to speak about a result, or not to.
    schedules_results: bool
    # Whether it says when the caller's speech begins and ends.
    signals_speech: bool
    # Whether it may leave speech unanswered on purpose.
    may_stay_silent: bool
    reply_seconds: float = REPLY_SECONDS
    speech_interrupts: bool = True
    # Whether the words of its speech come far ahead of their sound.
    words_come_early: bool = False
    # Whether it takes a new `Configuration` in the middle of a connection.
    changes_setup: bool = False
    # False for an emulator that has no speech models.
    hears_words: bool = True
    # The application marks the caller's speech, and the service does not listen for it.
    is_marked_manually: bool = False
    # How long to wait before a greeting is sent again, if the model may ignore the first.
    greeting_seconds: float | None = None
    # The reasons for a failed reply that lie with the service, and not with what was said.
    outages: tuple[str, ...] = ()
    # What transcribes the caller, where that is billed apart.
    transcriber: str | None = None
    language: str | None = None
    # The application's own, which go before the listed ones.
    prices: Prices | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    role: Literal["user", "model"]
    # Each is {"text": ...}, or something in a provider's own format that the application kept.
    parts: Sequence[Mapping[str, Any]]


class WireLog(Protocol):
    """Takes every frame of a conversation that is being recorded."""

    def connected(self, secrets: list[str]) -> None: ...

    def sent(self, frame: bytes) -> None: ...

    def received(self, frame: bytes) -> None: ...

    def note(self, kind: str, **fields: Any) -> None: ...


@dataclass(frozen=True, slots=True)
class Configuration:
    """As an input, it replaces the session's instructions and tools, and draws no reply."""

    instructions: str
    tools: Sequence[Declaration]


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    # For a model with these capabilities. The stage may change, so read it at each attempt.
    configuration: Callable[[Capabilities], Configuration]
    # What a new session must be told. The call goes on while we dial, so read it at each attempt.
    history: Callable[[], Sequence[Turn]]
    # False asks for a new session, even if the last one could be resumed.
    may_resume: bool = True
    wire_log: WireLog | None = None
    # Those that the caller is expected to speak, if the application has named any.
    languages: Sequence[str] = ()


class Marker(enum.Enum):
    SPEECH_START = enum.auto()
    SPEECH_END = enum.auto()


@dataclass(slots=True)
class Sound:
    pcm: bytes
    # When it would have come from a microphone. A file sent in one burst is early, not late.
    due: float


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    # Pointless once a result has gone out.
    perishable: bool = False
    # The model ignored it once, so it should go by another channel if there is one.
    was_ignored: bool = False


@dataclass(frozen=True, slots=True)
class Image:
    data: bytes
    mime_type: str


@dataclass(frozen=True, slots=True)
class Answers:
    answers: Sequence[Answer]


@dataclass(frozen=True, slots=True)
class Truncate:
    """The caller heard no more than this of an item. Only a model that names items is told."""

    item_id: str
    seconds: float


ModelInput = Truncate | Sound | Marker | Text | Image | Answers | Configuration
Emit = Callable[[Sequence[ModelEvent]], None]


class Connection(Protocol):
    capabilities: Capabilities
    # Whether it goes on with the session of the connection before it.
    resumed: bool
    # What was sent on that one and never consumed, and so must be sent again.
    unconsumed: Sequence[ModelInput]
    # Whether the other end is meantime's emulator.
    scripted: bool

    async def send(self, item: ModelInput) -> None:
        """Raises ModelError if the connection has ended. `Lost` follows."""

    def send_now(self, item: ModelInput) -> bool:
        """Send it if that needs no waiting, which spares a task for each chunk of audio."""

    async def close(self) -> None:
        """No event is emitted once this has been called."""


@runtime_checkable
class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def capabilities(self) -> Capabilities:
        """As far as they are known before there is a connection."""

    def check(self, tools: Sequence[Declaration]) -> None:
        """Raises ConfigError if the model would refuse these tools or its own settings."""

    async def connect(self, setup: Setup, previous: Connection | None, emit: Emit) -> Connection:
        """Dial until there is a connection, or raise the ModelError that makes it pointless.

        `previous` is this conversation's last connection, and has been closed.
        """


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """A conversation has gone from one model of a list to another."""

    previous: str
    # Of the new model, from 1.
    number: int
    reason: str


@runtime_checkable
class ModelList(Model, Protocol):
    """Its name and capabilities are those of the model that has the conversation."""

    # Unless the last `connect` stayed with the same model.
    move: Move | None

    def leave(self, reason: str, *, is_outage: bool) -> bool:
        """Have the next `connect` try the other models first. Returns False if there are none.

        With `is_outage`, new conversations skip this one for a while.
        """
