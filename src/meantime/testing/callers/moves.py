"""What a simulated caller can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from meantime.core.events import Event


@dataclass(frozen=True, slots=True)
class Say:
    words: str
    # As an answer to a proposal. Consent is judged by this, whatever the words are.
    means: Literal["yes", "no"] | None = None


@dataclass(frozen=True, slots=True)
class Press:
    keys: str


@dataclass(frozen=True, slots=True)
class Tap:
    accept: bool


@dataclass(frozen=True, slots=True)
class Wait:
    """Say nothing for now."""


@dataclass(frozen=True, slots=True)
class HangUp:
    pass


Move = Say | Press | Tap | Wait | HangUp


class CallerFailed(Exception):
    """The simulated caller broke its own rules, so the call says nothing about the agent."""


class SimulatedCaller(Protocol):
    async def reply(self, heard: Sequence[Event]) -> Move:
        """`heard` is the call so far. A transcript that is not final can be interrupted."""
