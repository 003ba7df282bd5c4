"""`meantime emulate`: the emulator alone, for any Live or Realtime client."""

import asyncio
import ssl
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Annotated

import typer

from meantime import demo
from meantime.cli.emulated_model import (
    BrainModelOption,
    BrainUrlOption,
    Running,
    SpeechModelsOption,
    SpeechOption,
    emulating,
)
from meantime.core.errors import ConfigError


def emulate(
    script: Annotated[
        Path | None, typer.Option(help="A YAML script of rules. By default the demo's.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate, to serve TLS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its key, if in another file.")] = None,
    speed: Annotated[
        float, typer.Option(min=0.01, max=1000, help="Above 1 shortens speech and delays.")
    ] = 1.0,
    speech: SpeechOption = None,
    speech_models: SpeechModelsOption = None,
    brain_url: BrainUrlOption = None,
    brain_model: BrainModelOption = None,
) -> None:
    """Imitate Gemini Live and OpenAI Realtime. It is scripted and typed unless told otherwise."""
    emulated = emulating(
        script or demo._SCRIPT,
        bool(speech),
        speech_models,
        brain_url,
        brain_model,
        host=host,
        port=port,
        tls=_tls(tls_cert, tls_key),
        speed=speed,
    )
    try:
        asyncio.run(_serve(emulated, scripted=not brain_url))
    except OSError as error:
        raise ConfigError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


async def _serve(emulated: AbstractAsyncContextManager[Running], *, scripted: bool) -> None:
    async with emulated as running:
        url = running.base_url
        typer.echo(
            f"{'A scripted' if scripted else 'An'} emulator, not Gemini, is listening on {url}"
        )
        typer.echo(f"Use it with GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=dummy")
        typer.echo(f"or with OPENAI_BASE_URL={url}/v1 OPENAI_API_KEY=dummy")
        typer.echo(f"{running.label}.")
        await asyncio.Event().wait()


def _tls(cert: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if cert is None:
        if key:
            raise ConfigError("--tls-key needs --tls-cert.")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        raise ConfigError(f"Cannot load {cert} and its key as PEM: {error.strerror}.") from None
    return context
