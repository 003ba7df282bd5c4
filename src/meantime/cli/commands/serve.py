"""`meantime demo`, `dev` and `serve`: an agent behind the talk page and the telephone."""

import gc
import logging
import pkgutil
import signal
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meantime import demo as shop
from meantime.cli import env_file
from meantime.cli.emulated_model import (
    BrainModelOption,
    BrainUrlOption,
    SpeechModelsOption,
    SpeechOption,
    StandIn,
    lend_piper,
    stand_in_if_needed,
)
from meantime.cli.options import (
    DEFAULT_CALLER,
    AgentArgument,
    CallerOption,
    EmulatorOption,
    Format,
    Protocol,
    ProtocolOption,
    RoleOption,
    ScriptOption,
    chosen_caller,
    load_agent,
)
from meantime.cli.running import run_to_exit
from meantime.core.errors import ConfigError
from meantime.runtime import importing
from meantime.runtime.agent import Agent
from meantime.server import JWT, Twilio, create_app
from meantime.server.auth.authentication import Hook
from meantime.server.service import Answering

if TYPE_CHECKING:
    from meantime.server.app import App

_LOOPBACK = "127.0.0.1"
_DEV_TRANSCRIPT_DAYS = 7

PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]
OriginOption = Annotated[
    list[str] | None,
    typer.Option(help="Another site whose pages may call, such as https://shop.example."),
]
TwilioUrlOption = Annotated[
    str | None,
    typer.Option(help="Answer the telephone. This server's address as Twilio reaches it."),
]
TransferOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=NUMBER", help="Where ctx.transfer(NAME) sends a telephone call."),
]
FallbackOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The transfer that takes calls which the agent cannot."),
]
TelephoneOption = Annotated[
    str | None,
    typer.Option(metavar="FILE:NAME", help="Your own Twilio(...), for calls back and the rest."),
]
TranscriptOption = Annotated[
    int,
    typer.Option(min=0, help="How long records keep speech, arguments and results. 0 keeps none."),
]
LogFormatOption = Annotated[Format, typer.Option(help="json adds conversation and call ids.")]


def demo(
    port: PortOption = 8000,
    emulator: EmulatorOption = False,
    speech: SpeechOption = None,
    speech_models: SpeechModelsOption = None,
    brain_url: BrainUrlOption = None,
    brain_model: BrainModelOption = None,
    protocol: ProtocolOption = None,
) -> None:
    """Talk to a bicycle shop's support line in your browser. Needs no key."""
    dev(
        port=port,
        reload=False,
        protocol=protocol,
        emulator=emulator,
        speech=speech,
        speech_models=speech_models,
        brain_url=brain_url,
        brain_model=brain_model,
    )


def dev(
    agent: AgentArgument = None,
    port: PortOption = 8000,
    reload: Annotated[bool, typer.Option(help="Restart when a file changes.")] = True,
    caller: CallerOption = DEFAULT_CALLER,
    role: RoleOption = None,
    origin: OriginOption = None,
    emulator: EmulatorOption = False,
    script: ScriptOption = None,
    speech: SpeechOption = None,
    speech_models: SpeechModelsOption = None,
    brain_url: BrainUrlOption = None,
    brain_model: BrainModelOption = None,
    twilio_url: TwilioUrlOption = None,
    transfer: TransferOption = None,
    fallback: FallbackOption = None,
    telephone: TelephoneOption = None,
    transcript_days: TranscriptOption = _DEV_TRANSCRIPT_DAYS,
    log_format: LogFormatOption = Format.TEXT,
    protocol: ProtocolOption = None,
) -> None:
    """Serve an agent on loopback, with no sign-in, while you work on it. Reads .env."""
    if reload:
        from meantime.cli.reloading import supervise

        raise typer.Exit(supervise(agent, _LOOPBACK, port, also=script))
    env_file.load(Path(".env"), required=False)
    loaded = _observed(agent, log_format, protocol)
    who = chosen_caller(loaded, caller, role)
    app = create_app(
        loaded,
        authenticate=lambda connection, token: who,
        telephone=_telephone(telephone, twilio_url, transfer, fallback),
        origins=origin or (),
        max_calls_per_caller=100,
        drain_seconds=0,
        details=True,
        transcript_days=transcript_days,
    )
    app._service.open_on_loopback = True
    emulated = stand_in_if_needed(
        loaded,
        asked=emulator,
        script=script,
        speech=speech,
        speech_models=speech_models,
        brain_url=brain_url,
        brain_model=brain_model,
    )
    name = "The demo" if loaded is shop.agent else "Your agent"
    _run(app, _LOOPBACK, port, f"{name} is at", emulated, with_piper=speech is not False)


def serve(
    agent: AgentArgument = None,
    port: PortOption = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOOPBACK,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name that the server goes by; repeat for more.")
    ] = None,
    origin: OriginOption = None,
    authenticate: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Your hook or JWT, in place of MEANTIME_JWT_*."),
    ] = None,
    max_calls: Annotated[int, typer.Option(min=1, help="Calls at once.")] = 100,
    max_calls_per_caller: Annotated[int, typer.Option(min=1, help="From one caller.")] = 3,
    drain_seconds: Annotated[
        float, typer.Option(min=0, help="How long calls may go on after SIGTERM.")
    ] = 300,
    transcript_days: TranscriptOption = 0,
    resume: Annotated[
        bool, typer.Option(help="Keep a call's turns for minutes, so that a caller can reconnect.")
    ] = True,
    log_format: LogFormatOption = Format.TEXT,
    twilio_url: TwilioUrlOption = None,
    transfer: TransferOption = None,
    fallback: FallbackOption = None,
    telephone: TelephoneOption = None,
    env: Annotated[
        Path | None, typer.Option("--env-file", help="Read variables from this file.")
    ] = None,
) -> None:
    """Serve an agent in production. Needs authentication and the model's credentials."""
    if env:
        env_file.load(env, required=True)
    loaded = _observed(agent, log_format)
    app = create_app(
        loaded,
        authenticate=_hook(authenticate) if authenticate else None,
        telephone=_telephone(telephone, twilio_url, transfer, fallback),
        hosts=allow_host or (),
        origins=origin or (),
        max_calls=max_calls,
        max_calls_per_caller=max_calls_per_caller,
        drain_seconds=drain_seconds,
        transcript_days=transcript_days,
        resume=resume,
    )
    if reasons := _unfit_to_serve(loaded, app):
        raise ConfigError("This cannot be served yet." + "".join(f"\n- {why}" for why in reasons))
    logging.getLogger("meantime").setLevel(logging.INFO)
    _run(app, host, port, "Serving on", nullcontext())


def _observed(agent: str | None, log_format: Format, protocol: Protocol | None = None) -> Agent:
    from meantime.telemetry.setup import configure

    loaded = load_agent(agent, protocol)
    # After the agent's module, which may set providers of its own.
    configure(json_logs=log_format is Format.JSON)
    return loaded


def _unfit_to_serve(agent: Agent, app: "App") -> list[str]:
    reasons = [
        f"{tool.name} is a write that any caller may use. Give it roles= or allow=."
        for tool in agent._engine._toolbox
        if tool.policy.is_write and not (tool.policy.roles or tool.policy.allow)
    ]
    if not app._takes_calls:
        reasons.append(
            "There is no authentication. Set MEANTIME_JWT_AUDIENCE with MEANTIME_JWT_SECRET or "
            "MEANTIME_JWT_JWKS_URL, or pass --authenticate. To try it out, use meantime dev."
        )
    for number, model in enumerate(agent._models, 1):
        if not model._has_credentials:
            which = f"Model {number} ({model.model})" if len(agent._models) > 1 else "The model"
            reasons.append(f"{which} has no credentials. {model._key_advice}")
    return reasons


def _hook(name: str) -> JWT | Hook:
    try:
        hook: JWT | Hook = pkgutil.resolve_name(name.replace(".py:", ":"))
    except (ValueError, ImportError, AttributeError) as error:
        raise ConfigError(f"Cannot load --authenticate {name}: {error}.") from None
    return hook


def _telephone(
    reference: str | None, url: str | None, transfers: list[str] | None, fallback: str | None
) -> Twilio | None:
    if reference:
        if url or transfers or fallback:
            raise ConfigError("--telephone replaces --twilio-url, --transfer and --fallback.")
        if not isinstance(line := importing.find(reference, "telephone"), Twilio):
            raise ConfigError(f"--telephone names a Twilio(...), not a {type(line).__name__}.")
        return line
    if url is None:
        if transfers or fallback:
            raise ConfigError("--transfer and --fallback need --twilio-url.")
        return None
    pairs = [pair.partition("=") for pair in transfers or ()]
    if not all(name.strip() and to for name, _, to in pairs):
        raise ConfigError("--transfer takes NAME=NUMBER, such as support-desk=+15555550100.")
    return Twilio(url, transfers={name.strip(): to for name, _, to in pairs}, fallback=fallback)


def _run(
    app: "App",
    host: str,
    port: int,
    lead: str,
    emulated: AbstractAsyncContextManager[StandIn | None],
    *,
    with_piper: bool = False,
) -> None:
    from meantime.server import listening

    async def run() -> None:
        async with AsyncExitStack() as stack:
            listener = stack.enter_context(listening.listen(host, port))
            if s := await stack.enter_async_context(emulated):
                app._service.answering = Answering(s.model, s.label, s.note)
                if s.note:
                    typer.echo(s.note, err=True)
            elif with_piper:
                lend_piper(app._service.agent)
            # Started here, its errors are one line. uvicorn would print a traceback.
            await stack.enter_async_context(app._service.agent)
            # Starting has imported much more, which full collections should not walk either.
            gc.freeze()
            server = listening.server(app)
            for number in (signal.SIGINT, signal.SIGTERM):
                # uvicorn raises the signal again once it has stopped, before writes have drained.
                stack.callback(signal.signal, number, signal.signal(number, server.handle_exit))
            address = f"[{host}]" if ":" in host else host
            url = f"http://{address}:{listener.getsockname()[1]}/"
            typer.echo(f"{lead} {url} (console: {url}console)")
            await server.serve([listener])

    run_to_exit(run())
