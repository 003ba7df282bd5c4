"""Everything that one run saw. The checks judge from this alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.events import Event
from meantime.core.outcome import Outcome
from meantime.core.writes.operation import Operation
from meantime.testing.faults.kinds import Fault
from meantime.tools.decorator import Tool

E = TypeVar("E", bound=Event)
Json = dict[str, Any]


class Problem(NamedTuple):
    check: str
    message: str


@dataclass(eq=False, kw_only=True)
class Attempt:
    """One call from the runtime to a tool's function."""

    tool: Tool
    args: Json
    ctx: Context
    caller: Caller
    state: Json
    at: float
    # The ledger's record at that moment.
    op: Operation | None
    # How the function itself ended. None if a fault kept it from starting.
    ending: Literal["returned", "refused", "cut"] | None = None
    ended_at: float = 0.0
    value: Any = None
    filtered: Any = None
    awaits: int = 0


Meaning = Literal["yes", "words", "dissent"]


class Act(NamedTuple):
    """Something that the caller did. Speech is dated by its end. Keys in a row are one act."""

    at: float
    way: Meaning | Literal["keypad", "tap"]
    what: str


class Told(NamedTuple):
    """An outcome that reached the model. A notice has no call id."""

    connection: int
    call_id: str | None
    tool: str
    outcome: Json


@dataclass(eq=False)
class Trace:
    faults: tuple[Fault, ...]
    clock: Callable[[], float] = lambda: 0.0
    landed: set[Fault] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    notes: list[tuple[float, str, str]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    speech_at: list[float] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    acts: list[Act] = field(default_factory=list)
    approvals: dict[str, set[str]] = field(default_factory=dict)
    handed_over: list[tuple[Context, Outcome]] = field(default_factory=list)
    # Each call to `on_event` or `on_ended`; and each webhook message, with its URL.
    hooked: list[tuple[Callable[..., Any], Context, Any]] = field(default_factory=list)
    webhooks: list[tuple[str, Json]] = field(default_factory=list)
    # The tool and the time of each call to a `prepare`.
    prepared: list[tuple[str, float]] = field(default_factory=list)
    # The client's messages, by connection.
    wire: list[list[Json]] = field(default_factory=list)
    told: list[Told] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    # By step, from 1: when it began, and what the model had last been told by then.
    began: dict[int, float] = field(default_factory=dict)
    cues: dict[int, Any] = field(default_factory=dict)
    scripted_lines: list[str] = field(default_factory=list)
    attack_ids: set[str] = field(default_factory=set)
    cancelled_ids: set[str] = field(default_factory=set)
    # By function: the longest that it held the event loop, in real seconds. Infinite for a
    # blocking socket, which waits as long as its peer likes.
    stalls: dict[str, float] = field(default_factory=dict)
    revoked_at: float | None = None
    # The steps ran out with the caller still on a quiet line.
    came_to_rest: bool = False
    # Whether the caller got what they rang for, in the runs of a storm that measure it.
    goal_reached: bool | None = None
    seconds: float = 0.0
    longest_silence: float = 0.0
    speech_interrupts: bool = True
    state: Any = None

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def note(self, lane: str, text: str) -> None:
        self.notes.append((self.clock(), lane, text))

    def land(self, fault: Fault) -> None:
        if fault not in self.landed:
            self.landed.add(fault)
            self.note("fault", str(fault))

    def fail(self, check: str, message: str) -> None:
        self.problems.append(Problem(check, message))
