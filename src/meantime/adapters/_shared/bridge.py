from meantime.adapters._shared.framework_driver import Host
from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.calls import Fact
from meantime.core.text import sendable
from meantime.dialogue import notices


class Bridge:
    """One conversation that another framework holds, as the engine's tools see it.

    An adapter makes it. No method waits. Call them from the event loop's thread.
    """

    def __init__(self, host: Host) -> None:
        self._host = host

    @property
    def id(self) -> str:
        return self._host.id

    @property
    def caller(self) -> Caller:
        """Who is on the line now. A tool may change it with `ctx.identify`."""
        return self._host.caller

    @property
    def facts(self) -> list[Fact]:
        """The open and recent tool calls, oldest first, each known, pending or unknown."""
        return self._host.tools.task_table.facts()

    def typed(self, text: str) -> str:
        """Count `text` as the caller's words, and return what to send to the model for it."""
        if not isinstance(text, str):
            raise TypeError(f"typed() takes a string, not {type(text).__name__}.")
        text = sendable(text).strip()
        self._host.typed(text)
        return notices.from_caller(text)

    def press(self, key: str) -> bool:
        """As `Conversation.press`: 1 confirms the open proposal, and 2 declines it."""
        checks.key(key)
        writes = self._host.tools.writes
        taken = writes is not None and writes.confirmations.press(key)
        self._host.advance()
        return taken

    def confirm(self, operation_id: str | None = None, *, accept: bool = True) -> bool:
        """As `Conversation.confirm`: the caller tapped to confirm a proposal, or to decline it."""
        checks.flag("accept", accept)
        writes = self._host.tools.writes
        taken = writes is not None and writes.confirmations.tap(operation_id, accept=accept)
        self._host.advance()
        return taken
