"""Settings that the service would refuse, caught before dialling and with the remedy."""

from collections.abc import Iterable, Iterator

from meantime.core.calls import Declaration, Scheduling
from meantime.core.errors import ConfigError
from meantime.core.text import Json, lookup
from meantime.models.gemini.endpoint import Endpoint
from meantime.models.gemini.profiles import Profile

_HUMMING_TEMPERATURE = 0.3
_UNSUPPORTED_GENERATION = (
    "responseSchema",
    "responseJsonSchema",
    "responseMimeType",
    "responseLogprobs",
    "logprobs",
    "stopSequences",
    "routingConfig",
    "audioTimestamp",
)


def check_settings(model: str, fields: Json, profile: Profile, endpoint: Endpoint) -> None:
    _refuse(model, [*_by_model(fields, profile), *_by_back_end(fields, profile, endpoint)])


def doubts(fields: Json, profile: Profile, endpoint: Endpoint) -> Iterator[str]:
    """Settings that may work, and that Google does not list or advises against."""
    if endpoint.vertex and profile.locations and endpoint.location not in profile.locations:
        listed = ", ".join(profile.locations)
        yield f"Google lists it in {listed}, and it may not be served in {endpoint.location}."
    temperature = lookup(fields, "generationConfig.temperature")
    if isinstance(temperature, int | float) and temperature <= _HUMMING_TEMPERATURE:
        yield "So low a temperature can make the voice hum without end. Use 0.7 or more."


def check_for_model(model: str, fields: Json, profile: Profile) -> None:
    _refuse(model, list(_by_model(fields, profile)))


def check_tools(
    model: str, fields: Json, profile: Profile, tools: Iterable[Declaration], *, vertex: bool
) -> None:
    searches = any(lookup(tool, "googleSearch") is not None for tool in fields.get("tools", ()))
    for tool in tools:
        if vertex and searches:
            problem = "Vertex AI refuses google_search beside functions. Search from a tool."
        elif tool.blocking and profile.blocking == "never":
            problem = f"no tool can block. Set blocking=False on {tool.name}."
        elif tool.scheduling is not Scheduling.WHEN_IDLE and profile.scheduling == "refused":
            problem = f"results cannot be scheduled. Remove scheduling from {tool.name}."
        else:
            continue
        raise ConfigError(f"{model}: {problem}")


def _refuse(model: str, problems: list[str]) -> None:
    if problems:
        raise ConfigError(f"{model}: {' '.join(problems)}")


def _by_model(fields: Json, profile: Profile) -> Iterator[str]:
    generation = fields["generationConfig"]
    if not isinstance(generation, dict):
        raise ConfigError("setup's generation_config must be a mapping.")
    if [str(modality).upper() for modality in generation["responseModalities"]] != ["AUDIO"]:
        yield "It answers only in audio. Remove response_modalities and read Transcript events."
    if "enableAffectiveDialog" in generation and not profile.affective_dialog:
        yield "Remove enable_affective_dialog, which is refused even when false."
    if "proactivity" in fields and not profile.proactivity:
        yield "Remove proactivity, which this model does not let you set."
    for name in _UNSUPPORTED_GENERATION:
        if name in generation:
            yield f"Remove {name}, which the Live API does not take."
    for name in profile.refused_tools:
        if any(lookup(tool, name) is not None for tool in fields.get("tools", ())):
            yield f"It does not support {name}. Do that work in a tool of your own."
    voice = lookup(generation, "speechConfig.voiceConfig.prebuiltVoiceConfig.voiceName")
    if isinstance(voice, str) and voice != voice.capitalize():
        yield f"Voice names are capitalised, as in Kore or Puck, and {voice!r} is not."
    if "thinkingConfig" in generation or profile.thinking == "level_required":
        yield from _thinking(generation.get("thinkingConfig"), profile)


def _thinking(config: object, profile: Profile) -> Iterator[str]:
    level, budget = lookup(config, "thinkingLevel"), lookup(config, "thinkingBudget")
    if profile.thinking == "none":
        yield "It takes no thinking settings. Remove them, or use the extended-thinking model."
    elif profile.thinking == "budget" and level:
        yield "It takes no thinking_level. Set thinking_config's thinking_budget through setup=."
    elif profile.thinking == "level_required":
        if str(level).upper() not in ("LOW", "MEDIUM", "HIGH"):
            yield "Set thinking_level to low, medium or high."
        if budget is not None:
            yield "Remove thinking_budget; thinking_level replaces it."


def _by_back_end(fields: Json, profile: Profile, endpoint: Endpoint) -> Iterator[str]:
    if endpoint.vertex:
        if endpoint.location == "global" and profile.locations:
            yield f"It is not served from global. Use {', '.join(profile.locations)}."
        return
    if "proactivity" in fields and profile.proactivity and endpoint.api_version != "v1alpha":
        yield "proactivity needs api_version='v1alpha'."
    if "explicitVadSignal" in fields:
        yield "Remove explicit_vad_signal, which only Vertex AI takes."
