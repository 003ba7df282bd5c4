"""What a telephone call needs from a carrier, in no carrier's dialect."""

from dataclasses import dataclass
from typing import Literal, Protocol

from starlette.datastructures import Headers


@dataclass(frozen=True, slots=True)
class Incoming:
    """A call. Its numbers are as the network gave them, and anyone can forge those."""

    id: str
    from_: str
    to: str


# How ringing somebody ended. `not_connected` means that they, or a machine, picked up.
Reached = Literal["connected", "not_connected", "busy", "no_answer", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """What one of the carrier's requests says."""

    call: Incoming
    # How the call itself ended, if it has.
    ended: Reached | None = None
    # How the transfer ended, if the request follows one.
    transfer: Reached | None = None
    # The answer to a `Question`.
    key: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Transfer:
    """The carrier reports to `then_url`. What `briefing_url` returns, only the colleague hears."""

    destination: str
    then_url: str
    briefing_url: str | None = None
    caller_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """Says `words` and then `prompt`, and sends one key to `then_url`. Without one it hangs up."""

    words: str
    prompt: str
    then_url: str
    language: str = "en"
    last_words: str | None = None


class NotDialled(Exception):
    """The carrier has certainly placed no call."""


class Outbound(Protocol):
    async def dial(self, to: str, *, answered_url: str, ended_url: str) -> None:
        """Asks once. After any error but `NotDialled`, the telephone may be ringing."""


@dataclass(frozen=True, slots=True)
class Started:
    call: Incoming
    stream: str
    ticket: str


@dataclass(frozen=True, slots=True)
class Key:
    digit: str


@dataclass(frozen=True, slots=True)
class Played:
    mark: int


class Stopped:
    """The caller has hung up."""


# The bytes are the caller's audio, in 8 kHz mu-law.
Signal = Started | bytes | Key | Played | Stopped


class Carrier(Protocol):
    name: str
    media_type: str

    # Webhooks, and the documents that answer them.

    def verified(self, url: str, headers: Headers, body: bytes) -> Report | None:
        """What a request says, if the carrier really sent it."""

    def connect(self, call: Incoming, ticket: str, *, stream_url: str, then_url: str) -> str: ...

    def redirect(self, url: str) -> str: ...

    def transfer(self, transfer: Transfer) -> str: ...

    def ask(self, question: Question) -> str: ...

    def join(self) -> str:
        """Ends a briefing by putting the colleague through."""

    def hang_up(self, words: str | None = None, language: str | None = None) -> str: ...

    # The stream's messages.

    def decode(self, message: str | bytes) -> Signal | None:
        """None for a message that needs nothing done. Raises `Refusal` for a malformed one."""

    def media(self, stream: str, mulaw: bytes) -> str: ...

    def mark(self, stream: str, mark: int) -> str: ...

    def clear(self, stream: str) -> str: ...
