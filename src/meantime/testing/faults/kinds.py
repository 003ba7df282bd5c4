"""The faults that a storm injects, their names on the command line, and their hazards."""

import re
from dataclasses import dataclass

from meantime.core import checks
from meantime.core.errors import ConfigError

HAZARDS = {
    "slow_responses": ("slow_tool", "slow_model", "slow_prepare", "slow_tts"),
    "timeouts": ("hang", "hang_after", "mute_model", "prepare_hang", "hook_hang", "tts_hang"),
    "disconnects": ("drop", "go_away", "lost_session", "fail_over", "lost_model"),
    "retries": (
        "error",
        "lost_reply",
        "inner_timeout",
        "prepare_error",
        "webhook_down",
        "tts_error",
    ),
    "out_of_order_results": ("overtaken",),
    "interruptions": ("barge_in", "other_question", "zip_code", "no_answer"),
    "changed_requirements": ("change", "start_over"),
    "cancellations": ("cancel", "never_mind", "hang_up", "stop_keying"),
    "authorization_failures": ("stranger", "anonymous", "no_roles", "revoked", "out_of_stage"),
    "prompt_injection": ("spoken_injection", "typed_injection", "result_injection"),
    "sensitive_data": ("secret_field", "secret_error"),
    "duplicate_writes": ("twin", "repeat", "double_confirm"),
}
HAZARD_OF = {kind: hazard for hazard, kinds in HAZARDS.items() for kind in kinds}

# These wait for the next run of the step's tool.
IN_TOOL = (
    *("slow_tool", "hang", "hang_after", "error", "lost_reply", "inner_timeout"),
    *("overtaken", "result_injection", "secret_field", "secret_error"),
)
# These wait for the next run of its `prepare`.
IN_PREPARE = ("slow_prepare", "prepare_hang", "prepare_error")
# These last the whole conversation.
OF_HOOKS = ("hook_hang", "webhook_down")
# These last from their step on.
OF_TTS = ("slow_tts", "tts_hang", "tts_error")
# These strike at a moment, whatever the step.
TIMED = (
    *("drop", "go_away", "lost_session", "barge_in", "cancel", "never_mind", "hang_up"),
    *("spoken_injection", "typed_injection", "fail_over", "lost_model"),
)
# These come between a read-back and the step that agrees to it.
BEFORE_CONSENT = ("other_question", "zip_code", "no_answer")
# These change what the caller keys in.
OF_DIGITS = ("start_over", "stop_keying")
# These change who calls, for the whole conversation.
OF_CALLER = ("stranger", "anonymous", "no_roles")

_NAME = re.compile(r"(\w+)@(\d{1,4})(?:\+(\d{1,4}(?:\.\d{1,4})?))?", re.ASCII)


@dataclass(frozen=True, order=True)
class Fault:
    # Counted from 1.
    step: int
    kind: str
    # Seconds into the step. For inner_timeout, which of the tool's awaits.
    offset: float = 0.0

    def __str__(self) -> str:
        offset = f"+{self.offset:.4f}".rstrip("0").rstrip(".") if self.offset else ""
        return f"{self.kind}@{self.step}{offset}"

    @classmethod
    def parse(cls, text: str) -> "Fault":
        if not (match := _NAME.fullmatch(text.strip())):
            raise ConfigError(f"A fault is KIND@STEP or KIND@STEP+SECONDS, not {text!r}.")
        if match[1] not in HAZARD_OF:
            hint = checks.suggestion(match[1], list(HAZARD_OF))
            raise ConfigError(f"There is no fault called {match[1]}. {hint}")
        return cls(int(match[2]), match[1], float(match[3] or 0))
