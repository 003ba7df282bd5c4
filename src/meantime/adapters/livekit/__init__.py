"""The engine's tools in a LiveKit Agents session on Gemini Live."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from google.genai import types
from livekit.agents import AgentSession, llm
from livekit.agents.utils import is_given
from livekit.plugins.google import realtime

from meantime.adapters._shared import compatibility
from meantime.adapters._shared.bridge import Bridge
from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.adapters.livekit._session import Link
from meantime.core.caller import Caller
from meantime.core.calls import Blocking, Declaration, Scheduling
from meantime.core.errors import ConfigError
from meantime.models.gemini.model import DEFAULT_MODEL
from meantime.models.gemini.parameters import respelled
from meantime.models.gemini.profiles import Profile
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.event_callback import OnEvent

__all__ = ["RealtimeModel", "Tools"]


class RealtimeModel(realtime.RealtimeModel):
    """The Google plugin's model, with the same options, for one `AgentSession`.

    It raises ConfigError for settings that the model would refuse. The plugin's own class does
    not show its settings, or its connections.
    """

    def __init__(self, *, model: str = DEFAULT_MODEL, **options: Any) -> None:
        given = {name: value for name, value in options.items() if is_given(value)}
        profile = compatibility.profile_of(model, vertexai=False, settings=_settings(given))
        self._blocking = _blocking(model, profile, given.get("tool_behavior"))
        super().__init__(model=model, **options)
        # The plugin sends no scheduling to Vertex AI, and does not see the caller start to speak.
        scheduling = "unknown" if self.provider == "Vertex AI" else profile.scheduling
        self._profile = replace(profile, scheduling=scheduling, signals_activity=False)
        self._transcribes = (
            self.capabilities.user_transcription
            and given.get("output_audio_transcription", True) is not None
        )
        listening = given.get("realtime_input_config") or types.RealtimeInputConfig()
        self._interruptible = listening.activity_handling != types.ActivityHandling.NO_INTERRUPTION
        self._link: Link | None = None
        self._has_connected = False

    def session(self, **options: Any) -> Any:
        connection = super().session(**options)
        self._has_connected = True
        if self._link:
            self._link.follow(connection)
        return connection


class Tools(Bridge):
    """One conversation. Make it before `session.start`, and give `toolset` to the agent.

    Args:
        session: Its `llm` must be this module's `RealtimeModel`.
        caller: Who is on the line.
        confirm_by: `keypad` if you will call `press`, `tap` if you will call `confirm`, or both.
        on_event: A function, plain or async, that gets each of `meantime.events` except audio.
    """

    def __init__(
        self,
        engine: Engine,
        session: AgentSession[Any],
        *,
        caller: Caller,
        confirm_by: str | Iterable[str] = (),
        on_event: OnEvent | None = None,
    ) -> None:
        model = session.llm if isinstance(session, AgentSession) else None
        if not isinstance(model, RealtimeModel):
            raise ConfigError(
                "Tools takes an AgentSession whose llm is meantime.adapters.livekit.RealtimeModel, "
                "which has the same options as the Google plugin's."
            )
        if model._link or model._has_connected:
            raise ConfigError(
                "This RealtimeModel is already in use. Make one for each AgentSession, and make "
                "Tools before session.start()."
            )
        framework = compatibility.Framework(
            name="LiveKit", sees_cancellations=False, blocking=model._blocking
        )
        driver = FrameworkDriver(
            engine,
            caller,
            framework,
            model.model,
            model._profile,
            confirm_by=confirm_by,
            hears=model._transcribes,
            on_event=on_event,
        )
        _check_fit(engine, model, driver)
        super().__init__(driver)
        tools = [_declare(declaration) for declaration in driver.declarations]
        self.toolset = llm.Toolset(id="meantime", tools=tools)
        model._link = Link(driver, session, model._blocking)


def _declare(declaration: Declaration) -> llm.Tool:
    async def refuse(raw_arguments: dict[str, object]) -> None:
        raise llm.ToolError(
            f"{declaration.name} runs only on the session's own RealtimeModel. Nothing was done."
        )

    # The plugin takes upper-case types only as members of the SDK's enum.
    parameters = types.Schema.model_validate(respelled(declaration.parameters))
    schema = {
        "name": declaration.name,
        "description": declaration.description,
        "parameters": parameters.model_dump(by_alias=True, exclude_none=True),
    }
    return llm.function_tool(refuse, raw_schema=schema)


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    proactive = options.get("proactivity")
    setup = types.LiveClientSetup(
        generation_config=types.GenerationConfig(
            thinking_config=options.get("thinking_config"),
            enable_affective_dialog=options.get("enable_affective_dialog"),
        ),
        proactivity=None if proactive is None else types.ProactivityConfig(),
    )
    return setup.model_dump(mode="json", by_alias=True, exclude_none=True)


def _blocking(model: str, profile: Profile, behavior: types.Behavior | None) -> Blocking:
    if behavior is None:
        # Where a model can be told to block, it does not unless told.
        waits = profile.blocking != "never" and "BLOCKING" not in profile.behaviors
        return "always" if waits else "never"
    if behavior not in profile.behaviors:
        raise ConfigError(f"{model}: Remove tool_behavior, since it refuses {behavior.value}.")
    return "always" if behavior == types.Behavior.BLOCKING else "never"


def _check_fit(engine: Engine, model: RealtimeModel, driver: FrameworkDriver) -> None:
    for tool in engine._toolbox:
        if "speech" in tool.policy.confirm_by and not model._interruptible:
            raise ConfigError(
                f"{tool.name} takes a spoken yes, and with NO_INTERRUPTION LiveKit cannot tell one "
                "that was said over the read-back. Remove that, or use Confirm(by='keypad')."
            )
    if any(tool.policy.is_write for tool in engine._toolbox):
        driver.warn_once(
            "Inside LiveKit, the caller is noticed only when they interrupt or a transcript comes, "
            "so the notice of a write's outcome may cut across them."
        )
    if spoken := [tool.name for tool in engine._toolbox if "speech" in tool.policy.confirm_by]:
        driver.warn_once(
            "Inside LiveKit, a yes is timed by its transcript, so one that began just before a "
            f"read-back ended may confirm {', '.join(spoken)}. Confirm(by='keypad') rules that out."
        )
    wanted = engine._toolbox.declarations(model._profile.blocking)
    if changed := [d.name for d in driver.declarations if d.blocking != wanted[d.name].blocking]:
        driver.warn_once(
            "LiveKit declares every tool with the model's tool_behavior, so the model will "
            f"{'wait' if model._blocking == 'always' else 'not wait'} for {', '.join(changed)}."
        )
    if urgent := [d.name for d in driver.declarations if d.scheduling is Scheduling.INTERRUPT]:
        driver.warn_once(f"Inside LiveKit, the results of {', '.join(urgent)} do not interrupt.")
