"""What differs between holding a call ourselves and running inside another framework."""

import math
from abc import ABC, abstractmethod

from meantime.core import events
from meantime.core.protocols.model import Text
from meantime.runtime.output.synthesis import Synthesis


class Driver(ABC):
    """The sockets and audio of one conversation. Everything else is the coordinator's."""

    # Whether the audio and the model's session are ours. Only then can the coordinator guard
    # claims, fill silence, chase a mute model and end a call at its limits.
    is_in_control = False
    synthesis: Synthesis | None = None

    @property
    def is_connected(self) -> bool:
        return True

    @property
    def is_busy(self) -> bool:
        """Whether something that the coordinator cannot see would be cut off by text."""
        return False

    @property
    def wants_audio(self) -> bool:
        return True

    @property
    def is_resumed_and_mute(self) -> bool:
        return False

    @abstractmethod
    def send_text(self, text: Text) -> None: ...

    @abstractmethod
    def answers_are_ready(self) -> None:
        """They must be collected with `Coordinator.take_answers`, as they are sent."""

    @abstractmethod
    def emit(self, event: events.Event) -> None: ...

    @abstractmethod
    def end(self, last: events.Ended, error: Exception | None) -> None: ...

    def advance(self, now: float) -> float:
        """Do whatever is due, and return when to be called again."""
        return math.inf

    def change_model(self, reason: str, *, is_outage: bool) -> bool:
        """Go on with another of the agent's models. Returns False if there is none to try."""
        return False

    def replace_session(self, reason: str) -> None:
        raise NotImplementedError("Only a driver that is in control is asked to.")
