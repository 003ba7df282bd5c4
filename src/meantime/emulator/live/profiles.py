"""The two back ends, and how each model behaves on them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from meantime.emulator.live.wire import POLICY, Message, Refusal

_PATH = re.compile(
    r"/ws/google\.(?:ai\.generativelanguage\.(?P<developer>v1|v1beta|v1alpha)"
    r"\.GenerativeService\.BidiGenerateContent(?:Constrained)?"
    r"|cloud\.aiplatform\.(?P<vertex>v1|v1beta1)\.LlmBidiService/BidiGenerateContent)$"
)


@dataclass(frozen=True, slots=True)
class Endpoint:
    vertex: bool
    version: str


def endpoint_at(path: str) -> Endpoint | None:
    path = path.partition("?")[0]
    if path == "/":
        # Google's SDK, in Vertex mode with no credentials, dials its base URL as it stands.
        return Endpoint(vertex=True, version="v1beta1")
    if match := _PATH.search(path):
        return Endpoint(bool(match["vertex"]), match["vertex"] or match["developer"])
    return None


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """One model's habits. The defaults are those of 3.8."""

    # What it accepts.
    thinking_levels: frozenset[str | None] = frozenset({None})
    thinking_budget: bool = True
    affective_dialog: Literal["accepted", "refused", "fails_on_send"] = "fails_on_send"
    always_proactive: bool = True
    code_execution: bool = False
    rich_history: bool = True
    reads_result_media: bool = True
    media_chunks: Literal["accepted", "refused", "dropped"] = "dropped"
    refuses_empty_activity: bool = True
    needs_trailing_audio: bool = True
    """Only silence ends the caller's speech; `audioStreamEnd` does not."""

    # How it calls tools.
    blocks: Literal["always", "by_default", "on_request", "never"] = "on_request"
    thinks_in_background: bool = False
    """Calls come between turns, results cannot be scheduled, and turns end with a status."""
    ends_turn_on_result: bool = False
    filler_follows_call: bool = False
    talks_over_caller: bool = False
    speaks_repeated_result: bool = True
    sweeps: bool = True

    # What its frames look like.
    voice_activity: bool = True
    empty_frames: bool = True
    handle_after_setup: bool = True
    """One handle comes whether or not the setup asked for any."""
    withholds_handles: bool = False
    """The session is not resumable while it generates or has a call open."""
    fragments_transcripts: bool = False
    """Transcripts come only on request, in pieces, in messages of their own."""

    def is_blocking(self, behavior: str | None) -> bool:
        if self.blocks == "by_default":
            return behavior != "NON_BLOCKING"
        return self.blocks == "always" or (self.blocks == "on_request" and behavior == "BLOCKING")


_THINKING = frozenset({"LOW", "MEDIUM", "HIGH"})

LIVE_3_8 = Profile()
EXTENDED_THINKING = Profile(
    thinking_levels=_THINKING, thinking_budget=False, blocks="never", thinks_in_background=True
)
LIVE_3_1 = Profile(
    thinking_levels=_THINKING | {None, "MINIMAL"},
    affective_dialog="refused",
    always_proactive=False,
    code_execution=True,
    media_chunks="refused",
    refuses_empty_activity=False,
    needs_trailing_audio=False,
    blocks="always",
    speaks_repeated_result=False,
    sweeps=False,
    empty_frames=False,
    handle_after_setup=False,
)
NATIVE_AUDIO_2_5 = replace(
    LIVE_3_1,
    thinking_levels=frozenset({None}),
    affective_dialog="accepted",
    code_execution=False,
    rich_history=False,
    reads_result_media=False,
    media_chunks="accepted",
    blocks="by_default",
    filler_follows_call=True,
    talks_over_caller=True,
    voice_activity=False,
    withholds_handles=True,
    fragments_transcripts=True,
)
VERTEX_2_5 = replace(NATIVE_AUDIO_2_5, ends_turn_on_result=True)

_MODELS = {
    r"gemini-3\.8-live(-preview)?": LIVE_3_8,
    r"gemini-3\.8-live-extended-thinking(-preview)?": EXTENDED_THINKING,
    r"gemini-3\.1-flash-live(-preview)?": LIVE_3_1,
    r"gemini-(live-)?2\.5-flash(-preview)?-native-audio(-[\w-]+)?": NATIVE_AUDIO_2_5,
}
_VERSIONED = re.compile(r"gemini-(\d{1,3})(?:\.(\d{1,3}))?(?:-[a-z]+){0,3}-live(?:-[\w-]+)?")


def thinking_level(setup: Message) -> str | None:
    level = setup.get("generationConfig", {}).get("thinkingConfig", {}).get("thinkingLevel")
    return None if level == "THINKING_LEVEL_UNSPECIFIED" else level


def profile_for(setup: Message, endpoint: Endpoint) -> Profile:
    model: str = setup.get("model", "")
    prefix, _, name = model.rpartition("/")
    profile = _by_name(name, thinking_level(setup))
    if endpoint.vertex:
        if name == "gemini-live-2.5-flash":
            return VERTEX_2_5
        regional = profile in (LIVE_3_8, EXTENDED_THINKING)
        if profile and not (regional and "/locations/global/" in model):
            return profile
        raise Refusal(f"Publisher Model `{name}` was not found at `{prefix}`.", POLICY)
    if profile and prefix == "models":
        return profile
    raise Refusal(
        f"{model} is not found for API version {endpoint.version}, "
        "or is not supported for bidiGenerateContent.",
        POLICY,
    )


def _by_name(name: str, level: str | None) -> Profile | None:
    for pattern, profile in _MODELS.items():
        if re.fullmatch(pattern, name):
            return profile
    match = _VERSIONED.fullmatch(name)
    is_newer = match and (int(match[1]), int(match[2] or 0)) > (3, 8)
    # gemini-live-1 and its successors are numbered apart from Gemini's versions.
    if not (is_newer or re.fullmatch(r"gemini-live-\d{1,3}", name)):
        return None
    # gemini-4-live is reported to be both models in one, chosen by the thinking level.
    if level in _THINKING or "extended-thinking" in name:
        return EXTENDED_THINKING
    return replace(LIVE_3_8, thinking_levels=frozenset({None, "MINIMAL"}))
