"""The engine's tools in a Pipecat pipeline whose model is Gemini Live."""

import asyncio
from collections import deque
from collections.abc import Coroutine, Iterable
from dataclasses import replace
from typing import Any

from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames import frames
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
from pipecat.services.llm_service import FunctionCallParams
from pipecat.transports.base_output import BaseOutputTransport
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from meantime.adapters._shared import compatibility
from meantime.adapters._shared.bridge import Bridge
from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.adapters._shared.inferred_cancellations import CUT_SHORT
from meantime.adapters.pipecat._playout import Speaker
from meantime.adapters.pipecat._reconnection import RECONNECT_SECONDS, Link, Schema
from meantime.core.caller import Caller
from meantime.core.calls import Answer, Scheduling, ToolCall
from meantime.core.errors import ConfigError
from meantime.core.protocols import model_events
from meantime.models.gemini.profiles import Profile
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.event_callback import OnEvent

__all__ = ["Tools"]

_PIPECAT = compatibility.Framework(name="Pipecat", sees_cancellations=False)
# Pipecat keeps an unfinished sentence of the caller's for half a second. It could be "no, wait".
_HELD_WORDS_SECONDS = 0.6
_CALLER_STARTS = (frames.VADUserStartedSpeakingFrame, frames.UserStartedSpeakingFrame)
_CALLER_STOPS = (frames.VADUserStoppedSpeakingFrame, frames.UserStoppedSpeakingFrame)
_NO_VAD = (
    "Inside Pipecat, nothing reported the caller's speech before its transcript came. A notice may "
    "cut across them, and a yes that began just before a read-back ended may count. Set "
    "vad_analyzer in LLMUserAggregatorParams."
)


class Tools(Bridge):
    """Adds the engine's tools to `context`, and answers them until the pipeline ends.

    Make one for each conversation, before its pipeline runs.

    Args:
        llm: The pipeline's Gemini Live service.
        context: The pipeline's context. Tools that it already has are kept.
        output: `transport.output()`, which shows what the caller has heard.
        caller: Who is on the line.
        confirm_by: `keypad` if the transport passes on key presses or you will call `press`,
            `tap` if you will call `confirm`, or both.
        on_event: A function, plain or async, that gets each of `meantime.events` except audio.
    """

    def __init__(
        self,
        engine: Engine,
        llm: GeminiLiveLLMService,
        context: LLMContext,
        output: BaseOutputTransport,
        *,
        caller: Caller,
        confirm_by: str | Iterable[str] = (),
        on_event: OnEvent | None = None,
    ) -> None:
        for given, kind, wanted in (
            (llm, GeminiLiveLLMService, "llm takes a GeminiLiveLLMService"),
            (context, LLMContext, "context takes an LLMContext"),
            (output, BaseOutputTransport, "output takes transport.output()"),
        ):
            if not isinstance(given, kind):
                raise ConfigError(f"{wanted}, not a {type(given).__name__}.")
        model = str(llm.settings.model).rpartition("/")[2]
        profile = _profile(model, llm.settings)
        driver = FrameworkDriver(
            engine, caller, _PIPECAT, model, profile, confirm_by=confirm_by, on_event=on_event
        )
        super().__init__(driver)
        self._engine, self._llm, self._context = engine, llm, context
        self._declare()
        self._link = Link(driver)
        self._speaker = Speaker(driver, output)
        self._tasks: set[asyncio.Task[None]] = set()
        self._rousing: asyncio.Task[None] | None = None
        self._interruptions = 0
        self._has_vad = False
        # Frames that the service only passes on, and so are not the model's.
        self._passing: deque[int] = deque(maxlen=64)
        # The open, blocking calls to the application's own tools. A notice would cancel them.
        self._foreign_calls: set[str] = set()
        llm.add_event_handler("on_before_process_frame", self._to_model)
        llm.add_event_handler("on_before_push_frame", self._from_model)

    def _declare(self) -> None:
        driver, had = self._driver, self._context.tools
        had = had if isinstance(had, ToolsSchema) else ToolsSchema([])
        self._names = {declared.name for declared in driver.declarations}
        if twice := sorted(self._names & {schema.name for schema in had.standard_tools}):
            raise ConfigError(
                f"The context already has a tool named {twice[0]}. Rename one of them, or if this "
                "context has served a conversation, make a new one."
            )
        direct = {wrapper.name: wrapper.function for wrapper in had.direct_functions}
        tools = [direct.get(schema.name, schema) for schema in had.standard_tools]
        for declared in driver.declarations:
            tools.append(Schema(declared, self._reconnecting))
            # This flag alone chooses BLOCKING. Without it Pipecat also schedules each result.
            waits = declared.blocking or driver.profile.scheduling != "honoured"
            self._llm.register_function(declared.name, self._called, cancel_on_interruption=waits)
            if not waits and declared.scheduling is Scheduling.INTERRUPT:
                driver.warn_once(
                    f"Inside Pipecat, a result cannot interrupt: {declared.name}'s waits until "
                    "the agent is idle."
                )
        if driver.declarations:
            self._context.set_tools(ToolsSchema(tools, had.custom_tools))

    async def _called(self, params: FunctionCallParams) -> None:
        # A handler that is still running at an interruption is cancelled, and the model is told
        # CANCELLED of a write that goes on. One that has returned can still give its result.
        self._spawn(self._answer(params), f"the answer to {params.function_name}")

    async def _answer(self, params: FunctionCallParams) -> None:
        call = ToolCall(params.tool_call_id, params.function_name, dict(params.arguments))
        interruptions = self._interruptions
        if call.name == self._driver.coordinator.status.tool_awaiting_spoken_yes:
            await asyncio.sleep(_HELD_WORDS_SECONDS)
        if interruptions == self._interruptions:
            answer = await self._driver.call(call.id, call.name, call.arguments)
        else:
            answer = Answer(call, CUT_SHORT, None, None)
        if answer.closes_lost_call:
            await asyncio.sleep(RECONNECT_SECONDS)
        if answer.outcome.status != "pending":
            self._link.sent(answer)
        spoken = answer.scheduling is not Scheduling.SILENT
        properties = frames.FunctionCallResultProperties(run_llm=spoken)
        await params.result_callback(answer.outcome.to_dict(), properties=properties)

    def _to_model(self, llm: GeminiLiveLLMService, frame: frames.Frame) -> None:
        if isinstance(frame, frames.InputAudioRawFrame):
            # Two channels that carry the same sound are one at twice the rate.
            rate = frame.sample_rate * frame.num_channels
            frame.audio = self._driver.coordinator.digits.audible(frame.audio, rate)
            return
        self._passing.append(frame.id)
        if isinstance(frame, frames.StartFrame):
            self._start()
        elif isinstance(frame, frames.InterruptionFrame):
            self._interrupted()
        elif isinstance(frame, _CALLER_STARTS + _CALLER_STOPS):
            self._has_vad = True
            self._driver.on_model_events(
                [model_events.CallerActivity(isinstance(frame, _CALLER_STARTS))]
            )
        elif isinstance(frame, frames.InputDTMFFrame):
            # Tones come from a telephone, which shows no read-back.
            self._driver.coordinator.use_telephone()
            self.press(frame.button.value)
        elif isinstance(frame, frames.InputTextRawFrame) and "meantime" not in frame.metadata:
            self._interruptions += 1
            frame.text = self.typed(frame.text)

    def _from_model(self, llm: GeminiLiveLLMService, frame: frames.Frame) -> None:
        if frame.id in self._passing or frame.broadcast_sibling_id in self._passing:
            return
        if frame.broadcast_sibling_id is not None:
            self._passing.append(frame.id)
        if isinstance(frame, frames.TTSAudioRawFrame):
            self._link.model_replied()
        elif isinstance(frame, frames.TranscriptionFrame):
            if not self._has_vad:
                self._driver.warn_once(_NO_VAD)
            self._driver.on_model_events([model_events.CallerWords(f" {frame.text.strip()}")])
            self._link.proven()
        elif isinstance(frame, frames.InterruptionFrame):
            self._interrupted()
            self._link.proven()
        elif isinstance(frame, frames.FunctionCallsStartedFrame):
            self._link.model_replied()
        elif isinstance(frame, frames.FunctionCallInProgressFrame):
            if frame.function_name not in self._names:
                self._driver.on_model_events([model_events.Calls([])])
                if frame.cancel_on_interruption:
                    self._foreign_calls.add(frame.tool_call_id)
        elif isinstance(frame, frames.FunctionCallResultFrame | frames.FunctionCallCancelFrame):
            self._foreign_calls.discard(frame.tool_call_id)
            self._driver.coordinator.advance()

    def _interrupted(self) -> None:
        self._interruptions += 1
        self._speaker.spoil()
        self._driver.on_model_events([model_events.Interrupted()])

    def _reconnecting(self) -> None:
        if not self._link.is_up or self._driver.coordinator.ended:
            return
        self._speaker.spoil()
        self._link.lost()
        if self._rousing:
            self._rousing.cancel()
        self._rousing = self._spawn(self._link.rouse(self._send_notice), "the reconnect's prompts")

    async def _send_notice(self, text: str) -> None:
        # A reconnect that cannot resume starts again from the context.
        if self._link.is_up:
            self._context.add_message({"role": "developer", "content": text})
        frame = frames.InputTextRawFrame(text)
        frame.metadata["meantime"], frame.append_to_context = True, False
        await self._llm.queue_frame(frame)

    def _start(self) -> None:
        self._llm.pipeline_worker.add_event_handler("on_pipeline_finished", self._close)
        self._driver.start(
            self._send_notice,
            on_end=lambda reason: self._spawn(self._end_pipeline(reason), "the pipeline's end"),
            busy=lambda: bool(self._foreign_calls) or not self._link.is_up,
        )

    async def _end_pipeline(self, reason: str) -> None:
        # on_event gets to transfer the call before the transport hangs it up.
        await self._driver.close()
        await self._llm.pipeline_worker.queue_frame(frames.EndFrame(reason=reason))

    async def _close(self, worker: object, frame: frames.Frame) -> None:
        for task in self._tasks:
            task.cancel()
        await self._driver.close()

    def _spawn(self, work: Coroutine[Any, Any, None], name: str) -> asyncio.Task[None]:
        task = self._engine._running.spawn(work, name)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _profile(model: str, settings: Any) -> Profile:
    """Raises ConfigError if the model would refuse what Pipecat makes of these settings."""
    thinking = settings.thinking or {}
    thinking = thinking.model_dump(mode="json") if isinstance(thinking, BaseModel) else thinking
    thinking = {to_camel(k): getattr(v, "value", v) for k, v in thinking.items() if v is not None}
    if compatibility.profile_of(model, vertexai=False).thinking == "level_required":
        thinking.setdefault("thinkingLevel", "LOW")  # As Pipecat does.
    generation: dict[str, Any] = {"responseModalities": [settings.modalities]}
    generation |= {"thinkingConfig": thinking} if thinking else {}
    generation |= {"enableAffectiveDialog": True} if settings.enable_affective_dialog else {}
    setup = {"generationConfig": generation}
    setup |= {"proactivity": {}} if settings.proactivity else {}
    # Pipecat does not pass on the model's signals of the caller's speech.
    return replace(
        compatibility.profile_of(model, vertexai=False, settings=setup), signals_activity=False
    )
