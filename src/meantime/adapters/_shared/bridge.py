from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.core.caller import Caller
from meantime.core.calls import Fact
from meantime.core.text import sendable
from meantime.dialogue import notices
from meantime.engine.digits import masked


class Bridge:
    """One conversation that another framework holds, as the engine's tools see it.

    An adapter makes it. No method waits. Call them from the event loop's thread.
    """

    def __init__(self, driver: FrameworkDriver) -> None:
        self._driver = driver

    @property
    def id(self) -> str:
        return self._driver.coordinator.id

    @property
    def caller(self) -> Caller:
        """Who is on the line now. A tool may change it with `ctx.identify`."""
        return self._driver.coordinator.caller

    @property
    def language(self) -> str:
        """The call's language now, or `und`. A tool may change it with `ctx.set_language`."""
        return self._driver.coordinator.language

    @property
    def facts(self) -> list[Fact]:
        """The open and recent tool calls, oldest first, each known, pending or unknown."""
        return self._driver.coordinator.status.facts

    def typed(self, text: str) -> str:
        """Count `text` as the caller's words, and return what to send to the model for it."""
        if not isinstance(text, str):
            raise TypeError(f"typed() takes a string, not {type(text).__name__}.")
        text = sendable(text).strip()
        # A framework has to send something, even for what was taken as keys.
        text = self._driver.coordinator.digits.typed(text) or masked(text)
        self._driver.typed(text)
        return notices.from_caller(text)

    def press(self, key: str) -> bool:
        """As `Conversation.press`: a key for the tool that collects digits, or for a proposal."""
        return self._driver.coordinator.press(key)

    def confirm(self, operation_id: str | None = None, *, accept: bool = True) -> bool:
        """As `Conversation.confirm`: the caller tapped to confirm a proposal, or to decline it."""
        return self._driver.coordinator.confirm(operation_id, accept=accept)
