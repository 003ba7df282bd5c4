from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal

Status = Literal[
    "ok",
    "no_results",
    "no_results_in_range",
    "invalid_argument",
    "denied",
    "timeout",
    "failed",
    "busy",
    "superseded",
    "call_limit",
    "needs_confirmation",
    "pending_approval",
    "pending",
    "declined",
    "unknown",
    "already_done",
]
Certainty = Literal["known", "pending", "unknown"]


def certainty_of(status: Status | None, *, is_write: bool) -> Certainty:
    if status in ("needs_confirmation", "pending_approval", "pending"):
        return "pending"
    if status in (None, "unknown"):
        return "unknown"
    # That a write failed is a fact about the world. That a read failed leaves its answer open.
    answered = status in ("ok", "no_results", "no_results_in_range")
    return "known" if is_write or answered else "unknown"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the model is told about a tool call. A field that does not apply is None."""

    status: Status
    message: str
    _: KW_ONLY
    retryable: bool = False
    result: Any = None
    truncated: list[str] | None = None
    search_criteria: Any = None
    search_scope: str | None = None
    suggested_next_step: str | None = None
    retry_hint: Any = None
    reason_code: str | None = None
    valid_options: list[Any] | None = None
    read_back: str | None = None
    said_to_caller: str | None = None
    confirm_by: str | None = None
    done_at: str | None = None
    # The words for the caller, kept apart from the directions in `message`.
    say: str | None = None
    # The model's new instructions, added as the outcome is sent. They are in no event or record.
    instructions: str | None = None
    language: str | None = None
    # Which write this is about. For the application; the model knows what it asked for.
    tool: str | None = None
    arguments: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The flat object that the model receives."""
        return {name: value for name in _FIELDS if (value := getattr(self, name)) is not None}


_FIELDS = tuple(field.name for field in fields(Outcome) if field.name not in ("tool", "arguments"))
