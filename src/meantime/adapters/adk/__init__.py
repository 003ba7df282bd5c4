"""The engine's tools in a live agent of Google's Agent Development Kit."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any

import msgspec
from google.adk.agents import BaseAgent, LiveRequest, LiveRequestQueue, LlmAgent, RunConfig
from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.planners import BuiltInPlanner
from google.adk.runners import Runner
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from meantime.adapters._shared import compatibility, genai_types
from meantime.adapters._shared.bridge import Bridge
from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.adapters._shared.read_ahead import ReadAhead
from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.core.pcm import INPUT_RATE
from meantime.core.protocols import model_events
from meantime.core.text import Json
from meantime.models.gemini import incoming
from meantime.models.gemini.model import DEFAULT_MODEL
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.event_callback import OnEvent

__all__ = ["Tools", "Toolset"]

_ADK = compatibility.Framework(name="ADK", sees_cancellations=False)
_RUN: ContextVar["_Run"] = ContextVar("meantime's ADK run")


class Toolset(BaseToolset):
    """Put it in an agent's `tools`. It holds no state, so the agent can serve many callers."""

    def __init__(self) -> None:
        # BaseToolset's prefix and filter would part the tools from the names in their outcomes.
        super().__init__()

    async def get_tools(self, readonly_context: ReadonlyContext | None = None) -> list[BaseTool]:
        run = _RUN.get(None)
        return list(run.tools.values()) if run else []

    async def process_llm_request(
        self, *, tool_context: ToolContext, llm_request: LlmRequest
    ) -> None:
        # ADK would swallow this error in get_tools, and run the agent without its tools.
        if _RUN.get(None) is None:
            raise ConfigError(
                "This agent has meantime's Toolset, which must know who is calling. In place of "
                "the runner's own method, use Tools(engine, runner, caller=...).run_live()."
            )


class Tools(Bridge):
    """One conversation with the agent of `runner`, which must have a `Toolset`.

    Args:
        caller: Who is on the line.
        confirm_by: `keypad` if you will call `press`, `tap` if you will call `confirm`, or both.
        on_event: A function, plain or async, that gets each of `meantime.events` except audio.
    """

    def __init__(
        self,
        engine: Engine,
        runner: Runner,
        *,
        caller: Caller,
        confirm_by: str | Iterable[str] = (),
        on_event: OnEvent | None = None,
    ) -> None:
        if not isinstance(runner, Runner):
            raise ConfigError(f"Tools takes ADK's Runner, not a {type(runner).__name__}.")
        self._engine, self._runner = engine, runner
        self._agents = list(_with_toolset(runner.agent))
        self._model = _model_of(self._agents)
        self._confirm_by = checks.strings("confirm_by", confirm_by)
        self._has_run = False
        thinking = _thinking(self._agents[0])
        profile = compatibility.profile_of(
            self._model, vertexai=False, settings=_settings(thinking)
        )
        super().__init__(
            FrameworkDriver(
                engine,
                caller,
                _ADK,
                self._model,
                profile,
                confirm_by=self._confirm_by,
                on_event=on_event,
            )
        )

    def run_live(
        self,
        *,
        user_id: str,
        session_id: str,
        live_request_queue: LiveRequestQueue,
        run_config: RunConfig | None = None,
    ) -> AsyncGenerator[Event]:
        """As `Runner.run_live`. It also ends when a tool hangs up or transfers the call."""
        if self._has_run:
            raise RuntimeError("Tools serves one conversation. Make another for the next.")
        config = run_config or RunConfig()
        for agent in self._agents:
            settings = _settings(_thinking(agent), config)
            compatibility.profile_of(self._model, vertexai=False, settings=settings)
        hears = bool(config.input_audio_transcription and config.output_audio_transcription)
        compatibility.check_consent(self._engine, _ADK, self._confirm_by, hears=hears)
        self._has_run = True
        run = _Run(self._driver, live_request_queue)
        return run.follow(
            self._runner.run_live(
                user_id=user_id, session_id=session_id, live_request_queue=run, run_config=config
            )
        )


class _Run(LiveRequestQueue):
    """Stands on both sides of the runner: it reads its events, and is its queue of requests."""

    def __init__(self, driver: FrameworkDriver, requests: LiveRequestQueue) -> None:
        super().__init__()
        self.loop = asyncio.get_running_loop()
        declared = (
            genai_types.declared(declaration, driver.profile) for declaration in driver.declarations
        )
        self.tools = {function.name: _Tool(function, self) for function in declared}
        self._driver, self._requests = driver, requests
        self._scheduling: dict[str | None, types.FunctionResponseScheduling | None] = {}
        self._other_calls: set[str | None] = set()
        self._sender: asyncio.Task[Any] | None = None
        self._heard_fragments = False
        self._grounding: types.GroundingMetadata | None = None

    async def follow(self, events: AsyncGenerator[Event]) -> AsyncGenerator[Event]:
        read_ahead = ReadAhead(self._driver, self._read(events), self._signals)
        forwarder = asyncio.create_task(self._forward(), name="meantime ADK forwarder")
        try:
            self._driver.start(self._send_notice, on_end=self._hang_up, busy=self._is_busy)
            async for event in read_ahead:
                yield event
        finally:
            forwarder.cancel()
            await read_ahead.close()
            await asyncio.wait([forwarder])

    async def call(self, call_id: str | None, name: str, arguments: Json) -> Json:
        answer = await self._driver.call(call_id, name, arguments)
        [response] = genai_types.responses([answer], self._driver.profile)
        self._scheduling[call_id] = response.scheduling
        return response.response or {}

    async def get(self) -> LiveRequest:
        # No event tells of a reconnection, but each connection has its own task to read this.
        if (sender := asyncio.current_task()) and sender is not self._sender:
            self._sender = sender
            sender.add_done_callback(self._connection_ended)
            self._driver.coordinator.advance()
        request = await super().get()
        # A tool can only return its result, and the scheduling goes beside that.
        for part in (request.content and request.content.parts) or ():
            if (response := part.function_response) and response.id in self._scheduling:
                response.scheduling = self._scheduling.pop(response.id)
        return request

    def _connection_ended(self, sender: asyncio.Task[Any]) -> None:
        if self._sender is sender:
            self._sender = None
        if not self.closed:
            self._other_calls.clear()
            self._driver.coordinator.disconnected()

    def _is_busy(self) -> bool:
        return self._sender is None or self.closed or bool(self._other_calls)

    async def _send_notice(self, text: str) -> None:
        self.send_content(types.UserContent(text))

    def _hang_up(self, reason: str) -> None:
        self._requests.close()

    async def _forward(self) -> None:
        while not self.closed:
            request = await self._requests.get()
            if request.activity_start or request.activity_end:
                self._driver.on_model_events(
                    [model_events.CallerActivity(bool(request.activity_start))]
                )
            self.send(self._without_keys(request))

    def _without_keys(self, request: LiveRequest) -> LiveRequest:
        blob = request.blob
        if not (blob and blob.data and (blob.mime_type or "").startswith("audio/")):
            return request
        rate = re.search(r"rate=([1-9]\d{3,5})", blob.mime_type or "")
        data = self._driver.coordinator.digits.audible(
            blob.data, int(rate[1]) if rate else INPUT_RATE
        )
        return request.model_copy(update={"blob": blob.model_copy(update={"data": data})})

    async def _read(self, events: AsyncGenerator[Event]) -> AsyncGenerator[Event]:
        _RUN.set(self)
        async with aclosing(events):
            async for event in events:
                self._follow_other_calls(event)
                yield event

    def _follow_other_calls(self, event: Event) -> None:
        """A notice would cancel a call to one of the agent's own tools."""
        self._other_calls |= {c.id for c in event.get_function_calls() if c.name not in self.tools}
        if answered := self._other_calls & {r.id for r in event.get_function_responses()}:
            self._other_calls -= answered
            self._driver.coordinator.expect_reply()

    def _signals(self, event: Event) -> list[model_events.ModelEvent]:
        heard, said = event.input_transcription, event.output_transcription
        # ADK repeats a transcript whole after its fragments. On 3.x the caller's has none.
        if heard:
            repeated = self._heard_fragments and not event.partial
            self._heard_fragments = bool(event.partial)
            heard = None if repeated else heard
        # It repeats the grounding too, up to the end of the turn.
        grounding = (
            event.grounding_metadata if event.grounding_metadata != self._grounding else None
        )
        self._grounding = None if event.turn_complete else grounding or self._grounding
        parts = (event.content and event.content.parts) or ()
        message = types.LiveServerMessage(
            voice_activity=event.voice_activity,
            server_content=types.LiveServerContent(
                model_turn=types.Content(parts=[part for part in parts if part.inline_data]),
                input_transcription=heard,
                output_transcription=said if event.partial else None,
                interrupted=event.interrupted,
                turn_complete=event.turn_complete,
                turn_complete_reason=event.turn_complete_reason,
                grounding_metadata=grounding,
                interaction_status=event.interaction_status,
            ),
        )
        signals = genai_types.signals(message)
        if event.usage_metadata:
            usage = {"usageMetadata": _fields(event.usage_metadata)}
            signals += incoming.events_in(incoming.decode(msgspec.json.encode(usage)))
        return signals


class _Tool(BaseTool):
    def __init__(self, function: types.FunctionDeclaration, run: _Run) -> None:
        super().__init__(
            name=function.name or "",
            description=function.description or "",
            behavior=function.behavior,
        )
        self._function, self._run = function, run

    def _get_declaration(self) -> types.FunctionDeclaration:
        # BaseTool documents this method as the one that a subclass declares itself with.
        return self._function.model_copy(deep=True)

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Json:
        # With tool_thread_pool_config, ADK calls this on another thread's loop.
        call = self._run.call(tool_context.function_call_id, self.name, args)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._run.loop))


def _with_toolset(agent: object) -> Iterator[LlmAgent]:
    if isinstance(agent, LlmAgent) and any(isinstance(tool, Toolset) for tool in agent.tools):
        yield agent
    for child in agent.sub_agents if isinstance(agent, BaseAgent) else ():
        yield from _with_toolset(child)


def _model_of(agents: list[LlmAgent]) -> str:
    if not agents:
        raise ConfigError("No agent of this runner has meantime's tools. Give one a Toolset().")
    models = set()
    for agent in agents:
        owner: BaseAgent | None = agent
        while owner and not getattr(owner, "model", None):
            owner = owner.parent_agent
        if not isinstance(owner, LlmAgent):
            raise ConfigError(f"Give {agent.name} a model, such as {DEFAULT_MODEL}.")
        models.add(owner.model if isinstance(owner.model, str) else owner.model.model)
    if len(models) > 1:
        raise ConfigError(
            f"Agents with a Toolset must share a model, not {' and '.join(sorted(models))}."
        )
    return models.pop()


def _thinking(agent: LlmAgent) -> types.ThinkingConfig | None:
    if isinstance(agent.planner, BuiltInPlanner):
        return agent.planner.thinking_config
    return agent.generate_content_config.thinking_config if agent.generate_content_config else None


def _settings(thinking: types.ThinkingConfig | None, config: RunConfig | None = None) -> Json:
    """ADK would drop the last two for a 3.x model without a word."""
    generation = types.GenerationConfig(
        thinking_config=thinking,
        enable_affective_dialog=config.enable_affective_dialog if config else None,
    )
    proactivity = config.proactivity if config else None
    return _fields(types.LiveClientSetup(generation_config=generation, proactivity=proactivity))


def _fields(value: Any) -> Json:
    fields: Json = value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return fields
