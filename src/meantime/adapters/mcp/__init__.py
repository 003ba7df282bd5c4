"""An MCP server's tools as meantime's tools."""

import asyncio
import functools
import inspect
import logging
import os
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from meantime.core import checks
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.tools.decorator import MARK, SIGNATURE, Deferred, tool
from meantime.tools.risk import READS, Risk

try:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client
    from mcp.types import Tool
except ImportError as error:
    raise ConfigError("MCP needs its extra: pip install 'meantime[mcp]'.") from error

from meantime.adapters.mcp._client import ANSWER_SECONDS, Link, Listing, Transport, Unreachable
from meantime.adapters.mcp._http_refusals import HOOKS
from meantime.adapters.mcp._tool import RemoteTool
from meantime.tools.foreign.signature import CONTEXT, ForeignSignature

__all__ = ["Server"]

log = logging.getLogger("meantime")

_Path = str | os.PathLike[str]
_Function = Callable[..., Coroutine[Any, Any, Any]]
_MOST_NAMED = 30
# Where the SDK has this, one request's network error does not fail the others in flight.
_KEEP_OPEN: dict[str, Any] = dict.fromkeys(
    {"keep_open_on_network_error"} & inspect.signature(streamable_http_client).parameters.keys(),
    True,
)


class Server:
    """An MCP server. Building one, and choosing its tools, does no I/O.

    It is connected when an agent that has one of its tools starts, and until the process ends.
    `async with server` connects without blocking the event loop, and disconnects at its end.

    Args:
        address: The URL of a streamable HTTP server, or a stdio server's command as a list.
        headers: For a URL, sent with every request.
        auth: For a URL, an `httpx2.Auth`, such as one of the SDK's OAuth providers.
        env: For a command, variables to add to the few that it inherits, such as `PATH`.
        cwd: For a command, its working directory.
    """

    def __init__(
        self,
        address: str | Sequence[_Path],
        *,
        headers: Mapping[str, str] | None = None,
        auth: httpx2.Auth | None = None,
        env: Mapping[str, str] | None = None,
        cwd: _Path | None = None,
    ) -> None:
        if isinstance(address, str):
            if env or cwd:
                raise ConfigError("env and cwd are for a command, not a URL.")
            self._label, transport = _http(address, _texts("headers", headers), auth)
        else:
            if headers or auth:
                raise ConfigError("headers and auth are for a URL, not a command.")
            self._label, transport = _stdio(address, _texts("env", env), cwd)
        self._link = Link(self._label, transport)
        self._listing: Listing | None = None

    async def __aenter__(self) -> Self:
        try:
            await asyncio.to_thread(self._tools)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await asyncio.to_thread(self._link.close)

    def tool(
        self,
        remote_name: str,
        risk: Risk,
        /,
        *,
        description: str | None = None,
        supply: Mapping[str, Any] | None = None,
        refused: Callable[[str], object] | None = None,
        **options: Any,
    ) -> _Function:
        """One of the server's tools, for `tools=`. Call it yourself as `await it(ctx, **args)`.

        Args:
            remote_name: Its name on the server.
            risk: What it can do to the world. The server's hints decide nothing.
            description: What the model is told, in place of the server's description.
            supply: Arguments that the model never sees, each a value or a function of `ctx`.
            refused: `refused(text)` says whether an error with this text proves that nothing
                happened. Any other error leaves a write unknown.
            options: Those of `@tool`.
        """
        checks.strings("A tool's name", [remote_name])
        checks.function("refused", refused)
        if not isinstance(description, str | None):
            raise ConfigError("description is a string.")
        if not isinstance(supply, Mapping | None):
            raise ConfigError("supply maps a parameter's name to a value or a function of ctx.")
        # A coroutine is truthy, so an async `refused` would call every error harmless.
        if any(map(inspect.iscoroutinefunction, [refused, *(supply or {}).values()])):
            raise ConfigError("refused and supply take plain functions, not async ones.")
        name = options.pop("name", None) or re.sub(r"[^\w.:-]|^(?=[\d.:-])", "_", remote_name)
        decorate = tool(risk, name=name, **options)

        @functools.cache
        def remote() -> RemoteTool:
            try:
                listed = self._listed(remote_name, risk)
                about = description or listed.description or listed.title or ""
                signature = ForeignSignature(about, listed.input_schema, supply or ())
            except ConfigError as error:
                raise ConfigError(f"Tool {name}: {error}") from None
            return RemoteTool(
                link=self._link,
                listed=listed,
                signature=signature,
                supply=supply or {},
                refused=refused,
                has_allow_list=options.get("expose") is not None,
            )

        def load() -> _Function:
            async def run(**args: Any) -> Any:
                ctx = args.pop(CONTEXT)
                # Not by `risk`: a policy file may have made this a write. Only a write has a key.
                return await (remote().write if ctx.idempotency_key else remote().read)(ctx, args)

            setattr(run, SIGNATURE, remote().signature)
            return decorate(run)

        async def call(ctx: Context, /, **arguments: Any) -> Any:
            target = await asyncio.to_thread(remote)
            args = vars(target.signature.validate(arguments))
            return await (target.read if risk in READS else target.write)(ctx, args)

        call.__name__ = name
        setattr(call, MARK, Deferred(load))
        return call

    def _tools(self) -> Listing:
        if self._listing is None:
            try:
                self._listing = self._link.submit(self._link.listing()).result()
            except Unreachable as error:
                raise ConfigError(f"cannot use the MCP server {self._label}: {error}.") from None
        return self._listing

    def _listed(self, name: str, risk: Risk) -> Tool:
        tools = self._tools()
        if name not in tools:
            known = [known[:128] for known in tools]
            hint = checks.suggestion(name, known)
            if len(known) > _MOST_NAMED and hint.startswith("Choose"):
                hint = f"It has {len(known)}, such as {', '.join(known[:_MOST_NAMED])}."
            raise ConfigError(f"the MCP server {self._label} has no tool {name}. {hint}")
        hints = tools[name].annotations
        changes_things = (
            hints
            and not hints.read_only_hint
            and (hints.read_only_hint is False or hints.destructive_hint)
        )
        if changes_things and risk in READS:
            log.warning(
                "%s is %s and so runs without consent, but its server says that it changes things.",
                name,
                risk.name,
            )
        return tools[name]


def _http(url: str, headers: dict[str, str], auth: httpx2.Auth | None) -> tuple[str, Transport]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ConfigError(
            'An MCP server is an http(s) URL, or a command as a list: ["python", "server.py"].'
        )

    @asynccontextmanager
    async def transport() -> AsyncIterator[Any]:
        # Each tool's own timeout bounds the wait for its answer.
        timeout = httpx2.Timeout(ANSWER_SECONDS, read=None)
        async with (
            httpx2.AsyncClient(
                headers=headers, auth=auth, timeout=timeout, event_hooks=HOOKS
            ) as http,
            streamable_http_client(url, http_client=http, **_KEEP_OPEN) as streams,
        ):
            yield streams

    # The rest of a URL, like a command's arguments, may hold a secret.
    return parts.netloc.rpartition("@")[2], transport


def _stdio(
    command: Sequence[_Path], env: dict[str, str], cwd: _Path | None
) -> tuple[str, Transport]:
    words = command if isinstance(command, Sequence) else ()
    if not (words and all(isinstance(word, str | os.PathLike) for word in words)):
        raise ConfigError('A command is a list of strings, such as ["python", "server.py"].')
    program, *arguments = (os.fspath(word) for word in words)
    parameters = StdioServerParameters(
        command=program, args=arguments, env=env, cwd=Path(cwd) if cwd else None
    )
    return Path(program).name, lambda: stdio_client(parameters)


def _texts(option: str, values: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(values, Mapping | None):
        raise ConfigError(f"{option} maps names to strings.")
    for name, value in (values or {}).items():
        if not isinstance(value, str):
            raise ConfigError(f"{option}[{name!r}] must be a string, not {type(value).__name__}.")
    return dict(values or {})
