import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.calls import TransferRequest
from meantime.core.countdown import Countdown
from meantime.core.errors import ToolError
from meantime.core.protocols.interpreter import UNDETERMINED

MAX_RESULT_NAME = 100
_MOST_RESULTS = 100


class Host(Protocol):
    """The conversation, as a running tool may act on it. Safe to call from any thread."""

    @property
    def language(self) -> str: ...

    @property
    def stage(self) -> str | None: ...

    def enter_stage(self, ctx: "Context", name: str) -> None: ...

    async def collect_digits(
        self, ctx: "Context", prompt: object, length: int | None, end: str | None, timeout: float
    ) -> str: ...

    def identify(self, caller: Caller) -> None: ...

    def set_language(self, language: str) -> None: ...

    def progress(self, call_id: str, text: str) -> None: ...

    def business_result(self, call_id: str, name: str) -> None: ...

    def leave(self, call_id: str, transfer: TransferRequest | None) -> None: ...


class Context:
    """What a tool or a callback knows about the call it serves.

    A tool gets one by annotating a parameter with this class; the model never sees it. Build one
    yourself to call a tool in a unit test.

    Attributes:
        caller: Who asked.
        deps: What the agent's `lifespan` yielded.
        state: This conversation's own dict, shared by its tools.
        idempotency_key: For a write, the same on every attempt. Empty for a read.
        prepared: For a write, what its `prepare` returned before the caller was asked.
        cancelled: Whether the result is no longer awaited. Long `def` tools should check it.
    """

    def __init__(
        self,
        caller: Caller,
        *,
        deps: Any = None,
        state: dict[str, Any] | None = None,
        conversation_id: str = "",
        call_id: str = "",
        idempotency_key: str = "",
        prepared: Any = None,
        language: str = UNDETERMINED,
    ) -> None:
        self.caller = caller
        self.deps = deps
        self.state = {} if state is None else state
        self.conversation_id = self._first_conversation_id = conversation_id
        self.call_id = call_id
        self.idempotency_key = idempotency_key
        self.prepared = {} if prepared is None else prepared
        self.cancelled = False
        self._language = language
        self._leaving = self._has_steered = False
        self._next_stage: str | None = None
        # Set while a read runs.
        self._countdown: Countdown | None = None
        # Each request for digits with its answer: in this attempt, and in the one that it retries.
        self._keyed: list[tuple[object, str]] = []
        self._keyed_before: list[tuple[object, str]] = []
        self._business_results: list[str] = []
        self._host: Host | None = None
        self._time_left: Callable[[], float] = lambda: math.inf

    @property
    def time_left(self) -> float:
        """Seconds until the tool's timeout."""
        return max(0.0, self._time_left())

    @property
    def language(self) -> str:
        """The call's language, such as `es` or `pt-BR`, or `und` if nobody has named one."""
        return self._host.language if self._host else self._language

    def set_language(self, code: str) -> None:
        """Go on in another language. A write that awaits the caller's answer is dropped."""
        self._language = checks.language("The argument of set_language()", code)
        self._has_steered = True
        if host := self._live_host():
            host.set_language(self._language)

    @property
    def stage(self) -> str | None:
        """The stage that the call is in now, or that this tool has asked for. None without any."""
        return self._next_stage or (self._host.stage if self._host else None)

    def enter_stage(self, name: str) -> None:
        """Move the call to this stage, once the tool has returned or raised a `ToolError`."""
        if not isinstance(name, str):
            raise TypeError(f"enter_stage() takes a stage's name, not {type(name).__name__}.")
        if host := self._live_host():
            host.enter_stage(self, name)
        self._next_stage, self._has_steered = name, True

    async def collect_digits(
        self,
        prompt: str | Mapping[str, str],
        *,
        length: int | None = None,
        end: str | None = "#",
        timeout: float = 15.0,
    ) -> str:
        """Ask the caller to key in digits, which go to this tool alone. `*` starts over.

        It is for an `async def` read, whose own timeout stands still meanwhile. It raises
        `ToolError` if the caller does not finish.

        Args:
            prompt: What the caller hears, or a mapping of that by language.
            length: How many digits there must be. Without it, `end` or the timeout ends the entry.
            end: The key that ends the entry: `#`, or None for no key.
            timeout: Seconds to wait for the first key after the prompt, and for each next one.
        """
        if not (host := self._live_host()):
            raise ToolError("There is no caller on the line to key anything in.")
        return await host.collect_digits(self, prompt, length, end, timeout)

    def identify(self, caller: Caller) -> None:
        """Say who the caller is, once the tool has verified it. Later calls run as them."""
        if not isinstance(caller, Caller):
            raise TypeError(f"identify() takes a Caller, not {type(caller).__name__}.")
        self.caller, self._has_steered = caller, True
        if host := self._live_host():
            host.identify(caller)

    def progress(self, text: str) -> None:
        """Report how the work is going, in words fit for the caller."""
        if host := self._live_host():
            host.progress(self.call_id, str(text))

    def business_result(self, name: str) -> None:
        """Count an outcome that matters to the business, such as `refunded`, in the stats."""
        if not (isinstance(name, str) and 0 < len(name) <= MAX_RESULT_NAME):
            raise ValueError(f"A business result is a name of 1 to {MAX_RESULT_NAME} characters.")
        if len(self._business_results) < _MOST_RESULTS:
            self._business_results.append(name)
        if self._host:
            self._host.business_result(self.call_id, name)

    def hang_up(self) -> None:
        """End the call, once the agent has finished its goodbye."""
        self._leave(None)

    def transfer(self, to: str, *, summary: str | None = None, brief: bool = False) -> None:
        """Hand the caller to a person: the conversation ends with a `Transferred` event.

        With `brief`, on the telephone, that person first hears the summary and where each write
        stands, and accepts the call with a key.
        """
        if not (isinstance(to, str) and to.strip()):
            raise ValueError("transfer() needs to know to whom, such as a queue or a number.")
        self._leave(TransferRequest(to, summary, checks.flag("brief", brief)))

    def _leave(self, transfer: TransferRequest | None) -> None:
        self._leaving = True
        if host := self._live_host():
            host.leave(self.call_id, transfer)

    def _live_host(self) -> Host | None:
        # A thread runs on after its timeout, and must not steer a conversation that has moved on.
        return None if self.cancelled else self._host
