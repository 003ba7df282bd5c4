"""A conversation's line to the model, across connections. Each has a reader and a writer."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from meantime.core.calls import Answer, Declaration
from meantime.core.errors import ModelError
from meantime.models.gemini import incoming, outgoing
from meantime.models.gemini.closes import Closed
from meantime.models.gemini.connection import Connection
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.redial import Life, Redial
from meantime.models.gemini.setup import Json
from meantime.runtime.send_queue import Image, Input, Marker, SendQueue, Sound, Text

log = logging.getLogger("meantime")

# Caller audio that has waited longer than this is of no use to a live conversation.
_STALE_AUDIO_SECONDS = 1.0
_STALE_AFTER_GAP_SECONDS = 5.0
_MOST_UNACKNOWLEDGED = 500
_FLUSH_SECONDS = 1.0


class Owner(Protocol):
    def on_signals(self, signals: list[incoming.Signal]) -> None: ...

    def take_answers(self) -> list[Answer]: ...

    def on_audio_dropped(self) -> None: ...

    def on_disconnecting(self) -> None:
        """The connection has ended or is about to. May come twice for one connection."""

    def history(self) -> list[Json]:
        """What a new session must be told."""

    def on_reconnected(self, *, resumed: bool, replayed: bool, reason: str) -> None: ...

    def on_link_lost(self, error: Exception) -> None: ...


class Link:
    def __init__(self, dialler: Dialler, owner: Owner, clock: Callable[[], float]) -> None:
        self.send_queue = SendQueue(owner.on_audio_dropped)
        self.is_up = False
        self.life = Life()
        self._dialler, self._owner, self._clock = dialler, owner, clock
        self._redial = Redial()
        self._setup: tuple[str, list[Declaration]] = "", []
        self._ready = asyncio.Event()
        self._moving = asyncio.Event()
        self._move_reason = ""
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._stale_after = _STALE_AUDIO_SECONDS
        # The connection, while its writer has nothing to do.
        self._idle: Connection | None = None
        # On Vertex: the caller's media that is not known to have been consumed, by its index.
        # Text and answers are not replayed, since the prompter repeats what they left unsaid.
        self._unacknowledged: deque[tuple[int, bytes]] = deque(maxlen=_MOST_UNACKNOWLEDGED)
        self._replay: deque[bytes] = deque()

    async def open(self, instructions: str, tools: list[Declaration]) -> Connection:
        self._setup = instructions, tools
        while True:
            try:
                connection = await self._dial()
                break
            except ModelError as error:
                await asyncio.sleep(self._redial.pause_after(error, self.life, first_dial=True))
        self.is_up = True
        self._task = asyncio.create_task(self._run(connection), name="meantime link")
        return connection

    def stop(self) -> None:
        self.is_up, self._idle = False, None
        # The link's own task may be the one that ends the conversation, as it reconnects.
        if self._task:
            self._task.cancel()

    async def closed(self) -> None:
        if self._task:
            await asyncio.wait([self._task])
        # A task that was cancelled between its steps may not have reached its own close.
        if self._connection:
            await self._connection.close()

    def move(self, reason: str, *, afresh: bool = False) -> None:
        """Send the answers that are ready, close the connection, and open another."""
        if self.is_up:
            self.is_up, self._move_reason = False, reason
            self._redial.handle = None if afresh else self._redial.handle
            self._moving.set()
            self._ready.set()

    def send(self, item: Marker | Text | Image) -> None:
        self.send_queue.add(item, now=self._clock())
        self._ready.set()

    def send_audio(self, pcm: bytes, *, now: float) -> None:
        self.send_queue.add_audio(pcm, now=now)
        connection = self._idle
        if connection and not self._ready.is_set() and connection.is_clear:
            if message := self._next_input(connection.sent, now):
                connection.send_now(message)
            if self.send_queue.is_empty:
                return
        self._ready.set()

    def wake(self) -> None:
        """There is something to send."""
        self._ready.set()

    async def _dial(self) -> Connection:
        redial, dialler = self._redial, self._dialler
        if redial.avoid_scheduling:
            dialler.profile = replace(dialler.profile, scheduling="unknown")
        if redial.avoid_client_content:
            dialler.realtime_text = dialler.history_in_instructions = True
        history = [] if redial.handle else self._owner.history()
        self.life = Life(resumed=bool(redial.handle), seeded=bool(history))
        self._connection = await dialler.dial(*self._setup, history, handle=redial.handle)
        return self._connection

    async def _run(self, connection: Connection) -> None:
        try:
            while True:
                began = self._clock()
                error = await self._serve(connection)
                self.life = replace(self.life, seconds=self._clock() - began)
                self._redial.connection_ended(self.life)
                reason = str(error or self._move_reason)
                connection = await self._reconnect(error)
                self._take_up(reason)
        except Exception as error:
            self._owner.on_link_lost(error)

    async def _serve(self, connection: Connection) -> Closed | None:
        """Returns once the socket is closed, as it must be before its session can be resumed."""
        reader = asyncio.create_task(connection.listen(self._on_signals), name="meantime reader")
        writer = asyncio.create_task(self._write(connection), name="meantime writer")
        mover = asyncio.create_task(self._moving.wait(), name="meantime mover")
        try:
            done, _ = await asyncio.wait(
                [reader, writer, mover], return_when=asyncio.FIRST_COMPLETED
            )
            if reader not in done and mover in done:
                await asyncio.wait([writer], timeout=_FLUSH_SECONDS)
            for task in done:
                task.result()
        except Closed as error:
            return error
        finally:
            self.is_up, self._idle = False, None
            connection.stop_listening()
            for task in (reader, writer, mover):
                task.cancel()
            self._owner.on_disconnecting()
            await asyncio.gather(reader, writer, mover, return_exceptions=True)
            await connection.close()
        return None

    async def _reconnect(self, error: ModelError | None) -> Connection:
        while True:
            if error:
                pause = self._redial.pause_after(error, self.life)
                log.info("Reconnecting in %.1f s. %s", pause, error)
                await asyncio.sleep(pause)
            try:
                return await self._dial()
            except ModelError as failure:
                error = failure

    def _take_up(self, reason: str) -> None:
        resumed = self.life.resumed
        unconsumed = [*(message for _, message in self._unacknowledged), *self._replay]
        self._replay = deque(unconsumed if resumed else ())
        self._unacknowledged.clear()
        self.send_queue.drop_perishable()
        if outgoing.SPEECH_START not in self._replay:
            self.send_queue.restart_speech()
        self._stale_after = _STALE_AFTER_GAP_SECONDS
        self._moving.clear()
        self._ready.set()
        self.is_up = True
        self._owner.on_reconnected(resumed=resumed, replayed=bool(self._replay), reason=reason)

    def _on_signals(self, signals: list[incoming.Signal]) -> None:
        # This never waits: cancellations share the socket with the audio.
        for signal in signals:
            if isinstance(signal, incoming.Handle):
                self._note_handle(signal)
            elif not self.life.spoke and isinstance(signal, incoming.Speech | incoming.Calls):
                self.life = replace(self.life, spoke=True)
        try:
            if signals:
                self._owner.on_signals(signals)
        except Exception as error:
            # Raised into the socket, a fault of ours would pass for a lost connection.
            self.stop()
            self._owner.on_link_lost(error)

    def _note_handle(self, update: incoming.Handle) -> None:
        # When the service says that now is not resumable, an earlier handle would lose turns.
        if self._dialler.resumes and not self._moving.is_set():
            self._redial.handle = update.handle
        if update.handle and update.consumed is not None:
            while self._unacknowledged and self._unacknowledged[0][0] <= update.consumed:
                self._unacknowledged.popleft()

    async def _write(self, connection: Connection) -> None:
        with suppress(Closed):
            while not self._moving.is_set():
                self._idle = connection
                await self._ready.wait()
                self._idle = None
                self._ready.clear()
                while message := self._next_message(connection.sent):
                    await connection.send(message)
                self._stale_after = _STALE_AUDIO_SECONDS
            # What is still running is answered `pending`, so that no call is left open behind us.
            self._owner.on_disconnecting()
            if message := self._next_message(connection.sent):
                await connection.send(message)
            return
        # The reader reports the close, once it has read what came before it.
        await self._moving.wait()

    def _next_message(self, index: int) -> bytes | None:
        if answers := self._owner.take_answers():
            self.send_queue.drop_perishable()
            return outgoing.answers(answers, self._dialler.profile)
        if self._moving.is_set():
            return None
        if self._replay:
            return self._keep_for_replay(index, self._replay.popleft())
        return self._next_input(index, self._clock())

    def _next_input(self, index: int, now: float) -> bytes | None:
        item = self.send_queue.take(stale_before=now - self._stale_after)
        if item is None:
            return None
        message = self._encode(item)
        return message if isinstance(item, Text) else self._keep_for_replay(index, message)

    def _keep_for_replay(self, index: int, message: bytes) -> bytes:
        if self._dialler.replays:
            self._unacknowledged.append((index, message))
        return message

    def _encode(self, item: Input) -> bytes:
        if isinstance(item, Sound):
            return outgoing.audio(item.pcm)
        match item:
            case Text(text):
                return outgoing.text(text, realtime=self._dialler.realtime_text)
            case Image(data, mime_type):
                return outgoing.image(data, mime_type)
        return outgoing.SPEECH_START if item is Marker.SPEECH_START else outgoing.SPEECH_END
