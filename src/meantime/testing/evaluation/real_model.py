"""Lets a call reach the agent's own model, while its tools still reach no other machine."""

import asyncio
import contextvars
from collections.abc import Callable, Sequence
from typing import Any

from meantime.core.calls import Declaration
from meantime.core.protocols.model import Capabilities, Connection, Model, Setup
from meantime.core.protocols.model_events import ModelEvent
from meantime.testing.simulation import network


class RealLoop(asyncio.SelectorEventLoop):
    """Knows the model's socket, whichever provider's it is, so that a fault can cut it."""

    model_socket: asyncio.Transport | None = None

    async def create_connection(self, *args: Any, **options: Any) -> Any:
        transport, protocol = await super().create_connection(*args, **options)
        if network.is_exempt():
            self.model_socket = transport
        return transport, protocol

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        # Names are looked up on a thread, which must know whether its caller is exempt.
        return super().run_in_executor(executor, contextvars.copy_context().run, func, *args)


class Reachable:
    """A `Model` that is exempt from the network's rules."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def capabilities(self) -> Capabilities:
        return self._model.capabilities

    def check(self, tools: Sequence[Declaration]) -> None:
        self._model.check(tools)

    async def connect(
        self,
        setup: Setup,
        previous: Connection | None,
        emit: Callable[[Sequence[ModelEvent]], None],
    ) -> Connection:
        # Tools are started from the model's events, and must not inherit its exemption.
        restricted = contextvars.copy_context()
        with network.exempt():
            return await self._model.connect(
                setup, previous, lambda happened: restricted.copy().run(emit, happened)
            )
