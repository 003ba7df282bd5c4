"""Runs `on_event` and `on_ended` beside each call, which never waits for them."""

import asyncio
import copy
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.outcome import Status
from meantime.core.protocols.observers import Watched
from meantime.core.writes.operation import Operation
from meantime.engine.runner import Runner
from meantime.engine.writes import preparing
from meantime.runtime.hooks.event_callback import EventCallback
from meantime.telemetry.stats import Stats

log = logging.getLogger("meantime")

EVENT_SECONDS = 10.0
ENDED_SECONDS = 30.0
# How long `on_ended` waits for `on_event` to catch up.
_CATCH_UP_SECONDS = 2.0
_MOST_UTTERANCES = 5_000
_MOST_WRITES = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class CallWrite:
    """A write as it stood when its call ended. One that was not over goes on."""

    operation_id: str
    tool: str
    status: Status
    arguments: dict[str, Any]
    prepared: Any
    result: Any


@dataclass(frozen=True, slots=True, kw_only=True)
class EndedCall:
    """What `on_ended` is given. `transcript` has one event for each utterance."""

    id: str
    caller: Caller
    started_at: datetime
    reason: str
    transcript: tuple[events.Transcript, ...]
    writes: tuple[CallWrite, ...]
    stats: Stats
    transfer: events.Transferred | None


OnEvent = Callable[[Context, events.Event], Any]
OnEnded = Callable[[Context, EndedCall], Any]


class Callbacks:
    def __init__(self, runner: Runner, on_event: OnEvent | None, on_ended: OnEnded | None) -> None:
        self.runner, self.on_event, self.on_ended = runner, on_event, on_ended
        self._tasks: set[asyncio.Task[None]] = set()

    def watch(self, watched: Watched) -> "_Follower":
        follower = _Follower(self, watched)
        task = self.runner.spawn(follower.run(), "the hooks of a call")
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return follower

    async def finish(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        if self._tasks:
            log.warning("The hooks of %d calls are cut off by the shutdown.", len(self._tasks))


class _Follower:
    def __init__(self, hooks: Callbacks, watched: Watched) -> None:
        self._hooks, self._watched = hooks, watched
        self._started_at = datetime.now(UTC)
        self._events = EventCallback(self._pass_on, self._warn_once) if hooks.on_event else None
        self._warned: set[str] = set()
        self._transcript: deque[events.Transcript] = deque(maxlen=_MOST_UTTERANCES)
        self._unfinished: dict[str, events.Transcript] = {}
        self._writes: dict[str, Operation] = {}
        self._transfer: events.Transferred | None = None
        self._ended: asyncio.Future[EndedCall] = asyncio.get_running_loop().create_future()

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Audio | events.ClearPlayback | events.Noted):
            return
        if self._events:
            self._events.put(event)
        match event:
            case events.Transcript(final=False):
                self._unfinished[event.speaker] = event
            case events.Transcript() if self._hooks.on_ended:
                self._unfinished.pop(event.speaker, None)
                self._transcript.append(event)
            case events.WriteChanged() | events.ConfirmationRequested() if self._hooks.on_ended:
                if op := self._watched.operation(event.operation_id):
                    self._writes[op.id] = op
                if len(self._writes) > _MOST_WRITES:
                    del self._writes[next(iter(self._writes))]
            case events.Transferred():
                self._transfer = event
            case events.Ended() if not self._ended.done():
                self._ended.set_result(self._summary(event.reason))

    async def run(self) -> None:
        runner, on_ended = self._hooks.runner, self._hooks.on_ended
        passing = runner.spawn(self._events.run(), "on_event") if self._events else None
        call = await self._ended
        if passing:
            await asyncio.wait([passing], timeout=_CATCH_UP_SECONDS)
        try:
            if on_ended:
                await runner.call(on_ended, self._context(), call, timeout=ENDED_SECONDS)
        except Exception:
            log.exception("on_ended failed for conversation %s.", call.id)
        if passing:
            await asyncio.wait([passing], timeout=ENDED_SECONDS)
            if passing.cancel():
                self._warn_once("on_event is too slow, so the call's last events are dropped.")

    async def _pass_on(self, event: events.Event) -> None:
        runner, on_event = self._hooks.runner, self._hooks.on_event
        assert on_event
        # An event's arguments are the write's own, and a hook may well mask some before it logs.
        ctx, own = self._context(), copy.deepcopy(event)
        try:
            await runner.call(on_event, ctx, own, timeout=EVENT_SECONDS, traced=False)
        except Exception:
            # A thread runs on after its timeout.
            ctx.cancelled = True
            # A hook that fails on every event would otherwise flood the log.
            self._warn_once(f"on_event failed on {type(event).__name__}.", exc_info=True)

    def _context(self) -> Context:
        ctx = self._watched.context()
        if self._ended.done():
            ctx._language, ctx._next_stage, ctx._host = ctx.language, ctx.stage, None
        return ctx

    def _warn_once(self, message: str, *, exc_info: bool = False) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.error("%s (conversation %s)", message, self._watched.id, exc_info=exc_info)

    def _summary(self, reason: str) -> EndedCall:
        return EndedCall(
            id=self._watched.id,
            caller=self._watched.caller,
            started_at=self._started_at,
            reason=reason,
            transcript=(*self._transcript, *self._unfinished.values()),
            writes=tuple(map(_as_it_stands, self._writes.values())),
            stats=self._watched.stats(),
            transfer=self._transfer,
        )


def _as_it_stands(op: Operation) -> CallWrite:
    return CallWrite(
        operation_id=op.id,
        tool=op.tool,
        # The end drops every proposal but one whose consent is on its way to the ledger.
        status="pending" if op.awaits_confirmation else op.status,
        arguments=copy.deepcopy(op.arguments),
        prepared=preparing.values_of(op),
        result=copy.deepcopy((op.outcome or {}).get("result")),
    )
