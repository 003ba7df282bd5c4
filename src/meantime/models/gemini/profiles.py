"""What each model accepts on each back end. A new quirk is a column here, not a client flag."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from meantime.core.calls import Blocking
from meantime.core.protocols.model import Capabilities

TextChannel = Literal["client_content", "realtime"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    name: str
    blocking: Blocking
    # The values of a declaration's `behavior` that may be sent.
    behaviors: tuple[str, ...]
    scheduling: Literal["honoured", "unknown", "refused"]
    thinking: Literal["none", "budget", "optional", "level_required"]
    # 3.x has both built in, and closes the socket on the old switches.
    affective_dialog: bool = False
    proactivity: bool = False
    refused_tools: tuple[str, ...] = ("codeExecution", "urlContext")
    history_config: bool = True
    function_parts_in_history: bool = True
    signals_activity: bool = True
    # Whether it may leave speech unanswered on purpose.
    chooses_silence: bool = True
    needs_activity_opt_in: bool = False
    text_channel: TextChannel = "client_content"
    # Silence is left out, and an image counts though it was sent between turns.
    turn_coverage: str | None = "TURN_INCLUDES_AUDIO_ACTIVITY_AND_ALL_VIDEO"
    locations: tuple[str, ...] | None = None

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(
            # The conventions' value where the back end may be either of Google's two.
            provider="gcp.gen_ai",
            blocking=self.blocking,
            schedules_results=self.scheduling == "honoured",
            signals_speech=self.signals_activity,
            may_stay_silent=self.chooses_silence,
        )


_3_8 = Profile(
    name="3.8",
    blocking="per_tool",
    behaviors=("BLOCKING", "NON_BLOCKING"),
    scheduling="honoured",
    thinking="none",
)
_THINKING = Profile(
    name="3.8 extended thinking",
    blocking="never",
    behaviors=("NON_BLOCKING",),
    scheduling="refused",
    thinking="level_required",
)
_3_1 = Profile(
    name="3.1",
    blocking="always",
    behaviors=(),
    scheduling="unknown",
    thinking="optional",
    refused_tools=(),
    signals_activity=False,
    chooses_silence=False,
)
_2_5 = Profile(
    name="2.5",
    blocking="per_tool",
    behaviors=("NON_BLOCKING",),
    scheduling="honoured",
    thinking="budget",
    affective_dialog=True,
    proactivity=True,
    refused_tools=("codeExecution",),
    history_config=False,
    turn_coverage=None,
    function_parts_in_history=False,
    signals_activity=False,
    chooses_silence=False,
)
_3_8_LOCATIONS = ("us-central1", "us", "eu")

# Keyed by the profile's name, and whether the back end is Vertex.
_TABLE = {
    **{(profile.name, False): profile for profile in (_3_8, _THINKING, _3_1, _2_5)},
    **{
        (profile.name, True): replace(
            profile, needs_activity_opt_in=True, text_channel="realtime", locations=_3_8_LOCATIONS
        )
        for profile in (_3_8, _THINKING)
    },
    (_3_1.name, True): replace(_3_1, text_channel="realtime"),
    (_2_5.name, True): _2_5,
}
_FAMILIES = {
    r"gemini-3\.8-live-extended-thinking.*": _THINKING,
    r"gemini-3\.8-live.*": _3_8,
    r"gemini-3\.1-flash-live.*": _3_1,
    r"gemini-(2\.5-flash.*(native-audio|live).*|live-2\.5-flash.*)": _2_5,
}


def is_known(model: str) -> bool:
    return _family(model) is not None


def profile_for(model: str, *, vertex: bool, thinking_level: str | None) -> Profile:
    if family := _family(model):
        return _TABLE[family.name, vertex]
    # Newer models are reported to act as 3.8, or as extended thinking once given a level.
    thinks = thinking_level not in (None, "MINIMAL")
    assumed = _TABLE[(_THINKING if thinks else _3_8).name, vertex]
    return replace(assumed, thinking="optional", refused_tools=(), locations=None)


def _family(model: str) -> Profile | None:
    name = model.rpartition("/")[2]
    return next(
        (found for pattern, found in _FAMILIES.items() if re.fullmatch(pattern, name)), None
    )
