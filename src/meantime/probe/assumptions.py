"""What meantime takes the service to do, and what follows if it does not."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from meantime.models.gemini.dialler import Dialler
from meantime.probe import trials


@dataclass(frozen=True, slots=True)
class Assumption:
    name: str
    statement: str
    # It takes the state that its protocol's checks share.
    trial: Callable[[Any], Awaitable[str]]
    # What happens if it fails and nothing is changed.
    effect: str
    setting: str | None = None
    # For Gemini, whose models and settings differ.
    applies: Callable[[Dialler], bool] = lambda dialler: True


def _schedules(dialler: Dialler) -> bool:
    return dialler.profile.scheduling == "honoured"


def _blocks(dialler: Dialler) -> bool:
    return dialler.profile.blocking != "never"


def _speech_cancels(dialler: Dialler) -> bool:
    return _blocks(dialler) and dialler.capabilities.speech_interrupts


def _runs_alongside(dialler: Dialler) -> bool:
    return dialler.profile.blocking != "always"


def _resumes(dialler: Dialler) -> bool:
    return dialler.resumes


_NO_SCHEDULING = "Gemini(scheduling=False)"
_UNSCHEDULED = (
    "If the service refuses scheduling, each conversation reconnects once and does without it. "
    "If it ignores it, the model chooses when to speak a result."
)
_NO_RESUMPTION = "Gemini(resumption=False)"
_ANSWERED_AS_USUAL = (
    "meantime acts only on a cancellation that comes, and answers every other call."
)

# The host, the setup and the text channel come first, because every later trial relies on them.
ASSUMPTIONS = (
    Assumption(
        "region",
        "A Vertex key that is given no location works in us-central1.",
        trials.region_is_served,
        "Each conversation dials the region in vain, and then the global host.",
        'Gemini(base_url="https://aiplatform.googleapis.com")',
        lambda dialler: bool(dialler.endpoint.other_base_url),
    ),
    Assumption(
        "defaults",
        "The setup may set turn coverage, a compression trigger and the transcriber's language.",
        trials.defaults_are_accepted,
        "Each conversation dials a second time, and does without all three.",
    ),
    Assumption(
        "notices",
        "A notice in the middle of a conversation draws speech.",
        trials.notice_is_spoken,
        "Waiting lines, late outcomes and typed turns all travel this way.",
    ),
    Assumption(
        "history",
        "Seeded history draws no reply, and is remembered.",
        trials.history_is_seeded,
        "A session that replaces a lost one relies on it, as does converse(history=).",
    ),
    Assumption(
        "silent",
        "A SILENT result draws no speech.",
        trials.silent_result,
        _UNSCHEDULED,
        _NO_SCHEDULING,
        applies=_schedules,
    ),
    Assumption(
        "when_idle",
        "A WHEN_IDLE result lets the model finish speaking.",
        trials.when_idle_result,
        _UNSCHEDULED,
        _NO_SCHEDULING,
        applies=_schedules,
    ),
    Assumption(
        "interrupt",
        "An INTERRUPT result cuts the model off.",
        trials.interrupting_result,
        _UNSCHEDULED,
        _NO_SCHEDULING,
        applies=_schedules,
    ),
    Assumption(
        "results",
        "The model speaks a tool's result without being asked.",
        trials.result_is_spoken,
        "After 10 s without speech, meantime sends the result again as a notice.",
    ),
    Assumption(
        "schemas",
        "A tool may take a union, or a choice that can be empty, as meantime spells them.",
        trials.unions_are_accepted,
        "No call can begin while a tool has such a parameter. Give each parameter one type.",
    ),
    Assumption(
        "audio_during_call",
        "Caller audio may flow while a call is open.",
        trials.audio_during_call,
        "meantime reconnects and sends the outcome as a notice, but the caller hears each gap. "
        "Prefer another model.",
    ),
    Assumption(
        "speech_cancels_blocking",
        "The caller's speech cancels a BLOCKING call.",
        trials.speech_cancels_blocking,
        _ANSWERED_AS_USUAL,
        applies=_speech_cancels,
    ),
    Assumption(
        "text_cancels_blocking",
        "Text cancels a BLOCKING call.",
        trials.text_cancels_blocking,
        _ANSWERED_AS_USUAL,
        applies=_blocks,
    ),
    Assumption(
        "speech_spares_non_blocking",
        "The caller's speech leaves a NON_BLOCKING call open.",
        trials.speech_spares_non_blocking,
        "meantime drops a cancelled read, which the model must ask for again. A write that has "
        "started finishes, and its outcome follows as a notice.",
        applies=_runs_alongside,
    ),
    Assumption(
        "crossed_result",
        "A result that crosses its call's cancellation does no harm.",
        trials.crossed_result,
        "meantime never answers a call that it knows is cancelled. When the two cross, it starts "
        "a new session from the transcript.",
        applies=_speech_cancels,
    ),
    Assumption(
        "caller_transcript",
        "The caller's words arrive by 1.5 s into the model's response.",
        trials.caller_transcript,
        "A spoken yes whose transcript is late or missing does not count, so the caller is asked "
        "again. No write runs without it.",
        'confirm=Confirm(template, by=["keypad", "tap"])',
    ),
    Assumption(
        "agent_transcript",
        "The agent's words arrive by 0.2 s after generation ends.",
        trials.agent_transcript,
        "The claim guard cannot check words that it has not seen, so a held turn may be played "
        "unchecked or dropped. A blocking tool keeps the model from speaking before its result.",
        "@tool(..., blocking=True)",
    ),
    Assumption(
        "resume",
        "A resumed session answers, and remembers.",
        trials.session_resumes,
        "If a resume is refused or the session is mute, meantime starts a new one from the "
        "transcript, after a longer gap. It cannot tell that a session has forgotten.",
        _NO_RESUMPTION,
        applies=_resumes,
    ),
    Assumption(
        "call_ids",
        "A result for a call from before a resume is not spoken.",
        trials.old_call_id,
        "meantime answers the old id `pending` and sends the outcome as a notice, so the caller "
        "may hear one more waiting line.",
        applies=_resumes,
    ),
    Assumption(
        "lost_call",
        "After a resume and `pending` for the old id, an outcome sent as a notice is spoken.",
        trials.lost_call,
        "After 10 s without speech, meantime prompts the model again or starts a new session.",
        _NO_RESUMPTION,
        applies=_resumes,
    ),
)
