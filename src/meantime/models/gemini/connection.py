"""Gemini as a `Model`. Handles, replay and learned refusals go no further than here."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from meantime.core.calls import Declaration
from meantime.core.errors import ModelError
from meantime.core.protocols import model_events
from meantime.core.protocols.model import (
    Answers,
    Connection,
    Emit,
    Image,
    Marker,
    ModelInput,
    Setup,
    Sound,
    Text,
)
from meantime.core.protocols.model_events import ModelEvent
from meantime.models.gemini import incoming, outgoing
from meantime.models.gemini.closes import Closed
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.model import Gemini
from meantime.models.gemini.redial import Life, Redial
from meantime.models.gemini.socket import LiveSocket

log = logging.getLogger("meantime")

_MOST_UNACKNOWLEDGED = 500


class GeminiModel:
    """One conversation's way to Gemini. Building one checks everything but the network."""

    def __init__(self, settings: Gemini) -> None:
        self._dialler, self._redial = Dialler(settings), Redial()
        self.name, self.capabilities = settings.model, self._dialler.capabilities

    def check(self, tools: Sequence[Declaration]) -> None:
        self._dialler.check(tools)

    async def connect(
        self, setup: Setup, previous: Connection | None, emit: Emit
    ) -> "GeminiConnection":
        dialler, redial = self._dialler, self._redial
        last = previous if isinstance(previous, GeminiConnection) else None
        error, life = (last.error, last.life) if last else (None, Life())
        redial.connection_ended(life)
        dialler.has_spoken |= life.spoke
        redial.handle = redial.handle if setup.may_resume else None
        dialler.wire_log, dialler.languages = setup.wire_log, setup.languages
        while True:
            if error:
                await self._pause_after(error, life, first_dial=last is None)
            if redial.avoid_scheduling:
                dialler.profile = replace(dialler.profile, scheduling="unknown")
            dialler.realtime_text |= redial.avoid_client_content
            dialler.history_in_instructions |= redial.avoid_seeding
            turns = [] if redial.handle else outgoing.history(setup.history())
            life = Life(resumed=bool(redial.handle), seeded=bool(turns))
            current = setup.configuration(dialler.capabilities)
            try:
                socket = await dialler.dial(
                    current.instructions, list(current.tools), turns, handle=redial.handle
                )
            except ModelError as failure:
                error = failure
            else:
                return GeminiConnection(socket, dialler, redial, life, emit, last)

    async def _pause_after(self, error: ModelError, life: Life, *, first_dial: bool) -> None:
        try:
            pause = self._redial.pause_after(error, life, first_dial=first_dial)
        except ModelError:
            if not self._dialler.fall_back(error):
                raise
            # The old session was set up in the way that has just been given up.
            self._redial.handle = None
        else:
            log.info("Dialling again in %.1f s. %s", pause, error)
            await asyncio.sleep(pause)


class GeminiConnection:
    def __init__(
        self,
        socket: LiveSocket,
        dialler: Dialler,
        redial: Redial,
        life: Life,
        emit: Emit,
        previous: "GeminiConnection | None",
    ) -> None:
        self.capabilities = replace(dialler.capabilities, hears_words=socket.hears_words)
        self.resumed, self.scripted = life.resumed, socket.scripted
        left = previous._unacknowledged if previous and life.resumed else ()
        self.unconsumed: Sequence[ModelInput] = [item for _, item in left]
        self.life = life
        self.error: ModelError | None = None
        self._socket, self._dialler, self._redial, self._emit = socket, dialler, redial, emit
        # On Vertex: the caller's media that is not known to have been consumed, by its index.
        # Text and answers are not replayed, since the runtime repeats what they left unsaid.
        self._unacknowledged: deque[tuple[int, ModelInput]] = deque(maxlen=_MOST_UNACKNOWLEDGED)
        self._clock = asyncio.get_running_loop().time
        self._began = self._clock()
        self._reader = asyncio.create_task(self._read(), name="meantime reader")

    async def send(self, item: ModelInput) -> None:
        await self._socket.send(self._message(item))

    def send_now(self, item: ModelInput) -> bool:
        if is_clear := self._socket.is_clear:
            self._socket.send_now(self._message(item))
        return is_clear

    async def close(self) -> None:
        self._socket.stop_listening()
        self._reader.cancel()
        self.life = replace(self.life, seconds=self._clock() - self._began)
        try:
            await self._socket.close()
        finally:
            await asyncio.wait([self._reader])

    async def _read(self) -> None:
        try:
            await self._socket.listen(self._on_signals)
        except Closed as error:
            self.error = error
            self._emit([model_events.Lost(error)])

    def _on_signals(self, signals: list[incoming.Signal]) -> None:
        # This never waits: cancellations share the socket with the audio.
        happened: list[ModelEvent] = []
        for signal in signals:
            if not isinstance(signal, _ABOUT_THE_SESSION):
                happened.append(signal)
                if not self.life.spoke and isinstance(signal, _OUTPUT):
                    self.life = replace(self.life, spoke=True)
            elif isinstance(signal, incoming.Handle):
                self._note_handle(signal)
        if happened:
            self._emit(happened)

    def _note_handle(self, update: incoming.Handle) -> None:
        # When the service says that now is not resumable, an earlier handle would lose turns.
        if self._dialler.resumes:
            self._redial.handle = update.handle
        if update.handle and update.consumed is not None:
            while self._unacknowledged and self._unacknowledged[0][0] <= update.consumed:
                self._unacknowledged.popleft()

    def _message(self, item: ModelInput) -> bytes:
        dialler = self._dialler
        if dialler.replays and not isinstance(item, Text | Answers):
            self._unacknowledged.append((self._socket.sent, item))
        if isinstance(item, Sound):
            return outgoing.audio(item.pcm)
        match item:
            case Answers(answers):
                return outgoing.answers(answers, dialler.profile)
            case Text(text):
                dialler.realtime_text |= item.was_ignored
                return outgoing.text(text, realtime=dialler.realtime_text)
            case Image(data, mime_type):
                return outgoing.image(data, mime_type)
        return outgoing.SPEECH_START if item is Marker.SPEECH_START else outgoing.SPEECH_END


_ABOUT_THE_SESSION = (incoming.Handle, incoming.SetupComplete)
_OUTPUT = (model_events.Speech, model_events.Calls)
