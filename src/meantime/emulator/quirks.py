"""Switches for behaviour on which the evidence about the service is thin or disagrees."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Quirks:
    """The defaults follow recorded sessions where there are any."""

    client_content: Literal["accepted", "ignored", "refused"] = "accepted"
    """What becomes of `clientContent` that is not seeded history."""

    open_content_interrupts: bool = True
    """Whether `clientContent` without `turnComplete` cuts the model off."""

    text_cancels_blocking_call: bool = True
    """If false, a typed turn waits until the blocking call has its result."""

    speech_cancels_non_blocking_calls: bool = False

    reissues_cancelled_call: bool = True
    """Whether the scripted model asks again, under a new id, for a call that input cancelled."""

    stray_result: Literal["ignored", "refused"] = "ignored"
    """What becomes of a result for an id that was cancelled or never issued."""

    seeding_refused: bool = False
    """Close with 1007 on the first message of seeded history."""

    setup_completes: bool = True
    """If false, a valid setup is met with silence."""

    handles: Literal["each_turn", "once", "never"] = "each_turn"
    """How often a connection gets a resumption handle. The first comes just after setup."""

    resume: Literal["accepted", "not_found", "invalid", "mute"] = "accepted"
    """What a good handle meets. A mute session transcribes, but its script never replies."""

    resume_while_open: Literal["refused", "accepted"] = "refused"
    """What becomes of a resume while the conversation's last socket is still open."""

    call_ids_survive_resume: bool = False
    """If false, an earlier connection's call swallows its result, or else the next user turn."""

    idle_close_seconds: float | None = 120.0
    """Close with 1008 after this long without a client message."""

    connection_seconds: float | None = None
    """Close with 1008 this long after setup."""

    go_away_seconds: float = 60.0
    """How long before that close `goAway` is sent."""

    pong_delay: float = 0.0
    """Seconds between a ping and its pong."""

    audio_during_call_closes: bool = False
    """Close with 1008 on realtime audio while a call is open."""

    scheduling_refused: bool = False
    """Close with 1007 on a result that has `scheduling`."""

    speaks_after_result: bool = True
    """If false, nothing follows a result until the next turn that has words."""

    empty_replies: int = 0
    """How many of a conversation's first scripted replies are a text part with no audio."""

    usage_snapshots: bool = False
    """Whether running totals of a turn's usage come ahead of the final one."""

    empty_reply_reason: str | None = None
    """The `turnCompleteReason` of each of the `empty_replies`, such as `RESPONSE_REJECTED`."""

    setup_field_refused: str | None = None
    """Close with 1007 on a setup that has this field, such as `turnCoverage`, in any section."""

    audio_after_content_closes: bool = False
    """Close with 1007 on realtime audio that follows a turn sent as `clientContent`."""

    transcript_seconds: float = 1.0
    """Realtime: how long after the caller stops their transcript comes. A reply begins at 0.5."""

    transcripts_fail: bool = False
    """Realtime: the transcriber fails on all of the caller's speech."""

    refusal_seconds: float = 0.85
    """Realtime: how long after a response ends the requests that it blocked are refused."""

    cut_call_status: Literal["incomplete", "completed"] = "incomplete"
    """Realtime: the status of a call in a response that was cancelled."""

    def __post_init__(self) -> None:
        for name in ("idle_close_seconds", "connection_seconds"):
            seconds = getattr(self, name)
            if seconds is not None and not 0 < seconds < math.inf:
                raise ValueError(f"{name} must be above zero, not {seconds}")
        delays = ("go_away_seconds", "pong_delay", "transcript_seconds", "refusal_seconds")
        for name in (*delays, "empty_replies"):
            if not 0 <= getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be zero or more, not {getattr(self, name)}")
