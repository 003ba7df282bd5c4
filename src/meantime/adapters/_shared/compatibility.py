"""What a framework cannot guarantee is refused or warned of before the conversation begins."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from meantime.core import checks
from meantime.core.calls import Blocking, Declaration
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Capabilities
from meantime.core.text import Json, lookup
from meantime.models.gemini import refusals
from meantime.models.gemini.profiles import Profile, profile_for
from meantime.runtime.engine import Engine
from meantime.tools.context_use import collects_digits

log = logging.getLogger("meantime")

_UNENFORCED = ("max_seconds", "max_tokens", "max_dollars")
_WARNED: WeakKeyDictionary[Engine, set[str]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True, kw_only=True)
class Framework:
    name: str
    sees_cancellations: bool
    # Whether the caller's audio passes through the adapter, which can then mute it.
    passes_audio: bool = True
    # Set where the framework declares every tool alike.
    blocking: Blocking | None = None


def profile_of(model: str, *, vertexai: bool, settings: Json | None = None) -> Profile:
    """Raises ConfigError for `settings`, in the setup message's spelling, that would be refused."""
    if not (isinstance(model, str) and model):
        raise ConfigError(f"model is a model's id, such as gemini-3.8-live, not {model!r}.")
    level = lookup(settings, "generationConfig.thinkingConfig.thinkingLevel")
    profile = profile_for(model, vertex=vertexai, thinking_level=level and str(level).upper())
    if settings is not None:
        generation = {"responseModalities": ["AUDIO"]} | settings.get("generationConfig", {})
        refusals.check_for_model(model, settings | {"generationConfig": generation}, profile)
    return profile


def declarations(
    engine: Engine, framework: Framework, model: str, profile: Profile
) -> list[Declaration]:
    if not isinstance(engine, Engine):
        raise ConfigError(f"An adapter takes an Engine, not a {type(engine).__name__}.")
    declared = list(
        engine._toolbox.declarations(capabilities(framework, profile).blocking).values()
    )
    refusals.check_tools(model, {}, profile, declared, vertex=False)
    return declared


def capabilities(framework: Framework, profile: Profile) -> Capabilities:
    blocking = (
        (framework.blocking or "per_tool") if profile.blocking == "per_tool" else profile.blocking
    )
    return replace(profile.capabilities, blocking=blocking)


def check_consent(
    engine: Engine, framework: Framework, confirm_by: str | Iterable[str], *, hears: bool
) -> frozenset[str]:
    """`confirm_by` is what the application passes on. Speech counts if there are transcripts."""
    ways = {
        checks.choice("confirm_by", way, ("keypad", "tap"))
        for way in checks.strings("confirm_by", confirm_by)
    } | ({"speech"} if hears else set())
    if verbatim := engine._toolbox.verbatim:
        raise ConfigError(
            f"{verbatim[0]} has Confirm(verbatim=True), but inside {framework.name} meantime "
            "neither plays audio nor can keep the model from speaking. Leave verbatim out, or "
            "run the tool in an Agent with tts=."
        )
    for tool in engine._toolbox:
        needed = tool.policy.confirm_by
        if needed and not needed & ways:
            raise ConfigError(
                f"{tool.name} is confirmed by {' or '.join(sorted(needed))}, which does not reach "
                f"meantime from {framework.name} here. Pass confirm_by='keypad' and call press(), "
                "or confirm_by='tap' and call confirm(), or let the tool take a spoken yes with "
                "Confirm(by='speech')" + ("." if hears else " and turn on both transcripts.")
            )
    return frozenset(ways)


def check_digits(engine: Engine, framework: Framework, ways: frozenset[str]) -> str | None:
    """Returns why no digits can be collected, if so. Raises it if a tool is seen to need them."""
    if not framework.passes_audio:
        why = (
            f"inside {framework.name} the caller's audio does not pass through meantime, so the "
            "model would hear the keys. Use Agent, or the Pipecat, LiveKit or ADK adapter."
        )
    elif "keypad" not in ways:
        why = (
            f"no keys reach meantime from {framework.name} here. Pass confirm_by='keypad' and "
            "call press()."
        )
    else:
        return None
    for tool in engine._toolbox:
        if collects_digits(tool.function):
            raise ConfigError(f"{tool.name} collects digits, and {why}")
    return f"ctx.collect_digits cannot work: {why}"


def warn_of_gaps(engine: Engine, framework: Framework) -> None:
    gaps = []
    if any(tool.policy.guard != "off" for tool in engine._toolbox):
        gaps.append(
            "there is no claim guard: only the system instruction stops the agent from stating "
            "a result that it does not have"
        )
    if any(tool.options.get("waiting") for tool in engine._toolbox):
        gaps.append("the tools' waiting lines are not spoken")
    if limits := [name for name in _UNENFORCED if getattr(engine._limits, name) is not None]:
        gaps.append(f"nothing enforces {' or '.join(limits)}")
    for gap in gaps:
        warn_once(engine, f"Inside {framework.name}, {gap}.")


def warn_once(engine: Engine, message: str) -> None:
    warned = _WARNED.setdefault(engine, set())
    if message not in warned:
        warned.add(message)
        log.warning("%s", message)
