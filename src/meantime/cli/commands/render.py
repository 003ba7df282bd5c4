"""`meantime render`: an agent's waiting lines as WAV files, in its own voice."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Annotated

import typer

from meantime.audio import clips
from meantime.cli.emulated_model import (
    SpeechModelsOption,
    SpeechOption,
    StandIn,
    stand_in_if_needed,
)
from meantime.cli.options import AgentArgument, EmulatorOption, load_agent
from meantime.cli.running import run_to_exit
from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError, ModelError
from meantime.language.values import mentions
from meantime.models.settings import ModelSettings
from meantime.runtime.agent import Agent

_ATTEMPTS = 2
_READER = "You record lines for a telephone system. Say exactly the words given, and no others."


def render(
    agent: AgentArgument = None,
    out: Annotated[Path, typer.Option(help="The folder to give to Agent(clips=...).")] = Path(
        "clips"
    ),
    force: Annotated[bool, typer.Option("--force", help="Record existing clips again.")] = False,
    emulator: EmulatorOption = False,
    speech: SpeechOption = None,
    speech_models: SpeechModelsOption = None,
) -> None:
    """Record the agent's waiting lines, to be played while the model cannot speak."""
    loaded = load_agent(agent)
    lines = dict.fromkeys(
        line for language in loaded._languages for line in loaded._fixed_lines(language)
    )
    wanted = [line for line in lines if force or not (out / clips.file_name(line)).exists()]
    emulated = stand_in_if_needed(
        loaded, asked=emulator, speech=speech, speech_models=speech_models
    )
    try:
        out.mkdir(parents=True, exist_ok=True)
        if wanted:
            run_to_exit(_render(loaded._model, emulated, wanted, out))
    except OSError as error:
        raise ConfigError(f"Cannot write to {out}: {error.strerror}.") from None
    typer.echo(f"Recorded {len(wanted)} of {len(lines)} lines. Use Agent(clips={str(out)!r}).")


async def _render(
    model: ModelSettings,
    emulated: AbstractAsyncContextManager[StandIn | None],
    lines: list[str],
    out: Path,
) -> None:
    async with emulated as running:
        if running:
            model = running.model
            placeholders = f"Its voice is a tone, so these clips are placeholders. {running.note}"
            typer.echo("Its voice is Piper's." if running.hears else placeholders, err=True)
        for line in lines:
            path = out / clips.file_name(line)
            clips.save(path, await _recording(model, line))
            typer.echo(f"{path}: {line}")


async def _recording(model: ModelSettings, line: str) -> bytes:
    said = ""
    async with Agent(_READER, model=model, greeting=line, waiting=False) as reader:
        for _ in range(_ATTEMPTS):
            pcm, said = b"", ""
            async with reader.converse(Caller(None)) as conversation:
                async for event in conversation:
                    if isinstance(event, events.Audio):
                        pcm += event.pcm
                        # Nobody is listening, so there is no need to wait for it to play.
                        conversation.played(event.mark)
                    elif isinstance(event, events.Transcript) and event.final:
                        said = event.text
                        break
            # A clip is played unchecked, so it must hold the line and little else.
            if pcm and mentions(said, line) and len(said) < 1.5 * len(line):
                return pcm
    raise ModelError(f"Asked to say {line!r}, the model said {said!r}. Run this again.")
