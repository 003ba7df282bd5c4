"""One connection: runs the rules against a socket and the clock, and lets a test play the model."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import msgspec

from meantime.emulator.acts import Call, Reply
from meantime.emulator.buffers import Inbox, Log
from meantime.emulator.jobs import Jobs
from meantime.emulator.live.socket import Link
from meantime.emulator.live.wire import INTERNAL, Message, Refusal
from meantime.emulator.settings import Settings

logger = logging.getLogger("meantime.emulator")


class Rules(Protocol):
    """One protocol's. After any input, `advance` is called, and again at `deadline`."""

    ready: bool

    @property
    def deadline(self) -> float | None: ...

    def advance(self, now: float) -> None: ...

    def new_call_id(self, name: str) -> str: ...

    def direct(self, reply: Reply, done: Callable[[], None]) -> None: ...

    def cancel(self, ids: Sequence[str]) -> None: ...

    def caller_starts(self) -> None: ...

    def caller_stops(self, text: str | None) -> None: ...

    def go_away(self, seconds: float, now: float) -> None: ...

    def disconnect(self) -> None: ...


class Session:
    """Waiting on, or acting through, a session that has closed raises ConnectionError."""

    def __init__(
        self,
        link: Link,
        path: str,
        headers: Mapping[str, str],
        settings: Settings,
        on_accepted: Callable[["Session"], None],
    ) -> None:
        self.path = path
        self.headers = headers
        self.setup: Message = {}
        self.resumed = False
        self._link = link
        self._settings = settings
        self._on_accepted: Callable[[Session], None] | None = on_accepted
        self._loop = asyncio.get_running_loop()
        self._protocol: Rules | None = None
        self._jobs = Jobs(self._on_job)
        self._timer: asyncio.Handle | None = None
        # For no delay, uvloop returns a plain handle, which does not know when it is due.
        self._timer_due = math.inf
        self._closed: asyncio.Future[tuple[int, str]] = self._loop.create_future()
        self._received: Log[Message] = Log()
        self._sent: Log[Message] = Log()
        self._results: Log[Message] = Log()
        self._history: Log[Message] = Log()
        self._new_texts: Inbox[str] = Inbox()
        self._new_results: Inbox[Message] = Inbox()

    @property
    def received(self) -> list[Message]:
        """The client's messages so far, starting with its setup."""
        return self._received.items()

    @property
    def sent(self) -> list[Message]:
        return self._sent.items()

    @property
    def results(self) -> list[Message]:
        return self._results.items()

    @property
    def history(self) -> list[Message]:
        """The turns that the client seeded."""
        return self._history.items()

    async def next_text(self) -> str:
        """The next typed turn, whether it came as client content or as realtime text."""
        return await self._new_texts.take()

    async def next_result(self) -> Message:
        """The next function response, with only the keys that the client sent."""
        return await self._new_results.take()

    async def say(self, text: str, *, seconds: float | None = None) -> None:
        """Speak one turn once the floor is free. Returns when it is generated or cut off."""
        await self._perform(Reply(text, seconds=seconds))

    async def call(self, name: str, args: Message | None = None, *, id: str | None = None) -> str:
        """Call a tool once the floor is free, and return the call's id."""
        id = self._rules().new_call_id(name) if id is None else id
        await self._perform(Reply(calls=(Call(name, _as_json(args), id),)))
        return id

    async def call_many(self, calls: Iterable[tuple[str, Message | None]]) -> list[str]:
        """Call several tools in one message."""
        new_id = self._rules().new_call_id
        batch = tuple(Call(name, _as_json(args), new_id(name)) for name, args in calls)
        await self._perform(Reply(calls=batch))
        return [str(call.id) for call in batch]

    async def cancel(self, *ids: str) -> None:
        """Cancel any ids. A turn that was waiting only for these ends as interrupted.

        Realtime cannot cancel a call, so there it does nothing.
        """
        await self._act(lambda rules: rules.cancel(ids))

    async def caller_starts(self) -> None:
        await self._act(lambda rules: rules.caller_starts())

    async def caller_stops(self, text: str) -> None:
        await self._act(lambda rules: rules.caller_stops(text))

    async def caller_says(self, text: str, *, seconds: float = 1.0) -> None:
        await self.caller_starts()
        await asyncio.sleep(seconds)
        await self.caller_stops(text)

    async def send(self, message: Message | bytes | str) -> None:
        """Send any frame, unknown to the rules. A str goes as a text frame."""
        self._rules()
        if isinstance(message, dict):
            self._emit(message)
        else:
            self._link.send(message)
        await self._link.flush()

    async def go_away(self, seconds: float) -> None:
        """Send `goAway` and return. The connection closes with 1008 once the time is up.

        Realtime gives no warning, and closes with 1001.
        """
        if not 0 <= seconds < math.inf:
            raise ValueError(f"seconds must be zero or more, not {seconds}")
        await self._act(lambda rules: rules.go_away(seconds, self._loop.time()))

    async def close(self, code: int = 1000, reason: str = "") -> None:
        self._link.close(code, reason)
        await self.closed()

    def drop(self) -> None:
        """Cut the TCP connection with no close frame."""
        self._link.abort()

    async def closed(self) -> tuple[int, str]:
        return await asyncio.shield(self._closed)

    async def _run(self) -> None:
        """Serve the connection to its end."""
        writer = asyncio.create_task(self._link.write(), name="emulator-writer")
        outcome = (1006, "")
        try:
            with self._step():
                self._begin()
            async for frame in self._link.incoming():
                if not self._link.closing:
                    with self._step():
                        self._receive(frame)
                    # Frames already buffered arrive without a pause, which would starve others.
                    await asyncio.sleep(0)
            outcome = self._link.outcome()
        finally:
            writer.cancel()
            self._finish(outcome)
            await self._jobs.stop()
            await asyncio.wait([writer])

    def _begin(self) -> None:
        """The socket has opened."""

    def _receive(self, frame: str | bytes) -> None:
        raise NotImplementedError

    def _emit(self, message: Message) -> None:
        raise NotImplementedError

    def _note_text(self, text: str) -> None:
        self._new_texts.add(text, len(text))

    def _note_history(self, turn: Message) -> None:
        self._history.add(turn, _size(turn))

    def _note_result(self, result: Message) -> None:
        self._results.add(result, _size(result))
        self._new_results.add(result, _size(result))

    @contextmanager
    def _step(self, *, due: float = float("-inf")) -> Iterator[None]:
        """Apply an input to the rules, then let them act. A failure ends only this connection."""
        try:
            yield
            if self._protocol is not None:
                # A timer may fire a clock tick early.
                self._protocol.advance(max(self._loop.time(), due))
                self._follow(self._protocol)
        except Refusal as refusal:
            logger.info("Closing with %d: %r", refusal.code, refusal.reason)
            self._link.close(refusal.code, refusal.reason)
        except Exception:
            logger.exception("The emulator failed")
            self._link.close(INTERNAL, "Internal error encountered.")

    def _follow(self, rules: Rules) -> None:
        if self._on_accepted and (rules.ready or rules.deadline is None):
            self._on_accepted(self)
            self._on_accepted = None
        due = rules.deadline
        if self._timer is not None:
            # Every message moves the idle deadline on; an early timer just sets the next one.
            if due is not None and self._timer_due <= due:
                return
            self._timer.cancel()
        self._timer = None if due is None else self._loop.call_at(due, self._on_timer, due)
        self._timer_due = math.inf if due is None else due

    def _on_timer(self, due: float) -> None:
        if not self._link.closing:
            with self._step(due=due):
                self._timer = None

    def _on_job(self, action: Callable[[], object]) -> None:
        if not (self._link.closing or self._closed.done()):
            with self._step():
                action()

    def _rules(self) -> Rules:
        if self._protocol is None or self._link.closing or self._closed.done():
            raise ConnectionError(self._why_closed())
        return self._protocol

    async def _act(self, action: Callable[[Rules], None]) -> None:
        rules = self._rules()
        with self._step():
            action(rules)
        await self._link.flush()

    async def _perform(self, reply: Reply) -> None:
        done: asyncio.Future[None] = self._loop.create_future()
        await self._act(lambda rules: rules.direct(reply, lambda: done.set_result(None)))
        either: list[asyncio.Future[Any]] = [done, self._closed]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not done.done():
            raise ConnectionError(self._why_closed())
        await self._link.flush()

    def _finish(self, outcome: tuple[int, str]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self._protocol is not None:
            self._protocol.disconnect()
        self._closed.set_result(outcome)
        self._new_texts.close(self._why_closed())
        self._new_results.close(self._why_closed())

    def _why_closed(self) -> str:
        if not self._closed.done():
            return "The session is closing."
        code, reason = self._closed.result()
        return f"The session closed with {code} {reason}".rstrip()


def _size(message: Message) -> int:
    return len(msgspec.json.encode(message))


def _as_json(args: Message | None) -> Message:
    """Copy arguments now, so that a value JSON cannot hold fails in the test that passed it."""
    return msgspec.json.decode(msgspec.json.encode(args or {}), type=dict)
