"""The engine's tools in a program that talks to Gemini Live through google-genai."""

from collections.abc import AsyncGenerator, Iterable
from typing import Self

from google.genai import errors, types
from google.genai.live import AsyncSession

from meantime.adapters._shared import compatibility, genai_types
from meantime.adapters._shared.bridge import Bridge
from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.adapters._shared.read_ahead import ReadAhead
from meantime.core.caller import Caller
from meantime.core.calls import Answer
from meantime.models.gemini.model import DEFAULT_MODEL
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.event_callback import OnEvent

__all__ = ["Messages", "declarations", "receive"]

_GENAI = compatibility.Framework(name="google-genai", sees_cancellations=True, passes_audio=False)
_NORMAL_CLOSE = 1000


def declarations(engine: Engine, *, model: str = DEFAULT_MODEL) -> list[types.Tool]:
    """The `tools` of a `LiveConnectConfig` for `model`."""
    profile = compatibility.profile_of(model, vertexai=False)
    declared = compatibility.declarations(engine, _GENAI, model, profile)
    functions = [genai_types.declared(declaration, profile) for declaration in declared]
    return [types.Tool(function_declarations=functions)] if functions else []


class Messages(Bridge):
    """What `receive` returns: the server's messages, and the controls of a `Bridge`."""

    def __init__(self, driver: FrameworkDriver, session: AsyncSession) -> None:
        super().__init__(driver)
        # It holds no reference to this object, so leaving the loop early closes it.
        self._messages = _messages(driver, session)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> types.LiveServerMessage:
        return await anext(self._messages)

    async def aclose(self) -> None:
        await self._messages.aclose()
        await self._driver.close()


def receive(
    session: AsyncSession,
    engine: Engine,
    *,
    caller: Caller,
    model: str = DEFAULT_MODEL,
    vertexai: bool = False,
    confirm_by: str | Iterable[str] = (),
    on_event: OnEvent | None = None,
) -> Messages:
    """Every message of `session`, across turns. Tool calls are answered for you.

    The loop ends when the connection closes normally, or a tool hangs up or transfers the call.

    Args:
        caller: Who is on the line.
        model: The session's model.
        vertexai: Whether the session is with Vertex AI.
        confirm_by: `keypad` if you will call `press`, `tap` if you will call `confirm`, or both.
        on_event: A function, plain or async, that gets each of `meantime.events` except audio.
    """
    profile = compatibility.profile_of(model, vertexai=vertexai)
    driver = FrameworkDriver(
        engine, caller, _GENAI, model, profile, confirm_by=confirm_by, on_event=on_event
    )
    return Messages(driver, session)


async def _messages(
    driver: FrameworkDriver, session: AsyncSession
) -> AsyncGenerator[types.LiveServerMessage]:
    async def send_notice(text: str) -> None:
        if driver.profile.text_channel == "realtime":
            await session.send_realtime_input(text=text)
        else:
            await session.send_client_content(turns=types.UserContent(text))

    async def send_answers(answers: list[Answer]) -> None:
        await session.send_tool_response(
            function_responses=genai_types.responses(answers, driver.profile)
        )

    read_ahead = ReadAhead(driver, _across_turns(session), genai_types.signals)
    try:
        driver.start(send_notice, send_answers=send_answers, on_end=lambda _: read_ahead.stop())
        async for message in read_ahead:
            yield message
    finally:
        await read_ahead.close()


async def _across_turns(session: AsyncSession) -> AsyncGenerator[types.LiveServerMessage]:
    try:
        while True:
            async for message in session.receive():
                yield message
    except errors.APIError as error:
        if error.code != _NORMAL_CLOSE:
            raise
