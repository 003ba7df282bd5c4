"""A conversation's line to the model, across connections."""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from meantime.core.errors import ModelError
from meantime.core.protocols.model import (
    Answers,
    Connection,
    Image,
    Marker,
    Model,
    ModelInput,
    ModelList,
    Move,
    Setup,
    Text,
)
from meantime.core.protocols.model_events import Calls, Expiring, Lost, ModelEvent, Speech
from meantime.runtime.coordinator import Coordinator
from meantime.runtime.send_queue import SendQueue
from meantime.runtime.timer import Timer

# Caller audio that has waited longer than this is of no use to a live conversation.
_STALE_AUDIO_SECONDS = 1.0
_STALE_AFTER_GAP_SECONDS = 5.0
_FLUSH_SECONDS = 1.0
# A service has been seen to close earlier than it promised.
_EXPIRY_MARGIN = 5.0
# A service that is being drained may ask every new connection to go away.
_SHORTEST_LIFE = 2.0


class ModelLink:
    def __init__(self, model: Model, coordinator: Coordinator) -> None:
        self.queue = SendQueue(coordinator.handover.void_consent)
        self.is_up = False
        # A resumed session can listen and never speak.
        self.is_resumed_and_mute = False
        self.model, self._coordinator, self._clock = model, coordinator, coordinator.clock
        self._list = model if isinstance(model, ModelList) else None
        self._needs_trailing_silence = not coordinator.capabilities.is_marked_manually
        self._silence_timer = Timer(self._send_silence, began=coordinator.began)
        self._ready = asyncio.Event()
        self._leaving = asyncio.Event()
        self._reason = ""
        self._is_lost = self._start_afresh = False
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._stale_after = _STALE_AUDIO_SECONDS
        # The connection, while its writer has nothing to do.
        self._idle: Connection | None = None
        # What goes ahead of the queue: input that the last connection never consumed.
        self._ahead: deque[ModelInput] = deque()
        self._move_by = math.inf
        self._stay_until = 0.0

    @property
    def last_move(self) -> Move | None:
        """How the present connection came to be with another model than the one before."""
        return self._list.move if self._list else None

    async def open(self, setup: Setup) -> Connection:
        connection = self._connection = await self.model.connect(setup, None, self._on_events)
        self.is_up = True
        self._task = asyncio.create_task(self._run(setup, connection), name="meantime link")
        self._send_silence()
        return connection

    def stop(self) -> None:
        self.is_up, self._idle = False, None
        self._silence_timer.stop()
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
            self.is_up, self._reason, self._start_afresh = False, reason, afresh
            self._leaving.set()
            self.wake()

    def change_model(self, reason: str, *, is_outage: bool) -> bool:
        is_leaving = self._list is not None and self._list.leave(reason, is_outage=is_outage)
        if is_leaving:
            self.move(reason, afresh=True)
        return is_leaving

    def move_if_due(self, now: float) -> float:
        """Leave an expiring connection at a good moment, or at the last. Returns when to look."""
        if not self.is_up or self._move_by == math.inf:
            return math.inf
        move_at = max(
            now if self._coordinator.status.can_move(now) else self._move_by, self._stay_until
        )
        if now < move_at:
            return move_at
        self.move("The service asked for a new connection.")
        return math.inf

    def send(self, item: Marker | Text | Image) -> None:
        self.queue.add(item, now=self._clock())
        self.wake()

    def send_audio(self, pcm: bytes) -> None:
        now, connection = self._clock(), self._idle
        if connection and (sound := self.queue.pass_through(pcm, now=now)):
            if connection.send_now(sound):
                return
            self._ahead.append(sound)
        else:
            self.queue.add_audio(pcm, now=now)
            self._silence_timer.by(self.queue.silence_due(trailing=self._needs_trailing_silence))
        self.wake()

    def wake(self) -> None:
        """There is something to send."""
        self._idle = None
        self._ready.set()

    def _send_silence(self) -> None:
        if not self.is_up:
            return
        if self._clock() >= self.queue.silence_due(trailing=self._needs_trailing_silence):
            self.queue.add_silence(now=self._clock())
            self.wake()
        self._silence_timer.by(self.queue.silence_due(trailing=self._needs_trailing_silence))

    async def _run(self, setup: Setup, connection: Connection) -> None:
        try:
            while True:
                await self._serve(connection)
                again = replace(setup, may_resume=not self._start_afresh)
                connection = await self.model.connect(again, connection, self._on_events)
                self._take_up(connection)
        except Exception as error:
            self._coordinator.lose(error)

    async def _serve(self, connection: Connection) -> None:
        """Returns once the connection is closed."""
        writer = asyncio.create_task(self._write(connection), name="meantime writer")
        leaving = asyncio.create_task(self._leaving.wait(), name="meantime mover")
        try:
            await asyncio.wait([writer, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not self._is_lost:
                await asyncio.wait([writer], timeout=_FLUSH_SECONDS)
            if writer.done():
                writer.result()
        finally:
            self.is_up, self._idle = False, None
            writer.cancel()
            leaving.cancel()
            self._coordinator.disconnected()
            await connection.close()
            await asyncio.gather(writer, leaving, return_exceptions=True)

    def _take_up(self, connection: Connection) -> None:
        self._connection, self.is_resumed_and_mute = connection, connection.resumed
        self._ahead = deque([*connection.unconsumed, *self._ahead] if connection.resumed else ())
        self.queue.drop_perishable()
        if Marker.SPEECH_START not in self._ahead:
            self.queue.restart_speech()
        self._stale_after = _STALE_AFTER_GAP_SECONDS
        self._move_by, self._stay_until = math.inf, self._clock() + _SHORTEST_LIFE
        self._leaving.clear()
        self.wake()
        self.is_up, self._is_lost, self._start_afresh = True, False, False
        self._coordinator.use_model(self.model.name, connection.capabilities)
        self._coordinator.reconnected(
            connection,
            move=self.last_move,
            reason=self._reason,
            has_unheard_speech=bool(self._ahead) or self.queue.may_hold_speech,
            queued=self.queue.texts,
        )
        self._send_silence()

    def _on_events(self, happened: Sequence[ModelEvent]) -> None:
        for event in happened:
            if isinstance(event, (Speech, Calls)):
                self.is_resumed_and_mute = False
            elif isinstance(event, Expiring):
                left = event.seconds - min(_EXPIRY_MARGIN, event.seconds / 2)
                self._move_by = min(self._move_by, self._clock() + left)
            elif isinstance(event, Lost):
                self.is_up, self._is_lost, self._reason = False, True, str(event.error)
                self._leaving.set()
        try:
            self._coordinator.on_model_events(happened)
        except Exception as error:
            # Raised into the socket, a fault of ours would pass for a lost connection.
            self.stop()
            self._coordinator.lose(error)

    async def _write(self, connection: Connection) -> None:
        with suppress(ModelError):
            while not self._leaving.is_set():
                self._idle = connection
                await self._ready.wait()
                self._idle = None
                self._ready.clear()
                while item := self._next_input():
                    await connection.send(item)
                self._stale_after = _STALE_AUDIO_SECONDS
            # What is still running is answered `pending`, so that no call is left open behind us.
            self._coordinator.disconnected()
            if item := self._next_input():
                await connection.send(item)
            return
        # The connection reports its loss, once it has read what came before it.
        await self._leaving.wait()

    def _next_input(self) -> ModelInput | None:
        if self._is_lost:
            return None
        # Before anything that draws a reply, which must not build on unheard words.
        if truncation := self._coordinator.take_truncation():
            return truncation
        coordinator = self._coordinator
        # The reply to a result must be made under the stage that the result entered.
        if changed := coordinator.stages.take_configuration(coordinator.capabilities):
            return changed
        if answers := coordinator.take_answers():
            self.queue.drop_perishable()
            return Answers(answers)
        if self._leaving.is_set():
            return None
        if self._ahead:
            return self._ahead.popleft()
        return self.queue.take(stale_before=self._clock() - self._stale_after)
