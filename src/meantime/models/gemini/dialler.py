"""Dials the model, and sets a session up."""

import asyncio
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec
from websockets.exceptions import InvalidStatus

from meantime.core.calls import Declaration
from meantime.core.errors import ConfigError, ModelError
from meantime.core.protocols.model import REPLY_SECONDS, Capabilities, WireLog
from meantime.core.text import Json, lookup, sendable
from meantime.models.closes import Unreachable
from meantime.models.gemini import incoming, outgoing, setup
from meantime.models.gemini.closes import Closed, refusal
from meantime.models.gemini.endpoint import Endpoint
from meantime.models.gemini.model import Gemini
from meantime.models.gemini.refusals import check_tools
from meantime.models.gemini.socket import LiveSocket
from meantime.models.socket import SETUP_SECONDS, open_socket

log = logging.getLogger("meantime")

# Some models ignore a greeting sent as client content. After this long it goes as realtime text.
_GREETING_SECONDS, _THOUGHT_SECONDS = 4.0, 9.9
_WRONG_HOST = re.compile("HTTP 4|not found|api key|credential|permission", re.IGNORECASE)
_NAMES_A_DEFAULT = re.compile(
    "turn.?(coverage|includes)|language.?code|(trigger|target).?tokens", re.IGNORECASE
)
_OTHER_CAUSE = re.compile("not found|api key|credential|permission|quota|voice", re.IGNORECASE)


class Dialler:
    """Opens connections for one conversation. Building one checks everything but the network."""

    def __init__(self, model: Gemini) -> None:
        self.endpoint, self.profile = model._resolve()
        self.model = model.model
        self.manual_activity = setup.is_manual(model._settings)
        self.realtime_text = (model._text_channel or self.profile.text_channel) == "realtime"
        self.history_in_instructions = model._history_channel == "instructions"
        self.resumes = "sessionResumption" in model._settings
        self.replays = self.resumes and bool(self.endpoint.vertex)
        self.wire_log: WireLog | None = None
        self.languages: Sequence[str] = ()
        self.has_spoken = False
        self._gemini = model
        self._has_connected = False
        self._adds_defaults = model._adds_defaults
        self._opening_tokens = 0

    @property
    def capabilities(self) -> Capabilities:
        settings = self._gemini._settings
        patience = (
            _THOUGHT_SECONDS if self.profile.thinking == "level_required" else _GREETING_SECONDS
        )
        reply_seconds = self._gemini._reply_seconds or REPLY_SECONDS
        # A second greeting would cut off a slow model that is still working on the first.
        patience *= max(1.0, reply_seconds / REPLY_SECONDS)
        return replace(
            self.profile.capabilities,
            reply_seconds=reply_seconds,
            speech_interrupts=setup.speech_interrupts(settings),
            is_marked_manually=self.manual_activity,
            greeting_seconds=None if self.realtime_text else patience,
            language=lookup(settings, "generationConfig.speechConfig.languageCode"),
            prices=self._gemini._prices,
        )

    def check(self, tools: Iterable[Declaration]) -> None:
        vertex = bool(self.endpoint.vertex)
        check_tools(self.model, self._gemini._settings, self.profile, tools, vertex=vertex)

    def fall_back(self, error: ModelError) -> bool:
        """Whether an error that would end the call leaves another way to dial, now chosen."""
        other = None if self._has_connected else self.endpoint.other_base_url
        if self._adds_defaults and self._may_be_our_defaults(error):
            self._adds_defaults, change = False, "without meantime's setup defaults"
        elif other and (isinstance(error, Unreachable) or _WRONG_HOST.search(str(error))):
            self.endpoint = replace(self.endpoint, base_url=other, other_base_url=None)
            change = f"at {self.endpoint.host}"
        else:
            return False
        log.warning("Dialling again %s. %s", change, error)
        return True

    def _may_be_our_defaults(self, error: ModelError) -> bool:
        if not isinstance(error, Closed):
            return False
        if _NAMES_A_DEFAULT.search(error.reason):
            return True
        if self._has_connected:
            # A setting can pass the setup, and be refused only when it is first used.
            return not self.has_spoken and "invalid argument" in error.reason.lower()
        # Nobody knows how the service would word it, so only a known cause clears them.
        return error.code in (1007, 1008, 1011) and not _OTHER_CAUSE.search(error.reason)

    async def dial(
        self,
        instructions: str,
        tools: list[Declaration],
        history: list[Json],
        *,
        handle: str | None,
    ) -> LiveSocket:
        """A connection that is set up, and seeded or resumed. Raises ModelError."""
        if not self.endpoint.has_credentials:
            raise ConfigError("No credentials: set GEMINI_API_KEY, or pass Gemini(api_key=...).")
        if history and self.history_in_instructions:
            instructions, history = f"{instructions}\n\n{outgoing.as_instructions(history)}", []
        if not self.profile.function_parts_in_history:
            history = outgoing.without_function_parts(history)
        settings = self._gemini._settings
        if self._adds_defaults:
            # A resumed session still holds the history that it was seeded with.
            declared = [setup.declared(tool, self.profile) for tool in tools]
            opening = setup.opening_tokens(sendable(instructions), declared, history)
            self._opening_tokens = max(self._opening_tokens, opening)
            settings = setup.with_defaults(
                settings, self.profile, opening=self._opening_tokens, languages=self.languages
            )
        if self.resumes:
            resumption = {"handle": handle, "transparent": self.replays}
            settings = settings | {"sessionResumption": {k: v for k, v in resumption.items() if v}}
        try:
            async with asyncio.timeout(SETUP_SECONDS):
                connection = await self._open(handle)
                try:
                    await self._set_up(connection, settings, instructions, tools, history)
                except BaseException:
                    await connection.close()
                    raise
        except TimeoutError:
            # A setup that has never worked is likelier a bad one than an unlucky one.
            kind = Unreachable if self._has_connected else ModelError
            raise kind(
                f"{self.endpoint.host} did not complete the setup in {SETUP_SECONDS:g} seconds."
            ) from None
        self._has_connected = True
        return connection

    async def _set_up(
        self,
        connection: LiveSocket,
        settings: Json,
        instructions: str,
        tools: list[Declaration],
        history: list[Json],
    ) -> None:
        message = setup.message(
            self._with_project().model_path(self.model),
            settings,
            self.profile,
            instructions=instructions,
            declarations=tools,
            seeding=bool(history),
        )
        await connection.send(msgspec.json.encode(message))
        # Anything sent before the setup is complete closes the socket.
        while incoming.SetupComplete() not in await connection.receive():
            pass
        if history:
            # With historyConfig a complete turn ends the seeding. Without, it would draw a reply.
            await connection.send(outgoing.content(history, complete=self.profile.history_config))

    def _with_project(self) -> Endpoint:
        endpoint = self.endpoint
        if endpoint.vertex and not endpoint.api_key and not endpoint.project:
            project = self._gemini._auth.project or getattr(
                endpoint.credentials, "project_id", None
            )
            if not project and not self.model.startswith("projects/"):
                raise ConfigError("Vertex AI needs project=, or GOOGLE_CLOUD_PROJECT.")
            return replace(endpoint, project=project)
        return endpoint

    async def _open(self, handle: str | None, *, refreshed: bool = False) -> LiveSocket:
        endpoint = self.endpoint
        if endpoint.api_key:
            headers = endpoint.key_headers()
        else:
            headers = await self._gemini._auth.headers(force_refresh=refreshed)
        secret = endpoint.api_key or headers["Authorization"].removeprefix("Bearer ")
        try:
            socket = await open_socket(endpoint.url, headers)
        except InvalidStatus as error:
            status = error.response.status_code
            if status == 401 and not endpoint.api_key and not refreshed:
                return await self._open(handle, refreshed=True)
            raise refusal(endpoint.host, status) from None
        return LiveSocket(socket, [secret, handle or ""], self.wire_log)
