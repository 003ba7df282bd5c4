"""What passes between the model's client and the engine, in neither one's dialect."""

import enum
from dataclasses import dataclass
from typing import Any, Literal

from meantime.core.outcome import Outcome


class Scheduling(enum.StrEnum):
    WHEN_IDLE = "when_idle"
    INTERRUPT = "interrupt"
    SILENT = "silent"


# Whether a model waits for its tools: as each tool declares, always, or never.
Blocking = Literal["per_tool", "always", "never"]


@dataclass(frozen=True, slots=True)
class Declaration:
    name: str
    description: str
    parameters: dict[str, Any]
    blocking: bool
    scheduling: Scheduling = Scheduling.WHEN_IDLE


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str | None
    name: str
    arguments: Any


@dataclass(frozen=True, slots=True)
class Answer:
    call: ToolCall
    outcome: Outcome
    # None for a blocking call, whose answer always draws a reply.
    scheduling: Scheduling | None
    operation_id: str | None
    # It only says `pending` to a call whose connection has gone. The outcome follows as a notice.
    closes_lost_call: bool = False


@dataclass(frozen=True, slots=True)
class TransferRequest:
    to: str
    summary: str | None
    brief: bool


class TaskState(enum.StrEnum):
    """Where the work on one tool call stands."""

    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    TIMEOUT = "timeout"
    FAILED = "failed"
    CANCELLED = "cancelled"
    STALE = "stale"


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """One tool call, and whether its answer is known, pending or unknown."""

    certainty: Literal["known", "pending", "unknown"]
    state: TaskState
    conversation_id: str
    call_id: str
    tool: str
    arguments: dict[str, Any]
    started_at: float
    turn: int
    # For a write, its latest outcome, which may have come after the call's answer.
    outcome: Outcome | None
    operation_id: str | None
