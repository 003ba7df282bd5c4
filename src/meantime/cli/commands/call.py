"""`meantime call`: one conversation in the terminal."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from meantime.cli.emulated_model import (
    BrainModelOption,
    BrainUrlOption,
    SpeechModelsOption,
    SpeechOption,
    StandIn,
    stand_in_if_needed,
)
from meantime.cli.event_printer import JsonPrinter, TimelinePrinter
from meantime.cli.options import (
    DEFAULT_CALLER,
    AgentArgument,
    CallerOption,
    EmulatorOption,
    Format,
    FormatOption,
    ProtocolOption,
    RoleOption,
    ScriptOption,
    chosen_caller,
    load_agent,
)
from meantime.cli.running import run_to_exit
from meantime.cli.wav_input import WavTurn
from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.core.threads import DAEMON_THREADS
from meantime.runtime.agent import Agent
from meantime.runtime.conversation import Conversation

_LOOK_SECONDS = 0.1


@dataclass(slots=True)
class _Seen:
    """What the conversation's events have told the side that speaks for the caller."""

    idle: asyncio.Event = field(default_factory=asyncio.Event)
    heard: asyncio.Event = field(default_factory=asyncio.Event)
    # The last proposal whose read-back was printed.
    proposal: str | None = None


def call(
    agent: AgentArgument = None,
    say: Annotated[
        list[str] | None,
        typer.Option(help="A caller's turn; repeat for more. Without it, type them."),
    ] = None,
    wav: Annotated[
        list[Path] | None,
        typer.Option(help="A spoken turn, as a WAV file; repeat for more. Played before --say."),
    ] = None,
    caller: CallerOption = DEFAULT_CALLER,
    role: RoleOption = None,
    emulator: EmulatorOption = False,
    script: ScriptOption = None,
    speech: SpeechOption = None,
    speech_models: SpeechModelsOption = None,
    brain_url: BrainUrlOption = None,
    brain_model: BrainModelOption = None,
    output: FormatOption = Format.TEXT,
    protocol: ProtocolOption = None,
) -> None:
    """Hold one conversation, typed or from recordings, and print its timeline."""
    loaded = load_agent(agent, protocol)
    who = chosen_caller(loaded, caller, role)
    turns: list[WavTurn | str] = [*map(WavTurn.read, wav or ()), *(say or ())]
    emulated = stand_in_if_needed(
        loaded,
        asked=emulator,
        script=script,
        # Loading the models takes seconds, and typed turns do not need them.
        speech=speech if wav else bool(speech),
        speech_models=speech_models,
        brain_url=brain_url,
        brain_model=brain_model,
    )
    printer = JsonPrinter() if output is Format.JSON else TimelinePrinter()
    run_to_exit(_call(loaded, who, emulated, turns, printer))


async def _call(
    agent: Agent,
    caller: Caller,
    emulated: AbstractAsyncContextManager[StandIn | None],
    turns: list[WavTurn | str],
    printer: TimelinePrinter | JsonPrinter,
) -> None:
    async with AsyncExitStack() as stack:
        model = None
        if running := await stack.enter_async_context(emulated):
            model = running.model
            if running.note and turns and isinstance(turns[0], WavTurn):
                typer.echo(f"The emulator will hear sound but no words. {running.note}", err=True)
        await stack.enter_async_context(agent)
        conversation = await stack.enter_async_context(agent.converse(caller, model=model))
        seen = _Seen()
        tasks = [
            asyncio.create_task(_listen(conversation, seen, printer.show)),
            asyncio.create_task(_speak(conversation, seen, turns)),
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        printer.finish(conversation.stats)
        for task in tasks:
            if task in done:
                task.result()


async def _listen(
    conversation: Conversation,
    seen: _Seen,
    show: Callable[[events.Event], None],
) -> None:
    async for event in conversation:
        show(event)
        match event:
            case events.ConfirmationRequested(operation_id=operation_id):
                seen.proposal = operation_id
            case events.Idle():
                seen.idle.set()
            case events.SpeechStarted() | events.Transcript(speaker="caller", final=False):
                seen.idle.clear()
                seen.heard.set()


async def _speak(conversation: Conversation, seen: _Seen, turns: list[WavTurn | str]) -> None:
    # A person at the keyboard may interrupt. Turns from a pipe or from options wait for theirs.
    at_keyboard = not turns and sys.stdin.isatty()
    await _callers_turn(conversation, seen)
    if at_keyboard:
        typer.echo("Type to the agent, or /call TOOL {json}. Ctrl-D hangs up.", err=True)
    async for turn in _turns(turns):
        if isinstance(turn, WavTurn):
            await turn.play(conversation, seen.heard)
        # Only a person has read what was printed.
        elif _typed(conversation, turn, seen.proposal if at_keyboard else None):
            seen.idle.clear()
        else:
            typer.echo("There is nothing to confirm or decline that way.", err=True)
        if not at_keyboard:
            await _callers_turn(conversation, seen)
    await _callers_turn(conversation, seen)


async def _callers_turn(conversation: Conversation, seen: _Seen) -> None:
    """A call that awaits digits is not idle, and no event marks the end of its prompt."""
    while not (seen.idle.is_set() or conversation._coordinator.status.awaits_digits):
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_SECONDS):
                await seen.idle.wait()


def _typed(conversation: Conversation, line: str, shown: str | None) -> bool:
    try:
        return _act(conversation, line, shown)
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _act(conversation: Conversation, line: str, shown: str | None) -> bool:
    is_keying = conversation._coordinator.digits.is_open
    match line.split():
        case ["/press", keys]:
            return min(map(conversation.press, keys))
        case ["/confirm" | "/decline" as tap]:
            return conversation.confirm(accept=tap == "/confirm")
        case ["1" | "2" as key] if not is_keying and conversation.press(key):
            return True
    conversation.send_text(line, shown=shown)
    return True


async def _turns(given: list[WavTurn | str]) -> AsyncIterator[WavTurn | str]:
    for turn in given:
        yield turn
    while not given and (line := await _read_line()):
        if line.strip():
            yield line


async def _read_line() -> str:
    # A pool's thread would keep the process alive, waiting for a line, after the call has ended.
    return await asyncio.get_running_loop().run_in_executor(DAEMON_THREADS, _raw_line)


def _raw_line() -> str:
    # Unbuffered, since a thread that holds the buffer's lock aborts the interpreter at exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        return stdin.readline().decode("utf-8-sig", errors="replace")
