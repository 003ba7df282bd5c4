"""What `Agent(model=...)` takes: a model, and how to reach it."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from meantime.core.protocols.model import Model
from meantime.core.usage import Prices


class ModelSettings(ABC):
    model: str
    _prices: Prices | None
    _reply_seconds: float | None
    # For messages.
    _service: ClassVar[str]
    _key_variable: ClassVar[str]
    _key_advice: ClassVar[str]

    @property
    @abstractmethod
    def _has_credentials(self) -> bool: ...

    @property
    @abstractmethod
    def _back_end(self) -> str:
        """Who serves it, in words."""

    @abstractmethod
    def _new_model(self) -> Model:
        """For one conversation."""

    @abstractmethod
    def _redirected(self, base_url: str) -> Self:
        """The same model and settings on an emulator, which is sent no real credentials."""
