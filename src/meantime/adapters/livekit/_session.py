"""Joins the driver to the model connection of a LiveKit session."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine
from functools import partial
from typing import Any

from livekit import rtc
from livekit.agents import AgentSession, llm
from livekit.agents.metrics import RealtimeModelMetrics
from livekit.agents.utils import is_given
from livekit.agents.voice.events import CloseEvent, FunctionToolsExecutedEvent, SpeechCreatedEvent

from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.adapters.livekit._playout import Playout
from meantime.core.calls import Answer, Blocking, Scheduling, ToolCall
from meantime.core.protocols import model_events
from meantime.models.gemini.profiles import Profile


class Link:
    """Takes the engine's calls from the model's own stream, and answers them there.

    LiveKit's executor drops a call that speech follows closely, holds results until the agent
    is quiet, and marks them silent after a barge-in.
    """

    def __init__(
        self, driver: FrameworkDriver, session: AgentSession[Any], blocking: Blocking
    ) -> None:
        self._driver, self._session, self._blocks = driver, session, blocking == "always"
        self._names = {declaration.name for declaration in driver.declarations}
        self._playout = Playout(driver, session)
        self._connection: llm.RealtimeSession[Any] | None = None
        self._connected = asyncio.Event()
        self._unexplained_start = False
        self._heard = "", ""
        self._tasks: set[asyncio.Task[Any]] = set()
        self._other_calls: set[str] = set()
        session.on("agent_state_changed", self._on_state)
        session.on("function_tools_executed", self._on_executed)
        session.on("speech_created", self._on_speech_created)
        session.on("close", self._on_close)

    def follow(self, connection: llm.RealtimeSession[Any]) -> None:
        """The session is starting, or has been handed to another agent."""
        if self._connection:
            self._lose_session()
        else:
            self._driver.start(
                self._send_notice,
                send_answers=self._send_answers,
                on_end=lambda _: self._session.shutdown(),
                busy=self._is_busy,
            )
        self._connection = connection
        # The plugin makes its sessions itself, and has no hook for their audio.
        connection.push_audio = partial(self._push_audio, connection.push_audio)  # type: ignore[method-assign]
        connection.on("generation_created", self._on_generation)
        connection.on("input_speech_started", self._on_speech_started)
        connection.on("input_audio_transcription_completed", self._on_transcript)
        connection.on("metrics_collected", self._on_metrics)
        connection.on("error", lambda _: self._lose_connection())

    def _push_audio(self, push: Callable[[rtc.AudioFrame], None], frame: rtc.AudioFrame) -> None:
        rate, channels = frame.sample_rate, frame.num_channels
        pcm = self._driver.coordinator.digits.audible(frame.data.tobytes(), rate * channels)
        push(rtc.AudioFrame(pcm, rate, channels, frame.samples_per_channel))

    def _is_busy(self) -> bool:
        # LiveKit may drop a call to one of the agent's own tools. It is "thinking" if it has not.
        state = self._session.agent_state
        running_other = state == "thinking" and bool(self._other_calls)
        return not self._connected.is_set() or state == "initializing" or running_other

    def _on_state(self, _: object) -> None:
        own_model = self._session.current_agent.llm
        if is_given(own_model) and own_model is not self._session.llm:
            self._lose_session()
            self._driver.warn_once(
                "A LiveKit agent has an llm of its own. While it has the call, meantime's tools "
                "do not run and their notices wait."
            )
        self._driver.coordinator.advance()

    def _on_executed(self, executed: FunctionToolsExecutedEvent) -> None:
        if answered := self._other_calls & {call.call_id for call in executed.function_calls}:
            self._other_calls -= answered
            self._driver.coordinator.expect_reply()

    def _on_close(self, closed: CloseEvent) -> None:
        for task in self._tasks:
            task.cancel()
        self._driver.stop(lost=closed.error is not None)
        self._spawn(self._driver.close())

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work, name="meantime LiveKit adapter")
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _on_metrics(self, metrics: RealtimeModelMetrics) -> None:
        # Those of no request report a new connection, which after a goAway is the only sign.
        if not metrics.request_id:
            self._lose_connection()
            self._connected.set()
            self._driver.coordinator.advance()

    def _lose_connection(self) -> None:
        if self._connected.is_set():
            self._connected.clear()
            self._driver.coordinator.disconnected()

    def _lose_session(self) -> None:
        self._lose_connection()
        self._other_calls.clear()
        self._driver.coordinator.handover.forget_lost_calls()

    def _on_speech_started(self, _: object) -> None:
        # The plugin emits this for a barge-in, and also just before each generation.
        self._unexplained_start = True
        asyncio.get_running_loop().call_soon(self._report_barge_in)

    def _report_barge_in(self) -> None:
        if self._unexplained_start:
            self._unexplained_start = False
            self._driver.on_model_events([model_events.Interrupted()])

    def _on_speech_created(self, created: SpeechCreatedEvent) -> None:
        # Text cancels calls as speech does, and the plugin keeps that interruption to itself.
        if created.user_initiated and created.source == "generate_reply":
            self._driver.doubt_calls(interrupted=True)

    def _on_transcript(self, heard: llm.InputTranscriptionCompleted) -> None:
        # Each holds all the words so far, and the final one repeats them after the reply.
        item, so_far = self._heard
        words = heard.transcript.removeprefix(so_far if heard.item_id == item else "")
        if words and not heard.is_final:
            self._heard = heard.item_id, heard.transcript
            gap = "" if item == heard.item_id else " "
            self._driver.on_model_events([model_events.CallerWords(gap + words)])

    def _on_generation(self, generation: llm.GenerationCreatedEvent) -> None:
        self._unexplained_start = False
        generation.message_stream = self._playout.note_words(generation.message_stream)
        taking = self._spawn(self._take_calls(generation.function_stream))
        generation.function_stream = _left_over(taking)

    async def _take_calls(self, stream: AsyncIterable[llm.FunctionCall]) -> list[llm.FunctionCall]:
        """Returns the calls that are left for LiveKit to run."""
        # A message of calls ends its generation, so these are one batch.
        calls = [call async for call in stream]
        assert self._connection is not None
        ours = self._names & self._connection.tools.function_tools.keys()
        others = [call for call in calls if call.name not in ours]
        self._other_calls |= {call.call_id for call in others}
        batch = [
            ToolCall(c.call_id, c.name, json.loads(c.arguments)) for c in calls if c.name in ours
        ]
        if batch:
            ended = [] if self._blocks else [model_events.TurnComplete(None)]
            self._driver.on_model_events([model_events.Calls(batch), *ended])
        return others

    async def _send_answers(self, answers: list[Answer]) -> None:
        await self._connected.wait()
        assert self._connection is not None
        calls = [_call_of(answer) for answer in answers]
        outputs = [_output_of(answer, self._driver.profile) for answer in answers]
        context = self._connection.chat_ctx
        context.items.extend(outputs)
        await self._connection.update_chat_ctx(context)
        self._session.history.insert([*calls, *outputs])
        executed = FunctionToolsExecutedEvent(function_calls=calls, function_call_outputs=outputs)
        self._session.emit("function_tools_executed", executed)

    async def _send_notice(self, text: str) -> None:
        # As instructions it would be wrapped in other words, and lose its label.
        self._session.generate_reply(user_input=text)


async def _left_over(taking: asyncio.Task[Any]) -> AsyncIterator[llm.FunctionCall]:
    # LiveKit cancels its reading when speech is interrupted, and the engine's calls must go on.
    for call in await asyncio.shield(taking):
        yield call


def _call_of(answer: Answer) -> llm.FunctionCall:
    call = answer.call
    return llm.FunctionCall(
        call_id=call.id or "", name=call.name, arguments=json.dumps(call.arguments or {})
    )


def _output_of(answer: Answer, profile: Profile) -> llm.FunctionCallOutput:
    silent = answer.scheduling is Scheduling.SILENT and profile.scheduling == "honoured"
    return llm.FunctionCallOutput(
        call_id=answer.call.id or "",
        name=answer.call.name,
        output=json.dumps(answer.outcome.to_dict(), ensure_ascii=False),
        is_error=False,
        reply_required=not silent,
    )
