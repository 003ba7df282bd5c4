"""The emulator that answers in place of the model, and the options that choose its parts."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meantime import demo
from meantime.audio.piper import PiperTTS
from meantime.core.errors import ConfigError
from meantime.core.protocols.tts import TTS
from meantime.core.threads import DAEMON_THREADS
from meantime.emulator import Emulator, Script
from meantime.emulator.chat import BRAIN_SECONDS, ChatError
from meantime.emulator.speech import files
from meantime.emulator.voice import hummed
from meantime.models.gemini.tts import GeminiTTS
from meantime.models.settings import ModelSettings
from meantime.runtime.agent import Agent

if TYPE_CHECKING:
    from meantime.emulator.chat.client import Chat
    from meantime.emulator.speech.models import Speech

SpeechOption = Annotated[
    bool | None,
    typer.Option(
        "--speech/--no-speech",
        help="Whether the emulator hears and speaks words. Needs the speech extra.",
        show_default=False,
    ),
]
SpeechModelsOption = Annotated[
    Path | None,
    typer.Option(
        "--speech-models",
        metavar="FOLDER",
        envvar="MEANTIME_SPEECH_MODELS",
        help="Read the speech models from here instead of the model hub.",
    ),
]
BrainUrlOption = Annotated[
    str | None,
    typer.Option(
        "--brain-url",
        metavar="URL",
        help="An OpenAI-compatible server to answer in place of the emulator's script.",
    ),
]
BrainModelOption = Annotated[
    str | None,
    typer.Option(
        "--brain-model", metavar="NAME", help="The model to ask there, if it has more than one."
    ),
]


@dataclass(frozen=True, slots=True)
class Running:
    base_url: str
    # Which model is answering, in plain words.
    label: str
    hears: bool
    # Why there is no speech.
    note: str | None
    # The emulator's own voice.
    tts: TTS


@dataclass(frozen=True, slots=True)
class StandIn(Running):
    model: ModelSettings


def stand_in_if_needed(
    agent: Agent, *, asked: bool, **parts: Any
) -> AbstractAsyncContextManager[StandIn | None]:
    """Choosing any of `stand_in`'s parts asks for it, except a folder of speech models."""
    asked = asked or any(part for name, part in parts.items() if name != "speech_models")
    model = agent._model
    has_credentials = any(each._has_credentials for each in agent._models)
    if has_credentials and not asked:
        return nullcontext()
    why = "" if has_credentials else f"No {model._key_variable} is set. "
    kind = "emulator" if parts.get("brain_url") else "scripted emulator"
    typer.echo(f"{why}Using the {kind}, not {model._service}.", err=True)
    return stand_in(agent, **parts)


def lend_piper(agent: Agent) -> None:
    """Beside a real model, and only if nothing has to be downloaded."""
    piper = PiperTTS()
    # Verbatim with no `tts` stays an error.
    if not (agent._tts or agent._engine._toolbox.verbatim) and piper._is_downloaded(
        agent._languages
    ):
        agent._tts = piper
        typer.echo(
            "The agent has no tts, so Piper speaks for it. --no-speech stops that.", err=True
        )


@asynccontextmanager
async def stand_in(
    agent: Agent,
    *,
    script: Path | None = None,
    speech: bool | None = None,
    speech_models: Path | None = None,
    brain_url: str | None = None,
    brain_model: str | None = None,
) -> AsyncIterator[StandIn]:
    """An emulator of the agent's model, on loopback.

    With `speech=None` it has speech if it can, and `note` says why not. With True it must.
    """
    script = script or (demo._SCRIPT if agent is demo.agent else None)
    async with emulating(script, speech, speech_models, brain_url, brain_model) as running:
        model = agent._model._redirected(running.base_url)
        if brain_url:
            model._reply_seconds = model._reply_seconds or BRAIN_SECONDS
        own_tts, has_verbatim = agent._tts, agent._engine._toolbox.verbatim
        # Gemini is not dialled for speech either. Verbatim with no `tts` stays an error.
        if isinstance(own_tts, GeminiTTS) or (running.hears and not (own_tts or has_verbatim)):
            agent._tts = running.tts
        try:
            yield StandIn(
                running.base_url, running.label, running.hears, running.note, running.tts, model
            )
        finally:
            agent._tts = own_tts


@asynccontextmanager
async def emulating(
    script: Path | None,
    speech: bool | None,
    speech_models: Path | None,
    brain_url: str | None,
    brain_model: str | None,
    **listening: Any,
) -> AsyncIterator[Running]:
    rules = Script.load(script) if script else Script()
    async with AsyncExitStack() as stack:
        chat = await _chat(stack, brain_url, brain_model)
        models, note = await _speech(speech, speech_models)
        emulator = Emulator(rules, _speech=models, _chat=chat, **listening)
        await stack.enter_async_context(emulator)
        brain = f"Emulator answering with {chat.model}" if chat else "Scripted emulator"
        senses = "local speech (Moonshine, Piper)" if models else "typed input only"
        tts = models.say if models else hummed
        yield Running(emulator.base_url, f"{brain}, {senses}", models is not None, note, tts)


async def _chat(stack: AsyncExitStack, url: str | None, model: str | None) -> "Chat | None":
    if url is None:
        if model is not None:
            raise ConfigError("--brain-model needs --brain-url.")
        return None
    from meantime.emulator.chat.client import Chat, key_variable

    try:
        chat = Chat(url, model=model, key=os.environ.get(key_variable("brain")))
        return await stack.enter_async_context(chat)
    except ChatError as error:
        raise ConfigError(str(error)) from None


async def _speech(wanted: bool | None, folder: Path | None) -> "tuple[Speech | None, str | None]":
    if wanted is False:
        return None, "Speech is turned off."
    try:
        # On a daemon thread, so that Ctrl-C does not wait for a download.
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(DAEMON_THREADS, files.load, folder), None
    except files.SpeechUnavailable as error:
        if wanted:
            raise ConfigError(str(error)) from None
        return None, str(error)
