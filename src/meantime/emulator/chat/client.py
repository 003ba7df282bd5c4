"""Asks an OpenAI-compatible server, such as Ollama, llama.cpp or vLLM."""

import asyncio
import re
from typing import Any, Self, TypeVar

import httpx
import msgspec

from meantime.emulator.acts import Call, Reply
from meantime.emulator.chat import BadReply, ChatError
from meantime.emulator.live.wire import Message

# Only a backstop: a client that tires of waiting abandons the request sooner.
REPLY_SECONDS = 600.0
MAX_RESPONSE_BYTES = 2**20
MAX_CALLS = 16
_MAX_TOKENS = 1024
_LISTING_SECONDS = 10.0
# A reasoning model's thoughts, which some servers leave in. The template may have opened them.
_THOUGHTS = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)

T = TypeVar("T")


class _Function(msgspec.Struct):
    name: str
    # The specification says JSON in a string. Some servers send the object.
    arguments: str | dict[str, Any] | None = None


class _ToolCall(msgspec.Struct):
    function: _Function


class _Message(msgspec.Struct):
    content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Model(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Model] | None


def key_variable(role: str) -> str:
    return f"MEANTIME_{role.upper()}_KEY"


class Chat:
    """Entering it checks that the server is there, and finds the model if none was named.

    `role` is the word in the flags and the variable that its messages name, as in `--brain-url`.
    """

    def __init__(
        self, url: str, *, model: str | None = None, key: str | None = None, role: str = "brain"
    ) -> None:
        self.url = _base_url(url, role)
        self.input_tokens = self.output_tokens = 0
        self._role = role
        self.model = model or ""
        self._key = (key or "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ChatError(f"{key_variable(role)} holds a space or a character that no key has.")
        headers = {"authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.AsyncClient(headers=headers, timeout=None)

    async def __aenter__(self) -> Self:
        try:
            await self._find_model()
        except BaseException:
            await self._http.aclose()
            raise
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._http.aclose()

    async def complete(self, messages: list[Message], tools: list[Message]) -> Reply:
        body = {"model": self.model, "messages": messages, "max_tokens": _MAX_TOKENS}
        body |= {"tools": tools} if tools else {}
        answer = await self._ask("chat/completions", body, _Completion, REPLY_SECONDS)
        if usage := answer.usage:
            self.input_tokens += usage.prompt_tokens or 0
            self.output_tokens += usage.completion_tokens or 0
        if not answer.choices:
            raise self._error("answered with no choices")
        message = answer.choices[0].message
        if len(calls := message.tool_calls or []) > MAX_CALLS:
            raise self._error(f"called more than {MAX_CALLS} tools at once", kind=BadReply)
        say = _THOUGHTS.sub("", message.content or "").strip()
        return Reply(say, tuple(self._call(call.function) for call in calls))

    async def _find_model(self) -> None:
        try:
            listing = await self._ask("models", None, _Models, _LISTING_SECONDS)
        except ChatError as error:
            # Not every server lists its models.
            if self.model and error.status in (404, 405):
                return
            raise
        names = [model.id for model in listing.data or ()]
        if not self.model and len(names) != 1:
            offered = ", ".join(names[:20]) or "no models"
            raise self._error(f"offers {offered}. Name one with --{self._role}-model")
        self.model = self.model or names[0]

    def _call(self, function: _Function) -> Call:
        args = function.arguments or {}
        try:
            if isinstance(args, str):
                args = msgspec.json.decode(args, type=dict[str, Any] | None) or {}
        except (msgspec.DecodeError, RecursionError):
            problem = f"called {function.name:.64} with arguments that are not a JSON object"
            raise self._error(problem, kind=BadReply) from None
        return Call(function.name, args)

    async def _ask(self, path: str, body: object, shape: type[T], seconds: float) -> T:
        try:
            async with asyncio.timeout(seconds):
                status, content = await self._exchange(path, body)
        except TimeoutError:
            raise self._error(f"did not answer within {seconds:g} seconds") from None
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise self._error(f"cannot be reached ({cause}). Check that it is running") from None
        if status in (401, 403):
            # The body is left out, since servers quote part of the key in it.
            raise self._error(
                f"answered {status}. Put its key in {key_variable(self._role)}", status
            )
        if status != 200:
            detail = " ".join(self._without_key(content.decode(errors="replace")).split())[:200]
            raise self._error(f"answered {status} for /{path}: {detail or 'no reason'}", status)
        try:
            return msgspec.json.decode(content, type=shape)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise self._error(f"did not answer /{path} in OpenAI's format ({error})") from None

    async def _exchange(self, path: str, body: object) -> tuple[int, bytes]:
        method, content = "GET" if body is None else "POST", bytearray()
        async with self._http.stream(method, f"{self.url}/{path}", json=body) as response:
            async for part in response.aiter_bytes():
                content += part
                if len(content) > MAX_RESPONSE_BYTES:
                    raise self._error(f"answered with more than {MAX_RESPONSE_BYTES:,} bytes")
            return response.status_code, bytes(content)

    def _error(
        self, problem: str, status: int | None = None, kind: type[ChatError] = ChatError
    ) -> ChatError:
        return kind(self._without_key(f"The language model at {self.url} {problem}."), status)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _base_url(given: str, role: str) -> str:
    """People give the server alone, its /v1, or the whole path."""
    try:
        url = httpx.URL(given.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ChatError(f"--{role}-url takes a URL such as http://127.0.0.1:11434/v1.")
    if url.userinfo or url.query or url.fragment:
        raise ChatError(
            f"--{role}-url cannot hold a password or a query. Use {key_variable(role)}."
        )
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return str(url.copy_with(path=path or "/v1"))
