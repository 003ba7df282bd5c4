"""OpenAI Realtime as a `Model`. No session can be resumed, so each is told the history."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from meantime.core.calls import Declaration
from meantime.core.errors import ConfigError, ModelError
from meantime.core.protocols.model import (
    REPLY_SECONDS,
    Capabilities,
    Connection,
    Emit,
    ModelInput,
    Setup,
)
from meantime.core.protocols.model_events import Calls, Expiring, Lost, ModelEvent, Speech
from meantime.core.text import lookup
from meantime.models.backoff import Backoff
from meantime.models.openai import errors, incoming
from meantime.models.openai.dialler import Dialler, Opened
from meantime.models.openai.exchange import Exchange
from meantime.models.openai.model import OpenAIRealtime

log = logging.getLogger("meantime")

# The service gives no warning. This long before its limit, the call moves at the next pause.
_MOVE_SECONDS = 300.0
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class RealtimeModel:
    """One conversation's way to the service. Building one checks everything but the network."""

    def __init__(self, settings: OpenAIRealtime) -> None:
        self._dialler, self._backoff = Dialler(settings), Backoff()
        self.name = settings.model
        detection = lookup(settings._session, "audio.input.turn_detection")
        self.capabilities = Capabilities(
            provider="azure.ai.openai" if self._dialler.endpoint.is_azure else "openai",
            blocking="never",
            # The service does not, so `Exchange` does.
            schedules_results=True,
            signals_speech=True,
            may_stay_silent=False,
            changes_setup=True,
            words_come_early=True,
            speech_interrupts=bool(detection["interrupt_response"]),
            reply_seconds=settings._reply_seconds or REPLY_SECONDS,
            outages=errors.PASSING,
            transcriber=lookup(settings._session, "audio.input.transcription.model"),
            language=settings._language,
            prices=settings._prices,
        )

    def check(self, tools: Sequence[Declaration]) -> None:
        """A tool may insist on blocking, for another model in the list. It just runs in silence."""
        for tool in tools:
            if not _TOOL_NAME.fullmatch(tool.name):
                raise ConfigError(
                    f"On {self.name} a tool's name is up to 64 ASCII letters, digits, _ and -. "
                    f"Rename {tool.name}."
                )

    async def connect(
        self, setup: Setup, previous: Connection | None, emit: Emit
    ) -> "RealtimeConnection":
        last = previous if isinstance(previous, RealtimeConnection) else None
        error = last.error if last else None
        if last:
            self._backoff.connection_ended(last.seconds, spoke=last.spoke)
        while True:
            if error:
                if not errors.may_pass(error):
                    raise error
                pause = self._backoff.pause_after(error, first_dial=last is None)
                log.info("Dialling again in %.1f s. %s", pause, error)
                await asyncio.sleep(pause)
            current = setup.configuration(self.capabilities)
            try:
                opened = await self._dialler.dial(
                    current.instructions, current.tools, setup.history(), setup.wire_log
                )
            except ModelError as failure:
                error = failure
            else:
                return RealtimeConnection(opened, self.capabilities, emit)


class RealtimeConnection:
    def __init__(self, opened: Opened, capabilities: Capabilities, emit: Emit) -> None:
        self.capabilities = replace(capabilities, hears_words=opened.socket.hears_words)
        self.resumed, self.scripted = False, opened.socket.scripted
        self.unconsumed: Sequence[ModelInput] = ()
        self.error: ModelError | None = None
        self.seconds, self.spoke = 0.0, False
        self._socket, self._emit = opened.socket, emit
        self._exchange = Exchange(
            speech_interrupts=capabilities.speech_interrupts, secrets=opened.socket.secrets
        )
        self._is_over = False
        loop = asyncio.get_running_loop()
        self._clock, self._began = loop.time, loop.time()
        warning = min(_MOVE_SECONDS, opened.seconds / 4)
        news: list[ModelEvent] = [Expiring(warning)]
        self._expiry = loop.call_later(opened.seconds - warning, self._report, news)
        self._reader = asyncio.create_task(self._read(), name="meantime reader")

    async def send(self, item: ModelInput) -> None:
        happened = self._exchange.give(item)
        frames = self._exchange.take_frames(now=self._clock())
        # Only the last may wait, or what the reader sends meanwhile would get in between.
        for frame in frames[:-1]:
            self._socket.send_now(frame)
        self._report(happened)
        if frames:
            await self._socket.send(frames[-1])

    def send_now(self, item: ModelInput) -> bool:
        if is_clear := self._socket.is_clear:
            self._go_on(self._exchange.give(item))
        return is_clear

    async def close(self) -> None:
        self._is_over, self.seconds = True, self._clock() - self._began
        self._expiry.cancel()
        self._reader.cancel()
        try:
            await self._socket.close()
        finally:
            await asyncio.wait([self._reader])

    async def _read(self) -> None:
        try:
            await self._socket.listen(self._on_events)
        except errors.Closed as error:
            self._report([Lost(error)])

    def _on_events(self, events: list[incoming.Event]) -> None:
        for event in events:
            if not self._is_over:
                self._go_on(self._exchange.receive(event))

    def _go_on(self, happened: list[ModelEvent]) -> None:
        if happened and isinstance(happened[-1], Lost):
            self._report(happened)
            return
        for frame in self._exchange.take_frames(now=self._clock()):
            self._socket.send_now(frame)
        self._report(happened)

    def _report(self, happened: list[ModelEvent]) -> None:
        if self._is_over or not happened:
            return
        self.spoke = self.spoke or isinstance(happened[0], Speech | Calls)
        if isinstance(last := happened[-1], Lost):
            self._is_over, self.error = True, last.error
        self._emit(happened)
