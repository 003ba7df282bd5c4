"""The agent's life inside a server: start, calls, drain."""

import asyncio
import logging
import signal
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from dataclasses import dataclass
from types import FrameType

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError, ModelError, Overloaded
from meantime.models.settings import ModelSettings
from meantime.runtime.agent import Agent
from meantime.runtime.conversation import Conversation
from meantime.server.admission import BUSY, Admission
from meantime.server.call_log.writer import CallLogWriter
from meantime.server.refusals import Refusal

log = logging.getLogger("meantime")

_LAST_WORDS_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Answering:
    """What stands in for the agent's own model, if anything."""

    model: ModelSettings | None = None
    label: str | None = None
    note: str | None = None


class Service:
    def __init__(
        self,
        agent: Agent,
        admission: Admission,
        *,
        drain_seconds: float,
        details: bool,
        transcript_days: int,
        resume: bool,
    ) -> None:
        if not isinstance(agent, Agent):
            raise ConfigError(f"create_app() takes an Agent, not {type(agent).__name__}.")
        self.agent = agent
        self.admission = admission
        self.details = checks.flag("details", details)
        self.answering = Answering()
        # Whether the console and the metrics do without sign-in.
        self.open_on_loopback = False
        self.records = CallLogWriter(agent, transcript_days=transcript_days, resume=resume)
        self._drain_seconds = (
            0 if drain_seconds == 0 else checks.seconds("drain_seconds", drain_seconds)
        )
        # Work of the server's own, which runs for as long as its records do.
        self.background: list[Callable[[], AbstractAsyncContextManager[None]]] = []
        self._starting = asyncio.Lock()
        self._unmanaged = AsyncExitStack()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if not self.agent._stack:
                await stack.enter_async_context(self.agent)
            await self._start_records(stack)
            self.admission.draining = False
            stack.push_async_callback(self.drain, 0)
            stack.enter_context(self._draining_on_sigterm())
            yield

    async def check_ready(self, caller: Hashable | None = None) -> None:
        """Raises the refusal that a call would get now."""
        self.admission.check(caller)
        await self.ensure_started()
        if self.agent._lag and self.agent._lag.is_overloaded:
            raise Refusal("busy", BUSY)

    @asynccontextmanager
    async def call(
        self,
        caller: Caller,
        key: Hashable | None,
        *,
        history: Sequence[tuple[str, str]] | None = None,
        greet: bool = True,
        language: str | None = None,
        stage: str | None = None,
    ) -> AsyncIterator[Conversation]:
        """Calls with the same `key` count as one caller's.

        `history` is from `records`, and whoever goes on from it has been greeted already.
        """
        with self.admission.place(key):
            try:
                model = self.answering.model
                async with self.agent._converse(
                    caller,
                    history,
                    model,
                    greet=greet and not history,
                    language=language,
                    stage=stage,
                ) as call:
                    self.records.continue_from(call.id, history or ())
                    try:
                        yield call
                    finally:
                        self.records.cut_off(call.id)
            except Overloaded:
                raise Refusal("busy", BUSY) from None
            except (ModelError, ConfigError) as error:
                log.error("A call failed: %s", error)
                message = str(error) if self.details else "The agent cannot be reached just now."
                raise Refusal("model_error", message) from None

    async def drain(self, seconds: float | None = None) -> None:
        self.admission.draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(self._drain_seconds if seconds is None else seconds):
                await self.admission.emptied()
        if self.admission.calls:
            await self.agent._end_conversations()
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WORDS_SECONDS):
                await self.admission.emptied()

    async def ensure_started(self) -> None:
        """Starlette tells a mounted app nothing of startup or shutdown."""
        async with self._starting:
            if self.agent._stack and self.records.is_running:
                return
            log.warning(
                "The agent is starting on its first request, and will not drain on shutdown. Give "
                "the outer app this one's lifespan: FastAPI(lifespan=voice.lifespan)."
            )
            try:
                if not self.agent._stack:
                    await self._unmanaged.enter_async_context(self.agent)
                if not self.records.is_running:
                    await self._start_records(self._unmanaged)
            except Exception:
                log.exception("The agent could not start.")
                raise Refusal("unavailable", "The agent could not start.") from None

    async def _start_records(self, stack: AsyncExitStack) -> None:
        for running in (self.records.running, *self.background):
            await stack.enter_async_context(running())

    @contextmanager
    def _draining_on_sigterm(self) -> Iterator[None]:
        """uvicorn answers SIGTERM by closing every socket, so it is told only after the drain."""
        stop = signal.getsignal(signal.SIGTERM)
        if not callable(stop) or threading.current_thread() is not threading.main_thread():
            yield
            return
        loop, asked = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(number: int, frame: FrameType | None) -> None:
            # A second one goes straight to the server.
            signal.signal(signal.SIGTERM, stop)
            loop.call_soon_threadsafe(asked.set)

        async def drain_then_stop() -> None:
            await asked.wait()
            log.info("Draining %d calls.", self.admission.calls)
            await self.drain()
            stop(signal.SIGTERM, None)

        waiter = asyncio.create_task(drain_then_stop(), name="meantime drain")
        signal.signal(signal.SIGTERM, on_signal)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, stop)
            waiter.cancel()
