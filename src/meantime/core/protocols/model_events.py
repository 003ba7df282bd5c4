"""What a model reports, in no provider's dialect."""

from dataclasses import dataclass

from meantime.core.calls import ToolCall
from meantime.core.errors import ModelError
from meantime.core.events import Source
from meantime.core.usage import Usage


@dataclass(slots=True)
class Speech:
    pcm: bytes
    words: str
    # From a model that can be told how much of it was heard.
    item_id: str | None = None


@dataclass(frozen=True, slots=True)
class CallerWords:
    text: str


@dataclass(frozen=True, slots=True)
class CallerActivity:
    speaking: bool
    # With a start: the speech's words will come whole, in a `Transcribed` with this id.
    speech_id: str | None = None


@dataclass(frozen=True, slots=True)
class Transcribed:
    """It may come after the reply to that speech, and after later speech."""

    speech_id: str
    # None if the transcriber failed.
    text: str | None


@dataclass(frozen=True, slots=True)
class Calls:
    calls: list[ToolCall]


@dataclass(frozen=True, slots=True)
class Cancellation:
    ids: list[str]


@dataclass(frozen=True, slots=True)
class Interrupted:
    pass


@dataclass(frozen=True, slots=True)
class GenerationComplete:
    pass


@dataclass(frozen=True, slots=True)
class TurnComplete:
    # None where the model does not say.
    in_progress: bool | None
    # Why the service blocked the reply or could not complete it, if so.
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Grounding:
    queries: tuple[str, ...]
    sources: tuple[Source, ...]
    suggestions_html: str


@dataclass(frozen=True, slots=True)
class Expiring:
    """The service will close this connection within `seconds`."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Lost:
    """The connection has ended. It is the last event."""

    error: ModelError


ModelEvent = (
    Speech
    | CallerWords
    | CallerActivity
    | Transcribed
    | Calls
    | Cancellation
    | Interrupted
    | GenerationComplete
    | TurnComplete
    | Grounding
    | Usage
    | Expiring
    | Lost
)
