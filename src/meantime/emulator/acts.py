"""What passes between the protocol rules and whatever plays the model."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from meantime.emulator.live.wire import Message


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    name: str
    args: Message
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Result:
    call: Call
    response: Any


@dataclass(frozen=True, slots=True)
class Reply:
    """One pass of the model: speech, calls, both or neither."""

    say: str = ""
    calls: tuple[Call, ...] = ()
    seconds: float | None = None
    later: "Callable[[], Coroutine[Any, Any, Reply]] | None" = None
    """Works out the real reply, for a brain that takes time."""


class Memory:
    """Is told what passed, as far as it reached the wire. This one keeps none of it."""

    def seeded(self, turn: Message) -> None: ...

    def said(self, text: str) -> None: ...

    def called(self, calls: Sequence[Call]) -> None: ...

    def answered(self, result: Result) -> None: ...

    def cancelled(self, call: Call) -> None: ...


class Brain(Protocol):
    def configure(self, setup: Message, *, sweeps: bool, reissues: bool) -> None:
        """Take a connection's setup."""

    def on_turn(self, text: str | None, cancelled: Sequence[Call]) -> Reply:
        """Answer a user turn, which cancelled these calls. Sound with no known words is None."""

    def on_results(self, results: Sequence[Result]) -> Reply:
        """Answer results that arrived together."""

    def hold(self, results: Sequence[Result]) -> None:
        """Keep results unspoken until the next turn that has words."""

    def owe(self, answer: "Answer") -> None:
        """Keep a reply that never reached the client, in case a nudge asks for it."""


Answer = Callable[[Brain], Reply]
