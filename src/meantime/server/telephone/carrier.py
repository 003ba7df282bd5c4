"""What a telephone call needs from a carrier, in no carrier's dialect."""

from dataclasses import dataclass
from typing import Protocol

from starlette.datastructures import Headers


@dataclass(frozen=True, slots=True)
class Incoming:
    """A call. Its numbers are as the network gave them, and anyone can forge those."""

    id: str
    from_: str
    to: str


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

    def verified(self, url: str, headers: Headers, body: bytes) -> Incoming | None:
        """The call that a request is about, if the carrier really sent it."""

    def connect(self, call: Incoming, ticket: str, *, stream_url: str, then_url: str) -> str: ...

    def redirect(self, url: str) -> str: ...

    def transfer(self, destination: str) -> str: ...

    def hang_up(self, words: str | None = None) -> str: ...

    # The stream's messages.

    def decode(self, message: str | bytes) -> Signal | None:
        """None for a message that needs nothing done. Raises `Refusal` for a malformed one."""

    def media(self, stream: str, mulaw: bytes) -> str: ...

    def mark(self, stream: str, mark: int) -> str: ...

    def clear(self, stream: str) -> str: ...
